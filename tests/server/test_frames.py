import pytest

from meantime.server import frames
from tests.server.support import served, still_works, talk, token

PING, PONG, FIRST, MORE, WHOLE = (bytes([b, 0x80, 0, 0, 0, 0]) for b in (0x89, 0x8A, 2, 0, 0x82))


async def test_floods_of_frames_are_parsed_a_few_at_a_time_and_refused(monkeypatch):
    parse, turns = frames.BoundedWebSocket._parse, []

    def counted(self):
        parse(self)
        turns.append(self._frames)

    monkeypatch.setattr(frames.BoundedWebSocket, "_parse", counted)
    async with served() as site:
        other = await talk(site)
        floods = PING * 5_000, PONG * 5_000, FIRST + MORE * 5_000, WHOLE * 5_000
        for number, flood in enumerate(floods):
            browser = await talk(site, token(sub=f"caller-{number}"))
            browser.socket.transport.write(flood)
            assert await browser.closed() == (1008, "too_fast")
        await still_works(other)
    assert 128 <= max(turns) < 500


@pytest.mark.slow
@pytest.mark.parametrize("size", [1, 600])
async def test_an_honest_message_in_fragments_arrives_whole(size):
    words = "word " * 30 * min(size, 100)
    message = f'{{"type": "text", "text": "{words}"}}'
    async with served() as site:
        browser = await talk(site)
        await (await browser.socket.ping())
        await browser.socket.send([message[at : at + size] for at in range(0, len(message), size)])
        assert await browser.model.next_text() == words.strip()
        await still_works(browser)
