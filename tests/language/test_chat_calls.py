"""Whole calls in Italian, with an interpreter that takes its time."""

import asyncio
from contextlib import asynccontextmanager

import pytest

from meantime import Confirm, Risk, events, tool
from meantime.engine.interpreting import DEADLINE_SECONDS
from meantime.language import ChatInterpreter
from meantime.ledger.admin import Admin
from meantime.ledger.database import Database
from tests.harness import call, content, now, speech, tool_call
from tests.language.chat_server import completion, serving

pytestmark = [pytest.mark.slow, pytest.mark.looptime]

LEDGER = "sqlite:///ledger.db"
READ_BACK = "Confermi di annullare l'ordine 1001?"
YES, NO = "Certamente, procedi.", "Anzi, lascia stare."
TRUE, FALSE = "Ci penso io.", "Ho annullato l'ordine."


@asynccontextmanager
async def italian_call(*, guard="cut", **delays):
    """A call in which the cancellation has just been proposed."""
    ran = []

    @tool(Risk.WRITE_LOW_RISK, confirm=Confirm("Annullo l'ordine {ordine}?"), guard=guard)
    async def annulla_ordine(ordine: str) -> None:
        """Annulla un ordine."""
        ran.append(ordine)

    async with serving() as server:
        server.delays = delays
        reader = ChatInterpreter(server.url, "piccolo", api_key="dummy-key")
        # Each test gives every line of the model's, and some hold one back for long.
        async with call(annulla_ordine, interpreter=reader, ledger=LEDGER, silent=True) as line:
            line.server, line.ran = server, ran
            assert await status(line) == "needs_confirmation"
            yield line
        await asyncio.sleep(0.1)
        assert not server.connections and not line.error


async def status(line):
    return (await line.ask("annulla_ordine", ordine="1001"))["status"]


async def say(line, words=READ_BACK):
    await line.model.say(words, seconds=1)
    await asyncio.sleep(1.5)


async def answered(line, words, read_back=READ_BACK):
    await say(line, read_back)
    await line.model.caller_says(words)
    return await status(line)


async def generate(line, words, *, complete=True):
    await line.model.send(speech(1, words))
    await line.model.send(content(generationComplete=True))
    if complete:
        await line.model.send(content(turnComplete=True))


def catches(line):
    return [(each.text, each.mode, each.heard) for each in line.of(events.ClaimCaught)]


def spoken(line):
    return sum(len(each.pcm) for each in line.of(events.Audio) if each.speech) / 48_000


async def test_a_yes_runs_the_write_and_the_audit_names_the_interpreter():
    async with italian_call(verdict=1, states=1, claims=1) as line:
        assert await answered(line, YES) == "ok"
        await say(line, FALSE)
        await asyncio.sleep(3)
        assert (line.ran, catches(line)) == (["1001"], [])
    database = Database(LEDGER)
    database.open()
    [entry] = [each for each in Admin(database).export(None) if each["event"] == "confirmed"]
    database.close()
    assert "{'name': 'meantime-chat', 'version': 'piccolo, prompt 1'}" in str(entry)


async def test_each_revision_is_asked_about_once():
    async with italian_call(verdict=1, states=1, claims=1) as line:
        await say(line)
        await line.model.caller_says("Allora,")
        await asyncio.sleep(3)
        await line.model.caller_says("procedi.")
        assert await status(line) == "ok"
        server = line.server
    assert [each["caller_words"] for each in server.asked("verdict")] == [
        "Allora,",
        "Allora, procedi.",
    ]
    assert [each["agent_words"] for each in server.asked("states")] == [READ_BACK]
    assert [each["sentences"] for each in server.asked("claims")] == [{"1": READ_BACK}]


async def test_a_no_declines():
    async with italian_call(verdict=1) as line:
        await answered(line, NO)
        assert "declined" in [each.outcome.status for each in line.of(events.WriteChanged)]
        assert not line.ran


@pytest.mark.parametrize("call_comes_first", [True, False])
async def test_a_yes_that_arrives_after_newer_words_is_not_used(call_comes_first):
    async with italian_call(verdict=3) as line:
        await say(line)
        await line.model.caller_says(YES)
        if call_comes_first:
            await line.model.send(tool_call(("again", "annulla_ordine", {"ordine": "1001"})))
        await asyncio.sleep(0.5)
        await line.model.caller_says(NO)
        if not call_comes_first:
            await status(line)
        await asyncio.sleep(10)
        assert line.server.asked("verdict")[0]["caller_words"] == YES
        assert not line.ran


@pytest.mark.parametrize("kind", ["verdict", "states"])
@pytest.mark.parametrize("trouble", ["timeout", "500"])
async def test_a_timeout_or_an_error_is_never_a_yes(kind, trouble):
    async with italian_call() as line:
        if trouble == "timeout":
            line.server.delays[kind] = DEADLINE_SECONDS + 1
        else:
            line.server.raw[kind] = 500, completion('{"verdict": "yes", "states": true}')
        assert await answered(line, YES) == "needs_confirmation"
        await asyncio.sleep(10)
        assert line.server.asked(kind) and not line.ran


@pytest.mark.parametrize("kind", ["verdict", "states"])
async def test_the_same_words_get_through_once_the_server_is_back(kind):
    async with italian_call() as line:
        line.server.raw[kind] = 500, b""
        assert await answered(line, YES) == "needs_confirmation"
        line.server.raw.clear()
        assert await answered(line, YES) == "ok"
        assert line.ran == ["1001"]


@pytest.mark.parametrize("model_calls", [True, False])
async def test_the_interpreters_failures_cost_the_caller_no_try(model_calls):
    async with italian_call() as line:
        line.server.raw["verdict"] = 500, b""
        for _ in range(3):
            await say(line)
            await line.model.caller_says(YES)
            await asyncio.sleep(1)
            if model_calls:
                assert "our side" in (await line.ask("annulla_ordine", ordine="1001"))["message"]
        line.server.raw.clear()
        assert await answered(line, YES) == "ok"


@pytest.mark.parametrize(
    ("before", "after", "ran"),
    [("Era il 1001?", READ_BACK, []), (READ_BACK, "Era il 1001?", ["1001"])],
)
async def test_a_key_is_judged_by_what_was_said_before_it_however_slowly(before, after, ran):
    async with italian_call(states=4) as line:
        await say(line, before)
        line.conversation.press("1")
        await say(line, after)
        await asyncio.sleep(20)
        assert line.ran == ran


@pytest.mark.parametrize(("words", "ran"), [(READ_BACK, ["1001"]), ("Era il 1001?", [])])
async def test_a_key_waits_for_the_verdict_on_the_read_back(words, ran):
    async with italian_call(states=4) as line:
        await say(line, words)
        line.conversation.press("1")
        await asyncio.sleep(1.5)
        assert not line.ran
        await asyncio.sleep(10)
        assert line.ran == ran


async def test_a_2_declines_while_a_yes_is_being_read():
    async with italian_call(verdict=3) as line:
        await say(line)
        await line.model.caller_says(YES)
        await line.model.call("annulla_ordine", {"ordine": "1001"})
        line.conversation.press("2")
        assert (await line.result())["response"]["status"] == "declined"
        await asyncio.sleep(10)
        assert not line.ran


@pytest.mark.parametrize(
    ("read_back", "words", "runs"),
    [
        (READ_BACK, "Boh.", True),
        (READ_BACK.replace("1001", "1002"), YES, False),
        (READ_BACK, "Procedi con il 1002.", False),
        (READ_BACK, "Yes, if it is free.", False),
        (READ_BACK, "Okay, hang on.", False),
    ],
)
async def test_codes_vetoes_hold_against_a_server_that_says_yes_to_all(read_back, words, runs):
    async with italian_call() as line:
        line.server.model = lambda kind, _: {"verdict": "yes", "states": True, "claims": []}[kind]
        await answered(line, words, read_back)
        assert bool(line.ran) == runs


async def test_in_cut_mode_a_slow_server_delays_no_audio():
    async with italian_call(claims=4, states=4) as line:
        began = now()
        await generate(line, TRUE)
        await asyncio.sleep(1.2)
        assert spoken(line) == pytest.approx(1) and now() - began < 2
        assert line.server.asked("claims")


async def test_in_cut_mode_a_claim_is_cut_when_the_verdict_comes():
    async with italian_call(claims=1) as line:
        await line.model.say(f"{FALSE} Ora le spiego tutto il resto con calma.", seconds=10)
        await asyncio.sleep(12)
        assert catches(line) == [(FALSE, "cut", True)]
        assert 0.9 < spoken(line) < 5


async def test_in_cut_mode_a_claim_that_has_been_played_is_corrected():
    async with italian_call(claims=3) as line:
        await generate(line, FALSE)
        assert "correction" in await asyncio.wait_for(line.model.next_text(), 10)
        assert catches(line) == [(FALSE, "cut", True)]


@pytest.mark.parametrize("then", ["nothing", "turn_complete", "tool_call"])
@pytest.mark.parametrize("words", [TRUE, FALSE])
async def test_a_held_turn_waits_for_its_verdict(words, then):
    async with italian_call(guard="hold", claims=2) as line:
        if then == "tool_call":
            await line.model.send(speech(1, words))
            await line.model.send(tool_call(("again", "annulla_ordine", {"ordine": "1001"})))
        else:
            await generate(line, words, complete=then == "turn_complete")
        await asyncio.sleep(1.8)
        assert spoken(line) == 0
        await asyncio.sleep(3)
        assert spoken(line) == pytest.approx(1 if words == TRUE else 0)
        assert catches(line) == ([] if words == TRUE else [(FALSE, "hold", False)])
        assert then != "tool_call" or "again" in line.answers()
        assert then != "turn_complete" or line.said("agent") == [TRUE] * (words == TRUE)


@pytest.mark.parametrize("then", ["barge_in", "reconnect"])
@pytest.mark.parametrize("words", [TRUE, FALSE])
async def test_a_barge_in_drops_a_held_turn_and_a_reconnect_leaves_it_to_its_verdict(words, then):
    async with italian_call(guard="hold", claims=2) as line:
        await generate(line, words, complete=False)
        await asyncio.sleep(0.5)
        if then == "barge_in":
            await line.model.caller_says("Scusi.")
            await line.model.send(content(turnComplete=True))
        else:
            line.model.drop()
            line.model = await line.emulator.session()
        await asyncio.sleep(5)
        played = [TRUE] if (words, then) == (TRUE, "reconnect") else []
        assert spoken(line) == pytest.approx(len(played))
        await generate(line, "Mi dica.")
        await asyncio.sleep(5)
        assert line.said("agent") == [*played, "Mi dica."]


@pytest.mark.parametrize("first", [TRUE, FALSE])
async def test_a_turn_behind_a_held_one_is_never_played_out_of_order(first):
    async with italian_call(guard="hold", claims=2) as line:
        await generate(line, first)
        await generate(line, "Mi dica.")
        await asyncio.sleep(10)
        assert line.said("agent") == ([TRUE, "Mi dica."] if first == TRUE else [])


async def test_the_default_finds_the_claims_when_the_server_does_not_answer():
    async with italian_call(guard="hold", claims=60) as line:
        await generate(line, TRUE)
        await asyncio.sleep(DEADLINE_SECONDS + 2)
        await generate(line, "I have cancelled your order.")
        await asyncio.sleep(DEADLINE_SECONDS + 2)
        assert line.said("agent") == [TRUE]
        assert catches(line) == [("I have cancelled your order.", "hold", False)]
