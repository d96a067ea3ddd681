"""Images, band identities, subsets and xarray."""

import os
import pickle
from pathlib import Path

import dask
import numpy as np
import pytest
import rasterio
import rioxarray
import shapely
import xarray
from affine import Affine
from helpers import (
    LT05,
    OLINDA,
    TRAINING,
    TRANSFORM,
    VALIDATION,
    box,
    on_ground,
    read,
    stripe_boxes,
    stripe_rois,
    write_raster,
    write_shapes,
)
from numpy.testing import assert_array_equal
from PIL import Image

import rsclass
from rsclass.io.raster_source import FileHandle

TM = ["1", "2", "3", "4", "5", "7"]


@pytest.mark.parametrize(
    ("descriptions", "dtype", "names", "positions"),
    [
        ([None] * 6, "i2", TM, [1, 2, 3, 4, 5, 6]),
        ([f"Band {n}" for n in range(1, 7)], "f4", TM, [1, 2, 3, 4, 5, 6]),
        ([f"Layer_{n}" for n in range(1, 8)], "u1", TM, [1, 2, 3, 4, 5, 7]),
        ([None] * 7, "u2", list("1234567"), [1, 2, 3, 4, 5, 6, 7]),
        (["B7", "B5", "B4", "B3", "B2", "B1"], "u1", TM, [6, 5, 4, 3, 2, 1]),
        ([f"SR_B{n}" for n in range(1, 8)], "u2", list("234567"), [2, 3, 4, 5, 6, 7]),
        ([f"band {n} reflectance" for n in TM] + ["band 6 temperature", None], "i2", TM, [1, 2, 3, 4, 5, 6]),
        ([f"Layer (Band 1:LT05_B{n}.TIF)" for n in "754321"], "u1", TM, [6, 5, 4, 3, 2, 1]),
        (
            ["Red", "green", "BLUE", "nir08", "swir16", "SWIR 2", "qa"],
            "u2",
            ["blue", "green", "red", "nir", "swir1", "swir2"],
            [3, 2, 1, 4, 5, 6],
        ),
        (["B02", "B03", "B04", "B08", "B8A", "B11", "B12"], "u2", ["2", "3", "4", "8", "11", "12"], [1, 2, 3, 4, 6, 7]),
        (["B4 May", "B4 June", "NDVI"], "f4", ["B4 May", "B4 June", "NDVI"], [1, 2, 3]),
    ],
)
def test_band_identities(descriptions, dtype, names, positions):
    values = np.arange(1, len(descriptions) + 1, dtype=dtype)[:, None, None] * np.ones((1, 2, 2), dtype)
    scene = rsclass.open_scene(write_raster("s.tif", values, descriptions))
    rsclass.stack(scene, "stack.tif")
    for opened in (scene, rsclass.open_scene("stack.tif"), rsclass.open_scene(scene.to_xarray())):
        assert [band.name for band in opened.bands] == names
        assert opened.read()[0][:, 0, 0].tolist() == positions


@pytest.mark.parametrize("bands", ["7,4,3", "swir2, NIR, red", "B7 b4 3", [7, "nir", 3]])
def test_bands_by_sensor_number_or_role(bands):
    assert_array_equal(rsclass.open_scene(OLINDA, bands=bands).read()[0], read(OLINDA)[[5, 3, 2]])


@pytest.mark.parametrize(
    ("bands", "cause"), [("6", "no band '6'"), ("gren", "Did you mean 'green'"), ("3,red", "named twice")]
)
def test_wrong_bands(cli, bands, cause):
    assert cause in cli.fails("info", OLINDA, "--bands", bands)


def test_opening_reads_no_pixels(monkeypatch, model):
    monkeypatch.setattr(FileHandle, "read", None)
    scene = pickle.loads(pickle.dumps(rsclass.open_scene(LT05, window=(1, 2, 30, 40))))
    assert scene.to_xarray().shape == (6, 40, 30)
    assert dask.is_dask_collection(scene.to_xarray())


def test_only_windows_under_rois_are_read(views_read):
    scene = write_raster("s.tif", np.ones((2, 2048, 2048), "u1"), tiled=True, compress="deflate")
    rois = write_shapes("r.gpkg", [box(9, 9, 5, 5), box(2000, 20, 5, 5)], label=[1, 2])
    assert len(rsclass.read_samples(scene, rois)) == 50
    assert sum(view.window.width * view.window.height for view in views_read) == 50


def test_four_bytes_tagged_rgba_are_four_data_bands(stripes):
    values = stripes[0][:4]
    values[3, 0] = 0
    found, valid = rsclass.open_scene(write_raster("s.tif", values, photometric=None)).read()
    assert valid.all()
    assert_array_equal(found, values)


@pytest.mark.parametrize(
    ("driver", "name", "given"), [("ENVI", "s.dat", "s.hdr"), ("ENVI", "s", "s"), ("HFA", "s.img", "s.img")]
)
def test_envi_and_erdas_images(stripes, driver, name, given):
    write_raster(name, stripes[0], driver=driver)
    scene = rsclass.open_scene(given)
    assert_array_equal(scene.read()[0], stripes[0])
    assert [band.name for band in scene.bands] == TM


@pytest.mark.parametrize("layout", [{}, {"tiled": True, "compress": "deflate"}, {"driver": "ENVI"}, {"driver": "HFA"}])
def test_truncated_scene(cli, model, layout):
    rsclass.save_model(model, "model.json")
    scene = write_raster("scene.img", np.tile(read(OLINDA), (1, 2, 1)), **layout)
    os.truncate(scene, scene.stat().st_size * 9 // 10)
    assert "scene.img" in cli.fails("classify", scene, "--model", "model.json", "-o", "map.tif")


def test_too_many_bands(cli):
    assert "limit of 1,000" in cli.fails("info", write_raster("s.tif", np.ones((1001, 1, 1), "u1")))


def test_window_clip_and_mask(cli, model, olinda_map):
    rsclass.save_model(model, "model.json")
    whole, grid = olinda_map.to_numpy(), olinda_map.grid
    corner = shapely.Polygon([(100, 50), (200.2, 50), (100, 150.2)])
    inside = shapely.contains_xy(corner, *np.meshgrid(np.arange(349) + 0.5, np.arange(352) + 0.5))
    area = write_shapes("aoi.gpkg", [on_ground(corner, grid.transform)], grid.crs.to_wkt())
    fine = write_raster(
        "fine.tif",
        inside.repeat(3, 0).repeat(3, 1).astype("u1"),
        crs=grid.crs,
        transform=grid.transform @ Affine.scale(1 / 3),
    )
    for option, expected, (col, row) in (
        (["--window", "10,20,100,50"], whole[20:70, 10:110], (10, 20)),
        (["--clip", area], (whole * inside)[50:150, 100:200], (100, 50)),
        (["--mask", area], whole * inside, (0, 0)),
        (["--mask", fine, "--window", "90,0,99,99"], (whole * inside)[:99, 90:189], (90, 0)),
    ):
        cli("classify", OLINDA, "--model", "model.json", "-o", "map.tif", "--overwrite", "--tile-size", 48, *option)
        assert_array_equal(read("map.tif"), expected)
        assert rsclass.open_map("map.tif").grid.transform.almost_equals(grid.transform @ Affine.translation(col, row))
    assert "does not lie within" in cli.fails("info", OLINDA, "--window", "300,0,100,100")
    assert "Nothing in far.gpkg lies on the scene" in cli.fails(
        "info", OLINDA, "--clip", write_shapes("far.gpkg", [box(0, 0, 9, 9)])
    )


def test_a_scene_without_georeferencing(cli, stripes):
    (values, truth), identity = stripes, Affine.identity()
    scene = write_raster("s.tif", values, crs=None, transform=None)
    flipped = stripe_boxes(Affine.scale(1, -1))
    for rois in (
        write_raster("mask.tif", truth, crs=None, transform=None),
        write_shapes("pixels.geojson", stripe_boxes(identity), None, label=[1, 1, 2, 2, 3, 3]),
        write_shapes("qgis.shp", flipped, None, label=[1, 1, 2, 2, 3, 3]),
    ):
        report = cli.json("classify", scene, "--rois", rois, "--window", "2,2,56,44", "-o", "map.tif", "--overwrite")
        assert_array_equal(read("map.tif"), truth[2:46, 2:58])
        assert report["map"]["classes"][0]["area_ha"] is None
    assert "sizes must be equal" in cli.fails(
        "train", scene, "--rois", write_raster("other.tif", truth[:9]), "-o", "m.json"
    )


def arrays():
    array = rioxarray.open_rasterio(OLINDA)
    named = array.assign_coords(band=["blue", "green", "red", "nir08", "swir16", "swir22"])
    t = array.rio.transform()
    corners = xarray.DataArray(
        array.values[None],
        {"band": named.band.values, "y": t.f + t.e * np.arange(352), "x": t.c + t.a * np.arange(349)},
        ("time", "band", "y", "x"),
        attrs={"crs": "epsg:31985", "transform": t},
    )
    return {
        "rioxarray": array,
        "dask": rioxarray.open_rasterio(OLINDA, chunks={"y": 100, "x": 77}, masked=True),
        "bands last": array.transpose("y", "x", "band"),
        "odc-stac": named.isel(band=slice(None, None, -1)).to_dataset("band").expand_dims(time=1),
        "stackstac": corners.chunk(128),
    }


@pytest.mark.parametrize("kind", arrays())
def test_xarray_in(kind, olinda_map):
    array = arrays()[kind]
    made = rsclass.classify(array, rsclass.MaximumLikelihood().fit(rsclass.read_samples(array, TRAINING)))
    assert_array_equal(made.to_numpy(), olinda_map.to_numpy())
    assert made.grid.transform.almost_equals(olinda_map.grid.transform)
    part = rsclass.open_scene(array.isel(x=slice(30, 99), y=slice(5, 50)))
    assert olinda_map.grid.place(part.grid) == (30, 5, 69, 45)


def test_results_round_trip_through_rioxarray(olinda_map):
    array = olinda_map.to_xarray()
    array.rio.to_raster("map.tif")
    olinda_map.write("direct.tif")
    for result in (array, *(rioxarray.open_rasterio(name) for name in ("map.tif", "direct.tif"))):
        assert (result.rio.crs, result.rio.nodata) == (olinda_map.grid.crs, 0)
        assert result.rio.transform().almost_equals(olinda_map.grid.transform)
        assert rsclass.assess(result, VALIDATION)["accuracy"] == rsclass.assess(olinda_map, VALIDATION)["accuracy"]
    with pytest.raises(rsclass.InputError, match="trained the model"):
        rsclass.assess("map.tif", TRAINING)
    olinda_map.confidence().rio.to_raster("confidence.tif")
    assert read("confidence.tif").shape == (3, 352, 349)


def test_results_align_with_the_users_arrays(model):
    array = rioxarray.open_rasterio(OLINDA)
    part = array.isel(x=slice(31, 99), y=slice(7, 50))
    for source, options, size in (
        (OLINDA, {}, 352 * 349),
        (part, {}, 43 * 68),
        (array, {"window": (31, 7, 68, 43)}, 43 * 68),
    ):
        assert (rsclass.classify(source, model, **options).to_xarray() + array[0]).size == size


def test_several_times_are_refused():
    with pytest.raises(rsclass.InputError, match="Select one time"):
        rsclass.open_scene(arrays()["rioxarray"].expand_dims(time=2))


def test_previews(cli):
    cli("preview", OLINDA, "-o", "p.png")
    cli("preview", OLINDA, "-o", "p.tif")
    image = np.asarray(Image.open("p.png"))[..., :3].transpose(2, 0, 1)
    assert_array_equal(read("p.tif"), image)
    for shown, band in zip(image, read(OLINDA)[[5, 3, 2]]):
        low, high = np.percentile(band, [2, 98])
        assert abs(shown - 1 - 254 * ((band - low) / (high - low)).clip(0, 1)).max() < 0.51
    with rasterio.open("p.tif") as ours, rasterio.open(OLINDA) as theirs:
        assert (ours.crs, ours.transform, ours.colorinterp[0].name) == (theirs.crs, theirs.transform, "red")
    cli("preview", OLINDA, "-o", "rois.png", "--rois", TRAINING, "--rgb", "321")
    colours = {tuple(pixel) for pixel in np.asarray(Image.open("rois.png").convert("RGB")).reshape(-1, 3).tolist()}
    assert {(0x2B, 0x6C, 0xB0), (0xC8, 0x55, 0x3D)} <= colours


def test_a_model_needs_its_own_bands_and_units(cli, stripes):
    values = stripes[0]
    cli("train", write_raster("a.tif", values), "--rois", stripe_rois(), "-o", "model.json")
    apply = ["--model", "model.json", "-o", "map.tif", "--overwrite"]
    for scene in (
        write_raster("b.tif", values[::-1], [f"B{n}" for n in TM[::-1]]),
        write_raster("c.tif", values.astype("f4")),
    ):
        cli("classify", scene, *apply)
        assert_array_equal(read("map.tif"), stripes[1])
    assert "needs bands" in cli.fails("classify", write_raster("d.tif", values[:4]), *apply)
    eight = write_raster("e.tif", np.concatenate([values[:2], values]))
    assert "--bands" in cli.fails("classify", eight, *apply)
    cli("classify", eight, *apply, "--bands", "3-8")
    assert_array_equal(read("map.tif"), stripes[1])
    for other in (values / 255, values.astype("u2") * 100, values.astype("u2") * 9):
        assert "other units" in cli.fails("classify", write_raster("f.tif", other), *apply)
    cli("classify", "f.tif", *apply, "--same-units")
    cli("train", write_raster("g.tif", values[:4]), "--rois", "rois.gpkg", "-o", "model.json", "--overwrite")
    assert "only by position" in cli.fails("classify", write_raster("h.tif", values[:5]), *apply)


def test_rotated_grid_with_an_odd_pixel_size(stripes):
    transform = TRANSFORM @ Affine.rotation(-16.4) @ Affine.scale(3.32175 / 30)
    scene = write_raster("s.tif", stripes[0], transform=transform)
    samples = rsclass.read_samples(scene, write_shapes("r.gpkg", stripe_boxes(transform), label=[1, 1, 2, 2, 3, 3]))
    assert samples.counts.tolist() == [160] * 3
    made = rsclass.classify(scene, rsclass.Mahalanobis().fit(samples))
    assert made.to_xarray().rio.transform().almost_equals(transform)
    assert rsclass.open_map(made.to_xarray()).grid.place(made.grid) == made.grid.window
    assert Path(made.write("map.tif").files[0]).exists()
