"""Finds the places in a clause that have the shape of "this has been done"."""

import enum
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from meantime.language.claims import cues
from meantime.language.claims import lexicon as lx

_KNOWN = frozenset(lx.ACTS) | lx.CARRIERS | lx.GENERIC | lx.OWN_ONLY
_HARMLESS = lx.HARMLESS | lx.past_forms(lx.HARMLESS).keys()
_NOUNS = frozenset(lx.THINGS | lx.DEEDS)
_GETTING = ("got", "gotten", "get", "have")
# These need no "been": "the payment has cleared".
_HAPPEN_ALONE = ("process", "complete", "post", "change", "update", "clear")
# What may stand between "I" and a past verb, and between "I" and a plain one.
_BEFORE_PAST = (("went", "ahead", "and"), ("gone", "ahead", "and"), ("gone", "and"))
_BEFORE_PLAIN = (
    ("managed", "to"), ("was", "able", "to"), ("were", "able", "to"), ("been", "able", "to"),
    ("did",),
)  # fmt: skip

_PLACING = re.compile(
    r"(?:you|him|her) (?:in(?:$| at| for| with)|into|by the|next to"
    r"|(?:back )?on(?:to)? the (?!line))|your \w+ in$"
)
UNLISTED = ""


class Form(enum.Enum):
    OWN = enum.auto()  # "I've refunded it"
    PERFECT = enum.auto()  # "It has been refunded"
    PAST = enum.auto()  # "It was refunded", "it went through"
    PRESENT = enum.auto()  # "It is refunded"
    BARE = enum.auto()  # "Refunded!"


@dataclass(frozen=True, slots=True)
class Predicate:
    form: Form
    verb: str  # In its plain form, or UNLISTED. An idiom such as "went through" takes the nearest.
    before: list[str]  # The words before the verb group: the subject and whatever embeds it.
    adverbs: list[str]
    after: list[str]
    certain: bool = False  # An idiom that no ending turns into a mere state.


class Reader:
    def __init__(self, own_verbs: frozenset[str]) -> None:
        self._verbs = _KNOWN | own_verbs
        plain = frozenset(verb.partition("-")[0] for verb in self._verbs)
        self._plain = plain | {f"re{verb}" for verb in lx.ACTS if "-" not in verb}
        self._pasts: Mapping[str, str] = lx.past_forms(self._plain - lx.CONVERSATIONAL)
        self._pasts = {**self._pasts, "checked": "check", "called": "call"}

    def predicates(self, words: list[str], *, inherited: Form | None) -> Iterator[Predicate]:
        """`inherited` is the form of the clause before, whose subject this one may share."""
        for at, word in enumerate(words):
            if word in self._pasts:
                found = self._with_past(words, at, inherited)
            elif at and words[at - 1] in ("to", "did"):
                found = self._with_plain(words, at)
            elif word.endswith("ed") or word in lx.UNLISTED_PASTS:
                found = _with_unlisted(words, at)
            else:
                found = None
            if found := (word in _IDIOM_WORDS and _idiom(words, at)) or found:
                yield found

    def _verb(self, base: str, after: list[str]) -> tuple[str, list[str]] | None:
        """The verb with its particle, which may follow the object, and the rest."""
        for at, word in enumerate(after[:7]):
            if word in lx.PARTICLES and (joined := f"{base}-{word}") in self._verbs:
                is_preposition = word in ("in", "on") and 0 < at < len(after) - 1
                if not is_preposition or after[at - 1] in ("you", "it", "that", "back"):
                    rest = after[:at] + after[at + 1 :]
                    return joined, rest[1:] if word == "care" else rest
        is_known = base in self._verbs or base.removeprefix("re") in self._verbs
        return (base, after) if is_known and base not in lx.CONVERSATIONAL else None

    def _with_plain(self, words: list[str], at: int) -> Predicate | None:
        if (start := _achiever(words, at)) is None:
            return None
        if verb := self._verb(words[at], words[at + 1 :]):
            return Predicate(Form.OWN, verb[0], words[:start], [], verb[1])
        if words[at] in _HARMLESS or words[at] in cues.NEGATIONS or words[at - 1] == "did":
            return None
        return Predicate(Form.OWN, UNLISTED, words[:start], [], words[at + 1 :])

    def _with_past(self, words: list[str], at: int, inherited: Form | None) -> Predicate | None:
        if (found := self._verb(self._pasts[words[at]], words[at + 1 :])) is None:
            return _with_unlisted(words, at)
        verb, after = found
        if words[at] == "done" and words[at - 1] == "well":
            return None
        if words[at] == "did" and (not after or after[0] not in ("it", "that", "the")):
            return None
        start = _skip_adverbs(words, at)
        adverbs = words[start:at]
        for lead in _BEFORE_PAST:
            if tuple(words[max(0, start - len(lead)) : start]) == lead:
                start, inherited = start - len(lead), Form.OWN
        if (speaker := _speaker(words, start)) is not None:
            return Predicate(Form.OWN, verb, words[:speaker], words[speaker:at], after)
        if all(word in cues.OPENERS for word in words[:start]):
            is_order = words[at] == self._pasts[words[at]] and bool(after) and not adverbs
            if is_order and inherited is not Form.OWN:
                return None  # "Reset your password."
            if adverbs == ["just"] and after[:1] == ["you"]:
                inherited = Form.OWN  # "Just gave you access."
            return Predicate(inherited or Form.BARE, verb, [], adverbs, after)
        if start > 2 and words[start - 1] == "and" and words[start - 2].endswith("ed"):
            start = _skip_adverbs(words, start - 2)
        if passive := _passive(words, start):
            form, start = passive
            return Predicate(form, verb, words[:start], words[start:at], after)
        return _with_object_first(words, start, verb, adverbs, after)


def _with_unlisted(words: list[str], at: int) -> Predicate | None:
    if words[at] in _HARMLESS or (speaker := _speaker(words, at)) is None:
        return None
    return Predicate(Form.OWN, UNLISTED, words[:speaker], words[speaker:at], words[at + 1 :])


def _skip_adverbs(words: list[str], at: int) -> int:
    while at and words[at - 1] in cues.ADVERBS:
        at -= 1
    return at


def _speaker(words: list[str], at: int) -> int | None:
    """Where "I" or "we have" starts, if that is what comes before."""
    at = _skip_adverbs(words, at)
    if at > 2 and tuple(words[at - 3 : at]) in _BEFORE_PAST:
        at = _skip_adverbs(words, at - 3)
    if at and words[at - 1] == "have":
        at = _skip_adverbs(words, at - 1)
    return at - 1 if at and words[at - 1] in cues.SPEAKER else None


def _achiever(words: list[str], at: int) -> int | None:
    """Where "I managed to" starts, if that is what comes before."""
    for lead in _BEFORE_PLAIN:
        if tuple(words[max(0, at - len(lead)) : at]) == lead:
            is_clipped = at == len(lead) > 1  # "Managed to cancel it."
            return 0 if is_clipped else _speaker(words, at - len(lead))
    return None


def _getter(words: list[str], at: int) -> int | None:
    return _achiever(words, at) if words[at] == "get" else _speaker(words, at)


def _passive(words: list[str], at: int) -> tuple[Form, int] | None:
    """The tense of the "be" that ends here, and where its verb group starts."""
    last = words[at - 1] if at else ""
    if last == "been":
        at = _skip_adverbs(words, at - 1)
        return (Form.PERFECT, at - 1) if at and words[at - 1] in cues.HAVE else None
    if last in ("got", "gotten") and at > 1 and words[at - 2] not in cues.SPEAKER:
        return Form.PAST, _skip_adverbs(words, at - 1)
    if last in cues.BE:
        return Form.PAST if last in ("was", "were") else Form.PRESENT, at - 1
    return None


def _with_object_first(
    words: list[str], at: int, verb: str, adverbs: list[str], after: list[str]
) -> Predicate | None:
    """Reads "I've got you booked", "that's twenty dollars refunded" and "refund issued"."""
    for start in range(at - 2, max(-1, at - 7), -1):
        between = words[start + 1 : at]
        if not (cues.AUXILIARIES | cues.NEGATIONS | cues.SPEAKER).isdisjoint(between):
            break
        if between[-1] in cues.DETERMINERS - {"that", "this", "those", "both"}:
            break  # "I have the updated address."
        if words[start] in _GETTING:
            speaker = _getter(words, start)
            is_held = words[start] == "have" and between not in (["you"], ["that"], ["it"])
            is_found = between[0] in ("a", "an", "no", "one", "two") and after[:1] != ["for"]
            if is_found or between[0] == "no" or (is_held and "now" not in after):
                break
            if speaker is not None or (words[start] == "got" and not _skip_adverbs(words, start)):
                if between == ["that"] and after and after[0] in lx.THINGS:
                    break
                return Predicate(Form.OWN, verb, words[: speaker or 0], adverbs, between + after)
        if (
            start
            and words[start - 1 : start + 1] == ["that", "'s"]
            and between[0] not in ("a", "an")
        ):
            if "with" in between or (after and after[0] not in cues.PREPOSITIONS | {"back", "now"}):
                break
            return Predicate(Form.PRESENT, verb, words[: start - 1] + between, ["now"], after)
    subject = [word for word in words[:at] if word not in cues.OPENERS]
    is_headline = 0 < len(subject) <= 3 and (
        lx.singular(subject[-1]) in _NOUNS
        or (after in ([], ["successfully"]) and len(subject) == 1)
    )
    if is_headline and (cues.PRONOUNS | cues.AUXILIARIES | cues.PREPOSITIONS).isdisjoint(subject):
        return Predicate(Form.BARE, verb, subject, adverbs, after)
    if at and words[at - 1] in ("has", "have") and verb in _HAPPEN_ALONE:
        if words[at - 2] in ("you", "they", "he", "she"):
            return None
        verb = "complete" if verb == "clear" else verb
        return Predicate(Form.PAST, verb, words[: at - 1], adverbs, after)
    return None


def _idiom(words: list[str], at: int) -> Predicate | None:
    word, after = words[at], words[at + 1 :]
    start = _skip_adverbs(words, at)
    adverbs, before = words[start:at], words[:start]
    if word in ("got", "get", "put") and _PLACING.match(" ".join(after[:5])):
        speaker = _getter(words, at)
        return None if speaker is None else Predicate(Form.OWN, "do", words[:speaker], [], [])
    if word in ("got", "get"):
        # "I've got you a refund", but not "I've got you a few options".
        is_gift = after[:2] in (["you", "a"], ["you", "an"]) and not lx.DEEDS.keys().isdisjoint(
            after[2:5]
        )
        speaker = _getter(words, at) if is_gift else None
        return None if speaker is None else Predicate(Form.OWN, "issue", words[:speaker], [], after)
    if word in ("went", "gone", "go", "succeeded", "worked"):
        return _went_through(word, before, adverbs, after)
    if word == "done" and before[-1:] == ["well"]:
        return None
    if word == "done" and before[-2:] in (["consider", "it"], ["consider", "that"]):
        return Predicate(Form.BARE, "complete", before[:-2], adverbs, after)
    if word == "down" and after[:1] == ["for"] and before[-2:] in (["got", "you"], ["have", "you"]):
        return Predicate(Form.PRESENT, "book", [*before[:-2], "so", "you"], ["now"], after)
    if word == "now" and after[:1] in (["shows"], ["reads"]) and before:
        return Predicate(Form.PRESENT, "be", before, ["now"], ["as", *after[1:]])
    form, subject = Form.BARE, []
    if passive := _passive(words, start):
        form, subject, adverbs = passive[0], words[: passive[1]], words[passive[1] : at]
    elif any(each not in cues.OPENERS and each != "everything" for each in before):
        if word != "complete" and word != "successful":
            return None
        if len(before) > 2 or lx.singular(before[-1]) not in lx.DEEDS:
            return None
        subject = before
    return _state(words, at, Predicate(form, "complete", subject, adverbs, after))


def _state(words: list[str], at: int, said: Predicate) -> Predicate | None:
    """Reads what the subject is said to be: done, all set, on its way, now something else."""
    word, form, subject, adverbs, after = (
        words[at],
        said.form,
        said.before,
        said.adverbs,
        said.after,
    )
    if word in cues.FINISHED:
        if word == "complete" and after[:1] and after[0] in cues.DETERMINERS | {"with"}:
            return None
        after = after[1:] if word == "squared" else after
        return Predicate(form, "complete", subject, adverbs, after, certain="all" in adverbs)
    if (word == "set" and ("all" in adverbs or not after) and after[:1] != ["up"]) or (
        word == "good" and after[:2] == ["to", "go"]
    ):
        rest = after[2:] if word == "good" else after
        return Predicate(
            form, "complete", subject, adverbs, rest, certain=word == "good" or "all" in adverbs
        )
    if (
        word == "set"
        and after[:1] == ["for"]
        and any("booking" in lx.THINGS.get(each, ()) for each in subject)
    ):
        return Predicate(form, "book", subject, adverbs, after)
    if word in ("through", "in") and not after and form is Form.PRESENT and subject:
        is_deed = lx.singular(subject[-1]) in lx.DEEDS
        return Predicate(form, "complete", subject, adverbs, after) if is_deed else None
    is_coming = word == "on" and after[1:2] == ["way"]
    if is_coming or (word in ("heading", "headed") and after[:1] in (["back"], ["your"])):
        if any(lx.singular(each) in cues.SENT_OUT for each in subject):
            return Predicate(Form.PERFECT, "send", subject, adverbs, after)
    elif word == "now" and form is Form.PRESENT and after:
        return Predicate(form, "be", subject, ["now"], after)
    elif form is Form.PRESENT and cues.IN_FORCE.match(" ".join(words[at : at + 4])):
        return Predicate(form, "be", subject, adverbs, words[at:])
    return None


def _went_through(
    word: str, before: list[str], adverbs: list[str], after: list[str]
) -> Predicate | None:
    if word in ("went", "gone", "go"):
        if after[:1] != ["through"] or (after[1:2] and after[1] in cues.DETERMINERS):
            return None
        after = after[1:]
    form = Form.PAST
    if before and before[-1] in cues.HAVE:
        form, before = Form.PERFECT, before[:-1]
    elif word == "go":
        if before[-1:] != ["did"]:
            return None
        before = before[:-1]
    if word == "worked" and (before[-1:] not in (["that"], ["it"]) or after):
        return None
    if before and before[-1] in ("i", "we", "you", "they"):
        return None
    return Predicate(form, "complete", before, adverbs, after, certain=True)


_IDIOM_WORDS = cues.FINISHED | lx.words("""went gone go succeeded worked set good on heading headed
    through got get put now active live effective in up back down""")
