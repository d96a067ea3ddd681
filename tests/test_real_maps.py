"""Two whole projects on real files, by commands alone. The files are found through RSCLASS_REAL_DATA."""

import geopandas
import numpy as np
import pytest
import rasterio
import shapely
from helpers import read, write_shapes
from rasterio.features import geometry_mask
from scipy import ndimage


def test_25_clusters_named_recoded_and_assessed(cli, real):
    folder = real / "etm_gewata"
    naming = ["--rois", folder / "trainingPoly.csv", "--rules", "names.csv"]
    cli("cluster", folder / "gewata_b123457.tif", "-k", 25, *naming, "-o", "clusters.tif")
    cli("recode", "clusters.tif", "--classes", "names.csv", "-o", "named.tif")
    reference = ["--reference", folder / "lulcGewata.tif", "--classes", "cropland=1,3; forest=2,4,5; wetland=6"]
    accuracy = cli.json("assess", "named.tif", *reference)["accuracy"]
    assert [entry["name"] for entry in accuracy["classes"]] == ["cropland", "forest", "wetland"]
    assert accuracy["training_record"] == "found"
    assert accuracy["overall"] == pytest.approx(0.785, abs=0.02)


def test_gewata_by_district(cli, real):
    scene = real / "etm_gewata/gewata_b123457.tif"
    with rasterio.open(scene) as source:
        grid = source.shape, source.transform
        left, bottom, right, top = source.bounds
    x = (left + right) / 2
    y = (bottom + top) / 2 + 1
    shapes = [shapely.box(left, bottom, x, top), shapely.box(x, y, right, top), shapely.box(x, bottom, right, y)]
    write_shapes("districts.gpkg", shapes, crs="EPSG:32636", district=["West", "North-east", "South-east"])

    cli("classify", scene, "--rois", real / "etm_gewata/trainingPoly.csv", "--add", "ndvi", "-o", "map.tif")
    cli("recode", "map.tif", "--classes", "forest=forest; non-forest=*", "-o", "merged.tif")
    cli("filter", "merged.tif", "--sieve", "0.5ha", "-o", "final.tif")
    zones = cli.json("areas", "final.tif", "--zones", "districts.gpkg")["areas"]

    final = read("final.tif")
    for zone, shape in zip(zones, geopandas.read_file("districts.gpkg").geometry, strict=True):
        pixels = np.bincount(final[geometry_mask([shape], *grid, invert=True)])[1:]
        assert [entry["hectares"] for entry in zone["classes"]] == pytest.approx(pixels * 0.09)
    for id in (1, 2):
        regions, _ = ndimage.label(final == id)
        assert np.bincount(regions.ravel()).min() * 0.09 >= 0.5
    assert sum(zone["classes"][0]["hectares"] for zone in zones) == pytest.approx(95_143, rel=0.005)
