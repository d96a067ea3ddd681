"""Outputs appear whole or not at all, and say what they hold."""

import itertools
import json
import os
import shutil
import subprocess
import sys
import zlib
from pathlib import Path

import numpy as np
import pytest
import rasterio
from helpers import OLINDA, TRAINING, read, stripe_rois, write_raster
from numpy.testing import assert_array_equal

import rsclass
from rsclass.base.grid import Grid
from rsclass.io import deflate, deflated_blocks, geotiff
from rsclass.io.legends import class_names

CLASSIFY = ["classify", OLINDA, "--rois", TRAINING]
posix = pytest.mark.skipif(os.name != "posix", reason="needs signals and resource limits")


def test_the_map_is_a_tiled_geotiff_with_its_legend(olinda_map):
    olinda_map.write("map.tif")
    with rasterio.open("map.tif") as made, rasterio.open(OLINDA) as scene:
        assert (made.crs, made.transform, made.nodata, made.dtypes) == (scene.crs, scene.transform, 0, ("uint8",))
        assert (made.profile["tiled"], made.compression.name, made.colormap(1)[1]) == (
            True,
            "deflate",
            (43, 108, 176, 255),
        )
        assert class_names(made, None) == {**dict(enumerate(olinda_map.legend.names, 1)), 255: "Unclassified"}


@pytest.mark.skipif(not shutil.which("gdalinfo"), reason="needs GDAL's programs")
def test_gdalinfo_shows_names_and_colours(olinda_map):
    olinda_map.write("map.tif", cog=True)
    info = json.loads(subprocess.check_output(["gdalinfo", "-json", "map.tif"]))
    assert info["bands"][0]["categories"][1:6] == olinda_map.legend.names
    assert info["bands"][0]["colorTable"]["entries"][1] == [43, 108, 176, 255]


def test_cog_overviews_invent_no_class():
    values = np.random.default_rng(0).choice(np.array([1, 9], "u1"), (1100, 1100))
    rsclass.open_map(write_raster("in.tif", values)).write("cog.tif", cog=True)
    with rasterio.open("cog.tif") as made, rasterio.open("cog.tif", overview_level=0) as overview:
        assert made.tags(ns="IMAGE_STRUCTURE")["LAYOUT"] == "COG"
        assert_array_equal(made.read(1), values)
        assert set(overview.read().ravel()) == {1, 9}
    assert sorted(os.listdir()) == ["cog.tif", "cog.tif.aux.xml", "in.tif"]


@pytest.mark.parametrize(("side", "magic"), [(300, b"II*\0"), (24_000, b"II+\0")])
def test_outputs_that_could_pass_4_gb_are_bigtiff(side, magic):
    grid = Grid(side, side)
    layout = geotiff.Layout(np.float32, np.nan, ["a", "b"])
    tiles = list(grid.window.split(256, side))
    blank = np.zeros((2, 256, side), np.float32)
    with geotiff.tile_writer(Path("p.tif"), grid, layout, geotiff.Storage(tiles[0].shape)) as write:
        for tile in tiles[:-1]:
            write(tile, blank)
        write(tiles[-1], blank[:, : tiles[-1].height] + 7)
    with open("p.tif", "rb") as file, rasterio.open("p.tif") as made:
        assert file.read(4) == magic
        assert made.read(window=((side - 1, side), (side - 1, side))).ravel().tolist() == [7, 7]


@pytest.mark.parametrize("library", [deflate.zlib, zlib])
def test_gdal_reads_blocks_that_came_in_any_order(monkeypatch, library):
    monkeypatch.setattr(deflate, "zlib", library)
    monkeypatch.setattr(deflated_blocks, "_LEAST_SHARED_BYTES", 1000)
    random = np.random.default_rng(0)
    for dtype, bands, (width, height), side in itertools.product(
        ["uint8", "int16", "float32", "float64"], [1, 3], [(1, 1), (16, 32), (300, 270)], [16, 96, 512]
    ):
        grid = Grid(width, height)
        values = np.frombuffer(random.bytes(bands * width * height * np.dtype(dtype).itemsize), dtype)
        values = values.reshape(bands, height, width)
        tiles = list(grid.window.split(side, side))
        storage = geotiff.Storage(tiles[0].shape, threads=2)
        with geotiff.tile_writer(Path("r.tif"), grid, geotiff.Layout(dtype, None, ["a"] * bands), storage) as write:
            for number in random.permutation(len(tiles)):
                write(tiles[number], values[tiles[number].slices_in(grid.window)])
        with rasterio.open("r.tif") as made:
            assert made.read().tobytes() == values.tobytes()


def test_a_raster_with_a_missing_or_misplaced_tile_is_refused():
    grid = Grid(64, 64)
    first, *_ = grid.window.split(32, 32)
    arguments = (Path("r.tif"), grid, geotiff.Layout(np.uint8, 0, ["a"]), geotiff.Storage(first.shape))
    with pytest.raises(OSError, match="did not reach"), geotiff.tile_writer(*arguments) as write:
        write(first, np.ones(first.shape))
    with pytest.raises(ValueError, match="cuts blocks"), geotiff.tile_writer(*arguments) as write:
        write(first.moved(8, 0), np.ones(first.shape))


def test_existing_outputs_and_inputs_are_safe(cli, stripes):
    scene, rois = write_raster("scene.tif", stripes[0]), stripe_rois("rois.geojson")
    command = ["classify", scene, "--rois", rois]
    cli(*command, "-o", "map.tif", "--report", "report.json")
    assert "--overwrite" in cli.fails(*command, "-o", "map.tif")
    assert "--overwrite" in cli.fails(*command, "-o", "new.tif", "--report", "report.json")
    os.link(scene, "alias.tif")
    for output in (
        ["-o", scene],
        ["-o", "alias.tif"],
        ["-o", "new.tif", "--confidence", f"../{Path.cwd().name}/scene.tif"],
    ):
        assert "one of the inputs" in cli.fails(*command, *output, "--overwrite")
    assert "both named" in cli.fails(*command, "-o", "new.tif", "--probabilities", "new.tif")
    assert "one of the inputs" in cli.fails("filter", "map.tif", "--sieve", 3, "-o", "map.tif", "--overwrite")
    assert "one of the inputs" in cli.fails(
        "info", scene, "--clip", shutil.copy(rois, "a.json"), "--report", "a.json", "--overwrite"
    )
    Path("map.tif.ovr").write_text("of the earlier map")
    cli(*command, "-o", "map.tif", "--overwrite")
    assert not Path("map.tif.ovr").exists()


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["classify", "nowhere.tif", "--rois", TRAINING, "-o", "m.tif"], "nowhere.tif does not exist"),
        (["classify", OLINDA, "--rois", "nowhere.shp", "-o", "m.tif"], "nowhere.shp does not exist"),
        (["classify", TRAINING, "--rois", TRAINING, "-o", "m.tif"], "as a raster"),
        (["classify", OLINDA, "--model", TRAINING, "-o", "m.tif"], "not an rsclass model"),
        ([*CLASSIFY, "-o", "no/folder/m.tif"], "does not exist"),
        ([*CLASSIFY, "-o", "m.png"], "must end in .tif"),
        ([*CLASSIFY, "-o", "x" * 300 + ".tif"], "Cannot write"),
        ([*CLASSIFY, "-o", "m.tif", "--report", "r.pdf"], "must end in .html"),
        ([*CLASSIFY, "-o", "m.tif", "--reference", "nowhere.gpkg"], "does not exist"),
        ([*CLASSIFY, "-o", "m.tif", "--reference", TRAINING], "trained the model"),
        ([*CLASSIFY, "-o", "m.tif", "-m", "maxlike"], "Did you mean 'maxlik'?"),
        ([*CLASSIFY, "-o", "m.tif", "-m", "kmeans"], "belongs to 'cluster'"),
        (["cluster", OLINDA, "-o", "m.tif", "-m", "fuzzy-kmeans", "--fuzzifier", 1], "above 1"),
        (["cluster", OLINDA, "-o", "m.tif", "-k", 999], "1 to 256"),
    ],
)
def test_faults_are_named_and_leave_nothing(cli, words, cause):
    assert cause in cli.fails(*words)


def test_a_scene_with_no_valid_pixel(cli, model):
    rsclass.save_model(model, "model.json")
    empty = write_raster("empty.tif", np.zeros((6, 9, 9), "u1"))
    for words in (["classify", "--model", "model.json"], ["cluster"], ["preview"]):
        assert "no valid pixel" in cli.fails(*words, empty, "-o", "out.tif")


@posix
@pytest.mark.parametrize("limit", [100, 4000, 17_000])
@pytest.mark.parametrize(
    "words",
    [[*CLASSIFY, "-o", "out.tif"], [*CLASSIFY, "-o", "out.tif", "--cog"], ["vectorize", "map.tif", "-o", "out.gpkg"]],
    ids=["map", "cog", "polygons"],
)
def test_a_full_disk_keeps_the_earlier_output(cli, olinda_map, words, limit):
    olinda_map.write("map.tif")
    cli(*words)
    before = {path: path.read_bytes() for path in Path().iterdir()}
    limited = f"import resource; resource.setrlimit(resource.RLIMIT_FSIZE, ({limit}, {limit})); import rsclass.__main__"
    done = subprocess.run([sys.executable, "-B", "-c", limited, *words, "--overwrite"], capture_output=True, text=True)
    assert (done.returncode, "Error: Cannot write out." in done.stderr, "Traceback" in done.stderr) == (1, True, False)
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_many_scenes(cli, model, samples, olinda_map):
    rsclass.save_model(model, "model.json")
    for name in ("a.tif", "c.tif"):
        shutil.copy(OLINDA, name)
    Path("b.tif").write_text("broken")
    command = ["classify", "a.tif", "b.tif", "c.tif", "--model", "model.json", "-o", "maps/", "--json"]

    def statuses(*more, status):
        return [scene["status"] for scene in json.loads(cli(*command, *more, status=status).stdout)["scenes"]]

    assert statuses(status=1) == ["written", "failed", "written"]
    assert_array_equal(read("maps/c_classes.tif"), olinda_map.to_numpy())
    shutil.copy(OLINDA, "b.tif")
    assert statuses("--resume", "--workers", 1, status=0) == ["skipped", "written", "skipped"]
    assert statuses("--resume", "--context", status=1) == ["failed"] * 3
    rsclass.save_model(rsclass.Mahalanobis().fit(samples), "model.json", overwrite=True)
    assert statuses("--resume", "--overwrite", status=0) == ["written"] * 3
    assert "Several scenes" in cli.fails("classify", "a.tif", "x/a.tif", "--model", "model.json", "-o", "maps/")
