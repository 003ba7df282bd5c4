"""Recognises a request in an operation that another version of its tool stored.

A fingerprint changes with the tool's name, parameters and `identity`, so this compares what was
stored. Two requests are one if either version of the tool would call them one.
"""

from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from datetime import datetime
from decimal import Decimal
from itertools import combinations
from types import SimpleNamespace
from typing import Any

from meantime.core.secrets import holds_mask
from meantime.core.writes.identity import digest
from meantime.core.writes.operation import Operation
from meantime.engine.writes.proposals import canonical_value
from meantime.tools import canonical
from meantime.tools.decorator import Tool
from meantime.tools.wording import is_secret

# Every subset of this many arguments can be tried in about a millisecond.
_MOST_SEARCHED = 7


def is_same_request(tool: Tool, draft: Operation, args: SimpleNamespace, op: Operation) -> bool:
    """For an operation of the same caller."""
    if {draft.tool, *(draft.formerly or ())}.isdisjoint([op.tool, *(op.formerly or ())]):
        return False
    values = vars(args)
    shared = values.keys() & op.arguments.keys()

    def agrees(name: str) -> bool:
        given = canonical_value(draft.given.get(name)) == canonical_value(op.given.get(name))
        return given or _equals(values[name], op.arguments[name])

    # A finished write has dropped its secrets. Where its fingerprint cannot tell whether they
    # were the same, they are taken to be, since to ask again is better than to write twice.
    dropped = {name for name in shared if holds_mask(op.given.get(name))}
    covered = set(op.identity or ()) - dropped
    can_tell = op.identity is not None and covered <= shared and all(map(agrees, covered))
    assumed = () if can_tell else [n for n in dropped if draft.arguments[n] == op.arguments[n]]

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
    return any(_has_fingerprint(op, values, names) for names in _identities(op, shared))


def _identities(op: Operation, shared: set[str]) -> Iterable[Collection[str]]:
    """The first release did not store which arguments its fingerprints cover."""
    if op.identity is not None:
        return [op.identity] if shared.issuperset(op.identity) else []
    if len(shared) > _MOST_SEARCHED:
        return [shared]
    return (names for size in range(len(shared) + 1) for names in combinations(shared, size))


def _has_fingerprint(op: Operation, values: Mapping[str, Any], names: Collection[str]) -> bool:
    """This is exact even for a secret, which the record does not show."""
    identifying = {name: canonical_value(values[name]) for name in names}
    return digest(op.subject, op.tool, identifying) == op.fingerprint


def _equals(value: Any, stored: Any) -> bool:
    """Whether a validated value is what was stored as JSON, perhaps under another type."""
    if is_secret(value):
        return False
    if (members := canonical.members(value)) is not None and isinstance(stored, dict):
        shared = members.keys() & stored.keys()
        return bool(shared) and all(_equals(members[name], stored[name]) for name in shared)
    if isinstance(value, canonical.COLLECTIONS) and isinstance(stored, list):
        if len(value) != len(stored):
            return False
        if isinstance(value, set | frozenset):
            return all(any(_equals(item, old) for old in stored) for item in value)
        return all(map(_equals, value, stored))
    with suppress(ArithmeticError, ValueError, TypeError):
        if isinstance(value, datetime):
            return value == datetime.fromisoformat(stored)
        if {type(value), type(stored)} & {int, float, Decimal}:
            return Decimal(str(value)) == Decimal(str(stored))
    return bool(canonical_value(value) == canonical_value(stored))
