"""Shapes as the page has them: a kind, and parts that are lists of rings, in columns and rows."""

from __future__ import annotations

from typing import Any

import numpy as np
import shapely

from rsclass.base.errors import InputError, require

_KINDS = ("point", "line", "polygon")
_DECIMALS = 6


def _rings(part: shapely.Geometry) -> list[np.ndarray]:
    """A polygon's rings do not repeat their first vertex."""
    if not isinstance(part, shapely.Polygon):
        return [shapely.get_coordinates(part).round(_DECIMALS)]
    rings = shapely.get_rings(part) if shapely.get_num_interior_rings(part) else [part]
    return [shapely.get_coordinates(ring)[:-1].round(_DECIMALS) for ring in rings]


def shape_json(shape: shapely.Geometry | None) -> dict[str, Any]:
    if shape is None or not np.isfinite(shapely.bounds(shape)).all():  # an empty shape has no bounds
        return {"kind": "point", "parts": []}
    if isinstance(shape, shapely.Polygon):
        return {"kind": "polygon", "parts": [_rings(shape)]}
    dimension = int(shapely.get_dimensions(shape))
    parts = shapely.get_parts(shapely.get_parts(shape))
    shown = [part for part in parts if shapely.get_dimensions(part) == dimension and not part.is_empty]
    return {"kind": _KINDS[dimension], "parts": [_rings(part) for part in shown]}


def _vertices(ring: object) -> np.ndarray:
    vertices = np.array(ring, float)
    require(vertices.ndim == 2 and vertices.shape[1] == 2 and np.isfinite(vertices).all(), "A vertex is not a place.")
    return vertices


def _part(kind: str, rings: list[object]) -> shapely.Geometry:
    outer, *holes = map(_vertices, rings)
    if kind == "polygon":
        return shapely.Polygon(outer, holes)
    return shapely.LineString(outer) if kind == "line" else shapely.Point(outer[0])


def parse_shape(data: Any) -> shapely.Geometry:
    try:
        kind = _KINDS[_KINDS.index(data["kind"])]
        first, *others = (_part(kind, rings) for rings in data["parts"])
    except (TypeError, ValueError, LookupError, OverflowError, shapely.errors.ShapelyError):
        raise InputError("The request holds no shape. A polygon needs three corners.") from None
    if not others:
        return first
    multiple = {"point": shapely.MultiPoint, "line": shapely.MultiLineString, "polygon": shapely.MultiPolygon}
    return multiple[kind]([first, *others])
