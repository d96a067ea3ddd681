"""A report: some results, and the four forms that are made from them."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterable, Sequence
from dataclasses import field, replace
from functools import cached_property
from typing import Any, Self

from rsclass.base.frozen import frozen
from rsclass.base.plain import plain
from rsclass.base.sources import PathLike
from rsclass.io.outputs import require_suffix, write_file
from rsclass.report import forms
from rsclass.report.forms import Picture
from rsclass.report.result import Json, Result
from rsclass.report.run import Run
from rsclass.report.screen import fit_to_screen
from rsclass.report.tables import Section, Wording

SUFFIXES = (".html", ".txt", ".csv", ".json")

SUMMARY = "summary"
WEAKNESSES = "weaknesses"
NOTES = "notes"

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


@frozen(eq=False, repr=False, kw_only=True)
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
        The notices, which follow the summary, and the settings, which close the report.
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
        opening = {section.key: section.text for section in self._summary()}
        entries |= {SUMMARY: opening.get(SUMMARY, []), WEAKNESSES: opening.get(WEAKNESSES, [])}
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

    def _summary(self, notes: Sequence[str] = ()) -> list[Section]:
        """What was done, the figures to quote, and what weakens them, with any other `notes`."""
        done = [self.done] if self.done else []
        answers = [sentence for result in self.results for sentence in result.answers()]
        weaknesses = list(dict.fromkeys(sentence for result in self.results for sentence in result.weaknesses()))
        sections = [
            Section(key=SUMMARY, title="Summary", text=done + answers),
            Section(key=WEAKNESSES, title="What weakens this", text=weaknesses),
            Section(key=NOTES, title="Notices", text=[note for note in notes if note not in weaknesses]),
        ]
        return self._in_own_words(section for section in sections if section.text)

    def _opening_sections(self) -> list[Section]:
        return self._summary(self.run.notes or ())

    def _result_sections(self) -> list[Section]:
        return self._in_own_words(section for result in self.results for section in result.sections())

    def _closing_sections(self) -> list[Section]:
        return self._in_own_words([self.run.reproduction()])

    def _all_sections(self) -> list[Section]:
        return self._opening_sections() + self._result_sections() + self._closing_sections()

    def __str__(self) -> str:
        return forms.as_text(self._summary() + self._result_sections())

    __repr__ = __str__

    def _repr_html_(self) -> str:
        return forms.as_html(self._opening_sections(), self._result_sections(), [])

    def to_screen(self, more: str = "") -> str:
        """The summary and the main tables, in about 30 lines. It ends with `more` if anything is left out."""
        briefs = self._in_own_words(section for result in self.results for section in result.brief())
        screen = fit_to_screen(self._summary(), briefs)
        is_all = screen.sections == briefs == self._result_sections()
        return screen.text if is_all or not more else f"{screen.text}\n\n{more}"

    def to_json(self) -> str:
        """`data` as JSON text."""
        return json.dumps(self.data, indent=1, ensure_ascii=False)

    def to_text(self) -> str:
        """Like `str`, with the title, the notices and the settings."""
        body = forms.as_text(self._all_sections())
        return f"{self.title}\n\n{body}\n"

    def to_csv(self) -> str:
        """The tables one below another, with unrounded numbers."""
        return forms.as_csv(self._all_sections())

    def to_html(self) -> str:
        """One self-contained page, with pictures."""
        pictures = [picture for paint in self.painters for picture in paint()]
        return forms.as_html(
            self._opening_sections(),
            self._result_sections(),
            self._closing_sections(),
            pictures=pictures,
            title=self.title,
        )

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
