"""The commands that read a map."""

from typing import Annotated, Any

import rich_click as click

import rsclass
from rsclass.base.errors import counted, log
from rsclass.cli import options as o
from rsclass.cli.console import Console
from rsclass.cli.program import command

MEASURE, FINISH, DESIGN = "Measure a map", "Finish a map", "Design"


@command(MEASURE, "sample map.tif --n 300 -o points.gpkg")
def sample(
    console: Console,
    map: o.Map,
    output: o.Output,
    reading: o.MapGroup,
    n: Annotated[int | None, o.option(DESIGN, "How many points. Default: 500.", "--n", "-n", metavar="N")] = None,
    target_se: Annotated[
        float | None, o.option(DESIGN, "Or the standard error wanted for overall accuracy, such as 0.01.", metavar="SE")
    ] = None,
    expected_accuracy: Annotated[
        str | None,
        o.option(DESIGN, "For --target-se: user's accuracy, of all classes or of each. Default: 0.8.", metavar="LIST"),
    ] = None,
    design: Annotated[
        str, o.option(DESIGN, "stratified (default) by the map's classes, or random.", metavar="NAME")
    ] = "stratified",
    allocation: Annotated[
        str | None, o.option(DESIGN, "minimum (default), proportional or equal.", metavar="NAME")
    ] = None,
    min_per_class: Annotated[
        int | None, o.option(DESIGN, "The minimum. Default: 50, or an equal share if that is less.", metavar="N")
    ] = None,
    seed: o.Seed = 0,
) -> None:
    """Draw random reference points to label, recording the design for 'assess'."""
    console.check_outputs((output, (".gpkg", ".geojson", ".csv")), inputs=[map])
    try:
        expected = None if expected_accuracy is None else [float(word) for word in expected_accuracy.split(",")]
    except ValueError:
        raise click.UsageError("--expected-accuracy takes shares, such as 0.8 or 0.7,0.9.") from None
    points = rsclass.sample(
        map,
        n,
        design=design.lower(),
        allocation=allocation and allocation.lower(),
        min_per_class=min_per_class,
        target_se=target_se,
        expected_accuracy=expected,
        seed=seed,
        **reading.given,
        **console.run,
    )
    points.write(output, overwrite=console.overwrite)
    log.info("Wrote %s", output)
    console.show(points)


@command(MEASURE, "assess map.tif --reference training_rois/olinda_validation.geojson")
def assess(
    console: Console,
    map: o.Map,
    reference: o.Reference,
    labels: o.RoiGroup,
    second: Annotated[
        str | None,
        o.argument("[SECOND]", "Another map, to compare by McNemar's test."),
    ] = None,
    design: Annotated[
        str | None,
        o.option(o.ROIS, "stratified or random, for a probability sample that does not record it.", metavar="NAME"),
    ] = None,
    match: Annotated[
        str | None,
        o.option(o.ROIS, "Pair the classes by name or id. Default: by name, if both have names.", metavar="HOW"),
    ] = None,
    training: Annotated[
        list[str] | None,
        o.option(o.ROIS, "Training ROIs or a .training.json record, to leave out; or none.", metavar="FILE"),
    ] = None,
    roi_crs: o.RoiCrs = None,
    scene: Annotated[
        str | None, o.option(o.OUTPUT, "A scene to show beside the map in an HTML report.", metavar="FILE")
    ] = None,
    nodata: o.Nodata = None,
) -> None:
    """Measure a map's accuracy, and from a probability sample its class areas."""
    console.check_outputs(inputs=[map, second, scene, *reference, *(training or ())])
    options: dict[str, Any] = {
        "second": second,
        "design": design and design.lower(),
        "match": match and match.lower(),
        "training": training,
        "scene": scene,
        "roi_crs": roi_crs,
        "nodata": nodata,
    }
    console.show(rsclass.assess(map, reference, **options, **labels.given, **console.run))


@command(FINISH, "filter map.tif --majority 3 --sieve 10 -o clean.tif", reports=False, name="filter")
def filter_map(
    console: Console,
    map: o.Map,
    output: o.Output,
    reading: o.MapGroup,
    majority: Annotated[
        int | None, o.option("Filters", "Take the commonest class in a window of this odd size.", metavar="N")
    ] = None,
    sieve: Annotated[
        int | None, o.option("Filters", "Then merge regions of fewer pixels into their surroundings.", metavar="N")
    ] = None,
    connectivity: Annotated[
        int, o.option("Filters", "4 (default), or 8 to join regions at corners too.", metavar="N")
    ] = 4,
    cog: o.Cog = False,
) -> None:
    """Remove speckle with a majority filter or a sieve."""
    console.check_outputs((output, o.TIFF), inputs=[map])
    filtered = rsclass.filter_map(
        map, majority=majority, sieve=sieve, connectivity=connectivity, **reading.given, **console.run
    )
    filtered.write(output, overwrite=console.overwrite, cog=cog)
    log.info("Wrote %s", output)


@command(FINISH, "vectorize map.tif -o polygons.gpkg", reports=False)
def vectorize(console: Console, map: o.Map, output: o.Output, reading: o.MapGroup) -> None:
    """Write a map's regions as polygons with class, name and area."""
    console.check_outputs((output, (".gpkg", ".geojson")), inputs=[map])
    count = rsclass.vectorize(map, output, overwrite=console.overwrite, **reading.given, **console.run)
    log.info("Wrote %s to %s", counted(count, "polygon"), output)
