"""Forests and nearest neighbours against scikit-learn and SciPy, pixel for pixel; and the forests' settings."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from helpers import OLINDA, TRAINING, read
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial import KDTree
from sklearn.ensemble import ExtraTreesClassifier, RandomForestClassifier

import rsclass

FORESTS = {"random-forest": RandomForestClassifier, "extra-trees": ExtraTreesClassifier}


@pytest.fixture(scope="module")
def pixels():
    values, _ = rsclass.open_scene(OLINDA).read()
    return values.reshape(6, -1).T


def noisy_classes(random, count, bands, dtype, levels=12):
    """Few values, so that pixels coincide, and votes and distances tie."""
    X = random.integers(0, levels, (count, bands))
    y = (X.sum(axis=1) + random.integers(0, levels, count)) // levels % 3 + 1
    y[:3] = [1, 2, 3]
    return X.astype(dtype), y


@pytest.mark.parametrize("method", FORESTS)
def test_the_command_maps_as_scikit_learn_does(cli, samples, pixels, method):
    words = ["-m", method, "--trees", 30, "--leaf-size", 3, "--seed", 4, "-o", "map.tif"]
    report = cli.json("classify", OLINDA, "--rois", TRAINING, *words)
    oracle = FORESTS[method](30, min_samples_leaf=3, random_state=4).fit(samples.X, samples.y)
    assert_array_equal(read("map.tif").ravel(), oracle.predict(pixels))
    expected = sorted(zip(oracle.feature_importances_, map(str, samples.scene.bands)), reverse=True)
    assert [entry["layer"] for entry in report["importance"]] == [name for _, name in expected]
    assert_allclose([entry["importance"] for entry in report["importance"]], [share for share, _ in expected])


@settings(max_examples=25, deadline=None, derandomize=True)
@given(
    seed=st.integers(0, 1000),
    trees=st.sampled_from([1, 2, 6, 10, 70]),
    leaf=st.sampled_from([1, 3]),
    dtype=st.sampled_from(["uint8", "int16", "float32", "float64", "int32"]),
    kind=st.sampled_from(list(FORESTS.values())),
)
def test_a_forest_that_the_user_fitted(seed, trees, leaf, dtype, kind):
    random = np.random.default_rng(seed)
    X, y = noisy_classes(random, 150, 3, float, levels=5)
    shift = random.choice([0, -2, 253])  # which puts thresholds beyond the ends of uint8
    oracle = kind(trees, min_samples_leaf=leaf, random_state=seed).fit(X + shift, y)
    unseen = (random.integers(0, 10, (700, 3)) / 2 + shift).clip(0 if dtype == "uint8" else -9, 255).astype(dtype)
    model = rsclass.Scikit.around_fitted(oracle)
    assert_array_equal(model.predict(unseen), oracle.predict(unseen))
    assert_allclose(model.predict_proba(unseen), oracle.predict_proba(unseen), atol=1e-12)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_values_next_to_a_threshold(dtype):
    """A threshold is a float64 between two float32 values, and scikit-learn rounds a pixel to float32 first."""
    random = np.random.default_rng(0)
    X = random.uniform(-9, 9, (300, 1))
    oracle = ExtraTreesClassifier(1, random_state=0).fit(X, random.integers(1, 4, 300))
    thresholds = oracle.estimators_[0].tree_.threshold.astype(dtype)[:, None]
    near = np.vstack([np.nextafter(thresholds, dtype(-9)), thresholds, np.nextafter(thresholds, dtype(9))])
    assert_array_equal(rsclass.Scikit.around_fitted(oracle).predict(near), oracle.predict(near))


def test_a_pixels_probabilities_do_not_depend_on_its_company(samples, pixels):
    model = rsclass.RandomForest(n_estimators=70, min_samples_leaf=5).fit(samples)
    assert_array_equal(model.predict_proba(pixels[:20_000])[::7], model.predict_proba(pixels[:20_000:7]))


@settings(max_examples=25, deadline=None, derandomize=True)
@given(
    seed=st.integers(0, 1000),
    bands=st.integers(2, 5),
    count=st.sampled_from([30, 400, 3000]),
    voters=st.sampled_from([1, 2, 5, 20]),
    dtype=st.sampled_from(["uint8", "float64"]),
)
def test_neighbours_vote_as_scipys_tree_finds_them(seed, bands, count, voters, dtype):
    random = np.random.default_rng(seed)
    X, y = noisy_classes(random, count, bands, dtype)
    y[X[:, 0] < 5] = 1
    unseen, _ = noisy_classes(random, 500, bands, dtype, levels=14)
    distances, nearest = KDTree(X, leafsize=32, balanced_tree=False).query(unseen, voters + 3)
    is_voter = distances <= distances[:, [voters - 1]] * (1 + 2e-5)
    votes = np.stack([(is_voter & (y[nearest] == id)).sum(axis=1) for id in np.unique(y)], axis=1)
    model = rsclass.NearestNeighbors(n_neighbors=voters).fit(X, y)
    assert_array_equal(model.predict(unseen), np.unique(y)[votes.argmax(axis=1)])
    assert_allclose(model.predict_proba(unseen), votes / votes.sum(axis=1, keepdims=True), atol=1e-12)


def test_a_saved_forest_needs_no_scikit_learn(cli, samples):
    trained = cli("train", OLINDA, "--rois", TRAINING, "-m", "extra-trees", "--trees", 10, "-o", "model.json")
    assert "The trees rely most on" in trained.stdout
    script = (
        "import sys; sys.modules['sklearn'] = None; import rsclass; "
        f"made = rsclass.classify({str(OLINDA)!r}, 'model.json').write('map.tif'); "
        "print(len(rsclass.summarize(made)['importance']))"
    )
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout == "6\n"
    expected = rsclass.classify(OLINDA, rsclass.ExtraTrees(n_estimators=10).fit(samples))
    assert_array_equal(read("map.tif"), expected.to_numpy())

    saved = json.loads(Path("model.json").read_text())
    saved["parameters"]["importances"] = saved["parameters"]["counts"]
    Path("model.json").write_text(json.dumps(saved))
    with pytest.raises(rsclass.InputError, match="lacks an importance"):
        rsclass.load_model("model.json")


def test_importance_goes_to_the_right_band_or_component(samples):
    X = np.insert(samples.X, 2, 7, axis=1)
    model = rsclass.RandomForest(n_estimators=10).fit(X, samples.y)
    oracle = RandomForestClassifier(10, random_state=0).fit(samples.X, samples.y)
    assert_allclose(model.feature_importances_, np.insert(oracle.feature_importances_, 2, 0))

    reduced = rsclass.RandomForest(n_estimators=10, reduce="pca:2").fit(samples)
    assert not hasattr(reduced, "feature_importances_")
    report = rsclass.summarize(None, model=reduced)
    assert {entry["layer"] for entry in report["importance"]} == {"component 1", "component 2"}


def test_threads_change_no_tree():
    fits = [rsclass.read_samples(rsclass.open_scene(OLINDA, workers=workers), TRAINING) for workers in (1, 2)]
    alone, together = (rsclass.RandomForest(n_estimators=8).fit(samples).predictor_ for samples in fits)
    assert_array_equal(alone.thresholds, together.thresholds)


@pytest.mark.parametrize(
    ("flag", "value"), [("--trees", 0), ("--trees", 10_001), ("--leaf-size", 0), ("--leaf-size", -3)]
)
def test_bad_settings_are_refused(cli, flag, value):
    shown = cli.fails("train", OLINDA, "--rois", TRAINING, "-m", "random-forest", flag, value, "-o", "model.json")
    assert f"{flag} must be a whole number" in shown


def test_a_class_too_small_for_a_leaf_is_named(samples):
    model = rsclass.RandomForest(n_estimators=5, min_samples_leaf=150).fit(samples)
    assert ["Class 'sand' has 104 training pixels" in note for note in model.notes_] == [True]
