"""QA bands, sensors and scales that are known by their names, and those that the user gives."""

import re
from pathlib import Path

import numpy as np
import pytest
import rioxarray
import xarray
from helpers import OLINDA, planted, write_raster
from numpy.testing import assert_allclose, assert_array_equal

import rsclass
from rsclass.base.bands import BandId
from rsclass.scenes.band_names import identify

ROLES = ["blue", "green", "red", "nir", "swir1", "swir2"]
REFLECTANCE = planted()[0] / 500
COLLECTION_2 = np.round((REFLECTANCE + 0.2) / 2.75e-5).astype("u2")
TEN_THOUSANDTHS = np.round(REFLECTANCE * 1e4).astype("i2")
CLOUDY = np.indices((48, 60))[0] < 12


def marks(clear, cloud):
    return np.where(CLOUDY, cloud, clear).astype("u2")


def roles(scene):
    return [band.role for band in scene.bands]


def assert_reflectance_without_cloud(scene, units="surface reflectance"):
    values, valid = scene.read()
    assert (roles(scene), scene.product.units) == (ROLES, units)
    assert_array_equal(valid, ~CLOUDY)
    assert_allclose(values, REFLECTANCE, atol=1e-4)


C2 = "LC08_L2SP_001001_20180101_20200101_02_T1_"
ARD = "LC08_CU_001001_20180101_20190101_C01_V01_"
ESPA = "LT50010012000001XXX01_"


@pytest.mark.parametrize(
    ("band", "numbers", "stored", "quality", "values", "units"),
    [
        (C2 + "SR_B{}_clip", "234567", COLLECTION_2, C2 + "QA_PIXEL_clip", marks(21824, 22280), "surface"),
        (C2 + "TOA_B{}", "234567", COLLECTION_2, C2 + "QA_PIXEL", marks(21824, 22280), "top-of-atmosphere"),
        (ARD + "SRB{}", "234567", TEN_THOUSANDTHS, ARD + "PIXELQA", marks(322, 480), "surface"),
        (ARD + "TAB{}", "234567", TEN_THOUSANDTHS, ARD + "PIXELQA", marks(322, 480), "top-of-atmosphere"),
        (ESPA + "sr_band{}", "123457", TEN_THOUSANDTHS, ESPA + "cfmask", marks(3, 4), "surface"),
        (ESPA + "toa_band{}", "123457", TEN_THOUSANDTHS, ESPA + "pixel_qa", marks(66, 224), "top-of-atmosphere"),
    ],
)
def test_landsat_files_by_their_names(band, numbers, stored, quality, values, units):
    Path("p").mkdir()
    for number, plane in zip(numbers, stored):
        write_raster(f"p/{band.format(number)}.tif", plane)
    write_raster(f"p/{quality}.tif", values)
    write_raster(f"p/{ESPA}solar_zenith_band4.tif", marks(3000, 3000))
    assert_reflectance_without_cloud(rsclass.open_scene("p"), f"{units} reflectance")


def test_espas_saturation_is_invalid():
    files = [write_raster(f"{ESPA}sr_band{number}.tif", np.array([[900, 20000, 16000]], "i2")) for number in "34"]
    assert rsclass.open_scene(files).read().valid.tolist() == [[True, False, True]]


@pytest.mark.parametrize(("clear", "cloud"), [(2720, 2800), (20480, 53248), (23552, 28672)])
def test_a_renamed_bqa_of_collection_1_or_before(clear, cloud):
    files = [write_raster(f"B{number}.tif", plane) for number, plane in zip("234567", COLLECTION_2)]
    assert_array_equal(rsclass.open_scene([*files, write_raster("BQA.tif", marks(clear, cloud))]).read().valid, ~CLOUDY)


@pytest.mark.parametrize("dtype", ["u2", "f8"])
def test_an_earth_engine_export_of_level_2(dtype):
    names = ["SR_B1", *(f"SR_B{number}" for number in "234567"), "SR_QA_AEROSOL", "ST_B10", "ST_EMIS", "QA_PIXEL"]
    stack = np.array(
        [COLLECTION_2[0], *COLLECTION_2, marks(96, 96), marks(45000, 40000), marks(9, 9), marks(21824, 22280)]
    )
    path = write_raster("export.tif", stack.astype(dtype), names)
    assert_reflectance_without_cloud(rsclass.open_scene(path))
    assert_reflectance_without_cloud(rsclass.open_scene(rioxarray.open_rasterio(path)))
    assert [band.name for band in rsclass.open_scene(path, bands="all").bands] == [*"1234567", "10"]
    assert rsclass.open_scene(path, bands="thermal").read().values.max() == pytest.approx(45000 * 0.00341802 + 149)


@pytest.mark.parametrize("stored", [REFLECTANCE.astype("f4"), TEN_THOUSANDTHS.astype("u2")])
def test_an_export_that_was_already_scaled_is_not_scaled_again(stored):
    path = write_raster("export.tif", stored, [f"SR_B{number}" for number in "234567"])
    assert_array_equal(rsclass.open_scene(path).read().values, stored)


@pytest.mark.parametrize(
    ("names", "used"),
    [
        ("B1 B2 B3 B4 B5 B6 B7 QA_PIXEL QA_RADSAT SAA SZA VAA VZA", "1 2 3 4 5 7"),
        ("B1 B2 B3 B4 B5 B6 B7 B8 B9 B10 B11 QA_PIXEL QA_RADSAT SAA SZA VAA VZA", "2 3 4 5 6 7"),
        ("B1 B2 B3 B4 B5 B6_VCID_1 B6_VCID_2 B7 B8 QA_PIXEL SZA", "1 2 3 4 5 7"),
        ("B1 B2 B3 B4 B5 B6 B7 B8 B8A B9 B11 B12 AOT WVP SCL TCI_R MSK_CLDPRB QA60", "2 3 4 8 11 12"),
        ("B2_median B3_median B4_median B8A_median B11_median B12_median SCL_median", "2 3 4 8A 11 12"),
        ("B2 B3 B4 B5 B6 B7 B8", "2 3 4 5 6 7 8"),
        ("blue green red nir nir08 swir16 swir22", " ".join(ROLES)),
    ],
)
def test_the_bands_that_are_used(names, used):
    path = write_raster("export.tif", np.full((len(names.split()), 4, 4), 4, "f4"), names.split())
    assert " ".join(band.name for band in rsclass.open_scene(path).bands) == used


def test_a_files_name_and_its_wavelengths_give_roles():
    found = identify([f"B{number}" for number in "2345678"], "uint16", file_name="S2A_20230615_stack.tif")
    assert [band.role for band in found] == ["blue", "green", "red", None, None, None, "nir"]
    microns = [0.49, 0.56, 0.665, 0.705, 0.74, 0.783, 0.842, 0.865, 1.61, 2.19]
    found = identify([f"Band {number}" for number in range(1, 11)], "int16", wavelengths=microns)
    assert {band.name: band.role for band in found if band.role} == dict(zip(["1", "2", "3", "7", "9", "10"], ROLES))


@pytest.mark.parametrize(("name", "clear", "cloud"), [("scl", 4, 9), ("qa_pixel", 21824, 22280), ("Fmask", 64, 66)])
def test_an_odc_stac_dataset(name, clear, cloud):
    layers = dict(zip(["blue", "green", "red", "nir08", "swir16", "swir22"], COLLECTION_2)) | {
        name: marks(clear, cloud)
    }
    dataset = xarray.Dataset({key: (("time", "y", "x"), values[None]) for key, values in layers.items()})
    scene = rsclass.open_scene(dataset.chunk(y=20), cloud_buffer=2)
    assert roles(scene) == ROLES
    assert_array_equal(scene.read().valid, np.indices((48, 60))[0] >= 14)
    assert scene.cloud_share() == pytest.approx(14 / 48)


def test_a_band_called_fmask_needs_its_values(cli):
    path = write_raster("s.tif", np.array([*COLLECTION_2, marks(5, 2)]), [*ROLES, "fmask"])
    assert "--cloud-band fmask" in cli.fails("info", path)
    assert cli.json("info", path, "--cloud-band", "fmask", "--cloud-values", "2,3")["scene"]["cloud_share"] == 0.25
    assert roles(rsclass.open_scene(path, keep_clouds=True)) == ROLES


@pytest.mark.parametrize("dtype", ["u1", "i2"])
def test_a_cloud_band_in_a_file_without_descriptions(dtype):
    path = write_raster("s.tif", np.array([*planted()[0], marks(0, 4)], dtype))
    scene = rsclass.open_scene(path, cloud_band=7, cloud_values=[2, 4])
    assert roles(scene) == ROLES
    assert_array_equal(scene.read().values, planted()[0])
    assert_array_equal(scene.read().valid, ~CLOUDY)


def test_info_tells_what_is_declared_given_and_assumed(cli):
    def bases(*words):
        return {key: fact["basis"] for key, fact in cli.json("info", *words)["scene"]["facts"].items()}

    assert bases(OLINDA.parent / "LT05") == dict.fromkeys(
        ["sensor", "band_names", "scale", "offset", "cloud_band", "resolution"], "declared"
    ) | {"cloud_buffer": "assumed"}
    path = write_raster("s.tif", np.array([*TEN_THOUSANDTHS, marks(0, 2)], "i2"))
    assert set(bases(path).values()) == {"assumed", "declared"}
    options = ["--sensor", "landsat 8", "--scale", 0.0001, "--cloud-band", 7, "--cloud-values", 2, "--cloud-buffer", 30]
    assert set(bases(path, *options, "--resolution", 60).values()) == {"given"}
    assert "Offset        0" in cli("info", path, *options).stdout


def test_a_sensor_or_band_names_for_a_bare_stack():
    path = write_raster("s.tif", np.arange(1, 11, dtype="u2").repeat(4).reshape(10, 2, 2))
    assert rsclass.open_scene(path, sensor="Sentinel-2").read().values[:, 0, 0].tolist() == [1, 2, 3, 7, 9, 10]
    named = rsclass.open_scene(path, band_names="swir2,swir1,nir,red,green,blue,a,b,c,d")
    assert named.read().values[:, 0, 0].tolist() == [6, 5, 4, 3, 2, 1, 7, 8, 9, 10]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"sensor": "Sentinal-2"}, "Did you mean 'Sentinel-2'"),
        ({"sensor": "MSS"}, "usual stacks of MSS have 4"),
        ({"band_names": "red,nir"}, "2 names for olinda.tif's 6 bands"),
        ({"band_names": "a,b,c,d,e,A"}, "twice"),
        ({"scale": 0}, "above 0"),
        ({"offset": -0.1}, "needs `scale=` too"),
        ({"cloud_buffer": 60}, "no QA band"),
        ({"cloud_band": 1}, "which values"),
        ({"cloud_band": 1, "cloud_values": "2.5"}, "whole numbers"),
        ({"cloud_band": 1, "cloud_values": [2], "cloud_buffer": 1e5}, "at most 200 pixels"),
        ({"resolution": float("nan")}, "Give from"),
    ],
)
def test_options_that_cannot_be_followed(options, cause):
    with pytest.raises(rsclass.InputError, match=cause):
        rsclass.open_scene(write_raster("olinda.tif", planted()[0]), **options)


def test_a_band_on_other_ground_matters_only_if_it_is_chosen():
    files = [write_raster(f"B{number}.tif", plane) for number, plane in zip("23", COLLECTION_2)]
    files.append(write_raster("B4.tif", COLLECTION_2[2, :20]))
    assert_array_equal(rsclass.open_scene(files, bands="2,3").read().values, COLLECTION_2[:2])
    with pytest.raises(rsclass.InputError, match="different grids"):
        rsclass.open_scene(files)


def test_the_fmask_of_chiapas(real):
    path = real / "etm_chiapas/LE70220492002106EDC00_stack.gtif"
    fmask = rioxarray.open_rasterio(path)[7]
    assert_array_equal(rsclass.open_scene(path, cloud_band=8, cloud_values="2,4").read().valid, fmask == 0)


def test_the_parts_of_a_large_export_are_not_taken_for_bands():
    parts = [write_raster(f"image-0000000000-{col:010}.tif", COLLECTION_2) for col in (0, 60)]
    with pytest.raises(rsclass.InputError, match="parts of one Earth Engine export"):
        rsclass.open_scene(parts)


def test_a_model_that_knows_its_bands_by_wavelength_alone_finds_them():
    """Files of format 1 name such bands as GDAL describes them."""
    path = write_raster("s.dat", planted()[0][:3], driver="ENVI")
    header = re.sub(r"band names = {[^}]*}", "", Path("s.hdr").read_text())
    Path("s.hdr").write_text(header + "wavelength units = Nanometers\nwavelength = {490, 560, 665}\n")
    Path("s.dat.aux.xml").unlink(missing_ok=True)
    clusters = rsclass.cluster(path, rsclass.KMeans(3))
    model = clusters.model.snapshot()
    model.bands_ = tuple(BandId(f"{wavelength} Nanometers") for wavelength in (490, 560, 665))
    assert_array_equal(rsclass.classify(path, model).to_numpy(), clusters.to_numpy())


@pytest.mark.parametrize("name", ["LC08_20200101_TOA_B{}", C2 + "SR_B{}", "SCL_LC08_B{}", "tab{}"])
def test_files_that_a_user_converted_and_named_keep_their_values(name):
    files = [write_raster(f"{name.format(n)}.tif", plane.astype("u2")) for n, plane in zip("234567", TEN_THOUSANDTHS)]
    assert_array_equal(rsclass.open_scene(files).read().values, TEN_THOUSANDTHS)


def test_a_qa_band_that_was_scaled_or_is_empty(cli):
    names = [*ROLES, "SCL"]
    scaled = write_raster("scaled.tif", np.array([*REFLECTANCE, marks(4, 9) / 1e4], "f4"), names)
    assert "holds fractions" in cli.fails("stack", scaled, "-o", "stack.tif")
    assert rsclass.open_scene(scaled, keep_clouds=True).read().valid.all()
    empty = write_raster("empty.tif", np.array([*REFLECTANCE, marks(0, 0) * np.nan], "f4"), [*ROLES, "QA60"])
    assert rsclass.open_scene(empty).read().valid.all()


def test_fmask_classes_are_not_read_as_the_bits_of_hls():
    path = write_raster("s.tif", np.array([*COLLECTION_2, marks(3, 4)]), [*ROLES, "Fmask"])
    with pytest.raises(rsclass.InputError, match="depend on who made it"):
        rsclass.open_scene(path)
    assert_array_equal(rsclass.open_scene(path, cloud_band="Fmask", cloud_values="2,4").read().valid, ~CLOUDY)


def test_each_date_of_a_stack_masks_its_own_cloud():
    stack = np.array([COLLECTION_2[0], marks(4, 9), COLLECTION_2[1], marks(4, 9)[::-1]])
    scene = rsclass.open_scene(write_raster("s.tif", stack, ["0_B4", "0_SCL", "1_B4", "1_SCL"]))
    assert_array_equal(scene.read().valid, ~CLOUDY & ~CLOUDY[::-1])


@pytest.mark.parametrize(
    ("file", "names", "used"),
    [
        ("L8_vs_S2_2020", [f"SR_B{number}" for number in "234567"], ROLES),
        ("landsat_sen2020", [f"B{number}" for number in "234567"], ROLES),
        ("LC08_export", [f"B{number}" for number in range(1, 12)], ROLES),
        ("indices", ["ndvi", "pvi", "tci", "vci"], [None] * 4),
    ],
)
def test_ordinary_names_mislead_nobody(file, names, used):
    assert roles(rsclass.open_scene(write_raster(f"{file}.tif", np.ones((len(names), 4, 4), "f4"), names))) == used


def test_sentinels_qa_band_does_not_mask_landsat():
    Path("p").mkdir()
    for name in ("LC08_B3", "LC08_B4", "scl_map"):
        write_raster(f"p/{name}.tif", np.ones((4, 4), "u2"))
    assert rsclass.open_scene("p").read().valid.all()
