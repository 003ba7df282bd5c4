"""The dotted paths of `expose`: which fields they allow, and which of them match nothing."""

from collections.abc import Iterable, Sequence
from typing import Any

from meantime.core.errors import ConfigError

ANY_KEY = "*"

# The fields allowed at one level. None allows everything below.
Tree = dict[str, "Tree"] | None


def tree_of(paths: Iterable[str]) -> Tree:
    for path in (paths := list(paths)):
        names = [step for step in path.split(".") if step != ANY_KEY]
        if path.endswith(ANY_KEY) or not all(names) or set("*[,") & set("".join(names)):
            raise ConfigError(
                f"expose takes dotted paths such as items.name or variants.*.price, not {path!r}."
            )
    return _tree(paths)


def _tree(paths: list[str]) -> Tree:
    below: dict[str, list[str]] = {}
    for path in paths:
        head, _, rest = path.partition(".")
        below.setdefault(head, []).append(rest)
    return {
        head: None if "" in rests else _tree([*{*rests, *below.get(ANY_KEY, ())}])
        for head, rests in below.items()
    }


class Misses:
    """Names each path at most once, and never one that has matched."""

    def __init__(self, paths: Iterable[str]) -> None:
        self._undecided = list(paths)

    def new_in(self, result: Any) -> list[str]:
        verdicts = {path: _matches(result, path.split(".")) for path in self._undecided}
        self._undecided = [path for path, verdict in verdicts.items() if verdict is None]
        return [path for path, verdict in verdicts.items() if verdict is False]


def _matches(value: Any, steps: Sequence[str]) -> bool | None:
    """None if the path leads only to nulls and empty collections, which show nothing."""
    if not steps:
        return True
    if isinstance(value, list):
        verdicts = {_matches(item, steps) for item in value}
    elif not isinstance(value, dict):
        return None
    elif steps[0] == ANY_KEY:
        verdicts = {_matches(member, steps[1:]) for member in value.values()}
    else:
        return steps[0] in value and _matches(value[steps[0]], steps[1:])
    return True in verdicts or (False if False in verdicts else None)
