"""Shapes that a table holds as text: WKT, with or without curves, or GeoJSON."""

import csv
import re
import tempfile
import warnings
from pathlib import Path

import numpy as np
import shapely

from rsclass.io import vector_paths
from rsclass.rois.features import geometry_array

_CURVED = re.compile(r"CIRCULARSTRING|CURVE|SURFACE", re.I)


def is_geojson(cell: str) -> bool:
    return cell.startswith("{")


def looks_like_shape(cell: str) -> bool:
    return is_geojson(cell) or "(" in cell


def _straightened(curves: list[str]) -> np.ndarray:
    """Shapely has no curves, so GDAL turns them into short straight lines."""
    import pyogrio.raw
    from pyogrio.errors import DataLayerError, DataSourceError

    with tempfile.TemporaryDirectory(prefix="rsclass-") as folder, warnings.catch_warnings():
        warnings.simplefilter("ignore")
        path = Path(folder, "curves.csv")
        with path.open("w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows([("WKT", "row"), *((curve, row) for row, curve in enumerate(curves))])
        try:
            _, _, wkb, _ = pyogrio.raw.read(vector_paths.for_reading(path), force_2d=True, columns=[])
        except (DataSourceError, DataLayerError):
            wkb = []
    if len(wkb) != len(curves):
        return geometry_array([None] * len(curves))
    return shapely.from_wkb(wkb, on_invalid="fix")


def parse_shapes(cells: list[str]) -> np.ndarray:
    """Each cell's shape, or None where it cannot be read."""
    texts = np.array(cells, object)
    as_json = np.array([is_geojson(cell) for cell in cells])
    curved = np.array([bool(_CURVED.search(cell)) for cell in cells]) & ~as_json
    plain = ~(as_json | curved)
    shapes = np.full(len(cells), None, object)
    with np.errstate(invalid="ignore", over="ignore"):
        shapes[plain] = shapely.from_wkt(texts[plain], on_invalid="fix")
        shapes[as_json] = shapely.from_geojson(texts[as_json], on_invalid="ignore")
        if curved.any():
            shapes[curved] = _straightened(texts[curved].tolist())
    return shapes
