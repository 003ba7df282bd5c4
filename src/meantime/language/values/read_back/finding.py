"""Finds where the agent said each value and flag of a read-back."""

import functools
import re
from collections import Counter
from dataclasses import dataclass

from meantime.core.protocols.interpreter import ReadBack
from meantime.language.values import vocabulary as v
from meantime.language.values.days import dates_of
from meantime.language.values.matching import find, value_terms
from meantime.language.values.read_back.speech import Speech, read_speech
from meantime.language.values.text import fold

_PRESS = re.compile(
    r"press|push|dial|tap$|hit$|key|puls|presion|oprim|marq|appu|tapez|druck|apert|tecl|digit[ae]$"
)
_BEFORE_KEY = frozenset({"the", "number", "on", "el", "sur", "le", "la", "touche", "sie", "die"})
_ARTICLES = frozenset({"a", "an", "single"})


@dataclass(frozen=True, slots=True)
class Hearing:
    speech: Speech
    # Every place where each value or flag was said. No figure serves two values.
    places: dict[str, list[range]]
    missing: tuple[str, ...]
    # The terms that name a key to press.
    keys: frozenset[int]
    # The last sentence from which all that was found is still said.
    start: int


@functools.lru_cache(64)
def hear(read_back: ReadBack, words: str) -> Hearing:
    speech = read_speech(words, read_back.today)
    keys = _keys(speech)
    counts = Counter(value for value in read_back.values if value.strip())
    found = {
        value: [span for span in _places(read_back, speech, value) if span.start not in keys]
        for value in counts
    }
    places: dict[str, list[range]] = {}
    missing, firsts = [], []
    taken: set[int] = set()
    # The 2 of "2 Elm Street" is not the number of riders.
    for value in sorted(counts, key=lambda value: (_is_count(value), -len(value))):
        places[value] = found[value]
        if any(character.isdigit() for character in value):
            places[value] = [span for span in found[value] if not taken.issuperset(span)]
            spare = places[value][-1:] if _is_count(value) or ":" in value else places[value]
            taken.update(at for span in spare for at in span)
        # "2 rooms for 2 nights" needs both.
        needed = counts[value] if _is_count(value) else 1
        if len(places[value]) >= needed:
            firsts.append(places[value][-needed].start)
        elif not _needs_no_term(read_back, value, words):
            missing.append(value)
    for flag in read_back.flags:
        places[flag] = flag_places(read_back, speech, flag)
        firsts += [span.start for span in places[flag][-1:]]
        missing += [] if places[flag] else [flag]
    if not firsts:
        own = set(map(stem, content_words(read_back.text)))
        firsts = [at for at, term in enumerate(speech.terms) if stem(term.text) in own][-1:]
    start = speech.sentence_of[min(firsts)] if firsts else max(len(speech.spans) - 1, 0)
    in_order = tuple(each for each in (*counts, *read_back.flags) if each in missing)
    return Hearing(speech, places, in_order, keys, start)


@functools.lru_cache(4096)
def stem(word: str) -> str:
    """Enough of a word to know it in another of its forms."""
    bare = re.sub(r"(?<=\w{3})(?:ing|ed|es|e|s)$", "", word)
    return re.sub(r"(?<=\w\w)(\w)\1$", r"\1", bare)[:6]


def content_words(text: str) -> list[str]:
    return [word for word in re.findall(r"[^\W\d_]+", fold(text)) if word not in v.SMALL_WORDS]


def _is_count(value: str) -> bool:
    return value.isdigit() and len(value) <= 2


def _needs_no_term(read_back: ReadBack, value: str, words: str) -> bool:
    if not value_terms(value, read_back.today):
        return fold(value).strip() in fold(words)
    return value.lower() == "false"


def _places(read_back: ReadBack, speech: Speech, value: str) -> list[range]:
    found = find(speech.terms, value, read_back.today)
    if value.lower() == "true" and not found:
        # A flag that an argument holds as a string.
        named = re.search(r"((?:[^\W\d]+ ){1,2})true", fold(read_back.text))
        return flag_places(read_back, speech, named[1]) if named else []
    if value == "1":
        found = sorted([*found, *_articles(read_back, speech)], key=lambda span: span.start)
    wanted = value_terms(value, read_back.today)
    if len(wanted) == 1 and not found:
        # The argument says "March 2nd", and the agent "tomorrow", or the other way round.
        days = {day[4:] for day in dates_of(wanted[0]) if not wanted[0].shortened}
        days |= {form[1:] for form in wanted[0].forms if form.startswith("--")}
        for at, term in enumerate(speech.terms if days else ()):
            forms = {form[1:] for form in term.forms if form.startswith("--")}
            if days & (forms | {day[4:] for day in dates_of(term) if not term.shortened}):
                found.append(range(at, at + 1))
    return found


def _articles(read_back: ReadBack, speech: Speech) -> list[range]:
    """The "a" of "a ticket", where tickets are what the read-back counts."""
    text = fold(read_back.text)
    counted = re.findall(r"(?<![\w.:-])1 (\w+)", text) + re.findall(r"(\w+s) 1(?![\w:-])", text)
    if re.search(r"\b(quantity|count|qty) 1\b", text):
        counted += [word for value in read_back.values for word in content_words(value)]
    nouns = {stem(word) for word in counted if word not in v.SMALL_WORDS}
    if any(v.UNITS.get(word) == "person" for word in counted):
        nouns |= {"ticket", "seat"}
    return [
        range(at, at + 1)
        for at, term in enumerate(speech.terms)
        if term.text in _ARTICLES and nouns & {stem(speech.word(at + n)) for n in (1, 2)}
        if not (speech.word(at + 1)[:1].isdigit() or speech.word(at + 2).endswith("ing"))
    ]


def flag_places(read_back: ReadBack, speech: Speech, flag: str) -> list[range]:
    """Where the flag's telling words are said. One denial of them is enough to leave none."""
    words = content_words(flag) or fold(flag).split()
    telling = [word for word in words if word not in read_back.action] or words
    wanted = set(map(stem, telling))
    found = [at for at, term in enumerate(speech.terms) if stem(term.text) in wanted]
    if {stem(speech.word(at)) for at in found} != wanted:
        return []
    last = [at for at in found if speech.sentence_of[at] == speech.sentence_of[found[-1]]]
    own = set(map(stem, words))
    if any(_is_denied(speech, at, own) for at in last):
        return []
    return [range(at, at + 1) for at in found]


def _is_denied(speech: Speech, at: int, own: set[str]) -> bool:
    for before in range(at - 1, max(at - 5, speech.spans[speech.sentence_of[at]].start - 1), -1):
        word = speech.word(before)
        if speech.terms[before + 1].after_pause or word in ("and", "but"):
            break
        if word in v.DENIALS:
            return True
    after = at + 1
    while stem(speech.word(after)) in own or speech.word(after) in ("is", "set", "to", "turned"):
        after += 1
    if speech.word(after) not in ("no", "false", "off", "not", "isnt"):
        return False
    # "Express, no gift wrap" denies the next thing.
    opens_next = speech.terms[after].after_pause and speech.word(after + 1) not in ("", "and")
    return speech.sentence_of[after] == speech.sentence_of[at] and not opens_next


def _keys(speech: Speech) -> frozenset[int]:
    keys: list[int] = []
    for at, term in enumerate(speech.terms):
        if term.spelling not in ("1", "2"):
            continue
        before = at - 1
        while speech.word(before) in _BEFORE_KEY and before > at - 4:
            before -= 1
        pressed = _PRESS.match(speech.word(before)) is not None
        follows_key = bool(keys) and speech.sentence_of[keys[-1]] == speech.sentence_of[at]
        offered = term.after_pause or speech.word(before) in ("or", "and", "o", "ou", "oder", "y")
        if pressed or (follows_key and offered) or speech.word(at + 1) in ("key", "drucken"):
            keys.append(at)
    return frozenset(keys)
