"""The studio's server keeps every edit, and makes the maps that the commands make."""

import os
import shutil
import signal
import sys
import threading
from pathlib import Path

import geopandas
import numpy as np
import pytest
import shapely
from helpers import (
    NAMES,
    OLINDA,
    ROOT,
    TRAINING,
    box,
    planted,
    read,
    stripe_boxes,
    stripe_rois,
    write_raster,
    write_shapes,
)
from studios import (
    PATIENCE,
    Tab,
    files_here,
    full_disk,
    run_shown,
    saved,
    saved_names,
    serving,
    serving_apart,
    square,
    stripe_scene,
)

import rsclass
from rsclass.web import saving

both_formats = pytest.mark.parametrize("rois", ["rois.gpkg", "rois.geojson"])
STRIPE_NAMES = np.repeat(NAMES, 2).tolist()
UNCLASSIFIED_CODE = 255
EVERY_EDIT = [
    ("add class", {"name": "snow"}),
    ("add roi", {"classId": 4, "shape": square(2, 14)}),
    ("change class", {"id": 4, "name": "ice", "color": "#123456"}),
    ("change roi", {"shape": square(2, 16)}),
    ("change roi", {"classId": 4}),
    ("delete roi", {}),
    ("set method", {"name": "kmeans", "context": True, "clusters": 4}),
    ("name cluster", {"cluster": 1, "classId": 2}),
    ("name cluster", {"cluster": 2, "classId": 3}),
    ("merge classes", {"id": 2, "into": 1}),
    ("delete class", {"id": 3}),
]


def make_edit(tab, edit, fields):
    """An edit of an ROI goes to the first."""
    tab.edit(edit, key=tab.work()["rois"][0]["key"], **fields)


def lasting(work):
    """Keys last only for one run, and a file may turn a ring round."""
    return work | {
        "rois": [(roi["classId"], sorted(np.round(roi["shape"]["parts"][0][0], 3).tolist())) for roi in work["rois"]]
    }


@both_formats
def test_every_edit_is_saved_undone_redone_and_resumed(rois):
    with serving(stripe_scene(), stripe_rois(rois)) as tab:
        states = [(tab.work(), saved(rois))]
        for edit, fields in EVERY_EDIT:
            make_edit(tab, edit, fields)
            states.append((tab.work(), saved(rois)))
            assert states[-1] != states[-2], edit
        assert saved_names(rois) == ["bare", "bare", "bare", "ice"]
        assert saved(rois)[-1][1].equals(shapely.box(2, 14, 8, 20))
        for step, expected in [("undo", states[-2::-1]), ("redo", states[1:])]:
            for state in expected:
                tab.edit(step)
                assert (tab.work(), saved(rois)) == state
            assert tab.edit(step, status=400)["error"] == f"There is nothing to {step}."
        tab.edit("undo")
        assert not tab.edit("add class", name="cloud")["canRedo"]
        last = tab.work()
    with serving("scene.tif", rois) as tab:
        assert lasting(tab.work()) == lasting(last)


@pytest.mark.parametrize("name", ["studio.gpkg", "studio.geojson"])
def test_a_stored_file_resumes_whole(name):
    shutil.copy(ROOT / "tests/data/stored/0.2.0" / name, name)
    with serving(OLINDA, name) as tab:
        work = tab.work()
        assert tab.get("fit")["pixels"] == {"1": 36, "2": 25}
    assert [entry["name"] for entry in work["classes"]] == ["water", "forest", "cloud"]
    assert work["classes"][1]["color"] == "#123456"
    assert work["method"] == {"name": "mixture", "context": True, "clusters": 3, "isClustering": False}
    assert work["clusterClasses"] == {"1": 1}


def test_a_scene_is_enough_to_start_and_looking_writes_nothing():
    stripe_scene()
    before = files_here()
    with serving("scene.tif") as tab:
        assert "two classes" in tab.get("fit")["hint"]
        assert tab.get("review")["accuracy"] is None
        assert "no ROIs" in tab.save()["error"]
        assert files_here() == before
        tab.edit("add class", name="bare")
        tab.edit("add class", name="water")
        tab.edit("add roi", classId=1, shape=square(2, 2))
        tab.edit("add roi", classId=2, shape=square(50, 2))
        assert (tab.live_map()[:, :20] == 1).all()
        assert (tab.live_map()[:, 40:] == 2).all()
    assert saved_names("scene_rois.gpkg") == ["bare", "water"]


def test_another_format_is_imported_and_stays_as_it_is():
    stripe_scene()
    stripe_rois("rois.shp")
    before = files_here()
    with serving("scene.tif", "rois.shp") as tab:
        tab.edit("delete class", id=1)
    assert before.items() <= files_here().items()
    assert saved_names("rois_studio.gpkg") == STRIPE_NAMES[2:]


def test_a_stale_tab_changes_nothing_until_it_has_caught_up():
    with serving(stripe_scene(), stripe_rois()) as first:
        second = Tab(first.url)
        second.get("work")
        first.edit("add roi", classId=1, shape=square(2, 14))
        before = files_here()
        for edit in ["delete class", "undo"]:
            assert "another tab" in second.edit(edit, id=1, status=409)["error"]
        assert files_here() == before
        assert second.get("work/revision") > second.revisions["work"]
        assert second.work() == first.work()
        second.edit("delete class", id=2)
    assert saved_names("rois.gpkg") == ["bare", "bare", "water", "water", "bare"]


@both_formats
def test_an_outside_edit_is_taken_up_and_never_lost(rois):
    with serving(stripe_scene(), stripe_rois(rois)) as tab:
        tab.edit("add class", name="cloud")
        os.remove(rois)
        write_shapes(rois, [*stripe_boxes(), box(2, 14, 6, 6)], **{"class": [*STRIPE_NAMES, "snow"]})
        tab.edit("undo", status=409)
        work = tab.get("work")
        assert len(work["rois"]) == 7
        assert not work["canUndo"]
        tab.edit("delete roi", key=work["rois"][0]["key"])
    assert saved_names(rois) == [*STRIPE_NAMES[1:], "snow"]


def test_a_failed_save_is_loud_and_can_be_tried_again(caplog):
    with serving(stripe_scene(), stripe_rois("rois.geojson")) as tab:
        tab.edit("delete class", id=1)
        before = tab.get("work"), files_here()
        with full_disk():
            for edit in ["delete class", "undo"]:
                assert "rois.geojson" in tab.edit(edit, id=2, status=507)["error"]
        assert "rois.geojson" in caplog.text
        assert (tab.get("work"), files_here()) == before
        tab.edit("undo")
    assert saved_names("rois.geojson") == STRIPE_NAMES


@pytest.mark.skipif(sys.platform != "linux", reason="sets another process's limits")
def test_a_geopackage_outlives_a_full_disk_a_kill_and_ctrl_c():
    import resource

    stripe_scene()
    with serving_apart("scene.tif") as (tab, process):
        tab.edit("add class", name="bare")
        tab.edit("add roi", classId=1, shape=square(2, 2))
        before = tab.work()
        usual = resource.prlimit(process.pid, resource.RLIMIT_FSIZE)
        resource.prlimit(process.pid, resource.RLIMIT_FSIZE, (1000, usual[1]))
        assert "scene_rois.gpkg" in tab.edit("add roi", classId=1, shape=square(2, 14), status=507)["error"]
        assert tab.work() == before
        resource.prlimit(process.pid, resource.RLIMIT_FSIZE, usual)
        tab.edit("add roi", classId=1, shape=square(2, 24))
        last = tab.work()
        process.kill()
    with serving_apart("scene.tif", "--allow-host", "lab.test") as (tab, process):
        assert lasting(tab.work()) == lasting(last)
        assert "--allow-host" in tab.http.get("", headers={"Host": "hub.test"}).text
        assert tab.http.get("", headers={"Host": "lab.test"}).status_code == 200
        process.send_signal(signal.SIGINT)
        assert process.wait(PATIENCE) == 0
    assert [shape.bounds for _, shape in saved("scene_rois.gpkg")] == [(2, 2, 8, 8), (2, 24, 8, 30)]
    assert sorted(os.listdir()) == ["scene.tif", "scene_rois.gpkg"]


def test_the_live_map_is_that_of_classify():
    geopandas.read_file(TRAINING).to_file("rois.gpkg")
    with serving(OLINDA, "rois.gpkg") as tab:
        tab.edit("add roi", classId=1, shape=square(100.3, 100.6, side=9))
        samples = rsclass.read_samples(OLINDA, "rois.gpkg")
        for name, method, context in [
            ("maxlik", rsclass.MaximumLikelihood, False),
            ("maxlik", rsclass.MaximumLikelihood, True),
            ("mindist", rsclass.MinimumDistance, False),
            ("mixture", rsclass.models.METHODS["mixture"], True),
        ]:
            tab.set_method(name, context)
            rsclass.classify(OLINDA, method().fit(samples), context=context).write("map.tif", overwrite=True)
            expected = read("map.tif")
            np.testing.assert_array_equal(tab.live_map(width=349, height=352), expected)
            np.testing.assert_array_equal(tab.live_map(col=201, row=77), expected[77:125, 201:261])


def assert_the_commands_give_the_same(cli, result, path="scene_map.tif"):
    assert result["status"] == "saved", result
    assert all(Path(name).exists() for name in result["files"])
    pixels = read(path)
    legend = list(rsclass.open_map(path).legend)
    for made in Path().glob(f"{Path(path).stem}.*"):
        made.unlink()
    for command in result["commands"]:
        run_shown(cli, command)
    np.testing.assert_array_equal(read(path), pixels)
    assert list(rsclass.open_map(path).legend) == legend


@pytest.mark.parametrize(("method", "context"), [("maxlik", False), ("mixture", True)])
def test_the_saved_map_is_the_live_one_and_that_of_the_command(cli, method, context):
    values = planted(noise=35)[0]
    values[:, 20:23] = 0
    write_raster("my scene.tif", values)
    with serving("my scene.tif", stripe_rois(), output="my map.tif", nodata=0) as tab:
        tab.edit("change class", id=1, name="zinc's roof", color="#123456")
        tab.set_method(method, context)
        result = tab.save()
        assert np.unique(read("my map.tif")).size == 4
        np.testing.assert_array_equal(tab.live_map(), read("my map.tif"))
        report = tab.http.get("api/saving/report")
        assert report.text == Path("my map_report.html").read_text("utf-8")
        assert "sandbox" in report.headers["content-security-policy"]
        shown = [(entry["id"], entry["name"], entry["color"]) for entry in tab.work()["classes"]]
    assert [(entry.id, entry.name, entry.color) for entry in rsclass.open_map("my map.tif").legend] == shown
    assert rsclass.load_model("my map_model.json").legend_.ids == rsclass.open_map("my map.tif").legend.ids
    assert_the_commands_give_the_same(cli, result, "my map.tif")


@pytest.mark.parametrize("context", [False, True])
def test_named_clusters_are_saved_as_the_commands_recode_them(cli, context):
    with serving(stripe_scene(noise=25)) as tab:
        tab.set_method("kmeans", context, clusters=4)
        assert "No cluster has a name" in tab.save()["error"]
        for name in ["=land, dry", "water"]:
            tab.edit("add class", name=name)
        for cluster, class_id in {1: 2, 2: 1, 4: 1}.items():
            tab.edit("name cluster", cluster=cluster, classId=class_id)
        clusters = tab.live_map()
        result = tab.save()
    assert list(rsclass.open_map("scene_map.tif").legend.names) == ["=land, dry", "water"]
    np.testing.assert_array_equal(read("scene_map.tif"), np.array([0, 2, 1, UNCLASSIFIED_CODE, 1])[clusters])
    assert_the_commands_give_the_same(cli, result)


@pytest.mark.parametrize("options", [{"window": (20, 0, 40, 48)}, {"bands": [1, 2]}])
def test_names_are_resumed_only_for_the_same_clusters(options):
    with serving(stripe_scene(noise=25)) as tab:
        tab.set_method("kmeans", clusters=4)
        tab.edit("add class", name="water")
        tab.edit("name cluster", cluster=1, classId=1)
    with serving("scene.tif", **options) as tab:
        work = tab.get("work")
        assert work["clusterClasses"] == {}
        assert "other pixels or layers" in work["notes"][-1]
    with serving("scene.tif") as tab:
        assert tab.get("work")["clusterClasses"] == {"1": 1}


def test_the_page_is_told_of_pixels_that_two_classes_claim():
    with serving(stripe_scene(), stripe_rois()) as tab:
        assert tab.get("fit")["notes"] == []
        tab.edit("add roi", classId=2, shape=square(4, 4))
        assert "36" in tab.get("fit")["notes"][0]


def test_a_saved_map_that_another_program_touched_is_no_longer_the_studios():
    with serving(stripe_scene(), stripe_rois()) as tab:
        assert not tab.save()["hasEditsSince"]
        Path("scene_map.tif").write_text("another's")
        plan = tab.get("saving")
        assert (plan["status"], plan["inTheWay"]) == ("unsaved", ["scene_map.tif"])
        tab.post("saving", status=400)
        tab.edit("delete class", id=3)
        assert tab.get("saving")["hasEditsSince"]


def test_an_earlier_map_is_replaced_only_if_the_user_agrees():
    Path("scene_map.tif").write_text("earlier")
    with serving(stripe_scene(), stripe_rois()) as tab:
        assert tab.get("saving")["inTheWay"] == ["scene_map.tif"]
        tab.post("saving", status=400)
        assert Path("scene_map.tif").read_text() == "earlier"
        assert tab.save(replace=True)["status"] == "saved"
        tab.edit("delete class", id=3)
        assert tab.get("saving")["status"] == "unsaved"
        assert tab.save()["status"] == "saved"
    assert np.unique(read("scene_map.tif")).tolist() == [1, 2]


@pytest.mark.parametrize("method", ["maxlik", "kmeans"])
def test_cancelling_at_any_step_leaves_the_files_as_they_were(monkeypatch, method):
    tell = saving._Job.tell
    reached = threading.Event()
    cancelled = threading.Event()
    steps = []

    def pausing_tell(job, *progress):
        steps.append(progress)
        if len(steps) == last_step or not job.may_cancel:
            reached.set()
            cancelled.wait(PATIENCE)
        tell(job, *progress)

    monkeypatch.setattr(saving._Job, "tell", pausing_tell)
    with serving(stripe_scene(), stripe_rois("rois.geojson")) as tab:
        tab.set_method("kmeans")
        tab.edit("name cluster", cluster=1, classId=1)
        tab.set_method(method)
        before = files_here()
        for last_step in range(1, 100):
            for kept in (steps, reached, cancelled):
                kept.clear()
            tab.post("saving")
            assert reached.wait(PATIENCE)
            is_in_time = tab.post("saving/cancel")["mayCancel"]
            cancelled.set()
            assert tab.end_of_saving()["status"] == ("cancelled" if is_in_time else "saved")
            if not is_in_time:
                break
            assert files_here() == before, steps[last_step - 1]
    assert last_step > 2
    assert Path("scene_map_report.html").exists()
