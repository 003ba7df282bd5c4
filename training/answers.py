"""Trains the reader of callers' answers, on single clauses.

The kinds of clause are yes, no, unclear (which includes corrections, conditions and delays),
question, courtesy and filler.
"""

import csv
import json
import random
import re
from array import array
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from meantime.language.answers.clauses import Clause, clauses, words_of
from meantime.language.answers.features import SAME, VERB, echoes, features
from meantime.language.classifier import Classifier, buckets
from meantime.language.values.text import sentences
from training import dialogues
from training.fitting import EXAMPLES, Example, fit

_LANGUAGES = {"en": 9_000, "es": 700, "fr": 700, "de": 700, "pt": 700}
_MULTIDOGO = (
    "multi-domain-goal-oriented-dialogues-dataset/data/paper_splits/"
    "splits_annotated_at_turn_level/{}/train.tsv"
)
_MULTIDOGO_DOMAINS = ("airline", "fastfood", "finance", "insurance", "media", "software")
_CLINC = "oos-eval/data/data_full.json"
_CLINC_KINDS = {"no": "no", "cancel": "no", "maybe": "unclear", "repeat": "unclear"}
_NLUPP = "task-specific-datasets/nlupp/data/{}/fold{}.json"

_SLOT = re.compile(r"\{(\w+)\}")
_ASKS_FOR_FACTS = re.compile(r"(what|when|where|which|who|how (?!about)|is |are |does |do |will )")
_EDITS = re.compile(r"\b(chang|instead|cancel|add\b|mak|switch|about|mov|book|other|differ|wait)")
_NEGATES = re.compile(r"\b(no|not|nothing|dont|but|check|see|so|more|one|wait|help|need|have)\b")
_REQUESTS = re.compile(
    r"(i need|i want|i would|i'd|i'm look|can|could|actually|how about|make|let's)"
)
_NAMES_A_FACT = re.compile(r"address|phone|post ?code|price|fee|travel time|reference|\btell me")
_ECHOED = {"xverb": VERB, "xsame": SAME}
_WORD_BITS = 20

_Labelled = tuple[str, str]


def train(corpora: Path) -> dict[str, Classifier]:
    chance = random.Random(1)
    writers = {language: _Writer(language, chance) for language in _LANGUAGES}
    familiar = {word for writer in writers.values() for word in writer.harmless_words()}
    labelled = [each for name, count in _LANGUAGES.items() for each in writers[name].write(count)]
    # A word that agrees in company, as in "nothing to change", does not agree alone.
    listed = {words_of(text) for text, _ in labelled}
    labelled += [(word, "unclear") for word in sorted(familiar) if (word,) not in listed] * 2
    for text, kind in (*_public(corpora, familiar, chance), *_from_dialogues(corpora, familiar)):
        labelled.append((text, kind))
        if kind in ("no", "unclear") and chance.random() < 0.4:
            labelled.append((f"{writers['en'].one('yes')} {text}", "unclear"))
    counts = Counter(
        (tuple(features(clause, _echoed(clause, kind, chance), familiar.__contains__)), kind)
        for text, kind in labelled
        for clause in _clauses(text, kind)
    )
    examples = [Example(found, kind, count) for (found, kind), count in counts.items()]
    return {
        "answers": fit(examples, bits=17, regularisation=0.3),
        "answer_words": _vocabulary(familiar),
    }


def _clauses(text: str, kind: str) -> list[Clause]:
    """Every part of a question is harmless. Which part of a refusal refuses is not known."""
    return clauses(text) if kind == "question" else [Clause(words_of(text))]


def _echoed(clause: Clause, kind: str, chance: random.Random) -> dict[str, str]:
    """Questions and corrections repeat some of the read-back's words too."""
    if kind == "question" and chance.random() < 0.35:
        return echoes(" ".join(["the", *chance.choices(clause.words, k=2)]))
    if kind == "unclear" and len(clause.words) > 3 and chance.random() < 0.4:
        nouns = [word for word in clause.words if word in ("people", "pm", "dollars", "tickets")]
        return {**echoes(" ".join(["the", *nouns])), **_ECHOED}
    return _ECHOED


def _vocabulary(words: set[str]) -> Classifier:
    row = array("b", bytes(1 << _WORD_BITS))
    for bucket in buckets(words, _WORD_BITS):
        row[bucket] = 1
    return Classifier(("familiar",), _WORD_BITS, 1.0, (0.0,), (row,))


class _Writer:
    """Composes clauses from one language's lists. `{name}` in an entry draws from another list."""

    def __init__(self, language: str, chance: random.Random) -> None:
        self._chance = chance
        self._lists = _lists(language)
        self._shared = _lists("en")
        self._traps = [f" {' '.join(words_of(trap))} " for trap in self._lists.get("trap", [])]

    def one(self, name: str) -> str:
        if name in ("verb", "same"):
            return f"x{name}"
        if name == "name":
            return "".join(self._chance.choices("abcdefghiklmnoprstuvw", k=6))
        return self._filled(self._chance.choice(self._lists.get(name) or self._shared[name]))

    def harmless_words(self) -> Iterator[str]:
        for name in ("yes", "courtesy", "filler", "echo"):
            for entry in self._lists[name]:
                for _ in range(60 if "{" in entry and "{name}" not in entry else 0):
                    yield from words_of(self._filled(entry))
                plain = _SLOT.sub("", entry)
                yield from words_of(plain) + words_of(plain.replace("'", " ").replace("sí", "si"))

    def write(self, rounds: int) -> Iterator[_Labelled]:
        for name in ("yes", "no", "courtesy", "filler", "unclear", "trap", "alone"):
            kind = "unclear" if name in ("trap", "alone") else name
            for entry in self._lists.get(name, []):
                yield from [(self._filled(entry), kind)] * (20 if name != kind else 5)
                yield self._filled(entry).replace("'", " ").replace("sí", "si"), kind
        for _ in range(rounds):
            for parts, kind in self._round():
                text = self._joined(parts)
                text = text.replace("sí", "si") if self._chance.random() < 0.3 else text
                trapped = any(trap in f" {' '.join(words_of(text))} " for trap in self._traps)
                yield text, "unclear" if trapped else kind

    def _round(self) -> Iterator[tuple[list[str], str]]:
        one, pick = self.one, self._chance.choice
        yield [*self._agreement(), *self._maybe("courtesy", 0.4)], "yes"
        yield [*self._agreement(), one(pick(["change", "change", "unclear", "no"]))], "unclear"
        yield [*self._maybe("preface", 0.1), *self._maybe("joiner", 0.25), one("change")], "unclear"
        yield (
            [*self._maybe("joiner", 0.25), one("question"), *self._maybe("courtesy", 0.1)],
            "question",
        )
        if "order" in self._lists:
            opening = pick([[], [], self._agreement(), [one("plain_yes")]])
            yield [*opening, *self._maybe("joiner", 0.35), one("order")], "unclear"
            chat = [*self._maybe("courtesy", 0.2), one("chat")]
            yield pick([(chat, "courtesy"), ([*self._agreement(), *chat], "yes")])
            if self._chance.random() < 0.3:
                yield (
                    [*self._maybe("plain_yes", 0.5), *chat, one(pick(["order", "change"]))],
                    "unclear",
                )
        beside = pick(["preface", "filler", "courtesy", "courtesy", "praise"])
        yield [*self._maybe(beside, 0.4), one("no"), *self._maybe("courtesy", 0.3)], "no"
        no = self._lists["no"][0]
        rarer = [
            ([*self._maybe("plain_yes", 0.6), one("echo"), *self._maybe("courtesy", 0.2)], "yes"),
            ([one("plain_yes"), one("echo")], "yes"),
            ([one("plain_yes"), one("value_echo")], "yes"),
            ([one("courtesy"), *self._agreement()], "yes"),
            ([*self._agreement(), one("question")], "yes"),
            ([one("value_echo")], "unclear"),
            ([one("unclear")], "unclear"),
            ([*self._agreement(), one("name")], "unclear"),
            ([one(pick(["name", "unclear", "change"])), *self._agreement()], "unclear"),
            ([one("no"), *self._agreement()], "unclear"),
            ([no, pick(self._lists["yes"][:45])], "unclear"),
            ([pick(self._shared["trap"]), one("plain_yes")], "unclear"),
            ([*self._agreement(), pick(["and", "but", "so", "or"])], "unclear"),
            (
                [one("question"), *self._maybe("joiner", 0.25), one(pick(["change", "unclear"]))],
                "unclear",
            ),
            ([one("plain_yes"), one("echo"), one(pick(["change", "unclear"]))], "unclear"),
            ([no, *self._maybe("no", 0.3), one("change")], "no"),
            ([no, one(pick(["change", "no", "value_echo", "correction"]))], "no"),
            ([one("filler"), *self._maybe("filler", 0.7)], "filler"),
            ([one("filler"), pick(self._lists["courtesy"][:5])], "courtesy"),
        ]
        yield from self._chance.sample(rarer, 6)

    def _agreement(self) -> list[str]:
        first = self.one(self._chance.choice(["yes", "plain_yes"]))
        return [*self._maybe("filler", 0.15), first, *self._maybe("yes", 0.5)]

    def _maybe(self, name: str, share: float) -> list[str]:
        wanted = name in self._lists and self._chance.random() < share
        return [self.one(name)] if wanted else []

    def _joined(self, parts: list[str]) -> str:
        return parts[0] + "".join(self._chance.choice([" ", ", "]) + part for part in parts[1:])

    def _filled(self, entry: str) -> str:
        return _SLOT.sub(lambda slot: self.one(slot[1]), entry)


def _lists(language: str) -> dict[str, list[str]]:
    lists: dict[str, list[str]] = {}
    entries: list[str] = []
    for line in (EXAMPLES / "answers" / f"{language}.txt").read_text("utf-8").splitlines():
        if line.startswith("["):
            entries = lists.setdefault(line.strip("[]"), [])
        elif line and not line.startswith("#"):
            # An entry with slots stands for many sentences, so it is drawn more often.
            entries += [e for e in line.split(" | ") for _ in range(1 + 2 * ("{" in e))]
    return {"plain_yes": lists["yes"][:4], **lists}


def _public(corpora: Path, familiar: set[str], chance: random.Random) -> Iterator[_Labelled]:
    """The corpora's labels were made for other tasks, so only their plainest cases are taken."""
    for text, intent in json.loads((corpora / _CLINC).read_bytes())["train"]:
        if intent in _CLINC_KINDS:
            yield text, _CLINC_KINDS[intent]
        elif intent == "yes" and familiar.issuperset(words_of(text)):
            yield text, "yes"
        elif _ASKS_FOR_FACTS.match(text) and not _EDITS.search(text) and chance.random() < 0.3:
            yield text, "question"
    for domain in ("banking", "hotels"):
        for fold in range(20):
            for row in json.loads((corpora / _NLUPP.format(domain, fold)).read_bytes()):
                text, intents = row["text"].lower(), set(row.get("intents", ()))
                if intents & {"change", "dont_know", "repeat"} and "deny" not in intents:
                    yield text, "unclear"
                elif _ASKS_FOR_FACTS.match(text) and not _EDITS.search(text):
                    yield text, "question"
    for domain in _MULTIDOGO_DOMAINS:
        with (corpora / _MULTIDOGO.format(domain)).open(encoding="utf-8", newline="") as file:
            rows = {
                (row["utterance"], row["intent"]) for row in csv.DictReader(file, delimiter="\t")
            }
        for text, intent in sorted(rows):
            is_plain = familiar.issuperset(words_of(text))
            if intent == "confirmation" and is_plain and not _NEGATES.search(text):
                if re.match(r"(yes|yeah|ok|okay|sure)\b", text):
                    yield text, "yes"
            elif intent == "rejection" and re.match(r"(no|nope) (?!prob|worr)", text):
                yield text, "no"
            elif intent == "rejection" and re.match("nothing|enough", text):
                yield text, "unclear"
            elif re.match("contentonly|order|change", intent) and not is_plain:
                agrees = re.match("yes|ok|sure|no", text)
                if not agrees and chance.random() < 0.2:
                    yield text, "unclear"


def _from_dialogues(corpora: Path, familiar: set[str]) -> Iterator[_Labelled]:
    """What a caller asks about is a question. What a caller asks for would change a proposal."""
    for turn in (turn for dialogue in dialogues.multiwoz(corpora) for turn in dialogue):
        said = [] if turn.is_agent else sentences(turn.text.lower())
        for text in (text for text in said if not familiar.issuperset(words_of(text))):
            if turn.act.endswith("-Request") and text.endswith("?") and not _EDITS.search(text):
                if _ASKS_FOR_FACTS.match(text) or _NAMES_A_FACT.search(text):
                    yield text, "question"
            elif turn.act.endswith("-Inform") and len(said) == 1 and _asks_for_a_thing(text):
                yield text, "unclear"


def _asks_for_a_thing(text: str) -> bool:
    return _REQUESTS.match(text) is not None and not _NAMES_A_FACT.search(text)
