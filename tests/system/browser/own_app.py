"""An application's own agent, mounted under a prefix, and a network that can fail."""

import asyncio
import time
from contextlib import AsyncExitStack, asynccontextmanager, closing, suppress
from types import SimpleNamespace
from urllib.parse import urlsplit

import jwt
import yaml
from fastapi import FastAPI
from fastapi.responses import HTMLResponse

from meantime import Agent, Approval, Confirm, Context, Gemini, Risk, tool
from meantime.emulator import Emulator, Script
from meantime.server import JWT, create_app
from tests.system.browser.support import served

SECRET = "a secret that only these tests use"
SLOW_TO_PRICE = 77
RULES = [
    {"when": "^look (?P<text>.*)", "call": "look", "args": {"text": "{text}"}},
    {"when": "^note (?P<text>.*)", "call": "note", "args": {"text": "{text}"}},
    {"when": "^pay (?P<amount>.*)", "call": "pay", "args": {"amount": "{amount}"}},
    {"when": "^echo (?P<text>.*)", "say": "{text}"},
]


def token(seconds=600, sub="customer-7"):
    return jwt.encode({"sub": sub, "aud": "talk", "exp": time.time() + seconds}, SECRET)


@asynccontextmanager
async def site(folder):
    """`url` is the talk page, and `shop` is an empty page on another, allowed, origin."""
    site = SimpleNamespace(notes=[], payments=[], found=asyncio.Event(), paid=asyncio.Event())

    @tool(Risk.READ_SLOW, timeout=60)
    async def look(ctx: Context, text: str) -> str:
        """Look something up."""
        ctx.progress(text)
        await site.found.wait()
        return text

    @tool(Risk.FINANCIAL, confirm=Confirm("Note {text}?", by="keypad"), allow=lambda *_: True)
    async def note(text: str) -> None:
        """Write something down."""
        site.notes.append(text)

    async def price(ctx: Context, args) -> dict:
        if args.amount == SLOW_TO_PRICE:
            await site.found.wait()
        return {}

    @tool(
        Risk.WRITE_HIGH_RISK,
        confirm="Pay {amount}?",
        prepare=price,
        allow=lambda ctx, args: args.amount != 13,
        approval=Approval(1, when=lambda ctx, args: args.amount > 100),
        timeout=60,
    )
    async def pay(amount: int) -> None:
        """Pay, and answer only when the test says so."""
        site.payments.append(amount)
        await site.paid.wait()

    async with AsyncExitStack() as stack:
        shop = FastAPI()
        shop.get("/")(lambda: HTMLResponse("<title>Shop</title>"))
        site.shop = await stack.enter_async_context(served(shop))

        script = folder / "script.yaml"
        script.write_text(yaml.safe_dump({"rules": RULES}))
        site.emulator = await stack.enter_async_context(Emulator(Script.load(script)))
        model = Gemini(api_key="dummy", base_url=site.emulator.base_url)
        voice = create_app(
            Agent("Help.", tools=[look, note, pay], model=model),
            authenticate=JWT(audience="talk", secret=SECRET),
            origins=[site.shop],
            details=True,
        )
        outer = FastAPI(lifespan=voice.lifespan)
        outer.mount("/voice", voice)
        site.url = await stack.enter_async_context(served(outer)) + "/voice/"
        stack.callback(site.paid.set)
        stack.callback(site.found.set)
        yield site


class Network:
    """A relay to `target`. Its failures strike the connections that are open at the time."""

    def __init__(self, target):
        self._target = urlsplit(target)
        self._open, self._swallowed = set(), set()

    async def __aenter__(self):
        self._server = await asyncio.start_server(self._relay, "127.0.0.1", 0)
        self.url = f"http://127.0.0.1:{self._server.sockets[0].getsockname()[1]}{self._target.path}"
        return self

    async def __aexit__(self, *exc_info):
        self._server.close()
        self.cut()

    def swallow(self):
        self._swallowed |= self._open

    def cut(self):
        for writer in self._open:
            writer.transport.abort()

    async def _relay(self, reader, writer):
        far_reader, far_writer = await asyncio.open_connection("127.0.0.1", self._target.port)
        self._open |= {writer, far_writer}
        await asyncio.gather(self._copy(reader, far_writer), self._copy(far_reader, writer))

    async def _copy(self, reader, writer):
        with suppress(ConnectionError), closing(writer):
            while data := await reader.read(65_536):
                if writer not in self._swallowed:
                    writer.write(data)
