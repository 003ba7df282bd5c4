"""Recorded sessions of the real service, replayed to our client over a socket.

What the client should make of each is worked out by Google's SDK types, not by our decoder.
"""

import asyncio
import json

import pytest
from google.genai import types
from websockets.asyncio.server import serve

from meantime import Agent, Gemini, ModelError, events
from tests.harness import CUSTOMER, THINKING

pytestmark = pytest.mark.looptime


def expectations(frames):
    found = {"calls": [], "caller": "", "agent": "", "audio": b"", "usage": []}
    for frame in frames:
        frame = dict(frame)
        frame.pop("voiceActivity", None)
        if usage := frame.pop("usageMetadata", None):
            output = usage.get("responseTokenCount", usage.get("candidatesTokenCount", 0))
            audio = [
                d.get("tokenCount")
                for d in usage["promptTokensDetails"]
                if d["modality"] == "AUDIO"
            ]
            thoughts = usage.get("thoughtsTokenCount", 0)
            found["usage"].append((usage["promptTokenCount"], output, thoughts, *audio))
        message = types.LiveServerMessage.model_validate_json(json.dumps(frame))
        for call in message.tool_call.function_calls if message.tool_call else ():
            found["calls"].append((call.id, call.name, call.args))
        if content := message.server_content:
            for who, words in [
                ("caller", content.input_transcription),
                ("agent", content.output_transcription),
            ]:
                found[who] += (words and words.text) or ""
            for part in content.model_turn.parts if content.model_turn else ():
                found["audio"] += part.inline_data.data if part.inline_data else b""
    return found


async def replay(model, lines):
    async def serve_recording(socket):
        await socket.recv()
        for line in lines:
            if line["dir"] == "close":
                await socket.close(**line["frame"])
            elif line["dir"] == "received":
                await socket.send(json.dumps(line["frame"]).encode())
                await asyncio.sleep(0.02)
        await socket.wait_closed()

    seen = []
    async with serve(serve_recording, "127.0.0.1", 0) as server:
        url = f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}"
        level = "low" if model == THINKING else None
        agent = Agent("Help.", model=Gemini(model, api_key="x", base_url=url, thinking_level=level))
        async with agent, agent.converse(CUSTOMER) as conversation:
            with pytest.raises(TimeoutError):
                async with asyncio.timeout(8):
                    async for event in conversation:
                        seen.append(event)
    return seen


def observed(seen):
    def of(kind):
        return [event for event in seen if isinstance(event, kind)]

    def words(speaker):
        return "".join(e.text for e in of(events.Transcript) if e.final and e.speaker == speaker)

    return {
        "calls": [(e.call_id, e.tool, e.arguments) for e in of(events.ToolCalled)],
        "caller": words("caller"),
        "agent": words("agent"),
        "audio": b"".join(event.pcm for event in of(events.Audio) if event.speech),
        "usage": [
            (
                u.input_tokens,
                u.output_tokens,
                u.thought_tokens,
                *(v for k, v in u.input_by_modality.items() if k == "audio"),
            )
            for u in (event.usage for event in of(events.UsageReported))
        ],
    }


async def test_every_recording_yields_its_calls_transcripts_audio_and_usage(captures):
    paths = sorted(captures.glob("*.jsonl"))
    assert paths, f"{captures} holds no recordings"
    for path in paths:
        lines = [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]
        model = path.name.split("__")[0]
        if lines[-1]["dir"] == "close":
            with pytest.raises(ModelError, match=lines[-1]["frame"]["reason"]):
                await replay(model, lines)
            continue
        want = expectations(line["frame"] for line in lines if line["dir"] == "received")
        got = observed(await replay(model, lines))
        assert (got["calls"], got["usage"]) == (want["calls"], want["usage"]), path.name
        assert want["agent"] and want["usage"], path.name
        for speaker in ("caller", "agent"):
            assert got[speaker].replace(" ", "") == want[speaker].replace(" ", ""), path.name
        # The recordings' audio was cut to odd lengths, so each turn may end in half a sample.
        assert 0 <= len(want["audio"]) - len(got["audio"]) <= len(want["usage"]), path.name
