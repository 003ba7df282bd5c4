"""A Temporal workflow as a write tool. Needs `meantime[temporal]`."""

import asyncio
import functools
import inspect
import logging
import math
import typing
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from typing import Any

from meantime.core.context import Context
from meantime.core.errors import ConfigError, ToolError
from meantime.core.writes.durable import Durable, NeverStarted, StillRunning
from meantime.tools.decorator import tool
from meantime.tools.risk import READS, Risk

try:
    from temporalio.api.errordetails.v1 import NamespaceNotFoundFailure
    from temporalio.client import Client, WorkflowFailureError
    from temporalio.common import WorkflowIDReusePolicy
    from temporalio.exceptions import ApplicationError, WorkflowAlreadyStartedError
    from temporalio.service import RPCError, RPCStatusCode
except ImportError as error:
    raise ConfigError("Temporal needs its extra: pip install 'meantime[temporal]'.") from error

__all__ = ["workflow_tool"]

log = logging.getLogger("meantime")

_CONTEXT = "meantime_context"
_NOT_STARTED = "This cannot be done just now, and was not started. Ask the caller to try later."
_REFUSALS = (
    RPCStatusCode.INVALID_ARGUMENT,
    RPCStatusCode.NOT_FOUND,
    RPCStatusCode.PERMISSION_DENIED,
    RPCStatusCode.UNAUTHENTICATED,
)
_NOT_FOR_TOOL = {"reconcile", "idempotent", "retries"}
# With any of these, one request could run twice, or never end.
_NOT_FOR_START = {"id", "id_reuse_policy", "id_conflict_policy", "cron_schedule"}
_OURS = {"self", "workflow", "arg", "args", "task_queue", "result_type"}
_LONGEST_PAUSE = 10.0


def workflow_tool(
    risk: Risk,
    workflow: Callable[..., Awaitable[Any]] | str,
    *,
    task_queue: str,
    client: Client | Callable[[Context], Client] | None = None,
    start_options: Mapping[str, Any] | None = None,
    **options: Any,
) -> Callable[[Callable[..., Any]], Callable[..., Awaitable[Any]]]:
    """Offer a workflow as a write, which runs on your workers under its idempotency key.

    It goes on a function whose parameters and docstring the model sees, as with `@tool`. The
    function returns the workflow's argument, a tuple of several, or None, and changes nothing.

    Args:
        risk: What the workflow can do to the world. It must be a write's.
        workflow: Its `@workflow.run` method, or its name.
        task_queue: Where your workers poll.
        client: A `Client`, or a function of the `Context` that returns one. By default `ctx.deps`.
        start_options: More arguments for `Client.start_workflow`, such as `execution_timeout`.
            A `retry_policy` is ignored, since it would repeat the steps that had finished.
        **options: Those of `@tool`. `timeout` is how long the caller is kept waiting.
    """
    start_options = dict(start_options or {})
    _check(risk, workflow, task_queue, client, start_options, options)
    retry_policy = start_options.pop("retry_policy", None)
    if retry_policy and getattr(retry_policy, "maximum_attempts", None) != 1:
        log.warning(
            "The retry_policy of workflow %s is ignored: a retry would run its finished steps "
            "again. Give the policy to its activities.",
            getattr(workflow, "__qualname__", workflow),
        )
    system = _Workflow(workflow, client, start_options | {"task_queue": task_queue})
    as_tool = tool(risk, reconcile=system.reconcile, **options)

    def decorate(function: Callable[..., Any]) -> Callable[..., Awaitable[Any]]:
        signature = inspect.signature(function, eval_str=True)
        own = [name for name, each in signature.parameters.items() if each.annotation is Context]
        parameters = list(signature.parameters.values())
        if not own:
            hidden = inspect.Parameter(_CONTEXT, inspect.Parameter.KEYWORD_ONLY, annotation=Context)
            parameters.append(hidden)

        @functools.wraps(function)
        async def run(*args: Any, **kwargs: Any) -> Any:
            ctx = signature.bind(*args, **kwargs).arguments[own[0]] if own else kwargs.pop(_CONTEXT)
            return await system.run(ctx, functools.partial(function, *args, **kwargs))

        # The tool's result is the workflow's, so a pydantic type there is its allow-list.
        hints = {} if isinstance(workflow, str) else typing.get_type_hints(workflow)
        run.__signature__ = signature.replace(  # type: ignore[attr-defined]
            parameters=parameters, return_annotation=hints.get("return", signature.empty)
        )
        return as_tool(run)

    return decorate


@dataclass(eq=False, repr=False)
class _Workflow(Durable):
    workflow: Callable[..., Awaitable[Any]] | str
    given_client: Client | Callable[[Context], Client] | None
    start_options: dict[str, Any]

    async def run(self, ctx: Context, function: Callable[[], Any]) -> Any:
        await self._start(ctx, await self._arguments(ctx, function))
        try:
            return await self.outcome(ctx)
        except asyncio.CancelledError:
            if ctx.cancelled:
                raise StillRunning from None
            raise

    async def exists(self, ctx: Context) -> bool:
        try:
            await self._client(ctx).get_workflow_handle(ctx.idempotency_key).describe()
        except RPCError as error:
            if _no_such_workflow(error):
                return False
            raise
        return True

    async def outcome(self, ctx: Context) -> Any:
        key, pause = ctx.idempotency_key, 0.0
        while True:
            try:
                return await self._client(ctx).get_workflow_handle(key).result()
            except WorkflowFailureError as error:
                # An activity's error is not enough: the steps before it may have had effects.
                if isinstance(error.cause, ApplicationError) and error.cause.type == "ToolError":
                    raise ToolError(error.cause.message) from error
                raise
            except Exception as error:
                if isinstance(error, RPCError) and _no_such_workflow(error):
                    raise NeverStarted from error
                if not pause:
                    log.warning("Cannot ask Temporal about workflow %s; will go on: %r", key, error)
            pause = min(2 * pause or 0.5, _LONGEST_PAUSE)
            await asyncio.sleep(pause)

    async def _arguments(self, ctx: Context, function: Callable[[], Any]) -> list[Any]:
        """Does all that can fail before the start is sent, while failure still means nothing."""
        try:
            async with asyncio.timeout(ctx.time_left / 2 if ctx.time_left < math.inf else None):
                is_async = inspect.iscoroutinefunction(function)
                given = await (function() if is_async else asyncio.to_thread(function))
                arguments = list(given) if type(given) is tuple else [given] * (given is not None)
                self._client(ctx).data_converter.payload_converter.to_payloads(arguments)
                # Once the start is sent, a server that is down looks like a reply that was lost.
                await self.exists(ctx)
        except ToolError:
            raise
        except Exception as error:
            log.exception("Workflow %s was not started.", ctx.idempotency_key)
            raise ToolError(_NOT_STARTED, retryable=True) from error
        return arguments

    async def _start(self, ctx: Context, arguments: list[Any]) -> None:
        try:
            await self._client(ctx).start_workflow(
                self.workflow,
                args=arguments,
                id=ctx.idempotency_key,
                id_reuse_policy=WorkflowIDReusePolicy.REJECT_DUPLICATE,
                **self.start_options,
            )
        except WorkflowAlreadyStartedError:
            pass
        except RPCError as error:
            if error.status not in _REFUSALS:
                raise
            log.exception("Temporal refused workflow %s.", ctx.idempotency_key)
            raise ToolError(_NOT_STARTED) from error

    def _client(self, ctx: Context) -> Client:
        given = self.given_client
        client = given(ctx) if callable(given) else given or ctx.deps
        if not isinstance(client, Client):
            raise ConfigError(
                f"A workflow tool needs a Temporal Client, and found a {type(client).__name__}. "
                "Yield one from the agent's lifespan, or pass client=."
            )
        return client


def _no_such_workflow(error: RPCError) -> bool:
    # A missing namespace has the same status, and says nothing about the workflow.
    details = error.grpc_status.details
    return error.status is RPCStatusCode.NOT_FOUND and not any(
        detail.Is(NamespaceNotFoundFailure.DESCRIPTOR) for detail in details
    )


def _check(
    risk: object,
    workflow: object,
    task_queue: object,
    client: object,
    start_options: Mapping[str, Any],
    options: Mapping[str, Any],
) -> None:
    if not isinstance(risk, Risk) or risk in READS:
        raise ConfigError("workflow_tool makes a write, as in workflow_tool(Risk.FINANCIAL, ...).")
    is_run = inspect.isfunction(workflow) and hasattr(workflow, "__temporal_workflow_definition")
    if not (is_run or (isinstance(workflow, str) and workflow)):
        raise ConfigError("workflow is a @workflow.run method, such as Refund.run, or its name.")
    if not (isinstance(task_queue, str) and task_queue):
        raise ConfigError("task_queue is the name of the queue that your workers poll.")
    if inspect.iscoroutinefunction(client) or not (
        isinstance(client, Client | None) or callable(client)
    ):
        raise ConfigError("client is a Client, or a plain function of the Context that gives one.")
    for name in sorted(_NOT_FOR_TOOL & options.keys()):
        raise ConfigError(f"workflow_tool takes no {name}: Temporal does the retrying.")
    allowed = inspect.signature(Client.start_workflow).parameters.keys() - _NOT_FOR_START - _OURS
    for name in sorted(start_options.keys() - allowed):
        useful = ", ".join(sorted(allowed - {"retry_policy"}))
        raise ConfigError(f"start_options cannot set {name}. It takes {useful}.")
