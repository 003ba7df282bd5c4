"""Trains the classifier that says what one of the agent's sentences does to a read-back."""

import json
import random
import re
from collections.abc import Iterator
from pathlib import Path

from meantime.language.classifier import Classifier
from meantime.language.read_backs.features import OWN, features
from meantime.language.read_backs.judging import OTHER, PUTS, REPORTS
from meantime.language.values.read_back.finding import content_words
from meantime.language.values.text import fold, sentences
from training.fitting import EXAMPLES, Example, fit

_DRAWS = {PUTS: 34_000, OTHER: 28_000, REPORTS: 4_000}
_CHOICE = re.compile(r"\(([^()]*)\)")
_LIST = re.compile(r"<(\w+)>")


def train(corpora: Path) -> dict[str, Classifier]:
    chance = random.Random(0)
    questions, vocabulary = _star(corpora / "STAR")
    examples = [*_written(chance, vocabulary), *_other_questions(chance, questions)]
    return {"read_backs": fit(examples, bits=17, regularisation=1.0)}


def _star(folder: Path) -> tuple[list[str], list[str]]:
    """The questions in which STAR's agents ask for a detail, and the rare words of its people."""
    questions: set[str] = set()
    counts: dict[str, int] = {}
    for file in sorted((folder / "dialogues").iterdir()):
        for event in json.loads(file.read_text(encoding="utf-8"))["Events"]:
            label, text = event.get("ActionLabel", ""), event.get("Text", "")
            if re.search(r"(^|_)ask_(?!confirm)|anything_else", label):
                questions.update(each for each in sentences(text) if each.endswith("?"))
            elif event.get("Action") == "utter":
                for word in content_words(text):
                    counts[word] = counts.get(word, 0) + 1
    return sorted(questions), sorted(word for word, count in counts.items() if count <= 20)


def _other_questions(chance: random.Random, questions: list[str]) -> Iterator[Example]:
    for question in questions:
        words, content = re.findall(r"\w+", fold(question)), content_words(question)
        yield Example(features(words, is_question=True), OTHER)
        # Such a question may share a word with the read-back, or be cut short.
        shared = chance.choice(content[-2:] or [""])
        masked = [OWN if word == shared else word for word in words]
        yield Example(features(masked, is_question=False), OTHER)


def _written(chance: random.Random, vocabulary: list[str]) -> Iterator[Example]:
    lists = _lists((EXAMPLES / "read_backs.txt").read_text(encoding="utf-8"))

    def draw(name: str) -> str:
        text, changed = chance.choice(lists[name]), 1
        while changed:
            text, changed = _CHOICE.subn(lambda found: chance.choice(found[1].split("/")), text)
        return _LIST.sub(lambda found: draw(found[1]), text)

    for label, count in _DRAWS.items():
        for _ in range(count):
            words = [chance.choice(vocabulary) if w == "UNK" else w for w in draw(label).split()]
            is_question = label != REPORTS and chance.random() < 0.5
            yield Example(features(words, is_question=is_question), label)


def _lists(text: str) -> dict[str, list[str]]:
    _, *parts = re.split(r"^\[(\w+)\]$", text, flags=re.MULTILINE)
    return {
        name: re.split(r"[|\n]", body.strip())
        for name, body in zip(parts[::2], parts[1::2], strict=True)
    }
