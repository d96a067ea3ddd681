"""Which attribute is the class: the fields of ENVI, ArcGIS and QGIS SCP, and those that people type."""

import re
from collections.abc import Sequence
from typing import Any

from rsclass.errors import InputError, listing, require, unknown
from rsclass.io.rois.features import Label, RoiOptions
from rsclass.legend import name_key, parse_color

Columns = dict[str, Sequence[Any]]

_SURE_NAMES = (
    "classname", "classnames", "mcname", "mcinfo", "macroclassinfo", "class", "classes", "label", "landcover", "lulc",
    "landuse", "cover", "covertype", "category", "reference", "truth", "klasse", "classe", "clase", "类别", "地类",
)  # fmt: skip
_SURE_IDS = (
    "classid",
    "classvalue",
    "mcid",
    "macroclassid",
    "classcode",
    "classno",
    "classnum",
    "lcid",
    "lccode",
    "labelid",
)
_LIKELY_NAMES = ("cname", "cinfo", "name", "type")
_LIKELY_IDS = ("cid", "code", "value", "gridcode", "dn")
_ROW_NUMBERS = ("id", "fid", "objectid", "oid", "ogcfid", "point", "index", "")
_COLORS = ("classclrs", "color", "colour", "classcolor", "rgb", "fill")
_NEVER = (
    "design", "area", "shapearea", "shapeleng", "shapelength", "count", "red", "green", "blue", "scpuid",
    "altitudemode", "tessellate", "extrude", "visibility", "draworder", "icon", *_COLORS,
)  # fmt: skip
_EMPTY = re.compile(r"|nan|null|none|n/?a|#n/a|<na>|untitled (polygon|placemark|path)", re.I)


def key(name: str) -> str:
    """A field's name without case, spaces or punctuation."""
    return re.sub(r"[\W_]", "", name.casefold())


def cell_text(value: Any) -> str | None:
    """A cell as text, with 3.0 as "3"; None if it is empty."""
    text = "" if value is None else str(value).replace("\0", "").strip()
    if whole := re.fullmatch(r"([-+]?\d+)[.,]0{1,2}", text):
        return whole[1]
    return None if _EMPTY.fullmatch(text) else text


def _whole(values: list[str | None]) -> bool:
    return all(value is None or re.fullmatch(r"[-+]?[0-9]{1,18}", value) for value in values)


def _determines(cause: list[str | None], effect: list[str | None]) -> bool:
    """Whether features that agree in one field always agree in the other."""
    seen: dict[str, str] = {}
    return all(seen.setdefault(name_key(a), name_key(b)) == name_key(b) for a, b in zip(cause, effect) if a and b)


class _Fields:
    def __init__(self, columns: Columns, source: str) -> None:
        self.source, self.all = source, list(columns)
        texts = {name: [cell_text(value) for value in values] for name, values in columns.items()}
        self.filled = {name: values for name, values in texts.items() if any(values)}

    def among(self, keys: Sequence[str], whole: bool | None = None) -> list[str]:
        found = (name for wanted in keys for name in self.filled if key(name) == wanted)
        return [name for name in found if whole is None or _whole(self.filled[name]) == whole]

    def alike(self, a: str, b: str) -> bool:
        return _determines(self.filled[a], self.filled[b]) and _determines(self.filled[b], self.filled[a])

    def repeats(self, name: str) -> bool:
        values = [value for value in self.filled[name] if value]
        return len(set(values)) < len(values)

    def unclear(self, several: bool) -> InputError:
        shown = [f"{name} (such as {next(filter(None, values))[:20]})" for name, values in self.filled.items()]
        by_layer = "; or layer, for the name of the layer or file" * (several or not shown)
        return InputError(
            f"Cannot tell which field of {self.source} holds the class. Name it with --class-field: "
            f"{listing(shown) or 'it has no filled field'}{by_layer}."
        )

    def evident(self, several: bool) -> str | None:
        """The class field; None where the layer's own name is the class."""
        sure = self.among(_SURE_NAMES, False) + self.among(_SURE_IDS) + self.among(_SURE_NAMES, True)
        if sure:
            rivals = [name for name in sure if _whole(self.filled[name]) == _whole(self.filled[sure[0]])]
            if not all(self.alike(sure[0], name) for name in rivals):
                raise self.unclear(several)
            return sure[0]
        empty = [name for name in self.all if key(name) in _SURE_NAMES + _SURE_IDS]
        if empty and not several:
            raise InputError(
                f"The field '{empty[0]}' of {self.source} is empty. "
                "Fill in the classes, or name another with --class-field."
            )
        others = [name for name in self.filled if key(name) not in _NEVER + _ROW_NUMBERS]
        likely = self.among(_LIKELY_NAMES + _LIKELY_IDS) or others
        if several and not likely:
            return None
        likely = likely or [name for name in self.among(["id"], True) if self.repeats(name)]
        if not likely or not all(self.alike(likely[0], name) for name in likely):
            raise self.unclear(several)
        values = self.filled[likely[0]]
        own = not self.repeats(likely[0]) and len(values) > 1
        if own and (several or len(values) > 20 or any(self.repeats(name) for name in others)):
            raise self.unclear(several)
        return likely[0]

    def with_partner(self, chosen: str, named_by_user: bool) -> tuple[str | None, str | None]:
        """The id field and the name field, one of which is `chosen`."""
        values = self.filled[chosen]
        if _whole(values):
            sure = [] if key(chosen) not in _SURE_IDS + _SURE_NAMES else self.among(_SURE_NAMES, False)
            fitting = [name for name in self.among(_SURE_NAMES + _LIKELY_NAMES, False) if self.alike(chosen, name)]
            return chosen, next(iter(fitting or sure), None)
        fraction = next((value for value in values if value and re.fullmatch(r"-?\d+\.\d{3,}", value)), None)
        require(
            not fraction,
            f"The field '{chosen}' of {self.source} holds numbers such as {fraction}, not classes. "
            "Name another with --class-field.",
        )
        sure = self.among(_SURE_IDS + _SURE_NAMES, True)
        fitting = [name for name in sure + self.among((*_LIKELY_IDS, "id"), True) if self.alike(chosen, name)]
        if named_by_user or (fitting and fitting[0] in sure):
            sure = []
        return next(iter(sure or fitting), None), chosen


def label_features(
    columns: Columns, count: int, source: str, layer: str, options: RoiOptions
) -> tuple[list[Label | None], str | None]:
    """Each feature's label, and the field that holds the names."""
    if not options.labelled:
        return [Label()] * count, None
    fields, chosen = _Fields(columns, source), options.class_field
    if chosen is None:
        chosen = fields.evident(options.several)
    elif match := next(
        (name for name in sorted(fields.all, key=lambda n: n != chosen) if key(name) == key(chosen or "")), None
    ):
        require(match in fields.filled, f"The field '{match}' of {source} is empty. Fill in the classes first.")
        chosen = match
    elif key(chosen) == "layer":
        chosen = None
    elif options.field_optional:
        chosen = fields.evident(options.several)
    else:
        raise unknown("field", chosen, [*fields.all, "layer"], source)
    id_field, name_field = fields.with_partner(chosen, options.class_field is not None) if chosen else (None, None)
    if id_field and key(id_field) == "id" and options.several and name_field:
        id_field = None  # each file counts its own features
    ids = fields.filled.get(id_field or "\0", [None] * count)
    names = fields.filled.get(name_field or "\0", [None if chosen else layer] * count)
    channels = fields.among(("red", "green", "blue"), True)
    colors: Any = zip(*map(fields.filled.get, channels)) if len(channels) == 3 else [None] * count  # type: ignore[call-overload]
    colors = next((fields.filled[name] for name in fields.among(_COLORS)), colors)
    labels = [
        Label(int(id) if id else None, name, color and parse_color(color)) if id or name else None
        for id, name, color in zip(ids, names, colors)
    ]
    return labels, name_field


def designs_in(columns: Columns) -> list[str | None] | None:
    return next(
        ([cell_text(value) for value in values] for name, values in columns.items() if key(name) == "design"), None
    )
