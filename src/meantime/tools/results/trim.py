"""Cuts JSON data down to a size, keeping its shape and saying what went."""

import bisect
from itertools import islice
from typing import Any

import msgspec

_CHARACTERS_PER_ITEM = 50
# A mapping this small is a record, and loses meaning if it loses fields.
RECORD_FIELDS = 50
_MOST_NOTES = 5


class FirstItems(list[Any]):
    """The start of a list that had `total` items."""

    total: int


class FirstFields(dict[Any, Any]):
    """The start of a mapping that had `total` fields."""

    total: int


def start_of(whole: Any, kept: Any) -> Any:
    """`kept`, remembering the size of the collection that it begins."""
    start = FirstFields(kept) if isinstance(kept, dict) else FirstItems(kept)
    start.total = size(whole)
    return start


def size(collection: Any) -> int:
    return collection.total if isinstance(collection, FirstItems | FirstFields) else len(collection)


def overflows(value: Any, keep: int, max_bytes: int) -> bool:
    """Whether `value` is too big even with only `keep` items in each list."""
    return len(msgspec.json.encode(_cut(value, keep, "result", []))) > max_bytes


def fit(value: Any, max_bytes: int) -> tuple[Any, list[str]]:
    """The most of `value` that fits, and a note for each of the first few cuts."""
    encoded = msgspec.json.encode(value)
    if len(encoded) <= max_bytes:
        return value, []

    def too_big(keep: int) -> bool:
        return overflows(value, keep, max_bytes)

    # Doubling first keeps the search's cost near the size kept, however large the value.
    ceiling = 1
    while not too_big(ceiling):
        ceiling *= 2
    keep = bisect.bisect_left(range(1, ceiling), True, key=too_big)
    if keep == 0:
        # Escaping can double the size of JSON that travels as a string.
        start = encoded[: max_bytes // 2 - 1].decode(errors="ignore")
        return start, ["result: only the start, as text"]
    notes: list[str] = []
    return _cut(value, keep, "result", notes), notes[:_MOST_NOTES]


def _cut(value: Any, keep: int, path: str, notes: list[str]) -> Any:
    if isinstance(value, str) and len(value) > (characters := keep * _CHARACTERS_PER_ITEM):
        notes.append(f"{path}: the first {characters} of {len(value)} characters")
        return value[:characters]
    if isinstance(value, list):
        if size(value) > keep:
            notes.append(f"{path}: the first {keep} of {size(value)} items")
        return [_cut(item, keep, f"{path}[{n}]", notes) for n, item in enumerate(value[:keep])]
    if isinstance(value, dict):
        fields = keep if size(value) > RECORD_FIELDS else len(value)
        if size(value) > fields:
            notes.append(f"{path}: the first {fields} of {size(value)} fields")
        kept = islice(value.items(), fields)
        return {key: _cut(member, keep, f"{path}.{key}", notes) for key, member in kept}
    return value
