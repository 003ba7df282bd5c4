"""Runs `meantime` in processes forked from one that has imported its dependencies already.

Each is a real process with its own folder, environment, streams and exit. It only skips those
imports, which take longer than most commands do. meantime itself is imported afresh each time.
"""

import asyncio
import gc
import importlib
import json
import os
import runpy
import signal
import socket
import subprocess
import sys
import tempfile
from contextlib import ExitStack, suppress
from types import SimpleNamespace

_DEPENDENCIES = """
    alembic.command alembic.config fastapi httpx jwt msgspec pydantic rich.console rich.table
    sqlalchemy.dialects.postgresql sqlalchemy.dialects.sqlite typer uvicorn
    websockets.asyncio.client websockets.asyncio.server yaml
"""


class WarmParent:
    def __init__(self):
        self._requests, theirs = socket.socketpair()
        with theirs:
            self._process = subprocess.Popen([sys.executable, "-P", __file__], stdin=theirs)

    def close(self):
        self._requests.close()
        self._process.wait()

    async def run(self, arguments, *, stdin, folder, environment):
        with ExitStack() as stack:
            streams = [stack.enter_context(tempfile.TemporaryFile()) for _ in range(3)]
            streams[0].write(stdin.encode())
            streams[0].seek(0)
            ours, theirs = socket.socketpair()
            with theirs:
                socket.send_fds(self._requests, [b"!"], [f.fileno() for f in (theirs, *streams)])
            reader, writer = await asyncio.open_connection(sock=ours)
            stack.callback(writer.close)
            writer.write(json.dumps([arguments, str(folder), environment]).encode() + b"\n")
            pid = int(await reader.readline())
            try:
                code = int(await reader.readline())
            except asyncio.CancelledError:
                with suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGKILL)
                raise
            return SimpleNamespace(code=code, out=_text(streams[1]), err=_text(streams[2]))


def _text(stream):
    stream.seek(0)
    return stream.read().decode()


def _serve():
    for name in _DEPENDENCIES.split():
        importlib.import_module(name)
    gc.freeze()
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    with socket.socket(fileno=os.dup(0)) as requests:
        while descriptors := socket.recv_fds(requests, 1, 4)[1]:
            if os.fork() == 0:
                break
            for descriptor in descriptors:
                os.close(descriptor)
        else:
            return
    _run_and_report(*descriptors)


def _run_and_report(channel, *streams):
    """Forks once more, so that somebody can wait for the command and tell the test its code."""
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    with os.fdopen(channel, "r+b", buffering=0) as test:
        arguments, folder, environment = json.loads(test.readline())
        if pid := os.fork():
            with suppress(OSError):
                test.write(b"%d\n" % pid)
                test.write(b"%d\n" % os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]))
            os._exit(0)
    for number, stream in enumerate(streams):
        os.dup2(stream, number)
        os.close(stream)
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(environment)
    sys.path.insert(0, folder)
    sys.argv[1:] = arguments
    runpy.run_module("meantime", run_name="__main__", alter_sys=True)


if __name__ == "__main__":
    _serve()
