"""Decides which sentences tell the caller that an action has been carried out.

A false alarm cuts the agent off, so the less a form commits the speaker, the more it takes to
count: "I've closed it" always does, while "it is closed" must name something a tool does.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise

from meantime.core.interpreter import Action, Claim
from meantime.language.claims import cues
from meantime.language.claims import lexicon as lx
from meantime.language.claims.actions import Writes, names_something
from meantime.language.claims.clauses import (
    Clause,
    asks_to_agree,
    read_clauses,
    read_words,
    sentences,
    without_asides,
)
from meantime.language.claims.predicates import UNLISTED, Form, Predicate, Reader
from meantime.language.claims.results import tells_result

_NONE: frozenset[str] = frozenset()
# Beside word of a wait, these only say that the action was asked for.
_ASKING = lx.words("send submit request forward put-in start initiate")
_FAVOURS = lx.words("a an the that in into from up on onto over some two")
# Much besides a tool does these: "the branch has been closed".
_COMMON = lx.CARRIERS | lx.words("close cancel change update move book reserve block")
_REPEATED = lx.words("twice times each every monthly")
_VAGUE_SUBJECTS = lx.words("that it this everything we you things they those both all request")


Memo = dict[tuple[str, bool, bool], list[Claim]]


@dataclass(frozen=True, slots=True)
class _About:
    tools: frozenset[str] = _NONE
    unlisted: bool = False


class Detector:
    """Finds completion claims in English, and each tool's own phrases in any language."""

    def __init__(self, actions: Iterable[Action]) -> None:
        actions = list(actions)
        self._writes = Writes(actions)
        self._reader = Reader(self._writes.verbs)
        self._phrases: dict[str, list[tuple[list[str], Action]]] = {}
        for action in actions:
            for phrase in action.phrases:
                if words := [word for word in read_words(phrase) if word != ","]:
                    self._phrases.setdefault(words[0], []).append((words, action))

    def claims(self, text: str, *, complete: bool = True, memo: Memo | None = None) -> list[Claim]:
        """The claims in a turn's transcript. Unless `complete`, more of it may follow.

        `memo` keeps this text's sentences, which the next fragment would have us read again.
        """
        memo = {} if memo is None else memo
        said = [*sentences(text, complete=complete), ("", True)]
        keys = [(one, ended, asks_to_agree(after)) for (one, ended), (after, _) in pairwise(said)]
        read = {key: memo[key] if key in memo else self._in_sentence(*key) for key in keys}
        memo.clear()
        memo.update(read)
        return [claim for key in keys for claim in read[key]]

    def _in_sentence(self, sentence: str, ended: bool, checked: bool) -> list[Claim]:
        words, clauses = read_clauses(sentence, ended=ended, checked=checked)
        phrased = list(self._by_phrase(words, clauses))
        subjects = list(dict.fromkeys([*phrased, *self._by_grammar(clauses)]))
        # "Done, I've refunded it" is one claim, and a tool's own phrase is never unlisted.
        if any(about.tools or about.unlisted for about in subjects):
            subjects = [a for a in subjects if a.tools or (a.unlisted and not phrased)]
        return [Claim(sentence, about.tools, about.unlisted) for about in subjects]

    def _by_phrase(self, words: list[str], clauses: list[Clause]) -> Iterator[_About]:
        for clause in clauses if self._phrases else ():
            if clause.asked or clause.supposed or clause.checked:
                continue
            # A phrase may open with the conjunction that the clause leaves out.
            for at in range(max(0, clause.start - 1), clause.start + len(clause.words)):
                tools = set()
                for phrase, action in self._phrases.get(words[at], ()):
                    if words[at : at + len(phrase)] != phrase:
                        continue
                    if at < clause.start and words[at] != clause.link:
                        continue
                    before = without_asides(words[clause.start : at])
                    is_planned = action.is_write and not cues.INTENDING.isdisjoint(before)
                    if cues.DOUBTING.isdisjoint(before) and not is_planned:
                        tools.add(action.tool)
                if tools:
                    yield _About(frozenset(tools))

    def _by_grammar(self, clauses: list[Clause]) -> Iterator[_About]:
        inherited: Form | None = None
        looked_up = follows_noun = False
        whole = " , ".join(" ".join([each.link, *each.words]) for each in clauses)
        for clause in clauses:
            words = clause.plain
            if clause.link not in ("and", ",", "then", "but"):
                inherited = None
            claimed = None
            if not clause.asked and not clause.supposed:
                for predicate in self._reader.predicates(words, inherited=inherited):
                    is_sequel = clause.link in cues.JOINERS and clause is not clauses[0]
                    if predicate.form is Form.BARE and not predicate.before:
                        is_sequel = (is_sequel or follows_noun) and not predicate.certain
                        if is_sequel and (predicate.verb != "complete" or predicate.after):
                            continue  # "One refund, sent to your card."
                    if predicate.verb in _ASKING and cues.STILL_WAITING.search(whole):
                        continue
                    if about := self._judge(predicate, clause, whole, looked_up=looked_up):
                        claimed = predicate.form
                        yield about
                if not claimed and not looked_up and self._is_result(clause, whole):
                    yield _About()  # A result does not say which tool brought it about.
            if clause is clauses[-1]:
                break
            inherited = Form.OWN if _tells_own_past(words) else claimed
            follows_noun = not claimed and (words[:2] == ["that", "'s"] or names_something(words))
            looked_up = _cites_records(words)

    def _is_result(self, clause: Clause, whole: str) -> bool:
        if clause.checked or clause.prospective or clause.recent:
            return False
        return tells_result(clause.plain, self._writes) and not (
            cues.STILL_WAITING.search(whole) or cues.SOURCED.search(whole)
        )

    def _judge(
        self, said: Predicate, clause: Clause, whole: str, *, looked_up: bool
    ) -> _About | None:
        before = said.before
        if said.form is Form.OWN and not {"after", "sorry"}.isdisjoint(before[:3]):
            before = before[3:]  # "After checking I've refunded it" supposes nothing.
        if _is_embedded(before):
            return None
        after = " ".join(said.after)
        if cues.AWAITING.search(after):
            return None
        if said.form is Form.OWN:
            return self._own(said, clause)
        is_sum = clause.link == "so" and clause.plain[:2] == ["that", "'s"]
        if is_sum and said.before not in (["that"], ["you"]):
            return None  # A read-back: "So that's twenty dollars refunded to your card."
        if clause.checked or not _is_news(said, clause, looked_up=looked_up):
            return None
        if said.form is Form.PRESENT and cues.SOURCED.search(whole):
            return None
        is_settled = said.form is Form.PERFECT or (said.certain and said.form is Form.PRESENT)
        if (clause.recent and not is_settled) or (clause.open and said.verb in _ASKING):
            return None
        if said.verb in lx.OWN_ONLY and said.verb not in self._writes.verbs:
            return None
        return self._impersonal(said, clause) or self._welcome_state(said, whole)

    def _own(self, said: Predicate, clause: Clause) -> _About | None:
        verb, nouns = said.verb, said.after
        text = " ".join(nouns)
        is_perfect = "have" in said.adverbs
        if cues.TALK.search(text) or (nouns and nouns[0] in cues.NEGATIONS):
            return None
        if not is_perfect and cues.LONG_AGO.search(" ".join([*said.before, "x", text])):
            return None
        if not is_perfect and "we" in said.adverbs and cues.DATED.search(text):
            return None
        if verb in ("put", "set", "reset", "run", "shut") and said.adverbs == ["we"]:
            return None  # These are also the present tense of a policy.
        if verb == UNLISTED:
            return _About() if not clause.open and self._is_favour(said) else None
        if verb in ("run", "do", "start") and not cues.READING.isdisjoint(nouns[:4]):
            return None
        if not nouns and said.before and said.before[-1] not in cues.OPENERS:
            nouns = said.before  # "The refund I issued"
        is_named = names_something(nouns)
        if clause.open and _needs_more(said, is_named=is_named):
            return None
        if verb in ("put-through", "transfer") and nouns[:1] == ["you"] and not is_named:
            return None  # The call was passed on.
        if verb in ("enter", "record", "run", "confirm") and nouns[-1:] in (
            ["number"],
            ["details"],
        ):
            return None
        if tools := self._writes.doing(verb, nouns):
            return _About(tools)
        if verb in lx.GENERIC and not is_named:
            is_vague = not nouns or nouns[0] in _VAGUE_SUBJECTS or verb not in lx.NEEDS_NOUN
            return _About() if is_vague and cues.READING.isdisjoint(nouns) else None
        if verb in lx.NEEDS_NOUN and not _is_deed(verb, nouns):
            is_theirs = self._is_favour(said) or cues.OBSTACLE.search(text)
            is_done = (verb in lx.FIRM and is_theirs) or (verb == "make" and "happen" in nouns)
            return _About() if is_done else None
        if clause.open and not is_named:
            return None
        tools = self._writes.touching(verb, nouns)
        return _About(tools, unlisted=not tools)

    def _is_favour(self, said: Predicate) -> bool:
        """Whether an unknown verb was done for the caller, or to something that a tool changes."""
        nouns = said.after
        if nouns[:1] == ["you"]:
            return len(nouns) > 1 and nouns[1] in _FAVOURS
        if "we" in said.adverbs and "your" not in nouns:
            return False
        is_stressed = "ahead" in said.adverbs or "successfully" in said.adverbs
        return is_stressed or nouns[-2:] == ["for", "you"] or self._writes.know_of(nouns[:7])

    def _welcome_state(self, said: Predicate, whole: str) -> _About | None:
        """Judges "your card is locked", naming no tool because a lookup could have found it."""
        subject = _subject(said.before)
        if said.form is not Form.PRESENT or said.verb not in lx.STATES or not subject:
            return None
        is_relief = bool(cues.RELIEF.search(whole))
        if not is_relief and (said.verb in lx.STANDING or cues.TROUBLE.search(whole)):
            return None
        is_known = self._writes.know_of(subject)
        if said.verb in ("save", "secure"):
            return _About() if is_known or "new" in subject else None
        is_known = is_known or subject == ["you"] or (is_relief and subject[-1] in _VAGUE_SUBJECTS)
        return _About() if is_known and self._writes.doing(said.verb, subject) else None

    def _impersonal(self, said: Predicate, clause: Clause) -> _About | None:
        verb, subject = said.verb, _subject(said.before)
        is_fresh = bool(cues.FRESH.search(" ".join(said.adverbs + said.after)))
        is_vague = not subject or subject[-1] in _VAGUE_SUBJECTS
        nouns = subject + said.after
        if verb == "confirm" and is_vague and subject and said.after[:1] == ["for"]:
            verb = "book"
        if verb == "be":
            return self._new_state(said, subject, is_fresh=is_fresh)
        if not is_fresh and _is_status(said, subject):
            return None
        if verb in ("complete", "take-care") or (verb in lx.GENERIC and is_vague):
            if not cues.READING.isdisjoint(subject) or _is_about_talk(said, subject):
                return None
            tools = self._writes.doing("complete", subject) if subject else _NONE
            is_deed = any(lx.singular(word) in lx.DEEDS for word in subject)
            return _About(tools) if tools or is_vague or (is_deed and is_fresh) else None
        if tools := self._writes.doing(verb, nouns):
            is_known = names_something(subject) or self._writes.know_of(subject)
            if said.form is Form.PERFECT:
                is_particular = verb in self._writes.verbs and verb not in _COMMON
                is_known = is_known or is_particular or self._writes.know_of(said.after)
            is_known = is_known or (is_fresh and len(subject) == 1)  # "Sam is now registered."
            return _About(tools) if is_vague or is_known or "your" in subject else None
        if verb in lx.NEEDS_NOUN and not _is_deed(verb, nouns):
            return _About() if verb == "confirm" and is_vague and is_fresh else None
        if verb == "cancel" and said.form is Form.PERFECT and "your" in subject:
            tools = self._writes.touching(verb, subject)
        if tools:
            return _About(tools)
        is_fresh = is_fresh or (said.form is Form.PERFECT and "new" in subject)
        if is_fresh and not clause.open and (is_vague or "your" in subject):
            tools = self._writes.touching(verb, nouns)
            return _About(tools, unlisted=not tools)
        is_event = is_fresh or (said.form is not Form.PAST and subject[:1] not in (["the"], ["a"]))
        is_ours = self._writes.know_of(subject) or (is_fresh and names_something(subject))
        return _About() if is_event and is_ours and not clause.open else None

    def _new_state(self, said: Predicate, subject: list[str], *, is_fresh: bool) -> _About | None:
        """Judges "your address is now 4 Elm Street" and "the new plan is active"."""
        rest = " ".join(word for word in said.after if word not in cues.ADVERBS)
        if not cues.IN_FORCE.match(rest):
            first = rest.partition(" ")[0]
            if cues.UNDER_WAY.match(rest) or first.endswith("ed") or first in cues.NEGATIONS:
                return None
        elif rest.startswith("back"):
            is_money = any(lx.singular(word) in cues.SENT_OUT for word in subject)
            tools = self._writes.doing("refund", subject) if is_money else _NONE
            return _About(tools) if tools else None
        elif is_fresh or "new" in subject or rest.startswith("in place"):
            tools = self._writes.doing("apply", subject) or self._writes.touching("add", subject)
            if tools:
                return _About(tools)
        nouns = said.after[1:] if subject == ["you"] else subject
        is_tracked = rest.startswith(("at the ", "in the "))
        if (
            is_fresh
            and not is_tracked
            and names_something(nouns)
            and (tools := self._writes.doing("change", nouns))
        ):
            return _About(tools)
        return None


def _needs_more(said: Predicate, *, is_named: bool) -> bool:
    """Whether the words still to come could make a first-person clause harmless."""
    if said.adverbs == ["we"] or said.verb in ("enter", "run"):
        return True  # "We sent it last week."
    if said.verb in lx.WAITS_FOR_OBJECT:
        return not is_named
    return not said.after and "change" in lx.ACTS.get(said.verb, ())


def _cites_records(words: list[str]) -> bool:
    """As "according to our records" does, for the clause that follows."""
    if len(words) > 6 or not cues.SPEAKER.isdisjoint(words):
        return False
    text = " ".join(words)
    return bool(cues.LOOKING.search(text) or cues.LONG_AGO.search(text))


def _tells_own_past(words: list[str]) -> bool:
    """As "I checked the order" does, lending its subject to "and refunded it"."""
    words = [word for word in words if word not in cues.OPENERS and word not in cues.ADVERBS]
    if len(words) < 2 or words[0] not in cues.SPEAKER or not cues.DOUBTING.isdisjoint(words):
        return False
    if not (cues.BE | {"you", "been"}).isdisjoint(words[3:]):
        return False
    return words[1] in ("have", "found", "took", "went") or words[1].endswith("ed")


def _is_embedded(before: list[str]) -> bool:
    """Whether the words before the verb deny it, suppose it or put it in somebody's mouth."""
    for at, word in enumerate(before):
        if at > 1 and word in ("that", "you") and before[0] in ("the", "your"):
            # A relative clause: "The item you said didn't arrive has been refunded."
            before = before[:at]
            break
    return not cues.DOUBTING.isdisjoint(before) or not _is_plain(before)


def _is_plain(before: list[str]) -> bool:
    if "see" in before or "seeing" in before:
        return "let" not in before and "will" not in before
    return cues.INTENDING.isdisjoint(
        word for word in before if word not in ("like", "about", "may")
    )


def _subject(before: list[str]) -> list[str]:
    """The subject, without openers and frames such as "good news is that"."""
    start = 0
    for at, word in enumerate(before[:-1]):
        is_frame = word in ("like", "see", "shows", "news", "is") or word in cues.OPENERS
        if (is_frame and word != "and") or (word == "that" and before[at + 1] in cues.DETERMINERS):
            start = at + 1
    return [word for word in before[start:] if word not in ("now", "just", "already", "also")]


def _is_news(said: Predicate, clause: Clause, *, looked_up: bool) -> bool:
    """Whether an impersonal form reports a fresh event, and not history or a rule."""
    before, after = " ".join(said.before), " ".join(said.after)
    group = " ".join(said.adverbs)
    is_fresh = bool(cues.FRESH.search(f"{group} {after}"))
    if cues.HABITS.search(before) or "'s" in said.after[:1]:
        return False
    if cues.OTHER_CAUSE.search(after) and not is_fresh:
        return False
    is_history = said.form is not Form.PRESENT and said.verb not in ("renew", "extend")
    if is_history and not is_fresh and cues.DURATION.search(after):
        return False
    if said.form is not Form.PERFECT and not cues.CONDITIONS.isdisjoint(said.after):
        return False
    if said.form is Form.PERFECT and "after" in said.after:
        return is_fresh
    if (looked_up or cues.LOOKING.search(before)) and not (is_fresh or said.certain):
        return False
    if said.form is Form.PERFECT:
        return not (cues.LONG_AGO.search(after) and not is_fresh) and not _REPEATED & {*said.after}
    if said.form is Form.PAST:
        whole = f"{before} x {group} {after}"
        return not (cues.LONG_AGO.search(whole) or cues.DATED.search(whole))
    if clause.prospective or cues.HABITS.search(after) or "already" in said.adverbs:
        return False
    if said.form is Form.BARE:
        follows = cues.PREPOSITIONS | cues.ADVERBS | lx.words("it that you back")
        has_object = not said.before and (
            bool(said.adverbs) or said.after[:1] in (["the"], ["your"])
        )
        if said.after and said.after[0] not in follows and not has_object:
            return False
        return cues.AUXILIARIES.isdisjoint(said.after) and not cues.DATED.search(after)
    subject = _subject(said.before)
    if not subject or (cues.POLICY.search(after) and not is_fresh) or "fully" in said.adverbs[-1:]:
        return bool(subject) and "fully" in said.adverbs and said.verb != "book"
    is_definite = subject[0] in cues.DEFINITE or any(word.isdigit() for word in subject)
    if (
        len(subject) == 1
        and subject[0] not in cues.PRONOUNS
        and said.adverbs[:1] == ["are"]
        and not is_definite
    ):
        return False  # "Statements are now sent by email."
    # "Order's placed", "Monday's visit is cancelled"
    is_clipped = "'s" in subject or (said.adverbs[:1] == ["'s"] and len(subject) <= 2)
    return is_fresh or said.certain or is_definite or is_clipped


def _is_deed(verb: str, nouns: list[str]) -> bool:
    """Whether a light verb has an object that makes it an action, as in "made a payment"."""
    if verb in ("confirm", "enter", "record", "finish", "run", "open", "take", "start"):
        return nouns[:1] in (["a"], ["an"]) and names_something(nouns)
    return names_something(nouns)


def _is_status(said: Predicate, subject: list[str]) -> bool:
    """Whether a lookup could as well have found this, as with "your card is blocked"."""
    verb = said.verb
    if verb in ("send", "mail", "post") and not {"order", "parcel", "package"}.isdisjoint(subject):
        return cues.SENT_OUT.isdisjoint(subject)
    if said.form is Form.PAST:
        is_vague = not names_something(subject)
        return (verb in lx.STATES and verb not in lx.CARRIERS) or (verb == "send" and is_vague)
    if said.form is not Form.PRESENT or "all" in said.adverbs:
        return False
    if verb in ("schedule", "enroll", "enrol") and subject == ["you"]:
        return False
    return verb in lx.STATES or (verb in lx.ROUTINES and bool(said.after))


def _is_about_talk(said: Predicate, subject: list[str]) -> bool:
    """As "I'm done looking" and "you're all set to continue" are."""
    if subject[-1:] == ["i"] or (subject[-1:] == ["we"] and "all" not in said.adverbs):
        return True
    first = said.after[0] if said.after else ""
    return first == "to" or first.endswith("ing") or (first in ("through", "via", "in", "by"))
