"""A report: some results, and the four forms that are made from them."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

from rsclass.base.plain import plain
from rsclass.base.sources import PathLike
from rsclass.io.outputs import require_suffix, write_file
from rsclass.report import forms
from rsclass.report.forms import Picture
from rsclass.report.result import Json, Result
from rsclass.report.run import Run
from rsclass.report.tables import Section, Wording

SUFFIXES = (".html", ".txt", ".csv", ".json")

Painter = Callable[[], Iterable[Picture]]
"""Draws some pictures. It is called only when HTML is written."""


def _reworded(value: object, wording: Wording) -> Any:
    if isinstance(value, dict):
        return {key: _reworded(item, wording) for key, item in value.items()}
    if isinstance(value, list):
        return [_reworded(item, wording) for item in value]
    if isinstance(value, str):
        return wording(value)
    return value


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Report:
    """Results that print as text, show as tables in a notebook, and can be written as HTML, text, CSV or JSON.

    `report.data` is the JSON object, and `report[key]` one of its entries.

    Parameters
    ----------
    title
        The heading of the written forms.
    done
        A sentence on what was done, which opens the summary.
    results
        The subjects, in the order in which they are shown.
    run
        The notices and settings that close the report.
    painters
        Functions that draw the pictures of the HTML form.
    files
        The inputs, which `write` never replaces.
    wording
        How the options that the report names are spelled; by default, as in Python.

    Examples
    --------
    >>> report = rsclass.info("scenes/olinda.tif")
    >>> report["scene"]["width"]
    349
    >>> report.write("scene.json")
    """

    title: str
    done: str = ""
    results: Sequence[Result]
    run: Run = field(default_factory=Run)
    painters: Sequence[Painter] = ()
    files: Sequence[str] = ()
    wording: Wording | None = None

    @cached_property
    def data(self) -> dict[str, Any]:
        """The JSON object, in Python's own types. An undefined figure is None."""
        entries: Json = {}
        for result in self.results:
            entries |= result.to_json()
        data = plain(entries | self.run.to_json())
        return _reworded(data, self.wording) if self.wording else data

    def __getitem__(self, key: str) -> Any:
        return self.data[key]

    def worded(self, wording: Wording) -> Self:
        """The same report, with the options that it names spelled as another front end does."""
        return replace(self, wording=wording)

    def with_command(self, command: str) -> Self:
        """The same report, with the command line that made it."""
        return replace(self, run=replace(self.run, command=command))

    def _in_own_words(self, sections: Iterable[Section]) -> list[Section]:
        if self.wording is None:
            return list(sections)
        return [section.worded(self.wording) for section in sections]

    def _result_sections(self) -> list[Section]:
        caveats = [section for result in self.results for section in result.caveats()]
        sections = [section for result in self.results for section in result.sections()]
        return self._in_own_words(caveats + sections)

    def _closing_sections(self) -> list[Section]:
        return self._in_own_words([*self.run.notices(), self.run.reproduction()])

    def __str__(self) -> str:
        return forms.as_text(self._result_sections())

    __repr__ = __str__

    def _repr_html_(self) -> str:
        return forms.as_html(self._result_sections(), self._in_own_words(self.run.notices()))

    def to_json(self) -> str:
        """`data` as JSON text."""
        return json.dumps(self.data, indent=1, ensure_ascii=False)

    def to_text(self) -> str:
        """Like `str`, with the title, the notices and the settings."""
        body = forms.as_text(self._result_sections() + self._closing_sections())
        return f"{self.title}\n\n{body}\n"

    def to_csv(self) -> str:
        """The tables one below another, with unrounded numbers."""
        return forms.as_csv(self._result_sections() + self._closing_sections())

    def to_html(self) -> str:
        """One self-contained page, with pictures."""
        pictures = [picture for paint in self.painters for picture in paint()]
        return forms.as_html(self._result_sections(), self._closing_sections(), pictures=pictures, title=self.title)

    def write(self, path: PathLike, *, overwrite: bool = False) -> None:
        """Write the form that the suffix names.

        Parameters
        ----------
        path
            A name that ends in .html, .txt, .csv or .json.
        overwrite
            Replace an existing file, unless it is one of the inputs.

        Examples
        --------
        >>> rsclass.info("scenes/olinda.tif").write("scene.txt")
        """
        form_of = {".html": self.to_html, ".txt": self.to_text, ".csv": self.to_csv, ".json": self.to_json}
        suffix = require_suffix(path, SUFFIXES, "a report")
        write_file(path, form_of[suffix](), overwrite, self.files)
