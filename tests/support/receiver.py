"""A webhook's receiver on a real socket, which verifies with the standardwebhooks package."""

import asyncio
import base64
from contextlib import suppress

import h11
import standardwebhooks

from meantime import Webhook

SECRET = f"whsec_{base64.b64encode(b'a secret for the tests, and no other').decode()}"


class Receiver:
    """`answers` holds what each next request gets in place of `usual`.

    An answer is a status, a status with headers, "hang" or "reset".
    """

    def __init__(self, tls=None):
        self.requests, self.accepted, self.answers, self.usual = [], [], [], 204
        self._tls, self._tasks = tls, set()

    async def __aenter__(self):
        self._server = await asyncio.start_server(self._serve, "127.0.0.1", 0, ssl=self._tls)
        port = self._server.sockets[0].getsockname()[1]
        self.address = f"{'https' if self._tls else 'http'}://127.0.0.1:{port}"
        self.url = f"{self.address}/hooks/path-token?key=query-token"
        return self

    async def __aexit__(self, *exc_info):
        self._server.close()
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)

    def webhook(self, **options):
        return Webhook(self.url, **{"secret": SECRET} | options)

    @property
    def types(self):
        return [message["type"] for message in self.accepted]

    def data(self, kind):
        (found,) = [message["data"] for message in self.accepted if message["type"] == kind]
        return found

    async def until(self, kind, seconds=120):
        async with asyncio.timeout(seconds):
            while kind not in self.types:
                await asyncio.sleep(0.1)
        return self.data(kind)

    async def _serve(self, reader, writer):
        self._tasks.add(asyncio.current_task())
        with suppress(ConnectionError, h11.ProtocolError, asyncio.CancelledError):
            headers, body = await _request(reader)
            self.requests.append((asyncio.get_running_loop().time(), headers, body))
            message = standardwebhooks.Webhook(SECRET).verify(body, headers)
            answer = self.answers.pop(0) if self.answers else self.usual
            if answer == "hang":
                await reader.read()
            elif answer != "reset":
                status, extra = answer if isinstance(answer, tuple) else (answer, "")
                if 200 <= status < 300:
                    self.accepted.append(message)
                head = f"HTTP/1.1 {status} X\r\n{extra}connection: close\r\ncontent-length: 0"
                writer.write(f"{head}\r\n\r\n".encode())
        writer.close()


async def _request(reader):
    connection, headers, body = h11.Connection(h11.SERVER), {}, b""
    while True:
        match event := connection.next_event():
            case h11.NEED_DATA:
                connection.receive_data(await reader.read(65_536))
            case h11.Request():
                headers = {name.decode(): value.decode() for name, value in event.headers}
            case h11.Data():
                body += event.data
            case h11.EndOfMessage():
                return headers, body
            case _:
                raise ConnectionError
