"""A page and its files."""

from pathlib import Path

from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.staticfiles import StaticFiles

from meantime.server.auth.allowed_hosts import AllowedSites
from meantime.server.refusals import Refusal

_POLICY = (
    "default-src 'self'; img-src 'self' data: blob:; media-src 'self' blob:; object-src 'none'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
)
_HEADERS = {
    "Content-Security-Policy": _POLICY,
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-cache",
}


class Pages:
    def __init__(self, sites: AllowedSites, folder: str) -> None:
        self._sites = sites
        self._files = StaticFiles(directory=Path(__file__).parent / folder, check_dir=False)

    async def index(self, request: Request) -> Response:
        return await self._file("index.html", request)

    async def asset(self, request: Request) -> Response:
        name = request.path_params["name"]
        response = await self._file(name, request)
        # A browser imports a module from another origin only with this.
        response.headers["Access-Control-Allow-Origin"] = "*"
        if name.endswith(".js") and response.status_code == 200:
            # Windows may have it registered as plain text, which no browser would run.
            response.headers["Content-Type"] = "text/javascript; charset=utf-8"
        return response

    async def _file(self, name: str, request: Request) -> Response:
        try:
            self._sites.check_host(request.headers)
        except Refusal as refusal:
            return PlainTextResponse(refusal.message, 400)
        response = await self._files.get_response(name, request.scope)
        response.headers.update(_HEADERS)
        return response
