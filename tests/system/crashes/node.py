"""A worker process, as the test sees it."""

import asyncio
import multiprocessing
import os
import signal
from collections import defaultdict

from tests.system.crashes import worker

# Forked from a parent that has done the imports, a worker starts in milliseconds.
PROCESSES = multiprocessing.get_context("forkserver")


class Node:
    def __init__(self, plan):
        self.plan = plan
        # What it has sent, by kind. A pipe keeps that through the sender's death.
        self.reports = defaultdict(list)
        self.steps = self.reports["step"]
        self._loop = asyncio.get_running_loop()
        self.exit_code = self._loop.create_future()
        self._pipe, theirs = PROCESSES.Pipe()
        self._process = PROCESSES.Process(target=worker.main, args=(plan, theirs), daemon=True)
        self._process.start()
        theirs.close()
        self._loop.add_reader(self._pipe, self._read)
        self._loop.add_reader(self._process.sentinel, self._reap)

    def tell(self, command, value=None):
        self._pipe.send((command, value))

    def resume(self):
        os.kill(self._process.pid, signal.SIGCONT)

    async def stop(self):
        self.tell("stop")
        assert await asyncio.shield(self.exit_code) == 0

    async def kill(self):
        if not self.exit_code.done():
            self._process.kill()
        await asyncio.shield(self.exit_code)

    async def reach(self, step):
        """For a step that happens outside the process."""
        self._read()
        self.steps.append(step)
        if step == self.plan.kill_at:
            await self.kill()

    def _read(self):
        try:
            while self._pipe.poll():
                kind, value = self._pipe.recv()
                self.reports[kind].append(value)
        except (EOFError, ConnectionError):
            self._loop.remove_reader(self._pipe)

    def _reap(self):
        self._loop.remove_reader(self._process.sentinel)
        self._process.join()
        self._read()
        self._loop.remove_reader(self._pipe)
        self.exit_code.set_result(self._process.exitcode)
        self._process.close()
        self._pipe.close()
