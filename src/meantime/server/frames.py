"""Bounds the WebSocket frames that uvicorn handles by itself, and that no app ever sees."""

import logging

from uvicorn.protocols.websockets.websockets_sansio_impl import WebSocketsSansIOProtocol
from websockets.frames import DATA_OPCODES, Frame

from meantime.server.admission import RateLimit
from meantime.server.refusals import Refusal

log = logging.getLogger("meantime")

# One read can hold 40,000 empty frames, so it is parsed in slices, with pauses for other calls.
_SLICE_BYTES = 2_048
_FRAMES_BETWEEN_PAUSES = 128
# A fragment of this size is limited by the size of its message.
_USEFUL_BYTES = 512


class BoundedWebSocket(WebSocketsSansIOProtocol):
    _unparsed = b""
    _frames = 0
    _overhead: RateLimit | None = None

    def data_received(self, data: bytes) -> None:
        was_waiting = bool(self._unparsed)
        self._unparsed += data
        if was_waiting:
            self.transport.pause_reading()
        else:
            self._parse()

    def handle_events(self) -> None:
        frames = [event for event in self.conn.events if isinstance(event, Frame)]
        self._frames += len(frames)
        try:
            if overhead := sum(map(self._is_overhead, frames)):
                self._overhead = self._overhead or RateLimit("Frames", rate=100, burst=1000)
                self._overhead.spend(overhead, self.loop.time())
        except Refusal as refusal:
            log.info("Closed a call, %s. %s", refusal.code, refusal.message)
            self.conn.fail(refusal.close_code, refusal.code)
            self.handle_parser_exception()
        else:
            super().handle_events()

    def _is_overhead(self, frame: Frame) -> bool:
        if frame.opcode not in DATA_OPCODES:
            return True
        # The app counts whole messages, until it has closed the socket.
        return len(frame.data) < _USEFUL_BYTES and (self.close_sent or not frame.fin)

    def _parse(self) -> None:
        data, at, self._frames = self._unparsed, 0, 0
        while at < len(data) and not self.transport.is_closing():
            if self._frames >= _FRAMES_BETWEEN_PAUSES:
                self._unparsed = data[at:]
                self.transport.pause_reading()
                self.loop.call_soon(self._carry_on)
                return
            super().data_received(data[at : at + _SLICE_BYTES])
            at += _SLICE_BYTES
        self._unparsed = b""

    def _carry_on(self) -> None:
        self._parse()
        if not (self._unparsed or self.read_paused or self.transport.is_closing()):
            self.transport.resume_reading()
