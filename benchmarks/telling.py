"""Both errors in deciding that an utterance told an outcome. See docs/howto/writes.md."""

import json
import os
from functools import cache, partial
from itertools import cycle
from pathlib import Path

from meantime.dialogue.turns.telling import OwedOutcome, tells
from meantime.language import Action, LearnedInterpreter

FOLDER = Path(os.environ.get("MEANTIME_LANGUAGE") or Path(__file__).parents[2] / "shared/language")
READER = LearnedInterpreter()
ACTS = {"NOTIFY_SUCCESS": ("ok", "failed"), "NOTIFY_FAILURE": ("failed", "ok")}


@cache
def claims_an(action, said):
    # The default interpreter never waits, so its first step is its last.
    try:
        READER.claims(said, [action], "en").send(None)
    except StopIteration as finished:
        return bool(finished.value)
    raise RuntimeError("The interpreter waited.")


def is_credited(record, status, words, contested):
    claims_done = partial(claims_an, Action(record["tool"], record["description"]))
    outcome = OwedOutcome(
        operation_id="1",
        status=status,
        action=tuple(record["tool"].split("_")),
        wording=record["read_back"],
        values=tuple(value["canonical"] for value in record["values"].values()),
    )
    return tells(outcome, words, claims_done=claims_done, contested=contested)


def main():
    records = list(map(json.loads, (FOLDER / "confirmations.jsonl").read_text().splitlines()))
    other = (FOLDER / "other-speech.txt").read_text().splitlines()
    for act, (status, opposite) in ACTS.items():
        told = [record for record in records if act in record["next_acts"]]
        for label, cases, is_right in (
            ("told, and given again", [(r, status, r["next"]) for r in told], True),
            ("credited to the opposite", [(r, opposite, r["next"]) for r in told], False),
            ("other speech credited", [(r, status, w) for r, w in zip(cycle(told), other)], False),
        ):
            alone, contested = (
                sum(is_credited(*case, each) != is_right for case in cases) / len(cases)
                for each in (False, True)
            )
            print(f"{act}, {label}: {alone:.1%} alone, {contested:.1%} contested, of {len(cases)}")


if __name__ == "__main__":
    main()
