"""Scenes as layers, and windows that overhang or skip pixels. NumPy on the whole array is the oracle."""

import re
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pytest
import rasterio
import rasterio.shutil
import rasterio.warp
import xarray
from affine import Affine
from helpers import CRS, OLINDA, TRAINING, TRANSFORM, read, write_raster
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage

import rsclass
from rsclass.base.bands import BandId
from rsclass.base.grid import Grid
from rsclass.base.window import View, Window
from rsclass.scenes.layer import Layer
from rsclass.scenes.resampled import Resampled

HEIGHT, WIDTH = 70, 53
BORDER = 120

windows = st.builds(Window, st.integers(-30, 60), st.integers(-30, 80), st.integers(1, 60), st.integers(1, 40))
steps = st.integers(1, 9)


def cut(values, window, step, fill):
    """What a window of `(..., rows, columns)` values holds, with `fill` all around them."""
    margins = [(0, 0)] * (values.ndim - 2) + [(BORDER, BORDER)] * 2
    padded = np.pad(values, margins, constant_values=fill)
    col, row, width, height = window.moved(BORDER, BORDER)
    return padded[..., row : row + height : step, col : col + width : step]


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    """The same pixels in each form that is read in its own way. 0 is nodata."""
    values = np.random.default_rng(0).integers(0, 40, (3, HEIGHT, WIDTH)).astype("u1")
    folder = tmp_path_factory.mktemp("stored")
    tiled = write_raster(folder / "tiles.tif", values, nodata=0, tiled=True, blockxsize=16, blockysize=16)
    with_overviews = write_raster(folder / "overviews.tif", values, nodata=0)
    with rasterio.open(with_overviews, "r+") as dataset:
        dataset.build_overviews([2, 4], rasterio.enums.Resampling.average)
    array = xarray.DataArray(values, dims=["band", "y", "x"], attrs={"_FillValue": 0})
    sources = {
        "strips": write_raster(folder / "strips.tif", values, nodata=0, compress="deflate", blockysize=4),
        "tiles": tiled,
        "overviews": with_overviews,
        "xarray": array,
        "dask": array.chunk(y=20, x=30),
    }
    return values, {form: rsclass.open_scene(source) for form, source in sources.items()}


@pytest.mark.parametrize("form", ["strips", "tiles", "overviews", "xarray", "dask"])
@given(window=windows, step=steps)
def test_any_window_at_any_step(stored, form, window, step):
    values, scenes = stored
    found, valid = scenes[form].read(window, step=step)
    assert_array_equal(valid, cut(values.all(axis=0), window, step, False))
    assert_array_equal(found[:, valid], cut(values, window, step, 0)[:, valid])


@given(window=windows, step=steps)
def test_a_part_of_a_scene_is_invalid_beyond_its_own_edge(stored, window, step):
    values, scenes = stored
    part = rsclass.open_scene(scenes["tiles"], window=(5, 9, 30, 40))
    _, valid = part.read(window, step=step)
    assert_array_equal(valid, cut(values.all(axis=0)[9:49, 5:35], window, step, False))


@pytest.fixture(scope="module")
def maps(tmp_path_factory):
    scene = rsclass.open_scene(OLINDA, window=(100, 100, WIDTH, HEIGHT))
    model = rsclass.MaximumLikelihood().fit(rsclass.read_samples(OLINDA, TRAINING))
    predicted = rsclass.classify(scene, model)
    made = {
        "predicted": predicted,
        "context": rsclass.classify(scene, model, context=True),
        "stored": predicted.write(tmp_path_factory.mktemp("maps") / "map.tif"),
        "filtered": rsclass.filter_map(predicted, majority=3, sieve=5),
    }
    return {kind: (class_map, class_map.to_numpy()) for kind, class_map in made.items()}


@pytest.mark.parametrize("kind", ["predicted", "context", "stored", "filtered"])
@given(window=windows, step=steps)
def test_any_window_of_a_map(maps, kind, window, step):
    class_map, whole = maps[kind]
    assert_array_equal(class_map.read(window, step=step), cut(whole, window, step, class_map.legend.nodata))


def test_the_rows_between_are_not_read():
    """Every strip that the step skips is destroyed."""
    values = np.random.default_rng(0).integers(1, 255, (1, 100, 64)).astype("u1")
    path = write_raster("s.tif", values, compress="deflate", blockysize=1)
    with rasterio.open(path) as dataset:
        offsets = [int(dataset.get_tag_item(f"BLOCK_OFFSET_0_{row}", "TIFF", 1)) for row in range(100) if row % 10]
    with open(path, "r+b") as file:
        for offset in offsets:
            file.seek(offset)
            file.write(bytes(8))
    scene = rsclass.open_scene(path)
    assert_array_equal(scene.read(step=10).values, values[:, ::10, ::10])
    with pytest.raises(rsclass.InputError, match="damaged"):
        scene.read()


def test_a_rough_reading_takes_the_overviews(stored):
    _, scenes = stored
    with rasterio.open(scenes["overviews"].files[0], overview_level=0) as overview:
        expected = overview.read()
    assert_array_equal(scenes["overviews"].read(step=2, rough=True).values, expected)
    assert_array_equal(scenes["tiles"].read(step=2, rough=True).values, scenes["tiles"].read(step=2).values)


@dataclass(frozen=True)
class Wrapper(Layer):
    id: BandId
    units: str
    grid: Grid
    inputs: tuple = ()

    dtype = np.dtype("f4")

    def with_bands_changed(self, change):
        return replace(self, inputs=tuple(layer.with_bands_changed(change) for layer in self.inputs))


class NormalisedDifference(Wrapper):
    def fill(self, reading, out):
        (first, second), valid = reading.stack(self.inputs, self.grid.window)
        out.values[...] = (first.astype("f4") - second) / (first.astype("f4") + second)
        out.valid[...] &= valid


class BrightestNearby(Wrapper):
    margin = 1

    def fill(self, reading, out):
        view = reading.view
        around = reading.of(View(view.window.grown(self.margin))).layer(self.inputs[0])
        brightest = ndimage.maximum_filter(np.where(around.valid, around.values, 0), 3)
        out.values[...] = brightest[1:-1, 1:-1][:: view.step, :: view.step]


@pytest.fixture
def with_wrappers():
    scene = rsclass.open_scene(OLINDA)
    red, nir = scene.layers[2:4]
    index = NormalisedDifference(BandId("ndvi"), "ratio", scene.grid, (nir, red))
    texture = BrightestNearby(BandId("brightest"), nir.units, scene.grid, (nir,))
    return replace(scene, layers=(*scene.layers, index, texture))


def test_a_layer_made_of_others_reads_nothing_twice(with_wrappers, views_read):
    scene = replace(with_wrappers, layers=with_wrappers.layers[:7])
    red, nir = read(OLINDA)[2:4].astype("f4")
    assert_allclose(scene.read().values[6], (nir - red) / (nir + red))
    assert len(views_read) == 1


@pytest.mark.parametrize("tile_size", [32, 176])
def test_layers_made_of_others_classify_as_their_array_does(with_wrappers, tile_size):
    bands = read(OLINDA).astype("f4")
    red, nir = bands[2:4]
    extra = [(nir - red) / (nir + red), ndimage.maximum_filter(nir, 3, mode="constant")]
    whole = np.concatenate([bands, extra])
    samples = rsclass.read_samples(with_wrappers, TRAINING)
    assert_allclose(samples.X, whole[:, samples.rows, samples.cols].T)
    model = rsclass.MaximumLikelihood().fit(samples)
    expected = model.predict(whole.reshape(8, -1).T).reshape(nir.shape)
    assert_array_equal(rsclass.classify(with_wrappers, model, tile_size=tile_size).to_numpy(), expected)


@pytest.mark.parametrize(
    "change", [Affine.translation(-7, 12), Affine.scale(0.4), Affine.rotation(20) @ Affine.scale(1.7)]
)
def test_a_resampled_layer_equals_gdals_nearest_neighbour(stored, change):
    values, scenes = stored
    target = replace(scenes["tiles"].grid, transform=TRANSFORM @ change)
    expected = np.zeros((HEIGHT, WIDTH), "u1")
    places = {"src_transform": TRANSFORM, "dst_transform": target.transform, "src_crs": CRS, "dst_crs": CRS}
    rasterio.warp.reproject(values[0], expected, src_nodata=0, **places)
    layer = Resampled.onto(target, scenes["tiles"].layers[0])
    for window, step in [(target.window, 1), (Window(-3, 10, 40, 70), 3)]:
        found, valid = layer.read(window, step)
        assert_array_equal(np.where(valid, found, 0), cut(expected, window, step, 0))


def test_a_step_is_exact_in_a_vrt_that_would_average(stored):
    values, scenes = stored
    rasterio.shutil.copy(scenes["tiles"].files[0], "s.vrt", driver="VRT")
    text = re.sub(r"<(Simple|Complex)Source", r'\g<0> resampling="bilinear"', Path("s.vrt").read_text())
    Path("s.vrt").write_text(text)
    assert_array_equal(rsclass.open_scene("s.vrt").read(step=4).values, values[:, ::4, ::4])


@pytest.mark.parametrize("window", [np.array([0, 0, 256, 256], "u2"), (0.0, 0.0, 256.0, 256.0), "0,0,256,256"])
def test_a_window_is_four_whole_numbers_of_any_type(olinda_map, window):
    assert_array_equal(rsclass.open_scene(OLINDA).read(window).values, read(OLINDA)[:, :256, :256])
    assert_array_equal(olinda_map.read(window), olinda_map.read()[:256, :256])


@pytest.mark.parametrize("options", [{"window": (0.5, 0, 9, 9)}, {"window": (0, 0, 9)}, {"window": 4}, {"step": 1.5}])
def test_other_windows_are_refused(options):
    with pytest.raises(rsclass.InputError, match="whole number"):
        rsclass.open_scene(OLINDA).read(**options)
