"""Areas by zone against rasterio's masks, and samples of a part of a map."""

import geopandas
import numpy as np
import pandas
import pyproj
import pytest
import shapely
from affine import Affine
from helpers import CRS, MASK, TRANSFORM, box, on_ground, point, write_raster, write_shapes
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from rasterio.features import geometry_mask

import rsclass

VALUES = np.random.default_rng(0).integers(0, 4, (70, 90), "u1")


@pytest.fixture
def path():
    return write_raster("map.tif", VALUES, nodata=0)


def figures(report, key="pixels"):
    return {zone["zone"]: [entry[key] for entry in zone["classes"]] for zone in report["areas"]}


def masked(shapes, transform=TRANSFORM):
    inside = geometry_mask(shapes, VALUES.shape, transform, invert=True)
    return np.bincount(VALUES[inside], minlength=4)[1:].tolist()


def test_a_whole_map(cli, path):
    (whole,) = cli.json("areas", path)["areas"]
    assert whole["zone"] is None
    assert [entry["pixels"] for entry in whole["classes"]] == np.bincount(VALUES.ravel())[1:].tolist()
    assert [entry["hectares"] for entry in whole["classes"]] == pytest.approx(np.bincount(VALUES.ravel())[1:] * 0.09)


@given(st.integers(0, 10**6), st.sampled_from([16, 48, None]), st.sampled_from([0, 20]))
def test_against_rasterio(seed, tile_size, turn):
    """Rings, multi-part shapes and shared names, which overlap each other and the map's edge."""
    random = np.random.default_rng(seed)
    transform = TRANSFORM @ Affine.rotation(turn)
    discs = shapely.buffer(
        shapely.points(random.uniform(-5, 85, (3, 12, 2))), random.uniform(0.2, 25, (3, 12)), quad_segs=2
    )
    shapes = [on_ground(shape, transform) for shape in shapely.difference(shapely.union(*discs[:2]), discs[2])]
    frame = geopandas.GeoDataFrame({"name": random.choice(list("abcdefgh"), 12)}, geometry=shapes, crs=CRS)
    frame = frame[~frame.is_empty]
    report = rsclass.areas(write_raster("map.tif", VALUES, nodata=0, transform=transform), frame, tile_size=tile_size)
    assert figures(report) == {name: masked(part.geometry, transform) for name, part in frame.groupby("name")}


def test_thousands_of_zones_with_borders_through_centres_share_no_pixel(path):
    cells = [box(col - 0.5, row - 0.5, 2, 1) for col in range(0, 92, 2) for row in range(71)]
    report = rsclass.areas(path, write_shapes("zones.gpkg", cells, number=range(len(cells))))
    assert len(report["areas"]) == 3266
    assert_array_equal(np.sum(list(figures(report).values()), axis=0), np.bincount(VALUES.ravel())[1:])
    assert "overlap" not in str(report["weaknesses"])


def test_awkward_zones_are_named(path):
    bow_tie = on_ground(shapely.Polygon([(0, 0), (20.2, 20), (20.2, 0), (0, 20)]))
    shapes = [box(80, 0, 20, 10), box(200, 0, 5, 5), box(3.1, 3.1, 0.2, 0.2), bow_tie, box(0, 0, 9, 9)]
    report = rsclass.areas(path, write_shapes("z.gpkg", shapes, name=["half", "off", "tiny", "Nan", None]))
    assert figures(report) == {
        "half": masked(shapes[:1]),
        "off": [0, 0, 0],
        "tiny": [0, 0, 0],
        "Nan": masked([bow_tie]),
        "polygon 5": masked(shapes[4:]),
    }
    assert [zone["share_off_map"] for zone in report["areas"]] == pytest.approx([0.5, 1, 0, 0, 0])
    said = " ".join(report["weaknesses"])
    for words in ("zones overlap", "in part (1 zone): half", "map, so 0 (1 zone): off", "centre, so 0 (1 zone): tiny"):
        assert words in said


def test_zones_that_are_counted_a_few_rows_at_a_time(monkeypatch):
    values = np.random.default_rng(0).integers(1, 4, (60, 50)).astype("u1")
    circles = shapely.buffer(shapely.points([TRANSFORM @ (20, 25), TRANSFORM @ (30, 40)]), 500)
    monkeypatch.setattr("rsclass.rois.scanlines._BAND_CROSSINGS", 7)
    zones = geopandas.GeoDataFrame({"name": ["a", "b"]}, geometry=circles, crs=CRS)
    report = rsclass.areas(write_raster("circled.tif", values), zones)
    for zone, circle in zip(report["areas"], circles, strict=True):
        inside = geometry_mask([circle], values.shape, TRANSFORM, invert=True)
        assert [entry["pixels"] for entry in zone["classes"]] == np.bincount(values[inside])[1:].tolist()
    assert "overlap" in str(report)


def test_a_new_map_in_degrees_is_measured_as_it_is_written(monkeypatch):
    values = np.random.default_rng(0).integers(1, 99, (2, 60, 50)).astype("u1")
    scene = write_raster("scene.tif", values, crs="EPSG:4326", transform=Affine(1, 0, 0, 0, -1, 70))
    written = rsclass.cluster(scene, rsclass.KMeans(3), tile_size=16).write("clusters.tif")
    measured_again = rsclass.open_map("clusters.tif").areas()
    monkeypatch.setattr(written, "read", None)
    assert_allclose(written.areas(), measured_again, 1e-12)


def test_true_hectares_in_degrees():
    transform = Affine(0.1, 0, 10, 0, -0.1, 62)
    path = write_raster("map.tif", np.ones((70, 90), "u1"), crs="EPSG:4326", transform=transform)
    shapes = [box(0, 0, 90, 70, transform), box(5, 0, 20, 10, transform), box(5, 60, 20, 10, transform)]
    geod = pyproj.Geod(ellps="WGS84")
    true = [abs(geod.geometry_area_perimeter(shapely.segmentize(shape, 0.01))[0]) / 1e4 for shape in shapes]
    zones = write_shapes("z.gpkg", shapes, crs="EPSG:4326")
    assert_allclose(np.ravel(list(figures(rsclass.areas(path, zones), "hectares").values())), true, rtol=1e-5)
    assert_allclose(figures(rsclass.areas(path), "hectares")[None], true[:1], rtol=1e-5)


def test_true_hectares_where_they_vary_along_rows_too():
    transform = Affine(20_000, 0, 1e6, 0, -20_000, 3e6)
    path = write_raster("map.tif", np.ones((70, 90), "u1"), crs="EPSG:3031", transform=transform)
    frame = geopandas.GeoDataFrame(geometry=[box(0, 0, 30, 70, transform), box(60, 0, 30, 70, transform)], crs=3031)
    outlines = frame.segmentize(1000).to_crs(4326)
    true = [abs(pyproj.Geod(ellps="WGS84").geometry_area_perimeter(shape)[0]) / 1e4 for shape in outlines]
    assert_allclose(np.ravel(list(figures(rsclass.areas(path, frame), "hectares").values())), true, rtol=1e-5)


@pytest.mark.parametrize("name", ["z.geojson", "z.kml", "z.shp"])
def test_other_formats_in_another_crs(path, name):
    shapes = [box(0, 0, 40, 70), box(40, 0, 50, 70)]
    geopandas.GeoDataFrame({"Name": ["São", "北"]}, geometry=shapes, crs=CRS).to_crs(4326).to_file(name)
    assert figures(rsclass.areas(path, name)) == {"São": masked(shapes[:1]), "北": masked(shapes[1:])}


def test_the_csv_is_one_table(cli, path):
    zones = write_shapes("z.gpkg", [box(0, 0, 40, 70), box(40, 0, 50, 70)], name=["=west", "east, far"])
    cli("areas", path, "--zones", zones, "--report", "areas.csv", "--report", "areas.html")
    table = pandas.read_csv("areas.csv")
    assert table.columns.tolist() == ["zone", "id", "class", "pixels", "hectares", "share"]
    assert table["zone"].unique().tolist() == ["'=west", "east, far"]
    assert table["hectares"].sum() == pytest.approx(np.count_nonzero(VALUES) * 0.09)


def test_without_a_crs_there_are_only_pixels():
    report = rsclass.areas(
        write_raster("map.tif", VALUES, nodata=0, crs=None), write_shapes("z.gpkg", [box(0, 0, 9, 9)])
    )
    assert figures(report, "hectares") == {"polygon 1": [None] * 3}
    assert "Pixels by zone" in str(report)


def test_refusals(cli, path):
    zones = write_shapes("z.gpkg", [box(0, 0, 9, 9)], province=["a"], town=["b"])
    assert "--zone-field province" in cli.fails("areas", path, "--zones", zones)
    assert list(figures(cli.json("areas", path, "--zones", zones, "--zone-field", "TOWN"))) == ["b"]
    assert "Did you mean 'town'" in cli.fails("areas", path, "--zones", zones, "--zone-field", "twon")
    assert "no --zones" in cli.fails("areas", path, "--zone-field", "town")
    assert "not a raster" in cli.fails("areas", path, "--zones", MASK)
    assert "points or lines" in cli.fails("areas", path, "--zones", write_shapes("p.gpkg", [point(1, 1)]))
    assert "Nothing in" in cli.fails("areas", path, "--zones", write_shapes("f.gpkg", [box(500, 0, 9, 9)]))


@pytest.mark.parametrize("design", ["stratified", "random"])
def test_a_clipped_sample_estimates_its_part(cli, path, design):
    """Every pixel of the part is sampled, so the estimates must equal the truth."""
    truth = np.random.default_rng(1).integers(1, 4, VALUES.shape, "u1")
    part = np.s_[10:30, 20:45]
    mapped = VALUES[part]
    clip = write_shapes("clip.gpkg", [box(20, 10, 25, 20)])
    cli("sample", path, "--clip", clip, "--design", design, "-n", np.count_nonzero(mapped), "-o", "points.csv")
    truth_file = write_raster("truth.tif", truth)
    estimates = cli.json("assess", path, "--reference", "points.csv", "--labels-from", truth_file)["estimates"]
    true = truth[part][mapped > 0]
    assert estimates["clipped"]
    assert estimates["publishable"]
    assert estimates["overall"]["value"] == pytest.approx(np.mean(true == mapped[mapped > 0]))
    assert_allclose([entry["area_ha"]["value"] for entry in estimates["classes"]], np.bincount(true)[1:] * 0.09)


def test_mapped_areas_of_a_clipped_sample_are_never_the_whole_maps(path):
    mask = np.zeros_like(VALUES)
    mask[:, :30] = 1
    rsclass.sample(path, 90, clip=write_raster("mask.tif", mask), tile_size=16).write("points.gpkg")

    def mapped_hectares(class_map):
        report = rsclass.assess(class_map, "points.gpkg", labels_from=path)
        return [entry["area_ha"]["mapped"] for entry in report["estimates"]["classes"]]

    assert_allclose(mapped_hectares(path), np.bincount(VALUES[:, :30].ravel())[1:] * 0.09)
    assert mapped_hectares(rsclass.filter_map(path, majority=3)) == [None] * 3
