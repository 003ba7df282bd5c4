"""Decides what follows a lost connection: resume, start afresh, or give up."""

from dataclasses import dataclass

from meantime.core.errors import ModelError
from meantime.models.backoff import Backoff
from meantime.models.closes import Unreachable
from meantime.models.gemini.closes import Closed

_MOST_FAILED_RESUMES = 2

_FATAL = (
    "not supported",
    "must be specified",
    "unknown name",
    "is not found for api version",
    "api key",
    "credential",
    "permission",
    "quota",
)


@dataclass(frozen=True, slots=True, kw_only=True)
class Life:
    """How the connection that has just ended had gone."""

    seconds: float = 0.0
    spoke: bool = False
    resumed: bool = False
    seeded: bool = False


class Redial:
    def __init__(self) -> None:
        # A secret: it opens the conversation.
        self.handle: str | None = None
        # What the service was found to refuse, though the profile says otherwise.
        self.avoid_scheduling = False
        self.avoid_client_content = False
        self.avoid_seeding = False
        self._backoff = Backoff()
        self._failed_resumes = 0
        self._retried: set[str] = set()

    def connection_ended(self, life: Life) -> None:
        if self._backoff.connection_ended(life.seconds, spoke=life.spoke):
            self._failed_resumes = 0
            self._retried.clear()

    def pause_after(self, error: ModelError, life: Life, *, first_dial: bool = False) -> float:
        """Seconds to wait before dialling again. Raises the final error if there is no point."""
        if isinstance(error, Closed):
            self._learn_from(error, life, first_dial)
        elif not isinstance(error, Unreachable):
            raise error
        return self._backoff.pause_after(error, first_dial=first_dial)

    def _learn_from(self, error: Closed, life: Life, first_dial: bool) -> None:
        reason = error.reason.lower()
        if error.code == 1007 and "scheduling" in reason and not self.avoid_scheduling:
            self.avoid_scheduling = True
        elif "session not found" in reason:
            self.handle = None
        elif "not implemented" in reason:
            self._once("not implemented", error)
        elif "content_type_audio" in reason and not first_dial:
            # It comes and goes. Where it stays, reports blame the session or client content.
            if "audio" in self._retried:
                self.handle, self.avoid_client_content = None, True
            self._retried.add("audio")
        elif error.code == 1007 and "not supported" in reason and life.spoke:
            # The setup has worked, so the fault lies in something sent since.
            self._start_afresh(error, life)
        elif _is_fatal(error.code, reason) or (first_dial and error.code in (1007, 1008)):
            raise error
        elif error.code == 1007:
            self._start_afresh(error, life)
        elif life.resumed and not life.spoke:
            self._failed_resumes += 1
            if self._failed_resumes >= _MOST_FAILED_RESUMES:
                self.handle = None

    def _start_afresh(self, error: Closed, life: Life) -> None:
        """After a full context, a bad resume, or a bad frame: most likely client content."""
        # History in the instructions can make the voice nearly silent, so that is the last resort.
        if "invalid" in self._retried and life.seeded and not (life.spoke or self.avoid_seeding):
            self.avoid_seeding = True
        else:
            self._once("invalid", error)
        self.avoid_client_content |= not life.resumed or life.spoke
        self.handle = None

    def _once(self, kind: str, error: Closed) -> None:
        if kind in self._retried:
            raise error
        self._retried.add(kind)


def _is_fatal(code: int, reason: str) -> bool:
    # A 1011 with these words is an outage. Other codes are refusing a voice or a setting.
    refused = code != 1011 and "is not available" in reason
    return refused or any(sign in reason for sign in _FATAL)
