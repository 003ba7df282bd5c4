"""An HTTP bank on loopback that counts its effects, and the client that a tool would use."""

import asyncio
import json


class Bank:
    """Pays again for a key that it has seen, unless it `honours_keys`."""

    def __init__(self, *, honours_keys):
        self.requests = []
        self.effects = []
        self.lookups = 0
        # While this is clear, a refund that has arrived has yet to take effect.
        self.is_working = asyncio.Event()
        self.is_working.set()
        self.before_reply = None
        self._honours_keys = honours_keys

    async def __aenter__(self):
        self._server = await asyncio.start_server(self._serve, "127.0.0.1", 0)
        self.port = self._server.sockets[0].getsockname()[1]
        return self

    async def __aexit__(self, *exc_info):
        self.is_working.set()
        self._server.close()
        await self._server.wait_closed()

    async def _serve(self, reader, writer):
        try:
            method, path, _ = (await reader.readuntil(b"\r\n\r\n")).decode().split(maxsplit=2)
            key = path.removeprefix("/refunds/")
            if method == "POST":
                await self._refund(key)
            else:
                self.lookups += 1
            found = key in self.effects
            body = json.dumps({"receipt": self.effects.index(key) + 1} if found else None)
            status = "200 OK" if found else "404 Not Found"
            writer.write(f"HTTP/1.1 {status}\r\nContent-Length: {len(body)}\r\n\r\n{body}".encode())
        except (asyncio.IncompleteReadError, ConnectionError):
            pass  # The client was killed.
        finally:
            writer.close()

    async def _refund(self, key):
        self.requests.append(key)
        await self.is_working.wait()
        if not (self._honours_keys and key in self.effects):
            self.effects.append(key)
        if self.before_reply:
            await self.before_reply()


async def request(port, method, key):
    """The receipt, or None if the bank has no such refund."""
    reader, writer = await asyncio.open_connection("127.0.0.1", port)
    try:
        head = f"{method} /refunds/{key} HTTP/1.1\r\nHost: bank\r\nContent-Length: 0\r\n\r\n"
        writer.write(head.encode())
        return json.loads((await reader.read()).partition(b"\r\n\r\n")[2])
    finally:
        writer.close()
