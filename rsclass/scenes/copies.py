"""A scene as one array, in a file or in xarray, that has the same values and the same valid pixels."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

import numpy as np

from rsclass.base.frozen import frozen
from rsclass.base.window import Window
from rsclass.io.arrays import LazyRaster
from rsclass.scenes.products.product import SCENE_TAG, LayerTag, SceneTag
from rsclass.scenes.validity import can_hold

if TYPE_CHECKING:
    import xarray

    from rsclass.scenes.scene import Scene


@frozen
class SceneCopy:
    """Invalid pixels become `nodata`. Where that is None, they become 0 in every band, which reads as fill."""

    scene: Scene
    dtype: np.dtype
    nodata: float | None

    @classmethod
    def of(cls, scene: Scene) -> SceneCopy:
        """Keep whole numbers where a value is free to mean nodata, and otherwise turn to floats and NaN."""
        dtype = scene.dtype
        bands = scene.stored_bands
        if dtype.kind != "f":
            shared = [value for value in bands[0].nodata if all(value in band.nodata for band in bands)]
            usable = [value for value in shared if can_hold(dtype, value)]
            if usable:
                return cls(scene, dtype, usable[-1])
            if all(not band.is_extra and band.fill_guess and 0 in band.fill_guess.certain for band in bands):
                return cls(scene, dtype, None)
        return cls(scene, np.result_type(dtype, np.float32), math.nan)

    @property
    def descriptions(self) -> list[str]:
        return [band.description for band in self.scene.bands]

    @property
    def tags(self) -> dict[str, str]:
        product = self.scene.product
        layers = tuple(
            LayerTag(layer.id.description, layer.units, layer.id.formula, layer.id.raster)
            for layer in self.scene.layers
            if layer.id.is_added or layer.units != product.units
        )
        return {SCENE_TAG: SceneTag(product.sensor, product.units, layers).to_text()}

    def read(self, window: Window) -> np.ndarray:
        values, valid = self.scene.read(window)
        values = values.astype(self.dtype, copy=False)
        np.copyto(values, self.dtype.type(self.nodata or 0), where=~valid)
        return values

    def to_xarray(self) -> xarray.DataArray:
        attrs: dict[str, object] = dict(self.tags)
        if self.nodata is not None:
            attrs["_FillValue"] = self.dtype.type(self.nodata)
        attrs["long_name"] = tuple(self.descriptions)
        raster = LazyRaster(
            grid=self.scene.grid,
            tiles=self.scene.tiles(),
            dtype=self.dtype,
            read=self.read,
            lazy_inputs=self.scene.lazy_inputs,
            bands=self.descriptions,
        )
        return raster.to_xarray("rsclass", attrs)
