"""Losses, rejection, confidence and spatial context."""

from pathlib import Path

import numpy as np
import pytest
from helpers import (
    OLINDA,
    TRAINING,
    VALIDATION,
    gaussian_classes,
    oracle_costs,
    planted,
    read,
    stripe_rois,
    write_raster,
)
from numpy.testing import assert_allclose, assert_array_equal
from scipy.ndimage import gaussian_filter
from scipy.spatial.distance import cdist
from scipy.special import softmax
from scipy.stats import chi2
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import RidgeClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import rsclass
from rsclass.models.decision import Decision

PIXELS = read(OLINDA).reshape(6, -1).T
LOSS = np.array([[0, 1, 1, 1, 1], [1, 0, 9, 1, 1], [1, 1, 0, 1, 1], [1, 1, 1, 0, 0.5], [4, 4, 4, 4, 0]])


@pytest.fixture(scope="module")
def posteriors(samples):
    return softmax(-oracle_costs("maxlik", samples.X, samples.y, PIXELS) / 2, axis=1)


def labels(model, **options):
    return rsclass.classify(OLINDA, model, **options).to_numpy().ravel()


def test_minimum_risk(model, posteriors):
    assert_array_equal(labels(model, loss=1 - np.eye(5)), labels(model))
    assert_array_equal(labels(model, loss=LOSS), (posteriors @ LOSS.T).argmin(axis=1) + 1)


@pytest.mark.parametrize("form", ["names", "shuffled", "ids", "bare", "european", "no corner"])
def test_loss_files(model, form):
    order = [3, 0, 4, 2, 1] if form == "shuffled" else range(5)
    names = [str(i + 1) if form == "ids" else model.legend_.names[i].upper() for i in order]
    rows = [["", *names], *([name, *(f"{LOSS[i, j]:g}" for j in order)] for name, i in zip(names, order))]
    rows = {"bare": [row[1:] for row in rows[1:]], "no corner": [names, *rows[1:]]}.get(form, rows)
    text = "\n".join(map(",".join, rows))
    if form == "european":
        text = "\ufeffLosses;;;;;\r\n;;;;;\r\n" + text.replace(",", ";").replace(".", ",") + "\n\n"
    Path("loss.csv").write_text(text, encoding="utf-8")
    assert_array_equal(labels(model, loss="loss.csv"), labels(model, loss=LOSS))


def test_loss_file_with_a_mistyped_class(model):
    Path("loss.csv").write_text(
        ",water,forrest,grass,urban,sand\n" + "".join(f"{n},1,1,0,1,1\n" for n in model.legend_.names)
    )
    with pytest.raises(rsclass.InputError, match="Did you mean 'forest'"):
        labels(model, loss="loss.csv")


@pytest.mark.parametrize("bands", [3, 6, 12])
def test_reject_alpha_rejects_that_share(bands):
    X, y = gaussian_classes(bands, bands, 2, size=40_000, spread=30)
    scene = write_raster("s.tif", X[1::2].T.reshape(bands, 200, 200))
    rejected = (
        rsclass.classify(scene, rsclass.MaximumLikelihood().fit(X[::2], y[::2]), reject_alpha=0.05).to_numpy() == 255
    )
    assert_allclose(rejected.reshape(2, -1).mean(axis=1), 0.05, atol=0.005)


def test_min_posterior_and_max_distance(model, samples, posteriors):
    assert_array_equal(labels(model, min_posterior=0.9), np.where(posteriors.max(axis=1) < 0.9, 255, labels(model)))
    nearest = rsclass.MinimumDistance().fit(samples)
    assert_array_equal(labels(nearest, max_distance=25) == 255, cdist(PIXELS, nearest.means_).min(axis=1) > 25)
    with pytest.raises(rsclass.InputError, match="needs a Gaussian method"):
        labels(nearest, reject_alpha=0.05)
    with pytest.raises(rsclass.InputError, match="no distance"):
        labels(rsclass.NearestNeighbors().fit(samples), max_distance=1)


def test_probabilities_and_confidence_files(cli, model, posteriors):
    cli("classify", OLINDA, "--rois", TRAINING, "-o", "m.tif", "--probabilities", "p.tif", "--confidence", "c.tif")
    assert_array_equal(read("m.tif").ravel(), labels(model))
    assert_allclose(read("p.tif").reshape(5, -1).T, posteriors, atol=1.2e-7)
    ranked = np.sort(posteriors, axis=1)
    squared = np.column_stack(
        [
            cdist(PIXELS, [m], "mahalanobis", VI=np.linalg.inv(c))[:, 0] ** 2
            for m, c in zip(model.means_, model.covariances_)
        ]
    )
    typical = chi2.sf(squared[np.arange(len(PIXELS)), posteriors.argmax(axis=1)], 6)
    assert_allclose(read("c.tif").reshape(3, -1), [ranked[:, -1], ranked[:, -1] - ranked[:, -2], typical], 1e-4, 1.2e-7)


def test_context_equals_its_formula(model, posteriors):
    shares = posteriors.T.reshape(5, 352, 349)
    weights = gaussian_filter(shares, (0, 2, 2), mode="constant", radius=(0, 5, 5)) * np.minimum(
        shares / shares.max(axis=0) * np.exp(7), 1
    )
    found = rsclass.classify(OLINDA, model, context=True, tile_size=100).probabilities().values
    assert_allclose(found, weights / weights.sum(axis=0), atol=1e-5)


@pytest.mark.parametrize("method", ["maxlik", "mixture", "fuzzy-kmeans"])
def test_context_removes_speckle_and_keeps_thin_rivers(method):
    def run(values, context):
        scene, rois = write_raster("s.tif", values), stripe_rois()
        if method == "fuzzy-kmeans":
            made = rsclass.cluster(scene, rsclass.FuzzyKMeans(3), rois=rois, context=context)
            return np.array([0, *(entry.parent for entry in made.legend)])[made.to_numpy()]
        return rsclass.classify(
            scene, rsclass.models.as_model(method).fit(rsclass.read_samples(scene, rois)), context=context
        ).to_numpy()

    noisy, truth = planted(noise=35)
    assert np.sum(run(noisy, True) != truth) < np.sum(run(noisy, False) != truth) / 3
    clear, river = planted()[0], np.zeros(truth.shape, bool)
    river[14, :40] = river[np.arange(16, 29), np.arange(24, 37)] = True
    clear[:, river] = clear[:, :, 45:].reshape(6, -1)[:, : river.sum()]
    assert_array_equal(run(clear, True), np.where(river, 3, truth))


def test_mixture_with_context_beats_maximum_likelihood(samples, olinda_map):
    better = rsclass.classify(OLINDA, rsclass.GaussianMixture().fit(samples), context=True)
    assert 1 - rsclass.assess(better, VALIDATION).overall < 0.5 * (1 - rsclass.assess(olinda_map, VALIDATION).overall)


@pytest.mark.parametrize(
    "estimator", [RandomForestClassifier(10, random_state=1), make_pipeline(StandardScaler(), RidgeClassifier())]
)
def test_any_scikit_learn_classifier(samples, estimator):
    expected = estimator.fit(samples.X.astype(float), samples.y).predict(PIXELS.astype(float))
    rsclass.save_model(rsclass.Scikit(estimator).fit(samples), "model.json")
    assert_array_equal(labels(estimator), expected)
    assert_array_equal(labels("model.json"), expected)
    assert rsclass.classify(OLINDA, "model.json").legend.names == samples.legend.names
    assert rsclass.cross_validate(samples, estimator).overall > 0.8


def test_a_decision_takes_its_losses_as_any_table_of_numbers():
    decision = Decision.of(loss=[[0, 1], [5, 0]], max_distance=0)
    assert decision.loss.dtype == float
    assert decision.options.keys() == {"loss", "max_distance"}
    with pytest.raises(rsclass.InputError, match="table of numbers"):
        Decision.of(loss=[[0, 1], [5]])
