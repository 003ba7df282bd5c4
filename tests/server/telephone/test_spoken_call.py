"""The demo by telephone, with local speech models hearing the mu-law and speaking back."""

import asyncio
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from meantime import demo
from meantime.audio import wav
from meantime.audio.telephone import audioop
from meantime.demo import identify, reads, writes
from meantime.demo.shop import open_shop
from meantime.emulator import Emulator, Script
from meantime.emulator.speech import files
from meantime.server import Twilio
from tests.server.support import AUTH_TOKEN, PUBLIC, eventually, ring, served

RECORDINGS = Path(__file__).parents[2] / "emulator/speech/recordings"


def mulaw(name, folder=RECORDINGS):
    return audioop.lin2ulaw(wav.read(folder / name, rate=8000, max_seconds=10), 2)


def refunds():
    with closing(sqlite3.connect("meantime-demo.db")) as shop:
        return shop.execute("SELECT order_id FROM refunds").fetchall()


@pytest.mark.slow
async def test_a_caller_signs_in_interrupts_and_confirms_a_refund_by_keypad():
    try:
        emulator = Emulator(Script.load(demo._SCRIPT), _speech=files.load())
    except files.SpeechUnavailable as error:
        pytest.skip(str(error))
    async with served(
        identify.sign_in,
        reads.get_order_status,
        writes.create_refund,
        emulator=emulator,
        agent={"lifespan": open_shop},
        telephone=Twilio(PUBLIC, auth_token=AUTH_TOKEN),
    ) as site:
        phone = await ring(site)
        (coordinator,) = (driver.coordinator for driver in site.agent._live)

        async def quiet_until(check):
            async with asyncio.timeout(60):
                while not check():
                    await phone.speak(b"\xff" * 800, pace=0.02)

        # Piper, saying "I am customer number seven and my pin is two four six eight."
        await phone.speak(mulaw("sign_in.wav", Path(__file__).parent), pace=0.02)
        await quiet_until(lambda: phone.returned and coordinator.status.is_idle)
        assert coordinator.caller.id == "customer-7"
        await phone.speak(mulaw("where_is_my_order.wav"), pace=0.02)
        await quiet_until(lambda: len(phone.model.results) == 2)
        # Any sound will not do: while a slow machine makes the speech, the caller hears the tone.
        await quiet_until(lambda: coordinator.status.agent_is_audible(coordinator.clock()))
        assert phone.model.results[1]["response"]["result"]["status"] == "shipped"
        await phone.speak(mulaw("refund.wav"), pace=0.02)
        assert phone.cleared_at
        await quiet_until(lambda: len(phone.model.results) == 3 and coordinator.status.is_idle)
        assert refunds() == []
        await phone.press("1")
        assert await eventually(refunds) == [("1001",)]
        await phone.send("stop")
