"""Sections laid out as text, CSV and HTML."""

import base64
import textwrap
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from rsclass.base.errors import printable
from rsclass.io import csv_out
from rsclass.report.tables import Section

_LINE_WIDTH = 100
_INDENT = "  "
_GAP = "  "

AT_TOP = ""
AFTER_RESULTS = "results"


class Picture(NamedTuple):
    """A PNG for the HTML form. `after` is the key of the section that it follows, `AT_TOP` or `AFTER_RESULTS`."""

    title: str
    png: bytes
    caption: str
    after: str = AT_TOP


def _table_lines(section: Section) -> Iterator[str]:
    from rich.cells import cell_len

    table = [[printable(cell.text) for cell in row] for row in section.rows]
    if section.columns:
        table.insert(0, [printable(column) for column in section.columns])
    widths = [max(map(cell_len, column)) for column in zip(*table)]
    right_aligned = section.right_aligned or [True] * len(widths)
    for row in table:
        padded = []
        for text, width, to_right in zip(row, widths, right_aligned):
            padding = " " * (width - cell_len(text))
            padded.append(padding + text if to_right else text + padding)
        yield _INDENT + _GAP.join(padded).rstrip()


def _section_text(section: Section) -> str:
    paragraphs = [
        textwrap.fill(printable(sentence), _LINE_WIDTH, initial_indent=_INDENT, subsequent_indent=_INDENT)
        for sentence in section.text
    ]
    return "\n".join([printable(section.title), *paragraphs, *_table_lines(section)])


def as_text(sections: Iterable[Section]) -> str:
    return "\n\n".join(map(_section_text, sections))


def _csv_rows(section: Section) -> Iterator[Sequence[object]]:
    yield [section.title]
    for sentence in section.text:
        yield [sentence]
    if section.columns:
        yield section.columns
    for row in section.rows:
        yield [cell.value for cell in row]
    yield []


def as_csv(sections: Iterable[Section]) -> str:
    return csv_out.as_csv(row for section in sections for row in _csv_rows(section))


def as_html(
    opening: Sequence[Section],
    results: Sequence[Section],
    closing: Sequence[Section],
    *,
    pictures: Sequence[Picture] = (),
    title: str | None = None,
) -> str:
    """With a title, a self-contained page. Without one, a fragment for a notebook."""
    import jinja2

    loader = jinja2.PackageLoader("rsclass.report", ".")
    environment = jinja2.Environment(loader=loader, autoescape=True, trim_blocks=True, lstrip_blocks=True)
    environment.filters["base64"] = lambda data: base64.b64encode(data).decode()
    template = environment.get_template("report.html")
    return template.render(
        title=title, page=title is not None, opening=opening, results=results, closing=closing, pictures=pictures
    )
