"""The training pixels of each class: how many there are, and their spectra."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np

from rsclass.base.errors import counted
from rsclass.base.frozen import frozen
from rsclass.models.statistics import ClassStatistics
from rsclass.report.classes import ListedClass
from rsclass.report.reference import with_class_fields
from rsclass.report.result import Json, Result
from rsclass.report.tables import Row, Section, measure, number
from rsclass.samples.samples import Samples


@frozen
class TrainingClass:
    entry: ListedClass
    pixels: int
    rois: int

    def to_json(self) -> Json:
        return self.entry.to_json() | {"pixels": self.pixels, "rois": self.rois}

    def row(self) -> Row:
        return [self.entry.id_cell, self.entry.name_cell, number(self.pixels), number(self.rois)]


@frozen
class TrainingPixels(Result):
    source: str
    class_fields: Sequence[str]
    classes: Sequence[TrainingClass]

    @classmethod
    def of(cls, samples: Samples) -> TrainingPixels:
        classes = [
            TrainingClass(ListedClass.of(entry), int(pixels), int(rois))
            for entry, pixels, rois in zip(samples.legend, samples.labelled_counts, samples.roi_counts)
        ]
        return cls(samples.labels.name, samples.labels.class_fields, classes)

    def to_json(self) -> Json:
        classes = [one.to_json() for one in self.classes]
        return {"training": {"source": self.source, "class_fields": self.class_fields, "classes": classes}}

    def __str__(self) -> str:
        pixels = counted(sum(one.pixels for one in self.classes), "pixel")
        rois = counted(sum(one.rois for one in self.classes), "ROI")
        return f"{pixels} in {rois} of {with_class_fields(self.source, self.class_fields)}"

    def brief(self) -> Iterator[Section]:
        return iter(())

    def sections(self) -> Iterator[Section]:
        text = []
        if self.class_fields:
            text.append(f"Classes from the field {' with '.join(self.class_fields)}.")
        yield Section(
            key="training",
            title=f"Training pixels from {self.source}",
            text=text,
            columns=["Id", "Class", "Pixels", "ROIs"],
            rows=[one.row() for one in self.classes],
        )


@frozen(eq=False)
class Signatures(Result):
    """`means` and `deviations` are `(classes, bands)`."""

    bands: Sequence[str]
    classes: Sequence[ListedClass]
    means: np.ndarray
    deviations: np.ndarray

    @classmethod
    def of(cls, samples: Samples) -> Signatures:
        statistics = ClassStatistics.of(samples.X.T, samples.index)
        return cls(
            bands=[str(band) for band in samples.scene.bands],
            classes=[ListedClass.of(entry) for entry in samples.legend],
            means=statistics.means,
            deviations=np.sqrt(np.diagonal(statistics.covariances, axis1=1, axis2=2)),
        )

    def to_json(self) -> Json:
        classes = [
            entry.to_json() | {"mean": mean, "sd": deviation}
            for entry, mean, deviation in zip(self.classes, self.means, self.deviations)
        ]
        return {"signatures": {"bands": self.bands, "classes": classes}}

    def brief(self) -> Iterator[Section]:
        return iter(())

    def sections(self) -> Iterator[Section]:
        yield self._by_band("mean", "Class means", self.means)
        yield self._by_band("sd", "Class standard deviations", self.deviations)

    def _by_band(self, key: str, title: str, spectra: np.ndarray) -> Section:
        rows = [[entry.name_cell, *map(measure, spectrum)] for entry, spectrum in zip(self.classes, spectra)]
        return Section(key=key, title=f"{title}, by band", columns=["Class", *self.bands], rows=rows)
