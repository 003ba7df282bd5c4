"""The browser's protocol, as docs/reference/protocol.md describes it."""

import re
import struct
from dataclasses import fields
from typing import Annotated, Any

import msgspec

from meantime.core import events
from meantime.core.outcome import certainty_of
from meantime.core.text import sendable
from meantime.core.writes.operation import Reason
from meantime.server.refusals import Refusal

_Id = Annotated[str, msgspec.Meta(max_length=64, pattern="^[0-9a-zA-Z]+$")]


class Start(msgspec.Struct, tag="start"):
    token: str | None = None
    resume: _Id | None = None
    pending: Annotated[list[_Id], msgspec.Meta(max_length=64)] = []


class Text(msgspec.Struct, tag="text"):
    text: str
    # The proposal whose read-back the page was showing.
    shown: str | None = None


class Image(msgspec.Struct, tag="image"):
    data: bytes


class Press(msgspec.Struct, tag="press"):
    key: str


class Confirm(msgspec.Struct, tag="confirm"):
    operation_id: str
    accept: bool


class Played(msgspec.Struct, tag="played"):
    mark: int


class Cancel(msgspec.Struct, tag="cancel"):
    call_id: str


class Ping(msgspec.Struct, tag="ping"):
    id: Annotated[int, msgspec.Meta(ge=0, le=2**53)]


class HangUp(msgspec.Struct, tag="hang_up"):
    pass


Message = Start | Text | Image | Press | Confirm | Played | Cancel | Ping | HangUp

_DECODER: msgspec.json.Decoder[Message] = msgspec.json.Decoder(Message)
_AUDIO_HEADER = struct.Struct("<II")
# Fields are listed, so that one added to an event does not reach callers unasked.
_FOR_CALLERS: dict[type[events.Event], tuple[str, ...]] = {
    events.Transcript: ("speaker", "text", "final", "interrupted"),
    events.SpeechStarted: (),
    events.SpeechEnded: (),
    events.ClearPlayback: (),
    events.ToolCalled: ("call_id", "tool"),
    events.ToolStarted: ("call_id", "tool", "operation_id"),
    events.ToolProgress: ("call_id", "tool", "text"),
    events.ToolFinished: ("call_id", "tool", "state", "seconds", "attempts", "operation_id"),
    events.ConfirmationRequested: (
        "operation_id",
        "tool",
        "read_back",
        "preface",
        "question",
        "by",
    ),
    events.WriteChanged: ("operation_id", "tool", "attempts"),
    events.StageChanged: ("stage", "previous"),
    events.DigitsRequested: ("call_id", "tool", "prompt", "length", "end"),
    events.DigitsChanged: ("call_id", "count"),
    events.DigitsFinished: ("call_id", "tool", "reason"),
    events.ClaimCaught: ("tool", "mode", "heard"),
    events.Grounded: ("queries", "sources", "suggestions_html"),
    events.ReplyFailed: (),
    events.Reconnected: ("resumed", "seconds", "reason"),
    events.FailedOver: ("model",),
    events.Transferred: ("to",),
    events.Idle: (),
    events.Ended: ("reason",),
}
# The runtime's own. A tool's reason codes are for the model.
_REASONS = (*Reason, "cancelled", "in_line")
_TYPES = {kind: re.sub(r"(?<=.)(?=[A-Z])", "_", kind.__name__).lower() for kind in _FOR_CALLERS}


def decode(text: str) -> Message:
    try:
        return _DECODER.decode(text)
    except (msgspec.DecodeError, RecursionError) as error:
        raise Refusal("bad_message", f"That is not a message: {error!s:.200}") from None


def audio(event: events.Audio) -> bytes:
    return _AUDIO_HEADER.pack(event.mark, event.speech) + event.pcm


def error(refusal: Refusal) -> str:
    return encode(type="error", code=refusal.code, message=sendable(refusal.message))


def describe(event: events.Event, *, details: bool) -> str | None:
    if (kind := type(event)) not in _FOR_CALLERS:
        return None
    names = [field.name for field in fields(event)] if details else ["at", *_FOR_CALLERS[kind]]
    message = {name: getattr(event, name) for name in names}
    if isinstance(event, events.ToolFinished | events.WriteChanged):
        message["status"] = event.outcome and event.outcome.status
        message["is_write"] = event.is_write
        message["certainty"] = certainty_of(message["status"], is_write=event.is_write)
        code = event.outcome and event.outcome.reason_code
        message["reason"] = code if code in _REASONS else None
        if details and event.outcome:
            message["outcome"] = event.outcome.to_dict()
    return encode(type=_TYPES[kind], **message)


def encode(**message: Any) -> str:
    return msgspec.json.encode(message, enc_hook=str).decode()
