"""Results as the data of a report."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from rsclass.accuracy.intervals import Limits
from rsclass.accuracy.matrix import ErrorMatrix
from rsclass.base.errors import require
from rsclass.base.grid import Grid, crs_name
from rsclass.base.legend import LandClass, Legend
from rsclass.maps import ClassMap
from rsclass.models import Clusterer, Isodata
from rsclass.report import Report
from rsclass.samples.samples import Samples
from rsclass.scenes.scene import Scene

Data = dict[str, Any]
_BY_CLASS = (
    "producers",
    "users",
    "omission",
    "commission",
    "f1",
    "producers_kappa",
    "users_kappa",
    "correct",
    "mapped",
    "reference",
)
_OVERALL = (
    "overall",
    "kappa",
    "kappa_variance",
    "kappa_z",
    "average",
    "quantity_disagreement",
    "allocation_disagreement",
)


@dataclass(frozen=True, eq=False)
class ErrorPlaces:
    """Right and wrong pixels, counted in squares of `cell` pixels."""

    tally: np.ndarray
    cell: int

    @classmethod
    def on(cls, grid: Grid) -> ErrorPlaces:
        cell = grid.step_for(120)
        return cls(np.zeros((2, -(-grid.height // cell), -(-grid.width // cell)), int), cell)

    def add(self, rows: np.ndarray, cols: np.ndarray, right: np.ndarray) -> None:
        _, height, width = self.tally.shape
        cells = (~right * np.int32(height) + rows // self.cell) * width + cols // self.cell
        self.tally[:] += np.bincount(cells, minlength=self.tally.size).reshape(self.tally.shape)


class Assessment(Report):
    """A report on accuracy, with its main figures as attributes. Ratios run from 0 to 1."""

    def __init__(self, title: str, data: Data, pictures: Any, files: Any, places: ErrorPlaces | None) -> None:
        super().__init__(title, data, pictures, files)
        self.places = places

    @property
    def _accuracy(self) -> Data:
        require(
            "accuracy" in self.data,
            "A map of unnamed clusters has no accuracy; its counts are under the key 'cross_table'. Name the clusters "
            "with cluster(rois=...), or give match='id' if the map's values are the reference's ids.",
        )
        return self["accuracy"]

    @property
    def matrix(self) -> np.ndarray:
        """Counts; rows are the map and columns the reference, in the order of `classes`."""
        return np.array(self._accuracy["matrix"])

    @property
    def classes(self) -> list[str]:
        return [entry["name"] for entry in self._accuracy["classes"]]

    @property
    def overall(self) -> float:
        return float(self._accuracy["overall"])

    @property
    def kappa(self) -> float | None:
        return self._accuracy["kappa"]

    @property
    def producers(self) -> dict[str, float | None]:
        return {entry["name"]: entry["producers"] for entry in self._accuracy["classes"]}

    @property
    def users(self) -> dict[str, float | None]:
        return {entry["name"]: entry["users"] for entry in self._accuracy["classes"]}

    @property
    def estimates(self) -> Data | None:
        """The design-based figures, if the reference is a probability sample."""
        return self.data.get("estimates")


def identity(entry: LandClass) -> Data:
    return {"id": entry.id, "name": entry.name, "color": entry.color}


def shown_classes(classes: Sequence[LandClass], any_unclassified: bool) -> list[Data]:
    """The classes of a `Matching`, without its last, Unclassified, unless that occurs."""
    entries = [identity(entry) for entry in classes[:-1]]
    if any_unclassified:
        entries.append(identity(classes[-1]) | {"unclassified": True})
    return entries


def accuracy_data(counts: np.ndarray, classes: Sequence[LandClass], basis: str, excluded: Data, **more: Any) -> Data:
    entries = shown_classes(classes, bool(counts[-1].any()))
    matrix = ErrorMatrix(counts[: len(entries), : len(entries)])
    columns = {name: getattr(matrix, name) for name in _BY_CLASS}
    return {
        "basis": basis,
        **more,
        "n": matrix.n,
        "correct": matrix.correct.sum(),
        **{name: getattr(matrix, name) for name in _OVERALL},
        "kappa_se": math.sqrt(matrix.kappa_variance),
        "unclassified": counts[-1].sum(),
        "excluded": excluded,
        "rows": "map",
        "columns": "reference",
        "matrix": matrix.counts,
        "classes": [entry | {name: values[k] for name, values in columns.items()} for k, entry in enumerate(entries)],
    }


def cross_table_data(table: np.ndarray, clusters: Legend, reference: Legend, excluded: Data) -> Data:
    """`table` has a row for each cluster and then Unclassified, and a column for each class of the reference."""
    entries = shown_classes(clusters.with_unclassified(), bool(table[-1].any()))
    return {
        "n": table.sum(),
        "excluded": excluded,
        "rows": "map",
        "columns": "reference",
        "counts": table[: len(entries)],
        "clusters": entries,
        "classes": [identity(entry) for entry in reference],
    }


def missing_labels_data(
    *, used: int, unlabelled: int, deleted: int, training: int, limits: Limits, weighted: bool
) -> Data:
    missing = unlabelled + deleted + training
    return {
        "points": used + missing,
        "missing": missing,
        "unlabelled": unlabelled,
        "deleted": deleted,
        "training": training,
        "overall_range": [limits.low, limits.high],
        "area_weighted": weighted,
    }


def scene_data(scene: Scene) -> Data:
    grid, product, t = scene.grid, scene.product, scene.grid.transform
    declared = sorted({f"{value:g}" for band in scene.stored for value in band.nodata})
    return {
        "name": scene.name,
        "width": grid.width,
        "height": grid.height,
        "crs": crs_name(grid.crs) if grid.crs else None,
        "transform": list(t)[:6],
        "pixel_size": [math.hypot(t.a, t.d), math.hypot(t.b, t.e)],
        "bounds": grid.bounds,
        "extent": grid.extent,
        "sensor": product.sensor,
        **product.details,
        "bands": [str(band) for band in scene.bands],
        "other_bands": [str(band.id) for i, band in enumerate(product.bands) if i not in scene.chosen],
        "dtype": scene.dtype.name,
        "units": product.units,
        "nodata": ", ".join(declared) or ("none declared" + "; 0 in every band is fill" * scene.guess_fill),
    }


def training_data(samples: Samples) -> Data:
    rois = np.bincount(samples.index[np.unique(samples.roi, return_index=True)[1]], minlength=len(samples.legend))
    classes = [
        identity(entry) | {"pixels": pixels, "rois": count}
        for entry, pixels, count in zip(samples.legend, samples.counts, rois)
    ]
    return {"source": samples.labels.name, "class_fields": samples.labels.class_fields, "classes": classes}


def map_data(class_map: ClassMap) -> Data:
    counts, areas = class_map.counts, class_map.areas()
    entries = shown_classes(class_map.legend.with_unclassified(), bool(counts[-2]))
    classes = [
        entry
        | {
            "pixels": counts[k],
            "share": counts[k] / max(1, counts[:-1].sum()),
            "area_ha": None if areas is None else areas[k],
        }
        for k, entry in enumerate(entries)
    ]
    return {"name": class_map.name, "classes": classes, "nodata": class_map.legend.nodata, "nodata_pixels": counts[-1]}


def clustering_data(model: Clusterer, bands: Sequence[object]) -> Data:
    data = {
        "method": model.method,
        "iterations": model.n_iter_,
        "converged": model.converged_,
        "fitted_pixels": model.sizes_.sum(),
        "mean_squared_error": model.inertia_ / model.sizes_.sum(),
        "bands": [str(band) for band in bands],
        "clusters": [
            identity(e) | {"fitted_pixels": n, "center": c}
            for e, n, c in zip(model.legend_, model.sizes_, model.cluster_centers_)
        ],
        "linkage": model.linkage_,
    }
    if isinstance(model, Isodata) and (account := model.account()):
        data["isodata"] = asdict(account)
    return data
