import re
from pathlib import Path

import numpy as np
import pytest
import skfuzzy
from helpers import OLINDA, TRAINING, VALIDATION, gaussian_classes, read, write_raster
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.cluster.hierarchy import linkage
from scipy.spatial.distance import cdist, pdist
from sklearn.cluster import KMeans
from sklearn.decomposition import PCA
from sklearn.metrics import adjusted_rand_score

import rsclass
from rsclass.models import CLUSTERING
from rsclass.models.clustering.hierarchy import ward
from rsclass.scenes.pixels import draw_pixels

PIXELS = read(OLINDA).reshape(6, -1).T


def squared_error(model, X):
    return cdist(X, model.cluster_centers_, "sqeuclidean").min(axis=1).sum()


def test_kmeans_on_a_sample_is_as_good_as_scikit_learn_on_all():
    best = KMeans(8, n_init=10, random_state=0).fit(PIXELS.astype(float)).inertia_
    for sample in (30_000, "all"):
        assert squared_error(rsclass.cluster(OLINDA, sample=sample).model, PIXELS) < 1.005 * best


@given(st.integers(0, 99), st.integers(1, 19), st.integers(2, 7))
@settings(max_examples=6)
def test_lloyd_steps_equal_scikit_learn(seed, bands, count):
    X = gaussian_classes(seed, bands, count, size=61)[0]
    ours = rsclass.KMeans(init=X[::61], max_iter=3, tol=0).fit_quietly(X)
    theirs = KMeans(count, init=X[::61], max_iter=3, tol=0).fit(X)
    assert_allclose(ours.cluster_centers_, sorted(theirs.cluster_centers_, key=sum), atol=1e-9)
    assert ours.inertia_ == pytest.approx(theirs.inertia_)


@pytest.mark.parametrize("fuzzifier", [1.1, 1.5, 2, 3.3])
def test_fuzzy_kmeans_agrees_with_scikit_fuzzy(fuzzifier):
    X = PIXELS[::41].astype(float)
    ours = rsclass.FuzzyKMeans(4, fuzzifier=fuzzifier, tol=1e-8).fit(X)
    centres, memberships, *_, objective, _, _ = skfuzzy.cmeans(
        X.T, 4, fuzzifier, 1e-9, 2000, init=np.eye(4)[ours.predict(X)].T
    )
    assert_allclose(ours.cluster_centers_, centres, atol=1e-4)
    assert_allclose(ours.predict_proba(X), memberships.T, atol=1e-5)
    assert ours.objective_ == pytest.approx(objective[-1])
    assert_allclose(ours.predict_proba(ours.cluster_centers_), np.eye(4), atol=1e-12)


def test_no_cluster_is_empty():
    X = gaussian_classes(0, 3, 3)[0]
    assert rsclass.KMeans(init=[X[0], X[0], X[0] + 1e4]).fit(X).sizes_.min() > 0
    with pytest.raises(rsclass.InputError, match="only 2 distinct spectra"):
        rsclass.KMeans(3).fit(np.tile([[1, 2], [3, 4]], (50, 1)))


def separated(seed, count, bands):
    random = np.random.default_rng(seed)
    while pdist(centres := random.uniform(20, 230, (count, bands))).min() < 32:
        pass
    sizes, spreads = random.integers(300, 3000, count), random.uniform(0.3, 1.2, count) * pdist(centres).min() / 12
    truth = np.repeat(range(count), sizes)
    return centres[truth] + random.normal(size=(len(truth), bands)) * spreads[truth, None], truth


@given(st.integers(0, 999), st.sampled_from([5, 11]), st.sampled_from([3, 6]), st.sampled_from([1, 100, 1 / 255]))
@settings(max_examples=20)
def test_isodata_finds_the_true_number_in_any_units(seed, count, bands, scale):
    X, truth = separated(seed, count, bands)
    model = rsclass.Isodata(8).fit(X * scale)
    assert len(model.cluster_centers_) == count
    assert adjusted_rand_score(truth, model.predict(X * scale)) > 0.999
    assert sum(step["merged" if count == 5 else "split"] for step in model.history_) >= 3


def test_isodata_discards_and_merges_by_the_textbook():
    X = np.array([[0], [1], [2], [3], [3], [20], [22], [48]])
    settings = {"init": [[0], [3], [21], [48]], "min_size": 2, "max_std": 99, "max_iter": 2}
    model = rsclass.Isodata(2, min_distance=3, **settings).fit(X)
    assert model.history_[0] == {"iteration": 1, "clusters": 2, "discarded": 1, "split": 0, "merged": 1}
    assert model.cluster_centers_.ravel().tolist() == [1.8, 30]
    assert len(rsclass.Isodata(2, min_distance=3, max_merges=0, **settings).fit(X).sizes_) == 3


def test_starts():
    X = np.array([[0, 0], [1, 1], [10, 0], [4, 9], [9, 1]])
    assert rsclass.KMeans(3, init="maxmin", max_iter=0).fit(X).cluster_centers_.tolist() == [[0, 0], [10, 0], [4, 9]]
    assert_allclose(
        rsclass.KMeans(3, init="envi", max_iter=0).fit(X).cluster_centers_, X.mean(0) + np.outer([-1, 0, 1], X.std(0))
    )


@pytest.mark.parametrize(
    "text",
    [
        "Starts\n\nb1;b2;b3;b4;b5;b7\n90;80;60;14;13;12,5\n60;44;32;75;60;30\n",
        "1,2,3,4,5,7\n90,80,60,14,13,12.5\n60,44,32,75,60,30",
        "name,swir2,B5,4,Red,green,blue\nsea,12.5,13,14,60,80,90\nwood,30,60,75,32,44,60",
        "90\t80\t60\t14\t13\t12.5\n60\t44\t32\t75\t60\t30",
    ],
)
def test_given_centres_from_a_spreadsheet(cli, text):
    Path("centres.csv").write_text(text.replace("44", "n/a").replace("80", "?"))
    assert "'?' is not a number" in cli.fails("cluster", OLINDA, "--init", "centres.csv", "-o", "c.tif")
    Path("centres.csv").write_text(text)
    found = cli.json("cluster", OLINDA, "--init", "centres.csv", "--max-iter", 0, "-o", "c.tif")["clustering"]
    assert [c["center"] for c in found["clusters"]] == [[90, 80, 60, 14, 13, 12.5], [60, 44, 32, 75, 60, 30]]


def test_a_setting_of_zero_is_among_those_to_reproduce():
    report = rsclass.summarize(rsclass.cluster(OLINDA, rsclass.KMeans(3, max_iter=0)))
    report.write("report.txt")
    assert re.search(r"Max iter +0\n", Path("report.txt").read_text(encoding="utf-8"))


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ("a,40,20\nb,55,90\nTotal,95,110\n", "Line 4 of centres.csv holds totals"),
        ("", "has a header but no centres"),
    ],
)
def test_rows_that_are_no_centres_are_refused(cli, rows, cause):
    Path("centres.csv").write_text("name,red,nir\n" + rows)
    assert cause in cli.fails("cluster", OLINDA, "--bands", "red,nir", "--init", "centres.csv", "-o", "c.tif")


def test_ward_equals_scipy_on_repeated_points():
    centres, sizes = gaussian_classes(1, 3, 1, size=9)[0], np.arange(1, 10)
    assert_allclose(ward(centres, sizes)[:, 2], linkage(np.repeat(centres, sizes, axis=0), "ward")[-8:, 2])


def test_merging_joins_whole_clusters():
    X, truth = separated(3, 4, 3)
    fine, merged = (rsclass.KMeans(12, merge_to=to).fit(X) for to in (None, 4))
    assert adjusted_rand_score(truth, merged.predict(X)) == 1
    assert len(set(zip(fine.predict(X), merged.predict(X)))) == 12
    assert_allclose(merged.predict_proba(X).sum(axis=1), 1)


def test_pca_before_clustering():
    X, reduced = PIXELS[::20], PCA(2).fit_transform(PIXELS[::20].astype(float))
    model = rsclass.KMeans(4, reduce="pca:2").fit(X)
    assert adjusted_rand_score(model.predict(X), KMeans(4, n_init=10, random_state=0).fit_predict(reduced)) > 0.97
    assert_allclose(model.cluster_centers_, [X[model.predict(X) == k].mean(axis=0) for k in range(4)], atol=6)


@pytest.mark.parametrize("method", CLUSTERING)
def test_report_and_numbering(cli, method):
    report = cli.json("cluster", OLINDA, "-m", method, "-k", 5, "-o", "c.tif", "--memberships", "m.tif")
    labels, shares = read("c.tif"), read("m.tif")
    assert np.all(np.diff([PIXELS[labels.ravel() == k].mean() for k in range(1, 6)]) > 0)
    assert report["clustering"]["converged"]
    assert [c["pixels"] for c in report["map"]["classes"]] == np.bincount(labels.ravel())[1:].tolist()
    assert_allclose(shares.sum(axis=0), 1, atol=1e-6)
    assert np.mean(shares.argmax(axis=0) + 1 == labels) > 0.9999


def test_clusters_named_from_rois_can_be_assessed(cli, samples):
    report = cli.json("cluster", OLINDA, "-k", 12, "--rois", TRAINING, "--reference", VALIDATION, "-o", "c.tif")
    labels, check = read("c.tif"), rsclass.read_samples(OLINDA, VALIDATION)
    votes = np.zeros((13, 6), int)
    np.add.at(votes, (labels[samples.rows, samples.cols], samples.y), 1)
    expected = np.mean(votes.argmax(axis=1)[labels[check.rows, check.cols]] == check.y)
    assert report["accuracy"]["overall"] == pytest.approx(expected)
    assert cli.json("assess", "c.tif", "--reference", VALIDATION)["accuracy"] == report["accuracy"]
    by_id = write_raster(
        "ids.tif", np.zeros_like(labels), crs=check.scene.grid.crs, transform=check.scene.grid.transform
    )
    values = read(by_id)
    values[check.rows, check.cols] = check.y
    write_raster(by_id, values, crs=check.scene.grid.crs, transform=check.scene.grid.transform)
    assert rsclass.assess("c.tif", by_id).overall == pytest.approx(expected)


def test_held_out_rois_never_name_a_cluster(cli, stripes):
    from helpers import box, stripe_boxes, write_shapes

    rois = write_shapes("r.gpkg", [*stripe_boxes()[:4], box(44, 4, 5, 5)], label=list("aabbb"))
    found = cli.json("cluster", write_raster("s.tif", stripes[0]), "-k", 3, "--rois", rois, "-o", "c.tif")["accuracy"]
    assert found["unclassified"] == 25  # the third stripe has no other ROI


def test_unnamed_clusters_cannot_be_assessed(cli):
    cli("cluster", OLINDA, "-o", "c.tif")
    assert "accuracy" not in cli.json("assess", "c.tif", "--reference", VALIDATION)


def test_sample_is_filled_from_a_mostly_empty_scene():
    values = np.zeros((2, 600, 600), np.uint8)
    values[:, 100:160, 200:260] = np.random.default_rng(0).integers(1, 99, (2, 60, 60))
    drawn = draw_pixels(rsclass.open_scene(write_raster("s.tif", values)), 2000).X
    assert 1000 <= len(drawn) <= 2000
    assert drawn.min() > 0


def test_a_large_scene_is_sampled_well_whatever_the_tiles():
    scene = write_raster("s.tif", np.tile(read(OLINDA), (1, 6, 6)), tiled=True)
    a, b = (rsclass.cluster(scene, sample=40_000, tile_size=size).model for size in (None, 208))
    assert_array_equal(a.cluster_centers_, b.cluster_centers_)
    assert squared_error(a, PIXELS) < 1.005 * rsclass.KMeans().fit(PIXELS).inertia_
    corner = np.zeros((1, 600, 600), "u1")
    corner[0, :50, 300:350] = 7
    assert len(draw_pixels(rsclass.open_scene(write_raster("c.tif", corner)), 1000).X) >= 500


@pytest.mark.parametrize("left", [2304, 2560])
def test_a_small_lake_anywhere_in_a_full_scene_gets_a_cluster(left):
    values = np.tile(np.random.default_rng(0).integers(100, 120, (256, 256), "u1"), (24, 24))
    values[2560:2810, left : left + 250] = 10
    centres = rsclass.cluster(write_raster("s.tif", values, tiled=True), rsclass.KMeans(3)).model.cluster_centers_
    assert centres[0] == 10


def test_sample_all_covers_every_pixel():
    scene = write_raster("s.tif", np.tile(read(OLINDA), (1, 2, 1)))
    model = rsclass.cluster(scene, rsclass.KMeans(4, tol=0), sample="all").model
    assert model.sizes_.sum() == 2 * len(PIXELS)
    assert_allclose(model.cluster_centers_, [PIXELS[model.predict(PIXELS) == k].mean(axis=0) for k in range(4)])
    assert_array_equal(model.sizes_, 2 * np.bincount(model.predict(PIXELS)))
