"""Unnamed clusters against a reference's classes."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from rsclass.base.frozen import frozen
from rsclass.base.legend import Legend
from rsclass.report.classes import ListedClass, listed
from rsclass.report.matrices import AXES, CORNER, shaded
from rsclass.report.reference import Reference, class_field_sentences
from rsclass.report.result import Json, Result
from rsclass.report.tables import Cell, Row, Section, number, words


def _row(name: Cell, counts: np.ndarray, classes: Sequence[ListedClass]) -> Row:
    total = int(counts.sum())
    cells = [shaded(number(count), count / total) if count else number(0) for count in counts.tolist()]
    mostly = classes[int(counts.argmax())].name if total else ""
    return [name, *cells, number(total), words(mostly)]


def cross_section(
    counts: np.ndarray, clusters: Sequence[ListedClass], classes: Sequence[ListedClass], *, key: str, title: str
) -> Section:
    """`(clusters, classes)` counts, with their totals and each cluster's commonest class."""
    rows = [_row(cluster.name_cell, of_cluster, classes) for cluster, of_cluster in zip(clusters, counts)]
    rows.append([words("Total"), *map(number, counts.sum(axis=0)), number(counts.sum()), words("")])
    return Section(
        key=key, title=title, columns=[CORNER, *(entry.name for entry in classes), "Total", "Mostly"], rows=rows
    )


@frozen(eq=False)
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

    def answers(self) -> Iterator[str]:
        yield (
            f"The map's values are unnamed clusters, not the classes of {self.reference.name}, so it has no accuracy. "
            "Name the clusters with `recode()`, or by running `cluster()` with `rois=`; or run `assess()` with "
            "`match='id'` if its ids are the reference's."
        )

    def sections(self) -> Iterator[Section]:
        table = cross_section(self.counts, self.clusters, self.classes, key="cross_table", title=f"Cross-table: {AXES}")
        yield replace(table, text=list(class_field_sentences(self.reference.class_fields)))
        left_out = self.reference.left_out.rows()
        if left_out:
            yield Section(key="left_out", title="Not in the cross-table", rows=left_out)
