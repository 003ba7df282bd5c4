"""Works out which tools a claim is about, from their names and descriptions."""

import functools
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from meantime.core.protocols.interpreter import Action
from meantime.language.claims import reading

_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])|[_.-]")
_SUFFIX = re.compile(r"(?<=\w{3})(?:ations?|ments?|ing|ed|es|e|(?<!s)s)$")


def stem(word: str) -> str:
    return re.sub(r"(\w)\1$", r"\1", _SUFFIX.sub("", word))


def _table(*groups: str) -> dict[str, str]:
    return {stem(word): stem(group.split()[0]) for group in groups for word in group.split()}


# Words in one group stand for each other.
_ACTS = _table(
    "book reserve schedule buy bought purchase place rent arrange",
    "cancel close delete remove terminate stop void deactivate unsubscribe",
    "change update modify edit amend correct switch reschedule rebook move upgrade downgrade",
    "refund reimburse credit reverse back",
    "pay paid transfer wire",
    "freeze frozen froze block lock suspend",
    "return",
    "exchange swap",
)
_THINGS = _table(
    "ride cab taxi driver",
    "ticket case complaint",
    "account profile",
    "money funds",
    "appointment visit",
    "order drink coffee",
    "table restaurant",
)
# These say that something was done, and leave it to their noun to say what.
_LIGHT = _table(
    """make made create issue submit process request complete confirm do done set finish sort handle
    take taken took get got go gone went put send sent add open raise file start initiate approve
    work succeed apply log give given gave"""
)
_EMPTY = _table(
    """a an the your you i we it that this is are was were be been has have s to for of on in at or
    and with from by all up now new caller customer user given 0 , pending care"""
)
MAKING = stem("book")


@dataclass(frozen=True, slots=True)
class Profile:
    acts: frozenset[str]
    named: frozenset[str]  # The things in a tool's name count for more than those described.
    described: frozenset[str]


def meanings(words: Iterable[str]) -> frozenset[str]:
    stems = (each for each in map(stem, words) if each not in _EMPTY and each not in _LIGHT)
    return frozenset(_ACTS.get(each) or _THINGS.get(each, each) for each in stems)


def name_words(name: str) -> list[str]:
    return reading.words(_HUMP.sub(" ", name))


@functools.lru_cache(1024)
def profile(action: Action) -> Profile:
    name = name_words(action.tool)
    described = reading.words(action.description.partition(".")[0][:200])
    # In "cancel_booking" only the first is the act, and in "create_refund" only the second.
    known = [word for word in name if stem(word) in _ACTS]
    is_light = not meanings(name[:1])
    acts = meanings(known[:1] or name[:1]) or frozenset({MAKING})
    if not is_light and name[0] not in known:
        acts |= meanings(name[:1])
    acts |= meanings(word for word in described[:1] if stem(word) in _ACTS)
    return Profile(acts, meanings(name) - acts, meanings(described[1:]))


def tools_in(clause: list[str], actions: Sequence[Action]) -> list[frozenset[str]]:
    """For each action that the clause names, the writes that would bear it out."""
    writes = {action.tool: profile(action) for action in actions if action.is_write}
    things = meanings(clause)

    def fit(tool: Profile) -> int:
        return 2 * len(tool.named & things) + bool(tool.described & things)

    def best(tools: Iterable[str]) -> frozenset[str]:
        fits = {tool: fit(writes[tool]) for tool in tools}
        return frozenset(tool for tool in fits if fits[tool] == max(fits.values()))

    verbs = acts_in(clause)
    # A tool that closes accounts does not cancel orders.
    kinds = things.intersection(_THINGS.values())
    able = [
        name
        for name, tool in writes.items()
        if fit(tool) or not kinds or tool.named.isdisjoint(_THINGS.values())
    ]
    found = [best(tool for tool in able if act in writes[tool].acts) for act in verbs]
    if any(found):
        return [tools for tools in found if tools]
    if not set(verbs).isdisjoint(_ACTS.values()):
        return []
    # With a light verb, the first noun that a tool knows decides: "a ticket about the refund".
    for noun in (meanings([word]) for word in clause):
        if doing := [tool for tool in writes if noun & writes[tool].acts]:
            return [best(doing)]
        if touching := frozenset(tool for tool in writes if noun & writes[tool].named):
            return [touching]
    return []


def with_plain_verbs(clause: list[str], actions: Sequence[Action]) -> list[str]:
    """The classifier cannot know that "dispatched" is a deed here, so it reads "processed"."""
    own = {act for action in actions if action.is_write for act in profile(action).acts}
    own.difference_update(_ACTS.values())
    return ["processed" if word.endswith("ed") and stem(word) in own else word for word in clause]


def acts_in(clause: list[str]) -> list[str]:
    """What its verbs in the past say was done, leaving out what is only promised."""
    stated = clause[: clause.index("will")] if "will" in clause else clause
    past = (word for word in stated if reading.is_past(word))
    return list(dict.fromkeys(act for word in past for act in meanings([word])))


def names_own_action(clause: list[str]) -> bool:
    return bool(acts_in(clause)) and not {"i", "we"}.isdisjoint(clause)
