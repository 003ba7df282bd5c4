"""Finds scenario files and reads them, keeping each field's line for messages."""

import difflib
import os
import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec
import yaml
from pydantic import ValidationError
from pydantic_core import ErrorDetails

from meantime.core.errors import ConfigError
from meantime.testing.scenarios import format as format_
from meantime.testing.scenarios.format import Scenario

SUFFIXES = (".scenario.yaml", ".scenario.yml")
MAX_BYTES = 2**20
_MAX_VALUES = 100_000
_MAX_DEPTH = 40
# Under these the values are the user's own, and no field says which type is meant.
_FREE_FORM = {"args", "claims", "result", "data", "state"}
_STEP_FOR = {"agent": "model", "assistant": "model", "user": "caller", "tool": "call"}

_CUT_SHORT = re.compile(r" #\d")

Place = tuple[str | int, ...]


@dataclass(frozen=True)
class Source:
    """A scenario and where it came from."""

    path: Path
    scenario: Scenario
    lines: dict[Place, int]

    @property
    def name(self) -> str:
        return self.scenario.name or re.sub(r"\.(scenario|task)$", "", self.path.stem)

    def error(self, place: Place, problem: str) -> ConfigError:
        return _error(self.path, self.lines, place, problem)


def find(
    paths: Iterable[str | os.PathLike[str]], suffixes: tuple[str, ...] = SUFFIXES
) -> list[Path]:
    found: list[Path] = []
    for path in map(Path, paths):
        inside = sorted(_walk(path, suffixes)) if path.is_dir() else [path]
        if not inside:
            raise ConfigError(f"{path} holds no file named *{suffixes[0]}.")
        found += inside
    return list(dict.fromkeys(found))


def _walk(root: Path, suffixes: tuple[str, ...]) -> Iterable[Path]:
    for folder, folders, files in os.walk(root):
        # A virtual environment holds the demo's scenarios.
        folders[:] = [name for name in folders if name[0] != "." and name != "site-packages"]
        yield from (Path(folder, name) for name in files if is_scenario(name, suffixes))


def is_scenario(name: str, suffixes: tuple[str, ...] = SUFFIXES) -> bool:
    return name.lower().endswith(suffixes) and not name.startswith(".")


def load(path: str | os.PathLike[str], kind: type[Scenario] = Scenario) -> Source:
    """Raises ConfigError, which names the line and the field."""
    reader = _Reader(Path(path))
    data = reader.read()
    try:
        return Source(reader.path, kind.model_validate(data), reader.lines)
    except ValidationError as error:
        # A misspelt field is the cause of whatever is then missing.
        first = min(error.errors(), key=lambda found: found["type"] != "extra_forbidden")
        raise reader.error(first["loc"], _explain(first, kind)) from None


class _Reader:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.lines: dict[Place, int] = {}

    def read(self) -> Any:
        path = self.path
        try:
            with path.open("rb") as file:
                data = file.read(MAX_BYTES + 1)
            if len(data) > MAX_BYTES:
                raise ConfigError(f"{path}: the file may be at most {MAX_BYTES:,} bytes")
            root = yaml.compose(data, yaml.SafeLoader)
        except OSError as error:
            raise ConfigError(f"{path}: {error.strerror}") from None
        except yaml.MarkedYAMLError as error:
            raise ConfigError(_not_yaml(path, error)) from None
        except yaml.reader.ReaderError as error:
            raise ConfigError(f"{path}: {error.reason}; save the file as UTF-8") from None
        except RecursionError:
            raise ConfigError(f"{path}: values are nested too deeply") from None
        if root is None:
            raise ConfigError(f"{path}: the file is empty")
        return self._value(root, ())

    def error(self, place: Place, problem: str) -> ConfigError:
        return _error(self.path, self.lines, place, problem)

    def _value(self, node: yaml.Node, place: Place) -> Any:
        self.lines.setdefault(place, node.start_mark.line + 1)
        if len(self.lines) > _MAX_VALUES or len(place) > _MAX_DEPTH:
            raise self.error(place[:3], "holds too many values, or is nested too deeply")
        if isinstance(node, yaml.SequenceNode):
            return [self._value(item, (*place, i)) for i, item in enumerate(node.value)]
        if isinstance(node, yaml.MappingNode):
            return self._mapping(node, place)
        # As in "Where is order #1001?", which YAML would cut short without a word.
        end = node.end_mark
        is_plain = isinstance(node, yaml.ScalarNode) and node.value and not node.style
        if is_plain and _CUT_SHORT.match(end.buffer or "", end.pointer):
            raise self.error(place, "YAML takes # for a comment; put the text in quotes")
        value = _scalar(node)
        # 20.50 must stay 20.50 if it is text. A field of seconds reads it from the text.
        is_typed = _FREE_FORM.isdisjoint(place)
        return node.value if is_typed and isinstance(value, float) else value

    def _mapping(self, node: yaml.MappingNode, place: Place) -> dict[str, Any]:
        fields = {}
        for key, value in node.value:
            if not isinstance(key, yaml.ScalarNode):
                raise self.error(place, "put quotes around text that starts with { or [")
            here = (*place, key.value)
            self.lines[here] = key.start_mark.line + 1
            if key.value in fields:
                raise self.error(here, "appears twice")
            if key.tag.endswith(":merge"):
                raise self.error(here, "merge keys are not supported; an alias (*name) is")
            if key.value.startswith("\xa0"):
                raise self.error(here, "is indented with no-break spaces; use plain ones")
            if node.flow_style and value.start_mark.index == value.end_mark.index:
                raise self.error(here, "has no value; quote text that holds a comma or braces")
            fields[key.value] = self._value(value, here)
        return fields


def _scalar(node: yaml.Node) -> Any:
    if node.tag.endswith(":null"):
        return None
    if not node.tag.endswith(":str"):
        # Only JSON's spellings count: YAML would read no as false, 10:30 as 630 and 0123 as 83.
        try:
            return msgspec.json.decode(node.value.lower())
        except msgspec.DecodeError:
            pass
    return node.value


def _not_yaml(path: Path, error: yaml.MarkedYAMLError) -> str:
    mark = error.problem_mark
    problem = ", ".join(filter(None, (error.context, error.problem)))
    if mark and "\xa0" in (mark.buffer or ""):
        problem += "; the file has no-break spaces, which YAML does not take for spaces"
    elif "mapping values" in problem:
        problem += "; check the indentation, and quote text that holds ': '"
    elif "'\\t'" in problem:
        problem += "; use spaces in place of tabs"
    elif "<scalar>" in problem:
        problem += "; quote the whole of any text that starts with a brace or a quotation mark"
    return f"{path}{f', line {mark.line + 1}' if mark else ''}: not valid YAML: {problem}"


def _explain(error: ErrorDetails, kind: type[Scenario]) -> str:
    match error["type"]:
        case "extra_forbidden":
            name = str(error["loc"][-1])
            if error["loc"][0] == "steps" and len(error["loc"]) == 3 and name in _STEP_FOR:
                return f"is not a step; did you mean {_STEP_FOR[name]}?"
            parts = (kind, *format_.Part.__subclasses__())
            fields = sorted({field for part in parts for field in part.model_fields})
            close = difflib.get_close_matches(name.lower(), fields, 1)
            if close == [name]:
                return "does not belong here; check the indentation"
            return f"unknown field; did you mean {close[0]}?" if close else "unknown field"
        case "literal_error" if repr(lower := str(error["input"]).lower()) in error["msg"]:
            return f"letter case matters; did you mean {lower}?"
        case "missing":
            return "is missing"
        case "model_type" | "dict_type":
            return "expected 'name: value' pairs"
        case "list_type":
            return "expected a list; start each item with '- '"
        case "string_type" if error["input"] is None:
            return "has no value"
        case "string_type":
            return "expected text; put it in quotes"
        case "string_pattern_mismatch":
            return "expected keys of a telephone: 0 to 9, *, # or A to D"
    return error["msg"].removeprefix("Value error, ").replace("Input should be", "expected")


def _error(path: Path, lines: dict[Place, int], place: Place, problem: str) -> ConfigError:
    nearest = (place[:length] for length in range(len(place), -1, -1))
    line = next((lines[known] for known in nearest if known in lines), 1)
    # Steps count from 1, as they do in a fault's name.
    field = "".join(f"[{part + 1}]" if isinstance(part, int) else f".{part}" for part in place)
    return ConfigError(": ".join(filter(None, (f"{path}, line {line}", field[1:], problem))))
