"""Training pixels are left out by place, and a report says when they could not be."""

import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from helpers import box, stripe_rois, write_raster, write_shapes

import rsclass

TRAINED = 480


@pytest.fixture
def trained(stripes):
    """A model, with its map in map.tif and the true classes in truth.tif."""
    scene = write_raster("scene.tif", stripes[0])
    write_raster("truth.tif", stripes[1])
    model = rsclass.MaximumLikelihood().fit(rsclass.read_samples(scene, stripe_rois()))
    rsclass.classify(scene, model).write("map.tif")
    return model


def test_other_values_at_the_same_places_are_left_out(stripes, trained):
    brighter = stripes[0].copy()
    brighter[0] += 1
    found = rsclass.assess(rsclass.classify(write_raster("b.tif", brighter), trained), "truth.tif")["accuracy"]
    assert (found["excluded"]["training"], found["training_record"], found["training_left_out"]) == (
        TRAINED,
        "found",
        True,
    )


@pytest.mark.skipif(not shutil.which("gdalwarp"), reason="needs gdalwarp")
@pytest.mark.parametrize("words", ["", "-t_srs EPSG:4326", "-tr 10 10"])
def test_a_warped_map_leaves_them_out(cli, trained, words):
    subprocess.run(["gdalwarp", "-q", *words.split(), "map.tif", "warped.tif"], check=True)
    assert "all trained the model" in cli.fails("assess", "warped.tif", "--reference", "rois.gpkg")


def test_a_missing_record_is_reported_and_can_be_given(cli, trained):
    Path("private").mkdir()
    record = Path("map.tif.training.json").rename("private/plots.json")
    words = ["assess", "map.tif", "--reference", "truth.tif"]
    assert "training record was not found" in cli(*words).stdout
    found = cli.json(*words)["accuracy"]
    assert (found["training_record"], found["training_left_out"]) == ("missing", False)
    assert cli.json(*words, "--training", record)["accuracy"]["excluded"]["training"] == TRAINED
    assert record.name in cli.fails(*words, "--training", record, "--report", record, "--overwrite")


def test_another_models_record_is_refused(cli, trained):
    Path("map.tif.training.json").unlink()
    rois = write_shapes("other.gpkg", [box(0, 0, 5, 5), box(50, 0, 5, 5)], label=[1, 3])
    cli("classify", "scene.tif", "--rois", rois, "-o", "other.tif")
    words = ["assess", "map.tif", "--reference", "truth.tif", "--training", "other.tif.training.json"]
    assert "record of another model" in cli.fails(*words)


def test_a_foreign_map_takes_its_training_rois(cli, stripes):
    words = ["assess", write_raster("map.tif", stripes[1]), "--reference", write_raster("truth.tif", stripes[1])]
    assert "has no training record" in cli(*words).stdout
    assert cli.json(*words)["accuracy"]["training_record"] == "none"
    mask = np.zeros_like(stripes[1])
    mask[-2:] = stripes[1][-2:]
    given = ["--training", stripe_rois(a=list("abcdef"), b=list("aabbcc")), "--training", write_raster("m.tif", mask)]
    found = cli.json(*words, *given)["accuracy"]
    assert (found["excluded"]["training"], found["training_record"]) == (TRAINED + 120, "given")
    assert "not both" in cli.fails(*words, *given, "--training", "none")
