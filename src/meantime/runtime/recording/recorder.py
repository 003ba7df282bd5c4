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
from meantime.core.pcm import OUTPUT_BYTES_PER_SECOND
from meantime.engine.runner import Runner
from meantime.runtime.coordinator import Coordinator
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

    def begin(self, folder: Path, coordinator: Coordinator, caller: Caller) -> RecordingFile:
        self._writer = self._writer or WriterThread()
        started = datetime.now(UTC)
        header = {
            "conversation": coordinator.id,
            "started": started.isoformat(timespec="milliseconds"),
            "model": coordinator.model,
            "caller": _described(caller),
        }
        path = folder / f"{started:%Y%m%dT%H%M%SZ}-{coordinator.id}.jsonl"
        file = RecordingFile(self._writer, path, header, coordinator.clock, audio=self._audio)
        coordinator.add_observer(_Notes(file, coordinator))
        return file

    async def finish(self) -> None:
        writer, self._writer = self._writer, None
        if writer:
            await asyncio.to_thread(writer.finish, _FINISH_SECONDS)


class _Notes:
    """Writes down what never crosses the model's wire."""

    def __init__(self, file: RecordingFile, coordinator: Coordinator) -> None:
        self._file, self._coordinator = file, coordinator
        self._typing: str | None = None
        self._digits = 0
        self._caller = coordinator.caller

    def observe(self, event: events.Event) -> None:
        note = self._file.note
        if self._caller is not self._coordinator.caller:
            # So that erasure finds the calls of someone who signed in as they went.
            self._caller = self._coordinator.caller
            note("identified", caller=_described(self._caller))
        match event:
            case events.Audio(pcm=pcm):
                starts = self._coordinator.status.sound_ends_at - len(pcm) / OUTPUT_BYTES_PER_SECOND
                self._file.played(pcm, starts=max(starts, 0.0), is_speech=event.speech)
            case events.ClearPlayback():
                self._file.cleared()
            case events.FailedOver():
                note("failed_over", model=event.model, number=event.number, reason=event.reason)
            case events.Noted(kind="typing"):
                self._typing = event.details["text"]
            case events.Noted(kind="keyed"):
                self._file.key_pressed()
            case events.Noted():
                note(event.kind, **event.details)
            case events.StageChanged():
                note("stage", text=event.stage)
            case events.DigitsRequested():
                self._digits = 0
            case events.DigitsChanged():
                self._digits = event.count
            case events.DigitsFinished():
                note("digits", count=self._digits, reason=event.reason)
            case events.SpeechStarted():
                note("speech_started")
            case events.Transcript(final=True, speaker="caller", text=text):
                typed = text == self._typing
                self._typing = None if typed else self._typing
                note("typed" if typed else "spoke", text=text)
            case events.Transcript(final=True, text=text, interrupted=interrupted):
                note("heard", text=text, interrupted=interrupted)
            case events.ConfirmationRequested():
                note("asked", operation=event.operation_id, tool=event.tool)
            case events.WriteChanged():
                op = self._coordinator.operation(event.operation_id)
                note(
                    "write",
                    operation=event.operation_id,
                    tool=event.tool,
                    status=event.outcome.status,
                    approvals=len(op.approvers) if op else 0,
                    reason=op.reason if op else None,
                )
            case events.Idle():
                note("idle")
            case events.Ended(reason=reason):
                self._file.end(reason)


def _described(caller: Caller) -> dict[str, Any]:
    return {
        "id": caller.id,
        "roles": sorted(caller.roles),
        "tenant": caller.tenant,
        # Their values can be tokens.
        "claim_names": sorted(map(str, caller.claims)),
    }


def _is_folder(value: object) -> bool:
    return isinstance(value, os.PathLike) or (isinstance(value, str) and bool(value.strip()))


def _as_path(folder: Any) -> Path:
    if not _is_folder(folder):
        raise TypeError(f"record returned a {type(folder).__name__}, not a folder or None.")
    return Path(folder).expanduser().absolute()
