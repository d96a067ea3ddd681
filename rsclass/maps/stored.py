"""Maps and masks that already exist, in a file or an array."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from rsclass.base import limits
from rsclass.base.errors import InputError, counted, listing, require
from rsclass.base.legend import LandClass, Legend, name_key
from rsclass.base.sources import PathLike
from rsclass.base.window import View, Window
from rsclass.io.arrays import is_xarray
from rsclass.io.legends import Declared, read_declared
from rsclass.io.map_tags import LEGEND_TAG, legend_from_tag
from rsclass.io.painted import Painted
from rsclass.io.raster_source import RasterFile
from rsclass.io.stored_counts import read_counts
from rsclass.kernels.spatial import value_counts
from rsclass.maps.base import ClassMap
from rsclass.maps.provenance import Provenance
from rsclass.scenes.scene import Scene
from rsclass.scenes.single_band import nodata_of, single_band

if TYPE_CHECKING:
    from dask.delayed import Delayed

_UNCLASSIFIED_NAMES = ("unclassified", "unlabelled", "unlabeled")
_BACKGROUND_NAMES = ("background", "nodata", "no data", "masked pixels")
_COUNTING_BYTES = 8


def _require_few(values: Collection[float], name: str) -> None:
    most = limits.CLASSES + len(["Unclassified", "background"])
    require(
        len(values) <= most,
        f"{name} has more than {limits.CLASSES} different values, the limit for classes. "
        "It looks like an image or an elevation model; give a raster of class ids.",
    )


def _count_tile(raster: Scene, tile: Window) -> dict[float, int]:
    (values,), valid = raster.read(tile)
    found = value_counts(values if valid.all() else values[valid])
    _require_few(found, raster.name)
    return found


def count_values(raster: Scene) -> Counter[int]:
    """The pixels of each valid value of a raster of class ids."""
    found: Counter[float] = Counter()
    for part in raster.collect(partial(_count_tile, raster), raster.tiles(_COUNTING_BYTES), "Reading classes"):
        found.update(part)
    _require_few(found, raster.name)
    fractions = [value for value in found if value != int(value)]
    if fractions:
        raise InputError(
            f"{raster.name} holds fractions such as {fractions[0]:.6g}, not class ids. "
            "Resample masks by nearest neighbour."
        )
    return Counter({int(value): pixels for value, pixels in found.items()})


def declared_by(source: object, raster: Scene, encoding: str | None) -> Declared:
    """What the file or array that `raster` was opened from says of its classes."""
    if is_xarray(source):
        return Declared(own=legend_from_tag(source.attrs.get(LEGEND_TAG), raster.name), tags=source.attrs)
    file = raster.stored_bands[0].channel.source
    if isinstance(file, Painted):
        return Declared(names={0: "background"} | file.names, colors=file.names)
    return read_declared(file.path, encoding) if isinstance(file, RasterFile) else Declared()


def known_counts(raster: Scene, declared: Declared) -> Counter[int] | None:
    """What `count_values` would find, for a map that is read just as rsclass wrote it."""
    file = raster.stored_bands[0].channel.source
    if not (declared.own and isinstance(file, RasterFile) and nodata_of(raster) == (declared.own.nodata,)):
        return None
    has_mask = any(name.lower().endswith(".msk") for name in raster.files)
    return None if has_mask else read_counts(file.path, declared.tags)


def _names_of_values(declared: Declared) -> dict[int, str]:
    own = declared.own
    if own is None:
        return declared.names
    return {own.nodata: "nodata"} | {entry.id: entry.name for entry in own.with_unclassified()}


def _background_notes(name: str, background: list[int], found: Counter[int]) -> list[str]:
    negative = [value for value in background if value < 0]
    if not negative:
        return []
    pixels = counted(sum(found[value] for value in negative), "pixel")
    return [f"In {name}, the value {listing(negative)} ({pixels}) is taken as background, not as a class."]


class StoredMap(ClassMap):
    """A raster read as classes. Its `unclassified` values become that code, and its `background` values nodata."""

    def __init__(
        self, raster: Scene, provenance: Provenance, *, unclassified: Sequence[int] = (), background: Sequence[int] = ()
    ) -> None:
        super().__init__(
            name=raster.name, grid=raster.grid, blocks=raster.blocks, runner=raster.runner, provenance=provenance
        )
        self.raster = raster
        self._unclassified = unclassified
        self._background = background

    @classmethod
    def just_written(cls, path: PathLike, original: ClassMap) -> StoredMap:
        raster = single_band(path, original.runner)
        stored = cls(raster, replace(original.provenance, notes=original.notes, files=(*raster.files, *original.files)))
        stored.grid = original.grid  # which knows more than a file keeps, such as what it was cut from
        stored._counts = np.asarray(original.counts)
        stored._square_metres = original._square_metres
        return stored

    @classmethod
    def of(
        cls, raster: Scene, found: Counter[int], declared: Declared, is_background: Callable[[int], bool]
    ) -> StoredMap:
        """Sort the values `found` into classes and the rest. `is_background` judges those that have no name."""
        names = _names_of_values(declared)
        classes = list(declared.own or ())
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
        named = declared.own.named if declared.own else any(entry.id in names for entry in classes)
        legend = Legend.of(classes, named, raster.name)
        notes = tuple(_background_notes(raster.name, background, found))
        provenance = Provenance(legend=legend, notes=notes, files=raster.files)
        stored = cls(raster, provenance, unclassified=unclassified, background=background)
        mapped = [*(found[id] for id in legend.ids), sum(found[value] for value in unclassified)]
        stored._counts = np.array([*mapped, raster.grid.window.size - sum(mapped)])
        return stored

    def lazy_inputs(self, window: Window) -> list[Delayed]:
        return self.raster.lazy_inputs(window)

    def _read(self, view: View) -> np.ndarray:
        legend = self.legend
        (values,), valid = self.raster.read(view.window, step=view.step)
        for value in self._background:
            valid &= values != value
        with np.errstate(invalid="ignore"):
            codes = values.astype(legend.code_dtype)
        for value in self._unclassified:
            np.copyto(codes, legend.unclassified, where=values == value)
        np.copyto(codes, legend.nodata, where=~valid)
        return codes
