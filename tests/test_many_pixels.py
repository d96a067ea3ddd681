"""ROIs with more pixels than are kept."""

import json

import numpy as np
import pytest
from helpers import box, write_raster, write_shapes
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage

import rsclass
from rsclass.assessment.held_out import Folds
from rsclass.samples import thinning

SHAPE = (150, 200)
RARE = 4
MOST = 3000


@pytest.fixture
def truth():
    """Three speckled classes, a rare one, and holes."""
    random = np.random.default_rng(0)
    smooth = ndimage.gaussian_filter(random.normal(size=SHAPE), 1.5)
    classes = np.digitize(smooth, np.quantile(smooth, [0.05, 0.7, 0.9])).astype(np.uint8)
    classes[70:74, 90:100] = RARE
    return classes


@pytest.fixture
def scene(truth):
    random = np.random.default_rng(1)
    values = (60 + 12 * truth + random.normal(0, 4 + 2 * truth, (3, *SHAPE))).clip(1, 255).astype(np.uint8)
    values[:, :, 120:123] = 0
    return write_raster("scene.tif", values, nodata=0)


@pytest.fixture
def mask(truth):
    return write_raster("mask.tif", truth[None], nodata=0)


@pytest.fixture
def labelled(truth):
    valid = truth.copy()
    valid[:, 120:123] = 0
    return valid


def test_a_draw_keeps_the_counts_and_patches_of_all_pixels(scene, mask, labelled, caplog):
    samples = rsclass.read_samples(scene, mask, max_roi_pixels=MOST, tile_size=32)
    counts = np.bincount(labelled.ravel())[1:]
    assert f"Of the {counts.sum():,} pixels of mask.tif, 3,000 are drawn" in caplog.text
    assert len(samples) == MOST
    assert_array_equal(samples.y, labelled[samples.rows, samples.cols])
    assert_array_equal(samples.X.T, rsclass.open_scene(scene).read().values[:, samples.rows, samples.cols])
    assert samples.counts[-1] == counts[-1]
    assert_allclose(samples.counts[:-1] / MOST, counts[:-1] / counts.sum(), atol=0.025)
    reported = rsclass.summarize(None, None, samples)["training"]["classes"]
    for id, entry in enumerate(reported, 1):
        patches, patch_count = ndimage.label(labelled == id, np.ones((3, 3)))
        assert (entry["pixels"], entry["rois"]) == (counts[id - 1], patch_count)
        theirs = patches[samples.rows, samples.cols][samples.y == id]
        ours = samples.roi[samples.y == id]
        assert len(set(zip(ours, theirs))) == len(set(ours)) == len(set(theirs))


@pytest.mark.parametrize("most", [MOST, "all"])
def test_tiles_and_workers_change_nothing(scene, mask, most):
    whole = rsclass.read_samples(scene, mask, max_roi_pixels=most, workers=1)
    tiled = rsclass.read_samples(scene, mask, max_roi_pixels=most, tile_size=16, workers=2)
    for name in ("X", "y", "roi", "rows", "cols", "labelled_counts", "roi_counts"):
        assert_array_equal(getattr(whole, name), getattr(tiled, name))
    assert whole.footprint.to_json() == tiled.footprint.to_json()


def test_a_model_has_the_priors_and_the_record_of_all_pixels(scene, mask):
    every = rsclass.read_samples(scene, mask)
    drawn = rsclass.read_samples(scene, mask, max_roi_pixels=MOST)
    exact, model = (rsclass.MaximumLikelihood(priors="sample").fit(samples) for samples in (every, drawn))
    assert_array_equal(model.priors_, exact.priors_)
    assert_array_equal(model.counts_, every.counts)
    assert model.footprint_.to_json() == exact.footprint_.to_json()
    pooled = [rsclass.Mahalanobis().fit(samples).covariance_.diagonal() for samples in (every, drawn)]
    assert_allclose(*pooled, rtol=0.1)
    with pytest.raises(rsclass.InputError, match="train"):
        rsclass.assess(rsclass.classify(scene, model), mask)


def test_a_subset_of_a_draw_can_be_assessed_on_the_rest(scene, mask, labelled):
    drawn = rsclass.read_samples(scene, mask, max_roi_pixels=MOST)
    north = drawn.subset((drawn.rows < 75) & (drawn.y != 1))
    assert_allclose(north.labelled_counts, np.bincount(labelled[:75].ravel())[2:], rtol=0.2)
    class_map = rsclass.classify(scene, rsclass.MinimumDistance().fit(north), same_units=True)
    assert rsclass.assess(class_map, mask).matrix.sum() == np.count_nonzero(labelled) - len(north)


def test_cross_validation_tests_classes_in_their_true_shares(scene, mask):
    drawn = rsclass.read_samples(scene, mask, max_roi_pixels=MOST)
    measured = rsclass.cross_validate(drawn)
    assert measured.overall == pytest.approx(
        rsclass.cross_validate(rsclass.read_samples(scene, mask)).overall, abs=0.03
    )
    assert measured.matrix[:, -1].sum() < drawn.counts[-1] / 3
    assert f"measured on {measured.matrix.sum():,} of the" in " ".join(measured.run.notes)
    folds = Folds.of(drawn)
    common = drawn.y != RARE
    assert len(set(zip(drawn.roi[common], folds.of_pixel[common]))) == len(set(drawn.roi[common]))


def test_a_class_that_is_too_rare_to_be_tested_is_named(scene, caplog):
    shapes = [box(0, 0, 100, 150), box(130, 0, 70, 150), box(110, 5, 2, 1)]
    rois = write_shapes("rois.gpkg", shapes, label=["west", "east", "pond"])
    samples = rsclass.read_samples(scene, rois, max_roi_pixels=1000)
    assert dict(zip(samples.legend.names, samples.labelled_counts)) == {"east": 10_500, "pond": 2, "west": 15_000}
    assert samples.roi_counts.tolist() == [1, 1, 1]
    rsclass.cross_validate(samples, "mindist")
    assert "Class pond is too rare" in caplog.text


def test_clusters_are_named_by_all_pixels(scene):
    ponds = [box(4 * number, 0, 2, 100) for number in range(8)]
    names = [f"small {number}" for number in range(8)]
    rois = write_shapes("rois.gpkg", [*ponds, box(40, 0, 80, 150)], label=[*names, "large"])
    report = rsclass.summarize(
        rsclass.cluster(scene, rsclass.KMeans(2), rois=rois, max_roi_pixels=1000),
        samples=rsclass.read_samples(scene, rois, max_roi_pixels=1000),
    )
    votes = sum(cluster.roi_pixels for cluster in report.results[1].clusters)
    assert_allclose(votes, [12_000] + [200] * 8, atol=1)


def test_a_slow_method_draws_again_unless_a_number_is_given(scene, mask, monkeypatch):
    monkeypatch.setattr(rsclass.NearestNeighbors, "most_pixels", 2000)
    samples = rsclass.read_samples(scene, mask)
    model = rsclass.NearestNeighbors().fit(samples)
    assert len(model.pixels_) == 2000
    assert np.bincount(model.index_)[-1] == samples.counts[-1]
    assert "learns from 2,000 of the pixels" in model.notes_[0]
    assert len(rsclass.NearestNeighbors().fit(samples.X, samples.y).pixels_) == len(samples)
    assert len(rsclass.NearestNeighbors().fit(rsclass.read_samples(scene, mask, max_roi_pixels=MOST)).pixels_) == MOST


def test_a_forest_takes_fewer_of_a_draw(scene, mask, monkeypatch):
    monkeypatch.setattr(rsclass.RandomForest, "most_of_a_draw", 1500)
    forest = rsclass.RandomForest(n_estimators=2)
    assert not forest.fit(rsclass.read_samples(scene, mask)).notes_
    monkeypatch.setattr(thinning, "_USUAL_PIXELS", MOST)
    assert "learns from 1,500 of the pixels" in forest.fit(rsclass.read_samples(scene, mask)).notes_[0]


@pytest.mark.parametrize(
    "command",
    [
        ["train", "-o", "model.json"],
        ["classify", "-o", "map.tif"],
        ["cluster", "-k", "3", "-o", "map.tif"],
        ["compare", "-m", "mindist"],
        ["check"],
        ["plot", "--signatures", "-o", "chart.svg"],
    ],
    ids=lambda command: command[0],
)
def test_the_notice_and_its_advice_in_the_shell(cli, scene, mask, command, monkeypatch):
    monkeypatch.setattr(thinning, "_USUAL_PIXELS", MOST)
    words = [*command, scene, "--rois", mask, "--overwrite"]
    done = cli(*words)
    assert "raise --max-roi-pixels" in " ".join((done.stdout + done.stderr).split())
    done = cli(*words, "--max-roi-pixels", "all")
    assert "drawn at random" not in " ".join((done.stdout + done.stderr).split())


def test_a_saved_model_has_the_full_counts(cli, scene, mask, labelled):
    done = cli("train", scene, "--rois", mask, "--max-roi-pixels", MOST, "-o", "model.json", "--json")
    counts = np.bincount(labelled.ravel())[1:].tolist()
    assert [entry["pixels"] for entry in json.loads(done.stdout)["training"]["classes"]] == counts
    assert rsclass.load_model("model.json").counts_.tolist() == counts


@pytest.mark.parametrize("setting", [0, 999, -5000, 1500.5, "most", True])
def test_bad_limits(scene, mask, setting):
    with pytest.raises(rsclass.InputError, match="takes 'all' or a number from 1000"):
        rsclass.read_samples(scene, mask, max_roi_pixels=setting)


def test_a_limit_with_nothing_to_read_is_refused(cli, scene, mask):
    with pytest.raises(rsclass.InputError, match="max_roi_pixels"):
        rsclass.compare(scene, rsclass.read_samples(scene, mask), max_roi_pixels="all")
    assert "none are given" in cli("cluster", scene, "-o", "map.tif", "--max-roi-pixels", "all", status=2).stderr


def test_compare_draws_for_its_slowest_methods_and_says_so(scene, mask, monkeypatch):
    monkeypatch.setattr(rsclass.SupportVectorMachine, "most_compared", 1000)
    monkeypatch.setattr("rsclass.jobs.compare._MOST_TESTED", 5000)
    sizes = []
    fit = rsclass.Scikit.fit_estimator
    monkeypatch.setattr(rsclass.Scikit, "fit_estimator", lambda *given: (sizes.append(len(given[1])), fit(*given)))
    report = rsclass.compare(scene, mask, ["svm", "maxlik"])
    assert sizes == [1000] * 5
    notes = " ".join(report.run.notes)
    assert "measured on 5,000 of the" in notes
    assert "svm learns from 1,000 pixels of each fold" in notes

    samples = rsclass.read_samples(scene, mask, max_roi_pixels=1500)
    (entry,) = rsclass.compare(scene, samples, ["svm"])["methods"]
    assert entry["overall"] == rsclass.cross_validate(samples, "svm").overall
