"""Works out how much of each of the model's items the caller heard, for a model that can be told.

Whatever drops speech drops the end of what there has been so far, so counting bytes is enough.
"""

from meantime.core.pcm import OUTPUT_BYTES_PER_SECOND
from meantime.core.protocols.model import Truncate

_MOST_ITEMS = 256
_OWN = "the runtime's speech"


class UnheardSpeech:
    def __init__(self) -> None:
        # Oldest first: the bytes of each that have been played, or still may be.
        self._kept: dict[str, int] = {}
        self._expected = 0
        self._told: dict[str, int] = {}
        self._untold: dict[str, int] = {}

    @property
    def is_following(self) -> bool:
        return bool(self._kept)

    @property
    def has_news(self) -> bool:
        return bool(self._untold)

    def arriving(self, item_id: str, size: int, *, kept: int) -> None:
        """Call before the speech goes to the guard. `kept` is the guard's running count."""
        self.settle(kept=kept)
        self._kept[item_id] = self._kept.get(item_id, 0) + size
        self._expected += size
        if len(self._kept) > _MOST_ITEMS:
            oldest = next(iter(self._kept))
            for table in (self._kept, self._told, self._untold):
                table.pop(oldest, None)

    def runtime_speaks(self, size: int, *, kept: int) -> None:
        """It is in the guard's count, so cutting it off must not be laid to the model's items."""
        self.settle(kept=kept)
        self._kept.pop(_OWN, None)
        if self.is_following:
            self.arriving(_OWN, size, kept=kept)

    def settle(self, *, kept: int) -> None:
        dropped, self._expected = self._expected - kept, kept
        for item_id in reversed(self._kept):
            if dropped <= 0:
                return
            if lost := min(dropped, self._kept[item_id]):
                dropped -= lost
                self._kept[item_id] -= lost
                # The rest of an item that is still arriving is dropped piece by piece.
                if item_id != _OWN and self._told.get(item_id) != self._kept[item_id]:
                    self._untold[item_id] = self._kept[item_id]

    def take(self) -> Truncate | None:
        if not self._untold:
            return None
        item_id, size = self._untold.popitem()
        self._told[item_id] = size
        return Truncate(item_id, size / OUTPUT_BYTES_PER_SECOND)
