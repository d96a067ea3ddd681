"""The command that compares two dates."""

from typing import Annotated

import rsclass
from rsclass.base.heap import reuse_freed_memory
from rsclass.cli import options
from rsclass.cli.command import command
from rsclass.cli.console import Console
from rsclass.cli.groups import SceneGroup
from rsclass.cli.options import TIFF_SUFFIXES
from rsclass.cli.parameters import Argument, Option

_CHANGE = "Change"

Before = Annotated[str, Argument("BEFORE", "The earlier map, or scene. The result has its grid.")]
After = Annotated[str, Argument("AFTER", "The later map, or scene.")]
Scenes = Annotated[
    list[str] | None,
    Option(_CHANGE, "The maps' scenes. Classes change only where these did.", metavar="BEFORE AFTER", values=2),
]
Threshold = Annotated[
    float | None, Option(_CHANGE, "For scenes: higher finds less change. Default: from the data.", metavar="X")
]
Match = Annotated[
    str | None, Option(_CHANGE, "Pair the classes by name or id. Default: by name, if both have names.", metavar="HOW")
]


@command("change map_2000.tif map_2020.tif --scenes scene_2000.tif scene_2020.tif -o change.tif")
def change(
    console: Console,
    before: Before,
    after: After,
    output: options.Output,
    reading: SceneGroup,
    scenes: Scenes = None,
    threshold: Threshold = None,
    match: Match = None,
    encoding: options.Encoding = None,
    seed: options.Seed = 0,
    cog: options.Cog = False,
) -> None:
    """Map and measure the change between two maps, or two scenes."""
    console.check_outputs(output, suffixes=TIFF_SUFFIXES, inputs=[before, after, *(scenes or ())])
    reuse_freed_memory()
    changed = rsclass.change(
        before,
        after,
        scenes=scenes,
        threshold=threshold,
        match=match and match.lower(),
        encoding=encoding,
        seed=seed,
        **console.scene_options(reading),
    )
    console.protect(changed.files)
    changed.write(output, overwrite=console.overwrite, cog=cog)
    console.say_written(output)
    console.show(changed.report())
