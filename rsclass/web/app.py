"""From requests to the functions of `api`, and to the files of the page."""

from __future__ import annotations

import json
from collections.abc import Callable
from pathlib import Path

from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from rsclass.base import limits
from rsclass.base.errors import OutputError, RsclassError, log
from rsclass.base.plain import plain
from rsclass.editing.roi_file import ChangedOutsideError
from rsclass.web import api
from rsclass.web.fields import Fields
from rsclass.web.history import StaleError
from rsclass.web.live_model import OutdatedError
from rsclass.web.session import Session

_PAGE = Path(__file__).parent / "page"
_TYPES = {".html": "text/html", ".js": "text/javascript", ".css": "text/css"}
"""Windows may know .js as plain text, and browsers then refuse the modules."""
_STATUSES = {StaleError: 409, ChangedOutsideError: 409, OutdatedError: 410, OutputError: 507}


def _page_file(path: Path) -> Route:
    async def send(_: Request) -> Response:
        return Response(path.read_bytes(), media_type=_TYPES[path.suffix])

    return Route("/" + path.relative_to(_PAGE).as_posix().removesuffix("index.html"), send)


async def _body_fields(request: Request) -> Fields:
    """Only a script of this page can send JSON: a form of another site cannot."""
    if request.headers.get("content-type", "").partition(";")[0].strip() != "application/json":
        raise HTTPException(415, "A request's body is JSON.")
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > limits.REQUEST_BYTES:
            raise HTTPException(413, "The request is too large.")
    try:
        values = json.loads(body)
    except (ValueError, RecursionError):
        values = None
    if not isinstance(values, dict):
        raise HTTPException(400, "A request's body is a JSON object.")
    return Fields(values)


def _route(name: str, handler: api.Handler, method: str, session: Session, wording: Callable[[str], str]) -> Route:
    def answer(fields: Fields) -> Response:
        try:
            result = handler(session, fields)
        except RsclassError as error:
            status = next((status for kind, status in _STATUSES.items() if isinstance(error, kind)), 400)
            if method == "POST" and status == _STATUSES[OutputError]:
                log.error("%s", error)
            return _as_json({"error": wording(str(error))}, status)
        if isinstance(result, Response):
            return result
        return _as_json(_worded(plain(result), wording))

    async def endpoint(request: Request) -> Response:
        fields = await _body_fields(request) if method == "POST" else Fields(request.query_params)
        return await run_in_threadpool(answer, fields)

    return Route(f"/api/{name}", endpoint, methods=[method])


def _worded(data: object, wording: Callable[[str], str]) -> object:
    """The library's messages, in the words of the front end that started the studio."""
    if not isinstance(data, dict):
        return data
    sentences = {key: [*map(wording, data[key])] for key in ("notes", "summary", "weaknesses") if key in data}
    return data | sentences | {key: wording(data[key]) for key in ("hint", "error") if key in data}


def _as_json(data: object, status: int = 200) -> Response:
    """With escapes, as a name may hold what UTF-8 cannot."""
    return Response(json.dumps(data, separators=(",", ":")), status, media_type=JSONResponse.media_type)


def app_for(session: Session, wording: Callable[[str], str]) -> Starlette:
    """Only the files that the page had at the start are served, each under its own fixed address."""
    page = [_page_file(path) for path in _PAGE.rglob("*") if path.suffix in _TYPES]
    reading = [_route(name, handler, "GET", session, wording) for name, handler in api.READING.items()]
    writing = [_route(name, handler, "POST", session, wording) for name, handler in api.WRITING.items()]
    app = Starlette(routes=[*reading, *writing, *page])
    app.router.redirect_slashes = False
    return app
