"""A GeoJSON file, edited without losing any of its members."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

import numpy as np
import shapely
from rasterio.crs import CRS

from rsclass.base.crs import LONLAT, is_on_globe
from rsclass.base.errors import InputError
from rsclass.editing.store import Edit, Row
from rsclass.editing.text_store import TextStore
from rsclass.io.files import decode
from rsclass.io.outputs import as_bytes

_RECORD_MEMBER = "rsclass_studio"


def _text(value: object) -> bytes:
    return as_bytes(json.dumps(value, ensure_ascii=False))


def _feature_text(row: Row) -> bytes:
    return _text({**row.shape, "properties": row.fields})


def _is_feature(value: object) -> bool:
    if not isinstance(value, dict) or value.get("type") != "Feature":
        return False
    return isinstance(value.get("properties") or {}, dict)


def _parsed(content: bytes, path: Path) -> dict[str, Any]:
    try:
        document = json.loads(decode(content, None, path), strict=False)
    except (json.JSONDecodeError, RecursionError) as error:
        raise InputError(f"{path} is not valid GeoJSON ({error}). Repair it.") from error
    if _is_feature(document):
        crs = {"crs": document.pop("crs")} if "crs" in document else {}
        return {"type": "FeatureCollection", **crs, "features": [document]}
    features = document.get("features") if isinstance(document, dict) else None
    if not isinstance(features, list) or not all(map(_is_feature, features)):
        raise InputError(f"{path} is not a GeoJSON collection of features. Save it as one, or as a GeoPackage.")
    return document


def _new_document(crs: CRS | None) -> dict[str, Any]:
    """Longitude and latitude need no CRS member, but a site's own grid does."""
    member = {"crs": {"type": "name", "properties": {"name": crs.to_wkt()}}} if crs and not is_on_globe(crs) else {}
    return {"type": "FeatureCollection", **member, "features": []}


def _grown_box(box: list[float], rows: list[Row]) -> list[float]:
    geometries = [json.dumps(row.shape["geometry"]) for row in rows if row.shape.get("geometry")]
    xy = shapely.get_coordinates(shapely.from_geojson(geometries, on_invalid="ignore")) if geometries else []
    if not len(xy):
        return box
    corners = np.array(box, float).reshape(2, -1)
    corners[0, :2] = np.minimum(corners[0, :2], np.min(xy, axis=0))
    corners[1, :2] = np.maximum(corners[1, :2], np.max(xy, axis=0))
    return corners.ravel().tolist()


def _is_box(value: object) -> bool:
    return isinstance(value, list) and len(value) in (4, 6) and all(isinstance(part, int | float) for part in value)


class GeoJsonStore(TextStore):
    """A row's `shape` is the whole feature as it was read. `scene_crs` matters only if the file is not there yet."""

    layer = None

    def __init__(self, path: Path, scene_crs: CRS | None = None) -> None:
        super().__init__(path)
        self.exists = self._content is not None
        self.new_crs = CRS.from_string(LONLAT) if is_on_globe(scene_crs) else scene_crs
        self._members = _new_document(scene_crs) if self._content is None else _parsed(self._content, path)
        features = self._members.pop("features")
        self.rows = {key: Row(feature.get("properties") or {}, feature) for key, feature in enumerate(features, 1)}
        self.next_key = len(features) + 1
        self.record = self._members.get(_RECORD_MEMBER)
        self._texts = {key: _text(row.shape) for key, row in self.rows.items()}
        whole_ids = [feature["id"] for feature in features if isinstance(feature.get("id"), int)]
        self._key_to_id = max(whole_ids) - len(features) if whole_ids else None
        self._find_fields()

    def _find_fields(self) -> None:
        kinds: dict[str, set[type]] = {}
        for row in self.rows.values():
            for name, value in row.fields.items():
                kinds.setdefault(name, set()).add(type(value))
        for name, found in kinds.items():
            self.fields[name] = int if found & {int, float} and str not in found else str

    def with_shape(self, key: int, row: Row, shape: shapely.Geometry) -> Row:
        feature = row.shape or {"type": "Feature", "properties": None}
        if row.shape is None and self._key_to_id is not None:
            feature["id"] = key + self._key_to_id
        feature = {**feature, "geometry": json.loads(shapely.to_geojson(shapely.orient_polygons(shape)))}
        if "bbox" in feature:
            feature["bbox"] = list(shape.bounds)
        return row._replace(shape=feature)

    def _write(self, edit: Edit) -> None:
        texts = self._texts | {key: _feature_text(row) for key, row in edit.rows.items()}
        for key in edit.removed:
            del texts[key]
        members = dict(self._members)
        if edit.record is not None:
            members[_RECORD_MEMBER] = edit.record
        if _is_box(members.get("bbox")):
            members["bbox"] = _grown_box(members["bbox"], list(edit.rows.values()))
        head = b"".join(b"%b: %b,\n" % (_text(name), _text(value)) for name, value in members.items())
        features = b",\n".join(texts[key] for key in sorted(texts))
        self._replace(b'{\n%b"features": [\n%b\n]\n}\n' % (head, features))
        self._texts = texts
        self._members = members
        self.exists = True
