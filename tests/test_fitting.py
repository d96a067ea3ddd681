"""What `fit` takes and refuses, and how many cores it uses."""

import threading

import numpy as np
import pytest
import threadpoolctl
from helpers import OLINDA, TRAINING, gaussian_classes
from sklearn.tree import DecisionTreeClassifier

import rsclass
from rsclass.base import threads
from rsclass.models import METHODS
from rsclass.models.inputs import LabelledPixels, ScenePixels
from rsclass.scenes.pixels import draw_pixels


@pytest.fixture
def started(monkeypatch):
    """The threads that are started, as on a machine with four cores."""
    found = []
    start = threading.Thread.start

    def noted_start(thread):
        found.append(thread)
        start(thread)

    monkeypatch.setattr(threading.Thread, "start", noted_start)
    with threads.at_most(4):
        yield found


def test_samples_and_drawn_pixels_follow_the_protocols(samples):
    drawn = draw_pixels(samples.scene, 100)
    assert isinstance(samples, LabelledPixels)
    assert isinstance(drawn, ScenePixels)
    assert not isinstance(drawn, LabelledPixels)


@pytest.mark.parametrize("method", METHODS)
def test_one_worker_starts_no_thread(method, started):
    samples = rsclass.read_samples(OLINDA, TRAINING, workers=1)
    started.clear()
    METHODS[method]().fit(samples)
    assert started == []


@pytest.mark.parametrize("method", ["mixture", "kmeans"])
def test_more_workers_start_threads(method, started):
    samples = rsclass.read_samples(OLINDA, TRAINING, workers=2)
    started.clear()
    METHODS[method]().fit(samples)
    assert started


def test_one_worker_holds_openmp_to_one_thread_during_the_fit_only():
    def openmp_threads():
        return {pool["num_threads"] for pool in threadpoolctl.threadpool_info() if pool["user_api"] == "openmp"}

    class Watcher(DecisionTreeClassifier):
        def fit(self, X, y):
            self.threads_ = openmp_threads()
            return super().fit(X, y)

    samples = rsclass.read_samples(OLINDA, TRAINING, workers=1)
    with threadpoolctl.threadpool_limits(3, user_api="openmp"):
        model = rsclass.Scikit(Watcher()).fit(samples)
        assert openmp_threads() == {3}
    assert model.predictor_.estimator.threads_ == {1}


def test_samples_bring_their_own_labels(samples):
    model = rsclass.MaximumLikelihood().fit(samples, samples.y)
    assert model.score(samples) == np.mean(model.predict(samples.X) == samples.y)
    with pytest.raises(rsclass.InputError, match="carry their own classes"):
        model.fit(samples, samples.y[::-1])


@pytest.mark.parametrize(
    ("X", "y", "cause"),
    [
        (OLINDA, [1, 2], "For a scene"),
        ([[1, 2], [3]], [1, 2], "Give numbers"),
        ([["a"], ["b"]], [1, 2], "Give numbers"),
        (np.ma.masked_equal([[1], [2]], 2), [1, 2], "masked"),
        ([[1], [2]], [1], "one label for each"),
        ([[1], [2]], [0.5, 1.5], "continuous"),
        ([[1], [2]], ["water", None], "all whole numbers or all names"),
    ],
)
def test_a_fit_that_fails_says_why_and_leaves_the_model_unfitted(X, y, cause):
    model = rsclass.MinimumDistance().fit([[1], [2]], [1, 2])
    with pytest.raises(rsclass.InputError, match=cause):
        model.fit(X, y)
    assert not model.fitted


def test_a_second_fit_keeps_nothing_of_the_first(samples):
    X, _ = gaussian_classes(0, 3, 3)
    model = rsclass.KMeans(4, merge_to=2).fit(samples)
    first = model.snapshot()
    model.set_params(merge_to=None).fit(X)
    assert model.linkage_ is model.bands_ is model.footprint_ is None
    assert set(model.predict(X)) == {0, 1, 2, 3}
    assert set(first.predict(samples)) == {0, 1}


def test_what_is_no_classifier_is_refused(samples):
    with pytest.raises(rsclass.InputError, match="is no method"):
        rsclass.Scikit(DecisionTreeClassifier).fit(samples)
