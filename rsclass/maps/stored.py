"""Maps and masks that already exist, in a file or an array."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Callable, Collection
from functools import partial
from typing import Any

import numpy as np

from rsclass.base import limits
from rsclass.base.errors import InputError, announce, counted, listing, require
from rsclass.base.footprint import Footprint
from rsclass.base.grid import Window
from rsclass.base.legend import LandClass, Legend, name_key
from rsclass.base.sources import MapSource, PathLike
from rsclass.io.arrays import is_xarray
from rsclass.io.geotiff import LEGEND_TAG, RECORD_TAG
from rsclass.io.legends import Declared, legend_from_tag, read_declared
from rsclass.io.raster import RasterFile
from rsclass.io.records import find_record
from rsclass.kernels.spatial import value_counts
from rsclass.maps.base import FOOTPRINT_KEY, RECIPE_TAG, ClassMap
from rsclass.scenes.scene import Scene
from rsclass.scenes.single_band import means_none, single_band, with_label_nodata
from rsclass.tiling.runner import Progress, Runner, RunOptions

_FORMAT_1_RECORD_TAG = "RSCLASS_TRAINING"
_UNCLASSIFIED_NAMES = ("unclassified", "unlabelled", "unlabeled")
_BACKGROUND_NAMES = ("background", "nodata", "no data", "masked pixels")
_HIGHEST_FILL = -99
"""A map's unnamed values from here down, such as -999, are fill. Nobody numbers a class so."""


def _require_few(values: Collection[float], name: str) -> None:
    require(
        len(values) <= limits.CLASSES + 2,
        f"{name} has more than {limits.CLASSES} different values, the limit for classes. "
        "It looks like an image or an elevation model; give a raster of class ids.",
    )


def _count_tile(raster: Scene, tile: Window) -> dict[float, int]:
    values, valid = raster.read(tile)
    found = value_counts(values[0] if valid.all() else values[0][valid])
    _require_few(found, raster.name)
    return found


def count_values(raster: Scene) -> Counter[int]:
    """The pixels of each valid value of a raster of labels."""
    found: Counter[float] = Counter()
    job = partial(_count_tile, raster)
    raster.runner.stream(job, raster.tiles(8), lambda _, part: found.update(part), "Reading classes")
    _require_few(found, raster.name)
    if odd := next((value for value in found if value != int(value)), None):
        raise InputError(
            f"{raster.name} holds fractions such as {odd:.6g}, not class ids. Resample masks by nearest neighbour."
        )
    return Counter({int(value): pixels for value, pixels in found.items()})


class StoredMap(ClassMap):
    """A raster read as classes. Its `unclassified` values become that code, and other non-classes nodata."""

    def __init__(self, raster: Scene, legend: Legend, unclassified: list[int], background: list[int]) -> None:
        self.raster = raster
        self.legend = legend
        self.name = raster.name
        self.grid = raster.grid
        self.files = raster.files
        self.runner = raster.runner
        self.blocks = raster.product.blocks
        self._unclassified = unclassified
        self._background = background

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
        stored.grid = original.grid
        stored.files += original.files
        stored._counts = original.counts
        for name in ("footprint", "record_id", "scene", "model", "recipe", "notes"):
            setattr(stored, name, getattr(original, name))
        return stored

    @classmethod
    def of(
        cls, raster: Scene, found: Counter[int], declared: Declared, is_background: Callable[[int], bool]
    ) -> StoredMap:
        """Sort the values `found` into classes and the rest. `is_background` judges those that have no name."""
        own = declared.own
        names = declared.names
        if own:
            names = {own.nodata: "nodata"} | {entry.id: entry.name for entry in own.with_unclassified()}
        classes = list(own or ())
        unclassified = []
        background = []
        for value in sorted(found.keys() - {entry.id for entry in classes}):
            name = name_key(names.get(value, ""))
            if name in _UNCLASSIFIED_NAMES:
                unclassified.append(value)
            elif name in _BACKGROUND_NAMES or (not name and is_background(value)):
                background.append(value)
            else:
                classes.append(LandClass(value, names.get(value, str(value)), declared.colors.get(value, "")))
        require(classes, f"{raster.name} has no class here: all its pixels are background or nodata.")
        named = own.named if own else any(entry.id in names for entry in classes)
        stored = cls(raster, Legend.of(classes, named, raster.name), unclassified, background)
        counts = [found[id] for id in stored.legend.ids] + [sum(found[value] for value in unclassified)]
        stored._counts = np.array([*counts, stored.grid.width * stored.grid.height - sum(counts)])
        if negative := [value for value in background if value < 0]:
            pixels = counted(sum(found[value] for value in negative), "pixel")
            stored.notes = [
                f"In {raster.name}, the value {listing(negative)} ({pixels}) is taken as background, not as a class."
            ]
        return stored


def declared_by(source: Any, raster: Scene, encoding: str | None) -> Declared:
    if is_xarray(source):
        tags = (_FORMAT_1_RECORD_TAG, RECORD_TAG, RECIPE_TAG)
        private = {tag: source.attrs[tag] for tag in tags if tag in source.attrs}
        return Declared(own=legend_from_tag(source.attrs.get(LEGEND_TAG), raster.name), private=private)
    file = raster.stored[0].source
    return read_declared(file.path, encoding) if isinstance(file, RasterFile) else Declared()


def _read_history(stored: StoredMap, source: Any, tags: dict[str, str]) -> None:
    """Give a map the recipe and the training record that its tags lead to."""
    try:
        stored.recipe = dict(json.loads(tags.get(RECIPE_TAG, "{}"))) or None
        require(isinstance((stored.recipe or {}).get("filters", []), list), "its filters are not a list")
        if _FORMAT_1_RECORD_TAG in tags:
            stored.footprint = Footprint.from_json(json.loads(tags[_FORMAT_1_RECORD_TAG]))
    except (ValueError, LookupError, TypeError, ArithmeticError) as error:
        raise InputError(f"The record of how {stored.name} was made is damaged. Make the map again.") from error
    if RECORD_TAG in tags:
        stored.record_id = str(tags[RECORD_TAG])
        in_memory = source.encoding.get(FOOTPRINT_KEY) if is_xarray(source) else None
        stored.footprint = in_memory or find_record(next(iter(stored.files), stored.name), stored.record_id)


def _possible_fill_notes(stored: StoredMap, found: Counter[int], declared: Declared) -> list[str]:
    if declared.own or stored.raster.stored[0].nodata:
        return []
    return [
        f"{stored.name} declares no nodata, so its value {value} ({counted(found[value], 'pixel')}) is a class. "
        f"If it is fill, add `nodata={value}`."
        for value in stored.legend.ids
        if value <= 0 and value not in declared.names
    ]


class MapOptions(RunOptions, total=False):
    nodata: float | str | None
    encoding: str | None


def open_map(
    source: MapSource,
    *,
    nodata: float | str | None = None,
    encoding: str | None = None,
    tile_size: int | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: Progress | None = None,
) -> ClassMap:
    """Open a class map from a file or a DataArray, reading it once to find its classes.

    Parameters
    ----------
    source
        A raster of class ids, or a `ClassMap`. Every value is a class, 0 too, unless the file declares it nodata.
    nodata
        Another value to take as nodata, or "none" to override the file's.
    encoding
        The encoding of text that declares none, such as "gbk".
    tile_size, workers, scheduler, progress
        How the work is run, as in `open_scene`. None of them changes a result.

    Examples
    --------
    >>> rsclass.open_map("training_rois/olinda_training_mask.tif").legend.names
    ['water', 'forest', 'grass', 'urban', 'sand']
    """
    runner = Runner(tile_size, workers, scheduler, progress)
    if isinstance(source, ClassMap):
        require(nodata is None, f"The map {source.name} is already open. Give `nodata=` when opening it.")
        return source if runner.is_default else source.run_by(source.runner.changed_by(runner))
    raster = with_label_nodata(single_band(source, runner), nodata)
    declared = declared_by(source, raster, encoding)
    found = count_values(raster)
    stored = StoredMap.of(raster, found, declared, lambda value: value <= _HIGHEST_FILL and not means_none(nodata))
    if nodata is None:
        stored.notes = [*stored.notes, *_possible_fill_notes(stored, found, declared)]
    _read_history(stored, source, declared.private)
    announce(stored.notes)
    return stored
