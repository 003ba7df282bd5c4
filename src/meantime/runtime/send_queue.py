"""What waits to go to the model, in order: audio, activity markers, text and images."""

import math
from collections import deque
from collections.abc import Callable

from meantime.core.pcm import INPUT_BYTES_PER_SECOND, VOICE_PEAK, is_audible, peak
from meantime.core.protocols.model import Image, Marker, ModelInput, Sound, Text

MAX_AUDIO_SECONDS = 60
MAX_OTHER_INPUTS = 256
_MAX_IMAGES = 4
_MESSAGE_BYTES = INPUT_BYTES_PER_SECOND // 10
_MESSAGE_SECONDS = _MESSAGE_BYTES / INPUT_BYTES_PER_SECOND
# A message costs far more than its bytes, so shorter chunks are joined up to this.
_LEAST_QUIET_BYTES = INPUT_BYTES_PER_SECOND * 80 // 1000
# The caller would wait for any delay in speech, or in the pause that shows the model its end.
_LEAST_SPEECH_BYTES = INPUT_BYTES_PER_SECOND * 10 // 1000
_PAUSE_BYTES = INPUT_BYTES_PER_SECOND
_JITTER_SECONDS = 0.3
_TRAILING_SECONDS = 4.0
_KEEP_ALIVE_SECONDS = 20.0


class SendQueue:
    def __init__(self, on_drop: Callable[[], None]) -> None:
        self._on_drop = on_drop
        self._queue: deque[ModelInput] = deque()
        self._audio_bytes = 0
        self._others = 0
        self._next_due = 0.0
        self._start_held = self._in_speech = False
        self._caller_audio_ended = -math.inf
        # None unless audio is flowing, so that the silence after it is already due.
        self._held: bytes | None = None
        self._pause_bytes_left = 0

    @property
    def texts(self) -> list[str]:
        return [item.text for item in self._queue if isinstance(item, Text)]

    @property
    def may_hold_speech(self) -> bool:
        sounds = (item.pcm for item in self._queue if isinstance(item, Sound))
        return any(peak(pcm) > VOICE_PEAK for pcm in sounds)

    def silence_due(self, *, trailing: bool) -> float:
        """3.8 needs `trailing` silence to hear speech end, and any idle socket needs some."""
        ended = self._caller_audio_ended
        if trailing and self._next_due < ended + _TRAILING_SECONDS:
            return max(self._next_due, ended + _JITTER_SECONDS)
        return self._next_due + _KEEP_ALIVE_SECONDS

    def add_silence(self, *, now: float) -> None:
        held, self._held = self._held or b"", None
        self._add_sound(held + bytes(_MESSAGE_BYTES - len(held)), now)

    def hold(self, pcm: bytes) -> bool:
        """Keep a short chunk, to go with the next or with the silence that follows the last."""
        left = _PAUSE_BYTES if is_audible(pcm) else self._pause_bytes_left - len(pcm)
        self._pause_bytes_left = left
        least = _LEAST_SPEECH_BYTES if left > 0 else _LEAST_QUIET_BYTES
        if self._held is None or len(self._held) + len(pcm) >= least:
            return False
        self._held += pcm
        return True

    def pass_through(self, pcm: bytes, *, now: float) -> Sound | None:
        """What `add_audio` and `take` come to, while audio is flowing and nothing is waiting."""
        held = self._held
        if held is None or self._queue or self._start_held or len(held) + len(pcm) > _MESSAGE_BYTES:
            return None
        # After a long chunk, this one brings the silence nearer, and its timer must be set again.
        if self._next_due > now + _MESSAGE_SECONDS:
            return None
        pcm, self._held = held + pcm, b""
        self._caller_audio_ended = self._next_due = now + len(pcm) / INPUT_BYTES_PER_SECOND
        return Sound(pcm, now)

    def add_audio(self, pcm: bytes, *, now: float) -> None:
        pcm, self._held = (self._held or b"") + pcm, b""
        self._add_sound(pcm, now)
        self._caller_audio_ended = self._next_due

    def drop_perishable(self) -> None:
        for item in [item for item in self._queue if isinstance(item, Text) and item.perishable]:
            self._queue.remove(item)
            self._others -= 1

    def restart_speech(self) -> None:
        """A new connection has not been told that the caller is speaking."""
        self._start_held |= self._in_speech
        self._in_speech = False

    def _add_sound(self, pcm: bytes, now: float) -> None:
        due = max(now, self._next_due) if self._audio_bytes else now
        self._next_due = due + len(pcm) / INPUT_BYTES_PER_SECOND
        self._audio_bytes += len(pcm)
        last = self._queue[-1] if self._queue else None
        if isinstance(last, Sound) and len(last.pcm) + len(pcm) <= _MESSAGE_BYTES:
            last.pcm += pcm
        elif len(pcm) <= _MESSAGE_BYTES:
            self._queue.append(Sound(pcm, due))
        else:
            for start in range(0, len(pcm), _MESSAGE_BYTES):
                piece = pcm[start : start + _MESSAGE_BYTES]
                self._queue.append(Sound(piece, due + start / INPUT_BYTES_PER_SECOND))
        while self._audio_bytes > MAX_AUDIO_SECONDS * INPUT_BYTES_PER_SECOND:
            oldest = next(item for item in self._queue if isinstance(item, Sound))
            self._queue.remove(oldest)
            self._audio_bytes -= len(oldest.pcm)
            self._on_drop()

    def add(self, item: Marker | Text | Image, *, now: float) -> None:
        images = [queued for queued in self._queue if isinstance(queued, Image)]
        if isinstance(item, Image) and len(images) >= _MAX_IMAGES:
            self._queue.remove(images[0])
            self._others -= 1
        if self._others >= MAX_OTHER_INPUTS:
            raise RuntimeError(f"{MAX_OTHER_INPUTS} messages are already waiting for the model.")
        if self._held:
            self.add_audio(b"", now=now)
        self._queue.append(item)
        self._others += 1

    def take(self, *, stale_before: float) -> ModelInput | None:
        while self._queue:
            item = self._queue[0]
            # A start and an end with no audio between them close the socket, so a start is held
            # until audio really follows it.
            if self._start_held and isinstance(item, Sound) and item.due >= stale_before:
                self._start_held, self._in_speech = False, True
                item.due = math.inf
                return Marker.SPEECH_START
            self._queue.popleft()
            if isinstance(item, Sound):
                self._audio_bytes -= len(item.pcm)
                if item.due >= stale_before:
                    return item
                self._on_drop()
                continue
            self._others -= 1
            if item is Marker.SPEECH_START or (item is Marker.SPEECH_END and self._start_held):
                self._start_held = item is Marker.SPEECH_START
            else:
                self._in_speech &= item is not Marker.SPEECH_END
                return item
        return None
