"""A script of rules for the emulated model, and its YAML form."""

import os
import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal, get_args, get_origin, get_type_hints

import msgspec
import yaml

from meantime.emulator.quirks import Quirks
from meantime.emulator.scripted.templates import PLACEHOLDER

MAX_BYTES = 1024 * 1024
_MAX_VALUES = 100_000
_NULL = "tag:yaml.org,2002:null"
_RULE_FIELDS = ("when", "say", "call", "args", "then", "meanwhile")
_QUIRK_TYPES = get_type_hints(Quirks)
_EXPECTED = {
    bool: "true or false",
    int: "a whole number",
    float: "a number",
    float | None: "a number or null",
}


class ScriptError(ValueError):
    """A script cannot be used. The message names the file, the line and the field."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Rule:
    when: re.Pattern[str]
    say: str = ""
    call: str | None = None
    args: Mapping[str, Any] = field(default_factory=dict)
    then: Mapping[str, str] = field(default_factory=dict)
    meanwhile: str = ""


@dataclass(frozen=True, slots=True)
class Script:
    rules: tuple[Rule, ...] = ()
    otherwise: str | None = None
    quirks: Quirks = field(default_factory=Quirks)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> "Script":
        try:
            with Path(path).open("rb") as file:
                data = file.read(MAX_BYTES + 1)
            if len(data) > MAX_BYTES:
                raise ScriptError(f"{path}: a script may be at most {MAX_BYTES:,} bytes")
            root = yaml.compose(data, yaml.SafeLoader)
            return cls() if root is None else _Reader(str(path)).script(root)
        except OSError as error:
            raise ScriptError(f"{path}: {error.strerror}") from None
        except yaml.MarkedYAMLError as error:
            line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
            problem = ", ".join(filter(None, (error.context, error.problem)))
            if error.problem_mark and "\xa0" in (error.problem_mark.buffer or ""):
                problem += "; the file has no-break spaces, which YAML does not take for spaces"
            raise ScriptError(f"{path}{line}: not valid YAML: {problem}") from None
        except yaml.reader.ReaderError as error:
            raise ScriptError(
                f"{path}: {error.reason} at position {error.position}; save the file as UTF-8"
            ) from None
        except RecursionError:
            raise ScriptError(f"{path}: values are nested too deeply") from None


class _Reader:
    """Walks YAML's nodes, which know their lines and have not yet turned `no` into False."""

    def __init__(self, path: str) -> None:
        self._path = path
        self._values = 0

    def script(self, root: yaml.Node) -> Script:
        fields = self._mapping(root, "", allowed=("rules", "otherwise", "quirks"))
        rules = []
        if (node := fields.get("rules")) and node.tag != _NULL:
            if not isinstance(node, yaml.SequenceNode):
                raise self._error(node, "rules", "expected a list; start each rule with '- when:'")
            rules = [self._rule(item, f"rules[{i}]") for i, item in enumerate(node.value)]
        otherwise = self._text(fields["otherwise"], "otherwise") if "otherwise" in fields else None
        return Script(tuple(rules), otherwise, self._quirks(fields.get("quirks")))

    def _quirks(self, root: yaml.Node | None) -> Quirks:
        quirks = Quirks()
        if root is None or root.tag == _NULL:
            return quirks
        for name, node in self._mapping(root, "quirks", allowed=_QUIRK_TYPES).items():
            where, kind = f"quirks.{name}", _QUIRK_TYPES[name]
            text = self._text(node, where)
            choices = get_args(kind) if get_origin(kind) is Literal else ()
            try:
                if choices:
                    value = msgspec.convert(text, kind)
                elif kind == str | None:
                    value = None if node.tag == _NULL else text
                else:
                    value = msgspec.json.decode(text.lower(), type=kind)
            except msgspec.DecodeError:
                expected = ", ".join(choices) or _EXPECTED[kind]
                raise self._error(node, where, f"expected {expected}") from None
            try:
                quirks = replace(quirks, **{name: value})
            except ValueError as error:
                raise self._error(node, where, str(error).removeprefix(f"{name} ")) from None
        return quirks

    def _rule(self, node: yaml.Node, where: str) -> Rule:
        fields = self._mapping(node, where, allowed=_RULE_FIELDS)
        if "when" not in fields:
            raise self._error(node, where, "a rule needs 'when'")
        if "say" not in fields and "call" not in fields:
            raise self._error(node, where, "a rule needs 'say' or 'call'")
        for name in ("args", "then", "meanwhile"):
            if name in fields and "call" not in fields:
                raise self._error(fields[name], f"{where}.{name}", "has no use without 'call'")
        try:
            when = re.compile(self._text(fields["when"], f"{where}.when"), re.IGNORECASE)
        except (re.error, OverflowError) as error:
            problem = f"not a regular expression: {error}"
            raise self._error(fields["when"], f"{where}.when", problem) from None

        def entries(name: str) -> dict[str, yaml.Node]:
            return self._mapping(fields[name], f"{where}.{name}") if name in fields else {}

        def line(name: str) -> str:
            return self._template(fields[name], f"{where}.{name}", when) if name in fields else ""

        return Rule(
            when=when,
            say=line("say"),
            call=self._text(fields["call"], f"{where}.call") if "call" in fields else None,
            args={k: self._value(v, f"{where}.args.{k}", when) for k, v in entries("args").items()},
            then={k: self._text(v, f"{where}.then.{k}") for k, v in entries("then").items()},
            meanwhile=line("meanwhile"),
        )

    def _value(self, node: yaml.Node, where: str, when: re.Pattern[str]) -> Any:
        self._values += 1
        if self._values > _MAX_VALUES:
            raise self._error(node, where, "aliases expand to too many values")
        if isinstance(node, yaml.SequenceNode):
            return [self._value(item, f"{where}[{i}]", when) for i, item in enumerate(node.value)]
        if isinstance(node, yaml.MappingNode):
            items = self._mapping(node, where).items()
            return {key: self._value(item, f"{where}.{key}", when) for key, item in items}
        if node.tag == _NULL:
            return None
        if not node.tag.endswith(":str"):
            # Only JSON's spellings count: YAML would read 10:30 as 630 and 0123 as 83.
            try:
                return msgspec.json.decode(node.value.lower())
            except msgspec.DecodeError:
                pass
        return self._template(node, where, when) if node.value else ""

    def _template(self, node: yaml.Node, where: str, when: re.Pattern[str]) -> str:
        text = self._text(node, where)
        for name in PLACEHOLDER.findall(text):
            if name not in when.groupindex:
                raise self._error(node, where, f"{{{name}}} is not a named group of 'when'")
        return text

    def _text(self, node: yaml.Node, where: str) -> str:
        if not isinstance(node, yaml.ScalarNode):
            raise self._error(node, where, "expected text; quote it if it starts with { or [")
        if not node.value:
            raise self._error(node, where, "is empty")
        if "\b" in node.value:
            problem = "holds a control character; write \\b inside single quotes, not double"
            raise self._error(node, where, problem)
        return str(node.value)

    def _mapping(
        self, node: yaml.Node, where: str, *, allowed: Collection[str] = ()
    ) -> dict[str, yaml.Node]:
        if not isinstance(node, yaml.MappingNode):
            raise self._error(node, where, "expected 'name: value' pairs")
        fields = {}
        for key, value in node.value:
            name = self._text(key, where)
            place = f"{where}.{name}" if where else name
            if name in fields:
                raise self._error(key, place, "appears twice")
            if allowed and name not in allowed:
                raise self._error(key, place, f"unknown field; expected {', '.join(allowed)}")
            if value.tag == _NULL and not value.value and node.flow_style:
                raise self._error(key, where, f'put quotes around "{{{name}}}"')
            fields[name] = value
        return fields

    def _error(self, node: yaml.Node, where: str, problem: str) -> ScriptError:
        place = f"{self._path}, line {node.start_mark.line + 1}"
        return ScriptError(": ".join(filter(None, (place, where, problem))))
