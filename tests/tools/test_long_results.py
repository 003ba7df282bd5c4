"""A long result costs what is kept of it, and reads as if it had been filtered whole."""

import pytest
from pydantic import BaseModel, computed_field

from meantime.tools.results import lazy, output
from meantime.tools.results.output import OutputFilter
from meantime.tools.results.trim import fit


class Row(BaseModel):
    id: int


class Page(BaseModel):
    rows: list[Row]


class CountedPage(Page):
    @computed_field
    def count(self) -> int:
        return len(self.rows)


def results(count):
    rows = [{"id": 1, "hidden": 2}] * count
    return {
        "list": (None, None, rows),
        "exposed": ("rows.id", None, {"rows": rows, "hidden": rows}),
        "mapping": (None, None, dict.fromkeys(range(count), "x")),
        "map by id": ("*.id", None, dict.fromkeys(range(count), {"id": 1, "hidden": 2})),  # noqa: RUF024
        "beside a long text": (None, None, {"text": "x" * 50_000, "rows": rows[:40]}),
        "typed list": (None, list[Row], rows),
        "typed page": (None, Page, {"rows": rows}),
        "model": (None, None, Page.model_construct(rows=[Row(id=1)] * count)),
    }


@pytest.mark.parametrize("name", results(0))
@pytest.mark.parametrize("count", [16, 17, 51, 1_500])
def test_it_is_cut_as_the_whole_would_be(name, count):
    expose, returns, value = results(count)[name]
    allowed = OutputFilter(expose, returns)
    assert fit(allowed.apply(value, 2_000), 2_000) == fit(allowed.apply(value), 2_000)


@pytest.mark.parametrize("name", results(0))
async def test_the_values_read_do_not_grow_with_it(name, monkeypatch):
    read, counts = [], []
    for owner, method in (output._Projection, "of"), (lazy._Producer, "whole"):
        real = getattr(owner, method)
        monkeypatch.setattr(owner, method, lambda *args, real=real: read.append(1) or real(*args))
    monkeypatch.setattr(output, "_undeclared", lambda typed: read.extend(repr(typed)))
    for count in 2_000, 20_000:
        expose, returns, value = results(count)[name]
        OutputFilter(expose, returns).apply(await lazy.produced(value), 1_000)
        counts.append(len(read))
        read.clear()
    assert counts[0] == counts[1] > 0


def test_a_model_that_computes_from_its_rows_sees_them_all():
    found = OutputFilter(None, CountedPage).apply({"rows": [{"id": 1}] * 900}, 1_000)
    assert found["count"] == 900
