"""Unnamed clusters against a reference's classes."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from rsclass.base.legend import Legend
from rsclass.report.classes import ListedClass, listed
from rsclass.report.matrices import AXES, CORNER, shaded
from rsclass.report.reference import Reference, class_field_sentences
from rsclass.report.result import Json, Result
from rsclass.report.tables import Row, Section, number, words


@dataclass(frozen=True, eq=False)
class CrossTable(Result):
    """`counts` is `(clusters, classes)`."""

    counts: np.ndarray
    clusters: Sequence[ListedClass]
    classes: Sequence[ListedClass]
    reference: Reference

    @classmethod
    def of(cls, counts: np.ndarray, *, clusters: Legend, classes: Legend, reference: Reference) -> CrossTable:
        """From counts that have a row for each cluster, then one for Unclassified."""
        rows = listed(clusters.with_unclassified(), any_unclassified=counts[clusters.unclassified_position].any())
        columns = [ListedClass.of(entry) for entry in classes]
        return cls(counts[: len(rows)], rows, columns, reference)

    def to_json(self) -> Json:
        table = {
            **self.reference.to_json(),
            "n": self.counts.sum(),
            "rows": "map",
            "columns": "reference",
            "counts": self.counts,
            "clusters": [entry.to_json() for entry in self.clusters],
            "classes": [entry.to_json() for entry in self.classes],
        }
        return {"cross_table": table}

    def sections(self) -> Iterator[Section]:
        explanation = (
            f"The map's values are unnamed clusters, not the classes of {self.reference.name}, so it has no accuracy. "
            "Name the clusters by running `cluster()` with `rois=`, or run `assess()` with `match='id'` if its ids are "
            "the reference's."
        )
        rows = [self._row(cluster, counts) for cluster, counts in zip(self.clusters, self.counts)]
        rows.append([words("Total"), *map(number, self.counts.sum(axis=0)), number(self.counts.sum()), words("")])
        yield Section(
            key="cross_table",
            title=f"Cross-table: {AXES}",
            text=[explanation, *class_field_sentences(self.reference.class_fields)],
            columns=[CORNER, *(entry.name for entry in self.classes), "Total", "Mostly"],
            rows=rows,
        )
        left_out = self.reference.left_out.rows()
        if left_out:
            yield Section(key="left_out", title="Not in the cross-table", rows=left_out)

    def _row(self, cluster: ListedClass, counts: np.ndarray) -> Row:
        total = int(counts.sum())
        cells = [shaded(number(count), count / total) if count else number(0) for count in counts.tolist()]
        mostly = self.classes[int(counts.argmax())].name if total else ""
        return [cluster.name_cell, *cells, number(total), words(mostly)]
