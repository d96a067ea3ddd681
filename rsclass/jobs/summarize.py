"""One report on a finished map."""

from __future__ import annotations

from rsclass.base.sources import MapSource
from rsclass.maps import open_map
from rsclass.models import Model
from rsclass.report import Report
from rsclass.report.assessment import Assessment
from rsclass.report.summary import summary_of
from rsclass.samples.samples import Samples


def summarize(
    class_map: MapSource | None,
    accuracy: Assessment | None = None,
    samples: Samples | None = None,
    *,
    model: Model | None = None,
) -> Report:
    """Make one report of the parts that are given, with all their notices and settings.

    Parameters
    ----------
    class_map
        A map, for its areas and its picture, and its clusters if `cluster` made it; or None.
    accuracy
        What `assess` or `cross_validate` returned.
    samples
        The training pixels, for their counts and spectra.
    model
        A fitted forest, for the importance of each layer. A map that `classify` returned brings its own.

    Examples
    --------
    >>> report = rsclass.summarize("training_rois/olinda_training_mask.tif")
    >>> [entry["name"] for entry in report["map"]["classes"]]
    ['water', 'forest', 'grass', 'urban', 'sand']
    """
    opened = None if class_map is None else open_map(class_map)
    return summary_of(opened, accuracy, samples, model)
