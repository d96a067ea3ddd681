"""The lazy map of a scene under a model."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from rsclass.base.errors import require
from rsclass.base.grid import Window
from rsclass.base.sources import PathLike
from rsclass.io.arrays import lazy_array
from rsclass.io.geotiff import Layout
from rsclass.maps.base import ClassMap
from rsclass.models import Model
from rsclass.models.confidence import Confidence
from rsclass.models.decision import Decision
from rsclass.scenes.scene import Scene, no_valid_pixel

if TYPE_CHECKING:
    import xarray

_BLOCK_VALUES = 2**19
LAYERS = ("probabilities", "confidence")


class PredictedMap(ClassMap):
    """What `classify` and `cluster` return. It can also give probabilities and confidence."""

    scene: Scene
    model: Model

    def __init__(self, scene: Scene, model: Model, decision: Decision) -> None:
        self.scene, self.model, self.decision, self.legend = scene, model, decision, model.legend_
        self.name, self.grid, self.runner, self.blocks = (scene.name, scene.grid, scene.runner, scene.product.blocks)
        self.files, self.notes = (*scene.files, *model.files_), model.notes_
        self.footprint = model.footprint_
        self.record_id = model.record_id_

    def tiles(self, extra_bytes: int = 0) -> list[Window]:
        return self.scene.tiles(extra_bytes)

    def _band_names(self, layer: str) -> list[str]:
        if layer == "probabilities":
            return self.legend.names
        return Confidence.names(self.model)

    def compute(self, window: Window, layers: tuple[str, ...] = ()) -> list[np.ndarray]:
        """The labels of a window, then each of `layers` as float32 with NaN for nodata."""
        codes, margin, wanted = self.legend.codes, self.decision.margin, dict.fromkeys(layers, True)
        outer = window.grown(margin).overlap(self.grid.window)
        values, valid = self.scene.read(outer)
        labels = np.full(window.shape, codes[-1])
        extras = [np.full((len(self._band_names(layer)), *window.shape), np.nan, np.float32) for layer in layers]
        # Scores take eight bytes a class, so they are made in blocks. Whole rows need no copy of the values.
        pixels = max(4096, _BLOCK_VALUES // max(len(codes), len(values) * (self.model.reduction_.matrix is not None)))
        shape = (max(1, pixels // window.width), window.width)
        if margin:
            shape = (height := min(window.height, 256 if pixels > 2**15 else 128), max(128, pixels // height))
        for block in window.split(*shape):
            padded = block.grown(margin).overlap(outer)
            counts = valid[padded.slices_in(outer)]
            if not counts.any():
                continue
            outcome = self.decision.decide(self.model, values[padded.slices_in(outer)], counts, **wanted)
            core, target = block.slices_in(padded), block.slices_in(window)
            labels[target] = outcome.codes.reshape(padded.shape)[core]
            for layer, extra in zip(layers, extras):
                np.copyto(
                    extra[target], outcome.layer(layer).reshape(-1, *padded.shape)[core], "same_kind", counts[core]
                )
        return [labels, *extras]

    def read(self, window: Window) -> np.ndarray:
        return self.compute(window)[0]

    def _read_layer(self, layer: str, window: Window) -> np.ndarray:
        return self.compute(window, (layer,))[1]

    def _lazy_layer(self, layer: str) -> xarray.DataArray:
        names, attrs = self._band_names(layer), {"_FillValue": np.float32("nan")}
        read = partial(self._read_layer, layer)
        return lazy_array(read, self.tiles(4 * len(names)), self.grid, np.float32, names, attrs).rename(layer)

    def probabilities(self) -> xarray.DataArray:
        """A lazy DataArray with a band for each class; for fuzzy k-means, the memberships."""
        return self._lazy_layer("probabilities")

    def confidence(self) -> xarray.DataArray:
        """The winner's posterior, its margin over the runner-up and, for Gaussian methods, its typicality."""
        return self._lazy_layer("confidence")

    def _layers_to_write(self, layers: tuple[str, ...], tile: Window) -> list[np.ndarray]:
        results = self.compute(tile, layers)
        for layer in results[1:]:  # steps of 1.2e-7: the digits of tinier values would double the file
            layer += 1
            layer -= 1
        return [*results, self.count(results[0])]

    def _take_counts(self, counts: list[np.ndarray]) -> None:
        super()._take_counts(counts)
        require(self.counts[:-1].any(), no_valid_pixel(self.scene))

    def write(
        self,
        path: PathLike,
        *,
        overwrite: bool = False,
        cog: bool = False,
        probabilities: PathLike | None = None,
        confidence: PathLike | None = None,
    ) -> ClassMap:
        """Write the map and, in the same pass, the files named by `probabilities` and `confidence`."""
        paths = {layer: file for layer, file in zip(LAYERS, (probabilities, confidence)) if file is not None}
        others: Any = [(file, Layout(np.float32, np.nan, self._band_names(layer))) for layer, file in paths.items()]
        tiles = self.tiles(sum(4 * len(layout.descriptions) for _, layout in others))
        return self._write(path, partial(self._layers_to_write, tuple(paths)), tiles, others, overwrite, cog)
