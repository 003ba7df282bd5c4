"""A session on the Realtime protocol."""

import itertools
from urllib.parse import parse_qs, urlsplit

import msgspec

from meantime.emulator.live.wire import Refusal
from meantime.emulator.realtime import wire
from meantime.emulator.realtime.protocol import Protocol
from meantime.emulator.realtime.wire import Message, Rejection
from meantime.emulator.session import Session

_NOT_AUTHORIZED = 3000
_serial = itertools.count(1)


def is_realtime(path: str) -> bool:
    return urlsplit(path).path.rstrip("/").endswith("/realtime")


class RealtimeSession(Session):
    _protocol: Protocol | None

    def _begin(self) -> None:
        key = self._settings.api_key
        offered = self.headers.get("authorization", "").removeprefix("Bearer ")
        if key is not None and key not in (offered, self.headers.get("api-key")):
            self._emit(Rejection("invalid_api_key", "Incorrect API key provided.").event(None))
            raise Refusal("invalid_request_error.invalid_api_key", _NOT_AUTHORIZED)
        query = parse_qs(urlsplit(self.path).query)
        self._protocol = Protocol(
            (query.get("model") or query.get("deployment") or ["gpt-realtime"])[0],
            settings=self._settings,
            jobs=self._jobs,
            clock=self._loop.time,
            emit=self._emit,
            on_text=self._note_text,
            on_history=self._note_history,
            on_result=self._note_result,
        )

    def _receive(self, frame: str | bytes) -> None:
        assert self._protocol
        event: Message = {}
        try:
            event = wire.parse(frame)
            self._received.add(event, len(frame))
            self._protocol.receive(event)
        except Rejection as rejection:
            self._emit(rejection.event(event.get("event_id")))
        self.setup = self._protocol.session

    def _emit(self, message: Message) -> None:
        event = {"event_id": f"event_{next(_serial)}", **message}
        frame = msgspec.json.encode(event).decode()
        self._sent.add(event, len(frame))
        self._link.send(frame)
