"""Both ends of the wire, held to the `openai` package."""

import asyncio
import json
from typing import Literal, get_args

import jsonschema
import pytest
from openai import AsyncOpenAI
from openai.types.realtime import RealtimeClientEvent, RealtimeServerEvent
from pydantic import BaseModel, TypeAdapter

from meantime import Engine, OpenAIRealtime, Risk, demo, events, tool
from meantime.emulator import Emulator, Script
from meantime.models.openai import outgoing
from tests.support.continuity import lookup
from tests.support.realtime import KEY, call, refusals

pytestmark = pytest.mark.slow


def unknown_fields(value, path=""):
    """The package's types accept any extra field, and the service does not."""
    if isinstance(value, BaseModel):
        yield from (f"{path}.{name}" for name in value.model_extra or ())
        for name in type(value).model_fields:
            yield from unknown_fields(getattr(value, name), f"{path}.{name}")
    elif isinstance(value, list):
        for member in value:
            yield from unknown_fields(member, path)


class Place(BaseModel):
    town: str
    floor: int | None = None


@tool(Risk.READ_FAST)
async def deliver(
    places: list[Place], speed: Literal["slow", "fast"] | None, note: int | str | None = None
) -> None:
    """Plan a delivery."""


@pytest.mark.looptime
@pytest.mark.parametrize("detection", ["server_vad", "semantic_vad"])
async def test_every_event_of_a_busy_call_validates_in_both_directions(detection):
    settings = {
        "voice": "marin",
        "language": "en-GB",
        "custom_vocabulary": ["derailleur"],
        "turn_detection": detection,
        "session": {"audio": {"input": {"noise_reduction": {"type": "near_field"}}}},
    }
    history = [("user", "I am Sam."), ("model", "Hello, Sam.")]
    options = {"settings": settings, "history": history, "quirks": {"empty_replies": 1}}
    async with call(lookup(1), deliver, script=Script(), **options) as line:
        line.conversation.send_audio(bytes(3200))
        for _ in range(5):
            line.conversation.send_image(b"\x89PNG\r\n\x1a\n")
            await asyncio.sleep(0.1)
        await line.turn("/call lookup")
        await line.model.caller_says("Who are you?")
        await line.until(events.Audio)
        await line.turn("Stop.")
        session = line.model
        assert not refusals(session)
    sent = session.received
    assert {event["type"] for event in sent} == {
        *("session.update", "input_audio_buffer.append", "response.create", "response.cancel"),
        *(f"conversation.item.{verb}" for verb in ("create", "truncate", "delete")),
    }
    client, server = TypeAdapter(RealtimeClientEvent), TypeAdapter(RealtimeServerEvent)
    for event in sent:
        assert not list(unknown_fields(client.validate_python(event))), event
    for event in session.sent:
        server.validate_python(event)


def test_a_misspelt_field_would_be_noticed():
    event = {"type": "response.create", "response": {"metdata": {}}}
    parsed = TypeAdapter(RealtimeClientEvent).validate_python(event)
    assert list(unknown_fields(parsed)) == [".response.metdata"]


def test_declarations_are_json_schema_that_takes_what_the_tool_takes():
    declared = Engine([deliver])._toolbox.declarations("never")
    schema = outgoing.json_schema(declared["deliver"].parameters)
    jsonschema.Draft202012Validator.check_schema(schema)
    is_valid = jsonschema.Draft202012Validator(schema).is_valid
    good = {"places": [{"town": "Ely", "floor": None}], "speed": None, "note": 3}
    assert is_valid(good) and is_valid(good | {"speed": "fast", "note": None})
    assert not is_valid(good | {"speed": "warp"}) and not is_valid(good | {"places": [{}]})
    assert "nullable" not in json.dumps(schema)


def test_the_default_models_are_ones_that_the_package_lists():
    from openai.types.realtime import AudioTranscription, RealtimeSessionCreateRequest

    def listed(kind):
        return [name for arm in get_args(kind.__annotations__["model"]) for name in get_args(arm)]

    model = OpenAIRealtime()
    assert model.model in listed(RealtimeSessionCreateRequest)
    assert model._session["audio"]["input"]["transcription"]["model"] in listed(AudioTranscription)


async def test_the_packages_own_client_holds_a_tool_round_with_the_emulator():
    async def until_done(connection):
        seen = [await connection.recv()]
        while seen[-1].type != "response.done":
            assert seen[-1].type != "error", seen[-1]
            seen.append(await connection.recv())
        return seen

    order = {"type": "object", "properties": {"order_id": {"type": "string"}}}
    declared = {"type": "function", "name": "get_order_status", "parameters": order}
    question = {"type": "input_text", "text": "Where is order 1001?"}
    async with (
        Emulator(Script.load(demo._SCRIPT), api_key=KEY, speed=20) as emulator,
        AsyncOpenAI(api_key=KEY, base_url=f"{emulator.base_url}/v1") as client,
        client.realtime.connect(model="gpt-realtime-2.1") as connection,
    ):
        await connection.session.update(session={"type": "realtime", "tools": [declared]})
        await connection.conversation.item.create(
            item={"type": "message", "role": "user", "content": [question]}
        )
        await connection.response.create()
        [made] = (await until_done(connection))[-1].response.output
        assert (made.name, json.loads(made.arguments)) == ("get_order_status", {"order_id": "1001"})
        result = {"status": "ok", "result": {"item": "tandem", "status": "shipped"}}
        await connection.conversation.item.create(
            item={
                "type": "function_call_output",
                "call_id": made.call_id,
                "output": json.dumps(result),
            }
        )
        await connection.response.create()
        seen = await until_done(connection)
    assert "tandem" in seen[-1].response.output[0].content[0].transcript
    assert any(event.type == "response.output_audio.delta" for event in seen)
