"""The lazy map of a scene under a model."""

from __future__ import annotations

import copy
from collections.abc import Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING, Literal, Self

import numpy as np

from rsclass.base.errors import require
from rsclass.base.frozen import frozen
from rsclass.base.sources import PathLike
from rsclass.base.window import View, Window
from rsclass.io.arrays import LazyRaster
from rsclass.io.geotiff import Layout
from rsclass.io.raster_out import RasterOutput
from rsclass.kernels.evidence import as_float32
from rsclass.maps.base import ClassMap, TileToWrite
from rsclass.maps.provenance import Provenance
from rsclass.models import Model
from rsclass.models.confidence import Confidence
from rsclass.models.decision import Decision
from rsclass.scenes.layer import Pixels
from rsclass.scenes.scene import Scene

if TYPE_CHECKING:
    import xarray
    from dask.delayed import Delayed

    from rsclass.maps.fit import DeferredCheck
    from rsclass.scenes.kept_tiles import KeptTiles

Evidence = Literal["probabilities", "confidence"]
"""The rasters of floats that can be made beside the map."""

_BLOCK_VALUES = 2**19
"""Scores take eight bytes a class, so they are made for about so many values at a time."""
_LEAST_BLOCK_PIXELS = 4096
_UNSCORED_BLOCKS = 4
"""A loop that only assigns classes stores no scores, and is called for so many blocks at once."""
_FLOAT_BYTES = 4


@frozen(eq=False)
class _Prediction:
    """`(rows, columns)` codes, and `(bands, rows, columns)` float32 values with NaN for nodata."""

    codes: np.ndarray
    evidence: dict[Evidence, np.ndarray]


class PredictedMap(ClassMap):
    """What `classify` and `cluster` return: a `ClassMap` that can also give probabilities and confidence.

    Its `check` must pass before any pixel is predicted.
    """

    def __init__(self, scene: Scene, model: Model, decision: Decision, check: DeferredCheck | None = None) -> None:
        provenance = Provenance(
            legend=model.legend_,
            notes=tuple(model.notes_),
            footprint=model.footprint_,
            record_id=model.record_id_,
            files=(*scene.files, *model.files_),
            scene=scene,
            model=model,
        )
        super().__init__(
            name=scene.name, grid=scene.grid, blocks=scene.blocks, runner=scene.runner, provenance=provenance
        )
        self.decision = decision
        self._check = check
        self._kept: KeptTiles | None = None

    def reading_from(self, kept: KeptTiles) -> Self:
        """The same map, which need not read again the tiles that an earlier pass over its scene has kept."""
        changed = copy.copy(self)
        changed._kept = kept if kept.scene.reads_like(self.scene) else None
        return changed

    @property
    def scene(self) -> Scene:
        assert self.provenance.scene is not None
        return self.provenance.scene

    @property
    def model(self) -> Model:
        """The fitted model."""
        assert self.provenance.model is not None
        return self.provenance.model

    @property
    def notes(self) -> tuple[str, ...]:
        found_later = self._check.notes if self._check else []
        return tuple(dict.fromkeys([*self.provenance.notes, *found_later]))

    def tiles(self, extra_bytes: int = 0) -> list[Window]:
        is_quick = self.model.measures_distance and not self.decision.context  # a vote is slow
        return self.scene.tiles(extra_bytes, is_quick=is_quick)

    def lazy_inputs(self, window: Window) -> list[Delayed]:
        checks = self._check.pending if self._check else []
        return [*checks, *self.scene.lazy_inputs(window.grown(self.decision.margin))]

    def _band_names(self, kind: Evidence) -> list[str]:
        return self.legend.names if kind == "probabilities" else Confidence.names(self.model)

    def _blocks(self, window: Window, kinds: Sequence[Evidence]) -> Iterator[Window]:
        """Whole rows need no copy of the values. With a margin, squarer blocks repeat less work."""
        projected_bands = 0 if self.model.reduction_.mean is None else len(self.scene.layers)
        pixels = max(_LEAST_BLOCK_PIXELS, _BLOCK_VALUES // max(len(self.legend.codes), projected_bands))
        if not (kinds or projected_bands or self.decision.options):
            pixels *= _UNSCORED_BLOCKS
        if not self.decision.margin:
            return window.split(max(1, pixels // window.width), window.width)
        height = min(window.height, 256 if pixels > 2**15 else 128)
        return window.split(height, max(128, pixels // height))

    def _predict(
        self, pixels: Pixels, outer: Window, window: Window, kinds: Sequence[Evidence] = (), *, rounded: bool = False
    ) -> _Prediction:
        """Predict a window from the pixels of `outer`, which holds it and its margin."""
        codes = self._nodata(window.shape)
        evidence = {kind: np.empty((len(self._band_names(kind)), *window.shape), np.float32) for kind in kinds}
        for block in self._blocks(window, kinds):
            padded = block.grown(self.decision.margin).overlap(outer)
            target = block.slices_in(window)
            valid = pixels.valid[padded.slices_in(outer)]
            if not valid.any():
                for out in evidence.values():
                    out[target] = np.nan
                continue
            outcome = self.decision.decide(
                self.model,
                pixels.values[padded.slices_in(outer)],
                valid,
                probabilities="probabilities" in kinds,
                confidence="confidence" in kinds,
            )
            core = block.slices_in(padded)
            codes[target] = outcome.codes.reshape(padded.shape)[core]
            for kind, out in evidence.items():
                for found, band in zip(outcome.layer(kind), out, strict=True):
                    as_float32(found.reshape(padded.shape)[core], valid[core], band[target], rounded=rounded)
        return _Prediction(codes, evidence)

    def _predict_window(self, window: Window, kinds: Sequence[Evidence] = (), *, rounded: bool = False) -> _Prediction:
        outer = window.grown(self.decision.margin).overlap(self.grid.window)
        return self._predict((self._kept or self.scene).read(outer), outer, window, kinds, rounded=rounded)

    def _read(self, view: View) -> np.ndarray:
        if self.decision.margin or view.step == 1:
            return np.ascontiguousarray(view.thin(self._predict_window(view.window).codes))
        thinned = Window(0, 0, view.shape.width, view.shape.height)
        return self._predict(self.scene.read(view.window, step=view.step), thinned, thinned).codes

    def _read_evidence(self, kind: Evidence, window: Window) -> np.ndarray:
        return self._predict_window(window, [kind]).evidence[kind]

    def _evidence_array(self, kind: Evidence) -> xarray.DataArray:
        names = self._band_names(kind)
        raster = LazyRaster(
            grid=self.grid,
            tiles=self.tiles(_FLOAT_BYTES * len(names)),
            dtype=np.dtype(np.float32),
            read=partial(self._read_evidence, kind),
            lazy_inputs=self.lazy_inputs,
            bands=names,
        )
        return raster.to_xarray(kind, {"_FillValue": np.float32("nan")})

    def probabilities(self) -> xarray.DataArray:
        """A lazy `(band, y, x)` DataArray with a band for each class; for fuzzy k-means, the memberships.

        Examples
        --------
        >>> clusters = rsclass.cluster("scenes/olinda.tif", rsclass.FuzzyKMeans(3))
        >>> round(float(clusters.probabilities()[:, 0, 0].sum()), 6)
        1.0
        """
        return self._evidence_array("probabilities")

    def confidence(self) -> xarray.DataArray:
        """A lazy `(band, y, x)` DataArray of how sure each pixel's class is.

        Its bands are the winner's posterior, its margin over the runner-up and, for Gaussian methods, its typicality.
        """
        return self._evidence_array("confidence")

    def _tile_with_evidence(self, kinds: Sequence[Evidence], tile: Window) -> TileToWrite:
        prediction = self._predict_window(tile, kinds, rounded=True)  # tinier digits would double the file
        codes = prediction.codes
        arrays = [codes, *prediction.evidence.values()]
        return TileToWrite(arrays, self._count(codes), square_metres=self._measure(codes, tile))

    def _check_before_keeping(self) -> None:
        require(self.pixels_by_class.any(), self.scene.no_valid_pixel)

    def write(
        self,
        path: PathLike,
        *,
        overwrite: bool = False,
        cog: bool = False,
        probabilities: PathLike | None = None,
        confidence: PathLike | None = None,
    ) -> ClassMap:
        """Do what `ClassMap.write` does and, in the same pass, write the files of `probabilities` and `confidence`."""
        named: dict[Evidence, PathLike | None] = {"probabilities": probabilities, "confidence": confidence}
        paths = {kind: file for kind, file in named.items() if file is not None}
        others = [
            RasterOutput(file, Layout(np.float32, np.nan, self._band_names(kind))) for kind, file in paths.items()
        ]
        bands = sum(len(output.layout.descriptions) for output in others)
        job = partial(self._tile_with_evidence, list(paths))
        return self._write(path, job, self.tiles(_FLOAT_BYTES * bands), others=others, overwrite=overwrite, cog=cog)
