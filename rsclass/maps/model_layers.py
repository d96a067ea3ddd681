"""Giving a scene a model's layers: its bands, the formulas that it keeps, and the rasters that the user adds."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace

from rsclass.base.bands import EACH_DATE, BandId
from rsclass.base.errors import InputError, announce, listing, require
from rsclass.base.units import DIGITAL_NUMBERS, SURFACE, TOA
from rsclass.maps.model_bands import numbers_differ, require_same_count, with_model_bands
from rsclass.maps.model_scaling import with_model_scaling
from rsclass.models import Model
from rsclass.scenes.added.addition import Addition, FormulaRequest, RasterRequest, Request
from rsclass.scenes.layer import Layer
from rsclass.scenes.scene import Scene

_BAND_NUMBER = re.compile(r"\bb\d+a?\b")


def _name_to_add(wanted: BandId) -> str:
    """What the addition that supplies this layer is called."""
    return wanted.raster or wanted.name


def _given_by_name(scene: Scene) -> dict[str, Addition]:
    return {addition.name.casefold(): addition for addition in scene.additions}


def _is_in_product(wanted: BandId, scene: Scene) -> bool:
    """An added layer is there if the scene is a stack that has it. The user's own addition comes first."""
    if _name_to_add(wanted).casefold() in _given_by_name(scene):
        return False
    if wanted.formula:
        return wanted in scene.product.band_ids
    return wanted.raster is None or any(wanted.same_as(band) for band in scene.product.band_ids)


def _with_stand_in(scene: Scene, to_add: Sequence[BandId]) -> dict[str, Addition]:
    """The user's additions by name. If one raster is wanted and one is left over, its file's name does not matter."""
    given = _given_by_name(scene)
    names = {_name_to_add(band).casefold() for band in to_add}
    missing = {band.raster for band in to_add if band.raster and band.raster.casefold() not in given}
    spare = [addition for name, addition in given.items() if name not in names]
    if (
        len(missing) == len(spare) == 1
        and isinstance(spare[0].request, RasterRequest)
        and not spare[0].request.is_named
    ):
        name = missing.pop()
        announce([f"{spare[0].request.source.name} stands for the model's raster {name}."])
        given[name.casefold()] = given.pop(spare[0].name.casefold())
    return given


def _require_rasters(to_add: Sequence[BandId], given: dict[str, Addition]) -> None:
    missing = list(dict.fromkeys(band.raster for band in to_add if band.raster and band.raster.casefold() not in given))
    if missing:
        options = " ".join(f"`add='{name}=FILE'`" for name in missing)
        raise InputError(f"The model was trained with {listing(missing)} added to its scene. Add the like: {options}.")


def _request_for(wanted: BandId, given: Addition | None) -> Request:
    """Whatever the user adds gets the model's spelling of its name."""
    formula = (wanted.formula or "").removeprefix(EACH_DATE)
    if given is None:
        return FormulaRequest(formula, wanted.name)
    if isinstance(given.request, FormulaRequest) and formula:
        require(
            given.ids[0].formula == formula,
            f"The model's {wanted.name} is {formula}, not {given.ids[0].formula}. Leave it out of `add=`: the "
            "model computes it by itself.",
        )
    return replace(given.request, name=_name_to_add(wanted))


def _each_date_notes(to_add: Sequence[BandId], scene: Scene) -> list[str]:
    names = [band.name for band in to_add if (band.formula or "").startswith(EACH_DATE)]
    if not names:
        return []
    return [
        f"The model learned {listing(names)} from each date of a composite, but here it is computed from the bands of "
        f"{scene.name}. If that is a composite too, make it with the same `add=`."
    ]


def _require_same_numbers(to_add: Sequence[BandId], scene: Scene, model: Model) -> None:
    for band in to_add:
        require(
            not (_BAND_NUMBER.search(band.formula or "") and numbers_differ(model.sensor_, scene.product.sensor)),
            f"The model's {band.name} is {band.formula}, in the band numbers of {model.sensor_}, which mean other "
            f"bands in {scene.product.sensor}. Train it again.",
        )


def _with_model_additions(bare: Scene, to_add: Sequence[BandId], given: dict[str, Addition]) -> Scene:
    """Rasters come first, and then the user's other additions, as the model's formulas may need either."""
    from rsclass.scenes.added.adding import with_added

    own = {
        _name_to_add(band).casefold(): _request_for(band, given.get(_name_to_add(band).casefold())) for band in to_add
    }
    others = [addition.request for name, addition in given.items() if name not in own]
    requests = [*others, *own.values()]
    scene = with_added(bare, [request for request in requests if isinstance(request, RasterRequest)])
    for request in requests:
        if isinstance(request, FormulaRequest):
            try:
                scene = with_added(scene, [request])
            except InputError as error:
                raise InputError(
                    f"The model's layer {request.name} cannot be computed here. {error} Give what it lacks with "
                    "`add=`, or train again."
                ) from error
    return scene


def _in_model_order(scene: Scene, wanted: Sequence[BandId], to_add: Sequence[BandId]) -> Scene:
    from rsclass.scenes.added.names import find_layer

    added = {band: layer for band in to_add if (layer := find_layer(scene, band.name))}
    require(
        len(added) == len(to_add),
        f"The model needs the layers {listing(band for band in to_add if band not in added)}, but what was added gives "
        f"{listing(layer.id for layer in scene.added_layers)}. Add a raster with the same bands as in training.",
    )
    bands = iter(scene.band_layers)
    return replace(scene, layers=tuple(added[band] if band in added else next(bands) for band in wanted))


def _sources_of(layer: Layer) -> set[str]:
    """The names of the additions that it is, or is made from."""
    return {_name_to_add(layer.id).casefold()}.union(*map(_sources_of, layer.inputs))


def _require_all_used(scene: Scene, given: dict[str, Addition]) -> None:
    used = {name for layer in scene.layers for name in _sources_of(layer) if layer.id.is_added}
    unused = [addition.name for name, addition in given.items() if name not in used]
    require(not unused, f"The model was not trained with {listing(unused)}. Leave that out of `add=`, or train again.")


def _check_raster_units(scene: Scene, model: Model) -> list[str]:
    """Refuse a date in DN for one in reflectance, and the reverse. Two kinds of reflectance give only a notice."""
    notes = []
    for layer, trained in zip(scene.layers, model.layer_units_ or ()):
        kinds = {units.partition(",")[0] for units in (trained, layer.units)}
        if layer.id.raster and len(kinds) > 1 and kinds <= {TOA, SURFACE, DIGITAL_NUMBERS}:
            mismatch = f"The model's {layer.id.raster} was in {trained}, but this one is in {layer.units}."
            require(DIGITAL_NUMBERS not in kinds, f"{mismatch} Train and classify with `reflectance=True`.")
            notes.append(f"{mismatch} The atmosphere will shift the classes.")
    return list(dict.fromkeys(notes))


def with_model_layers(scene: Scene, model: Model, *, same_units: bool) -> Scene:
    """The scene with the model's layers, in the model's order."""
    wanted = model.bands_
    if wanted is None:
        require_same_count(scene, model.n_features_in_)
        scene.require_complete()
        return scene
    to_add = [band for band in wanted if not _is_in_product(band, scene)]
    given = _with_stand_in(scene, to_add)
    _require_rasters(to_add, given)
    _require_same_numbers(to_add, scene, model)
    bare = with_model_bands(scene.without_additions(), [band for band in wanted if band not in to_add], model)
    bare = with_model_scaling(bare, model, same_units=same_units)
    if not (to_add or given):
        return bare
    matched = _in_model_order(_with_model_additions(bare, to_add, given), wanted, to_add)
    _require_all_used(matched, given)
    return matched


def layer_notes(scene: Scene, model: Model) -> list[str]:
    """Check the added layers of a scene that has the model's."""
    recomputed = [wanted for wanted, found in zip(model.bands_ or (), scene.bands) if wanted != found]
    return _check_raster_units(scene, model) + _each_date_notes(recomputed, scene)
