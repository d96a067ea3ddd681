"""The commands that read a scene."""

import os
from typing import Annotated, Any

import rich_click as click

import rsclass
from rsclass.base.errors import log
from rsclass.cli import options as o
from rsclass.cli.console import Console
from rsclass.cli.program import command

LOOK, CLASSIFY = "Look at a scene and its ROIs", "Make a map"
Probabilities = Annotated[
    str | None,
    o.option(o.OUTPUT, "Also write a band for each class.", "--probabilities", "--memberships", metavar="FILE"),
]
Confidence = Annotated[
    str | None, o.option(o.OUTPUT, "Also write the winner's posterior, margin and typicality.", metavar="FILE")
]


def _model(group: o.Group, family: str, seed: int) -> Any:
    """The unfitted model that the options describe."""
    from rsclass import models as classifiers

    methods, settings = getattr(classifiers, family), group.given
    kind = classifiers.find_method(settings.pop("method", next(iter(methods))), methods)
    for name in settings.keys() - kind.setting_names():
        users = " or ".join(method for method, other in methods.items() if name in other.setting_names())
        flag = {"n_neighbors": "neighbors", "n_init": "starts"}.get(name, name.replace("_", "-"))
        raise click.UsageError(f"--{flag} belongs to -m {users}, not to {kind.method}.")
    model = kind(**settings, **({"seed": seed} if "seed" in kind.setting_names() else {}))
    model.prepare()
    return model


def _require_rois(labels: o.RoiGroup, rois: list[str] | None) -> None:
    if not rois and (labels.class_field or labels.roi_nodata):
        raise click.UsageError("--class-field and --roi-nodata say how ROIs are read, but none are given.")


def _samples(console: Console, scene: Any, rois: list[str], labels: o.RoiGroup, place: o.SceneGroup) -> Any:
    console.say_bands(scene)
    samples = rsclass.read_samples(scene, rois, **labels.given, roi_crs=place.roi_crs)
    console.protect(samples.files)
    return samples


@command(LOOK, "info scenes/olinda.tif")
def info(console: Console, scene: o.Scenes, place: o.SceneGroup) -> None:
    """Describe a scene: its size, bands, units and clouds."""
    console.check_outputs(inputs=scene)
    console.show(rsclass.info(scene, **place.given, **console.run))


@command(LOOK, "preview scenes/olinda.tif -o preview.png --rois training_rois/olinda_training.geojson", reports=False)
def preview(
    console: Console,
    scene: o.Scenes,
    output: o.Output,
    place: o.SceneGroup,
    labels: o.RoiGroup,
    rgb: Annotated[
        str | None, o.option(o.SCENE, "The bands shown as red, green and blue. Default: 7,4,3.", metavar="LIST")
    ] = None,
    rois: o.MaybeRois = None,
    size: Annotated[int, o.option(o.OUTPUT, "The longest side of a PNG. Default: 1600.", metavar="N")] = 1600,
) -> None:
    """Draw a scene in false colour, as a PNG or as a GeoTIFF to draw ROIs on."""
    _require_rois(labels, rois)
    console.check_outputs((output, (".png", *o.TIFF)), inputs=scene)
    picture = rsclass.preview(
        console.open_scene(scene, place), rgb, rois=rois, size=size, **labels.given, roi_crs=place.roi_crs
    )
    console.say_bands(picture.scene)
    picture.write(output, overwrite=console.overwrite)
    log.info("Wrote %s", output)


@command(LOOK, "stack scenes/LT05 -o stack.tif --window 0,0,64,64", reports=False)
def stack(console: Console, scene: o.Scenes, output: o.Output, place: o.SceneGroup, cog: o.Cog = False) -> None:
    """Write the chosen bands as one GeoTIFF with band names."""
    console.check_outputs((output, o.TIFF), inputs=scene)
    opened = console.open_scene(scene, place)
    console.say_bands(opened)
    rsclass.stack(opened, output, overwrite=console.overwrite, cog=cog)
    log.info("Wrote %s", output)


@command(LOOK, "check scenes/olinda.tif --rois training_rois/olinda_training.geojson")
def check(console: Console, scene: o.Scenes, rois: o.Rois, place: o.SceneGroup, labels: o.RoiGroup) -> None:
    """Find mislabelled ROIs, and classes that are hard to tell apart."""
    console.check_outputs(inputs=[*scene, *rois])
    opened = console.open_scene(scene, place)
    console.say_bands(opened)
    console.show(rsclass.check(opened, rois, **labels.given, roi_crs=place.roi_crs))


@command(CLASSIFY, "train scenes/olinda.tif --rois training_rois/olinda_training.geojson -o model.json")
def train(
    console: Console,
    scene: o.Scenes,
    rois: o.Rois,
    output: o.Output,
    method: o.SupervisedGroup,
    labels: o.RoiGroup,
    place: o.SceneGroup,
    seed: o.Seed = 0,
) -> None:
    """Fit a model to ROIs, cross-validate it, and save it for other scenes."""
    console.check_outputs((output, (".json",)), inputs=[*scene, *rois])
    model = _model(method, "SUPERVISED", seed)
    samples = _samples(console, console.open_scene(scene, place), rois, labels, place)
    rsclass.save_model(model.fit(samples), output, overwrite=console.overwrite)
    log.info("Wrote %s", output)
    accuracy = _cross_validated(samples, model, seed=seed)
    console.show(rsclass.summarize(None, accuracy, samples))


def _cross_validated(samples: Any, model: Any, **options: Any) -> Any:
    if samples.counts.max() < 2:
        log.warning("Every class has one pixel, so none can be held out, and accuracy is not measured.")
        return None
    return rsclass.cross_validate(samples, model, **options)


def _finish(
    console: Console,
    class_map: Any,
    samples: Any,
    reference: list[str] | None,
    fields: o.RoiGroup,
    place: o.SceneGroup,
    files: dict[str, Any],
    **folding: Any,
) -> None:
    """Write a map, measure it on the reference or else by cross-validation, and report."""
    options = {**fields.given, "roi_crs": place.roi_crs, "field_optional": samples is not None}
    labels = reference and rsclass.read_reference(class_map, reference, **options)
    console.protect([*class_map.files, *(labels.files if labels else ())])
    written = class_map.write(**files, overwrite=console.overwrite)
    log.info("Wrote %s", ", ".join(path for path in files.values() if isinstance(path, str)))
    accuracy = None
    if labels:
        accuracy = rsclass.assess(written, labels)
    elif samples is not None:
        accuracy = _cross_validated(samples, class_map.model, **folding)
    console.show(rsclass.summarize(written, accuracy, samples))


@command(CLASSIFY, "classify scenes/olinda.tif --rois training_rois/olinda_training.geojson -o map.tif")
def classify(
    console: Console,
    scene: o.Scenes,
    output: Annotated[
        str,
        o.option(
            o.OUTPUT,
            "The map to write; or a folder, for many scenes with one --model.",
            "--output",
            "-o",
            metavar="FILE",
        ),
    ],
    method: o.SupervisedGroup,
    labels: o.RoiGroup,
    rule: o.DecisionGroup,
    place: o.SceneGroup,
    rois: o.MaybeRois = None,
    reference: o.MaybeReference = None,
    model: Annotated[
        str | None, o.option(o.METHOD, "A model from 'train', in place of --rois.", metavar="FILE")
    ] = None,
    same_units: Annotated[
        bool,
        o.option(o.METHOD, "Go on with a scene that is mostly unlike the pixels that trained --model.", "--same-units"),
    ] = False,
    seed: o.Seed = 0,
    probabilities: Probabilities = None,
    confidence: Confidence = None,
    cog: o.Cog = False,
    resume: Annotated[
        bool, o.option(o.OUTPUT, "With a folder: skip the maps that are already made.", "--resume")
    ] = False,
) -> None:
    """Classify a scene from ROIs or a saved model, and report its accuracy."""
    if bool(rois) == bool(model):
        raise click.UsageError("Give either --rois, to train, or --model.")
    if model and method.given:
        raise click.UsageError("A saved model has its method and settings. Leave those options out, or train again.")
    _require_rois(labels, rois or reference)
    deciding = {**rule.given, "encoding": labels.encoding}
    if output.endswith(("/", os.sep)) or os.path.isdir(output):
        if not model or reference or probabilities or confidence:
            raise click.UsageError("A folder as -o takes --model, and no --reference, --probabilities or --confidence.")
        console.check_outputs(inputs=[*scene, model, rule.loss, place.clip, place.mask])
        report = rsclass.classify_many(
            scene,
            model,
            output,
            resume=resume,
            overwrite=console.overwrite,
            cog=cog,
            same_units=same_units,
            **deciding,
            **place.given,
            **console.run,
        )
        console.show(report)
        if failed := report.failed:
            raise rsclass.RsclassError(
                f"{len(failed)} of {len(scene)} scenes failed: {', '.join(failed[:20])}. "
                "Mend them, and run again with --resume."
            )
        return
    if resume:
        raise click.UsageError("--resume goes with a folder as -o, such as maps/.")
    console.check_outputs(
        *((path, o.TIFF) for path in (output, probabilities, confidence)),
        inputs=[*scene, *(rois or ()), *(reference or ()), model, rule.loss],
    )
    fitted = rsclass.load_model(model) if model else _model(method, "SUPERVISED", seed)
    opened, samples = console.open_scene(scene, place), None
    if rois:
        fitted.fit(samples := _samples(console, opened, rois, labels, place))
    class_map = rsclass.classify(opened, fitted, same_units=same_units or bool(rois), **deciding)
    console.say_bands(class_map.scene)
    files = {"path": output, "probabilities": probabilities, "confidence": confidence, "cog": cog}
    _finish(console, class_map, samples, reference, labels, place, files, **deciding, seed=seed)


def _require_asked_clusters(model: Any, asked: int | None) -> None:
    """A model cannot tell its default number from the same number given with -k, which a file of centres overrides."""
    if asked not in (None, model.n_clusters):
        raise rsclass.InputError(
            f"There are {model.n_clusters} starting centres, but --clusters asks for {asked}. Leave it out."
        )


@command(CLASSIFY, "cluster scenes/olinda.tif -m isodata -k 8 -o clusters.tif")
def cluster(
    console: Console,
    scene: o.Scenes,
    output: o.Output,
    method: o.ClusteringGroup,
    labels: o.RoiGroup,
    place: o.SceneGroup,
    sample: Annotated[str, o.option(o.METHOD, "Pixels to fit on, or all. Default: 200000.", metavar="N")] = "200000",
    seed: o.Seed = 0,
    context: o.Context = False,
    rois: o.MaybeRois = None,
    reference: o.MaybeReference = None,
    memberships: Probabilities = None,
    confidence: Confidence = None,
    cog: o.Cog = False,
) -> None:
    """Find spectral clusters; with --rois, name each after its majority class."""
    if reference and not rois:
        raise click.UsageError("--reference needs --rois, to name the clusters first.")
    _require_rois(labels, rois)
    inputs = [*scene, *(rois or ()), *(reference or ()), method.init]
    console.check_outputs(*((path, o.TIFF) for path in (output, memberships, confidence)), inputs=inputs)
    model, opened = _model(method, "CLUSTERING", seed), console.open_scene(scene, place)
    console.say_bands(opened)
    samples = _samples(console, opened, rois, labels, place) if rois else None
    class_map = rsclass.cluster(opened, model, sample=sample, rois=samples, context=context, encoding=labels.encoding)
    _require_asked_clusters(class_map.model, method.n_clusters)
    files = {"path": output, "probabilities": memberships, "confidence": confidence, "cog": cog}
    _finish(console, class_map, samples, reference, labels, place, files, context=context, seed=seed)


@command(CLASSIFY, "compare scenes/olinda.tif --rois training_rois/olinda_training.geojson")
def compare(
    console: Console,
    scene: o.Scenes,
    rois: o.Rois,
    labels: o.RoiGroup,
    place: o.SceneGroup,
    method: Annotated[
        list[str] | None,
        o.option(
            o.METHOD, "Only these methods; repeat, or use commas. Default: all.", "--method", "-m", metavar="NAME"
        ),
    ] = None,
    clusters: Annotated[
        int | None,
        o.option(o.METHOD, "Clusters. Default: twice the classes, and at least 8.", "--clusters", "-k", metavar="N"),
    ] = None,
    folds: Annotated[int, o.option(o.METHOD, "How many folds. Default: 5.", min=2, max=1000, metavar="N")] = 5,
    reduce: o.Reduce = None,
    seed: o.Seed = 0,
    context: o.Context = False,
) -> None:
    """Cross-validate every method on the same held-out ROIs."""
    console.check_outputs(inputs=[*scene, *rois])
    samples = _samples(console, console.open_scene(scene, place), rois, labels, place)
    names = ",".join(method).split(",") if method else None
    console.show(
        rsclass.compare(
            samples.scene, samples, names, n_clusters=clusters, context=context, reduce=reduce, folds=folds, seed=seed
        )
    )
