"""Three layers of a scene as red, green and blue."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from functools import partial

import numpy as np

from rsclass.base.bands import PERCENTILE_BAND
from rsclass.base.errors import require
from rsclass.base.frozen import frozen
from rsclass.base.window import View
from rsclass.scenes.band_choice import default_choice
from rsclass.scenes.scene import Scene
from rsclass.scenes.stored_band import StoredBand
from rsclass.tiling.mosaic import mosaic

_USUAL_ROLES = (("swir2", "nir", "red"), ("swir1", "nir", "red"), ("nir", "red", "green"), ("red", "green", "blue"))
_FALLBACK_PLACES = (1, 0.6, 0.2)
"""Of bands without roles, those this far along the list."""
_PERCENTILES = (2, 98)
_MOST_MEASURED = 200_000


def _named_bands(scene: Scene, rgb: str | Sequence[str | int]) -> Scene:
    is_three_digits = isinstance(rgb, str) and rgb.isdigit() and len(rgb) == 3
    named = scene.with_layers_named(list(rgb) if is_three_digits else rgb, repeats=True)
    require(len(named.layers) == 3, f"`rgb=` takes three bands, such as 7,4,3, not {len(named.layers)}.")
    return named


def _middle_percentiles(bands: Sequence[StoredBand]) -> dict[str | None, StoredBand]:
    """In a composite of percentiles, the band that stands for each role."""
    by_role = defaultdict(list)
    for band in bands:
        if found := PERCENTILE_BAND.fullmatch(band.id.name):
            by_role[found["band"]].append(band)
    return {role: own[len(own) // 2] for role, own in by_role.items()}


def composite(scene: Scene, rgb: str | Sequence[str | int] | None = None) -> Scene:
    """The scene's red, green and blue: by default TM 7-4-3, or the nearest that it has, or a photo's own."""
    if rgb is not None:
        return _named_bands(scene, rgb)
    bands = scene.stored_bands if scene.band_layers else default_choice(scene.product.bands)
    bands = [band for band in bands if not band.is_extra] or bands
    by_role = {band.id.role: band for band in bands} | _middle_percentiles(bands)
    for roles in _USUAL_ROLES:
        if set(roles) <= by_role.keys():
            return scene.with_bands([by_role[role] for role in roles])
    by_id = {band.id: band for band in bands}
    tagged = scene.product.rgb_bands
    if tagged and set(tagged) <= by_id.keys():
        return scene.with_bands([by_id[id] for id in tagged])
    last = len(bands) - 1
    return scene.with_bands([bands[round(last * place)] for place in _FALLBACK_PLACES])


def read_floats(scene: Scene, view: View) -> np.ndarray:
    """`(layers, rows, columns)` float32 values, with NaN where they are invalid."""
    values, valid = scene.read(view.window, step=view.step, rough=True)
    return np.where(valid, values, np.float32("nan")).astype(np.float32, copy=False)


def thumbnail(scene: Scene, step: int) -> np.ndarray:
    """`read_floats` for the whole scene."""
    return mosaic(scene, partial(read_floats, scene), scene.tiles(), step)


@frozen(eq=False)
class Stretch:
    """The values that are shown darkest and brightest, as `(layers, 1, 1)` arrays."""

    low: np.ndarray
    high: np.ndarray

    @classmethod
    def of(cls, scene: Scene, values: np.ndarray) -> Stretch:
        """Between the 2nd and the 98th percentile of a thumbnail of the scene."""
        known = values.reshape(len(values), -1).compress(np.isfinite(values[0]).ravel(), axis=1)
        require(known.size, scene.no_valid_pixel)
        measured = known[:, :: known.shape[1] // _MOST_MEASURED + 1]
        low, high = np.percentile(measured, _PERCENTILES, axis=1).astype(np.float32)[:, :, None, None]
        return cls(low, high)

    def apply(self, values: np.ndarray) -> np.ndarray:
        """Bytes from 1 to 255, and 0 for NaN."""
        spans = np.where(self.high > self.low, self.high - self.low, 1)
        scaled = (values - self.low) * (254 / spans)
        scaled.clip(0, 254, out=scaled)
        scaled += 1.5
        return np.fmax(scaled, 0, out=scaled).astype(np.uint8)
