"""A loopback server of chat completions, whose answers a test chooses."""

import asyncio
import json


def says(text, *calls):
    listed = [
        {"id": "x", "type": "function", "function": {"name": name, "arguments": arguments}}
        for name, arguments in calls
    ]
    message = {"role": "assistant", "content": text, "tool_calls": listed or None}
    return 200, json.dumps({"choices": [{"index": 0, "message": message}]}).encode()


class ChatServer:
    """An answer is a status and a body, or a future of them."""

    def __init__(self):
        self.listing = (200, b'{"object": "list", "data": [{"id": "small"}]}')
        self.answers = []
        self.requests = []
        self.keys = []
        self.asked = asyncio.Event()
        self.hung_up = asyncio.Event()

    async def __aenter__(self):
        self._server = await asyncio.start_server(self._serve, "127.0.0.1", 0)
        self.url = f"http://127.0.0.1:{self._server.sockets[0].getsockname()[1]}/v1"
        return self

    async def __aexit__(self, *exc_info):
        self.stop()

    def stop(self):
        self._server.close()

    def conversation(self):
        """The last request's messages after the system's, in brief."""
        return [
            (m["role"], m["content"], *(c["function"]["name"] for c in m.get("tool_calls", ())))
            if m["role"] != "tool"
            else ("tool", json.loads(m["content"])["status"])
            for m in self.requests[-1]["messages"][1:]
        ]

    async def _serve(self, reader, writer):
        first, *lines = (await reader.readuntil(b"\r\n\r\n")).decode().strip().split("\r\n")
        headers = {k.lower(): v for k, v in (line.split(": ", 1) for line in lines)}
        self.keys.append(headers.get("authorization"))
        answer = self.listing
        if first.startswith("POST /v1/chat/completions "):
            request = json.loads(await reader.readexactly(int(headers["content-length"])))
            self.requests.append(request)
            self.asked.set()
            answer = self.answers.pop(0) if is_well_formed(request["messages"]) else (400, b"order")
        if isinstance(answer, asyncio.Future):
            gone = asyncio.create_task(reader.read())
            await asyncio.wait([answer, gone], return_when=asyncio.FIRST_COMPLETED)
            if not gone.cancel():
                self.hung_up.set()
                return writer.close()
            answer = answer.result()
        status, body = answer
        head = f"HTTP/1.1 {status} X\r\nconnection: close\r\ncontent-length: {len(body)}\r\n\r\n"
        writer.write(head.encode() + body)
        return writer.close()


def is_well_formed(messages):
    """Each call is answered at once and in order, and the model has something to answer."""
    owed = []
    for message in messages:
        if message.get("tool_call_id") != (owed.pop(0) if owed else None):
            return False
        owed += [call["id"] for call in message.get("tool_calls", ())]
    return not owed and messages[-1]["role"] in ("user", "tool")
