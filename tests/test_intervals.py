"""The 95% intervals: against the mid-p binomial and gamma intervals, their properties, and their coverage."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import optimize, stats

from rsclass.accuracy.estimates import Estimate, StratifiedSample


def sample_of(counts, sizes, **options):
    """`counts` has the axes stratum, map class and reference class."""
    counts = np.array(counts)
    units = np.repeat(np.arange(counts.size), counts.ravel())
    strata, mapped, reference = np.unravel_index(units, counts.shape)
    return StratifiedSample(strata, mapped, reference, np.array(sizes, float), **options)


def by_map_class(matrix, sizes, **options):
    counts = np.eye(len(matrix), dtype=int)[:, :, None] * np.array(matrix)
    return sample_of(counts, sizes, stratum_classes=np.arange(len(matrix)), **options)


def figures(sample, classes):
    methods = (sample.users, sample.producers, sample.share)
    return [sample.overall, *(method(k) for method in methods for k in range(classes))]


def ends(estimate):
    return [estimate.low, estimate.high]


def width(estimate):
    return estimate.high - estimate.low


def mid_p(hits, units):
    """The textbook definition: each tail, with half the probability of the count seen, is 2.5%."""

    def lower_tail_beyond(p, level):
        return stats.binom.cdf(hits - 1, units, p) + stats.binom.pmf(hits, units, p) / 2 - level

    low = optimize.brentq(lower_tail_beyond, 0, 1, args=(0.975,)) if hits else 0
    high = optimize.brentq(lower_tail_beyond, 0, 1, args=(0.025,)) if hits < units else 1
    return [low, high]


@pytest.mark.parametrize(("hits", "units"), [(0, 20), (1, 29), (15, 148), (81, 263), (50, 50), (1, 2), (1, 1), (0, 1)])
def test_users_accuracy_of_a_stratum_is_the_mid_p_binomial_interval(hits, units):
    sample = by_map_class([[hits, units - hits], [3, 40]], [10, 90])
    assert ends(sample.users(0)) == pytest.approx(mid_p(hits, units), abs=1e-8)


def test_every_figure_of_a_simple_random_sample_is_the_mid_p_binomial_interval():
    sample = sample_of([[[30, 2, 0], [5, 50, 1], [0, 0, 4]]], [1000])
    assert ends(sample.overall) == pytest.approx(mid_p(84, 92))
    assert ends(sample.users(0)) == pytest.approx(mid_p(30, 32))
    assert ends(sample.users(2)) == pytest.approx(mid_p(4, 4))
    assert ends(sample.producers(0)) == pytest.approx(mid_p(30, 35))
    assert ends(sample.share(2)) == pytest.approx(mid_p(5, 92))


def test_a_rare_class_has_the_mid_p_gamma_interval():
    """Fay and Kim's interval for a weighted sum of Poisson counts. The heaviest stratum shows none."""
    found = np.array([0, 3, 7])
    units = 20_000
    sizes = np.array([0.6, 0.3, 0.1])
    weights = sizes / units
    means = weights @ found + np.array([0, weights.max()])
    variances = weights**2 @ found + np.array([0, weights.max() ** 2])
    gammas = stats.gamma(means**2 / variances, scale=variances / means)
    expected = [optimize.brentq(lambda x, p: gammas.cdf(x).mean() - p, 0, 1, args=(p,)) for p in (0.025, 0.975)]
    sample = sample_of([[[count, units - count]] for count in found], sizes)
    assert ends(sample.share(0)) == pytest.approx(expected, rel=1e-3)


def test_a_large_sample_has_the_normal_interval():
    sample = by_map_class(1000 * np.array([[66, 5, 4], [9, 55, 11], [12, 9, 130]]), [2, 3, 15])
    for estimate in figures(sample, 3):
        margins = [estimate.value - estimate.low, estimate.high - estimate.value]
        assert margins == pytest.approx([1.96 * estimate.se] * 2, rel=0.02)


def test_units_off_the_map_count_for_areas_alone():
    mapped = np.repeat([0, 0, -1], [18, 2, 30])
    reference = np.repeat([0, 1, 0], [18, 2, 30])
    sample = StratifiedSample(np.zeros(50, int), mapped, reference, np.array([1.0]))
    assert ends(sample.overall) == pytest.approx(mid_p(18, 20))
    assert ends(sample.producers(0)) == pytest.approx(mid_p(18, 18))
    assert ends(sample.share(0)) == pytest.approx(mid_p(18, 50))


def test_unequal_pixels_count_as_fewer_units():
    """Ten pixels of area 3 and ten of area 1 are worth 40² / 100 = 16 equal ones."""
    sample = by_map_class([[20]], [1], cell_areas=np.repeat([3.0, 1.0], 10))
    assert ends(sample.users(0)) == pytest.approx(mid_p(16, 16))


def test_the_less_is_known_of_the_strata_the_wider_a_rare_class_s_users_accuracy():
    own_strata = by_map_class([[45, 5], [1, 199]], [1, 99])
    unknown = replace(own_strata, stratum_classes=None)
    known_areas = replace(unknown, mapped_sizes=np.array([1.1, 98.9, 0]))
    assert unknown.users(0).low < 0.5
    assert 0.6 < known_areas.users(0).low < own_strata.users(0).low
    assert known_areas.users(0).low < 0.9 / 1.1  # the tenth that the sample missed may all be wrong


def test_unclassified_land_is_never_right():
    sample = by_map_class([[50, 0, 0], [0, 50, 0], [3, 2, 0]], [45, 45, 10], mapped_sizes=np.array([45, 45, 10]))
    assert sample.overall.high == pytest.approx(0.9)
    assert sample.overall.low < 0.89


def test_only_a_census_of_the_strata_that_matter_has_no_width():
    matrix = [[18, 2], [1, 29]]
    partly = by_map_class(matrix, [20, 300], pixels=np.array([20, 300]))
    assert ends(partly.users(0)) == pytest.approx([0.9, 0.9])
    assert width(partly.producers(0)) > 0.1
    assert width(replace(partly, stratum_classes=None).users(0)) > 0.1
    whole = by_map_class(matrix, [20, 30], pixels=np.array([20, 30]))
    assert [width(estimate) for estimate in figures(whole, 2)] == [0] * 7


def test_limits_stay_within_what_the_unlabelled_pixels_allow():
    sample = sample_of([[[49, 49]]], [100], pixels=np.array([100]))
    assert ends(sample.share(0)) == pytest.approx([0.49, 0.51])


def test_a_stratum_with_one_unit_leaves_its_area_in_doubt():
    overall = by_map_class([[500, 0], [0, 1]], [60, 40]).overall
    assert np.isnan(overall.se)
    assert 0.5 < overall.low <= 0.6 + 0.4 * mid_p(1, 1)[0]


def test_a_class_that_is_never_mapped():
    sample = by_map_class([[20, 0, 2], [1, 20, 1]], [1, 1])
    assert np.isnan(sample.users(2)).all()
    assert sample.producers(2).low == 0 < sample.producers(2).high


def test_scaling_covers_the_limits():
    assert Estimate(0.5, 0.125, 0.25, 0.75).scaled(8) == Estimate(value=4, se=1, low=2, high=6)


def test_256_classes_keep_narrow_intervals():
    rng = np.random.default_rng(0)
    mapped = np.arange(100_000) % 256
    reference = np.where(rng.random(len(mapped)) < 0.85, mapped, rng.integers(256, size=len(mapped)))
    sample = StratifiedSample(mapped, mapped, reference, np.ones(256), stratum_classes=np.arange(256))
    for estimate in figures(sample, 5):
        assert width(estimate) == pytest.approx(2 * 1.96 * estimate.se, rel=0.05)


@st.composite
def samples(draw):
    """Small samples of three classes, with every option. No stratum is labelled whole."""
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    units = np.array(draw(st.lists(st.integers(1, 30), min_size=1, max_size=5)))
    strata = np.repeat(np.arange(len(units)), units)
    sizes = 10 ** rng.uniform(0, 5, len(units))
    stratum_classes = rng.integers(3, size=len(units)) if draw(st.booleans()) else None
    mapped = rng.integers(-1, 3, len(strata)) if stratum_classes is None else stratum_classes[strata]
    right = (rng.random(len(strata)) < draw(st.sampled_from([0, 0.8, 1]))) & (mapped >= 0)
    return StratifiedSample(
        strata=strata,
        mapped=mapped,
        reference=np.where(right, mapped, rng.integers(3, size=len(strata))),
        sizes=sizes,
        pixels=units + draw(st.sampled_from([1, 20, 10**6])) if draw(st.booleans()) else None,
        cell_areas=rng.uniform(1, 5, len(strata)) if draw(st.booleans()) else None,
        stratum_classes=stratum_classes,
        mapped_sizes=np.append(rng.dirichlet([1, 1, 1]) * sizes.sum(), 0) if draw(st.booleans()) else None,
    )


@settings(max_examples=300)
@given(samples())
def test_limits_hold_the_estimate_lie_in_0_to_1_and_differ(sample):
    for estimate in figures(sample, 3):
        if np.isnan(estimate.value):
            assert np.isnan(ends(estimate)).all()
        else:
            assert 0 <= estimate.low <= estimate.value <= estimate.high <= 1
            assert estimate.low < estimate.high


@given(samples())
def test_the_unit_of_area_changes_no_limit(sample):
    mapped_sizes = None if sample.mapped_sizes is None else 900 * sample.mapped_sizes
    rescaled = replace(sample, sizes=900 * sample.sizes, mapped_sizes=mapped_sizes)
    for before, after in zip(figures(sample, 3), figures(rescaled, 3)):
        assert ends(after) == pytest.approx(ends(before), abs=1e-7, nan_ok=True)


@pytest.mark.parametrize("moved", [0, 0.002], ids=["the map's strata", "other strata"])
def test_coverage_with_a_rare_class_and_a_near_perfect_one(moved):
    """`moved` is the part of the largest stratum that the map wrongly puts in the rare class."""
    sizes = np.array([0.02, 0.28, 0.7])
    within = np.zeros((3, 3, 3))
    within[0, 0] = [0.8, 0.05, 0.15]
    within[1, 1] = [0, 0.994, 0.006]
    within[2, 2] = [0.004, 0.046, 0.95 - moved]
    within[2, 0, 2] = moved
    matrix = np.tensordot(sizes, within, axes=1)
    right = matrix.diagonal()
    truth = np.concatenate([[right.sum()], right / matrix.sum(axis=1), right / matrix.sum(axis=0), matrix.sum(axis=0)])

    rng = np.random.default_rng(0)
    results = []
    for _ in range(400):
        counts = rng.multinomial([50, 80, 170], within.reshape(3, 9)).reshape(3, 3, 3)
        sample = sample_of(counts, sizes, stratum_classes=None if moved else np.arange(3))
        results.append(figures(sample, 3))
    value, se, low, high = np.moveaxis(np.array(results), -1, 0)
    assert ((low <= truth) & (truth <= high)).mean(axis=0).min() >= 0.9
    assert (np.abs(value - truth) <= 1.96 * se).mean(axis=0).min() < 0.6
