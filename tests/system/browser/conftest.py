import asyncio
from contextlib import AsyncExitStack
from pathlib import Path

import pytest
from fastapi import FastAPI, WebSocket
from fastapi.responses import HTMLResponse
from fastapi.staticfiles import StaticFiles

import meantime.server


@pytest.fixture
async def stack():
    async with AsyncExitStack() as stack:
        yield stack


@pytest.fixture
def support():
    # Imported late, since it skips when playwright is missing, which a conftest may not do.
    from tests.system.browser import support

    return support


@pytest.fixture
def microphone(tmp_path):
    """The WAV that Chromium plays once, each time that a page opens the microphone."""
    return tmp_path / "microphone.wav"


@pytest.fixture
async def page(support, microphone):
    """A page that may use no device until granted. A script error or CSP breach fails the test."""
    faults = []

    def note(message):
        if "Content Security Policy" in message.text:
            faults.append(message.text)

    async with support.chromium(
        f"--use-file-for-fake-audio-capture={microphone}%noloop", "--deny-permission-prompts"
    ) as browser:
        page = await browser.new_page()
        page.on("pageerror", faults.append)
        page.on("console", note)
        await page.add_init_script(path=support.SPEAKER)
        yield page
    assert not faults


@pytest.fixture
def traffic(support, page):
    return support.Traffic(page)


@pytest.fixture
async def demo(support, tmp_path):
    async with support.demo_process(tmp_path, "--no-speech") as demo:
        yield demo


@pytest.fixture
async def site(support, tmp_path):
    from tests.system.browser import own_app

    async with own_app.site(tmp_path) as site:
        yield site


@pytest.fixture
async def network(site):
    from tests.system.browser.own_app import Network

    async with Network(site.url) as network:
        yield network


@pytest.fixture
async def dials(stack, page, support):
    """Opens an empty page beside the modules. Each socket that it opens comes here, started."""
    app, dials, over = FastAPI(), asyncio.Queue(), asyncio.Event()
    app.get("/")(lambda: HTMLResponse("<title>Empty</title>"))
    app.mount("/assets", StaticFiles(directory=Path(meantime.server.__file__).with_name("talk")))

    @app.websocket("/ws")
    async def answer(socket: WebSocket):
        await socket.accept()
        socket.start = await socket.receive_json()
        dials.put_nowait(socket)
        await over.wait()

    await page.goto(await stack.enter_async_context(support.served(app)))
    stack.callback(over.set)
    return dials
