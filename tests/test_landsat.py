"""Landsat products, generated small and in each form that USGS has delivered."""

import gc
import io
import json
import shutil
import tarfile
import tempfile
import zipfile
from pathlib import Path

import numpy as np
import pytest
from helpers import LT05, published, read, stripe_rois, write_raster
from numpy.testing import assert_allclose, assert_array_equal

import rsclass
from rsclass.base import limits

OLI, TM = "LC08_L1TP_001002_20200101_20200823_02_T1", "LT05_L2SP_001002_20000101_20200823_02_T1"


def write_mtl(path, groups):
    if path.suffix == ".json":
        text = json.dumps({"LANDSAT_METADATA_FILE": groups})
    elif path.suffix == ".xml":
        parts = (
            f"<{g}>" + "".join(f"<{k}>{v}</{k}>" for k, v in items.items()) + f"</{g}>" for g, items in groups.items()
        )
        text = f'<?xml version="1.0"?>\n<LANDSAT_METADATA_FILE>{"".join(parts)}</LANDSAT_METADATA_FILE>'
    else:
        parts = (
            f"GROUP = {g}\r\n" + "".join(f'  {k} = "{v}"\r\n' for k, v in items.items()) + f"END_GROUP = {g}\r\n"
            for g, items in groups.items()
        )
        text = "".join(parts) + "END\r\n" + "\0" * 99
    path.write_text(text)


def coefficients(numbers, gain, offset):
    return {f"REFLECTANCE_{part}_BAND_{n}": value for n in numbers for part, value in (("MULT", gain), ("ADD", offset))}


def product(name, reflectance, quality=None, suffix=".txt"):
    """A Collection 2 product with the given reflectance: TM at Level 2, or OLI at Level 1."""
    folder, level2 = Path(name), name == TM
    folder.mkdir()
    numbers, stored = (
        ("123457", (reflectance + 0.2) / 2.75e-5) if level2 else ("234567", (reflectance / 2 + 0.1) / 2e-5)
    )
    files = {f"FILE_NAME_BAND_{n}": f"{name}_{'SR_' * level2}B{n}.TIF" for n in numbers}
    for file, band in zip(files.values(), stored):
        write_raster(folder / file, band.round().astype("u2"))
    write_raster(folder / f"{name}_QA_PIXEL.TIF", np.full(stored.shape[1:], 5440, "u2") if quality is None else quality)
    groups = {
        "LEVEL1_PROCESSING_RECORD": {"PROCESSING_LEVEL": "L1TP"},
        "LEVEL1_RADIOMETRIC_RESCALING": coefficients(numbers, 2e-5, -0.1),
        "PRODUCT_CONTENTS": {
            "PROCESSING_LEVEL": name[5:9],
            "COLLECTION_NUMBER": "02",
            "FILE_NAME_QUALITY_L1_PIXEL": f"{name}_QA_PIXEL.TIF",
            **files,
        },
        "IMAGE_ATTRIBUTES": {
            "SPACECRAFT_ID": f"LANDSAT_{name[3]}",
            "SENSOR_ID": "TM" if level2 else "OLI_TIRS",
            "SUN_ELEVATION": 30,
        },
        "LEVEL2_SURFACE_REFLECTANCE_PARAMETERS": coefficients(numbers, 2.75e-5, -0.2) if level2 else {},
    }
    write_mtl(folder / f"{name}_MTL{suffix}", groups)
    return folder


def test_every_form_of_one_product_reads_alike():
    files = sorted(LT05.iterdir())
    expected = np.array([read(file) for file in files if file.stem[-2:] in ("B1", "B2", "B3", "B4", "B5", "B7")])
    forms = [LT05, files[-1], [file for file in files[::-1] if file.suffix == ".TIF"]]
    forms += [shutil.make_archive(f"nested.{kind}", kind, LT05.parent, "LT05") for kind in ("tar", "gztar", "zip")]
    forms += [shutil.make_archive("flat", "tar", LT05)]
    for name, rename in (
        ("lower", str.lower),
        ("renamed", lambda n: n if "MTL" in n else "x" + n[-7:]),
        ("bare", lambda n: n.replace("MTL", "old")),
    ):
        forms.append(Path(name))
        forms[-1].mkdir()
        for file in files:
            shutil.copy(file, forms[-1] / rename(file.name))
    for form in forms:
        scene = rsclass.open_scene(form)
        assert_array_equal(scene.read()[0], expected)
        assert (scene.product.units, scene.cloud_share(), scene.bands[-1].role) == ("DN", 0, "swir2")


@pytest.mark.parametrize("suffix", [".txt", ".xml", ".json", ".none"])
def test_level_2_is_scaled_by_its_own_keys(suffix):
    given, expected = published("landsat_c2_scaling")
    reflectance = np.full((6, 2, 2), given["sr"]["dn"] * 2.75e-5 - 0.2)
    reflectance[2, 0, 0] = -0.2  # DN 0, which is fill
    values, valid = rsclass.open_scene(product(TM, reflectance, suffix=suffix)).read()
    assert valid.tolist() == [[False, True], [True, True]]
    assert_allclose(values[:, valid], expected["reflectance"], 1e-6)


def test_surface_temperature():
    given, expected = published("landsat_c2_scaling")
    folder = product(TM, np.full((6, 1, 1), 0.1), suffix=".none")
    write_raster(folder / f"{TM}_ST_B6.TIF", np.full((1, 1), given["st"]["dn"], "u2"))
    assert rsclass.open_scene(folder, bands="thermal").read()[0].item() == pytest.approx(expected["kelvin"])


def test_top_of_atmosphere_from_radiance_matches_the_coefficients():
    shutil.copytree(LT05, "old")
    mtl = next(Path("old").glob("*MTL.txt"))
    mtl.write_text(
        "".join(
            line for line in mtl.read_text().splitlines(True) if "REFLECTANCE_" not in line and "DISTANCE" not in line
        )
    )
    modern, old = (rsclass.open_scene(source, reflectance=True).read()[0] for source in (LT05, "old"))
    assert_allclose(old, modern, 0.05)  # the coefficients rest on other values of solar irradiance
    assert 0.02 < modern.min() < modern.max() < 1


@pytest.mark.parametrize(
    ("name", "clear", "flagged", "fill"),
    [
        ("QA_PIXEL", [5440, 5504, 21824, 13600], [5896, 7440, 5442, 21828], 1),
        ("BQA", [672, 676, 704, 2720], [752, 928, 6816, 960], 1),
    ],
)
def test_clouds_are_masked_by_their_collections_layout(cli, name, clear, flagged, fill):
    Path("p").mkdir()
    stem = f"p/LC08_L1TP_001002_20200101_20200823_0{1 if name == 'BQA' else 2}_T1_"
    for band in "234567":
        write_raster(f"{stem}B{band}.TIF", np.full((1, 9), 9000, "u2"))
    write_raster(f"{stem}{name}.TIF", np.array([[*clear, *flagged, fill]], "u2"))
    assert rsclass.open_scene("p").read()[1][0].tolist() == [True] * 4 + [False] * 5
    assert rsclass.open_scene("p", keep_clouds=True).read()[1][0].tolist() == [True] * 8 + [False]
    assert "cover 50.0% of the scene, and are masked" in cli("stack", "p", "-o", "s.tif").stderr


def test_a_model_crosses_sensors_only_in_reflectance(cli, stripes):
    (values, truth), rois = stripes, stripe_rois()
    tm, oli = product(TM, values / 400), product(OLI, values / 400)
    cli("train", tm, "--rois", rois, "-o", "reflectance.json")
    cli("classify", oli, "--reflectance", "--model", "reflectance.json", "-o", "map.tif")
    assert_array_equal(read("map.tif"), truth)
    assert "Add --reflectance" in cli.fails("classify", oli, "--model", "reflectance.json", "-o", "x.tif")
    cli("train", oli, "--rois", rois, "-o", "dn.json")
    assert "trained on DN" in cli.fails("classify", tm, "--model", "dn.json", "-o", "x.tif")
    assert "OLI DN" in cli.fails("classify", LT05, "--model", "dn.json", "-o", "x.tif")


@pytest.mark.parametrize(("name", "options"), [(TM, []), (OLI, []), (OLI, ["--reflectance", "--window", "1,2,57,44"])])
def test_a_stack_classifies_exactly_as_its_product(cli, name, options):
    from helpers import planted

    quality = np.full((48, 60), 5440, "u2")
    quality[8:20, 10:30] = 5896
    folder, rois = product(name, planted(noise=30)[0] / 400, quality), stripe_rois()
    cli("stack", folder, "-o", "stack.tif", *options)
    cli("train", folder, "--rois", rois, "-o", "model.json", *options)
    direct = cli.json("classify", folder, "--rois", rois, "-o", "a.tif", *options)
    assert cli.json("classify", "stack.tif", "--rois", rois, "-o", "b.tif")["accuracy"] == direct["accuracy"]
    cli("classify", "stack.tif", "--model", "model.json", "-o", "c.tif")
    assert_array_equal(read("a.tif"), read("b.tif"))
    assert_array_equal(read("a.tif"), read("c.tif"))
    assert (read("a.tif") == 0).sum() == 240
    assert (
        "Under cloud: polygon 3 (forest) with 24 pixels, polygon 1 (bare)"
        in cli("check", folder, "--rois", rois).stdout
    )


def test_an_espa_order_is_not_scaled_by_its_level_1_mtl():
    Path("p").mkdir()
    mtl = Path(shutil.copy(next(LT05.glob("*MTL.txt")), "p"))
    for name, row in {**{f"sr_band{n}": [1500, -9999, 900] for n in "123457"}, "pixel_qa": [66, 1, 224]}.items():
        write_raster(str(mtl).replace("MTL.txt", f"{name}.tif"), np.array([row], "i2"))
    values, valid = rsclass.open_scene("p", reflectance=True).read()
    assert valid.tolist() == [[True, False, False]]
    assert_allclose(values[:, 0, 0], 0.15, 1e-6)


def test_a_missing_qa_band_is_named(cli, stripes):
    next((folder := product(OLI, stripes[0] / 400)).glob("*QA_PIXEL.TIF")).unlink()
    assert "clouds are not masked" in cli("stack", folder, "-o", "s.tif").stderr


def test_products_from_before_2012():
    Path("p").mkdir()
    files = {
        f"BAND{n}_FILE_NAME": f"L7{1 if n < 62 and n != 7 else 2}001002_00220010101_B{n if n > 9 else n * 10}.TIF"
        for n in (1, 2, 3, 4, 5, 61, 62, 7, 8)
    }
    for key, file in files.items():
        n = int(key[4:].split("_")[0])
        write_raster(f"p/{file}", np.full((8, 8) if n == 8 else (2, 2) if n > 9 else (4, 4), n, "u1"))
    without = rsclass.open_scene("p")
    write_mtl(
        Path("p/L71001002_MTL.TXT"), {"PRODUCT_METADATA": {"SPACECRAFT_ID": "Landsat7", "SENSOR_ID": "ETM+", **files}}
    )
    for scene in (without, rsclass.open_scene("p")):
        assert (scene.read()[0][:, 0, 0].tolist(), scene.product.sensor) == ([1, 2, 3, 4, 5, 7], "ETM+")


@pytest.mark.parametrize(("craft", "numbers"), [(2, "4567"), (5, "1234")])
def test_mss(craft, numbers):
    Path("p").mkdir()
    files = {f"FILE_NAME_BAND_{n}": write_raster(f"p/m_B{n}.TIF", np.full((2, 2), int(n), "u1")).name for n in numbers}
    write_mtl(
        Path("p/m_MTL.txt"), {"PRODUCT_METADATA": {"SPACECRAFT_ID": f"LANDSAT_{craft}", "SENSOR_ID": "MSS", **files}}
    )
    assert rsclass.open_scene("p", bands="red").read()[0][0, 0, 0] == int(numbers[1])
    assert rsclass.preview("p").bands == "-".join(numbers[2::-1])


def test_band_files_by_role_or_in_order(stripes):
    Path("p").mkdir()
    for name, band in zip(["blue", "green", "red", "nir"], stripes[0]):
        write_raster(f"p/{name}.tif", band)
    listed = [write_raster(f"{name}.tif", band) for name, band in zip("zyxw", stripes[0])]
    for source in ("p", listed):
        assert_array_equal(rsclass.open_scene(source).read()[0], stripes[0][:4])


def test_incomplete_and_mixed_folders(cli, stripes):
    folder = product(OLI, stripes[0] / 400)
    (folder / f"{OLI}_B5.TIF").unlink()
    assert "lacks the file of band 5 (nir)" in cli.fails("stack", folder, "-o", "s.tif")
    cli("stack", folder, "--bands", "2,3,4", "-o", "s.tif")
    for file in LT05.iterdir():
        shutil.copy(file, folder)
    assert "several products" in cli.fails("info", folder)
    assert "band 5 (nir)" in cli.fails("stack", folder / f"{OLI}_MTL.txt", "-o", "t.tif")
    assert "cannot be converted to reflectance" in cli.fails("info", write_raster("a.tif", stripes[0]), "--reflectance")
    Path("big_MTL.txt").write_bytes(b" " * (limits.METADATA_BYTES + 1))
    assert "limit of 2 MiB" in cli.fails("info", "big_MTL.txt")


def test_overwriting_a_map_named_after_the_product_spares_the_mtl(cli, stripes):
    folder, rois = product(OLI, stripes[0] / 400), stripe_rois()
    before = {file: file.read_bytes() for file in folder.iterdir()}
    for _ in range(2):
        cli("classify", folder, "--rois", rois, "-o", folder / f"{OLI}_bayes.tif", "--overwrite")
    assert "one of the inputs" in cli.fails(
        "classify", folder, "--rois", rois, "-o", folder / f"{OLI}_B2.TIF", "--overwrite"
    )
    assert "one of the inputs" in cli.fails("info", folder, "--report", folder / f"{OLI}_MTL.txt", "--overwrite")
    assert {file: file.read_bytes() for file in before} == before


@pytest.fixture
def scratch(tmp_path_factory, monkeypatch):
    folder = tmp_path_factory.mktemp("outer") / "inner"
    folder.mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    return folder


def test_archive_members_stay_in_their_folder_and_are_removed(scratch):
    with tarfile.open("p.tar.gz", "w:gz") as tar, zipfile.ZipFile("p.zip", "w") as bundle:
        for file in LT05.iterdir():
            tar.add(file, f"../../{file.name}")
            bundle.write(file, f"..\\..\\{file.name}")
        link = tarfile.TarInfo("link")
        link.type, link.linkname = tarfile.SYMTYPE, str(scratch.parent)
        tar.addfile(link)
        tar.addfile(tarfile.TarInfo(f"{scratch.parent}/absolute.txt"), io.BytesIO())
    for archive in ("p.tar.gz", "p.zip"):
        scene = rsclass.open_scene(archive)
        assert scene.read()[1].all()
        assert list(scratch.parent.iterdir()) == [scratch]
        assert [path.is_dir() for path in scratch.iterdir()] == [True]
        del scene
        gc.collect()
        assert not list(scratch.iterdir())


def test_huge_and_damaged_archives(cli, scratch):
    huge = tarfile.TarInfo("big_B1.TIF")
    huge.size = limits.ARCHIVE_BYTES + 1
    Path("huge.tar").write_bytes(huge.tobuf() + bytes(1024))
    assert "limit of 16 GiB" in cli.fails("info", "huge.tar")
    for kind in ("tar", "gztar", "zip"):
        path = Path(shutil.make_archive("cut", kind, LT05))
        path.write_bytes(path.read_bytes()[:30_000])
        assert "truncated" in cli.fails("info", path)
    assert not list(scratch.iterdir())
