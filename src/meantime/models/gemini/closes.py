"""Says in one line why the service closed or refused a connection, and what to do."""

from websockets.exceptions import ConnectionClosed

from meantime.core.errors import ModelError

_CHECK_KEY = "Check GEMINI_API_KEY, or the credentials given to Gemini()."
_ADVICE = {
    "api key": _CHECK_KEY,
    "credential": _CHECK_KEY,
    "is not found": "Check the model's id, and that it is a Live model.",
    "quota": "Check the project's quota and billing.",
    "voice": "Check the voice's name.",
}


class Unreachable(ModelError):
    """No connection was made, for a reason that may pass."""


class Closed(ModelError):
    def __init__(self, code: int, reason: str, *, by_us: bool = False) -> None:
        advice = next((text for sign, text in _ADVICE.items() if sign in reason.lower()), "")
        cause = reason.rstrip(".") or ("the connection dropped" if code == 1006 else "no reason")
        who = "meantime" if by_us else "The model"
        super().__init__(f"{who} closed the connection ({code}: {cause}). {advice}".strip())
        self.code = code
        self.reason = reason

    @classmethod
    def of(cls, error: ConnectionClosed, secrets: list[str]) -> "Closed":
        frame = error.rcvd or error.sent
        reason = " ".join(frame.reason.split()) if frame else ""
        for secret in secrets:
            # A dummy key can be short enough to be part of an ordinary word.
            if len(secret) >= 8:
                reason = reason.replace(secret, "[secret]")
        # Our own keep-alive closes with 1011 too, which would look like the service's fault.
        return cls(frame.code if frame else 1006, reason, by_us=bool(error.sent and not error.rcvd))


def refusal(host: str, status: int) -> ModelError:
    advice = {
        401: _CHECK_KEY,
        403: _CHECK_KEY,
        404: "Check the base URL and API version.",
        429: _ADVICE["quota"],
    }
    kind = Unreachable if status in (408, 429) or status >= 500 else ModelError
    return kind(f"{host} refused the connection (HTTP {status}). {advice.get(status, '')}".strip())
