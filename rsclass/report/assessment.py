"""The report that `assess` and `cross_validate` return."""

from typing import Any

import numpy as np

from rsclass.base.errors import InputError
from rsclass.base.frozen import frozen
from rsclass.base.plain import plain
from rsclass.report.accuracy import Accuracy
from rsclass.report.document import Report
from rsclass.report.error_places import ErrorPlaces


@frozen(eq=False, repr=False, kw_only=True)
class Assessment(Report):
    """A `Report` on accuracy, with its main figures as attributes.

    Ratios run from 0 to 1, and one that is undefined is None. With two maps, the attributes are the first's.

    Parameters
    ----------
    accuracy
        The plain counts. A map of unnamed clusters has none.
    error_places
        Where the errors lie, for the HTML form.

    Examples
    --------
    >>> samples = rsclass.read_samples("scenes/olinda.tif", "training_rois/olinda_training.geojson")
    >>> assessment = rsclass.cross_validate(samples)
    >>> assessment.classes
    ['water', 'forest', 'grass', 'urban', 'sand']
    >>> assessment.matrix.shape
    (5, 5)
    >>> assessment.users["water"] > 0.9
    True
    """

    accuracy: Accuracy | None
    error_places: ErrorPlaces | None

    def _required_accuracy(self) -> Accuracy:
        if self.accuracy is None:
            raise InputError(
                "A map of unnamed clusters has no accuracy; its counts are under the key 'cross_table'. Name the "
                "clusters by running `cluster()` with `rois=`, or run `assess()` with `match='id'` if its values are "
                "the reference's ids."
            )
        return self.accuracy

    @property
    def matrix(self) -> np.ndarray:
        """`(classes, classes)` counts. Rows are the map and columns the reference, in the order of `classes`."""
        return self._required_accuracy().matrix.counts.copy()

    @property
    def classes(self) -> list[str]:
        """The names of the classes, then "Unclassified" if any tested pixel is."""
        return [entry.name for entry in self._required_accuracy().classes]

    @property
    def overall(self) -> float:
        """The share of the tested pixels that are right."""
        return self._required_accuracy().matrix.overall

    @property
    def kappa(self) -> float | None:
        """Cohen's kappa."""
        return plain(self._required_accuracy().matrix.kappa)

    @property
    def producers(self) -> dict[str, float | None]:
        """By class name, the share of its reference pixels that are mapped as it."""
        return {entry.name: plain(figures.producers) for entry, figures in self._required_accuracy().by_class.items()}

    @property
    def users(self) -> dict[str, float | None]:
        """By class name, the share of the pixels mapped as it that are right."""
        return {entry.name: plain(figures.users) for entry, figures in self._required_accuracy().by_class.items()}

    @property
    def estimates(self) -> dict[str, Any] | None:
        """The design-based figures as in the JSON, if the reference is a probability sample."""
        return self.data.get("estimates")
