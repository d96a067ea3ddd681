"""The command that draws figures to print."""

from typing import Annotated

import rsclass
from rsclass.cli import options
from rsclass.cli.command import command
from rsclass.cli.commands.look import Rgb
from rsclass.cli.console import Console
from rsclass.cli.groups import SceneGroup, TrainingGroup
from rsclass.cli.options import OUTPUT
from rsclass.cli.parameters import Argument, Option

_MAPS = "Maps"
_CHARTS = "Charts of a scene"

Sources = Annotated[list[str], Argument("MAP...", "One map or several; or a scene, for --signatures or --scatter.")]
Title = Annotated[str, Option(OUTPUT, "The text above the figure.", metavar="TEXT")]
Width = Annotated[float, Option(OUTPUT, "The figure's width. Default: 17.", metavar="CM")]
Dpi = Annotated[int, Option(OUTPUT, "The dots to an inch of a PNG. Default: 300.", metavar="N")]
Heading = Annotated[
    list[str] | None, Option(_MAPS, "The text above a map, once for each. Default: its name.", metavar="TEXT")
]
Areas = Annotated[bool, Option(_MAPS, "Give each class's area in the legend.")]
Scene = Annotated[list[str] | None, Option(_MAPS, "Show this scene beside the maps.", metavar="SCENE")]
Boundaries = Annotated[str | None, Option(_MAPS, "Outline the shapes of this vector file.", metavar="FILE")]
BoundaryField = Annotated[str | None, Option(_MAPS, "Label them with this field.", metavar="NAME")]
NoGraticule = Annotated[bool, Option(_MAPS, "Leave out the graticule.")]
NoScaleBar = Annotated[bool, Option(_MAPS, "Leave out the scale bar.")]
NoNorthArrow = Annotated[bool, Option(_MAPS, "Leave out the north arrow.")]
Signatures = Annotated[bool, Option(_CHARTS, "Draw the spectrum of each class of --rois.")]
Scatter = Annotated[str | None, Option(_CHARTS, "Plot two bands or added layers, such as red,nir.", metavar="X,Y")]


@command('plot map.tif -o map.pdf --title "Land cover of Olinda" --areas', has_report=False)
def plot(
    console: Console,
    source: Sources,
    output: options.Output,
    reading: SceneGroup,
    labels: TrainingGroup,
    title: Title = "",
    heading: Heading = None,
    areas: Areas = False,
    scene: Scene = None,
    boundaries: Boundaries = None,
    boundary_field: BoundaryField = None,
    no_graticule: NoGraticule = False,
    no_scale_bar: NoScaleBar = False,
    no_north_arrow: NoNorthArrow = False,
    signatures: Signatures = False,
    scatter: Scatter = None,
    rgb: Rgb = None,
    rois: options.MaybeRois = None,
    width: Width = 17,
    dpi: Dpi = 300,
) -> None:
    """Draw maps, signatures or a scatter plot as a PDF, SVG or PNG figure to print."""
    labels.require_files(rois)
    console.check_outputs(output, suffixes=(".pdf", ".svg", ".png"), inputs=source)
    rsclass.plot(
        source,
        output,
        title=title,
        heading=heading,
        areas=areas,
        scene=scene,
        rgb=rgb,
        boundaries=boundaries,
        boundary_field=boundary_field,
        graticule=not no_graticule,
        scale_bar=not no_scale_bar,
        north_arrow=not no_north_arrow,
        signatures=signatures,
        scatter=scatter,
        rois=rois,
        max_roi_pixels=labels.max_roi_pixels,
        width=width,
        dpi=dpi,
        overwrite=console.overwrite,
        **labels.options,
        **console.scene_options(reading),
    )
    console.say_written(output)
