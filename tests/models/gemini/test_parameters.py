"""What is sent for a tool's parameters avoids the forms that Google is reported to refuse."""

from typing import Annotated, Literal

import pytest
from pydantic import BaseModel, Field

from meantime import Risk, tool
from meantime.models.gemini.parameters import respelled
from meantime.tools.toolbox import Toolbox
from tests.harness import call


class Line(BaseModel):
    sizes: list[Literal["", "é"] | int | None]


@tool(Risk.READ_FAST)
async def find(
    shelf: Literal["", "top"],
    code: Annotated[int | str | None, Field(description="The code.")] = 5,
    line: Line | None = None,
):
    return {"shelf": shelf, "code": code}


def test_what_stood_beside_a_union_moves_into_its_members():
    compiled = Toolbox.of([find])["find"].signature.parameters
    sent = respelled(compiled)["properties"]
    said = {"nullable": True, "description": "The code. Default: 5."}
    assert sent["code"] == {"anyOf": [{"type": "INTEGER"} | said, {"type": "STRING"} | said]}
    assert sent["shelf"] == {"type": "STRING", "description": 'One of: "", "top".'}
    assert compiled["properties"]["shelf"]["enum"] == ["", "top"], "bindings are made from this"


def test_nested_unions_are_flattened_and_limits_go_to_the_types_that_they_fit():
    inner = {"anyOf": [{"type": "INTEGER"}, {"type": "BOOLEAN"}], "minimum": 1}
    assert respelled({"anyOf": [inner, {"type": "STRING"}], "maxLength": 3}) == {
        "anyOf": [
            {"type": "INTEGER", "minimum": 1},
            {"type": "BOOLEAN"},
            {"type": "STRING", "maxLength": 3},
        ]
    }


@pytest.mark.looptime
async def test_setup_succeeds_and_the_empty_choice_can_still_be_made():
    async with call(find) as line:
        assert (await line.ask("find", shelf="", code="A"))["result"] == {"shelf": "", "code": "A"}
        assert (await line.ask("find", shelf="low"))["valid_options"] == ["", "top"]
