"""What `fit` and `predict` take, and the checks of it.

Some messages hold a phrase in scikit-learn's words, by which its tools and its users know the fault.
"""

from __future__ import annotations

import os
import sys
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Protocol, TypeAlias, runtime_checkable

import numpy as np

from rsclass.base import limits
from rsclass.base.errors import InputError, require

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

    from rsclass.base.footprint import Footprint
    from rsclass.base.grid import Grid
    from rsclass.base.landmarks import Origin
    from rsclass.base.legend import Legend
    from rsclass.scenes.scene import Scene

_MOST_NAMES_LISTED = 5


@runtime_checkable
class ScenePixels(Protocol):
    """Pixels that know where they come from: `Samples` or `DrawnPixels`."""

    @property
    def X(self) -> np.ndarray:
        """`(pixels, bands)` values."""

    @property
    def scene(self) -> Scene:
        """The scene that they were read from."""

    @property
    def workers(self) -> int | None:
        """How many cores may work on them, or None for all."""

    @property
    def origin(self) -> Origin:
        """How to recognise the scene later."""

    @property
    def footprint(self) -> Footprint | None:
        """Where they lie, if they have labels."""

    @property
    def files(self) -> tuple[str, ...]:
        """The files that they were read from."""


@runtime_checkable
class LabelledPixels(ScenePixels, Protocol):
    """Pixels that also know their classes: `Samples`."""

    @property
    def legend(self) -> Legend:
        """The classes."""

    @property
    def index(self) -> np.ndarray:
        """Each pixel's position in the legend."""

    @property
    def labelled_counts(self) -> np.ndarray:
        """The pixels of each class, with those that were not drawn."""

    def drawn(self, most: int) -> np.ndarray | None:
        """Which pixels a method that takes `most` learns from, or None for all."""


PixelSource: TypeAlias = "ArrayLike | ScenePixels"


@runtime_checkable
class _OnGrid(Protocol):
    """A scene or a map."""

    @property
    def grid(self) -> Grid: ...


@runtime_checkable
class _Table(Protocol):
    """A DataFrame of any package."""

    @property
    def columns(self) -> Iterable[object]: ...


class _NotNumbersError(InputError, TypeError):
    """An array holds objects that are no numbers."""


def sklearn_in_use() -> bool:
    """Whether the caller has imported scikit-learn, and so may be looking for its errors and warnings."""
    return sys.modules.get("sklearn") is not None


def _is_sparse(X: object) -> bool:
    sparse = sys.modules.get("scipy.sparse")
    return sparse is not None and sparse.issparse(X)


def workers_of(X: PixelSource) -> int | None:
    return X.workers if isinstance(X, ScenePixels) else None


def as_pixels(X: PixelSource) -> np.ndarray:
    """Check `(pixels, bands)` values, and view them as `(bands, pixels)`."""
    array = _as_numbers(X.X if isinstance(X, ScenePixels) else X)
    require(array.ndim == 2, f"The array has the shape {array.shape}. Reshape your data to (pixels, bands).")
    _, bands = array.shape
    require(bands, f"The array has no band: 0 feature(s) (shape={array.shape}) while a minimum of 1 is required.")
    require(bands <= limits.BANDS, f"The array has {bands:,} bands; the limit is {limits.BANDS:,}.")
    return array.T


def _as_numbers(X: ArrayLike) -> np.ndarray:
    require(
        not isinstance(X, str | os.PathLike | _OnGrid),
        "This takes an array of pixels. For a scene, use `read_samples()`, `classify()` or `cluster()`.",
    )
    require(not _is_sparse(X), "Sparse input is not supported. Make it dense with X.toarray().")
    require(not np.ma.is_masked(X), "The array has masked values. Leave those pixels out first.")
    try:
        array = np.asarray(X)
        if array.dtype == object:
            array = array.astype(float)
    except (TypeError, ValueError) as error:
        raise _NotNumbersError(f"Give numbers in the shape (pixels, bands): {error}") from error
    require(array.dtype.kind != "c", "Complex data not supported. Give real numbers, such as amplitudes.")
    require(array.dtype.kind in "biuf", f"Give numbers in the shape (pixels, bands), not {array.dtype}.")
    return array


def require_finite(pixels: np.ndarray) -> None:
    require(
        pixels.dtype.kind != "f" or np.isfinite(pixels).all(),
        "The array holds NaN or infinity. Leave those pixels out, or classify it as a scene, which masks them.",
    )


def as_labels(y: ArrayLike | None, count: int) -> np.ndarray:
    """Check the labels of `count` pixels, and return them as a `(pixels,)` array."""
    require(y is not None, "An array of pixels requires y to be passed, but the target y is None. Give their labels.")
    labels = np.asarray(y)
    if labels.shape == (count, 1):
        labels = labels.ravel()
        if sklearn_in_use():
            from rsclass.models.sklearn_types import warn_of_column

            warn_of_column()
    require(labels.shape == (count,), f"y needs one label for each of the {count:,} pixels.")
    require(np.all(labels == labels), "y holds NaN. Leave unlabelled pixels out.")
    if labels.dtype.kind == "f":
        require(np.isfinite(labels).all(), "y holds infinity. Leave unlabelled pixels out.")
        require(np.all(labels == labels.round()), "y is continuous. Give each class a whole number or a name.")
    return labels


def column_names(X: PixelSource) -> tuple[str, ...] | None:
    """The names of a DataFrame's columns, if they are all text."""
    if not isinstance(X, _Table):
        return None
    columns = list(X.columns)
    names = tuple(name for name in columns if isinstance(name, str))
    return names if len(names) == len(columns) else None


def require_same_columns(fitted: Sequence[str] | None, given: Sequence[str] | None) -> None:
    """Refuse a DataFrame with other columns than the one that was fitted. Without names, bands go by position."""
    if fitted is None or given is None or fitted == given:
        return
    lines = ["The feature names should match those that were passed during fit."]
    unseen = set(given) - set(fitted)
    missing = set(fitted) - set(given)
    if unseen:
        lines += ["Feature names unseen at fit time:", *_bullets(unseen)]
    if missing:
        lines += ["Feature names seen at fit time, yet now missing:", *_bullets(missing)]
    if not unseen and not missing:
        lines.append("Feature names must be in the same order as they were in fit.")
    raise InputError("\n".join(lines) + "\n")


def _bullets(names: set[str]) -> list[str]:
    bullets = [f"- {name}" for name in sorted(names)[:_MOST_NAMES_LISTED]]
    if len(names) > _MOST_NAMES_LISTED:
        bullets.append("- ...")
    return bullets
