"""Mapping a scene without training."""

from __future__ import annotations

from typing import Unpack

from rsclass.base.errors import InputError, announce
from rsclass.base.signatures import takes_options_of
from rsclass.base.sources import ClassChoice, ColumnNames, RoiSources, SceneSource
from rsclass.jobs.classify import classify
from rsclass.jobs.read_samples import read_samples
from rsclass.maps.predicted import PredictedMap
from rsclass.maps.rules import LossSource
from rsclass.models import CLUSTERING, Clusterer, as_model
from rsclass.rois.options import RoiOptions
from rsclass.samples.clustering import centres_file, fit_to_scene, sample_size
from rsclass.samples.naming import name_clusters
from rsclass.samples.samples import Samples
from rsclass.scenes.kept_tiles import KeptTiles
from rsclass.scenes.opening import SceneOptions, open_scene
from rsclass.scenes.pixels import SAMPLE_PIXELS


@takes_options_of(open_scene)
def cluster(
    scene: SceneSource,
    model: str | Clusterer = "kmeans",
    *,
    sample: int | str = SAMPLE_PIXELS,
    rois: RoiSources | Samples | None = None,
    class_field: str | None = None,
    coordinates: ColumnNames | None = None,
    exclude_class: ClassChoice | None = None,
    roi_nodata: float | str | None = None,
    encoding: str | None = None,
    max_roi_pixels: int | str | None = None,
    context: bool = False,
    loss: LossSource | None = None,
    reject_alpha: float | None = None,
    min_posterior: float | None = None,
    max_distance: float | None = None,
    **reading: Unpack[SceneOptions],
) -> PredictedMap:
    """Fit a clustering method to a scene, and return its lazy map. The map's `model` is the fitted copy.

    Parameters
    ----------
    scene
        A `Scene`, or anything that `open_scene` takes.
    model
        "kmeans", "fuzzy-kmeans" or "isodata", or such a model. Its `init` may name a CSV file of centres.
    sample
        How many pixels to fit on, or "all" to stream every one in each iteration.
    rois
        ROIs, by which each cluster is named after its majority class.
    class_field, coordinates, exclude_class, roi_nodata, encoding, max_roi_pixels
        How the ROIs are read, as in `read_samples`.
    context, loss, reject_alpha, min_posterior, max_distance
        How each pixel's cluster is decided, as in `classify`.
    **reading
        The options of `open_scene`.

    Examples
    --------
    >>> clusters = rsclass.cluster("scenes/olinda.tif", rsclass.KMeans(3))
    >>> clusters.legend.names
    ['Cluster 1', 'Cluster 2', 'Cluster 3']
    >>> clusters.model.cluster_centers_.shape
    (3, 6)
    """
    method = as_model(model, CLUSTERING)
    if not isinstance(method, Clusterer):
        raise InputError(f"{type(method).__name__} is not a clustering method. Use `classify()`.")
    size = sample_size(sample)
    opened = open_scene(scene, **reading)
    samples = None
    if rois is None:
        options = RoiOptions(
            class_field=class_field,
            coordinates=coordinates,
            exclude_class=exclude_class,
            roi_nodata=roi_nodata,
            max_roi_pixels=max_roi_pixels,
        )
        options.refuse_without_files("there is no `rois=`")
    else:
        roi_crs = reading.get("roi_crs")
        samples = read_samples(
            opened,
            rois,
            class_field=class_field,
            coordinates=coordinates,
            exclude_class=exclude_class,
            roi_nodata=roi_nodata,
            encoding=encoding,
            max_roi_pixels=max_roi_pixels,
            roi_crs=roi_crs,
        )
    kept = KeptTiles(opened)
    fitted = fit_to_scene(method, opened, size, encoding, kept)
    if samples is not None:
        fitted = name_clusters(fitted, samples)
    announce(fitted.notes_)
    class_map = classify(
        opened,
        fitted,
        context=context,
        loss=loss,
        reject_alpha=reject_alpha,
        min_posterior=min_posterior,
        max_distance=max_distance,
        encoding=encoding,
        same_units=True,
    )
    start = centres_file(method)
    provenance = class_map.provenance.extended(recipe={"sample": sample}, files=[start] if start else [])
    return class_map.with_provenance(provenance).reading_from(kept)
