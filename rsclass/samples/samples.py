"""Labelled pixels with their values, each remembering its ROI."""

from __future__ import annotations

from dataclasses import replace
from functools import cached_property
from itertools import compress

import numpy as np

from rsclass.base.errors import listing
from rsclass.base.footprint import Footprint
from rsclass.base.frozen import frozen
from rsclass.base.landmarks import KnownSpectra
from rsclass.base.legend import Legend
from rsclass.samples.labels import Labels
from rsclass.samples.thinning import Draw, PixelLimit, last_of, tickets_of
from rsclass.scenes.origin import TrainingScene
from rsclass.scenes.scene import Scene


@frozen(eq=False)
class LostPixels:
    """How many pixels of each ROI were left out, by cause. Each array has the shape (rois,)."""

    cloud: np.ndarray
    nodata: np.ndarray
    overlap: np.ndarray


@frozen(eq=False, kw_only=True)
class Population:
    """All the pixels that samples were drawn from: each class's pixels and ROIs, and where they lie."""

    counts: np.ndarray
    roi_counts: np.ndarray
    footprint: Footprint


@frozen(eq=False)
class Thinned:
    """How many pixels a drawn one stands for, by class; and the last ticket that was drawn in every class alike."""

    weights: np.ndarray
    common: np.uint64


@frozen(eq=False, kw_only=True)
class Samples:
    """Training pixels in raster order, as `read_samples` returns them.

    A model that is fitted on `Samples`, and not on `X` and `y`, also knows the legend, the bands and where it was
    trained. Where the ROIs hold more than `max_roi_pixels`, these are a random draw, and `labelled_counts` has the
    numbers of them all.

    Attributes
    ----------
    X : (pixels, bands)
        The scene's values.
    y : (pixels,)
        Each pixel's class id.
    index : (pixels,)
        The position of each pixel's class in `legend`.
    roi : (pixels,)
        The number of each pixel's ROI: a polygon, a point, or a connected patch of a mask. Use it as the groups of
        a cross-validation.
    rows, cols : (pixels,)
        Where each pixel lies on the scene's grid.
    legend
        The classes.
    lost
        For each ROI of `labels`, the numbers of pixels that were left out.
    notes
        The notices that reading gave.

    Examples
    --------
    >>> samples = rsclass.read_samples("scenes/olinda.tif", "training_rois/olinda_training.geojson")
    >>> samples.X.shape == (len(samples), 6)
    True
    >>> samples.subset(samples.y <= 2).legend.names
    ['water', 'forest']
    """

    scene: Scene
    labels: Labels
    legend: Legend
    X: np.ndarray
    index: np.ndarray
    roi: np.ndarray
    rows: np.ndarray
    cols: np.ndarray
    lost: LostPixels
    limit: PixelLimit
    notes: tuple[str, ...] = ()
    is_subset: bool = False
    thinned: Thinned | None = None
    population: Population | None = None

    def __len__(self) -> int:
        return len(self.index)

    def __repr__(self) -> str:
        counts = (f"{name} {count:,}" for name, count in zip(self.legend.names, self.counts))
        return f"<Samples from {self.labels.name}, {self.X.shape[1]} bands: {listing(counts)}>"

    @property
    def y(self) -> np.ndarray:
        """Each pixel's class id."""
        return np.array(self.legend.ids)[self.index]

    @property
    def counts(self) -> np.ndarray:
        """The number of pixels of each class, in the order of the legend."""
        return np.bincount(self.index, minlength=len(self.legend))

    @property
    def weights(self) -> np.ndarray:
        """For each class, how many labelled pixels one of these stands for: 1, unless they were drawn from more."""
        return self.thinned.weights if self.thinned else np.ones(len(self.legend))

    @property
    def labelled_counts(self) -> np.ndarray:
        """`counts`, with the pixels that were not drawn. For a subset of a draw, they are estimates."""
        return np.rint(self.counts * self.weights).astype(np.int64)

    @property
    def roi_counts(self) -> np.ndarray:
        """The number of ROIs of each class that have a valid pixel."""
        if self.population:
            return self.population.roi_counts
        _, first_pixels = np.unique(self.roi, return_index=True)
        return np.bincount(self.index[first_pixels], minlength=len(self.legend))

    @property
    def places(self) -> np.ndarray:
        """Each pixel's flat position on the scene's grid."""
        return self.rows.astype(np.int64) * self.scene.grid.width + self.cols

    @property
    def files(self) -> tuple[str, ...]:
        """The files of the scene and of the ROIs."""
        return (*self.scene.files, *self.labels.files)

    @cached_property
    def footprint(self) -> Footprint:
        """Where the pixels lie, so that accuracy is never measured there. Those that were not drawn count too."""
        if self.population:
            return self.population.footprint
        return Footprint.of(self.scene.grid, self.rows, self.cols)

    @property
    def workers(self) -> int | None:
        """The number of threads that the scene was opened with."""
        return self.scene.runner.workers

    @property
    def origin(self) -> TrainingScene:
        """What a model keeps of the scene that it was fitted on."""
        return TrainingScene(self.scene, KnownSpectra.of(self.X.T))

    def roi_title(self, pixel: int) -> str:
        """What to call the ROI that has this pixel, as in "polygon 14"."""
        if self.roi[pixel] < self.labels.roi_count:
            return self.labels.title(self.roi[pixel])
        return f"the patch at column {self.cols[pixel]}, row {self.rows[pixel]}"

    def drawn(self, most: int) -> np.ndarray | None:
        """Which pixels a slow method learns from, if it takes `most`. None for all, as when the user set a limit."""
        if self.limit.chosen or len(self) <= most:
            return None
        tickets = tickets_of(self.rows, self.cols)
        return Draw.of(tickets, self.index, len(self.legend), most).takes(tickets, self.index)

    def representative(self, most: int | None = None) -> np.ndarray:
        """Which pixels are a plain random sample of the labelled ones, with no more of a small class than its share.

        They are at most `most`, unless the user set a limit.
        """
        chosen = np.ones(len(self), bool)
        if self.thinned:
            chosen &= tickets_of(self.rows, self.cols) <= self.thinned.common
        if most is not None and not self.limit.chosen and len(self) > most:
            tickets = tickets_of(self.rows, self.cols)
            chosen &= tickets <= last_of(tickets, most)
        return chosen

    def subset(self, chosen: np.ndarray) -> Samples:
        """Keep some of the pixels, with a legend of the classes that remain.

        Parameters
        ----------
        chosen : (pixels,)
            True for each pixel to keep.

        Examples
        --------
        >>> samples = rsclass.read_samples("scenes/olinda.tif", "training_rois/olinda_training.geojson")
        >>> samples.subset(samples.y != 1).legend.names
        ['forest', 'grass', 'urban', 'sand']
        """
        index = self.index[chosen]
        remains = np.bincount(index, minlength=len(self.legend)) > 0
        new_positions = np.cumsum(remains, dtype=np.int16) - 1
        return replace(
            self,
            legend=Legend(tuple(compress(self.legend, remains)), self.legend.named),
            X=self.X.T.compress(chosen, axis=1).T,  # each band stays contiguous
            index=new_positions[index],
            roi=self.roi[chosen],
            rows=self.rows[chosen],
            cols=self.cols[chosen],
            is_subset=True,
            thinned=self.thinned and replace(self.thinned, weights=self.thinned.weights[remains]),
            population=None,
        )
