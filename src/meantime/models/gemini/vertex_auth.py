"""Bearer tokens for Vertex AI, from google-auth."""

import asyncio
import threading
from typing import Any

from meantime.core.errors import ConfigError, ModelError
from meantime.models.closes import Unreachable

_SCOPE = "https://www.googleapis.com/auth/cloud-platform"


class VertexAuth:
    def __init__(self, credentials: Any) -> None:
        self.project: str | None = None
        self._credentials = credentials
        self._lock = threading.Lock()

    async def headers(self, *, force_refresh: bool) -> dict[str, str]:
        # Finding and refreshing credentials blocks on files and HTTP.
        return await asyncio.to_thread(self._headers, force_refresh)

    def _headers(self, force_refresh: bool) -> dict[str, str]:
        try:
            import google.auth
            from google.auth.credentials import with_scopes_if_required
            from google.auth.exceptions import GoogleAuthError, TransportError
            from google.auth.transport.requests import Request
        except ImportError:
            raise ConfigError("Vertex AI needs google-auth: install meantime[vertex].") from None
        with self._lock:
            try:
                if self._credentials is None:
                    self._credentials, self.project = google.auth.default(scopes=[_SCOPE])
                self._credentials = with_scopes_if_required(self._credentials, [_SCOPE])  # type: ignore[no-untyped-call]
                if force_refresh or not self._credentials.valid:
                    self._credentials.refresh(Request())
            except GoogleAuthError as error:
                cause = " ".join(str(error.args[0] if error.args else error).split())
                kind = Unreachable if isinstance(error, TransportError) else ModelError
                raise kind(f"No usable Google Cloud credentials: {cause}") from None
            headers = {"Authorization": f"Bearer {self._credentials.token}"}
            if quota_project := getattr(self._credentials, "quota_project_id", None):
                headers["x-goog-user-project"] = quota_project
        return headers
