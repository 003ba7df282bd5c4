import asyncio

import pytest

from meantime.emulator import Emulator
from tests.emulator.peer import dial, setup


def test_a_deadline_that_is_already_past_is_kept_on_uvloop(monkeypatch):
    """For no delay, uvloop returns a plain handle, which does not know when it is due."""
    uvloop = pytest.importorskip("uvloop")

    async def main():
        async with Emulator() as emulator, dial(emulator) as peer:
            await peer.send(setup())
            session = await emulator.session()
            past = asyncio.get_running_loop().time() - 1
            with monkeypatch.context() as patch:
                patch.setattr(type(session._protocol), "deadline", past)
                for _ in range(2):
                    session._follow(session._protocol)
            await session.say("Still here.", seconds=0.01)
            assert session._link.is_open()

    uvloop.run(main())
