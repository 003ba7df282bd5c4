"""`expose` on maps keyed by id, and paths that match nothing."""

import pytest
from pydantic import BaseModel

from meantime import ConfigError
from meantime.tools.results.output import OutputFilter
from tests.engine.test_outcomes import giving, outcome_of
from tests.harness import call

VARIANTS = {"a1": {"price": 5, "cost": 3}, "b2": {"price": 7, "cost": 4}}
PRICES = {"a1": {"price": 5}, "b2": {"price": 7}}


class Product(BaseModel):
    variants: dict[str, dict[str, int]]


@pytest.mark.parametrize(
    ("paths", "value", "expected"),
    [
        (["variants.*.price"], {"variants": VARIANTS, "x": 1}, {"variants": PRICES}),
        (["variants.*.price"], Product(variants=VARIANTS), {"variants": PRICES}),
        (["*.price"], VARIANTS | {"card": "4111"}, PRICES),
        (["*.*.price"], {7: VARIANTS}, {"7": PRICES}),
        (["*.price", "a1.cost"], VARIANTS, PRICES | {"a1": VARIANTS["a1"]}),
    ],
)
def test_a_star_stands_for_every_key(paths, value, expected):
    assert OutputFilter(paths, None).apply(value) == expected


@pytest.mark.parametrize("path", ["*", "variants.*", "var*.price", "a.**.b", "a..b", "a[0].b", ""])
def test_other_patterns_are_refused(path):
    with pytest.raises(ConfigError):
        OutputFilter([path], None)


@pytest.mark.looptime
async def test_a_large_map_is_cut_and_says_so():
    value = {"variants": {f"v{n}": {"price": n, "cost": 1} for n in range(3_000)}}
    outcome = await outcome_of(value, expose=["variants.*.price"])
    assert outcome["result"]["variants"]["v1"] == {"price": 1}
    assert "3000" in str(outcome["truncated"]).replace(",", "")


@pytest.mark.looptime
async def test_a_path_that_matches_nothing_is_named_once(caplog):
    usual = {"variants": VARIANTS, "name": "Bell", "parts": [], "maker": None}
    paths = ["name", "note", "variants.price", "parts.name", "maker.name"]
    async with call(giving(usual | {"note": "New"}, usual, expose=paths)) as line:
        for query in "ab":
            await line.ask("search", q=query)
    [warning] = [record.getMessage() for record in caplog.records if "expose" in record.msg]
    assert "search" in warning and [path for path in paths if path in warning] == ["variants.price"]


@pytest.mark.looptime
async def test_what_the_list_hides_is_not_reported_as_nothing_found():
    outcome = await outcome_of({"variants": VARIANTS}, expose=["variants.price"])
    assert outcome["status"] == "ok" and "None of its details" in outcome["message"]
    outcome = await outcome_of({"variants": {}, "query": "x"}, expose=["variants.*.price"])
    assert outcome["status"] == "no_results"
