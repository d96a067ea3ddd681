"""ISODATA: k-means that discards, splits and merges, within a range of cluster counts."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from rsclass.base.errors import counted, require
from rsclass.models.clustering.base import Clusterer, Sweep
from rsclass.models.clustering.isodata.account import Changes, HistoryStep, IsodataAccount
from rsclass.models.clustering.isodata.defaults import Pilot
from rsclass.models.clustering.isodata.range import choose_range, count_spectra
from rsclass.models.clustering.isodata.run import Rules, Run


def _count_pixels(pixels: np.ndarray) -> np.ndarray:
    return np.array(pixels.shape[1])


def _run_notices(run: Run) -> Iterator[str]:
    """Each rule that the run could not meet, and the option that would let it."""
    rules = run.rules
    found = len(run.centres)
    clusters = counted(found, "cluster")
    if found < rules.count.fewest:
        yield f"ISODATA found only {clusters} of {rules.min_size:,.0f} pixels or more. Lower `min_size=` for more."
    if run.undersized:
        yield f"To keep {clusters}, ISODATA left {run.undersized} with fewer than {rules.min_size:,.0f} pixels."
    if run.too_wide and found == rules.count.most:
        yield (
            f"ISODATA stopped splitting at {clusters}, with {run.too_wide} wider than `max_std={rules.max_std:.4g}`. "
            "Raise `max_clusters=` for more."
        )
    elif run.too_wide and run.splitting_ended:
        yield (
            f"ISODATA stopped splitting, with {run.too_wide} of {clusters} wider than `max_std={rules.max_std:.4g}`, "
            "as its splits kept being undone. Lower `min_distance=` or `min_size=` for more."
        )
    if run.too_close:
        yield (
            f"ISODATA stopped merging at {clusters}, with centres nearer than "
            f"`min_distance={rules.min_distance:.4g}`. Lower `min_clusters=` for fewer."
        )
    if rules.max_iter and not run.converged:
        yield (
            f"The clusters were still changing after {counted(rules.max_iter, 'iteration')}. "
            "Raise `max_iter=` or `change_threshold=`."
        )


class Isodata(Clusterer):
    """Tou and Gonzalez's clustering, which finds its own number of clusters near `n_clusters` (their K).

    The number stays from `min_clusters` to `max_clusters`, by default K/2 to 2K, whatever the thresholds ask.
    Only a given `min_size` can take it below the default least number.

    `min_size` (θN) is the smallest cluster kept, in fitted pixels; below 1 it is a share of them. A cluster
    may split when its standard deviation in a band passes `max_std` (θS), into centres `split_factor`
    deviations either side. Up to `max_merges` (L) pairs of centres nearer than `min_distance` (θC) merge in
    each of `max_iter` (I) iterations. Thresholds left at None come from the data. The run has converged when,
    twice running, no cluster comes or goes and at most the share `change_threshold` of the pixels changes cluster.

    After fitting:

    - `min_clusters_`, `max_clusters_`, `min_size_`, `max_std_` and `min_distance_` are the values used.
    - `n_start_` is the number of starting centres, and `changes_` counts what followed by cause: the gains "split"
      and "refilled" (to reach `min_clusters_` after discards), the losses "merged" and "discarded", and "relocated",
      which moves a centre and leaves the number alone.
    - `history_` says what each iteration did. Its "split" covers both kinds of gain.
    - `changed_shares_` has each iteration's share of pixels that changed cluster, or None where the clusters were new.

    A model file of version 0.1.0 has no range, `n_start_`, `changes_` or `changed_shares_`; they are None.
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
        init: Any = "kmeans++",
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

    def _cluster(self, pixels: np.ndarray, sweep: Sweep) -> np.ndarray:
        self._check_settings()
        total = int(sweep(_count_pixels))
        min_size = self._given_min_size(total)
        spectra = count_spectra(pixels)
        count = choose_range(
            n_clusters=self.n_clusters,
            min_clusters=self.min_clusters,
            max_clusters=self.max_clusters,
            given_centres=None if isinstance(self.init, str) else len(self._start(pixels)),
            spectra=spectra,
            room=int(total / min_size) if min_size else total,
        )
        pilot = Pilot(pixels, count, min_size / total if min_size else None, self.seed)
        rules = Rules(
            count=count,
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
        start = self._starting_centres(pixels, pilot)
        self.n_start_ = len(start)
        run = Run(rules, pixels, sweep, start)
        run.finish()
        require(
            self.min_clusters is None or len(run.centres) >= self.min_clusters,
            f"ISODATA found no {self.min_clusters} clusters of {rules.min_size:,.0f} pixels or more. "
            "Lower `min_size=` or `min_clusters=`.",
        )
        self._record(run)
        self.notes_.extend(self._target_notices(count.target, spectra))
        self.notes_.extend(_run_notices(run))
        return run.centres

    def _check_settings(self) -> None:
        require(0 < self.split_factor <= 1, "The split factor must be above 0 and at most 1.")
        thresholds = (self.min_size, self.max_std, self.min_distance, self.max_merges)
        require(all(value is None or value >= 0 for value in thresholds), "ISODATA's thresholds cannot be negative.")
        require(
            0 <= self.change_threshold < 1,
            f"`change_threshold=` is a share from 0 to below 1, not {self.change_threshold:g}. For 2%, give 0.02.",
        )

    def _given_min_size(self, total: int) -> float | None:
        """`min_size` as a number of pixels out of `total`, and at least 1."""
        if self.min_size is None:
            return None
        size = self.min_size * total if self.min_size < 1 else self.min_size
        require(size <= total, f"Every cluster has fewer than {size:,.0f} pixels. Lower `min_size=`.")
        return max(1.0, float(size))

    def _starting_centres(self, pixels: np.ndarray, pilot: Pilot) -> np.ndarray:
        if isinstance(self.init, str) and self.init.lower().replace("-", "") == "kmeans++":
            return pilot.start
        return self.snapshot().set_params(n_clusters=pilot.count.target)._start(pixels)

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

    def _target_notices(self, target: int, spectra: int) -> Iterator[str]:
        change = f"ISODATA takes `n_clusters=` as {target}, not {self.n_clusters}"
        if target == spectra < self.n_clusters:
            yield f"{change}, as the pixels hold no more distinct spectra."
        elif target != self.n_clusters:
            yield f"{change}, to keep within `min_clusters=` and `max_clusters=`."
