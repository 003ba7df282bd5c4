"""An agent with a list of models, each on an emulator of its own."""

import asyncio
from contextlib import AsyncExitStack, asynccontextmanager

from meantime import Agent, Gemini, OpenAIRealtime, events
from tests.harness import CUSTOMER, Line
from tests.support.played_model import PlayedEmulator

QUOTA = (1011, "You exceeded your current quota, please check your plan and billing details.")


def gemini(name="gemini-3.8-live", **options):
    return lambda url: Gemini(name, api_key="dummy-key", base_url=url, **options)


def realtime(**options):
    """It needs a script, or `silent`."""
    return lambda url: OpenAIRealtime(api_key="dummy-key", base_url=f"{url}/v1", **options)


def take_down(emulator):
    emulator.refuse_next(*[503] * 500)


def bring_back(emulator):
    emulator._refusals.clear()


class Models:
    def __init__(self, agent, emulators):
        self.agent, self.emulators = agent, emulators

    @asynccontextmanager
    async def call(self, caller=CUSTOMER):
        """`line.model` is the session that took the call, and `line.position` whose it is."""
        async with self.agent.converse(caller) as conversation:
            line = Line(None, conversation, None)
            listener = asyncio.create_task(line.listen())
            try:
                await self.follow(line)
                yield line
            finally:
                listener.cancel()
                await asyncio.wait([listener])

    async def follow(self, line):
        """Play the model on the next connection to any of the emulators."""
        sessions = [asyncio.create_task(emulator.session()) for emulator in self.emulators]
        try:
            async with asyncio.timeout(120):
                done, _ = await asyncio.wait(sessions, return_when=asyncio.FIRST_COMPLETED)
        finally:
            for session in sessions:
                session.cancel()
        # An earlier one never completed its setup.
        line.position = max(map(sessions.index, done)) + 1
        line.model = sessions[line.position - 1].result()
        line.emulator = self.emulators[line.position - 1]
        await asyncio.sleep(0.01)

    async def lose(self, line):
        """The line's model goes down for good. Returns once another has the call."""
        moves = len(line.of(events.FailedOver))
        take_down(line.emulator)
        line.model.drop()
        await self.follow(line)
        assert len(line.of(events.FailedOver)) == moves + 1


@asynccontextmanager
async def listed(*tools, models=None, script=None, quirks=(), silent=False, **options):
    """`models` make each model from its emulator's URL, and `quirks` are theirs in turn."""
    async with AsyncExitStack() as stack:
        emulators, chosen = [], []
        for place, make in enumerate(models or (gemini(), gemini())):
            its_quirks = quirks[place] if place < len(quirks) else None
            emulator = PlayedEmulator(script, quirks=its_quirks, silent=silent)
            emulators.append(await stack.enter_async_context(emulator))
            chosen.append(make(emulator.base_url))
        agent = Agent(options.pop("instructions", "Help."), tools=tools, model=chosen, **options)
        yield Models(await stack.enter_async_context(agent), emulators)


def longest_silence(line, start, end):
    """By the audio that the application was given, played as it came."""
    longest = playing_until = 0.0
    for event in line.of(events.Audio):
        if event.at < end:
            longest = max(longest, event.at - max(playing_until, start))
            playing_until = max(playing_until, event.at) + len(event.pcm) / 48_000
    return max(longest, end - max(playing_until, start))
