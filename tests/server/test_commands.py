import asyncio
import os
import signal
from pathlib import Path

import pytest

from meantime import ConfigError
from meantime.cli import env_file
from tests.server.support import SIGN_IN, command, start, still_works, talk

SHOP = '''
import os
from meantime import Agent, Caller, Risk, tool

@tool(Risk.FINANCIAL, confirm="Pay?"{who})
async def pay() -> None:
    """Pay."""

def anyone(connection, token):
    return Caller("guest")

agent = Agent("{version} " + os.environ.get("SHOP_NAME", ""), tools=[pay])
'''


def write_shop(who=', roles={"customer"}', version="First"):
    Path("shop.py").write_text(SHOP.format(who=who, version=version))


async def test_serve_lists_every_reason_not_to_start(run):
    write_shop(who="")
    result = await run("serve", "shop.py")
    assert result.code == 1
    for reason in ("no authentication", "no credentials", "pay is a write"):
        assert reason in result.err


@pytest.mark.slow
async def test_sigterm_stops_new_calls_and_lets_the_rest_finish():
    write_shop()
    async with command("serve", "shop.py", **SIGN_IN) as site:
        browser = await talk(site)
        site.process.send_signal(signal.SIGTERM)
        await site.printed("Draining")
        assert await (await start(site)).refusal() == ("draining", 1012)
        await asyncio.sleep(0.3)
        await still_works(browser)
        await browser.send("hang_up")
        assert await site.process.wait() == 0


@pytest.mark.slow
async def test_serve_takes_a_hook_and_a_second_sigterm_stops_it_at_once():
    write_shop()
    async with command("serve", "shop.py", "--authenticate", "shop:anyone") as site:
        browser = await talk(site, "")
        site.process.terminate()
        await site.printed("Draining")
        site.process.terminate()
        assert (await browser.closed())[0] == 1012
        assert await site.process.wait() == 0


@pytest.mark.slow
async def test_the_demo_needs_no_key_or_token_and_checks_the_origin(run):
    async with command("demo", "--no-speech", GEMINI_API_KEY="") as site:
        foreign = await start(site, "", origin="https://other.example")
        assert await foreign.refusal() == ("forbidden_origin", 1008)
        browser = await start(site, "")
        ready = await browser.until("ready", scripted=True, hears=False)
        assert ready["note"]
        await browser.send("text", text="Where is my order?")
        assert "shipped" in str((await browser.until("tool_finished"))["outcome"])

        second = await run("demo", "--no-speech", "--port", site.address.rpartition(":")[2])
        assert (second.code, "already in use" in second.err) == (1, True)
        site.process.send_signal(signal.SIGINT)
        assert await site.process.wait() == 0


@pytest.mark.slow
async def test_dev_reloads_on_edits_and_outlives_a_broken_one():
    async def instructions():
        return str((await talk(site, "")).model.setup["systemInstruction"])

    write_shop()
    save_env(b"SHOP_NAME=Spokes")
    async with command("dev", "shop.py", "--no-speech") as site:
        assert "First Spokes" in await instructions()
        write_shop(who=",,")
        await site.printed("Save a fix")
        write_shop(version="Second")
        await site.printed(site.address)
        assert "Second Spokes" in await instructions()
        save_env(b"SHOP_NAME=Gears")
        await site.printed(site.address)
        assert "Second Gears" in await instructions()
    assert site.process.returncode == 0


@pytest.mark.slow
async def test_dev_gives_up_on_an_agent_that_is_not_there(run):
    result = await run("dev", "missing.py", "--port", 0)
    assert (result.code, "no Python file" in result.err) == (1, True)


def save_env(data):
    Path(".env").write_bytes(data)
    return Path(".env")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_env_files_are_read_as_people_save_them(encoding, newline, monkeypatch):
    monkeypatch.setattr("os.environ", {"SET": "shell"})
    lines = ["A=one ", "", "# note", "export B = 'café #2' # note", "SET=file", 'C="x', 'y"']
    env_file.load(save_env(newline.join(lines).encode(encoding)), required=True)
    assert os.environ == {"A": "one", "B": "café #2", "SET": "shell", "C": "x\ny"}


@pytest.mark.parametrize(
    ("data", "complaint"),
    [
        (b'A=1\n\nKEY="hunter2\n', "line 3"),
        (b"KEY: hunter2", "line 1"),
        (b"A=1\nhunter2", "line 2"),
        ("KEY=\u201chunter2\u201d".encode(), "curly quotes"),
        ("KEY=hunter2é".encode("cp1252"), "UTF-8"),
        ("KEY=hunter2".encode("utf-16"), "UTF-8"),
        ("KEY=hunter2".encode("utf-16-le"), "line 1"),
    ],
)
def test_a_faulty_env_file_is_named_and_not_quoted(data, complaint, monkeypatch):
    monkeypatch.setattr("os.environ", {})
    with pytest.raises(ConfigError, match=complaint) as caught:
        env_file.load(save_env(data), required=False)
    assert "hunter2" not in str(caught.value)


MOUNTED = """
import socket, uvicorn
from fastapi import FastAPI
from meantime import create_app
from shop import agent

voice = create_app(agent)
app = FastAPI(lifespan=voice.lifespan)
app.mount("/voice", voice)
listener = socket.create_server(("127.0.0.1", 0))
print(f"http://127.0.0.1:{listener.getsockname()[1]}", flush=True)
uvicorn.Server(uvicorn.Config(app)).run([listener])
"""


@pytest.mark.slow
async def test_a_mounted_app_drains_on_sigterm_under_plain_uvicorn():
    write_shop()
    async with command(program=("-c", MOUNTED), **SIGN_IN) as site:
        site.address += "/voice"
        browser = await talk(site)
        site.process.terminate()
        await asyncio.sleep(0.5)
        assert await (await start(site)).refusal() == ("draining", 1012)
        await still_works(browser)
        await browser.send("hang_up")
        await site.printed("Application shutdown complete")
