"""Sentinel-2 and HLS products. SciPy and GDAL are the oracles of resampling."""

import pickle
import shutil
import zipfile
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
import rasterio
import rasterio.warp
from helpers import planted, read, write_raster
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage
from sentinel_files import (
    CRS,
    METRES,
    USUAL,
    VEGETATION,
    cloud_polygons,
    coarsened,
    metadata,
    transform,
    write_hls,
    write_safe,
    zipped,
)

import rsclass
from rsclass.base.grid import Grid
from rsclass.scenes.products.sentinel2.cloud_polygons import read_cloud_polygons
from rsclass.scenes.products.sentinel2.metadata import Metadata

SHAPE = (96, 144)
VALUES, TRUTH = planted(shape=SHAPE, noise=12)


def bands(names=USUAL):
    """Reflectance × 10,000, from 200 up."""
    fine = {name: VALUES[position % 6].astype("u2") * 20 + 180 for position, name in enumerate(names)}
    return {name: coarsened(values, METRES[name] // 10) for name, values in fine.items()}


def doubled(values, factor=2):
    return values.repeat(factor, 0).repeat(factor, 1)


def interpolated(values, factor=2):
    return ndimage.zoom(values.astype(float), factor, order=1, grid_mode=True, mode="nearest")


def truth_mask(metres=10):
    sparse = np.where(np.indices(SHAPE)[0] % 4 == 0, TRUTH, 0).astype("u1")
    return write_raster("truth.tif", sparse, crs=CRS, transform=transform(metres), nodata=0)


FORMS = {
    "folder": lambda root: root,
    "folder around it": lambda root: root.parent,
    "metadata": lambda root: next(root.glob("MTD*")),
    "zip": zipped,
    "deflated zip": lambda root: zipped(root, zipfile.ZIP_DEFLATED),
    "band files": lambda root: [
        next(root.rglob(f"*{name}*.jp2")) for name in ("B02_10m", "B03_10m", "B04_10m", *USUAL[3:])
    ],
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_reflectance_on_the_finest_grid(form):
    stored = bands()
    scene = rsclass.open_scene(FORMS[form](write_safe(stored, folder="download")))
    values, valid = pickle.loads(pickle.dumps(scene)).read()
    assert [band.role for band in scene.bands] == ["blue", "green", "red", "nir", "swir1", "swir2"]
    assert (scene.product.units, scene.grid.transform) == ("surface reflectance", transform(10))
    assert valid.all()
    assert_allclose(values[:4], [stored[name] / 1e4 for name in USUAL[:4]], rtol=1e-6)
    assert_allclose(values[4:], [interpolated(stored[name]) / 1e4 for name in USUAL[4:]], rtol=1e-6)


@pytest.mark.parametrize("level", ["1C", "2A"])
def test_the_baseline_changes_no_value_and_no_map(cli, level):
    old, new = (write_safe(bands(), level=level, baseline=baseline) for baseline in ("03.01", "04.00"))
    assert_array_equal(rsclass.open_scene(old).read().values, rsclass.open_scene(new).read().values)
    cli("classify", old, "--rois", truth_mask(), "-o", "old.tif")
    cli("train", old, "--rois", "truth.tif", "-o", "model.json")
    cli("classify", new, "--model", "model.json", "-o", "new.tif")
    assert_array_equal(read("new.tif"), read("old.tif"))
    assert np.mean(read("new.tif") == TRUTH) > 0.97


def test_the_grid_follows_the_chosen_bands_or_the_resolution(cli):
    stored = bands(list(METRES))
    root = write_safe(stored, level="1C")
    assert rsclass.open_scene(root, bands="11,12,8A").grid.transform == transform(20)
    assert_allclose(rsclass.open_scene(root, bands="1,2").read().values[0], interpolated(stored["B01"], 6) / 1e4, 1e-5)
    for metres in (20, 30, 60):
        scene = rsclass.open_scene(root, resolution=metres)
        for layer, name in zip(scene.read().values[::4], ("B02", "B11")):
            expected = np.zeros(scene.grid.shape)
            places = {"src_transform": transform(METRES[name]), "dst_transform": transform(metres)}
            average = rasterio.warp.Resampling.average
            rasterio.warp.reproject(
                stored[name] / 1e4, expected, src_crs=CRS, dst_crs=CRS, resampling=average, **places
            )
            assert_allclose(layer, expected, rtol=1e-5)
    assert "units of the scene's CRS" in cli.fails("info", root, "--resolution", 0.001)


def test_level_2a_at_20_metres_decodes_its_20_metre_files(views_read):
    stored = bands()
    values, _ = rsclass.open_scene(write_safe(stored), resolution=20).read()
    assert_allclose(values[0], coarsened(stored["B02"], 2) / 1e4, rtol=1e-6)
    assert sum(view.window.shape == SHAPE for view in views_read) == 1  # band 8 has no such file


def test_nodata_and_saturation_do_not_bleed():
    stored = bands()
    stored["B11"][:] = 3000
    stored["B11"][5:9, 7:12] = 0
    stored["B11"][20, 20] = 65535 - 1000
    values, valid = rsclass.open_scene(write_safe(stored)).read()
    assert_array_equal(valid, doubled(stored["B11"] == 3000))
    assert_allclose(values[4][valid], 0.3, rtol=1e-6)


def test_scene_classes_mask_cloud_cirrus_shadow_and_defects(cli):
    classes = (np.indices((48, 72))[1] // 6).astype("u1")
    root = write_safe(bands(), classes=classes)
    assert_array_equal(rsclass.open_scene(root).read().valid, doubled(np.isin(classes, [2, 4, 5, 6, 7, 11])))
    assert_array_equal(rsclass.open_scene(root, keep_clouds=True).read().valid, doubled(classes > 1))
    snow_too = rsclass.open_scene(root, cloud_values="3,8,9,10,11").read().valid
    assert_array_equal(snow_too, doubled(np.isin(classes, [2, 4, 5, 6, 7])))
    assert "cover 40.0% of the scene, and are masked" in cli("stack", root, "-o", "stack.tif").stderr


@pytest.mark.parametrize("baseline", ["02.06", "04.00"])
def test_the_mask_of_level_1c(baseline):
    root = write_safe(bands(), level="1C", baseline=baseline, cloud_boxes=[(1, 2, 3, 4), (10, 0, 2, 2)])
    cloudy = np.zeros((16, 24), bool)
    cloudy[2:6, 1:4] = cloudy[0:2, 10:12] = True
    scene = rsclass.open_scene(zipped(root))
    assert_array_equal(scene.read().valid, doubled(~cloudy, 6))
    assert scene.cloud_share() == pytest.approx(cloudy.mean())


@pytest.fixture(scope="module")
def patchy(tmp_path_factory):
    """A product in small blocks, with scattered cloud and nodata, and its classes."""
    random = np.random.default_rng(0)
    stored = bands([*USUAL, "B01"])
    stored["B12"][random.random((48, 72)) < 0.02] = 0
    classes = np.where(random.random((48, 72)) < 0.004, 9, VEGETATION).astype("u1")
    return write_safe(stored, classes=classes, block=32, folder=tmp_path_factory.mktemp("patchy")), classes


def test_a_buffer_is_in_metres(patchy):
    root, classes = patchy
    disc = np.hypot(*np.mgrid[-3:4, -3:4]) * 20 <= 50
    valid = rsclass.open_scene(root, bands="2", cloud_buffer=50).read().valid
    assert_array_equal(valid, doubled(~ndimage.binary_dilation(classes == 9, disc)))


@pytest.fixture(scope="module", params=[None, 20, 25])
def whole(request, patchy):
    scene = rsclass.open_scene(patchy[0], bands="all", resolution=request.param, cloud_buffer=45)
    return scene, scene.read()


@given(col=st.integers(0, 30), row=st.integers(0, 20), side=st.integers(1, 18), step=st.integers(1, 4))
def test_no_window_changes_a_pixel(whole, col, row, side, step):
    scene, (all_values, all_valid) = whole
    values, valid = scene.read((col, row, side, side), step=step)
    part = np.s_[..., row : row + side : step, col : col + side : step]
    assert_array_equal(valid, all_valid[part])
    assert_array_equal(values[:, valid], all_values[part][:, valid])


@pytest.mark.parametrize(
    "options", [{"tile_size": 32}, {"tile_size": 48}, {"tile_size": 16, "resolution": 20, "workers": 1}]
)
def test_each_block_is_decoded_once_a_pass(patchy, monkeypatch, options):
    from rsclass.io.raster_source import FileHandle

    decoded = Counter()
    decode = FileHandle.read

    def counting(handle, indexes, view, out):
        decoded[handle.path, view.window] += 1
        decode(handle, indexes, view, out)

    monkeypatch.setattr(FileHandle, "read", counting)
    rsclass.stack(patchy[0], "stack.tif", **options)
    assert len(decoded) > 40
    assert set(decoded.values()) == {1}


def test_a_stack_a_preview_and_a_report(cli, patchy):
    root, _ = patchy
    cli("stack", root, "-o", "stack.tif")
    cli("classify", root, "--rois", truth_mask(), "-o", "a.tif", "--report", "a.html")
    cli("classify", "stack.tif", "--rois", "truth.tif", "-o", "b.tif")
    assert_array_equal(read("a.tif"), read("b.tif"))
    rough = rsclass.open_scene(root).read(step=4, rough=True)
    exact = rsclass.open_scene(root).read(step=4)
    both = rough.valid & exact.valid
    assert np.corrcoef(rough.values[4][both], exact.values[4][both])[0, 1] > 0.9


@pytest.mark.parametrize(("level", "inner"), [("1C", "IMG_DATA"), ("2A", "R10m")])
def test_an_inner_folder_keeps_its_products_cloud_mask(level, inner):
    classes = np.full((48, 72), VEGETATION, "u1")
    classes[:6] = 9
    root = write_safe(bands(), level=level, classes=classes, cloud_boxes=[(0, 0, 24, 2)])
    assert_array_equal(rsclass.open_scene(next(root.rglob(inner))).read().valid, doubled(classes != 9))


def test_repeating_a_products_scale_keeps_its_offset():
    root = write_safe(bands())
    assert_array_equal(rsclass.open_scene(root, scale=1e-4).read().values, rsclass.open_scene(root).read().values)
    assert_array_equal(rsclass.open_scene(root, scale=1).read().values[0], bands()["B02"] + 1000)


def test_a_missing_file_is_an_error(cli):
    root = write_safe(bands())
    next(root.rglob("*B11_20m.jp2")).unlink()
    assert "lacks the file of band 11" in cli.fails("cluster", root, "-o", "map.tif")
    cli("cluster", root, "--bands", "2,3,4,8", "-o", "map.tif")
    next(root.rglob("*SCL*")).unlink()
    assert "20% cloud" in cli.fails("cluster", root, "--bands", "2,3,4,8", "-o", "other.tif")
    (root / "MTD_MSIL2A.xml").unlink()
    assert "has neither MTD_MSIL2A.xml" in cli.fails("info", root)


@pytest.mark.parametrize("kept", [0.0, 0.1, 0.7, 0.97])
def test_a_file_that_is_cut_short(cli, kept):
    root = write_safe(bands(), block=32)
    archive = zipped(root)
    for file in (next(root.rglob("*B04_10m.jp2")), archive):
        file.write_bytes(file.read_bytes()[: int(kept * file.stat().st_size)])
    assert "B04_10m.jp2" in cli.fails("stack", root, "-o", "stack.tif")
    assert "truncated" in cli.fails("stack", archive, "-o", "stack.tif")


def test_a_product_lists_the_files_that_no_output_may_replace():
    root = write_safe(bands()).absolute()
    assert set(rsclass.open_scene(root).files) == {str(file) for file in root.rglob("*") if file.is_file()}


def test_metadata_names_no_file_outside_its_product():
    root = write_safe(bands())
    inside = next(root.rglob("*B02_10m.jp2"))
    shutil.move(inside, "x_B02_10m.jp2")
    file = root / "MTD_MSIL2A.xml"
    file.write_text(file.read_text().replace(inside.relative_to(root).with_suffix("").as_posix(), "../x_B02_10m"))
    assert [band.name for band in rsclass.open_scene(root).product.absent] == ["2"]


def damaged(text):
    splices = st.sampled_from(["", "<", "nan", "-1", "1e999", "x", "0", " ", '"', "&", "99 "])
    places = st.tuples(st.integers(0, len(text)), st.integers(0, 12), splices)
    return places.map(lambda place: text[: place[0]] + place[2] + text[place[0] + place[1] :])


@given(damaged(metadata("2A", "05.09", ["GRANULE/a/IMG_DATA/R10m/T_B02_10m"])))
def test_damaged_metadata_is_refused_or_gives_numbers(text):
    Path("MTD_MSIL2A.xml").write_text(text)
    try:
        found = Metadata.read("MTD_MSIL2A.xml")
    except rsclass.InputError as error:
        assert "MTD_MSIL2A.xml" in str(error)
    else:
        assert all(np.isfinite(found.scaling(band)).all() and found.scaling(band).gain > 0 for band in found.offsets)


@given(damaged(cloud_polygons([(1, 2, 3, 4)])))
def test_damaged_cloud_polygons_are_refused_or_give_a_mask(text):
    Path("clouds.gml").write_text(text)
    try:
        mask = read_cloud_polygons("clouds.gml", Grid(24, 16, transform(60)))
    except rsclass.InputError as error:
        assert "clouds.gml" in str(error)
    else:
        assert mask.shape == (16, 24)


def test_metadata_past_its_limit_or_without_its_offsets(cli):
    root = write_safe(bands())
    file = root / "MTD_MSIL2A.xml"
    text = file.read_text()
    file.write_text(text + " " * 2**21)
    assert "limit of 2 MiB" in cli.fails("info", root)
    file.write_text(text.replace("BOA_ADD_OFFSET", "OTHER"))
    assert "no offset for band 1" in cli.fails("info", root)


def loose(name, added):
    Path("loose").mkdir()
    for band, values in bands().items():
        path = f"loose/{name.format(band=band, metres=METRES[band])}"
        write_raster(path, values + added, crs=CRS, transform=transform(METRES[band]))
    return "loose"


@pytest.mark.parametrize(
    ("name", "added"),
    [
        ("{band}.tif", 0),
        ("T33TUL_20230615T100031_{band}_{metres}m.tif", 0),
        ("T33TUL_20230615T100031_{band}.tif", 1000),
    ],
)
def test_loose_bands_whose_values_or_names_settle_the_offset(name, added):
    folder = loose(name, added)
    assert_allclose(rsclass.open_scene(folder).read().values[0], bands()["B02"] / 1e4, rtol=1e-6)
    assert rsclass.info(folder)["scene"]["facts"]["offset"]["basis"] == "assumed"


def test_loose_bands_that_do_not_are_left_as_stored_until_the_user_says(cli):
    folder = loose("{band}.tif", 1000)
    assert_array_equal(rsclass.open_scene(folder).read().values[0], bands()["B02"] + 1000)
    cli("classify", write_safe(bands()), "--rois", truth_mask(), "-o", "a.tif")
    cli("train", next(Path().glob("*.SAFE")), "--rois", "truth.tif", "-o", "model.json")
    words = ["classify", folder, "--model", "model.json", "-o", "b.tif"]
    assert "--offset -0.1" in cli.fails(*words)
    assert "--scale 0.0001" in cli.fails(*words, "--reflectance")
    assert "give -0.1" in cli.fails(*words, "--scale", 0.0001, "--offset", -1000)
    cli(*words, "--scale", 0.0001, "--offset", -0.1)
    assert_array_equal(read("b.tif"), read("a.tif"))


def test_a_model_from_hls_landsat_maps_hls_sentinel_2(cli):
    fmask = np.full(SHAPE, 64, "u1")
    fmask[:6, 0] = [66, 68, 72, 255, 80, 96]  # cloud, next to it, shadow, fill, snow, water
    landsat, sentinel = (write_hls(kind, VALUES.astype(int) * 20, fmask) for kind in ("L30", "S30"))
    cli("classify", landsat, "--rois", truth_mask(30), "-o", "a.tif")
    cli("train", landsat, "--rois", "truth.tif", "-o", "model.json")
    cli("classify", sentinel, "--model", "model.json", "-o", "b.tif")
    assert_array_equal(read("b.tif"), read("a.tif"))
    cli("train", sentinel, "--bands", "4,5,6", "--rois", "truth.tif", "-o", "red_edge.json")
    assert "needs bands 4 (red), 5, 6" in cli.fails("classify", landsat, "--model", "red_edge.json", "-o", "c.tif")
    assert np.argwhere(read("b.tif") == 0).tolist() == [[row, 0] for row in range(4)]
    assert_allclose(rsclass.open_scene(sentinel).read().values[3], VALUES[3] * 0.002, rtol=1e-6)


@pytest.mark.parametrize(("tile", "fill", "median"), [("T56JMM", 0.265, 0.0402), ("T55JEJ", 0.0, 0.1630)])
def test_real_level_1c_zips(real, tile, fill, median):
    path = next((real / "s2_l1c_zip").glob(f"*{tile}*"))
    (values,), valid = rsclass.open_scene(path, bands="red").read()
    assert 1 - valid.mean() == pytest.approx(fill, abs=0.002)
    assert np.median(values[valid]) == pytest.approx(median, abs=1e-4)
    assert rsclass.open_scene(path, bands="all").read().values.shape == (13, *valid.shape)


def test_real_metadata(real):
    found = [Metadata.read(str(path)) for path in sorted((real / "s2_safe_metadata").glob("*/MTD_MSIL*.xml"))]
    assert [(each.acquisition.level, set(each.offsets.values())) for each in found] == [
        (1, {-1000}),
        (2, {-1000}),
        (2, {-1000}),
        (2, {0}),
    ]
    assert {each.quantification for each in found} == {10000}


def test_real_loose_bands(real):
    red = rsclass.open_scene(real / "s2_l2a_cogs", bands="red", keep_clouds=True).read().values
    assert np.median(red) == 3225
    assert np.count_nonzero(~rsclass.open_scene(real / "s2_l2a_cogs", resolution=200).read().valid) == 152
    values, valid = rsclass.open_scene(real / "s2_l2a_offset", bands="2,3,4,8").read()
    assert_allclose(values[:, valid].min(axis=1), [0.0053, 0.0062, 0.0051, 0.0051], atol=1e-4)
    cloudy = rsclass.open_scene(real / "series_croatia/S2A_33TWM_20230818_0_L2A")
    assert (cloudy.product.units, round(cloudy.cloud_share(), 2)) == ("surface reflectance", 0.45)


@pytest.mark.parametrize(("kind", "flagged"), [("S30", 1381022), ("L30", 1228244)])
def test_real_fmasks(real, kind, flagged):
    mask = next((real / "hls").glob(f"HLS.{kind}*Fmask.tif"))
    with rasterio.open(mask) as file:
        place = {"crs": file.crs, "transform": file.transform}
        has_data = np.count_nonzero(file.read() != 255)
    files = [write_raster(f"HLS.{kind}.T.B0{band}.tif", np.ones((3660, 3660), "i2"), **place) for band in (3, 4)]
    assert has_data - np.count_nonzero(rsclass.open_scene([*files, mask]).read().valid) == flagged
