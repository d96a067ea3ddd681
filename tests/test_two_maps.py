"""Two maps on one reference: each one's estimates, and the test of their difference."""

import numpy as np
import pytest
from helpers import TRANSFORM, box, write_raster, write_shapes
from sampling import labelled, uneven_truth, with_errors
from scipy import ndimage, stats

import rsclass
from rsclass.accuracy.estimates import StratifiedSample
from rsclass.accuracy.mcnemar import durkalski, mcnemar

TRUTH = uneven_truth()
FIRST = with_errors(TRUTH, 0.05, seed=1)
SECOND = with_errors(TRUTH, np.where(TRUTH == 1, 0.1, 0.5), seed=2)


@pytest.fixture
def drawn():
    return rsclass.sample(write_raster("a.tif", FIRST), 300, allocation="equal")


def stratified_mean(drawn, values, finite=True):
    """Cochran's mean and standard error."""
    strata = FIRST[drawn.rows, drawn.cols]
    parts = [values[drawn.rows, drawn.cols][strata == k].astype(float) for k in (1, 2, 3)]
    pixels = np.bincount(FIRST.ravel())[1:]
    shares = pixels / pixels.sum()
    variances = [(1 - finite * len(part) / size) * stats.sem(part) ** 2 for part, size in zip(parts, pixels)]
    return shares @ [part.mean() for part in parts], np.sqrt(shares**2 @ variances)


def reference_and_design(drawn, recorded):
    frame = labelled(drawn, TRUTH)
    return {"reference": frame} if recorded else {"reference": frame.drop(columns="design"), "design": "stratified"}


@pytest.mark.parametrize("recorded", [True, False])
def test_the_second_map_is_weighted_by_the_firsts_strata(drawn, recorded):
    found = rsclass.assess("a.tif", second=write_raster("b.tif", SECOND), **reference_and_design(drawn, recorded))
    second = found["second"]["estimates"]
    assert (found.estimates["estimator"], second["estimator"]) == ("Olofsson et al. 2014", "Stehman 2014")
    assert [second["overall"]["value"], second["overall"]["se"]] == pytest.approx(
        stratified_mean(drawn, SECOND == TRUTH)
    )
    test = found["mcnemar"]
    gains = (FIRST == TRUTH).astype(int) - (SECOND == TRUTH)
    assert [test["difference"], test["difference_se"]] == pytest.approx(stratified_mean(drawn, gains, finite=False))
    assert "a.tif is right more often" in str(found)


@pytest.mark.parametrize("recorded", [True, False])
def test_nodata_on_the_second_map_leaves_the_firsts_estimates_alone(drawn, recorded):
    clouded = np.where((FIRST != TRUTH) | (np.arange(200) < 50), 0, SECOND)
    options = reference_and_design(drawn, recorded)
    found = rsclass.assess("a.tif", second=write_raster("b.tif", clouded, nodata=0), **options)
    assert found.estimates == rsclass.assess("a.tif", **options).estimates
    expected = stratified_mean(drawn, clouded == TRUTH)[0] / stratified_mean(drawn, clouded > 0)[0]
    assert found["second"]["estimates"]["overall"]["value"] == pytest.approx(expected)


@pytest.mark.parametrize("partial", [np.where(FIRST != TRUTH, 0, SECOND), SECOND[:60]], ids=["nodata", "smaller"])
def test_gaps_in_the_first_map_leave_the_seconds_estimates_alone(drawn, partial):
    frame = labelled(drawn, TRUTH)
    found = rsclass.assess(write_raster("b.tif", partial, nodata=0), frame, second="a.tif")
    assert found["second"]["estimates"] == rsclass.assess("a.tif", frame).estimates


def test_the_summary_says_how_many_points_lie_on_a_smaller_map(drawn):
    frame = labelled(drawn, TRUTH)
    on_map = (frame.geometry.y > (TRANSFORM @ (0, 60))[1]).sum()
    summary = " ".join(str(rsclass.assess(write_raster("b.tif", SECOND[:60], nodata=0), frame)).split())
    assert f"sample of {len(frame)} points, of which {on_map} lie on the map." in summary
    assert "lie on the map" not in " ".join(str(rsclass.assess("a.tif", frame)).split())


def test_equal_counts_do_not_make_the_strata_a_maps_own(stripes):
    frame = labelled(rsclass.sample(write_raster("a.tif", stripes[1]), 90), stripes[1])
    found = rsclass.assess(write_raster("b.tif", np.roll(stripes[1], 7, axis=1)), frame).estimates
    assert found["estimator"] == "Stehman 2014"


def test_the_verdict_follows_the_area_and_not_the_points(drawn):
    worse_first = np.where(FIRST == 1, TRUTH, with_errors(TRUTH, 0.5, seed=3))
    worse_second = np.where(FIRST == 1, with_errors(TRUTH, 0.4, seed=4), TRUTH)
    maps = write_raster("b.tif", worse_first), write_raster("c.tif", worse_second)
    found = rsclass.assess(maps[0], labelled(drawn, TRUTH), second=maps[1])
    assert found["mcnemar"]["only_first"] < found["mcnemar"]["only_second"]
    assert "b.tif is right more often" in str(found)


@pytest.mark.parametrize("kind", ["polygons", "raster"])
def test_pixels_are_tested_in_groups(kind):
    maps = write_raster("a.tif", FIRST), write_raster("b.tif", with_errors(TRUTH, 0.05, seed=5))
    gains = (FIRST == TRUTH).astype(int) - (with_errors(TRUTH, 0.05, seed=5) == TRUTH)
    if kind == "raster":
        reference = write_raster("truth.tif", TRUTH)
        means = [gains[row : row + 15, col : col + 15].mean() for row in range(0, 150, 15) for col in range(0, 200, 15)]
    else:
        reference = write_shapes("r.gpkg", [box(0, 10 * k, 10 + 9 * k, 10) for k in range(15)], label=[1] * 15)
        means = [gains[10 * k : 10 * k + 10, : 10 + 9 * k].mean() for k in range(15)]
    found = rsclass.assess(maps[0], reference, second=maps[1], tile_size=32)["mcnemar"]
    chi2 = np.sum(means) ** 2 / np.sum(np.square(means))
    assert [found["groups"], found["chi2"], found["p"]] == pytest.approx([len(means), chi2, stats.chi2.sf(chi2, 1)])


def test_a_few_unanimous_groups_prove_no_more_than_a_sign_test():
    assert durkalski(np.full(4, 0.3)).p == pytest.approx(stats.binomtest(4, 4).pvalue)


def patchy_gains(random, side):
    """Two equally good maps, whose errors come in patches."""
    fields = ndimage.gaussian_filter(random.normal(size=(2, side, side)), (0, 1, 1), mode="wrap")
    right = fields < fields.std()
    return right[0].astype(int) - right[1]


def test_equal_maps_with_patchy_errors_rarely_differ():
    random = np.random.default_rng(0)
    by_square = []
    by_pixel = []
    for _ in range(300):
        gains = patchy_gains(random, 200)
        by_square.append(durkalski(gains.reshape(10, 20, 10, 20).mean(axis=(1, 3)).ravel()).p)
        by_pixel.append(mcnemar(np.sum(gains > 0), np.sum(gains < 0)).p)
    assert 0.02 < np.mean(np.less(by_square, 0.05)) < 0.09 < 0.35 < np.mean(np.less(by_pixel, 0.05))


@pytest.mark.parametrize("rate", [0.005, 0.05])
def test_equal_maps_rarely_differ_on_a_stratified_sample(rate):
    """The first map gains in the small stratum just the area that it loses in the large one."""
    random = np.random.default_rng(0)
    strata = np.repeat([0, 1], 200)
    p = []
    for _ in range(600):
        differs = random.random(400) < np.where(strata == 0, rate, 9 * rate)
        first_wrong = differs & (strata == 0)
        sample = StratifiedSample(strata, first_wrong.astype(int), np.zeros(400, int), np.array([9.0, 1.0]))
        p.append(sample.difference(~(differs & (strata == 1))).p)
    assert np.mean(np.less(p, 0.05)) < 0.07
