"""Reading a loss matrix from a table."""

from collections.abc import Callable

import numpy as np

from rsclass.base.errors import listing, require
from rsclass.base.sources import PathLike
from rsclass.io.tables import Table, filled, read_table


def _read_labelled(table: Table, class_count: int, positions_of: Callable[[str], list[int]]) -> np.ndarray:
    header, *rows = table.rows
    headings = filled(header.cells)
    widest = max(len(filled(row.cells)) for row in table.rows)
    require(
        len(rows) == class_count and widest <= class_count + 1,
        f"{table.source} must have a header of the model's {class_count} classes, then a row for each: its name and "
        f"{class_count} losses. It has {len(table.rows)} rows, starting with {listing(headings, 8)}.",
    )
    true_classes = [positions_of(heading) for heading in headings[-class_count:]]
    loss = np.full((class_count, class_count), np.nan)
    for row in rows:
        mapped = positions_of(row.cell(0))
        for column, true in enumerate(true_classes, 1):
            loss[np.ix_(mapped, true)] = table.number(row, column)
    require(
        not np.isnan(loss).any(),
        f"{table.source} names a class twice and leaves another out. Give each one row and one column.",
    )
    return loss


def read_loss(
    path: PathLike, class_count: int, positions_of: Callable[[str], list[int]], encoding: str | None = None
) -> np.ndarray:
    """The losses as (classes, classes): rows are the class mapped, and columns the true one, as in an error matrix.

    `positions_of` finds the classes that a heading names. A bare square of numbers is in the order of the ids.
    """

    def is_first_row(cells: list[str]) -> bool:
        return sum(map(bool, cells)) >= class_count

    table = read_table(path, encoding, is_first_row, f"row with the {class_count} classes of the model")
    is_bare = len(table.rows) == class_count and all(len(filled(row.cells)) == class_count for row in table.rows)
    if is_bare:
        return np.array([[table.number(row, column) for column in range(class_count)] for row in table.rows])
    return _read_labelled(table, class_count, positions_of)
