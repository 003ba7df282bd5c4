"""Chooses which conversations are recorded, and notes what never crosses the model's wire."""

import asyncio
import logging
import os
from collections.abc import Callable
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from meantime.core import checks, events
from meantime.core.caller import Caller
from meantime.core.errors import ConfigError
from meantime.dialogue.consent.keypad import NO_KEY, YES_KEY
from meantime.engine.runner import Runner
from meantime.runtime.conversation import Conversation
from meantime.runtime.coordinator import Director
from meantime.runtime.recording.file import RecordingFile, WriterThread

log = logging.getLogger("meantime")

# The caller is waiting.
_CHOICE_SECONDS = 2.0
_FINISH_SECONDS = 5.0

Folder = str | os.PathLike[str]


class Recorder:
    def __init__(self, where: Folder | Callable[[Caller], Any] | None, *, audio: bool) -> None:
        if not (where is None or callable(where) or _is_folder(where)):
            raise ConfigError("record is the path of a folder, or a function of the caller.")
        if checks.flag("record_audio", audio) and where is None:
            raise ConfigError("record_audio needs record=, the folder to record in.")
        self._where, self._audio = where, audio
        self._writer: WriterThread | None = None

    async def folder_for(self, caller: Caller, runner: Runner) -> Path | None:
        folder: Any = self._where
        try:
            if callable(folder):
                folder = await runner.call(folder, caller, timeout=_CHOICE_SECONDS)
            return _as_path(folder) if folder else None
        except Exception:
            log.exception("This conversation is not recorded, because record= failed.")
            return None

    def begin(self, folder: Path, director: Director, caller: Caller) -> RecordingFile:
        self._writer = self._writer or WriterThread()
        started = datetime.now(UTC)
        header = {
            "conversation": director.id,
            "started": started.isoformat(timespec="milliseconds"),
            "model": director.dialler.model,
            "caller": {
                "id": caller.id,
                "roles": sorted(caller.roles),
                "tenant": caller.tenant,
                # Their values can be tokens.
                "claim_names": sorted(map(str, caller.claims)),
            },
        }
        path = folder / f"{started:%Y%m%dT%H%M%SZ}-{director.id}.jsonl"
        return RecordingFile(self._writer, path, header, director.clock, audio=self._audio)

    async def finish(self) -> None:
        writer, self._writer = self._writer, None
        if writer:
            await asyncio.to_thread(writer.finish, _FINISH_SECONDS)


class RecordedDirector(Director):
    _typing: str | None = None
    _transferred = False

    def typed(self, text: str, shown: str | None) -> None:
        self._typing = text
        super().typed(text, shown)

    def _emit(self, event: events.Event) -> None:
        recording = _recording(self)
        match event:
            case events.SpeechStarted():
                recording.note("speech_started")
            case events.Transcript(final=True, speaker="caller", text=text):
                typed = text == self._typing
                self._typing = None if typed else self._typing
                recording.note("typed" if typed else "spoke", text=text)
            case events.Transcript(final=True, text=text, interrupted=interrupted):
                recording.note("heard", text=text, interrupted=interrupted)
            case events.WriteChanged():
                self._note_write(event)
            case events.Idle():
                recording.note("idle")
            case events.Transferred():
                self._transferred = True
        super()._emit(event)

    def _note_write(self, event: events.WriteChanged) -> None:
        write = (
            self.tools.writes.outbox.writes.get(event.operation_id) if self.tools.writes else None
        )
        _recording(self).note(
            "write",
            operation=event.operation_id,
            tool=event.tool,
            status=event.outcome.status,
            approvals=len(write.op.approvers) if write else 0,
            reason=write.op.reason if write else None,
        )

    def _end(self, reason: str, error: Exception | None = None) -> None:
        super()._end(reason, error)
        _recording(self).end("transferred" if self._transferred else reason)


class RecordedConversation(Conversation):
    def press(self, key: str) -> bool:
        writes = self._director.tools.writes
        # Other keys, and a 1 among them, may spell a PIN or a card number.
        if key in (YES_KEY, NO_KEY) and writes and writes.confirmations.current:
            writes.confirmations.on_lone_key = lambda key, at: _recording(self._director).note(
                "pressed", key=key, pressed_at=round(at, 3)
            )
        return super().press(key)

    def confirm(self, operation_id: str | None = None, *, accept: bool = True) -> bool:
        writes = self._director.tools.writes
        shown = writes.confirmations.current if writes else None
        if shown and operation_id in (None, shown.write.op.id):
            _recording(self._director).note("tapped", accept=checks.flag("accept", accept))
        return super().confirm(operation_id, accept=accept)

    def cancel(self, call_id: str) -> bool:
        if cancelled := super().cancel(call_id):
            _recording(self._director).note("cancelled", call_id=call_id)
        return cancelled


def _recording(director: Director) -> RecordingFile:
    assert director.dialler.recording
    return director.dialler.recording


def _is_folder(value: object) -> bool:
    return isinstance(value, os.PathLike) or (isinstance(value, str) and bool(value.strip()))


def _as_path(folder: Any) -> Path:
    if not _is_folder(folder):
        raise TypeError(f"record returned a {type(folder).__name__}, not a folder or None.")
    return Path(folder).expanduser().absolute()
