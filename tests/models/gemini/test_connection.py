import asyncio
import json
import socket
import ssl

import pytest
import trustme
from google.auth.credentials import Credentials
from websockets.asyncio.server import serve

from meantime import Agent, Gemini, ModelError, Risk, events, tool
from meantime.emulator import Emulator, Quirks
from tests.harness import CUSTOMER, call, content, now

KEY = "AIza-dummy-secret"


@tool(Risk.READ_FAST)
async def ping():
    return "pong"


async def dial(base_url, model="gemini-3.8-live", **options):
    options = options or {"api_key": KEY}
    agent = Agent("Help.", model=Gemini(model, base_url=base_url, **options))
    async with agent, agent.converse(CUSTOMER):
        pass


def url_of(server):
    return f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}"


@pytest.mark.looptime
async def test_unknown_fields_values_and_empty_or_broken_frames_are_shrugged_off():
    junk = [
        {},
        b"",
        "not json",
        b"\xff\xfe",
        "[]",
        "[" * 100_000,
        {"serverContent": {}},
        {"serverContent": None},
        {"serverContent": 7},
        {"somethingNew": {"a": 1}},
        {"voiceActivity": {"type": "ACTIVITY_HUM"}},
        content(turnComplete=True, turnCompleteReason="NEW", interactionStatus={"a": 1}),
        content(modelTurn={"parts": [{"text": "hmm", "thought": True}, {"newKind": {}}]}),
        {"usageMetadata": {"promptTokensDetails": [{"modality": "SMELL", "tokenCount": 1}]}},
    ]
    async with call(ping) as line:
        for frame in junk:
            await line.model.send(frame)
        assert (await line.ask("ping"))["result"] == "pong"
        assert line.said("agent") == []
        assert line.conversation.usage.input_by_modality == {"smell": 1}


@pytest.mark.looptime
async def test_one_odd_value_does_not_lose_the_rest_of_its_message():
    parts = [{"inlineData": {"mimeType": "audio/pcm", "data": "-__7_w"}}]
    async with call(ping) as line:
        await line.model.send(
            content(modelTurn={"parts": parts})
            | {"usageMetadata": {"promptTokenCount": "many", "responseTokenCount": 3}}
            | {"toolCall": {"functionCalls": [{"id": "a", "name": "ping"}]}}
        )
        assert (await line.result())["id"] == "a"
        assert [event.pcm for event in line.of(events.Audio)] == [b"\xfb\xff\xfb\xff"]
        assert line.conversation.usage.output_tokens == 3


@pytest.mark.looptime
@pytest.mark.parametrize(
    ("key", "model", "advice"),
    [("other", "gemini-3.8-live", "Check GEMINI_API_KEY"), (KEY, "gemini-pro", "Check the model")],
)
async def test_a_wrong_key_or_model_is_one_line_and_is_not_retried(key, model, advice):
    async with Emulator(api_key=key) as emulator:
        started = now()
        with pytest.raises(ModelError, match=advice) as caught:
            await dial(emulator.base_url, model)
        assert "\n" not in str(caught.value) and now() - started < 0.2


@pytest.mark.looptime
async def test_a_setup_that_never_completes_times_out():
    async with Emulator(quirks=Quirks(setup_completes=False)) as emulator:
        with pytest.raises(ModelError, match="did not complete the setup in 10 seconds"):
            await dial(emulator.base_url)


async def test_nothing_listening_is_one_line():
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        with pytest.raises(ModelError, match=r"Cannot reach 127\.0\.0\.1"):
            await dial(f"http://127.0.0.1:{reserved.getsockname()[1]}")


async def test_an_untrusted_certificate_is_refused():
    tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    trustme.CA().issue_cert("127.0.0.1").configure_cert(tls)
    async with Emulator(tls=tls) as emulator:
        with pytest.raises(ModelError, match="certificate verify failed"):
            await dial(emulator.base_url)


@pytest.mark.looptime
async def test_the_key_is_in_no_log_url_or_error_even_when_the_server_quotes_it(caplog):
    caplog.set_level(1)
    async with call(ping, gemini={"api_key": KEY}) as line:
        await line.ask("ping")
        await line.model.close(1007, f"API key not valid: {KEY}")
        await asyncio.sleep(1)
        assert line.model.headers["x-goog-api-key"] == KEY
        shown = [caplog.text, line.model.path, line.error, line.events, Gemini(api_key=KEY)]
        assert "API key not valid" in repr(shown) and KEY not in repr(shown)


async def test_a_redirect_is_not_followed_with_the_key():
    async with Emulator() as elsewhere:

        def redirect(connection, request):
            response = connection.respond(302, "")
            response.headers["Location"] = elsewhere.base_url.replace("http", "ws") + request.path
            return response

        async with serve(None, "127.0.0.1", 0, process_request=redirect) as server:
            with pytest.raises(ModelError, match="HTTP 302"):
                await dial(url_of(server))


async def test_a_rejected_bearer_token_is_refreshed_once():
    class Counting(Credentials):
        def refresh(self, request):
            self.token = f"token-{len(seen)}"

    def reject(connection, request):
        seen.append(request.headers["Authorization"])
        return connection.respond(401, "")

    seen = []
    async with serve(None, "127.0.0.1", 0, process_request=reject) as server:
        with pytest.raises(ModelError, match="HTTP 401"):
            await dial(url_of(server), vertexai=True, project="p", credentials=Counting())
    assert seen == ["Bearer token-0", "Bearer token-1"]


@pytest.mark.looptime
async def test_an_argument_that_is_not_valid_unicode_does_not_lose_its_siblings():
    calls = [{"id": "a", "name": "ping", "args": {"x": "\ud83d"}}, {"id": "b", "name": "ping"}]
    async with call(ping) as line:
        await line.model.send(json.dumps({"toolCall": {"functionCalls": calls}}))
        await asyncio.sleep(1)
        assert [outcome["status"] for outcome in line.answers().values()] == [
            "invalid_argument",
            "ok",
        ]
