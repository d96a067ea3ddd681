"""Importing or calling rsclass leaves the process's settings as they were."""

import csv
import json
import subprocess
import sys
from pathlib import Path

import pytest
import shapely
from helpers import ROOT, box, write_raster

import rsclass

DEFAULT_FIELD_LIMIT = 2**17


@pytest.fixture
def scene(stripes):
    values, _ = stripes
    return write_raster("scene.tif", values)


@pytest.fixture
def long_rois():
    """A CSV file of polygons whose WKT is longer than the csv module allows by default."""
    shapes = [shapely.segmentize(box(20 * k + 2, 1, 15, 10), 0.1) for k in range(3)]
    assert all(len(shape.wkt) > DEFAULT_FIELD_LIMIT for shape in shapes)
    with open("rois.csv", "w", newline="") as file:
        rows = [(shape.wkt, "EPSG:32633", name) for shape, name in zip(shapes, ["bare", "forest", "water"])]
        csv.writer(file).writerows([("wkt", "crs", "class"), *rows])
    return Path("rois.csv")


def test_importing_and_classifying_change_no_setting(scene, long_rois):
    script = ROOT / "tests/global_settings.py"
    done = subprocess.run([sys.executable, script, scene, long_rois], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "<img" in Path("report.html").read_text(encoding="utf-8")
    stages = json.loads(done.stdout)
    assert stages["imported"] == stages["before"]
    assert stages["used"] == stages["before"]


def test_the_csv_field_limit_is_put_back_after_an_error(scene, long_rois):
    long_rois.write_text(long_rois.read_text().replace("wkt", "shape"))
    earlier = csv.field_size_limit()
    with pytest.raises(rsclass.InputError, match="has no header"):
        rsclass.read_samples(scene, long_rois)
    assert csv.field_size_limit() == earlier
