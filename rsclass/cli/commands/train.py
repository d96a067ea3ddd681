"""The commands that fit models to ROIs, and make no map."""

import os
from typing import TYPE_CHECKING, Annotated

import rsclass
from rsclass.cli import options, steps
from rsclass.cli.command import command
from rsclass.cli.console import Console
from rsclass.cli.groups import SceneGroup, SupervisedGroup, TrainingGroup
from rsclass.cli.options import CLUSTERS_FLAGS, METHOD, METHOD_FLAGS, OUTPUT, OUTPUT_FLAGS, TIFF_SUFFIXES
from rsclass.cli.parameters import Option

if TYPE_CHECKING:
    from rsclass import ClassMap

Methods = Annotated[
    list[str] | None,
    Option(METHOD, "Only these methods; repeat, or use commas. Default: all.", flags=METHOD_FLAGS, metavar="NAME"),
]
Clusters = Annotated[
    int | None,
    Option(METHOD, "Clusters. Default: twice the classes, and at least 8.", flags=CLUSTERS_FLAGS, metavar="N"),
]
MapFolder = Annotated[
    str | None, Option(OUTPUT, "Also write each method's map into this folder.", flags=OUTPUT_FLAGS, metavar="FOLDER")
]
Folds = Annotated[int, Option(METHOD, "How many folds. Default: 5.", min=2, max=1000, metavar="N")]


@command("train scenes/olinda.tif --rois training_rois/olinda_training.geojson -o model.json")
def train(
    console: Console,
    scene: options.Scenes,
    rois: options.Rois,
    output: options.Output,
    method: SupervisedGroup,
    labels: TrainingGroup,
    reading: SceneGroup,
    seed: options.Seed = 0,
) -> None:
    """Fit a model to ROIs, cross-validate it, and save it for other scenes."""
    console.check_outputs(output, suffixes=[".json"], inputs=[*scene, *rois])
    model = steps.new_classifier(method, seed)
    opened = steps.open_scene(console, scene, reading)
    samples = steps.read_samples(console, opened, rois, labels, reading)
    steps.compile_ahead(opened)
    model.fit(samples)
    rsclass.save_model(model, output, overwrite=console.overwrite)
    console.say_written(output)
    accuracy = steps.cross_validate(samples, model, seed=seed)
    console.show(rsclass.summarize(None, accuracy, samples, model=model))


@command("compare scenes/olinda.tif --rois training_rois/olinda_training.geojson")
def compare(
    console: Console,
    scene: options.Scenes,
    rois: options.Rois,
    labels: TrainingGroup,
    reading: SceneGroup,
    method: Methods = None,
    n_clusters: Clusters = None,
    folds: Folds = 5,
    reduce: options.Reduce = None,
    seed: options.Seed = 0,
    context: options.Context = False,
    output: MapFolder = None,
) -> None:
    """Cross-validate every method on the same held-out ROIs."""
    console.check_outputs(inputs=[*scene, *rois])
    opened = steps.open_scene(console, scene, reading)
    samples = steps.read_samples(console, opened, rois, labels, reading)
    steps.compile_ahead(opened)
    names = ",".join(method).split(",") if method else None
    report = rsclass.compare(
        samples.scene, samples, names, n_clusters=n_clusters, context=context, reduce=reduce, folds=folds, seed=seed
    )
    if output is not None:
        _write_maps(console, report.maps(), output)
    console.show(report)


def _write_maps(console: Console, maps: dict[str, "ClassMap"], folder: str) -> None:
    from rsclass.io.outputs import make_folder

    make_folder(folder)
    by_path = {os.path.join(folder, f"{name}.tif"): class_map for name, class_map in maps.items()}
    console.check_outputs(*by_path, suffixes=TIFF_SUFFIXES)
    for path, class_map in by_path.items():
        class_map.write(path, overwrite=console.overwrite)
    console.say_written(*by_path)
