"""ISODATA: k-means that discards, splits and merges, within a range of cluster counts."""

import numpy as np

from rsclass.base.errors import require
from rsclass.models.clustering.base import Clusterer
from rsclass.models.clustering.isodata.account import Changes, HistoryStep, IsodataAccount
from rsclass.models.clustering.isodata.defaults import Pilot
from rsclass.models.clustering.isodata.notices import run_notices, target_notices
from rsclass.models.clustering.isodata.range import choose_range, count_spectra
from rsclass.models.clustering.isodata.run import Rules, Run
from rsclass.models.clustering.starts import Init, Start
from rsclass.models.clustering.sweeps import Population


def _count_pixels(pixels: np.ndarray) -> np.ndarray:
    return np.array(pixels.shape[1])


class Isodata(Clusterer):
    """Tou and Gonzalez's clustering, which finds its own number of clusters.

    Between the iterations of k-means, for clusters of n pixels, centre c and largest band deviation s, it may

        discard a cluster   where n < θN
        split a cluster     where s > θS, into c ± k s along that band
        merge two           where |c₁ - c₂| < θC

    Thresholds left at None come from the data. Given ones are in its units.

    Parameters
    ----------
    n_clusters
        K, the number of clusters to aim for.
    min_clusters, max_clusters
        The range that the number keeps to, whatever the thresholds ask; by default, K/2 to 2K. Only a given `min_size`
        can take it below the default least number.
    min_size
        θN, in fitted pixels. Below 1, it is a share of them.
    max_std
        θS.
    min_distance
        θC.
    max_merges
        L, the most pairs that merge in one iteration.
    split_factor
        k, above 0 and at most 1.
    change_threshold
        The run has converged when, twice running, no cluster comes or goes and at most this share of the pixels
        changes cluster.
    max_iter
        I, the most iterations.
    init, seed
        As in `KMeans`.
    merge_to
        Join the clusters by Ward's rule until this many remain.
    reduce
        "pca:N", to cluster N principal components.

    Attributes
    ----------
    cluster_centers_ : (clusters, bands) array
        From dark to bright. `predict` numbers them from 0, and maps from 1.
    sizes_ : (clusters,) array
        How many of the fitted pixels are nearest to each.
    labels_ : (pixels,) array
        The cluster of each pixel that was given to `fit`.
    inertia_ : float
        The squared error of the fitted pixels, before any `merge_to`.
    n_iter_ : int
    converged_ : bool
    min_clusters_, max_clusters_, min_size_, max_std_, min_distance_
        The values that were used.
    n_start_ : int
        The number of starting centres.
    changes_ : dict
        What followed, by cause: the gains "split" and "refilled" (to reach `min_clusters_` after discards), the losses
        "merged" and "discarded", and "relocated", which moves a centre and leaves the number alone.
    history_ : list of dict
        What each iteration did. Its "split" covers both kinds of gain.
    changed_shares_ : list
        Each iteration's share of pixels that changed cluster, or None where the clusters were new.

    Notes
    -----
    A model file of version 0.1.0 has no range, `n_start_`, `changes_` or `changed_shares_`; they are None.

    Examples
    --------
    >>> model = rsclass.Isodata(n_clusters=2, max_std=3).fit([[9], [10], [11], [29], [30], [31], [89], [90], [91]] * 5)
    >>> model.cluster_centers_.tolist()
    [[10.0], [30.0], [90.0]]
    >>> model.history_[0]
    {'iteration': 1, 'clusters': 3, 'discarded': 0, 'split': 1, 'merged': 0}
    """

    method = "isodata"

    min_clusters_: int | None = None
    max_clusters_: int | None = None
    n_start_: int | None = None
    history_: list[HistoryStep]
    changes_: Changes | None = None
    changed_shares_: list[float | None] | None = None

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        min_clusters: int | None = None,
        max_clusters: int | None = None,
        min_size: float | None = None,
        max_std: float | None = None,
        min_distance: float | None = None,
        max_merges: int = 2,
        split_factor: float = 0.5,
        change_threshold: float = 0.01,
        max_iter: int = 300,
        init: Init = "kmeans++",
        seed: int = 0,
        merge_to: int | None = None,
        reduce: str | None = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.min_clusters = min_clusters
        self.max_clusters = max_clusters
        self.min_size = min_size
        self.max_std = max_std
        self.min_distance = min_distance
        self.max_merges = max_merges
        self.split_factor = split_factor
        self.change_threshold = change_threshold
        self.max_iter = max_iter
        self.init = init
        self.seed = seed
        self.merge_to = merge_to
        self.reduce = reduce

    def account(self) -> IsodataAccount | None:
        """How the run came by its clusters, or None if it had no iteration.

        Examples
        --------
        >>> model = rsclass.Isodata(2).fit([[0], [1], [2], [20], [21], [22]])
        >>> account = model.account()
        >>> account.start, account.splits, account.merges, account.found
        (2, 0, 0, 2)
        """
        self.require_fitted()
        if not self.history_:
            return None
        first = self.history_[0]
        start = first["clusters"] - first["split"] + first["merged"] + first["discarded"]
        found = len(self.leaf_centers_)
        return IsodataAccount(
            start=self.n_start_ or start,
            splits=sum(step["split"] for step in self.history_),
            refills=self.changes_["refilled"] if self.changes_ else 0,
            merges=sum(step["merged"] for step in self.history_),
            discards=sum(step["discarded"] for step in self.history_),
            found=found,
            joined=found - len(self.cluster_centers_),
            relocations=self.changes_["relocated"] if self.changes_ else 0,
            min_clusters=self.min_clusters_,
            max_clusters=self.max_clusters_,
            change_threshold=self.change_threshold if self.changed_shares_ else None,
            changed_shares=self.changed_shares_,
            max_std=self.max_std_,
            min_distance=self.min_distance_,
            min_size=self.min_size_,
            history=self.history_,
        )

    def _check_settings(self) -> None:
        super()._check_settings()
        require(0 < self.split_factor <= 1, "`split_factor=` must be above 0 and at most 1.")
        thresholds = {
            "min_size": self.min_size,
            "max_std": self.max_std,
            "min_distance": self.min_distance,
            "max_merges": self.max_merges,
        }
        for name, value in thresholds.items():
            require(value is None or value >= 0, f"`{name}=` cannot be negative.")
        require(
            0 <= self.change_threshold < 1,
            f"`change_threshold=` is a share from 0 to below 1, not {self.change_threshold:g}. For 2%, give 0.02.",
        )

    def _cluster(self, population: Population) -> np.ndarray:
        total = int(population.fitted(_count_pixels))
        spectra = count_spectra(population.sample)
        pilot = self._pilot(population, total, spectra)
        rules = self._rules(pilot, total)
        start = self._start(population, pilot)
        run = Run(rules, population.sample, population.fitted, start)
        run.finish()
        require(
            self.min_clusters is None or len(run.centres) >= self.min_clusters,
            f"ISODATA found no {self.min_clusters} clusters of {rules.min_size:,.0f} pixels or more. "
            "Lower `min_size=` or `min_clusters=`.",
        )
        self.n_start_ = len(start)
        self._record(run)
        self.notes_.extend(target_notices(asked=self.n_clusters, target=rules.count.target, spectra=spectra))
        self.notes_.extend(run_notices(run))
        return run.centres

    def _pilot(self, population: Population, total: int, spectra: int) -> Pilot:
        """The source of the defaults, for `total` fitted pixels with this many distinct spectra."""
        min_size = self._given_min_size(total)
        given_centres = None
        if Start.of(self.init) is None:
            given_centres = len(self._fixed_start(population, self.n_clusters))
        count = choose_range(
            n_clusters=self.n_clusters,
            min_clusters=self.min_clusters,
            max_clusters=self.max_clusters,
            given_centres=given_centres,
            spectra=spectra,
            room=total if min_size is None else int(total / min_size),
        )
        least_share = None if min_size is None else min_size / total
        return Pilot(population.sample, count, least_share, self.seed)

    def _rules(self, pilot: Pilot, total: int) -> Rules:
        min_size = self._given_min_size(total)
        return Rules(
            count=pilot.count,
            min_size=min_size or max(1.0, pilot.least_share * total),
            size_outranks_range=min_size is not None and min_size > 1,
            max_std=pilot.max_std if self.max_std is None else self.max_std,
            min_distance=pilot.min_distance if self.min_distance is None else self.min_distance,
            max_merges=self.max_merges,
            split_factor=self.split_factor,
            change_threshold=self.change_threshold,
            max_iter=self.max_iter,
            seed=self.seed,
        )

    def _given_min_size(self, total: int) -> float | None:
        """`min_size` as a number of pixels out of `total`, and at least 1."""
        if self.min_size is None:
            return None
        size = self.min_size * total if self.min_size < 1 else self.min_size
        require(size <= total, f"Every cluster has fewer than {size:,.0f} pixels. Lower `min_size=`.")
        return max(1.0, float(size))

    def _start(self, population: Population, pilot: Pilot) -> np.ndarray:
        if Start.of(self.init) is Start.KMEANS_PLUS_PLUS:
            return pilot.start
        return self._fixed_start(population, pilot.count.target)

    def _record(self, run: Run) -> None:
        self.min_clusters_ = min(run.rules.count.fewest, len(run.centres))
        self.max_clusters_ = run.rules.count.most
        self.min_size_ = run.rules.min_size
        self.max_std_ = run.rules.max_std
        self.min_distance_ = run.rules.min_distance
        self.n_iter_ = len(run.iterations)
        self.converged_ = run.converged
        self.changed_shares_ = [step.changed_share for step in run.iterations]
        self.changes_ = Changes(
            split=sum(step.split for step in run.iterations),
            refilled=sum(step.refilled for step in run.iterations),
            merged=sum(step.merged for step in run.iterations),
            discarded=sum(step.discarded for step in run.iterations),
            relocated=sum(step.relocated for step in run.iterations),
        )
        self.history_ = [
            HistoryStep(
                iteration=step.number,
                clusters=step.clusters,
                discarded=step.discarded,
                split=step.split + step.refilled,
                merged=step.merged,
            )
            for step in run.iterations
        ]
