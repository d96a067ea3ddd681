"""Accuracy from plain counts, against a reference or by cross-validation."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import asdict, replace
from functools import cached_property

import numpy as np

from rsclass.accuracy.matrix import ErrorMatrix
from rsclass.base.errors import counted, listing
from rsclass.base.frozen import frozen
from rsclass.base.legend import LandClass
from rsclass.report.classes import ListedClass, listed
from rsclass.report.matrices import as_count, as_percent_of_column, matrix_section
from rsclass.report.reference import Reference, TrainingRecord, class_field_sentences, with_class_fields
from rsclass.report.result import Json, Result
from rsclass.report.tables import Cell, Row, Section, facts, number, percent

DRAWN_ROIS = (
    "Drawn ROIs avoid edges and mixed pixels, which flatters a map. For figures to publish, measure the map on points "
    "from `sample()`."
)

_FEWEST_TESTED = 20
"""With fewer, a class's accuracy is uncertain by some 20 points."""


@frozen
class AgainstReference:
    """`design` is that of a probability sample."""

    reference: Reference
    training_record: TrainingRecord
    design: str | None = None

    def to_json(self) -> Json:
        basis = {
            "basis": "reference",
            **self.reference.to_json(),
            "training_record": self.training_record.value,
            "training_left_out": self.training_record.is_known,
        }
        if self.design:
            basis["design"] = self.design
        return basis

    def sentences(self) -> Iterator[str]:
        yield f"Plain counts against {self.reference.name}."
        if self.is_stratified:
            yield "They are not weighted by area, so they describe the stratified sample, and not the map."
        yield from class_field_sentences(self.reference.class_fields)

    @property
    def tested(self) -> str:
        return f"of {with_class_fields(self.reference.name, self.reference.class_fields)}"

    @property
    def is_stratified(self) -> bool:
        return self.design == "stratified"

    def weaknesses(self) -> Iterator[str]:
        if self.training_record.warning:
            yield self.training_record.warning
        if self.design is None:
            yield (
                "The figures describe the reference's pixels. They hold for the whole map only if the reference covers "
                "it, or is a probability sample such as `sample()` draws."
            )

    def left_out_rows(self) -> list[Row]:
        return self.reference.left_out.rows()


def split_classes_sentence(names: str) -> str:
    return f"Classes with a single ROI were split into spatial blocks, which flatters them: {names}."


@frozen
class ByCrossValidation:
    """`split_classes` names those whose single ROI was split into blocks."""

    folds: int
    split_classes: Sequence[str]
    class_fields: Sequence[str]

    def to_json(self) -> Json:
        return {
            "basis": "cross-validation",
            "folds": self.folds,
            "split_into_blocks": self.split_classes,
            "class_fields": self.class_fields,
            "excluded": {},
        }

    def sentences(self) -> Iterator[str]:
        yield f"Plain counts from {self.folds}-fold cross-validation that holds out whole ROIs."
        yield from class_field_sentences(self.class_fields)

    @property
    def tested(self) -> str:
        return "of held-out ROIs, by cross-validation"

    @property
    def is_stratified(self) -> bool:
        return False

    def weaknesses(self) -> Iterator[str]:
        yield DRAWN_ROIS
        if self.split_classes:
            yield split_classes_sentence(", ".join(self.split_classes))

    def left_out_rows(self) -> list[Row]:
        return []


def _share_with_counts(part: int, whole: int) -> Cell:
    cell = percent(part / whole if whole else None)
    return cell._replace(text=f"{cell.text} ({part}/{whole})")


@frozen(kw_only=True)
class ClassFigures:
    """One class's figures in an `ErrorMatrix`. The fields are the keys of the JSON."""

    producers: float
    users: float
    omission: float
    commission: float
    f1: float
    producers_kappa: float
    users_kappa: float
    correct: int
    mapped: int
    reference: int

    @classmethod
    def each_of(cls, matrix: ErrorMatrix) -> list[ClassFigures]:
        producers = matrix.producers.tolist()
        users = matrix.users.tolist()
        omission = matrix.omission.tolist()
        commission = matrix.commission.tolist()
        f1 = matrix.f1.tolist()
        producers_kappa = matrix.producers_kappa.tolist()
        users_kappa = matrix.users_kappa.tolist()
        correct = matrix.correct.tolist()
        mapped = matrix.mapped.tolist()
        reference = matrix.reference.tolist()
        return [
            cls(
                producers=producers[position],
                users=users[position],
                omission=omission[position],
                commission=commission[position],
                f1=f1[position],
                producers_kappa=producers_kappa[position],
                users_kappa=users_kappa[position],
                correct=correct[position],
                mapped=mapped[position],
                reference=reference[position],
            )
            for position in range(len(correct))
        ]

    def accuracy_cells(self) -> Row:
        return [
            _share_with_counts(self.correct, self.reference),
            _share_with_counts(self.correct, self.mapped),
            _share_with_counts(self.reference - self.correct, self.reference),
            _share_with_counts(self.mapped - self.correct, self.mapped),
        ]

    def kappa_cells(self) -> Row:
        return [number(self.f1, ".4f"), number(self.producers_kappa, ".4f"), number(self.users_kappa, ".4f")]


@frozen(eq=False)
class Accuracy(Result):
    """`classes` are the rows and columns of `matrix`. They end with Unclassified if any pixel is."""

    matrix: ErrorMatrix
    classes: Sequence[ListedClass]
    basis: AgainstReference | ByCrossValidation

    @classmethod
    def of(
        cls, counts: np.ndarray, with_unclassified: Sequence[LandClass], basis: AgainstReference | ByCrossValidation
    ) -> Accuracy:
        """From an error matrix whose last class is Unclassified."""
        *_, unclassified_row = counts
        classes = listed(with_unclassified, any_unclassified=unclassified_row.any())
        return cls(ErrorMatrix(counts[: len(classes), : len(classes)]), classes, basis)

    @cached_property
    def by_class(self) -> dict[ListedClass, ClassFigures]:
        return dict(zip(self.classes, ClassFigures.each_of(self.matrix)))

    @property
    def correct(self) -> int:
        return int(self.matrix.correct.sum())

    @property
    def unclassified(self) -> int:
        return sum(figures.mapped for entry, figures in self.by_class.items() if entry.is_unclassified)

    def to_json(self) -> Json:
        matrix = self.matrix
        accuracy = {
            **self.basis.to_json(),
            "n": matrix.n,
            "correct": self.correct,
            "overall": matrix.overall,
            "kappa": matrix.kappa,
            "kappa_variance": matrix.kappa_variance,
            "kappa_z": matrix.kappa_z,
            "average": matrix.average,
            "quantity_disagreement": matrix.quantity_disagreement,
            "allocation_disagreement": matrix.allocation_disagreement,
            "kappa_se": math.sqrt(matrix.kappa_variance),
            "unclassified": self.unclassified,
            "rows": "map",
            "columns": "reference",
            "matrix": matrix.counts,
            "classes": [entry.to_json() | asdict(figures) for entry, figures in self.by_class.items()],
        }
        return {"accuracy": accuracy}

    @property
    def _true_classes(self) -> dict[ListedClass, ClassFigures]:
        return {entry: figures for entry, figures in self.by_class.items() if not entry.is_unclassified}

    def answers(self) -> Iterator[str]:
        matrix = self.matrix
        kappa = f" and kappa {matrix.kappa:.3f}" if math.isfinite(matrix.kappa) else ""
        tested = f"{counted(int(matrix.n), 'pixel')} {self.basis.tested}"
        yield f"Overall accuracy is {matrix.overall:.2%}{kappa}, on {tested}."
        confusions = np.where(np.eye(len(self.classes), dtype=bool), 0, matrix.counts)
        if confusions.any():
            mapped, true = divmod(int(confusions.argmax()), len(self.classes))
            yield (
                f"The commonest error is {self.classes[true].name} mapped as {self.classes[mapped].name} "
                f"({counted(int(confusions.max()), 'pixel')})."
            )

    def weaknesses(self) -> Iterator[str]:
        yield from self.basis.weaknesses()
        scarce = [entry.name for entry, figures in self._true_classes.items() if figures.reference < _FEWEST_TESTED]
        if scarce:
            yield f"Fewer than {_FEWEST_TESTED} pixels test {listing(scarce, 6)}, too few to judge by."

    def brief(self) -> Iterator[Section]:
        return map(self._headed, [self._by_class(), self._matrix()])

    def sections(self) -> Iterator[Section]:
        return map(self._headed, self._plain_sections())

    def _headed(self, section: Section) -> Section:
        """Counts of a stratified sample must not pass for the map's figures."""
        if not self.basis.is_stratified:
            return section
        return replace(section, title=f"Sample only, not the map. {section.title}")

    def _matrix(self) -> Section:
        return matrix_section(self.matrix.counts, self.classes, key="matrix", title="Error matrix", form=as_count)

    def _by_class(self) -> Section:
        return Section(
            key="classes",
            title="Accuracy by class",
            columns=["Class", "Producer's", "User's", "Omission", "Commission"],
            rows=[[entry.name_cell, *figures.accuracy_cells()] for entry, figures in self._true_classes.items()],
        )

    def _plain_sections(self) -> Iterator[Section]:
        yield self._overview()
        yield self._matrix()
        yield matrix_section(
            self.matrix.counts,
            self.classes,
            key="shares",
            title="Error matrix in percent of each column",
            form=as_percent_of_column,
        )
        yield self._by_class()
        yield Section(
            key="kappas",
            title="F1 and conditional kappa",
            columns=["Class", "F1", "Producer's kappa", "User's kappa"],
            rows=[[entry.name_cell, *figures.kappa_cells()] for entry, figures in self._true_classes.items()],
        )

    def _overview(self) -> Section:
        matrix = self.matrix
        rows = facts(
            {
                "Overall accuracy": _share_with_counts(self.correct, int(matrix.n)),
                "Kappa": number(matrix.kappa, ".4f"),
                "Kappa's variance": number(matrix.kappa_variance, ".4g"),
                "Mean producer's accuracy": percent(matrix.average),
                "Quantity disagreement": percent(matrix.quantity_disagreement),
                "Allocation disagreement": percent(matrix.allocation_disagreement),
                "Unclassified, counted as errors": number(self.unclassified),
            }
        )
        rows += self.basis.left_out_rows()
        return Section(key="accuracy", title="Accuracy", text=list(self.basis.sentences()), rows=rows)
