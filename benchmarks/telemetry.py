"""What telemetry adds to an audio chunk and to a tool call, in CPU time, short of exporting.

python benchmarks/telemetry.py
"""

import asyncio
import time

from opentelemetry import metrics, trace
from opentelemetry.sdk.metrics import MeterProvider
from opentelemetry.sdk.metrics.export import InMemoryMetricReader
from opentelemetry.sdk.trace import TracerProvider

from meantime import Agent, Caller, Gemini, Risk, events, tool
from meantime.emulator import Emulator
from meantime.telemetry.setup import configure

ROUNDS = 5
CALLS = 200
CHUNKS = 200_000
SPEECH_SECONDS = 3


@tool(Risk.READ_FAST)
async def look(number: int) -> int:
    return number


async def tool_call(agent: Agent, emulator: Emulator) -> float:
    async with agent.converse(Caller("c"), model=model_of(emulator)):
        model = await emulator.session()
        began = time.process_time()
        for number in range(CALLS):
            await model.call("look", {"number": number})
            await model.next_result()
        return (time.process_time() - began) / CALLS


async def audio_chunk(agent: Agent, emulator: Emulator) -> tuple[float, float]:
    """The whole path from the emulator to the reader, and the observers' share of it."""
    async with agent.converse(Caller("c"), model=model_of(emulator)) as conversation:
        model, chunks = await emulator.session(), []
        began = time.process_time()
        await model.say("Hello there.", seconds=SPEECH_SECONDS)
        async for event in conversation:
            if isinstance(event, events.Audio):
                chunks.append(event)
            elif isinstance(event, events.Transcript) and event.final:
                break
        whole = (time.process_time() - began) / len(chunks)
        observe = conversation._coordinator._observers.observe
        began = time.process_time()
        for _ in range(CHUNKS):
            observe(chunks[-1])
        return whole, (time.process_time() - began) / CHUNKS


def model_of(emulator: Emulator) -> Gemini:
    return Gemini(api_key="dummy", base_url=emulator.base_url)


async def main() -> None:
    async with Emulator() as emulator, Agent("Help.", tools=[look], waiting=False) as agent:
        inert = min([await tool_call(agent, emulator) for _ in range(ROUNDS)])
        trace.set_tracer_provider(TracerProvider())
        metrics.set_meter_provider(MeterProvider([InMemoryMetricReader()]))
        configure()
        recording = min([await tool_call(agent, emulator) for _ in range(ROUNDS)])
        whole, observing = await audio_chunk(agent, emulator)
    print(f"Audio chunk: {1e6 * observing:.2f} us of {1e6 * whole:.0f} us, {observing / whole:.2%}")
    print(
        f"Tool call: {1e6 * inert:.0f} us inert, {1e6 * recording:.0f} us recording, "
        f"{recording / inert:.2f} times"
    )


if __name__ == "__main__":
    asyncio.run(main())
