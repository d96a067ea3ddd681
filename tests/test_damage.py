"""A damaged file gives a result or an RsclassError: never another exception, and never a hang."""

import faulthandler
import re
import shutil
from pathlib import Path

import pytest
from envi_files import ascii_rois, binary_rois, xml_rois
from helpers import LT05, OLINDA, planted, write_raster
from hypothesis import given, settings
from hypothesis import strategies as st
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
EDITS = st.lists(
    st.tuples(st.sampled_from(["cut", "number", "word", "bytes", "line"]), st.integers(0, 10**6), st.sampled_from(ODD)),
    min_size=1,
    max_size=3,
)
MANY = settings(max_examples=150)


def damaged(data, edits):
    for kind, place, odd in edits:
        pattern = {"number": rb"-?\d[\d.]*", "word": rb"[A-Za-z_]+", "line": rb"[^\n]*\n"}.get(kind, rb"(?s).{1,4}")
        if spans := [match.span() for match in re.finditer(pattern, data)]:
            start, end = spans[place % len(spans)]
            data = data[:start] if kind == "cut" else data[:start] + odd + data[end:]
    return data


def outcome(function):
    faulthandler.dump_traceback_later(60, exit=True, file=2)
    try:
        return function()
    except rsclass.RsclassError as error:
        return str(error)
    finally:
        faulthandler.cancel_dump_traceback_later()


ROIS = {
    "r.txt": ascii_rois(),
    "r.roi": binary_rois(),
    "p.roi": binary_rois(True),
    "r.xml": xml_rois(),
    "p.xml": xml_rois(True),
    "r.csv": b"x,y,class,class_id,crs\n500100,4999900,a,1,32633\n500700,4999800,b,2,32633\n",
    "w.csv": b'wkt;label\n"POLYGON ((500100 4999900, 500400 4999900, 500400 4999100, 500100 4999900))";a\n',
}


@pytest.mark.parametrize("name", ROIS)
def test_rois(name):
    scene = rsclass.open_scene(write_raster("scene.tif", planted()[0]))

    @given(EDITS)
    @MANY
    def run(edits):
        Path(name).write_bytes(damaged(ROIS[name], edits))
        assert len(outcome(lambda: rsclass.read_samples(scene, name))) > 0

    run()


@pytest.mark.parametrize("suffix", [".real", ".txt", ".xml", ".json"])
def test_mtl(suffix):
    folder = Path(shutil.copytree(LT05, "p")) if suffix == ".real" else product(TM, planted()[0] / 400, suffix=suffix)
    mtl = next(folder.glob("*MTL*"))
    whole = mtl.read_bytes()

    @given(EDITS)
    @MANY
    def run(edits):
        mtl.write_bytes(damaged(whole, edits))
        assert len(outcome(lambda: rsclass.open_scene(mtl, reflectance=True).read())) > 0

    run()


@pytest.mark.parametrize(
    "method", [rsclass.GaussianMixture(max_components=2, reduce="pca:2"), rsclass.KMeans(3, merge_to=2)], ids=repr
)
def test_model_files(samples, method):
    rsclass.save_model(method.fit(samples), "whole.json")
    whole, scene = Path("whole.json").read_bytes(), rsclass.open_scene(OLINDA, window=(0, 0, 20, 20))

    @given(EDITS)
    @settings(max_examples=400)
    def run(edits):
        Path("model.json").write_bytes(damaged(whole, edits))
        assert len(outcome(lambda: rsclass.classify(scene, "model.json").to_numpy())) > 0

    run()
