"""The supervised methods on arrays, against SciPy and scikit-learn."""

import pickle

import numpy as np
import pytest
from helpers import gaussian_classes, oracle_costs
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist
from scipy.special import softmax
from scipy.stats import multivariate_normal
from sklearn.base import clone
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.mixture import GaussianMixture
from sklearn.model_selection import cross_val_score
from sklearn.neighbors import KNeighborsClassifier

import rsclass
from rsclass.models import METHODS, SUPERVISED

TEXTBOOK = ["mindist", "mahalanobis", "maxlik"]


@given(
    st.sampled_from(TEXTBOOK),
    st.integers(0, 999),
    st.integers(1, 21),
    st.integers(2, 9),
    st.integers(1, 70),
    st.booleans(),
)
def test_equals_scipy_for_any_shape_and_layout(method, seed, bands, classes, count, fortran):
    X, y = gaussian_classes(seed, bands, classes)
    pixels = np.random.default_rng(seed).normal(0, 4, (count, bands))
    model, costs = METHODS[method]().fit(X, y), oracle_costs(method, X, y, pixels)
    assert_array_equal(model.predict(np.asfortranarray(pixels) if fortran else pixels), costs.argmin(axis=1) + 1)
    if method != "mindist":
        assert_allclose(model.predict_proba(pixels), softmax(-costs / 2, axis=1), 1e-7, 1e-200)


@pytest.mark.parametrize("dtype", ["u1", "i1", "u2", ">u2", "i2", "u4", "i4", "i8", "f2", "f4", "f8"])
def test_every_numeric_type(dtype):
    X, y = gaussian_classes(1, 4, 3)
    X = (X * 5 + 60).round().clip(0, 127)
    model = rsclass.MaximumLikelihood().fit(X.astype(dtype), y)
    assert_array_equal(model.predict(X.astype(dtype)[::-1]), oracle_costs("maxlik", X, y, X[::-1]).argmin(axis=1) + 1)


@pytest.mark.parametrize("method", TEXTBOOK)
def test_two_hundred_bands(method):
    X, y = gaussian_classes(2, 200, 3, size=400, spread=0.1)
    pixels = gaussian_classes(3, 200, 3, spread=0.1)[0]
    assert_array_equal(
        METHODS[method]().fit(X, y).predict(pixels), oracle_costs(method, X, y, pixels).argmin(axis=1) + 1
    )


@pytest.mark.parametrize("method", METHODS)
def test_contract_of_every_method(method):
    X, ids = gaussian_classes(4, 5, 3, spread=6)
    y = np.array(["b", "a", "c"])[ids - 1]
    model = METHODS[method]()
    with pytest.raises(rsclass.InputError, match="not fitted"):
        model.predict(X)
    assert model.fit(X, y) is model
    labels, shares = model.predict(X), model.predict_proba(X)
    assert_allclose(shares.sum(axis=1), 1)
    assert np.mean(model.classes_[shares.argmax(axis=1)] == labels) > 0.99
    assert method not in SUPERVISED or model.score(X, y) > 0.9
    assert model.predict(X[:0]).shape == (0,)
    rsclass.save_model(model, "model.json")
    for twin in (clone(model).fit(X, y), pickle.loads(pickle.dumps(model)), rsclass.load_model("model.json")):
        assert_array_equal(twin.predict(X), labels)
        assert_allclose(twin.predict_proba(X), shares, atol=1e-12)
    for bad, cause in ((X[:, :4], "fitted on 5 bands"), (X[0], "shape"), (X * np.nan, "NaN")):
        with pytest.raises(rsclass.InputError, match=cause):
            model.predict(bad)


def test_works_inside_scikit_learn():
    assert cross_val_score(rsclass.MaximumLikelihood(), *gaussian_classes(0, 3, 3, spread=8)).min() > 0.95


@pytest.mark.parametrize("method", TEXTBOOK)
def test_ties_go_to_the_lowest_id(method):
    cloud = np.array([[1, 0], [-1, 0], [0, 1], [0, -1]])
    model = METHODS[method]().fit(np.vstack([cloud + np.array([4, 0]), cloud - np.array([4, 0])]), [7] * 4 + [3] * 4)
    assert model.predict([[0, 0], [0, 5], [1, 0]]).tolist() == [3, 3, 7]


@pytest.mark.parametrize(
    ("priors", "expected"),
    [
        ("sample", [1, 2, 2]),
        ([7, 2, 1], [7, 2, 1]),
        ("0.7, 0.2, 0.1", [7, 2, 1]),
        ({"C": 1, "a": 7, 2: 2}, [7, 2, 1]),
        ("c=1,b=2,a=7", [7, 2, 1]),
    ],
)
def test_priors(priors, expected):
    X, y = (part[40:] for part in gaussian_classes(5, 3, 3, spread=0.7))
    model = rsclass.MaximumLikelihood(priors=priors).fit(X, np.array(["a", "b", "c"])[y - 1])
    assert_allclose(model.predict_proba(X), softmax(-oracle_costs("maxlik", X, y, X, expected) / 2, axis=1))


@pytest.mark.parametrize("priors", ["0.5,0.5", "a=1,b=2", "a=1,b=1,x=1", [1, 1, -1], "often"])
def test_bad_priors(priors):
    with pytest.raises(rsclass.InputError, match="priors="):
        rsclass.MaximumLikelihood(priors=priors).fit([[1], [2], [3]], ["a", "b", "c"])


@pytest.mark.parametrize("method", [*TEXTBOOK, "mixture"])
def test_constant_and_duplicate_bands_are_left_out_and_named(method):
    X, y = gaussian_classes(6, 3, 3, spread=1)
    wider = np.column_stack([X[:, 0], np.full(len(X), 9), X[:, 1:], X[:, 0]])
    model = METHODS[method]().fit(wider, y)
    assert_array_equal(model.predict(wider), METHODS[method]().fit(X, y).predict(X))
    assert "Band 2 is constant" in model.notes_[0]
    assert "Band 5 duplicates band 1" in model.notes_[1]


@given(st.sampled_from([1e-6, 1.0, 1e6]), st.sampled_from(["saturated", "few", "one", "sum"]))
def test_singular_classes_are_kept_and_named_in_any_units(scale, fault):
    X, y = gaussian_classes(7, 5, 3, spread=6)
    if fault == "saturated":
        X[y == 2, 1] = 25
    elif fault == "sum":
        X[:, 4] = X[:, 0] + X[:, 1]
    else:
        kept = (y != 2) | (np.arange(len(y)) % 80 < {"few": 3, "one": 1}[fault])
        X, y = X[kept], y[kept]
    model = rsclass.MaximumLikelihood().fit(X * scale, y)
    assert any("Class '2' has a singular covariance" in note for note in model.notes_)
    assert_array_equal(model.predict(X * scale), y)
    assert_allclose(model.covariances_ / scale**2, rsclass.MaximumLikelihood().fit(X, y).covariances_, atol=1e-8)


@pytest.mark.parametrize("method", [*TEXTBOOK, "mixture", "fuzzy-kmeans"])
def test_probabilities_far_from_every_class(method):
    X, y = gaussian_classes(8, 6, 4)
    far = np.random.default_rng(0).normal(0, 1e6, (50, 6))
    model = METHODS[method]().fit(X, y)
    assert_allclose(model.predict_proba(far).sum(axis=1), 1)
    assert len(set(model.predict(far))) > 1


def tanimoto(a, b):
    return 1 - a @ b / (a @ a + b @ b - a @ b)


@pytest.mark.parametrize(
    ("metric", "oracle"),
    [
        ("manhattan", lambda a, b: cdist(a, b, "cityblock")),
        ("chebyshev", lambda a, b: cdist(a, b, "chebyshev")),
        ("minkowski:3", lambda a, b: cdist(a, b, "minkowski", p=3)),
        ("minkowski:0.5", lambda a, b: cdist(a, b, "minkowski", p=0.5)),
        ("minkowski:60", lambda a, b: cdist(a, b, "minkowski", p=60)),
        ("angle", lambda a, b: np.arccos(1 - cdist(a, b, "cosine"))),
        ("tanimoto", lambda a, b: cdist(a, b, tanimoto)),
    ],
)
def test_metrics(samples, metric, oracle):
    model = rsclass.MinimumDistance(metric=metric).fit(samples)
    distances = oracle(samples.X.astype(float), model.means_)
    assert_allclose(model.distances(samples.X.T).T, distances, 1e-8)
    assert_array_equal(model.predict(samples.X), distances.argmin(axis=1) + 1)


def test_knn_equals_scikit_learn():
    (X, y), pixels = gaussian_classes(9, 4, 4, spread=1), gaussian_classes(10, 4, 4, spread=1)[0]
    ours, theirs = rsclass.NearestNeighbors(n_neighbors=7).fit(X, y), KNeighborsClassifier(7).fit(X, y)
    assert_array_equal(ours.predict(pixels), theirs.predict(pixels))
    assert_allclose(ours.predict_proba(pixels), theirs.predict_proba(pixels), atol=1e-12)


def test_mixture_finds_its_size_and_agrees_with_scikit_learn():
    parts, which = gaussian_classes(11, 3, 6, size=1000, spread=6)
    y = np.array([1, 2, 2, 3, 3, 3])[which - 1]
    model = rsclass.GaussianMixture().fit(parts, y)
    assert model.sizes_.tolist() == [1, 2, 3]
    theirs = np.column_stack(
        [GaussianMixture(k, n_init=3, random_state=0).fit(parts[y == k]).score_samples(parts) for k in (1, 2, 3)]
    )
    assert np.mean(model.predict(parts) == theirs.argmax(axis=1) + 1) > 0.995
    densities = np.array(
        [w * multivariate_normal(m, c).pdf(parts) for w, m, c in zip(model.weights_, model.means_, model.covariances_)]
    )
    by_class = np.add.reduceat(densities, [0, 1, 3]).T
    assert_allclose(model.predict_proba(parts), by_class / by_class.sum(axis=1, keepdims=True), atol=1e-10)


@pytest.mark.parametrize(
    ("reduce", "peer"), [("pca:2", PCA(2)), ("fisher:2", LinearDiscriminantAnalysis(n_components=2))]
)
def test_reduction_equals_scikit_learn(samples, reduce, peer):
    reduced = peer.fit_transform(samples.X.astype(float), samples.y)
    model = rsclass.MinimumDistance(reduce=reduce).fit(samples)
    assert_array_equal(
        model.predict(samples.X), oracle_costs("mindist", reduced, samples.y, reduced).argmin(axis=1) + 1
    )


@pytest.mark.parametrize("reduce", ["pca:7", "fisher:5", "pca:0", "ica:2"])
def test_impossible_reductions(samples, reduce):
    with pytest.raises(rsclass.InputError, match="reduce="):
        rsclass.Mahalanobis(reduce=reduce).fit(samples)
