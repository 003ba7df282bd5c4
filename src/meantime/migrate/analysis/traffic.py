"""What a program sends on a session once it is open."""

from collections.abc import Iterator
from dataclasses import dataclass

import libcst as cst

from meantime.migrate.analysis.sessions import Session, Sessions, Style
from meantime.migrate.analysis.syntax import Node, String, lookup, positional, receiver, snake
from meantime.migrate.analysis.values import Field, Item, Value, entries


@dataclass(frozen=True, slots=True)
class Message:
    node: Node
    """The sending call, or on a raw socket the message's key."""
    records: list[Value]
    """What holds the message's fields, such as `turns` and `turn_complete`."""
    items: list[Value]
    """Its turns, or its function responses."""


class Traffic:
    def __init__(self, sessions: Sessions) -> None:
        self._sessions = sessions
        self._flow = sessions.flow
        self.contents: list[Message] = []
        self.replies: list[Message] = []
        self.media: list[Node] = []
        """Calls of the deprecated `send` that carry audio or images."""
        for call in self.methods("send_client_content"):
            self.contents.append(Message(call, [call], sessions.values([call], "turns")))
        for call in self.methods("send_tool_response"):
            items = sessions.values([call], "function_responses") + self._first(call)
            self.replies.append(Message(call, [call], items))
        if sessions.of(Style.ADK):
            for call in self.methods("send_content"):
                items = sessions.values([call], "content") + self._first(call)
                self.contents.append(Message(call, [], items))
        for call in self.methods("send"):
            if self.sessions_of(call) or (
                sessions.of(Style.SDK) and {"input", "end_of_turn"} & {e.key for e in entries(call)}
            ):
                self._deprecated(call)
        for entry in self.on_socket("client_content", "tool_response"):
            self._wrapped(entry.holder, entry.key, list(self._flow.origins(entry.value)))

    def _first(self, call: cst.Call) -> list[Value]:
        return [value for arg in positional(call)[:1] for value in self._flow.each(arg)]

    def _applies(self, node: Node) -> bool:
        """False for what is sent to another model."""
        if not self._sessions.elsewhere:
            return True
        file = self._flow.project.file
        homes = {file(session.node) for session in self._sessions.all}
        others = {file(session.node) for session in self._sessions.elsewhere}
        return file(node) in homes or (bool(homes) and file(node) not in others)

    def methods(self, name: str) -> list[cst.Call]:
        """Calls of the SDK's method, and not of a wrapper that the project gave the same name."""
        return [
            call
            for call in self._flow.calls(name)
            if receiver(call)
            and self._applies(call)
            and (self.sessions_of(call) or not self._flow.callees(call))
        ]

    def sessions_of(self, call: cst.Call) -> list[Session]:
        opened = self._flow.origins(receiver(call))
        return [session for session in self._sessions.of(Style.SDK) if session.node in opened]

    def on_socket(self, *keys: str) -> Iterator[Field]:
        if not self._sessions.of(Style.SOCKET):
            return
        for entry in self._sessions.keyed(*keys):
            message = self._flow.project.parents[entry.holder]
            if len(entries(message)) == 1 and self._applies(message):
                yield entry

    def _wrapped(self, node: Node, kind: str, records: list[Value]) -> None:
        key = "turns" if kind == "client_content" else "function_responses"
        if self._sessions.fields(records, key, "turn_complete"):
            messages = self.contents if key == "turns" else self.replies
            messages.append(Message(node, records, self._sessions.values(records, key)))

    def _deprecated(self, call: cst.Call) -> None:
        """`send` chooses the kind of message by the type of its input."""
        sessions = self._sessions
        values = sessions.values([call], "input") + self._first(call)
        turns, responses, unknown = [], [], False
        for value in values:
            if sessions.fields([value], "data", "media_chunks") or sessions.is_sdk(value, "Blob"):
                self.media.append(call)
            elif sessions.fields([value], "turns"):
                self._wrapped(call, "client_content", [value])
            elif sessions.fields([value], "function_responses"):
                self._wrapped(call, "tool_response", [value])
            elif sessions.fields([value], "response"):
                responses.append(value)
            elif isinstance(value, String) or sessions.fields([value], "parts", "text"):
                turns.append(value)
            else:
                unknown = True
        if responses:
            self.replies.append(Message(call, [call], responses))
        elif turns or sessions.fields([call], "end_of_turn"):
            if call not in self.media:
                self.contents.append(Message(call, [], turns))
        elif unknown and self._queues_media(call):
            self.media.append(call)

    def _queues_media(self, call: cst.Call) -> bool:
        """Google's quickstart passes `{"data": ..., "mime_type": ...}` through a queue."""
        keys = self._flow.project.file(call).keys
        return "mime_type" in keys and "data" in keys

    def is_call(self, node: Node) -> bool:
        """Whether an expression is one of the function calls in a `tool_call` message."""
        return any(_is_call(value) for value in self._flow.origins(node))


def _is_call(value: Value) -> bool:
    found = lookup(value.of) if isinstance(value, Item) else None
    return found is not None and snake(found[1]) == "function_calls"
