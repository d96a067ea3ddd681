"""Adding layers to a scene."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace

from rsclass.base import limits
from rsclass.base.errors import announce, counted, require
from rsclass.scenes.added.addition import Addition, FormulaRequest, RasterRequest, Request
from rsclass.scenes.added.formulas import make_layer
from rsclass.scenes.added.rasters import coverage_notes, layers_of, warp_for
from rsclass.scenes.scene import Scene


def _extended(scene: Scene, addition: Addition) -> Scene:
    layers = addition.layers
    stacked = {band.name.casefold() for band in scene.product.band_ids if band.is_added}
    taken = {band.name.casefold() for band in scene.bands} | {earlier.name.casefold() for earlier in scene.additions}
    for name in (addition.name, *(layer.id.name for layer in layers)):
        require(
            name.casefold() not in taken & stacked,
            f"{scene.name} is a stack that holds {name} already. To use another, add it to the original scene.",
        )
        require(
            name.casefold() not in taken,
            f"{scene.name} already has a layer called {name}. Add it once, or give the new one another name, "
            "as in `add='NAME=...'`.",
        )
    count = len(scene.layers) + len(layers)
    require(count <= limits.BANDS, f"With {addition.name}, there are {count:,} layers; the limit is {limits.BANDS:,}.")
    return replace(scene, layers=(*scene.layers, *layers), additions=(*scene.additions, addition))


def _with_formula(scene: Scene, request: FormulaRequest) -> Scene:
    layer, description = make_layer(scene, request)
    if any(layer.id == own.id for own in scene.band_layers):  # a stack holds this very layer
        return scene
    addition = Addition(request=request, name=layer.id.name, layers=(layer,), description=description)
    return _extended(scene, addition)


def _with_raster(scene: Scene, request: RasterRequest) -> Scene:
    warp = warp_for(scene, request)
    layers = layers_of(warp, request.name)
    description = f"{counted(len(layers), 'band')} of {warp.other.name}, {warp.method}"
    addition = Addition(request=request, name=request.name, layers=tuple(layers), description=description, warp=warp)
    return _extended(scene, addition)


def with_added(scene: Scene, requests: Iterable[Request]) -> Scene:
    """The scene with these after its layers. Each formula may use those before it."""
    for request in requests:
        scene = _with_raster(scene, request) if isinstance(request, RasterRequest) else _with_formula(scene, request)
    return scene


def announce_coverage(scene: Scene, additions: Iterable[Addition]) -> None:
    for addition in additions:
        if addition.warp:
            announce(coverage_notes(addition.warp, scene))
