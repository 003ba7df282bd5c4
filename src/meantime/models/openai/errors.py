"""Says in one line what the service refused, and whether trying again can help."""

from typing import ClassVar

from meantime.core.errors import ModelError
from meantime.core.text import shortened
from meantime.models import closes
from meantime.models.openai.incoming import Problem

_CHECK_KEY = "Check OPENAI_API_KEY (on Azure, AZURE_OPENAI_API_KEY), or the api_key given."
_CHECK_BILLING = "Check the account's quota and billing."
_CHECK_MODEL = "Check the model's id, and that it is a Realtime model."
NEVER_RETRIED = {
    "invalid_api_key": _CHECK_KEY,
    "account_deactivated": _CHECK_KEY,
    "insufficient_quota": _CHECK_BILLING,
    "credit_balance_exhausted": _CHECK_BILLING,
    "billing_hard_limit_reached": _CHECK_BILLING,
    "model_not_found": _CHECK_MODEL,
}
_BY_STATUS = {
    401: _CHECK_KEY,
    403: _CHECK_KEY,
    404: "Check the base URL, which ends in /v1, and the model's id.",
    429: "Check the account's rate limits.",
}
PASSING = ("server_error", "rate_limit_exceeded", "rate_limit_error")


class Closed(closes.Closed):
    ADVICE: ClassVar[dict[str, str]] = NEVER_RETRIED


def is_final(problem: Problem) -> bool:
    return problem.code in NEVER_RETRIED or problem.type in NEVER_RETRIED


def may_pass(error: ModelError) -> bool:
    if isinstance(error, Closed):
        return not any(code in error.reason for code in NEVER_RETRIED)
    return isinstance(error, closes.Unreachable)


def refused(problem: Problem, secrets: list[str]) -> ModelError:
    advice = NEVER_RETRIED.get(problem.code or "") or NEVER_RETRIED.get(problem.type or "", "")
    # The service quotes both ends of a wrong key.
    words = "" if advice == _CHECK_KEY else closes.one_line(problem.message or "", secrets)
    cause = f"{problem.name}: {shortened(words, 300)}".rstrip(".: ")
    passes = not is_final(problem) and (problem.code in PASSING or problem.type in PASSING)
    kind = closes.Unreachable if passes else ModelError
    return kind(f"The model's service refused ({cause}). {advice}".strip())


def refused_handshake(host: str, status: int, body: bytes) -> ModelError:
    # A spent quota and a passing rate limit are both HTTP 429.
    for code, advice in NEVER_RETRIED.items():
        if code.encode() in body:
            return ModelError(f"{host} refused the connection (HTTP {status}, {code}). {advice}")
    return closes.refusal(host, status, _BY_STATUS)
