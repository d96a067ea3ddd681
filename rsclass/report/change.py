"""What changed between two maps, or two scenes."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np

from rsclass.base.errors import listing
from rsclass.base.frozen import frozen
from rsclass.base.transitions import transition_name
from rsclass.maps.change.images import Detection
from rsclass.maps.change.overlay import HIDDEN, UNCHANGED, transition_table
from rsclass.maps.change.transitions import TransitionMap
from rsclass.report.classes import ListedClass
from rsclass.report.map_areas import MapAreas
from rsclass.report.matrices import shaded
from rsclass.report.result import Json, Result
from rsclass.report.tables import Cell, Section, facts, number, words

_TRANSITIONS_NAMED = 3
_WIDEST_BRIEF_TABLE = 6
_MUCH_UNSEEN = 0.01
_WEAK_CORRELATION = 0.7
_FOR_AN_INTERVAL = "For an area with an interval, draw points with `sample()`, label them, and run `assess()`."
_THRESHOLD_SOURCES = {
    "otsu": "by Otsu's method",
    "noise": "the level of noise, as no group of changed pixels stands out",
    "cap": "the highest that is chosen unasked",
    "given": "as given",
}
_UNSEEN_LABELS = {
    "before": "Nodata in the earlier map only",
    "after": "Nodata in the later map only",
    "scenes": "Cloud or nodata in a scene",
    "unclassified": "Unclassified at either date",
    "both": "Nodata in both maps",
}


@frozen
class _Unit:
    """Hectares, or pixels for a map without a CRS."""

    is_hectares: bool

    @property
    def name(self) -> str:
        return "hectares" if self.is_hectares else "pixels"

    @property
    def _form(self) -> str:
        return ",.1f" if self.is_hectares else ",.0f"

    def cell(self, size: float, sign: str = "") -> Cell:
        return number(size, sign + self._form)

    def text(self, size: float) -> str:
        return f"{size:{self._form}} {'ha' if self.is_hectares else 'pixels'}"


def _unseen(by_cell: np.ndarray) -> dict[str, float]:
    """The pixels that are in no transition, each under one cause."""
    in_both_maps = by_cell[:, :-1, :-1]
    clear = np.delete(in_both_maps, HIDDEN, axis=0)
    return {
        "before": by_cell[:, -1, :-1].sum(),
        "after": by_cell[:, :-1, -1].sum(),
        "scenes": in_both_maps[HIDDEN].sum(),
        "unclassified": clear[:, -1].sum() + clear[:, :-1, -1].sum(),
        "both": by_cell[:, -1, -1].sum(),
    }


def _off_diagonal(table: np.ndarray) -> np.ndarray:
    return table - np.diag(table.diagonal())


def _held_back(by_cell: np.ndarray) -> float:
    """Where the maps differ, but the scenes do not."""
    return _off_diagonal(by_cell[UNCHANGED, :-2, :-2]).sum()


def _balance(table: np.ndarray) -> dict[str, np.ndarray]:
    """Each class's figures, by their JSON keys."""
    gain = _off_diagonal(table).sum(axis=0)
    loss = _off_diagonal(table).sum(axis=1)
    return {"before": table.sum(axis=1), "after": table.sum(axis=0), "gain": gain, "loss": loss, "net": gain - loss}


@frozen(eq=False, kw_only=True)
class Transitions(Result):
    """`pixels` and `hectares` are by the cells of an `Overlay`."""

    classes: Sequence[ListedClass]
    pixels: np.ndarray
    hectares: np.ndarray | None
    has_scenes: bool
    legend_notes: Sequence[str]

    @classmethod
    def of(cls, change: TransitionMap) -> Transitions:
        return cls(
            classes=[ListedClass.of(entry) for entry in change.overlay.shared.classes],
            pixels=change.totals.pixels,
            hectares=change.totals.hectares,
            has_scenes=change.overlay.images is not None,
            legend_notes=change.overlay.shared.notes,
        )

    @property
    def _unit(self) -> _Unit:
        return _Unit(self.hectares is not None)

    @property
    def _sizes(self) -> np.ndarray:
        return self.pixels if self.hectares is None else self.hectares

    @property
    def _table(self) -> np.ndarray:
        return transition_table(self._sizes)

    def to_json(self) -> Json:
        change = {
            "classes": [entry.name for entry in self.classes],
            "hectares": None if self.hectares is None else self._table,
            "pixels": transition_table(self.pixels),
            "unit": self._unit.name,
            **_balance(self._table),
            "unseen": _unseen(self._sizes),
            "held_back": _held_back(self._sizes) if self.has_scenes else None,
        }
        return {"change": change}

    def answers(self) -> Iterator[str]:
        unit = self._unit
        changed = _off_diagonal(self._table)
        seen = self._table.sum()
        yield (
            f"Of the {unit.text(seen)} seen at both dates, {unit.text(changed.sum())} ({changed.sum() / seen:.1%}) "
            "are mapped as changed."
        )
        largest = np.argsort(-changed, axis=None, kind="stable")[:_TRANSITIONS_NAMED]
        named = [
            f"{transition_name(self.classes[before].name, self.classes[after].name)} "
            f"({unit.text(changed[before, after])})"
            for before, after in zip(*np.unravel_index(largest, changed.shape))
            if changed[before, after]
        ]
        if named:
            yield f"The largest changes are {listing(named)}."
        if self.has_scenes:
            yield (
                f"The maps differ on another {unit.text(_held_back(self._sizes))}, where the scenes did not change. "
                "Those pixels keep their earlier class."
            )

    def weaknesses(self) -> Iterator[str]:
        yield from self.legend_notes
        if self.has_scenes:
            yield "Differences between two maps overstate change. The scenes remove much of that, and some real change."
        else:
            yield (
                "Differences between two maps overstate change, as an error in either map counts as change. "
                "Add `scenes=` to keep only the pixels where the images changed."
            )
        yield _FOR_AN_INTERVAL
        causes = _unseen(self._sizes)
        unseen = sum(causes.values()) - causes["both"]
        if unseen > _MUCH_UNSEEN * self._table.sum():
            yield f"Another {self._unit.text(unseen)} were unseen or Unclassified at one date, and are in no figure."

    def brief(self) -> Iterator[Section]:
        if len(self.classes) <= _WIDEST_BRIEF_TABLE:
            yield self._transitions()
        yield self._gains_and_losses()

    def sections(self) -> Iterator[Section]:
        yield self._transitions()
        yield self._gains_and_losses()
        rows = {_UNSEEN_LABELS[cause]: self._unit.cell(size) for cause, size in _unseen(self._sizes).items()}
        if not self.has_scenes:
            del rows[_UNSEEN_LABELS["scenes"]]
        yield Section(key="unseen", title=f"Not compared, in {self._unit.name}", rows=facts(rows))

    def _transitions(self) -> Section:
        unit = self._unit
        table = self._table
        rows = []
        for before, (entry, sizes) in enumerate(zip(self.classes, table)):
            cells = [
                shaded(unit.cell(size), size / sizes.sum(), is_error=before != after) if size else unit.cell(size)
                for after, size in enumerate(sizes)
            ]
            rows.append([entry.name_cell, *cells, unit.cell(sizes.sum())])
        rows.append([words("Total"), *map(unit.cell, table.sum(axis=0)), unit.cell(table.sum())])
        return Section(
            key="change",
            title=f"Transitions, in {unit.name}: rows are before, columns after",
            columns=["Before \\ After", *(entry.name for entry in self.classes), "Total"],
            rows=rows,
        )

    def _gains_and_losses(self) -> Section:
        balance = _balance(self._table)
        columns = [[self._unit.cell(size, "+" if key == "net" else "") for size in balance[key]] for key in balance]
        return Section(
            key="balance",
            title=f"Gain and loss, in {self._unit.name} seen at both dates",
            columns=["Class", "Before", "After", "Gain", "Loss", "Net change"],
            rows=[[entry.name_cell, *cells] for entry, cells in zip(self.classes, zip(*columns))],
        )


@frozen
class ChangeTest(Result):
    """How the scenes were compared."""

    detection: Detection

    def to_json(self) -> Json:
        detection = self.detection
        test = {
            "method": "IR-MAD",
            "threshold": detection.threshold,
            "threshold_from": detection.threshold_from,
            "correlations": detection.alteration.correlations,
            "rounds": detection.alteration.rounds,
            "fitted_pixels": detection.fitted_pixels,
        }
        return {"detection": test}

    @property
    def _threshold(self) -> str:
        return f"{self.detection.threshold:g} ({_THRESHOLD_SOURCES[self.detection.threshold_from]})"

    def answers(self) -> Iterator[str]:
        yield f"The threshold for change in the scenes is {self._threshold}. A higher `threshold=` finds less."

    def weaknesses(self) -> Iterator[str]:
        if self.detection.threshold_from == "cap":
            yield (
                "Some pixels changed far more than all others, as unmasked cloud does, and weaker change may be "
                "missed. Mask any cloud, or try `threshold=3`."
            )
        best = self.detection.alteration.correlations.max()
        if best < _WEAK_CORRELATION:
            yield (
                f"The scenes have little in common: their best correlation is {best:.2f}. They may be misaligned, "
                "cloudy or mostly changed, and then the test for change means little."
            )

    def brief(self) -> Iterator[Section]:
        return iter(())

    def sections(self) -> Iterator[Section]:
        detection = self.detection
        rows = {
            "Earlier scene": f"{detection.before.name}, bands {listing(detection.before.bands)}",
            "Later scene": f"{detection.after.name}, bands {listing(detection.after.bands)}",
            "Fitted on": f"{detection.fitted_pixels:,} pixels, in {detection.alteration.rounds} rounds",
            "Canonical correlations": listing(f"{value:.3f}" for value in detection.alteration.correlations),
            "Threshold, in median distances": self._threshold,
        }
        yield Section(key="detection", title="Change in the scenes, by IR-MAD", rows=facts(rows))


class ChangedArea(MapAreas):
    """The two classes of an `ImageChange`."""

    def answers(self) -> Iterator[str]:
        unchanged, changed = self.classes
        unit = _Unit(changed.hectares is not None)
        sizes = [area.pixels if area.hectares is None else area.hectares for area in (unchanged, changed)]
        seen = unit.text(sum(sizes))
        yield f"Of the {seen} seen at both dates, {unit.text(sizes[-1])} ({changed.share:.1%}) changed."

    def weaknesses(self) -> Iterator[str]:
        yield "The images can change where the land cover does not, as with crops, floods, shadows and unmasked cloud."
        yield _FOR_AN_INTERVAL
