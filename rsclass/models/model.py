"""What every method shares: the course of a fit, and prediction in blocks."""

from __future__ import annotations

import copy
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import TYPE_CHECKING, ClassVar, Self

import numpy as np

from rsclass.base.errors import InputError, announce, require
from rsclass.base.landmarks import KnownSpectra, Origin
from rsclass.base.threads import at_most, in_threads
from rsclass.kernels.evidence import pick
from rsclass.kernels.spectral import Components, softmax
from rsclass.models import inputs
from rsclass.models.blocks import blocks
from rsclass.models.codes import Codes
from rsclass.models.envelope import Envelope
from rsclass.models.inputs import PixelSource, ScenePixels
from rsclass.models.reduction import Reduction, fit_reduction
from rsclass.models.settings import Configurable

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

    from rsclass.base.bands import BandId
    from rsclass.base.footprint import Footprint
    from rsclass.base.legend import Legend


class Model(Configurable):
    """A method that assigns classes to pixels. Settings go to the constructor, and learned values end in "_".

    `fit`, `predict` and `predict_proba` take `(pixels, bands)` arrays. `assign`, `costs` and `distances` serve maps,
    and take the `(features, pixels)` arrays that `features` makes of the bands.

    Attributes
    ----------
    classes_ : (classes,) array
        What `predict` gives for each class.
    legend_ : Legend
        The classes' ids, names and colours in a map.
    n_features_in_ : int
        The number of bands.
    feature_names_in_ : (bands,) array
        The names of the columns. Only a model that was fitted on a DataFrame has it.
    notes_ : list of str
        The notices of the fit.
    bands_, units_, sensor_
        Those of the training scene, or None after a fit on a plain array.
    """

    method: ClassVar[str]
    """The name that commands and model files know it by."""
    gaussian: ClassVar[bool] = False
    """Whether `distances` are Mahalanobis distances, whose squares follow chi-squared."""
    assigns_by_costs: ClassVar[bool] = False
    """Whether `assign` picks the least of `costs`, to the last bit, so that those can stand in for it."""
    measures_distance: ClassVar[bool] = True
    """Whether it has `distances` at all."""
    depends_on_scale: ClassVar[bool] = False
    """Whether a band counts for more when its values are larger."""

    reduce: str | None = None

    classes_: np.ndarray
    legend_: Legend
    n_features_in_: int
    notes_: list[str]
    dtype_: str
    reduction_: Reduction = Reduction()
    bands_: tuple[BandId, ...] | None = None
    units_: str | None = None
    layer_units_: list[str] | None = None
    """Those of each layer, if any was added."""
    sensor_: str | None = None
    scene_bands_: int
    """How many bands the training scene's files hold, used or not, apart from a stack's added layers."""
    envelope_: Envelope | None = None
    """What the training pixels look like. Only an estimator that was fitted elsewhere has none."""
    origin_: Origin | None = None
    """How to recognise the scene that the training pixels are from."""
    footprint_: Footprint | None = None
    record_id_: str | None = None
    """The id of a loaded model's training record, which it keeps even where that record was not found."""
    files_: tuple[str, ...] = ()

    _fitted: bool = False
    _column_names: tuple[str, ...] | None = None

    def fit(self, X: PixelSource, y: ArrayLike | None = None) -> Self:
        """Learn from pixels, and return the model.

        Parameters
        ----------
        X : Samples, or (pixels, bands) array
            From `Samples`, the model also learns the legend, the bands, their units and where it was trained. It then
            uses no more cores than their scene's `workers`.
        y : (pixels,) array
            The labels of an array: whole numbers, which are class ids, or names.

        Examples
        --------
        >>> model = rsclass.MinimumDistance().fit([[10, 5], [12, 7], [30, 80]], ["water", "water", "forest"])
        >>> model.legend_.names
        ['forest', 'water']
        """
        self.fit_quietly(X, y)
        announce(self.notes_)
        return self

    def fit_quietly(self, X: PixelSource, y: ArrayLike | None = None) -> Self:
        """`fit`, leaving its notices in `notes_` only."""
        raise NotImplementedError

    def predict(self, X: PixelSource) -> np.ndarray:
        """The class of each pixel, as a `(pixels,)` array of values from `classes_`.

        Parameters
        ----------
        X : Samples, or (pixels, bands) array

        Examples
        --------
        >>> model = rsclass.MinimumDistance().fit([[10], [12], [30], [32]], [1, 1, 7, 7])
        >>> model.predict([[0], [25]]).tolist()
        [1, 7]
        """
        return self._in_blocks(X, lambda features: self.classes_.take(self.assign(features)))

    def predict_proba(self, X: PixelSource) -> np.ndarray:
        """`(pixels, classes)` probabilities, in the order of `classes_`.

            P(k | x) = exp(-cost(x, k) / 2) / Σⱼ exp(-cost(x, j) / 2)

        Parameters
        ----------
        X : Samples, or (pixels, bands) array

        Examples
        --------
        >>> model = rsclass.MinimumDistance().fit([[10], [12], [30], [32]], [1, 1, 7, 7])
        >>> model.predict_proba([[11], [21]]).round(3).tolist()
        [[1.0, 0.0], [0.5, 0.5]]
        """
        return self._in_blocks(X, lambda features: softmax(self.costs(features)).T)

    @property
    def fitted(self) -> bool:
        """Whether it can predict."""
        return self._fitted

    def __sklearn_is_fitted__(self) -> bool:
        return self._fitted

    def require_fitted(self) -> None:
        """Raise `InputError` unless it is fitted. For users of scikit-learn, that is also a `NotFittedError`."""
        if self._fitted:
            return
        message = f"This {type(self).__name__} is not fitted. Call its fit method, or give a scene to `cluster()`."
        if inputs.sklearn_in_use():
            from rsclass.models.sklearn_types import NotFittedError

            raise NotFittedError(message)
        raise InputError(message)

    @property
    def feature_names_in_(self) -> np.ndarray:
        if self._column_names is None:
            raise AttributeError("Only a model that was fitted on a DataFrame has feature_names_in_.")
        return np.array(self._column_names, object)

    @property
    def learned(self) -> dict[str, object]:
        """The values that a fit has set, by name."""
        return {name: value for name, value in vars(self).items() if name.endswith("_") and not name.startswith("_")}

    def snapshot(self) -> Self:
        """A copy that a later `fit` of this model leaves alone."""
        return copy.copy(self)

    def without_origin(self) -> Self:
        """A copy that does not know its training scene, which takes reading to pickle."""
        bare = self.snapshot()
        bare.origin_ = None
        return bare

    def prepare(self) -> None:
        """Import what the method needs, so that a missing extra shows before any work is done."""

    def make_ready(self) -> None:
        """Build what predicts from the learned values, once a fit or a model file has set them all."""
        self._build()
        self._fitted = True

    def features(self, pixels: np.ndarray) -> np.ndarray:
        """Leave the unused bands out of `(bands, pixels)` values, and apply `reduce`."""
        return self.reduction_.apply(pixels)

    @property
    def clear_odds(self) -> float:
        """The odds against a class beyond which a pixel's spectrum outweighs its neighbours."""
        dimensions = self.reduction_.dimensions(self.n_features_in_)
        return float(np.exp(min(dimensions + 8, 120) / 2))

    def assign(self, features: np.ndarray, valid: np.ndarray | None = None, codes: Codes | None = None) -> np.ndarray:
        """The code of each pixel's class. By default, that is its position in `classes_`."""
        codes = codes or Codes.positions(len(self.classes_))
        return self._kernel.nearest(features, valid, codes.as_array())

    def costs(self, features: np.ndarray, valid: np.ndarray | None = None) -> np.ndarray:
        """`(classes, pixels)` values of -2 log posterior, up to a constant for each pixel."""
        return self._kernel.costs(features, valid)

    def distances(self, features: np.ndarray, valid: np.ndarray | None = None) -> np.ndarray:
        """`(classes, pixels)` distances in the method's own measure."""
        return np.sqrt(self._kernel.distances(features, valid))

    def distances_to(self, positions: np.ndarray, features: np.ndarray, valid: np.ndarray | None = None) -> np.ndarray:
        """Each pixel's distance to the class at its position."""
        if self.gaussian:
            return np.sqrt(self._kernel.distances_to(positions, features, valid))
        return pick(self.distances(features, valid), positions)

    def _components(self) -> Components:
        """The centres that the learned values describe. A method that has none overrides `_build`."""
        raise NotImplementedError

    def _build(self) -> None:
        self._kernel = self._components()

    @contextmanager
    def _fitting(self, X: PixelSource) -> Iterator[np.ndarray]:
        """Give `(bands, pixels)` values to a block that learns from them. If it fails, the model is not fitted."""
        self._forget()
        pixels = inputs.as_pixels(X)
        inputs.require_finite(pixels)
        require(pixels.size, "There are no pixels to fit.")
        self.notes_ = []
        self.n_features_in_ = len(pixels)
        self.dtype_ = pixels.dtype.name
        self._column_names = inputs.column_names(X)
        if isinstance(X, ScenePixels):
            self._remember_source(X)
        else:
            self.origin_ = KnownSpectra.of(pixels)
        with self._cores(inputs.workers_of(X)):
            yield pixels
        self.make_ready()

    def _fit_reduction(
        self, X: PixelSource, pixels: np.ndarray, class_index: np.ndarray | None = None, kept: np.ndarray | None = None
    ) -> None:
        """Set `reduction_`. Only a scene's layers have units, so a plain array is never standardised."""
        units = {layer.units for layer in X.scene.layers} if isinstance(X, ScenePixels) else set()
        units_differ = len(units) > 1 and (self.depends_on_scale or self.reduce is not None)
        self.reduction_ = fit_reduction(
            self.reduce, pixels, class_index=class_index, kept=kept, units_differ=units_differ
        )
        if self.reduction_.deviations is not None:
            self.notes_.append(
                "The layers have different units, so each is standardised to a mean of 0 and a standard deviation "
                "of 1. Distances are in standard deviations."
            )

    def _forget(self) -> None:
        self._fitted = False
        for name in self.learned:
            delattr(self, name)

    def _remember_source(self, source: ScenePixels) -> None:
        product = source.scene.product
        self.bands_ = source.scene.bands
        self.units_ = product.units
        if any(band.is_added for band in self.bands_):
            self.layer_units_ = [layer.units for layer in source.scene.layers]
        self.sensor_ = product.sensor
        self.scene_bands_ = sum(not band.is_added for band in product.band_ids)
        self.footprint_ = source.footprint
        self.files_ = source.files
        self.origin_ = source.origin

    def _cores(self, workers: int | None) -> AbstractContextManager[None]:
        """Hold a fit to this many cores."""
        return at_most(workers)

    def _pixels_like_fitted(self, X: PixelSource) -> np.ndarray:
        self.require_fitted()
        inputs.require_same_columns(self._column_names, inputs.column_names(X))
        pixels = inputs.as_pixels(X)
        bands = self.n_features_in_
        require(
            len(pixels) == bands,
            f"X has {len(pixels)} features, but {type(self).__name__} is expecting {bands} features as input: "
            f"it was fitted on {bands} bands.",
        )
        return pixels

    def _in_blocks(self, X: PixelSource, function: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
        """Apply a function that takes `(features, pixels)` values and gives a row for each pixel."""
        pixels = self._pixels_like_fitted(X)
        bands, count = pixels.shape

        def rows_of(block: slice) -> np.ndarray:
            inputs.require_finite(pixels[:, block])
            return function(self.features(pixels[:, block]))

        first = rows_of(slice(1))
        result = np.empty((count, *first.shape[1:]), first.dtype)

        def fill(block: slice) -> None:
            result[block] = rows_of(block)

        with at_most(inputs.workers_of(X)):
            in_threads(fill, blocks(count, bands))
        return result
