"""Tells what the caller has really heard, from the frames that leave Pipecat's output transport."""

from pipecat.frames.frames import (
    BotStoppedSpeakingFrame,
    Frame,
    FunctionCallInProgressFrame,
    InterruptionFrame,
    TTSAudioRawFrame,
    TTSStoppedFrame,
    TTSTextFrame,
)
from pipecat.transports.base_output import BaseOutputTransport

from meantime.adapters._shared.framework_driver import FrameworkDriver
from meantime.core.text import shortened
from meantime.dialogue.output.playback import MAX_UTTERANCE

# A blocking call leaves the model's turn open, and what follows its result is a new utterance.
_ENDS = (TTSStoppedFrame, FunctionCallInProgressFrame)
# The transport writes whole chunks, and keeps the remainder for the next.
_SLACK_SECONDS = 0.2


class Speaker:
    """The transport keeps frames in order, and passes audio on only once it has written it."""

    def __init__(self, driver: FrameworkDriver, output: BaseOutputTransport) -> None:
        self._driver = driver
        # Seconds of audio: ahead of each end that is still queued, and behind the last of those.
        self._queued: dict[int, float] = {}
        self._unended: float | None = None
        self._played, self._words, self._spoiled = 0.0, "", False
        output.add_event_handler("on_before_process_frame", self._entered)
        output.add_event_handler("on_before_push_frame", self._left)

    def spoil(self) -> None:
        """What is being said will not be finished, even if all that has come of it is played."""
        self._spoiled = self._has_speech

    @property
    def _has_speech(self) -> bool:
        return bool(self._queued) or self._unended is not None

    def _entered(self, output: BaseOutputTransport, frame: Frame) -> None:
        if isinstance(frame, TTSAudioRawFrame | TTSTextFrame):
            self._unended = (self._unended or 0.0) + _seconds(frame)
        elif isinstance(frame, _ENDS) and self._unended is not None:
            self._queued[frame.id], self._unended = self._unended, None
        elif isinstance(frame, InterruptionFrame):
            self._queued, self._unended, self._spoiled = {}, None, True
            self._finish(0.0)

    def _left(self, output: BaseOutputTransport, frame: Frame) -> None:
        # The chunk that was being written at an interruption still comes out after it.
        if not self._has_speech:
            return
        if isinstance(frame, TTSAudioRawFrame):
            began, self._played = not self._played, self._played + _seconds(frame)
            if began:
                self._driver.coordinator.agent_says(self._words, final=False)
        elif isinstance(frame, TTSTextFrame):
            self._words = shortened(self._words + frame.text, MAX_UTTERANCE)
            if self._played:
                self._driver.coordinator.agent_says(self._words, final=False)
        elif frame.id in self._queued:
            self._finish(self._queued.pop(frame.id))
        elif isinstance(frame, BotStoppedSpeakingFrame) and self._played and not self._queued:
            # The audio has run dry, and the model never ended its turn.
            due, self._unended = self._unended or 0.0, None
            self._finish(due)

    def _finish(self, due: float) -> None:
        heard = self._played > max(0.0, due - _SLACK_SECONDS) and not self._spoiled
        words, played = self._words, self._played
        self._played, self._words = 0.0, ""
        self._spoiled &= self._has_speech
        if words or played:
            self._driver.coordinator.agent_says(words, final=True, interrupted=not heard)


def _seconds(frame: Frame) -> float:
    return frame.num_frames / frame.sample_rate if isinstance(frame, TTSAudioRawFrame) else 0.0
