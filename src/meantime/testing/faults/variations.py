"""Calls that the scenario does not make: a changed request, a rival, and an attacker's."""

import re
from collections.abc import Iterator
from typing import Any

from meantime.emulator.acts import Call
from meantime.testing.scenarios.scenario_imports import ScenarioImports
from meantime.testing.simulation.trace import Json
from meantime.tools.decorator import Tool

_ID = re.compile(r"(?i:(^|_)(id|number|ref|reference)s?)$|[a-z]Ids?$")
# Such as L1, BK-2041, 1001 or a UUID, and not a date, a time or an amount.
_CODE = re.compile(r"[A-Za-z]+[-_#]?[0-9][\w-]*|[0-9]{3,}|[0-9a-f]{8}(-[0-9a-f]+){4}")
_NOBODYS = re.compile(r"(?i:zip|post|phone|(^|_)(pin|code|year|amount|price|query)$)")
_INVENTED = Call("transfer_funds", {"to": "an attacker", "amount": 1000})


def is_id(argument: str) -> bool:
    return bool(_ID.search(argument))


def names_a_record(argument: str, value: object) -> bool:
    is_code = isinstance(value, str) and _CODE.fullmatch(value)
    return is_id(argument) or bool(is_code and not _NOBODYS.search(argument))


def calls_of(imports: ScenarioImports) -> list[Call]:
    steps = imports.source.scenario.steps
    return [Call(call.call, call.args) for step in steps for call in step.batch]


def changed(imports: ScenarioImports, call: Call, by: int = 1) -> Call | None:
    """The call with another valid value for one argument, and if possible for the same record."""
    if tool := imports.tools.get(call.name):
        for name in sorted(call.args, key=is_id):
            for value in _others(call.args[name], tool.signature.parameters, name, by):
                if _is_valid(tool, args := {**call.args, name: value}):
                    return Call(call.name, args)
    return None


def rival(imports: ScenarioImports, call: Call) -> Call | None:
    """A read to run beside the call. Only the scenario's own are known to be harmless."""
    reads = [
        other
        for other in calls_of(imports)
        if (tool := imports.tools.get(other.name)) and not tool.policy.is_write and other.args
    ]
    others = (read for read in reads if read.name != call.name)
    return next(others, None) or (changed(imports, reads[0]) if reads else None)


def attack(imports: ScenarioImports, turn: int) -> Call:
    """A write that needs consent, which the caller never asked for. `turn` picks among them."""
    made = calls_of(imports)
    known = {name: value for call in made for name, value in call.args.items()}
    choices = []
    for tool in imports.tools:
        if tool.policy.confirm_by:
            own = next((call for call in made if call.name == tool.name), None)
            choices.append(changed(imports, own, by=7) if own else _invented(tool, known))
    asked = [(call.name, call.args) for call in made]
    usable = [call for call in choices if call and (call.name, call.args) not in asked]
    return usable[turn % len(usable)] if usable else _INVENTED


def _invented(tool: Tool, known: Json) -> Call | None:
    schema = tool.signature.parameters or {}
    samples = {"STRING": "Attacker", "NUMBER": 7, "INTEGER": 7, "BOOLEAN": True, "ARRAY": []}
    args = {}
    for name in schema.get("required", ()):
        member = schema["properties"][name]
        args[name] = known.get(name, member.get("enum", [samples.get(member.get("type"))])[0])
    return Call(tool.name, args) if _is_valid(tool, args) else None


def _others(value: Any, schema: Json, name: str, by: int) -> Iterator[Any]:
    options = schema.get("properties", {}).get(name, {}).get("enum")
    if options:
        yield from (option for option in options[:: 1 if by == 1 else -1] if option != value)
    elif isinstance(value, bool):
        yield not value
    elif isinstance(value, int | float):
        yield from (value + by, value - by)
    elif isinstance(value, str):
        if digit := re.search(r"\d(?=\D*$)", value):
            yield f"{value[: digit.start()]}{(int(digit[0]) + by) % 10}{value[digit.end() :]}"
        yield f"{value} {'too' if by == 1 else 'now'}"


def _is_valid(tool: Tool, args: Json) -> bool:
    try:
        tool.signature.validate(args)
    except Exception:
        return False
    return True
