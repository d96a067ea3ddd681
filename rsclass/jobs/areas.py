"""The hectares of a map's classes, in all or by zone."""

from __future__ import annotations

from functools import partial
from typing import Unpack

from rsclass.base import limits
from rsclass.base.errors import announce, counted, require
from rsclass.base.signatures import takes_options_of
from rsclass.base.sources import CrsSource, MapSource, ShapeSource
from rsclass.maps import ClassMap, MapOptions, open_map
from rsclass.maps.zonal import ZoneCounts, count_zones
from rsclass.report import pictures
from rsclass.report.run import Run
from rsclass.report.zone_areas import AreaReport, ZoneAreas
from rsclass.rois.zones import Zones, read_zones


def _by_zone(class_map: ClassMap, zones: Zones) -> ZoneAreas:
    legend = class_map.legend
    require(
        len(zones.names) * len(legend) <= limits.ZONE_FIGURES,
        f"{len(zones.names):,} zones of {len(legend)} classes pass the limit of {limits.ZONE_FIGURES:,} figures. "
        "Merge classes with `recode()`, or split the zones among files.",
    )
    announce(zones.notes)
    counts = count_zones(class_map, zones)
    return ZoneAreas(legend=legend, counts=counts, zones=zones.names, off_map=zones.off_map.tolist())


def _report(class_map: ClassMap, measured: ZoneAreas, zones: Zones | None) -> AreaReport:
    done = f"Measured the classes of {class_map.name}"
    settings: dict[str, object] = {"map": class_map.name}
    provenance = class_map.provenance
    if zones:
        done += f" in {counted(len(zones.names), 'zone')} of {zones.source}"
        done += f", named by its field '{zones.field}'" if zones.field else ""
        settings |= {"zones": zones.source, "zone_field": zones.field}
        provenance = provenance.extended(notes=zones.notes, files=zones.files)
    return AreaReport(
        title=f"Areas of {class_map.name}",
        done=f"{done}.",
        areas=measured,
        results=[measured],
        run=Run(settings=settings, notes=list(provenance.notes)),
        painters=[partial(pictures.of_map, class_map, None, None)],
        files=provenance.files,
    )


@takes_options_of(open_map)
def areas(
    class_map: MapSource,
    zones: ShapeSource | None = None,
    *,
    zone_field: str | None = None,
    roi_crs: CrsSource | None = None,
    **reading: Unpack[MapOptions],
) -> AreaReport:
    """Report the pixels and hectares of each class, for the whole map or for each zone.

    Parameters
    ----------
    class_map
        A `ClassMap`, or anything that `open_map` takes, in any CRS.
    zones
        Polygons, as a file or a GeoDataFrame. A zone takes the pixels whose centres it holds. Zones may overlap.
    zone_field
        The field that names the zones, if that is not evident. Polygons that share a name are one zone.
    roi_crs
        The CRS of zones that have none.
    **reading
        The options of `open_map`.

    Examples
    --------
    >>> report = rsclass.areas("training_rois/olinda_training_mask.tif")
    >>> water = report["areas"][0]["classes"][0]
    >>> water["name"], water["pixels"], round(water["hectares"], 1)
    ('water', 658, 53.4)
    """
    for name, value in {"zone_field": zone_field, "roi_crs": roi_crs}.items():
        require(value is None or zones is not None, f"`{name}=` says how zones are read, but there is no `zones=`.")
    opened = open_map(class_map, **reading)
    if zones is None:
        return _report(opened, ZoneAreas(legend=opened.legend, counts=ZoneCounts.of_whole(opened)), None)
    placed = read_zones(zones, opened.grid, field=zone_field, roi_crs=roi_crs, encoding=reading.get("encoding"))
    return _report(opened, _by_zone(opened, placed), placed)
