"""Models that learned stored values, on scenes whose tags or conventions scale them."""

from dataclasses import replace

import numpy as np

from rsclass.base.errors import require
from rsclass.base.units import STORED
from rsclass.models import Model
from rsclass.scenes.products.product import Basis
from rsclass.scenes.scene import Scene
from rsclass.scenes.stored_band import UNSCALED, StoredBand


def _is_scaled(band: StoredBand) -> bool:
    return band.scaling != UNSCALED and not band.is_extra


def _as_stored(band: StoredBand) -> StoredBand:
    return replace(band, scaling=UNSCALED, units=STORED) if _is_scaled(band) else band


def with_model_scaling(scene: Scene, model: Model, *, same_units: bool) -> Scene:
    """The scene without its scale and offset, if the model learned stored values and the user vouches for these.

    Such a model does not say which offset its own scene had, so stored values are not taken unasked. One that learned
    fractions, where the scene stores whole numbers, learned scaled values.
    """
    scaled = [band for band in scene.stored_bands if _is_scaled(band)]
    if model.units_ != STORED or not scaled or scene.product.scaling_basis is Basis.GIVEN:
        return scene
    learned_fractions = np.dtype(model.dtype_).kind == "f"
    if learned_fractions and all(band.channel.dtype.kind != "f" for band in scaled):
        return scene
    gain, offset = scaled[0].scaling
    require(
        same_units,
        f"The model was trained on values as they were stored, but {scene.name} has a scale of {gain:g} and an "
        f"offset of {offset:g}. Train it again, or add `same_units=True` if its own scene was stored in the same way.",
    )
    scene = scene.with_bands_changed(_as_stored)
    return replace(scene, product=replace(scene.product, units=STORED))
