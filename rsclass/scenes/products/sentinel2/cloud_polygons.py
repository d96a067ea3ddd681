"""Level 1C's cloud mask from before baseline 04.00: polygons in GML, for which rasterio's wheels have no driver."""

from pathlib import Path
from xml.etree.ElementTree import Element

import numpy as np
from rasterio.features import rasterize

from rsclass.base import limits
from rsclass.base.errors import InputError
from rsclass.base.grid import Grid
from rsclass.scenes.products.sentinel2.metadata import read_xml

_LEAST_POINTS = 4


def _ring(positions: Element) -> list[list[float]]:
    dimensions = int(positions.get("srsDimension", "2"))
    points = np.array((positions.text or "").split(), float).reshape(-1, dimensions)[:, :2]
    if len(points) < _LEAST_POINTS or dimensions < 2 or not np.abs(points).max() < 1e9:
        raise ValueError("not a ring")
    rows: list[list[float]] = points.tolist()
    return rows


def read_cloud_polygons(path: str, grid: Grid) -> np.ndarray:
    """Where a grid in the tile's CRS lies under opaque cloud or cirrus."""
    root = read_xml(path, limits.CLOUD_POLYGON_BYTES)
    damaged = InputError(f"{Path(path).name} is damaged. Download the product again.")
    if root.find("{*}maskMembers") is None:
        raise damaged
    polygons = []
    for polygon in root.iterfind(".//{*}Polygon"):
        try:
            rings = [_ring(positions) for positions in polygon.iterfind(".//{*}posList")]
        except ValueError:
            raise damaged from None
        if not rings:
            raise damaged
        polygons.append({"type": "Polygon", "coordinates": rings})
    if not polygons:
        return np.zeros(grid.shape, bool)
    return rasterize(polygons, grid.shape, transform=grid.transform, dtype=np.uint8).astype(bool)
