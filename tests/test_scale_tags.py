"""Scale and offset, as files and arrays declare them."""

import numpy as np
import pytest
import rasterio
import rioxarray
from helpers import read, stripe_rois, write_raster
from numpy.testing import assert_allclose, assert_array_equal

import rsclass


def tag(path, scale, offset):
    with rasterio.open(path, "r+") as dataset:
        dataset.scales = np.broadcast_to(scale, dataset.count).tolist()
        dataset.offsets = np.broadcast_to(offset, dataset.count).tolist()
    return path


@pytest.fixture
def stored(stripes):
    values = stripes[0].astype("uint16") * 10
    tag(write_raster("old.tif", values), 1e-4, 0)
    tag(write_raster("new.tif", values + 1000), 1e-4, -0.1)
    return values


def test_a_model_maps_the_same_values_stored_with_another_offset(cli, stored, stripes):
    cli("train", "old.tif", "--rois", stripe_rois(), "-o", "model.json")
    cli("stack", "new.tif", "-o", "stack.tif")
    for scene in ("new.tif", "stack.tif"):
        cli("classify", scene, "--model", "model.json", "-o", "map.tif", "--overwrite")
        assert_array_equal(read("map.tif"), stripes[1])


@pytest.mark.parametrize("options", [{}, {"masked": True}, {"mask_and_scale": True}, {"band_as_variable": True}])
def test_an_array_is_scaled_once(stored, options):
    values = rsclass.open_scene(rioxarray.open_rasterio("new.tif", **options)).read().values
    assert_allclose(values, stored / 1e4, atol=1e-6)


def test_an_array_that_the_user_scaled_is_left_alone(stored, caplog):
    array = rioxarray.open_rasterio("old.tif")
    scaled = (array * 1e-4).assign_attrs(array.attrs)
    assert_allclose(rsclass.open_scene(scaled).read().values, stored / 1e4)
    assert "taken as applied" in caplog.text


def test_selected_bands_keep_their_own_scales(stored):
    array = rioxarray.open_rasterio(tag("old.tif", [1, 2, 3, 4, 5, 6], 0)).sel(band=[5, 2])
    scene = rsclass.open_scene(array, bands="all")
    assert_array_equal(scene.read().values, [stored[4] * 5, stored[1] * 2])


def test_class_ids_are_not_scaled(stripes):
    assert rsclass.open_map(tag(write_raster("map.tif", stripes[1]), 0.5, 7)).legend.ids == [1, 2, 3]


def test_a_model_of_stored_values_is_refused_until_the_user_vouches(cli, stored, stripes):
    cli("train", write_raster("untagged.tif", stored), "--rois", stripe_rois(), "-o", "model.json")
    words = ["classify", "old.tif", "--model", "model.json", "-o", "map.tif"]
    assert "--same-units" in cli.fails(*words)
    cli(*words, "--same-units")
    assert_array_equal(read("map.tif"), stripes[1])
