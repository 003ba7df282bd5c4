"""Tools that return the payloads which Google's migration guide recommends."""

import asyncio
import dataclasses
import enum
import json

import pytest
from pydantic import BaseModel

from meantime import Risk, tool
from tests.engine.test_outcomes import giving, outcome_of
from tests.harness import call
from tests.support.writes import TWENTY, statuses

pytestmark = pytest.mark.looptime

FULL = {"status": "no_availability", "retryable": False, "message": "Nothing is free."}
NOTHING = {"status": "no_results", "retryable": False, "message": "Nothing is free."}
NARROW = {"status": "no_results_in_range", "retryable": True, "retry_hint": "Try June."}
WRONG = {"status": "invalid_argument", "retryable": False, "valid_options": ["Dr. Chen"]}


@pytest.mark.parametrize(
    ("payload", "expected"),
    [
        (NOTHING, NOTHING),
        (NARROW, NARROW),
        ({"status": "no_results"}, {"status": "no_results", "retryable": False}),
        (FULL | {"retryable": True}, {"status": "no_results_in_range", "retryable": True}),
        (
            FULL | {"results": [], "suggested_next_step": "offer_waitlist"},
            NOTHING | {"suggested_next_step": "offer_waitlist"},
        ),
        (FULL | {"nearby": ["Leeds"]}, NOTHING | {"result": {"nearby": ["Leeds"]}}),
        (WRONG | {"reason": "no_such_provider"}, WRONG | {"reason_code": "no_such_provider"}),
        (WRONG | {"reason_code": "unknown"}, WRONG | {"reason_code": "unknown"}),
        (
            {"status": "EXHAUSTED", "retryable": False, "guidance": "Stop.", "search_scope": "All"},
            {"status": "no_results", "message": "Stop.", "search_scope": "All"},
        ),
    ],
)
async def test_the_payload_becomes_the_outcome(payload, expected):
    outcome = await outcome_of(payload)
    assert {key: outcome.get(key) for key in expected} == expected
    assert outcome.get("result") == expected.get("result")


@pytest.mark.parametrize(
    "record",
    [
        {"status": "shipped", "retryable": False},
        {"voucher": "V1", "status": "EXHAUSTED"},
        {"status": ["no_results"]},
        [NOTHING],
    ],
)
async def test_a_business_status_stays_data(record):
    outcome = await outcome_of(record)
    assert (outcome["status"], outcome["result"]) == ("ok", record)


@pytest.mark.parametrize(("payload", "allowed"), [(FULL, 1), (WRONG, 1), (NARROW, 2)])
async def test_the_sweep_guard_applies(payload, allowed):
    runs = []
    async with call(giving(payload, runs=runs)) as line:
        told = [(await line.ask("search", q=str(n)))["status"] for n in range(6)]
    assert len(runs) == allowed and set(told[allowed:]) == {"call_limit"}


async def test_the_status_counts_but_hidden_words_stay_hidden():
    outcome = await outcome_of(FULL | {"card": "4111"}, expose=["slots"])
    assert outcome["status"] == "no_results"
    assert "free" not in json.dumps(outcome) and "4111" not in json.dumps(outcome)
    assert (await outcome_of(FULL, expose=["message"]))["message"] == "Nothing is free."


class Status(enum.Enum):
    FULL = "no_availability"


class Typed(BaseModel):
    status: Status = Status.FULL
    retryable: bool = False
    message: str = "Nothing is free."


class Slots(BaseModel):
    slots: list[str]


Plain = dataclasses.make_dataclass("Plain", FULL)


@pytest.mark.parametrize(
    ("returns", "value", "worded"),
    [(Typed, Typed(), True), (Plain, Plain(**FULL), True), (Slots, FULL, False)],
)
async def test_typed_results(returns, value, worded):
    @tool(Risk.READ_SLOW)
    async def search() -> returns:
        return value

    async with call(search) as line:
        outcome = await line.ask("search")
    assert (outcome["status"], outcome["message"] == FULL["message"]) == ("no_results", worded)


@pytest.mark.parametrize(
    "payload", [FULL, *(pytest.param(p, marks=pytest.mark.slow) for p in (WRONG, NARROW))]
)
async def test_a_write_is_called_neither_done_nor_failed_and_does_not_run_again(payload, caplog):
    runs = []

    @tool(Risk.WRITE_LOW_RISK, confirm=False, expose=["receipt"])
    async def book(order_id: str, amount: int):
        runs.append(order_id)
        return payload

    async with call(book) as line:
        for _ in range(2):
            assert (await line.ask("book", **TWENTY))["status"] == "unknown"
            await line.model.caller_says("Try again.")
    assert runs == ["A17"] and "Raise NoResults or InvalidArgument" in caplog.text


@pytest.mark.slow
async def test_a_reconcile_that_returns_no_results_does_not_make_the_write_done():
    asked = []

    async def find(ctx, args):
        asked.append(args)
        return NOTHING

    @tool(Risk.WRITE_LOW_RISK, confirm=False, reconcile=find)
    async def book():
        raise ConnectionError

    async with call(book) as line:
        await line.ask("book")
        await asyncio.sleep(20)
    assert asked and statuses(line)[-1] == "unknown"
