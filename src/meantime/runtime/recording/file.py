"""A conversation's recording. The event loop only queues; one thread scrubs and writes."""

import logging
import os
import shutil
import threading
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from queue import SimpleQueue
from typing import Any, BinaryIO

import msgspec

from meantime.core.text import Json, lookup
from meantime.runtime.recording.key_tones import KeyTones

log = logging.getLogger("meantime")

FORMAT, VERSION = "meantime-recording", 1
MAX_QUEUED_BYTES = 32 * 2**20
MAX_FILE_BYTES = 2**30
# The ledger may share this disk, and writes stop when it is full.
MIN_FREE_BYTES = 256 * 2**20
_CHECK_DISK_EVERY = 2**20
_ENTRY_BYTES = 256
_MOST_SECRETS = 16
_CALLER_AUDIO = b'{"realtimeInput":{"audio"'
_REALTIME_CALLER_AUDIO = b'{"type":"input_audio_buffer.append"'
_REALTIME_AUDIO = ("response.output_audio.delta", "response.audio.delta")
_SECRET = "[secret]"
_MEDIA = ("inlineData", "audio", "video")
_APPLICATION_DATA = ("args", "response", "parameters")


class WriterThread:
    """The thread that writes an agent's recordings."""

    def __init__(self) -> None:
        self._jobs: SimpleQueue[tuple[Callable[[], None], int] | None] = SimpleQueue()
        # Each is changed by one thread only, so they need no lock.
        self._added = self._done = 0
        self._thread = threading.Thread(target=self._work, name="meantime recorder", daemon=True)
        self._thread.start()

    def has_room(self, size: int) -> bool:
        return self._added - self._done + size <= MAX_QUEUED_BYTES

    def add(self, job: Callable[[], None], size: int) -> None:
        self._added += size
        self._jobs.put((job, size))

    def finish(self, seconds: float) -> None:
        """Blocks until the queue has been written, or the time is up."""
        self._jobs.put(None)
        self._thread.join(seconds)
        if self._thread.is_alive():
            log.warning("The disk did not take the last recordings in %g seconds.", seconds)

    def _work(self) -> None:
        while item := self._jobs.get():
            job, size = item
            job()
            self._done += size


class RecordingFile:
    """No method waits or raises. A recording that cannot go on stops, and never has a hole."""

    def __init__(
        self,
        writer: WriterThread,
        path: Path,
        header: Json,
        clock: Callable[[], float],
        *,
        audio: bool,
    ) -> None:
        self._writer, self._clock, self._audio = writer, clock, audio
        self._file = _File(path, audio=audio)
        self._open, self._begun = True, False
        self._add({"format": FORMAT, "version": VERSION, **header, "audio": audio, "tracks": audio})
        self._begun = self._open

    def connected(self, secrets: list[str]) -> None:
        if self._open:
            self._writer.add(partial(self._file.hide, secrets), _ENTRY_BYTES)
        self.note("connected")

    def sent(self, frame: bytes) -> None:
        # The tracks hold the audio. Live messages keep theirs too, as the first release's did.
        is_left_out = frame.startswith(_CALLER_AUDIO) and not self._audio
        if not (is_left_out or frame.startswith(_REALTIME_CALLER_AUDIO)):
            self._add(self._entry("sent"), frame)

    def received(self, frame: bytes) -> None:
        if frame != b"{}":
            self._add(self._entry("received"), frame)

    def note(self, kind: str, **fields: Any) -> None:
        self._add(self._entry(kind) | fields, size=len(str(fields)))

    def microphone(self, pcm: bytes) -> None:
        if self._audio:
            self._add(self._entry("microphone") | {"pcm": pcm}, size=len(pcm))

    def played(self, pcm: bytes, *, starts: float, is_speech: bool) -> None:
        if self._audio:
            sound = {"starts": round(starts, 5), "speech": is_speech, "pcm": pcm}
            self._add(self._entry("played") | sound, size=len(pcm))

    def key_pressed(self) -> None:
        # If the queue is full, the next line ends the recording.
        if self._audio and self._open:
            self._writer.add(partial(self._file.tones.pressed, self._clock()), _ENTRY_BYTES)

    def cleared(self) -> None:
        if self._audio:
            self.note("cleared")

    def end(self, reason: str) -> None:
        self._close(self._entry("ended") | {"reason": reason})

    def _entry(self, kind: str) -> Json:
        return {"at": round(self._clock(), 3), "kind": kind}

    def _add(self, entry: Json, frame: bytes | None = None, size: int = 0) -> None:
        size += _ENTRY_BYTES + len(frame or b"")
        if self._open and self._writer.has_room(size):
            self._writer.add(partial(self._file.write, entry, frame), size)
        elif self._open:
            reason = "the disk is not keeping up"
            log.warning("Stopped recording %s: %s.", self._file.path, reason)
            self._close(self._entry("cut") | {"reason": reason})

    def _close(self, entry: Json) -> None:
        # This may pass the queue's bound, but only once for each file that is open.
        if self._open and self._begun:
            self._writer.add(partial(self._file.write, entry, None, last=True), _ENTRY_BYTES)
        self._open = False


class _File:
    """Used only on the writer's thread."""

    def __init__(self, path: Path, *, audio: bool) -> None:
        self.path = path
        self.tones = KeyTones()
        self._audio = audio
        self._stream: BinaryIO | None = None
        self._closed = False
        self._size = self._check_disk_at = 0
        self._credentials: list[str] = []
        self._handles: deque[str] = deque(maxlen=4)

    def hide(self, secrets: list[str]) -> None:
        # Those of the connections before it can still be in a line that is held back.
        self._credentials = list(dict.fromkeys([*secrets, *self._credentials]))[:_MOST_SECRETS]

    def write(self, entry: Json, frame: bytes | None, *, last: bool = False) -> None:
        if self._closed:
            return
        try:
            entry = entry if frame is None else entry | self._read(frame)
            for ready in self.tones.pass_on(entry, is_last=last):
                self._append(self._line(ready))
        except Exception as error:
            cause = error.strerror if isinstance(error, OSError) else None
            log.warning("Stopped recording %s: %s.", self.path, cause or type(error).__name__)
            last = True
        if last:
            self._closed = True
            with suppress(OSError):
                if self._stream:
                    self._stream.close()

    def _read(self, frame: bytes) -> Json:
        try:
            message = _without_media(msgspec.json.decode(frame, type=dict), self._audio)
        except (ValueError, RecursionError, msgspec.DecodeError):
            # There is no telling where a secret might be in it.
            return {"unreadable_bytes": len(frame)}
        holders = ("setup.sessionResumption", "handle"), ("sessionResumptionUpdate", "newHandle")
        for path, name in holders:
            if handle := lookup(holder := lookup(message, path), name):
                self._handles.append(str(handle))
                holder[name] = _SECRET
        return {"message": message}

    def _line(self, entry: Json) -> bytes:
        line = msgspec.json.encode(entry)
        for secret in (*self._credentials, *self._handles):
            # A dummy key can be short enough to be part of an ordinary word.
            if len(secret) >= 8:
                line = line.replace(msgspec.json.encode(secret)[1:-1], _SECRET.encode())
        return line + b"\n"

    def _append(self, line: bytes) -> None:
        if self._stream is None:
            self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        if self._size >= self._check_disk_at:
            self._check_disk_at = self._size + _CHECK_DISK_EVERY
            if shutil.disk_usage(self.path.parent).free < MIN_FREE_BYTES:
                raise OSError(0, f"under {MIN_FREE_BYTES // 2**20} MiB of the disk is free")
        self._size += len(line)
        if self._size > MAX_FILE_BYTES:
            raise OSError(0, "the file has reached its largest size")
        if self._stream is None:
            private = partial(os.open, mode=0o600)
            self._stream = open(self.path, "xb", opener=private)  # noqa: SIM115
        self._stream.write(line)
        # So that a crash, which is when a recording is wanted most, loses none of it.
        self._stream.flush()


def _without_media(value: Any, keep_audio: bool) -> Any:
    if isinstance(value, list):
        return [_without_media(item, keep_audio) for item in value]
    if not isinstance(value, dict):
        return value
    if (name := _realtime_media(value)) and isinstance(encoded := value.get(name), str):
        del value[name]
        value["bytes"] = _size(encoded.rpartition(",")[2])
    for key, member in value.items():
        if key in _MEDIA and isinstance(data := lookup(member, "data"), str):
            if not (keep_audio and str(member.get("mimeType", "audio/")).startswith("audio/")):
                del member["data"]
                member["bytes"] = _size(data)
        elif key not in _APPLICATION_DATA:
            value[key] = _without_media(member, keep_audio)
    return value


def _realtime_media(fields: Json) -> str | None:
    """The field of a Realtime event or part that may hold audio or an image."""
    kind = fields.get("type")
    if kind in _REALTIME_AUDIO:
        return "delta"
    return "image_url" if kind == "input_image" else "audio" if kind else None


def _size(base64: str) -> int:
    return len(base64.rstrip("=")) * 3 // 4
