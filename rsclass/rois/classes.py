"""One legend from the classes of all features and masks."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from rsclass.base import limits
from rsclass.base.errors import InputError
from rsclass.base.frozen import frozen
from rsclass.base.legend import LandClass, Legend, name_key
from rsclass.rois.features import FeatureClass


@frozen
class Source:
    """A file or vector layer, the class of each of its ROIs, and the fields that gave them."""

    name: str
    classes: Sequence[FeatureClass]
    fields: Sequence[str] = ()
    layer_name: str | None = None


def _share_one_id(sources: list[Source]) -> bool:
    """Whether the ids only count within a file, as with one file for each class, and 1 for "yes"."""
    ids = {entry.id for source in sources for entry in source.classes}
    several_files = len({source.name for source in sources}) > 1
    return several_files and len(ids) == 1 and None not in ids and all(source.classes for source in sources)


def _without_ids(source: Source) -> Source:
    stem = source.layer_name or Path(source.name).stem
    return replace(source, classes=[FeatureClass(None, entry.name or stem, entry.color) for entry in source.classes])


def _two_names(source: Source, id: int, first: str, second: str) -> InputError:
    choices = " or ".join(f"`class_field={field!r}`" for field in source.fields)
    remedy = f", or say which field is right, with {choices}" if choices else ""
    return InputError(
        f"{source.name} gives the value {id} to two classes, '{first}' and '{second}'. Give each its own{remedy}."
    )


def _names_of_given_ids(sources: list[Source]) -> dict[int, str]:
    names: dict[int, str] = {}
    for source in sources:
        for entry in dict.fromkeys(source.classes):
            if entry.id is None or not entry.name:
                continue
            first_name = names.setdefault(entry.id, entry.name)
            if name_key(first_name) != name_key(entry.name):
                raise _two_names(source, entry.id, first_name, entry.name)
    return names


def _names_of_new_ids(entries: list[FeatureClass], names: dict[int, str]) -> dict[int, str]:
    """Number the names that have no id anywhere: by the alphabet, after the highest id, and as first spelled."""
    known = set(map(name_key, names.values()))
    spellings: dict[str, str] = {}
    for entry in entries:
        if entry.id is None and entry.name and name_key(entry.name) not in known:
            spellings.setdefault(name_key(entry.name), entry.name)
    highest = max((entry.id for entry in entries if entry.id is not None), default=0)
    return {id: spellings[key] for id, key in enumerate(sorted(spellings), highest + 1)}


def _ids_of(entries: list[FeatureClass], names: dict[int, str]) -> dict[FeatureClass, int]:
    """Each entry's own id, or the lowest that has its name."""
    by_name: dict[str, int] = {}
    for id in sorted(names):
        by_name.setdefault(name_key(names[id]), id)
    return {entry: by_name[name_key(entry.name or "")] if entry.id is None else entry.id for entry in entries}


def _colors_of(ids: dict[FeatureClass, int]) -> dict[int, str]:
    """The first colour that is given to each class. One colour for all is the file's symbol, and no class's."""
    colors: dict[int, str] = {}
    for entry, id in ids.items():
        if entry.color:
            colors.setdefault(id, entry.color)
    is_one_symbol = len(set(colors.values())) == 1 and 1 < len(colors) <= limits.CLASSES
    return {} if is_one_symbol else colors


def build_legend(sources: list[Source]) -> tuple[Legend, list[int]]:
    """The legend, and the position in it of each ROI's class, one source after another."""
    if _share_one_id(sources):
        sources = [_without_ids(source) for source in sources]
    entries = [entry for source in sources for entry in source.classes]
    distinct = list(dict.fromkeys(entries))
    names = _names_of_given_ids(sources)
    names |= _names_of_new_ids(distinct, names)
    ids = _ids_of(distinct, names)
    colors = _colors_of(ids)
    classes = [LandClass(id, names.get(id, str(id)), colors.get(id, "")) for id in set(ids.values())]
    legend = Legend.of(classes, named=bool(names), source=sources[0].name)
    positions = {id: position for position, id in enumerate(legend.ids)}
    return legend, [positions[ids[entry]] for entry in entries]
