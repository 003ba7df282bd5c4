import asyncio
import wave
from array import array
from contextlib import asynccontextmanager
from itertools import groupby
from pathlib import Path

from meantime import events
from meantime.emulator import Script
from meantime.runtime.recording.export import export
from tests.harness import call
from tests.runtime.recording import shop

KEY = "dummy-key-0123456789"
SCRIPT = Path(__file__).with_name("script.yaml")


@asynccontextmanager
async def recorded(**options):
    """A call to the shop, which is left in calls/."""
    shop.refunds.clear()
    options = {"greeting": shop.GREETING, "gemini": {"api_key": KEY}} | options
    async with call(*shop.TOOLS, script=Script.load(SCRIPT), record="calls", **options) as line:
        await line.until(events.Idle)
        yield line
    assert line.error is None


def recording():
    [path] = Path("calls").iterdir()
    return path


async def say(line, words):
    await line.model.caller_says(words)
    await line.until(events.Idle)


async def speaking(line):
    """Wait until the agent has been speaking for a moment."""
    while not (await line.until(events.Audio)).speech:
        pass
    await asyncio.sleep(0.5)


async def drop(line):
    line.model.drop()
    line.model = await line.emulator.session()


async def incident(line):
    """A lookup that outlives its connection, an interruption, and a write with a spoken yes."""
    await line.model.caller_says("Where is order 17?")
    await asyncio.sleep(3.8)
    await drop(line)
    await line.until(events.ToolFinished)
    await speaking(line)
    await say(line, "Too late. Refund 20 dollars.")
    await say(line, "Yes.")


def level(value, samples):
    return value.to_bytes(2, "little") * samples


def exported(**options):
    """The left and right channels of the one recording."""
    Path("out.wav").unlink(missing_ok=True)
    export(recording(), Path("out.wav"), **options)
    with wave.open("out.wav") as file:
        frames = array("h", file.readframes(file.getnframes()))
    return frames[0::2], frames[1::2]


def sounds(track, rate=24_000):
    """Each stretch of sound: its middle sample, and its start and end to a tenth of a second."""
    step = rate // 50
    found = []
    for is_sound, starts in groupby(
        range(0, len(track), step), lambda at: any(track[at : at + step])
    ):
        first, *rest = starts
        last = rest[-1] + step if rest else first + step
        if is_sound and last - first > 2 * step:
            middle = track[(first + last) // 2]
            found.append((round(middle, -2), round(first / rate, 1), round(last / rate, 1)))
    return found
