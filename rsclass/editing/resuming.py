"""The classes of a file, as its features and the studio's record give them together."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from rsclass.base.legend import LandClass, Legend, name_key
from rsclass.rois.classes import Source, build_legend
from rsclass.rois.features import FeatureClass


def _filled_in(entries: list[FeatureClass], recorded: Sequence[LandClass]) -> dict[FeatureClass, FeatureClass]:
    """Each entry with the id or the name that the file gives nowhere, if the record has it."""
    ids = {entry.id for entry in entries}
    complete = [entry for entry in entries if entry.id is not None and entry.name]
    named_ids = {entry.id for entry in complete}
    numbered_names = {name_key(entry.name or "") for entry in complete}
    free_ids = {name_key(entry.name): entry.id for entry in recorded if entry.id not in ids}
    names = {entry.id: entry.name for entry in recorded if entry.id not in named_ids}
    filled = {}
    for entry in entries:
        if entry.id is not None:
            filled[entry] = entry._replace(name=entry.name or names.get(entry.id))
        elif name_key(entry.name or "") in numbered_names:
            filled[entry] = entry
        else:
            filled[entry] = entry._replace(id=free_ids.get(name_key(entry.name or "")))
    return filled


def _in_use(
    entries: list[FeatureClass], recorded: Sequence[LandClass], source: Source
) -> dict[FeatureClass, LandClass]:
    if not entries:
        return {}
    filled = _filled_in(entries, recorded)
    legend, positions = build_legend([replace(source, classes=list(filled.values()))])
    classes = [legend.classes[position] for position in positions]
    given = {(found.id, entry.color) for entry, found in zip(filled, classes) if entry.color}
    colored = {id for id, _ in given}
    colors = {
        entry.id: entry.color for entry in recorded if entry.id not in colored or (entry.id, entry.color) in given
    }
    return {entry: replace(found, color=colors.get(found.id) or found.color) for entry, found in zip(filled, classes)}


def resumed_classes(
    found: Sequence[FeatureClass | None], recorded: Sequence[LandClass], source: Source
) -> tuple[tuple[LandClass, ...], list[LandClass | None]]:
    """All classes in their recorded order, also those with no ROI; and the class of each feature."""
    entries = list(dict.fromkeys(filter(None, found)))
    in_use = _in_use(entries, recorded, source)
    classes = {entry.id: entry for entry in in_use.values()}
    names = {name_key(entry.name) for entry in classes.values()}
    given_ids = {entry.id for entry in entries}
    for entry in recorded:
        if entry.id in given_ids or name_key(entry.name) in names:
            continue
        id = entry.id if entry.id not in classes else max([*classes, *(other.id for other in recorded)]) + 1
        classes[id] = replace(entry, id=id)
    places = {entry.id: place for place, entry in enumerate(recorded)}
    legend = Legend.of(classes.values(), source=source.name)
    ordered = sorted(legend, key=lambda entry: places.get(entry.id, len(places)))
    return tuple(ordered), [in_use[entry] if entry else None for entry in found]
