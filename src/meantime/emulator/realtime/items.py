"""A session's conversation: its items, and those that the model has yet to read."""

import itertools
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass

from meantime.emulator.acts import Call, Result
from meantime.emulator.realtime.wire import Message, Rejection, invalid

MAX_ITEMS = 4096
MAX_UNREAD = 4096

# Shared by all sessions, because ids are not reused when a client reconnects.
_serial = itertools.count(100_001)


def new_id(prefix: str) -> str:
    return f"{prefix}_{next(_serial)}"


@dataclass(frozen=True, slots=True)
class Words:
    role: str
    # None for sound with no known words.
    text: str | None
    is_spoken: bool = False
    # It came before the session's first response, as history does.
    is_early: bool = False


class Items:
    def __init__(self, emit: Callable[[Message], None]) -> None:
        self.unread: deque[Words | Result] = deque(maxlen=MAX_UNREAD)
        self.last_id: str | None = None
        self._emit = emit
        # Each item's milliseconds of the model's audio, if it has any.
        self._audio_ms: dict[str, float | None] = {}
        self._calls: dict[str, Call | None] = {}

    def begin(self, item: Message) -> None:
        if item["id"] in self._audio_ms:
            raise Rejection("item_create_duplicate_item_id", "An item has that id.", "item.id")
        self._emit({"type": "conversation.item.added", **self._placed(item)})
        self._audio_ms[item["id"]], self.last_id = None, item["id"]
        if len(self._audio_ms) > MAX_ITEMS:
            del self._audio_ms[next(iter(self._audio_ms))]

    def finish(self, item: Message) -> None:
        self._emit({"type": "conversation.item.done", **self._placed(item)})

    def add(self, item: Message) -> None:
        self.begin(item)
        self.finish(item)

    def spoke(self, item_id: str, seconds: float) -> None:
        if item_id in self._audio_ms:
            self._audio_ms[item_id] = (self._audio_ms[item_id] or 0.0) + 1000 * seconds

    def called(self, call_id: str, call: Call | None) -> None:
        """None for a call that was cut off, whose output the model need not speak about."""
        self._calls[call_id] = call
        if len(self._calls) > MAX_ITEMS:
            del self._calls[next(iter(self._calls))]

    def call(self, call_id: str) -> Call | None:
        if call_id not in self._calls:
            message = f"Tool call ID '{call_id:.64}' not found in conversation."
            raise Rejection("invalid_tool_call_id", message, "item.call_id")
        return self._calls[call_id]

    def truncate(self, item_id: str, milliseconds: int) -> None:
        if (length := self._audio_ms.get(item_id)) is None:
            raise invalid("item_id", "only the model's audio can be truncated")
        if not 0 <= milliseconds <= length + 1e-6:
            raise invalid("audio_end_ms", f"the audio is only {int(length)} ms long")
        self._audio_ms[item_id] = milliseconds
        cut = {"item_id": item_id, "content_index": 0, "audio_end_ms": milliseconds}
        self._emit({"type": "conversation.item.truncated", **cut})

    def delete(self, item_id: str) -> None:
        if item_id not in self._audio_ms:
            raise invalid("item_id", "no item has that id")
        del self._audio_ms[item_id]
        self._emit({"type": "conversation.item.deleted", "item_id": item_id})

    def _placed(self, item: Message) -> Message:
        is_new = item["id"] not in self._audio_ms
        return {"previous_item_id": self.last_id if is_new else None, "item": dict(item)}
