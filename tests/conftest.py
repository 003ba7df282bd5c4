import asyncio
import os
import signal
import time
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

import pytest

from meantime.emulator.speech import files
from meantime.ledger.admin import Admin
from meantime.ledger.database import Database
from tests.emulator.chat.chat_server import ChatServer
from tests.support.postgres import Postgres, programs
from tests.support.warm_command import WarmParent
from tests.support.writes import Bank

_CREDENTIALS = ("GOOGLE_", "GEMINI_", "OPENAI_", "AZURE_OPENAI_")

pytest_plugins = ["tests.support.speed"]

# A job started in the background ignores SIGINT, and so would the programs that tests interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)


def pytest_addoption(parser):
    parser.addoption("--no-skips", action="store_true", help="Count a skipped test as failed.")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    if report.skipped and item.config.getoption("--no-skips"):
        report.outcome = "failed"
        report.longrepr = f"Skipped under --no-skips: {report.longrepr}"
    return report


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report(collector):
    report = yield
    if report.skipped and collector.config.getoption("--no-skips"):
        report.outcome = "failed"
        report.longrepr = f"Skipped under --no-skips: {report.longrepr}"
    return report


def pytest_terminal_summary(terminalreporter, config):
    if config.getoption("markexpr") == "not slow":
        terminalreporter.write_line(
            "Skipped: the long runs, and the tests that need Chromium, PostgreSQL, speech models "
            "or other frameworks. `make test-all` runs them."
        )


@pytest.fixture(autouse=True)
def no_real_credentials(monkeypatch):
    """Whatever the developer's shell holds, no test can reach a real service."""
    for name in list(os.environ):
        if name.startswith(_CREDENTIALS) or name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)

    def refuse(*args, **kwargs):
        raise AssertionError("A test ran Google's default credential search.")

    monkeypatch.setattr("google.auth.default", refuse)


@pytest.fixture(autouse=True)
def own_folder(monkeypatch, tmp_path):
    """The default ledger and the demo's shop are files in the working directory."""
    monkeypatch.delenv("MEANTIME_LEDGER", raising=False)
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def captures():
    """The folder of recorded Live sessions."""
    folder = os.environ.get("MEANTIME_CAPTURES")
    if not folder:
        pytest.skip("Set MEANTIME_CAPTURES to a folder of recorded Live sessions.")
    return Path(folder)


@pytest.fixture
def openai_captures():
    """The folder of recorded Realtime sessions."""
    folder = os.environ.get("MEANTIME_OPENAI_CAPTURES")
    if not folder:
        pytest.skip("Set MEANTIME_OPENAI_CAPTURES to a folder of recorded Realtime sessions.")
    return Path(folder)


@pytest.fixture(scope="session")
def postgres():
    if not programs():
        pytest.skip("Install PostgreSQL, for example Debian's postgresql package.")
    server = Postgres()
    server.start()
    yield server
    server.remove()


@pytest.fixture(params=["sqlite", pytest.param("postgres", marks=pytest.mark.slow)])
def ledger(request, tmp_path, monkeypatch):
    """The URL of an empty ledger on each database, which is also made the default."""
    url = f"sqlite:///{tmp_path / 'ledger.db'}"
    if request.param == "postgres":
        url = request.getfixturevalue("postgres").new_database()
    monkeypatch.setenv("MEANTIME_LEDGER", url)
    return url


@pytest.fixture
async def clock(monkeypatch):
    """Makes the database's time follow the loop's virtual time. `clock.skip` jumps it ahead."""
    loop = asyncio.get_running_loop()

    class Clock:
        start = time.time() - loop.time()

        def skip(self, seconds):
            self.start += seconds

    clock = Clock()
    monkeypatch.setattr(Database, "now", lambda self, connection: clock.start + loop.time())
    return clock


@pytest.fixture
def bank(ledger, clock):
    return Bank()


@pytest.fixture
def admin(ledger):
    """An operator's own connection to the ledger."""
    database = Database(ledger)
    database.open()
    yield Admin(database)
    database.close()


@pytest.fixture(scope="session")
def speech():
    try:
        return files.load()
    except files.SpeechUnavailable as error:
        pytest.skip(str(error))


@pytest.fixture
async def chat_server():
    async with ChatServer() as server:
        yield server


@pytest.fixture(scope="session")
def warm_command():
    with closing(WarmParent()) as parent:
        yield parent


@pytest.fixture
def run(tmp_path, warm_command):
    """Runs the command in a process of its own, in an empty folder."""

    async def run(*arguments, stdin="", program=None, **environment):
        if program is None:
            return await warm_command.run(
                list(map(str, arguments)),
                stdin=stdin,
                folder=tmp_path,
                environment=os.environ | environment,
            )
        pipe = asyncio.subprocess.PIPE
        process = await asyncio.create_subprocess_exec(
            *program,
            *map(str, arguments),
            cwd=tmp_path,
            env=os.environ | environment,
            stdin=pipe,
            stdout=pipe,
            stderr=pipe,
        )
        try:
            out, err = await process.communicate(stdin.encode())
        finally:
            if process.returncode is None:
                process.kill()
        return SimpleNamespace(code=process.returncode, out=out.decode(), err=err.decode())

    return run
