"""A damaged file gives a result or an RsclassError: never another exception, and never a hang.

Each file is first read whole and must give the known result, so that a reader cannot pass by refusing everything.
"""

import faulthandler
import re
import shutil
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyogrio.raw
import pytest
import scipy.io
from envi_files import ascii_rois, binary_rois, xml_rois
from helpers import LT05, NAMES, OLINDA, box, planted, read, write_raster
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from test_landsat import TM, product

import rsclass

ODD = [
    b"",
    b"0",
    b"-1",
    b"nan",
    b"inf",
    b"1e308",
    b"9" * 30,
    b"\xff\xfe",
    b"\0",
    b'"',
    b"\x7f\xff\xff\xff",
    b"[]",
    b"null",
    b"\n",
    b",",
]
TARGETS = {
    "cut": rb"(?s).{1,4}",
    "number": rb"-?\d[\d.]*",
    "word": rb"[A-Za-z_]+",
    "bytes": rb"(?s).{1,4}",
    "line": rb"[^\n]*\n",
}


@dataclass(frozen=True)
class Edit:
    """Put `odd` in the place of one target, or cut the file there."""

    kind: str
    choice: int
    odd: bytes

    def applied_to(self, data):
        spans = [match.span() for match in re.finditer(TARGETS[self.kind], data)]
        if not spans:
            return data
        start, end = spans[self.choice % len(spans)]
        if self.kind == "cut":
            return data[:start]
        return data[:start] + self.odd + data[end:]


EDITS = st.builds(Edit, kind=st.sampled_from(list(TARGETS)), choice=st.integers(0, 10**6), odd=st.sampled_from(ODD))


def is_read(load):
    """Whether `load` gives something, rather than a refusal."""
    faulthandler.dump_traceback_later(60, exit=True, file=2)
    try:
        result = load()
    except rsclass.RsclassError:
        return False
    finally:
        faulthandler.cancel_dump_traceback_later()
    assert len(result) > 0
    return True


def check_damage(path, load, examples=150):
    """Damage a sound file in many ways. Some must be refused, and they must leave nothing behind that spoils it."""
    whole = path.read_bytes()
    outcomes = Counter()

    @given(st.lists(EDITS, min_size=1, max_size=3))
    @settings(max_examples=examples)
    def run(edits):
        data = whole
        for edit in edits:
            data = edit.applied_to(data)
        path.write_bytes(data)
        outcomes[is_read(load)] += 1

    run()
    assert outcomes[False] > 0, "No damage was refused, so it may not have reached the reader."
    path.write_bytes(whole)
    assert is_read(load)


def pixels_of(name, rows, cols):
    return {(name, row, col) for row in rows for col in cols}


BOXES = set().union(
    *(pixels_of(name, [*range(4, 12), *range(30, 38)], range(20 * k + 4, 20 * k + 14)) for k, name in enumerate(NAMES))
)
POINTS = b"x,y,class,class_id,crs\n500100,4999900,a,1,32633\n500700,4999800,b,2,32633\n"
RECTANGLE = f'wkt;label\n"{box(3, 3, 10, 27).wkt}";a\n'.encode()
GEOJSON = b'class,crs,.geo\na,32633,"{""type"": ""Point"", ""coordinates"": [500100, 4999900]}"\n'
CURVE = b'wkt;label\n"CURVEPOLYGON((500090 4999910,500150 4999910,500150 4999880,500090 4999880,500090 4999910))";a\n'
ANGLES = "lon,lat,class\n15°0′4.8″E,45°9′9.1″N,a\n".encode()
ROIS = {
    "r.txt": (ascii_rois(), BOXES),
    "r.roi": (binary_rois(), BOXES),
    "p.roi": (binary_rois(points=True), BOXES),
    "r.xml": (xml_rois(), BOXES),
    "p.xml": (xml_rois(pixels=True), BOXES),
    "r.csv": (POINTS, {("a", 3, 3), ("b", 6, 23)}),
    "g.csv": (GEOJSON, {("a", 3, 3)}),
    "c.csv": (CURVE, {("a", 3, 3), ("a", 3, 4)}),
    "d.csv": (ANGLES, {("a", 3, 3)}),
    "w.csv": (RECTANGLE, pixels_of("a", range(3, 30), range(3, 13))),
}


@pytest.mark.parametrize("name", ROIS)
def test_rois(name):
    values, _ = planted()
    scene = rsclass.open_scene(write_raster("scene.tif", values))
    content, expected = ROIS[name]
    Path(name).write_bytes(content)

    def load():
        return rsclass.read_samples(scene, name)

    samples = load()
    names = np.take(samples.legend.names, samples.index)
    assert set(zip(names, samples.rows, samples.cols)) == expected
    assert_array_equal(samples.X, values[:, samples.rows, samples.cols].T)
    check_damage(Path(name), load)


def check_mtl(folder, expected):
    """Check the reflectance that a product's MTL file gives, and then damage that file."""
    mtl = next(folder.glob("*MTL*"))

    def load():
        values, _ = rsclass.open_scene(mtl, reflectance=True).read()
        return values

    assert_allclose(load(), expected, atol=2e-5)
    check_damage(mtl, load)


@pytest.mark.parametrize("suffix", [".txt", ".xml", ".json"])
def test_generated_mtl(suffix):
    values, _ = planted()
    reflectance = values / 400
    check_mtl(product(TM, reflectance, suffix=suffix), reflectance)


def test_real_mtl():
    folder = Path(shutil.copytree(LT05, "product"))
    fields = dict(re.findall(r"(\w+) = (\S+)", next(folder.glob("*MTL*")).read_text()))
    sun = np.sin(np.radians(float(fields["SUN_ELEVATION"])))
    expected = []
    for band in "123457":
        gain = float(fields[f"REFLECTANCE_MULT_BAND_{band}"])
        offset = float(fields[f"REFLECTANCE_ADD_BAND_{band}"])
        expected.append((read(next(folder.glob(f"*_B{band}.TIF"))) * gain + offset) / sun)
    check_mtl(folder, expected)


@pytest.mark.parametrize(
    "method", [rsclass.GaussianMixture(max_components=2, reduce="pca:2"), rsclass.KMeans(3, merge_to=2)], ids=repr
)
def test_model_files(samples, method):
    model = method.fit(samples)
    rsclass.save_model(model, "model.json")
    scene = rsclass.open_scene(OLINDA, window=(0, 0, 20, 20))

    def load():
        return rsclass.classify(scene, "model.json").to_numpy()

    whole_map = rsclass.classify(OLINDA, "model.json").to_numpy()
    assert len(np.unique(whole_map)) > 1
    assert_array_equal(whole_map, rsclass.classify(OLINDA, model).to_numpy())
    assert_array_equal(load(), whole_map[:20, :20])
    check_damage(Path("model.json"), load, examples=400)


def test_a_damaged_npy_file():
    np.save("s.npy", planted(shape=(12, 15))[0])
    assert rsclass.open_scene("s.npy").read().values.shape == (6, 12, 15)
    check_damage(Path("s.npy"), lambda: rsclass.open_scene("s.npy").read().values)


def test_a_damaged_mat_file():
    scipy.io.savemat("s.mat", {"cube": planted(shape=(4, 5))[0].T})
    assert rsclass.open_scene("s.mat").read().values.shape == (6, 5, 4)
    check_damage(Path("s.mat"), lambda: rsclass.open_scene("s.mat").read().values)


def test_a_damaged_value_table():
    write_raster("map.tif", planted(shape=(4, 6))[1])
    columns = [np.array([1, 2, 3]), np.array(NAMES, object)]
    pyogrio.raw.write("map.tif.vat.dbf", None, columns, ["Value", "Class_name"], driver="ESRI Shapefile")
    assert rsclass.open_map("map.tif").legend.names == NAMES
    check_damage(Path("map.tif.vat.dbf"), lambda: rsclass.open_map("map.tif").legend)
