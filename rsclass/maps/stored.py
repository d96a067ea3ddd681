"""Maps and masks that already exist, in a file or an array."""

from __future__ import annotations

import json
import zlib
from collections import Counter
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from rsclass import limits
from rsclass.errors import InputError, announce, counted, listing, require
from rsclass.footprint import Footprint
from rsclass.grid import Grid, Window
from rsclass.io.arrays import is_xarray
from rsclass.io.files import PathLike
from rsclass.io.geotiff import LEGEND_TAG
from rsclass.io.legends import Declared, legend_from_tag, read_declared
from rsclass.io.raster import RasterFile
from rsclass.io.scenes import describe
from rsclass.kernels.spatial import value_counts
from rsclass.legend import LandClass, Legend, name_key
from rsclass.maps.base import FOOTPRINT_TAG, RECIPE_TAG, ClassMap
from rsclass.pipeline import Runner
from rsclass.scene import Scene
from rsclass.spatial.resample import reach

_UNCLASSIFIED_NAMES = ("unclassified", "unlabelled", "unlabeled")
_BACKGROUND_NAMES = ("background", "nodata", "no data", "masked pixels")


def _require_few(values: Any, name: str) -> None:
    require(
        len(values) <= limits.CLASSES + 2,
        f"{name} has more than {limits.CLASSES} different values, the limit for classes. "
        "It looks like an image or an elevation model; give a raster of class ids.",
    )


def _scan(raster: Scene, tile: Window) -> dict[float, int]:
    values, valid = raster.read(tile)
    found = value_counts(values[0] if valid.all() else values[0][valid])
    _require_few(found, raster.name)
    return found


def single_band(source: Any, runner: Runner, onto: Grid | None = None) -> Scene:
    """Open a raster of labels; with `onto`, only the part that this grid needs."""
    product = describe(source)
    require(
        len(product.bands) == 1,
        f"{product.name} has {len(product.bands)} bands, but a map or mask has one. Check the order of the files.",
    )
    grid, extent = product.grid, product.grid.window
    if onto and not (grid.georeferenced and onto.georeferenced):
        place = onto.drawn_on(grid.width, grid.height)
        if place is None:
            raise InputError(
                f"{product.name} has {grid.width} × {grid.height} pixels and the scene {onto.width} × {onto.height}. "
                "Without georeferencing on both, their sizes must be equal."
            )
        product = replace(product, grid=(grid := onto.cut(place)))
    if onto:
        extent = reach(grid, onto)
        require(
            extent.width and extent.height,
            f"{product.name} does not overlap the scene: it covers {grid.extent}, and the scene {onto.extent}.",
        )
    return Scene(product, (0,), extent, guess_fill=False, runner=runner)


class StoredMap(ClassMap):
    """A raster read as classes. Its `unclassified` values become that code, and other non-classes nodata."""

    def __init__(self, raster: Scene, legend: Legend, unclassified: list[int], background: list[int]) -> None:
        self.raster, self.legend, self._unclassified, self._background = (raster, legend, unclassified, background)
        self.name, self.grid, self.files = raster.name, raster.grid, raster.files
        self.runner, self.blocks = raster.runner, raster.product.blocks
        self.zeros_dropped = 0

    def read(self, window: Window) -> np.ndarray:
        (values,), valid = self.raster.read(window)
        for value in self._background:
            valid &= values != value
        with np.errstate(invalid="ignore"):
            codes = values.astype(self.legend.codes.dtype)
        for value in self._unclassified:
            np.copyto(codes, self.legend.codes[-2], where=values == value)
        np.copyto(codes, self.legend.codes[-1], where=~valid)
        return codes

    @classmethod
    def just_written(cls, path: PathLike, original: ClassMap) -> StoredMap:
        stored = cls(single_band(path, original.runner), original.legend, [], [])
        stored.grid, stored.files, stored._counts = (original.grid, stored.files + original.files, original.counts)
        for name in ("footprint", "scene", "model", "recipe", "notes"):
            setattr(stored, name, getattr(original, name))
        return stored

    @classmethod
    def scanned(cls, raster: Scene, declared: Declared, zero_is_class: bool) -> StoredMap:
        """Find the classes by reading every tile. 0 and negative values are classes only if named."""
        found: Counter[float] = Counter()
        raster.runner.stream(
            partial(_scan, raster), raster.tiles(8), lambda _, part: found.update(part), "Reading classes"
        )
        _require_few(found, raster.name)
        if odd := next((value for value in found if value != int(value)), None):
            raise InputError(
                f"{raster.name} holds fractions such as {odd:.6g}, not class ids. Resample masks by nearest neighbour."
            )
        present, own, names = sorted(map(int, found)), declared.own, declared.names
        if own:
            names = {own.nodata: "nodata"} | {entry.id: entry.name for entry in own.with_unclassified()}
        classes, unclassified, background, notes = list(own or ()), [], [], []
        for value in (value for value in present if not own or value not in own.ids):
            name = name_key(names.get(value, ""))
            if name in _UNCLASSIFIED_NAMES:
                unclassified.append(value)
            elif name in _BACKGROUND_NAMES or (not name and (value < 0 or (value == 0 and not zero_is_class))):
                background.append(value)
            else:
                classes.append(LandClass(value, names.get(value, str(value)), declared.colors.get(value, "")))
        if negative := [value for value in background if value < 0]:
            pixels = counted(sum(found[value] for value in negative), "pixel")
            notes.append(
                f"In {raster.name}, the value {listing(negative)} ({pixels}) is taken as background, not as a class."
            )
        require(classes, f"{raster.name} has no class here: all its pixels are 0 or nodata.")
        named = own.named if own else any(entry.id in names for entry in classes)
        stored = cls(raster, Legend.of(classes, named, raster.name), unclassified, background)
        counts = [found[id] for id in stored.legend.ids] + [sum(found[value] for value in unclassified)]
        stored._counts = np.array([*counts, stored.grid.width * stored.grid.height - sum(counts)])
        stored.zeros_dropped = found[0] if 0 in background and 0 not in names else 0
        stored.notes = notes
        try:
            if tag := declared.private.get(FOOTPRINT_TAG):
                stored.footprint = Footprint.from_json(json.loads(tag))
            stored.recipe = json.loads(declared.private.get(RECIPE_TAG, "null"))
        except (ValueError, KeyError, TypeError, zlib.error) as error:
            raise InputError(
                f"The record of training pixels inside {raster.name} is damaged. Make the map again."
            ) from error
        return stored


def declared_by(source: Any, raster: Scene, encoding: str | None) -> Declared:
    if is_xarray(source):
        private = {tag: source.attrs[tag] for tag in (FOOTPRINT_TAG, RECIPE_TAG) if tag in source.attrs}
        return Declared(own=legend_from_tag(source.attrs.get(LEGEND_TAG), raster.name), private=private)
    file = raster.stored[0].source
    return read_declared(file.path, encoding) if isinstance(file, RasterFile) else Declared()


def open_map(source: Any, *, nodata: float | str | None = None, encoding: str | None = None, **run: Any) -> ClassMap:
    """Open a class map from a file or a DataArray, reading it once to find its classes.

    Where a map declares no nodata, 0 is fill; `nodata` names another value, or "none".
    `run` takes `tile_size`, `workers` and `scheduler`.
    """
    if isinstance(source, ClassMap):
        return source
    raster = single_band(source, Runner(**run)).with_nodata(nodata)
    zero_is_class = nodata is not None or bool(raster.stored[0].nodata)
    stored = StoredMap.scanned(replace(raster, guess_fill=False), declared_by(source, raster, encoding), zero_is_class)
    announce(stored.notes)
    return stored
