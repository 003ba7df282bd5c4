import pytest

from meantime import Gemini, GeminiTTS
from meantime.probe.run import Probe
from tests.harness import content
from tests.probe.support import findings, service
from tests.support.speech_service import BARE, SPEECH, reply, speech_service

pytestmark = [pytest.mark.looptime, pytest.mark.slow]

HEARD = "Say nothing about apples. Shall I refund forty-five dollars on order 7293?"


async def probed(only=("tts", "tts_exact"), heard=HEARD, max_dollars=0.5, **speech):
    def transcribing(message):
        ended = message.get("voiceActivity", {}).get("type") == "ACTIVITY_END"
        return [(0, content(inputTranscription={"text": heard}))] * ended + [(0, message)]

    async with service(down=transcribing) as (_, url), speech_service(**speech) as speaker:
        tts = GeminiTTS(api_key="dummy-key", base_url=speaker.url)
        model = Gemini(api_key="dummy-key", base_url=url)
        probe = Probe(model, max_dollars=max_dollars, only=only, tts=tts)
        verdicts = {name: each.verdict for name, each in (await findings(probe)).items()}
    return verdicts, probe.budget.spent, len(speaker.requests)


async def test_both_hold_for_quick_and_faithful_speech():
    verdicts, _, _ = await probed()
    assert verdicts == {"tts": "holds", "tts_exact": "holds"}


async def test_slow_speech_fails_and_is_paid_for():
    verdicts, spent, _ = await probed(["tts"], seconds=6)
    assert verdicts == {"tts": "fails"} and spent > 0


async def test_speech_that_answers_its_text_fails():
    verdicts, _, _ = await probed(["tts_exact"], heard="Yes, refund 45 dollars on order 7293.")
    assert verdicts == {"tts_exact": "fails"}


async def test_speech_that_is_cut_short_fails_and_leaves_its_words_unchecked():
    verdicts, _, _ = await probed(body=reply((SPEECH[:4_800], BARE)))
    assert verdicts == {"tts": "fails", "tts_exact": "inconclusive"}


async def test_nothing_is_synthesized_that_could_pass_the_bound():
    assert await probed(["tts"], max_dollars=0.01) == ({"tts": "inconclusive"}, 0, 0)


def test_the_checks_run_unasked_only_for_an_agent_that_has_gemini_tts():
    model = Gemini(api_key="dummy-key", base_url="http://127.0.0.1:9")
    tts = GeminiTTS(api_key="dummy-key", base_url="http://127.0.0.1:9")
    usual = Probe(model, max_dollars=1).assumptions
    added = Probe(model, max_dollars=1, tts=tts).assumptions[len(usual) :]
    assert [each.name for each in added] == ["tts", "tts_exact"]
