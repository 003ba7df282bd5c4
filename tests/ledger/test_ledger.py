import asyncio
import socket
import sqlite3
import sys
from contextlib import closing
from pathlib import Path

import pytest
import sqlalchemy as sa
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory

from meantime import Agent, ConfigError, Engine, Risk, tool
from meantime.ledger import migrations, schema
from meantime.ledger.database import Database
from tests.harness import call
from tests.support.postgres import Postgres
from tests.support.writes import TWENTY, Bank


@tool(Risk.READ_FAST)
async def hours():
    return "nine to five"


def test_the_migrations_build_the_tables_that_the_code_uses(admin):
    with admin._database.reading() as connection:
        options = {
            "version_table": migrations.VERSION_TABLE,
            # The full-text index differs with the database.
            "include_name": lambda name, *_: not (name or "").startswith("meantime_search"),
        }
        context = MigrationContext.configure(connection, opts=options)
        assert compare_metadata(context, schema.metadata) == []
    scripts = ScriptDirectory(str(Path(migrations.__file__).parent))
    assert (
        tuple(script.revision for script in scripts.walk_revisions())[::-1] == migrations.REVISIONS
    )


@pytest.mark.slow
async def test_processes_that_start_at_once_all_open_a_new_ledger(ledger, run):
    script = (
        "import pathlib, time, os, alembic.command\n"
        "from meantime.ledger.database import Database\n"
        "database = Database(None)\n"
        "pathlib.Path(f'ready-{os.getpid()}').touch()\n"
        "while len(list(pathlib.Path().glob('ready-*'))) < 4: time.sleep(0.001)\n"
        "database.open()\n"
    )
    done = await asyncio.gather(*(run("-c", script, program=[sys.executable]) for _ in range(4)))
    assert [(each.code, each.err) for each in done] == [(0, "")] * 4


async def test_a_ledger_from_a_newer_release_is_refused_and_left_untouched(ledger, admin):
    with admin._database.writing() as connection:
        connection.execute(sa.text("UPDATE meantime_version SET version_num = '9999'"))
    admin._database.close()
    before = [file.read_bytes() for file in list_files()]
    with pytest.raises(ConfigError, match="newer release"):
        await Agent("Help.", tools=[Bank().tool()]).__aenter__()
    assert [file.read_bytes() for file in list_files()] == before
    with admin._database.reading() as connection:
        assert connection.scalar(sa.text("SELECT version_num FROM meantime_version")) == "9999"


def list_files():
    return sorted(Path().glob("*.db*"))


def test_sqlite_syncs_every_commit():
    database = Database(None)
    database.open()
    with database.reading() as connection:
        assert connection.scalar(sa.text("PRAGMA synchronous")) == 2
    database.close()


async def test_an_agent_that_only_reads_opens_no_ledger():
    async with Engine([hours]):
        assert list_files() == []
    async with Engine([Bank().tool()]):
        assert Path("meantime.db") in list_files()


@pytest.mark.parametrize(
    "url", ["meantime.db", "mysql://user:hunter2@host/db", "sqlite://ledger.db"]
)
async def test_a_wrong_url_is_refused_without_quoting_it(url):
    with pytest.raises(ConfigError, match="sqlite:///") as caught:
        await Engine([Bank().tool()], ledger=url).__aenter__()
    assert "hunter2" not in str(caught.value)


async def test_with_the_ledger_unreachable_writes_are_refused_and_reads_go_on(caplog):
    bank = Bank()
    with socket.socket() as nobody:
        nobody.bind(("127.0.0.1", 0))
        url = f"postgresql://test:hunter2@127.0.0.1:{nobody.getsockname()[1]}/x"
        async with call(bank.tool(confirm=False), hours, ledger=url) as line:
            refusal = await line.ask("refund", **TWENTY)
            assert (refusal["status"], bank.refunds) == ("failed", [])
            assert "not started" in refusal["message"]
            assert (await line.ask("hours"))["status"] == "ok"
    assert caplog.text.count("unavailable") == 1 and "hunter2" not in caplog.text


async def test_a_read_does_not_wait_for_a_locked_database():
    bank = Bank()
    bank.seconds = 0
    async with call(bank.tool(Risk.WRITE_LOW_RISK, confirm=False), hours) as line:
        with closing(sqlite3.connect("meantime.db", isolation_level=None)) as other:
            other.execute("BEGIN IMMEDIATE")
            await line.model.call("refund", TWENTY)
            assert (await line.ask("hours"))["status"] == "ok"
            assert bank.refunds == []
        assert (await line.result())["response"]["status"] == "ok"


@pytest.mark.slow
async def test_a_restart_of_postgresql_is_survived():
    bank, server = Bank(), Postgres()
    bank.seconds = 0
    server.start()
    try:
        async with call(bank.tool(confirm=False), ledger=server.new_database()) as line:
            answers = [await line.ask("refund", **TWENTY)]
            await asyncio.to_thread(server.stop)
            answers.append(await line.ask("refund", order_id="B2", amount=1))
            await asyncio.to_thread(server.start)
            answers += [
                await line.ask("refund", **TWENTY),
                await line.ask("refund", order_id="B2", amount=1),
            ]
        assert [answer["status"] for answer in answers] == ["ok", "failed", "already_done", "ok"]
    finally:
        server.remove()
