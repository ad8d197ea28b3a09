"""The checks that every request passes first: who sent it, and how large it is."""

import ipaddress
from collections.abc import Collection

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from lyrae.web.limits import MEGABYTE

_HEADERS = {
    # BokehJS styles its own elements inline. Scripts come from this server only.
    "Content-Security-Policy": "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data:; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    # An upgraded package must not be paired with yesterday's scripts.
    "Cache-Control": "no-cache",
}


class Guard:
    """Refuses requests from other sites and oversized ones, before any of the body is read."""

    def __init__(self, app: ASGIApp, names: Collection[str], most_bytes: int) -> None:
        self._app, self._most_bytes = app, most_bytes
        self._names = {"localhost", *(name.lower() for name in names)}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        app = self._app
        if scope["type"] == "http" and (refusal := self._refusal(Headers(scope=scope), scope["path"])):
            app = JSONResponse({"detail": refusal[1]}, refusal[0])
        await app(scope, receive, send_with_headers)

    def _refusal(self, headers: Headers, path: str) -> tuple[int, str] | None:
        host = headers.get("host", "").lower()
        if not self._is_ours(host):
            return 403, "this server answers only at its own address: use the one that `lyrae serve` printed"
        # Another site may link to the page, which starts nothing by itself, but may not call the API.
        foreign = path != "/" and headers.get("sec-fetch-site", "none") not in ("same-origin", "none")
        if foreign or headers.get("origin", f"http://{host}").partition("://")[2] != host:
            return 403, "requests from other sites are refused"
        if "transfer-encoding" in headers:
            return 411, "send the request with a Content-Length, not in chunks"
        if int(headers.get("content-length", 0)) > self._most_bytes:
            return 413, too_large("the upload", self._most_bytes)
        return None

    def _is_ours(self, host: str) -> bool:
        """Another site can point its own name at this machine, but it cannot pose as a numeric address."""
        name = host[1:].partition("]")[0] if host.startswith("[") else host.partition(":")[0]
        try:
            ipaddress.ip_address(name)
        except ValueError:
            return name in self._names
        return True


def too_large(what: str, most_bytes: int) -> str:
    return f"{what} is over the limit of {most_bytes / MEGABYTE:g} MB: split it, or use the command line"
