"""From a vector layer's attributes to its features' classes."""

from collections.abc import Mapping, Sequence
from typing import TypeAlias

from rsclass.base.colors import parse_color
from rsclass.base.frozen import frozen
from rsclass.base.legend import name_key
from rsclass.io.tables import is_number
from rsclass.rois import field_names
from rsclass.rois.class_field import Attributes, ClassFields
from rsclass.rois.columns import Column, as_whole_number, cell_text, may_be_empty
from rsclass.rois.features import FeatureClass
from rsclass.rois.field_names import key
from rsclass.rois.options import RoiOptions

Columns: TypeAlias = Mapping[str, Sequence[object]]


@frozen
class AttributeTable:
    """The fields of `count` features. Messages call them `source`; `layer_name` is their class if no field is."""

    source: str
    layer_name: str
    columns: Columns
    count: int

    @property
    def designs(self) -> list[str | None] | None:
        """The field in which `sample` records its design."""
        for name, values in self.columns.items():
            if key(name) == "design":
                return [None if text and may_be_empty(text) else text for text in map(cell_text, values)]
        return None


@frozen
class FoundClasses:
    """Each feature's class, or None, and the fields that gave the ids and the names."""

    classes: list[FeatureClass | None]
    id_field: str | None = None
    name_field: str | None = None


def _marks_no_label(text: str, field: str, options: RoiOptions) -> bool:
    if options.roi_nodata is not None:
        return not options.keeps_every_value and text == cell_text(options.roi_nodata)
    number = as_whole_number(text)
    if number is None or number >= 0:
        return False
    if options.map_legend is not None:
        return number not in options.map_legend.ids
    return key(field) == field_names.ARCGIS_TRUTH


def _empty_words(name: str, texts: set[str], options: RoiOptions) -> set[str]:
    """Those of NA and None that are no class: among numbers, or in a reference for a map with no such class."""
    words = set(filter(may_be_empty, texts))
    others = texts - words
    has_names = not all(map(is_number, others)) if others else field_names.hints_at_class(name)
    if not words or not has_names:
        return words
    if options.map_legend is None or options.keeps_every_value:
        return set()
    mapped = set(map(name_key, options.map_legend.names))
    return {word for word in words if name_key(word) not in mapped}


def _column(name: str, values: Sequence[object], options: RoiOptions) -> Column:
    cells = [cell_text(value) for value in values]
    texts = set(filter(None, cells))
    blanks = _empty_words(name, texts, options)
    if not field_names.holds_no_class(name):
        blanks |= {text for text in texts if _marks_no_label(text, name, options)}
    return Column(name, [None if cell in blanks else cell for cell in cells])


def _ids(table: AttributeTable, fields: ClassFields) -> list[int | None]:
    if not fields.ids:
        return [None] * table.count
    return [int(cell) if cell else None for cell in fields.ids.cells]


def _names(table: AttributeTable, fields: ClassFields) -> Sequence[str | None]:
    if not fields.names:
        return [None if fields.ids else table.layer_name] * table.count
    if not fields.ids:
        return fields.names.cells
    # An id that means "no label" takes its row's name with it.
    written_ids = map(cell_text, table.columns[fields.ids.name])
    rows = zip(written_ids, fields.ids.cells, fields.names.cells)
    return [None if written and not kept and not may_be_empty(written) else name for written, kept, name in rows]


def _colors(attributes: Attributes, count: int) -> list[str | None]:
    color_fields = attributes.called(field_names.COLORS)
    if color_fields:
        return [cell and parse_color(cell) for cell in color_fields[0].cells]
    channels = attributes.called(field_names.CHANNELS, whole=True)
    if len(channels) == len(field_names.CHANNELS):
        return [parse_color(parts) for parts in zip(*(channel.cells for channel in channels))]
    return [None] * count


def find_classes(table: AttributeTable, options: RoiOptions) -> FoundClasses:
    """Choose the fields that hold the class, and read each feature's from them."""
    if not options.labelled:
        return FoundClasses([FeatureClass()] * table.count)
    columns = [_column(name, values, options) for name, values in table.columns.items()]
    attributes = Attributes(table.source, columns, options)
    fields = attributes.class_fields()
    rows = zip(_ids(table, fields), _names(table, fields), _colors(attributes, table.count))
    return FoundClasses(
        [FeatureClass(id, name, color) if id is not None or name else None for id, name, color in rows],
        id_field=fields.ids.name if fields.ids else None,
        name_field=fields.names.name if fields.names else None,
    )
