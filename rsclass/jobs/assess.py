"""A map against a reference, a tile at a time."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import partial
from typing import Any, Unpack

import numpy as np

from rsclass import limits
from rsclass.accuracy.matching import Matching, match
from rsclass.accuracy.mcnemar import mcnemar
from rsclass.errors import announce, require
from rsclass.grid import Window
from rsclass.jobs import pictures
from rsclass.jobs.design import DESIGNS, estimate, recorded_design
from rsclass.jobs.results import Assessment, ErrorPlaces, accuracy_data
from rsclass.labels import Labels, read_labels
from rsclass.maps import ClassMap, open_map
from rsclass.opening import RunOptions, open_scene
from rsclass.spatial.resample import resample


@dataclass
class _Tally:
    """What tiles add up to. `units` has the ROI, row, column, reference class and map classes of each unit."""

    matrices: list[np.ndarray]
    places: ErrorPlaces
    pairs: np.ndarray = field(default_factory=lambda: np.zeros(4, int))
    excluded: np.ndarray = field(default_factory=lambda: np.zeros(3, int))
    units: list[np.ndarray] = field(default_factory=list)
    trained_rois: list[np.ndarray] = field(default_factory=list)

    def add(self, _: Window, other: _Tally) -> None:
        for total, part in zip(
            [*self.matrices, self.places.tally, self.pairs, self.excluded],
            [*other.matrices, other.places.tally, other.pairs, other.excluded],
        ):
            total += part
        self.units += other.units
        self.trained_rois += other.trained_rois
        require(
            sum(part.shape[1] for part in self.units) <= limits.SAMPLE_POINTS,
            f"The reference has more than {limits.SAMPLE_POINTS:,} units, the limit for a sample. Leave out --design.",
        )


def _empty(maps: list[ClassMap], matchings: list[Matching]) -> _Tally:
    return _Tally([np.zeros((len(m.classes),) * 2, int) for m in matchings], ErrorPlaces.on(maps[0].grid))


def _values_at(class_map: ClassMap, first: ClassMap, tile: Window, positions: np.ndarray) -> np.ndarray:
    if class_map is first:
        return class_map.read_at(tile, positions)
    codes = class_map.legend.codes
    return resample(class_map.read, class_map.grid, first.grid, tile, codes[-1], codes.dtype).take(positions)


def _tally_tile(
    maps: list[ClassMap], labels: Labels, matchings: list[Matching], keep_units: bool, tile: Window
) -> _Tally:
    tally, hits, grid = _empty(maps, matchings), labels.hits(tile, every_point=True), maps[0].grid
    indexes = [m.legend.index(_values_at(m, maps[0], tile, hits.positions)) for m in maps]
    trained, valid = np.zeros(len(hits.positions), bool), np.ones(len(hits.positions), bool)
    for class_map, index in zip(maps, indexes):
        valid &= index <= len(class_map.legend)
        if class_map.footprint:
            trained |= class_map.footprint.covers(grid, tile, hits.positions)
    kept = valid & ~trained
    tally.excluded[:] = (np.count_nonzero(~valid), np.count_nonzero(valid & trained), len(np.unique(hits.disputed)))
    positions, rois, *indexes = (v if kept.all() else v[kept] for v in (hits.positions, hits.rois, *indexes))
    truth, right = labels.classes.take(rois), []
    every = 13 if len(positions) > 50_000 and len(maps) == 1 and not keep_units else 1  # enough for a picture
    for matching, index, matrix in zip(matchings, indexes, tally.matrices):
        shape = len(matching.of_map), len(matching.of_reference)
        pairs = index.astype(np.int32) * shape[1] + truth
        counts = np.bincount(pairs, minlength=shape[0] * shape[1]).reshape(shape)
        np.add.at(matrix, np.ix_(matching.of_map, matching.of_reference), counts)
        right.append((matching.of_map[:, None] == matching.of_reference).take(pairs[::every]))
    if len(maps) == 2:
        tally.pairs += np.bincount(2 * right[0] + right[1], minlength=4)
    rows, cols = np.divmod(positions[::every], tile.width)
    tally.places.add(rows + tile.row, cols + tile.col, right[0])
    if keep_units:
        tally.units.append(np.array([rois, rows + tile.row, cols + tile.col, truth, *indexes], np.int32))
        tally.trained_rois.append(hits.rois[valid & trained])
    return tally


def _nothing_to_test(labels: Labels, cause: str) -> str:
    return (
        f"No pixel of {labels.name} can be used: all {cause}. Give a separate reference on valid pixels; "
        "without one, 'classify' cross-validates."
    )


def read_reference(class_map: ClassMap, reference: Any, **options: Any) -> Labels:
    """Read a reference for `assess` ahead of time, so that a fault in it shows before a long run.

    The options are `class_field`, `encoding` and `roi_crs`; with `field_optional`, the reference may lack that field.
    """
    if isinstance(reference, Labels):
        return reference
    labels = read_labels(reference, class_map.grid, class_map.runner, target="map", **options)
    match(class_map.legend, labels.legend, labels.ids_given)
    if footprint := class_map.footprint:
        tiles = labels.touching(class_map.tiles())
        trained = (footprint.covers(class_map.grid, tile, labels.hits(tile, True).positions) for tile in tiles)
        require(not all(covered.all() for covered in trained), _nothing_to_test(labels, "trained the model"))
    return labels


def assess(
    class_map: Any,
    reference: Any,
    *,
    second: Any = None,
    design: str | None = None,
    scene: Any = None,
    class_field: str | None = None,
    encoding: str | None = None,
    roi_crs: Any = None,
    nodata: float | str | None = None,
    **run: Unpack[RunOptions],
) -> Assessment:
    """Measure a map, given as a `ClassMap`, file or DataArray, against reference ROIs, points or a raster.

    Points from `sample` give design-based estimates by themselves. For other probability samples, `design`
    is "stratified" (by the map's classes) or "random". `second` is another map, to compare by McNemar's
    test. `scene` adds its preview to the HTML report. The other options are those of `read_samples`.
    """
    require(design in (None, *DESIGNS), f"--design is stratified or random, not '{design}'.")
    options: dict[str, Any] = {"nodata": nodata, "encoding": encoding, **run}
    sources = [class_map] if second is None else [class_map, second]
    maps = [open_map(source, **options) for source in sources]
    labels = read_reference(maps[0], reference, class_field=class_field, encoding=encoding, roi_crs=roi_crs)
    first, matchings = maps[0], [match(m.legend, labels.legend, labels.ids_given) for m in maps]
    recorded = recorded_design(labels, design)
    tally = _empty(maps, matchings)
    job = partial(_tally_tile, maps, labels, matchings, bool(recorded or design))
    first.runner.stream(job, labels.touching(first.tiles(40 if labels.masks else 8)), tally.add, "Assessing")
    excluded = dict(zip(("nodata", "training", "overlap"), tally.excluded.tolist()))
    cause = "lie on nodata or are claimed by two classes" + ", or trained the model" * bool(excluded["training"])
    require(tally.matrices[0].any(), _nothing_to_test(labels, cause))
    excluded |= {"off_map": int(labels.off_grid.sum()), "unlabelled": len(labels.unlabelled)}
    notes = [*labels.notes, *(note for matching in matchings for note in matching.notes)]
    results = []
    for n, (one, matching, counts) in enumerate(zip(maps, matchings, tally.matrices)):
        result: dict[str, Any] = {
            "accuracy": accuracy_data(counts, matching.classes, "reference", excluded, reference=labels.name)
        }
        if recorded or design:
            units = np.concatenate(tally.units, axis=1)
            units = units[:, np.lexsort(units[2::-1])]
            trained = np.concatenate(tally.trained_rois)
            result["estimates"], said = estimate(
                one, first.grid, labels, matching, units[[0, 1, 2, 3, 4 + n]], trained, recorded or str(design)
            )
            notes += said
        results.append({key: value for key, value in result.items() if value})
    data = results[0]
    if len(maps) == 2:
        both_wrong, only_second, only_first, both_right = tally.pairs.tolist()
        names = [m.name for m in maps] if maps[0].name != maps[1].name else ["the first map", "the second map"]
        data["second"] = {"name": maps[1].name, **results[1]}
        data["mcnemar"] = {
            "maps": names,
            "both_right": both_right,
            "only_first": only_first,
            "only_second": only_second,
            "both_wrong": both_wrong,
            "clustered": bool((labels.kinds != "point").any()),
            **mcnemar(only_first, only_second),
        }
    data["notes"] = list(dict.fromkeys(notes))
    announce(data["notes"])
    data["run"] = {"map": first.name, "reference": labels.name, "design": design, "made_with": first.recipe}
    shown = first.scene if scene is None else open_scene(scene)
    files = [file for m in maps for file in m.files] + labels.files + list(shown.files if shown else ())
    return Assessment(
        f"Accuracy of {first.name}", data, [partial(pictures.of_map, first, shown, tally.places)], files, tally.places
    )
