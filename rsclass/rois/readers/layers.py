"""Which vector layers of a file are read. A path chooses some after a colon, as in project.gpkg:training."""

from __future__ import annotations

import os
import re
import shlex
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import permutations
from pathlib import Path

import numpy as np
import shapely

from rsclass.base import limits
from rsclass.base.errors import InputError, listing, unknown
from rsclass.base.frozen import frozen
from rsclass.base.legend import name_key
from rsclass.base.sources import PathLike
from rsclass.io.files import is_remote
from rsclass.rois.features import Features
from rsclass.rois.options import RoiOptions

_WITH_LAYER = re.compile(r"(?P<file>.+?\.\w{2,8})(?::|\|layername=)(?P<layer>.+)")
"""The second form is the one that QGIS shows as a layer's source."""
_MOST_LISTED = 30


@frozen
class LayerPath:
    """A file, and the text that chooses among its vector layers."""

    file: PathLike
    layer: str | None = None

    @classmethod
    def of(cls, source: PathLike) -> LayerPath:
        found = _WITH_LAYER.fullmatch(os.fspath(source))
        if not found or is_remote(source) or os.path.exists(os.path.expanduser(source)):
            return cls(source)
        return cls(found["file"], found["layer"])


@frozen
class Naming:
    """What messages call a vector layer, and the name that is its class if no field is."""

    source: str
    layer_name: str


@frozen
class Offered:
    """A vector layer that a file has. Reading it gives None if it is empty."""

    name: str
    read: Callable[[Naming, RoiOptions], Features | None]


def _find(name: str, layers: Sequence[Offered]) -> Offered | None:
    matches = [layer for layer in layers if name_key(layer.name) == name_key(name)]
    return min(matches, key=lambda layer: layer.name != name, default=None)


def _chosen(path: Path, layers: Sequence[Offered], choice: str) -> list[Offered]:
    names = [choice] if _find(choice, layers) else choice.split(",")
    chosen = []
    for name in names:
        layer = _find(name, layers)
        if layer is None:
            raise unknown("layer", name, [layer.name for layer in layers], path.name)
        chosen.append(layer)
    return list(dict.fromkeys(chosen))


def _read(path: Path, layers: Sequence[Offered], options: RoiOptions) -> list[Features]:
    options = replace(options, several=options.several or len(layers) > 1)
    read = []
    for layer in layers:
        source = f"{path.name}:{layer.name}" if options.layer else f"{path.name} (layer {layer.name})"
        features = layer.read(Naming(source, layer.name), options)
        if features is not None:
            read.append(features)
    return read


def _sole_class(features: Features) -> str | None:
    classes = {name_key(entry.name or str(entry.id)) for entry in features.classes if entry}
    return classes.pop() if len(classes) == 1 else None


def _encloses(outer: Features, inner: Features) -> bool:
    """Whether one layer's largest polygon holds all of another layer."""
    largest = outer.geometries[np.nan_to_num(shapely.area(outer.geometries)).argmax()]
    if outer.crs != inner.crs or not inner.has_coordinates or shapely.get_dimensions(largest) != 2:
        return False
    return bool(shapely.contains_xy(largest, shapely.get_coordinates(inner.geometries)).all())


def _are_classes(layers: list[Features]) -> bool:
    """Whether each layer is one class of its own, rather than a part of a project, such as its study area."""
    classes = [_sole_class(layer) for layer in layers]
    if None in classes or len(layers) > limits.CLASSES or len(set(classes)) < len(classes):
        return False
    if any(_encloses(outer, inner) for outer, inner in permutations(layers, 2)):
        return False
    is_named_after_class = all((name or "") in name_key(layer.layer_name or "") for name, layer in zip(classes, layers))
    return is_named_after_class or all(layer.class_fields for layer in layers)


def _undecided(path: Path, names: list[str], options: RoiOptions) -> InputError:
    one = shlex.quote(f"{path}:{names[0]}")
    as_classes = " If each layer is one class, add `class_field='layer'`." if options.labelled else ""
    return InputError(
        f"{path.name} has several layers: {listing(names, _MOST_LISTED)}. "
        f"Name the one to read, as in {one} (or several, with commas between them).{as_classes}"
    )


def _read_unchosen(path: Path, layers: Sequence[Offered], options: RoiOptions) -> list[Features]:
    """Read all of several layers if they are a class each. Otherwise the user must choose."""
    shapes = _read(path, layers, replace(options, labelled=False))
    names = [features.layer_name or "" for features in shapes]
    filled = [layer for layer in layers if layer.name in names]
    if len(filled) < 2:
        return _read(path, filled, options)
    if options.is_area:
        raise _undecided(path, names, options)
    try:
        labelled = _read(path, filled, replace(options, labelled=True))
    except InputError as error:
        raise InputError(f"{_undecided(path, names, options)} {error}") from error
    by_layer_name = options.class_is_layer and not any(features.class_fields for features in labelled)
    if not (by_layer_name or _are_classes(labelled)):
        raise _undecided(path, names, options)
    return labelled if options.labelled else shapes


def read_layers(path: Path, layers: Sequence[Offered], options: RoiOptions, own_name: str) -> list[Features]:
    """Read the layers that are meant. If the file has only one, `own_name` stands for its name."""
    if options.layer is not None:
        return _read(path, _chosen(path, layers, options.layer), options)
    if len(layers) != 1:
        return _read_unchosen(path, layers, options)
    features = layers[0].read(Naming(path.name, own_name), options)
    return [] if features is None else [features]
