"""What to do about each of Google's refusals."""

from typing import ClassVar

from meantime.core.errors import ModelError
from meantime.models import closes

_CHECK_KEY = "Check GEMINI_API_KEY, or the credentials given to Gemini()."
_ADVICE = {
    "api key": _CHECK_KEY,
    "credential": _CHECK_KEY,
    "is not found": "Check the model's id, and that it is a Live model.",
    "quota": "Check the project's quota and billing.",
    "voice": "Check the voice's name.",
}


class Closed(closes.Closed):
    ADVICE: ClassVar[dict[str, str]] = _ADVICE


def refusal(host: str, status: int) -> ModelError:
    advice = {
        401: _CHECK_KEY,
        403: _CHECK_KEY,
        404: "Check the base URL and API version.",
        429: _ADVICE["quota"],
    }
    return closes.refusal(host, status, advice)
