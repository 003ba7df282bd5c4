"""A loopback server with the Chat Completions wire format, whose model is a few rules."""

import asyncio
import json
from contextlib import asynccontextmanager, suppress


def completion(content, finish_reason="stop"):
    message = {"role": "assistant", "content": content, "refusal": None}
    choice = {"index": 0, "message": message, "finish_reason": finish_reason}
    return json.dumps({"object": "chat.completion", "choices": [choice]}).encode()


def in_italian(kind, document):
    if kind == "verdict":
        words = document["caller_words"]
        return "no" if "lascia stare" in words else "yes" if "procedi" in words else "unclear"
    if kind == "states":
        return "Confermi" in document["agent_words"]
    claimed = [number for number, words in document["sentences"].items() if "Ho annullato" in words]
    return [{"sentence": int(n), "tools": ["annulla_ordine"], "unlisted": False} for n in claimed]


class ChatServer:
    """`delays` and `raw` are by kind of question: verdict, states or claims."""

    def __init__(self):
        self.model = in_italian
        self.delays, self.raw = {}, {}
        self.requests, self.heads, self.connections = [], [], set()

    def asked(self, kind):
        documents = (question(request) for request in self.requests)
        return [document for its_kind, document in documents if its_kind == kind]

    async def serve(self, reader, writer):
        self.connections.add(task := asyncio.current_task())
        try:
            head = (await reader.readuntil(b"\r\n\r\n")).decode()
            length = int(head.lower().split("content-length:")[1].split()[0])
            request = json.loads(await reader.readexactly(length))
            self.heads.append(head)
            self.requests.append(request)
            kind, document = question(request)
            with suppress(TimeoutError):
                # This ends early if the client leaves.
                await asyncio.wait_for(reader.read(), self.delays.get(kind, 0.01))
            reply = completion(json.dumps({kind: self.model(kind, document)}))
            status, body = self.raw.get(kind, (200, reply))
            writer.write(
                b"HTTP/1.1 %d X\r\nContent-Length: %d\r\n\r\n" % (status, len(body)) + body
            )
            await reader.read()
        except (ConnectionError, asyncio.IncompleteReadError):
            pass
        finally:
            writer.close()
            self.connections.discard(task)


def question(request):
    [kind] = request["response_format"]["json_schema"]["schema"]["required"]
    return kind, json.loads(request["messages"][-1]["content"])


@asynccontextmanager
async def serving(port=0):
    chat = ChatServer()
    async with await asyncio.start_server(chat.serve, "127.0.0.1", port) as server:
        chat.port = server.sockets[0].getsockname()[1]
        chat.url = f"http://127.0.0.1:{chat.port}/v1"
        yield chat
