"""Reads the dialogues that more than one classifier learns from."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

_MULTIWOZ = "user-satisfaction-simulation/dataset/MWOZ.txt"
_TASKMASTER = "Taskmaster/TM-3-2020/splits/train/train-bc.tsv"
_TASKMASTER_TURN = re.compile(r"<(U|A|PN|PR)>(.*?)(?=<(?:U|A|PN|PR)>|$)")
BOOKED = "booked"


class Turn(NamedTuple):
    is_agent: bool
    text: str
    # MultiWOZ's own dialogue act, or `BOOKED` where the agent reports a booking.
    act: str


def multiwoz(corpora: Path) -> Iterator[list[Turn]]:
    """Every other dialogue. The rest are kept for measuring."""
    for dialogue in (corpora / _MULTIWOZ).read_text("utf-8").strip().split("\n\n")[::2]:
        rows = (line.split("\t")[:3] for line in dialogue.splitlines())
        yield [
            Turn(who == "SYSTEM", text, BOOKED if act.endswith(("-Book", "Booked")) else act)
            for who, text, act in rows
        ]


def taskmaster(corpora: Path) -> Iterator[list[Turn]]:
    """A row holds the latest event, the dialogue before it, and what the agent did next."""
    for row in (corpora / _TASKMASTER).read_text("utf-8").strip().split("\n"):
        given, reply, _ = row.split("\t")
        latest, _, before = given.partition("<C>")
        turns, act = [], ""
        for who, text in _TASKMASTER_TURN.findall(
            before + latest + re.sub(r"\[(\w+)]", r"<\1>", reply)
        ):
            if who in ("U", "A"):
                turns.append(Turn(who == "A", text.strip(), act))
            act = BOOKED if who == "PR" and re.match("book_tickets.*success", text) else ""
        yield turns
