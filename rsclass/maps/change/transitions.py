"""A map of what each pixel turned from and into."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, Self

import numpy as np

from rsclass.base import limits
from rsclass.base.errors import require
from rsclass.base.footprint import Footprint
from rsclass.base.frozen import frozen
from rsclass.base.legend import Legend
from rsclass.base.sources import PathLike
from rsclass.base.window import View, Window
from rsclass.maps.base import ClassMap, TileToWrite
from rsclass.maps.change.classes import Transition
from rsclass.maps.change.overlay import CHANGED, HIDDEN, UNCHANGED, CellCounts, CellTotals, Overlay, transition_table
from rsclass.maps.provenance import Provenance
from rsclass.scenes.resampled import resampling_notes
from rsclass.tiling.runner import Runner

if TYPE_CHECKING:
    from dask.delayed import Delayed


@frozen(eq=False)
class _CountedTile(TileToWrite):
    cell_counts: CellCounts


def _occurring(overlay: Overlay, totals: CellTotals) -> set[Transition]:
    found = {Transition(*pair) for pair in np.argwhere(transition_table(totals.pixels)).tolist()}
    require(found, _nothing_shared(overlay))
    require(
        len(found) <= limits.CLASSES,
        f"{overlay.before.name} and {overlay.after.name} have {len(found):,} different transitions, more than the "
        f"limit of {limits.CLASSES} classes. Merge their classes with `recode()` first.",
    )
    return found


def _nothing_shared(overlay: Overlay) -> str:
    return f"No pixel has a class in both {overlay.before.name} and {overlay.after.name}. Check what they cover."


def _codes_of_cells(overlay: Overlay, transitions: set[Transition], legend: Legend) -> np.ndarray:
    shared = overlay.shared
    codes = np.full(overlay.shape, legend.unclassified, legend.code_dtype)
    for transition in transitions:
        codes[CHANGED, transition.before, transition.after] = shared.id_of(transition)
        if transition.before == transition.after:
            codes[UNCHANGED, transition.before, : len(shared)] = shared.id_of(transition)
    codes[HIDDEN] = codes[:, -1] = codes[:, :, -1] = legend.nodata
    return codes


def _placing_notes(overlay: Overlay) -> list[str]:
    before = overlay.before
    after = overlay.after
    for other in overlay.maps[1:]:
        require(
            (before.grid.georeferenced and other.grid.georeferenced) or before.grid.coincides_with(other.grid),
            f"{before.name} and {other.name} cannot be laid over each other. Both must be georeferenced, or else "
            "neither, and of one size.",
        )
        require(
            not before.grid.reach(other.grid).is_empty,
            f"{other.name} does not overlap {before.name}: it covers {other.grid.extent}, and that "
            f"{before.grid.extent}.",
        )
    notes = resampling_notes(after.name, after.grid, before.grid)
    if bool(before.grid.crs) != bool(after.grid.crs):
        notes.append(f"Only one of {before.name} and {after.name} has a CRS, and the other is taken to share it.")
    if after.grid.reach(before.grid) != after.grid.window:
        notes.append(f"{after.name} reaches beyond {before.name}. That part is in neither the map nor its tables.")
    return notes


def _provenance(overlay: Overlay, legend: Legend, notes: list[str]) -> Provenance:
    """The training pixels are those of both dates."""
    recipe = {
        "before": overlay.before.name,
        "after": overlay.after.name,
        **overlay.shared.dates.to_json(),
        **(overlay.images.provenance.recipe["change"] if overlay.images else {}),
    }
    dates = [overlay.before.provenance, overlay.after.provenance]
    notes = notes + [
        f"The training record of {class_map.name} was not found. Give its training ROIs to `assess()`, as `training=`."
        for class_map in (overlay.before, overlay.after)
        if class_map.provenance.record_id and not class_map.provenance.footprint
    ]
    footprints = [date.footprint for date in dates if date.footprint]
    return Provenance(
        legend=legend,
        recipe={"change": recipe},
        notes=tuple(dict.fromkeys([*notes, *(note for class_map in overlay.maps for note in class_map.notes)])),
        footprint=Footprint.union(footprints, overlay.before.grid) if footprints else None,
        files=tuple(file for class_map in overlay.maps for file in class_map.files),
    )


class TransitionMap(ClassMap):
    """From-to classes on the earlier map's grid. Writing it counts its `totals` too."""

    def __init__(self, overlay: Overlay) -> None:
        before = overlay.before
        notes = [*overlay.shared.notes, *_placing_notes(overlay)]
        transitions = overlay.shared.possible()
        self._totals: CellTotals | None = None
        if len(transitions) > limits.CLASSES:
            self._totals = overlay.count_all()
            transitions = _occurring(overlay, self._totals)
        legend = overlay.shared.legend_of(transitions)
        super().__init__(
            name=f"the change from {before.name} to {overlay.after.name}",
            grid=before.grid,
            blocks=before.blocks,
            runner=before.runner,
            provenance=_provenance(overlay, legend, notes),
        )
        self.overlay = overlay
        self._codes = _codes_of_cells(overlay, transitions, legend)

    @property
    def totals(self) -> CellTotals:
        if self._totals is None:
            self._totals = self.overlay.count_all()
        require(transition_table(self._totals.pixels).any(), _nothing_shared(self.overlay))
        return self._totals

    def lazy_inputs(self, window: Window) -> list[Delayed]:
        return self.overlay.lazy_inputs(window)

    def run_by(self, runner: Runner) -> Self:
        changed = super().run_by(runner)
        overlay = self.overlay
        changed.overlay = replace(
            overlay,
            before=overlay.before.run_by(runner),
            after=overlay.after.run_by(runner),
            images=overlay.images and overlay.images.run_by(runner),
        )
        return changed

    def tiles(self, extra_bytes: int = 0) -> list[Window]:
        return self.overlay.tiles(extra_bytes)

    def _read(self, view: View) -> np.ndarray:
        return self._codes.take(self.overlay.cells(view))

    def _tile_to_write(self, tile: Window) -> TileToWrite:
        cells = self.overlay.cells(View(tile))
        counted = self.overlay.count(cells, tile)
        counts = np.zeros(len(self.legend.codes), np.int64)
        np.add.at(counts, self.legend.positions(self._codes.take(counted.cells)), counted.pixels)
        return _CountedTile([self._codes.take(cells)], counts, counted)

    def write(self, path: PathLike, *, overwrite: bool = False, cog: bool = False) -> ClassMap:
        totals = CellTotals(self.overlay)

        def add_up(tile: TileToWrite) -> None:
            assert isinstance(tile, _CountedTile)
            totals.add(tile.cell_counts)

        written = self._write(
            path, self._tile_to_write, self.tiles(), others=[], overwrite=overwrite, cog=cog, watch=add_up
        )
        self._totals = totals
        return written

    def _check_before_keeping(self) -> None:
        require(self.counts[: len(self.legend)].any(), _nothing_shared(self.overlay))
