"""One attempt at a webhook over HTTP, and what its answer means for the next."""

import asyncio
import logging
import random
import ssl
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from contextlib import asynccontextmanager
from contextvars import ContextVar
from typing import NamedTuple

import httpx

from meantime.core.errors import ConfigError

ANSWER_SECONDS = 15.0
_MINUTE, _HOUR = 60, 3600
# The pause after each failure. They add up to about three days.
_PAUSES = (
    *(5, 30, 2 * _MINUTE, 10 * _MINUTE, 30 * _MINUTE),
    *(hours * _HOUR for hours in (1, 2, 5, 10, 14, 20, 24)),
)
_MOST_BYTES_READ = 65_536
_is_posting = ContextVar("is_posting", default=False)

# httpx logs each URL, and a webhook's may hold a credential.
logging.getLogger("httpx").addFilter(lambda _: not _is_posting.get())


class Failure(NamedTuple):
    """`error` is shown to operators, so it holds nothing that the receiver wrote."""

    error: str
    is_final: bool = False
    retry_after: float = 0.0

    def pause_after(self, attempt: int) -> float | None:
        """Seconds until the next attempt, or None if there is to be none."""
        if self.is_final or attempt > len(_PAUSES):
            return None
        # Jitter keeps a backlog from arriving all at once.
        pause = _PAUSES[attempt - 1] * random.uniform(1.0, 1.2)
        return max(pause, min(self.retry_after, _PAUSES[-1]))


Post = Callable[[str, Mapping[str, str], bytes], Awaitable[Failure | None]]


@asynccontextmanager
async def over_http() -> AsyncIterator[Post]:
    try:
        # Loading the certificates would hold up the calls' loop.
        client = await asyncio.to_thread(httpx.AsyncClient, timeout=None)
    except OSError as error:
        raise ConfigError(f"Webhooks cannot read SSL_CERT_FILE: {error.strerror}.") from None

    async def post(url: str, headers: Mapping[str, str], body: bytes) -> Failure | None:
        posting = _is_posting.set(True)
        try:
            async with (
                asyncio.timeout(ANSWER_SECONDS),
                client.stream("POST", url, headers=headers, content=body) as answer,
            ):
                # Reading a short answer to its end lets the connection be used again.
                async for _ in answer.aiter_raw():
                    if answer.num_bytes_downloaded > _MOST_BYTES_READ:
                        break
        except TimeoutError:
            return Failure(f"No answer in {ANSWER_SECONDS:g} s")
        except httpx.HTTPError as error:
            return Failure(_described(error))
        finally:
            _is_posting.reset(posting)
        return _judged(answer)

    async with client:
        yield post


def _judged(answer: httpx.Response) -> Failure | None:
    if answer.is_success:
        return None
    after = answer.headers.get("retry-after", "")
    return Failure(
        f"HTTP {answer.status_code}{', and redirects are not followed' * answer.is_redirect}",
        is_final=answer.status_code == httpx.codes.GONE,
        retry_after=float(after) if after.isascii() and after.isdigit() else 0.0,
    )


def _described(error: httpx.HTTPError) -> str:
    cause: BaseException | None = error
    while cause and not isinstance(cause, ssl.SSLCertVerificationError):
        cause = cause.__cause__ or cause.__context__
    if isinstance(cause, ssl.SSLCertVerificationError):
        return f"Its certificate was refused: {cause.verify_message}"
    return "Could not connect" if isinstance(error, httpx.ConnectError) else "The connection broke"
