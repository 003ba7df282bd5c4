"""What the runtime can say without the model, from the agent's clips or its `tts`."""

import re
from collections.abc import Callable, Iterator

from meantime.audio.clips import Clips
from meantime.core.protocols.interpreter import UNDETERMINED
from meantime.dialogue.turns.tracker import TurnTracker
from meantime.engine.scope import Scope
from meantime.language.phrases import Phrases, is_built_in, phrases_in
from meantime.language.translations import base_of
from meantime.runtime.output.synthesis import Synthesis, Utterance
from meantime.tools.toolbox import Toolbox

_MOST_PASSING_LINES = 4


def fixed_lines(
    toolbox: Toolbox, language: str, *, first: str, waiting: bool
) -> dict[str, str | None]:
    """What may be needed in any call, most urgent first, with the language to synthesize it in.

    `first` is the language of a text that has no translations.
    """
    phrases, built_in = phrases_in(language), _language_of_phrases(language)
    lines: dict[str, str | None] = {phrases.model_lost: built_in}
    if waiting:
        lines |= dict.fromkeys([phrases.openers[0], *phrases.later_lines], built_in)
        for own in (tool.policy.waiting for tool in toolbox if tool.policy.waiting):
            lines |= dict.fromkeys(
                own.pick(language), own.language_for(language) if own.languages else first
            )
        lines |= dict.fromkeys([*phrases.openers, phrases.cannot_confirm], built_in)
    if toolbox.verbatim:
        lines[phrases.press_to_confirm] = built_in
    return lines


class OwnVoice:
    def __init__(
        self, clips: Clips, synthesis: Synthesis | None, turns: TurnTracker, scope: Scope
    ) -> None:
        self.has_tts = synthesis is not None
        # The caller is kept waiting for something that is being synthesized.
        self.is_awaited = False
        self._clips, self._synthesis, self._turns, self._scope = clips, synthesis, turns, scope
        self._passing: dict[str, Utterance] = {}
        self._warmed_for: str | None = None

    @property
    def phrases(self) -> Phrases:
        return phrases_in(self._scope.language)

    def follow_language(self) -> None:
        if self._synthesis and self._warmed_for != self._scope.language:
            self._warmed_for = self._scope.language
            self._synthesis.warm(self._warmed_for)

    def phrase(self, text: str) -> Utterance:
        """One of `phrases`."""
        return self.line(text, _language_of_phrases(self._scope.language))

    def line(self, text: str, language: str | None) -> Utterance:
        """Words that are the same for every caller."""
        return self._sound(text, language, Synthesis.fixed)

    def prompt(self, text: str, language: str | None) -> Utterance:
        return self._sound(text, language, Synthesis.prompt)

    def passing_line(self, text: str, language: str | None) -> Utterance:
        """Words for this caller alone."""
        return self._sound(text, language, self._once)

    def _sound(
        self, text: str, language: str | None, make: Callable[[Synthesis, str, str], Utterance]
    ) -> Utterance:
        """Ask again until it is done: the conversation is woken then."""
        pcm = self._clips.saying(text)
        if pcm or self._synthesis is None or language is None:
            return Utterance(pcm, done_at=0.0)
        language = self._scope.first_language if language == UNDETERMINED else language
        utterance = make(self._synthesis, text, language)
        utterance.when_done(self._scope.wake)
        return utterance

    def _once(self, synthesis: Synthesis, text: str, language: str) -> Utterance:
        if text not in self._passing:
            self._passing[text] = synthesis.once(text, language)
            if len(self._passing) > _MOST_PASSING_LINES:
                del self._passing[next(iter(self._passing))]
        return self._passing[text]

    def forget(self, text: str) -> None:
        """So that a line which failed is tried anew, the next time that it is wanted."""
        if utterance := self._passing.pop(text, None):
            utterance.abandon()

    def fill_with(self, line: Utterance) -> bool:
        """Play it, if it is ready, as something that the model's speech may cut short."""
        if line.pcm:
            self._turns.playback.fill(line.pcm, is_speech=True)
        return line.pcm is not None

    def speak(self, *passages: tuple[str, bytes], now: float) -> None:
        """Say these as one utterance of the agent's, with a transcript."""
        pieces: list[tuple[bytes, str]] = []
        for text, pcm in passages:
            pieces += _in_step(f" {text.strip()}" if pieces else text.strip(), pcm)
        self._turns.speak(pieces, now)


def _language_of_phrases(language: str) -> str | None:
    """English phrases stand in for a language that is not built in, and only a model translates."""
    if not is_built_in(language):
        return None
    return language if language.startswith(base_of(language)) else "en"


def _in_step(text: str, pcm: bytes) -> Iterator[tuple[bytes, str]]:
    """The words, spread over their sound. The last follows all of it, since it shows the end."""
    *words, last = re.findall(r"\s*\S+", text)
    at = said = 0
    for word in words:
        said += len(word)
        until = len(pcm) * said // len(text) & ~1
        yield pcm[at:until], word
        at = until
    yield pcm[at:], ""
    yield b"", last
