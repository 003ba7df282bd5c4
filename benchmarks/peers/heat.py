"""Runs one contestant in this process, and writes what it measured to a file."""

import asyncio
import cProfile
import gc
import importlib
import importlib.metadata
import json
import os
import subprocess
import sys
import time
from functools import partial
from pathlib import Path
from types import ModuleType

import uvloop

from benchmarks.peers import audio, shop
from benchmarks.peers.caller import Caller

# Weighing memory stops the process, so it waits until what was being timed has arrived.
_SETTLE_SECONDS = 1.0


def resident_bytes() -> int:
    gc.collect()
    return 1024 * int(subprocess.check_output(["ps", "-o", "rss=", "-p", str(os.getpid())]))


async def measure(contestant: ModuleType, calls: int, seconds: float, profile: str) -> dict:
    new_caller = partial(Caller, is_resampled=getattr(contestant, "RESAMPLES", False))
    async with contestant.ready() as hold:
        # The realistic call opens with its write, which takes two turns.
        warm_up = new_caller(least_turns=2 if shop.IS_REALISTIC else 1)
        warm_up.leaves_at = 0.0
        await hold(warm_up)
        base = resident_bytes()
        callers = [new_caller() for _ in range(calls)]
        opened = time.monotonic()
        async with asyncio.TaskGroup() as tasks:
            for index, caller in enumerate(callers):
                await asyncio.sleep(opened + audio.TURN_SECONDS * index / calls - time.monotonic())
                tasks.create_task(hold(caller))
            for caller in callers:
                await caller.speaking.wait()
            window = await _window(callers, seconds, profile)
            await asyncio.sleep(_SETTLE_SECONDS)
            grown = await asyncio.to_thread(resident_bytes) - base
    return window | {
        "opened": opened,
        "base_bytes": base,
        "grown_bytes": grown,
        "turns": sum(caller.turns for caller in callers),
        "bytes_due": sum(caller.turns for caller in callers) * audio.REPLY_BYTES,
        "bytes_heard": sum(caller.bytes_heard for caller in callers),
        "down": [sample for caller in callers for sample in caller.delays],
        "stalls": [sample for caller in callers for sample in caller.stalls],
    }


async def _window(callers: list[Caller], seconds: float, profile: str) -> dict:
    profiler = cProfile.Profile(time.thread_time)
    if profile:
        profiler.enable()
    began, cpu = time.monotonic(), time.process_time()
    for caller in callers:
        caller.leaves_at = began + seconds + _SETTLE_SECONDS
    await asyncio.sleep(seconds)
    ended, cpu = time.monotonic(), time.process_time() - cpu
    if profile:
        profiler.dump_stats(profile)
    return {"began": began, "ended": ended, "cpu_seconds": cpu}


def main(module: str, calls: str, seconds: str, output: str, profile: str) -> None:
    began = time.perf_counter()
    contestant = importlib.import_module(f"benchmarks.peers.contestants.{module}")
    facts = {
        "import_seconds": time.perf_counter() - began,
        "version": f"{contestant.PACKAGE} {importlib.metadata.version(contestant.PACKAGE)}",
    }
    measured = uvloop.run(measure(contestant, int(calls), float(seconds), profile))
    Path(output).write_text(json.dumps(facts | measured))


if __name__ == "__main__":
    main(*sys.argv[1:])
