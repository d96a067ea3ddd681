"""Named polygons, such as districts, placed on a map's grid."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator

import numpy as np
import shapely

from rsclass.base import limits
from rsclass.base.errors import InputError, counted, listing, require, suggestion
from rsclass.base.frozen import frozen
from rsclass.base.grid import Grid
from rsclass.base.sources import CrsSource, ShapeSource
from rsclass.io.files import decode
from rsclass.rois.columns import cell_text
from rsclass.rois.features import Features
from rsclass.rois.field_names import key
from rsclass.rois.options import RoiOptions
from rsclass.rois.placing import no_overlap, on_grid, place
from rsclass.rois.readers import files_of, is_raster, read_features
from rsclass.rois.scanlines import Outlines

_NAME_FIELDS = ("name", "zone", "zonename", "district", "districtname")
_SLIGHT_SHARE = 1e-3
"""A zone with less of its area off the map owes that to rounding."""


@frozen(eq=False, kw_only=True)
class Zones:
    """Zones in the order of their first features. `off_map` is the share of each that lies beyond the grid."""

    source: str
    field: str | None
    names: list[str]
    outlines: Outlines
    off_map: np.ndarray
    files: list[str]
    notes: list[str]


def named_field(layer: Features, wanted: str) -> str:
    matches = [name for name in layer.fields if key(name) == key(wanted)]
    if not matches:
        choices = f"Choose from: {listing(layer.fields, 30)}." if layer.fields else "Leave out `zone_field=`."
        raise InputError(f"{layer.source} has no field '{wanted}'.{suggestion(wanted, layer.fields)} {choices}")
    return wanted if wanted in matches else matches[0]


def _evident_field(layer: Features) -> str | None:
    """The one that is called a name, or else the only one of text, or the only one."""
    filled = [name for name, values in layer.fields.items() if any(map(cell_text, values))]
    textual = [name for name in filled if any(isinstance(value, str) for value in layer.fields[name])]
    candidates = [name for name in filled if key(name) in _NAME_FIELDS] or textual or filled
    if len(candidates) > 1:
        raise InputError(
            f"The zones of {layer.source} could be named by any of the fields {listing(filled, 30)}. "
            f"Choose one, as in `zone_field='{candidates[0]}'`."
        )
    return candidates[0] if candidates else None


def _name(value: object, layer: Features) -> str | None:
    if not isinstance(value, str):
        return cell_text(value)
    text = decode(value.encode("latin-1"), None, layer.source) if layer.has_raw_text else value
    return text.strip() or None


def feature_names(layer: Features, field: str | None) -> list[str | None]:
    if field is None:
        return [None] * len(layer.geometries)
    return [_name(value, layer) for value in layer.fields[field]]


def _naming_notes(source: str, names: list[str | None]) -> Iterator[str]:
    unnamed = names.count(None)
    if unnamed:
        yield f"In {source}, a polygon with no name is called by its place in the file: {counted(unnamed, 'polygon')}."
    shared = [name for name, count in Counter(names).items() if name and count > 1]
    if shared:
        yield f"In {source}, polygons that share a name are one zone: {listing(shared, 6)}."


def _off_map(shapes: np.ndarray, owners: np.ndarray, grid: Grid) -> np.ndarray:
    """A shape that has no area, or no place in the grid's CRS, counts only where its zone has no other."""
    frame = shapely.box(0, 0, grid.width, grid.height)
    whole = np.nan_to_num(shapely.area(shapes))
    inside = whole.copy()
    corners = shapely.bounds(shapes)
    crosses = (corners[:, :2] < 0).any(axis=1) | (corners[:, 2:] > (grid.width, grid.height)).any(axis=1)
    inside[crosses] = shapely.area(shapely.intersection(shapes[crosses], frame))
    of_zone = np.bincount(owners, whole)
    is_near = np.bincount(owners, on_grid(shapes, grid)) > 0
    shares_inside = np.divide(np.bincount(owners, inside), of_zone, out=is_near.astype(float), where=of_zone > 0)
    return np.where(shares_inside > 1 - _SLIGHT_SHARE, 0, 1 - shares_inside)


def _repaired(shapes: np.ndarray) -> np.ndarray:
    repaired = shapes.copy()
    is_broken = ~shapely.is_valid(shapes)
    repaired[is_broken] = shapely.make_valid(shapes[is_broken], method="structure", keep_collapsed=False)
    return repaired


def _require_polygons(layer: Features) -> None:
    others = np.flatnonzero(np.isin(shapely.get_dimensions(layer.geometries), (0, 1))) + 1
    require(
        not len(others),
        f"{layer.source} holds points or lines, which have no area: feature {listing(others, 6)}. "
        "Give only polygons as `zones=`.",
    )


def read_zones(
    source: ShapeSource, grid: Grid, *, field: str | None, roi_crs: CrsSource | None, encoding: str | None
) -> Zones:
    require(not is_raster(source), "`zones=` takes polygons, not a raster. Make polygons of it with `vectorize()`.")
    # Asking for "name" keeps the names of a KML file's placemarks.
    options = RoiOptions(
        class_field="name", roi_crs=roi_crs, encoding=encoding, target="map", labelled=False, is_area=True
    )
    layers = read_features(source, options)
    count = sum(len(layer.geometries) for layer in layers)
    title = listing(layer.source for layer in layers)
    require(count <= limits.ZONES, f"{title} has {count:,} features, more than the limit of {limits.ZONES:,} zones.")
    names: list[str | None] = []
    placed = []
    notes = []
    for layer in layers:
        _require_polygons(layer)
        used_field = _evident_field(layer) if field is None else named_field(layer, field)
        names += feature_names(layer, used_field)
        shapes, said = place(layer, grid, options)
        placed.append(shapes)
        notes += said
    shapes = _repaired(np.concatenate(placed))
    if not on_grid(shapes, grid).any():
        raise no_overlap(layers, grid, options)
    identities = [name or number for number, name in enumerate(names, 1)]
    positions = {identity: position for position, identity in enumerate(dict.fromkeys(identities))}
    owners = np.array([positions[identity] for identity in identities])
    return Zones(
        source=title,
        field=used_field,
        names=[identity if isinstance(identity, str) else f"polygon {identity}" for identity in positions],
        outlines=Outlines.of(shapes, owners),
        off_map=_off_map(shapes, owners, grid),
        files=files_of(source),
        notes=[*dict.fromkeys(notes), *_naming_notes(title, names)],
    )
