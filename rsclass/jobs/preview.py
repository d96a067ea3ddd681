"""Drawing a scene in false colour."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Unpack

from rsclass.base.errors import announce, require
from rsclass.base.signatures import takes_options_of
from rsclass.base.sources import ClassChoice, ColumnNames, RoiSources, SceneSource
from rsclass.maps import ClassMap
from rsclass.maps.recognition import as_class_map
from rsclass.report.preview import MapPreview, Preview
from rsclass.rois.options import RoiOptions
from rsclass.samples.reading import read_labels
from rsclass.scenes.false_color import composite
from rsclass.scenes.opening import SceneOptions, open_scene

_SMALLEST_SIZE = 16


@takes_options_of(open_scene)
def preview(
    scene: SceneSource | ClassMap,
    rgb: str | Sequence[str | int] | None = None,
    *,
    rois: RoiSources | None = None,
    size: int = 1600,
    class_field: str | None = None,
    coordinates: ColumnNames | None = None,
    exclude_class: ClassChoice | None = None,
    roi_nodata: float | str | None = None,
    encoding: str | None = None,
    **reading: Unpack[SceneOptions],
) -> Preview:
    """A lazy false-colour picture, to write or to show in a notebook.

    Parameters
    ----------
    scene
        A `Scene`, or anything that `open_scene` takes. A class map is drawn in its own colours.
    rgb
        The bands shown as red, green and blue. By default TM's 7, 4 and 3, or the nearest that the scene has.
    rois
        ROIs to outline.
    size
        The most pixels on a side of the picture.
    class_field, coordinates, exclude_class, roi_nodata, encoding
        How the ROIs are read, as in `read_samples`.
    **reading
        The options of `open_scene`.

    Examples
    --------
    >>> picture = rsclass.preview("scenes/olinda.tif", size=200)
    >>> picture.bands, picture.to_numpy().shape
    ('7-4-3', (176, 175, 4))
    >>> picture.write("preview.png")
    """
    require(size >= _SMALLEST_SIZE, f"`size=` must be {_SMALLEST_SIZE} or more.")
    source = scene.to_xarray() if isinstance(scene, ClassMap) else scene
    opened = open_scene(source, **reading)
    options = RoiOptions(
        class_field=class_field,
        coordinates=coordinates,
        exclude_class=exclude_class,
        roi_nodata=roi_nodata,
        encoding=encoding,
        roi_crs=reading.get("roi_crs"),
    )
    labels = None
    if rois is None:
        options.refuse_without_files("there is no `rois=`")
    else:
        labels = read_labels(rois, opened.grid, opened.runner, options)
        announce(labels.notes)
    step = opened.grid.step_for(size)
    if rgb is None and (class_map := as_class_map(source, opened, encoding)):
        if isinstance(scene, ClassMap):
            class_map = class_map.with_provenance(replace(class_map.provenance, files=scene.files))
        return MapPreview(opened, step, labels, class_map=class_map)
    return Preview(composite(opened, rgb), step, labels)
