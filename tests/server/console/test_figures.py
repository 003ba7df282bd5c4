import asyncio
import json
import math
import random
from contextlib import closing

import pytest

from meantime import Approval, Context, InvalidArgument, Risk, tool
from meantime.cli.commands.report import report as report_command
from meantime.ledger import figures
from meantime.ledger.database import Database
from tests.server.console.support import ask, call, console, finished_call, get, hang_up, operator
from tests.server.support import eventually, served

NOON = 20_000 * figures.DAY + 12 * figures.HOUR


def test_steps_percentiles_and_peaks_match_the_samples(ledger, monkeypatch):
    monkeypatch.setattr(Database, "now", lambda self, db: NOON + 60)
    chance = random.Random(1)
    samples = [chance.lognormvariate(0, 1) for _ in range(480)]
    with closing(Database(ledger)) as database:
        database.open()
        for hours_ago in range(48):
            some = samples[hours_ago * 10 :][:10]
            groups = {
                "sums": {"conversations": 1},
                "peaks": {"peak_parallel": hours_ago},
                "latency": figures.buckets(some),
            }
            with database.writing() as db:
                figures.add(database, db, [("", NOON - hours_ago * figures.HOUR, {"": groups})])
        day, days = (figures.report(database, tenant="", days=n) for n in (1, 3))

    assert [step.peak_parallel for step in day.steps] == list(range(23, -1, -1))
    assert [step.conversations for step in days.steps] == [11, 24, 13]
    assert (day.totals.conversations, days.totals.peak_parallel) == (24, 47)
    for share, reported in ((0.5, days.totals.latency_p50), (0.95, days.totals.latency_p95)):
        assert reported == pytest.approx(sorted(samples)[math.ceil(share * 480) - 1], rel=0.05)


async def test_each_tool_has_its_own_figures():
    @tool(Risk.READ_FAST, timeout=0.05, retries=1)
    async def stock(ctx: Context, item: str):
        await asyncio.sleep(9 if item == "slow" else 0)
        ctx.business_result("in_stock")
        return 3

    @tool(Risk.READ_FAST)
    async def hours():
        return "Nine to five"

    async with served(stock, hours) as site:
        site.http.headers.update(operator())
        for calls in ([{"item": "bell"}, {"item": "slow"}], [{"item": "bell"}, {"item": "tyre"}]):
            browser = await call(site)
            await ask(browser, "hours")
            for arguments in calls:
                await ask(browser, "stock", **arguments)
            await hang_up(browser)
        report = await get(site, "report", tool="stock")

    expected = {"calls": 4, "success_rate": 0.75, "timeout_rate": 0.25, "conversations": 2}
    assert expected.items() <= report["tools"]["stock"].items()
    assert report["tools"]["hours"]["success_rate"] == 1
    assert (report["totals"]["calls"], report["totals"]["business_results"]) == (6, {"in_stock": 3})
    assert sum(step["calls"] for step in report["steps"]) == 4


@pytest.mark.parametrize("ends", ["after its call", "in a later call", "as its caller hangs up"])
async def test_each_write_is_counted_once_whenever_it_ends(ledger, ends):
    gate, paid = asyncio.Event(), []
    approval = Approval(when=lambda ctx, args: args.amount > 100)

    @tool(Risk.WRITE_LOW_RISK, approval=approval)
    async def refund(ctx: Context, amount: int):
        if amount == 40:
            raise InvalidArgument("Not that much.")
        if amount == 150:
            paid.append("started")
            await gate.wait()
        ctx.business_result("refunded")

    async def answer(amount, accept, status):
        key = (await ask(browser, "refund", amount=amount))["operation_id"]
        await browser.send("confirm", operation_id=key, accept=accept)
        await browser.until("write_changed", operation_id=key, status=status)
        return key

    async def approve():
        (await site.http.post(f"/api/writes/{key}/approve", json={})).raise_for_status()
        await eventually(lambda: paid)

    async with served(refund) as site:
        site.http.headers.update(operator())
        browser = await call(site)
        await answer(20, False, "declined")
        await answer(30, True, "ok")
        await answer(40, True, "invalid_argument")
        key = await answer(150, True, "pending_approval")
        if ends == "as its caller hangs up":
            await approve()
        await hang_up(browser)
        assert (await get(site, "report"))["totals"]["business_results"] == {"refunded": 1}
        if ends == "in a later call":
            browser = await call(site)
            await ask(browser, "refund", amount=150)
        if not paid:
            await approve()
        gate.set()
        while (await get(site, f"writes/{key}"))["state"] != "succeeded":
            pass
        if ends == "in a later call":
            await browser.until("write_changed", status="ok")
            await hang_up(browser)
        report = await get(site, "report")

    expected = {"success_rate": 0.5, "cancellation_rate": 0.25, "business_results": {"refunded": 2}}
    assert expected.items() <= report["tools"]["refund"].items()
    assert expected.items() <= report["totals"].items()


@pytest.mark.slow
async def test_the_report_command_gives_the_consoles_figures(run):
    assert "There is no ledger" in (await run("report")).err
    async with console() as site:
        await finished_call(site)
        await finished_call(site, tenant="south")
        shown = await get(site, "report", days=7)

    as_json = await run("report", "--days", "7", "--tenant", "north", "--format", "json")
    assert json.loads(as_json.out) == shown
    rows = [line.split() for line in (await run("report")).out.splitlines()]
    assert ["order_status", "2"] in [row[:2] for row in rows]
    assert "Did you mean order_status?" in (await run("report", "--tool", "orderstatus")).err


def test_the_report_gives_a_tools_dead_air_as_a_mean_like_the_page(ledger, capsys):
    counts = {"sums": {"conversations": 4, "dead_air": 10.0}}
    with closing(Database(ledger)) as database:
        database.open()
        with database.writing() as db:
            figures.add(database, db, [("", database.now(db), {"": counts, "stock": counts})])
    report_command(ledger=ledger)

    printed = capsys.readouterr().out
    assert "Mean dead air" in printed
    assert ["stock", "-", "-", "2.5s"] in [line.split() for line in printed.splitlines()]
