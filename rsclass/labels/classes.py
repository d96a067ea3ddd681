"""One legend from the labels of all features and masks."""

from collections.abc import Sequence
from pathlib import Path

from rsclass import limits
from rsclass.errors import InputError
from rsclass.io.rois.features import Label
from rsclass.legend import LandClass, Legend, name_key

Source = tuple[str, Sequence[Label], str | None]
"""A file's name, its labels, and the field that holds its class names."""


def _one_class_each(sources: list[Source]) -> list[list[Label]]:
    """Undo ids that only count within a file, as in one file a class with 1 for "yes"."""
    labels = [list(entries) for _, entries, _ in sources]
    ids = [{label.id for label in entries} for entries in labels]
    files = {name for name, _, _ in sources}
    if len(files) > 1 and all(len(found) == 1 for found in ids) and len(set().union(*ids)) == 1 and ids[0] != {None}:
        return [
            [Label(None, label.name or Path(name).stem, label.color) for label in entries]
            for name, entries, _ in sources
        ]
    return labels


def build_legend(sources: list[Source]) -> tuple[Legend, list[list[int]]]:
    """The legend, and each label's position in it."""
    labels = _one_class_each(sources)
    names: dict[int, str] = {}
    for (source, _, field), entries in zip(sources, labels):
        for id, name, _ in dict.fromkeys(entries):
            if id is not None and name and name_key(names.setdefault(id, name)) != name_key(name):
                remedy = f", or classify by name with --class-field {field}" if field else ""
                raise InputError(
                    f"{source} gives the value {id} to two classes, '{names[id]}' and '{name}'. "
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
    legend = Legend.of(classes, bool(names), sources[0][0])
    position = {id: i for i, id in enumerate(legend.ids)}
    return legend, [[position[resolved[label]] for label in entries] for entries in labels]
