"""The types of scikit-learn that its tools look for. Import this only where scikit-learn is in use already."""

import warnings

from sklearn import exceptions
from sklearn.utils import ClassifierTags, Tags, TargetTags

from rsclass.base.errors import InputError


class NotFittedError(InputError, exceptions.NotFittedError):
    """A model was used before `fit`."""


def classifier_tags() -> Tags:
    return Tags(estimator_type="classifier", target_tags=TargetTags(required=True), classifier_tags=ClassifierTags())


def clusterer_tags() -> Tags:
    return Tags(estimator_type="clusterer", target_tags=TargetTags(required=False))


def warn_of_column() -> None:
    warnings.warn(
        "A column-vector y was passed when a 1d array was expected. Give y the shape (pixels,).",
        exceptions.DataConversionWarning,
        stacklevel=2,
    )
