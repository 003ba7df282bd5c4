"""Finds where in a recording each write was read back and answered."""

from dataclasses import dataclass

from meantime.core.errors import ConfigError
from meantime.runtime.recording.reader import Entry

_MOST_NAMED = 20


@dataclass(slots=True)
class Consent:
    operation: str
    tool: str
    asked_at: float
    # When the answer was taken or the proposal ended, unless the recording ended first.
    closed_at: float | None = None
    # The rest is None where there was no answer.
    accepted: bool | None = None
    by: str | None = None
    read_back_began: float | None = None


class Consents:
    def __init__(self) -> None:
        self._tools: dict[str, str] = {}
        self._asked: dict[str, Consent] = {}

    def follow(self, entry: Entry) -> None:
        consent = self._asked.get(entry.operation)
        if entry.kind == "answered" and consent:
            consent.closed_at, consent.accepted, consent.by = entry.at, entry.accept, entry.by
            consent.read_back_began = entry.read_back_began
        elif entry.kind == "asked":
            self._tools[entry.operation] = entry.tool
            # One that comes back to the caller may be settled by what they said before.
            asked_at = consent.asked_at if consent else entry.at
            self._asked[entry.operation] = Consent(entry.operation, entry.tool, asked_at)
        elif entry.kind == "write":
            self._tools[entry.operation] = entry.tool
            if consent and consent.closed_at is None and entry.status != "needs_confirmation":
                consent.closed_at = entry.at

    def find(self, beginning: str) -> Consent:
        wanted = beginning.strip().lower()
        found = [key for key in self._tools if wanted and key.startswith(wanted)]
        if len(found) != 1:
            how_many = "More than one" if found else "No"
            listed = [f"{key} ({self._tools[key]})" for key in found or self._tools]
            raise ConfigError(
                f"{how_many} write in this recording has an id that begins with {beginning!r:.80}. "
                f"It has {', '.join(listed[:_MOST_NAMED]) or 'none'}."
            )
        if found[0] not in self._asked:
            raise ConfigError(
                f"Write {found[0]} was not read back in this call. It needed no consent, or got "
                "it in another call."
            )
        return self._asked[found[0]]
