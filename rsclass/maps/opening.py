"""Opening a class map with the user's choices."""

from __future__ import annotations

from collections import Counter
from dataclasses import replace

from rsclass.base.errors import announce, counted, require
from rsclass.base.footprint import Footprint
from rsclass.base.sources import MapSource
from rsclass.io.arrays import is_xarray
from rsclass.io.legends import Declared
from rsclass.io.records import find_record
from rsclass.maps.base import FOOTPRINT_KEY, ClassMap
from rsclass.maps.stored import StoredMap, count_values, declared_by, known_counts
from rsclass.scenes.nodata import means_none
from rsclass.scenes.single_band import nodata_of, single_band, with_label_nodata
from rsclass.tiling.runner import Runner, RunOptions
from rsclass.tiling.work import Progress

_HIGHEST_FILL = -99
"""A map's unnamed values from here down, such as -999, are fill. Nobody numbers a class so."""


class MapOptions(RunOptions, total=False):
    """The keyword options of `open_map`."""

    nodata: float | str | None
    encoding: str | None


def _possible_fill_notes(stored: StoredMap, found: Counter[int], declared: Declared) -> list[str]:
    if declared.own or nodata_of(stored.raster):
        return []
    return [
        f"{stored.name} declares no nodata, so its value {value} ({counted(found[value], 'pixel')}) is a class. "
        f"If it is fill, add `nodata={value}`."
        for value in stored.legend.ids
        if value <= 0 and value not in declared.names
    ]


def _training_record(source: object, stored: StoredMap, record_id: str) -> Footprint | None:
    if is_xarray(source) and FOOTPRINT_KEY in source.encoding:
        return source.encoding[FOOTPRINT_KEY]
    owner = stored.files[0] if stored.files else stored.name
    return find_record(owner, record_id)


def _open_raster(source: object, nodata: float | str | None, encoding: str | None, runner: Runner) -> StoredMap:
    def is_background(value: int) -> bool:
        return value <= _HIGHEST_FILL and not means_none(nodata)

    raster = with_label_nodata(single_band(source, runner), nodata)
    declared = declared_by(source, raster, encoding)
    found = known_counts(raster, declared) or count_values(raster)
    stored = StoredMap.of(raster, found, declared, is_background)
    provenance = stored.provenance.with_tags(declared.tags, stored.name)
    if provenance.record_id:
        provenance = replace(provenance, footprint=_training_record(source, stored, provenance.record_id))
    if nodata is None:
        provenance = provenance.extended(notes=_possible_fill_notes(stored, found, declared))
    announce(provenance.notes)
    return stored.with_provenance(provenance)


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
    """Open a class map from a file or a DataArray. Unless rsclass wrote it, it is read once to find its classes.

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
    runner = Runner(tile_size=tile_size, workers=workers, scheduler=scheduler, progress=progress)
    if not isinstance(source, ClassMap):
        return _open_raster(source, nodata, encoding, runner)
    require(nodata is None, f"The map {source.name} is already open. Give `nodata=` when opening it.")
    return source if runner.is_default else source.run_by(source.runner.changed_by(runner))
