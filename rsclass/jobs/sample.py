"""Drawing reference points from a map."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import Unpack

from rsclass.assessment.sampling import SampleRequest, draw_sample
from rsclass.base.errors import require
from rsclass.base.signatures import takes_options_of
from rsclass.base.sources import CrsSource, MapSource, RoiSource
from rsclass.maps.clipped import ClippedMap
from rsclass.maps.opening import MapOptions, open_map
from rsclass.report.sample import ReferenceSample
from rsclass.scenes.areas import read_area


@takes_options_of(open_map)
def sample(
    class_map: MapSource,
    n: int | None = None,
    *,
    design: str = "stratified",
    allocation: str | None = None,
    min_per_class: int | None = None,
    target_se: float | None = None,
    expected_accuracy: float | Sequence[float] | None = None,
    seed: int = 0,
    clip: RoiSource | None = None,
    roi_crs: CrsSource | None = None,
    **reading: Unpack[MapOptions],
) -> ReferenceSample:
    """Draw a probability sample of points to label, each recording its design for `assess`.

    For `target_se`, with W the strata's shares of the area and U their expected user's accuracies:

        n = (Σ W sqrt(U (1 - U)) / target_se)²

    Parameters
    ----------
    class_map
        A `ClassMap`, a file or a DataArray.
    n
        How many points. By default, 500.
    design
        "stratified" by the map's classes, or "random".
    allocation
        "proportional" or "equal"; or by default "minimum", which is proportional with at least `min_per_class` each.
    min_per_class
        By default 50, or an equal share if that is less.
    target_se
        In place of `n`: the standard error wanted for overall accuracy, such as 0.01.
    expected_accuracy
        For `target_se`: the user's accuracy of all classes, or of each. By default, 0.8.
    seed
        The same seed gives the same points, however the work is run.
    clip
        Sample only inside these polygons, or where this raster is not 0. `assess` then estimates for that part.
    roi_crs
        The CRS of polygons that have none.
    **reading
        The options of `open_map`.

    Examples
    --------
    >>> points = rsclass.sample("training_rois/olinda_training_mask.tif", 50, allocation="equal")
    >>> [stratum["points"] for stratum in points["sample"]["strata"]]
    [10, 10, 10, 10, 10]
    >>> points.write("points.gpkg")
    """
    request = SampleRequest(
        n=n,
        design=design,
        allocation=allocation,
        min_per_class=min_per_class,
        target_se=target_se,
        expected_accuracy=expected_accuracy,
        seed=seed,
    )
    require(roi_crs is None or clip is not None, "`roi_crs=` is the CRS of `clip=`, which is not given.")
    opened = open_map(class_map, **reading)
    if clip is None:
        return draw_sample(opened, request)
    area = read_area(clip, opened.grid, roi_crs)
    clip_name = Path(area.files[0]).name if area.files else "the given area"
    return draw_sample(ClippedMap(opened, area), request, clip_name)
