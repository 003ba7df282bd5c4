"""Silence between a tool call and its spoken result, in the audio that the caller receives.

The model is the emulator, whose replies begin after 0.5 s, and `tts` is Piper. It needs the speech
extra. See docs/topics/benchmarks.md.
"""

import asyncio
import itertools
import math
import time
from array import array
from contextlib import AsyncExitStack

from meantime import Agent, Caller, Gemini, PiperTTS, Risk, events, tool
from meantime.emulator import Emulator, Script
from meantime.language.phrases import ENGLISH

TOOL_SECONDS = (0.3, 2, 3.5, 4, 8, 25, math.inf)
WINDOW_SAMPLES, WINDOW_SECONDS = 480, 0.02
# About -50 dBFS. Quieter samples count as silence, whatever event carried them.
AUDIBLE = 100


class Speaker:
    """Plays what arrives as a sound card would, and notes when it made a sound."""

    def __init__(self):
        self.sounds = []
        self.busy_until = 0.0

    def play(self, audio):
        start = max(self.busy_until, time.monotonic())
        samples = array("h", audio.pcm)
        self.busy_until = start + len(samples) / WINDOW_SAMPLES * WINDOW_SECONDS
        for number, at in enumerate(range(0, len(samples), WINDOW_SAMPLES)):
            if max(samples[at : at + WINDOW_SAMPLES]) >= AUDIBLE:
                self.sounds.append((start + number * WINDOW_SECONDS, audio.speech))

    def clear(self):
        self.busy_until = time.monotonic()
        self.sounds = [sound for sound in self.sounds if sound[0] < self.busy_until]

    def longest_gap(self, start, end, *, speech_only):
        heard = [at for at, speech in self.sounds if start < at < end and speech >= speech_only]
        return max(after - before for before, after in itertools.pairwise([start, *heard, end]))


async def one_call(emulator, agent):
    speaker, called, finished = Speaker(), None, False
    model = Gemini(api_key="dummy-key", base_url=emulator.base_url)
    async with agent.converse(Caller("customer-7"), model=model) as conversation:
        conversation.send_text("/call look_up")
        result_begins = None
        async for event in conversation:
            match event:
                case events.ToolCalled():
                    called = time.monotonic()
                case events.ToolFinished(outcome=outcome):
                    finished = outcome.message.split()[0]
                case events.Transcript(speaker="agent", text=text) if finished:
                    if result_begins is None and text.startswith(finished):
                        result_begins = max(speaker.busy_until, time.monotonic())
                case events.Audio():
                    speaker.play(event)
                case events.ClearPlayback():
                    speaker.clear()
                case events.Idle() if result_begins:
                    break
    end = min(at for at, speech in speaker.sounds if speech and at >= result_begins)
    return [speaker.longest_gap(called, end, speech_only=only) for only in (False, True)]


def new_agent(seconds, *, blocking, **options):
    @tool(Risk.READ_SLOW, blocking=blocking, timeout=10 if seconds == math.inf else 30)
    async def look_up():
        await (asyncio.Event().wait() if seconds == math.inf else asyncio.sleep(seconds))
        return {"status": "shipped"}

    return Agent("Help.", tools=[look_up], **options)


async def remembering(tts):
    """Each case has an agent of its own, which would make the same lines as the others."""
    lines = {line: await tts(line, "en") for line in (*ENGLISH.waiting_lines, ENGLISH.model_lost)}
    lines[ENGLISH.cannot_confirm] = await tts(ENGLISH.cannot_confirm, "en")

    async def remembered(text, language):
        return lines[text]

    return remembered


async def main():
    cases = list(itertools.product((False, True), TOOL_SECONDS))
    settings = ({}, {"waiting": False}, {"tts": await remembering(PiperTTS())})
    async with AsyncExitStack() as stack:
        emulator = await stack.enter_async_context(Emulator(Script()))
        agents = [
            await stack.enter_async_context(new_agent(seconds, blocking=blocking, **options))
            for blocking, seconds in cases
            for options in settings
        ]
        gaps = await asyncio.gather(*(one_call(emulator, agent) for agent in agents))
    kinds = ("Dead air", "Without speech")
    gaps_named = (f"{kind} | {kind}, waiting off | {kind}, with `tts`" for kind in kinds)
    print(f"| Tool | Takes | {' | '.join(gaps_named)} |")
    print(f"|---|---|{'--:|' * 6}")
    for number, (blocking, seconds) in enumerate(cases):
        row = gaps[3 * number : 3 * number + 3]
        takes = "for ever" if seconds == math.inf else f"{seconds:g} s"
        figures = " | ".join(f"{gap:.2f}" for kind in zip(*row, strict=True) for gap in kind)
        print(f"| {'blocking' if blocking else 'non-blocking'} | {takes} | {figures} |")


if __name__ == "__main__":
    asyncio.run(main())
