"""Decides when to ask for a response. The server allows one at a time, and starts its own too.

Whatever needs speech is owed a response that began after the server had it.
"""

import itertools
from collections.abc import Callable

from meantime.models.openai import outgoing

_MOST_REFUSALS = 3
# A request that has no rival, and is neither begun nor refused in this time, was dropped.
_ANSWER_SECONDS = 5.0


class ResponseRequests:
    def __init__(self, send: Callable[[bytes], None], *, speech_interrupts: bool) -> None:
        self.is_active = False
        # The active response has been cancelled, and the rest of it is not for the caller.
        self.is_cut = False
        self._send, self._speech_interrupts = send, speech_interrupts
        self._ids = (f"meantime_request_{number}" for number in itertools.count(1))
        self._is_wanted = False
        # Sent, and neither begun nor refused.
        self._asked: str | None = None
        self._dropped_at = 0.0
        self._cut_when_begun = False
        self._refusals = 0
        # Items that want speech, and that the server has not said it has.
        self._unconfirmed: set[str] = set()
        self._caller_is_speaking = self._server_will_reply = False

    @property
    def more_is_coming(self) -> bool:
        return self._is_wanted or self._asked is not None or self._server_will_reply

    def want(self, item_id: str) -> None:
        self._is_wanted = True
        self._unconfirmed.add(item_id)

    def confirmed(self, item_id: str | None) -> None:
        self._unconfirmed.discard(item_id or "")

    def ask_if_free(self, *, now: float) -> None:
        if self.is_active or self._asked is None:
            self._dropped_at = now + _ANSWER_SECONDS
        elif now >= self._dropped_at:
            self._asked, self._cut_when_begun = None, False
            self._dropped_at = now + _ANSWER_SECONDS
        is_busy = self.is_active or self._asked or self._caller_is_speaking
        if self._is_wanted and not is_busy:
            self._is_wanted, self._asked = False, next(self._ids)
            self._unconfirmed.clear()
            self._send(outgoing.respond(self._asked))

    def cut(self) -> None:
        """Stop the active response, or the one that has been asked for."""
        self._cut_when_begun = self._asked is not None
        if self.is_active and not self.is_cut:
            self.is_cut = True
            self._send(outgoing.CANCEL)

    def caller_started(self) -> None:
        self._caller_is_speaking = True

    def caller_stopped(self) -> None:
        self._caller_is_speaking, self._server_will_reply = False, True
        # The server's reply to the caller will have read what came before this.
        self._is_wanted &= bool(self._unconfirmed)

    def began(self, request_id: object) -> None:
        self.is_active, self.is_cut, self._refusals = True, False, 0
        # A server that does not echo metadata: a response that it had no cause for is ours.
        is_ours = request_id == self._asked if request_id else not self._server_will_reply
        self._server_will_reply = False
        if not (is_ours and self._asked):
            return
        self._asked = None
        # The request crossed the news that the caller had begun, so nothing else would stop it.
        talks_over = self._caller_is_speaking and self._speech_interrupts
        if self._cut_when_begun or talks_over:
            self._is_wanted = True
            self.cut()

    def ended(self) -> None:
        self.is_active = self.is_cut = False

    def is_about_request(self, event_id: str | None) -> bool:
        return self._asked is not None and event_id == self._asked

    def refused(self, event_id: str | None, *, had_rival: bool) -> bool:
        """Returns whether it will be asked for again. The rival may have ended long ago."""
        if event_id in (self._asked, None):
            self._asked, self._cut_when_begun = None, False
        self._refusals += 1
        again = had_rival and self._refusals <= _MOST_REFUSALS
        self._is_wanted |= again
        return again
