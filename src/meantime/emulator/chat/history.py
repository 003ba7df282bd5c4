"""A Live conversation as chat messages.

Chat wants each call answered in the very next message, and Live lets the talk go on. So a call gets
a provisional answer at once, and a result that comes after further talk is told as a new call.
"""

import itertools
from collections import deque
from collections.abc import Sequence

import msgspec

from meantime.emulator.acts import Call, Memory, Result
from meantime.emulator.live.wire import Message

MAX_CHARACTERS = 60_000
_MAX_UNREAD = 1024
_RUNNING = {"status": "pending", "message": "Still running. The result will follow."}
_CANCELLED = {"status": "cancelled", "message": "The caller interrupted. No result will follow."}


class History(Memory):
    def __init__(self) -> None:
        self._messages: list[Message] = []
        self._provisional: dict[Call, Message] = {}
        # Kept apart until the model next reads, so that they follow what it is saying now.
        self._unread: deque[Result] = deque(maxlen=_MAX_UNREAD)
        self._serial = itertools.count(1)

    def seeded(self, turn: Message) -> None:
        for part in turn.get("parts", ()):
            if call := part.get("functionCall"):
                self.called([Call(call.get("name", ""), call.get("args", {}))])
            elif response := part.get("functionResponse"):
                name = response.get("name", "")
                made = (call for call in self._provisional if call.name == name)
                self._tell(Result(next(made, Call(name, {})), response.get("response")))
            elif text := part.get("text"):
                self._add_text("assistant" if turn.get("role") == "model" else "user", text, "\n")

    def heard(self, text: str) -> None:
        self._catch_up()
        self._add_text("user", text, "\n")

    def said(self, text: str) -> None:
        if text:
            self._add_text("assistant", text, "")

    def called(self, calls: Sequence[Call]) -> None:
        self._add_text("assistant", "", "")
        listed = self._messages[-1]["tool_calls"] = []
        for call in calls:
            id = f"call{next(self._serial):05}"  # Mistral's template insists on nine characters.
            function = {"name": call.name, "arguments": _json(call.args)}
            listed.append({"id": id, "type": "function", "function": function})
            self._provisional[call] = {"role": "tool", "tool_call_id": id}
            self._provisional[call]["content"] = _json(_RUNNING)
            self._messages.append(self._provisional[call])

    def answered(self, result: Result) -> None:
        self._unread.append(result)

    def cancelled(self, call: Call) -> None:
        if message := self._provisional.pop(call, None):
            message["content"] = _json(_CANCELLED)

    def to_answer(self) -> list[Message]:
        """All that the model should read, or nothing if it has had the last word."""
        self._catch_up()
        if not self._messages or self._messages[-1]["role"] == "assistant":
            return []
        return [dict(message) for message in self._messages]

    def _catch_up(self) -> None:
        while self._unread:
            self._tell(self._unread.popleft())

    def _tell(self, result: Result) -> None:
        latest = itertools.takewhile(lambda m: m["role"] == "tool", reversed(self._messages))
        if not any(message is self._provisional.get(result.call) for message in latest):
            self.called([result.call])
        self._provisional.pop(result.call)["content"] = _json(result.response or {})

    def _add_text(self, role: str, text: str, joint: str) -> None:
        # Many chat templates refuse two messages in a row from one side.
        if self._messages and self._messages[-1]["role"] == role:
            joined = self._messages[-1]["content"] + joint + text
            self._messages[-1]["content"] = joined[-MAX_CHARACTERS:]
        else:
            self._forget_oldest()
            self._messages.append({"role": role, "content": text[-MAX_CHARACTERS:]})

    def _forget_oldest(self) -> None:
        sizes = [len(_json(message)) for message in self._messages]
        if (total := sum(sizes)) <= MAX_CHARACTERS:
            return
        # Half at once, since every change at the front empties the server's prompt cache.
        dropped = itertools.accumulate(sizes, initial=0)
        enough = [n for n, size in enumerate(dropped) if total - size <= MAX_CHARACTERS // 2]
        roles = {n: self._messages[n]["role"] for n in enough[:-1]}
        starts = [n for role in ("user", "assistant") for n in roles if roles[n] == role]
        del self._messages[: starts[0] if starts else len(sizes)]
        kept = set(map(id, self._messages))
        self._provisional = {c: m for c, m in self._provisional.items() if id(m) in kept}


def _json(value: object) -> str:
    return msgspec.json.encode(value).decode()
