"""Reading the rules that recode classes, from a line of text, a table or a mapping."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from numbers import Real
from pathlib import Path
from typing import Any, TypeAlias

from rsclass.base import limits
from rsclass.base.colors import parse_color
from rsclass.base.errors import InputError, require
from rsclass.base.frozen import frozen
from rsclass.base.legend import name_key
from rsclass.base.sources import PathLike
from rsclass.io.csv_out import unguarded
from rsclass.io.tables import Row, Table, filled, read_table
from rsclass.io.workbooks import read_workbook

RulesSource: TypeAlias = "PathLike | Mapping[Any, Any] | ClassRules"
"""Text such as "forest=1,2,5; water=3", a CSV file, or a mapping from each new class to its old ones."""

NODATA = "nodata"
_EXAMPLE = "'forest=1,2,5; water=3'"
_HEADER = "header that names the columns 'from' and 'to'"
_WORKBOOKS = (".xlsx", ".xlsm", ".ods")
_WHOLE_NUMBER = re.compile(r"(?P<number>[-+]?[0-9]{1,10})(\.0*)?")
_TARGET = re.compile(r"(?:(?P<id>-?[0-9]{1,10}) ?:)?(?P<name>.*?)(?P<color>#[0-9A-Za-z]{6}|(?<= )#\w+)?")
_LIKE_SOURCES = re.compile(r"[0-9]+(, ?[0-9]+(-[0-9]+)?)+|.*\*.*")
_COLOR = re.compile(r"#?[0-9a-f]{6}([0-9a-f]{2})?|(rgba?)?\(?[0-9]+([,; ]+[0-9]+){2,3}\)?")
_QUOTED = re.compile(r"""["“”'‘’](?P<text>[^"“”]*)["“”'‘’]""")
_HEADINGS = {"from": "from", "to": "to", "id": "id", "new id": "id", "color": "color", "colour": "color"}


@frozen
class Target:
    """A new class, as far as a rule describes it. It has a name, an id, or both."""

    name: str | None
    id: int | None = None
    color: str | None = None

    def __str__(self) -> str:
        return self.name or str(self.id)


@frozen
class Rule:
    """`sources` lists the old classes, with commas between them. Without a `target`, it leaves them as they are."""

    target: Target | None
    sources: str


@frozen
class ClassRules:
    """Rules in the order given. Messages call them `name`."""

    rules: tuple[Rule, ...]
    name: str = "the rules"
    files: tuple[str, ...] = ()

    @property
    def text(self) -> str:
        """The file's name, or else the rules much as they were typed."""
        return self.name if self.files else "; ".join(f"{rule.target}={rule.sources}" for rule in self.rules)


def whole_number(text: str) -> int | None:
    """Read "3", or "3.0" as a table of real numbers saves it."""
    found = _WHOLE_NUMBER.fullmatch(text.strip().replace("\u2212", "-"))
    return int(found["number"]) if found else None


def unquoted(text: str) -> str:
    text = text.strip()
    found = _QUOTED.fullmatch(text)
    return found["text"].strip() if found else text


def _color(text: str, where: str) -> str | None:
    if not text:
        return None
    color = parse_color(text) if _COLOR.fullmatch(text.lower()) else None
    if color is None:
        from matplotlib.colors import CSS4_COLORS

        color = parse_color(CSS4_COLORS.get(text.lower().replace(" ", "")))
    require(color, f"{where}: '{text[:40]}' is not a colour. Write one as #1b6b34.")
    return color


def _target(name: str, id_text: str, color_text: str, where: str) -> Target:
    """A name that is only a number is the id, unless the id is given too."""
    id = whole_number(id_text)
    require(id is not None or not id_text, f"{where}: the id '{id_text[:40]}' is not a whole number.")
    require(name or id is not None, f"{where} lacks the new class. Name one, or {NODATA} to drop the old ones.")
    require(
        not _LIKE_SOURCES.fullmatch(name),
        f"{where} has '{name[:40]}' in the place of the new class, whose name cannot have a '*' or be a list of ids. "
        "Rename it, or swap the new class and the old ones.",
    )
    color = _color(color_text, where)
    if id is None and whole_number(name) is not None:
        return Target(None, whole_number(name), color)
    return Target(name or None, id, color)


def _typed_rule(target: str, sources: str) -> Rule:
    """The target is written as in "forest", "10:forest" or "forest #1b6b34"."""
    where = f"The rule '{target.strip()[:60]}={sources.strip()[:60]}'"
    require(sources.strip(", \t"), f"{where} names no class of the map. Write rules as in {_EXAMPLE}.")
    parts = _TARGET.fullmatch(" ".join(target.split()))
    assert parts
    return Rule(_target(unquoted(parts["name"]), parts["id"] or "", parts["color"] or "", where), sources.strip())


def _from_text(text: str) -> Iterator[Rule]:
    for part in filter(str.strip, re.split(r"[;；\r\n]", text)):
        target, equals, sources = part.partition("=")
        require(equals, f"The rule '{part.strip()[:60]}' has no '='. Write rules as in {_EXAMPLE}.")
        yield _typed_rule(target, sources)


def _sources_text(sources: object) -> str:
    if isinstance(sources, str) or not isinstance(sources, Iterable):
        return str(sources)
    return ",".join(map(str, sources))


def _from_mapping(mapping: Mapping[Any, Any]) -> Iterator[Rule]:
    """A key is a new class, except that an id with a single name names that id."""
    for key, value in mapping.items():
        is_id = isinstance(key, Real)
        require(
            not (is_id and isinstance(value, Real)),
            f"In `classes=`, {{{key}: {value}}} could turn {key} into {value}, or the reverse. "
            f"Give the new class and a list of old ones: {{{value}: [{key}]}} or {{{key}: [{value}]}}.",
        )
        names_an_id = is_id and (value is None or isinstance(value, str))
        target, sources = (value, key) if names_an_id else (key, value)
        yield _typed_rule(NODATA if target is None else str(target), _sources_text(sources))


def _columns(cells: list[str]) -> dict[str, int]:
    headings = [_HEADINGS.get(name_key(cell.replace("_", " "))) for cell in cells]
    return {heading: headings.index(heading) for heading in headings if heading}


def _row_rule(row: Row, header: Row, source: str) -> Rule:
    where = f"Line {row.line} of {source}"
    require(
        len(filled(row.cells)) <= len(header.cells),
        f"{where} has more cells than the header. Put a list of classes in quotes, or give each a row.",
    )
    cells = {heading: unguarded(row.cell(column)) for heading, column in _columns(header.cells).items()}
    name = " ".join(cells["to"].split())
    id_text = cells.get("id", "")
    color_text = cells.get("color", "")
    rule = Rule(None, cells["from"])
    if not (name or id_text or color_text):
        return rule
    require(rule.sources, f"{where} has nothing under 'from'. Fill it in, or remove the line.")
    require(name or id_text, f"{where} has a colour, but nothing under 'to'. Name the class there.")
    return replace(rule, target=_target(name, id_text, color_text, where))


def _is_header(cells: list[str]) -> bool:
    return {"from", "to"} <= _columns(cells).keys()


def _table(path: Path, encoding: str | None) -> Table:
    if path.suffix.lower() not in _WORKBOOKS:
        return read_table(path, encoding, _is_header, f"{_HEADER}. Add one")
    sheets = read_workbook(path, _is_header)
    require(len(sheets) == 1, f"{path} needs just one sheet with a {_HEADER}, and has {len(sheets)}.")
    return sheets.popitem()[1]


def _from_table(path: Path, encoding: str | None) -> ClassRules:
    table = _table(path, encoding)
    header, *rows = table.rows
    require(len(rows) <= limits.RULES, f"{path} has more than {limits.RULES:,} rules, which is the limit.")
    rules = tuple(_row_rule(row, header, table.source) for row in rows if not _is_header(row.cells))
    require(any(rule.target for rule in rules), f"The column 'to' of {path} is empty. Fill in the new classes.")
    return ClassRules(rules, name=path.name, files=(str(path),))


def _is_text(source: str) -> bool:
    return "=" in source and not os.path.isfile(os.path.expanduser(source))


def read_rules(source: RulesSource, encoding: str | None = None) -> ClassRules:
    """Read rules as the user gave them. `encoding` is that of a file which declares none."""
    if isinstance(source, ClassRules):
        return source
    if isinstance(source, Mapping):
        rules = tuple(_from_mapping(source))
    elif isinstance(source, str) and _is_text(source):
        rules = tuple(_from_text(source))
    elif isinstance(source, str | os.PathLike) and os.path.exists(os.path.expanduser(source)):
        return _from_table(Path(source).expanduser(), encoding)
    else:
        raise InputError(f"'{str(source)[:200]}' is neither a file that exists, nor rules such as {_EXAMPLE}.")
    require(rules, f"There are no rules. Write them as in {_EXAMPLE}.")
    require(len(rules) <= limits.RULES, f"There are more than {limits.RULES:,} rules, which is the limit.")
    return ClassRules(rules)
