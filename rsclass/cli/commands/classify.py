"""The command that classifies one scene, or many with one saved model."""

import os
from typing import Annotated

import rich_click as click

import rsclass
from rsclass.cli import options, steps
from rsclass.cli.command import command
from rsclass.cli.console import Console
from rsclass.cli.groups import DecisionGroup, SceneGroup, SupervisedGroup, TrainingGroup
from rsclass.cli.map_run import MapRun
from rsclass.cli.options import METHOD, OUTPUT, OUTPUT_FLAGS
from rsclass.cli.parameters import Option
from rsclass.cli.shared_options import SharedOptions

_MOST_FAILURES_NAMED = 20

MapOrFolder = Annotated[
    str,
    Option(
        OUTPUT, "The map to write; or a folder, for many scenes with one --model.", flags=OUTPUT_FLAGS, metavar="FILE"
    ),
]
SavedModel = Annotated[str | None, Option(METHOD, "A model from 'train', in place of --rois.", metavar="FILE")]
SameUnits = Annotated[bool, Option(METHOD, "Go on with a scene that is mostly unlike the pixels that trained --model.")]
Resume = Annotated[bool, Option(OUTPUT, "With a folder: skip the maps that are already made.")]


@command("classify scenes/olinda.tif --rois training_rois/olinda_training.geojson -o map.tif")
def classify(
    console: Console,
    scene: options.Scenes,
    output: MapOrFolder,
    method: SupervisedGroup,
    labels: TrainingGroup,
    rule: DecisionGroup,
    reading: SceneGroup,
    rois: options.MaybeRois = None,
    reference: options.MaybeReference = None,
    model: SavedModel = None,
    same_units: SameUnits = False,
    seed: options.Seed = 0,
    probabilities: options.Probabilities = None,
    confidence: options.Confidence = None,
    cog: options.Cog = False,
    resume: Resume = False,
) -> None:
    """Classify a scene from ROIs or a saved model, and report its accuracy."""
    if bool(rois) == bool(model):
        raise click.UsageError("Give either --rois, to train, or --model.")
    if model and method != SupervisedGroup():
        raise click.UsageError("A saved model has its method and settings. Leave those options out, or train again.")
    labels.require_files(rois or reference)
    run = MapRun(
        output=output,
        probabilities=probabilities,
        confidence=confidence,
        cog=cog,
        reference=reference,
        labels=SharedOptions(labels, readings=bool(rois) + bool(reference)),
        roi_crs=reading.roi_crs,
        rule=rule,
        seed=seed,
    )
    if _is_folder(output):
        if not model or reference or probabilities or confidence:
            raise click.UsageError("A folder as -o takes --model, and no --reference, --probabilities or --confidence.")
        _classify_many(console, scene, model, run=run, reading=reading, same_units=same_units, resume=resume)
        return
    if resume:
        raise click.UsageError("--resume goes with a folder as -o, such as maps/.")

    run.check_outputs(console, inputs=[*scene, *(rois or ()), model])
    samples = None
    if model:
        classifier = rsclass.load_model(model)
        opened = steps.open_scene(console, scene, reading)
        steps.compile_ahead(opened)
    else:
        assert rois, "one of the two is given"
        untrained = steps.new_classifier(method, seed)
        opened = steps.open_scene(console, scene, reading)
        samples = run.labels.read(lambda usable: steps.read_samples(console, opened, rois, usable, reading))
        steps.compile_ahead(opened)
        classifier = untrained.fit(samples)
        same_units = True  # it is the scene that trained the model
    class_map = rsclass.classify(opened, classifier, same_units=same_units, encoding=labels.encoding, **rule.options)
    steps.say_bands(class_map.scene)
    run.finish(console, class_map, samples)


def _is_folder(output: str) -> bool:
    return output.endswith(("/", os.sep)) or os.path.isdir(output)


def _classify_many(
    console: Console, scenes: list[str], model: str, *, run: MapRun, reading: SceneGroup, same_units: bool, resume: bool
) -> None:
    console.check_outputs(inputs=[*scenes, model, run.rule.loss, reading.clip, reading.mask])
    report = rsclass.classify_many(
        scenes,
        model,
        run.output,
        resume=resume,
        overwrite=console.overwrite,
        cog=run.cog,
        same_units=same_units,
        encoding=run.labels.given.encoding,
        **run.rule.options,
        **console.scene_options(reading),
    )
    console.show(report)
    failed = report.failed
    if failed:
        names = ", ".join(failed[:_MOST_FAILURES_NAMED])
        raise rsclass.RsclassError(
            f"{len(failed)} of {len(scenes)} scenes failed: {names}. Mend them, and run again with --resume."
        )
