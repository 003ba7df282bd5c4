import asyncio
from contextlib import suppress

import pytest

from meantime import Agent, ConfigError, Confirm, Limits, Risk, events
from meantime.emulator import Script
from meantime.language.phrases import BUILT_IN, ENGLISH
from tests.harness import V2_5, V3_1, V3_8, call, content, tool_call
from tests.support.continuity import lookup, reconnected
from tests.support.tts import FakeTTS
from tests.support.writes import TWENTY, Bank, notice, notices, say

pytestmark = pytest.mark.looptime

TEMPLATES = {"en": "Refund {amount} dollars on order {order_id}?", "es": "¿{amount} al {order_id}?"}
READ_BACK = "Refund 20 dollars on order A17?"
WITH_KEYS = f"{READ_BACK} {ENGLISH.press_to_confirm}"


class ReadsOnlyAnswers:
    """Would refuse any read-back that it was asked about."""

    def __init__(self):
        self.asked_about = []

    async def answer(self, question, words, language):
        return "yes" if words.startswith("Yes") else "no" if words.startswith("No") else "unclear"

    async def states(self, read_back, words, language):
        self.asked_about.append(words)
        return False

    async def claims(self, words, actions, language):
        return []


def refunding(bank, risk=Risk.WRITE_HIGH_RISK, *others, tts=None, **options):
    refund = bank.tool(risk, confirm=Confirm(TEMPLATES, verbatim=True))
    return call(refund, *others, tts=tts or FakeTTS(), **options)


async def hear_it(line, seconds=5, **args):
    outcome = await line.ask("refund", **(args or TWENTY))
    await asyncio.sleep(seconds)
    return outcome


@pytest.mark.parametrize("model", [V3_8, V3_1, V2_5])
@pytest.mark.parametrize("risk", [Risk.WRITE_LOW_RISK, Risk.WRITE_HIGH_RISK])
@pytest.mark.slow
async def test_the_runtime_says_it_the_model_is_told_and_no_interpreter_judges_it(model, risk):
    bank, interpreter = Bank(), ReadsOnlyAnswers()
    async with refunding(bank, risk, model=model, interpreter=interpreter, silent=True) as line:
        outcome = await hear_it(line, seconds=30)
        assert outcome["said_to_caller"] == READ_BACK and "read_back" not in outcome
        assert line.said("agent") == [READ_BACK]
        assert not notices(line), "a model that keeps quiet, as it was told to, is not chased"
        assert isinstance(line.events[-1], events.Idle)
        await line.model.caller_says("Yes, please.")
        assert (await line.ask("refund", **TWENTY))["status"] == "ok"
    assert (bank.refunds, interpreter.asked_about) == ([("A17", 20)], [])


@pytest.mark.parametrize("risk", [Risk.WRITE_LOW_RISK, Risk.FINANCIAL])
async def test_a_model_that_repeats_it_all_the_same_is_not_heard_until_it_has_news(risk):
    async with refunding(Bank(), risk) as line:
        await line.ask("refund", **TWENTY)
        await line.model.say("So that is 200 dollars, yes?", seconds=2)
        await asyncio.sleep(6)
        assert line.said("agent") == [WITH_KEYS if risk is Risk.FINANCIAL else READ_BACK]
        assert line.conversation.press("1")
        assert (await notice(line))["outcome"]["status"] == "ok"
        await say(line, "The refund is done.")
        assert line.said("agent")[-1] == "The refund is done."


async def test_the_callers_question_is_answered_aloud_and_only_the_exact_words_count():
    bank = Bank()
    async with refunding(bank) as line:
        await hear_it(line, seconds=0.8)
        await line.model.caller_says("Sorry, how much?")
        assert line.of(events.ClearPlayback)
        await say(line, "Shall I refund 20 dollars on order A17?")
        await line.model.caller_says("Yes.")
        assert (await hear_it(line))["status"] == "needs_confirmation"
        assert line.said("agent")[1:] == ["Shall I refund 20 dollars on order A17?", READ_BACK]
        await line.model.caller_says("Yes.")
        assert (await line.ask("refund", **TWENTY))["status"] == "ok"


@pytest.mark.parametrize(("after", "counts"), [(1.0, False), (2.4, True)])
@pytest.mark.slow
async def test_a_key_counts_once_the_read_back_itself_has_played(after, counts):
    bank = Bank()
    async with refunding(bank, Risk.FINANCIAL) as line:
        await asyncio.sleep(3)
        await hear_it(line, seconds=after)
        assert line.conversation.press("1") is counts
        await asyncio.sleep(16)
        assert bool(bank.refunds) is counts
        assert line.said("agent").count(WITH_KEYS) == (1 if counts else 2)


@pytest.mark.slow
async def test_a_spoken_yes_and_a_word_about_the_key_leave_the_read_back_standing():
    bank = Bank()
    async with refunding(bank, Risk.FINANCIAL) as line:
        await hear_it(line, seconds=7)
        await line.model.caller_says("Yes.")
        await say(line, "Please press 1 to confirm.")
        assert line.conversation.press("1")
        await asyncio.sleep(3)
    assert bank.refunds == [("A17", 20)]


@pytest.mark.slow
async def test_a_read_back_that_is_replaced_stops_and_the_new_one_is_said():
    async with refunding(Bank(), Risk.WRITE_LOW_RISK) as line:
        await hear_it(line, seconds=0.6)
        await hear_it(line, order_id="A17", amount=35)
        first, second = [e for e in line.of(events.Transcript) if e.final]
        assert first.interrupted and second.text == READ_BACK.replace("20", "35")


@pytest.mark.slow
async def test_a_model_that_calls_again_at_once_does_not_have_it_said_twice():
    async with refunding(Bank()) as line:
        await hear_it(line, seconds=0.5)
        assert (await hear_it(line))["status"] == "needs_confirmation"
        assert line.said("agent") == [READ_BACK]


@pytest.mark.slow
async def test_another_tools_result_is_still_heard_and_the_read_back_comes_after_it():
    async with refunding(Bank(), Risk.WRITE_LOW_RISK, lookup(0.01), tts=FakeTTS(1)) as line:
        await line.ask("refund", **TWENTY)
        await line.ask("lookup")
        await say(line, "The price is 42.")
        await asyncio.sleep(3)
        assert line.said("agent") == ["The price is 42.", READ_BACK]


@pytest.mark.slow
async def test_a_model_that_says_nothing_of_its_other_result_does_not_hold_it_up():
    async with refunding(Bank(), Risk.WRITE_LOW_RISK, lookup(0.01), silent=True) as line:
        await line.ask("refund", **TWENTY)
        await line.ask("lookup")
        await asyncio.sleep(4.5)
        assert line.said("agent") == [READ_BACK]


@pytest.mark.slow
async def test_two_writes_of_one_batch_are_read_back_in_turn_and_never_by_the_model():
    bank = Bank()
    async with refunding(bank) as line:
        both = ("1", "refund", TWENTY), ("2", "refund", TWENTY | {"amount": 35})
        await line.model.send(tool_call(*both))
        await line.result(), await line.result()
        await line.model.say("Two refunds, then?", seconds=1)
        await asyncio.sleep(3)
        assert line.said("agent") == [READ_BACK]
        assert line.conversation.confirm(accept=False)
        await asyncio.sleep(15)
        assert line.said("agent")[-1] == READ_BACK.replace("20", "35")
        assert line.conversation.confirm()
        await asyncio.sleep(2)
    assert bank.refunds == [("A17", 35)]


@pytest.mark.parametrize("fault", ["error", "slow"])
async def test_without_speech_in_time_the_model_reads_it_back_as_usual(fault):
    bank, tts = Bank(), FakeTTS()
    async with refunding(bank, tts=tts) as line:
        await asyncio.sleep(3)
        tts.error, tts.seconds = (OSError(), 0.1) if fault == "error" else (None, 50)
        await line.ask("refund", **TWENTY)
        asked_at = line.of(events.ToolFinished)[-1].at
        assert (await notice(line))["outcome"]["read_back"] == READ_BACK
        assert line.conversation.stats.seconds - asked_at < (1.5 if fault == "error" else 6)
        await say(line, "Shall I refund 20 dollars on order A17?")
        await line.model.caller_says("Yes.")
        assert (await line.ask("refund", **TWENTY))["status"] == "ok"


@pytest.mark.slow
async def test_after_a_reconnect_the_model_is_told_again_and_it_is_said_again():
    async with refunding(Bank()) as line:
        await hear_it(line)
        line.model.drop()
        await reconnected(line)
        assert (await notice(line))["outcome"]["said_to_caller"] == READ_BACK
        await line.model.say("Sorry about that.", seconds=1)
        await asyncio.sleep(5)
        assert line.said("agent") == [READ_BACK] * 2


@pytest.mark.slow
async def test_it_is_synthesized_in_its_own_language_and_never_kept_for_another_call():
    tts = FakeTTS()
    async with refunding(Bank(), Risk.FINANCIAL, tts=tts, language="es") as line:
        await hear_it(line)
        assert line.said("agent") == [f"¿20 al A17? {BUILT_IN['es'].press_to_confirm}"]
        assert ("¿20 al A17?", "es") in tts.asked
        assert "A17" not in str(list(line.agent._synthesis._kept))


@pytest.mark.parametrize("risk", [Risk.WRITE_LOW_RISK, Risk.WRITE_HIGH_RISK])
async def test_the_emulators_script_keeps_quiet_and_takes_the_yes_at_once(risk):
    bank = Bank()
    async with refunding(bank, risk, script=Script(), language="es") as line:
        await line.turn('/call refund {"order_id": "A17", "amount": 20}')
        assert line.said("agent") == ["¿20 al A17?"]
        line.conversation.send_text("Vale.")
        await asyncio.sleep(1)
        assert bank.refunds == [("A17", 20)]


async def test_it_is_refused_at_start_up_where_nothing_could_speak_it():
    refund = Bank().tool(confirm=Confirm(verbatim=True))
    with pytest.raises(ConfigError, match=r"refund has Confirm\(verbatim=True\).*tts="):
        await Agent("Help.", tools=[refund]).__aenter__()
    with pytest.raises(ConfigError, match="verbatim must be True or False"):
        Confirm(verbatim="yes")


async def cough(line):
    """Speech with no words in it, which the model lets pass."""
    await line.model.caller_says("", seconds=0.2)
    await line.model.send(content(turnComplete=True))


@pytest.mark.slow
async def test_a_read_back_that_a_cough_cuts_short_is_said_again_but_not_for_ever():
    async with refunding(Bank(), silent=True) as line:
        await hear_it(line, seconds=0.6)
        for _ in range(3):
            await cough(line)
            with suppress(TimeoutError):
                await asyncio.wait_for(line.until(events.Transcript), 5)
        await asyncio.sleep(5)
        said = [event for event in line.of(events.Transcript) if event.final]
        assert [event.interrupted for event in said] == [True] * 3


async def test_a_yes_counts_for_the_read_back_that_follows_a_cough():
    async with refunding(Bank(), silent=True) as line:
        await hear_it(line, seconds=0.6)
        await cough(line)
        await asyncio.sleep(5)
        assert line.said("agent")[1:] == [READ_BACK]
        await line.model.caller_says("Yes.")
        assert (await line.ask("refund", **TWENTY))["status"] == "ok"


@pytest.mark.parametrize("gap", ["after", "inside"])
@pytest.mark.slow
async def test_speech_that_is_mostly_silence_does_not_make_consent_impossible(gap):
    async def tts(text, language):
        half, silence = b"\x07\x07" * 600 * len(text), bytes(48_000 * 6)
        return half + half + silence if gap == "after" else half + silence + half

    async with refunding(Bank(), tts=tts) as line:
        await hear_it(line, seconds=3)
        if gap == "inside":
            assert (await notice(line))["outcome"]["read_back"] == READ_BACK
            await say(line, READ_BACK)
        await line.model.caller_says("Yes.")
        assert (await line.ask("refund", **TWENTY))["status"] == "ok"


async def test_a_key_before_it_has_begun_does_not_count_even_with_a_screen():
    bank = Bank()
    async with refunding(bank, Risk.FINANCIAL, tts=FakeTTS(2), silent=True) as line:
        await hear_it(line, seconds=0.5)
        assert not line.conversation.press("1")
        await asyncio.sleep(6)
        assert (line.said("agent"), bank.refunds) == ([WITH_KEYS], [])


async def test_it_is_not_said_after_the_goodbye():
    limits = Limits(max_seconds=1)
    async with refunding(Bank(), tts=FakeTTS(2), silent=True, limits=limits) as line:
        await hear_it(line, seconds=1.5)
        await line.model.say("Goodbye.", seconds=1)
        await asyncio.sleep(6)
        assert line.said("agent") == ["Goodbye."] and line.of(events.Ended)


@pytest.mark.slow
async def test_a_model_that_reconnects_under_it_is_not_asked_to_finish_its_sentence():
    async with refunding(Bank(), Risk.FINANCIAL, silent=True) as line:
        await hear_it(line, seconds=0.8)
        line.model.drop()
        await reconnected(line)
        await asyncio.sleep(9)
        assert [each["kind"] for each in notices(line)] == ["read_back"]
