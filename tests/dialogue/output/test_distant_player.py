"""A player at the far end of a slow network, which acknowledges each chunk as it ends."""

import asyncio
import itertools
import random

import pytest

from meantime import events
from tests.harness import call
from tests.support.continuity import lookup

pytestmark = pytest.mark.looptime


class Player:
    def __init__(self, line, round_trip, jitter=0.0):
        # When each chunk began and ended, and the most that was ever waiting to be played.
        self.spans, self.most_buffered = [], 0.0
        self._conversation, self._one_way, self._jitter = line.conversation, round_trip / 2, jitter
        self._chance, self._acknowledged = random.Random(1), 0.0
        line.events = Tapped(line.events, self._receive)

    def _receive(self, event):
        if isinstance(event, events.Audio):
            loop = asyncio.get_running_loop()
            arrives = loop.time() + self._one_way
            begins = max(arrives, self.spans[-1][1] if self.spans else 0)
            ends = begins + len(event.pcm) / 48_000
            self.spans.append((begins, ends))
            self.most_buffered = max(self.most_buffered, ends - arrives)
            back = ends + self._one_way + self._chance.uniform(0, self._jitter)
            self._acknowledged = max(back, self._acknowledged + 0.001)
            loop.call_at(self._acknowledged, self._conversation.played, event.mark)

    @property
    def gaps(self):
        pairs = itertools.pairwise(self.spans)
        return [begins - ended for (_, ended), (begins, _) in pairs if begins > ended + 0.001]


class Tapped(list):
    def __init__(self, items, tap):
        super().__init__(items)
        self._tap = tap

    def append(self, item):
        super().append(item)
        self._tap(item)


@pytest.mark.parametrize(("round_trip", "jitter"), [(0, 0), (0.3, 0), (0.3, 0.15), (0.5, 0)])
async def test_a_long_round_trip_neither_starves_the_player_nor_floods_it(round_trip, jitter):
    async with call() as line:
        player = Player(line, round_trip, jitter)
        for _ in range(3):
            await line.model.say("A long answer.", seconds=6)
            await line.until(events.Idle)
            assert asyncio.get_running_loop().time() >= player.spans[-1][1] - 0.01
            assert player.gaps == []
            player.spans.clear()
        assert line.seconds_heard() == pytest.approx(18, abs=0.01)
        assert player.most_buffered < 0.26


@pytest.mark.parametrize("blocking", [False, True])
async def test_a_long_round_trip_adds_nothing_to_dead_air_and_hides_none(blocking):
    async with call(lookup(8, blocking=blocking)) as line:
        player = Player(line, 0.4)
        await line.model.say("Let me look.", seconds=1)
        await line.ask("lookup")
        assert 0.6 < max(player.gaps) < 1
        dead_air = line.conversation.stats.dead_air
        assert dead_air.longest == pytest.approx(max(player.gaps), abs=0.05)
