"""Says in one line why a service closed or refused a connection, and what to do."""

from collections.abc import Mapping
from typing import ClassVar, Self

from websockets.exceptions import ConnectionClosed

from meantime.core.errors import ModelError


class Unreachable(ModelError):
    """No connection was made, for a reason that may pass."""


class Closed(ModelError):
    # By a sign of it in the reason.
    ADVICE: ClassVar[dict[str, str]] = {}

    def __init__(self, code: int, reason: str, *, by_us: bool = False) -> None:
        advice = next((text for sign, text in self.ADVICE.items() if sign in reason.lower()), "")
        cause = reason.rstrip(".") or ("the connection dropped" if code == 1006 else "no reason")
        who = "meantime" if by_us else "The model"
        super().__init__(f"{who} closed the connection ({code}: {cause}). {advice}".strip())
        self.code = code
        self.reason = reason

    @classmethod
    def of(cls, error: ConnectionClosed, secrets: list[str]) -> Self:
        frame = error.rcvd or error.sent
        reason = one_line(frame.reason, secrets) if frame else ""
        # Our own keep-alive closes with 1011 too, which would look like the service's fault.
        return cls(frame.code if frame else 1006, reason, by_us=bool(error.sent and not error.rcvd))


def one_line(text: str, secrets: list[str]) -> str:
    text = " ".join(text.split())
    for secret in secrets:
        # A dummy key can be short enough to be part of an ordinary word.
        if len(secret) >= 8:
            text = text.replace(secret, "[secret]")
    return text


def refusal(host: str, status: int, advice: Mapping[int, str]) -> ModelError:
    kind = Unreachable if status in (408, 429) or status >= 500 else ModelError
    return kind(f"{host} refused the connection (HTTP {status}). {advice.get(status, '')}".strip())
