"""Every call that the server has not cancelled gets exactly one answer."""

import asyncio
import sys

import pytest

from meantime import Context, Limits, Risk, ToolError, events, tool
from meantime.emulator import Quirks
from tests.harness import THINKING, V2_5, V3_1, V3_8, call, content, now, speech, tool_call

pytestmark = pytest.mark.looptime


def lookup(runs=None, **options):
    @tool(Risk.READ_SLOW, **options)
    async def lookup(key: str, seconds: float = 1.0):
        if runs is not None:
            runs.append(key)
        await asyncio.sleep(seconds)
        return {"key": key}

    return lookup


async def test_a_call_that_arrives_in_two_envelopes_runs_and_is_answered_once():
    runs = []
    async with call(lookup(runs)) as line:
        part = {"functionCall": {"id": "a", "name": "lookup", "args": {"key": "x"}}}
        await line.model.send(content(modelTurn={"parts": [part]}))
        await line.model.send(tool_call(("a", "lookup", {"key": "x"})))
        await asyncio.sleep(2)
        await line.model.send(tool_call(("a", "lookup", {"key": "x"})))
        await asyncio.sleep(2)
        assert runs == ["x"]
        assert list(line.answers()) == ["a"]


async def test_a_call_that_the_server_withdrew_is_stopped_and_never_answered():
    finished = []

    @tool(Risk.READ_SLOW)
    async def slow():
        await asyncio.sleep(3)
        finished.append(True)

    async with call(slow, quirks=Quirks(stray_result="refused")) as line:
        call_id = await line.model.call("slow")
        await asyncio.sleep(1)
        await line.model.cancel(call_id, "never-issued")
        await asyncio.sleep(20)
        assert (finished, line.model.results, line.error) == ([], [], None)
        assert [(f.state, f.certainty) for f in line.conversation.facts] == [
            ("cancelled", "unknown")
        ]


async def test_a_cancellation_right_behind_a_refused_call_suppresses_its_answer():
    async with call(lookup()) as line:
        message = tool_call(("a", "no_such_tool", {}))
        await asyncio.gather(
            line.model.send(message), line.model.send({"toolCallCancellation": {"ids": ["a"]}})
        )
        await asyncio.sleep(1)
        assert line.model.results == []


async def test_audio_that_trails_a_call_neither_cuts_the_speech_nor_loses_the_result():
    async with call(lookup(), silent=True) as line:
        await line.model.send(speech(3, "Let me "))
        await line.model.send(tool_call(("a", "lookup", {"key": "x", "seconds": 0.1})))
        await line.model.send(speech(1, "check."))
        await line.model.send(content(generationComplete=True))
        await line.model.send(content(turnComplete=True))
        started = now()
        assert (await line.result())["response"]["status"] == "ok"
        assert now() - started == pytest.approx(0.1, abs=0.01)
        await asyncio.sleep(5)
        assert line.seconds_heard() == 4
        assert line.said("agent") == ["Let me check."]
        assert not line.of(events.ClearPlayback)


async def test_an_unknown_tool_is_answered_with_the_tools_that_this_caller_may_use():
    async with call(lookup(), lookup(name="staff_only", roles="staff")) as line:
        outcome = await line.ask("look_up")
        assert outcome["status"] == "invalid_argument"
        assert (outcome["reason_code"], outcome["valid_options"]) == ("unknown_tool", ["lookup"])


async def test_a_call_refused_by_policy_is_answered_and_not_discarded():
    runs = []
    async with call(lookup(runs, roles="staff")) as line:
        assert (await line.ask("lookup", key="x"))["status"] == "denied"
        assert runs == []


async def test_a_call_runs_on_receipt_without_waiting_for_the_turn_to_complete():
    async with call(lookup(), model=V3_1) as line:
        assert (await line.ask("lookup", key="x"))["status"] == "ok"
        assert not any("turnComplete" in m.get("serverContent", {}) for m in line.model.sent)


async def test_overlapping_calls_all_run_and_a_result_never_waits_for_a_slower_sibling():
    async with call(lookup()) as line:
        slow = await line.model.call("lookup", {"key": "slow", "seconds": 5})
        fast = await line.model.call("lookup", {"key": "fast", "seconds": 1})
        started = now()
        assert (await line.result())["id"] == fast
        assert now() - started == pytest.approx(1, abs=0.01)
        assert (await line.result())["id"] == slow


async def test_results_that_are_ready_together_go_in_one_message():
    async with call(lookup()) as line:
        await line.model.call_many([("lookup", {"key": key}) for key in "abc"])
        await asyncio.sleep(2)
        assert [len(m["functionResponses"]) for m in line.sent("toolResponse")] == [3]


async def test_every_answer_carries_the_calls_name_as_well_as_its_id():
    async with call(lookup(), model=THINKING, gemini={"thinking_level": "low"}) as line:
        call_id = await line.model.call("lookup", {"key": "x"})
        result = await line.result()
        assert (result["id"], result["name"]) == (call_id, "lookup")
        assert "scheduling" not in result


async def test_calls_without_an_id_are_answered_by_name():
    async with call(lookup()) as line:
        calls = [{"name": "lookup", "args": {"key": key}} for key in "ab"]
        await line.model.send({"toolCall": {"functionCalls": calls}})
        await asyncio.sleep(2)
        assert [(r.get("id"), r["name"]) for r in line.model.results] == [(None, "lookup")] * 2


@pytest.mark.parametrize("args", [["x"], "x", 7])
async def test_arguments_that_are_not_an_object_are_answered(args):
    async with call(lookup()) as line:
        await line.model.send(tool_call(("a", "lookup", args)))
        assert (await line.result())["response"]["status"] == "invalid_argument"


def _cyclic():
    loop = {}
    loop["self"] = loop
    return loop


def _raise(error):
    raise error


@pytest.mark.parametrize("threaded", [False, True])
@pytest.mark.parametrize(
    "misbehave",
    [
        lambda: _raise(RuntimeError("password=hunter2")),
        lambda: _raise(asyncio.CancelledError("hunter2")),
        lambda: _raise(StopIteration("hunter2")),
        lambda: _raise(ToolError(type("Odd", (), {"__str__": lambda self: 1 / 0})())),
        lambda: sys.exit("hunter2"),
        lambda: _raise(BaseException("hunter2")),
        lambda: {"socket": object(), "password": "hunter2"},
        _cyclic,
    ],
)
async def test_whatever_a_tool_does_the_model_hears_failed_and_no_exception_text(
    misbehave, threaded
):
    def on_thread():
        return misbehave()

    async def on_loop():
        return misbehave()

    broken = tool(Risk.READ_FAST, name="broken", retries=0)(on_thread if threaded else on_loop)
    async with call(broken, lookup()) as line:
        outcome = await line.ask("broken")
        assert outcome["status"] == "failed"
        assert "hunter2" not in str(line.model.received)
        assert (await line.ask("lookup", key="x"))["status"] == "ok"


async def test_text_that_would_close_the_socket_is_cleaned():
    @tool(Risk.READ_FAST)
    async def messy():
        return {"note\x00": "a\x00b\ud83d é"}

    async with call(messy) as line:
        assert (await line.ask("messy"))["result"] == {"note ": "a b  é"}


async def test_the_budget_of_tool_calls_ends_in_call_limit():
    async with call(lookup(), limits=Limits(max_tool_calls=2)) as line:
        statuses = [(await line.ask("lookup", key=key))["status"] for key in "abc"]
        assert statuses == ["ok", "ok", "call_limit"]


@pytest.mark.parametrize(
    ("model", "expected"),
    [
        (V3_8, ["NON_BLOCKING", "BLOCKING"]),
        (V2_5, ["NON_BLOCKING", None]),
        (V3_1, [None, None]),
        (THINKING, ["NON_BLOCKING", "NON_BLOCKING"]),
    ],
)
async def test_behaviour_is_declared_for_each_tool_wherever_the_model_takes_it(model, expected):
    @tool(Risk.FINANCIAL)
    async def refund(amount: int): ...

    gemini = {"thinking_level": "low"} if model == THINKING else {}
    async with call(lookup(), refund, model=model, gemini=gemini) as line:
        declared = line.model.setup["tools"][0]["functionDeclarations"]
        assert [function.get("behavior") for function in declared[:2]] == expected


@pytest.mark.parametrize(
    ("options", "expected"),
    [({}, "WHEN_IDLE"), ({"scheduling": "interrupt"}, "INTERRUPT"), ({"blocking": True}, None)],
)
async def test_scheduling_is_chosen_for_each_result(options, expected):
    async with call(lookup(**options)) as line:
        await line.model.call("lookup", {"key": "x"})
        assert (await line.result()).get("scheduling") == expected


async def test_silent_goes_beside_the_response_and_draws_no_speech():
    async with call(lookup(scheduling="silent")) as line:
        await line.model.call("lookup", {"key": "x"})
        result = await line.result()
        assert result["scheduling"] == "SILENT"
        assert "scheduling" not in result["response"]
        await asyncio.sleep(0.1)
        assert isinstance(line.events[-1], events.Idle)


@pytest.mark.parametrize("model", [V3_8, V2_5])
@pytest.mark.parametrize("still_speaking", [True, False])
async def test_an_interrupt_waits_once_the_caller_has_spoken(model, still_speaking):
    async with call(lookup(scheduling="interrupt"), model=model) as line:
        await line.model.call("lookup", {"key": "x", "seconds": 3})
        await asyncio.sleep(2.5 if still_speaking else 0.5)
        await line.model.caller_starts()
        if still_speaking:
            await line.model.send(content(inputTranscription={"text": "and also"}))
        else:
            await line.model.caller_stops("and also")
        assert (await line.result())["scheduling"] == "WHEN_IDLE"


async def test_a_transcript_that_comes_after_the_call_is_not_a_new_turn():
    async with call(lookup(scheduling="interrupt")) as line:
        for kind in ("ACTIVITY_START", "ACTIVITY_END"):
            await line.model.send({"voiceActivity": {"type": kind}})
        await line.model.call("lookup", {"key": "x", "seconds": 3})
        await line.model.send(content(inputTranscription={"text": "Look up x."}))
        assert (await line.result())["scheduling"] == "INTERRUPT"
        assert line.said("caller") == ["Look up x."]


async def test_facts_go_from_pending_to_known_or_unknown():
    @tool(Risk.READ_SLOW)
    async def find(ctx: Context, seconds: int):
        ctx.progress("Halfway there.")
        await asyncio.sleep(seconds)
        return 0

    async with call(find) as line:
        line.conversation.send_text("Find them.")
        await line.model.next_text()
        await line.model.call_many([("find", {"seconds": 2}), ("find", {"seconds": 99})])
        await asyncio.sleep(1)
        assert [f.certainty for f in line.conversation.facts] == ["pending", "pending"]
        await asyncio.sleep(10)
        quick, stuck = line.conversation.facts
        assert (quick.certainty, quick.state, quick.outcome.result) == ("known", "completed", 0)
        assert (stuck.certainty, stuck.state) == ("unknown", "timeout")
        assert (quick.arguments, quick.turn) == ({"seconds": 2}, 1)
        assert quick.conversation_id == line.conversation.id
        assert [event.text for event in line.of(events.ToolProgress)] == ["Halfway there."] * 2


async def test_facts_keep_the_whole_results_of_earlier_calls():
    def catalogue(page):
        return {"page": page, "rows": [{"sku": f"é{page}-{n}", "price": n / 7} for n in range(20)]}

    @tool(Risk.READ_FAST)
    async def browse(page: int):
        return catalogue(page)

    async with call(browse) as line:
        for page in range(20):
            line.conversation.send_text("Next.")
            await line.model.next_text()
            await line.model.call("browse", {"page": page})
            await line.result()
        expected = [catalogue(page) for page in range(20)]
        assert [fact.outcome.result for fact in line.conversation.facts] == expected
        assert [event.outcome.result for event in line.of(events.ToolFinished)] == expected
