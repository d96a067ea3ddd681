"""A run loses no file, layer, CRS or control point, and stops cleanly."""

import json
import os
import shutil
import signal
import stat
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pyogrio
import pytest
import rasterio
import rasterio.shutil
from helpers import CRS, OLINDA, PROGRAM, ROOT, TRAINING, box, read, stripe_rois, write_raster, write_shapes
from rasterio.control import GroundControlPoint
from rasterio.rpc import RPC

import rsclass

posix = pytest.mark.skipif(os.name != "posix", reason="needs signals, links, modes and resource limits")


@pytest.fixture
def scene(stripes):
    """A small scene, with its model in model.json."""
    path = write_raster("scene.tif", stripes[0])
    rsclass.save_model(rsclass.Mahalanobis().fit(rsclass.read_samples(path, stripe_rois())), "model.json")
    return path


def batch(cli, *words, status=0):
    done = cli("classify", *words, "--model", "model.json", "-o", "maps/", "--json", status=status)
    return [entry["status"] for entry in json.loads(done.stdout)["scenes"]]


@posix
@pytest.mark.parametrize("short_by", [1, 3, 2000])
@pytest.mark.parametrize("words", [["vectorize"], ["sample", "--n", "60"]], ids=lambda words: words[0])
def test_a_disk_that_fills_at_the_end_of_a_geojson(cli, words, short_by):
    write_raster("map.tif", np.random.default_rng(0).integers(1, 4, (12, 12), "u1"))
    command = [*words, "map.tif", "-o", "out.geojson"]
    cli(*command)
    limit = os.path.getsize("out.geojson") - 1 - short_by  # the last byte is only a line's end
    os.remove("out.geojson")
    limited = f"import resource; resource.setrlimit(resource.RLIMIT_FSIZE, ({limit}, {limit})); import rsclass.__main__"
    done = subprocess.run([sys.executable, "-B", "-c", limited, *command], capture_output=True, text=True)
    assert done.returncode == 1
    assert "Cannot write out.geojson" in done.stderr
    assert os.listdir() == ["map.tif"]


def test_resume_makes_a_map_again_when_an_input_has_changed(cli, scene, stripes):
    Path("loss.csv").write_text("0,1,1\n1,0,1\n1,1,0\n")
    command = [scene, "--loss", "loss.csv", "--resume"]
    assert batch(cli, *command) == ["written"]
    assert batch(cli, *command) == ["skipped"]
    Path("loss.csv").write_text("0,1,1\n1,0,1\n1,9,0\n")
    assert batch(cli, *command) == ["written"]
    write_raster(scene, stripes[0][:, :, ::-1])
    assert batch(cli, *command) == ["written"]
    assert read("maps/scene_classes.tif")[0, 0] == 3


def test_files_behind_an_input_are_never_replaced(cli, scene):
    rasterio.shutil.copy(scene, "inner.vrt", driver="VRT")
    Path("outer.vrt").write_text(Path("inner.vrt").read_text().replace("scene.tif", "inner.vrt"))
    assert "one of the inputs" in cli.fails(
        "classify", "outer.vrt", "--model", "model.json", "-o", scene, "--overwrite"
    )
    Path("loss.csv").write_text("0,1,1\n1,0,1\n1,1,0\n")
    command = ["classify", scene, "--model", "model.json", "--loss", "loss.csv", "-o", "maps/"]
    assert "one of the inputs" in cli.fails(*command, "--report", "loss.csv", "--overwrite")
    Path("centres.csv").write_text("1,1,1,1,1,1\n99,99,99,99,99,99\n")
    report = rsclass.summarize(rsclass.cluster(scene, rsclass.KMeans(init="centres.csv")))
    with pytest.raises(rsclass.OutputError, match="one of the inputs"):
        report.write("centres.csv", overwrite=True)


def test_a_file_that_appears_mid_run_is_kept(scene):
    def appear(*_):
        Path("map.tif").write_text("somebody's work")

    class_map = rsclass.classify(scene, "model.json", progress=appear)
    with pytest.raises(rsclass.OutputError, match="appeared while"):
        class_map.write("map.tif")
    assert Path("map.tif").read_text() == "somebody's work"
    assert not list(Path().glob(".rsclass*"))


@pytest.mark.parametrize("words", [["vectorize"], ["sample", "--n", "30"]], ids=lambda words: words[0])
def test_a_geopackage_keeps_its_other_layers(cli, stripes, words):
    write_shapes("project.gpkg", [box(0, 0, 5, 5)], layer="roads", name=["a"])
    for _ in range(2):
        cli(*words, write_raster("map.tif", stripes[1]), "-o", "project.gpkg", "--overwrite")
    assert sorted(name for name, _ in pyogrio.list_layers("project.gpkg")) == ["project", "roads"]
    assert pyogrio.read_info("project.gpkg", layer="roads")["features"] == 1
    assert pyogrio.read_info("project.gpkg", layer="project")["features"] == (3 if words == ["vectorize"] else 30)


@posix
@pytest.mark.parametrize("name", ["map.tif", "link.tif"])
@pytest.mark.parametrize("setting", ["USE_RRD", "TIFF_USE_OVR"])
def test_overwriting_leaves_no_stale_overviews_and_keeps_the_mode(cli, scene, name, setting):
    write_raster("map.tif", np.full((48, 60), 9, "u1"))
    os.symlink("map.tif", "link.tif")
    with rasterio.Env(**{setting: True}), rasterio.open(name, "r+") as dataset:
        dataset.build_overviews([2])
    assert {".aux", ".ovr"} & {path.suffix for path in Path().iterdir()}
    os.chmod("map.tif", 0o600)
    cli("classify", scene, "--model", "model.json", "-o", name, "--overwrite")
    with rasterio.open(name) as dataset:
        assert set(dataset.read(1, out_shape=(24, 30)).ravel()) == {1, 2, 3}
    assert os.path.islink("link.tif")
    assert {stat.S_IMODE(os.stat(file).st_mode) for file in ("map.tif", "map.tif.training.json")} == {0o600}


@pytest.mark.parametrize(
    "crs",
    ["+proj=eqearth +lon_0=11 +datum=WGS84", "+proj=ob_tran +o_proj=longlat +o_lat_p=40 +lon_0=10 +datum=WGS84"],
)
@pytest.mark.parametrize("cog", [False, True])
def test_a_crs_that_geotiff_keys_cannot_hold_is_kept(scene, stripes, crs, cog):
    other = write_raster("other.tif", stripes[0], crs=crs, transform=rasterio.Affine(0.01, 0, 1, 0, -0.01, 5))
    rsclass.classify(other, "model.json").write("map.tif", cog=cog)
    with rasterio.open(other) as source, rasterio.open("map.tif") as made:
        assert source.crs
        assert made.crs == source.crs
    assert "forest" in Path("map.tif.aux.xml").read_text()


def test_control_points_and_rpcs_reach_the_map(scene, stripes):
    gcps = [GroundControlPoint(row, col, 5e5 + 30 * col, 5e6 - 30 * row) for row, col in [(0, 0), (0, 60), (48, 9)]]
    terms = [1.0] + [0.0] * 19
    rpcs = RPC(0, 1, 45, 1, terms, terms, 24, 24, 15, 1, terms, terms, 30, 30)
    placed = write_raster("placed.tif", stripes[0], transform=None, gcps=gcps, rpcs=rpcs)
    rsclass.classify(placed, "model.json", window=(5, 2, 40, 40)).write("part.tif")
    rsclass.filter_map("part.tif", majority=3).write("map.tif", cog=True)
    with rasterio.open("map.tif") as made:
        points, crs = made.gcps
        assert crs == CRS
        assert [(p.row, p.col, p.x) for p in points] == [(p.row - 2, p.col - 5, p.x) for p in gcps]
        assert (made.rpcs.line_off, made.rpcs.samp_off) == (22, 25)


def test_a_tiff_cut_anywhere_is_one_failure_of_a_batch(cli, model):
    rsclass.save_model(model, "model.json")
    with rasterio.open(shutil.copy(OLINDA, "whole.tif"), "r+") as dataset:
        dataset.update_tags(note="an edit moves the directory to the end of the file" * 9)
    rasterio.shutil.copy("whole.tif", "big.tif", bigtiff="yes", endianness="big")
    with rasterio.open("big.tif", "r+") as dataset:
        dataset.descriptions = [f"B{number}" for number in "754321"]
    names = []
    for source in (OLINDA, Path("whole.tif"), Path("big.tif")):
        ends = [] if source == OLINDA else [-900, -600, -2]
        for size in (6, 20, 150, 400, 1200, 400_000, *ends):
            names.append(f"{source.stem}{size}.tif")
            Path(names[-1]).write_bytes(source.read_bytes()[:size])
    assert batch(cli, *names, "whole.tif", status=1) == ["failed"] * len(names) + ["written"]
    assert [band.name for band in rsclass.open_scene("big.tif").bands] == list("123457")


@posix
@pytest.mark.parametrize("names", [["SIGINT"], ["SIGINT"] * 20, ["SIGTERM"], ["SIGHUP"], ["SIGKILL"]], ids=str)
def test_an_interrupted_run_keeps_the_earlier_map(samples, names):
    def accept_signals():
        for number in (signal.SIGINT, signal.SIGHUP):
            signal.signal(number, signal.SIG_DFL)

    rsclass.save_model(rsclass.NearestNeighbors().fit(samples), "model.json")
    write_raster("scene.tif", np.tile(read(OLINDA), (1, 8, 8)))
    Path("map.tif").write_text("earlier")
    before = sorted(os.listdir())
    words = ["classify", "scene.tif", "--model", "model.json", "-o", "map.tif", "--overwrite", "--tile-size", "64"]
    process = subprocess.Popen([*PROGRAM, *words], stderr=subprocess.PIPE, text=True, preexec_fn=accept_signals)
    while not any(Path().glob(".rsclass-*")) and process.poll() is None:
        time.sleep(0.01)
    time.sleep(0.2)
    for name in names:
        process.send_signal(getattr(signal, name))
        time.sleep(0.002)
    assert "Traceback" not in process.communicate(timeout=60)[1]
    assert Path("map.tif").read_text() == "earlier"
    if names != ["SIGKILL"]:
        assert process.returncode > 0
        assert sorted(os.listdir()) == before


@posix
@pytest.mark.parametrize(("redirect", "status"), [(">&-", 0), ("2>&-", 0), ("| true", 0), ("> /dev/full", 1)])
def test_a_closed_or_full_stream_is_a_clean_stop(scene, redirect, status):
    line = f"set -o pipefail; {sys.executable} -m rsclass classify {scene} --model model.json -o map.tif {redirect}"
    done = subprocess.run(["bash", "-c", line], capture_output=True, text=True)
    assert done.returncode == status
    assert not any(word in done.stderr for word in ("Traceback", "Exception ignored"))
    assert read("map.tif").max() == 3


@pytest.mark.parametrize("encoding", ["cp1252", "ascii"])
def test_json_is_valid_whatever_stdout_can_spell(scene, encoding):
    rois = stripe_rois("names.gpkg", label=np.repeat(["forêt", "林地", "🌊"], 2).tolist())
    words = ["classify", scene, "--rois", rois, "-o", "map.tif", "--json"]
    done = subprocess.run([*PROGRAM, *words], capture_output=True, env=os.environ | {"PYTHONIOENCODING": encoding})
    assert {entry["name"] for entry in json.loads(done.stdout)["map"]["classes"]} == {"forêt", "林地", "🌊"}


def test_a_changed_constant_is_compiled_again(olinda_map):
    shutil.copytree(ROOT / "rsclass", "rsclass", ignore=shutil.ignore_patterns("__pycache__"))
    environment = os.environ | {"RSCLASS_CACHE_DIR": str(Path("cache").absolute())}
    words = ["classify", OLINDA, "--rois", TRAINING, "-o", "map.tif", "--overwrite"]
    subprocess.run([*PROGRAM, *words], env=environment, check=True, capture_output=True)
    source = Path("rsclass/kernels/layouts.py")
    assert "WHITENED = 1" in source.read_text()
    source.write_text(source.read_text().replace("WHITENED = 1", "WHITENED = 9"))
    subprocess.run([*PROGRAM, *words], env=environment, check=True, capture_output=True)
    assert len(os.listdir("cache")) == 2
    assert np.array_equal(read("map.tif"), olinda_map.to_numpy())


def test_resume_makes_a_damaged_map_or_a_lost_record_again(cli, scene):
    batch(cli, scene)
    whole = Path("maps/scene_classes.tif").read_bytes()
    Path("maps/scene_classes.tif").write_bytes(whole[:-20])
    assert batch(cli, scene, "--resume") == ["written"]
    os.remove("maps/scene_classes.tif.training.json")
    assert batch(cli, scene, "--resume") == ["written"]
    assert Path("maps/scene_classes.tif").read_bytes() == whole


def test_an_input_with_a_sidecars_name_is_kept(cli, scene, stripes):
    mask = write_raster("map.tif.msk", stripes[1])
    assert "The input map.tif.msk" in cli.fails(
        "classify", scene, "--model", "model.json", "--mask", mask, "-o", "map.tif"
    )


def test_a_layer_whose_name_differs_only_in_case_is_kept(cli, stripes):
    write_shapes("project.gpkg", [box(0, 0, 5, 5)], layer="Project", name=["a"])
    class_map = write_raster("map.tif", stripes[1])
    assert "has a layer 'Project'" in cli.fails("vectorize", class_map, "-o", "project.gpkg", "--overwrite")


def test_a_file_that_another_program_holds_open(olinda_map, monkeypatch):
    """Windows refuses to replace such a file."""

    def refuse(*_):
        raise PermissionError(13, "Access is denied")

    Path("map.tif").write_text("earlier")
    monkeypatch.setattr(os, "replace", refuse)
    with pytest.raises(rsclass.OutputError, match="Close it in any other program"):
        olinda_map.write("map.tif", overwrite=True)
    assert Path("map.tif").read_text() == "earlier"
