"""Decodes the server's events. Unknown events and fields are passed over."""

import binascii
import logging
from typing import Any

import msgspec

from meantime.core.calls import ToolCall
from meantime.core.text import sendable
from meantime.core.usage import Usage

log = logging.getLogger("meantime")

AUDIO = "response.output_audio.delta"
WORDS = "response.output_audio_transcript.delta"
TRANSCRIBED = "conversation.item.input_audio_transcription.completed"
NOT_TRANSCRIBED = "conversation.item.input_audio_transcription.failed"


class Problem(msgspec.Struct):
    type: str | None = None
    code: str | None = None
    message: str | None = None
    # Of the client's event that caused it.
    event_id: str | None = None

    @property
    def name(self) -> str:
        return self.code or self.type or "unknown_error"


class _Details(msgspec.Struct):
    reason: str | None = None
    error: Problem | None = None


class _Modalities(msgspec.Struct):
    text_tokens: int | None = None
    audio_tokens: int | None = None
    image_tokens: int | None = None
    cached_tokens: int | None = None
    cached_tokens_details: "_Modalities | None" = None


class _Usage(msgspec.Struct):
    input_tokens: int | None = None
    output_tokens: int | None = None
    input_token_details: _Modalities | None = None
    output_token_details: _Modalities | None = None
    # A transcript's.
    seconds: float | None = None


class Item(msgspec.Struct):
    id: str | None = None
    type: str | None = None
    status: str | None = None
    call_id: str | None = None
    name: str | None = None
    arguments: str | None = None


class Response(msgspec.Struct):
    id: str | None = None
    status: str | None = None
    status_details: _Details | None = None
    output: list[Item] | None = None
    metadata: dict[str, Any] | None = None
    usage: _Usage | None = None

    @property
    def problem(self) -> Problem | None:
        """Why it failed or stopped short. No other event says."""
        if self.status not in ("failed", "incomplete"):
            return None
        details = self.status_details or _Details()
        return details.error or Problem(code=details.reason or self.status)

    @property
    def calls(self) -> list[Item]:
        return [item for item in self.output or () if item.type == "function_call"]


class _Session(msgspec.Struct):
    expires_at: float | None = None


class Event(msgspec.Struct):
    type: str
    item_id: str | None = None
    response_id: str | None = None
    delta: str | None = None
    transcript: str | None = None
    item: Item | None = None
    response: Response | None = None
    session: _Session | None = None
    error: Problem | None = None
    usage: _Usage | None = None


_decoder = msgspec.json.Decoder(Event)


def decode(frame: bytes) -> list[Event]:
    """One event, or none if the frame cannot be read."""
    try:
        return [_decoder.decode(frame)]
    except (msgspec.DecodeError, ValueError, RecursionError) as error:
        log.warning("Skipped a message from the model that could not be read: %s.", error)
        return []


def sound(event: Event) -> bytes:
    try:
        return binascii.a2b_base64(event.delta or "")
    except ValueError:
        log.warning("Skipped audio from the model that was not base64.")
        return b""


def tool_call(item: Item) -> ToolCall:
    """Arguments that are not JSON stay text, and the engine tells the model so."""
    arguments: Any = item.arguments or "{}"
    try:
        arguments = msgspec.json.decode(arguments)
    except (msgspec.DecodeError, ValueError, RecursionError):
        arguments = sendable(arguments)
    return ToolCall(item.call_id, item.name or "", arguments)


def usage(response: Response) -> Usage:
    counts = response.usage or _Usage()
    given = counts.input_token_details or _Modalities()
    return Usage(
        input_tokens=counts.input_tokens or 0,
        output_tokens=counts.output_tokens or 0,
        cached_tokens=given.cached_tokens or 0,
        input_by_modality=_by_modality(given),
        output_by_modality=_by_modality(counts.output_token_details),
        cached_by_modality=_by_modality(given.cached_tokens_details),
    )


def _by_modality(counts: _Modalities | None) -> dict[str, int]:
    kinds = ("text", "audio", "image") if counts else ()
    return {kind: count for kind in kinds if (count := getattr(counts, f"{kind}_tokens"))}
