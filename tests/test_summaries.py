"""What opens a report, and how much of it a terminal shows."""

import csv
import io
import json
import re
import time
from pathlib import Path

import numpy as np
import pytest
from helpers import OLINDA, TRAINING, VALIDATION, box, planted, read, write_raster, write_shapes
from sklearn.metrics import precision_score, recall_score

import rsclass
from rsclass.assessment.held_out import Folds
from rsclass.kernels import native, spatial

SCREEN = 45


def test_every_form_opens_with_what_was_done_the_figures_and_their_weakness(cli):
    words = ["classify", OLINDA, "--rois", TRAINING, "-m", "mindist", "--add", "ndvi", "-o", "map.tif"]
    shown = cli(*words, *(f"--report=r.{suffix}" for suffix in ("txt", "csv", "html", "json"))).stdout
    data = json.loads(Path("r.json").read_text())
    for text in (shown, *(Path(f"r.{suffix}").read_text(encoding="utf-8") for suffix in ("txt", "csv", "html"))):
        flat = " ".join(text.split())
        parts = ["by minimum distance", f"accuracy is {data['accuracy']['overall']:.2%}", "flatters", "Mapped area"]
        places = [flat.index(part) for part in parts]
        assert places == sorted(places)
    page = Path("r.html").read_text(encoding="utf-8")
    assert page.index("standardised") < page.index("<img")
    assert "minimum distance" in data["summary"][0]
    assert "'sample'" in data["weaknesses"][0]


def test_the_commonest_error_is_named_the_right_way_round():
    truth = planted()[1]
    mapped = truth.copy()
    mapped[:10, :7] = 3
    report = rsclass.assess(write_raster("map.tif", mapped, nodata=0), write_raster("truth.tif", truth), match="id")
    assert "The commonest error is 1 mapped as 3 (70 pixels)." in report["summary"]


def test_the_terminal_shows_a_screen_and_says_where_the_rest_is(cli):
    words = ["classify", OLINDA, "--rois", TRAINING, "-o", "map.tif", "--overwrite"]
    shown = cli(*words).stdout
    assert len(shown.splitlines()) <= 30
    assert "Commission" in shown
    assert "--full" in shown.splitlines()[-1]
    assert "conditional kappa" in cli(*words, "--full").stdout
    assert "--full" not in cli("info", OLINDA).stdout
    assert cli("check", OLINDA, "--rois", TRAINING).stdout.split("\n\n")[1].startswith("What to fix")


@pytest.mark.parametrize("command", ["classify", "check", "assess"])
def test_sixty_classes_fit_a_screen_and_the_cut_is_counted(cli, command):
    ids = np.arange(1, 61, dtype="uint8")
    truth = np.tile(ids, (48, 1))
    scene = write_raster("scene.tif", np.random.default_rng(0).normal(truth, 1, (3, 48, 60)))
    rois = write_shapes("rois.gpkg", [box(id - 1, row, 1, 12) for id in ids for row in (0, 30)], id=ids.repeat(2))
    words = {
        "classify": [scene, "--rois", rois, "-o", "map.tif"],
        "check": [scene, "--rois", rois],
        "assess": [write_raster("truth.tif", truth), "--reference", rois],
    }
    lines = cli(command, *words[command]).stdout.splitlines()
    assert len(lines) <= SCREEN
    assert max(map(len, lines)) <= 120
    if command != "check":
        (cut,) = [int(found[1]) for line in lines if (found := re.search(r"and (\d+) more rows", line))]
        assert cut + sum(bool(re.match(r" +\d+ .*%", line)) for line in lines) == 60


def test_a_stratified_samples_counts_cannot_pass_for_the_maps_figures(olinda_map):
    rsclass.sample(olinda_map, 200).write("points.csv")
    rows = list(csv.DictReader(io.StringIO(Path("points.csv").read_text(encoding="utf-8-sig"))))
    with open("labelled.csv", "w", newline="") as file:
        writer = csv.DictWriter(file, rows[0])
        writer.writeheader()
        writer.writerows(row | {"label": "urban"} for row in rows)
    report = rsclass.assess(olinda_map, "labelled.csv", training="none")
    assert f"{report.estimates['overall']['value']:.1%} (95% interval" in " ".join(report["summary"])
    assert f"{report.overall:.2%}" not in report.to_screen()
    tables = [line for line in str(report).splitlines() if line[:1].isalpha()][2:]
    assert {title.startswith("Design-based") for title in tables} == {True, False}
    assert all(title.startswith(("Design-based", "Sample only")) for title in tables)


def test_compare_gives_each_methods_classes_and_map(cli, samples):
    report = cli.json("compare", OLINDA, "--rois", TRAINING, "-m", "mindist,kmeans", "-k", "6", "-o", "maps")
    folds = Folds.of(samples).of_pixel
    predicted = np.empty(len(samples), int)
    for fold in range(5):
        held = folds == fold
        predicted[held] = rsclass.MinimumDistance().fit(samples.X[~held], samples.y[~held]).predict(samples.X[held])
    (classes,) = [method["classes"] for method in report["methods"] if method["method"] == "mindist"]
    assert [one["producers"] for one in classes] == pytest.approx(recall_score(samples.y, predicted, average=None))
    assert [one["users"] for one in classes] == pytest.approx(precision_score(samples.y, predicted, average=None))
    supervised = rsclass.classify(OLINDA, rsclass.MinimumDistance().fit(samples))
    np.testing.assert_array_equal(read("maps/mindist.tif"), supervised.to_numpy())
    clusters = rsclass.cluster(OLINDA, rsclass.KMeans(6), rois=samples)
    np.testing.assert_array_equal(read("maps/kmeans.tif"), clusters.to_numpy())
    assert cli.json("assess", "maps/mindist.tif", "--reference", VALIDATION)["accuracy"]["training_record"] == "found"
    assert "exists" in cli.fails("compare", OLINDA, "--rois", TRAINING, "-m", "mindist", "-o", "maps")


def test_compare_does_not_time_the_compiling(monkeypatch, samples):
    clock = [0.0]
    load = native._load

    def slow_load(variant):
        clock[0] += 100
        return load(variant)

    monkeypatch.setattr(time, "perf_counter", lambda: clock[0])
    monkeypatch.setattr(native, "_loaded", {})
    monkeypatch.setattr(native, "_load", slow_load)
    report = rsclass.compare(samples.scene, samples, ["maxlik"])
    assert clock[0] > 0
    assert report["methods"][0]["seconds"] == pytest.approx(0, abs=1e-6)


def test_only_the_first_run_says_that_it_compiles(monkeypatch, tmp_path, caplog):
    monkeypatch.setenv("RSCLASS_CACHE_DIR", str(tmp_path / "cache"))
    caplog.set_level("INFO", "rsclass")
    for dtype in ("uint8", "uint16"):
        monkeypatch.setattr(native, "_loaded", {})
        native._say_compiling.cache_clear()
        spatial.value_counts(np.ones(3, dtype))
    assert caplog.text.count("Compiling") == 1


def test_info_on_a_map_shows_its_classes(cli, olinda_map):
    olinda_map.write("map.tif")
    shown = cli("info", "map.tif").stdout
    assert "with 5 classes. It was made by maximum likelihood." in shown
    assert re.search(rf"water +{np.count_nonzero(read('map.tif') == 1):,}", shown)
    assert rsclass.info(olinda_map)["map"]["classes"] == cli.json("info", "map.tif")["map"]["classes"]
    assert "map" not in rsclass.info(write_raster("band.tif", planted()[0][3])).data
