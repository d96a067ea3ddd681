"""Reading the pixels under ROIs."""

from __future__ import annotations

from typing import Unpack

from rsclass.base.signatures import takes_options_of
from rsclass.base.sources import ClassChoice, ColumnNames, RoiSources, SceneSource
from rsclass.rois.options import RoiOptions
from rsclass.samples.gathering import gather_again, gather_every_class
from rsclass.samples.reading import read_labels
from rsclass.samples.samples import Samples
from rsclass.samples.thinning import PixelLimit
from rsclass.scenes.opening import SceneOptions, open_scene


@takes_options_of(open_scene)
def read_samples(
    scene: SceneSource,
    rois: RoiSources | Samples,
    *,
    class_field: str | None = None,
    coordinates: ColumnNames | None = None,
    exclude_class: ClassChoice | None = None,
    roi_nodata: float | str | None = None,
    encoding: str | None = None,
    max_roi_pixels: int | str | None = None,
    **reading: Unpack[SceneOptions],
) -> Samples:
    """Read the pixels of a scene that lie under ROIs, with their classes.

    Pixels under cloud, on nodata or under ROIs of two classes are left out, with a notice. A class that is left
    with no pixel is an error.

    Parameters
    ----------
    scene
        A `Scene`, or anything that `open_scene` takes.
    rois
        A vector file, table, ENVI ROI file, mask or GeoDataFrame, or a list of them. "project.gpkg:training" is one
        layer of a file. `Samples` stand for their own ROIs, which are read again if the scene or its bands are others.
    class_field
        The field that holds the class, or "layer" for the name of the vector layer or file.
    coordinates
        A table's columns of x and y, as in "east,north"; or its one column of WKT or GeoJSON.
    exclude_class
        A class to leave out, by its name or id, or a list of them.
    roi_nodata
        The value that means "no label", or "none" if every value is a class.
    encoding
        The encoding of text that declares none and is not UTF-8, such as "cp1252".
    max_roi_pixels
        The most pixels to keep, or "all". Of more, a random draw is kept, with a notice. By default it is 1,000,000,
        or fewer for over 12 layers, and slow methods draw fewer again; with a number, every method takes them all.
    **reading
        The options of `open_scene`.

    Returns
    -------
    Samples
        With `X` of shape (pixels, bands) and `y` of shape (pixels,).

    Examples
    --------
    >>> samples = rsclass.read_samples("scenes/olinda.tif", "training_rois/olinda_training.geojson", bands="red,nir")
    >>> samples.X.shape == (len(samples.y), 2)
    True
    >>> samples.legend.names
    ['water', 'forest', 'grass', 'urban', 'sand']
    """
    options = RoiOptions(
        class_field=class_field,
        coordinates=coordinates,
        exclude_class=exclude_class,
        roi_nodata=roi_nodata,
        encoding=encoding,
        max_roi_pixels=max_roi_pixels,
        roi_crs=reading.get("roi_crs"),
    )
    if isinstance(rois, Samples):
        options.refuse_without_files("these samples already have their classes. Give it when reading them")
        return gather_again(open_scene(scene, **reading), rois)
    opened = open_scene(scene, **reading)
    limit = PixelLimit.of(max_roi_pixels, len(opened.layers))
    return gather_every_class(opened, read_labels(rois, opened.grid, opened.runner, options), limit)
