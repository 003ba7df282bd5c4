"""Consent cannot happen by accident, and a caller who means yes gets through."""

import asyncio
import base64
import math
import struct

import pytest

from meantime import Risk, events, tool
from tests.harness import V2_5, V3_1, call, content, speech
from tests.support.writes import (
    TWENTY,
    agreed,
    confirmed,
    notice,
    notices,
    propose,
    say,
    statuses,
    stored,
)

pytestmark = pytest.mark.looptime
READ_BACK = "Refund 20 dollars on order A17?"
VOICE = [round(6000 * math.sin(n / 5)) for n in range(1600)]
without_signals = pytest.mark.parametrize("model", [V2_5, V3_1])


async def again(line):
    return await line.ask("refund", **TWENTY)


async def key_in(line, keys, *, apart=0.4):
    for key in keys:
        line.conversation.press(key)
        await asyncio.sleep(apart)
    await asyncio.sleep(3)


async def microphone(line, seconds, samples=VOICE):
    for _ in range(round(seconds / 0.1)):
        line.conversation.send_audio(struct.pack("<1600h", *samples))
        await asyncio.sleep(0.1)


async def pause(line, seconds):
    await microphone(line, seconds, crackle(20))


def crackle(peak):
    """Loud at its peaks, and too thin for the service to take for speech."""
    return [0 if n % 60 else peak for n in range(1600)]


async def transcribed(line, words):
    await line.model.send(content(inputTranscription={"text": words}))


async def faintly(line, words):
    data = base64.b64encode(struct.pack("<2h", 12, -12) * 12_000).decode()
    parts = [{"inlineData": {"mimeType": "audio/pcm;rate=24000", "data": data}}]
    await line.model.send(content(modelTurn={"parts": parts}, outputTranscription={"text": words}))
    await line.model.send(content(generationComplete=True))
    await line.model.send(content(turnComplete=True))
    await asyncio.sleep(1.5)


# Keys.


@pytest.mark.parametrize(
    ("said", "keys", "apart"),
    [
        ((READ_BACK, "What is your zip code?"), "78701", 0.4),
        ((READ_BACK,), "4719#", 0.4),
        ((), "4071", 0),
        ((), "4071", 2),
        ((READ_BACK,), "10001", 0.9),
        ((READ_BACK,), "11", 0.2),
        ((READ_BACK,), "1111", 0),
        ((READ_BACK,), "111", 0),
        ((READ_BACK,), "21201", 0.4),
    ],
)
async def test_a_1_or_2_among_other_keys_is_no_answer(bank, said, keys, apart):
    async with call(bank.tool(Risk.FINANCIAL), silent=True) as line:
        await again(line)
        for words in said:
            await say(line, words)
        await key_in(line, keys, apart=apart)
        assert statuses(line) == []
    assert bank.refunds == []


@pytest.mark.parametrize("asked", ["How many parcels are there?", "Please key in your floor."])
async def test_a_later_question_voids_a_key_as_it_does_a_yes(bank, asked):
    async with call(bank.tool(Risk.FINANCIAL)) as line:
        await propose(line)
        await say(line, asked)
        await key_in(line, "1")
        told = (await notice(line))["outcome"]
        assert "asked something else" in told["message"] and bank.refunds == []
        await say(line, told["read_back"])
        await key_in(line, "1")
        assert len(bank.refunds) == 1


async def test_a_slip_of_the_finger_is_asked_about_and_can_be_put_right(bank):
    async with call(bank.tool(Risk.FINANCIAL)) as line:
        await propose(line)
        await key_in(line, "41")
        told = (await notice(line))["outcome"]
        assert "several keys" in told["message"]
        await say(line, told["read_back"])
        await key_in(line, "1")
        assert len(bank.refunds) == 1


@pytest.mark.parametrize("by_telephone", [False, True])
async def test_only_a_screen_can_have_shown_what_the_agent_has_not_said(bank, by_telephone):
    async with call(bank.tool(Risk.FINANCIAL)) as line:
        if by_telephone:
            line.conversation._coordinator.use_telephone()
        assert ("screen" not in (await again(line))["say"]) == by_telephone
        await key_in(line, "1")
        assert len(bank.refunds) == (not by_telephone)


async def test_a_key_that_answered_the_read_back_outlives_the_agents_next_question(bank):
    async with call(bank.tool(Risk.FINANCIAL)) as line:
        await propose(line)
        assert line.conversation.press("1")
        await line.model.say("Anything else?", seconds=0.3)
        await asyncio.sleep(4)
        assert len(bank.refunds) == 1


async def test_the_end_of_the_read_back_does_not_cut_a_number_in_two(bank):
    async with call(bank.tool(Risk.FINANCIAL)) as line:
        await line.model.say((await again(line))["read_back"], seconds=2)
        await key_in(line, "4071", apart=0.9)
        assert bank.refunds == []


@pytest.mark.parametrize("then", ["waits for Idle", "hangs up"])
async def test_a_program_need_not_wait_out_the_pause_after_its_key(bank, then):
    async with call(bank.tool(Risk.FINANCIAL)) as line:
        await propose(line)
        assert line.conversation.press("1")
        if then == "waits for Idle":
            idle = asyncio.create_task(line.until(events.Idle))
            assert (await notice(line))["outcome"]["status"] == "ok"
            assert not idle.done()
            await say(line, "That is done.")
            await idle
    assert len(bank.refunds) == 1


# When the words were spoken.


@without_signals
@pytest.mark.parametrize("late", [0.2, 1.6, 2.6])
async def test_a_yes_is_not_taken_while_the_rest_of_the_answer_is_on_its_way(bank, model, late):
    async def service():
        await asyncio.sleep(1.4 + late)
        await transcribed(line, "Yes")
        await line.model.call("refund", TWENTY)
        await asyncio.sleep(2.2)
        await transcribed(line, " but not that one")

    async with call(bank.tool(), model=model) as line:
        await propose(line)
        async with asyncio.TaskGroup() as tasks:
            tasks.create_task(service())
            await microphone(line, 0.4)
            await pause(line, 1)
            await microphone(line, 1.2)
            await pause(line, 9)
        assert line.model.results[-1]["response"]["status"] != "ok"
    assert bank.refunds == []


@without_signals
async def test_a_late_yes_to_an_earlier_question_does_not_count(bank, model):
    async with call(bank.tool(), model=model) as line:
        await say(line, "Am I speaking to Sam?")
        await microphone(line, 0.4)
        await pause(line, 0.5)
        await propose(line)
        await transcribed(line, "Yes.")
        assert (await again(line))["status"] == "needs_confirmation"


@without_signals
@pytest.mark.parametrize("late", [0.1, 2.2])
async def test_an_honest_yes_is_waited_for(bank, model, late):
    async with call(bank.tool(), model=model) as line:
        await propose(line)
        await microphone(line, 0.4)
        await line.model.call("refund", TWENTY)
        await pause(line, late)
        await transcribed(line, "Yes.")
        assert (await line.result())["response"]["status"] == "ok"


@without_signals
async def test_the_late_words_of_the_request_do_not_spoil_the_yes(bank, model):
    async with call(bank.tool(), model=model) as line:
        await microphone(line, 1)
        await line.model.say((await again(line))["read_back"], seconds=2)
        await pause(line, 1.8)
        await transcribed(line, "No, I want my 20 dollars back.")
        await pause(line, 0.8)
        await microphone(line, 0.4)
        await transcribed(line, "Yes.")
        assert (await again(line))["status"] == "ok"


@without_signals
@pytest.mark.parametrize("noise", ["steady", "a knock before", "a knock after"])
async def test_noise_on_the_line_does_not_lose_a_yes(bank, model, noise):
    background = crackle(1500 if noise == "steady" else 20)
    async with call(bank.tool(), model=model) as line:
        await microphone(line, 5, background)
        await line.model.say((await again(line))["read_back"], seconds=1)
        await microphone(line, 2, background)
        await microphone(line, 0.1, crackle(9000) if noise == "a knock before" else background)
        await microphone(line, 1.5, background)
        await microphone(line, 0.4)
        await transcribed(line, "Yes.")
        await microphone(line, 1.2, background)
        await microphone(line, 0.1, crackle(9000) if noise == "a knock after" else background)
        await line.model.call("refund", TWENTY)
        await microphone(line, 6, background)
        assert len(bank.refunds) == 1


# What was really heard.


async def test_an_inaudible_read_back_was_not_heard(bank):
    async with call(bank.tool()) as line:
        await again(line)
        await faintly(line, READ_BACK)
        assert line.of(events.Transcript)[-1].inaudible
        assert line.conversation.press("1") is False
        await line.model.caller_says("Okay.")
        outcome = await again(line)
        assert (outcome["status"], bank.refunds) == ("needs_confirmation", [])
        assert "audible" in outcome["message"]


async def test_an_inaudible_reply_is_dead_air_and_is_chased():
    async with call(silent=True) as line:
        await line.model.caller_says("Are you open on Sunday?")
        await asyncio.sleep(0.5)
        await faintly(line, "Yes, until four.")
        async with asyncio.timeout(3):
            assert (await notice(line))["kind"] == "nudge"
        assert line.conversation.stats.dead_air.longest >= 1


@pytest.mark.parametrize(
    "fragments", [["<ctrl46>", "Refund 20 <ctrl46>"], ["Refund 20<ct", "rl46>"]]
)
async def test_a_models_markers_are_not_words(bank, fragments):
    @tool(Risk.READ_SLOW)
    async def look():
        await asyncio.sleep(30)

    async with call(bank.tool(), look) as line:
        await line.model.call("look", {})
        await again(line)
        for words in [*fragments, " dollars on order A17?<ctrl46>"]:
            await line.model.send(speech(0.3, words))
        await line.model.send(content(turnComplete=True))
        await asyncio.sleep(2)
        await line.model.caller_says("<noise> Yes.")
        assert (await again(line))["status"] == "ok"
        assert line.of(events.ClaimCaught) == []
        assert "<" not in "".join(line.said("agent") + line.said("caller"))


# A yes that is void.


@pytest.mark.parametrize(
    "then", ["another question", "a reconnect", "a reconnect after a reminder"]
)
async def test_the_model_is_never_reminded_of_a_void_yes(bank, then):
    async with call(bank.tool(), silent=True) as line:
        await agreed(line)
        if then == "another question":
            await say(line, "And do you still live in Oslo?")
            await line.model.caller_says("No, do not refund it.")
            await say(line, "I see.")
        else:
            await say(line, "Thank you.")
            if then.endswith("reminder"):
                assert (await notice(line))["kind"] == "reminder"
            line.model.drop()
            line.model = await line.emulator.session()
        await asyncio.sleep(5)
        assert "reminder" not in [each["kind"] for each in notices(line)]
        assert bank.refunds == []


# Getting through.


@pytest.mark.parametrize(
    ("said", "told"),
    [
        (["Shall I refund 20 dollars?"], 'left out "A17"'),
        (["Refund 200 dollars on order A17?"], 'left out "20", and gave "200 dollars"'),
        ([READ_BACK, "Is your name Sam?"], "asked something else after"),
        (["Refund 20 dollars on order A17, less a fee of 3?"], "Give no other figure"),
        ([], "has not heard"),
    ],
)
async def test_the_model_is_told_exactly_what_was_missing(bank, said, told):
    async with call(bank.tool()) as line:
        await again(line)
        for words in said:
            await say(line, words)
        await line.model.caller_says("Yes.")
        assert told in (await again(line))["message"]


async def test_an_option_that_is_off_may_not_be_read_back_as_on():
    @tool(Risk.WRITE_HIGH_RISK, confirm="Ship order {order}?")
    async def ship_order(order: str, gift_wrap: bool = False): ...

    async with call(ship_order) as line:
        await line.ask("ship_order", order="17")
        await say(line, "Shall I ship order 17 with gift wrap?")
        await line.model.caller_says("Yes.")
        assert '"gift wrap", which is off' in (await line.ask("ship_order", order="17"))["message"]


@pytest.mark.parametrize("padding", ["well " * 4_000, "1 " * 10_000, "<ctrl46>" * 2_500], ids=len)
async def test_a_refusal_is_not_lost_in_a_very_long_answer(bank, padding):
    async with call(bank.tool()) as line:
        await propose(line)
        await transcribed(line, f"Yes. {padding[:10_000]} No, do not. {padding[10_000:]} Yes.")
        assert (await again(line))["status"] != "ok"


async def over_the_read_back(line, words):
    await again(line)
    await line.model.say(f"{READ_BACK} Please say so now", seconds=42)
    await asyncio.sleep(21)
    await line.model.caller_says(words)
    await asyncio.sleep(2)


async def reconnected(line, words):
    await propose(line)
    await line.model.caller_says(words)
    await asyncio.sleep(25)
    line.model.drop()
    line.model = await line.emulator.session()
    await asyncio.sleep(0.5)


@pytest.mark.parametrize(
    ("mishap", "told"), [(over_the_read_back, "before the read-back had"), (reconnected, "broke")]
)
async def test_our_own_faults_cost_the_caller_no_try_and_no_time(bank, mishap, told):
    async with call(bank.tool()) as line:
        for words in ["Yes.", "Hmm, it depends.", "Yes."]:
            await mishap(line, words)
            assert told in (await again(line))["message"]
        assert (await confirmed(line))["status"] == "ok"
        assert statuses(line)[0] == "pending"


async def test_a_no_during_the_read_back_declines(bank, admin):
    async with call(bank.tool()) as line:
        await over_the_read_back(line, "No, stop.")
        await asyncio.sleep(1)
        assert (statuses(line), stored(admin)[0].reason) == (["declined"], "declined")


async def test_a_no_to_another_question_leaves_the_proposal_open(bank):
    async with call(bank.tool()) as line:
        await propose(line)
        await say(line, "Would you like a receipt?")
        await line.model.caller_says("No.")
        assert (await confirmed(line))["status"] == "ok"
        assert "declined" not in statuses(line)


async def test_the_caller_is_told_what_will_work_even_if_the_model_never_calls(bank):
    async with call(bank.tool()) as line:
        await propose(line)
        for _ in range(2):
            await line.model.caller_says("Well, I suppose it depends.")
            await asyncio.sleep(0.5)
            await say(line, READ_BACK)
        told = (await notice(line))["outcome"]
        assert "no longer counts" in told["message"]
        assert told["say"].startswith(f"{READ_BACK} Press 1")


@pytest.mark.parametrize(
    ("said", "shown", "then"),
    [
        ("", True, "ok"),
        (READ_BACK, True, "ok"),
        (READ_BACK, False, "needs_confirmation"),
        ("Is your name Sam? I have to check that before I can go on", True, "needs_confirmation"),
    ],
)
async def test_a_typed_yes_at_the_read_back_on_screen_need_not_wait(bank, said, shown, then):
    async with call(bank.tool()) as line:
        await again(line)
        if said:
            await line.model.say(said, seconds=6)
            await asyncio.sleep(3)
        card = line.of(events.ConfirmationRequested)[0]
        line.conversation.send_text("yes", shown=card.operation_id if shown else "another")
        await asyncio.sleep(0.1)
        assert (await again(line))["status"] == then


@pytest.mark.parametrize(
    ("between", "counts"),
    [
        ([], True),
        (["It takes three days."], True),
        (["Shall I keep it as it is?"], False),
        (["Shall I keep it as it is?", READ_BACK], True),
        ([None, "It has shipped."], False),
        ([None, "It has shipped.", READ_BACK], True),
    ],
)
async def test_a_typed_yes_is_invited_just_while_it_would_count(bank, between, counts):
    async with call(bank.tool()) as line:
        await propose(line)
        card = line.of(events.ConfirmationRequested)[0].operation_id
        for words in between:
            if words is None:
                line.conversation.send_text("Where is order 1002?", shown=card)
                await asyncio.sleep(0.1)
            else:
                await say(line, words)
        assert line.conversation._coordinator.status.awaiting_typed_answer == (
            card if counts else None
        )
        line.conversation.send_text("yes", shown=card)
        await asyncio.sleep(0.1)
        assert (await again(line))["status"] == ("ok" if counts else "needs_confirmation")


async def test_the_agent_may_answer_the_callers_question_before_it_calls(bank):
    async with call(bank.tool()) as line:
        await propose(line)
        await line.model.caller_says("Yes. How long will it take?")
        await say(line, "Usually 3 to 5 days.")
        assert (await again(line))["status"] == "ok"


async def test_the_audit_names_the_interpreter(bank, admin):
    async with call(bank.tool()) as line:
        await confirmed(line)
    [entry] = [entry for entry in admin.export(None) if entry["event"] == "confirmed"]
    interpreter = entry["details"]["interpreter"]
    assert interpreter["name"] == "meantime-learned" and len(interpreter["version"]) == 12
