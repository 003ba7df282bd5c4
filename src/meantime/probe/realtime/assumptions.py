"""What meantime takes a Realtime service to do, and the conversation that tests each point."""

import asyncio

from meantime.core.outcome import Outcome
from meantime.core.pcm import OUTPUT_BYTES_PER_SECOND
from meantime.core.protocols.model import Turn
from meantime.dialogue import notices
from meantime.dialogue.turns.speech_times import PROMISED_SECONDS
from meantime.models.openai import incoming, outgoing
from meantime.probe.assumptions import Assumption
from meantime.probe.realtime.session import TOOL, RealtimeState
from meantime.probe.session import INSTRUCTIONS, Unclear
from meantime.probe.trials import ASK, FOUND, PASSWORD, PLACE, TELL, Fails

_QUIET_SECONDS = 3.0
_LONG = "One, two, three, four, five, six, seven, eight, nine, ten, eleven, twelve, thirteen."
_STARTED, _STOPPED = (f"input_audio_buffer.speech_{each}" for each in ("started", "stopped"))


async def _notices(shared: RealtimeState) -> str:
    async with shared.session() as session:
        await session.repeat("Good morning.")
        await session.write(notices.waiting(TOOL.name, "I am still looking for your parcel."))
        reply = await session.reply()
    if not (reply.pcm and reply.words.strip()):
        raise Fails("The reply had no audio, or no transcript.")
    return f"The model said: {reply.words.strip()}"


async def _labels(shared: RealtimeState) -> str:
    async with shared.session() as session:
        item_id = await session.add(outgoing.text("Hello."))
        request_id = await session.respond()
        reply = await session.reply()
    if not any(event.item and event.item.id == item_id for event in session.seen):
        raise Fails("The item was not acknowledged under the id that it was given.")
    if (reply.response.metadata or {}).get(outgoing.REQUEST) != request_id:
        raise Fails("The response did not carry the request's metadata.")
    return "Both came back."


async def _silent(shared: RealtimeState) -> str:
    async with shared.session() as session:
        call_id = await session.open_call()
        await session.add(outgoing.output(call_id, Outcome("pending", "Running.").to_dict()))
        if await session.next("response.created", within=_QUIET_SECONDS):
            raise Fails("A response began that nobody had asked for.")
    return f"Nothing followed it for {_QUIET_SECONDS:g} s."


async def _late_result(shared: RealtimeState) -> str:
    async with shared.session() as session:
        call_id = await session.open_call()
        await session.repeat("One moment.")
        await session.add(outgoing.output(call_id, FOUND.to_dict()))
        await session.respond()
        words = (await session.reply()).words
    if PLACE not in words.casefold():
        raise Fails(f"The model said: {words.strip() or 'nothing'}")
    return f"The model said: {words.strip()}"


async def _one_response(shared: RealtimeState) -> str:
    async with shared.session() as session:
        await session.write(f'Please repeat these words and nothing else: "{_LONG}"')
        second = await session.respond()
        began = 0
        while event := await session.next("error", "response.created"):
            if event.error and event.error.event_id in (second, None):
                if event.error.code != "conversation_already_has_active_response":
                    raise Fails(f"It was refused with another code: {event.error.name}.")
                return "It was refused."
            if (began := began + (event.type == "response.created")) == 2:
                return "It got a response of its own."
    raise Fails("It was neither refused nor answered.")


async def _truncation(shared: RealtimeState) -> str:
    async with shared.session() as session:
        reply = await session.repeat("The parcel left our warehouse this morning.")
        for share in (0.5, 0.0):
            milliseconds = int(share * 1000 * len(reply.pcm) / OUTPUT_BYTES_PER_SECOND)
            await session.send(outgoing.truncate(reply.item_id or "", milliseconds))
            if not await session.next("conversation.item.truncated"):
                raise Fails(f"A truncation at {milliseconds} ms was not acknowledged.")
    return "It was cut at its middle, and then at its start."


async def _transcripts(shared: RealtimeState) -> str:
    voice, clock = await shared.voice(), asyncio.get_running_loop().time
    async with shared.session() as session:
        await session.speak(voice)
        started = await session.next(_STARTED)
        if not (started and await session.next(_STOPPED)):
            raise Fails("The service did not report the start and end of the speech.")
        stopped_at = clock()
        kinds = incoming.TRANSCRIBED, incoming.NOT_TRANSCRIBED
        while event := await session.next(*kinds, within=stopped_at + PROMISED_SECONDS - clock()):
            if event.type == incoming.NOT_TRANSCRIBED:
                raise Fails(f"The transcriber failed: {(event.error or incoming.Problem()).name}.")
            if event.item_id == started.item_id:
                return f"It came {clock() - stopped_at:.1f} s after the speech ended."
    raise Fails(f"No transcript with the speech's id came within {PROMISED_SECONDS:g} s.")


async def _barge_in(shared: RealtimeState) -> str:
    voice = await shared.voice()
    async with shared.session() as session:
        await session.write(f'Please repeat these words and nothing else: "{_LONG}"')
        await session.next("response.created")
        await session.speak(voice)
        first = await session.next(_STARTED, "response.done")
        if not first or first.type != _STARTED:
            raise Unclear("The response was over before the speech was heard.")
        status = (await session.reply()).response.status
    if status != "cancelled":
        raise Fails(f"The response ended as {status}.")
    return "The response was cancelled."


async def _history(shared: RealtimeState) -> str:
    earlier = [Turn("user", [{"text": TELL}]), Turn("model", [{"text": "I will."}])]
    async with shared.session(earlier) as session:
        await session.write(ASK)
        words = (await session.reply()).words
    if PASSWORD not in words.casefold():
        raise Fails(f"The model said: {words.strip() or 'nothing'}")
    return f"The model said: {words.strip()}"


async def _new_setup(shared: RealtimeState) -> str:
    async with shared.session() as session:
        await session.repeat("Good morning.")
        await session.send(outgoing.session({}, f"{INSTRUCTIONS}\n\nBe brief.", []))
        if not await session.next("session.updated"):
            raise Fails("The update was not acknowledged.")
    return "The update was accepted."


ASSUMPTIONS = (
    Assumption(
        "notices",
        "A notice in the middle of a conversation draws speech, with a transcript.",
        _notices,
        "Greetings, waiting lines and late outcomes are not spoken, or are held back unchecked.",
    ),
    Assumption(
        "labels",
        "An item keeps the id that it is given, and a response carries its request's metadata.",
        _labels,
        "A result that arrives as the caller speaks may be spoken about twice, or late.",
    ),
    Assumption(
        "silent",
        "A result draws no speech until a response is asked for.",
        _silent,
        "The model speaks about results that were meant to be silent.",
    ),
    Assumption(
        "late_result",
        "A call stays open through another turn, and its result is then spoken.",
        _late_result,
        "The caller may not hear a slow lookup's result. A write's outcome is told again.",
    ),
    Assumption(
        "one_response",
        "A request made during a response is refused with the documented code, or answered.",
        _one_response,
        "An outcome that meets a reply to the caller is not spoken until the model is nudged.",
    ),
    Assumption(
        "truncation",
        "A finished reply can be truncated, and then truncated further.",
        _truncation,
        "The model believes that the caller heard what was cut off. Consent does not rely on it.",
    ),
    Assumption(
        "transcripts",
        f"Speech is transcribed under its own id within {PROMISED_SECONDS:g} s of its end.",
        _transcripts,
        "A spoken yes does not count, and the caller must press a key or tap.",
        "OpenAIRealtime(transcription_model=...)",
    ),
    Assumption(
        "barge_in",
        "The caller's speech cancels the response under way.",
        _barge_in,
        "Playback still stops, but the rest of a long reply may be played after the caller's turn.",
    ),
    Assumption(
        "history",
        "A new session uses the history that it is given.",
        _history,
        "After a reconnection the model forgets the call. Writes are still recognised.",
    ),
    Assumption(
        "new_setup",
        "Instructions and tools can be replaced after the model has spoken.",
        _new_setup,
        "The model stays in the first stage, though the runtime enforces the present one.",
    ),
)
