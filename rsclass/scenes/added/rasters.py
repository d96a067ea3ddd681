"""Another raster or product, as layers of a scene."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from rsclass.base.bands import BandId
from rsclass.base.errors import require
from rsclass.scenes.added.addition import RasterRequest
from rsclass.scenes.added.names import word_for
from rsclass.scenes.added.warp import Warp, Warped
from rsclass.scenes.band_choice import default_choice
from rsclass.scenes.choices import Choices
from rsclass.scenes.opening import with_choices
from rsclass.scenes.products.given import Given
from rsclass.scenes.products.product import Product
from rsclass.scenes.products.recognition import recognised
from rsclass.scenes.scene import Scene
from rsclass.scenes.stored_band import StoredBand

_COVER_SIDE = 100


def _bands_to_add(other: Product, scene: Scene, is_same_kind: bool) -> Sequence[StoredBand]:
    """The like of the bands that were chosen for the scene, if it has them all."""
    chosen = [layer.id for layer in scene.band_layers]
    is_usual = chosen == [band.id for band in default_choice(scene.product.bands)]
    have_meaning = is_same_kind or all(band.role for band in chosen)
    alike = [next((band for band in other.bands if id.same_as(band.id)), None) for id in chosen]
    found = [band for band in alike if band]
    if chosen and not is_usual and have_meaning and len(found) == len(chosen):
        return found
    return default_choice(other.bands)


def _opened_beside(scene: Scene, described: Product) -> Scene:
    """Open a raster with those of the scene's options that suit it."""
    choices = scene.choices
    is_same_kind = described.kind == choices.kind and len(described.bands) > 1
    given = replace(choices.given, cloud_buffer=None) if is_same_kind else Given()
    product = recognised(described, given, keep_clouds=choices.keep_clouds)
    if product.quality:
        product = Given(cloud_buffer=choices.given.cloud_buffer).mask_clouds(product)
    if len(product.bands) == 1:
        product = product.with_bands_changed(StoredBand.as_quantity)
    is_convertible = is_same_kind or any(band.to_reflectance for band in product.bands)
    own_choices = Choices(
        nodata=choices.nodata if is_same_kind else (),
        keep_clouds=choices.keep_clouds,
        reflectance=choices.reflectance and is_convertible,
    )
    return with_choices(Scene.of(product, _bands_to_add(product, scene, is_same_kind)), own_choices)


def warp_for(scene: Scene, request: RasterRequest) -> Warp:
    source = request.source
    other = source if isinstance(source, Scene) else _opened_beside(scene, source)
    other.require_complete()
    return Warp.onto(scene.product.grid, other)


def layers_of(warp: Warp, raster: str) -> list[Warped]:
    """A single layer has the raster's name, and several have names such as nir_august."""
    originals = warp.other.layers
    layers = []
    for position, original in enumerate(originals):
        name = raster if len(originals) == 1 else f"{word_for(original.id)}_{raster}"
        layers.append(Warped.of(warp, position, BandId(name, raster=raster)))
    return layers


def coverage_notes(warp: Warp, scene: Scene) -> list[str]:
    """Refuse a raster that misses the part of the scene in use, and say so if it covers only some of that."""
    grid = warp.target.cut(scene.extent)
    name = warp.other.name
    require(
        not grid.reach(warp.source).is_empty,
        f"{name} does not overlap this part of the scene: it covers {warp.source.extent}, and the part {grid.extent}.",
    )
    middles = (np.arange(_COVER_SIDE) + 0.5) / _COVER_SIDE
    ground = grid.to_map(*np.meshgrid(np.floor(middles * grid.width) + 0.5, np.floor(middles * grid.height) + 0.5))
    share = warp.source.pixels_at(*ground, grid.crs).inside.mean()
    if share == 1:
        return []
    return [
        f"{name} covers {min(share, 0.99):.0%} of the scene's extent, and the rest is nodata. "
        "To join the tiles of a raster first, use `composite()`."
    ]
