"""One conversation's record, built from its events. It does no I/O."""

import math
import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import Any

from meantime.core import events
from meantime.core.outcome import certainty_of
from meantime.core.pcm import OUTPUT_BYTES_PER_SECOND
from meantime.core.protocols.observers import Watched
from meantime.core.text import shortened
from meantime.core.writes.identity import subject_of
from meantime.dialogue import history as dialogue
from meantime.dialogue import notices
from meantime.ledger import figures
from meantime.ledger.call_log import HEARTBEAT_SECONDS, Update
from meantime.ledger.stored_text import dumps
from meantime.server.call_log import open_question
from meantime.server.call_log.counts import counts_of
from meantime.telemetry.stats import Stats

MOST_EVENTS = 20_000
# Of events that wait for the database. Past it they lose their words.
_MOST_UNSAVED_CHARACTERS = 200_000
_LONGEST_FIELD = 8_000
_DEEPEST = 32
_LONGEST_LABEL = 100
_MOST_LABELS = 100
_JOIN_SECONDS = 0.08
_SUMMARY_SECONDS = 3.0
# After any other ending, the caller may come back.
_FAREWELLS = ("closed", "hung_up", "transferred", "budget")

# For each event: its fields that are always stored, and those stored only with transcripts.
_FIELDS: dict[type[events.Event], tuple[str, str]] = {
    events.Connected: ("model scripted", ""),
    events.ClearPlayback: ("", ""),
    events.SpeechStarted: ("", ""),
    events.SpeechEnded: ("", ""),
    events.Transcript: ("speaker final interrupted", "text"),
    events.ToolCalled: ("call_id tool", "arguments"),
    events.ToolStarted: ("call_id tool operation_id", ""),
    events.ToolProgress: ("call_id tool", "text"),
    events.ToolFinished: ("call_id tool state seconds attempts operation_id", "outcome"),
    events.ConfirmationRequested: ("operation_id tool by", "read_back preface question"),
    events.WriteChanged: ("operation_id tool attempts", "outcome"),
    events.StageChanged: ("stage previous", ""),
    events.DigitsRequested: ("call_id tool length", "prompt"),
    events.DigitsFinished: ("call_id tool reason", ""),
    events.BusinessResult: ("call_id tool name", ""),
    events.LanguageChanged: ("language", ""),
    events.ClaimCaught: ("tool mode heard", "text"),
    events.ReplyFailed: ("reason", ""),
    events.Grounded: ("", "queries"),
    events.Reconnected: ("resumed seconds reason", ""),
    events.FailedOver: ("model previous number reason", ""),
    events.Transferred: ("to", "summary"),
    events.Idle: ("", ""),
    events.Ended: ("reason", ""),
}
_TYPES = {kind: re.sub(r"(?<=.)(?=[A-Z])", "_", kind.__name__).lower() for kind in _FIELDS}


@dataclass(slots=True)
class _Sound:
    start: float
    end: float
    speech: bool


class CallLogBuilder:
    def __init__(
        self,
        watched: Watched,
        *,
        waiting_lines: Collection[str],
        words_seconds: float,
        resumable: bool,
        now: float,
    ) -> None:
        self.id = watched.id
        self.reason: str | None = None
        self.was_cut_off = False
        self._watched: Watched | None = watched
        self._caller = self._first_caller = watched.caller
        self._first_subject = subject_of(watched.caller, self.id)
        self._words_seconds = words_seconds
        self._began = now
        self._model: str | None = None
        self._settings: dict[str, str] = {}
        self._scripted = False
        self._final: tuple[Stats, figures.Counts] | None = None
        self._sound: _Sound | None = None
        self._hears_caller = False
        self._unsaved: list[tuple[int, str, str | None]] = []
        self._unsaved_characters = self._count = self._summarised = 0
        # Nothing shows that a stranger who comes back is the same one.
        self._turns = dialogue.History() if resumable and watched.caller.id else None
        self.question = open_question.OpenQuestion(waiting_lines)
        self._is_by_telephone = False
        self._saved_question: str | None = None
        self._turns_changed = True
        self._summarised_at = -math.inf

    def observe(self, event: events.Event) -> None:
        if self._turns or self._is_by_telephone:
            self.question.observe(event)
        if isinstance(event, events.Audio):
            self._play(event)
            return
        match event:
            case events.Transcript(final=False, speaker=speaker):
                # One is enough to tell speech from typing.
                if speaker == "caller" and not self._hears_caller:
                    self._hears_caller = True
                    self._add(event, with_words=False)
                return
            case events.Transcript(speaker=speaker):
                self._hears_caller &= speaker != "caller"
                self._remember(event)
            case events.StageChanged() if self._turns:
                self._keep_stage(event.stage)
            case events.LanguageChanged():
                self._settings["language"], self._turns_changed = event.language, True
            case events.Connected():
                self._model, self._scripted = event.model, event.scripted
            case events.ClearPlayback():
                self._close_sound()
                self._sound = None
            case events.Ended(reason=reason):
                self._close_sound()
                self._end(reason)
        if type(event) in _FIELDS:
            self._add(event, with_words=bool(self._words_seconds))

    def _keep_stage(self, stage: str) -> None:
        """A redial loses the state and any new identity, and so a stage that may rest on them."""
        watched, self._turns_changed = self._watched, True
        if watched and watched.caller == self._first_caller and not watched.context().state:
            self._settings["stage"] = stage
        else:
            self._settings.pop("stage", None)

    def continue_from(self, history: Iterable[tuple[str, str]]) -> None:
        for role, text in history:
            by_caller = role == "user"
            self._remember(
                events.Transcript(
                    at=0, speaker="caller" if by_caller else "agent", text=text, final=True
                )
            )

    def use_telephone(self) -> None:
        """A telephone call saves its own turns, and needs only the open question from here."""
        self._turns, self._is_by_telephone = None, True

    def turns(self, subject: str) -> list[tuple[str, str]] | None:
        """What this subject may go on from."""
        over = self.reason in _FAREWELLS and not self.was_cut_off
        if over or not self._turns or not subject == self._first_subject == self._subject():
            return None
        unanswered = self.question.words
        turns = open_question.with_settings(
            self._turns.turns(without_last_words=None), self._settings
        )
        return open_question.stored(turns, unanswered and notices.from_caller(unanswered))

    def update(self, now: float) -> Update | None:
        """What to write, if anything. The same events come again until `saved` is called."""
        self._close_sound()
        self._turns_changed |= self.question.words != self._saved_question
        self._saved_question = self.question.words
        summarise = self._count > self._summarised and now >= self._summarised_at + _SUMMARY_SECONDS
        summarise |= bool(self.reason) or now >= self._summarised_at + HEARTBEAT_SECONDS
        if not (summarise or self._unsaved or self._turns_changed):
            return None
        summary = self._summary() if summarise else None
        subject, turns = self._subject(), self.turns(self._first_subject) or []
        changed = self._turns_changed or self.reason or subject != self._first_subject
        self._turns_changed = False
        if summarise:
            self._summarised, self._summarised_at = self._count, now
        return Update(
            id=self.id,
            age=now - self._began,
            tenant=self._caller.tenant,
            caller=self._caller.id,
            subject=subject,
            first_subject=self._first_subject,
            reason=self.reason,
            words_seconds=self._words_seconds,
            events=list(self._unsaved),
            summary=summary,
            turns=turns if changed else None,
            counts=self._final and self._final[1],
        )

    def saved(self, update: Update) -> None:
        del self._unsaved[: len(update.events)]
        self._unsaved_characters = sum(len(words or "") for *_, words in self._unsaved)

    def not_saved(self) -> None:
        self._turns_changed = True
        self._summarised_at = -math.inf

    def _play(self, event: events.Audio) -> None:
        # Audio comes a little ahead of playback, so it sounds when the last has finished.
        seconds, sound = len(event.pcm) / OUTPUT_BYTES_PER_SECOND, self._sound
        start = max(event.at, sound.end) if sound else event.at
        if sound and sound.speech == event.speech and start - sound.end < _JOIN_SECONDS:
            sound.end = start + seconds
        else:
            self._close_sound()
            self._sound = _Sound(start, start + seconds, event.speech)

    def _close_sound(self) -> None:
        if (sound := self._sound) and sound.end > sound.start:
            seconds = round(sound.end - sound.start, 3)
            self._keep("audio", sound.start, {"seconds": seconds, "speech": sound.speech}, None)
            sound.start = sound.end

    def _add(self, event: events.Event, *, with_words: bool) -> None:
        kind = type(event)
        plain, personal = (names.split() for names in _FIELDS[kind])
        fields = {name: _clipped(getattr(event, name), _LONGEST_LABEL) for name in plain}
        if isinstance(event, events.ToolFinished | events.WriteChanged):
            fields["status"] = status = event.outcome.status if event.outcome else None
            fields["certainty"] = certainty_of(status, is_write=event.is_write)
        words = {name: _spoken(getattr(event, name)) for name in personal if with_words}
        self._keep(_TYPES[kind], event.at, fields, dumps(words) if words else None)

    def _keep(self, kind: str, at: float, fields: dict[str, Any], words: str | None) -> None:
        if self._count >= MOST_EVENTS and kind != "ended":
            return
        if words and self._unsaved_characters > _MOST_UNSAVED_CHARACTERS:
            words = None
        self._count += 1
        self._unsaved_characters += len(words or "")
        self._unsaved.append(
            (self._count, dumps({"type": kind, "at": round(at, 3), **fields}), words)
        )

    def _remember(self, said: events.Transcript) -> None:
        if self._turns:
            self._turns.observe(said)
            self._turns_changed = True

    def _subject(self) -> str:
        if self._watched:
            self._caller = self._watched.caller
        return subject_of(self._caller, self.id)

    def _stats(self) -> Stats:
        if self._final:
            return self._final[0]
        assert self._watched
        stats: Stats = self._watched.stats()
        return stats

    def _summary(self) -> dict[str, Any]:
        stats = self._stats()
        return {
            "model": self._model,
            "scripted": self._scripted,
            "seconds": stats.seconds,
            "calls": stats.calls,
            "tools": list(stats.tools),
            "first_audio_p50": stats.first_audio.p50,
            "dead_air": stats.dead_air.total,
            "longest_dead_air": stats.dead_air.longest,
            "without_speech": stats.without_speech.total,
            "claims_caught": stats.claims_caught,
            "reconnects": stats.reconnects,
            "tokens": stats.usage.total_tokens,
            "estimated_dollars": stats.estimated_dollars,
            "business_results": stats.business_results,
        }

    def _end(self, reason: str) -> None:
        assert self._watched
        stats = self._stats()
        self._subject()
        self._final = stats, counts_of(stats, self._watched.meter, scripted=self._scripted)
        self.reason = reason if self._model else "error"
        # The database may be down for long, and this would keep the whole conversation alive.
        self._watched = None


def _clipped(value: Any, limit: int) -> Any:
    return shortened(value, limit) if isinstance(value, str) else value


def _spoken(value: Any) -> Any:
    value = value.to_dict() if hasattr(value, "to_dict") else value
    if isinstance(value, tuple):
        return [_clipped(each, _LONGEST_LABEL) for each in value[:_MOST_LABELS]]
    if not isinstance(value, dict):
        return _clipped(value, _LONGEST_FIELD)
    value = _shallow(value, _DEEPEST)
    text = dumps(value)
    return {"too_long": shortened(text, _LONGEST_FIELD)} if len(text) > _LONGEST_FIELD else value


def _shallow(value: Any, depth: int) -> Any:
    if not isinstance(value, dict | list):
        return value
    if not depth:
        return "…"
    if isinstance(value, list):
        return [_shallow(item, depth - 1) for item in value]
    return {key: _shallow(item, depth - 1) for key, item in value.items()}
