"""The command that makes one scene of many."""

from typing import Annotated

import rsclass
from rsclass.cli import options
from rsclass.cli.command import command
from rsclass.cli.console import Console
from rsclass.cli.groups import SceneGroup
from rsclass.cli.options import OUTPUT, TIFF_SUFFIXES
from rsclass.cli.parameters import Argument, Option

_COMPOSITE = "Composite"

Scenes = Annotated[list[str], Argument("SCENE", "Images or products: one file, folder or archive for each scene.")]
Statistic = Annotated[
    str, Option(_COMPOSITE, "median (default), medoid, or percentiles such as p10,p50,p90.", metavar="NAME")
]
Like = Annotated[
    str | None, Option(_COMPOSITE, "Take this raster's grid. Default: the union of the scenes.", metavar="RASTER")
]
Dates = Annotated[
    str | None, Option(_COMPOSITE, "A date for each scene, or none. Default: from the files.", metavar="LIST")
]
SameUnits = Annotated[bool, Option(_COMPOSITE, "Vouch that scenes which declare no units are like the others.")]
Count = Annotated[str | None, Option(OUTPUT, "Also write each pixel's number of clear observations.", metavar="FILE")]


@command("composite scenes/olinda.tif scenes/olinda.tif -o median.tif --count count.tif")
def composite(
    console: Console,
    scene: Scenes,
    output: options.Output,
    reading: SceneGroup,
    statistic: Statistic = "median",
    like: Like = None,
    dates: Dates = None,
    same_units: SameUnits = False,
    count: Count = None,
    cog: options.Cog = False,
) -> None:
    """Make one cloud-free scene, or a mosaic, of many."""
    console.check_outputs(output, count, suffixes=TIFF_SUFFIXES, inputs=[*scene, like])
    made = rsclass.composite(
        scene, statistic=statistic, like=like, dates=dates, same_units=same_units, **console.scene_options(reading)
    )
    console.protect(made.files)
    report = made.write(output, count=count, overwrite=console.overwrite, cog=cog)
    console.say_written(output, count)
    console.show(report)
