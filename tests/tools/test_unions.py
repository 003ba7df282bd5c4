"""Arguments inside unions, and validators that read their siblings."""

import uuid
from dataclasses import replace
from types import SimpleNamespace
from typing import Annotated, Literal

import pytest
from pydantic import AfterValidator, AliasChoices, BaseModel, ConfigDict, Field

from meantime import Caller, Context, InvalidArgument, Risk, tool
from meantime.engine.writes import proposals
from meantime.tools.toolbox import Toolbox
from tests.tools.test_schemas import defined, taking


class Gas(BaseModel):
    kind: Literal["gas"] = "gas"
    meter: str = "main"
    units: int = 0


class Water(BaseModel):
    kind: Literal["water"] = "water"
    litres: int = Field(0, validation_alias=AliasChoices("litres", "liters"))


class Open(BaseModel):
    model_config = ConfigDict(extra="allow")
    name: str


class Stamped(BaseModel):
    id: uuid.UUID = Field(default_factory=uuid.uuid4)


Reading = Annotated[Gas | Water, Field(discriminator="kind")]


def validated(hint, value):
    return defined(taking(hint)).signature.validate({"value": value}).value


@pytest.mark.parametrize(
    ("hint", "value", "complaint"),
    [
        (list[Reading], [{"kind": "gas", "unit": 5}], "no argument value.unit"),
        (list[Reading], [{"kind": "gas", "unit": 5, "meter": 7}], "no argument value.unit"),
        (Reading | None, {"kind": "gas", "litres": 5}, "no argument value.litres"),
        (Gas | Water, {"units": 1, "litres": 5}, "does not go with"),
        (Gas | Water, {"units": "many"}, "value.units is not valid"),
        (list[Gas] | str, [{"unit": 5}], "no argument value.unit"),
        (tuple[Gas, int], [{"unit": 5}, 1], "no argument value.unit"),
        (Stamped | int, {"di": 5}, "no argument value.di"),
    ],
)
def test_what_would_be_dropped_is_refused(hint, value, complaint):
    with pytest.raises(InvalidArgument, match=complaint) as refusal:
        validated(hint, value)
    assert refusal.value.reason_code == "unknown_argument" and refusal.value.valid_options


@pytest.mark.parametrize(
    ("hint", "value", "expected"),
    [
        (list[Reading], [{"kind": "gas", "meter": 7, "units": None}], [Gas(meter="7")]),
        (list[str] | str, [7, 8.0], ["7", "8"]),
        (list[Reading | int | str], [{"kind": "gas", "meter": 7}, 7], [Gas(meter="7"), 7]),
    ],
)
def test_numeric_ids_and_nulls_are_forgiven(hint, value, expected):
    assert validated(hint, value) == expected


@pytest.mark.parametrize(
    ("hint", "value", "expected"),
    [
        (int | str, 7, 7),
        (int | str, "7", "7"),
        (Gas | Water, {"litres": 0}, Water()),
        (Gas | Water, {"litres": None}, Gas()),
        (Reading, {"kind": "gas", "litres": None}, Gas()),
        (Reading, {"kind": "water", "liters": 5}, Water(litres=5)),
        (Open | int, {"name": "a", "more": 1}, Open(name="a", more=1)),
    ],
)
def test_what_loses_nothing_keeps_its_meaning(hint, value, expected):
    assert validated(hint, value) == expected


def test_a_discriminator_is_declared_required_without_changing_what_writes_are_bound_to():
    toolbox = Toolbox.of([taking(list[Reading])])
    sent, bound = (
        schema["properties"]["value"]["items"]["anyOf"]
        for schema in (
            toolbox.declarations("per_tool")["example"].parameters,
            toolbox["example"].signature.parameters,
        )
    )
    assert [member["required"] for member in sent] == [["kind"], ["kind"]]
    assert "default" not in sent[0]["properties"]["kind"]
    assert not any("required" in member for member in bound)


async def test_a_stored_write_with_a_dropped_key_runs_as_it_was_agreed_to():
    @tool(Risk.WRITE_LOW_RISK)
    async def submit(reading: Reading): ...

    given, agreed = {"reading": {"kind": "gas", "unit": 5}}, SimpleNamespace(reading=Gas())
    op = await proposals.draft(None, defined(submit), Context(Caller("c")), given, agreed, "en")
    assert proposals.stored_arguments(defined(submit), op) == agreed
    assert proposals.stored_arguments(defined(submit), replace(op, given={})) is None


def test_a_validator_sees_earlier_arguments_by_name():
    def after_start(end, info):
        if end <= info.data["start"] or info.data["model_dump_day"] != 1:
            raise InvalidArgument("The end must follow the start.")
        return end

    @tool(Risk.READ_FAST)
    def span(
        start: int, model_dump_day: int, copy: int, end: Annotated[int, AfterValidator(after_start)]
    ): ...

    given = {"start": 1, "model_dump_day": 1, "copy": 3, "end": 2}
    assert vars(defined(span).signature.validate(given)) == given
    with pytest.raises(InvalidArgument, match="must follow"):
        defined(span).signature.validate(given | {"end": 1})
