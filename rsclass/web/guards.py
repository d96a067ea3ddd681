"""What every request must pass, and the headers of every response.

Other users of the machine, and any web page that is open, can reach a port on loopback. So each address starts with a
token, which relative addresses carry on. A cookie would be shared with every other port.
"""

from __future__ import annotations

import secrets
from collections.abc import Callable, Collection
from urllib.parse import urlsplit

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

_LOOPBACK = {"127.0.0.1", "localhost", "::1"}
_TOKEN_BYTES = 32
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' blob: data:; connect-src 'self'; "
        "base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cache-Control": "no-store",
}


def _host_name(host: str) -> str | None:
    try:
        return urlsplit(f"//{host}").hostname
    except ValueError:
        return None


def _refusal(reason: str) -> Response:
    return PlainTextResponse(reason, 403)


class Guard:
    """Lets only the user's own page through to `app`.

    `launch_token` leads to the real address once. It is for starting a browser, whose command line others can read.
    """

    def __init__(self, app: ASGIApp, allowed_hosts: Collection[str], wording: Callable[[str], str]) -> None:
        self._app = app
        self._wording = wording
        self._hosts = _LOOPBACK | {_host_name(host) or host for host in allowed_hosts}
        self.token = secrets.token_urlsafe(_TOKEN_BYTES)
        self.launch_token = secrets.token_urlsafe(_TOKEN_BYTES)
        self._is_launched = False

    def _answer(self, scope: Scope) -> Response | None:
        """A refusal or a redirection, or None to let the request through."""
        headers = Headers(scope=scope)
        host = headers.get("host", "")
        if _host_name(host) not in self._hosts:
            return _refusal(
                self._wording("The studio does not know this host name. Give a proxy's with `allow_host=`.")
            )
        origin = headers.get("origin")
        if origin is not None and origin.lower() not in (f"http://{host}".lower(), f"https://{host}".lower()):
            return _refusal("The request comes from another site.")
        first, slash, _ = scope["path"].removeprefix("/").partition("/")
        given = first.encode(errors="replace")
        if secrets.compare_digest(given, self.token.encode()):
            return None if slash else RedirectResponse(f"{self.token}/")
        if not self._is_launched and not slash and secrets.compare_digest(given, self.launch_token.encode()):
            self._is_launched = True
            return RedirectResponse(f"{self.token}/")
        return _refusal("Open the address that rsclass printed when the studio started. Each run has a new one.")

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        answer = self._answer(scope)
        await (answer or self._app)({**scope, "root_path": f"/{self.token}"}, receive, send_with_headers)
