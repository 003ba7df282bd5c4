"""Each `public_api_VERSION.txt` is the surface as that release left it, and never changes."""

import ast
import re

import pytest

from tests.release import surface

RELEASES = sorted(surface.PINNED.parent.glob("public_api_*.txt"))
_FUNCTION = re.compile(r"([\w.]+)(\(.*\)) -> (.*)")
_FIELD = re.compile(r"([\w.]+)(?:: .*?)?(?: = (.*))?")
_CHOICES = re.compile(r"(.* )([\w-]+(?:\|[\w-]+)+)(.*)")


def promises(text):
    """What a program may rely on. Types are left out, since they may widen."""
    fields_so_far = {}
    for line in filter(None, text.splitlines()):
        if function := _FUNCTION.fullmatch(line):
            name, parameters, rest = function.groups()
            yield name, tuple(re.findall(r"@property|\basync\b", rest))
            yield from _parameters(name, ast.parse(f"def _{parameters}: ...").body[0].args)
        elif ": class(" in line:
            name = line.partition(":")[0]
            yield (name,)
            if "@dataclass" in line and "kw_only=True" not in line:
                fields_so_far[name] = 0
        elif field := _FIELD.fullmatch(line):
            yield field.groups()
            if (owner := field[1].rpartition(".")[0]) in fields_so_far:
                fields_so_far[owner] += 1
                # Outcome's later fields are given by keyword only.
                if not (owner.endswith("Outcome") and fields_so_far[owner] > 2):
                    yield field[1], "position", fields_so_far[owner]
        elif choices := _CHOICES.fullmatch(line):
            yield from ((choices[1], each, choices[3]) for each in choices[2].split("|"))
        elif not line.startswith("#"):
            yield (line,)


def _parameters(name, given):
    positional = [*given.posonlyargs, *given.args]
    defaults = [None] * (len(positional) - len(given.defaults)) + given.defaults
    required = set()
    pairs = zip([*positional, *given.kwonlyargs], [*defaults, *given.kw_defaults], strict=True)
    for parameter, default in pairs:
        yield name, parameter.arg, positional.index(parameter) if parameter in positional else None
        if default is None:
            required.add(parameter.arg)
        else:
            yield name, parameter.arg, "default", ast.unparse(default)
    yield name, "requires", frozenset(required)


def broken(released, today):
    kept = set(promises(today))
    needs = {each[0]: each[2] for each in kept if each[1:2] == ("requires",)}
    return [
        promise
        for promise in promises(released)
        if promise not in kept
        and not (promise[1:2] == ("requires",) and needs.get(promise[0], {None}) <= promise[2])
    ]


@pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.stem)
def test_the_surface_has_only_grown(release):
    assert broken(release.read_text("utf-8"), surface.PINNED.read_text("utf-8")) == []


@pytest.mark.parametrize(
    ("today", "breaks"),
    [
        ("m.f(a: int | str, b: int=1, *, c: int=2) -> None", False),
        ("m.f(a: int=0, b: int=1) -> None", False),
        ("m.f(a: int, c: int=2, b: int=1) -> None", True),
        ("m.f(a: int, b: int=2) -> None", True),
        ("m.f(a: int, b: int=1, *, c: int) -> None", True),
        ("m.f(a: int, b: int=1) -> None async", True),
        ("m.g(a: int, b: int=1) -> None", True),
    ],
)
def test_a_break_is_told_from_growth(today, breaks):
    assert bool(broken("m.f(a: int, b: int=1) -> None", today)) == breaks
