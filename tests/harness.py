"""A real agent on a real socket, with the test playing the model through the emulator."""

import asyncio
import base64
from contextlib import asynccontextmanager

from meantime import Agent, Caller, Gemini, events
from tests.support.played_model import PlayedEmulator

CUSTOMER = Caller("customer-7", roles={"customer"})
V3_8 = "gemini-3.8-live"
V3_1 = "gemini-3.1-flash-live-preview"
V2_5 = "gemini-2.5-flash-native-audio-latest"
THINKING = "gemini-3.8-live-extended-thinking"


class Line:
    def __init__(self, emulator, conversation, model):
        self.emulator = emulator
        self.conversation = conversation
        self.model = model
        self.events = []
        self.error = None
        self._changed = asyncio.Event()

    async def listen(self):
        try:
            async for event in self.conversation:
                self.events.append(event)
                self._changed.set()
        except Exception as error:
            self.error = error

    def of(self, kind):
        return [event for event in self.events if isinstance(event, kind)]

    def said(self, speaker):
        return [e.text for e in self.of(events.Transcript) if e.final and e.speaker == speaker]

    def seconds_heard(self):
        """Of speech. The tones that fill a wait are left out."""
        return sum(len(event.pcm) for event in self.of(events.Audio) if event.speech) / 48_000

    async def until(self, kind):
        """The next event of this kind."""
        seen = len(self.of(kind))
        async with asyncio.timeout(300):
            while len(self.of(kind)) == seen:
                self._changed.clear()
                await self._changed.wait()
        return self.of(kind)[seen]

    async def turn(self, text):
        """Type a line and wait until the agent has finished with it."""
        self.conversation.send_text(text)
        await self.until(events.Idle)

    async def result(self):
        async with asyncio.timeout(300):
            return await self.model.next_result()

    async def ask(self, name, /, **args):
        """The outcome that the model receives for one call."""
        call_id = await self.model.call(name, args)
        result = await self.result()
        assert (result["id"], result["name"]) == (call_id, name)
        return result["response"]

    def answers(self):
        """Every outcome received so far, by call id."""
        ids = [result["id"] for result in self.model.results]
        assert len(ids) == len(set(ids)), "a call was answered twice"
        return {result["id"]: result["response"] for result in self.model.results}

    def sent(self, kind):
        return [message[kind] for message in self.model.received if kind in message]


@asynccontextmanager
async def join(agent, emulator, *, caller=CUSTOMER, model=V3_8, gemini=None, history=None):
    settings = {"api_key": "dummy-key", "base_url": emulator.base_url} | (gemini or {})
    async with agent.converse(caller, model=Gemini(model, **settings), history=history) as talk:
        line = Line(emulator, talk, await emulator.session())
        listener = asyncio.create_task(line.listen())
        await asyncio.sleep(0)
        try:
            yield line
        finally:
            listener.cancel()
            await asyncio.wait([listener])


@asynccontextmanager
async def call(*tools, script=None, quirks=None, silent=False, **options):
    """Options go to the conversation if it takes them, and otherwise to the agent."""
    ours = {k: options.pop(k) for k in ("caller", "model", "gemini", "history") if k in options}
    agent = Agent(options.pop("instructions", "Help."), tools=tools, **options)
    async with (
        PlayedEmulator(script, quirks=quirks, silent=silent) as emulator,
        agent,
        join(agent, emulator, **ours) as line,
    ):
        line.agent = agent
        yield line


def now():
    return asyncio.get_running_loop().time()


def tool_call(*calls):
    """A raw toolCall message of (id, name, args)."""
    listed = [{"id": id, "name": name, "args": args} for id, name, args in calls]
    return {"toolCall": {"functionCalls": listed}}


def content(**fields):
    return {"serverContent": fields}


def speech(seconds, words="", *, sample=0x1001):
    data = base64.b64encode(sample.to_bytes(2, "little") * int(24_000 * seconds)).decode()
    parts = [{"inlineData": {"mimeType": "audio/pcm;rate=24000", "data": data}}]
    return content(modelTurn={"parts": parts}, outputTranscription={"text": words})
