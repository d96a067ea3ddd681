"""What the supervised methods share: classes, useless bands and `reduce`."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, ClassVar, Self

import numpy as np

from rsclass.base.errors import require
from rsclass.models.envelope import Envelope
from rsclass.models.inputs import LabelledPixels, PixelSource, as_labels
from rsclass.models.model import Model
from rsclass.models.reduction import UsefulBands
from rsclass.models.statistics import ClassStatistics
from rsclass.models.supervised.classes import TrainingClasses

if TYPE_CHECKING:
    from numpy.typing import ArrayLike
    from sklearn.utils import Tags


class Supervised(Model):
    """A method that learns from labelled pixels. A subclass supplies `_learn`.

    Attributes
    ----------
    counts_ : (classes,) array
        The number of training pixels in each class, with any that were not drawn.
    """

    most_pixels: ClassVar[int | None] = None
    """A slow method learns from so many pixels of `Samples`, unless they were read with a `max_roi_pixels`."""
    most_of_a_draw: ClassVar[int | None] = None
    """Fewer again, of samples that are themselves a draw, whose reading has taken much of the memory."""
    most_compared: ClassVar[int | None] = None
    """Like `most_pixels`, in each fold of `compare`."""

    counts_: np.ndarray

    def fit_quietly(self, X: PixelSource, y: ArrayLike | None = None) -> Self:
        with self._fitting(X) as pixels:
            classes = TrainingClasses.of(X, y, pixels.shape[1])
            require(
                len(classes.legend) > 1,
                f"Training needs two classes or more, but there is only one class, '{classes.legend.names[0]}'. "
                "Add ROIs of another class, or check `class_field=`.",
            )
            class_index = classes.class_index
            self.legend_ = classes.legend
            self.classes_ = classes.values
            self.counts_ = classes.counts

            useful = UsefulBands.of(pixels, self.band_names())
            self.notes_ += useful.notes
            self._fit_reduction(X, pixels, class_index, kept=useful.reduction.kept)
            self.envelope_ = Envelope.around(useful.reduction.apply(pixels), class_index, useful.reduction)
            drawn = self._drawn(X)
            self._learn(self.features(pixels[:, drawn]), class_index[drawn])
        return self

    def score(self, X: PixelSource, y: ArrayLike | None = None, sample_weight: ArrayLike | None = None) -> float:
        """The share of pixels that get their own class. On pixels that trained the model, it is no accuracy.

        Parameters
        ----------
        X : Samples, or (pixels, bands) array
        y : (pixels,) array
            The labels of an array.
        sample_weight : (pixels,) array
            How much each pixel counts. By default, all count alike.

        Examples
        --------
        >>> model = rsclass.MinimumDistance().fit([[10], [30]], [1, 2])
        >>> model.score([[0], [15], [19], [25]], [1, 1, 2, 2])
        0.75
        """
        predicted = self.predict(X)
        if y is None and isinstance(X, LabelledPixels):
            y = np.take(X.legend.ids, X.index)
        labels = as_labels(y, len(predicted))
        weights = None if sample_weight is None else np.asarray(sample_weight, float)
        return float(np.average(predicted == labels, weights=weights))

    def __sklearn_tags__(self) -> Tags:
        from rsclass.models.sklearn_types import classifier_tags

        return classifier_tags()

    def _learn(self, features: np.ndarray, class_index: np.ndarray) -> None:
        """Set the learned values from `(features, pixels)` values and each pixel's position in `classes_`."""
        raise NotImplementedError

    def _drawn(self, X: PixelSource) -> np.ndarray | slice:
        """Which of the pixels it learns from."""
        if not (self.most_pixels and isinstance(X, LabelledPixels)):
            return slice(None)
        is_a_draw = X.labelled_counts.sum() > len(X.index)
        most = self.most_of_a_draw if is_a_draw and self.most_of_a_draw else self.most_pixels
        drawn = X.drawn(most)
        if drawn is None:
            return slice(None)
        self.notes_.append(
            f"The method {self.method} learns from {most:,} of the pixels, drawn at random. "
            "For another number, set `max_roi_pixels=` where the ROIs are read."
        )
        return drawn

    def _statistics(self, features: np.ndarray, class_index: np.ndarray) -> ClassStatistics:
        """Each class weighs as all its labelled pixels do, however many were drawn."""
        return replace(ClassStatistics.of(features, class_index), counts=self.counts_)

    def band_names(self) -> list[str]:
        """The names of the layers or columns that it was fitted on, or else their numbers."""
        bands = self.bands_ or self._column_names or range(1, self.n_features_in_ + 1)
        return [str(band) for band in bands]
