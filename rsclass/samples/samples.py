"""ROIs to labelled pixels, each remembering its ROI."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Unpack

import numpy as np

from rsclass.base.errors import InputError, announce, counted, listing, require
from rsclass.base.footprint import Footprint
from rsclass.base.grid import Window
from rsclass.base.legend import Legend
from rsclass.base.runs import Runs
from rsclass.samples.labels import Labels, read_labels
from rsclass.scenes.opening import SceneOptions, open_scene
from rsclass.scenes.pixels import TrainingScene
from rsclass.scenes.scene import Scene


@dataclass(frozen=True, eq=False)
class Samples:
    """Training pixels in raster order: `X` is `(pixels, bands)` and `y` has their class ids.

    `index` is each pixel's position in the legend. `roi` is its ROI: a number of `labels`, or past those a
    connected patch of a mask. `lost` counts, for each ROI of `labels`, the pixels that were left out.
    """

    scene: Scene
    labels: Labels
    legend: Legend
    X: np.ndarray
    index: np.ndarray
    roi: np.ndarray
    rows: np.ndarray
    cols: np.ndarray
    lost: dict[str, np.ndarray]
    notes: tuple[str, ...] = ()
    is_subset: bool = False

    def __len__(self) -> int:
        return len(self.index)

    def __repr__(self) -> str:
        counts = (f"{name} {count:,}" for name, count in zip(self.legend.names, self.counts))
        return f"<Samples from {self.labels.name}, {self.X.shape[1]} bands: {listing(counts)}>"

    @property
    def y(self) -> np.ndarray:
        return np.array(self.legend.ids)[self.index]

    @property
    def counts(self) -> np.ndarray:
        return np.bincount(self.index, minlength=len(self.legend))

    @property
    def places(self) -> np.ndarray:
        """Each pixel's flat position on the scene's grid."""
        return self.rows.astype(np.int64) * self.scene.grid.width + self.cols

    @property
    def files(self) -> tuple[str, ...]:
        return (*self.scene.files, *self.labels.files)

    @property
    def footprint(self) -> Footprint:
        return Footprint.of(self.scene.grid, self.rows, self.cols)

    @property
    def workers(self) -> int | None:
        return self.scene.runner.workers

    @property
    def origin(self) -> TrainingScene:
        return TrainingScene(self.scene)

    def roi_title(self, pixel: int) -> str:
        """What to call the ROI that has this pixel."""
        if self.roi[pixel] < len(self.labels.classes):
            return self.labels.title(self.roi[pixel])
        return f"the patch at column {self.cols[pixel]}, row {self.rows[pixel]}"

    def subset(self, chosen: np.ndarray) -> Samples:
        """The pixels where `chosen` is true, with a legend of the classes that remain."""
        index = self.index[chosen]
        present = np.bincount(index, minlength=len(self.legend)) > 0
        return replace(
            self,
            legend=Legend(tuple(entry for entry, has in zip(self.legend, present) if has), self.legend.named),
            X=self.X.T.compress(chosen, axis=1).T,
            index=(np.cumsum(present, dtype=np.int16) - 1)[index],
            roi=self.roi[chosen],
            rows=self.rows[chosen],
            cols=self.cols[chosen],
            is_subset=True,
        )


def _read_tile(scene: Scene, labels: Labels, tile: Window) -> tuple[np.ndarray, ...]:
    hits = labels.hits(tile)
    values, valid = scene.read_at(tile, hits.positions)
    cloudy = np.zeros(len(valid), bool)
    if scene.mask_clouds and scene.product.quality and not valid.all():
        cloudy = scene.clouds(tile)[0].take(hits.positions)
    lost = [hits.rois[cloudy], hits.rois[~valid & ~cloudy], hits.disputed_rois]
    rows, cols = (axis.astype(np.int32) for axis in np.divmod(hits.positions[valid], tile.width))
    return (
        values.compress(valid, axis=1), rows + tile.row, cols + tile.col, hits.rois[valid].astype(np.int32),
        *lost, np.unique(hits.disputed),
    )  # fmt: skip


def empty_classes(samples: Samples) -> list[str]:
    """Say why each class that has no pixel has none."""
    labels, reasons = samples.labels, []
    for k in np.flatnonzero(samples.counts == 0):
        own = labels.classes == k
        causes = ["off the scene"] * bool(labels.off_grid[own].any())
        words = {"cloud": "under cloud", "nodata": "on nodata", "overlap": "under ROIs of another class"}
        causes += [words[cause] for cause, counts in samples.lost.items() if counts[own].any()]
        name = samples.legend.names[k]
        reasons.append(
            f"Class '{name}' of {labels.name} has no valid pixel: "
            f"its ROIs lie {' or '.join(causes) or 'off the scene'}."
        )
    return reasons


def gather(scene: Scene, labels: Labels) -> Samples:
    """Read the labelled pixels, allowing classes that end up with none."""
    scene.require_complete()
    parts = scene.runner.collect(partial(_read_tile, scene, labels), labels.touching(scene.tiles()), "Reading ROIs")
    values, rows, cols, roi, cloud, nodata, overlap, disputed = (np.concatenate(part, axis=-1) for part in zip(*parts))
    del parts
    order = np.argsort(rows.astype(np.int64) * scene.grid.width + cols, kind="stable")
    values, rows, cols, roi = values.take(order, axis=1), rows[order], cols[order], roi[order]
    index, count = labels.classes[roi], len(labels.classes)
    if (loose := (labels.kinds == "patch")[roi]).any():
        runs = Runs.of_pixels(rows[loose], cols[loose], roi[loose])
        roi[loose] = count + np.repeat(runs.patches(), runs.lengths)
    causes = {"under cloud": cloud, "on nodata": nodata, "where ROIs of two classes overlap": disputed}
    notes = [
        f"Left out of {labels.name}: {counted(len(pixels), 'pixel')} {cause}."
        for cause, pixels in causes.items()
        if len(pixels)
    ]
    lost = {
        cause: np.bincount(rois, minlength=count)
        for cause, rois in {"cloud": cloud, "nodata": nodata, "overlap": overlap}.items()
    }
    return Samples(scene, labels, labels.legend, values.T, index, roi, rows, cols, lost, (*labels.notes, *notes))


def read_samples(
    scene: Any,
    rois: Any,
    *,
    class_field: str | None = None,
    roi_nodata: float | str | None = None,
    encoding: str | None = None,
    **options: Unpack[SceneOptions],
) -> Samples:
    """Read the pixels under ROIs: a vector file, CSV, ENVI ROI file, mask or GeoDataFrame, or a list of them.

    `class_field` names the field that holds the class, `roi_nodata` the value that means no label (or "none"),
    `encoding` that of text which declares none, and `roi_crs` a CRS that the ROIs lack. The other options are those
    of `open_scene`. Given `Samples` as ROIs, it reads their ROIs again if the scene or its bands are others.
    """
    if isinstance(rois, Samples):
        require(
            class_field is None and roi_nodata is None,
            "These samples already have their classes. Give class_field and roi_nodata when reading them.",
        )
        return _on_scene(rois, open_scene(scene, **options))
    scene = open_scene(scene, **options)
    labels = read_labels(
        rois,
        scene.grid,
        scene.runner,
        class_field=class_field,
        roi_nodata=roi_nodata,
        encoding=encoding,
        roi_crs=options.get("roi_crs"),
    )
    return _complete_samples(scene, labels)


def _on_scene(samples: Samples, scene: Scene) -> Samples:
    """The same labelled pixels, with this scene's values."""
    if scene.reads_like(samples.scene):
        return replace(samples, scene=scene)
    require(
        scene.grid == samples.scene.grid,
        f"The samples were read on another grid than that of {scene.name}. Give the ROIs themselves.",
    )
    fresh = _complete_samples(scene, samples.labels)
    if not samples.is_subset:
        return fresh
    return fresh.subset(np.isin(fresh.places, samples.places))


def _complete_samples(scene: Scene, labels: Labels) -> Samples:
    samples = gather(scene, labels)
    if reasons := empty_classes(samples):
        raise InputError(f"{' '.join(reasons[:3])} Draw ROIs on valid pixels, or remove the class.")
    announce(samples.notes)
    return samples
