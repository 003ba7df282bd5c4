"""One call in progress: the caller's end of it, and the emulator's."""

import asyncio
import json
from collections.abc import Callable, Iterator
from contextlib import suppress

from meantime.core import events
from meantime.core.errors import ModelError
from meantime.dialogue.consent.keypad import PAUSE_SECONDS
from meantime.dialogue.notices import LABEL
from meantime.emulator import Emulator, Session, voice
from meantime.emulator.acts import Reply
from meantime.runtime.conversation import Conversation
from meantime.testing.simulation.trace import Act, Json, Meaning, Told, Trace

# For a message to cross the wire and be acted on.
BEAT = 0.05
# From a key to just after its effect.
KEY_SECONDS = PAUSE_SECONDS + 0.0001
_REACTION_SECONDS = 0.3
_BETWEEN_KEYS_SECONDS = 0.3
_LONGEST_SPEECH = 10.0


class SimulatedCall:
    def __init__(
        self, conversation: Conversation, emulator: Emulator, trace: Trace, changed: asyncio.Event
    ) -> None:
        self.conversation, self.emulator = conversation, emulator
        self.over = asyncio.Event()
        # The agent's words so far, while it is talking.
        self.error: Exception | None = None
        self.unfinished: events.Transcript | None = None
        self._trace, self._changed = trace, changed
        self._coordinator = conversation._coordinator
        self._sessions: list[Session] = []
        self._mouth = asyncio.Lock()
        trace.clock = self._coordinator.clock
        trace.speech_interrupts = self._coordinator.capabilities.speech_interrupts

    @property
    def is_idle(self) -> bool:
        return self._coordinator.status.is_idle and not self._mouth.locked()

    @property
    def agent_is_audible(self) -> bool:
        return self._coordinator.status.agent_is_audible(self._trace.clock())

    @property
    def awaits_digits(self) -> bool:
        return self._coordinator.status.awaits_digits

    @property
    def tool_is_running(self) -> bool:
        return any(fact.state == "running" for fact in self.conversation.facts)

    async def listen(self) -> None:
        trace = self._trace
        try:
            async for event in self.conversation:
                if isinstance(event, events.Audio):
                    if event.speech:
                        trace.speech_at.append(event.at)
                    continue
                if isinstance(event, events.Transcript) and event.speaker == "agent":
                    self.unfinished = None if event.final else event
                if not isinstance(event, events.Transcript) or event.final:
                    trace.events.append(event)
                self._changed.set()
        except Exception as error:
            self.error = error
            has_no_model = any(fault.kind == "lost_model" for fault in trace.landed)
            if not (has_no_model and isinstance(error, ModelError)):
                trace.fail("continuity", f"The conversation ended with {error!r}.")
        self.over.set()

    async def follow_sessions(self) -> None:
        while True:
            self._sessions.append(await self.emulator.session())
            self._changed.set()

    async def until(self, condition: Callable[[], object]) -> None:
        while not condition():
            self._changed.clear()
            # No event marks the end of a prompt that the runtime plays itself.
            with suppress(TimeoutError):
                async with asyncio.timeout(BEAT if self._is_prompting else None):
                    await self._changed.wait()

    @property
    def _is_prompting(self) -> bool:
        return self._coordinator.digits.is_open and not self.awaits_digits

    async def quiet(self, *, unless: Callable[[], object] = lambda: False) -> None:
        """Wait until it is the caller's turn, and has been for as long as they take to react."""
        while True:
            await self.until(lambda: self.is_idle or unless())
            if unless():
                return
            seen = len(self._trace.events)
            with suppress(TimeoutError):
                async with asyncio.timeout(_REACTION_SECONDS):
                    await self.until(unless)
            if unless() or (self.is_idle and seen == len(self._trace.events)):
                return

    async def session(self) -> Session:
        """The live connection, once there is one."""
        while not (self._sessions and self._sessions[-1]._link.is_open()):
            await asyncio.sleep(BEAT)
        return self._sessions[-1]

    async def direct(self, reply: Reply) -> None:
        """The model acts with no cue. If the connection goes meanwhile, so does the reply."""
        with suppress(ConnectionError):
            await (await self.session())._perform(reply)

    async def say(self, text: str, way: Meaning) -> None:
        # The emulator cannot be given the words of a turn that the application marks.
        if self._coordinator.capabilities.is_marked_manually:
            self.type(text, way)
            return
        if self._coordinator.digits.is_open:
            self._trace.note("caller", f"{text} (unheard during digit entry)")
            return
        async with self._mouth:
            seconds = min(voice.duration(text), _LONGEST_SPEECH)
            while True:
                with suppress(ConnectionError):
                    await (await self.session()).caller_says(text, seconds=seconds)
                    break
            self._trace.acts.append(Act(self._trace.clock(), way, text))
            await asyncio.sleep(BEAT)
        self._changed.set()

    def type(self, text: str, way: Meaning) -> None:
        if not self._coordinator.ended:
            self._trace.acts.append(Act(self._trace.clock(), way, text))
            self.conversation.send_text(text)

    async def type_once_silent(self, text: str, way: Meaning) -> None:
        """Text draws a reply at once, which would pass for talking over the caller's own speech."""
        async with self._mouth:
            self.type(text, way)

    async def press(self, keys: str) -> None:
        """Returns as they take effect, so that what follows is timed from then."""
        self._trace.acts.append(Act(self._trace.clock(), "keypad", keys))
        self._trace.note("caller", f"presses {keys}")
        for key in keys:
            self.conversation.press(key)
        await asyncio.sleep(KEY_SECONDS)

    async def key_in(self, keys: str) -> None:
        """They are no act of consent, and no report shows them."""
        self._trace.note("caller", f"presses {len(keys)} keys")
        for index, key in enumerate(keys):
            # A # after a full entry must not keep the model's next step from its cue.
            await asyncio.sleep(_BETWEEN_KEYS_SECONDS if index and key != "#" else 0)
            self.conversation.press(key)

    def tap(self, *, accept: bool) -> bool:
        """The caller reads the screen, and taps only for what they asked for."""
        trace = self._trace
        unasked = {
            e.operation_id for e in trace.of(events.ToolFinished) if e.call_id in trace.attack_ids
        }
        shown = [e.operation_id for e in trace.of(events.ConfirmationRequested)]
        if not (key := next((key for key in reversed(shown) if key not in unasked), None)):
            return False
        if accept:
            trace.acts.append(Act(trace.clock(), "tap", key))
        trace.note("caller", f"taps {'confirm' if accept else 'decline'}")
        return self.conversation.confirm(key, accept=accept)

    def take_stock(self) -> None:
        trace = self._trace
        trace.seconds = trace.clock()
        trace.longest_silence = self.conversation.stats.dead_air.longest
        for number, session in enumerate(self._sessions):
            worded = [m for m in session.received if "audio" not in m.get("realtimeInput", m)]
            trace.wire.append(worded)
            names = {result.get("id", ""): result["name"] for result in session.results}
            trace.told += [told for each in worded for told in _outcomes(number, each, names)]


def _outcomes(connection: int, message: Json, names: dict[str, str]) -> Iterator[Told]:
    """On either protocol. `names` has the tool of each call whose result the model took."""
    for result in message.get("toolResponse", {}).get("functionResponses", ()):
        yield Told(connection, result.get("id"), result["name"], result["response"])
    item = message.get("item", {})
    if name := names.get(item.get("call_id", "")):
        yield Told(connection, item["call_id"], name, json.loads(item["output"]))
    turns = message.get("clientContent", {}).get("turns", ())
    parts = [*item.get("content", ()), *(part for turn in turns for part in turn.get("parts", ()))]
    texts = [part.get("text", "") for part in parts]
    for text in (*texts, message.get("realtimeInput", {}).get("text", "")):
        # Seeded history may join a notice to other words.
        with suppress(ValueError):
            notice = json.loads(text.removeprefix(LABEL)) if text.startswith(LABEL) else {}
            if "outcome" in notice:
                yield Told(connection, None, notice["tool"], notice["outcome"])
