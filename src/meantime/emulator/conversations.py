"""What outlives a connection, and the handles that lead back to it."""

import secrets
from collections import OrderedDict
from collections.abc import Callable
from dataclasses import dataclass, field

from meantime.emulator.acts import Brain, Memory
from meantime.emulator.live.calls import Calls
from meantime.emulator.live.refusals import invalid_argument
from meantime.emulator.live.usage import Meter
from meantime.emulator.live.wire import INTERNAL, POLICY, Refusal
from meantime.emulator.quirks import Quirks

MAX_CONVERSATIONS = 1024


@dataclass(slots=True)
class Conversation:
    """Every handle resumes the latest state, not the state at which it was issued."""

    id: str = field(default_factory=lambda: secrets.token_hex(16))
    brain: Brain | None = None
    memory: Memory = field(default_factory=Memory)
    calls: Calls | None = None
    meter: Meter | None = None
    is_connected: Callable[[], bool] = lambda: False
    handles_issued: int = 0
    empty_replies: int = 0


class Conversations:
    """A handle names its conversation, so a long call cannot push out another's handles."""

    def __init__(self) -> None:
        self._by_id: OrderedDict[str, Conversation] = OrderedDict()

    def new_handle(self, conversation: Conversation) -> str:
        self._by_id[conversation.id] = conversation
        self._by_id.move_to_end(conversation.id)
        if len(self._by_id) > MAX_CONVERSATIONS:
            self._by_id.popitem(last=False)
        conversation.handles_issued += 1
        return f"{conversation.id}-{conversation.handles_issued:012}"

    def resume(self, handle: str, quirks: Quirks) -> Conversation:
        if quirks.resume == "invalid":
            raise invalid_argument("the session cannot be resumed")
        id, _, serial = handle.partition("-")
        conversation = self._by_id.get(id)
        number = int(serial) if len(serial) == 12 and serial.isdecimal() else 0
        if (
            conversation is None
            or not 0 < number <= conversation.handles_issued
            or quirks.resume == "not_found"
        ):
            raise Refusal("BidiGenerateContent session not found", POLICY)
        if quirks.resume_while_open == "refused" and conversation.is_connected():
            raise Refusal("Internal error encountered: the session is still connected.", INTERNAL)
        return conversation
