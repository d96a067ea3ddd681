"""Telling a class map from an image, among rasters that were opened as scenes."""

import numpy as np

from rsclass.base.errors import InputError, announce
from rsclass.maps.stored import StoredMap, count_values, declared_by
from rsclass.scenes.scene import Scene
from rsclass.scenes.single_band import as_codes

_FEW_VALUES = 32
"""No image has so few."""
_GLANCE_SIDE = 300


def _has_few_values(raster: Scene) -> bool:
    (values,), valid = raster.read(step=raster.grid.step_for(_GLANCE_SIDE))
    found = np.unique(values[valid])
    return 0 < len(found) <= _FEW_VALUES and bool((found == np.round(found)).all())


def as_class_map(source: object, scene: Scene, encoding: str | None) -> StoredMap | None:
    """The scene that was opened from `source` as a map, if it is one band that declares classes or looks like them."""
    if len(scene.product.bands) > 1 or scene.additions:
        return None
    raster = scene.with_bands_changed(as_codes)
    declared = declared_by(source, raster, encoding)
    is_declared = bool(declared.own or declared.names or declared.colors)
    if not (is_declared or _has_few_values(raster)):
        return None
    try:
        class_map = StoredMap.of(raster, count_values(raster), declared, is_background=lambda _: False)
    except InputError:  # it has too many values after all, or none
        return None
    if not is_declared:
        announce([f"{scene.name} has few values, so they are taken as classes."])
    return class_map.with_provenance(class_map.provenance.with_tags(declared.tags, class_map.name))
