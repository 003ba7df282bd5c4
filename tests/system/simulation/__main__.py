"""Runs many schedules on every core, or shrinks and replays the schedule of one seed."""

import argparse
import gc
import multiprocessing
import re
import sys
import time
from collections import Counter

from tests.system.simulation.schedules import generate, shrink
from tests.system.simulation.world import run

COMMAND = "python -m tests.system.simulation"
_MOST_SHOWN = 5


def kinds(world):
    return {problem.partition(":")[0] for problem in world.problems}


def explain(seed):
    """The seed's history, or that of the simplest schedule that fails in the same way."""
    world = run(generate(seed))
    if found := kinds(world):
        world = run(shrink(world.schedule, lambda simpler: found <= kinds(run(simpler))))
    lines = [f"{at:9.3f}  {node:3} {' '.join(map(str, what))}" for at, node, *what in world.history]
    text = "\n".join([repr(world.schedule), *lines, *(world.problems or ["No problems."])])
    return re.sub(r"\b([0-9a-f]{6})[0-9a-f]{26}\b", r"\1", text), bool(found)


def _outcome(seed):
    try:
        world = run(generate(seed))
    except Exception as error:
        return seed, [f"crashed: {error!r}"], 0
    return seed, world.problems, len(world.bank.payments)


def soak(first, count):
    began, failed, payments = time.monotonic(), Counter(), 0
    with multiprocessing.Pool(initializer=gc.freeze) as pool:
        outcomes = pool.imap(_outcome, range(first, first + count), chunksize=20)
        for done, (seed, problems, paid) in enumerate(outcomes, 1):
            payments += paid
            if problems:
                failed[kind := problems[0].partition(":")[0]] += 1
                if failed[kind] <= _MOST_SHOWN:
                    print(f"{problems[0]}. Replay: {COMMAND} --replay {seed}", flush=True)
            if done % 1000 == 0 or done == count:
                seconds = time.monotonic() - began
                print(
                    f"{done:,} of {count:,} schedules in {seconds:.0f} s: "
                    f"{payments:,} payments, {failed.total()} failed {dict(failed) or ''}",
                    flush=True,
                )
    return bool(failed)


def main(arguments=None):
    parser = argparse.ArgumentParser(prog=COMMAND, description=__doc__)
    parser.add_argument("--count", type=int, default=100_000, help="how many schedules to run")
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--replay", type=int, metavar="SEED", help="show this seed's history")
    options = parser.parse_args(arguments)
    if options.replay is None:
        return soak(options.first, options.count)
    text, failed = explain(options.replay)
    print(text)
    return failed


if __name__ == "__main__":
    sys.exit(main())
