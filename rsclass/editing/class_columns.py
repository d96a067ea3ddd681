"""Which fields of an edited file hold the class, and what is written into them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from rsclass.base.colors import parse_color, rgb
from rsclass.base.errors import InputError
from rsclass.base.legend import LandClass, Legend, name_key
from rsclass.editing.record import ClassColumns
from rsclass.editing.store import Store
from rsclass.editing.vector_layers import attributes_of
from rsclass.rois import field_names as known
from rsclass.rois.classes import Source, build_legend
from rsclass.rois.columns import cell_text
from rsclass.rois.features import FeatureClass
from rsclass.rois.field_names import key
from rsclass.rois.fields import AttributeTable, FoundClasses, find_classes
from rsclass.rois.options import RoiOptions

_NEW_NAMES = ("class_name", "class_names", "mc_name", "mc_info")
_NEW_IDS = ("class_id", "class_value", "class_code", "class_no")
_ENVI_COLORS = "class_clrs"
"""No other field of colours goes before this one. It holds them as "r,g,b"."""


class _Reading(NamedTuple):
    found: FoundClasses
    classes: list[LandClass]
    """Those of the rows that have one."""


def is_blank(store: Store, name: str) -> bool:
    return not any(cell_text(row.fields.get(name)) for row in store.rows.values())


def field_called(store: Store, keys: Sequence[str]) -> str | None:
    return next((name for wanted in keys for name in store.fields if key(name) == key(wanted)), None)


def _still_unlabelled(store: Store, wanted: str | None) -> ClassColumns | None:
    """The fields of a file in which no feature has a class yet."""
    if wanted:
        own = field_called(store, [wanted])
        is_unlabelled = is_blank(store, own) if own else not store.rows
        own = own or wanted
    else:
        sure = [name for name in store.fields if key(name) in known.SURE_NAMES + known.SURE_IDS]
        is_unlabelled = all(is_blank(store, name) for name in sure or store.fields)
        own = field_called(store, known.SURE_NAMES + known.SURE_IDS + known.LIKELY_NAMES) or _NEW_NAMES[0]
    if not is_unlabelled:
        return None
    holds_ids = store.fields.get(own) is int or key(own) in known.SURE_IDS
    return ClassColumns(own, ids=own) if holds_ids else ClassColumns(own, names=own)


def _as_classify_reads(table: AttributeTable, options: RoiOptions, class_field: str | None) -> _Reading | None:
    """None if it would refuse."""
    try:
        found = find_classes(table, replace(options, class_field=class_field))
        legend, positions = build_legend([Source(table.source, list(filter(None, found.classes)))])
    except InputError:
        return None
    return _Reading(found, [legend.classes[position] for position in positions])


def read_classes(
    store: Store, options: RoiOptions, recorded: ClassColumns
) -> tuple[ClassColumns, list[FeatureClass | None]]:
    """The class's fields, and each row's class. What was recorded holds unless the user names another field."""
    wanted = options.class_field
    written = {key(name) for name in (recorded.ids, recorded.names) if name}
    is_gone = store.rows and recorded.own not in store.fields
    if is_gone or (wanted and key(wanted) not in written):
        recorded = ClassColumns()
    unlabelled = _still_unlabelled(store, wanted or recorded.own)
    if unlabelled:
        return recorded if recorded.own else unlabelled, [None] * len(store.rows)
    table = attributes_of(store)
    if recorded.own:
        evident = None if wanted else _as_classify_reads(table, options, None)
        if evident and (evident.found.id_field, evident.found.name_field) == (recorded.ids, recorded.names):
            return recorded, evident.found.classes
        return recorded, find_classes(table, replace(options, class_field=wanted or recorded.own)).classes
    found = find_classes(table, options)
    own = field_called(store, [wanted]) if wanted else None
    own = own or found.name_field or found.id_field
    counts_features = found.id_field != own and known.is_row_number(found.id_field or "")
    return ClassColumns(own, None if counts_features else found.id_field, found.name_field), found.classes


def with_own_colors(columns: ClassColumns, store: Store, classes: Sequence[LandClass | None]) -> ClassColumns:
    """Adopt the file's field of colours if it holds the classes' colours, and not the features' own."""
    name = field_called(store, known.COLORS)
    if columns.colors or name is None or store.fields[name] is int:
        return columns
    cells = (cell_text(row.fields.get(name)) for row in store.rows.values())
    agrees = all(not (cell and entry) or parse_color(cell) == entry.color for cell, entry in zip(cells, classes))
    return replace(columns, colors=name) if agrees or key(name) == key(_ENVI_COLORS) else columns


def _free_field(store: Store, choices: Sequence[str], kind: type) -> str:
    for choice in choices:
        present = field_called(store, [choice])
        if present is None or (is_blank(store, present) and store.fields[present] in (kind, str)):
            return present or choice
    raise InputError(f"{store.path} already uses the fields {', '.join(choices)} for other things. Rename one.")


def completed(columns: ClassColumns, store: Store, used: Sequence[LandClass], all_are_read: bool) -> ClassColumns:
    """With each field added without which `classify` would read other ids, names or colours than these.

    Leaving a class out changes the ids and colours that the others get by default.
    """
    legend = Legend.of(used)
    is_new = not store.fields
    needs_all = is_new or not all_are_read
    if not columns.names and (is_new or legend.names != list(map(str, legend.ids))):
        columns = replace(columns, names=_free_field(store, _NEW_NAMES, str))
    if not columns.ids:
        by_alphabet = sorted(used, key=lambda entry: name_key(entry.name))
        is_implied = [entry.id for entry in by_alphabet] == list(range(1, len(used) + 1))
        has_rival = field_called(store, (*known.SURE_IDS, *known.LIKELY_IDS, "id"))
        if needs_all or has_rival or not is_implied:
            columns = replace(columns, ids=_free_field(store, _NEW_IDS, int))
    if not columns.colors:
        is_implied = Legend.of(replace(entry, color="") for entry in used).colors == legend.colors
        if needs_all or field_called(store, known.COLORS + known.CHANNELS) or not is_implied:
            columns = replace(columns, colors=_free_field(store, ("color", _ENVI_COLORS), str))
    return columns


def missing_fields(columns: ClassColumns, store: Store) -> dict[str, type]:
    kinds = {columns.ids: int, columns.names: str, columns.colors: str}
    return {name: kind for name, kind in kinds.items() if name and name not in store.fields}


def cells_for(entry: LandClass | None, columns: ClassColumns, store: Store) -> dict[str, Any]:
    if entry is None:
        return dict.fromkeys(filter(None, (columns.ids, columns.names, columns.colors)))
    cells: dict[str, Any] = {}
    if columns.ids:
        cells[columns.ids] = store.fields.get(columns.ids, int)(entry.id)
    if columns.names:
        cells[columns.names] = entry.name
    if columns.colors:
        as_numbers = key(columns.colors) == key(_ENVI_COLORS)
        cells[columns.colors] = ",".join(map(str, rgb(entry.color))) if as_numbers else entry.color
    return cells


def needed_class_field(
    store: Store, columns: ClassColumns, options: RoiOptions, classes: Sequence[LandClass | None]
) -> str | None:
    """What `class_field` must be for `classify` to read these classes, one for each row."""
    if not any(classes):
        return None
    table = attributes_of(store)
    wanted = [(entry.id, entry.name) for entry in classes if entry]
    for choice in dict.fromkeys((None, columns.own, columns.ids)):
        reading = _as_classify_reads(table, options, choice)
        if reading and [(entry.id, entry.name) for entry in reading.classes] == wanted:
            return choice
    return columns.own
