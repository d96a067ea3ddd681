"""As much of a report as fits one screen of a terminal."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from rsclass.report import forms
from rsclass.report.tables import Section

_LINES = 32
_LINES_WITH_FIRST_TABLE = 40
"""The first table is the answer itself, so it may take more."""
_COLUMNS = 120
_FEWEST_ROWS = 5


class Screen(NamedTuple):
    """`sections` are those that are shown whole."""

    text: str
    sections: list[Section]


def _lines(sections: Sequence[Section]) -> list[str]:
    return forms.as_text(sections).splitlines()


def _shortened(section: Section, excess: int) -> list[str] | None:
    """The section's lines, with `excess` fewer. None if too little of its table would be left."""
    kept = len(section.rows) - excess - 1
    if kept < _FEWEST_ROWS:
        return None
    return [*_lines([replace(section, rows=section.rows[:kept])]), f"  ... and {len(section.rows) - kept:,} more rows"]


def fit_to_screen(summary: Sequence[Section], sections: Sequence[Section]) -> Screen:
    """The summary, and then each section that still fits. One that is long is cut, and one that is wide is left out."""
    lines = _lines(summary)
    whole: list[Section] = []
    for position, section in enumerate(sections):
        most = _LINES if position else max(_LINES_WITH_FIRST_TABLE, len(lines) + 3 * _FEWEST_ROWS)
        first_rows = replace(section, rows=section.rows[:most])
        own = _lines([first_rows])
        if position and max(map(len, own)) > _COLUMNS:
            continue
        gap = [""] if lines else []
        excess = len(lines) + len(gap) + len(own) + len(section.rows) - len(first_rows.rows) - most
        if excess <= 0 or (not position and not section.rows):
            lines += gap + own
            whole.append(section)
        elif shortened := _shortened(section, excess):
            lines += gap + shortened
    return Screen("\n".join(lines), whole)
