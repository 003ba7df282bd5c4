import asyncio
import json
import os
import re
import signal
import sys

import pytest

from meantime import Agent, Gemini, demo
from meantime.cli.commands import check
from meantime.cli.options import Format
from meantime.emulator import Emulator, Script

SHOP = '''
from meantime import Agent, Risk, tool

@tool(Risk.READ_FAST, roles="staff")
def stock(part: str):
    """Count a part."""
    return f"[red]{part}\\x1b[2J"

agent = Agent("Help.", tools=[stock])
'''


@pytest.mark.slow
async def test_with_no_key_a_call_goes_through_the_emulator_and_says_so(run):
    done = await run("call", "--say", "Where is order 1001?")
    assert (done.code, done.err.count("\n")) == (0, 1)
    assert "scripted emulator" in done.err
    assert re.search(r'tool +get_order_status\(order_id="1001"\)', done.out)
    assert re.search(r"agent .*shipped", done.out)


@pytest.mark.slow
async def test_with_a_key_the_same_command_dials_the_base_url(run):
    async with Emulator(Script.load(demo._SCRIPT), api_key="dummy-key", speed=20) as emulator:
        environment = {"GOOGLE_GEMINI_BASE_URL": emulator.base_url}
        done = await run("call", "--say", "Order 1001?", GEMINI_API_KEY="dummy-key", **environment)
        assert (done.code, done.err) == (0, "")
        assert re.search(r"agent .*shipped", done.out)
        assert (await emulator.session()).headers["x-goog-api-key"] == "dummy-key"

        wrong = await run("call", "--say", "Hi", GEMINI_API_KEY="wrong-key", **environment)
        assert (wrong.code, wrong.err.count("\n")) == (1, 1)
        assert "GEMINI_API_KEY" in wrong.err and "wrong-key" not in wrong.err


@pytest.mark.slow
async def test_any_agents_tools_can_be_tried_from_standard_input(run, tmp_path):
    (tmp_path / "shop.py").write_text(SHOP)
    async with Emulator(Script(), speed=20) as emulator:
        environment = {"GOOGLE_GEMINI_BASE_URL": emulator.base_url, "GEMINI_API_KEY": "dummy"}
        typed = '\n/call stock {"part": "bell"}\n'
        done = await run("call", "shop.py", stdin=typed, **environment)
        assert re.search(r"agent .*\[red\]bell", done.out) and "\x1b" not in done.out

        as_json = await run(
            "call", "shop:agent", "--role", "guest", "--format", "json", stdin=typed, **environment
        )
        happened = [json.loads(line) for line in as_json.out.splitlines()]
        assert [e["outcome"]["status"] for e in happened if "outcome" in e] == ["denied"]


@pytest.mark.parametrize(
    ("instructions", "warnings"),
    [
        ("Think step by step.", ["The prompt prescribes how to reason ('Think step by step')"]),
        ("Answer in under 50 tokens.", ["The prompt sets a token limit ('under 50 tokens')"]),
        ("Never speak your chain of thought.", []),
    ],
)
def test_check_warns_of_thinking_hacks(instructions, warnings, monkeypatch, capsys):
    agent = Agent(instructions, model=Gemini(api_key="dummy", base_url="http://127.0.0.1:9"))
    monkeypatch.setattr(check, "load_agent", lambda *_: agent)
    check.check(output=Format.JSON)
    given = json.loads(capsys.readouterr().out)["warnings"]
    assert [warning.partition(", which")[0] for warning in given] == warnings


async def test_check_prints_the_policy_table_and_warns_of_unfiltered_results(run, tmp_path):
    (tmp_path / "shop.py").write_text(SHOP)
    done = await run("check", "shop.py")
    assert re.search(r"stock +READ_FAST +NON_BLOCKING +2 s +1 +staff", done.out)
    assert "Warning: stock sends its whole result" in done.out
    report = json.loads((await run("check", "--format", "json")).out)
    assert report["warnings"] == []
    exposed = {each["name"]: each["expose"] for each in report["tools"]}
    assert exposed["get_order_status"] == ["item", "status", "eta"]


@pytest.mark.parametrize(
    ("source", "spec", "complaint"),
    [
        ("", "missing.py", "no Python file at missing.py"),
        ("", "missing", "no module named 'missing'"),
        ("", "shop.py", "defines no Agent"),
        (SHOP, "shop.py:other", "shop.py:{agent}"),
        (SHOP.replace("part: str", "part: dict"), "shop.py", "Tool stock: parameter part"),
    ],
    ids=range(5),
)
@pytest.mark.slow
async def test_a_wrong_agent_is_one_line(run, tmp_path, source, spec, complaint):
    (tmp_path / "shop.py").write_text(source)
    done = await run("check", spec)
    assert (done.code, done.err.count("\n")) == (1, 1)
    assert complaint in done.err


@pytest.mark.slow
async def test_emulate_serves_until_it_is_interrupted(run):
    command = [sys.executable, "-m", "meantime", "emulate", "--port", "0", "--speed", "20"]
    server = await asyncio.create_subprocess_exec(*command, stdout=asyncio.subprocess.PIPE)
    try:
        banner = (await server.stdout.readline()).decode()
        url = banner.split()[-1]
        assert "scripted" in banner
        done = await run("call", "--say", "Hi", GEMINI_API_KEY="x", GOOGLE_GEMINI_BASE_URL=url)
        assert "How can I help?" in done.out
        taken = await run("emulate", "--port", url.rpartition(":")[2])
        assert taken.code == 1 and "Cannot listen" in taken.err
    finally:
        server.send_signal(signal.SIGINT)
        await server.communicate()


@pytest.mark.slow
async def test_at_a_terminal_a_yes_counts_once_the_read_back_is_printed():
    keyboard, terminal = os.openpty()
    pipe = asyncio.subprocess.PIPE
    command = [sys.executable, "-m", "meantime", "call"]
    process = await asyncio.create_subprocess_exec(*command, stdin=terminal, stdout=pipe)
    try:
        async with asyncio.timeout(60):
            os.write(keyboard, b"Change my address to 12 Elm Street\n")
            await process.stdout.readuntil(b"[/press 1")
            os.write(keyboard, b"yes\n")
            await process.stdout.readuntil(b"change_address is done")
    finally:
        process.kill()
        await process.wait()
        os.close(keyboard)
        os.close(terminal)


async def test_importing_meantime_loads_nothing_heavy(run):
    heavy = {"numpy", "fastapi", "typer", "rich", "sqlalchemy", "google.auth"}
    script = f"import sys, meantime; print(set(sys.modules) & {heavy})"
    assert (await run("-c", script, program=[sys.executable])).out == "set()\n"


@pytest.mark.slow
async def test_a_tool_that_hangs_in_a_pool_thread_does_not_hang_the_command(run, tmp_path):
    (tmp_path / "shop.py").write_text(
        "import asyncio, time\n"
        "from meantime import Agent, Risk, tool\n"
        "@tool(Risk.READ_FAST, timeout=0.05)\n"
        "async def hang(): await asyncio.to_thread(time.sleep, 600)\n"
        "agent = Agent('Help.', tools=[hang])\n"
    )
    async with Emulator(Script(), speed=20) as emulator:
        environment = {"GOOGLE_GEMINI_BASE_URL": emulator.base_url, "GEMINI_API_KEY": "dummy"}
        done = await run("call", "shop.py", "--say", "/call hang", **environment)
    assert done.code == 0 and "still running" in done.err
