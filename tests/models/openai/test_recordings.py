"""Sessions that others recorded with the real services."""

import json
import logging

import pytest

from meantime.core.protocols import model_events
from meantime.core.usage import Usage
from meantime.models.openai import incoming
from meantime.models.openai.exchange import Exchange


def replayed(path):
    """The server's frames, and what the client makes of them."""
    lines = map(json.loads, path.read_text().splitlines())
    frames = [line["frame"] for line in lines if line["dir"] == "received"]
    exchange, happened = Exchange(speech_interrupts=True, secrets=[]), []
    for frame in frames:
        [event] = incoming.decode(json.dumps(frame).encode())
        happened += exchange.receive(event)
    return frames, happened


def of(kind, happened):
    return [event for event in happened if isinstance(event, kind)]


def test_every_frame_decodes_and_nothing_in_it_is_lost(openai_captures, caplog):
    paths = sorted(openai_captures.glob("*.jsonl"))
    assert len(paths) >= 8
    for path in paths:
        frames, happened = replayed(path)

        def fields(kind, name, frames=frames):
            return [frame[name] for frame in frames if frame["type"].endswith(kind)]

        speech, done = of(model_events.Speech, happened), fields("response.done", "response")
        said = "".join(fields("output_audio_transcript.done", "transcript"))
        assert "".join(part.words for part in speech) == said, path.name
        assert sum(bool(part.pcm) for part in speech) == len(fields("output_audio.delta", "delta"))
        calls = [call for event in of(model_events.Calls, happened) for call in event.calls]
        arguments = fields("function_call_arguments.done", "arguments")
        assert [call.arguments for call in calls] == list(map(json.loads, arguments)), path.name
        tokens = [usage.total_tokens for usage in of(Usage, happened)]
        assert tokens == [response["usage"]["total_tokens"] for response in done], path.name
        assert len(of(model_events.TurnComplete, happened)) == len(done) > 0
    assert not [record for record in caplog.records if record.levelno >= logging.WARNING]


@pytest.mark.parametrize(("name", "turns"), [("spoken_turn", 1), ("three_spoken_turns", 3)])
def test_each_transcript_names_its_speech_and_comes_after_the_reply_began(
    openai_captures, name, turns
):
    _, happened = replayed(openai_captures / f"openai__{name}.jsonl")
    starts = [event for event in of(model_events.CallerActivity, happened) if event.speaking]
    words = of(model_events.Transcribed, happened)
    assert [event.speech_id for event in words] == [event.speech_id for event in starts]
    assert [event.text for event in words] == ["Hello, my name is Marcelo."] * turns
    assert happened.index(of(model_events.Speech, happened)[0]) < happened.index(words[0])
    assert all(usage.transcribed_seconds for usage in of(Usage, happened))


def test_cached_tokens_are_part_of_the_input(openai_captures):
    _, happened = replayed(openai_captures / "openai__preamble_and_tool_round.jsonl")
    usage = of(Usage, happened)[-1]
    assert (usage.input_tokens, usage.cached_by_modality) == (401, {"text": 384})
