"""Calls through a real `meantime serve` on one core, with every default on. Needs Linux.

    python -m benchmarks.serve [--calls 100] [--seconds 30] [--phone] [--overload limit|lag]

The model, over TLS, and the callers share the other cores. Up to ten calls begin a second.
Delay up is of every 20 ms chunk, from when it was due, and speech up leaves out the quiet ones.
Delay down is of each reply's first sound, and what follows shows as stalls. `--overload` then has
a crowd call all at once, while the figures are taken: with `limit`, `--max-calls` is the number
already there, and with `lag` it is too high to matter.
"""

import argparse
import asyncio
import gc
import json
import math
import time
from collections import Counter
from pathlib import Path

import uvloop

from benchmarks.load.clients import Browser, Client, Phone
from benchmarks.load.processes import Processes, started
from benchmarks.peers import audio

_CALLS_BEGUN_IN_A_TURN = 50
_SETTLE_SECONDS = 1.0
# Beyond these, the delays are partly the load's own.
_LOAD_LATE_MS, _LOAD_BUSY = 20, 0.9


async def measure(processes: Processes, kind: type[Client], options: argparse.Namespace) -> dict:
    warm_up = kind(0)
    warm_up.caller.leaves_at = 0.0
    await warm_up.hold(processes.port)
    processes.seen()
    everyone = [kind(number + 1) for number in range(options.calls + options.crowd)]
    first, crowd = everyone[: options.calls], everyone[options.calls :]
    # A collection of all the samples would hold the callers up.
    gc.disable()
    async with asyncio.TaskGroup() as tasks:
        opened = time.monotonic()
        ramp = audio.TURN_SECONDS * math.ceil(len(first) / _CALLS_BEGUN_IN_A_TURN)
        for index, client in enumerate(first):
            await asyncio.sleep(opened + ramp * index / len(first) - time.monotonic())
            tasks.create_task(client.hold(processes.port))
        for client in first:
            await client.decided.wait()
        # A telephone's stream is open a moment before its call has taken a place.
        await asyncio.sleep(_SETTLE_SECONDS)
        began, before = time.monotonic(), processes.cpu_seconds()
        for client in crowd:
            tasks.create_task(client.hold(processes.port))
        await asyncio.sleep(options.seconds)
        ended, after = time.monotonic(), processes.cpu_seconds()
        # Nobody makes room for the crowd by leaving.
        for client in crowd:
            await client.decided.wait()
        for client in everyone:
            client.caller.leaves_at = 0.0
    server_cpu, load_cpu = (now - then for now, then in zip(after, before, strict=True))
    return figures(everyone, processes.seen(), began, ended, server_cpu, load_cpu)


def figures(
    everyone: list[Client], seen: dict, began: float, ended: float, cpu: float, load_cpu: float
) -> dict:
    def milliseconds(samples: list) -> list[float]:
        return sorted(1000 * value for at, value in samples if began <= at <= ended)

    if not (held := [client for client in everyone if client.admitted]):
        raise SystemExit("No call was admitted.")
    up, speech, down = seen.get("up", []), seen.get("speech", []), []
    for client in held:
        its_up, its_down = client.delays(seen)
        up += its_up
        speech += (
            sample
            for index, sample in enumerate(its_up)
            if index % audio.TURN_CHUNKS < audio.CALLER_CHUNKS
        )
        down += its_down
    minutes = sum(max(0, ended - max(began, client.began)) for client in held) / 60
    callers = [client.caller for client in held]
    turns = sum(caller.turns for caller in callers)
    heard = sum(min(caller.bytes_heard, caller.turns * audio.REPLY_BYTES) for caller in callers)
    stalls = milliseconds([stall for caller in callers for stall in caller.stalls])
    timed = {
        "up": milliseconds(up),
        "speech_up": milliseconds(speech),
        "down": milliseconds(down),
        "tool": milliseconds(seen.get("tool", [])),
        "answer": sorted(1000 * client.waited for client in everyone),
        "callers_late": milliseconds([late for client in held for late in client.late]),
        "model_late": milliseconds(seen.get("late", [])),
    }
    return {
        "calls_offered": len(everyone),
        "calls_admitted": len(held),
        "calls_refused": Counter(client.refusal for client in everyone if not client.admitted),
        "calls_cut_off": sum(client.cut_off for client in held),
        "cpu_seconds_per_call_minute": cpu / minutes,
        "server_cores": cpu / (ended - began),
        "load_cores": load_cpu / (ended - began),
        **{
            f"{name}_p{percent}_ms": values[math.ceil(len(values) * percent / 100) - 1]
            for name, values in timed.items()
            for percent in (50, 99)
            if values
        },
        "stalls": len(stalls),
        "stall_ms_per_call_minute": sum(stalls) / minutes,
        "delivered_up_percent": 100 * len(up) / (turns * audio.TURN_CHUNKS),
        "delivered_down_percent": 100 * heard / (turns * audio.REPLY_BYTES),
    }


def _options() -> argparse.Namespace:
    formatter = argparse.RawDescriptionHelpFormatter
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=formatter)
    parser.add_argument("--calls", type=int, default=100)
    parser.add_argument("--seconds", type=float, default=30, help="how long to measure")
    parser.add_argument("--phone", action="store_true", help="speak Twilio's protocol")
    parser.add_argument("--overload", choices=["limit", "lag"])
    parser.add_argument("--crowd", type=int, help="the overload's size; by default --calls")
    parser.add_argument("--json", type=Path, help="also write the figures here")
    options = parser.parse_args()
    if options.crowd is None:
        options.crowd = options.calls if options.overload else 0
    elif not options.overload:
        parser.error("--crowd needs --overload")
    if options.calls < 1 or options.seconds <= 0 or options.crowd < 0:
        parser.error("--calls, --seconds and --crowd must be positive")
    return options


def main() -> None:
    options = _options()
    kind = Phone if options.phone else Browser
    most = options.calls + (options.crowd if options.overload == "lag" else 0)
    flags = ["--max-calls", str(most), "--drain-seconds", "0", *kind.options]
    with started(kind.model, flags) as processes:
        found = uvloop.run(measure(processes, kind, options))
    for name, value in found.items():
        print(f"{name:<28} {round(value, 2) if isinstance(value, float) else json.dumps(value)}")
    late = max(found.get(f"{side}_late_p99_ms", 0) for side in ("callers", "model"))
    if late > _LOAD_LATE_MS or found["load_cores"] > _LOAD_BUSY:
        print("The load itself fell behind, so the delays are not the server's alone.")
    if options.json:
        options.json.write_text(json.dumps(found, indent=2))


if __name__ == "__main__":
    main()
