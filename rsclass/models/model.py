"""What every method shares: settings, array checks, and prediction in blocks."""

from __future__ import annotations

import copy
import inspect
import os
from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np

from rsclass.base import limits
from rsclass.base.errors import InputError, announce, require, unknown
from rsclass.base.landmarks import KnownSpectra, Origin
from rsclass.base.threads import in_threads
from rsclass.kernels.spectral import Components, softmax
from rsclass.models.blocks import blocks
from rsclass.models.codes import Codes
from rsclass.models.envelope import Envelope
from rsclass.models.reduction import Reduction

if TYPE_CHECKING:
    from rsclass.base.bands import BandId
    from rsclass.base.footprint import Footprint
    from rsclass.base.legend import Legend


def as_pixels(X: Any) -> np.ndarray:
    """Check a `(pixels, bands)` array, and view it as `(bands, pixels)`."""
    require(not np.ma.is_masked(X), "The array has masked values. Leave those pixels out first.")
    require(
        not (hasattr(X, "grid") or isinstance(X, str | os.PathLike)),
        "This takes an array of pixels. "
        "For a scene, use rsclass.read_samples(), rsclass.classify() or rsclass.cluster().",
    )
    array = np.asarray(X)
    require(
        array.ndim == 2 and array.dtype.kind in "biuf" and array.shape[1],
        f"Give numbers in the shape (pixels, bands), not {array.dtype} in the shape {array.shape}.",
    )
    require(array.shape[1] <= limits.BANDS, f"The array has {array.shape[1]:,} bands; the limit is {limits.BANDS:,}.")
    return array.T


def require_finite(pixels: np.ndarray) -> np.ndarray:
    require(
        pixels.dtype.kind != "f" or np.isfinite(pixels).all(),
        "The array holds NaN or infinity. Leave those pixels out, or classify it as a scene, which masks them.",
    )
    return pixels


class Model:
    """A method that labels pixels. Keyword settings go in, and learned values end in an underscore.

    A subclass sets `method`, and either builds `_components` from its learned arrays or overrides `costs`.
    The methods below `predict_proba` take `(bands, pixels)` arrays from `features`.
    """

    method: ClassVar[str]
    gaussian: ClassVar[bool] = False
    """Whether `distances` are Mahalanobis distances, whose squares follow chi-squared."""

    measures_distance: ClassVar[bool] = True

    reduce: str | None = None

    classes_: np.ndarray
    legend_: Legend
    n_features_in_: int
    notes_: list[str]
    reduction_: Reduction = Reduction()
    bands_: tuple[BandId, ...] | None = None
    units_: str | None = None
    sensor_: str | None = None
    scene_bands_: int
    dtype_: str
    envelope_: Envelope | None = None
    """What the training pixels look like. Only an estimator that was fitted elsewhere has none."""
    origin_: Origin | None = None
    """How to recognise the scene that the training pixels are from."""
    footprint_: Footprint | None = None
    record_id_: str | None = None
    """The id of a loaded model's training record, which it keeps even where that record was not found."""
    files_: tuple[str, ...] = ()

    @classmethod
    def setting_names(cls) -> list[str]:
        return list(inspect.signature(cls).parameters)

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.setting_names()}

    @property
    def settings(self) -> dict[str, Any]:
        """The constructor's arguments, by name."""
        return self.get_params(deep=False)

    def set_params(self, **settings: Any) -> Self:
        for name, value in settings.items():
            if name not in self.setting_names():
                raise unknown("setting", name, self.setting_names(), type(self).__name__)
            setattr(self, name, value)
        return self

    def clone(self) -> Self:
        """The same settings, not fitted."""
        return type(self)(**self.get_params())

    def snapshot(self) -> Self:
        """A copy that a later `fit` of this model leaves alone."""
        return copy.copy(self)

    def without_history(self) -> Self:
        """A copy that predicts alike, but knows nothing of where it was trained."""
        bare = self.snapshot()
        bare.origin_ = None
        bare.footprint_ = None
        return bare

    def __repr__(self) -> str:
        defaults = inspect.signature(type(self)).parameters
        changed = (f"{k}={v!r}" for k, v in self.get_params().items() if repr(v) != repr(defaults[k].default))
        return f"{type(self).__name__}({', '.join(changed)})"

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import ClassifierTags, Tags, TargetTags

        if hasattr(self, "n_clusters"):
            return Tags("clusterer", TargetTags(required=False))
        return Tags("classifier", TargetTags(required=True), classifier_tags=ClassifierTags())

    @property
    def fitted(self) -> bool:
        return hasattr(self, "classes_")

    def require_fitted(self) -> None:
        require(
            self.fitted,
            f"This {type(self).__name__} is not fitted. Call fit() first, or cluster a scene with rsclass.cluster().",
        )

    def prepare(self) -> None:
        """Import what the method needs, so that a missing extra shows before any work is done."""

    def _begin(self, X: Any) -> np.ndarray:
        """Forget any earlier fit, and return the pixels of an array or of `Samples`."""
        for name in [name for name in vars(self) if name.endswith("_") or name.startswith("_")]:
            delattr(self, name)
        self.notes_ = []
        if scene := getattr(X, "scene", None):
            self.bands_, self.units_, self.sensor_ = scene.bands, scene.product.units, scene.product.sensor
            self.scene_bands_ = len(scene.product.bands)
            self.footprint_ = X.footprint
            self.files_ = X.files
            self.origin_ = X.origin
            X = X.X
        pixels = require_finite(as_pixels(X))
        require(pixels.shape[1], "There are no pixels to fit.")
        self.n_features_in_, self.dtype_ = len(pixels), pixels.dtype.name
        if self.origin_ is None:
            self.origin_ = KnownSpectra.of(pixels)
        return pixels

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn from `Samples`, or from a `(pixels, bands)` array and its labels."""
        announce(self.fit_quietly(X, y).notes_)
        return self

    def fit_quietly(self, X: Any, y: Any = None) -> Self:
        """`fit`, leaving its notices in `notes_` only."""
        raise NotImplementedError

    def predict(self, X: Any) -> np.ndarray:
        """The class of each row of a `(pixels, bands)` array."""
        return self._in_blocks(X, lambda pixels: self.classes_.take(self.assign(pixels)))

    def predict_proba(self, X: Any) -> np.ndarray:
        """`(pixels, classes)` probabilities, in the order of `classes_`."""
        return self._in_blocks(X, lambda pixels: softmax(self.costs(pixels)).T)

    def _in_blocks(self, X: Any, function: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
        self.require_fitted()
        pixels = as_pixels(getattr(X, "X", X))
        require(
            len(pixels) == self.n_features_in_,
            f"The model was fitted on {self.n_features_in_} bands, but the array has {len(pixels)}.",
        )
        first = function(self.features(require_finite(pixels[:, :1])))
        result = np.empty((pixels.shape[1], *first.shape[1:]), first.dtype)

        def fill(block: slice) -> None:
            result[block] = function(self.features(require_finite(pixels[:, block])))

        in_threads(fill, blocks(*pixels.shape[::-1]))
        return result

    def features(self, pixels: np.ndarray) -> np.ndarray:
        """Leave out unused bands, and apply `reduce`."""
        return self.reduction_.apply(pixels)

    @property
    def n_features_out(self) -> int:
        return len(self.features(np.zeros((self.n_features_in_, 1))))

    @property
    def clear_odds(self) -> float:
        """The odds against a class beyond which a pixel's spectrum outweighs its neighbours."""
        return float(np.exp(min(self.n_features_out + 8, 120) / 2))

    def _components(self) -> Components:
        raise InputError(f"The method {self.method} measures no distance to a class.")

    @cached_property
    def _kernel(self) -> Components:
        return self._components()

    def assign(self, features: np.ndarray, valid: np.ndarray | None = None, codes: Codes | None = None) -> np.ndarray:
        """Each pixel's class as a position in `classes_`, or its entry in `codes`; invalid ones get the next."""
        return self._kernel.nearest(features, valid, None if codes is None else codes.as_array())

    def costs(self, features: np.ndarray, valid: np.ndarray | None = None) -> np.ndarray:
        """`(classes, pixels)` values of -2 log posterior, up to a constant for each pixel."""
        return self._kernel.costs(features, valid)

    def distances(self, features: np.ndarray, valid: np.ndarray | None = None) -> np.ndarray:
        """`(classes, pixels)` distances in the method's own measure."""
        return np.sqrt(self._kernel.distances(features, valid))
