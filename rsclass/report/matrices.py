"""Error matrices as tables."""

import math
from collections.abc import Callable, Sequence

import numpy as np

from rsclass.report.classes import ListedClass
from rsclass.report.tables import Cell, Section, number, percent, words

CORNER = "Map \\ Reference"
AXES = "rows are the map, columns the reference"

CellForm = Callable[[float, float], Cell]
"""Makes a cell from a value and the total of its column."""


def _or_zero(cell: Cell) -> Cell:
    return cell if cell.value else cell._replace(text="0")


def as_count(value: float, total: float) -> Cell:
    return number(value)


def as_proportion(value: float, total: float) -> Cell:
    return _or_zero(number(value, ".4f"))


def as_percent_of_column(value: float, total: float) -> Cell:
    """There is no percent sign, as the title has the unit and 20 classes must fit a page."""
    if not total:
        return _or_zero(percent(None))
    share = value / total
    return _or_zero(Cell(share, f"{100 * share:.2f}"))


def shaded(cell: Cell, share: float, *, is_error: bool = False) -> Cell:
    heat = math.sqrt(share)
    return cell._replace(heat=-heat if is_error else heat)


def matrix_section(
    matrix: np.ndarray, classes: Sequence[ListedClass], *, key: str, title: str, form: CellForm
) -> Section:
    """A square matrix with its totals. Unclassified has a row but no column, as it is never a true class."""
    values = matrix.tolist()
    true_classes = [position for position, entry in enumerate(classes) if not entry.is_unclassified]
    totals = [sum(column) for column in zip(*values)]
    grand_total = sum(totals)

    def body_cell(mapped: int, true: int) -> Cell:
        value = values[mapped][true]
        cell = form(value, totals[true])
        if not value:
            return cell
        return shaded(cell, value / totals[true], is_error=mapped != true)

    rows = []
    for mapped, entry in enumerate(classes):
        cells = [body_cell(mapped, true) for true in true_classes]
        rows.append([entry.name_cell, *cells, form(sum(values[mapped]), grand_total)])
    total_cells = [form(totals[true], totals[true]) for true in true_classes]
    rows.append([words("Total"), *total_cells, form(grand_total, grand_total)])
    columns = [CORNER, *(classes[true].name for true in true_classes), "Total"]
    return Section(key=key, title=f"{title}: {AXES}", columns=columns, rows=rows)
