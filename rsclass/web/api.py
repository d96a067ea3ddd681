"""What the page may ask for. Each function takes the request's fields, and gives JSON data or a response."""

from __future__ import annotations

import json
from collections.abc import Callable

import numpy as np
from starlette.responses import HTMLResponse, Response

from rsclass.assessment.suggestions import suggest
from rsclass.base.errors import require
from rsclass.maps.views import map_view
from rsclass.models import CLUSTERING, METHODS
from rsclass.report.method_names import method_name
from rsclass.samples.growing import grow_region
from rsclass.scenes.false_color import Stretch
from rsclass.web import pictures
from rsclass.web.fields import Fields
from rsclass.web.review import scatter_json
from rsclass.web.session import Session
from rsclass.web.shapes import shape_json

Handler = Callable[[Session, Fields], object]

_LARGEST_FLOAT = 3e38
_PATIENCE_SECONDS = 2
_KEPT_BY_THE_BROWSER = {"Cache-Control": "private, max-age=86400, immutable"}
_REPORT_POLICY = {
    "Content-Security-Policy": (
        "default-src 'none'; img-src data:; style-src 'unsafe-inline'; frame-ancestors 'none'; sandbox"
    )
}


def _level(session: Session, fields: Fields) -> int:
    return fields.whole("level", 0, session.pyramid.top_level)


def _layer(session: Session, fields: Fields, name: str) -> int:
    return fields.whole(name, 0, len(session.scene.layers) - 1)


def _pixel(session: Session, fields: Fields) -> tuple[int, int]:
    grid = session.scene.grid
    return fields.whole("col", 0, grid.width - 1), fields.whole("row", 0, grid.height - 1)


def _scene(session: Session, _: Fields) -> object:
    methods = [
        {"name": name, "title": method_name(name).removeprefix("a "), "isClustering": name in CLUSTERING}
        for name in METHODS
    ]
    images = [{"name": image.name, "finestLevel": image.finest_level} for image in session.images]
    described = pictures.scene_json(session.scene, session.pyramid)
    return described | {"methods": methods, "images": images, "startsWithCheck": session.starts_with_check}


def _stretch(session: Session, fields: Fields) -> object:
    """Of a view, or else of the whole scene. An early one may be of the part that has been read."""
    if "level" not in fields:
        first = session.pyramid.first_values(_PATIENCE_SECONDS) if fields.flag("early") else None
        if first is not None:
            return pictures.stretch_json(session.scene, first) | {"isEarly": True}
        return pictures.stretch_json(session.scene, session.pyramid.spread())
    values, valid = session.pyramid.read(_level(session, fields), fields.window())
    require(valid.any(), "There is no pixel in view to stretch to.")
    return pictures.stretch_json(
        session.scene, values[:, ::2, ::2][:, valid[::2, ::2]] if valid[::2, ::2].any() else values[:, valid]
    )


def _tile(session: Session, fields: Fields) -> Response:
    bands = [int(band) for band in fields.numbers("bands", 3, 0, len(session.scene.layers) - 1)]
    low, high = (
        np.array(fields.numbers(name, 3, -_LARGEST_FLOAT, _LARGEST_FLOAT), np.float32) for name in ("low", "high")
    )
    window = pictures.tile_window(fields.whole("col", 0, 2**23), fields.whole("row", 0, 2**23))
    pixels = session.pyramid.read(_level(session, fields), window)
    with np.errstate(over="ignore", invalid="ignore"):  # any stretch may be asked for
        png = pictures.as_png(pixels, bands, Stretch(low[:, None, None], high[:, None, None]))
    return Response(png, media_type="image/png", headers=_KEPT_BY_THE_BROWSER)


def _image_tile(session: Session, fields: Fields) -> Response:
    image = session.images[fields.whole("image", 0, len(session.images) - 1)]
    level = fields.whole("level", image.finest_level, 0)
    window = pictures.tile_window(fields.whole("col", 0, 2**23), fields.whole("row", 0, 2**23))
    png = pictures.as_png(image.read(level, window), range(3), image.stretch())
    return Response(png, media_type="image/png", headers=_KEPT_BY_THE_BROWSER)


def _map(session: Session, fields: Fields) -> Response:
    """Two bytes for each pixel, its class's position; then, on request, a byte of doubt. Empty without a model."""
    level = _level(session, fields)
    window = fields.window()
    fit = session.fit()
    if fit.model is None:
        return Response(status_code=204)
    view = map_view(session.pyramid, fit.model, fit.decision, level, window, with_doubt=fields.flag("doubt"))
    body = view.positions.astype("<u2").tobytes() + (b"" if view.doubt is None else view.doubt.tobytes())
    return Response(body, media_type="application/octet-stream", headers={"X-Ids": json.dumps(fit.model.legend_.ids)})


def _grown(session: Session, fields: Fields) -> object:
    return shape_json(grow_region(session.pyramid, *_pixel(session, fields), fields.number("tolerance", 0, 1)))


def _suggestions(session: Session, _: Fields) -> object:
    fit = session.fit()
    return [
        {"col": one.col, "row": one.row, "reason": one.reason}
        for one in suggest(session.pyramid, fit.samples, fit.model)
    ]


def _scatter(session: Session, fields: Fields) -> object:
    x, y = (_layer(session, fields, name) for name in ("x", "y"))
    return scatter_json(session.fit(), session.pyramid.spread(), x, y)


def _report(html: str | None) -> Response:
    require(html, "There is no report yet.")
    return HTMLResponse(html, headers=_REPORT_POLICY)


def _work(session: Session, _: Fields) -> object:
    session.training.follow_file()
    return session.training.to_json()


def _save(session: Session, fields: Fields) -> object:
    session.saving.start(may_replace=fields.flag("replace"))
    return session.saving.to_json()


def _cancel(session: Session, _: Fields) -> object:
    session.saving.cancel()
    return session.saving.to_json()


def _draw_sample(session: Session, fields: Fields) -> object:
    session.checking.draw(fields)
    return session.checking.to_json()


READING: dict[str, Handler] = {
    "scene": _scene,
    "stretch": _stretch,
    "tile": _tile,
    "image-tile": _image_tile,
    "pixel": lambda session, fields: pictures.pixel_json(session.scene, session.pyramid, *_pixel(session, fields)),
    "work": _work,
    "work/revision": lambda session, _: session.training.revision(),
    "fit": lambda session, _: session.fit().to_json(),
    "map": _map,
    "grown": _grown,
    "review": lambda session, _: session.review.to_json(session.fit()),
    "roi": lambda session, fields: session.review.roi_json(session.fit(), fields.whole("key")),
    "scatter": _scatter,
    "suggestions": _suggestions,
    "saving": lambda session, _: session.saving.to_json(),
    "saving/report": lambda session, _: _report(session.saving.report_html),
    "check": lambda session, _: session.checking.to_json(),
    "check/revision": lambda session, _: session.checking.revision(),
    "check/report": lambda session, _: _report(session.checking.report_html),
}
"""By GET. None of them writes a file."""

WRITING: dict[str, Handler] = {
    "work": lambda session, fields: session.training.edit(fields),
    "saving": _save,
    "saving/cancel": _cancel,
    "check": lambda session, fields: session.checking.edit(fields),
    "check/sample": _draw_sample,
    "check/estimates": lambda session, _: session.checking.estimate(),
}
"""By POST."""
