"""A session on the Live protocol."""

import weakref

import msgspec

from meantime.emulator.live import refusals, wire
from meantime.emulator.live.profiles import endpoint_at, profile_for
from meantime.emulator.live.protocol import Protocol
from meantime.emulator.live.wire import Message
from meantime.emulator.session import Session


class LiveSession(Session):
    _protocol: Protocol | None

    def _receive(self, frame: str | bytes) -> None:
        message = wire.parse(frame)
        self._received.add(message, len(frame))
        if self._protocol is None:
            self._protocol = self._accept(message)
            return
        for result in message.get("toolResponse", {}).get("functionResponses", ()):
            self._note_result(result)
        self._protocol.receive(message, self._loop.time())

    def _accept(self, message: Message) -> Protocol:
        settings, endpoint = self._settings, endpoint_at(self.path)
        assert endpoint, "the server lets no other path through"
        if settings.api_key is not None:
            refusals.check_credential(settings.api_key, self.path, self.headers, endpoint)
        if "setup" not in message:
            raise refusals.invalid_argument("the first message must be setup")
        self.setup = message["setup"]
        profile = profile_for(self.setup, endpoint)
        refusals.check_setup(self.setup, profile, endpoint, settings.quirks)
        if handle := self.setup.get("sessionResumption", {}).get("handle"):
            conversation = settings.conversations.resume(handle, settings.quirks)
            self.resumed = True
        else:
            conversation = settings.new_conversation()
        # Weak, so that a stored conversation does not keep its last socket's buffers.
        link = weakref.ref(self._link)
        conversation.is_connected = lambda: (alive := link()) is not None and alive.is_open()
        if conversation.brain is not None:
            reissues = settings.quirks.reissues_cancelled_call
            conversation.brain.configure(self.setup, sweeps=profile.sweeps, reissues=reissues)
        return Protocol(
            self.setup,
            profile,
            endpoint,
            settings=settings,
            conversation=conversation,
            mute=self.resumed and settings.quirks.resume == "mute",
            jobs=self._jobs,
            now=self._loop.time(),
            emit=self._emit,
            on_text=self._note_text,
            on_history=self._note_history,
        )

    def _emit(self, message: Message) -> None:
        frame = msgspec.json.encode(message)
        self._sent.add(message, len(frame))
        self._link.send(frame)
