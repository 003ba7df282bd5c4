"""Our URL, headers and frames beside those of Google's SDK, both caught on a loopback server."""

import asyncio
import base64
import json
import re
import ssl
import threading

import pytest
import trustme
from google import genai
from google.auth.credentials import Credentials
from google.genai import types
from websockets.asyncio.server import serve

from meantime import Agent, Gemini, Risk, tool
from tests.harness import CUSTOMER, THINKING, V2_5, V3_8

AUTH_HEADERS = ("x-goog-api-key", "authorization", "x-goog-user-project")
PNG = b"\x89PNG\xfb\xff\xfe"
PCM = b"\xfb\xff" * 320


class Token(Credentials):
    def __init__(self):
        super().__init__()
        self._quota_project_id = "billing-project"
        self.refreshed_on = []

    def refresh(self, request):
        self.refreshed_on.append(threading.current_thread())
        self.token = "dummy-bearer"


def back_end(name):
    vertex = {"vertexai": True, "project": "p", "location": "us-central1"}
    return {
        "developer": {"api_key": "dummy-key"},
        "vertex": vertex | {"credentials": Token()},
        "express": {"vertexai": True, "api_key": "dummy-key"},
        "token": {"api_key": "auth_tokens/dummy"},
    }[name]


def meaning(value, key=""):
    """Protobuf's JSON has two spellings for each key, and two alphabets for bytes."""
    if isinstance(value, dict):
        data = key in ("properties", "args", "response", "labels")
        camel = (lambda k: k) if data else lambda k: re.sub("_(.)", lambda m: m[1].upper(), k)
        return {camel(k): meaning(v, k) for k, v in value.items()}
    if isinstance(value, list):
        return [meaning(item) for item in value]
    return base64.urlsafe_b64decode(value) if key == "data" else value


class Recorder:
    """Knows nothing of the protocol beyond acknowledging the setup."""

    def __init__(self):
        self.dials = asyncio.Queue()
        self.reply = None

    async def handle(self, socket):
        headers = {name: socket.request.headers.get(name) for name in AUTH_HEADERS}
        frames = []
        async for frame in socket:
            assert isinstance(frame, str)
            frames.append(meaning(json.loads(frame)))
            if len(frames) == 1:
                await socket.send(b'{"setupComplete": {}}')
                if self.reply:
                    await socket.send(json.dumps(self.reply).encode())
            self.frames = frames
        self.dials.put_nowait({"path": socket.request.path, "headers": headers, "frames": frames})


@pytest.fixture(scope="module")
def authority():
    return trustme.CA()


@pytest.fixture
async def recorder(authority, tmp_path, monkeypatch):
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.pem"))
    monkeypatch.delenv("SSL_CERT_DIR", raising=False)
    tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(tls)
    recorder = Recorder()
    async with serve(recorder.handle, "127.0.0.1", 0, ssl=tls) as server:
        recorder.url = f"https://127.0.0.1:{server.sockets[0].getsockname()[1]}"
        yield recorder


async def nothing(_):
    pass


async def ours(recorder, back, model=V3_8, *, tools=(), history=None, act=nothing, **options):
    gemini = Gemini(model, base_url=recorder.url, **back_end(back), **options)
    agent = Agent("Help.", tools=tools, model=gemini)
    async with agent, agent.converse(CUSTOMER, history=history) as conversation:
        await act(conversation)
    recorder.instructions = f"Help.\n\n{agent._engine.instructions}"
    return await recorder.dials.get()


async def googles(recorder, back, model=V3_8, *, act=nothing, **config):
    # The one deliberate difference: the SDK's default on the Developer API is v1.
    version = {"developer": "v1beta", "token": "v1alpha"}.get(back)
    options = {"base_url": recorder.url, "api_version": version}
    client = genai.Client(**back_end(back), http_options=options)
    manual = "disabled" in str(config.get("realtime_input_config"))
    always = {
        "response_modalities": ["AUDIO"],
        "system_instruction": recorder.instructions,
        "input_audio_transcription": {},
        "output_audio_transcription": {},
        "session_resumption": {"transparent": client.vertexai or None},
        "context_window_compression": {
            "trigger_tokens": 24_000,
            "sliding_window": {"target_tokens": 12_000},
        },
        "explicit_vad_signal": (client.vertexai and model != V2_5 and not manual) or None,
    }
    if model != V2_5:
        coverage = {"turn_coverage": types.TurnCoverage.TURN_INCLUDES_AUDIO_ACTIVITY_AND_ALL_VIDEO}
        config["realtime_input_config"] = coverage | config.get("realtime_input_config", {})
    async with client.aio.live.connect(model=model, config=always | config) as session:
        await act(session)
    return await recorder.dials.get()


VOICE = {"voice_config": {"prebuilt_voice_config": {"voice_name": "Kore"}}}
MANUAL = {"realtime_input_config": {"automatic_activity_detection": {"disabled": True}}}
OTHER = {
    "temperature": 0.7,
    "top_k": 5,
    "realtime_input_config": {
        "turn_coverage": "TURN_INCLUDES_ONLY_ACTIVITY",
        "automatic_activity_detection": {"silence_duration_ms": 400},
    },
    "context_window_compression": types.ContextWindowCompressionConfig(
        trigger_tokens=20_000, sliding_window=types.SlidingWindow(target_tokens=8_000)
    ),
    "tools": [{"google_search": {}}],
}
OPTIONS = {
    "defaults": (V3_8, {}, {}),
    "voice": (V3_8, {"voice": "Kore"}, {"speech_config": VOICE}),
    "language": (
        V3_8,
        {"language": "de-DE"},
        {
            "speech_config": {"language_code": "de-DE"},
            "input_audio_transcription": {"language_codes": ["de-DE"]},
        },
    ),
    "media": (V3_8, {"media_resolution": "low"}, {"media_resolution": "MEDIA_RESOLUTION_LOW"}),
    "media enum": (
        V3_8,
        {"media_resolution": types.MediaResolution.MEDIA_RESOLUTION_HIGH},
        {"media_resolution": "MEDIA_RESOLUTION_HIGH"},
    ),
    "vocabulary": (
        V3_8,
        {"custom_vocabulary": ["derailleur"]},
        {"input_audio_transcription": {"custom_vocabulary": ["derailleur"]}},
    ),
    "manual": (V3_8, {"activity_detection": "manual"}, MANUAL),
    "thinking": (
        THINKING,
        {"thinking_level": "low"},
        {"thinking_config": {"thinking_level": "LOW"}},
    ),
    "2.5": (V2_5, {"setup": {"enable_affective_dialog": True}}, {"enable_affective_dialog": True}),
    "no resumption or compression": (
        V3_8,
        {"resumption": False, "compression": False},
        {"session_resumption": None, "context_window_compression": None},
    ),
    "other fields": (V3_8, {"setup": OTHER}, OTHER),
}
BOTH = pytest.mark.parametrize("back", ["developer", "vertex"])


@BOTH
@pytest.mark.parametrize("option", OPTIONS)
async def test_each_setup_option_means_what_it_does_in_the_sdk(recorder, back, option):
    model, options, config = OPTIONS[option]
    mine = await ours(recorder, back, model, **options)
    assert mine == await googles(recorder, back, model, **config)


@pytest.mark.filterwarnings("ignore:The SDK's ephemeral token")
@pytest.mark.parametrize("back", ["express", "token"])
async def test_other_kinds_of_key_dial_as_the_sdk_does(recorder, back):
    assert await ours(recorder, back) == await googles(recorder, back)


async def frames_arrive(recorder, count):
    async with asyncio.timeout(10):
        while len(recorder.frames) < count:
            await asyncio.sleep(0.005)


@BOTH
async def test_history_and_every_kind_of_input_mean_the_same(recorder, back):
    turns = [{"role": "user", "parts": [{"text": "Earlier."}]}]

    async def through_us(talk):
        talk.start_speech()
        talk.send_audio(PCM)
        talk.end_speech()
        talk.send_image(PNG)
        talk.send_text("Hello.")
        await frames_arrive(recorder, 7)

    async def through_sdk(session):
        send = session.send_realtime_input
        await session.send_client_content(turns=turns, turn_complete=True)
        await send(activity_start={})
        await send(audio=types.Blob(data=PCM, mime_type="audio/pcm;rate=16000"))
        await send(activity_end={})
        await send(video=types.Blob(data=PNG, mime_type="image/png"))
        if back == "vertex":
            await send(text="Hello.")
        else:
            await session.send_client_content(turns={"role": "user", "parts": [{"text": "Hello."}]})

    mine = await ours(recorder, back, history=turns, act=through_us, activity_detection="manual")
    seeding = {"history_config": {"initial_history_in_client_content": True}}
    assert mine == await googles(recorder, back, act=through_sdk, **MANUAL, **seeding)


@BOTH
@pytest.mark.parametrize("blocking", [True, False])
async def test_declarations_and_results_mean_the_same(recorder, back, blocking):
    @tool(Risk.READ_FAST, blocking=blocking)
    async def stock(part_name: str | None):
        """Count a part."""
        return {"in_stock": 2}

    recorder.reply = {
        "toolCall": {
            "functionCalls": [{"id": "c1", "name": "stock", "args": {"part_name": "bell"}}]
        }
    }
    mine = await ours(recorder, back, tools=[stock], act=lambda _: frames_arrive(recorder, 2))

    (declared,) = mine["frames"][0]["setup"]["tools"][0]["functionDeclarations"]
    properties = declared["parameters"]["properties"] | {
        "part_name": types.Schema(type="STRING", nullable=True)
    }
    declaration = types.FunctionDeclaration(
        name="stock",
        description="Count a part.",
        parameters=types.Schema(type="OBJECT", properties=properties, required=["part_name"]),
        behavior="BLOCKING" if blocking else "NON_BLOCKING",
    )
    outcome = {"status": "ok", "retryable": False, "result": {"in_stock": 2}}
    response = types.FunctionResponse(
        id="c1",
        name="stock",
        response=outcome | {"message": 'The result of stock(part_name="bell").'},
        scheduling=None if blocking else "WHEN_IDLE",
    )
    assert mine == await googles(
        recorder,
        back,
        tools=[{"function_declarations": [declaration]}],
        act=lambda session: session.send_tool_response(function_responses=response),
    )


async def test_a_bearer_token_is_refreshed_off_the_loop_and_only_when_it_has_lapsed(recorder):
    settings = back_end("vertex")
    agent = Agent("Help.", model=Gemini(base_url=recorder.url, **settings))
    async with agent:
        for _ in range(2):
            async with agent.converse(CUSTOMER):
                pass
    (thread,) = settings["credentials"].refreshed_on
    assert thread is not threading.current_thread()


VERTEX = {"GOOGLE_GENAI_USE_VERTEXAI": "True"}
PLACE = {"GOOGLE_CLOUD_PROJECT": "p", "GOOGLE_CLOUD_LOCATION": "us-central1"}


@pytest.mark.parametrize(
    ("environment", "arguments"),
    [
        ({"GEMINI_API_KEY": " a\n"}, {}),
        ({"GEMINI_API_KEY": "a", "GOOGLE_API_KEY": "b"}, {}),
        ({"GEMINI_API_KEY": "a"}, {"api_key": "c"}),
        ({"GEMINI_API_KEY": "a", "GOOGLE_GEMINI_BASE_URL": "https://127.0.0.1:9/x"}, {}),
        ({"GEMINI_API_KEY": "a"} | PLACE, {}),
        ({"GEMINI_API_KEY": "a"} | VERTEX | PLACE, {}),
        (VERTEX | PLACE, {"location": "eu"}),
        (VERTEX | {"GOOGLE_GENAI_USE_ENTERPRISE": "0", "GEMINI_API_KEY": "a"}, {}),
        ({"GOOGLE_GENAI_USE_ENTERPRISE": "1", "GOOGLE_GENAI_API_VERSION": "v1"} | PLACE, {}),
    ],
)
@pytest.mark.filterwarnings("ignore:.*conflicting values")
def test_the_environment_is_read_as_the_sdk_reads_it(monkeypatch, environment, arguments):
    """Nothing is dialled here: both clients are only built."""
    for name, value in ({"GOOGLE_GENAI_API_VERSION": "beta"} | environment).items():
        monkeypatch.setenv(name, value)
    endpoint, _ = Gemini(**arguments)._resolve()
    sdk = genai.Client(**arguments)._api_client
    assert endpoint.url.startswith(sdk._websocket_base_url().rstrip("/") + "/ws/")
    assert (endpoint.api_key, endpoint.vertex) == (sdk.api_key, bool(sdk.vertexai))
    assert endpoint.api_version == sdk._http_options.api_version
    if endpoint.vertex:
        assert (endpoint.project, endpoint.location) == (sdk.project, sdk.location)
