"""The commands that look at a scene and its ROIs."""

from typing import Annotated

import rsclass
from rsclass.cli import options, steps
from rsclass.cli.command import command
from rsclass.cli.console import Console
from rsclass.cli.groups import RoiGroup, SceneGroup, TrainingGroup
from rsclass.cli.options import OUTPUT, SCENE, TIFF_SUFFIXES
from rsclass.cli.parameters import Option

Rgb = Annotated[str | None, Option(SCENE, "The bands shown as red, green and blue. Default: 7,4,3.", metavar="LIST")]
Size = Annotated[int, Option(OUTPUT, "The longest side of a PNG. Default: 1600.", metavar="N")]


@command("info scenes/olinda.tif")
def info(console: Console, scene: options.Scenes, reading: SceneGroup) -> None:
    """Describe a scene: its size, bands, units and clouds."""
    console.check_outputs(inputs=scene)
    console.show(rsclass.info(scene, **console.scene_options(reading)))


@command("preview scenes/olinda.tif -o preview.png --rois training_rois/olinda_training.geojson", has_report=False)
def preview(
    console: Console,
    scene: options.Scenes,
    output: options.Output,
    reading: SceneGroup,
    labels: RoiGroup,
    rgb: Rgb = None,
    rois: options.MaybeRois = None,
    size: Size = 1600,
) -> None:
    """Draw a scene in false colour, or a map in its own, as a PNG or as a GeoTIFF to draw ROIs on."""
    labels.require_files(rois)
    console.check_outputs(output, suffixes=(".png", *TIFF_SUFFIXES), inputs=scene)
    opened = steps.open_scene(console, scene, reading)
    picture = rsclass.preview(opened, rgb, rois=rois, size=size, roi_crs=reading.roi_crs, **labels.options)
    steps.say_bands(picture.scene)
    picture.write(output, overwrite=console.overwrite)
    console.say_written(output)


@command("stack scenes/LT05 -o stack.tif --window 0,0,64,64", has_report=False)
def stack(
    console: Console, scene: options.Scenes, output: options.Output, reading: SceneGroup, cog: options.Cog = False
) -> None:
    """Write the chosen bands as one GeoTIFF with band names."""
    console.check_outputs(output, suffixes=TIFF_SUFFIXES, inputs=scene)
    opened = steps.open_scene(console, scene, reading)
    steps.say_bands(opened)
    rsclass.stack(opened, output, overwrite=console.overwrite, cog=cog)
    console.say_written(output)


@command("check scenes/olinda.tif --rois training_rois/olinda_training.geojson")
def check(
    console: Console, scene: options.Scenes, rois: options.Rois, reading: SceneGroup, labels: TrainingGroup
) -> None:
    """Find mislabelled ROIs, and classes that are hard to tell apart."""
    console.check_outputs(inputs=[*scene, *rois])
    opened = steps.open_scene(console, scene, reading)
    steps.say_bands(opened)
    report = rsclass.check(
        opened, rois, roi_crs=reading.roi_crs, max_roi_pixels=labels.max_roi_pixels, **labels.options
    )
    console.show(report)
