"""Runs a program in a framework's own environment, with the test playing the model."""

import asyncio
import os
import ssl
import sys
from contextlib import asynccontextmanager
from pathlib import Path

import pytest
import trustme

from meantime.emulator import Emulator
from tests.harness import Line

ROOT = Path(__file__).parents[2]
EXAMPLES = ROOT / "examples"
# The frameworks' telemetry and downloads stay off, and they find no Google credentials.
OFFLINE = {
    "GOOGLE_API_KEY": "dummy",
    "NO_GCE_CHECK": "true",
    "HF_HUB_OFFLINE": "1",
    "OTEL_SDK_DISABLED": "true",
    "DO_NOT_TRACK": "1",
}
_SILENCE = bytes(640)


def python_for(framework):
    if framework == "genai":
        return sys.executable
    environment = ROOT / f".venv-{framework}"
    if not (environment / ".ready").exists():
        pytest.skip(f"Run `make {environment.name}/.ready` to install {framework}.")
    return str(environment / "bin" / "python")


@asynccontextmanager
async def running(framework, program, *arguments, quirks=None):
    """A `Line` to the program, which reads silence on its input and ends when that does.

    `line.heard` is its output, and `line.log` the file that holds its errors.
    """
    authority = trustme.CA()
    authority.cert_pem.write_to_path("authority.pem")
    tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(tls)
    log = Path("program.log")
    async with Emulator(tls=tls, quirks=quirks) as emulator:
        loopback = {
            "GOOGLE_GEMINI_BASE_URL": emulator.base_url,
            "SSL_CERT_FILE": str(Path.cwd() / "authority.pem"),
            "PYTHONPATH": str(EXAMPLES),
        }
        with log.open("w") as errors:  # noqa: ASYNC230
            process = await asyncio.create_subprocess_exec(
                python_for(framework),
                *map(str, (program, *arguments)),
                env=os.environ | OFFLINE | loopback,
                stdin=asyncio.subprocess.PIPE,
                stdout=asyncio.subprocess.PIPE,
                stderr=errors,
            )
        heard = bytearray()
        microphone = asyncio.create_task(_feed(process.stdin))
        speaker = asyncio.create_task(_collect(process.stdout, heard))
        try:
            line = Line(emulator, None, await _listening(emulator, process))
            line.heard, line.log, line.process = heard, log, process
            yield line
            microphone.cancel()
            process.stdin.close()
            # Pipecat sometimes waits 20 s for its own pipeline to stop.
            async with asyncio.timeout(90):
                assert await process.wait() == 0
        finally:
            microphone.cancel()
            if process.returncode is None:
                process.kill()
            await process.wait()
            await asyncio.wait([microphone, speaker])
            print(await asyncio.to_thread(log.read_text))


async def _listening(emulator, process):
    """The connection that gets the caller's audio. A framework may open another before it."""
    sessions = []

    async def accept():
        while True:
            sessions.append(await emulator.session())

    accepting = asyncio.create_task(accept())
    try:
        async with asyncio.timeout(90):
            while not (sessions and sum("realtimeInput" in m for m in sessions[-1].received) > 10):
                assert process.returncode is None, "The program ended before it sent any audio."
                await asyncio.sleep(0.05)
    finally:
        accepting.cancel()
    return sessions[-1]


async def _feed(pipe):
    while not pipe.is_closing():
        pipe.write(_SILENCE)
        await asyncio.sleep(0.02)


async def _collect(pipe, heard):
    while pcm := await pipe.read(65_536):
        heard += pcm
