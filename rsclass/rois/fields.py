"""From a layer's attributes to its features' labels."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from rsclass.base.legend import parse_color
from rsclass.rois import field_names
from rsclass.rois.class_field import Attributes
from rsclass.rois.columns import Column, as_whole_number, cell_text
from rsclass.rois.features import FeatureClass, RoiOptions
from rsclass.rois.field_names import key

Columns = Mapping[str, Sequence[object]]


@dataclass(frozen=True)
class Labelling:
    """Each feature's label, or None, and the fields that gave the ids and the names."""

    labels: list[FeatureClass | None]
    id_field: str | None = None
    name_field: str | None = None


def _marks_no_label(text: str, field: str, options: RoiOptions) -> bool:
    if options.nodata is not None:
        return not options.keeps_every_value and text == cell_text(options.nodata)
    number = as_whole_number(text)
    if number is None or number >= 0:
        return False
    if options.map_legend is not None:
        return number not in options.map_legend.ids
    return key(field) == field_names.ARCGIS_TRUTH


def _column(name: str, values: Sequence[object], options: RoiOptions) -> Column:
    cells = [cell_text(value) for value in values]
    if field_names.holds_no_class(name):
        return Column(name, cells)
    blanks = {text for text in set(cells) if text and _marks_no_label(text, name, options)}
    return Column(name, [None if cell in blanks else cell for cell in cells])


def _colors(attributes: Attributes, count: int) -> Iterable[object]:
    if whole := attributes.called(field_names.COLORS):
        return whole[0].cells
    channels = attributes.called(field_names.CHANNELS, whole=True)
    return zip(*(channel.cells for channel in channels)) if len(channels) == 3 else [None] * count


def label_features(columns: Columns, count: int, source: str, layer: str, options: RoiOptions) -> Labelling:
    """Label the `count` features of a layer. Its name, `layer`, is their class if no field is."""
    if not options.labelled:
        return Labelling([FeatureClass()] * count)
    attributes = Attributes(source, [_column(name, values, options) for name, values in columns.items()], options)
    fields = attributes.class_fields()
    ids = fields.ids.cells if fields.ids else [None] * count
    names = fields.names.cells if fields.names else [None if fields.ids else layer] * count
    if fields.ids and fields.names:  # an id that means no label takes its row's name with it
        given_ids = map(cell_text, columns[fields.ids.name])
        names = [None if given and not id else name for given, id, name in zip(given_ids, ids, names)]
    labels = [
        FeatureClass(int(id) if id else None, name, parse_color(color) if color else None) if id or name else None
        for id, name, color in zip(ids, names, _colors(attributes, count))
    ]
    return Labelling(
        labels,
        id_field=fields.ids.name if fields.ids else None,
        name_field=fields.names.name if fields.names else None,
    )


def designs_in(columns: Columns) -> list[str | None] | None:
    """The field in which `sample` records its design."""
    found = (values for name, values in columns.items() if key(name) == "design")
    values = next(found, None)
    return None if values is None else [cell_text(value) for value in values]
