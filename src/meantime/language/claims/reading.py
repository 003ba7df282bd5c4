"""Turns a sentence into clauses, and a clause into what the classifier weighs."""

import re
from itertools import pairwise

from meantime.language.values.text import fold

_MARKER = re.compile(r"<\w+>")
_WORD = re.compile(r"\d[\w:.,]*\w|\w+|[,?;:\u2014]")
_CONTRACTED = {
    "ive": "i have", "weve": "we have", "youve": "you have", "im": "i am", "youre": "you are",
    "ill": "i will", "youll": "you will", "itll": "it will", "thatll": "that will",
    "youd": "you would", "its": "it s", "thats": "that s", "theres": "there s",
    "cant": "can not", "cannot": "can not", "wont": "will not", "canceled": "cancelled",
    "ll": "will", "re": "are", "ve": "have", "um": "", "uh": "", ":": ",", "\u2014": ",",
}  # fmt: skip
_ENDING = re.compile(r"(?<=\w)['\u2019](s|ll|re|ve)\b", re.IGNORECASE)
_NOT = re.compile(r"\b(is|are|was|were|has|have|had|do|does|did|could|would|should)nt\b")
# Their negative or modal says nothing about what follows them.
_PLEASANTRY = re.compile(
    r"\b(no (problem|worries)|not a problem|do not worry|(i|we) can confirm( that)?"
    r"|(happy|glad|pleased) to (confirm|let you know)|to let you know)\b|^no ,"
)
_RUN_ON = re.compile(r"(?<=[a-z]{2})[.!](?=[A-Z0-9])")
# A new statement or question starts here, and is judged apart from what came before.
_NEW_CLAUSE = re.compile(
    r" (?:;|but|however|because|although|, so|which(?= (?:will|should|is))) "
    r"| (?:, )?(?:and )?(?=(?:is there |do you need )?anything else|is there any|would you like"
    r"|(?:can|may) i (?:help|assist|do)|what else|do you (?:need|want)|will (?:that|there) be"
    r"|let me know if|shall i help|any other|did you need|can i be of|how else|do you have any"
    r"|(?:can|may) i get you any)"
)
_AND_CLAUSE = re.compile(r" (?:, )?and (?=(?:i|we|you|your|it|they|the|there|their|no|yes) )")
_IRREGULAR = frozenset(
    """made set sent paid bought done put reset frozen taken took given gave gone went got
    froze resent written brought""".split()  # noqa: SIM905
)
# What follows one of these in its phrase is denied, supposed or still to come.
_SCOPES = {
    word: mark
    for mark, listed in {
        "not": "not no never nothing none neither unable failed unsuccessful",
        "if": "if once when whenever whether until unless before after assuming while soon",
        "will": "will would can could should shall may might must let want like need going please",
        "ask": "confirm confirming ensure verify kindly",
        "said": "said saying mentioned told think thought hope hopefully maybe understand hear",
    }.items()
    for word in listed.split()
}
_LASTING = ("if", "ask", "said")
_GRAMMAR = frozenset(
    """i we you your it that this the a an s is are am was were has have been be being to for and
    now just already all successfully through , ? 0""".split()  # noqa: SIM905
)


def words(text: str) -> list[str]:
    """In lower case, with contractions spelt out and every numeral as "0"."""
    text = _MARKER.sub(" ", text)
    text = _NOT.sub(r"\1 not", fold(_ENDING.sub(r" \1", _RUN_ON.sub(";", text))))
    found = ("0" if w[0].isdigit() else _CONTRACTED.get(w, w) for w in _WORD.findall(text))
    return " ".join(found).split()


def clauses(sentence: str) -> list[list[str]]:
    text = _PLEASANTRY.sub("okay", " ".join(words(sentence)))
    found = []
    for part in _NEW_CLAUSE.split(text):
        # "Once it is approved and the refund is sent" supposes both.
        opening = part.split()[:4]
        is_one = part.endswith("?") or "say" in opening or "press" in opening
        is_one = is_one or any(_SCOPES.get(word) in _LASTING for word in opening)
        found += [part] if is_one else _AND_CLAUSE.split(part)
    return [clause for part in found if (clause := part.strip(" ,").split())]


def is_past(word: str) -> bool:
    return word in _IRREGULAR or (word.endswith("ed") and len(word) > 4)


def features(clause: list[str]) -> list[str]:
    """Runs of words, and of their shapes, which carry over to verbs and nouns never seen."""
    marked, shapes, scope = ["^"], ["^"], ""
    for word in clause:
        if scope != "ask" and (word == "," or (word == "and" and scope != "if")):
            scope = ""
        marked.append(f"{scope}~{word}" if scope else word)
        shape = _shape(word)
        if shape != "N" or not shapes[-1].endswith("N"):
            shapes.append(f"{scope}~{shape}" if scope else shape)
        if (not scope or _SCOPES.get(word) == "ask") and marked[-3:-1] != ["able", "to"]:
            scope = _SCOPES.get(word, "")
    marked.append("$")
    shapes.append("$")
    found = [*marked, *_runs(marked, 2), *_runs(marked, 3)]
    found += [f"s {run}" for size in (1, 2, 3, 4) for run in _runs(shapes, size)]
    found += [f"k {a} {b}" for a, b in zip(marked, marked[2:], strict=False)]
    found += [f"m {_shape(a)} {b}" for a, b in pairwise(marked)]
    # The verb decides most, and saying it thrice lets its weight outgrow the grammar round it.
    verb = next((word for word in marked if is_past(word.rpartition("~")[2])), "none")
    return [*found, f"v1 {verb}", f"v2 {verb}", f"v3 {verb}"]


def opening_features(clause: list[str]) -> list[str]:
    """For words that more may follow. They have weights of their own."""
    return [f"open {feature}" for feature in features(clause)]


def _shape(word: str) -> str:
    if word in _GRAMMAR or word in _SCOPES:
        return word
    return "ED" if is_past(word) else "ING" if word.endswith("ing") else "N"


def _runs(items: list[str], size: int) -> list[str]:
    return [" ".join(items[at : at + size]) for at in range(len(items) - size + 1)]
