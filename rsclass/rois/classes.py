"""One legend from the labels of all features and masks."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from rsclass.base import limits
from rsclass.base.errors import InputError
from rsclass.base.legend import LandClass, Legend, name_key
from rsclass.rois.features import FeatureClass


@dataclass(frozen=True)
class Source:
    """A file or layer, its labels, and the fields that gave them."""

    name: str
    labels: Sequence[FeatureClass]
    fields: Sequence[str] = ()


def _one_class_each(sources: list[Source]) -> list[list[FeatureClass]]:
    """Undo ids that only count within a file, as in one file a class with 1 for "yes"."""
    ids = {label.id for source in sources for label in source.labels}
    several_files = len({source.name for source in sources}) > 1
    if several_files and len(ids) == 1 and ids != {None} and all(source.labels for source in sources):
        return [
            [FeatureClass(None, label.name or Path(source.name).stem, label.color) for label in source.labels]
            for source in sources
        ]
    return [list(source.labels) for source in sources]


def build_legend(sources: list[Source]) -> tuple[Legend, list[list[int]]]:
    """The legend, and each label's position in it."""
    labels = _one_class_each(sources)
    names: dict[int, str] = {}
    for source, entries in zip(sources, labels):
        for id, name, _ in dict.fromkeys(entries):
            if id is not None and name and name_key(names.setdefault(id, name)) != name_key(name):
                choices = " or ".join(f"`class_field={field!r}`" for field in source.fields)
                remedy = f", or say which field is right, with {choices}" if choices else ""
                raise InputError(
                    f"{source.name} gives the value {id} to two classes, '{names[id]}' and '{name}'. "
                    f"Give each its own{remedy}."
                )
    distinct = list(dict.fromkeys(label for entries in labels for label in entries))
    ids = {name_key(name): id for id, name in sorted(names.items(), reverse=True)}
    taken = {label.id for label in distinct if label.id is not None}
    loose = {name_key(label.name): label.name for label in distinct[::-1] if label.id is None and label.name}
    for id, key in enumerate(sorted(set(loose) - set(ids)), max(taken, default=0) + 1):
        ids[key], names[id] = id, loose[key]
    resolved = {label: ids[name_key(label.name or "")] if label.id is None else label.id for label in distinct}
    colors = {id: label.color for label, id in reversed(resolved.items()) if label.color}
    if len(set(colors.values())) == 1 < len(colors) <= limits.CLASSES:
        colors = {}  # the layer's one symbol, not colours of classes
    classes = (LandClass(id, names.get(id, str(id)), colors.get(id, "")) for id in set(resolved.values()))
    legend = Legend.of(classes, bool(names), sources[0].name)
    position = {id: i for i, id in enumerate(legend.ids)}
    return legend, [[position[resolved[label]] for label in entries] for entries in labels]
