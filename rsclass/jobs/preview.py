"""False-colour previews."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Unpack

from rsclass.base.errors import announce, require
from rsclass.report.preview import Preview, composite
from rsclass.rois.options import RoiOptions
from rsclass.samples.reading import read_labels
from rsclass.scenes.opening import SceneOptions, open_scene


def preview(
    scene: Any,
    rgb: str | Sequence[str | int] | None = None,
    *,
    rois: Any = None,
    size: int = 1600,
    class_field: str | None = None,
    roi_nodata: float | str | None = None,
    encoding: str | None = None,
    **options: Unpack[SceneOptions],
) -> Preview:
    """A lazy false-colour picture, at most `size` pixels a side, with `rois` outlined.

    `rgb` names three bands. The other options are those of `read_samples`.
    """
    require(size >= 16, "`size=` must be 16 or more.")
    opened, labels = open_scene(scene, **options), None
    if rois is not None:
        roi_options = RoiOptions(
            class_field=class_field, roi_nodata=roi_nodata, encoding=encoding, roi_crs=options.get("roi_crs")
        )
        labels = read_labels(rois, opened.grid, opened.runner, roi_options)
        announce(labels.notes)
    return Preview(composite(opened, rgb), opened.grid.step_for(size), labels)
