"""Token counts in the service's shape. The figures are estimates."""

import math
from collections import Counter
from typing import Any

import msgspec

from meantime.emulator.live.wire import Message

_AUDIO_TOKENS_PER_SECOND = 25
_IMAGE_TOKENS = 64


class Meter:
    """Reports per turn, and bills the whole context again on every pass of the model."""

    def __init__(self, *, vertex: bool) -> None:
        self._output = "candidates" if vertex else "response"
        self._context = {"TEXT": 0.0, "AUDIO": 0.0, "IMAGE": 0.0}
        self._prompt: Counter[str] = Counter()
        self._response: Counter[str] = Counter()
        self._seconds_spoken = 0.0

    def inherit(self, earlier: "Meter") -> None:
        """Take over the context. A turn that was lost with its connection is never reported."""
        self._context = dict(earlier._context)

    def read(self, value: Any) -> None:
        self._context["TEXT"] += _tokens(value)

    def heard(self, seconds: float) -> None:
        self._context["AUDIO"] += seconds * _AUDIO_TOKENS_PER_SECOND

    def saw_image(self) -> None:
        self._context["IMAGE"] += _IMAGE_TOKENS

    def begin_pass(self) -> None:
        self._prompt.update({kind: math.ceil(count) for kind, count in self._context.items()})

    def wrote(self, value: Any) -> None:
        self._response["TEXT"] += _tokens(value)
        self.read(value)

    def spoke(self, seconds: float) -> None:
        self._seconds_spoken += seconds
        self._response["AUDIO"] = max(1, round(self._seconds_spoken * _AUDIO_TOKENS_PER_SECOND))
        self.heard(seconds)

    def so_far(self) -> Message:
        usage = {
            "promptTokenCount": self._prompt.total(),
            f"{self._output}TokenCount": self._response.total(),
            "totalTokenCount": self._prompt.total() + self._response.total(),
            "promptTokensDetails": _details(self._prompt),
            f"{self._output}TokensDetails": _details(self._response),
        }
        return {name: value for name, value in usage.items() if value}

    def end_turn(self) -> Message:
        usage = self.so_far()
        self._prompt.clear()
        self._response.clear()
        self._seconds_spoken = 0.0
        return usage


def _tokens(value: Any) -> int:
    return math.ceil(len(msgspec.json.encode(value)) / 4)


def _details(counts: Counter[str]) -> list[Message]:
    return [{"modality": kind, "tokenCount": count} for kind, count in counts.items() if count]
