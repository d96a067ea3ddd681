"""A layer is one plane of a scene. Several are read together, so that what they share is read once."""

from __future__ import annotations

import itertools
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple, Protocol

import numpy as np

from rsclass.base.bands import BandId
from rsclass.base.grid import Grid
from rsclass.base.window import Shape, View, Window
from rsclass.io.chunks import computed
from rsclass.io.sources import Channel, Handles

if TYPE_CHECKING:
    from dask.delayed import Delayed

    from rsclass.scenes.stored_band import StoredBand


class Pixels(NamedTuple):
    """Values, and which pixels are valid. The values of the others mean nothing."""

    values: np.ndarray
    valid: np.ndarray

    def at(self, positions: np.ndarray) -> Pixels:
        """`(layers, pixels)` values at flat positions of `(layers, rows, columns)` ones."""
        return Pixels(self.values.reshape(len(self.values), -1).take(positions, axis=1), self.valid.take(positions))


class _Read(NamedTuple):
    view: View
    pixels: Pixels


class Mask(Protocol):
    """A reason for pixels to be invalid that is not in a layer's own values, such as cloud or a clip."""

    def lets_through(self, reading: Reading) -> np.ndarray: ...

    def lazy_inputs(self, window: Window) -> list[Delayed]: ...


class Layer(ABC):
    """Values on a grid, with their own identity, units and validity. It is a frozen, picklable description.

    A layer is either a `StoredBand`, or made from the layers in `inputs`. One of the second kind takes their pixels
    from `Reading.layer` when it is asked to `fill`, as `Resampled` does.
    """

    id: BandId
    units: str
    grid: Grid

    @property
    @abstractmethod
    def dtype(self) -> np.dtype: ...

    @abstractmethod
    def fill(self, reading: Reading, out: Pixels) -> None:
        """Write the values of `reading.view`, which lies on the grid, and clear `out.valid` where there are none."""

    @abstractmethod
    def with_bands_changed(self, change: Callable[[StoredBand], StoredBand]) -> Layer:
        """The same layer, made from changed bands."""

    @property
    def inputs(self) -> Sequence[Layer]:
        return ()

    @property
    def margin(self) -> int:
        """How many pixels beyond a window it reads of its inputs."""
        return 0

    @property
    def stored_bands(self) -> list[StoredBand]:
        """The bands that it is made from in the end."""
        return [band for layer in self.inputs for band in layer.stored_bands]

    @property
    def blocks(self) -> Shape:
        """The shape of the parts in which its file is stored."""
        return self.inputs[0].blocks

    @property
    def channels(self) -> list[Channel]:
        """The stored values that it needs of the very view that is being read, so that they can be fetched at once."""
        alike = [layer for layer in self.inputs if layer.grid == self.grid and not self.margin]
        return [channel for layer in alike for channel in layer.channels]

    @property
    def verbatim(self) -> Channel | None:
        """The channel whose values it has unchanged, if any. Those are read straight into place."""
        return None

    def lazy_inputs(self, window: Window) -> list[Delayed]:
        """The chunks that dask must compute before this window can be read."""
        return [chunk for layer in self.inputs for chunk in layer.lazy_inputs(window.grown(self.margin))]

    def read(self, window: Window | None = None, step: int = 1) -> Pixels:
        """`(rows, columns)` values of every `step`-th pixel of any window. Those off the grid are invalid."""
        view = View(window or self.grid.window, step)
        with computed(self.lazy_inputs(view.window)), Handles() as handles:
            return Reading(view, handles).layer(self)


class Reading:
    """One view of one grid, while it is being read. It keeps the channels and masks that layers ask for."""

    def __init__(self, view: View, handles: Handles) -> None:
        self.view = view
        self.handles = handles
        self._channels: dict[Channel, np.ndarray] = {}
        self._others: dict[View, Reading] = {}
        self._masks: dict[Mask, np.ndarray] = {}
        self._applied: dict[Mask, np.ndarray] = {}
        self._shared: dict[Hashable, list[_Read]] = {}

    def of(self, view: View) -> Reading:
        """The reading of another view, or of another grid's, through the same open files."""
        if view == self.view:
            return self
        if view not in self._others:
            self._others[view] = Reading(view, self.handles)
            self._others[view]._shared = self._shared
        return self._others[view]

    def exact(self) -> Reading:
        """The same view without overviews, for values that must not be averaged."""
        return self.of(replace(self.view, rough=False))

    def channel(self, channel: Channel) -> np.ndarray:
        """`(rows, columns)` values as they are stored."""
        self._fetch([channel])
        return self._channels[channel]

    def mask(self, mask: Mask) -> np.ndarray:
        if mask not in self._masks:
            self._masks[mask] = mask.lets_through(self)
        return self._masks[mask]

    def shared(self, key: Hashable, read: Callable[[Reading], Pixels]) -> Pixels:
        """Pixels that are read once, for several layers to take theirs from. Those of a wider view serve too."""
        earlier = self._shared.setdefault(key, [])
        window = self.view.window
        for view, pixels in earlier:
            if view == self.view:
                return pixels
            if view.step == 1 and view.window.contains(window):
                return Pixels(*(self.view.thin(array[window.slices_in(view.window)]) for array in pixels))
        earlier.append(_Read(self.view, read(self)))
        return earlier[-1].pixels

    def apply(self, mask: Mask, valid: np.ndarray) -> None:
        """Clear `valid` where the mask says so. Layers share both, so doing it once is enough."""
        if self._applied.get(mask) is not valid:
            valid &= self.mask(mask)
            self._applied[mask] = valid

    def layer(self, layer: Layer) -> Pixels:
        """`(rows, columns)` values. The view may overhang the layer's grid."""
        (values,), valid = self.stack([layer], layer.grid.window)
        return Pixels(values, valid)

    def stack(self, layers: Sequence[Layer], bounds: Window, masks: Sequence[Mask] = ()) -> Pixels:
        """`(layers, rows, columns)` values, valid within `bounds` where every layer is and `masks` allow."""
        inside = self.view.within(bounds)
        if inside == self.view and not inside.window.is_empty:
            return self._stack(layers, masks)
        pixels = no_pixels(layers, self.view.shape)
        if not inside.window.is_empty:
            part = self.of(inside)._stack(layers, masks)
            pixels.values[inside.slices_in(self.view)] = part.values
            pixels.valid[inside.slices_in(self.view)] = part.valid
        return pixels

    def _stack(self, layers: Sequence[Layer], masks: Sequence[Mask]) -> Pixels:
        valid = np.ones(self.view.shape, bool)
        for mask in masks:
            valid &= self.mask(mask)
        if masks and not valid.any():
            return no_pixels(layers, self.view.shape)
        values = np.empty((len(layers), *self.view.shape), common_dtype(layers))
        self._fetch_into_place(layers, values)
        self._fetch(channel for layer in layers for channel in layer.channels)
        widest_first = sorted(range(len(layers)), key=lambda position: -layers[position].margin)
        for position in widest_first:
            layers[position].fill(self, Pixels(values[position], valid))
        return Pixels(values, valid)

    def _fetch_into_place(self, layers: Sequence[Layer], values: np.ndarray) -> None:
        """Spare a copy of the layers that need no conversion, which are those of most scenes."""
        channels = [layer.verbatim for layer in layers]
        start = 0
        for source, group in itertools.groupby(channels, lambda channel: channel and channel.source):
            run = list(group)
            fitting = [channel for channel in run if channel and channel.dtype == values.dtype]
            if source and fitting == run and not self._channels.keys() & fitting:
                self._read(fitting, values[start : start + len(run)])
            start += len(run)

    def _fetch(self, channels: Iterable[Channel]) -> None:
        """Read the channels that are not yet at hand, with one call for those of one file."""
        missing = [channel for channel in dict.fromkeys(channels) if channel not in self._channels]
        for (_, dtype), group in itertools.groupby(missing, lambda channel: (channel.source, channel.dtype)):
            run = list(group)
            self._read(run, np.empty((len(run), *self.view.shape), dtype))

    def _read(self, channels: list[Channel], out: np.ndarray) -> None:
        self.handles[channels[0].source].read([channel.index for channel in channels], self.view, out)
        self._channels.update(zip(channels, out))


def common_dtype(layers: Sequence[Layer]) -> np.dtype:
    return np.result_type(*{layer.dtype for layer in layers})


def no_pixels(layers: Sequence[Layer], shape: Shape) -> Pixels:
    return Pixels(np.zeros((len(layers), *shape), common_dtype(layers)), np.zeros(shape, bool))
