"""Chromium, the servers that it talks to, and ways to watch what a page sends and plays."""

import asyncio
import json
import shutil
import socket
import sqlite3
import sys
from contextlib import asynccontextmanager, closing
from pathlib import Path

import pytest

from meantime.server import listening

playwright = pytest.importorskip("playwright.async_api", reason="Install playwright.")
expect = playwright.expect

PATIENCE = 30
FLAGS = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
    "--disable-gpu",
    "--no-first-run",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    "--use-fake-device-for-media-stream",
]
# A script to run before a page's own. It defines `window.speaker`.
SPEAKER = Path(__file__).with_name("speaker.js")


@asynccontextmanager
async def chromium(*flags):
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if not program:
        pytest.skip("Install Chromium, for example Debian's chromium package.")
    expect.set_options(timeout=PATIENCE * 1000)
    async with playwright.async_playwright() as driver:
        browser = await driver.chromium.launch(executable_path=program, args=[*FLAGS, *flags])
        try:
            yield browser
        finally:
            await browser.close()


async def until(condition, seconds=PATIENCE):
    """The first true value of a function, which may be async."""
    async with asyncio.timeout(seconds):
        while True:
            value = condition()
            if value := await value if asyncio.iscoroutine(value) else value:
                return value
            await asyncio.sleep(0.02)


class Traffic:
    """The JSON messages on a page's sockets, and a count of the audio frames that it sent."""

    def __init__(self, page):
        self._messages = {"sent": [], "received": []}
        self.frames_sent = 0
        page.on("websocket", self._watch)

    def sent(self, kind):
        return [message for message in self._messages["sent"] if message["type"] == kind]

    def received(self, kind):
        return [message for message in self._messages["received"] if message["type"] == kind]

    def _watch(self, websocket):
        websocket.on("framesent", lambda data: self._note("sent", data))
        websocket.on("framereceived", lambda data: self._note("received", data))

    def _note(self, direction, data):
        if isinstance(data, str):
            self._messages[direction].append(json.loads(data))
        elif direction == "sent":
            self.frames_sent += 1


class Demo:
    """A `meantime demo` process, with its shop and ledger in `folder`."""

    def __init__(self, process, port, folder):
        self.process, self.port, self.folder = process, port, folder
        self.url = f"http://127.0.0.1:{port}/"

    def refunds(self):
        with closing(sqlite3.connect(self.folder / "meantime-demo.db")) as shop:
            return shop.execute("SELECT order_id, cents FROM refunds").fetchall()

    def kept_turns(self):
        with closing(sqlite3.connect(self.folder / "meantime.db")) as ledger:
            return str(ledger.execute("SELECT turns FROM meantime_turns").fetchall())

    async def kill(self):
        if self.process.returncode is None:
            self.process.kill()
        await self.process.wait()

    async def is_ready(self):
        assert self.process.returncode is None, (self.folder / "demo.log").read_text()
        try:
            reader, writer = await asyncio.open_connection("127.0.0.1", self.port)
            with closing(writer):
                writer.write(b"GET /readyz HTTP/1.1\r\nHost: 127.0.0.1\r\n\r\n")
                return b" 200 " in await reader.readline()
        except ConnectionError:
            return False


@asynccontextmanager
async def demo_process(folder, *options, port=0, command="demo"):
    with socket.create_server(("127.0.0.1", port)) as spare:
        port = spare.getsockname()[1]
    with (folder / "demo.log").open("w") as log:
        program = (sys.executable, "-m", "meantime", command, "--port", str(port), *options)
        process = await asyncio.create_subprocess_exec(*program, cwd=folder, stdout=log, stderr=log)
    demo = Demo(process, port, folder)
    try:
        # The test's own timeout bounds this, as a first run fetches the speech models.
        while not await demo.is_ready():
            await asyncio.sleep(0.1)
        yield demo
    finally:
        await demo.kill()


@asynccontextmanager
async def served(app):
    """Serves an ASGI app in this process, and yields its origin."""
    with listening.listen("127.0.0.1", 0) as listener:
        server = listening.server(app)
        serving = asyncio.create_task(server.serve([listener]))
        try:
            await until(lambda: server.started)
            yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        finally:
            server.should_exit = True
            await serving


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


async def say(page, text):
    await page.get_by_label("Message").fill(text)
    await page.get_by_label("Message").press("Enter")
