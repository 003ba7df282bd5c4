"""Operations to and from table rows."""

from dataclasses import fields
from typing import Any

import sqlalchemy as sa
from pydantic_core import to_jsonable_python

from meantime.core.caller import Caller
from meantime.core.writes.operation import Delivery, Operation, Reason, State

_FIELDS = tuple(field.name for field in fields(Operation))


def to_row(op: Operation) -> dict[str, Any]:
    caller = op.caller
    claims = to_jsonable_python(caller.claims, fallback=str, inf_nan_mode="null")
    stored = {"id": caller.id, "roles": sorted(caller.roles), "claims": claims}
    row = {name: getattr(op, name) for name in _FIELDS}
    return row | {"caller": stored, "tenant": caller.tenant}


def differences(old: Operation, new: Operation) -> dict[str, Any]:
    return {name: value for name in _FIELDS if (value := getattr(new, name)) != getattr(old, name)}


def from_row(row: sa.Row[Any]) -> Operation:
    values = row._asdict()
    values["caller"] = Caller(**values["caller"], tenant=values.pop("tenant"))
    values["state"] = State(values["state"])
    values["reason"] = values["reason"] and Reason(values["reason"])
    values["delivery"] = values["delivery"] and Delivery(values["delivery"])
    return Operation(**values)
