"""The library's connection, with a shorter way in and out for ordinary messages.

A call carries fifty small messages a second, and the library's general framing would take a
tenth of its CPU. The handshake, pings, fragments, closing and every error remain the library's.
"""

import os
import struct
from collections.abc import Callable

from websockets.asyncio.client import ClientConnection
from websockets.frames import DATA_OPCODES, Frame, Opcode, apply_mask  # type: ignore[attr-defined]
from websockets.protocol import Event, State

_MESSAGES = (Opcode.TEXT, Opcode.BINARY)
# A frame's first byte when it holds a whole message, and its second when a 16-bit size follows.
_WHOLE_TEXT, _WHOLE_BINARY, _SIZE_FOLLOWS = 0x81, 0x82, 126
_MASKED = 0x80
_HEADER = struct.Struct("!BBH4s")
_MASKS = struct.Struct("4s" * 64)
_OPEN = State.OPEN


class Socket(ClientConnection):
    # Waking a task for each message costs more than decoding it, so a callback may take them.
    on_message: Callable[[bytes], None] | None = None
    _is_between_frames = False
    _masks: list[bytes] | None = None

    def send_now(self, text: bytes) -> None:
        """However much is waiting already. A socket that is closing sends nothing."""
        if self.protocol.state is not _OPEN or self.transport.is_closing():
            return
        if _SIZE_FOLLOWS <= len(text) < 2**16:
            if not self._masks:
                self._masks = list(_MASKS.unpack(os.urandom(_MASKS.size)))
            mask = self._masks.pop()
            header = _HEADER.pack(_WHOLE_TEXT, _MASKED | _SIZE_FOLLOWS, len(text), mask)
            self.transport.write(header + apply_mask(text, mask))
        else:
            self.transport.write(Frame(Opcode.TEXT, text).serialize(mask=True))

    def send_data(self) -> None:
        # The library may have failed the connection, and then nothing more may be taken from it.
        self._is_between_frames &= self.protocol.state is _OPEN
        super().send_data()

    def data_received(self, data: bytes) -> None:
        at, size = 0, len(data)
        while self._is_between_frames and self.on_message and at + 4 <= size:
            kind, length = data[at], data[at + 1]
            if length > _SIZE_FOLLOWS or (kind != _WHOLE_TEXT and kind != _WHOLE_BINARY):
                break
            start = at + 2
            if length == _SIZE_FOLLOWS:
                start, length = at + 4, data[at + 2] << 8 | data[at + 3]
            if start + length > size:
                break
            at = start + length
            self.on_message(bytes(data[start:at]))
        if at < size:
            super().data_received(data[at:-1])
            # The library is between frames only if the very last byte completes one.
            self._is_between_frames = False
            super().data_received(data[-1:])

    def process_event(self, event: Event) -> None:
        self._is_between_frames = self.protocol.state is _OPEN
        if self.on_message and isinstance(event, Frame):
            if event.fin and event.opcode in _MESSAGES:
                self.on_message(bytes(event.data))
                return
            if event.opcode in DATA_OPCODES:
                # A fragment goes to `recv`, and what follows must not overtake it.
                self.on_message = None
        super().process_event(event)
