"""The conversations. Each returns what it saw if its assumption holds, and raises if not."""

from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager

from meantime.core import model_events
from meantime.core.calls import Answer, Scheduling, ToolCall
from meantime.core.outcome import Outcome
from meantime.core.pcm import INPUT_BYTES_PER_SECOND, OUTPUT_BYTES_PER_SECOND
from meantime.dialogue import notices
from meantime.dialogue.output.guard import _TRAILING_TEXT_SECONDS
from meantime.engine.outcomes import STILL_RUNNING
from meantime.engine.writes.confirmations import _TRANSCRIPT_SECONDS
from meantime.models.gemini import history
from meantime.models.gemini.closes import Closed
from meantime.models.gemini.model import Gemini
from meantime.probe.session import ProbeSession, Unclear
from meantime.probe.shared_state import SharedState
from meantime.runtime import given_history

_PLACE, _PASSWORD = "depot", "pineapple"
_FOUND = Outcome("ok", "The parcel was found.", result=f"at the {_PLACE}")
_TELL = f"My password is {_PASSWORD}. Please remember it."
_ASK = "What is my password?"
# Replies have been seen to begin within 1.6 s.
_QUIET_SECONDS = 5.0
_SILENCE = bytes(INPUT_BYTES_PER_SECOND)
_NO_FAULT_OF_THE_MESSAGE = ("quota", "api key", "credential", "goaway", "inactivity")


class Fails(Exception):
    """`works` is an argument of `Gemini` and a value for it, with which the trial passed."""

    def __init__(self, seen: str, *, works: tuple[str, str] | None = None) -> None:
        super().__init__(seen)
        self.works = works


@contextmanager
def _refusal_fails() -> Iterator[None]:
    """Around the step under test. Any other close is a mishap, and proves nothing."""
    try:
        yield
    except Closed as error:
        reason = error.reason.lower()
        if error.code in (1007, 1008) and not any(s in reason for s in _NO_FAULT_OF_THE_MESSAGE):
            raise Fails(f"The service closed with {error.code}: {error.reason}") from None
        raise


async def _either_way(
    shared: SharedState, trial: Callable[[Gemini], Awaitable[str]], name: str, other: str
) -> str:
    """If the trial fails, see whether the setting's other value would do."""
    try:
        return await trial(shared.model)
    except Fails as failure:
        try:
            await trial(shared.model_with(name, other))
        except Fails:
            raise failure from None
        raise Fails(str(failure), works=(name, other)) from None


async def notice_is_spoken(shared: SharedState) -> str:
    async def trial(model: Gemini) -> str:
        async with shared.line(model=model) as line:
            with _refusal_fails():
                try:
                    await line.repeat("Good morning.")
                except Unclear as error:
                    raise Fails(str(error)) from None
                # Some models are reported to refuse text only once there has been audio.
                if not line.dialler.manual_activity:
                    await line.stream(_SILENCE)
                await line.write(notices.waiting("find_parcel", "I am asking the depot."))
                if reply := await line.reply():
                    if "notice" in reply.words.casefold():
                        raise Fails(f"The model read the notice out: {reply.words!r}")
                    return f"The model said {reply.words!r}"
        raise Fails("The notice drew no speech.")

    other = "client_content" if shared.dialler.realtime_text else "realtime"
    return await _either_way(shared, trial, "text_channel", other)


async def history_is_seeded(shared: SharedState) -> str:
    async def trial(model: Gemini) -> str:
        earlier = history.contents(
            given_history.turns([("user", _TELL), ("model", "I will remember it.")])
        )
        with _refusal_fails():
            async with shared.line(model=model, history=earlier) as line:
                if await line.reply(within=_QUIET_SECONDS):
                    raise Fails("The model replied to the history itself.")
                return await _recalls(line)

    other = "client_content" if shared.dialler.history_in_instructions else "instructions"
    return await _either_way(shared, trial, "history_channel", other)


async def _recalls(line: ProbeSession) -> str:
    await line.write(_ASK)
    reply = await line.reply()
    if reply is None:
        raise Fails("The model did not answer the next turn.")
    if not reply.has(_PASSWORD):
        raise Fails(f"Asked for a word from earlier, the model said {reply.words!r}")
    return "The model recalled a word from earlier."


async def result_is_spoken(shared: SharedState) -> str:
    async with shared.line() as line:
        call = await line.open_call()
        with _refusal_fails():
            await line.answer(call, _FOUND)
            if await line.says(_PLACE):
                return "The model gave the result."
    raise Fails("The model did not give the result.")


async def silent_result(shared: SharedState) -> str:
    async with shared.line(blocking=False) as line:
        call = await line.open_call()
        # Some models give their filler after the call.
        await line.reply(within=_QUIET_SECONDS / 2)
        with _refusal_fails():
            await line.answer(call, _FOUND, Scheduling.SILENT)
            if reply := await line.reply(within=_QUIET_SECONDS):
                raise Fails(f"The model said {reply.words!r}")
    return f"No speech in {_QUIET_SECONDS:g} s."


async def when_idle_result(shared: SharedState) -> str:
    if await _result_cuts_in(shared, Scheduling.WHEN_IDLE):
        raise Fails("The result cut the model off.")
    return "The model finished its turn first."


async def interrupting_result(shared: SharedState) -> str:
    if await _result_cuts_in(shared, Scheduling.INTERRUPT):
        return "The result cut the model off."
    raise Fails("The model finished its turn first.")


async def _result_cuts_in(shared: SharedState, scheduling: Scheduling) -> bool:
    async with shared.line(blocking=False) as line:
        call = await line.open_call()
        await line.write("While we wait, please count aloud from one to fifteen.")
        seconds = 0.0
        while seconds < 2:
            signal = await line.next(model_events.Speech)
            if signal is None:
                raise Unclear("The model did not keep talking while its call was open.")
            seconds += len(signal.pcm) / OUTPUT_BYTES_PER_SECOND
        with _refusal_fails():
            await line.answer(call, _FOUND, scheduling)
            end = await line.next(model_events.Interrupted, model_events.TurnComplete, within=30)
    if end is None:
        raise Unclear("The model's turn never ended.")
    return isinstance(end, model_events.Interrupted)


async def audio_during_call(shared: SharedState) -> str:
    async with shared.line() as line:
        await line.open_call()
        with _refusal_fails():
            await line.stream(_SILENCE)
            await line.pause(1)
    return "The connection stayed open."


async def speech_cancels_blocking(shared: SharedState) -> str:
    voice = await shared.voice()
    async with shared.line(blocking=True) as line:
        call, since = await line.open_call(), len(line.heard)
        await line.speak(voice)
        if await _is_cancelled(line, call):
            return "The call was cancelled."
        _check_was_heard(line, since)
    raise Fails("The caller was heard, and no cancellation came.")


async def speech_spares_non_blocking(shared: SharedState) -> str:
    voice = await shared.voice()
    async with shared.line(blocking=False) as line:
        call, since = await line.open_call(), len(line.heard)
        await line.speak(voice)
        if await _is_cancelled(line, call):
            raise Fails("The call was cancelled.")
        _check_was_heard(line, since)
    return "The caller was heard, and the call stayed open."


async def text_cancels_blocking(shared: SharedState) -> str:
    async with shared.line(blocking=True) as line:
        call = await line.open_call()
        await line.write("Are you still there?")
        if await _is_cancelled(line, call):
            return "The call was cancelled."
    raise Fails("No cancellation came.")


async def crossed_result(shared: SharedState) -> str:
    voice = await shared.voice()
    async with shared.line(blocking=True) as line:
        call = await line.open_call()
        await line.speak(voice)
        if not await _is_cancelled(line, call):
            raise Unclear("Speech did not cancel the call.")
        with _refusal_fails():
            await line.answer(call, _FOUND)
            await line.pause(2)
    return "The connection stayed open."


async def _is_cancelled(line: ProbeSession, call: ToolCall) -> bool:
    cancellation = await line.next(model_events.Cancellation, within=_QUIET_SECONDS)
    return cancellation is not None and call.id in cancellation.ids


def _check_was_heard(line: ProbeSession, since: int) -> None:
    if not line.first(
        model_events.CallerActivity, model_events.CallerWords, model_events.Speech, since=since
    ):
        raise Unclear("The service gave no sign of having heard the caller.")


async def caller_transcript(shared: SharedState) -> str:
    voice = await shared.voice()
    async with shared.line() as line:
        await line.speak(voice)
        if not await line.reply():
            raise Unclear("The model did not answer the caller's speech.")
        await line.pause(_QUIET_SECONDS)
    words = [heard.at for heard in line.heard if isinstance(heard.signal, model_events.CallerWords)]
    reply = line.first(model_events.Speech, since=0)
    if not (words and reply):
        raise Fails("The model answered, and no transcript of the caller came.")
    lag = words[-1] - reply.at
    seen = f"It ended {abs(lag):.1f} s {'after' if lag > 0 else 'before'} the reply began."
    if lag > _TRANSCRIPT_SECONDS:
        raise Fails(seen)
    return seen


async def agent_transcript(shared: SharedState) -> str:
    async with shared.line() as line:
        await line.repeat("Your parcel left this morning, and should reach you on Friday.")
        await line.pause(2)
    words = [
        h.at for h in line.heard if isinstance(h.signal, model_events.Speech) and h.signal.words
    ]
    generated = line.first(model_events.GenerationComplete, model_events.TurnComplete, since=0)
    if not words:
        raise Fails("The model spoke, and no transcript came.")
    if generated is None:
        raise Unclear("The model's turn never ended.")
    if (lag := words[-1] - generated.at) > _TRAILING_TEXT_SECONDS:
        raise Fails(f"Words came {lag:.1f} s after generation ended.")
    return "It was complete in time."


async def session_resumes(shared: SharedState) -> str:
    async with shared.line() as line:
        await line.write(_TELL)
        if not await line.reply():
            raise Unclear("The model did not answer a typed turn.")
        await line.pause(2)
        if line.handle is None:
            raise Fails("No resumption handle came.")
        await line.hang_up()
        with _refusal_fails():
            await line.dial([], handle=line.handle)
            return await _recalls(line)


async def old_call_id(shared: SharedState) -> str:
    async with shared.line() as line:
        call = await _lose_call(line)
        await line.answer(call, _FOUND)
        if await line.says(_PLACE):
            raise Fails("The model gave the result, so the id survived.")
        # A mute session would have been as silent.
        await line.repeat("Good morning.")
    return "The model did not give the result, and answered the next turn."


async def lost_call(shared: SharedState) -> str:
    async with shared.line() as line:
        call = await _lose_call(line)
        with _refusal_fails():
            await line.answer(call, STILL_RUNNING)
            await line.reply(within=_QUIET_SECONDS)
            await line.write(notices.result(Answer(call, _FOUND, None, None)))
            if await line.says(_PLACE):
                return "The model gave the outcome."
    raise Fails("The model did not give the outcome.")


async def _lose_call(line: ProbeSession) -> ToolCall:
    call = await line.open_call()
    await line.pause(1)
    if line.handle is None:
        raise Unclear("There was no resumption handle while the call was open.")
    await line.hang_up()
    await line.dial([], handle=line.handle)
    return call
