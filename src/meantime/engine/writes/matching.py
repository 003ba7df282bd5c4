"""Recognises a request in an operation that another version of its tool stored.

A fingerprint changes with the tool's name, parameters and `identity`, so this compares what was
stored. Two requests are one if either version of the tool would call them one.
"""

from collections.abc import Callable, Collection, Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from decimal import Decimal
from functools import partial
from itertools import combinations, islice, product
from types import SimpleNamespace
from typing import Any

from meantime.core.secrets import MASK, holds_mask
from meantime.core.writes.identity import digest
from meantime.core.writes.operation import Operation
from meantime.engine.writes.proposals import canonical_value, is_bound
from meantime.tools import canonical
from meantime.tools.decorator import Tool
from meantime.tools.spoken.wording import is_secret

# Every subset of this many arguments can be tried in about a millisecond.
_MOST_SEARCHED = 7


def is_same_request(tool: Tool, draft: Operation, args: SimpleNamespace, op: Operation) -> bool:
    """For an operation of the same caller."""
    if {draft.tool, *(draft.formerly or ())}.isdisjoint([op.tool, *(op.formerly or ())]):
        return False
    values = vars(args)
    shared = values.keys() & op.arguments.keys()
    dropped = {name for name in shared if holds_mask(op.given.get(name))}
    # Under the same parameters, another field or another type is another request.
    restored = op.given | {name: draft.given.get(name) for name in dropped}
    exact = is_bound(tool, replace(op, given=restored))

    def agrees(name: str) -> bool:
        given, stored = draft.given.get(name), op.given.get(name)
        if name in dropped:
            return False
        if canonical_value(given) == canonical_value(stored):
            return True
        if holds_mask(op.arguments[name]):
            return _equals(given, stored, exact=exact)
        return _equals(values[name], op.arguments[name], exact=exact)

    def looks_same(name: str, *, exact: bool) -> bool:
        stored = op.arguments.get(name)
        return name in shared and (
            draft.arguments[name] == stored or _equals(values[name], stored, exact=exact)
        )

    # A finished write has dropped its secrets. Where its fingerprint cannot tell whether they
    # were the same, they are taken to be, since to ask again is better than to write twice.
    can_tell = bool(dropped) and _fingerprint_can_tell(op, dropped, partial(looks_same, exact=True))
    assumed = [name for name in dropped if not can_tell and looks_same(name, exact=exact)]

    def agree_on(names: Collection[str]) -> bool:
        return all(name in assumed or agrees(name) for name in shared.intersection(names))

    # A required parameter that came when another went is taken to be that one, renamed.
    gone = [op.arguments[name] for name in op.arguments.keys() - shared]
    required = set(tool.signature.parameters.get("required", ())) - shared
    renamed = required.intersection(draft.identity or ()) if gone else set()
    if not all(any(_equals(values[name], old) for old in gone) for name in renamed):
        return False
    for names in (draft.identity, op.identity):
        if names is not None and (renamed or shared.intersection(names)) and agree_on(names):
            return True
    return any(
        _has_fingerprint(op, values, names, or_as_stored=can_tell)
        for names in _identities(op, shared)
    )


def _fingerprint_can_tell(
    op: Operation, dropped: set[str], looks_same: Callable[[str], bool]
) -> bool:
    """Whether nothing but another secret could give the request another fingerprint."""
    covered = op.arguments.keys() if op.identity is None else op.identity
    # The first release digested some kinds of secret as their mask, which a record could mix.
    are_nested = any(op.arguments[name] != MASK for name in dropped)
    if op.identity is None and (are_nested or len(covered) > _MOST_SEARCHED):
        return False
    return all(map(looks_same, covered))


def _identities(op: Operation, shared: set[str]) -> Iterable[Collection[str]]:
    """The first release did not store which arguments its fingerprints cover."""
    if op.identity is not None:
        return [op.identity] if shared.issuperset(op.identity) else []
    if len(shared) > _MOST_SEARCHED:
        return [shared]
    return (names for size in range(len(shared) + 1) for names in combinations(shared, size))


def _has_fingerprint(
    op: Operation, values: Mapping[str, Any], names: Collection[str], *, or_as_stored: bool
) -> bool:
    """This is exact even for a secret, which the record does not show."""

    def forms(name: str) -> list[Any]:
        today, stored = canonical_value(values[name]), canonical_value(op.arguments[name])
        return [today, stored] if or_as_stored and stored != today else [today]

    return any(
        digest(op.subject, op.tool, dict(zip(names, chosen, strict=True))) == op.fingerprint
        for chosen in islice(product(*map(forms, names)), 2**_MOST_SEARCHED)
    )


def _equals(value: Any, stored: Any, *, exact: bool = False) -> bool:
    """Whether a validated value may be what was stored as JSON, where a mask hides anything.

    Unless `exact`, it may have had another type, or other fields.
    """
    if stored == MASK:
        return True
    if is_secret(value):
        value = value.get_secret_value()
    equals = partial(_equals, exact=exact)
    if (members := canonical.members(value)) is not None and isinstance(stored, dict):
        shared = members.keys() & stored.keys()
        if members.keys() != stored.keys() and (exact or not shared):
            return False
        return all(equals(members[name], stored[name]) for name in shared)
    if isinstance(value, canonical.COLLECTIONS) and isinstance(stored, list):
        if len(value) != len(stored):
            return False
        if isinstance(value, set | frozenset):
            return all(any(equals(item, old) for old in stored) for item in value)
        return all(map(equals, value, stored))
    is_whole = int in (type(value), type(stored))
    if exact and is_whole and str in (type(value), type(stored)):
        # An id may be either, and "007" is not 7.
        return str(value) == str(stored)
    with suppress(ArithmeticError, ValueError, TypeError):
        if isinstance(value, datetime):
            return value == datetime.fromisoformat(stored)
        if {type(value), type(stored)} & {int, float, Decimal}:
            return Decimal(str(value)) == Decimal(str(stored))
    return bool(canonical_value(value) == canonical_value(stored))
