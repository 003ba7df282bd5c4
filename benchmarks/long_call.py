"""What each ten minutes of one long call cost, on virtual time.

    python -m benchmarks.long_call [--minutes 60] [--profile FILE]

The call is the realistic one of `benchmarks.peers`, and the model asks for a new connection every
ten minutes. The model and the caller share the process, so CPU includes their work, which is the
same in every minute. Function calls are meantime's own, in the last minute of the ten, which is
left out of CPU. Memory is of the Python objects that only the conversation reaches.
"""

import argparse
import asyncio
import contextlib
import cProfile
import gc
import itertools
import os
import pstats
import sys
import tempfile
import time
import types
from pathlib import Path

os.environ["SHOP_WORKLOAD"] = "realistic"

import looptime
from websockets.asyncio.server import serve

import meantime
from benchmarks.peers import audio, caller, live_model, model, script, shop
from benchmarks.peers.contestants import meantime as contestant
from meantime.engine.background.executor import Executor

_SHARED = (type, types.ModuleType, types.FunctionType, asyncio.AbstractEventLoop, Executor)
_MINUTES = 10
_TURNS = script.turns(0, asks_consent=True)


class ExpiringCall(live_model.Call):
    async def _talk(self) -> None:
        self._turns = itertools.islice(_TURNS, round(_MINUTES * 60 / audio.TURN_SECONDS))
        await super()._talk()
        await self._send(goAway={"timeLeft": "10s"})


def reachable(root: object) -> dict[int, object]:
    found, pending = {}, [root]
    while pending:
        each = pending.pop()
        if id(each) not in found and not isinstance(each, _SHARED):
            found[id(each)] = each
            pending += gc.get_referents(each)
    return found


def the_one(kind: type):
    return next(each for each in gc.get_objects() if type(each) is kind)


async def ten_minutes(line: caller.Caller, profile: Path | None) -> str:
    cpu = time.process_time()
    await asyncio.sleep(60 * (_MINUTES - 1))
    cpu = (time.process_time() - cpu) / (_MINUTES - 1)
    with cProfile.Profile() as profiler:
        await asyncio.sleep(60)
    if profile:
        profiler.dump_stats(profile)
    ours = str(Path(meantime.__file__).parent)
    functions = pstats.Stats(profiler).stats.items()
    calls = sum(count for (file, *_), (_, count, *_) in functions if file.startswith(ours))
    work = f"{len(live_model.seen['tool'])} | {len(live_model.seen['write'])}"
    # The samples would lengthen each collection of garbage.
    for samples in (live_model.seen, line.delays, line.stalls):
        samples.clear()
    return f"{work} | {cpu:.2f} | {calls:,}"


async def main(minutes: int, profile: Path | None) -> None:
    async with serve(model.answer, "127.0.0.1", 0, compression=None, ping_interval=None) as server:
        url = f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}"
        async with contestant.ready(meantime.Gemini(api_key=shop.KEY, base_url=url)) as hold:
            before, line = reachable(the_one(meantime.Agent)), caller.Caller()
            holding = asyncio.create_task(hold(line))
            print("| Minute | Lookups | Writes | CPU, s per minute | Function calls | kB |")
            print("|--:|--:|--:|--:|--:|--:|")
            for minute in range(_MINUTES, minutes + 1, _MINUTES):
                costs = await ten_minutes(line, profile)
                reached = reachable(the_one(meantime.Conversation))
                size = sum(
                    sys.getsizeof(each) for key, each in reached.items() if key not in before
                )
                print(f"| {minute} | {costs} | {size / 1000:.0f} |", flush=True)
                del reached
            line.leaves_at = 0.0
            await holding


if __name__ == "__main__":
    formatter = argparse.RawDescriptionHelpFormatter
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=formatter)
    parser.add_argument("--minutes", type=int, default=60)
    parser.add_argument("--profile", type=os.path.abspath, help="write the last minute's here")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as ledger, contextlib.chdir(ledger), asyncio.Runner() as run:
        looptime.patch_event_loop(run.get_loop(), noop_cycles=1)
        caller.time = live_model.time = types.SimpleNamespace(monotonic=run.get_loop().time)
        live_model.Call = ExpiringCall
        run.run(main(options.minutes, options.profile))
