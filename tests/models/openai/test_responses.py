"""One response at a time, results that the client must schedule, and speech that was not heard."""

import asyncio

import pytest

from meantime import events
from meantime.emulator import Script
from meantime.emulator.acts import Call, Reply
from tests.support.continuity import lookup
from tests.support.realtime import call, error, items, notices, received, refusals
from tests.support.writes import confirmed, propose

pytestmark = pytest.mark.looptime
RIVAL = "conversation_already_has_active_response"
PNG = b"\x89PNG\r\n\x1a\n"


def requests(line):
    return received(line.model, "response.create")


def cuts(line):
    return [event["audio_end_ms"] for event in received(line.model, "conversation.item.truncate")]


def answers(line):
    return [words for words in line.said("agent") if "price" in words]


def before_next_request(session, action):
    """The server does this just before it reads the request, as if they had crossed."""
    rules = session._protocol
    respond = rules._respond

    def crossed(event):
        rules._respond = respond
        action(rules)
        respond(event)

    rules._respond = crossed


@pytest.mark.parametrize("late", [0, 0.85, 4])
async def test_a_result_whose_request_is_refused_after_its_rival_ended_is_still_spoken(late):
    async with call(lookup(1), quirks={"refusal_seconds": late}, waiting=False) as line:
        await line.model.call("lookup")
        before_next_request(line.model, lambda rules: rules.caller_stops("Hello?"))
        await line.result()
        await asyncio.sleep(0.1)
        await line.model.say("I am here.", seconds=0.5)
        await asyncio.sleep(late + 0.1)
        assert refusals(line.model) == [RIVAL] and len(requests(line)) == 2
        await line.model.say("The price is 42.", seconds=0.5)
        await line.until(events.Idle)
        assert answers(line) and not notices(line.model, "nudge")
        assert len(items(line.model, "function_call_output")) == 1


async def test_a_request_that_crosses_the_start_of_speech_does_not_talk_over_it():
    async with call(lookup(1), script=Script(), waiting=False) as line:
        line.conversation.send_text("/call lookup")
        await line.until(events.ToolStarted)
        before_next_request(line.model, lambda rules: rules.caller_starts())
        await asyncio.sleep(4)
        assert line.seconds_heard() == 0 and received(line.model, "response.cancel")
        await line.model.caller_stops("Hello?")
        await line.until(events.Idle)
        assert len(answers(line)) == 1


async def test_a_result_during_the_callers_speech_shares_the_reply_to_it():
    async with call(lookup(1), script=Script(), waiting=False) as line:
        line.conversation.send_text("/call lookup")
        await line.until(events.ToolStarted)
        await line.model.caller_says("Take your time.", seconds=3)
        await line.until(events.Idle)
        assert len(answers(line)) == 1 and len(requests(line)) == 1 and not refusals(line.model)


async def test_results_during_a_response_wait_for_its_end_and_share_one():
    async with call(lookup(1), waiting=False) as line:
        await line.model.call_many([("lookup", {"key": "a"}), ("lookup", {"key": "b"})])
        speaking = asyncio.create_task(line.model.say("A long story.", seconds=10))
        await asyncio.sleep(1.5)
        assert len(line.model.results) == 2 and not requests(line)
        await speaking
        await asyncio.sleep(0.1)
        assert len(requests(line)) == 1 and not line.of(events.ClearPlayback)


async def test_a_tool_that_insists_on_blocking_draws_no_line_and_survives_the_callers_speech():
    async with call(lookup(6, blocking=True), script=Script(otherwise="Yes?")) as line:
        line.conversation.send_text("/call lookup")
        await asyncio.sleep(3)
        await line.model.caller_says("Hello?")
        await line.until(events.Idle)
        assert line.said("agent")[0] == "Yes?" and len(answers(line)) == 1
        assert len(line.of(events.ToolCalled)) == 1 and not notices(line.model, "waiting")


async def test_a_silent_result_asks_for_no_response():
    async with call(lookup(1, scheduling="silent")) as line:
        await line.ask("lookup")
        await asyncio.sleep(15)
        assert not requests(line)


@pytest.mark.parametrize("seconds", [3, 20], ids=["generated", "still generating"])
async def test_an_interrupting_result_stops_speech_where_it_was_heard(seconds):
    async with call(lookup(1, scheduling="interrupt"), waiting=False) as line:
        await line.model.call("lookup")
        await line.model.say("A long story.", seconds=seconds)
        await asyncio.sleep(1)
        assert line.of(events.ClearPlayback) and len(requests(line)) == 1
        assert cuts(line)[-1] == pytest.approx(1000, abs=60) and not refusals(line.model)


async def test_a_request_that_the_server_drops_does_not_block_the_nudge():
    async with call(script=Script(otherwise="Hello.")) as line:
        rules = line.model._protocol
        rules._respond = lambda event: delattr(rules, "_respond")
        await line.turn("Hi.")
        assert line.said("agent") and not line.of(events.Reconnected)


@pytest.mark.parametrize("seconds", [4, 30], ids=["generated", "still generating"])
@pytest.mark.parametrize("typed", [False, True])
async def test_barge_in_truncates_at_what_was_played(seconds, typed):
    async with call() as line:
        speaking = asyncio.create_task(line.model.say("A long story.", seconds=seconds))
        await asyncio.sleep(1.5)
        line.conversation.send_text("Stop.") if typed else await line.model.caller_starts()
        await asyncio.sleep(0.1)
        await speaking
        assert cuts(line) == [pytest.approx(1500, abs=20)] and not refusals(line.model)
        kinds = [event["type"] for event in line.model.received]
        assert kinds[-1] == ("response.create" if typed else "conversation.item.truncate")


async def test_a_player_that_is_behind_moves_the_truncation_back():
    async with call() as line:
        await line.model.say("A long story.", seconds=4)
        await asyncio.sleep(0.9)
        played = line.of(events.Audio)[:3]
        line.conversation.played(played[-1].mark)
        await line.model.caller_starts()
        await asyncio.sleep(0.1)
        # Up to half a second of an acknowledgement's lateness is taken for the network's.
        heard = sum(len(audio.pcm) for audio in played) / 48
        assert cuts(line) == [pytest.approx(heard + 500, abs=20)] and cuts(line)[0] < 1000


async def test_a_reply_that_was_queued_behind_another_is_truncated_to_nothing():
    async with call() as line:
        await line.model.say("Heard whole.", seconds=1)
        await asyncio.sleep(2)
        await line.model.say("Heard in part.", seconds=2)
        await line.model.say("Never heard.", seconds=2)
        await line.model.caller_starts()
        await asyncio.sleep(0.1)
        assert sorted(cuts(line)) == [0, pytest.approx(800, abs=20)] and not refusals(line.model)


@pytest.mark.parametrize("ledger", ["sqlite"], indirect=True)
@pytest.mark.parametrize("guard", ["hold", "cut"])
async def test_a_caught_claim_is_truncated_before_the_correction(bank, guard):
    async with call(bank.tool(guard=guard)) as line:
        await propose(line)
        before = line.seconds_heard()
        words = "Right, let me just see about that for you. I have refunded 20 dollars. Good day."
        await line.model.say(words, seconds=5)
        await asyncio.sleep(1)
        assert [event.mode for event in line.of(events.ClaimCaught)] == [guard]
        [cut], sent = cuts(line), 1000 * (line.seconds_heard() - before)
        assert cut == sent == 0 if guard == "hold" else sent - 260 < cut < sent
        kinds = [event["type"].rpartition(".")[2] for event in line.model.received[-3:]]
        assert kinds == ["truncate", "create", "create"] and notices(line.model, "correction")


@pytest.mark.parametrize(
    ("asked", "late", "caught"),
    [("And order 2002?", 1, []), ("And the other?", 1, ["2002"]), ("Order 2002?", 60, ["2002"])],
)
async def test_a_figure_is_judged_with_the_callers_words_that_the_reply_overtook(
    asked, late, caught
):
    async with call(lookup(9), quirks={"transcript_seconds": late}, waiting=False) as line:
        await line.model.call("lookup")
        await line.model.caller_says(asked)
        await line.model.say("Order 2002 is next on my list.", seconds=2)
        await asyncio.sleep(5)
        assert [event.text for event in line.of(events.ClaimCaught)] == caught


@pytest.mark.parametrize("ledger", ["sqlite"], indirect=True)
async def test_a_claim_about_a_new_request_is_caught_when_its_transcript_comes(bank):
    async with call(bank.tool()) as line:
        await confirmed(line)
        await line.model.say("I have refunded 20 dollars.", seconds=1)
        await line.until(events.Idle)
        await line.model.caller_says("Refund 50 dollars too.")
        await line.model.say("I have refunded 50 dollars.", seconds=2)
        await asyncio.sleep(2)
        assert [event.text for event in line.of(events.ClaimCaught)] == [
            "I have refunded 50 dollars."
        ]


async def test_a_preamble_beside_a_call_is_played_and_the_call_is_run():
    async with call(lookup(0.1)) as line:
        await line.model._perform(Reply("Let me check.", (Call("lookup", {}),)))
        assert (await line.result())["response"]["status"] == "ok"
        await asyncio.sleep(1)
        assert line.said("agent") == ["Let me check."] and not cuts(line)


@pytest.mark.parametrize("reason", ["server_error", "content_filter"])
async def test_a_failure_that_shows_only_at_the_end_of_a_response_is_reported_and_retried(reason):
    quirks = {"empty_replies": 1, "empty_reply_reason": reason}
    async with call(script=Script(otherwise="Hello."), quirks=quirks) as line:
        await line.turn("Hi.")
        assert [event.reason for event in line.of(events.ReplyFailed)] == [reason]
        assert line.said("agent") == ["Hello."] and not refusals(line.model)


async def test_old_images_leave_the_conversation_and_so_does_a_rejected_one():
    quirks = {"empty_replies": 1, "empty_reply_reason": "input_image_safety_violation"}
    async with call(script=Script(), quirks=quirks) as line:
        for _ in range(6):
            line.conversation.send_image(PNG)
            await asyncio.sleep(1)
        assert len(received(line.model, "conversation.item.delete")) == 2 and not requests(line)
        await line.turn("What is this?")
        assert len(received(line.model, "conversation.item.delete")) == 6
        assert not refusals(line.model)


async def test_frames_that_make_no_sense_leave_the_call_working():
    async with call(script=Script(otherwise="Hello.")) as line:
        for frame in (
            *("not json", "[]", b"\xff", {"type": 7}, {"type": "something.new"}, {"type": "error"}),
            {"type": "response.done", "response": {"id": "unknown", "status": "completed"}},
            {"type": "response.output_audio.delta", "delta": "!", "response_id": "unknown"},
            error("response_cancel_not_active"),
        ):
            await line.model.send(frame)
        await line.turn("Hi.")
        assert line.said("agent") == ["Hello."] and not line.of(events.Reconnected)
