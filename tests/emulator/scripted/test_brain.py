"""The scripted model, heard through a socket."""

import json

import pytest

from meantime.emulator import Quirks, Script
from tests.emulator.peer import (
    CUT_OFF,
    SILENT_TURN,
    SPOKEN_TURN,
    THINKING,
    V25,
    V31,
    V38,
    VERTEX,
    audio,
    calls,
    notice,
    order,
    result,
    setup,
    talk,
    transcript,
    typed,
)

pytestmark = pytest.mark.looptime

RULES = r"""
rules:
  - when: 'order (?P<order_id>\d+)(?: of (?P<year>\d+))?'
    say: Let me look.
    call: look
    args: {order_id: "{order_id}", year: "{year}", tags: ["id {order_id}"]}
    then:
      ok: "Order {order_id} has {result.status} with {result.items.0}."
      denied: "{order_id.__class__}"
  - when: order|hello
    say: Which order?
otherwise: Pardon?
"""
SHIPPED = {
    "status": "ok",
    "message": "Found.",
    "result": {"status": "shipped", "items": ["a bell"]},
}


@pytest.fixture
def script(tmp_path):
    (tmp_path / "script.yaml").write_text(RULES)
    return Script.load(tmp_path / "script.yaml")


async def ask(peer, text="/call look {}"):
    [call] = calls(await peer.exchange(typed(text)))
    return call


def answer(call, words, **fields):
    return result(call["id"], {"status": "ok", "message": words}, **fields)


async def test_a_rule_speaks_calls_and_words_the_result(script):
    async with talk(script=script) as (peer, _):
        messages = await peer.exchange(typed("Where is ORDER 1001?"))
        assert order(messages) == ["speech", "toolCall", *SILENT_TURN]
        assert transcript(messages) == "Let me look."
        [call] = calls(messages)
        assert call["args"] == {"order_id": "1001", "tags": ["id 1001"]}
        messages = await peer.exchange(result(call["id"], SHIPPED))
        assert transcript(messages) == "Order 1001 has shipped with a bell."
        assert transcript(await peer.exchange(typed("my order"))) == "Which order?"
        assert transcript(await peer.exchange(typed("the weather"))) == "Pardon?"


async def test_a_group_becomes_a_number_where_one_is_declared(script):
    schema = {"type": "OBJECT", "properties": {"year": {"type": "INTEGER"}}}
    first = setup(tools=[{"functionDeclarations": [{"name": "look", "parameters": schema}]}])
    async with talk(first, script=script) as (peer, _):
        args = (await ask(peer, "order 7 of 2024"))["args"]
    assert (args["order_id"], args["year"]) == ("7", 2024)


@pytest.mark.parametrize("status", ["ok", "denied", "timeout"])
async def test_a_line_that_is_missing_or_cannot_be_filled_gives_way_to_the_message(script, status):
    async with talk(script=script) as (peer, _):
        call = await ask(peer, "order 1")
        messages = await peer.exchange(result(call["id"], {"status": status, "message": "Sorry."}))
    assert transcript(messages) == "Sorry."


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("Who are you?", "scripted emulator, not a real model"),
        ("Help", "/call"),
        ("/call", "a tool name"),
        ("/call look {oops}", "not a JSON object"),
        ("/call look [1]", "not a JSON object"),
    ],
)
async def test_it_explains_itself(text, words):
    async with talk(script=Script()) as (peer, _):
        messages = await peer.exchange(typed(text))
    assert words in transcript(messages)
    assert not calls(messages)


async def test_it_admits_that_it_cannot_understand_speech(script):
    async with talk(script=script) as (peer, session):
        await peer.send(audio(0.3))
        assert "cannot understand speech" in transcript(
            await peer.exchange(audio(0.6, amplitude=0))
        )
        await session.caller_says("Hello.")
        assert transcript(await peer.settle()) == "Which order?"


@pytest.mark.parametrize(
    ("response", "words"),
    [
        (SHIPPED, "Found. status: shipped, items: a bell."),
        ({"status": "ok", "message": "Counted.", "result": 0}, "Counted. 0."),
        (
            {"status": "invalid_argument", "message": "Who?", "valid_options": ["Al", "Bo"]},
            "Who? The options are Al, Bo.",
        ),
        ({"output": "Foggy."}, "undeclared returned Foggy."),
        ({"in_stock": False}, "undeclared returned in stock: no."),
        ({"output": "word " * 500}, "undeclared returned " + "word " * 60 + "and so on."),
    ],
    ids=range(6),
)
async def test_any_tool_can_be_called_and_its_response_is_read_out(response, words):
    async with talk(script=Script()) as (peer, _):
        call = await ask(peer, '/call undeclared {"a_b": [1]}')
        assert (call["name"], call["args"]) == ("undeclared", {"a_b": [1]})
        assert transcript(await peer.exchange(result(call["id"], response))) == words


@pytest.mark.parametrize(
    ("by", "suffix"),
    [
        ("speech", ""),
        ("keypad", " Press 1 to confirm or 2 to cancel."),
        ("tap", " Tap Confirm to go ahead."),
    ],
)
async def test_a_read_back_is_spoken_word_for_word(by, suffix):
    response = {
        "status": "needs_confirmation",
        "read_back": "Pay {20}?",
        "confirm_by": by,
        "message": "Ask.",
    }
    async with talk(script=Script()) as (peer, _):
        call = await ask(peer, "/call pay")
        assert (
            transcript(await peer.exchange(result(call["id"], response))) == f"Pay {{20}}?{suffix}"
        )


@pytest.mark.parametrize(
    ("turns", "repeats"),
    [
        (["Yes, please"], 1),
        (["¡Sí!"], 1),
        (["That's right"], 1),
        (["[runtime notice] {}", "ok"], 1),
        (["No"], 0),
        (["um, sounds good"], 1),
        (["I yet go ahead."], 1),
        (["No, don't go ahead"], 0),
        (["Right, make it 30"], 0),
        (["Yesterday"], 0),
        (["What?", "yes"], 0),
    ],
)
async def test_only_agreement_in_the_next_turn_repeats_a_proposed_call(turns, repeats):
    async with talk(script=Script()) as (peer, _):
        call = await ask(peer, '/call pay {"amount": 20}')
        await peer.exchange(
            result(call["id"], {"status": "needs_confirmation", "read_back": "Pay?"})
        )
        again = [each for turn in turns for each in calls(await peer.exchange(typed(turn)))]
    assert [(each["name"], each["args"]) for each in again] == [("pay", {"amount": 20})] * repeats


async def test_notices_are_not_taken_for_the_caller(script):
    async with talk(script=script) as (peer, _):
        first = await ask(peer, "order 1")
        await ask(peer, "order 2")
        for message, words in [
            (notice(say="About order 5."), "About order 5."),
            (
                notice(tool="look", outcome=SHIPPED, arguments=first["args"]),
                "Order 1 has shipped with a bell.",
            ),
            (
                notice(tool="look", outcome=SHIPPED, arguments={"order_id": 9}),
                "Order 9 has shipped with a bell.",
            ),
            (notice(tool="other", outcome={"status": "failed", "message": "Broke."}), "Broke."),
            (typed("[runtime notice] order 3"), "Noted."),
        ]:
            messages = await peer.exchange(message)
            assert (transcript(messages), calls(messages)) == (words, [])


@pytest.mark.parametrize(
    ("text", "quirks", "reissued"),
    [
        ("Are you there?", Quirks(), True),
        ("No, stop", Quirks(), False),
        ("Are you there?", Quirks(reissues_cancelled_call=False), False),
    ],
)
async def test_a_cancelled_call_comes_back_under_a_new_id(text, quirks, reissued):
    async with talk(script=Script(), quirks=quirks) as (peer, _):
        call = await ask(peer, '/call pay {"amount": 20}')
        again = calls(await peer.exchange(typed(text)))
    assert [each["args"] for each in again] == [call["args"]] * reissued
    assert call not in again


async def sweep(model, tool, response):
    async with talk(setup(model), script=Script()) as (peer, _):
        made = [await ask(peer, f'/call {tool} {{"name": "Johnson", "day": "2027-01-31"}}')]
        while len(made) < 20:
            body = {"id": made[-1]["id"], "response": response}
            messages = await peer.exchange({"toolResponse": {"functionResponses": [body]}})
            if not calls(messages):
                assert order(messages) == SPOKEN_TURN
                break
            assert transcript(messages) == ""
            made += calls(messages)
    return [json.dumps(call["args"]) for call in made]


@pytest.mark.parametrize("tool", ["look", "pay"])
@pytest.mark.parametrize(
    "response",
    [
        None,
        {},
        {"output": None},
        {"result": []},
        {"results": [], "total_available": 0},
        {"found": False, "matches": []},
    ],
)
async def test_3_8_sweeps_on_an_uninformative_result_the_same_way_each_time(tool, response):
    made = await sweep(V38, tool, response)
    assert 2 <= len(made) - 1 <= 5
    assert len(set(made)) == len(made)
    assert await sweep(V38, tool, response) == made


@pytest.mark.parametrize(
    ("model", "response"),
    [
        (V38, {"results": [], "status": "no_availability"}),
        (V38, {"results": [], "message": "None left."}),
        (V38, {"output": 0}),
        (V25, {"results": []}),
    ],
)
async def test_there_is_no_sweep_on_an_informative_result_or_on_2_5(model, response):
    assert len(await sweep(model, "look", response)) == 1


@pytest.mark.parametrize("model", [V38, V25])
@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({"scheduling": "SILENT"}, SILENT_TURN[1:]),
        ({}, SILENT_TURN[1:] + SPOKEN_TURN),
        ({"scheduling": "WHEN_IDLE"}, SILENT_TURN[1:] + SPOKEN_TURN),
        ({"scheduling": "INTERRUPT"}, CUT_OFF + SPOKEN_TURN),
    ],
)
async def test_scheduling_while_the_model_speaks(model, fields, expected):
    async with talk(setup(model), script=Script()) as (peer, _):
        call = await ask(peer)
        await peer.send(typed("Talk to me."))
        await peer.until("generationComplete")
        assert order(await peer.exchange(answer(call, "Ready.", **fields))) == expected


@pytest.mark.parametrize(
    ("model", "scheduling", "talks_over"),
    [
        (V38, "INTERRUPT", False),
        (V25, "INTERRUPT", True),
        (V38, "WHEN_IDLE", False),
        (V25, "WHEN_IDLE", False),
    ],
)
async def test_scheduling_while_the_caller_speaks(script, model, scheduling, talks_over):
    async with talk(setup(model), script=script) as (peer, session):
        call = await ask(peer)
        await session.caller_starts()
        during = transcript(await peer.exchange(answer(call, "Ready.", scheduling=scheduling)))
        await session.caller_stops("Hm.")
        after = transcript(await peer.settle())
    assert (during, after) == (("Ready.", "Pardon?") if talks_over else ("", "Pardon?Ready."))


async def test_a_blocking_result_is_spoken_whatever_its_scheduling():
    async with talk(script=Script()) as (peer, _):
        call = await ask(peer, "/call pay")
        assert (
            transcript(await peer.exchange(answer(call, "Paid.", scheduling="SILENT"))) == "Paid."
        )


@pytest.mark.parametrize(("together", "turns"), [(True, 1), (False, 2)])
async def test_each_message_of_results_starts_its_own_turn(together, turns):
    async with talk(script=Script()) as (peer, _):
        first, second = answer(await ask(peer), "One."), answer(await ask(peer), "Two.")
        if together:
            second["toolResponse"]["functionResponses"] += first["toolResponse"][
                "functionResponses"
            ]
        else:
            await peer.send(first)
        assert order(await peer.exchange(second)) == SPOKEN_TURN * turns


@pytest.mark.parametrize(("model", "repeat"), [(V38, "Again."), (V25, "")])
async def test_will_continue_keeps_a_call_open(model, repeat):
    async with talk(setup(model), script=Script()) as (peer, _):
        call = await ask(peer)
        assert transcript(await peer.exchange(answer(call, "Half.", willContinue=True))) == "Half."
        assert transcript(await peer.exchange(answer(call, "All."))) == "All."
        assert transcript(await peer.exchange(answer(call, "Again."))) == repeat


@pytest.mark.parametrize(
    ("first", "options", "before", "after"),
    [
        (setup(V31), {}, ["speech", "toolCall"], SPOKEN_TURN),
        (setup(V25), {}, ["toolCall", *SPOKEN_TURN], SPOKEN_TURN),
        (
            setup("gemini-live-2.5-flash", tools=[]),
            {"path": VERTEX},
            ["speech", "toolCall"],
            SILENT_TURN + SPOKEN_TURN,
        ),
        (
            setup(THINKING),
            {},
            [*SPOKEN_TURN[:3], "IN_PROGRESS", "usageMetadata", "toolCall"],
            [*SPOKEN_TURN[:3], "IDLE", "usageMetadata"],
        ),
    ],
)
async def test_each_model_orders_filler_call_and_answer_its_own_way(
    script, first, options, before, after
):
    async with talk(first, script=script, **options) as (peer, _):
        messages = await peer.exchange(typed("order 1"))
        assert order(messages) == before
        assert order(await peer.exchange(answer(calls(messages)[0], "Here."))) == after


async def test_the_outcome_of_a_call_from_an_earlier_conversation_has_the_rules_words(script):
    news = notice(tool="look", outcome=SHIPPED, arguments={"order_id": 9})
    async with talk(script=script) as (peer, _):
        assert transcript(await peer.exchange(news)) == "Order 9 has shipped with a bell."
