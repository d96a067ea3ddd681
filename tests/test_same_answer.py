"""Tiling, workers, file layout, units and kind of fill never change a pixel."""

import numpy as np
import pytest
import rasterio
from helpers import OLINDA, TRAINING, oracle_costs, read, stripe_rois, write_raster
from numpy.testing import assert_array_equal

import rsclass
from rsclass.models import CLUSTERING, METHODS

with rasterio.open(OLINDA) as source:
    VALUES, PLACE = source.read(), {"crs": source.crs, "transform": source.transform}


def make_map(scene, method, rois=TRAINING, **options):
    if method in CLUSTERING:
        return rsclass.cluster(scene, METHODS[method](5), **options)
    run = {key: options[key] for key in ("tile_size", "workers") if key in options}
    return rsclass.classify(scene, METHODS[method]().fit(rsclass.read_samples(scene, rois, **run)), **options)


@pytest.mark.parametrize("method", ["mindist", "mahalanobis", "maxlik"])
def test_written_map_equals_scipy(cli, samples, method):
    cli("classify", OLINDA, "--rois", TRAINING, "-m", method, "-o", "map.tif")
    costs = oracle_costs(method, samples.X, samples.y, VALUES.reshape(6, -1).T)
    assert_array_equal(read("map.tif").ravel(), costs.argmin(axis=1) + 1)


@pytest.mark.parametrize(
    ("method", "options"),
    [
        *((method, {}) for method in ("maxlik", "mindist", "mahalanobis", "knn", "perceptron")),
        ("mixture", {"context": True, "reject_alpha": 0.01}),
        ("fuzzy-kmeans", {"sample": 9000, "context": True}),
        *((method, {"sample": sample}) for method in ("kmeans", "isodata") for sample in (9000, "all")),
    ],
)
def test_tiles_workers_and_layout(method, options):
    expected = make_map(OLINDA, method, **options).to_numpy()
    tiled = write_raster(
        "tiled.tif", VALUES, tiled=True, blockxsize=64, blockysize=32, interleave="band", compress="lzw", **PLACE
    )
    for scene, run in (
        (OLINDA, {"tile_size": 37, "workers": 5}),
        (tiled, {"tile_size": 200, "workers": 1}),
        (tiled, {}),
    ):
        make_map(scene, method, **options, **run).write("map.tif", overwrite=True)
        assert_array_equal(read("map.tif"), expected)


@pytest.mark.parametrize("method", ["mindist", "mahalanobis", "maxlik", "mixture", "knn", *CLUSTERING])
def test_units(method):
    expected = make_map(OLINDA, method).to_numpy()
    for values in (VALUES.astype("u2") * 100, VALUES / 255):
        assert_array_equal(make_map(write_raster("other.tif", values, **PLACE), method).to_numpy(), expected)
    rounded = make_map(write_raster("other.tif", (VALUES / 255).astype("f4"), **PLACE), method).to_numpy()
    assert np.mean(rounded != expected) < 2e-4  # float32 moves the values themselves


FILLS = {
    "0": ("u1", 0, 0), "255": ("u1", 255, 255), "-9999": ("i2", -9999, -9999), "NaN": ("f4", np.nan, np.nan),
    "least double": ("f8", -1.7e308, -1.7e308), "undeclared 0": ("u1", 0, None), "undeclared NaN": ("f4", np.nan, None),
    "undeclared -9999": ("i2", -9999, None), "undeclared least float": ("f4", -3.4028235e38, None),
    "infinity": ("f4", np.inf, None), "mask band": ("u1", 77, None), "alpha band": ("u1", 77, None),
}  # fmt: skip


@pytest.mark.parametrize("method", ["maxlik", "kmeans"])
@pytest.mark.parametrize("fill", FILLS)
def test_every_kind_of_fill_gives_the_same_map(stripes, method, fill):
    (values, _), (dtype, value, declared), rois = stripes, FILLS[fill], stripe_rois()
    hole = np.zeros(values.shape[1:], bool)
    hole[:7] = hole[20:33, 10:27] = True
    expected = make_map(write_raster("plain.tif", values * ~hole, nodata=0), method, rois).to_numpy()
    filled = values.astype(dtype)
    filled[:, hole] = value
    if fill == "alpha band":
        filled = np.concatenate([filled, ~hole[None] * np.uint8(255)])
    scene = write_raster("scene.tif", filled, nodata=declared)
    with rasterio.open(scene, "r+") as dataset:
        if fill == "mask band":
            dataset.write_mask(~hole)
        if fill == "alpha band":
            dataset.colorinterp = [*dataset.colorinterp[:6], rasterio.enums.ColorInterp.alpha]
    assert_array_equal(expected == 0, hole)
    assert_array_equal(make_map(scene, method, rois).to_numpy(), expected)


def test_one_missing_band_is_nodata_in_every_output(cli, stripes):
    values = stripes[0].astype("f4")
    values[3, 20, 30] = np.nan
    cli(
        "classify",
        write_raster("s.tif", values),
        "--rois",
        stripe_rois(),
        "--context",
        "-o",
        "m.tif",
        "--probabilities",
        "p.tif",
        "--confidence",
        "c.tif",
    )
    assert np.argwhere(read("m.tif") == 0).tolist() == [[20, 30]]
    for layers in (read("p.tif"), read("c.tif")):
        assert np.argwhere(np.isnan(layers)).tolist() == [[band, 20, 30] for band in range(3)]


def test_nodata_option(stripes):
    values = stripes[0]
    values[:, 0], values[:, 1] = 0, 255
    scene = write_raster("s.tif", values)
    invalid = [
        np.flatnonzero(~rsclass.open_scene(scene, nodata=nodata).read()[1][:, 0]).tolist()
        for nodata in (None, "None", 255)
    ]
    assert invalid == [[0], [], [1]]
