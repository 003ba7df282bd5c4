"""Trains the classifier that finds claims.

It reads `examples/claims.txt`, and the agents' turns in STAR, MultiWOZ and Taskmaster-3.
"""

import json
import random
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from meantime.language.claims import reading
from meantime.language.classifier import Classifier
from meantime.language.values.text import sentences
from training import dialogues
from training.fitting import EXAMPLES, Example, fit

_CHOICE = re.compile(r"\(([^()]*)\)")
_NAME = re.compile(r"<(\w+)>")
_SUCCESS = re.compile(r"success|succeeded|_confirmed|report_submitted|confirm_rsvp|ride_confirm_b")
# What STAR's workers typed freely has no label, so it is used only if it could not be a claim.
_MAY_CLAIM = re.compile(
    r"book|reserv|confirm|schedul|success|done|\bset\b|sent|submit|chang|cancel|complet|made|way"
    r"|updat|been|report|driver|rsvp|plac|order|arriv|i.ve|i have",
    re.IGNORECASE,
)
# A turn has one label, so its words must show which of its sentences the label is about.
_REPORTS = re.compile(
    r"\b(booked|reserved|purchased|ordered|confirmed|success\w*|complete|completed|all set|sent"
    r"|able to (book|reserve|get|make)|made (a|the|your|that)|been made|got you|gotten)\b",
    re.IGNORECASE,
)
_HEDGES = re.compile(
    r"\?|\b(will|not|no|unable|if|once|would|can|unsuccessful)\b|n.t\b", re.IGNORECASE
)
_REFERENCE = re.compile(
    r"\b(ref\w*|confirmation|reservation (number|is|for)|have (a|your))\b", re.I
)
_PHRASE = re.compile(
    r"\b(?:at|for|on|in|from|with|leaving|departing|arriving) [\w:', ]{4,60}(?=\.$)"
)
_HAS_A_VERB = re.compile(
    r"\b(i|you|we|it|they|is|are|was|has|have|be|that|if|by|last|\w+ed)\b", re.I
)
_PEOPLES_WEIGHT = 4
_MOST_OF_A_LABEL = 25
_MOST_REPEATS = 9
_LEFT_OUT = 0.15


def train(corpora: Path) -> dict[str, Classifier]:
    chance = random.Random(0)
    said = sorted(set(_peoples(corpora)))
    written = _written(chance, _phrases(text for text, claims in said if not claims))
    labelled = Counter([*written, *_star(corpora / "STAR" / "dialogues"), *said * _PEOPLES_WEIGHT])
    examples = [
        replace(example, weight=example.weight * min(count, _MOST_REPEATS) ** 0.5)
        for (text, claims), count in labelled.items()
        for example in _examples(text, claims, chance)
    ]
    return {"claims": fit(examples, bits=19, regularisation=1.0)}


def _examples(text: str, claims: bool, chance: random.Random) -> Iterator[Example]:
    clauses = reading.clauses(text)
    if claims and len(clauses) > 1:
        # The claim comes first, unless a word of greeting does.
        clauses = clauses[:1] if len(clauses[0]) > 4 else []
    for clause in clauses:
        if chance.random() < 0.25:  # Some transcripts have no punctuation.
            clause = [word for word in clause if word not in ",?"] or clause
        if clause[-1] != "?":
            # Templates repeat themselves. With features left out, no single one is relied on.
            kept = [each for each in reading.features(clause) if chance.random() > _LEFT_OUT]
            yield Example(kept, "claim" if claims else "other", 2 if len(clause) < 6 else 1)
        # An opening is a claim only once its verb has been said.
        verb = next((at for at, word in enumerate(clause) if reading.is_past(word)), None)
        if verb is not None:
            opening = clause[: verb + chance.choice((1, 1, 2, 3, 4, 6, 9))]
        else:
            opening = clause[: chance.randint(1, len(clause))]
        is_claim = claims and (verb is not None or opening == clause)
        yield Example(reading.opening_features(opening), "claim" if is_claim else "other")


def _peoples(corpora: Path) -> Iterator[tuple[str, bool]]:
    for dialogue in (*dialogues.multiwoz(corpora), *dialogues.taskmaster(corpora)):
        for turn in (turn for turn in dialogue if turn.is_agent):
            for said in sentences(turn.text):
                if not _REPORTS.search(said):
                    if turn.act != dialogues.BOOKED and not _REFERENCE.search(turn.text):
                        yield said, False
                elif not _HEDGES.search(said):
                    if turn.act == dialogues.BOOKED:
                        yield said, True
                elif turn.act == "Booking-NoBook":
                    yield said, False


def _phrases(said: Iterable[str]) -> list[str]:
    """People's places, times and prices. Put in claims too, they come to count for neither side."""
    found = (phrase[0] for text in said if (phrase := _PHRASE.search(text)))
    return [phrase for phrase in found if not _HAS_A_VERB.search(phrase)]


def _written(chance: random.Random, phrases: list[str]) -> Iterator[tuple[str, bool]]:
    names: dict[str, list[str]] = defaultdict(list, phrase=phrases)

    def expand(template: str) -> str:
        while choice := _CHOICE.search(template):
            template = template.replace(choice[0], chance.choice(choice[1].split("/")), 1)
        return _NAME.sub(lambda name: expand(chance.choice(names[name[1]])), template)

    for line in (EXAMPLES / "claims.txt").read_text(encoding="utf-8").splitlines():
        if line.startswith(("+", "-")):
            count, _, templates = line[1:].partition(" ")
            for template in templates.split("|"):
                yield from ((expand(template), line[0] == "+") for _ in range(int(count)))
        elif line and not line.startswith("#"):
            name, _, options = line.partition(" =")
            names[name] += [option.strip() for option in options.split("|")]


def _star(folder: Path) -> Iterator[tuple[str, bool]]:
    seen: dict[str, set[str]] = defaultdict(set)
    for path in sorted(path for path in folder.iterdir() if path.suffix == ".json"):
        for event in json.loads(path.read_bytes())["Events"]:
            if event["Agent"] != "Wizard" or event["Action"] not in ("pick_suggestion", "utter"):
                continue
            label, said = event.get("ActionLabel", "custom"), sentences(event["Text"])
            if label == "custom":
                yield from ((each, False) for each in said if not _MAY_CLAIM.search(each))
            elif len(seen[label]) < _MOST_OF_A_LABEL and not label.startswith("spaceship"):
                seen[label].add(event["Text"])
                claims = bool(_SUCCESS.search(label))
                yield from ((each, claims) for each in (said[:1] if claims else said))
