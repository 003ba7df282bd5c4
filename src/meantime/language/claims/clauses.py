"""Splits a transcript into sentences and clauses, and works out the mood of each clause."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from meantime.language.claims import cues
from meantime.language.values.text import asks_question, fold, pieces

_STOP = re.compile(
    r"(?:[!?\n\u3002\uff01\uff1f\u061f\u0964]"
    r"|(?<!\b[A-Z])(?<!\b[ap]\.m)(?<!\b(?:Mr|Ms|Dr|St))(?<!\b(?:Mrs|Apt))\.(?![a-z\d])"
    r"|(?<=\b[ap]\.m)\.(?=\s+[A-Z]))[.!?\"\u201d)]*"
)
_CONTRACTIONS = {
    "can't": "can not", "cannot": "can not", "won't": "will not", "let's": "let us",
    "n't": " not", "'ve": " have", "'ll": " will", "'re": " are", "'m": " am", "'d": " would",
    "'s": " zzs", "ive": "i have", "weve": "we have", "thats": "that zzs", "youre": "you are",
    "dont": "do not", "didnt": "did not", "hasnt": "has not", "havent": "have not",
    "cant": "can not", "couldnt": "could not", "wasnt": "was not", "isnt": "is not",
    "as soon as": "once", "as long as": "if", "in case": "if", "by the time": "when",
    "make sure": "ensure", "making sure": "ensure",
    "be sure": "ensure", "so far": "", "e-mail": "email",
    "a moment ago": "just now", "a second ago": "just now", "a few seconds ago": "just now",
    "moments ago": "just now", "seconds ago": "just now", "been seen to": "been handled",
}  # fmt: skip
_ENDINGS = [short for short in _CONTRACTIONS if short.startswith(("'", "n'"))]
_WHOLE = [short for short in _CONTRACTIONS if short not in _ENDINGS]
_CONTRACTION = re.compile(
    rf"\b(?:(?:{'|'.join(_WHOLE)})\b|re-(?=[a-z])|until(?= (?:{cues.A_DATE})))"
    rf"|(?:{'|'.join(_ENDINGS)})\b|\bso that(?= (?:i|we|you|it|they|the|your|no\w*|every\w+)\b)"
)
# These depend on what follows: "until May" is no condition, and "so that's done" no aim.
_WRITTEN_OUT = _CONTRACTIONS | {"re-": "re", "until": "through", "so that": "ensure"}
_PLAIN_PIECE = re.compile(r"[a-z0-9]+(?:(?<=\d)[.,:]\d+)*|[,;$]|:(?!\d)")
_DASH = re.compile(r"\s[-\u2013]+\s|--|[\u2014\u2026()]")
_PAUSES = frozenset(",;:\u3001\u060c")
# Speech has no clause this long. The cap keeps the work linear on text without punctuation.
_LONGEST_CLAUSE = 48
_LONGEST_TAG = 3


@dataclass(slots=True)
class Clause:
    words: list[str] = field(default_factory=list)
    plain: list[str] = field(default_factory=list)  # Its words without asides.
    link: str = ""  # The pause or conjunction before it.
    start: int = 0  # Where it begins among the sentence's words.
    asked: bool = False
    supposed: bool = False  # It continues a condition or a report: "once it's paid and ...".
    prospective: bool = False  # After a condition or a plan, so its present tense is a future.
    checked: bool = False  # A tag follows, such as "is that right?".
    open: bool = False  # More of it may be coming.
    recent: bool = False  # So little has followed it that a tag may yet.


def sentences(text: str, *, complete: bool) -> Iterator[tuple[str, bool]]:
    """Each sentence, and whether it has ended."""
    start = 0
    for stop in _STOP.finditer(text):
        if sentence := text[start : stop.end()].strip():
            yield sentence, True
        start = stop.end()
    if rest := text[start:].strip():
        yield rest, complete


def read_words(text: str) -> list[str]:
    """Folded words with contractions written out. Every pause is a comma."""
    text = _DASH.sub(",", text.lower().replace("\u2019", "'"))
    text = _CONTRACTION.sub(lambda short: _WRITTEN_OUT[short[0]], text)
    found = _PLAIN_PIECE.findall(text) if text.isascii() else [p[0] for p in pieces(fold(text))]
    # "'s" travels as letters because folding drops apostrophes.
    spelled = {"zzs": "'s", "$": "dollar"}
    return [
        "," if word in _PAUSES else spelled.get(word, word)
        for word in found
        if word[0].isalnum() or word in _PAUSES or word == "$"
    ]


def read_clauses(sentence: str, *, ended: bool, checked: bool) -> tuple[list[str], list[Clause]]:
    """The sentence's words without its pauses, and its clauses."""
    said = read_words(sentence)
    flat: list[str] = []
    clauses = [Clause()]
    for at, word in enumerate(said):
        if word != ",":
            flat.append(word)
        current = clauses[-1]
        if word == "," or word in cues.BREAKS or (word in cues.JOINERS and _joins(said, at)):
            link = word if current.words or word in cues.BREAKS else current.link or word
            clauses.append(Clause(link=link, start=len(flat)))
        elif len(current.words) >= _LONGEST_CLAUSE or _starts_afresh(said, at, current):
            clauses.append(Clause([word], link="and", start=len(flat) - 1))
        else:
            current.words.append(word)
    clauses[-1].open = not ended
    clauses = [clause for clause in clauses if clause.words]
    for clause in clauses:
        clause.checked = checked
        clause.recent = not ended and len(flat) - clause.start - len(clause.words) <= _LONGEST_TAG
    _set_moods(clauses, question=asks_question(sentence), opens="\u00bf" in sentence[:1])
    return flat, clauses


def without_asides(words: list[str]) -> list[str]:
    return cues.ASIDES.sub("", " ".join(words) + " x").split()[:-1] if len(words) > 1 else words


def asks_to_agree(sentence: str) -> bool:
    """As "Is that right?" does, which makes the sentence before it a read-back."""
    is_short_question = sentence.endswith("?") and len(sentence) < 40
    return is_short_question and bool(cues.TAG.fullmatch(" ".join(read_words(sentence))))


def _joins(said: list[str], at: int) -> bool:
    """Whether this conjunction joins clauses."""
    if at and said[at - 1] in ("ahead", "have", "i", "has"):
        return False
    if at > 1 and said[at - 1].endswith("ed") and "been" in said[max(0, at - 3) : at]:
        following = "".join(said[at + 1 : at + 2])
        if following.endswith("ed") or following in ("sent", "paid"):
            return False  # "It has been approved and processed."
    # In "your name and address have been updated" it joins nouns.
    before = said[max(0, at - 4) : at]
    opens = at <= 4 or "," in before
    if "," in before:
        before = before[len(before) - before[::-1].index(",") :]
    is_subject = opens and bool(before) and before[0] in ("your", "the", "both")
    return not (is_subject and cues.AUXILIARIES.isdisjoint(before) and "through" not in before)


def _starts_afresh(said: list[str], at: int, current: Clause) -> bool:
    if not current.words or at + 1 == len(said):
        return False
    if current.words[-1] in ("done", "set") and current.words[:-1] in ([], ["all"]):
        return said[at] in cues.PRONOUNS or said[at] == "your"
    pair = said[at], said[at + 1]
    return len(current.words) > 2 and (pair in cues.NEW_QUESTION or pair == ("anything", "else"))


def _set_moods(clauses: list[Clause], *, question: bool, opens: bool) -> None:
    asked, supposed, prospective = opens, False, False
    for clause in clauses:
        words = clause.plain = without_asides(clause.words)
        if clause.link in ("but", "because"):
            asked = prospective = False
        asked = asked or _is_inverted(words)
        prospective = prospective or clause.link == "while"
        supposed = supposed and clause.link in cues.JOINERS
        clause.asked, clause.supposed, clause.prospective = asked, supposed, prospective
        if not cues.CONDITIONS.isdisjoint(words):
            supposed = prospective = True
        elif not cues.EMBEDDING.isdisjoint(words):
            supposed = supposed or "sorry" not in words
        if _looks_ahead(words):
            prospective = True
    if not clauses:
        return
    if question:
        clauses[-1].asked = True
        # "So it was cancelled and refunded?" asks both.
        for at in range(len(clauses) - 1, 0, -1):
            if clauses[at].link not in cues.JOINERS or _is_inverted(clauses[at].words):
                break
            clauses[at - 1].checked = True
    if len(clauses) > 1 and question and cues.TAG.fullmatch(" ".join(clauses[-1].words)):
        for clause in clauses:
            clause.checked = True


def _is_inverted(words: list[str]) -> bool:
    words = [word for word in words[:5] if word not in cues.OPENERS or word == "there"]
    if len(words) < 2:
        return False
    if words[0] in cues.QUESTION_WORDS:
        return words[1] in cues.AUXILIARIES
    is_subject = words[1] in cues.PRONOUNS or words[1] in cues.DETERMINERS
    return words[0] in cues.AUXILIARIES and is_subject and words[:2] != ["have", "a"]


def _looks_ahead(words: list[str]) -> bool:
    """As "I'll send it" and "just say yes" do, before "and you're all set"."""
    words = [word for word in words[:6] if word not in cues.OPENERS and word != "just"]
    if words[:1] in (["i"], ["we"]):
        return len(words) > 1 and words[1] in ("will", "can", "need", "could")
    orders = ("say", "confirm", "give", "click", "tap", "enter", "press", "reply", "follow", "sign")
    return bool(words) and (words[0] in orders or words[:2] == ["one", "more"])
