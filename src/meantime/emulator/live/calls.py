"""The tool calls of one connection, by id."""

import itertools
from dataclasses import dataclass, replace

from meantime.emulator.acts import Call, Result
from meantime.emulator.live.profiles import Profile
from meantime.emulator.live.refusals import declarations
from meantime.emulator.live.wire import Message

MAX_REMEMBERED = 1024


@dataclass(slots=True)
class Issued:
    id: str
    call: Call
    blocking: bool
    answered: bool = False
    stale: bool = False
    """Made on an earlier connection, and no longer something the model waits for."""


class Calls:
    """A cancelled call is forgotten, and so is the oldest one when there are too many."""

    # Shared by all connections, because ids are not reused when a client reconnects.
    _serial = itertools.count(100_001)

    def __init__(self, profile: Profile) -> None:
        self._profile = profile
        self._behaviors: dict[str, str | None] = {}
        self.issued: dict[str, Issued] = {}
        # Results of blocking calls, kept until the last of those calls is answered.
        self.batch: list[Result] = []

    def inherit(self, earlier: "Calls", *, survive: bool) -> None:
        """Copy an earlier connection's calls, since that connection may still be open."""
        for id, issued in earlier.issued.items():
            self.issued[id] = replace(issued, stale=issued.stale or not survive)
        if survive:
            self.batch = list(earlier.batch)

    def declare(self, tools: list[Message]) -> None:
        self._behaviors = {each["name"]: each.get("behavior") for each in declarations(tools)}

    def is_blocking(self, name: str) -> bool:
        return self._profile.is_blocking(self._behaviors.get(name))

    def new_id(self, name: str) -> str:
        return f"{'fc' if self.is_blocking(name) else 'call'}_{next(self._serial)}"

    def issue(self, call: Call) -> Issued:
        id = self.new_id(call.name) if call.id is None else call.id
        self.issued[id] = issued = Issued(id, call, self.is_blocking(call.name))
        if len(self.issued) > MAX_REMEMBERED:
            del self.issued[next(iter(self.issued))]
        return issued

    def open(self, *, blocking: bool) -> list[Issued]:
        return [c for c in self._unanswered() if not c.stale and c.blocking == blocking]

    def any_open(self) -> bool:
        return any(not issued.stale for issued in self._unanswered())

    def give_up_stale(self) -> bool:
        """Close the stale calls that have no result, and tell whether there were any."""
        stale = [issued for issued in self._unanswered() if issued.stale]
        for issued in stale:
            issued.answered = True
        return bool(stale)

    def _unanswered(self) -> list[Issued]:
        return [issued for issued in self.issued.values() if not issued.answered]
