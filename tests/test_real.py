"""Other people's real files, found through RSCLASS_REAL_DATA."""

import re
from pathlib import Path

import geopandas
import numpy as np
import pytest
import rasterio
from helpers import pairs_as_rasters, read, write_raster
from numpy.testing import assert_allclose
from sklearn.cluster import KMeans

import rsclass
from rsclass.scenes.products.landsat.mtl import Metadata


def counts(scene, rois, **options):
    samples = rsclass.read_samples(scene, rois, **options)
    return dict(zip(samples.legend.names, samples.labelled_counts.tolist()))


def scene_for(header):
    """An image of ones under a real ENVI header."""
    text = header.read_bytes().decode("latin-1")
    width, height = (int(re.search(rf"{key}\s*= (\d+)", text)[1]) for key in ("samples", "lines"))
    with open("scene.hdr", "w", encoding="latin-1") as file:
        file.write(re.sub(r"data type = \d+", "data type = 1", re.sub(r"bands\s*= \d+", "bands = 1", text)))
    np.ones((height, width), "u1").tofile("scene.dat")
    return "scene.hdr"


@pytest.mark.parametrize(
    ("method", "expected"),
    [
        ("maxlik", [15292, 6678, 54249, 12751]),
        ("mahalanobis", [10579, 6449, 56486, 15456]),
        ("mindist", [10620, 10342, 52517, 15491]),
    ],
)
def test_amazon_class_counts(cli, real, method, expected):
    folder = real / "tm_amazon_1988"
    report = cli.json("classify", folder, "--rois", folder / "trainPolygons.shp", "-m", method, "-o", "map.tif")
    assert [c["pixels"] for c in report["training"]["classes"]] == [1124, 220, 2271, 795]
    assert np.bincount(read("map.tif").ravel()).tolist() == [0, *expected]


def test_check_finds_any_one_relabelled_amazon_polygon(real):
    scene, frame = (
        rsclass.open_scene(real / "tm_amazon_1988"),
        geopandas.read_file(real / "tm_amazon_1988/trainPolygons.shp"),
    )
    assert len(rsclass.check(scene, frame)["findings"]) <= 2
    for number, name in enumerate(frame["class"]):
        for wrong in sorted(set(frame["class"]) - {name})[number % 3 :][:2]:
            changed = frame.copy()
            changed.loc[number, "class"] = wrong
            assert rsclass.check(scene, changed)["findings"][0]["text"].startswith(
                f"polygon {number + 1} ({wrong}) looks like {name}"
            )


def test_gewata(real):
    scene = real / "etm_gewata/gewata_b123457.tif"
    assert counts(scene, real / "etm_gewata/trainingPoly.csv") == {"cropland": 15703, "forest": 13719, "wetland": 9343}
    assert (
        list(counts(scene, real / "etm_gewata/lulcGewata.tif").values())
        == np.bincount(read(real / "etm_gewata/lulcGewata.tif").ravel())[1:].tolist()
    )


def test_chiapas(real):
    folder = real / "etm_chiapas"
    first, second = sorted(folder.glob("*stack.gtif"))
    for rois in ("training_data.shp", "training_data.zip"):
        assert counts(first, folder / rois) == {
            "forest": 383,
            "water": 16,
            "herbaceous": 145,
            "barren": 109,
            "urban": 65,
        }
    # The mask was burned from the id field, which disagrees with the names for two polygons.
    assert counts(first, folder / "training_data.gtif") == counts(first, folder / "training_data.shp", class_field="id")
    assert [band.name for band in rsclass.open_scene(second).bands] == list("123457")
    model = rsclass.MaximumLikelihood().fit(rsclass.read_samples(first, folder / "training_data.shp", bands="all"))
    assert "Band 8 is constant" in model.notes_[0]
    with pytest.raises(rsclass.InputError, match=r"9\d% of .* is unlike every class"):
        rsclass.classify(second, model)
    assert rsclass.classify(second, model, same_units=True).counts[:5].sum() == 250 * 250


def test_aberystwyths_open_sea_is_not_called_urban(real):
    folder = real / "sentinel2_aber"
    findings = rsclass.check(next(folder.glob("*.tif")), folder / "cls_poly_smpls.gpkg")["findings"]
    assert {"polygon 2", "polygon 6"} <= {entry["roi"] for entry in findings if entry["kind"] == "unlike every class"}
    assert not any("urban" in entry["text"] for entry in findings if entry["roi"])


def test_sentinel_grass_lies_off_the_scene(cli, real):
    folder = real / "sentinel2_aber"
    message = cli.fails("classify", next(folder.glob("*.tif")), "--rois", folder / "cls_poly_smpls.gpkg", "-o", "m.tif")
    assert re.search("'cls_grass_smpls'.* off the scene", message)


def test_envis_start_reproduces_its_map(cli, real):
    folder = real / "tm_envi_isodata"
    cli("cluster", folder / "before.img", "--bands", "1-7", "-k", 7, "--init", "envi", "--max-iter", 0, "-o", "map.tif")
    assert np.mean(read("map.tif") == read(folder / "out_envi")) >= 0.997
    samples = rsclass.read_samples(folder / "before.img", folder / "out_envi.hdr")
    assert (samples.legend.names[0], samples.legend.colors[6], len(samples), samples.notes) == (
        "Class 1",
        "#b03060",
        512 * 512,
        (),
    )


@pytest.mark.parametrize("name", ["tm_montana_2006", "tm_envi_isodata/before.img"])
def test_kmeans_error_on_whole_scenes(real, name):
    values, valid = rsclass.open_scene(real / name).read()
    X, model = values[:, valid].T.astype(float), rsclass.cluster(real / name).model
    assert ((X - model.cluster_centers_[model.predict(X)]) ** 2).sum() < 1.005 * KMeans(
        8, n_init=10, random_state=0
    ).fit(X).inertia_


def test_montana_clouds_and_untagged_fill(real):
    folder = real / "tm_montana_2006"
    quality, bands = (
        read(folder / "LT05_040028BQA.TIF"),
        np.array([read(folder / f"LT05_040028_B{n}.TIF") for n in "123457"]),
    )
    cloudy = np.isin(quality, [752, 756, 760, 764, 928, 932, 960, 964])
    scene = rsclass.open_scene(folder)
    assert (scene.read()[1] == bands.all(axis=0) & ~cloudy).all()
    assert scene.cloud_share() == cloudy.sum() / np.count_nonzero(quality)


@pytest.mark.parametrize("suffix", ["txt", "xml", "json"])
def test_collection_2_level_2(real, suffix):
    folder = real / "tm_collection2_level2"
    values, valid = rsclass.open_scene(next(folder.glob(f"*MTL.{suffix}"))).read()
    assert_allclose(values[3][valid], read(next(folder.glob("*SR_B4.TIF")))[valid] * 2.75e-5 - 0.2, atol=1e-7)
    assert set(read(next(folder.glob("*QA_PIXEL.TIF")))[valid]) == {5440, 5504, 5696}


def test_bundles(real):
    for path, numbers in zip(sorted((real / "landsat_bundles").iterdir()), ("234567", "123457")):
        scene = rsclass.open_scene(path, reflectance=True, keep_clouds=True)
        values, valid = scene.read()
        assert [band.name for band in scene.bands] == list(numbers)
        assert 0 < np.median(values[:, valid]) < 1


def test_every_mtl(real):
    for path in sorted((real / "landsat_mtl").iterdir()):
        if "MTL" not in path.name:
            with pytest.raises(rsclass.InputError, match="ESPA"):
                rsclass.open_scene(path)
            continue
        meta = Metadata.read(path)
        assert meta.sensor[0] == {"LC": "O", "LE": "E", "LT": "T", "L5": "T"}.get(path.name[:2], "M")
        assert (meta.level == 2) == ("L2SP" in path.name) == ("SR_B4" in meta.band_files["4"])
        gain = (meta.level2_scaling if meta.level == 2 else meta.toa_scaling)("4")[0]
        assert gain == 2.75e-5 if meta.level == 2 else 0.3 < gain * (65535 if meta.sensor == "OLI" else 255) < 3
        with pytest.raises(rsclass.InputError, match="No band files"):
            rsclass.open_scene(path)


def test_three_forms_of_classic_rois(real):
    folder = real / "envi_roi_classic"
    scene = scene_for(folder / "AST_20070501.hdr")
    text, shapes, binary = (rsclass.read_samples(scene, folder / f"train.{suffix}") for suffix in ("txt", "shp", "roi"))
    assert len(text) == 7173
    assert (text.rows.tolist(), text.cols.tolist()) == (shapes.rows.tolist(), shapes.cols.tolist())
    assert len(set(zip(text.y, shapes.y))) == 10
    assert shapes.legend.ids == list(range(10))
    assert (binary.legend.names, binary.legend.colors) == (text.legend.names, text.legend.colors)
    assert len(set(zip(text.rows, text.cols, text.y)) ^ set(zip(binary.rows, binary.cols, binary.y))) < 0.01 * 7173
    assert_allclose(binary.counts, text.counts, 0.01)


def test_envi_5_polygons_and_pixels(real):
    folder = real / "envi_roi_xml_polygons"
    scene = scene_for(next(folder.glob("*.HDR")))
    assert counts(scene, folder / "ROI.xml") == pytest.approx({"Water": 20284, "城区": 2993, "植被": 3031}, rel=0.005)
    assert list(counts(scene, folder / "ROI.shp").values()) == [20284, 2993, 3031]
    folder = real / "envi_roi_xml_pixels"
    found = counts(scene_for(folder / "LasVegasMay2010.hdr"), folder / "LasVegasMay2010_rois.xml")
    assert sorted(found.values()) == [500, 1458, 1624, 2354, 2832]


def test_envis_report(cli, real):
    text = (real / "envi_report/svm.txt").read_text(encoding="utf-8")
    matrix = [list(map(int, line.split()[1:5])) for line in text.splitlines()[8:12]]
    class_map, reference = pairs_as_rasters(matrix)
    ours = cli("assess", class_map, "--reference", reference, "--full").stdout.replace(",", "")
    assert set(re.findall(r"\d+/\d+|\d+\.\d+|\d+", text)) <= set(re.findall(r"\d+/\d+|\d+\.\d+|\d+", ours)) | {
        "99.3675"
    }
    assert f"{rsclass.assess(class_map, reference).overall:.4%}" == "99.3675%"


def test_arcgis_samples(cli, real):
    rois = real / "arcgis_samples/TrainingSamples.shp"
    frame = geopandas.read_file(rois)
    scene = write_raster(
        "s.tif",
        np.ones((900, 900), "u1"),
        crs=frame.crs,
        transform=rasterio.transform.from_bounds(*frame.total_bounds, 900, 900),
    )
    assert "value 30 to two classes, 'Water' and 'Other'" in cli.fails("check", scene, "--rois", rois)
    legend = rsclass.read_samples(scene, rois, class_field="Classname").legend
    assert dict(zip(legend.names, legend.colors))["Pervious"] == "#70a800"


def test_scp_training_file_and_map(real):
    found = rsclass.assess(real / "qgis_scp/klasifikasi_raster.tif", real / "qgis_scp/training.scp")
    assert found.classes == ["Badan Air", "Vegetasi", "Lahan Terbuka", "Area terbangun"]
    assert found.overall > 0.7
    assert rsclass.open_map(real / "qgis_scp/klasifikasi_raster.tif").legend.ids == [1, 2, 3, 4]


def test_amazon_lab_report_takes_only_commands(real, cli):
    folder = real / "tm_amazon_1988"
    rois = folder / "trainPolygons.shp"
    methods = ["mindist", "mahalanobis", "maxlik", "kmeans", "fuzzy-kmeans", "isodata"]
    report = cli.json("compare", folder, "--rois", rois, "-m", ",".join(methods), "-o", "maps", "--report", "lab.html")
    assert {method["method"] for method in report["methods"]} == set(methods)
    assert [one["pixels"] for one in cli.json("areas", "maps/maxlik.tif")["areas"][0]["classes"]] == [
        15292,
        6678,
        54249,
        12751,
    ]
    cli("plot", *(f"maps/{method}.tif" for method in methods), "-o", "maps.svg")
    cli("plot", folder, "--rois", rois, "--signatures", "-o", "signatures.svg")
    assert all(f">{word}<" in Path("maps.svg").read_text(encoding="utf-8") for word in [*methods, "fallen_dry"])
    assert ">fallen_dry<" in Path("signatures.svg").read_text(encoding="utf-8")
