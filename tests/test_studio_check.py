"""The studio's server lets a sample be labelled blind, and then gives the library's estimates."""

import json
from pathlib import Path

import geopandas
import numpy as np
import pytest
from helpers import stripe_rois
from studios import (
    Tab,
    files_here,
    full_disk,
    run_shown,
    saved,
    saved_names,
    serving,
    stripe_map,
    stripe_scene,
    true_name,
)

import rsclass


def label(tab, position, name, **fields):
    return tab.edit("label", of="check", position=position, label=name, **fields)


def label_truly(tab, start=0):
    for position, (col, _) in list(enumerate(tab.get("check")["points"]))[start:]:
        label(tab, position, true_name(col))


@pytest.fixture
def tab():
    rsclass.sample(stripe_map(), 30).write("points.geojson")
    with serving("scene.tif", map="map.tif", points="points.geojson") as opened:
        yield opened


def test_a_sample_needs_a_saved_map_and_is_never_replaced():
    with serving(stripe_scene(), stripe_rois()) as tab:
        assert "Save one first" in tab.post("check/sample", count=30, status=400)["error"]
        tab.post("check/estimates", status=400)
        label(tab, 0, "water", status=400)
        tab.save()
        for count in [0, -1, 2.5, 10**9, None, "nan"]:
            tab.post("check/sample", count=count, status=400)
        points = tab.post("check/sample", count=30)["points"]
        places = [point.coords[0] for _, point in saved("scene_map_points.gpkg", "label")]
        np.testing.assert_allclose(points, places, atol=1e-3)
        label(tab, 0, "water")
        before = files_here()
        assert "exists" in tab.http.post("api/check/sample", json={"count": 40}).json()["error"]
        assert files_here() == before


def test_nothing_gives_the_map_away_before_the_last_answer(tab):
    sample = tab.get("check")
    steps = {"revision", "canUndo", "canRedo"}
    assert set(sample) == steps | {"map", "file", "classes", "other", "cannotTell", "points", "labels"}
    assert all(set(entry) == {"name", "color"} for entry in sample["classes"])
    assert np.shape(sample["points"]) == (30, 2)
    assert sample["labels"] == [None] * 30
    stripes = [int(col) // 20 for col, _ in sample["points"]]
    assert np.count_nonzero(np.diff(stripes)) > 10, "The order gives the strata away."
    answer = label(tab, 1, "water")
    assert set(answer) == steps | {"changed"}
    assert answer["changed"] == [[1, "water"]]
    label_truly(tab, start=1)
    assert tab.post("check/estimates", status=400) == {"error": "The estimates wait for 1 more point."}
    tab.get("check/report", status=400)
    assert not Path("map_accuracy.html").exists()


@pytest.mark.parametrize("points", ["points.gpkg", "points.geojson", "points.csv"])
def test_the_estimates_are_the_librarys(cli, points):
    with serving("scene.tif", map=stripe_map(), points=points) as tab:
        sample = tab.post("check/sample", count=30)
        label(tab, 0, sample["cannotTell"])
        label_truly(tab, start=1)
        estimates = tab.post("check/estimates")
        assert tab.http.get("api/check/report").text == Path(estimates["report"]).read_text("utf-8")
    assert geopandas.read_file(points)["label"].tolist()[1:] == [true_name(col) for col, _ in sample["points"][1:]]
    report = rsclass.assess("map.tif", points)
    assert estimates["summary"] == report["summary"]
    assert estimates["weaknesses"] == report["weaknesses"]
    shown = [[[cell["text"] for cell in row] for row in table["rows"]] for table in estimates["tables"]]
    sections = [section for result in report.results for section in result.brief()]
    assert shown
    assert shown == [[[cell.text for cell in row] for row in section.rows] for section in sections]
    assert json.loads(run_shown(cli, estimates["command"] + " --json").stdout)["summary"] == estimates["summary"]


def test_an_earlier_report_is_left_as_it_is(tab):
    Path("map_accuracy.html").write_text("earlier")
    label_truly(tab)
    assert tab.post("check/estimates")["report"] is None
    assert Path("map_accuracy.html").read_text() == "earlier"


def test_labels_are_saved_undone_redone_and_resumed(tab):
    others = geopandas.read_file("points.geojson").drop(columns="label")
    states = [[None, None], ["water", None], ["water", "n/a"], ["bare", "n/a"], ["bare", None]]
    for position, state in zip([0, 1, 0, 1], states[1:]):
        label(tab, position, state[position])
        assert saved_names("points.geojson", "label")[:2] == state
    for step, expected in [("undo", states[-2::-1]), ("redo", states[1:])]:
        for state in expected:
            tab.edit(step, of="check")
            assert saved_names("points.geojson", "label")[:2] == tab.get("check")["labels"][:2] == state
    assert geopandas.read_file("points.geojson").drop(columns="label").equals(others)
    label(tab, 2, "n/a")
    with serving("scene.tif", map="map.tif", points="points.geojson") as again:
        assert again.get("check")["labels"][:4] == ["bare", None, "n/a", None]


def test_no_label_is_lost_to_a_second_tab_another_program_or_a_full_disk(tab):
    second = Tab(tab.url)
    second.get("check")
    label(tab, 0, "water")
    label(second, 0, "bare", status=409)
    points = json.loads(Path("points.geojson").read_text())
    points["features"][1]["properties"]["label"] = "forest"
    Path("points.geojson").write_text(json.dumps(points))
    label(tab, 1, "bare", status=409)
    tab.get("check")
    with full_disk():
        assert "points.geojson" in label(tab, 2, "water", status=507)["error"]
    assert tab.get("check")["labels"][:3] == ["water", "forest", None]
    label(tab, 2, "bare")
    assert saved_names("points.geojson", "label")[:4] == ["water", "forest", "bare", None]


def test_the_estimates_tell_of_labels_that_the_map_no_longer_has(tab):
    label_truly(tab)
    bare = tab.get("check")["labels"].count("bare")
    rsclass.recode("map.tif", "sand=bare").write("renamed.tif")
    for suffix in [".tif.aux.xml", ".tif"]:
        Path(f"renamed{suffix}").replace(f"map{suffix}")
    assert "'bare' is not in the map" in tab.post("check/estimates")["notes"][0]
    tab.get("check")
    assert len(tab.edit("relabel", of="check", old="bare", label="sand")["changed"]) == bare
    assert tab.post("check/estimates")["notes"] == []


def test_a_point_of_no_class_counts_against_the_map(tab):
    label_truly(tab)
    before = rsclass.assess("map.tif", "points.geojson").overall
    sample = tab.get("check")
    for position, name in enumerate(sample["labels"]):
        if name == "bare":
            label(tab, position, sample["other"])
    assert "'other' is not in the map" in tab.post("check/estimates")["notes"][0]
    assert rsclass.assess("map.tif", "points.geojson").overall < before - 0.2


def test_a_sample_that_was_moved_away_makes_room_for_another(tab):
    label(tab, 0, "water")
    Path("points.geojson").rename("first.geojson")
    label(tab, 1, "water", status=409)
    assert tab.get("check")["points"] == []
    assert tab.post("check/sample", count=12)["labels"] == [None] * 12


def test_points_that_are_all_undecided_give_no_estimates(tab):
    for position in range(30):
        label(tab, position, "n/a")
    assert "No point has a class" in tab.post("check/estimates", status=400)["error"]
