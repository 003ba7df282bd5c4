"""The real app under uvicorn on loopback, and clients that play a browser's and Twilio's parts."""

import asyncio
import base64
import json
import os
import re
import struct
import sys
import time
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from types import SimpleNamespace
from xml.etree import ElementTree

import httpx
import jwt
from twilio.request_validator import RequestValidator
from websockets.asyncio.client import connect
from websockets.exceptions import ConnectionClosed

from meantime import Agent, Gemini, create_app
from meantime.server import JWT, listening
from tests.support.played_model import PlayedEmulator

SECRET = "a secret of at least thirty-two bytes"
SIGN_IN = {"MEANTIME_JWT_SECRET": SECRET, "MEANTIME_JWT_AUDIENCE": "shop"}
AUTH_TOKEN = "dummy-twilio-token"
PUBLIC = "https://voice.example/line"


def token(key=SECRET, algorithm="HS256", headers=None, **claims):
    usual = {"sub": "customer-7", "aud": "shop", "exp": time.time() + 60, "roles": ["customer"]}
    claims = {name: value for name, value in (usual | claims).items() if value is not None}
    return jwt.encode(claims, key, algorithm, headers)


async def eventually(check, seconds=20):
    async with asyncio.timeout(seconds):
        while not (value := check()):
            await asyncio.sleep(0.005)
    return value


@asynccontextmanager
async def hosted(app):
    """Yields the address."""
    with listening.listen("127.0.0.1", 0) as listener:
        address = f"127.0.0.1:{listener.getsockname()[1]}"
        server = listening.server(app)
        # Signals belong to the test runner, so this is serve() without its handlers.
        task = asyncio.create_task(server._serve([listener]))
        await eventually(lambda: server.started or task.done())
        try:
            yield address
        finally:
            server.should_exit = True
            await task


@asynccontextmanager
async def served(*tools, emulator=None, agent=None, outer=lambda app: app, prefix="", **options):
    options.setdefault("authenticate", JWT(audience="shop", secret=SECRET))
    async with AsyncExitStack() as stack:
        emulator = await stack.enter_async_context(emulator or PlayedEmulator())
        model = Gemini(api_key="dummy-key", base_url=emulator.base_url)
        agent = Agent("Help.", tools=tools, **{"model": model} | (agent or {}))
        app = create_app(agent, **options)
        address = await stack.enter_async_context(hosted(outer(app))) + prefix
        http = httpx.AsyncClient(base_url=f"http://{address}", verify=False)
        await stack.enter_async_context(http)
        site = SimpleNamespace(app=app, agent=agent, emulator=emulator, address=address, http=http)
        site.stack = await stack.enter_async_context(AsyncExitStack())
        yield site


@asynccontextmanager
async def command(*arguments, program=("-m", "meantime"), **environment):
    async with PlayedEmulator() as emulator, AsyncExitStack() as stack:
        model = {"GEMINI_API_KEY": "dummy-key", "GOOGLE_GEMINI_BASE_URL": emulator.base_url}
        # So that nothing in the shell can point the server at a real service or a real ledger.
        ours = ("GOOGLE_", "GEMINI_", "MEANTIME_LEDGER", "MEANTIME_JWT_")
        shell = {name: value for name, value in os.environ.items() if not name.startswith(ours)}
        process = await asyncio.create_subprocess_exec(
            *(sys.executable, *program, *arguments, "--port", "0"),
            env=shell | model | environment,
            stdout=asyncio.subprocess.PIPE,
            stderr=asyncio.subprocess.STDOUT,
        )

        async def printed(pattern):
            lines = []
            while line := (await process.stdout.readline()).decode():
                if found := re.search(pattern, line):
                    return found[0]
                lines.append(line)
            raise AssertionError("".join(lines))

        try:
            address = await printed(r"(?<=http://)127\.0\.0\.1:\d+")
            yield SimpleNamespace(
                process=process, printed=printed, address=address, emulator=emulator, stack=stack
            )
        finally:
            await stack.aclose()
            if process.returncode is None:
                process.terminate()
            await process.communicate()


class Client:
    def __init__(self, socket):
        self.socket = socket
        self.messages = []
        self._reader = asyncio.create_task(self._read())

    async def _read(self):
        with suppress(ConnectionClosed):
            async for message in self.socket:
                self.take(message)

    async def closed(self):
        await asyncio.wait_for(asyncio.shield(self._reader), 20)
        return self.socket.close_code, self.socket.close_reason


class Browser(Client):
    def take(self, message):
        if isinstance(message, bytes):
            mark, flags = struct.unpack_from("<II", message)
            message = {"type": "audio", "mark": mark, "flags": flags, "pcm": message[8:]}
        else:
            message = json.loads(message)
        self.messages.append(message | {"came": time.perf_counter()})

    async def send(self, type, **fields):
        with suppress(ConnectionClosed):
            await self.socket.send(json.dumps({"type": type, **fields}))

    def of(self, type, **fields):
        wanted = (fields | {"type": type}).items()
        return [message for message in self.messages if wanted <= message.items()]

    async def until(self, type, **fields):
        return (await eventually(lambda: self.of(type, **fields)))[-1]

    async def refusal(self):
        """The error's code and the close code."""
        code, reason = await self.closed()
        assert self.messages[-1]["type"] == "error"
        assert self.messages[-1]["code"] == reason
        return reason, code


async def dial(site, **options):
    socket = await site.stack.enter_async_context(connect(f"ws://{site.address}/ws", **options))
    return Browser(socket)


async def start(site, jwt=None, fields=None, **options):
    browser = await dial(site, **options)
    await browser.send("start", token=token() if jwt is None else jwt, **fields or {})
    return browser


async def talk(site, jwt=None, **options):
    """A call that is up, with its `model`."""
    browser = await start(site, jwt, **options)
    await browser.until("ready")
    browser.model = await site.emulator.session()
    return browser


async def still_works(browser):
    await browser.send("text", text="Are you there?")
    assert await browser.model.next_text() == "Are you there?"
    await browser.model.say("Yes.", seconds=0.05)
    await browser.until("audio")


async def webhook(site, url=f"{PUBLIC}/twilio/voice", *, key=AUTH_TOKEN, **fields):
    """Signs for the public URL and posts to loopback, as happens behind a proxy."""
    form = {"CallSid": "CA1", "From": "+15555550107", "To": "+15555550199", "CallerCity": ""}
    form |= fields
    signature = RequestValidator(key).compute_signature(url, form)
    path = url.removeprefix(PUBLIC)
    return await site.http.post(path, data=form, headers={"X-Twilio-Signature": signature})


async def twiml(site, *args, **fields):
    response = await webhook(site, *args, **fields)
    assert (response.status_code, response.headers["content-type"][:8]) == (200, "text/xml")
    return ElementTree.fromstring(response.text)


class Phone(Client):
    """Plays media in real time, and returns each mark when it is reached or cleared."""

    def __init__(self, socket, document):
        super().__init__(socket)
        self.then_url = document.findtext("Redirect")
        self.frames, self.holes, self.returned, self.cleared_at = [], [], [], []
        self.plays_until = self.delay = 0.0
        self._marks, self._sends, self._sequence = {}, set(), 0

    def take(self, text):
        message, now = json.loads(text), time.perf_counter()
        self.messages.append(message)
        if message["event"] == "media":
            frame = base64.b64decode(message["media"]["payload"], validate=True)
            if self.frames and now > self.plays_until:
                self.holes.append(now - self.plays_until)
            self.frames.append(frame)
            self.plays_until = max(self.plays_until, now + self.delay) + len(frame) / 8000
        elif message["event"] == "mark":
            name, loop = message["mark"]["name"], asyncio.get_running_loop()
            self._marks[name] = loop.call_later(self.plays_until - now, self._return, name)
        elif message["event"] == "clear":
            self.cleared_at.append(now)
            self.plays_until = now
            for name in list(self._marks):
                self._return(name)

    def _return(self, name):
        self._marks.pop(name).cancel()
        self.returned.append(name)
        task = asyncio.create_task(self.send("mark", name=name))
        self._sends.add(task)
        task.add_done_callback(self._sends.discard)

    async def send(self, event, **body):
        self._sequence += 1
        envelope = {"event": event, "sequenceNumber": str(self._sequence), "streamSid": "MZ1"}
        with suppress(ConnectionClosed):
            await self.socket.send(json.dumps(envelope | {event: body}))

    async def speak(self, mulaw, *, pace=0.0):
        began = time.perf_counter()
        for chunk, start in enumerate(range(0, len(mulaw), 160), 1):
            payload = base64.b64encode(mulaw[start : start + 160]).decode()
            stamps = {"chunk": str(chunk), "timestamp": str(start // 8)}
            await self.send("media", track="inbound", payload=payload, **stamps)
            await asyncio.sleep(began + chunk * pace - time.perf_counter())

    async def press(self, digit):
        await self.send("dtmf", track="inbound_track", digit=digit)


async def stream(site, document, *, sid="CA1", encoding="audio/x-mulaw", **parameters):
    element = document.find("Connect/Stream")
    path = element.get("url").removeprefix(PUBLIC.replace("https", "wss"))
    socket = await site.stack.enter_async_context(connect(f"ws://{site.address}{path}"))
    phone = Phone(socket, document)
    await socket.send('{"event": "connected", "protocol": "Call", "version": "1.0.0"}')
    await phone.send(
        "start",
        accountSid="AC1",
        streamSid="MZ1",
        callSid=sid,
        tracks=["inbound"],
        mediaFormat={"encoding": encoding, "sampleRate": 8000, "channels": 1},
        customParameters={p.get("name"): p.get("value") for p in element} | parameters,
    )
    return phone


async def ring(site, sid="CA1", **fields):
    """A telephone call that is up, with its `model`."""
    phone = await stream(site, await twiml(site, CallSid=sid, **fields), sid=sid)
    phone.model = await asyncio.wait_for(site.emulator.session(), 20)
    return phone
