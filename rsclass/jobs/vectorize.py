"""A map as polygons."""

from __future__ import annotations

from typing import Unpack

from rsclass.base.signatures import takes_options_of
from rsclass.base.sources import MapSource, PathLike
from rsclass.io.outputs import check_outputs, require_suffix
from rsclass.io.vector_out import layer_writer
from rsclass.maps.opening import MapOptions, open_map
from rsclass.maps.polygons import polygon_batches

SUFFIXES = (".gpkg", ".geojson")


@takes_options_of(open_map)
def vectorize(class_map: MapSource, path: PathLike, *, overwrite: bool = False, **reading: Unpack[MapOptions]) -> int:
    """Write a polygon for each region of pixels that share an edge and a class.

    Outlines follow the pixels' edges. The fields are `class` (the id), `name`, `color`, `pixels` and `area_ha`.

    Parameters
    ----------
    class_map
        A `ClassMap`, or a raster of class ids.
    path
        A `.gpkg` or `.geojson` file. The vector layer is named after it, and a GeoPackage keeps its other layers.
    overwrite
        Write even if the file exists.
    **reading
        The options of `open_map`.

    Returns
    -------
    int
        The number of polygons.

    Examples
    --------
    >>> rsclass.vectorize("training_rois/olinda_training_mask.tif", "regions.gpkg")
    38
    """
    require_suffix(path, SUFFIXES, "a polygon layer")
    opened = open_map(class_map, **reading)
    check_outputs([path], overwrite, opened.files)
    with layer_writer(path, "Polygon", opened.grid.crs, overwrite) as writer:
        for polygons in polygon_batches(opened):
            writer.add(polygons.wkb, polygons.columns(opened.legend))
    return writer.count
