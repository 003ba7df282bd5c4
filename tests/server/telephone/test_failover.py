"""A telephone caller whose models fail."""

import pytest

from meantime import Gemini
from tests.server.support import eventually, served, stream, twiml
from tests.server.telephone.test_call import DESK, line
from tests.support.played_model import PlayedEmulator
from tests.support.two_models import QUOTA


@pytest.mark.slow
@pytest.mark.parametrize("fallback", ["support-desk", None])
async def test_the_call_moves_and_with_no_model_left_gets_the_fallback_or_the_apology(fallback):
    async with PlayedEmulator() as second, served(telephone=line(fallback=fallback)) as site:
        site.agent._chosen_models.append(Gemini(api_key="dummy-key", base_url=second.base_url))
        phone = await stream(site, await twiml(site))
        await (await site.emulator.session()).close(*QUOTA)
        moved = await second.session()
        await moved.say("I am still here.", seconds=0.3)
        await eventually(lambda: phone.frames)
        site.emulator.refuse_next(403)
        await moved.close(*QUOTA)
        assert await phone.closed() == (1011, "model_error")
        document = await twiml(site, phone.then_url)
    if fallback:
        assert document.findtext("Dial/Number") == DESK
    else:
        assert [verb.tag for verb in document] == ["Say", "Hangup"]


@pytest.mark.slow
async def test_with_tts_the_agents_own_apology_is_played_whole_and_twilio_adds_none():
    async def tts(text, language):
        return b"\x07\x17" * 48_000

    async with served(telephone=line(), agent={"tts": tts, "waiting": False}) as site:
        phone = await stream(site, await twiml(site))
        await (await site.emulator.session()).close(*QUOTA)
        assert await phone.closed() == (1011, "model_error")
        assert sum(map(len, phone.frames)) >= 2 * 8_000
        assert [verb.tag for verb in await twiml(site, phone.then_url)] == ["Hangup"]
