"""The command that opens the studio."""

import warnings
from typing import Annotated

import rsclass
from rsclass.base.errors import log
from rsclass.base.heap import share_one_heap
from rsclass.cli import options
from rsclass.cli.command import command
from rsclass.cli.console import Console
from rsclass.cli.groups import SceneGroup
from rsclass.cli.options import OUTPUT, OUTPUT_FLAGS, ROIS
from rsclass.cli.parameters import Option
from rsclass.cli.process import Stopped, print_result
from rsclass.cli.wording import for_command_line

_CHECK = "Check"
_SERVER = "Server"

Rois = Annotated[
    str | None,
    Option(ROIS, "A .gpkg or .geojson to edit; other formats are imported. Default: SCENE_rois.gpkg.", metavar="FILE"),
]
ClassField = Annotated[str | None, Option(ROIS, "The field that holds the class.", metavar="NAME")]
Coordinates = Annotated[str | None, Option(ROIS, "An imported table's coordinate columns.", metavar="X,Y")]
RoiNodata = Annotated[str | None, Option(ROIS, "The value that means no label.", metavar="VALUE")]
Output = Annotated[
    str | None, Option(OUTPUT, "The map to save. Default: SCENE_map.tif.", flags=OUTPUT_FLAGS, metavar="FILE")
]
Map = Annotated[str | None, Option(_CHECK, "A map to check, in place of the saved one.", metavar="MAP")]
Points = Annotated[str | None, Option(_CHECK, "Its sample. Default: MAP_points.gpkg.", metavar="FILE")]
Images = Annotated[
    list[str] | None, Option(_CHECK, "A sharper image or another date, to judge points by. Repeatable.", metavar="FILE")
]
Port = Annotated[int, Option(_SERVER, "The port on 127.0.0.1. Default: any free one.", min=0, max=65535, metavar="N")]
NoBrowser = Annotated[bool, Option(_SERVER, "Only print the address.")]
AllowHost = Annotated[list[str] | None, Option(_SERVER, "The host name of a proxy, such as Jupyter's.", metavar="NAME")]


@command("studio scenes/olinda.tif", has_report=False)
def studio(
    console: Console,
    scene: options.Scenes,
    reading: SceneGroup,
    rois: Rois = None,
    class_field: ClassField = None,
    coordinates: Coordinates = None,
    roi_nodata: RoiNodata = None,
    encoding: options.Encoding = None,
    output: Output = None,
    map: Map = None,
    points: Points = None,
    image: Images = None,
    port: Port = 0,
    no_browser: NoBrowser = False,
    allow_host: AllowHost = None,
) -> None:
    """Draw ROIs and watch the map follow, then label its sample, in a browser."""
    share_one_heap()
    # The library hides this for each opening, which another thread's import can undo in the meantime.
    warnings.filterwarnings("ignore", "Dataset has no geotransform")
    with rsclass.studio(
        scene,
        rois,
        map=map,
        points=points,
        image=image,
        output=output,
        port=port,
        browser=False,
        allow_host=allow_host,
        wait=False,
        overwrite=console.overwrite,
        class_field=class_field,
        coordinates=coordinates,
        roi_nodata=roi_nodata,
        encoding=encoding,
        wording=for_command_line,
        **console.scene_options(reading),
    ) as running:
        print_result(running.url)
        log.info("The studio is running. Every edit is saved at once. Press Ctrl-C to stop.")
        if not no_browser:
            running.open_browser()
        try:
            running.wait()
        except Stopped:  # which is how a studio ends
            log.info("Stopped.")
