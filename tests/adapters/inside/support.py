"""For tests that run in a framework's own environment, with the emulator in the same process."""

import asyncio
import json
import os
import ssl
import sys
import time
from contextlib import asynccontextmanager

import pytest
import trustme

from meantime import Risk, tool
from meantime.emulator import Emulator
from meantime.ledger.admin import Admin
from meantime.ledger.database import Database
from tests.adapters.frameworks import OFFLINE
from tests.harness import Line

pytest.register_assert_rewrite("tests.adapters.inside.common_cases")

AUTHORITY = trustme.CA()
CERTIFICATE = AUTHORITY.issue_cert("127.0.0.1")


@pytest.fixture(autouse=True)
async def offline(monkeypatch, tmp_path):
    """No credentials, a folder of its own, and a ledger whose clock is the loop's."""
    for name in list(os.environ):
        if name.startswith(("GOOGLE_", "GEMINI_", "LIVEKIT_")) or name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)
    AUTHORITY.cert_pem.write_to_path(tmp_path / "authority.pem")
    own = {
        "SSL_CERT_FILE": str(tmp_path / "authority.pem"),
        "MEANTIME_LEDGER": f"sqlite:///{tmp_path / 'ledger.db'}",
        "GOOGLE_GEMINI_BASE_URL": "https://127.0.0.1:1",
    }
    for name, value in (OFFLINE | own).items():
        monkeypatch.setenv(name, value)
    monkeypatch.setattr("google.auth.default", lambda *_, **__: sys.exit("Sought credentials."))
    monkeypatch.chdir(tmp_path)
    loop = asyncio.get_running_loop()
    start = time.time() - loop.time()
    monkeypatch.setattr(Database, "now", lambda self, connection: start + loop.time())


@pytest.fixture
def admin(offline):
    database = Database(os.environ["MEANTIME_LEDGER"])
    database.open()
    yield Admin(database)
    database.close()


class HostedLine(Line):
    async def result(self):
        """With the outcome taken out of whatever the framework wraps it in."""
        result = await super().result()
        if "output" in result["response"]:
            return result | {"response": json.loads(result["response"]["output"])}
        return result

    def behaviours(self):
        [declared] = self.model.setup["tools"]
        return {f["name"]: f.get("behavior") for f in declared["functionDeclarations"]}

    def statuses(self):
        """Of every write that the model was told of in a notice."""
        return [
            status
            for status in ("ok", "pending", "failed")
            for message in self.model.received
            if "toolResponse" not in message and f'\\"{status}\\"' in json.dumps(message)
        ]


@asynccontextmanager
async def emulated(quirks=None):
    """A line whose `model` is set once the framework has connected."""
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    CERTIFICATE.configure_cert(tls)
    async with Emulator(tls=tls, quirks=quirks) as emulator:
        os.environ["GOOGLE_GEMINI_BASE_URL"] = emulator.base_url
        yield HostedLine(emulator, None, None)


@tool(Risk.READ_SLOW, timeout=3)
async def find(query: str):
    """Search."""
    await asyncio.sleep({"hang": 3600, "slow": 2}.get(query, 0))
    return [] if query == "none" else {"found": query}
