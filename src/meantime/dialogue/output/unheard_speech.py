"""Works out how much of each of the model's items the caller heard, for a model that can be told.

Whatever drops speech drops the end of what there has been so far, so counting bytes is enough.
"""

import itertools

from meantime.core.pcm import OUTPUT_BYTES_PER_SECOND
from meantime.core.protocols.model import Truncate
from meantime.core.protocols.model_events import Speech
from meantime.dialogue.output.guard import Guard

_MOST_ITEMS = 256


class UnheardSpeech:
    def __init__(self, guard: Guard) -> None:
        self._guard = guard
        # Oldest first: the bytes of each that have been played, or still may be. The runtime's
        # own utterances go by number.
        self._kept: dict[str | int, int] = {}
        self._numbers = itertools.count()
        self._expected = 0
        self._told: dict[str | int, int] = {}
        self._untold: dict[str, int] = {}

    @property
    def has_news(self) -> bool:
        if self._kept:
            self._settle(self._guard.kept_bytes)
        return bool(self._untold)

    def arriving(self, speech: Speech, *, is_passed_on: bool = False) -> None:
        """Call before the speech goes to the guard, unless it went straight to playback."""
        if speech.item_id:
            self._settle(self._guard.kept_bytes - is_passed_on * len(speech.pcm))
            self._add(speech.item_id, len(speech.pcm))

    def runtime_speaks(self, size: int) -> None:
        """It is in the guard's count, so cutting it off must not be laid to the model's items."""
        if self._kept:
            self._settle(self._guard.kept_bytes)
            self._add(next(self._numbers), size)

    def take(self) -> Truncate | None:
        """Speech that was cut off or never played, which the model would take for heard."""
        if not self.has_news:
            return None
        item_id, size = self._untold.popitem()
        self._told[item_id] = size
        return Truncate(item_id, size / OUTPUT_BYTES_PER_SECOND)

    def forget(self) -> None:
        """The next session will not know these items."""
        self._kept, self._told, self._untold = {}, {}, {}

    def _add(self, item: str | int, size: int) -> None:
        self._kept[item] = self._kept.get(item, 0) + size
        self._expected += size
        if len(self._kept) > _MOST_ITEMS:
            del self._kept[oldest := next(iter(self._kept))]
            self._told.pop(oldest, None)

    def _settle(self, kept: int) -> None:
        dropped, self._expected = self._expected - kept, kept
        for item in reversed(self._kept):
            if dropped <= 0:
                return
            if lost := min(dropped, self._kept[item]):
                dropped -= lost
                self._kept[item] -= lost
                # The rest of an item that is still arriving is dropped piece by piece.
                if isinstance(item, str) and self._told.get(item) != self._kept[item]:
                    self._untold[item] = self._kept[item]
