"""A raster file as a source of pixels."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
from rasterio.io import DatasetReader
from rasterio.windows import Window as GdalWindow

from rsclass.base.errors import UnreadableError
from rsclass.base.frozen import frozen
from rsclass.base.window import View, Window
from rsclass.io.long_strips import DamagedStripError, LongStrips, StripFinder
from rsclass.io.raster import GDAL_ERRORS, has_own_mask, is_address, open_dataset, shown_name

if TYPE_CHECKING:
    from dask.delayed import Delayed

_GdalRead = Callable[..., np.ndarray]
"""A dataset's `read` or `read_masks`, with the bands already given."""


@frozen
class RasterFile:
    """`alpha` is the index of the band that masks the others, if one does."""

    path: str
    driver: str
    alpha: int | None = None
    strips: StripFinder = field(default_factory=StripFinder, compare=False, repr=False)

    @contextlib.contextmanager
    def open(self) -> Iterator[FileHandle]:
        # Parsing the CRS is most of the cost of opening a GeoTIFF, and reading has no use for it.
        options = {"driver": "GTiff", "georef_sources": "NONE"} if self.driver == "GTiff" else {}
        with open_dataset(self.path, **options) as dataset:
            yield FileHandle(dataset, self.path, self.alpha, self.strips.find(dataset, self.path))

    def lazy_inputs(self, indexes: Sequence[int], window: Window) -> list[Delayed]:
        return []


def _read_rows_singly(read: _GdalRead, view: View, out: np.ndarray, numbers: Iterable[int]) -> None:
    window = view.window
    for number in numbers:
        row = Window(window.col, window.row + number * view.step, window.width, 1)
        out[:, number] = read(window=GdalWindow(*row))[:, 0, :: view.step]


def _read_every_nth_row(read: _GdalRead, view: View, out: np.ndarray) -> None:
    """Read the view's rows alone, so that GDAL neither touches the others nor turns to an overview.

    Asked to shrink a window, GDAL takes the middle row of each group. The first and the last row of a view may have no
    room for a group around them, so they are read singly.
    """
    window = view.window
    last = view.shape.height - 1
    _read_rows_singly(read, view, out, {0, last})
    between = last - 1
    if between > 0:
        groups = Window(window.col, window.row + view.step - view.step // 2, window.width, between * view.step)
        rows = read(window=GdalWindow(*groups), out_shape=(len(out), between, window.width))
        out[:, 1:last] = rows[:, :, :: view.step]


@dataclass
class FileHandle:
    dataset: DatasetReader
    path: str
    alpha: int | None = None
    strips: LongStrips | None = None

    def read(self, indexes: Sequence[int], view: View, out: np.ndarray) -> None:
        if self.strips and not self._has_overview_for(view):
            with self._reporting_damage(view.window):
                self.strips.read(indexes, view, out)
        else:
            self._fill(partial(self.dataset.read, list(indexes)), view, out)

    def unmasked(self, index: int, view: View) -> np.ndarray:
        dataset = self.dataset
        shown = np.ones(view.shape, bool)
        if self.alpha:
            opacity = np.empty((1, *view.shape), dataset.dtypes[self.alpha - 1])
            self.read([self.alpha], view, opacity)
            shown &= opacity[0] != 0
        if has_own_mask(dataset):
            mask = np.empty((1, *view.shape), np.uint8)
            self._fill(partial(dataset.read_masks, [index]), view, mask)
            shown &= mask[0] != 0
        return shown

    def _has_overview_for(self, view: View) -> bool:
        return view.rough and any(factor <= view.step for factor in self.dataset.overviews(1))

    def _fill(self, read: _GdalRead, view: View, out: np.ndarray) -> None:
        window = view.window
        with self._reporting_damage(window):
            if view.step == 1 or self._has_overview_for(view):
                read(window=GdalWindow(*window), out=out)
            elif self.dataset.driver == "VRT":  # it may average the rows that it is asked to shrink
                _read_rows_singly(read, view, out, range(view.shape.height))
            else:
                _read_every_nth_row(read, view, out)

    @contextlib.contextmanager
    def _reporting_damage(self, window: Window) -> Iterator[None]:
        try:
            yield
        except (*GDAL_ERRORS, DamagedStripError) as error:
            cause = "the file is truncated or damaged"
            if is_address(self.path):
                cause = "the server failed or the file changed"
            raise UnreadableError(
                f"Cannot read rows {window.row}-{window.bottom - 1} of {shown_name(self.path)}: {cause}. "
                "Fetch it again."
            ) from error
