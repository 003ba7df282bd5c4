"""Works out which tools a verb and its nouns are about."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from meantime.core.interpreter import Action
from meantime.language.claims import cues
from meantime.language.claims import lexicon as lx
from meantime.language.claims.clauses import read_words, sentences

_NONE: frozenset[str] = frozenset()
_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])")
_EMPTY_WORDS = (
    cues.DETERMINERS | cues.PREPOSITIONS | cues.PRONOUNS | cues.AUXILIARIES | cues.JOINERS
) | lx.words("caller customer user new existing given one up , not")


@dataclass(frozen=True, slots=True)
class _Profile:
    tool: str
    verbs: frozenset[str]
    acts: frozenset[str]
    named: frozenset[str]  # The things in its name, which count for more than those described.
    things: frozenset[str]


class Writes:
    """The write tools of an agent, indexed by what they do and what they do it to."""

    def __init__(self, actions: Iterable[Action]) -> None:
        self._profiles = [_profile(action) for action in actions if action.is_write]
        self.verbs = _NONE.union(*(profile.verbs for profile in self._profiles))

    def doing(self, verb: str, nouns: Sequence[str]) -> frozenset[str]:
        """The tools that do this. `nouns` are the words of its object, the nearest first."""
        nouns = [lx.singular(noun) for noun in nouns]
        head = _head(nouns)
        acts = _acts(verb)
        if verb in lx.CARRIERS or verb in ("return", "get"):
            if "back" in nouns and verb in ("send", "put", "give", "return", "get", "add", "issue"):
                acts = frozenset({"refund"})
            elif (deed := _deed(head)) and (found := self._best(verb, deed, head, nouns)):
                return found
            elif verb == "open" and not {"a", "an", "new"} & set(head) and "ticket" not in head:
                return _NONE
            elif verb not in lx.NEEDS_NOUN or {"a", "an", "new"} & set(head) or verb == "confirm":
                made = [p for p in self._profiles if p.acts & lx.MAKING or verb in lx.GENERIC]
                if found := frozenset(p.tool for p in made if p.named & _things(head)):
                    return found
        if (found := self._best(verb, acts, head, nouns)) or verb not in self.verbs:
            return found
        # A light verb counts with the noun of the tool that uses it: "gave you access".
        return frozenset(p.tool for p in self._profiles if verb in p.verbs and p.named & {*head})

    def know_of(self, nouns: Sequence[str]) -> bool:
        things = _things(lx.singular(noun) for noun in nouns)
        return any(profile.things & things for profile in self._profiles)

    def touching(self, verb: str, nouns: Sequence[str]) -> frozenset[str]:
        """The tools named for the same thing, unless one makes what the other undoes."""
        things = _things(_head([lx.singular(noun) for noun in nouns]))
        undoes = bool(_acts(verb) & lx.UNDOING)
        return frozenset(
            profile.tool
            for profile in self._profiles
            if profile.named & things
            and (undoes == bool(profile.acts & lx.UNDOING) or profile.acts <= {"change"})
            and (undoes or "refund" not in _acts(verb))
        )

    def _best(
        self, verb: str, acts: frozenset[str], head: list[str], nouns: list[str]
    ) -> frozenset[str]:
        near, far = _things(head), _things(nouns)
        is_named = any(word in lx.THINGS for word in head)
        scores = {}
        for profile in self._profiles:
            shared = profile.acts & acts
            if not shared and (verb not in profile.verbs or verb in lx.CARRIERS):
                continue
            fit = 4 * bool(profile.named & near) + 2 * bool(profile.things & near)
            fit += bool(profile.things & far)
            is_plain = bool(shared & lx.SELF_EVIDENT) and len(acts) == 1
            is_own = verb in profile.verbs and verb not in lx.CARRIERS
            is_open = not is_named and verb not in lx.NEEDS_NOUN and verb != "place"
            if fit or is_plain or is_open or not profile.things or acts == _deed(head):
                scores[profile.tool] = 2 * fit + (is_own and fit > 0) + 8 * is_plain
        return frozenset(tool for tool, score in scores.items() if score == max(scores.values()))


def names_something(nouns: Sequence[str]) -> bool:
    head = _head([lx.singular(noun) for noun in nouns])
    return any(word in lx.THINGS or word in lx.DEEDS for word in head)


def _acts(verb: str) -> frozenset[str]:
    return lx.ACTS.get(verb) or lx.ACTS.get(verb.removeprefix("re")) or frozenset({verb})


def _head(nouns: list[str]) -> list[str]:
    """The object without what qualifies it: "the fee" of "the fee on your account"."""
    for at, word in enumerate(nouns):
        if at and word in cues.PREPOSITIONS and word != "of":
            return nouns[:at]
    return nouns


def _deed(head: list[str]) -> frozenset[str]:
    """The last such noun decides: an "order cancellation" is no order."""
    return next((lx.DEEDS[word] for word in reversed(head) if word in lx.DEEDS), _NONE)


def _things(nouns: Iterable[str]) -> frozenset[str]:
    kept = [noun for noun in nouns if noun not in _EMPTY_WORDS]
    meanings = _NONE.union(*(lx.THINGS.get(noun, (noun,)) for noun in kept))
    return meanings - {"address"} if "email" in kept else meanings


def _profile(action: Action) -> _Profile:
    name = [lx.singular(word) for word in read_words(_HUMP.sub(" ", action.tool).replace("_", " "))]
    summary = next(sentences(" ".join(action.description.split()), complete=True), ("", True))[0]
    described = [lx.singular(word) for word in read_words(summary)]
    # The verb may come last, as in "order_cancel".
    known = [word for word in name if word in lx.ACTS or word in lx.CARRIERS]
    is_backward = bool(known) and known[-1] == name[-1] and name[0] in lx.THINGS
    verbs = {name[-1]} if is_backward else set(name[:1])
    verbs.update(described[:1])
    verbs.update(
        word
        for at, word in enumerate(described[1:5])
        if described[at] in ("or", "and", ",") and word in lx.ACTS
    )
    for source in (name, described):
        if len(source) > 1 and (joined := f"{source[0]}-{source[1]}") in lx.ACTS:
            verbs.add(joined)
    verbs -= lx.CONVERSATIONAL | _EMPTY_WORDS
    acts = _NONE.union(*(_acts(verb) for verb in verbs if verb in lx.ACTS or verb in name))
    nouns = [word for word in name if word not in verbs or word in lx.THINGS]
    if name and (name[0] in lx.CARRIERS or name[0] not in lx.ACTS) and (deed := _deed(name)):
        acts = deed | (acts - {"create", "send", "add", "change"} if "create" not in deed else acts)
    named = _things(nouns)
    things = named | _things(described[1:])
    if not lx.BROAD.isdisjoint(nouns) or (nouns == ["account"] and "change" in acts):
        things |= lx.DETAILS
    return _Profile(action.tool, frozenset(verbs), acts, named, things)
