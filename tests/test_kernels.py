"""Every loop against plain NumPy or SciPy, between guard bytes and through both loaders; and the loaders' faults."""

import itertools
import os
import subprocess
import sys
from collections import Counter
from pathlib import Path

import llvmlite.binding as llvm
import numpy as np
import probe_loops
import pytest
from guards import guarded
from helpers import OLINDA, PROGRAM, TRAINING, read
from numpy.lib.stride_tricks import sliding_window_view
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage, special
from scipy.spatial.distance import cdist

import rsclass
from rsclass.base.ground import VaryingAreas
from rsclass.base.window import Window
from rsclass.kernels import cache, evidence, native, regions, spatial, surfaces
from rsclass.kernels.arguments import WIDTH
from rsclass.kernels.layouts import CROWD, UNSETTLED, Metric, Planes, Poll, Span, ZoneRuns
from rsclass.kernels.likeness import like_together
from rsclass.kernels.margins import Machines
from rsclass.kernels.neighbours import Neighbours
from rsclass.kernels.spectral import Components, bounded_ratio, project, softmax, standardise
from rsclass.kernels.sums import ClusterSums, ScatterSums, cluster_sums, scatter_sums
from rsclass.kernels.trees import Trees
from rsclass.models.confidence import typicality

PIXEL_COUNTS = [0, 1, WIDTH - 1, WIDTH, WIDTH + 1, 5 * WIDTH + 3]
BAND_COUNTS = [1, 2, 3, 7, 17]
SHAPES = [(1, 1), (1, 40), (37, 1), (5, WIDTH), (23, WIDTH + 1)]
LAYOUTS = {
    "by band": np.ascontiguousarray,
    "by pixel": np.asfortranarray,
    "with gaps": lambda array: array.repeat(2, axis=0).repeat(3, axis=1)[::2, ::3],
    "backwards": lambda array: array[::-1, ::-1].copy()[::-1, ::-1],
    "unaligned": lambda array: np.frombuffer(b"\0" + array.tobytes(), array.dtype, offset=1).reshape(array.shape),
}


@pytest.fixture
def random():
    return np.random.default_rng(0)


@pytest.fixture
def no_loops_yet(monkeypatch):
    """Forget the loops that are loaded, and make those of `probe_loops` known as "probe.*"."""
    monkeypatch.setattr(native, "_loaded", {})
    monkeypatch.setitem(sys.modules, "rsclass.kernels.loops.probe", probe_loops)


@pytest.fixture
def empty_cache(no_loops_yet, monkeypatch, tmp_path):
    monkeypatch.setenv("RSCLASS_CACHE_DIR", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture(params=["_load_object_file", "_load_through_numba"])
def loader(request, no_loops_yet, monkeypatch):
    """Run every loop between guards, and by one loader alone."""
    monkeypatch.setattr(native, "_load", vars(native)[request.param])
    monkeypatch.setattr(native, "call", guarded(native.call))


def awkward_pixels(random, band_counts=BAND_COUNTS):
    """`(bands, pixels)` arrays of every awkward size, in one layout after another."""
    layouts = itertools.cycle(LAYOUTS.values())
    for shape in itertools.product(band_counts, PIXEL_COUNTS):
        yield next(layouts)(random.uniform(1, 100, shape))


def patchy_valid(random, count):
    """Flags with single gaps, and with a whole block that is invalid."""
    valid = random.random(count) > 0.3
    valid[WIDTH : 2 * WIDTH] = False
    return valid


def lower_triangles(random, *shape):
    return np.tril(random.normal(0, 0.05, (*shape, shape[-1])))


def squared(metric, **options):
    return lambda centres, pixels: cdist(centres, pixels.T, metric, **options) ** 2


def tanimoto(centres, pixels):
    products = centres @ pixels
    return 1 - products / ((centres**2).sum(axis=1)[:, None] + (pixels**2).sum(axis=0) - products)


def whitened(centres, whiteners, pixels):
    return np.array(
        [((whitener @ (pixels - centre[:, None])) ** 2).sum(axis=0) for centre, whitener in zip(centres, whiteners)]
    )


def check_components(components, pixels, valid, costs):
    assert_allclose(components.costs(pixels, valid)[:, valid], costs[:, valid], rtol=1e-10, atol=1e-12)
    nearest = components.nearest(pixels, valid)
    assert (nearest[~valid] == len(costs)).all()
    assert_allclose(costs[nearest[valid], valid], costs.min(axis=0)[valid], rtol=1e-10, atol=1e-12)


@pytest.mark.usefixtures("loader")
class TestLoops:
    @pytest.mark.parametrize(
        ("metric", "order", "oracle"),
        [
            (Metric.EUCLIDEAN, 2, squared("euclidean")),
            (Metric.MINKOWSKI, 1, squared("cityblock")),
            (Metric.MINKOWSKI, 0.5, squared("minkowski", p=0.5)),
            (Metric.MINKOWSKI, 30, squared("minkowski", p=30)),
            (Metric.MINKOWSKI, np.inf, squared("chebyshev")),
            (Metric.ANGLE, 2, lambda centres, pixels: 2 * cdist(centres, pixels.T, "cosine")),
            (Metric.TANIMOTO, 2, tanimoto),
        ],
    )
    def test_metrics(self, random, metric, order, oracle):
        for pixels in awkward_pixels(random):
            centres = random.uniform(1, 100, (3, len(pixels)))
            components = Components(centres, metric=metric, order=order)
            check_components(components, pixels, patchy_valid(random, pixels.shape[1]), oracle(centres, pixels))

    @pytest.mark.parametrize("sizes", [[3, 2], [2, 0, 4, 1]])
    def test_margins(self, random, sizes):
        owners = np.repeat(range(len(sizes)), sizes)
        pairs = list(itertools.combinations(range(len(sizes)), 2))
        for pixels in awkward_pixels(random):
            vectors = random.uniform(1, 100, (len(owners), len(pixels)))
            weights = random.normal(size=(len(sizes) - 1, len(owners))).round()
            intercepts = random.normal(size=len(pairs))
            gamma = 1e-3 / len(pixels)
            likeness = np.exp(-gamma * cdist(vectors, pixels.T, "sqeuclidean"))
            terms = [
                weights[second - 1] * (owners == first) + weights[first] * (owners == second) for first, second in pairs
            ]
            margins = Machines(vectors, np.array(sizes), weights, intercepts, gamma).margins(pixels)
            assert_allclose(margins, terms @ likeness + intercepts[:, None], atol=1e-11)

    @pytest.mark.parametrize("constants", [None, np.array([0.0, 3.0, -2.0])])
    def test_one_frame_for_all(self, random, constants):
        for pixels in awkward_pixels(random):
            centres = random.uniform(1, 100, (3, len(pixels)))
            frame = lower_triangles(random, len(pixels))
            costs = whitened(centres, [frame] * 3, pixels)
            if constants is not None:
                costs += constants[:, None]
            components = Components(centres, frame=frame, constants=constants)
            check_components(components, pixels, patchy_valid(random, pixels.shape[1]), costs)

    def test_mixtures(self, random):
        owned = [slice(0, 2), slice(2, 3), slice(3, 6)]
        for pixels in awkward_pixels(random):
            centres = random.uniform(1, 100, (6, len(pixels)))
            whiteners = lower_triangles(random, 6, len(pixels))
            constants = random.normal(0, 5, 6)
            components = Components(centres, whiteners=whiteners, constants=constants, sizes=np.array([2, 1, 3]))
            distances = whitened(centres, whiteners, pixels)
            logs = -(distances + constants[:, None]) / 2
            costs = np.array([-2 * np.logaddexp.reduce(logs[part]) for part in owned])
            check_components(components, pixels, patchy_valid(random, pixels.shape[1]), costs)
            assert_allclose(components.distances(pixels), [distances[part].min(axis=0) for part in owned], atol=1e-10)

    @pytest.mark.parametrize("dtype", ["u1", "u2", "i2", "f4", "f8", "i1", "i8", "f2", ">u2"])
    def test_projecting_pixels_of_every_type_and_layout(self, random, dtype):
        limits = np.iinfo(dtype) if np.dtype(dtype).kind in "ui" else np.finfo("f2")
        matrix = random.normal(size=(2, 3))
        shift = random.normal(size=2)
        for count, layout in itertools.product(PIXEL_COUNTS, LAYOUTS.values()):
            pixels = layout(random.uniform(float(limits.min), float(limits.max), (3, count)).astype(dtype))
            assert_allclose(project(pixels, matrix, shift), matrix @ pixels.astype(float) + shift[:, None], rtol=1e-11)

    @pytest.mark.parametrize("codes", [np.uint8([255, 1, 0]), np.uint16([65535, 1, 0]), np.int32([-(2**31), 1, 7])])
    def test_codes_and_ties(self, codes):
        pixels = np.tile([[0.0, 1.0, 2.0, np.nan]], 5)
        assigned = Components(np.array([[0.0], [2.0]])).nearest(pixels, ~np.isnan(pixels[0]), codes)
        assert assigned.dtype == codes.dtype
        assert_array_equal(assigned, np.tile(codes[[0, 0, 1, 2]], 5))

    def test_a_pixel_gets_the_same_bits_wherever_it_lies(self, random):
        pixels = random.uniform(1, 100, (5, 3 * WIDTH))
        components = Components(pixels[:, :4].T, whiteners=lower_triangles(random, 4, 5), sizes=np.array([3, 1]))
        whole = components.costs(pixels)
        for start in range(1, 3 * WIDTH, 5):
            assert_array_equal(components.costs(pixels[:, start:]), whole[:, start:])

    @pytest.mark.parametrize(("dtype", "tolerance"), [(np.float64, 1e-12), (np.float32, 1e-7)])
    def test_softmax(self, random, dtype, tolerance):
        for spread, costs in itertools.product([1, 1e4], awkward_pixels(random)):
            valid = patchy_valid(random, costs.shape[1])
            expected = special.softmax(-spread * costs / 2, axis=0) * valid
            shares = softmax(np.where(valid, spread * costs, np.nan), valid, dtype)
            assert shares.dtype == dtype
            assert_allclose(shares, expected, rtol=tolerance, atol=1e-44)

    @pytest.mark.parametrize("dtype", [np.float32, np.float64])
    def test_winners_and_their_standing(self, random, dtype):
        for classes, pixels in itertools.product([1, 2, 256], [0, 1, WIDTH, 3 * WIDTH + 5]):
            table = (random.integers(0, 9, (classes, pixels)) / 8).astype(dtype)
            assert_array_equal(evidence.cheapest(table), table.argmin(axis=0))
            assert_array_equal(evidence.best(table), table.argmax(axis=0))
            winners = random.integers(0, classes, pixels)
            own = table[winners, np.arange(pixels)]
            rivals = np.where(np.arange(classes)[:, None] == winners, 0, table).max(axis=0)
            assert_array_equal(evidence.standing(table, winners), [own, own - rivals])

    def test_distances_to_each_pixels_own_class(self, random):
        for pixels in awkward_pixels(random):
            components = Components(random.normal(size=(5, len(pixels))), sizes=np.array([2, 1, 2]))
            positions = random.integers(0, 3, pixels.shape[1])
            valid = patchy_valid(random, pixels.shape[1])
            expected = np.choose(positions, components.distances(pixels))
            assert_array_equal(components.distances_to(positions, pixels, valid)[valid], expected[valid])

    @pytest.mark.parametrize("freedom", [1, 2, 3, 6, 13, 200, 1001])
    def test_typicality(self, random, freedom):
        distances = np.append(random.uniform(0, 70, 1000), [0, 1e300, np.inf])
        assert_allclose(typicality(distances, freedom), special.chdtrc(freedom, distances.clip(max=99) ** 2), atol=1e-5)
        assert typicality(np.array([np.nan]), freedom) < 1e-200

    @pytest.mark.parametrize("rounded", [False, True])
    def test_as_float32(self, random, rounded):
        for height, width in [(1, 1), (5, 1), (3, 37)]:
            values = (random.uniform(-1, 1, (height, width + 2)) ** 9)[:, 1:-1]
            valid = random.random(values.shape) < 0.7
            framed = np.full((height, width + 4), 5, np.float32)
            expected = framed.copy()
            expected[:, 2:-2] = np.where(valid, values.astype(np.float32) + rounded - rounded, np.nan)
            evidence.as_float32(values, valid, framed[:, 2:-2], rounded=rounded)
            assert_array_equal(framed, expected)

    @pytest.mark.parametrize("fuzzifier", [1, 1.3, 2])
    def test_cluster_sums(self, random, fuzzifier):
        for pixels in awkward_pixels(random, band_counts=[3, 17, 19, 20]):
            centres = random.uniform(1, 100, (5, len(pixels)))
            distances = cdist(centres, pixels.T, "sqeuclidean")
            if fuzzifier == 1:
                weights = (distances == distances.min(axis=0)).astype(float)
            else:
                closeness = distances ** (-1 / (fuzzifier - 1))
                weights = (closeness / closeness.sum(axis=0)) ** fuzzifier
            sums = ClusterSums(cluster_sums(pixels, centres, fuzzifier))
            assert_allclose(sums.totals, weights @ pixels.T, rtol=1e-11)
            assert_allclose(sums.weights, weights.sum(axis=1), rtol=1e-11)
            assert_allclose(sums.objective, (weights * distances).sum(), rtol=1e-11)

    def test_a_pixel_on_a_centre_belongs_to_it_alone(self):
        centres = np.array([[1.0, 2, 3], [50, 60, 70]])
        sums = ClusterSums(cluster_sums(centres.T[:, [0, 0, 1]], centres, 2))
        assert_allclose(sums.weights, [2, 1])
        assert sums.objective == pytest.approx(0)

    def test_scatter_sums(self, random):
        for pixels in awkward_pixels(random):
            assign_by, centres = random.uniform(1, 100, (2, 4, len(pixels)))
            assigned = cdist(assign_by, pixels.T).argmin(axis=0)
            members = np.arange(4)[:, None] == assigned
            gaps = pixels.T - centres[assigned]
            sums = ScatterSums(scatter_sums(pixels, assign_by, centres))
            assert_allclose(sums.squared_gaps, members @ gaps**2)
            assert_allclose(sums.distances, members @ np.linalg.norm(gaps, axis=1))

    def test_standardising_and_ratios(self, random):
        for pixels in awkward_pixels(random):
            mean, deviations = random.uniform(1, 9, (2, len(pixels)))
            assert_allclose(standardise(pixels, mean, deviations), (pixels - mean[:, None]) / deviations[:, None])
            planes = Planes(random.normal(size=(2, len(pixels))), random.normal(size=2), 2)
            above, below = planes.weights @ (pixels - 30).clip(0) + planes.constants[:, None]
            out = np.empty(pixels.shape[1], np.float32)
            bounded_ratio(pixels - 30, planes, out)
            assert_allclose(out, (above / below).clip(-1, 1), rtol=1e-6)

    @pytest.mark.parametrize("side", [3, 2 * WIDTH + 1])
    def test_local_deviation(self, random, side):
        for height, width in SHAPES:
            values = random.normal(1000, 5, (height + side - 1, width + side - 1))
            valid = random.random(values.shape) > 0.1
            squares = sliding_window_view(np.where(valid, values, np.nan), (side, side))
            assert_allclose(surfaces.local_deviation(values, valid, side), np.nanstd(squares, axis=(2, 3)), rtol=1e-5)

    def test_steepness(self, random):
        for height, width in SHAPES:
            values = random.normal(size=(height + 2, width + 2))
            across, down = random.uniform(1, 9, (2, height))
            southwards, eastwards = (ndimage.sobel(values, axis)[1:-1, 1:-1] / 8 for axis in (0, 1))
            found = surfaces.steepness(values, np.ones(values.shape, bool), across=across, down=down)
            assert_allclose(found, np.hypot(eastwards / across[:, None], southwards / down[:, None]), rtol=1e-6)

    @pytest.mark.parametrize("span", [Span(1, 1), Span(2.5, 1), Span(4, 3.5)])
    def test_box_means(self, random, span):
        for shape in SHAPES:
            values = random.normal(size=(2, *shape))
            valid = random.random(shape) > 0.2
            rows, cols = (random.integers(-8, 4 * side + 8, 60) for side in shape)  # in quarters of a pixel
            window = Window(7, 3, shape[1], shape[0])
            means, found = surfaces.box_means(values, valid, window, cols=7 + cols / 4, rows=3 + rows / 4, span=span)
            quarters = np.where(valid, values, np.nan).repeat(4, 1).repeat(4, 2)
            quarters = np.pad(quarters, [(0, 0), (20, 20), (20, 20)], constant_values=np.nan)
            assert_array_equal(found, np.isfinite(quarters[0, rows + 20, cols + 20]))
            tall, wide = int(2 * span.rows), int(2 * span.cols)
            for row, col, mean in zip(rows[found] + 20, cols[found] + 20, means.T[found]):
                assert_allclose(mean, np.nanmean(quarters[:, row - tall : row + tall, col - wide : col + wide], (1, 2)))

    @pytest.mark.parametrize("taps", [1, 5, WIDTH + 1])
    def test_context(self, random, taps):
        weights = random.random(taps)
        for shape in SHAPES:
            shares = (random.random((3, *shape)) ** 4).astype(np.float32)
            smoothed = ndimage.correlate(shares.astype(float), np.outer(weights, weights)[None], mode="constant")
            damped = smoothed * np.minimum(1, 20 * shares / shares.max(axis=0))
            assert_allclose(spatial.context(shares, weights, 20), damped / damped.sum(axis=0), rtol=1e-6)

    @pytest.mark.parametrize("dtype", ["u1", "i1", "u2", "i2", ">i2", "i4", "f4"])
    def test_value_counts(self, random, dtype):
        for shape, layout in itertools.product([(3, 0), *SHAPES], LAYOUTS.values()):
            values = layout(random.integers(-3, 3, shape).astype(dtype))
            assert spatial.value_counts(values) == Counter(values.ravel().tolist())

    @pytest.mark.parametrize("runs", [1, 5, 200])
    def test_sums_by_value_and_by_zone(self, random, runs):
        values = random.integers(0, 4, (7, 90)).astype("u2")
        varying = VaryingAreas(random.random((65, 65)), height=20, width=150)
        ramps = varying.over(Window(30, 5, 90, 7))
        areas = varying.at(*np.mgrid[5:12, 30:120])
        assert_allclose(spatial.areas_by_value(values, ramps, 5), np.bincount(values.ravel(), areas.ravel(), 5))

        rows = np.sort(random.integers(0, 7, runs))
        starts, stops = np.sort(random.integers(0, 91, (2, runs)), axis=0)
        zones = np.arange(runs) % 3
        pixels, square_metres = np.zeros((2, zones.max() + 1, 4))
        depths = np.zeros(values.shape)
        for row, start, stop, zone in zip(rows, starts, stops, zones):
            pixels[zone] += np.bincount(values[row, start:stop], minlength=4)
            square_metres[zone] += np.bincount(values[row, start:stop], areas[row, start:stop], 4)
            depths[row, start:stop] += 1
        for given in (None, ramps):
            found = spatial.zone_sums(values, ZoneRuns(rows, starts, stops, zones, runs), 4, given)
            assert_array_equal(found.pixels, pixels)
            assert found.overlap == (depths.max() > 1)
        assert_allclose(found.square_metres, square_metres, atol=1e-9)

    @pytest.mark.parametrize("diagonal", [False, True])
    def test_regions(self, random, diagonal):
        structure = ndimage.generate_binary_structure(2, 2 if diagonal else 1)
        for shape, layout in itertools.product(SHAPES, LAYOUTS.values()):
            values = layout(random.integers(0, 2, shape).astype(np.uint16))
            expected = ndimage.label(values, structure)[0] - ndimage.label(1 - values, structure)[0]
            in_raster_order = list(dict.fromkeys(expected.ravel()))
            found = regions.regions(values, diagonal=diagonal)
            assert_array_equal(np.take(in_raster_order, found.numbers), expected)
            assert_array_equal(found.values[found.numbers], values)
            assert_array_equal(found.sizes, np.bincount(found.numbers.ravel()))

    def test_cycles(self, random):
        for following in [np.arange(3), *map(random.permutation, PIXEL_COUNTS)]:
            expected = {}
            number = 0
            for item in range(len(following)):
                is_new = item not in expected
                while item not in expected:
                    expected[item] = number
                    item = following[item]
                number += is_new
            found = spatial.cycles(following)
            assert list(zip(found.order, found.numbers)) == list(expected.items())

    @pytest.mark.parametrize(("classes", "count", "dtype"), [(2, 4, np.float64), (17, 150, np.uint8)])
    def test_trees(self, random, classes, count, dtype):
        branches = 60
        leaves = 9
        later = np.arange(branches)[:, None] + random.integers(1, 9, (branches, 2))
        ends = (later >= branches) | (random.random((branches, 2)) < 0.2)
        children = np.where(ends, random.integers(-leaves, 0, (branches, 2)), later)
        features = random.integers(0, 3, branches)
        thresholds = random.integers(0, 10, branches) / 2
        leaf_shares = random.random((leaves, classes))
        leaf_shares[::2] = np.eye(classes)[random.integers(classes, size=5)]
        roots = np.resize([0, -4, 1, 30, 2, 0, 7], count)
        trees = Trees(roots, children, features, thresholds, leaf_shares)

        def leaf(node, values):
            while node >= 0:
                node = children[node, int(values[features[node]] > thresholds[node])]
            return -1 - node

        for size, layout in zip([0, 1, CROWD - 1, CROWD, CROWD + 70], LAYOUTS.values()):
            pixels = layout(random.integers(0, 6, (4, size)).astype(dtype))
            sums = [sum(leaf_shares[leaf(root, values)] for root in roots) for values in pixels.T]
            expected = np.reshape(sums, (size, classes)).T / count
            assert_allclose(trees.mean_shares(pixels), expected, rtol=1e-12)
            assert_array_equal(trees.winners(pixels), expected.argmax(axis=0))

    def test_trees_in_which_every_pixel_goes_its_own_way(self):
        """That fills a level to its limit."""
        branches = 2 * CROWD - 1
        children = 2 * np.arange(branches)[:, None] + [1, 2]
        children[children >= branches] = np.resize([-1, -2], branches + 1)
        depths = np.log2(np.arange(branches) + 1).astype(int)
        trees = Trees(np.zeros(64), children, depths, np.full(branches, 0.5), np.eye(2))
        bits = (np.arange(CROWD) >> np.arange(8)[:, None] & 1).astype(np.uint8)
        assert_array_equal(trees.mean_shares(np.vstack([bits, bits[0]]))[1], bits[0])

    @pytest.mark.parametrize(("points", "voters"), [(1, 1), (17, 17), (300, 4), (300, 40)])
    def test_neighbours(self, random, points, voters):
        for pixels in awkward_pixels(random, [1, 3]):
            pixels = pixels.round(-1)
            training = random.uniform(1, 100, (points, len(pixels))).round()
            classes = (training[:, 0] + random.normal(0, 3, points)).clip(0, 99).astype(int) // 34
            poll = Poll(voters=voters, most_voters=voters + 3, squared_slack=1.001, classes=3)
            distances = cdist(training, pixels.T, "sqeuclidean")
            is_near = distances <= np.sort(distances, axis=0)[voters - 1] * poll.squared_slack
            votes = np.eye(3)[classes].T @ is_near
            neighbours = Neighbours(training, classes, poll)
            assert_array_equal(neighbours.vote(pixels, with_sums=True).sums, votes)
            _, second, best = np.sort(votes, axis=0)
            excess = votes.sum(axis=0) - poll.most_voters
            expected = np.where((excess > 0) & (best - second <= excess), UNSETTLED, votes.argmax(axis=0))
            assert_array_equal(neighbours.vote(pixels, with_sums=False).winners, expected)

    def test_like_pixels_come_together(self, random):
        for pixels in awkward_pixels(random):
            assert sorted(like_together(pixels)) == list(range(pixels.shape[1]))
        for extreme in (0, np.nan, np.inf, 1e308):
            pixels = np.where(random.random((3, 99)) < 0.5, extreme, 0.0)
            assert sorted(like_together(pixels)) == list(range(99))
        pixels = random.normal(0, 1, (2, 5000))
        steps = np.hypot(*np.diff(pixels[:, like_together(pixels)]))
        assert steps.mean() < np.hypot(*np.diff(pixels)).mean() / 10


def in_lanes(function, values):
    padded = np.resize(np.array(values, float), len(values) + -len(values) % WIDTH)
    native.call(f"probe.{function}", values=padded, count=len(padded))
    return padded[: len(values)]


@pytest.mark.usefixtures("loader", "empty_cache")
class TestMaths:
    def test_exp(self, random):
        between_powers = (np.arange(-1009, 1009) + 0.5) * np.log(2)  # where the series is at its worst
        x = np.concatenate([random.uniform(-700, 700, 50_000), random.normal(0, 1, 5000), between_powers, [-700, 700]])
        assert_allclose(in_lanes("exp", x), np.exp(x), rtol=1e-13)
        assert in_lanes("exp", [0.0]) == 1
        assert_allclose(in_lanes("exp", [-701, -1e300, -np.inf]), np.exp(-700), rtol=1e-13)

    def test_log(self, random):
        powers = 2.0 ** np.arange(-996, 1024)  # where the series is at its worst
        near_one = 1 + random.normal(0, 1e-6, 1000)
        x = np.concatenate([10 ** random.uniform(-300, 308, 50_000), powers, np.nextafter(powers, 0), near_one])
        assert_allclose(in_lanes("log", x), np.log(x), rtol=3e-16, atol=2e-15)
        assert_allclose(in_lanes("log", [1e-301, 5e-324, 0, -1]), np.log(1e-300), rtol=1e-15)


@pytest.mark.usefixtures("empty_cache")
@pytest.mark.parametrize(("source", "target", "fault"), [(0, 4, "wrote"), (0, -1, "wrote"), (4, 0, "read")])
def test_the_guards_catch_a_stray_loop(source, target, fault):
    with pytest.raises(AssertionError, match=f"{fault} outside"):
        guarded(native.call)("probe.copy", values=np.arange(4.0), source=source, target=target)


@pytest.mark.parametrize(
    "call",
    [
        lambda: Components(np.eye(3)).nearest(np.ones((2, 5))),
        lambda: Components(np.eye(3)).nearest(np.ones((3, 5)), valid=np.ones(4, bool)),
        lambda: Components(np.eye(3)).nearest(np.ones((3, 5)), codes=np.arange(3)),
        lambda: Components(np.eye(3), sizes=np.array([1, 1])),
        lambda: Components(np.eye(3), sizes=np.array([4, -1])),
        lambda: Components(np.eye(3), constants=np.zeros(2)),
        lambda: project(np.ones((3, 5)), np.eye(3), np.zeros(2)),
        lambda: scatter_sums(np.ones((3, 5)), np.eye(3), np.eye(3)[:2]),
        lambda: spatial.context(np.ones((2, 3, 3)), np.ones(4), 1),
        lambda: spatial.cycles(np.array([1, 2])),
        lambda: Trees([0], [[0, -1]], [0], [0.5], [[1.0]]),
        lambda: Trees([0], [[-1, -2]], [0], [0.5], [[1.0]]),
        lambda: Trees([0], [[-1, -1]], [3], [0.5], [[1.0]]).winners(np.ones((3, 5))),
        lambda: Trees([0], [[-1, -1]], [0], [0.5], [[2.0]]),
        lambda: Neighbours(np.eye(3), np.arange(3), Poll(1, 4, 1.0, classes=2)),
        lambda: Neighbours(np.eye(3), np.arange(2), Poll(1, 4, 1.0, classes=3)),
        lambda: Neighbours(np.eye(3), np.arange(3), Poll(4, 7, 1.0, classes=3)),
        lambda: Neighbours(np.eye(3), np.arange(3), Poll(1, 4, 1.0, classes=3)).vote(np.eye(2), with_sums=True),
    ],
)
def test_arrays_that_do_not_fit_never_reach_a_loop(monkeypatch, call):
    monkeypatch.setattr(native, "call", fail)
    with pytest.raises(ValueError, match=r"bands|fit together|reshape|odd|does not exist"):
        call()


def copies_a_value():
    """Whether a simple loop works when it has to be loaded afresh."""
    native._loaded.clear()
    values = np.array([1.0, 2.0])
    native.call("probe.copy", values=values, source=1, target=0)
    return values.tolist() == [2, 2]


def fail(*_, **__):
    raise RuntimeError("This call fails.")


@pytest.mark.parametrize(("loop", "expected"), [("sine", np.sin(4.0)), ("gamma", 6.0)])
def test_a_loop_that_is_not_self_contained_runs_through_numba(empty_cache, loop, expected):
    values = np.array([4.0])
    native.call(f"probe.{loop}", values=values)
    assert values[0] == pytest.approx(expected)
    assert not empty_cache.exists()


@pytest.mark.parametrize(
    ("owner", "name"),
    [
        (native, "_host"),
        (llvm.TargetMachine, "emit_object"),
        (llvm.ObjectFileRef, "from_data"),
        (llvm.ExecutionEngine, "add_object_file"),
    ],
)
def test_a_failing_llvmlite_call_leaves_the_loop_to_numba(empty_cache, monkeypatch, owner, name):
    monkeypatch.setattr(owner, name, fail)
    assert copies_a_value()
    assert not empty_cache.exists()


def object_file_without_the_loop():
    return native._target_machine().emit_object(llvm.parse_assembly("define void @other() { ret void }"))


@pytest.mark.parametrize(
    "damage",
    [
        lambda path: path.write_bytes(b""),
        lambda path: path.write_bytes(path.read_bytes()[:-9]),
        lambda path: cache.write(path, b"whole, but not an object file"),
        lambda path: cache.write(path, object_file_without_the_loop()),
    ],
)
def test_a_damaged_cache_file_is_replaced(empty_cache, monkeypatch, damage):
    assert copies_a_value()
    (path,) = empty_cache.rglob("*.o")
    damage(path)
    assert copies_a_value()
    monkeypatch.setattr(native, "_compiler", fail)
    assert copies_a_value()


def test_another_loops_file_is_not_run(empty_cache):
    in_lanes("exp", [0.0])
    (other,) = empty_cache.rglob("*.o")
    assert copies_a_value()
    other.replace(next(empty_cache.rglob("*copy*.o")))
    assert copies_a_value()


def test_a_cache_that_cannot_be_written_is_done_without(empty_cache):
    assert copies_a_value()
    (path,) = empty_cache.rglob("*.o")
    path.unlink()
    path.mkdir()
    assert copies_a_value()
    assert list(path.parent.iterdir()) == [path]


def test_a_cache_folder_that_is_a_file_is_done_without(empty_cache):
    empty_cache.write_text("not a folder")
    assert copies_a_value()


def run_with_own_cache(*words, **settings):
    environment = os.environ | {"RSCLASS_CACHE_DIR": "cache"} | settings
    done = subprocess.run([*map(str, words)], env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done


@pytest.mark.parametrize("setting", [{"NUMBA_OPT": "0"}, {"NUMBA_DISABLE_JIT": "1"}], ids=str)
def test_numbas_settings_change_no_map(samples, setting):
    expected = rsclass.classify(OLINDA, rsclass.GaussianMixture().fit(samples), context=True).to_numpy()
    words = ["classify", OLINDA, "--rois", TRAINING, "-m", "mixture", "--context", "-o", "map.tif"]
    assert "Traceback" not in run_with_own_cache(*PROGRAM, *words, **setting).stderr
    assert_array_equal(read("map.tif"), expected)


OTHER_LOOPS = """
import os
import numba, numpy as np

def settings():
    return dict(os.environ), {name: repr(value) for name, value in vars(numba.config).items() if name.isupper()}

before = settings()
from rsclass.kernels import layouts, neighbours, regions, spatial, sums, trees
pixels = np.eye(3)
assert sums.ClusterSums(sums.cluster_sums(pixels, pixels, 1)).weights.tolist() == [1, 1, 1]
assert sums.ClusterSums(sums.cluster_sums(pixels, pixels, 2)).weights.tolist() == [1, 1, 1]
assert not sums.scatter_sums(pixels, pixels, pixels).any()
assert regions.regions(pixels, diagonal=True).sizes.tolist() == [3, 6]
assert spatial.cycles(np.array([1, 0])).order.tolist() == [0, 1]
assert trees.Trees([0], [[-1, -2]], [0], [0.5], np.eye(2)).winners(pixels).tolist() == [1, 0, 0]
poll = layouts.Poll(voters=1, most_voters=1, squared_slack=1.0, classes=3)
winners = neighbours.Neighbours(pixels, np.arange(3), poll).vote(np.tile(pixels, 9), with_sums=False).winners
assert winners.tolist() == [0, 1, 2] * 9
assert settings() == before
"""


def test_the_other_loops_compile_with_the_jit_off_and_change_no_setting():
    run_with_own_cache(sys.executable, "-c", OTHER_LOOPS, NUMBA_DISABLE_JIT="1")
    assert len(list(Path("cache").rglob("*.o"))) == 10


def test_a_stored_loop_runs_without_numba():
    script = (
        "import sys, numpy; from rsclass.kernels.spatial import value_counts; "
        "print(value_counts(numpy.uint8([7, 7])), 'numba' in sys.modules)"
    )
    assert run_with_own_cache(sys.executable, "-c", script).stdout == "{7: 2} True\n"
    assert run_with_own_cache(sys.executable, "-c", script).stdout == "{7: 2} False\n"
