"""The clusters that a method found, and how ISODATA came to their number."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass

import numpy as np

from rsclass.base.bands import BandId
from rsclass.models import Clusterer, Isodata
from rsclass.models.clustering.isodata.account import IsodataAccount
from rsclass.report.classes import ListedClass
from rsclass.report.result import Json, Result
from rsclass.report.tables import Row, Section, measure, number, words


def _isodata_summary(account: IsodataAccount) -> str:
    return (
        f"Splits {account.splits}, merges {account.merges}, discards {account.discards}, with "
        f"`max_std={account.max_std:.4g}` `min_distance={account.min_distance:.4g}` `min_size={account.min_size:.0f}`."
    )


def _changes_by_cause(account: IsodataAccount) -> dict[str, int]:
    changes = {"Split": account.splits - account.refills}
    if account.refills:
        changes["Added to reach `min_clusters=`"] = account.refills
    changes["Merged"] = -account.merges
    changes["Discarded as too small"] = -account.discards
    if account.joined:
        changes["Joined by `merge_to=`"] = -account.joined
    return changes


def _isodata_rows(account: IsodataAccount) -> Iterator[Row]:
    total = account.start
    yield [words("At the start"), number(account.start), number(total)]
    for cause, change in _changes_by_cause(account).items():
        total += change
        form = "+," if change else ","
        yield [words(cause), number(change, form), number(total)]


def _isodata_sentences(account: IsodataAccount) -> Iterator[str]:
    if account.min_clusters is not None:
        yield f"Kept to `min_clusters={account.min_clusters}` `max_clusters={account.max_clusters}`."
    last_share = account.changed_shares[-1] if account.changed_shares else None
    if last_share is not None:
        yield (
            f"{last_share:.2%} of the pixels changed cluster in the last iteration, "
            f"with `change_threshold={account.change_threshold:g}`."
        )
    if account.relocations:
        yield f"Centres moved to lower the error, which leaves their number alone: {account.relocations}."


def _isodata_section(account: IsodataAccount) -> Section:
    return Section(
        key="isodata",
        title="Clusters gained and lost",
        text=list(_isodata_sentences(account)),
        columns=["Cause", "Change", "Running total"],
        rows=list(_isodata_rows(account)),
    )


@dataclass(frozen=True, eq=False)
class Cluster:
    entry: ListedClass
    fitted_pixels: int
    centre: np.ndarray

    def to_json(self) -> Json:
        return self.entry.to_json() | {"fitted_pixels": self.fitted_pixels, "center": self.centre}

    def row(self) -> Row:
        return [self.entry.id_cell, self.entry.name_cell, number(self.fitted_pixels), *map(measure, self.centre)]


@dataclass(frozen=True, eq=False, kw_only=True)
class Clustering(Result):
    """`linkage` is SciPy's table of the joins that `merge_to` chose from."""

    method: str
    iterations: int
    converged: bool
    squared_error: float
    bands: Sequence[str]
    clusters: Sequence[Cluster]
    linkage: np.ndarray | None
    isodata: IsodataAccount | None

    @classmethod
    def of(cls, model: Clusterer, bands: Sequence[BandId]) -> Clustering:
        clusters = [
            Cluster(ListedClass.of(entry), int(size), centre)
            for entry, size, centre in zip(model.legend_, model.sizes_, model.cluster_centers_)
        ]
        isodata = model.account() if isinstance(model, Isodata) else None
        return cls(
            method=model.method,
            iterations=model.n_iter_,
            converged=model.converged_,
            squared_error=model.inertia_,
            bands=[str(band) for band in bands],
            clusters=clusters,
            linkage=model.linkage_,
            isodata=isodata,
        )

    @property
    def fitted_pixels(self) -> int:
        return sum(cluster.fitted_pixels for cluster in self.clusters)

    @property
    def mean_squared_error(self) -> float:
        return self.squared_error / self.fitted_pixels

    def to_json(self) -> Json:
        clustering: Json = {
            "method": self.method,
            "iterations": self.iterations,
            "converged": self.converged,
            "fitted_pixels": self.fitted_pixels,
            "mean_squared_error": self.mean_squared_error,
            "bands": self.bands,
            "clusters": [cluster.to_json() for cluster in self.clusters],
            "linkage": self.linkage,
        }
        if self.isodata:
            clustering["isodata"] = asdict(self.isodata)
        return {"clustering": clustering}

    def sections(self) -> Iterator[Section]:
        ending = "Converged" if self.converged else "Stopped without converging"
        text = [
            f"{ending} after {self.iterations} iterations on {self.fitted_pixels:,} pixels; "
            f"mean squared error {self.mean_squared_error:.6g}."
        ]
        if self.isodata:
            text.append(_isodata_summary(self.isodata))
            yield _isodata_section(self.isodata)
        yield Section(
            key="clustering",
            title="Cluster centres, by band",
            text=text,
            columns=["Id", "Cluster", "Fitted pixels", *self.bands],
            rows=[cluster.row() for cluster in self.clusters],
        )
