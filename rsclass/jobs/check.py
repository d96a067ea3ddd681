"""What is wrong with a set of ROIs."""

from __future__ import annotations

from functools import partial
from typing import Unpack

import numpy as np

from rsclass.assessment.layer_gains import layer_gains
from rsclass.assessment.roi_findings import check_rois
from rsclass.base.errors import InputError, announce
from rsclass.base.signatures import takes_options_of
from rsclass.base.sources import ClassChoice, ColumnNames, RoiSources, SceneSource
from rsclass.report import Report, pictures
from rsclass.report.run import Run
from rsclass.report.training import Signatures, TrainingPixels
from rsclass.rois.options import RoiOptions
from rsclass.samples.gathering import empty_classes, gather, notes_on_draw
from rsclass.samples.reading import read_labels
from rsclass.samples.thinning import PixelLimit
from rsclass.scenes.opening import SceneOptions, open_scene

_REASONS_GIVEN = 3


@takes_options_of(open_scene)
def check(
    scene: SceneSource,
    rois: RoiSources,
    *,
    class_field: str | None = None,
    coordinates: ColumnNames | None = None,
    exclude_class: ClassChoice | None = None,
    roi_nodata: float | str | None = None,
    encoding: str | None = None,
    max_roi_pixels: int | str | None = None,
    **reading: Unpack[SceneOptions],
) -> Report:
    """Describe each class, pair of classes and ROI, and rank what to fix under the key "findings".

    Each ROI is classified by maximum likelihood without it, which shows those that are mislabelled. The key
    "layers" has what each layer adds to telling the classes apart.

    Parameters
    ----------
    scene
        A `Scene`, or anything that `open_scene` takes.
    rois
        A vector file, CSV file, ENVI ROI file, mask or GeoDataFrame, or a list of them.
    class_field, coordinates, exclude_class, roi_nodata, encoding, max_roi_pixels
        How the ROIs are read, as in `read_samples`.
    **reading
        The options of `open_scene`.

    Examples
    --------
    >>> report = rsclass.check("scenes/olinda.tif", "training_rois/olinda_training.geojson")
    >>> len(report["separability"])
    10
    """
    opened = open_scene(scene, **reading)
    options = RoiOptions(
        class_field=class_field,
        coordinates=coordinates,
        exclude_class=exclude_class,
        roi_nodata=roi_nodata,
        encoding=encoding,
        roi_crs=reading.get("roi_crs"),
    )
    limit = PixelLimit.of(max_roi_pixels, len(opened.layers))
    labels = read_labels(rois, opened.grid, opened.runner, options)
    gathered = gather(opened, labels, limit)
    if not len(gathered):
        raise InputError(" ".join(empty_classes(gathered)[:_REASONS_GIVEN]))
    announce(notes_on_draw(gathered))  # its other notices are among the findings
    usable = gathered.subset(np.ones(len(gathered), bool))  # the same pixels, without the classes that have none
    training = TrainingPixels.of(gathered)
    findings = check_rois(gathered, usable, training.classes)
    gains = layer_gains(usable)
    flagged = {finding.roi for finding in findings.findings if finding.roi}
    return Report(
        title=f"Check of {labels.name}",
        done=f"Checked {training} on {opened.name}.",
        results=[findings, *([gains] if gains else []), training, Signatures.of(usable)],
        run=Run(settings={"scene": opened.name, "rois": labels.name}, notes=gathered.notes),
        painters=[partial(pictures.of_rois, usable, flagged), partial(pictures.of_samples, usable)],
        files=usable.files,
    )
