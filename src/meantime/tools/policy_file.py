"""The YAML policy file, read into the same options that `@tool` takes."""

import os
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Annotated, Any, Literal

import yaml
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from meantime.core import checks
from meantime.core.errors import ConfigError
from meantime.tools.risk import Risk

MAX_BYTES = 1_000_000


def _word(value: object) -> object:
    """`Non-Blocking` and `NON_BLOCKING` are one word."""
    return "_".join(value.lower().replace("-", " ").split()) if isinstance(value, str) else value


def _risk(value: object) -> object:
    return Risk.READ_SLOW if _word(value) == "read" else _word(value)


def _plain_digits(value: str) -> str:
    # Written `5.000`, five thousand would be read as five.
    if "." in value:
        raise ValueError("write whole milliseconds without separators")
    return value


class _Entry(BaseModel):
    model_config = ConfigDict(str_strip_whitespace=True, defer_build=True)

    name: str
    mode: Annotated[Literal["blocking", "non_blocking"] | None, BeforeValidator(_word)] = None
    timeout_ms: Annotated[int | None, BeforeValidator(_plain_digits)] = Field(None, gt=0, lt=10**12)
    retry: int | None = Field(None, ge=0)
    idempotent: bool | None = None
    risk: Annotated[Risk | None, BeforeValidator(_risk)] = None
    requires_confirmation: bool | None = None

    def options(self) -> dict[str, Any]:
        options = {
            "blocking": self.mode and self.mode == "blocking",
            "timeout": self.timeout_ms and self.timeout_ms / 1000,
            "retries": self.retry,
            "idempotent": self.idempotent,
            "risk": self.risk,
            "confirm": self.requires_confirmation,
        }
        return {name: value for name, value in options.items() if value is not None}


class _Fault(Exception):
    def __init__(self, node: yaml.Node, problem: str) -> None:
        super().__init__(f"line {node.start_mark.line + 1}: {problem}")


def load_policy(path: str | os.PathLike[str], tools: Collection[str]) -> dict[str, dict[str, Any]]:
    """The options that the file sets, by tool name."""
    try:
        with Path(path).open("rb") as file:
            data = file.read(MAX_BYTES + 1)
        if len(data) > MAX_BYTES:
            raise ConfigError(f"{path}: a policy file may hold at most {MAX_BYTES:,} bytes.")
        # Text pasted from a web page has no-break spaces, which YAML takes for letters.
        data = data.replace("\N{NO-BREAK SPACE}".encode(), b" ")
        # Nodes keep their line numbers and their text: `010` and `1:30` are not read as numbers.
        documents = list(yaml.compose_all(data, Loader=yaml.SafeLoader))
        policies: dict[str, dict[str, Any]] = {}
        for name, node in (pair for document in documents for pair in _entries(document)):
            entry = _entry(name, node)
            if entry.name in policies:
                raise _Fault(node, f"{entry.name} is listed twice.")
            if entry.name not in tools:
                hint = checks.suggestion(entry.name, tools)
                raise _Fault(node, f"the agent has no tool named {entry.name}. {hint}")
            policies[entry.name] = entry.options()
    except OSError as error:
        where = Path(path).absolute()
        raise ConfigError(f"Cannot read the policy file {where}: {error.strerror}.") from None
    except yaml.reader.ReaderError:
        raise ConfigError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise ConfigError(f"{path}, line {line}: not valid YAML: {error.problem}.") from None
    except RecursionError:
        raise ConfigError(f"{path} is nested too deeply to be a policy file.") from None
    except _Fault as fault:
        raise ConfigError(f"{path}, {fault}") from None
    return policies


def _entries(node: yaml.Node) -> Iterator[tuple[yaml.Node | None, yaml.Node]]:
    """Entries stand alone, in a list, or under `tools:` as a list or by name."""
    if isinstance(node, yaml.MappingNode) and [_word(k.value) for k, _ in node.value] == ["tools"]:
        node = node.value[0][1]
        if isinstance(node, yaml.MappingNode):
            yield from node.value
            return
    if isinstance(node, yaml.SequenceNode):
        yield from ((None, item) for item in node.value)
    elif node.value != "":
        yield None, node


def _entry(name: yaml.Node | None, node: yaml.Node) -> _Entry:
    nodes = _fields(node) | ({"name": name} if name else {})
    nodes = {key: value for key, value in nodes.items() if not value.tag.endswith(":null")}
    try:
        return _Entry.model_validate({key: value.value for key, value in nodes.items()})
    except ValidationError as error:
        first = error.errors()[0]
        key = str(first["loc"][0])
        if key not in nodes:
            raise _Fault(node, "this entry needs the tool's name.") from None
        problem = f"{key} cannot be {nodes[key].value!r}. {first['msg']}."
        raise _Fault(nodes[key], problem) from None


def _fields(node: yaml.Node, *, merged: bool = False) -> dict[str, yaml.Node]:
    if not isinstance(node, yaml.MappingNode):
        raise _Fault(node, "expected a tool's settings, such as `name: get_order`.")
    inherited: dict[str, yaml.Node] = {}
    own: dict[str, yaml.Node] = {}
    for key_node, value in node.value:
        if not isinstance(key_node, yaml.ScalarNode):
            raise _Fault(key_node, "expected the name of a setting.")
        key = str(_word(key_node.value))
        if key == "<<":
            if merged:
                raise _Fault(key_node, "`<<` cannot take an entry that itself uses `<<`.")
            inherited = _fields(value, merged=True)
        elif key not in _Entry.model_fields:
            hint = checks.suggestion(key, list(_Entry.model_fields))
            raise _Fault(key_node, f"unknown setting {key_node.value!r}. {hint}")
        elif key in own:
            raise _Fault(key_node, f"{key} appears twice. Separate tools with a line of `---`.")
        elif not isinstance(value, yaml.ScalarNode):
            raise _Fault(value, f"{key} takes a single value.")
        else:
            own[key] = value
    return inherited | own
