"""The emulator for a test that plays the model: what the test leaves unsaid is said for it.

A real model answers every turn, result and notice. If the played one did not, the runtime would
nudge it and then replace it, in tests that are about something else.
"""

import asyncio
import json

from meantime.emulator import Emulator
from meantime.emulator.acts import Reply
from meantime.emulator.scripted.narration import narrate

# Longer than a test takes over its next line, and shorter than the runtime waits for a reply.
PAUSE_SECONDS = 4.0
ACKNOWLEDGEMENT = "I see."
_LABEL = "[runtime notice] "


class PlayedEmulator(Emulator):
    """With `silent`, the model says only what the test has it say."""

    def __init__(self, script=None, *, silent=False, **options):
        super().__init__(script, **options)
        if script is None and not silent:
            accept = self._backlog.add
            self._backlog.add = lambda session: accept(_DefaultReplies(session).session)


class _DefaultReplies:
    """Listens in on one session's turns, where the emulator would ask a script for a reply."""

    def __init__(self, session):
        self.session = session
        self._turns = turns = session._protocol.turns
        self._direct = turns.direct
        self._outcomes = []
        self._reply = None
        self._timer = None
        _listen_in(turns, "take_results", self._on_results)
        _listen_in(turns, "user_turn", self._on_turn)
        _listen_in(turns, "direct", self._on_test_reply)
        _listen_in(session, "send", self._on_test_frame)
        _listen_in(turns, "disconnect", self._cancel_timer)

    def _on_results(self, results):
        for result in results:
            if result.get("scheduling") != "SILENT":
                self._outcomes.append(narrate(result["name"], result.get("response") or {}))
                self._restart_timer()

    def _on_turn(self, text):
        is_notice = text and text.startswith(_LABEL)
        match json.loads(text.removeprefix(_LABEL)) if is_notice else {}:
            case {"kind": "waiting", "say": line}:
                self._direct(Reply(line, seconds=1), lambda: None)
                return
            case {"tool": name, "outcome": outcome}:
                self._outcomes.append(narrate(name, outcome))
            case other:
                self._reply = other.get("say", ACKNOWLEDGEMENT)
        self._restart_timer()

    def _on_test_reply(self, reply, done):
        """A call answers the caller, but only speech passes an outcome on."""
        self._reply = None
        if reply.say:
            self._outcomes.clear()
        self._restart_timer()

    def _on_test_frame(self, frame):
        match frame:
            case {"serverContent": {"modelTurn": _}}:
                self._outcomes, self._reply = [], None
                self._cancel_timer()

    def _cancel_timer(self):
        if self._timer:
            self._timer.cancel()

    def _restart_timer(self):
        self._cancel_timer()
        if self._outcomes or self._reply:
            self._timer = asyncio.get_running_loop().call_later(PAUSE_SECONDS, self._speak)

    def _speak(self):
        if self._turns.caller_speaking or self._turns.blocked:
            self._restart_timer()
            return
        words = " ".join(dict.fromkeys(self._outcomes)) or self._reply
        self._outcomes, self._reply = [], None
        if words:
            self.session._on_job(lambda: self._direct(Reply(words, seconds=1), lambda: None))


def _listen_in(owner, name, listener):
    method = getattr(owner, name)

    def both(*arguments):
        listener(*arguments)
        return method(*arguments)

    setattr(owner, name, both)
