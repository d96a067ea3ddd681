"""The result object, and its four forms."""

from __future__ import annotations

import base64
import copy
import json
import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from rsclass._version import __version__
from rsclass.base.sources import PathLike
from rsclass.io.csv_out import as_csv
from rsclass.io.outputs import require_suffix, write_file
from rsclass.report.sections import sections
from rsclass.report.tables import Section, as_text

SUFFIXES = (".html", ".txt", ".csv", ".json")


class Picture(NamedTuple):
    """A PNG with its caption. It follows the section whose key is `after`, or all "results"; "" is the top."""

    title: str
    png: bytes
    caption: str
    after: str = ""


def plain(value: Any) -> Any:
    """JSON's own types, with None for NaN."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, dict):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    return value if value is None or isinstance(value, str | int) else str(value)


def _reworded(value: Any, wording: Callable[[str], str]) -> Any:
    if isinstance(value, dict):
        return {key: _reworded(item, wording) for key, item in value.items()}
    if isinstance(value, list):
        return [_reworded(item, wording) for item in value]
    return wording(value) if isinstance(value, str) else value


class Report:
    """Results as one JSON-like object, `data`. It prints as text, and shows as tables in a notebook.

    `pictures` are drawn only for HTML. `files` are the inputs, which `write` never replaces.
    """

    def __init__(
        self,
        title: str,
        data: dict[str, Any],
        pictures: Sequence[Callable[[], Iterable[Picture]]] = (),
        files: Iterable[str] = (),
    ) -> None:
        self.title, self.pictures, self.files = title, list(pictures), list(files)
        self._wording: Callable[[str], str] = str
        self.data: dict[str, Any] = plain({**data, "version": __version__})

    def worded(self, wording: Callable[[str], str]) -> Report:
        """The same report, with the options that it names spelled as another front end does."""
        other = copy.copy(self)
        other.data = _reworded(self.data, wording)
        other._wording = wording
        return other

    def with_command(self, command: str) -> Report:
        """The same report, with the command line that made it."""
        other = copy.copy(self)
        other.data = self.data | {"command": command}
        return other

    def _sections(self) -> list[Section]:
        return [
            replace(
                section,
                text=[self._wording(text) for text in section.text],
                rows=[[cell._replace(text=self._wording(cell.text)) for cell in row] for row in section.rows],
            )
            for section in sections(self.data)
        ]

    def __getitem__(self, key: str) -> Any:
        return self.data[key]

    def __str__(self) -> str:
        return "\n\n".join(as_text(section) for section in self._sections() if section.key not in ("run", "notes"))

    __repr__ = __str__

    def to_json(self) -> str:
        return json.dumps(self.data, indent=1, ensure_ascii=False)

    def to_text(self) -> str:
        """Like `str`, with the notices and the settings."""
        return "\n\n".join([self.title, *map(as_text, self._sections())]) + "\n"

    def to_csv(self) -> str:
        rows: list[Sequence[Any]] = []
        for section in self._sections():
            lines = [[cell.value for cell in row] for row in section.rows]
            rows += [[section.title], *([text] for text in section.text), *filter(None, [section.columns]), *lines, []]
        return as_csv(rows)

    def _render(self, page: bool) -> str:
        import jinja2

        environment = jinja2.Environment(
            loader=jinja2.PackageLoader("rsclass.report", "."), autoescape=True, trim_blocks=True, lstrip_blocks=True
        )
        environment.filters["base64"] = lambda data: base64.b64encode(data).decode()
        pictures = [picture for draw in self.pictures for picture in draw()] if page else []
        shown = [section for section in self._sections() if page or section.key != "run"]
        return environment.get_template("report.html").render(
            title=self.title, sections=shown, pictures=pictures, page=page
        )

    def to_html(self) -> str:
        """One self-contained page."""
        return self._render(page=True)

    def _repr_html_(self) -> str:
        return self._render(page=False)

    def write(self, path: PathLike, *, overwrite: bool = False) -> None:
        """Write the form that the suffix names: .html, .txt, .csv or .json."""
        forms = dict(zip(SUFFIXES, (self.to_html, self.to_text, self.to_csv, self.to_json)))
        write_file(path, forms[require_suffix(path, SUFFIXES, "a report")](), overwrite, self.files)
