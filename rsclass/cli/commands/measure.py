"""The commands that measure a map."""

from typing import Annotated

import rich_click as click

import rsclass
from rsclass.base.heap import reuse_freed_memory
from rsclass.cli import options
from rsclass.cli.command import command
from rsclass.cli.console import Console
from rsclass.cli.groups import MapGroup, RoiGroup
from rsclass.cli.options import OUTPUT, ROIS
from rsclass.cli.parameters import Argument, Option

_DESIGN = "Design"

PointCount = Annotated[int | None, Option(_DESIGN, "How many points. Default: 500.", flags=("--n", "-n"), metavar="N")]
TargetSe = Annotated[
    float | None, Option(_DESIGN, "Or the standard error wanted for overall accuracy, such as 0.01.", metavar="SE")
]
ExpectedAccuracy = Annotated[
    str | None,
    Option(_DESIGN, "For --target-se: user's accuracy, of all classes or of each. Default: 0.8.", metavar="LIST"),
]
Design = Annotated[str, Option(_DESIGN, "stratified (default) by the map's classes, or random.", metavar="NAME")]
Allocation = Annotated[str | None, Option(_DESIGN, "minimum (default), proportional or equal.", metavar="NAME")]
MinPerClass = Annotated[
    int | None, Option(_DESIGN, "The minimum. Default: 50, or an equal share if that is less.", metavar="N")
]
Clip = Annotated[str | None, Option(_DESIGN, "Sample only inside these polygons.", metavar="AOI")]

SecondMap = Annotated[str | None, Argument("[SECOND]", "Another map, to compare by McNemar's test.")]
UnrecordedDesign = Annotated[
    str | None, Option(ROIS, "stratified or random, for a probability sample that does not record it.", metavar="NAME")
]
Match = Annotated[
    str | None, Option(ROIS, "Pair the classes by name or id. Default: by name, if both have names.", metavar="HOW")
]
Training = Annotated[
    list[str] | None, Option(ROIS, "Training ROIs or a .training.json record, to leave out; or none.", metavar="FILE")
]
ReferenceClasses = Annotated[
    str | None, Option(ROIS, "Recode the reference's classes first, by the rules of 'recode'.", metavar="RULES")
]
LabelsFrom = Annotated[
    list[str] | None,
    Option(ROIS, "Label the points from this raster. Give it twice for two dates, earlier first.", metavar="RASTER"),
]
ShownScene = Annotated[str | None, Option(OUTPUT, "A scene to show beside the map in an HTML report.", metavar="FILE")]


def _lower(word: str | None) -> str | None:
    return word and word.lower()


def _expected_shares(text: str | None) -> list[float] | None:
    if text is None:
        return None
    try:
        return [float(word) for word in text.split(",")]
    except ValueError:
        raise click.UsageError("--expected-accuracy takes shares, such as 0.8 or 0.7,0.9.") from None


@command("sample map.tif --n 300 -o points.gpkg")
def sample(
    console: Console,
    map: options.Map,
    output: options.Output,
    reading: MapGroup,
    n: PointCount = None,
    target_se: TargetSe = None,
    expected_accuracy: ExpectedAccuracy = None,
    design: Design = "stratified",
    allocation: Allocation = None,
    min_per_class: MinPerClass = None,
    seed: options.Seed = 0,
    clip: Clip = None,
    roi_crs: options.RoiCrs = None,
) -> None:
    """Draw random reference points to label, recording the design for 'assess'."""
    console.check_outputs(output, suffixes=(".gpkg", ".geojson", ".csv"), inputs=[map])
    points = rsclass.sample(
        map,
        n,
        design=design.lower(),
        allocation=_lower(allocation),
        min_per_class=min_per_class,
        target_se=target_se,
        expected_accuracy=_expected_shares(expected_accuracy),
        seed=seed,
        clip=clip,
        roi_crs=roi_crs,
        **console.map_options(reading),
    )
    console.protect(points.files)
    points.write(output, overwrite=console.overwrite)
    console.say_written(output)
    console.show(points)


@command("assess map.tif --reference training_rois/olinda_validation.geojson")
def assess(
    console: Console,
    map: options.Map,
    reference: options.Reference,
    labels: RoiGroup,
    second: SecondMap = None,
    design: UnrecordedDesign = None,
    match: Match = None,
    classes: ReferenceClasses = None,
    labels_from: LabelsFrom = None,
    training: Training = None,
    roi_crs: options.RoiCrs = None,
    scene: ShownScene = None,
    nodata: options.Nodata = None,
) -> None:
    """Measure a map's accuracy, and from a probability sample its class areas."""
    console.check_outputs(inputs=[map, second, scene, *reference, *(labels_from or ()), *(training or ())])
    reuse_freed_memory()
    assessment = rsclass.assess(
        map,
        reference,
        second=second,
        design=_lower(design),
        match=_lower(match),
        classes=classes,
        labels_from=labels_from,
        training=training,
        scene=scene,
        roi_crs=roi_crs,
        nodata=nodata,
        **labels.options,
        **console.run,
    )
    console.show(assessment)
