"""Three `meantime serve` processes behind nginx, as deploy/nginx.conf sets it up, on PostgreSQL."""

import asyncio
import os
import shutil
import socket
import sys
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from pathlib import Path
from types import SimpleNamespace

import httpx

from meantime.emulator import Emulator, Script
from tests.server.support import AUTH_TOKEN, PUBLIC, SIGN_IN, hosted
from tests.support.postgres import Postgres, programs
from tests.system.cluster.bank import Bank

HERE = Path(__file__).parent
NGINX = shutil.which("nginx", path=f"{os.environ.get('PATH', '')}:/usr/sbin")
MISSING = None if NGINX and programs() else "Install nginx and PostgreSQL."
DESK = "+15555550100"
_TEMPORARY = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")


@asynccontextmanager
async def cluster(folder):
    """`address` is nginx's. Each process logs to a file in `folder`."""
    async with AsyncExitStack() as stack:
        postgres = await asyncio.to_thread(Postgres)
        await asyncio.to_thread(postgres.start)
        stack.callback(postgres.remove)
        site = SimpleNamespace(postgres=postgres, ledger=postgres.new_database(), bank=Bank())
        site.emulator = await stack.enter_async_context(Emulator(Script.load(HERE / "script.yaml")))
        # So that nothing in the shell can point a node at a real service.
        environment = {
            **{name: os.environ[name] for name in ("PATH", "PYTHONPATH") if name in os.environ},
            **SIGN_IN,
            "BANK": await stack.enter_async_context(hosted(site.bank.app)),
            "GEMINI_API_KEY": "dummy-key",
            "GOOGLE_GEMINI_BASE_URL": site.emulator.base_url,
            "MEANTIME_LEDGER": site.ledger,
            "TWILIO_AUTH_TOKEN": AUTH_TOKEN,
        }
        stack.callback(site.bank.go_on.set)
        front, *ports = _free_ports(4)
        site.nodes = []
        for number, port in enumerate(ports, 1):
            command = [sys.executable, "-m", "meantime", "serve", HERE / "shop.py"]
            command += ["--port", str(port), "--twilio-url", PUBLIC]
            command += ["--transfer", f"support-desk={DESK}"]
            node = _process(command, folder / f"node{number}.log", environment)
            site.nodes.append(await stack.enter_async_context(node))
        nginx = [NGINX, "-p", folder, "-c", _nginx_file(folder, front, ports), "-e", "stderr"]
        balancer = await stack.enter_async_context(_process(nginx, folder / "nginx.log", {}))
        site.address = f"127.0.0.1:{front}"
        site.http = httpx.AsyncClient(base_url=f"http://{site.address}", trust_env=False)
        await stack.enter_async_context(site.http)
        for process, port in zip([*site.nodes, balancer], [*ports, front], strict=True):
            process.url = f"http://127.0.0.1:{port}"
            while await readiness(site, process) != 200:
                assert process.returncode is None, f"A process did not start. See {folder}."
                await asyncio.sleep(0.1)
        site.stack = await stack.enter_async_context(AsyncExitStack())
        yield site


async def readiness(site, process):
    with suppress(httpx.TransportError):
        return (await site.http.get(f"{process.url}/readyz")).status_code


@asynccontextmanager
async def _process(command, log, environment):
    with log.open("w") as output:
        process = await asyncio.create_subprocess_exec(
            *command, cwd=log.parent, env=environment, stdout=output, stderr=output
        )
    try:
        yield process
    finally:
        if process.returncode is None:
            process.kill()
        await process.wait()


def _free_ports(count):
    listeners = [socket.create_server(("127.0.0.1", 0)) for _ in range(count)]
    ports = [listener.getsockname()[1] for listener in listeners]
    for listener in listeners:
        listener.close()
    return ports


def _nginx_file(folder, front, ports):
    shipped = (HERE.parents[2] / "deploy" / "nginx.conf").read_text()
    for number, port in enumerate(ports, 1):
        shipped = shipped.replace(f"node{number}:8000", f"127.0.0.1:{port}")
    shipped = shipped.replace("listen 8080", f"listen 127.0.0.1:{front}")
    paths = "".join(f"{name}_temp_path {name};" for name in _TEMPORARY)
    (path := folder / "nginx.conf").write_text(
        "daemon off; master_process off; pid nginx.pid; events { worker_connections 2048; }\n"
        f"http {{ access_log off; {paths}\n{shipped}}}\n"
    )
    return path
