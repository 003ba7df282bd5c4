import asyncio
import logging
from itertools import pairwise

import pytest

from meantime import Agent, ConfigError, Context, GeminiTTS, ModelError, Risk, events, tool
from meantime.audio import clips
from meantime.language.phrases import BUILT_IN, ENGLISH
from meantime.runtime.output import synthesis
from tests.harness import call, join
from tests.support.continuity import lookup, notices
from tests.support.tts import FakeTTS, longest_without_speech
from tests.support.writes import say

pytestmark = pytest.mark.looptime

PROMPTS = {"en": "Key in your PIN.", "es": "Marque su PIN."}


async def wait_for_a_tool(line):
    """Returns the longest time without speech between the call and its result."""
    await asyncio.sleep(3)
    await line.ask("lookup")
    await asyncio.sleep(0.01)
    called, finished = line.of(events.ToolCalled)[-1], line.of(events.ToolFinished)[-1]
    return longest_without_speech(line, called.at, finished.at)


def sign_in(**options):
    @tool(Risk.READ_FAST, **options)
    async def sign_in(ctx: Context) -> bool:
        return await ctx.collect_digits(PROMPTS, length=2) == "47"

    return sign_in


@pytest.mark.parametrize(
    "options",
    [{"blocking": True}, {"blocking": False}, {"risk": Risk.READ_FAST}],
    ids=["blocking", "non-blocking", "with no lines"],
)
async def test_no_wait_goes_four_seconds_without_speech(options):
    async with call(lookup(32, timeout=60, **options), tts=(tts := FakeTTS())) as line:
        assert await wait_for_a_tool(line) < 4
    assert all(one != following for one, following in pairwise(tts.heard(line)))


@pytest.mark.slow
async def test_a_model_that_ignores_its_waiting_lines_is_spoken_for():
    async with call(lookup(16, timeout=60), tts=FakeTTS(), silent=True) as line:
        assert await wait_for_a_tool(line) < 4


async def test_lines_do_not_excuse_a_model_that_never_speaks_its_result():
    tts = FakeTTS()
    async with call(lookup(0.1), tts=tts, silent=True) as line:
        await line.ask("lookup")
        await asyncio.sleep(13)
        assert tts.heard(line)
        assert [each["kind"] for each in notices(line.model)] == ["outcome"]


async def test_a_blocking_tools_lines_and_progress_are_spoken_in_the_calls_language():
    @tool(Risk.READ_SLOW, blocking=True, waiting={"en": "Looking.", "es": "Estoy buscando."})
    async def lookup(ctx: Context):
        await asyncio.sleep(2)
        ctx.progress("Ya lo tengo.")
        await asyncio.sleep(5)

    tts = FakeTTS()
    async with call(lookup, tts=tts, language="es-MX") as line:
        await wait_for_a_tool(line)
        assert not notices(line.model)
    assert tts.heard(line) == ["Estoy buscando.", "Ya lo tengo.", BUILT_IN["es"].later_lines[0]]
    assert {("Estoy buscando.", "es-MX"), ("Ya lo tengo.", "es-MX")} <= set(tts.asked)


@pytest.mark.slow
async def test_fixed_lines_are_made_once_for_all_calls():
    tts = FakeTTS()
    async with call(lookup(6, blocking=True), tts=tts) as line:
        await wait_for_a_tool(line)
        async with join(line.agent, line.emulator) as second:
            await wait_for_a_tool(second)
    assert (
        tts.heard(second)[:2] == tts.heard(line)[:2] == [ENGLISH.openers[0], ENGLISH.later_lines[0]]
    )
    assert len(tts.asked) == len(set(tts.asked))


async def test_a_clip_is_preferred_to_synthesis(tmp_path):
    clips.save(tmp_path / clips.file_name("Looking."), b"\x07\x07" * 24_000)
    tts = FakeTTS()
    async with call(lookup(2, blocking=True, waiting="Looking."), tts=tts, clips=tmp_path) as line:
        await wait_for_a_tool(line)
        assert (tts.heard(line), line.seconds_heard()) == ([], 1.0)


async def test_english_phrases_are_not_spoken_in_a_language_that_is_not_built_in():
    tts = FakeTTS()
    async with call(lookup(9, blocking=True, waiting="Cerco."), tts=tts, language="it") as line:
        await wait_for_a_tool(line)
    assert tts.asked == [("Cerco.", "it")]


@pytest.mark.parametrize(
    ("returned", "cause"),
    [
        (RuntimeError("key sk-4111"), "RuntimeError"),
        ("hang", "TimeoutError"),
        ("Hello.", "a str, not bytes"),
        (b"RIFF" + b"\x07" * 96_000, "not a sound file"),
        (bytes(96_000), "silent"),
        (b"\x07" * 480, "0.0 s of sound"),
        (b"\x07" * 480 + bytes(96_000), "0.1 s of sound"),
    ],
    ids=["raises", "hangs", "text", "a file", "silence", "cut short", "a click"],
)
@pytest.mark.slow
async def test_bad_synthesis_leaves_the_tone_and_is_logged_without_its_message(
    returned, cause, caplog
):
    async def tts(text, language):
        if isinstance(returned, Exception):
            raise returned
        return await asyncio.Future() if returned == "hang" else returned

    async with call(lookup(5, blocking=True), tts=tts) as line:
        await wait_for_a_tool(line)
        assert line.of(events.Audio) and not line.seconds_heard()
        await say(line, "It is 42.")
        await asyncio.sleep(60)
    assert cause in caplog.text and "4111" not in caplog.text
    assert all(record.levelno < logging.ERROR for record in caplog.records)


@pytest.mark.slow
async def test_a_service_that_comes_back_is_used_again_and_was_not_hammered_meanwhile():
    tts = FakeTTS()
    tts.error = OSError()
    async with call(lookup(9, blocking=True), tts=tts) as line:
        await wait_for_a_tool(line)
        assert len(tts.asked) == len(set(tts.asked))
        await say(line, "It is 42.")
        tts.error = None
        await asyncio.sleep(31)
        await line.model.caller_says("Again, please.")
        await line.ask("lookup", key="y")
    assert len(tts.heard(line)) >= 2


@pytest.mark.parametrize("waiting", [True, False])
async def test_a_lost_model_is_apologized_for_before_the_call_ends(waiting):
    tts, apology = FakeTTS(), BUILT_IN["de"].model_lost
    async with call(tts=tts, language="de", waiting=waiting) as line:
        await asyncio.sleep(1)
        await line.model.close(1008, "API key not valid.")
        ended = await line.until(events.Ended)
        await asyncio.sleep(0)
    assert (line.said("agent"), ended.reason) == ([apology], "error")
    assert not line.of(events.Transcript)[-1].interrupted
    assert isinstance(line.error, ModelError)


async def test_an_apology_that_is_not_ready_does_not_hold_up_the_end():
    async with call(tts=FakeTTS(seconds=50)) as line:
        await line.model.close(1008, "API key not valid.")
        assert (await line.until(events.Ended)).at < 1


@pytest.mark.parametrize("blocking", [True, False])
async def test_a_digit_prompt_is_spoken_without_the_model(blocking):
    tts = FakeTTS()
    async with call(sign_in(blocking=blocking), tts=tts, language="es") as line:
        await line.model.call("sign_in", {})
        await asyncio.sleep(2)
        assert line.said("agent") == tts.heard(line) == [PROMPTS["es"]]
        line.conversation.press("4"), line.conversation.press("7")
        assert (await line.result())["response"]["result"] is True
        assert not notices(line.model)


async def test_nothing_is_played_over_the_keys_after_a_lookup_that_led_straight_to_the_prompt():
    tts = FakeTTS()
    async with call(lookup(0.1), sign_in(), tts=tts, silent=True) as line:
        await line.ask("lookup")
        await line.model.call("sign_in", {})
        await asyncio.sleep(10)
        assert tts.heard(line) == [PROMPTS["en"]]
        assert line.of(events.Audio)[-1].speech


@pytest.mark.parametrize("tts", [None, FakeTTS(seconds=50)], ids=["no tts", "a slow one"])
async def test_otherwise_the_model_says_the_digit_prompt_in_the_calls_language(tts):
    async with call(sign_in(), tts=tts, language="es") as line:
        await line.model.call("sign_in", {})
        await asyncio.sleep(3)
        assert [each["say"] for each in notices(line.model)] == [PROMPTS["es"]]


async def test_nothing_is_synthesized_for_waits_that_are_turned_off():
    tts = FakeTTS()
    async with call(lookup(6, blocking=True), tts=tts, waiting=False) as line:
        await wait_for_a_tool(line)
    assert (tts.asked, tts.heard(line)) == ([(ENGLISH.model_lost, "en")], [])


@pytest.mark.parametrize(
    ("language", "spoken_in"),
    [(lambda caller: "fr", "fr"), (None, "en")],
    ids=["chosen", "unnamed"],
)
async def test_a_text_with_no_translations_is_spoken_in_the_calls_first_language(
    language, spoken_in
):
    tts, greeting = FakeTTS(), {"es": "", "en": "", "fr": ""}
    slow = lookup(2, blocking=True, waiting="Taxi.")
    async with call(slow, tts=tts, language=language, greeting=greeting) as line:
        await wait_for_a_tool(line)
    assert "Taxi." in tts.heard(line)
    assert [each for text, each in tts.asked if text == "Taxi."].count(spoken_in) == 1


async def test_a_digit_prompt_is_not_kept_for_long_since_it_may_name_the_caller(monkeypatch):
    monkeypatch.setattr(synthesis, "_PROMPT_SECONDS", 6)
    async with call(sign_in(), tts=FakeTTS()) as line:
        await line.model.call("sign_in", {})
        await asyncio.sleep(2)
        line.conversation.press("4"), line.conversation.press("7")
        assert (PROMPTS["en"], "en") in line.agent._synthesis._kept
        await asyncio.sleep(5)
        kept = line.agent._synthesis._kept
        assert (PROMPTS["en"], "en") not in kept and (ENGLISH.model_lost, "en") in kept


async def one_argument(text): ...


@pytest.mark.parametrize(
    ("tts", "cause"),
    [
        (GeminiTTS, r"an instance, as in tts=GeminiTTS\(\)"),
        ("Kore", "async def"),
        (lambda text, language: b"", "async def"),
        (one_argument, r"must take \(text, language\)"),
    ],
)
def test_a_tts_that_could_not_be_called_is_refused(tts, cause):
    with pytest.raises(ConfigError, match=cause):
        Agent("Help.", tts=tts)
