"""A scene: a frozen, picklable description of bands, and the one rule for which pixels are valid."""

from __future__ import annotations

import itertools
import json
import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from rsclass.base.bands import BandId
from rsclass.base.errors import InputError, listing, require
from rsclass.base.grid import Grid, Window, crs_name
from rsclass.io.arrays import lazy_array
from rsclass.io.raster import Handle, Source, opener
from rsclass.scenes.products.product import SCENE_TAG, Band, Product
from rsclass.tiling.runner import Runner

if TYPE_CHECKING:
    import xarray

_FLOAT_FILL = 3e38
"""Values this large are stand-ins for nodata, such as the least float32 or float64."""
_UNDECLARED_FILL = (0, -9999, -32768)
_CELL = 256
_CLOUDY_PERCENT = 1


def _holds(dtype: np.dtype, value: float) -> bool:
    if dtype.kind == "f":
        return abs(value) < _FLOAT_FILL
    return math.isfinite(value) and value == int(value) and np.iinfo(dtype).min <= value <= np.iinfo(dtype).max


def _flagged(quality: np.ndarray, patterns: tuple[int, ...]) -> np.ndarray:
    quality = quality.astype(np.uint16, copy=False)
    flagged = quality & sum(p for p in patterns if p.bit_count() == 1) != 0
    for pattern in (p for p in patterns if p.bit_count() > 1):
        flagged |= quality & pattern == pattern
    return flagged


def touched(tile: Window, positions: np.ndarray, blocks: tuple[int, int]) -> Iterator[tuple[Window, Any, np.ndarray]]:
    """Small windows that cover some flat positions in a tile, each with which of them it has, and where."""
    if len(positions) > tile.width * tile.height // 50:
        yield tile, slice(None), positions
        return
    rows, cols = np.divmod(positions, tile.width)
    cells = cols // max(_CELL, blocks[1])
    used = np.bincount(cells) > 0
    groups = np.cumsum(~used)[cells]  # neighbouring cells are read together
    for group in np.unique(groups):
        chosen = np.flatnonzero(groups == group)
        box = Window.around(rows[chosen], cols[chosen])
        yield (box.moved(tile.col, tile.row), chosen, (rows[chosen] - box.row) * box.width + cols[chosen] - box.col)


@dataclass(frozen=True)
class Scene:
    """Chosen bands of a product, over `extent`. Make one with `open_scene`.

    Each of `keep` gives, for a window on the product's grid, the pixels that a clip or a mask lets through.
    """

    product: Product
    chosen: tuple[int, ...]
    extent: Window
    guess_fill: bool = True
    mask_clouds: bool = True
    keep: tuple[Callable[[Window], np.ndarray], ...] = ()
    runner: Runner = field(default_factory=Runner)
    bands_were_named: bool = False

    def __repr__(self) -> str:
        grid = self.grid
        return f"<Scene {self.name}: {grid.width} × {grid.height}, {crs_name(grid.crs)}, bands {listing(self.bands)}>"

    @property
    def name(self) -> str:
        return self.product.name

    @property
    def files(self) -> tuple[str, ...]:
        return self.product.files

    @property
    def grid(self) -> Grid:
        whole = self.product.grid
        return whole if self.extent == whole.window else whole.cut(self.extent)

    @property
    def stored(self) -> list[Band]:
        return [self.product.bands[i] for i in self.chosen]

    @property
    def bands(self) -> tuple[BandId, ...]:
        return tuple(band.id for band in self.stored)

    @property
    def scaled(self) -> bool:
        return any((band.gain, band.offset) != (1, 0) for band in self.stored)

    @property
    def dtype(self) -> np.dtype:
        return np.dtype(np.float32) if self.scaled else np.result_type(*(band.dtype for band in self.stored))

    def reads_like(self, other: Scene) -> bool:
        """Whether both give the same values at the same pixels, however their work is run."""
        same_part = self.extent == other.extent and self.keep == other.keep
        same_masking = self.guess_fill == other.guess_fill and self.mask_clouds == other.mask_clouds
        return self.stored == other.stored and same_part and same_masking

    def with_bands(self, chosen: Any) -> Scene:
        return replace(self, chosen=tuple(chosen))

    def with_nodata(self, nodata: float | str | None) -> Scene:
        """Take this value as nodata too; with "none", no longer guess undeclared fill."""
        if nodata is None:
            return self
        if str(nodata).strip().lower() == "none":
            return replace(self, guess_fill=False)
        try:
            value = float(nodata)
        except ValueError:
            raise InputError(f"`nodata=` takes a number or none, not '{nodata}'.") from None
        bands = tuple(replace(band, nodata=(*band.nodata, value)) for band in self.product.bands)
        return replace(self, product=replace(self.product, bands=bands))

    def require_complete(self) -> None:
        """Refuse to go on quietly with fewer bands than the product should have."""
        require(
            self.bands_were_named or not self.product.absent,
            f"{self.name} lacks the file of band {listing(self.product.absent)}. "
            "Fetch it, or choose others with `bands=`.",
        )
        self.require_cloud_mask()

    def require_cloud_mask(self) -> None:
        """Refuse to map cloud as land cover because the QA band of a cloudy product is missing."""
        missing = self.product.missing_quality
        if missing and self.mask_clouds and missing.cloud_percent >= _CLOUDY_PERCENT:
            raise InputError(
                f"{self.name} is {missing.cloud_percent:g}% cloud, by its metadata, but lacks the QA band that masks "
                f"it. Fetch {missing.file}, or add `keep_clouds=True`."
            )

    def tiles(self, extra_bytes: int = 0) -> list[Window]:
        """Tiles for a job that needs `extra_bytes` a pixel beside the bands."""
        pixel_bytes = len(self.chosen) * self.dtype.itemsize + 2 + extra_bytes
        return self.runner.tiles(self.grid, self.product.blocks, pixel_bytes)

    def read(self, window: Window | None = None) -> tuple[np.ndarray, np.ndarray]:
        """`(bands, rows, columns)` values, and where all of them are valid."""
        with opener() as opened:
            return self._read(window or self.grid.window, opened)

    def read_each(self, windows: Iterable[Window]) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """`read` for several windows, opening the files once."""
        with opener() as opened:
            for window in windows:
                yield self._read(window, opened)

    def _read(self, window: Window, opened: Callable[[Source], Handle]) -> tuple[np.ndarray, np.ndarray]:
        window = window.moved(self.extent.col, self.extent.row)
        bands, valid = self.stored, np.ones(window.shape, bool)
        values = np.empty((len(bands), *window.shape), np.result_type(*(band.dtype for band in bands)))
        for keep in self.keep:
            valid &= keep(window)
        if self.keep and not valid.any():
            return np.zeros(values.shape, self.dtype), valid
        done = 0
        for (source, _), group in itertools.groupby(bands, lambda band: (band.source, band.dtype)):
            parts, handle = list(group), opened(source)
            handle.read([band.index for band in parts], window, values[done : done + len(parts)])
            if parts[0].masked:
                valid &= handle.unmasked(parts[0].index, window)
            done += len(parts)
        self._drop_nodata(values, valid)
        if quality := self.product.quality:
            bits = opened(quality.source).read([1], window)[0]
            valid &= ~_flagged(bits, quality.fill + quality.cloud * self.mask_clouds)
        if self.scaled:
            raw, values = values, np.empty(values.shape, np.float32)
            for band, stored, out in zip(bands, raw, values):
                np.multiply(stored, np.float32(band.gain), out=out, dtype=np.float32)
                out += np.float32(band.offset)
        return values, valid

    def _drop_nodata(self, values: np.ndarray, valid: np.ndarray) -> None:
        bands = self.stored
        for band, layer in zip(bands, values):
            if values.dtype.kind == "f":
                bound = values.dtype.type(min(_FLOAT_FILL, float(np.finfo(values.dtype).max)))
                valid &= layer < bound
                valid &= layer > -bound
            for nodata in set(band.nodata):
                if _holds(np.dtype(band.dtype), nodata):
                    valid &= layer != np.dtype(band.dtype).type(nodata)
        if self.guess_fill and not any(band.nodata for band in bands):
            for fill in (value for value in _UNDECLARED_FILL if _holds(values.dtype, value)):
                filled = values[0] == fill
                if filled.any():
                    for layer in values[1:]:
                        filled &= layer == fill
                    valid &= ~filled

    def read_at(self, tile: Window, positions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """`(bands, pixels)` values and validity at flat positions in a tile, reading little else."""
        values, valid = (np.empty((len(self.chosen), len(positions)), self.dtype), np.empty(len(positions), bool))
        with opener() as opened:
            for window, chosen, at in touched(tile, positions, self.product.blocks):
                part, counts = self._read(window, opened)
                values[:, chosen], valid[chosen] = part.reshape(len(part), -1).take(at, axis=1), counts.take(at)
        return values, valid

    def clouds(self, window: Window) -> tuple[np.ndarray, np.ndarray]:
        """Where the QA band shows cloud, cirrus or shadow, and where it shows data at all."""
        quality = self.product.quality
        if quality is None:
            return np.zeros(window.shape, bool), np.ones(window.shape, bool)
        window = window.moved(self.extent.col, self.extent.row)
        with quality.source.open() as handle:
            bits = handle.read([1], window)[0]
        data = ~_flagged(bits, quality.fill) & (bits != 0)
        for keep in self.keep:
            data &= keep(window)
        return _flagged(bits, quality.cloud) & data, data

    def cloud_share(self) -> float | None:
        """The share of the scene's data that its QA band flags; None without such a band."""
        if self.product.quality is None:
            return None
        cloudy, data = np.sum(self.runner.collect(partial(_count_clouds, self), self.tiles(), "Clouds"), axis=0)
        return float(cloudy / data) if data else 0.0

    def storage(self) -> tuple[np.dtype, float | None]:
        """A type and a nodata value under which a copy has the same values and the same valid pixels."""
        bands, dtype = self.stored, self.dtype
        shared = [v for v in bands[0].nodata if all(v in band.nodata for band in bands) and _holds(dtype, v)]
        if dtype.kind != "f" and shared:
            return dtype, shared[-1]
        if dtype.kind != "f" and self.guess_fill and not any(band.nodata for band in bands):
            return dtype, None  # 0 in every band
        return np.result_type(dtype, np.float32), math.nan

    def read_filled(self, window: Window) -> np.ndarray:
        """Values as `storage` describes them."""
        (values, valid), (dtype, nodata) = self.read(window), self.storage()
        values = values.astype(dtype, copy=False)
        np.copyto(values, dtype.type(nodata or 0), where=~valid)
        return values

    @property
    def tags(self) -> dict[str, str]:
        """Metadata that lets a copy know its sensor and units."""
        return {SCENE_TAG: json.dumps({"sensor": self.product.sensor, "units": self.product.units})}

    def to_xarray(self) -> xarray.DataArray:
        """A lazy `(band, y, x)` DataArray. Invalid pixels are nodata in every band."""
        dtype, nodata = self.storage()
        attrs = self.tags | ({} if nodata is None else {"_FillValue": dtype.type(nodata)})
        names = [band.description for band in self.bands]
        return lazy_array(self.read_filled, self.tiles(), self.grid, dtype, names, attrs | {"long_name": tuple(names)})


def _count_clouds(scene: Scene, window: Window) -> list[int]:
    return [int(np.count_nonzero(mask)) for mask in scene.clouds(window)]


def no_valid_pixel(scene: Scene) -> str:
    return (
        f"{scene.name} has no valid pixel here: all is nodata, cloud or masked. "
        "Check `window=`, `mask=`, `nodata=` and `keep_clouds=True`."
    )
