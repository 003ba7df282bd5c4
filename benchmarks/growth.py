"""meantime's cost per call with ten times the calls, or ten times the tools.

Run it as `python -m benchmarks.growth`. The calls are the realistic ones of `benchmarks.peers`.
A machine's drift can exceed what is being looked for, so each round takes the cases in a new order.
"""

import argparse
import random
from dataclasses import replace

from benchmarks.peers import shop
from benchmarks.peers.arena import arena
from benchmarks.peers.figures import figures

# Calls at once, and tools.
CASES = ((10, 2), (100, 2), (10, 20))
COLUMNS = {
    "CPU, s per call-minute": "cpu_seconds_per_call_minute",
    "MB per call": "mb_per_call",
    "Delay up, ms, p50": "up_p50_ms",
    "Stalls, ms per call-minute": "stall_ms_per_call_minute",
    "Writes per call-minute": "writes_per_call_minute",
    "Audio delivered, %": "delivered_percent",
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=20, help="measured in each round (20)")
    parser.add_argument("--rounds", type=int, default=1, help="each runs every case (1)")
    options = parser.parse_args()
    random.seed(0)
    heats: dict[tuple[int, int], list[dict]] = {case: [] for case in CASES}
    with arena("realistic") as ground:
        for _ in range(options.rounds):
            for calls, tools in random.sample(CASES, len(CASES)):
                stocked = replace(ground, environment=ground.environment | {shop.TOOLS: str(tools)})
                heat = stocked.heat("meantime", calls=calls, seconds=options.seconds, profile=None)
                heats[calls, tools].append(heat)
    print(f"| Calls | Tools | {' | '.join(COLUMNS)} |\n|{'--:|' * (2 + len(COLUMNS))}")
    for calls, tools in CASES:
        found = figures(heats[calls, tools], calls)
        print(f"| {calls} | {tools} | {' | '.join(f'{found[k]:.2f}' for k in COLUMNS.values())} |")


if __name__ == "__main__":
    main()
