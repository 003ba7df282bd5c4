"""Cuts an answer into sentences, and a question from what leads up to it."""

import re
from dataclasses import dataclass

from meantime.language.values.text import asks_question, fold, pieces, tidy

PAUSE = ","
_SENTENCE = re.compile(r"(?:[^.!?;\n。]|(?<=\d)\.(?=\d))+[.!?;\n。]*")
_PAUSES = frozenset(",:—、…")
_SILENT = frozenset('.!?;。¡¿"“”„«»-')
_JOINERS = frozenset({PAUSE, "and", "but", "also", "so", "oh", "please", "um", "uh"})
_DRAWN_OUT = re.compile(r"([a-z])\1{2,}")
_RESPELLINGS = [
    (re.compile(pattern), spelling)
    for pattern, spelling in (
        (r"\bo\.k\b", "ok"),
        (r"\b([ap])\.m\b", r"\1m"),
        (r":-?\)", "🙂"),
        (r" - ", PAUSE),
        # A hesitation in mid-sentence would break up its phrases. "Uh-uh" and "uh-oh" stay.
        (r"(?<=[\w,])(?<!\buh) (?:uh|um|er|erm),?(?= (?!uh|oh|huh)\w)", ""),
        # Without its accent, this word may be "if".
        (r"\bsí\b", "sii"),
    )
]
# Transcripts often have no punctuation, so a question is found by how it opens.
_QUESTION_OPENS = re.compile(
    r"""(?<=\ )(?:
      (?:what|where|when|which|who|how)(?:s|re)?\ (?!(?:i|id|im|ive|we|you|it)\ )
    | (?<!that\ )(?<!\ it\ )(?<!this\ )(?<!thing\ )(?<!\ i\ )(?<!you\ )(?<!\ we\ )
      (?: (?:is|are|was)\ (?:it|there|this|that|they|the|their|you|my)\ (?=\w)
        | (?:do|does|did|will|would|can|could|may|should)\ (?:you|they|i|we|u)\ (?=\w)
        | (?:does|will|would)\ (?:it|the|this|that|there|he|she|my)\ (?=\w) )
    | i\ (?:also\ )?(?:want|need)\ their\ | (?:to|at|from|in|within)\ (?:which|what|how)\ (?=\w)
    | (?:tell|give)\ me\ | let\ me\ know\ | (?:i\ |id\ )(?:\w+\ ){1,2}to\ know\ )""",
    re.VERBOSE,
)


@dataclass(frozen=True, slots=True)
class Clause:
    words: tuple[str, ...]
    asks: bool = False


def clauses(text: str) -> list[Clause]:
    found = []
    for sentence in _SENTENCE.findall(_respelled(text).replace("¿", ".¿")):
        words, asks = _words(sentence), asks_question(sentence)
        cut = _question_start(words, asks=asks)
        found += [Clause(_trimmed(words[:cut])), Clause(_trimmed(words[cut:]), asks)]
    return [clause for clause in found if clause.words]


def words_of(text: str) -> tuple[str, ...]:
    return _trimmed(_words(_respelled(text)))


def _respelled(text: str) -> str:
    text = _DRAWN_OUT.sub(r"\1", tidy(text))
    for pattern, spelling in _RESPELLINGS:
        text = pattern.sub(spelling, text)
    return fold(text)


def _words(text: str) -> list[str]:
    return [PAUSE if p[0] in _PAUSES else p[0] for p in pieces(text) if p[0] not in _SILENT]


def _question_start(words: list[str], *, asks: bool) -> int:
    text = f" {' '.join(words)} "
    if opening := _QUESTION_OPENS.search(text):
        start = text.count(" ", 1, opening.start())
        while start and words[start - 1] in _JOINERS:
            start -= 1
        return start
    return words.index(PAUSE) if asks and PAUSE in words else 0


def _trimmed(words: list[str]) -> tuple[str, ...]:
    return tuple(" ".join(words).strip(f"{PAUSE} ").split())
