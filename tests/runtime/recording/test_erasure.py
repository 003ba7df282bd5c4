"""`meantime audit erase --recordings`."""

import asyncio
import json
from pathlib import Path

import pytest
from typer.testing import CliRunner

from meantime import Caller, Context, Risk, tool
from meantime.cli import app
from tests.harness import call
from tests.support.writes import TWENTY

pytestmark = [pytest.mark.slow, pytest.mark.looptime]
ADA = Caller("ada", tenant="shop")


@tool(Risk.READ_FAST, anonymous=True)
async def sign_in(ctx: Context) -> None:
    """Checks who is calling."""
    ctx.identify(ADA)


async def rings(caller, bank, *asks, folder="calls", **options):
    """Returns the recording."""
    refund = bank.tool(confirm=False, **options)
    async with call(sign_in, refund, caller=caller, record=folder) as line:
        for name in asks:
            await line.ask(name, **(TWENTY if name == "refund" else {}))
        await asyncio.sleep(6)
    return next(path for path in files(folder) if line.conversation.id in path.name)


def erase(*options):
    return CliRunner().invoke(app, ["audit", "erase", "ada", "--tenant=shop", "--as=op", *options])


def files(folder="calls"):
    return {path for path in Path(folder).rglob("*") if path.is_file()}


async def test_a_callers_recordings_go_however_they_were_known_and_no_others(bank):
    await rings(ADA, bank, folder="calls/2026/march")
    await rings(Caller(None), bank, "sign_in")
    # The first release did not note a sign-in, so only the ledger knows whose this is.
    old = await rings(Caller(None), bank, "sign_in", "refund")
    lines = old.read_text().splitlines(keepends=True)
    old.write_text("".join(x for x in lines if json.loads(x).get("kind") != "identified"))
    others = {await rings(who, bank) for who in (Caller("ada"), Caller("bo", tenant="shop"))}
    (notes := Path("calls/notes.txt")).write_text("ada")
    done = erase("--recordings", "calls")
    assert done.exit_code == 0 and "Deleted 3 recordings" in done.stdout
    assert files() == {*others, notes}


async def test_without_the_folder_it_says_that_recordings_remain(bank):
    kept = await rings(ADA, bank, "refund")
    assert "recordings of their calls remain" in erase().stdout and kept.exists()
    assert "Deleted 1 recordings" in erase("--recordings", "calls").stdout


async def test_nothing_is_erased_if_the_folder_is_wrong_or_the_ledger_refuses(bank, admin):
    bank.faults = ["lose the reply"]
    kept = await rings(ADA, bank, "refund")
    assert "no folder of recordings at cals" in str(erase("--recordings", "cals").exception)
    assert "not finished" in str(erase("--recordings", "calls").exception)
    assert kept.exists() and "erased" not in [entry["event"] for entry in admin.export(None)]


async def test_what_may_be_theirs_and_could_not_be_deleted_is_named(bank, tmp_path):
    elsewhere = await rings(ADA, bank, folder="archive")
    await rings(ADA, bank)
    (tmp_path / "calls/link.jsonl").symlink_to(elsewhere.absolute())
    (tmp_path / "calls/damaged.jsonl").write_text('{"format": "meantime-rec')
    (tmp_path / "calls/empty.jsonl").touch()
    done = erase("--recordings", "calls")
    assert done.exit_code == 1 and "Deleted 1 recordings" in done.stdout
    assert "damaged.jsonl" in done.stderr and elsewhere.name in done.stderr
    assert "empty" not in done.stderr and elsewhere.exists()
