"""Which files are parsed and held, and what happens when memory runs out."""

import subprocess
import sys
from pathlib import Path

import pytest

from meantime.migrate.analysis.python_file import PythonFile
from meantime.migrate.run import Run
from tests.migrate.conftest import OLD, connect

TOOLS = 'TOOLS = [{"name": "find"}]'


@pytest.mark.parametrize(
    "other",
    [
        "import config\nprint(config.MODEL)",
        "from . import config\nprint(config.MODEL)",
        "from decouple import config\nMODEL = config('MODEL')",
        "from voice.config import DATABASE",
        "from billing import app",
        "from google import genai\nimport config",
        "cancellation_fee = 5",
    ],
)
def test_unrelated_files_are_neither_parsed_nor_held(tree, other):
    tree.write(
        voice__app_py=connect(before="from .config import MODEL", model="MODEL"),
        voice__config_py=f'DATABASE = "shop"\nMODEL = "{OLD}"',
        billing__config_py='MODEL = "linear"',
        billing__app_py="",
        billing__text_yaml="model: gemini-2.5-flash",
        **{f"billing__part{number}_py": other for number in range(5)},
    )
    run = Run([Path()], rules=["old-model-id", "unreadable-file"])
    run.fix()
    ours = {Path("voice", name).resolve() for name in ("app.py", "config.py")}
    assert set(run._project._parsed) == set(run._sources) == ours
    assert run.result.fixed == 1


@pytest.mark.parametrize(
    "imports",
    [
        "from voice import start",
        "from voice.session import (\n    start,  # opens it\n)",
        "import voice.session as s\nstart = s.start",
        "from voice import *",
    ],
)
def test_a_caller_is_found_however_it_imports(tree, imports):
    tree.put("src/voice/__init__.py", "from .session import start")
    session = f'def start(c): client.aio.live.connect(model="{OLD}", config=c)'
    caller = f'{imports}\nstart({{"proactivity": 1}})  # !'
    tree.expect("proactivity", caller, src__voice__session_py=session)


def test_a_file_that_tests_the_id_of_a_settings_module_is_found(tree):
    settings = f'class Settings:\n    voice: str = env(\n        "{OLD}")\nsettings = Settings()'
    test = 'from config import settings\nold = "2.5" in settings.voice  # !'
    tree.expect("model-id-test", test, config_py=settings)


def test_a_file_that_is_reached_only_by_import_is_fixed_unless_text_code_shares_it(tree):
    config = '{"tools": [{"function_declarations": TOOLS}]}'
    tree.write(connect(config, before="from shared import TOOLS"), shared_py=TOOLS)
    tree.write(text_py="import genai, shared\nchat.send_message(1, tools=shared.TOOLS)")
    tree.run("--fix")
    assert Path("shared.py").read_text() == TOOLS
    tree.run("--fix", "--exclude", "text.py")
    assert "BLOCKING" in Path("shared.py").read_text()


def test_an_error_raised_on_top_of_a_memory_error_is_told_as_one(tree, monkeypatch):
    def fail(*arguments):
        try:
            raise MemoryError
        finally:
            raise KeyError

    monkeypatch.setattr(PythonFile, "span", fail)
    tree.write(f'MODEL = "{OLD}"')
    result = tree.run("--fix")
    assert (result.exit_code, result.stdout) == (2, "")
    assert result.stderr.startswith("Error: out of memory.")


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="Needs Linux's limit on address space.")
def test_a_memory_cap_that_the_parser_would_hit_is_one_line(tree):
    tree.write(code := f'MODEL = "{OLD}"\n' + "x = f(1)\n" * 50_000)
    capped = (
        "import resource, meantime.migrate.diff; from meantime.cli import main\n"
        "used = int(open('/proc/self/statm').read().split()[0]) * resource.getpagesize()\n"
        "resource.setrlimit(resource.RLIMIT_AS, (used + (40 << 20),) * 2); main()"
    )
    command = [sys.executable, "-c", capped, "migrate", "--fix"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 2
    assert done.stderr.splitlines()[-1].startswith("Error: out of memory.")
    assert Path("app.py").read_text() == code
