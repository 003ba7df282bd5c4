"""Gemini's speech synthesis at the wire, with replies that Google's own types have written."""

import asyncio
import json
from contextlib import asynccontextmanager, suppress
from types import SimpleNamespace

import h11
from google.genai import types

SPEECH = b"\xfb\x3f\xff\x0f" * 48_000
BARE = "audio/L16;codec=pcm;rate=24000"


def reply(*blobs, finish_reason="STOP"):
    parts = [types.Part.from_bytes(data=data, mime_type=kind) for data, kind in blobs]
    candidate = types.Candidate(content=types.Content(parts=parts), finish_reason=finish_reason)
    response = types.GenerateContentResponse(candidates=[candidate])
    return response.model_dump_json(by_alias=True, exclude_none=True).encode()


@asynccontextmanager
async def speech_service(body=None, *, status=200, seconds=0):
    service = SimpleNamespace(requests=[])
    body = reply((SPEECH, BARE)) if body is None else body

    async def serve(reader, writer):
        connection, sent = h11.Connection(h11.SERVER), b""
        while not isinstance(event := connection.next_event(), h11.EndOfMessage):
            if event is h11.NEED_DATA:
                connection.receive_data(await reader.read(65_536))
            elif isinstance(event, h11.Request):
                request = event
            else:
                sent += event.data
        headers = dict(request.headers)
        credentials = headers.get(b"x-goog-api-key") or headers.get(b"authorization")
        service.requests.append((request.method, request.target, credentials, json.loads(sent)))
        await asyncio.sleep(seconds)
        head = f"HTTP/1.1 {status} X\r\nconnection: close\r\ncontent-length: {len(body)}\r\n\r\n"
        with suppress(ConnectionError):
            writer.write(head.encode() + body)
            await writer.drain()
        writer.close()

    async with await asyncio.start_server(serve, "127.0.0.1", 0) as server:
        service.url = f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}"
        yield service
