"""The samples of ROIs that are being edited, without burning a shape or reading a pixel twice."""

from __future__ import annotations

import threading
from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, NamedTuple, Protocol

import numpy as np
import shapely

from rsclass.base.frozen import frozen
from rsclass.base.legend import LandClass, Legend
from rsclass.base.runs import Runs
from rsclass.base.window import Window
from rsclass.rois.burning import burn, is_point
from rsclass.rois.features import geometry_array
from rsclass.samples.gathering import samples_of
from rsclass.samples.labelled_pixels import Found, LabelledPixels, read_found
from rsclass.samples.labels import Hits, Labels, RoiKind
from rsclass.samples.samples import Samples
from rsclass.scenes.scene import Scene

if TYPE_CHECKING:
    from dask.delayed import Delayed

SPARE_BYTES = 16 * 2**20
"""What is kept of pixels that no ROI takes any more, for an undo."""
SPARE_SHAPES = 100

_STRIP_HEIGHT = 256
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
    found = _nothing_found(scene, len(places))
    if not len(places):
        return found
    rows, cols = scene.grid.window.rows_and_cols(places)
    groups = {}
    for tile in scene.tiles():
        first, last = np.searchsorted(rows, [tile.row, tile.bottom])
        own = first + np.flatnonzero(tile.holds(rows[first:last], cols[first:last]))
        if len(own):
            groups[tile] = own
    wanted = [_Wanted(tile, tile.positions_of(rows[own], cols[own])) for tile, own in groups.items()]
    parts = scene.runner.quiet().collect(partial(_read_wanted, scene), wanted, "Reading", partial(_inputs_of, scene))
    for own, part in zip(groups.values(), parts):
        for target, array in zip(found, part):
            target[..., own] = array
    return found


@frozen(eq=False)
class _KnownPixels:
    """What was found at some rising flat positions of a strip."""

    places: np.ndarray
    found: Found

    def lacking(self, places: np.ndarray) -> np.ndarray:
        if not len(self.places):
            return places
        return places[self.places.take(np.searchsorted(self.places, places), mode="clip") != places]

    def with_more(self, more: _KnownPixels) -> _KnownPixels:
        slots = np.searchsorted(self.places, more.places)
        merged = Found(*(np.insert(old, slots, new, axis=-1) for old, new in zip(self.found, more.found)))
        return _KnownPixels(np.insert(self.places, slots, more.places), merged)

    def only(self, places: np.ndarray) -> _KnownPixels:
        slots = np.searchsorted(self.places, places)
        return _KnownPixels(places, Found(*(array.take(slots, axis=-1) for array in self.found)))

    @property
    def nbytes(self) -> int:
        return self.places.nbytes + sum(array.nbytes for array in self.found)


class _Claims(NamedTuple):
    """The ROIs that reach a strip, and all that its labelled pixels depend on apart from those ROIs' numbers."""

    rois: np.ndarray
    signature: bytes

    @classmethod
    def of(cls, labels: Labels, window: Window) -> _Claims:
        runs = labels.runs.within(window)
        rois, ranks = np.unique(runs.owners, return_inverse=True)
        arrays = (runs.rows, runs.starts, runs.stops, ranks, labels.classes[runs.owners])
        return cls(rois, b"".join(array.tobytes() for array in arrays))


class _Strip:
    """Whole rows of the scene, as the last drawing left them. However many ROIs there are, an edit changes few."""

    def __init__(self, scene: Scene, window: Window) -> None:
        self.window = window
        self.known = _KnownPixels(np.empty(0, np.int64), _nothing_found(scene, 0))
        self.claims = _Claims(np.empty(0, np.int32), b"")
        nothing = self.known.places
        self.pixels = LabelledPixels.of(window, Hits(nothing, nothing, nothing, nothing), self.known.found)
        self._spare_bytes = SPARE_BYTES * window.height / scene.grid.height

    def renumber(self, claims: _Claims) -> None:
        """Follow the ROIs to their new positions in the drawing."""
        if not np.array_equal(claims.rois, self.claims.rois):
            new_rois = np.zeros(self.claims.rois.max() + 1, np.int32)
            new_rois[self.claims.rois] = claims.rois
            self.pixels = self.pixels.renumbered(new_rois)
            self.claims = claims

    def change(self, claims: _Claims, hits: Hits, new: _KnownPixels) -> None:
        known = self.known.with_more(new)
        in_use = known.only(hits.positions)
        self.known = in_use if known.nbytes > in_use.nbytes + self._spare_bytes else known
        self.pixels = LabelledPixels.of(self.window, hits, in_use.found)
        self.claims = claims


class LiveSamples:
    """Gives what `read_samples` would for shapes in pixel coordinates, and remembers its work. Any thread may call."""

    def __init__(self, scene: Scene) -> None:
        scene.require_complete()
        self.scene = scene
        self._lock = threading.Lock()
        self._burned: dict[bytes, Runs] = {}
        self._strips = [_Strip(scene, window) for window in scene.grid.window.split(_STRIP_HEIGHT, scene.grid.width)]

    def pixels_of(self, shape: shapely.Geometry) -> Runs:
        """The pixels of the scene that a shape takes, valid or not."""
        known = self._burned.get(shape.wkb)
        return self._burn(geometry_array([shape]))[0] if known is None else known

    def of(self, classes: Sequence[LandClass], rois: Sequence[DrawnRoi]) -> Samples:
        """The legend has every class, even one with no pixel. The samples' `roi` is the position in `rois`."""
        with self._lock:
            labels = self._labels(Legend.of(classes), rois)
            self._follow(labels)
            pixels = LabelledPixels.join([strip.pixels for strip in self._strips])
        return samples_of(self.scene, labels, pixels)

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
        runs = Runs.join([of_rois[roi] for roi in order.tolist()], owners=np.repeat(order, run_counts[order]))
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
            runs=runs,
            masks=[],
            unlabelled=[],
            ids_given=True,
            class_fields=[],
            files=[],
            notes=[],
        )

    def _follow(self, labels: Labels) -> None:
        changed = {}
        for strip in self._strips:
            claims = _Claims.of(labels, strip.window)
            if claims.signature == strip.claims.signature:
                strip.renumber(claims)
            else:
                changed[strip] = claims
        if changed:
            self._change(changed, labels)

    def _change(self, changed: dict[_Strip, _Claims], labels: Labels) -> None:
        """Read what all these strips lack in one pass."""
        hits = {strip: labels.hits(strip.window) for strip in changed}
        lacking = {strip: strip.known.lacking(hits[strip].positions) for strip in changed}
        places = [positions + strip.window.row * strip.window.width for strip, positions in lacking.items()]
        found = _read_places(self.scene, np.concatenate(places))
        first = 0
        for strip, positions in lacking.items():
            own = Found(*(array[..., first : first + len(positions)] for array in found))
            strip.change(changed[strip], hits[strip], _KnownPixels(positions, own))
            first += len(positions)
