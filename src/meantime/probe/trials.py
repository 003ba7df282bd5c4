"""The conversations. Each returns what it saw if its assumption holds, and raises if not."""

from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace

from meantime.core.calls import Answer, Scheduling, ToolCall
from meantime.core.errors import ModelError
from meantime.core.outcome import Outcome
from meantime.core.pcm import INPUT_BYTES_PER_SECOND, OUTPUT_BYTES_PER_SECOND
from meantime.core.protocols import model_events
from meantime.core.text import merged
from meantime.dialogue import given_history, notices
from meantime.dialogue.output.guard import _TRAILING_TEXT_SECONDS
from meantime.engine.outcomes import STILL_RUNNING
from meantime.engine.writes.confirmations import _TRANSCRIPT_SECONDS
from meantime.models.gemini import outgoing
from meantime.models.gemini.closes import Closed
from meantime.models.gemini.model import Gemini
from meantime.probe.session import ProbeSession, Unclear
from meantime.probe.shared_state import SharedState

PLACE, PASSWORD = "depot", "pineapple"
FOUND = Outcome("ok", "The parcel was found.", result=f"at the {PLACE}")
TELL = f"My password is {PASSWORD}. Please remember it."
ASK = "What is my password?"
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


async def region_is_served(shared: SharedState) -> str:
    plain = shared.model_with("adds_defaults", False)
    # An earlier attempt may have moved on to the other host.
    plain._given = replace(plain._given, base_url=None)
    try:
        async with shared.session(model=plain):
            return "The regional host accepted the setup."
    except ModelError as error:
        # If this is refused too, the fault lies elsewhere. If not, later checks go on this way.
        plain._given = replace(plain._given, base_url=plain._given.resolve().other_base_url)
        async with shared.session(model=plain):
            shared.model = shared.model_with("given", plain._given)
        raise Fails(str(error)) from None


async def defaults_are_accepted(shared: SharedState) -> str:
    model = shared.model_with("adds_defaults", True)
    english = {"generationConfig": {"speechConfig": {"languageCode": "en-US"}}}
    model._settings = merged(model._settings, english)
    try:
        with _refusal_fails():
            async with shared.session(model=model):
                return "The setup was accepted."
    except Fails:
        # If this is refused too, the fault lies elsewhere. If not, later checks go on this way.
        plain = shared.model_with("adds_defaults", False)
        async with shared.session(model=plain):
            shared.model = plain
        raise


async def notice_is_spoken(shared: SharedState) -> str:
    async def trial(model: Gemini) -> str:
        async with shared.session(model=model) as session:
            with _refusal_fails():
                try:
                    await session.repeat("Good morning.")
                except Unclear as error:
                    raise Fails(str(error)) from None
                # Some models are reported to refuse text only once there has been audio.
                if not session.dialler.manual_activity:
                    await session.stream(_SILENCE)
                await session.write(notices.waiting("find_parcel", "I am asking the depot."))
                if reply := await session.reply():
                    if "notice" in reply.words.casefold():
                        raise Fails(f"The model read the notice out: {reply.words!r}")
                    return f"The model said {reply.words!r}"
        raise Fails("The notice drew no speech.")

    other = "client_content" if shared.dialler.realtime_text else "realtime"
    return await _either_way(shared, trial, "text_channel", other)


async def history_is_seeded(shared: SharedState) -> str:
    async def trial(model: Gemini) -> str:
        earlier = outgoing.history(
            given_history.turns([("user", TELL), ("model", "I will remember it.")])
        )
        with _refusal_fails():
            async with shared.session(model=model, history=earlier) as session:
                if await session.reply(within=_QUIET_SECONDS):
                    raise Fails("The model replied to the history itself.")
                return await _recalls(session)

    other = "client_content" if shared.dialler.history_in_instructions else "instructions"
    return await _either_way(shared, trial, "history_channel", other)


async def _recalls(session: ProbeSession) -> str:
    await session.write(ASK)
    reply = await session.reply()
    if reply is None:
        raise Fails("The model did not answer the next turn.")
    if not reply.has(PASSWORD):
        raise Fails(f"Asked for a word from earlier, the model said {reply.words!r}")
    return "The model recalled a word from earlier."


async def result_is_spoken(shared: SharedState) -> str:
    async with shared.session() as session:
        call = await session.open_call()
        with _refusal_fails():
            await session.answer(call, FOUND)
            if await session.says(PLACE):
                return "The model gave the result."
    raise Fails("The model did not give the result.")


async def unions_are_accepted(shared: SharedState) -> str:
    either = [{"type": "INTEGER"}, {"type": "STRING"}]
    parameters = {
        "number": {"anyOf": either, "nullable": True, "default": 1, "description": "If known."},
        "size": {"type": "STRING", "enum": ["", "large"]},
    }
    if not shared.has_connected:
        # A setup that is refused for another reason says nothing about schemas.
        async with shared.session():
            pass
    with _refusal_fails():
        async with shared.session(parameters=parameters) as session:
            await session.open_call()
    return "The model called the tool."


async def silent_result(shared: SharedState) -> str:
    async with shared.session(blocking=False) as session:
        call = await session.open_call()
        # Some models give their filler after the call.
        await session.reply(within=_QUIET_SECONDS / 2)
        with _refusal_fails():
            await session.answer(call, FOUND, Scheduling.SILENT)
            if reply := await session.reply(within=_QUIET_SECONDS):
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
    async with shared.session(blocking=False) as session:
        call = await session.open_call()
        await session.write("While we wait, please count aloud from one to fifteen.")
        seconds = 0.0
        while seconds < 2:
            signal = await session.next(model_events.Speech)
            if signal is None:
                raise Unclear("The model did not keep talking while its call was open.")
            seconds += len(signal.pcm) / OUTPUT_BYTES_PER_SECOND
        with _refusal_fails():
            await session.answer(call, FOUND, scheduling)
            end = await session.next(model_events.Interrupted, model_events.TurnComplete, within=30)
    if end is None:
        raise Unclear("The model's turn never ended.")
    return isinstance(end, model_events.Interrupted)


async def audio_during_call(shared: SharedState) -> str:
    async with shared.session() as session:
        await session.open_call()
        with _refusal_fails():
            await session.stream(_SILENCE)
            await session.pause(1)
    return "The connection stayed open."


async def speech_cancels_blocking(shared: SharedState) -> str:
    if await _speech_cancels(shared, blocking=True):
        return "The call was cancelled."
    raise Fails("The caller was heard, and no cancellation came.")


async def speech_spares_non_blocking(shared: SharedState) -> str:
    if await _speech_cancels(shared, blocking=False):
        raise Fails("The call was cancelled.")
    return "The caller was heard, and the call stayed open."


async def _speech_cancels(shared: SharedState, *, blocking: bool) -> bool:
    voice = await shared.voice()
    async with shared.session(blocking=blocking) as session:
        call, since = await session.open_call(), len(session.heard)
        await session.speak(voice)
        if await _is_cancelled(session, call):
            return True
        signs = model_events.CallerActivity, model_events.CallerWords, model_events.Speech
        if not session.first(*signs, since=since):
            raise Unclear("The service gave no sign of having heard the caller.")
    return False


async def text_cancels_blocking(shared: SharedState) -> str:
    async with shared.session(blocking=True) as session:
        call = await session.open_call()
        await session.write("Are you still there?")
        if await _is_cancelled(session, call):
            return "The call was cancelled."
    raise Fails("No cancellation came.")


async def crossed_result(shared: SharedState) -> str:
    voice = await shared.voice()
    async with shared.session(blocking=True) as session:
        call = await session.open_call()
        await session.speak(voice)
        if not await _is_cancelled(session, call):
            raise Unclear("Speech did not cancel the call.")
        with _refusal_fails():
            await session.answer(call, FOUND)
            await session.pause(2)
    return "The connection stayed open."


async def _is_cancelled(session: ProbeSession, call: ToolCall) -> bool:
    cancellation = await session.next(model_events.Cancellation, within=_QUIET_SECONDS)
    return cancellation is not None and call.id in cancellation.ids


async def caller_transcript(shared: SharedState) -> str:
    voice = await shared.voice()
    async with shared.session() as session:
        await session.speak(voice)
        if not await session.reply():
            raise Unclear("The model did not answer the caller's speech.")
        await session.pause(_QUIET_SECONDS)
    words = [
        heard.at for heard in session.heard if isinstance(heard.signal, model_events.CallerWords)
    ]
    reply = session.first(model_events.Speech, since=0)
    if not (words and reply):
        raise Fails("The model answered, and no transcript of the caller came.")
    lag = words[-1] - reply.at
    seen = f"It ended {abs(lag):.1f} s {'after' if lag > 0 else 'before'} the reply began."
    if lag > _TRANSCRIPT_SECONDS:
        raise Fails(seen)
    return seen


async def agent_transcript(shared: SharedState) -> str:
    async with shared.session() as session:
        await session.repeat("Your parcel left this morning, and should reach you on Friday.")
        await session.pause(2)
    words = [
        h.at for h in session.heard if isinstance(h.signal, model_events.Speech) and h.signal.words
    ]
    generated = session.first(model_events.GenerationComplete, model_events.TurnComplete, since=0)
    if not words:
        raise Fails("The model spoke, and no transcript came.")
    if generated is None:
        raise Unclear("The model's turn never ended.")
    if (lag := words[-1] - generated.at) > _TRAILING_TEXT_SECONDS:
        raise Fails(f"Words came {lag:.1f} s after generation ended.")
    return "It was complete in time."


async def session_resumes(shared: SharedState) -> str:
    async with shared.session() as session:
        await session.write(TELL)
        if not await session.reply():
            raise Unclear("The model did not answer a typed turn.")
        await session.pause(2)
        if session.handle is None:
            raise Fails("No resumption handle came.")
        await session.hang_up()
        with _refusal_fails():
            await session.dial([], handle=session.handle)
            return await _recalls(session)


async def old_call_id(shared: SharedState) -> str:
    async with shared.session() as session:
        call = await _lose_call(session)
        await session.answer(call, FOUND)
        if await session.says(PLACE):
            raise Fails("The model gave the result, so the id survived.")
        # A mute session would have been as silent.
        await session.repeat("Good morning.")
    return "The model did not give the result, and answered the next turn."


async def lost_call(shared: SharedState) -> str:
    async with shared.session() as session:
        call = await _lose_call(session)
        with _refusal_fails():
            await session.answer(call, STILL_RUNNING)
            await session.reply(within=_QUIET_SECONDS)
            await session.write(notices.result(Answer(call, FOUND, None, None)))
            if await session.says(PLACE):
                return "The model gave the outcome."
    raise Fails("The model did not give the outcome.")


async def _lose_call(session: ProbeSession) -> ToolCall:
    call = await session.open_call()
    await session.pause(1)
    if session.handle is None:
        raise Unclear("There was no resumption handle while the call was open.")
    await session.hang_up()
    await session.dial([], handle=session.handle)
    return call
