"""The command that finds spectral clusters."""

from typing import TYPE_CHECKING, Annotated

import rich_click as click

import rsclass
from rsclass.base.heap import reuse_freed_memory
from rsclass.cli import options, steps
from rsclass.cli.command import command
from rsclass.cli.console import Console
from rsclass.cli.groups import ClusteringGroup, DecisionGroup, SceneGroup, TrainingGroup
from rsclass.cli.map_run import MapRun
from rsclass.cli.options import METHOD, OUTPUT
from rsclass.cli.parameters import Option
from rsclass.cli.shared_options import SharedOptions

if TYPE_CHECKING:
    from rsclass.models import Model

Sample = Annotated[str, Option(METHOD, "Pixels to fit on, or all. Default: 200000.", metavar="N")]
Rules = Annotated[
    str | None, Option(OUTPUT, "Also write a CSV file in which to name the clusters, for 'recode'.", metavar="FILE")
]


@command("cluster scenes/olinda.tif -m isodata -k 8 -o clusters.tif")
def cluster(
    console: Console,
    scene: options.Scenes,
    output: options.Output,
    method: ClusteringGroup,
    labels: TrainingGroup,
    reading: SceneGroup,
    sample: Sample = "200000",
    seed: options.Seed = 0,
    context: options.Context = False,
    rois: options.MaybeRois = None,
    reference: options.MaybeReference = None,
    memberships: options.Probabilities = None,
    confidence: options.Confidence = None,
    rules: Rules = None,
    cog: options.Cog = False,
) -> None:
    """Find spectral clusters; with --rois, name each after its majority class."""
    if reference and not rois:
        raise click.UsageError("--reference needs --rois, to name the clusters first.")
    labels.require_files(rois)
    run = MapRun(
        output=output,
        probabilities=memberships,
        confidence=confidence,
        cog=cog,
        reference=reference,
        labels=SharedOptions(labels, readings=bool(rois) + bool(reference)),
        roi_crs=reading.roi_crs,
        rule=DecisionGroup(context=context),
        seed=seed,
        rules=rules,
    )
    run.check_outputs(console, inputs=[*scene, *(rois or ()), method.init])
    reuse_freed_memory()
    model = steps.new_clusterer(method, seed)
    opened = steps.open_scene(console, scene, reading)
    steps.compile_ahead(opened)
    steps.say_bands(opened)
    samples = (
        run.labels.read(lambda usable: steps.read_samples(console, opened, rois, usable, reading)) if rois else None
    )
    class_map = rsclass.cluster(opened, model, sample=sample, rois=samples, context=context, encoding=labels.encoding)
    _require_asked_clusters(class_map.model, method.n_clusters)
    run.finish(console, class_map, samples)


def _require_asked_clusters(fitted: "Model", asked: int | None) -> None:
    """A model cannot tell its default number from the same number given with -k, which a file of centres overrides."""
    count = fitted.settings["n_clusters"]
    if asked not in (None, count):
        raise rsclass.InputError(f"There are {count} starting centres, but --clusters asks for {asked}. Leave it out.")
