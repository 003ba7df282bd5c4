import argparse
import json
import math
import os
import platform
import sys
from pathlib import Path

from benchmarks import peers
from benchmarks.peers import report
from benchmarks.peers.arena import FRAMEWORKS, OURS, VARIANTS, WORKLOADS, Failed, arena, python_for
from benchmarks.peers.figures import figures

USUAL = (*OURS, *FRAMEWORKS)
NAMES = (*USUAL, *VARIANTS)


def options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="python -m benchmarks.peers",
        description=peers.__doc__,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    add("names", nargs="*", metavar="CONTESTANT", help=f"by default: {' '.join(USUAL)}")
    add("--workload", choices=WORKLOADS, help="by default both")
    add("--calls", type=int, default=20, help="at once (20)")
    add("--seconds", type=float, default=20, help="measured in each round (20)")
    add("--rounds", type=int, default=1, help="each runs every contestant in turn (1)")
    add("--json", type=Path, metavar="FILE", help="write the figures here")
    add("--chart", type=Path, metavar="FILE", help="write an SVG chart here")
    add("--profile", type=Path, metavar="FOLDER", help="write profiles here; spoils the figures")
    add("--verbose", action="store_true", help="show what the contestants logged")
    chosen = parser.parse_args()
    if unknown := sorted(set(chosen.names) - set(NAMES)):
        parser.error(f"there is no contestant {unknown[0]}. Choose from: {' '.join(NAMES)}")
    if not all(0 < number < math.inf for number in (chosen.calls, chosen.seconds, chosen.rounds)):
        parser.error("--calls, --seconds and --rounds must be above 0")
    chosen.names = [name for name in NAMES if name in (chosen.names or USUAL)]
    return chosen


def compete(chosen: argparse.Namespace, workload: str) -> dict[str, dict]:
    heats: dict[str, list[dict]] = {name: [] for name in chosen.names}
    with arena(workload) as ground:
        for number in range(1, chosen.rounds + 1):
            for name in chosen.names:
                print(f"{workload}, round {number} of {chosen.rounds}: {name}", file=sys.stderr)
                profile = chosen.profile and chosen.profile.resolve() / f"{name}-{workload}.prof"
                heat = ground.heat(
                    name, calls=chosen.calls, seconds=chosen.seconds, profile=profile
                )
                heats[name].append(heat)
                if chosen.verbose:
                    print(heat["log"], end="", file=sys.stderr)
    return {name: figures(own, chosen.calls) for name, own in heats.items()}


def main() -> None:
    chosen = options()
    # Whatever can be refused is refused before the long part.
    for name in chosen.names:
        python_for(name)
    for path in filter(None, [chosen.json, chosen.chart, chosen.profile and chosen.profile / "_"]):
        path.parent.mkdir(parents=True, exist_ok=True)
    workloads = [chosen.workload] if chosen.workload else WORKLOADS
    system = f"{platform.system()} {platform.machine()}"
    run = {
        "calls": chosen.calls,
        "seconds": chosen.seconds,
        "rounds": chosen.rounds,
        "machine": f"Python {platform.python_version()}, {system}, {os.cpu_count()} cores",
        "workloads": {workload: compete(chosen, workload) for workload in workloads},
    }
    print(report.tables(run))
    if chosen.json:
        chosen.json.write_text(json.dumps(run, indent=2) + "\n")
    if chosen.chart:
        chosen.chart.write_text(report.chart(run))


if __name__ == "__main__":
    try:
        main()
    except Failed as error:
        sys.exit(str(error))
