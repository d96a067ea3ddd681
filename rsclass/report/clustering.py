"""The clusters that a method found, and how ISODATA came to their number."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import asdict, replace

import numpy as np

from rsclass.base.bands import BandId
from rsclass.base.errors import counted, listing
from rsclass.base.frozen import frozen
from rsclass.maps import ClassMap
from rsclass.maps.whereabouts import whereabouts
from rsclass.models import Clusterer, Isodata
from rsclass.models.clustering.isodata.account import IsodataAccount
from rsclass.report.classes import ListedClass
from rsclass.report.cross_table import cross_section
from rsclass.report.map_areas import MapAreas
from rsclass.report.result import Json, Result
from rsclass.report.tables import Row, Section, measure, number, words
from rsclass.samples.naming import count_votes
from rsclass.samples.samples import Samples

_PURE = 0.7
_BANDS_ON_SCREEN = 8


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


@frozen(eq=False, kw_only=True)
class Cluster:
    """`share` is of the map. `roi_pixels` has a count for each class of the ROIs, if there are any."""

    entry: ListedClass
    fitted_pixels: int
    centre: np.ndarray
    share: float
    place: str
    roi_pixels: np.ndarray

    @property
    def purity(self) -> float | None:
        """The share of its ROI pixels that are of their commonest class."""
        return self.roi_pixels.max() / self.roi_pixels.sum() if self.roi_pixels.any() else None

    @property
    def numbered(self) -> ListedClass:
        return replace(self.entry, name=f"Cluster {self.entry.id}")

    def to_json(self) -> Json:
        figures = {"fitted_pixels": self.fitted_pixels, "center": self.centre, "share": self.share, "where": self.place}
        rois = {"roi_pixels": self.roi_pixels} if len(self.roi_pixels) else {}
        return self.entry.to_json() | figures | rois

    def row(self) -> Row:
        return [self.entry.id_cell, self.entry.name_cell, number(self.fitted_pixels), *map(measure, self.centre)]

    def guide_row(self, bands: int) -> Row:
        """What helps to name it, with the first so many bands of its spectrum."""
        rois = [number(self.roi_pixels.sum()), number(self.purity, ".0%")] if len(self.roi_pixels) else []
        place = [number(self.share, ".1%"), words(self.place)]
        return [self.entry.id_cell, self.entry.name_cell, *rois, *place, *map(measure, self.centre[:bands])]


@frozen(eq=False, kw_only=True)
class Clustering(Result):
    """`linkage` is SciPy's table of the joins that `merge_to` chose from."""

    method: str
    iterations: int
    converged: bool
    squared_error: float
    bands: Sequence[str]
    short_bands: Sequence[str]
    clusters: Sequence[Cluster]
    linkage: np.ndarray | None
    isodata: IsodataAccount | None
    roi_classes: Sequence[ListedClass]

    @classmethod
    def of(cls, class_map: ClassMap, model: Clusterer, bands: Sequence[BandId], samples: Samples | None) -> Clustering:
        votes = np.zeros((len(model.legend_), 0), int) if samples is None else count_votes(model, samples)
        places = whereabouts(class_map)
        clusters = [
            Cluster(
                entry=area.entry,
                fitted_pixels=int(model.sizes_[position]),
                centre=model.cluster_centers_[position],
                share=area.share,
                place=places[position],
                roi_pixels=votes[position],
            )
            for position, area in enumerate(MapAreas.of(class_map).classes[: len(model.legend_)])
        ]
        isodata = model.account() if isinstance(model, Isodata) else None
        return cls(
            method=model.method,
            iterations=model.n_iter_,
            converged=model.converged_,
            squared_error=model.inertia_,
            bands=[str(band) for band in bands],
            short_bands=[band.role or str(band) for band in bands],
            clusters=clusters,
            linkage=model.linkage_,
            isodata=isodata,
            roi_classes=[] if samples is None else [ListedClass.of(entry) for entry in samples.legend],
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
        if self.roi_classes:
            clustering["roi_classes"] = [entry.to_json() for entry in self.roi_classes]
        if self.isodata:
            clustering["isodata"] = asdict(self.isodata)
        return {"clustering": clustering}

    def answers(self) -> Iterator[str]:
        advice = "To merge or rename them" if self.roi_classes else "To name them"
        yield f"The map has {counted(len(self.clusters), 'cluster')}. {advice}, use `recode()`."

    def weaknesses(self) -> Iterator[str]:
        if not self.converged and self.iterations:
            yield f"The clusters were still changing after {counted(self.iterations, 'iteration')}."
        mixed = [cluster.entry.id for cluster in self.clusters if (cluster.purity or 1) < _PURE]
        if mixed:
            yield f"Under {_PURE:.0%} of the ROI pixels are of one class in cluster {listing(mixed)}."

    def _guide(self, bands: int) -> Section:
        rois = ["ROI pixels", "Agree"] if self.roi_classes else []
        return Section(
            key="clusters",
            title="Clusters",
            columns=["Id", "Cluster", *rois, "Share", "Where", *self.short_bands[:bands]],
            rows=[cluster.guide_row(bands) for cluster in self.clusters],
        )

    def _against_rois(self) -> Section:
        return cross_section(
            np.array([cluster.roi_pixels for cluster in self.clusters]),
            [cluster.numbered for cluster in self.clusters],
            self.roi_classes,
            key="clusters_by_roi",
            title="Clusters against the ROIs, in pixels",
        )

    def brief(self) -> Iterator[Section]:
        yield self._guide(_BANDS_ON_SCREEN if len(self.bands) <= _BANDS_ON_SCREEN else 0)

    def sections(self) -> Iterator[Section]:
        yield self._guide(bands=0)
        if self.roi_classes:
            yield self._against_rois()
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
