"""Reads a recording's Realtime events as what the model did and what it was told."""

from collections.abc import Sequence

import msgspec

from meantime.core.protocols.model_events import Calls, ModelEvent
from meantime.core.text import Json
from meantime.models.openai import incoming
from meantime.models.openai.exchange import NOT_RUN, Exchange


class _Part(msgspec.Struct):
    text: str = ""


class _Item(msgspec.Struct):
    # History has none.
    id: str | None = None
    call_id: str | None = None
    output: str = "{}"
    content: list[_Part] = []


class _Sent(msgspec.Struct):
    item: _Item | None = None


class RealtimeFrames:
    """Raises MsgspecError for an event that meantime cannot have sent."""

    def __init__(self) -> None:
        self._exchange = Exchange(speech_interrupts=True, secrets=[])
        self._tools: dict[str | None, str] = {}

    def received(self, message: Json) -> Sequence[ModelEvent]:
        happened: list[ModelEvent] = []
        for event in incoming.decode(msgspec.json.encode(message)):
            happened += self._exchange.receive(event)
        self._exchange.take_frames(now=0.0)
        for calls in (event.calls for event in happened if isinstance(event, Calls)):
            self._tools |= {call.id: call.name for call in calls}
        return happened

    def sent(self, message: Json) -> Json:
        """In Live's words, as far as a scenario needs them."""
        item = msgspec.convert(message, _Sent).item
        if item is None or item.id is None:
            return {}
        if item.call_id is None:
            return {"realtimeInput": {"text": "".join(part.text for part in item.content)}}
        outcome = msgspec.json.decode(item.output, type=dict)
        if (tool := self._tools.pop(item.call_id, None)) is None or outcome == NOT_RUN:
            return {}
        result = {"id": item.call_id, "name": tool, "response": outcome}
        return {"toolResponse": {"functionResponses": [result]}}
