"""The layer that every other is made from: a band of a file or an array."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import field, replace
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from rsclass.base.bands import BandId, is_auxiliary
from rsclass.base.frozen import frozen
from rsclass.base.grid import Grid
from rsclass.base.rescale import pixel_side
from rsclass.base.units import STORED
from rsclass.base.window import Shape, Window
from rsclass.io.sources import Channel
from rsclass.scenes.fill import NEVER_DATA, SourceMask, UndeclaredFill
from rsclass.scenes.flags import Flags
from rsclass.scenes.layer import Layer, Mask, Pixels, Reading
from rsclass.scenes.quality import QualityBand
from rsclass.scenes.validity import drop_nodata

if TYPE_CHECKING:
    from dask.delayed import Delayed


class Scaling(NamedTuple):
    """value = stored × gain + offset."""

    gain: float = 1.0
    offset: float = 0.0

    @classmethod
    def of_counts(cls, quantification: float, shift: float) -> Scaling:
        """value = (stored + shift) / quantification."""
        return cls(1 / quantification, shift / quantification)

    def apply(self, stored: np.ndarray, out: np.ndarray) -> None:
        """An offset of a whole number of steps is added first, which is exact. Equal values then stay equal, whatever
        offset they were stored with.
        """
        steps = self.offset / self.gain
        if self.offset and abs(steps - round(steps)) < 1e-6:
            np.add(stored, np.float32(round(steps)), out=out, dtype=np.float32)
            np.multiply(out, np.float32(self.gain), out=out, dtype=np.float32)
            return
        np.multiply(stored, np.float32(self.gain), out=out, dtype=np.float32)
        if self.offset:
            out += np.float32(self.offset)


class Storage(NamedTuple):
    """Where a band's values are."""

    grid: Grid
    channel: Channel
    blocks: Shape


UNSCALED = Scaling()


@frozen(kw_only=True)
class StoredBand(Layer):
    """A channel, and what its product says about it.

    `scaling` leads to `units`. `to_reflectance` would lead to top-of-atmosphere reflectance instead. A band
    `is_bad` if its file says so. `coarser` is a copy with larger pixels that its product also has. One that `is_extra`
    is none of the sensor's, as a user's band of heights is.
    """

    id: BandId
    grid: Grid
    channel: Channel
    stored_blocks: Shape
    coarser: Storage | None = None
    units: str = STORED
    scaling: Scaling = UNSCALED
    to_reflectance: Scaling | None = None
    nodata: tuple[float, ...] = ()
    has_source_mask: bool = False
    is_bad: bool = False
    is_extra: bool = False
    quality: QualityBand | None = None
    may_guess_fill: bool = True
    fill_guess: UndeclaredFill | None = field(default=None, compare=False)
    """Set by `chosen_together`, as it depends on which other bands are read."""

    @property
    def dtype(self) -> np.dtype:
        return self.channel.dtype if self.scaling == UNSCALED else np.dtype(np.float32)

    @property
    def stored_bands(self) -> list[StoredBand]:
        return [self]

    @property
    def blocks(self) -> Shape:
        return self.stored_blocks

    @property
    def channels(self) -> list[Channel]:
        return [self.channel]

    @property
    def verbatim(self) -> Channel | None:
        return self.channel if self.scaling == UNSCALED else None

    @property
    def is_thermal(self) -> bool:
        return "thermal" in (self.id.role or "")

    @property
    def is_auxiliary(self) -> bool:
        flags_clouds = self.quality is not None and self.channel in self.quality.channels
        return flags_clouds or (is_auxiliary(self.id.name) and not self.id.is_added)

    @property
    def storage(self) -> Storage:
        return Storage(self.grid, self.channel, self.stored_blocks)

    @property
    def masks(self) -> list[Mask]:
        source_mask = SourceMask(self.channel.source) if self.has_source_mask else None
        return [mask for mask in (source_mask, self.fill_guess, self.quality) if mask is not None]

    def fill(self, reading: Reading, out: Pixels) -> None:
        values, valid = out
        stored = reading.channel(self.channel)
        drop_nodata(stored, self.nodata, valid)
        for mask in self.masks:
            reading.apply(mask, valid)
        if self.scaling == UNSCALED:
            values[...] = stored  # costs nothing where it was read into place
        else:
            self.scaling.apply(stored, values)

    def lazy_inputs(self, window: Window) -> list[Delayed]:
        of_masks = [chunk for mask in self.masks for chunk in mask.lazy_inputs(window)]
        corners = self.fill_guess.corners if self.fill_guess else []
        return [chunk for part in (window, *corners) for chunk in self.channel.lazy_inputs(part)] + of_masks

    def with_bands_changed(self, change: Callable[[StoredBand], StoredBand]) -> StoredBand:
        return change(self)

    def stored_for(self, grid: Grid) -> StoredBand:
        """The band from its coarser copy, if that is fine enough for this grid."""
        copy = self.coarser
        if copy is None or pixel_side(copy.grid) > pixel_side(grid):
            return self
        moved = replace(self, grid=copy.grid, channel=copy.channel, stored_blocks=copy.blocks, coarser=None)
        return moved.with_quality(self.quality)

    def as_quality(self, flags: Flags) -> QualityBand:
        name = self.id.text or f"band {self.channel.index}"
        return QualityBand(name=name, channels=(self.channel,), flags=flags, own_grid=self.grid, grid=self.grid)

    def with_quality(self, quality: QualityBand | None) -> StoredBand:
        return replace(self, quality=quality and quality.on(self.grid))

    def with_nodata(self, value: float) -> StoredBand:
        return replace(self, nodata=(*self.nodata, value), may_guess_fill=False, fill_guess=None)

    def without_fill_guess(self) -> StoredBand:
        return replace(self, may_guess_fill=False, fill_guess=None)

    def as_quantity(self) -> StoredBand:
        """For values such as heights, in which 0 is the sea and no fill. Only those that are never data are guessed."""
        guessed = NEVER_DATA if self.may_guess_fill and not self.nodata else ()
        return replace(self.without_fill_guess(), nodata=(*self.nodata, *guessed))

    def with_clouds_kept(self) -> StoredBand:
        return replace(self, quality=self.quality and replace(self.quality, masks_clouds=False))


def chosen_together(bands: Sequence[StoredBand]) -> tuple[StoredBand, ...]:
    """Bands of one product, to be read as a scene. A usual fill value in all of the sensor's is fill."""
    sensed = [band for band in bands if not band.is_extra] or bands
    guess = None
    if all(band.may_guess_fill for band in sensed):
        nodata = {value for band in sensed for value in band.nodata}
        guess = UndeclaredFill.among((band.channel for band in sensed), bands[0].grid.shape, nodata)
    return tuple(replace(band, fill_guess=guess) for band in bands)
