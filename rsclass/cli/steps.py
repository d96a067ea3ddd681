"""Steps that several commands share: opening a scene, reading ROIs, choosing a model and cross-validating it."""

from __future__ import annotations

import logging
from collections.abc import Mapping
from typing import TYPE_CHECKING, TypeVar, Unpack

import rich_click as click

import rsclass
from rsclass.base.errors import listing, log
from rsclass.cli.console import Console
from rsclass.cli.groups import ClusteringGroup, MethodGroup, SceneGroup, SupervisedGroup, TrainingGroup
from rsclass.cli.wording import flag

if TYPE_CHECKING:
    from rsclass import Assessment, Samples, Scene
    from rsclass.maps.rules import DecisionOptions
    from rsclass.models import Clusterer, Model, Supervised

SomeModel = TypeVar("SomeModel", bound="Model")


def open_scene(console: Console, paths: list[str], reading: SceneGroup) -> Scene:
    scene = rsclass.open_scene(paths, **console.scene_options(reading))
    console.protect(scene.files)
    if log.isEnabledFor(logging.INFO):  # counting clouds takes time
        _say_clouds(scene)
    return scene


def compile_ahead(scene: Scene) -> None:
    from rsclass.models import rehearsal

    rehearsal.compile_ahead(scene.dtype, len(scene.layers))


def _say_clouds(scene: Scene) -> None:
    from rsclass.scenes.clouds import masks_clouds

    share = scene.cloud_share()
    if share is not None:
        fate = "masked" if masks_clouds(scene) else "kept"
        log.info("Cloud, cirrus and shadow cover %.1f%% of the scene, and are %s.", 100 * share, fate)


def say_bands(scene: Scene) -> None:
    units = scene.product.units
    suffix = "" if units == "as stored" else f"; {units}"
    log.info("Bands used: %s%s", listing(layer.id for layer in scene.band_layers) or "none", suffix)
    own = [band.id for band in scene.stored_bands if band.is_extra and not band.id.is_added]
    if own and not scene.bands_were_named:
        log.warning("The file's own %s are used as bands. To leave any out, choose with `bands=`.", listing(own))
    for addition in scene.additions:
        log.info("Added %s: %s", addition.name, addition.description)


def read_samples(
    console: Console, scene: Scene, rois: list[str], labels: TrainingGroup, reading: SceneGroup
) -> Samples:
    say_bands(scene)
    samples = rsclass.read_samples(
        scene, rois, roi_crs=reading.roi_crs, max_roi_pixels=labels.max_roi_pixels, **labels.options
    )
    console.protect(samples.files)
    return samples


def _new_model(chosen: MethodGroup, family: Mapping[str, type[SomeModel]], seed: int) -> SomeModel:
    """The unfitted model that the options describe. The family's first method is the default."""
    from rsclass.models import find_method

    default = next(iter(family))
    kind = find_method(default if chosen.method is None else chosen.method, family)
    settings = chosen.settings
    foreign = [name for name in settings if name not in kind.setting_names()]
    if foreign:
        owners = [method for method, other in family.items() if foreign[0] in other.setting_names()]
        raise click.UsageError(f"{flag(foreign[0])} belongs to -m {' or '.join(owners)}, not to {kind.method}.")
    if "seed" in kind.setting_names():
        settings["seed"] = seed
    model = kind(**settings)
    model.prepare()
    return model


def new_classifier(chosen: SupervisedGroup, seed: int) -> Supervised:
    from rsclass.models import SUPERVISED

    return _new_model(chosen, SUPERVISED, seed)


def new_clusterer(chosen: ClusteringGroup, seed: int) -> Clusterer:
    from rsclass.models import CLUSTERING

    return _new_model(chosen, CLUSTERING, seed)


def cross_validate(
    samples: Samples, model: Model, *, seed: int, encoding: str | None = None, **rule: Unpack[DecisionOptions]
) -> Assessment | None:
    if samples.counts.max() < 2:
        log.warning("Every class has one pixel, so none can be held out, and accuracy is not measured.")
        return None
    return rsclass.cross_validate(samples, model, seed=seed, encoding=encoding, **rule)
