"""Google's own client and types as outside judges."""

import ssl
from contextlib import asynccontextmanager

import pytest
import trustme
from google import genai
from google.genai import errors, types
from google.oauth2.credentials import Credentials

from meantime.emulator import Emulator, Script
from meantime.emulator.live import wire

BACK_ENDS = {
    "developer": {"api_key": "dummy"},
    "vertex": {
        "vertexai": True,
        "project": "p",
        "location": "us-central1",
        "credentials": Credentials("dummy"),
    },
}


@pytest.fixture
def certificates():
    authority = trustme.CA()
    server = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(server)
    trust = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    authority.configure_trust(trust)
    return server, trust


@pytest.fixture(params=BACK_ENDS)
def live(request, certificates):
    server, trust = certificates

    @asynccontextmanager
    async def live(**config):
        async with Emulator(Script(), tls=server, api_key="dummy", speed=50) as emulator:
            options = types.HttpOptions(
                base_url=emulator.base_url, async_client_args={"ssl": trust}
            )
            client = genai.Client(**BACK_ENDS[request.param], http_options=options)
            config = {"response_modalities": ["AUDIO"], "output_audio_transcription": {}, **config}
            async with client.aio.live.connect(model="gemini-3.8-live", config=config) as sdk:
                assert bool(sdk.session_id) == (request.param == "vertex")
                yield sdk, await emulator.session()

    return live


def turn(text, role="user"):
    return {"role": role, "parts": [{"text": text}]}


def spoken(messages):
    contents = [m.server_content for m in messages if m.server_content]
    return "".join(c.output_transcription.text for c in contents if c.output_transcription)


@pytest.mark.parametrize(("behavior", "turns"), [("BLOCKING", 1), ("NON_BLOCKING", 2)])
async def test_a_tool_conversation(live, behavior, turns):
    parameters = {"type": "OBJECT", "properties": {"order_id": {"type": "STRING", "max_length": 9}}}
    function = {"name": "get_order", "behavior": behavior, "parameters": parameters}
    messages = []
    async with live(tools=[{"function_declarations": [function]}], system_instruction="Help.") as (
        sdk,
        _,
    ):
        await sdk.send_client_content(turns=turn('/call get_order {"order_id": "1001"}'))
        for _ in range(turns):
            async for message in sdk.receive():
                messages.append(message)
                for call in message.tool_call.function_calls if message.tool_call else ():
                    response = types.FunctionResponse(
                        id=call.id,
                        name=call.name,
                        scheduling="WHEN_IDLE",
                        response={"output": f"{call.args['order_id']} shipped"},
                    )
                    await sdk.send_tool_response(function_responses=response)
    assert spoken(messages) == "get_order returned 1001 shipped."
    assert any(message.data for message in messages)
    assert messages[-1].usage_metadata.response_token_count > 0


async def test_seeded_history_draws_no_reply(live):
    async with live(history_config={"initial_history_in_client_content": True}) as (sdk, session):
        await sdk.send_client_content(
            turns=[turn("/call old"), turn("Done.", "model"), turn("/call old")]
        )
        await sdk.send_realtime_input(text="Who are you?")
        messages = [message async for message in sdk.receive()]
    assert "scripted emulator" in spoken(messages)
    assert len(session.history) == 3


async def test_audio_images_and_the_common_settings(live):
    async with live(
        media_resolution="MEDIA_RESOLUTION_LOW",
        speech_config={"voice_config": {"prebuilt_voice_config": {"voice_name": "Puck"}}},
        input_audio_transcription={"custom_vocabulary": ["Lagrangian"]},
        realtime_input_config={"automatic_activity_detection": {"disabled": True}},
        context_window_compression={"trigger_tokens": 10_000, "sliding_window": {}},
        session_resumption={},
    ) as (sdk, _):
        await sdk.send_realtime_input(video={"data": b"\xff\xd8", "mime_type": "image/jpeg"})
        await sdk.send_realtime_input(activity_start={})
        await sdk.send_realtime_input(audio={"data": b"\xfb\xff" * 1600, "mime_type": "audio/pcm"})
        await sdk.send_realtime_input(activity_end={})
        messages = [message async for message in sdk.receive()]
    assert "cannot understand speech" in spoken(messages)
    details = messages[-1].usage_metadata.prompt_tokens_details
    assert {detail.modality.value for detail in details} == {"TEXT", "AUDIO", "IMAGE"}


async def test_without_credentials_the_sdk_dials_the_base_url_itself(certificates):
    server, trust = certificates
    async with Emulator(Script(), tls=server, speed=50) as emulator:
        url = emulator.base_url.replace("https", "wss")
        options = {"base_url": url, "async_client_args": {"ssl": trust}}
        client = genai.Client(vertexai=True, http_options=options)
        config = {"output_audio_transcription": {}}
        async with client.aio.live.connect(model="gemini-3.8-live", config=config) as sdk:
            await sdk.send_client_content(turns=turn("Hello"))
            assert "scripted emulator" in spoken([message async for message in sdk.receive()])


@pytest.mark.parametrize("back_end", BACK_ENDS)
async def test_go_away_and_then_a_resume(certificates, back_end):
    server, trust = certificates
    resumption = {"transparent": True} if back_end == "vertex" else {}
    async with Emulator(Script(otherwise="Pardon?"), tls=server, speed=50) as emulator:
        options = types.HttpOptions(base_url=emulator.base_url, async_client_args={"ssl": trust})
        client = genai.Client(**BACK_ENDS[back_end], http_options=options)

        def connect(**handle):
            config = {"output_audio_transcription": {}, "session_resumption": resumption | handle}
            return client.aio.live.connect(model="gemini-3.8-live", config=config)

        async with connect() as sdk:
            await sdk.send_client_content(turns=turn("Hello"))
            assert spoken([message async for message in sdk.receive()]) == "Pardon?"
            await (await emulator.session()).go_away(0.05)
            messages = sdk.receive()
            update = (await anext(messages)).session_resumption_update
            assert (await anext(messages)).go_away.time_left == "0.050s"
            with pytest.raises(errors.APIError, match=r"1008.*GoAway"):
                await anext(messages)
        assert update.last_consumed_client_message_index == (1 if resumption else None)

        async with connect(handle=update.new_handle) as sdk:
            assert (await emulator.session()).resumed
            await sdk.send_client_content(turns=turn('[runtime notice] {"kind": "nudge"}'))
            assert spoken([message async for message in sdk.receive()]) == "Pardon?"


SDK_NAMES = {
    "ClientMessage": "LiveClientMessage",
    "Setup": "LiveClientSetup",
    "ClientContent": "LiveClientContent",
    "RealtimeInput": "LiveClientRealtimeInput",
    "ToolResponse": "LiveClientToolResponse",
    "ContextUpdate": "LiveClientContextUpdate",
    "ContextUpdateTools": "LiveClientContextUpdateTools",
}
DIFFERENCES = {
    # The SDK sends this field, though its type for the wire message leaves it out.
    "Setup": {"realtimeInputConfig"},
    "Schema": {"additionalProperties", "defs", "ref"},
}


@pytest.mark.parametrize("shape", wire.SHAPES)
def test_the_known_keys_are_the_sdks(shape):
    fields = getattr(types, SDK_NAMES.get(shape, shape)).model_fields.values()
    assert {field.alias for field in fields} ^ set(wire.SHAPES[shape]) == DIFFERENCES.get(
        shape, set()
    )


@pytest.mark.parametrize("name", wire.ENUMS)
def test_the_known_enum_values_are_the_sdks(name):
    assert {member.value for member in getattr(types, name)} == wire.ENUMS[name]
