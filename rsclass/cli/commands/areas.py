"""The command that adds up a map's hectares."""

from typing import Annotated

import rsclass
from rsclass.cli import options
from rsclass.cli.command import command
from rsclass.cli.console import Console
from rsclass.cli.groups import MapGroup
from rsclass.cli.parameters import Option

_ZONES = "Zones"

Zones = Annotated[
    str | None, Option(_ZONES, "Measure each of these polygons; FILE:LAYER for one layer.", metavar="POLYGONS")
]
Table = Annotated[
    str | None, Option(options.OUTPUT, "Write the table as .csv.", flags=options.OUTPUT_FLAGS, metavar="FILE")
]
ZoneField = Annotated[str | None, Option(_ZONES, "The field that names the zones.", metavar="NAME")]


@command("areas map.tif --zones districts.gpkg --zone-field name --report areas.csv")
def areas(
    console: Console,
    map: options.Map,
    reading: MapGroup,
    zones: Zones = None,
    zone_field: ZoneField = None,
    roi_crs: options.RoiCrs = None,
    output: Table = None,
) -> None:
    """Add up the hectares of each class, for the whole map or by zone."""
    console.check_outputs(output, suffixes=(".csv",), inputs=[map, zones])
    report = rsclass.areas(map, zones, zone_field=zone_field, roi_crs=roi_crs, **console.map_options(reading))
    console.protect(report.files)
    if output is not None:
        report.write(output, overwrite=console.overwrite)
        console.say_written(output)
    console.show(report)
