"""Code finds the values, the action and any denial. A classifier says what each sentence does."""

import functools
import itertools
import re
from dataclasses import dataclass

from meantime.core.protocols.interpreter import ReadBack
from meantime.language import classifier
from meantime.language.read_backs import verbs
from meantime.language.read_backs.features import ACTION, VALUE, features
from meantime.language.read_backs.wording import Wording, wording_of, words_in
from meantime.language.values import asks_question
from meantime.language.values import vocabulary as v
from meantime.language.values.read_back import coverage
from meantime.language.values.read_back.finding import Hearing, hear, stem
from meantime.language.values.read_back.swaps import swapped

# A sentence puts the request or leaves it standing, reports a fact, or does something else.
PUTS, REPORTS, OTHER = "puts", "reports", "other"
_DOUBTFUL = "doubtful"
_SURE, _VERY_SURE = 0.6, 0.8
# How many sentences before its first value a read-back may name its action.
_LEAD_IN = 2
_ADDITIONAL = re.compile(
    r"addition|adicion|again|another|second|segund|already|extra$|otr[ao]|outr[ao]|nuevo|nouveau"
    r"|novo|novamente|supplementaire|deuxieme|deja|zusatzlich|erneut|weitere|bereits|zweite|noch"
)
_DETERMINERS = frozenset(
    {"your", "the", "a", "this", "that", "of", "original", "su", "la", "el", "votre", "ihre", "sua"}
)
_JOINS = frozenset({"and", "or", "but", "also", "y", "et", "und", "oder", "ou"})
_ENDS_A_THING = frozenset({"for", "on", "of", "from", "in", "with", "to", "at", "about", "that"})
_HARMLESS_DENIALS = re.compile(
    r"\b(or no|or not$|instead$|no (problem|worries|charge|extra|fee|longer)"
    r"|(cannot|cant) be undone)"
)


@dataclass(frozen=True, slots=True)
class _Sentence:
    words: list[str]
    values: set[str]
    is_question: bool
    is_english: bool
    # The clauses that follow its last value.
    afterthoughts: list[list[str]]


def states(read_back: ReadBack, words: str) -> bool:
    """True if `words` hold the read-back, and a yes after them could answer nothing else."""
    heard = hear(read_back, words)
    if heard.missing or not heard.speech.spans or swapped(read_back, heard):
        return False
    wording = wording_of(read_back)
    earliest = max(heard.start - max(_LEAD_IN, len(wording.sentences) - 1), 0)
    if read_back.additional and not _says_additional(heard, earliest):
        return False
    if coverage.strays(read_back, heard, heard.start) or coverage.switched_on(read_back, words):
        return False
    said = [_sentence(heard, n) for n in range(earliest, len(heard.speech.spans))]
    for start in range(heard.start, earliest - 1, -1):
        window = said[start - earliest :]
        if _is_as_written(wording, window) or _names_the_action(read_back, wording, window):
            return not coverage.strays(read_back, heard, start) and _stands(wording, window)
    return False


def _says_additional(heard: Hearing, first: int) -> bool:
    speech = heard.speech
    return any(
        _ADDITIONAL.match(speech.word(at))
        or (speech.word(at), speech.word(at + 1)) in (("one", "more"), ("moment", "ago"))
        for at in range(speech.spans[first].start, len(speech.terms))
        # Not the "second" of "just a second".
        if speech.word(at) != "second" or speech.word(at - 2) not in ("just", "me", "wait")
    )


def _sentence(heard: Hearing, number: int) -> _Sentence:
    speech, span = heard.speech, heard.speech.spans[number]
    placed = words_in(heard, span)
    positions, words = list(placed), list(placed.values())
    last_value = max((at for at, word in enumerate(words) if word == VALUE), default=len(words))
    clauses: list[list[str]] = []
    for at in range(last_value + 1, len(words)):
        if speech.terms[positions[at]].after_pause or (words[at] in _JOINS and not clauses):
            clauses.append([])
        if clauses:
            clauses[-1].append(words[at])
    values = {value for value, spans in heard.places.items() if any(s.start in span for s in spans)}
    is_question = asks_question(speech.sentences[number])
    return _Sentence(words, values, is_question, speech.is_english(span), clauses)


def _is_as_written(wording: Wording, window: list[_Sentence]) -> bool:
    """Whether every word of the text that matters is there, in whatever language."""
    said = {stem(word) for sentence in window for word in sentence.words}
    wanted = {stem(w) for each in wording.sentences for w in each if len(w) > 3 or not w.isascii()}
    return (wanted or wording.stems) <= said


def _names_the_action(read_back: ReadBack, wording: Wording, window: list[_Sentence]) -> bool:
    # "Press 1 to confirm or 2 to cancel" does not say that anything will be cancelled.
    words = [word for sentence in window for word in _before_keys(sentence.words)]
    has_object = any(map(wording.is_object, words))
    details = len(set(read_back.values)) + len(read_back.flags)
    if any(map(wording.is_action, words)):
        return bool(details) or has_object or not wording.objects
    if wording.family not in verbs.GO_WITHOUT_SAYING and not (
        wording.family is None and has_object
    ):
        return False
    if any(verbs.plain(word) not in (None, *wording.families) for word in words):
        return False
    is_english = any(each.is_english for each in window) or len(v.MARKERS["en"] & {*words}) > 1
    is_readable = is_english or all(
        word == VALUE or word in v.SMALL_WORDS or word in v.UNITS or wording.is_object(word)
        for word in words
    )
    return is_readable and details + (has_object and wording.family is not None) >= 2


def _before_keys(words: list[str]) -> list[str]:
    if "1" not in words:
        return words
    # But "Press 1 to cancel order 1001" does.
    return words[: words.index("2") if "2" in words else None] if VALUE in words else []


def _stands(wording: Wording, window: list[_Sentence]) -> bool:
    """Whether the last word is the request's, and nothing on the way denies it or asks more."""
    is_put = False
    values: set[str] = set()
    needs_verb = any(wording.is_action(word) for each in window for word in each.words)
    for sentence in window:
        has_action = any(map(wording.is_action, _before_keys(sentence.words)))
        is_part = has_action or VALUE in sentence.words
        if is_part and (_denies(wording, sentence.words) or _has_rival(wording, sentence.words)):
            return False
        if _has_other_object(wording, sentence.words):
            return False
        kind = _kind(wording, sentence)
        # "I'll book Lupa. The table is for 2."
        adds_a_detail = is_put and not (sentence.is_question or sentence.values <= values)
        values |= sentence.values
        if adds_a_detail and kind != OTHER and not _is_done(wording, sentence):
            continue
        if kind in (OTHER, _DOUBTFUL):
            return False
        if kind == REPORTS:
            # A fact may lead up to the question: "Order 1001 is pending. Shall I cancel it?"
            is_put = False
        elif has_action or (is_part and not needs_verb) or _is_own(wording, sentence):
            is_put = True
    return is_put


def _is_done(wording: Wording, sentence: _Sentence) -> bool:
    return f"been {ACTION}ed" in " ".join(wording.masked(sentence.words))


def _is_own(wording: Wording, sentence: _Sentence) -> bool:
    """Whether it is one of the text's sentences, give or take a word or two."""
    said = [stem(word) for word in sentence.words if word != VALUE]
    added = sum(word not in wording.stems for word in said)
    # The classifier reads English, so it judges any change there.
    spare = 0 if sentence.is_english or _is_known(wording) else 2
    for own in wording.sentences:
        lacking = [word for word in own if stem(word) not in said]
        if added <= spare and all(len(word) <= 3 and word.isascii() for word in lacking):
            return bool(own) or not added
    return False


def _is_known(wording: Wording) -> bool:
    return any(stem(word) in wording.verbs for each in wording.sentences for word in each)


def _kind(wording: Wording, sentence: _Sentence) -> str:
    is_own = _is_own(wording, sentence)
    for clause in sentence.afterthoughts:
        is_new = not wording.stems.issuperset(map(stem, clause))
        kind = _classify(tuple(wording.masked(clause)), sentence.is_question)
        if is_new and kind in (OTHER, _DOUBTFUL):
            return OTHER
    # The "time" of "take your time" may also be a word of the read-back.
    is_idiom = not sentence.values and not any(map(wording.is_action, sentence.words))
    if is_own or (is_idiom and _classify(tuple(sentence.words), sentence.is_question) == PUTS):
        return PUTS
    return _classify(tuple(wording.masked(sentence.words)), sentence.is_question)


@functools.lru_cache(256)
def _classify(words: tuple[str, ...], is_question: bool) -> str:
    odds = classifier.load("read_backs").probabilities(features(words, is_question=is_question))
    # A question without a value has only its wording to vouch for it.
    if odds[PUTS] >= (_VERY_SURE if is_question and VALUE not in words else _SURE):
        return PUTS
    if odds[OTHER] >= _VERY_SURE:
        return OTHER
    return REPORTS if odds[OTHER] < 1 - _SURE and not is_question else _DOUBTFUL


def _denies(wording: Wording, words: list[str]) -> bool:
    words = _HARMLESS_DENIALS.sub("", " ".join(words)).split()
    for at, word in enumerate(words):
        if word not in v.DENIALS:
            continue
        # Portuguese "no" is "in the".
        if word == "no" and words[at + 1 : at + 2] in (["pedido"], ["dia"], ["valor"], ["seu"]):
            continue
        following = [w for w in words[at + 1 : at + 5] if w not in v.SMALL_WORDS][:1]
        pair = tuple(words[at : at + 2])
        if any(pair == own[n : n + 2] for own in wording.sentences for n in range(len(own))):
            continue
        near = {stem(w) for w in [*following, *words[at - 1 : at]] if w not in v.DENIALS}
        if any(map(wording.is_action, following)) or not near & wording.denied:
            return True
    return False


def _has_other_object(wording: Wording, words: list[str]) -> bool:
    """Whether the verb acts on another thing: "cancel the newsletter for order 1001"."""
    if wording.family not in verbs.NEED_THEIR_OBJECT:
        return False
    for at, (verb, article) in enumerate(itertools.pairwise(words)):
        if wording.is_action(verb) and article in ("the", "your", "a", "an", "any"):
            thing = list(itertools.takewhile(lambda w: w not in _ENDS_A_THING, words[at + 2 :]))
            if not any(
                w == VALUE or wording.is_object(w) or stem(w) in wording.stems for w in thing
            ):
                return True
    return False


def _has_rival(wording: Wording, words: list[str]) -> bool:
    """Whether another action is named, and not as a thing, like the booking that is cancelled."""
    words = words[: words.index("2")] if "2" in words else words
    has_acted = False
    for at, word in enumerate(words):
        family = verbs.plain(word)
        if wording.is_action(word):
            has_acted = True
        elif family and stem(word) not in wording.stems:
            is_thing = family != "look" and not _DETERMINERS.isdisjoint(words[max(at - 2, 0) : at])
            is_implied = family in wording.families and (
                has_acted or wording.family in verbs.GO_WITHOUT_SAYING or family == "send"
            )
            if not (is_thing or is_implied):
                return True
    return False
