"""A Temporal server of the tests' own, and a workflow that ends when it is told how.

Run as a module, this is a meantime process that starts one refund and then waits to be killed.
"""

import asyncio
import os
import socket
import subprocess
import sys
import time
from datetime import timedelta

from pydantic import BaseModel
from temporalio import activity, workflow
from temporalio.client import Client
from temporalio.exceptions import ApplicationError

from meantime import Context, Risk
from meantime.adapters.temporal import workflow_tool
from meantime.core.writes import transitions
from tests.harness import call

LEASE_SECONDS = 1.5


class Server:
    def __init__(self, folder):
        self.folder = folder
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            self.port = probe.getsockname()[1]
        self.address = f"127.0.0.1:{self.port}"
        self.process = None

    def start(self):
        command = f"temporal server start-dev --headless --ip 127.0.0.1 --port {self.port}"
        # Left on, the server would report its version to its makers.
        quiet = "--dynamic-config-value frontend.enableServerVersionCheck=false"
        environment = {"PATH": os.environ["PATH"], "HOME": str(self.folder)}
        with (self.folder / "log").open("a") as log:
            self.process = subprocess.Popen(
                f"{command} {quiet} --db-filename temporal.db".split(),
                cwd=self.folder,
                env=environment | {"TEMPORAL_VERSION_CHECK_DISABLED": "1"},
                stdout=log,
                stderr=log,
            )
        health = ["temporal", "operator", "namespace", "describe", "--address", self.address]
        deadline = time.monotonic() + 60
        while subprocess.run(health, env=environment, capture_output=True).returncode:
            alive = self.process.poll() is None and time.monotonic() < deadline
            assert alive, (self.folder / "log").read_text()
            time.sleep(0.2)

    def kill(self):
        self.process.kill()
        self.process.wait()


class Receipt(BaseModel):
    order_id: str


@activity.defn
async def refuse() -> None:
    raise ApplicationError("card 4111 is blocked", type="ToolError", non_retryable=True)


@workflow.defn
class Refund:
    def __init__(self):
        self.ending = None

    @workflow.signal
    def end(self, how: str):
        self.ending = how

    @workflow.run
    async def run(self, order_id: str, ending: str) -> Receipt:
        await workflow.wait_condition(lambda: self.ending is not None or ending != "wait")
        match self.ending or ending:
            case "refuse":
                raise ApplicationError("That order is closed.", type="ToolError")
            case "break":
                raise ApplicationError("card 4111 is blocked")
            case "break in a step":
                await workflow.execute_activity(refuse, start_to_close_timeout=timedelta(seconds=9))
            case "continue":
                workflow.continue_as_new(args=[order_id, "wait"])
        return {"order_id": order_id, "card": "4111"}


def refund_tool(client, queue, risk=Risk.WRITE_LOW_RISK, **options):
    options = {"timeout": 2, "confirm": False} | options

    @workflow_tool(risk, Refund.run, task_queue=queue, client=client, **options)
    async def refund(ctx: Context, order_id: str, ending: str = "wait"):
        return order_id, ending

    return refund


async def main(address, queue, timeout):
    transitions.LEASE_SECONDS = LEASE_SECONDS
    refund = refund_tool(await Client.connect(address), queue, timeout=float(timeout))
    async with call(refund) as line:
        await line.model.call("refund", {"order_id": "A17"})
        await asyncio.sleep(120)


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
