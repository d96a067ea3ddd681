"""Checksums of pixels, by which a model knows the scene that trained it."""

from __future__ import annotations

from typing import Any

import numpy as np

from rsclass.base.frozen import frozen
from rsclass.base.grid import Grid
from rsclass.base.packing import pack, unpack

_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)
_KNOWN_SPECTRA = 32


def checksums(pixels: np.ndarray) -> np.ndarray:
    """A 32-bit number for each of `(bands, pixels)` values, which their data type does not change."""
    mixed = np.zeros(pixels.shape[1], np.uint64)
    with np.errstate(over="ignore"):
        for band in pixels:
            mixed += band.astype(np.float32).view(np.uint32)
            mixed *= _MULTIPLIER
            mixed ^= mixed >> np.uint64(32)
    return mixed.astype(np.uint32)


@frozen(eq=False)
class Landmarks:
    """The checksums of a scene's pixels at some rows and columns of its grid.

    They lie on a regular lattice, and so say nothing about the plots, unless they are `on_plots`. Valid pixels that
    are few may outline the plots too. Then only `digest`, a checksum of them all, is kept.
    """

    grid: Grid
    rows: np.ndarray
    cols: np.ndarray
    checksums: np.ndarray
    on_plots: bool = False
    digest: str | None = None

    def to_json(self) -> dict[str, Any]:
        table = np.array([self.rows, self.cols, self.checksums], "<u4")
        return {
            "grid": self.grid.to_json(),
            "pixels": pack(table[:, :0] if self.on_plots else table),
            "digest": self.digest,
        }

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> Landmarks:
        rows, cols, sums = unpack(data["pixels"], "<u4").reshape(3, -1)
        return cls(Grid.from_json(data["grid"]), rows, cols, sums, digest=data["digest"])


@frozen(eq=False)
class KnownSpectra:
    """The checksums of a few training pixels that came as a plain array, from places that are not known."""

    checksums: np.ndarray

    @classmethod
    def of(cls, pixels: np.ndarray) -> KnownSpectra:
        picks = np.linspace(0, pixels.shape[1] - 1, _KNOWN_SPECTRA).astype(int)
        return cls(np.unique(checksums(pixels[:, picks])))


class LiveOrigin:
    """A training scene that is still open, and whose landmarks are read only when they are needed."""

    def landmarks(self) -> Landmarks | None:
        """None if the scene's files have changed or gone since the training."""
        raise NotImplementedError


Origin = LiveOrigin | Landmarks | KnownSpectra


def landmarks_of(origin: Origin | None) -> Landmarks | None:
    if isinstance(origin, LiveOrigin):
        return origin.landmarks()
    return origin if isinstance(origin, Landmarks) else None
