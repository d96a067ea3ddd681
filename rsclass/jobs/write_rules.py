"""A table of a map's classes, to fill in and give to `recode`."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Unpack

from rsclass.base.legend import LandClass
from rsclass.base.signatures import takes_options_of
from rsclass.base.sources import MapSource, PathLike
from rsclass.io.csv_out import as_csv
from rsclass.io.outputs import check_outputs, require_suffix, write_file
from rsclass.maps import ClassMap, MapOptions, open_map
from rsclass.maps.whereabouts import whereabouts
from rsclass.models import Clusterer
from rsclass.report.map_areas import MapAreas

_DIGITS = 4


def _centres(class_map: ClassMap) -> dict[str, list[float]]:
    """Each band's value in each cluster, if the map was just clustered."""
    if not (class_map.scene and isinstance(class_map.model, Clusterer)):
        return {}
    by_band = zip(class_map.scene.bands, class_map.model.cluster_centers_.T)
    return {f"mean {band}": [float(f"{value:.{_DIGITS}g}") for value in values] for band, values in by_band}


def _suggested_name(entry: LandClass) -> str:
    return "" if entry.has_placeholder_name and entry.parent is None else entry.name


def _rows(class_map: ClassMap) -> Iterator[list[object]]:
    centres = _centres(class_map)
    yield ["from", "to", "colour", "percent", "where", *centres]
    classes = zip(class_map.legend, MapAreas.of(class_map).classes, whereabouts(class_map))
    for position, (entry, area, place) in enumerate(classes):
        spectrum = [values[position] for values in centres.values()]
        yield [entry.id, _suggested_name(entry), "", round(100 * area.share, 2), place, *spectrum]


@takes_options_of(open_map)
def write_rules(
    class_map: MapSource, path: PathLike, *, overwrite: bool = False, **reading: Unpack[MapOptions]
) -> None:
    """Write a CSV file of rules for `recode`, with a row for each class or cluster, to fill in.

    The column `to` holds the names that are known, such as those that ROIs gave. Further columns, which `recode`
    ignores, say how large each cluster is, where it lies, and what its spectrum is.

    Parameters
    ----------
    class_map
        What `cluster` returned, or any other map.
    path
        A name that ends in .csv.
    overwrite
        Replace a file that exists. An input is never replaced.
    **reading
        The options of `open_map`.

    Examples
    --------
    >>> rois = "training_rois/olinda_training.geojson"
    >>> clusters = rsclass.cluster("scenes/olinda.tif", rsclass.KMeans(3), rois=rois)
    >>> rsclass.write_rules(clusters, "names.csv")
    >>> rsclass.recode(clusters, "names.csv").legend.names
    ['water', 'forest', 'urban']
    """
    require_suffix(path, (".csv",), "a file of rules")
    opened = open_map(class_map, **reading)
    check_outputs([path], overwrite, opened.files)
    write_file(path, as_csv(_rows(opened)), overwrite)
