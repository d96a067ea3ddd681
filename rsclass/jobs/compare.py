"""Every method on the same held-out folds."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Unpack

from rsclass.accuracy.folds import FOLDS
from rsclass.assessment.held_out import Folds
from rsclass.assessment.method_trials import MethodTrials
from rsclass.base.errors import announce, counted, listing, require
from rsclass.base.frozen import frozen
from rsclass.base.signatures import takes_options_of
from rsclass.base.sources import ClassChoice, ColumnNames, MethodSource, RoiSources, SceneSource
from rsclass.jobs.read_samples import read_samples
from rsclass.maps import ClassMap
from rsclass.report import Report, pictures
from rsclass.report.accuracy import split_classes_sentence
from rsclass.report.forms import Picture
from rsclass.report.run import Run
from rsclass.report.training import TrainingPixels
from rsclass.samples.samples import Samples
from rsclass.scenes.opening import SceneOptions, open_scene

_MOST_TESTED = 200_000


@frozen(eq=False, repr=False, kw_only=True)
class Comparison(Report):
    """A `Report` that can also give each method's map."""

    trials: MethodTrials

    def maps(self) -> dict[str, ClassMap]:
        """Each method's lazy map by its name, best first, after learning from all the ROIs."""
        return _maps(self.trials)


def _maps(trials: MethodTrials) -> dict[str, ClassMap]:
    return {score.name: trials.map_by(score.name) for score in trials.ranking.scores}


def _pictures_of_maps(trials: MethodTrials) -> Iterator[Picture]:
    return pictures.of_method_maps(_maps(trials))


def _picture_of_rois(samples: Samples) -> Iterator[Picture]:
    return (picture._replace(after="training") for picture in pictures.of_rois(samples))


@takes_options_of(open_scene)
def compare(
    scene: SceneSource,
    rois: RoiSources | Samples,
    methods: Sequence[MethodSource] | None = None,
    *,
    n_clusters: int | None = None,
    context: bool = False,
    reduce: str | None = None,
    folds: int = FOLDS,
    seed: int = 0,
    class_field: str | None = None,
    coordinates: ColumnNames | None = None,
    exclude_class: ClassChoice | None = None,
    roi_nodata: float | str | None = None,
    encoding: str | None = None,
    max_roi_pixels: int | str | None = None,
    **reading: Unpack[SceneOptions],
) -> Comparison:
    """Cross-validate methods on the same held-out ROIs, and rank them under the key "methods".

    A clustering method is fitted to the scene as `cluster` does it, and is named from each fold's training ROIs.
    The HTML report shows each method's map, and the result's `maps()` gives them by name. Unless `max_roi_pixels`
    is given, the slowest methods learn from a draw of each fold's pixels, with a notice.

    Parameters
    ----------
    scene
        A `Scene`, or anything that `open_scene` takes.
    rois
        Anything that `read_samples` takes.
    methods
        Names, models or scikit-learn classifiers. By default, every method that can be used.
    n_clusters
        For the clustering methods. Those that are given by name get twice the number of classes, and at least 8.
    context
        Blend each pixel's probabilities with its neighbours'.
    reduce
        A reduction of the bands for every method, such as "pca:3".
    folds
        How many folds the ROIs are dealt into.
    seed
        For the folds, and for the methods that are given by name.
    class_field, coordinates, exclude_class, roi_nodata, encoding, max_roi_pixels
        How the ROIs are read, as in `read_samples`.
    **reading
        The options of `open_scene`.

    Examples
    --------
    >>> report = rsclass.compare("scenes/olinda.tif", "training_rois/olinda_training.geojson", ["mindist", "maxlik"])
    >>> [entry["method"] for entry in report["methods"]]
    ['maxlik', 'mindist']
    """
    samples = read_samples(
        scene,
        rois,
        class_field=class_field,
        coordinates=coordinates,
        exclude_class=exclude_class,
        roi_nodata=roi_nodata,
        encoding=encoding,
        max_roi_pixels=max_roi_pixels,
        **reading,
    )
    dealt = Folds.of(samples, folds, seed, _MOST_TESTED)
    require(dealt.numbers, "Every class has one pixel, so none can be held out. Add ROIs.")
    trials = MethodTrials(
        samples=samples,
        folds=dealt,
        n_clusters=n_clusters,
        context=context,
        reduce=reduce,
        seed=seed,
        encoding=encoding,
    )
    if methods is None:
        trials.try_all()
    else:
        trials.try_these(list(methods))

    notes = dealt.notes + trials.notes
    if dealt.split_classes:
        notes.append(split_classes_sentence(listing(dealt.split_classes)))
    announce(notes)
    settings = {
        "scene": samples.scene.name,
        "rois": samples.labels.name,
        "folds": folds,
        "seed": seed,
        "context": context,
        "reduce": reduce,
    }
    training = TrainingPixels.of(samples)
    return Comparison(
        title=f"Methods compared on {samples.scene.name}",
        done=f"Cross-validated {counted(len(trials.scores), 'method')} on {samples.scene.name}, with {training}.",
        trials=trials,
        results=[trials.ranking, training],
        run=Run(settings=settings, notes=[*samples.notes, *notes]),
        painters=[
            partial(_pictures_of_maps, trials),
            partial(pictures.of_methods, trials.ranking),
            partial(_picture_of_rois, samples),
            partial(pictures.of_samples, samples),
        ],
        files=[*samples.files, *trials.files],
    )
