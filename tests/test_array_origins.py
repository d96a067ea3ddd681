"""Arrays that rioxarray opened, against rioxarray's own reading of them."""

import os
import pickle

import numpy as np
import pytest
import rasterio
import rioxarray
import xarray
from helpers import write_raster
from numpy.testing import assert_array_equal
from rasterio.vrt import WarpedVRT

import rsclass
from rsclass.io.array_origins import FileOfArray

pytestmark = pytest.mark.filterwarnings("ignore:Supplying chunks")


def write(kind, path="scene.tif", seed=0):
    dtype, nodata = {"int16": ("int16", -9), "float": ("float32", -9999), "nan": ("float64", np.nan)}.get(
        kind, ("uint8", None)
    )
    values = np.random.default_rng(seed).uniform(1, 200, (3, 100, 80)).astype(dtype)
    if nodata is not None:
        values[1, 10:20, :40] = nodata
    if kind == "float":
        values[0, 30, :3] = np.float32(nodata) + np.array([1, 2, 9]) * np.spacing(np.float32(nodata))
    write_raster(path, values, nodata=nodata)
    with rasterio.open(path, "r+") as dataset:
        if kind == "int16":
            dataset.scales = (2.75e-5, 0.3, 1)
            dataset.offsets = (-0.2, 0, 0)
        if kind == "mask":
            dataset.write_mask(values[0] > 50)
    return path


def is_read_from_its_file(array):
    """Whichever way it is read, it gives what its loaded copy does."""
    scene = rsclass.open_scene(array)
    loaded = rsclass.open_scene(array.copy(deep=False).compute())
    assert (scene.bands, scene.grid, scene.dtype) == (loaded.bands, loaded.grid, loaded.dtype)
    for options in ({}, {"window": (3, 5, 20, 30), "step": 4}):
        ours, theirs = scene.read(**options), loaded.read(**options)
        assert_array_equal(ours.valid, theirs.valid)
        assert_array_equal(ours.values[:, ours.valid], theirs.values[:, ours.valid])
    return isinstance(scene.stored_bands[0].channel.source, FileOfArray)


@pytest.mark.parametrize("kind", ["plain", "int16", "float", "nan", "mask"])
@pytest.mark.parametrize("decoding", [{}, {"masked": True}, {"mask_and_scale": True}])
@pytest.mark.parametrize("chunking", [{}, {"chunks": True}, {"chunks": {"y": 30}, "lock": False}])
def test_an_array_as_it_was_opened(kind, decoding, chunking):
    assert is_read_from_its_file(rioxarray.open_rasterio(write(kind), **decoding, **chunking))


def test_selections():
    array = rioxarray.open_rasterio(write("int16"), mask_and_scale=True)
    assert is_read_from_its_file(array.sel(band=[3, 1]))
    assert is_read_from_its_file(array.sel(band=2))
    assert is_read_from_its_file(array[1:, 7:90, 11:60].chunk(y=16))
    assert is_read_from_its_file(xarray.open_dataarray("scene.tif", engine="rasterio"))
    scene = rsclass.open_scene(array)
    assert_array_equal(pickle.loads(pickle.dumps(scene)).read().values, scene.read().values)


@pytest.mark.parametrize("chunks", [None, 32])
@pytest.mark.parametrize(
    "change",
    [
        lambda array: array + 1,
        lambda array: array.where(array > 50),
        lambda array: array.astype("float32"),
        lambda array: array[:, ::-1],
        lambda array: array[:, ::2, ::2],
        lambda array: array.transpose("band", "x", "y"),
        lambda array: array.rename(x="y", y="x"),
        lambda array: array.copy(data=array.data[::-1]),
        lambda array: array.load(),
        lambda array: array.__setitem__((0, 0, 0), 201) or array,
    ],
)
def test_a_changed_array_is_not(change, chunks):
    assert not is_read_from_its_file(change(rioxarray.open_rasterio(write("plain"), chunks=chunks)))


def test_nor_is_one_that_is_persisted_or_opened_in_a_special_way():
    with rasterio.open(write("plain"), "r+") as dataset:
        dataset.build_overviews([2])
    assert not is_read_from_its_file(rioxarray.open_rasterio("scene.tif", chunks=32).persist())
    assert not is_read_from_its_file(rioxarray.open_rasterio("scene.tif", overview_level=0))
    with rasterio.open("scene.tif") as dataset, WarpedVRT(dataset, crs="EPSG:4326") as warped:
        assert not is_read_from_its_file(rioxarray.open_rasterio(warped))


def test_a_path_that_now_leads_to_another_file(monkeypatch):
    array = rioxarray.open_rasterio(write("plain"))
    os.mkdir("other")
    monkeypatch.chdir("other")
    write("plain", seed=1)
    assert not is_read_from_its_file(array)
