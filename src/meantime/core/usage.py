import math
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from typing import Any

from meantime.core.errors import ConfigError


@dataclass(frozen=True, slots=True, kw_only=True)
class Usage:
    """Tokens as the service reports them. Modalities are `text`, `audio`, `image` and so on.

    The modalities can add up to less than the total: the service leaves some tokens unassigned.
    """

    input_tokens: int = 0
    output_tokens: int = 0
    cached_tokens: int = 0
    tool_use_tokens: int = 0
    thought_tokens: int = 0
    input_by_modality: dict[str, int] = field(default_factory=dict)
    output_by_modality: dict[str, int] = field(default_factory=dict)
    cached_by_modality: dict[str, int] = field(default_factory=dict)
    tool_use_by_modality: dict[str, int] = field(default_factory=dict)
    # Of the caller's speech, where transcribing it is billed apart.
    transcribed_seconds: float = 0.0

    @property
    def total_tokens(self) -> int:
        # The service's own total counts thoughts in some turns and not in others.
        return self.input_tokens + self.output_tokens + self.tool_use_tokens + self.thought_tokens

    def __add__(self, other: "Usage") -> "Usage":
        sums: dict[str, Any] = {}
        for name in _FIELDS:
            mine, theirs = getattr(self, name), getattr(other, name)
            sums[name] = _added(mine, theirs) if isinstance(mine, dict) else mine + theirs
        return Usage(**sums)


_FIELDS = tuple(member.name for member in fields(Usage))


def _added(mine: dict[str, int], theirs: dict[str, int]) -> dict[str, int]:
    return {
        modality: tokens
        for modality in mine | theirs
        if (tokens := mine.get(modality, 0) + theirs.get(modality, 0)) > 0
    }


@dataclass(frozen=True, slots=True, kw_only=True)
class Prices:
    """Dollars for a million tokens."""

    text_input: float
    audio_input: float
    image_input: float
    text_output: float
    audio_output: float

    @classmethod
    def given(cls, prices: Mapping[str, float]) -> "Prices":
        try:
            whole = {"image_input": prices["audio_input"], **prices}
            if all(0 <= price < math.inf for price in whole.values()):
                return cls(**{name: float(price) for name, price in whole.items()})
        except (KeyError, TypeError):
            pass
        raise ConfigError(
            "prices maps text_input, audio_input, text_output, audio_output and optionally "
            f"image_input to dollars for a million tokens, and {prices!r:.200} does not."
        )
