"""Starts the server and each contestant, in processes that can find no real credentials."""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import trustme

from benchmarks.peers import shop

ROOT = Path(__file__).parents[2]
OURS = ("relay", "meantime", "meantime-openai", "genai")
VARIANTS = ("meantime-joined", "meantime-unjoined")
FRAMEWORKS = ("livekit", "pydantic-ai", "adk", "pipecat")
WORKLOADS = ("audio", "realistic")
_START_AND_STOP_SECONDS = 180
_OFFLINE = {
    "GOOGLE_API_KEY": shop.KEY,
    "NO_GCE_CHECK": "true",
    "HF_HUB_OFFLINE": "1",
    "DO_NOT_TRACK": "1",
}


class Failed(Exception):
    """A contestant could not run."""


def python_for(name: str) -> str:
    if name not in FRAMEWORKS:
        return sys.executable
    environment = ROOT / f".venv-{name}"
    if not (environment / ".ready").exists():
        raise Failed(f"Run `make {environment.name}/.ready` to install {name}.")
    return str(environment / "bin" / "python")


@dataclass(frozen=True)
class Arena:
    server: subprocess.Popen[str]
    environment: dict[str, str]

    def heat(self, name: str, *, calls: int, seconds: float, profile: Path | None) -> dict:
        """What the contestant and the server saw."""
        with tempfile.TemporaryDirectory() as folder:
            output = Path(folder, "heat.json")
            arguments = [name.replace("-", "_"), calls, seconds, output, profile or ""]
            try:
                ended = subprocess.run(
                    [python_for(name), "-m", "benchmarks.peers.heat", *map(str, arguments)],
                    cwd=folder,
                    env=self.environment | {"HOME": folder},
                    stdin=subprocess.DEVNULL,
                    stdout=subprocess.PIPE,
                    stderr=subprocess.STDOUT,
                    text=True,
                    timeout=seconds + _START_AND_STOP_SECONDS,
                )
            except subprocess.TimeoutExpired as error:
                raise Failed(f"{name} did not finish in {error.timeout:g} seconds.") from None
            if ended.returncode:
                raise Failed(f"{name} failed:\n{ended.stdout[-6_000:]}")
            measured = json.loads(output.read_text())
        print(file=self.server.stdin, flush=True)
        seen = json.loads(self.server.stdout.readline())
        return {"log": ended.stdout} | measured | seen


@contextmanager
def arena(workload: str = "audio") -> Iterator[Arena]:
    paths = os.pathsep.join(filter(None, [str(ROOT), os.environ.get("PYTHONPATH")]))
    environment = _OFFLINE | {"PATH": os.environ.get("PATH", os.defpath), "PYTHONPATH": paths}
    environment[shop.WORKLOAD] = workload
    with tempfile.TemporaryDirectory() as folder:
        trusted, certificate = Path(folder, "authority.pem"), Path(folder, "server.pem")
        authority = trustme.CA()
        authority.cert_pem.write_to_path(trusted)
        authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(certificate)
        # Leaving the block closes the server's input, which ends it.
        with subprocess.Popen(
            [sys.executable, "-m", "benchmarks.peers.model", certificate],
            env=environment,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        ) as server:
            url = f"https://127.0.0.1:{int(server.stdout.readline())}"
            loopback = {"GOOGLE_GEMINI_BASE_URL": url, "SSL_CERT_FILE": str(trusted)}
            yield Arena(server, environment | loopback)
