import asyncio
import csv
import io
import json
import re

import pytest

from meantime import Approval, Caller, demo, events
from meantime.emulator import Emulator, Script
from tests.harness import call
from tests.support.writes import TWENTY, Bank


@pytest.mark.slow
async def test_an_operator_approves_and_resolves_from_another_process_during_the_call(run, ledger):
    async def status():
        while (changed := await line.until(events.WriteChanged)).outcome.status == "pending":
            pass
        return changed.outcome.status

    bank = Bank()
    bank.seconds, bank.faults = 0, ["lose the reply"]
    async with call(bank.tool(confirm=False, approval=Approval(role="supervisor"))) as line:
        await line.ask("refund", **TWENTY)
        listed = await run("approvals", "list")
        key = re.search(r"^(\w{12}) .*refund.*0 of 1 supervisor", listed.out, re.MULTILINE)[1]

        refused = await run("approvals", "approve", key, "--as", "operator-1")
        assert (refused.code, refused.err.count("\n")) == (1, 1)
        approval = run("approvals", "approve", key, "--as", "operator-1", "--role", "supervisor")
        assert (await asyncio.gather(status(), approval))[0] == "unknown"

        (unknown,) = json.loads(
            (await run("writes", "list", "--state", "unknown", "--format", "json")).out
        )
        assert (unknown["id"], unknown["approvers"]) == (bank.keys[0], ["operator-1"])
        resolution = run("writes", "resolve", key, "succeeded", "--as", "operator-2")
        assert (await asyncio.gather(status(), resolution))[0] == "ok"
    assert (await run("writes", "resolve", key, "told", "--as", "operator-2")).code == 0
    assert (await run("writes", "list", "--undelivered")).out == "None.\n"


@pytest.mark.slow
async def test_exports_and_tables_keep_a_callers_text_as_text(run):
    bank = Bank()
    bank.seconds = 0
    caller = Caller("=HYPERLINK(1);@SUM(2)\n+3\x1b[2J", tenant=" -4")
    async with call(bank.tool(confirm=False), caller=caller) as line:
        await line.ask("refund", order_id='[red]",=é', amount=1)
    rows = list(csv.DictReader(io.StringIO((await run("audit", "export", "--format", "csv")).out)))
    assert (rows[0]["caller"], rows[0]["tenant"]) == ("'=HYPERLINK(1);'@SUM(2)\n'+3\x1b[2J", "' -4")
    lines = [json.loads(line) for line in (await run("audit", "export")).out.splitlines()]
    assert len(lines) == len(rows) and lines[0]["caller"] == caller.id
    table = (await run("writes", "list")).out
    assert "[red]" in table and "\x1b" not in table

    missed = await run("audit", "erase", "--as", "operator-1", "--", caller.id)
    assert "Erased 0 writes" in missed.out and "--tenant" in missed.err
    erased = await run(
        "audit", "erase", "--as", "operator-1", "--tenant", caller.tenant, "--", caller.id
    )
    assert "Erased 1 writes" in erased.out and not erased.err
    assert json.loads((await run("audit", "verify", "--format", "json")).out)["ok"] is True


async def test_a_mistyped_ledger_is_not_created(run, tmp_path):
    done = await run("approvals", "list", "--ledger", "sqlite:///typo.db")
    assert done.code == 1 and "no ledger at" in done.err
    assert not (tmp_path / "typo.db").exists()


@pytest.mark.slow
async def test_call_lets_you_confirm(run):
    async with Emulator(Script.load(demo._SCRIPT), speed=20) as emulator:
        environment = {"GOOGLE_GEMINI_BASE_URL": emulator.base_url, "GEMINI_API_KEY": "dummy"}
        typed = "/confirm\nRefund 5 dollars\n/decline\nRefund 20 dollars\n/confirm\n"
        done = await run("call", stdin=typed, **environment)
    assert "nothing to confirm" in done.err
    assert re.findall(r"I have refunded (\d+)", done.out) == ["20"]
