"""The samples of ROIs that are being edited, without burning a shape or reading a pixel twice."""

from __future__ import annotations

import threading
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, NamedTuple, Protocol

import numpy as np
import shapely

from rsclass.base.legend import LandClass, Legend
from rsclass.base.runs import Runs
from rsclass.base.window import Window
from rsclass.rois.burning import burn, is_point
from rsclass.rois.features import geometry_array
from rsclass.samples.gathering import Found, gather_found, read_found
from rsclass.samples.labels import Labels, RoiKind
from rsclass.samples.samples import Samples
from rsclass.scenes.scene import Scene

if TYPE_CHECKING:
    from dask.delayed import Delayed

SPARE_BYTES = 16 * 2**20
"""What is kept of pixels that no ROI takes any more, for an undo."""
SPARE_SHAPES = 100

_NAME = "the drawing"


class DrawnRoi(Protocol):
    @property
    def class_id(self) -> int: ...

    @property
    def shape(self) -> shapely.Geometry: ...


class _Wanted(NamedTuple):
    tile: Window
    positions: np.ndarray


def _read_wanted(scene: Scene, wanted: _Wanted) -> Found:
    return read_found(scene, wanted.tile, wanted.positions)


def _inputs_of(scene: Scene, wanted: _Wanted) -> list[Delayed]:
    return scene.lazy_inputs(wanted.tile)


def _nothing_found(scene: Scene, count: int) -> Found:
    return Found(*scene.blank_pixels(count), cloudy=np.empty(count, bool))


def _read_places(scene: Scene, places: np.ndarray) -> Found:
    """Read rising flat positions of the scene, in one pass over the tiles that hold any."""
    rows, cols = scene.grid.window.rows_and_cols(places)
    groups = {}
    for tile in scene.tiles():
        first, last = np.searchsorted(rows, [tile.row, tile.bottom])
        own = first + np.flatnonzero(tile.holds(rows[first:last], cols[first:last]))
        if len(own):
            groups[tile] = own
    wanted = [_Wanted(tile, tile.positions_of(rows[own], cols[own])) for tile, own in groups.items()]
    parts = scene.runner.quiet().collect(partial(_read_wanted, scene), wanted, "Reading", partial(_inputs_of, scene))
    found = _nothing_found(scene, len(places))
    for own, part in zip(groups.values(), parts):
        for target, array in zip(found, part):
            target[..., own] = array
    return found


@dataclass(frozen=True, eq=False)
class _KnownPixels:
    """What was found at some rising flat positions of the scene."""

    places: np.ndarray
    found: Found

    def lacking(self, places: np.ndarray) -> np.ndarray:
        if not len(self.places):
            return places
        return places[self.places.take(np.searchsorted(self.places, places), mode="clip") != places]

    def with_more(self, places: np.ndarray, found: Found) -> _KnownPixels:
        slots = np.searchsorted(self.places, places)
        merged = Found(*(np.insert(old, slots, new, axis=-1) for old, new in zip(self.found, found)))
        return _KnownPixels(np.insert(self.places, slots, places), merged)

    def only(self, places: np.ndarray) -> _KnownPixels:
        slots = np.searchsorted(self.places, places)
        return _KnownPixels(places, Found(*(array.take(slots, axis=-1) for array in self.found)))

    @property
    def nbytes(self) -> int:
        return self.places.nbytes + sum(array.nbytes for array in self.found)


class LiveSamples:
    """Gives what `read_samples` would for shapes in pixel coordinates, and remembers its work. Any thread may call."""

    def __init__(self, scene: Scene) -> None:
        scene.require_complete()
        self.scene = scene
        self._lock = threading.Lock()
        self._burned: dict[bytes, Runs] = {}
        self._known = _KnownPixels(np.empty(0, np.int64), _nothing_found(scene, 0))

    def pixels_of(self, shape: shapely.Geometry) -> Runs:
        """The pixels of the scene that a shape takes, valid or not."""
        known = self._burned.get(shape.wkb)
        return self._burn(geometry_array([shape]))[0] if known is None else known

    def of(self, classes: Sequence[LandClass], rois: Sequence[DrawnRoi]) -> Samples:
        """The legend has every class, even one with no pixel. The samples' `roi` is the position in `rois`."""
        with self._lock:
            labels = self._labels(Legend.of(classes), rois)
            hits = labels.hits(self.scene.grid.window)
            found = self._found_at(hits.positions)
        return gather_found(self.scene, labels, hits, found)

    def _burn(self, shapes: np.ndarray) -> list[Runs]:
        runs = burn(shapes, np.arange(len(shapes)), "centre", self.scene.grid)
        order = np.argsort(runs.owners, kind="stable")
        ends = np.cumsum(np.bincount(runs.owners, minlength=len(shapes)))
        return [Runs.of(runs.rows[own], runs.starts[own], runs.stops[own]) for own in np.split(order, ends)[:-1]]

    def _runs_of(self, shapes: np.ndarray) -> list[Runs]:
        keys = shapely.to_wkb(shapes).tolist()
        new = {key: shape for key, shape in zip(keys, shapes) if key not in self._burned}
        burned = self._burned | dict(zip(new, self._burn(geometry_array(list(new.values())))))
        in_use = {key: burned[key] for key in keys}
        spare = [key for key in burned if key not in in_use][-SPARE_SHAPES:]
        self._burned = {key: burned[key] for key in spare} | in_use
        return [in_use[key] for key in keys]

    def _labels(self, legend: Legend, rois: Sequence[DrawnRoi]) -> Labels:
        shapes = geometry_array([roi.shape for roi in rois])
        of_rois = self._runs_of(shapes)
        run_counts = np.array([len(runs) for runs in of_rois], int)
        points = is_point(shapes)
        order = np.argsort(~points, kind="stable")  # as in `burn`, a point's claim on a pixel comes first
        owned = [replace(of_rois[roi], owners=np.full(run_counts[roi], roi, np.int32)) for roi in order.tolist()]
        positions = {id: position for position, id in enumerate(legend.ids)}
        return Labels(
            name=_NAME,
            grid=self.scene.grid,
            legend=legend,
            classes=np.array([positions[roi.class_id] for roi in rois], np.int16),
            kinds=np.where(points, RoiKind.POINT, RoiKind.POLYGON).astype(np.int8),
            numbers=np.arange(1, len(rois) + 1),
            sources=[_NAME] * len(rois),
            designs=[None] * len(rois),
            off_grid=run_counts == 0,
            runs=Runs.join(owned),
            masks=[],
            unlabelled=[],
            ids_given=True,
            class_fields=[],
            files=[],
            notes=[],
        )

    def _found_at(self, places: np.ndarray) -> Found:
        new = self._known.lacking(places)
        if len(new):
            self._known = self._known.with_more(new, _read_places(self.scene, new))
        in_use = self._known.only(places)
        if self._known.nbytes > in_use.nbytes + SPARE_BYTES:
            self._known = in_use
        return in_use.found
