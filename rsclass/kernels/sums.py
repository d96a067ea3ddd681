"""Sums by cluster over `(bands, pixels)` arrays. They are plain arrays, so that those of several tiles add up."""

import numpy as np

from rsclass.base.frozen import frozen
from rsclass.base.window import round_up
from rsclass.kernels import native
from rsclass.kernels.arguments import WIDTH, Fixed, aligned_zeros, reals, workspace
from rsclass.kernels.layouts import SUM_STEP, TURNS, Planes, Spectra
from rsclass.kernels.spectral import Components

_MOST_UNROLLED_BANDS = 16
_TURN_OF_LANE = np.arange(WIDTH, dtype=np.float64) % TURNS


@frozen
class ClusterSums:
    """The parts of an array from `cluster_sums`, or of the sum of several."""

    array: np.ndarray

    @property
    def totals(self) -> np.ndarray:
        """Each cluster's weighted sum of spectra, `(clusters, bands)`."""
        return self.array[:, :-2]

    @property
    def weights(self) -> np.ndarray:
        """Each cluster's weight, `(clusters,)`. With a fuzzifier of 1, it is the number of its pixels."""
        return self.array[:, -2]

    @property
    def objective(self) -> float:
        """The weighted sum of squared distances between pixels and centres."""
        return float(self.array[:, -1].sum())


@frozen
class ScatterSums:
    """The parts of an array from `scatter_sums`, or of the sum of several."""

    array: np.ndarray

    @property
    def squared_gaps(self) -> np.ndarray:
        """The sum of the squared gaps between a cluster's pixels and its centre, `(clusters, bands)`."""
        return self.array[:, :-1]

    @property
    def distances(self) -> np.ndarray:
        """The sum of the distances between a cluster's pixels and its centre, `(clusters,)`."""
        return self.array[:, -1]


def _unrolled(spectra: Spectra) -> Spectra:
    """Compile a small band count into the loop, and the steps too if each pixel's bands lie together."""
    if spectra.bands > _MOST_UNROLLED_BANDS:
        return spectra
    bands = Fixed(spectra.bands)
    if spectra.band_step == 1 and spectra.pixel_step == bands:
        return spectra._replace(bands=bands, band_step=Fixed(1), pixel_step=bands)
    return spectra._replace(bands=bands)


def _with_objective(totals_and_weights: np.ndarray, objective: float) -> np.ndarray:
    """The array that `ClusterSums` reads."""
    clusters, columns = totals_and_weights.shape
    array = np.zeros((clusters, columns + 1))
    array[:, :columns] = totals_and_weights
    array[0, columns] = objective
    return array


def _hard_sums(spectra: Spectra, centres: np.ndarray) -> np.ndarray:
    clusters, bands = centres.shape
    row_size = round_up(bands + 1, SUM_STEP)
    tables = aligned_zeros(TURNS, clusters, row_size)
    objective = np.zeros(1)
    native.call(
        "sums.hard_sums",
        spectra=spectra,
        first_centre=centres[0],
        planes=Planes.between(centres),
        row_starts=np.arange(0.0, clusters * row_size, row_size),
        table_starts=_TURN_OF_LANE * (clusters * row_size),
        tables=tables,
        objective=objective,
        block=workspace(row_size),
        targets=np.empty(WIDTH, np.int32),
    )
    error = max(objective.item(), 0.0)  # rounding can take it just below
    return _with_objective(tables.sum(axis=0)[:, : bands + 1], error)


def _fuzzy_sums(spectra: Spectra, centres: np.ndarray, fuzzifier: float) -> np.ndarray:
    clusters, bands = centres.shape
    sums = aligned_zeros(clusters, bands + 1, WIDTH)
    objective = np.zeros(WIDTH)
    native.call(
        "sums.fuzzy_sums",
        spectra=spectra,
        centres=centres,
        clusters=clusters,
        fuzzifier=float(fuzzifier),
        sums=sums,
        objective=objective,
        block=workspace(bands),
        shares=workspace(clusters),
    )
    return _with_objective(sums.sum(axis=2), objective.sum())


def cluster_sums(pixels: np.ndarray, centres: np.ndarray, fuzzifier: float = 1.0) -> np.ndarray:
    """One pass of k-means, which is fuzzy with a fuzzifier above 1. `ClusterSums` names the result's parts."""
    clusters, bands = centres.shape
    centres = reals(centres, clusters, bands)
    spectra = _unrolled(Spectra.of(pixels, bands))
    if fuzzifier == 1:
        return _hard_sums(spectra, centres)
    return _fuzzy_sums(spectra, centres, fuzzifier)


def scatter_sums(pixels: np.ndarray, assign_by: np.ndarray, centres: np.ndarray) -> np.ndarray:
    """Group pixels by the centres `assign_by`, and sum their spread about `centres`. See `ScatterSums`."""
    clusters, bands = assign_by.shape
    centres = reals(centres, clusters, bands)
    sums = np.zeros((clusters, bands + 1))
    native.call(
        "sums.scatter_sums",
        spectra=Spectra.of(pixels, bands),
        assigned=Components(assign_by).nearest(pixels),
        centres=centres,
        sums=sums,
    )
    return sums
