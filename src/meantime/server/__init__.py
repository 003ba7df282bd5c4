"""The ASGI app: browser and telephone calls, and the console."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from meantime.runtime.agent import Agent
from meantime.server.auth.authentication import Hook
from meantime.server.auth.tokens import JWT
from meantime.server.telephone.call_back.permission import Permission
from meantime.server.telephone.call_back.settings import CallBack
from meantime.server.telephone.settings import Twilio

if TYPE_CHECKING:
    from meantime.server.app import App

__all__ = ["JWT", "CallBack", "Permission", "Twilio", "create_app"]


def create_app(
    agent: Agent,
    *,
    authenticate: JWT | Hook | None = None,
    telephone: Twilio | None = None,
    hosts: Iterable[str] = (),
    origins: Iterable[str] = (),
    max_calls: int = 100,
    max_calls_per_caller: int = 3,
    drain_seconds: float = 300.0,
    details: bool = False,
    transcript_days: int = 0,
    resume: bool = True,
) -> "App":
    """A FastAPI app with the talk page, the console, the probes and the sockets that callers dial.

    To mount it, give its `lifespan` to the outer app, or enter that inside your own.

    Args:
        authenticate: A `JWT`, or `hook(connection, token)` that returns a `Caller`, or None to
            refuse. By default the `MEANTIME_JWT_*` variables; without them no browser may call.
        telephone: Answers calls to a Twilio number.
        hosts: The names that the server goes by, besides those of loopback.
        origins: Other sites whose pages may call, such as `https://shop.example`.
        max_calls: Calls at once in this process.
        max_calls_per_caller: Calls at once from one caller in this process.
        drain_seconds: How long calls may go on after SIGTERM.
        details: Send the browser what was meant for the model or for staff, such as tools'
            arguments and results.
        transcript_days: How long records keep speech and tools' arguments and results. With 0
            they hold only what happened and when.
        resume: Keep a call's turns in the ledger until five minutes after it is cut off, so that
            the caller can go on through any node.
    """
    # The web framework is slow to import, and most users of the package need none.
    from meantime.server.admission import Admission
    from meantime.server.app import App
    from meantime.server.auth.authentication import Authenticator
    from meantime.server.service import Service

    admission = Admission(max_calls, max_calls_per_caller)
    service = Service(
        agent,
        admission,
        drain_seconds=drain_seconds,
        details=details,
        transcript_days=transcript_days,
        resume=resume,
    )
    authenticator = Authenticator(authenticate or JWT._from_environment(), agent)
    return App(service, authenticator, telephone, hosts=hosts, origins=origins)
