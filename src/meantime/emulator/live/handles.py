"""When a connection is sent resumption updates, and what they hold."""

from collections.abc import Callable

from meantime.emulator.live.calls import Calls
from meantime.emulator.live.frames import Frames
from meantime.emulator.live.profiles import Profile
from meantime.emulator.live.wire import Message
from meantime.emulator.quirks import Quirks

ACKNOWLEDGE_SECONDS = 1.0


class Handles:
    def __init__(
        self,
        setup: Message,
        frames: Frames,
        calls: Calls,
        profile: Profile,
        quirks: Quirks,
        new_handle: Callable[[], str],
    ) -> None:
        self.deadline: float | None = None
        self._frames = frames
        self._calls = calls
        self._withholds = profile.withholds_handles
        self._new_handle = new_handle
        asked = "sessionResumption" in setup
        self._after_setup = quirks.handles != "never" and (asked or profile.handle_after_setup)
        self._ongoing = asked and quirks.handles == "each_turn"
        self._transparent = setup.get("sessionResumption", {}).get("transparent", False)
        self._generating = False
        self._consumed = 0
        self._acknowledged = 0

    def setup_complete(self) -> None:
        if self._after_setup:
            self._update(resumable=True)

    def message_consumed(self) -> None:
        self._consumed += 1

    def generation_starts(self) -> None:
        self._generating = True
        if self._ongoing and self._withholds:
            self._update(resumable=False)

    def turn_ended(self) -> None:
        self._generating = False
        if self._ongoing:
            self._update(resumable=self._is_resumable())

    def advance(self, now: float) -> None:
        if self.deadline is not None and now >= self.deadline:
            self._update(resumable=self._is_resumable())
        owed = self._ongoing and self._transparent and self._consumed > self._acknowledged
        if owed and self.deadline is None:
            self.deadline = now + ACKNOWLEDGE_SECONDS

    def _is_resumable(self) -> bool:
        return not (self._withholds and (self._generating or self._calls.any_open()))

    def _update(self, *, resumable: bool) -> None:
        self.deadline = None
        self._acknowledged = self._consumed
        self._frames.resumption_update(
            self._new_handle() if resumable else None, self._consumed if self._transparent else None
        )
