"""What the studio computes: the pyramid, grown regions, live samples and suggestions."""

import gc
import threading
import weakref
from collections import Counter, namedtuple
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import shapely
from helpers import LT05, NAMES, OLINDA, on_ground, planted, write_raster, write_shapes
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from rasterio.features import rasterize
from scipy import ndimage

import rsclass
from rsclass.assessment.suggestions import suggest
from rsclass.base.errors import InputError, RsclassError, UnreadableError
from rsclass.base.window import Window
from rsclass.io.raster_source import FileHandle
from rsclass.rois.options import RoiOptions
from rsclass.samples import growing, live
from rsclass.samples.gathering import gather
from rsclass.samples.growing import grow_region
from rsclass.samples.live import LiveSamples
from rsclass.samples.reading import read_labels
from rsclass.samples.thinning import PixelLimit
from rsclass.scenes import pyramid as pyramids
from rsclass.scenes.pyramid import Pyramid
from rsclass.tiling import tiles

Roi = namedtuple("Roi", "class_id shape")
CLASSES = [rsclass.LandClass(id, name) for id, name in zip((2, 5, 9), NAMES)]
TILED = {"tiled": True, "blockxsize": 256, "blockysize": 256, "compress": "deflate"}
LAYOUTS = pytest.mark.parametrize("layout", [TILED, {"blockysize": 1}], ids=["blocks", "strips"])


def noise(path="noise.tif", shape=(3, 700, 1300), seed=0, **layout):
    return write_raster(path, np.random.default_rng(seed).integers(0, 200, shape, np.uint8), nodata=0, **layout)


def assert_same_pixels(found, expected):
    assert found.values.dtype == expected.values.dtype
    assert_array_equal(found.valid, expected.valid)
    assert_array_equal(found.values[:, found.valid], expected.values[:, expected.valid])


@pytest.fixture
def small_overview(monkeypatch):
    """Small scenes get finer levels than their overview, and many parts."""
    monkeypatch.setattr(pyramids, "OVERVIEW_BYTES", 300_000)
    monkeypatch.setattr(tiles, "TILE_BYTES", 2**20)


def clipped():
    circle = on_ground(shapely.Point(600, 350).buffer(290))
    return rsclass.open_scene(noise(**TILED), clip=write_shapes("circle.gpkg", [circle], id=[1]))


SCENES = {
    "strips": lambda: rsclass.open_scene(noise()),
    "window": lambda: rsclass.open_scene(noise(**TILED), window=(255, 77, 1001, 601)),
    "one row": lambda: rsclass.open_scene(noise(), window=(3, 5, 1100, 1)),
    "clip": clipped,
    "product": lambda: rsclass.open_scene(LT05, reflectance=True, add="ndvi"),
    "resampled": lambda: rsclass.open_scene(noise(**TILED), resolution=45),
    "added": lambda: rsclass.open_scene(
        noise(**TILED), add=[noise("dem.tif", (1, 600, 1200), seed=1), "slope", "texture"]
    ),
    "dask": lambda: rsclass.open_scene(rsclass.open_scene(noise()).to_xarray().chunk(x=500, y=300)),
    "composite": lambda: rsclass.composite([noise(f"2020-01-0{day}.tif", (3, 300, 600), day) for day in (1, 2, 3)]),
}


@pytest.mark.parametrize("kind", SCENES)
def test_the_pyramid_equals_the_scene_at_every_level(kind, small_overview):
    scene = SCENES[kind]()
    pyramid = Pyramid(scene)
    random = np.random.default_rng(0)
    assert max(pyramid.window(pyramid.top_level).shape) <= 512
    for level in range(pyramid.overview_level + 3):
        whole = pyramid.window(level)
        assert_same_pixels(pyramid.read(level, whole), scene.read(step=2**level))
        for _ in range(3):
            window = Window(*random.integers(-40, [whole.width + 9, whole.height + 9]), *random.integers(1, 90, 2))
            expected = scene.read([number * 2**level for number in window], step=2**level)
            assert_same_pixels(pyramid.read(level, window), expected)
    rows, cols, values = pyramid.placed_spread()
    everything = scene.read()
    assert len(rows) == min(50_000, scene.read(step=2**pyramid.overview_level).valid.sum())
    assert everything.valid[rows, cols].all()
    assert_array_equal(values, everything.values[:, rows, cols])


def test_the_layout_of_the_file_does_not_change_the_spread(small_overview):
    spreads = [Pyramid(rsclass.open_scene(path)).spread() for path in (noise("a.tif"), noise("b.tif", **TILED))]
    assert_array_equal(*spreads)


@LAYOUTS
def test_six_threads_decode_each_block_once_for_a_level(layout, small_overview, views_read):
    scene = rsclass.open_scene(noise(**layout), window=(100, 50, 1200, 650))
    views_read.clear()
    pyramid = Pyramid(scene)
    wanted = [(level, tile) for level in range(5) for tile in pyramid.window(level).split(64, 64)]
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(lambda request: pyramid.read(*request), wanted * 2))
    height, width = scene.blocks
    decoded = Counter(
        (view.step, row, col)
        for view in views_read
        for row in np.unique(view.rows // height)
        for col in np.unique(view.cols // width)
    )
    assert {step for step, _, _ in decoded} == {1, 2, 4}
    assert set(decoded.values()) == {1}


def test_panning_keeps_only_so_many_details(small_overview, monkeypatch):
    monkeypatch.setattr(pyramids, "DETAIL_BYTES", 2**20)
    scene = rsclass.open_scene(noise(**TILED))
    arrays, read = [], rsclass.Scene.read

    def noting_read(scene, window, step):
        pixels = read(scene, window, step=step)
        arrays.extend(map(weakref.ref, pixels))
        return pixels

    def kept_bytes():
        gc.collect()
        return sum(array().nbytes for array in arrays if array() is not None)

    monkeypatch.setattr(rsclass.Scene, "read", noting_read)
    pyramid = Pyramid(scene)
    for tile in pyramid.window(0).split(256, 256):
        assert_same_pixels(pyramid.read(0, tile), read(scene, tile))
    assert 0 < kept_bytes() <= 2**20 + 300_000


def test_an_error_in_the_background_reaches_the_reader_and_is_not_kept():
    path = noise(**TILED)
    scene, whole = rsclass.open_scene(path), path.read_bytes()
    path.write_bytes(whole[: len(whole) // 2])
    pyramid = Pyramid(scene)
    for call in (pyramid.spread, lambda: pyramid.read(1, pyramid.window(1))):
        with pytest.raises(UnreadableError, match="truncated"):
            call()
    path.write_bytes(whole)
    assert_same_pixels(pyramid.read(1, pyramid.window(1)), scene.read(step=2))


def test_closing_stops_the_reading_and_wakes_the_readers(small_overview, monkeypatch):
    scene = rsclass.open_scene(noise(**TILED), workers=1)
    started, released, views, read = threading.Event(), threading.Event(), [], FileHandle.read

    def slow_read(handle, indexes, view, out):
        views.append(threading.current_thread())
        started.set()
        released.wait(20)
        read(handle, indexes, view, out)

    monkeypatch.setattr(FileHandle, "read", slow_read)
    pyramid = Pyramid(scene)
    assert started.wait(20)
    with ThreadPoolExecutor(1) as pool:
        waiting = pool.submit(pyramid.read, 2, Window(0, 170, 4, 4))
        pyramid.close()
        with pytest.raises(RsclassError, match="closed"):
            waiting.result(10)
    released.set()
    views[0].join(20)
    assert len(views) == 1
    assert not views[0].is_alive()


@pytest.fixture(scope="module")
def cloudy(tmp_path_factory):
    """Three stripes with a square of nodata and one of cloud, and live samples that earlier examples have used."""
    values, _ = planted()
    values[:, 10:18, 15:25] = 0
    quality = np.ones((1, 48, 60), np.uint8)
    quality[0, 25:35, 30:45] = 4
    path = write_raster(tmp_path_factory.mktemp("live") / "scene.tif", np.concatenate([values, quality]), nodata=0)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(live, "_STRIP_HEIGHT", 7)
        return LiveSamples(rsclass.open_scene(path, cloud_band=7, cloud_values=[4], tile_size=16))


# No corner or edge lies on a pixel's centre, where the rounding of map coordinates would decide.
corners = st.tuples(st.integers(-8, 66), st.integers(-8, 54)).map(lambda xy: (xy[0] + 0.2137, xy[1] + 0.3719))
shapes = st.one_of(
    corners.map(shapely.Point),
    st.lists(corners, min_size=2, max_size=4).map(shapely.MultiPoint),
    st.lists(corners, min_size=2, max_size=3, unique=True).map(shapely.LineString),
    st.lists(corners, min_size=3, max_size=6, unique=True).map(shapely.Polygon),
    st.builds(lambda xy, radius: shapely.Point(xy).buffer(radius), corners, st.sampled_from([0.1, 3, 14])),
)


@given(st.lists(st.builds(Roi, st.sampled_from([2, 5, 9]), shapes), max_size=10), st.data())
def test_live_samples_equal_those_of_the_saved_file(cloudy, tmp_path, rois, data):
    rois = [*rois, *(Roi(entry.id, shapely.box(6 * entry.id, 3, 6 * entry.id + 5, 30)) for entry in CLASSES)]
    edited = data.draw(st.integers(0, len(rois) - 1))
    replaced_by = data.draw(st.lists(st.builds(Roi, st.just(5), st.just(rois[edited].shape) | shapes), max_size=2))
    cloudy.of(CLASSES, [*rois[:edited], *replaced_by, *rois[edited + 1 :]])
    names = {entry.id: entry.name for entry in CLASSES}
    ids = [roi.class_id for roi in rois]
    path = tmp_path / "rois.gpkg"
    path.unlink(missing_ok=True)
    write_shapes(path, [on_ground(roi.shape) for roi in rois], class_id=ids, class_name=[names[id] for id in ids])
    scene = cloudy.scene
    expected = gather(scene, read_labels(path, scene.grid, scene.runner, RoiOptions()), PixelLimit.of("all", 1))
    found = cloudy.of(CLASSES[::-1], rois)
    assert found.legend == expected.legend
    for name in ("X", "index", "roi", "rows", "cols"):
        assert_array_equal(getattr(found, name), getattr(expected, name), strict=True)
    for cause in ("cloud", "nodata", "overlap"):
        assert_array_equal(getattr(found.lost, cause), getattr(expected.lost, cause))
    for name in ("off_grid", "kinds", "numbers"):
        assert_array_equal(getattr(found.labels, name), getattr(expected.labels, name))


def test_a_drawing_may_be_empty_and_a_shape_takes_invalid_pixels_too(cloudy):
    assert cloudy.of([], []).X.shape == (0, 6)
    assert cloudy.of(CLASSES, [Roi(5, shapely.box(30, 25, 33, 27))]).counts.tolist() == [0, 0, 0]
    assert cloudy.pixels_of(shapely.box(30, 25, 33, 27)).bounds == (30, 25, 3, 2)
    assert not len(cloudy.pixels_of(shapely.box(-9, -9, -3, -3)))


def test_an_edit_reads_and_burns_only_what_is_new(views_read, monkeypatch):
    samples = LiveSamples(rsclass.open_scene(noise()))
    rois = [Roi(2, shapely.box(col, col, col + 5, col + 5)) for col in range(0, 600, 20)]
    samples.of(CLASSES, rois)
    burned, burn = [], live.burn
    monkeypatch.setattr(live, "burn", lambda shapes, *rest: burned.extend(shapes) or burn(shapes, *rest))
    views_read.clear()
    wider = Roi(5, shapely.box(0, 0, 7, 5))
    for drawing in ([wider, *rois[1:]], rois, rois[::-1]):
        samples.of(CLASSES, drawing)
    assert burned == [wider.shape]
    assert [view.window for view in views_read] == [(5, 0, 2, 5)]


def test_live_samples_forget_what_has_long_been_deleted(views_read, monkeypatch):
    monkeypatch.setattr(live, "SPARE_BYTES", 3000)
    monkeypatch.setattr(live, "SPARE_SHAPES", 3)
    samples = LiveSamples(rsclass.open_scene(noise()))
    rois = [Roi(2, shapely.box(col, 0, col + 10, 10)) for col in range(0, 200, 10)]
    first_runs = samples.of(CLASSES, rois[:1]) and weakref.ref(samples.pixels_of(rois[0].shape))
    for roi in rois[1:]:
        samples.of(CLASSES, [roi])
    assert first_runs() is None
    views_read.clear()
    samples.of(CLASSES, rois[:1])
    assert len(views_read) == 1


@pytest.mark.parametrize("kind", ["window", "added", "dask", "composite"])
def test_live_samples_have_the_values_of_any_scene(kind):
    scene = SCENES[kind]()
    samples = LiveSamples(scene).of(CLASSES, [Roi(2, shapely.box(480, 240, 520, 290))])
    values, valid = scene.read((480, 240, 40, 50))
    assert len(samples)
    assert_array_equal(samples.X.T, values[:, valid])


@pytest.fixture(scope="module")
def olinda():
    return Pyramid(rsclass.open_scene(OLINDA))


@given(st.integers(0, 348), st.integers(0, 351))
def test_grown_regions_are_nested_connected_and_capped(olinda, col, row):
    smaller = shapely.box(col, row, col + 1, row + 1)
    for tolerance in (0, 0.4, 0.7, 1):
        region = grow_region(olinda, col, row, tolerance)
        mask = rasterize([region], (352, 349))
        assert region.is_valid
        assert region.covers(smaller)
        assert mask.sum() == region.area <= growing.MOST_PIXELS
        assert ndimage.label(mask)[1] == 1
        smaller = region


def test_a_region_fills_its_cover_but_no_other_and_no_nodata():
    values, truth = planted()
    values[:, 20:24, 24:28] = 0
    pyramid = Pyramid(rsclass.open_scene(write_raster("scene.tif", values, nodata=0)))
    mask = rasterize([grow_region(pyramid, 30, 22, 0.5)], truth.shape).astype(bool)
    assert mask.sum() > 300
    assert (truth[mask] == 2).all()
    assert values[0, mask].all()
    refusals = {(25, 21, 0.5): "nodata", (60, 3, 0.5): "off the scene", (np.nan, 3, 0.5): "off", (3, 3, 2): "0 to 1"}
    for arguments, message in refusals.items():
        with pytest.raises(InputError, match=message):
            grow_region(pyramid, *arguments)


def test_units_change_no_region_and_no_suggestion(olinda):
    scales = 2.0 ** np.array([-9, 0, 3, 12, -2, 1])[:, None, None]
    rescaled = Pyramid(rsclass.open_scene(write_raster("scene.tif", olinda.scene.read().values * scales)))
    assert grow_region(rescaled, 50, 50, 0.5).equals(grow_region(olinda, 50, 50, 0.5))
    assert suggest(rescaled, None, None) == suggest(olinda, None, None)


def test_suggestions_find_the_covers_that_have_no_label():
    values, truth = planted()
    scene = rsclass.open_scene(write_raster("scene.tif", values))
    pyramid = Pyramid(scene)
    assert {truth[place.row, place.col] for place in suggest(pyramid, None, None, 3)} == {1, 2, 3}
    samples = LiveSamples(scene).of(
        CLASSES[:2], [Roi(2, shapely.box(4, 4, 14, 14)), Roi(5, shapely.box(24, 4, 34, 14))]
    )
    for model in (None, rsclass.MaximumLikelihood().fit(samples)):
        first, *_ = suggest(pyramid, samples, model)
        assert first.reason == "unlike any class"
        assert (truth[first.row - 2 : first.row + 3, first.col - 2 : first.col + 3] == 3).all()


@pytest.mark.parametrize("method", [rsclass.MaximumLikelihood, rsclass.MinimumDistance, rsclass.RandomForest])
def test_suggestions_lie_apart_and_away_from_the_rois(olinda, samples, method):
    places = suggest(olinda, samples, method().fit(samples), 12)
    points = np.array([(place.col, place.row) for place in places])
    assert len(places) == 12
    assert np.sort(np.hypot(*(points[:, None] - points).T))[:, 1].min() > 17
    assert np.hypot(points[:, :1] - samples.cols, points[:, 1:] - samples.rows).min() > 4


@pytest.mark.parametrize("valid_pixels", [0, 1, 30])
def test_scenes_with_little_or_nothing_to_suggest(valid_pixels):
    values = np.full((2, 5, 6), np.nan, np.float32)
    values.reshape(2, -1)[:, :valid_pixels] = 7
    pyramid = Pyramid(rsclass.open_scene(write_raster("scene.tif", values)))
    places = suggest(pyramid, None, None)
    assert pyramid.spread().shape == (2, valid_pixels)
    assert bool(places) == bool(valid_pixels)
    assert all(values[0, place.row, place.col] == 7 for place in places)
