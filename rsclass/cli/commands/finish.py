"""The commands that finish a map."""

from typing import Annotated

import rsclass
from rsclass.base.errors import counted, log
from rsclass.base.heap import reuse_freed_memory
from rsclass.cli import options
from rsclass.cli.command import command
from rsclass.cli.console import Console
from rsclass.cli.groups import MapGroup
from rsclass.cli.options import TIFF_SUFFIXES
from rsclass.cli.parameters import Option

_FILTERS = "Filters"
_BUFFER = "Buffer stratum, for a sample"

Majority = Annotated[
    int | None, Option(_FILTERS, "Take the commonest class in a window of this odd size.", metavar="N")
]
Sieve = Annotated[
    str | None,
    Option(
        _FILTERS,
        "Then merge smaller regions into their surroundings: pixels, or an area such as 0.5ha.",
        metavar="SIZE",
    ),
]
Connectivity = Annotated[int, Option(_FILTERS, "4 (default), or 8 to join regions at corners too.", metavar="N")]
Buffer = Annotated[
    list[str] | None, Option(_BUFFER, "Give pixels near this class strata of their own. Repeatable.", metavar="CLASS")
]
BufferIn = Annotated[
    list[str] | None, Option(_BUFFER, "Only in this class. Repeatable. Default: in all others.", metavar="CLASS")
]
BufferWidth = Annotated[int | None, Option(_BUFFER, "Its width in pixels. Default: 1.", metavar="N")]
Classes = Annotated[
    str,
    Option(
        "Rules",
        "NEW=OLD,OLD; NEW=OLD with ids, ranges, names or patterns; * for all others; nodata=OLD to drop. "
        "Or a CSV file with the columns from and to.",
        metavar="RULES",
    ),
]


@command('recode map.tif --classes "forest=1,2,5; water=3" -o merged.tif', has_report=False)
def recode(
    console: Console,
    map: options.Map,
    classes: Classes,
    output: options.Output,
    reading: MapGroup,
    cog: options.Cog = False,
) -> None:
    """Merge, rename, recolour or drop a map's classes."""
    console.check_outputs(output, suffixes=TIFF_SUFFIXES, inputs=[map])
    recoded = rsclass.recode(map, classes, **console.map_options(reading))
    recoded.write(output, overwrite=console.overwrite, cog=cog)
    for line in recoded.recoding.lines():
        log.info("%s", line)
    console.say_written(output)


@command("filter map.tif --majority 3 --sieve 10 -o clean.tif", name="filter", has_report=False)
def filter_map(
    console: Console,
    map: options.Map,
    output: options.Output,
    reading: MapGroup,
    majority: Majority = None,
    sieve: Sieve = None,
    connectivity: Connectivity = 4,
    buffer: Buffer = None,
    buffer_in: BufferIn = None,
    buffer_width: BufferWidth = None,
    cog: options.Cog = False,
) -> None:
    """Remove speckle with a majority filter or a sieve, or add a buffer stratum."""
    console.check_outputs(output, suffixes=TIFF_SUFFIXES, inputs=[map])
    reuse_freed_memory()
    filtered = rsclass.filter_map(
        map,
        majority=majority,
        sieve=sieve,
        connectivity=connectivity,
        buffer=buffer,
        buffer_in=buffer_in,
        buffer_width=buffer_width,
        **console.map_options(reading),
    )
    filtered.write(output, overwrite=console.overwrite, cog=cog)
    console.say_written(output)


@command("vectorize map.tif -o polygons.gpkg", has_report=False)
def vectorize(console: Console, map: options.Map, output: options.Output, reading: MapGroup) -> None:
    """Write a map's regions as polygons with class, name and area."""
    console.check_outputs(output, suffixes=(".gpkg", ".geojson"), inputs=[map])
    count = rsclass.vectorize(map, output, overwrite=console.overwrite, **console.map_options(reading))
    log.info("Wrote %s to %s", counted(count, "polygon"), output)
