"""Assessing a change map, recoding a reference, and labelling points from rasters."""

import csv

import numpy as np
import pytest
from affine import Affine
from helpers import TRANSFORM, box, point, read, write_raster, write_shapes
from numpy.testing import assert_array_equal

import rsclass

NAMES = {1: "forest", 2: "crop", 3: "urban"}
LEGEND = "1:forest=1; 2:crop=2; 3:urban=3"
RULES = "loss=forest to *; stable forest=stable forest; other=*"
ASSESS = ["assess", "strata.tif", "--reference", "labelled.csv"]


@pytest.fixture
def sampled(cli):
    """The true classes at both dates, of each point of a sample of buffered strata."""
    random = np.random.default_rng(0)
    before = random.integers(1, 4, (12, 12)).repeat(5, axis=0).repeat(5, axis=1).astype(np.uint8)
    after = np.where(np.arange(60) < 15, 2, before).astype(np.uint8)
    for name, truth in [("before", before), ("after", after)]:
        write_raster(f"true_{name}.tif", truth, nodata=0)
        mapped = np.where(random.random(truth.shape) < 0.03, 3, truth).astype(np.uint8)
        rsclass.recode(write_raster("plain.tif", mapped), LEGEND).write(f"{name}.tif")
    cli("change", "before.tif", "after.tif", "-o", "change.tif")
    cli("recode", "change.tif", "--classes", RULES, "-o", "grouped.tif")
    cli("filter", "grouped.tif", "--buffer", "loss", "-o", "strata.tif")
    points = rsclass.sample("strata.tif", 200)
    points.write("points.csv")
    return before[points.rows, points.cols], after[points.rows, points.cols], points


def label(**fields):
    with open("points.csv", encoding="utf-8-sig") as file:
        rows = list(csv.DictReader(file))
    rows = [row | {name: cells[n] for name, cells in fields.items()} for n, row in enumerate(rows)]
    with open("labelled.csv", "w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)


def area_of(report, name):
    return next(entry["area_ha"] for entry in report["estimates"]["classes"] if entry["name"] == name)


def by_hand(points, is_class):
    strata = read("strata.tif")
    of_point = strata[points.rows, points.cols]
    return sum(0.09 * (strata == id).sum() * is_class[of_point == id].mean() for id in np.unique(strata))


def test_every_way_to_label_gives_the_stratified_estimate(cli, sampled):
    before, after, points = sampled
    is_loss = (before == 1) & (after != 1)
    first, last = ([NAMES[id] for id in date] for date in (before, after))
    strata = np.where(is_loss, "loss", np.where(before == 1, "stable forest", "other"))
    for fields, words in [
        ({"before": first, "after": last}, []),
        ({"before": before, "after": last}, []),
        ({"y1": before, "y2": after}, ["--class-field", "y1,y2"]),
        ({"label": [f"{a.upper()} -> {b}" for a, b in zip(first, last)]}, []),
        ({"label": 10 * before + after}, []),
        ({"label": strata}, []),
        ({"label": [name if n % 2 else f"{first[n]} to {last[n]}" for n, name in enumerate(strata)]}, []),
        ({}, ["--labels-from", "true_before.tif", "--labels-from", "true_after.tif"]),
    ]:
        label(**fields)
        report = cli.json(*ASSESS, "--classes", RULES, *words)
        assert [entry["name"] for entry in report["estimates"]["classes"]] == ["loss", "stable forest", "other"]
        assert area_of(report, "loss")["value"] == pytest.approx(by_hand(points, is_loss))


def test_strata_that_are_not_the_classes_reported(cli, sampled):
    before, after, points = sampled
    label(before=before, after=after)
    report = cli.json("assess", "change.tif", "--reference", "labelled.csv")
    assert report["estimates"]["estimator"] == "Stehman 2014"
    assert area_of(report, "urban to crop")["value"] == pytest.approx(by_hand(points, (before == 3) & (after == 2)))


def test_labels_that_would_mislead(cli, sampled):
    before, after, _ = sampled
    label(before=before, after=after)
    assert "as --classes" in cli.fails(*ASSESS)
    for slip in ("forrest", "7"):
        label(before=[slip, *before[1:]], after=after)
        assert f"'{slip}', which is no class" in cli.fails(*ASSESS, "--classes", RULES)
    label(before=before, after=after, label=["loss"] * 200)
    assert "--class-field before,after" in cli.fails(*ASSESS, "--classes", RULES)
    label(before=before, after=["", *after[1:]])
    assert not cli.json(*ASSESS, "--classes", RULES)["estimates"]["publishable"]
    label(label=["unsure", "forest to mine", *(f"{a} to {b}" for a, b in zip(before[2:], after[2:]))])
    assert "--exclude-class mine" in cli.fails(*ASSESS, "--classes", RULES + "; nodata=unsure")
    rules = RULES + "; loss=forest to mine"
    assert "--exclude-class unsure" in cli.fails(*ASSESS, "--classes", rules)
    assert cli.json(*ASSESS, "--classes", rules + "; nodata=unsure")["estimates"]["n"] == 199
    label(before=before, after=["cloud", *after[1:]])
    assert "--exclude-class cloud" in cli.fails(*ASSESS, "--classes", RULES)
    assert cli.json(*ASSESS, "--classes", RULES, "--exclude-class", "cloud")["estimates"]["n"] == 199


def test_one_raster_on_another_grid_labels_a_sample(cli):
    random = np.random.default_rng(0)
    write_raster("map.tif", random.integers(1, 4, (30, 30)).astype(np.uint8))
    truth = random.integers(0, 4, (90, 90)).astype(np.uint8)
    write_raster("truth.tif", truth, nodata=0, transform=TRANSFORM @ Affine.scale(1 / 3))
    points = rsclass.sample("map.tif", 90)
    points.write("points.gpkg")
    expected = truth[3 * points.rows + 1, 3 * points.cols + 1]
    assessment = rsclass.assess("map.tif", "points.gpkg", labels_from="truth.tif")
    mapped = read("map.tif")[points.rows, points.cols]
    assert_array_equal(assessment.matrix, np.histogram2d(mapped[expected > 0], expected[expected > 0], 3)[0])
    assert not assessment["estimates"]["publishable"]
    write_shapes("boxes.gpkg", [box(0, 0, 5, 5)], label=[1])
    for reference, message in [("boxes.gpkg", "labels single points"), ("truth.tif", "the reference is a raster")]:
        assert message in cli.fails("assess", "map.tif", "--reference", reference, "--labels-from", "truth.tif")


def test_two_legends_meet(cli):
    rsclass.recode(write_raster("plain.tif", np.array([[1, 1, 2, 2, 2]], np.uint8)), "forest=1; open=2").write(
        "map.tif"
    )
    write_raster("corine.tif", np.array([[23, 24, 12, 25, 48]], np.uint8))
    assessment = rsclass.assess("map.tif", "corine.tif", classes="forest=23-25; open=12; nodata=48")
    assert assessment.matrix.tolist() == [[2, 0], [1, 1]]
    write_shapes("plots.gpkg", [point(n, 0) for n in range(5)], label=["oak", "pine", "wheat", "oak", "cloud"])
    rules = {"forest": ["oak", "pine"], "open": "wheat", "nodata": "cloud"}
    reference = rsclass.read_reference(rsclass.open_map("map.tif"), "plots.gpkg", classes=rules)
    assert rsclass.assess("map.tif", reference).matrix.tolist() == [[2, 0], [1, 1]]
    with pytest.raises(rsclass.InputError, match="already read"):
        rsclass.assess("map.tif", reference, classes=rules)
    assert "has only names" in cli.fails("assess", "map.tif", "--reference", "plots.gpkg", "--classes", "forest=2,3")


def stripes(name, rules=None):
    """Four classes of 100 pixels each."""
    ids = np.tile(np.arange(1, 5, dtype=np.uint8).repeat(5), (20, 1))
    write_raster("plain.tif", ids)
    rsclass.recode("plain.tif", rules or "1:water=1; 2:forest=2; 3:grass=3; 4:urban=4").write(name)
    return ids


def drawn(name):
    points = rsclass.sample(name, 60)
    points.write("points.csv")
    return points.rows, points.cols


@pytest.mark.parametrize("rules", ["low=1,2; high=*", "low=1,2; high=3,4", "low=water,forest; high=*"])
def test_labels_in_old_or_new_terms(cli, rules):
    ids = stripes("old.tif")
    rsclass.recode("old.tif", rules).write("strata.tif")
    old = ids[drawn("strata.tif")]
    label(label=np.where(old < 3, 1, 2))
    assert "leave out --classes" in cli.fails(*ASSESS, "--classes", rules)
    assert rsclass.assess("strata.tif", "labelled.csv").overall == 1
    for names in (
        ["low", "low", "high", "high"],
        ["water", "forest", "grass", "urban"],
        ["low", "forest"] + ["high"] * 2,
    ):
        label(label=np.array(names)[old - 1])
        assert rsclass.assess("strata.tif", "labelled.csv", classes=rules).overall == 1


def test_ids_in_rules_are_shown_with_the_names_that_they_take(cli):
    stripes("map.tif", "veg=2,3; other=*")
    stripes("truth.tif", "2:water=1; 1:forest=2; 3:grass=3; 4:urban=4")
    said = cli("assess", "map.tif", "--reference", "truth.tif", "--classes", "veg=2,3; other=*").stderr
    assert "2 (water) as veg" in said


def test_patterns_take_transitions_by_their_dates():
    legend = "1:forest=1; 2:forest to shrub=2; 3:stable dunes=3; 4:closed to open forest=4"
    before = stripes("before.tif", legend)
    after = before.T.copy()
    rsclass.recode(write_raster("later.tif", after), legend).write("after.tif")
    rsclass.change("before.tif", "after.tif").write("change.tif")
    rules = "1:loss=forest to *; 2:gain=* to forest; 3:same=stable *; 4:other=*"
    rsclass.recode("change.tif", rules).write("strata.tif")
    assert_array_equal(read("strata.tif"), np.select([before == after, before == 1, after == 1], [3, 1, 2], 4))
    drawn("strata.tif")
    assert (
        rsclass.assess("strata.tif", "points.csv", labels_from=["before.tif", "after.tif"], classes=rules).overall == 1
    )


def test_a_name_that_stands_for_two_transitions():
    stripes("map.tif", "a=1; a to b=2; b to c=3; c=4")
    with pytest.raises(rsclass.InputError, match="more than one transition"):
        rsclass.recode(rsclass.change("map.tif", "map.tif"), "loss=a to *; other=*")


def test_group_names_alone_are_labels(sampled):
    before, after, _ = sampled
    label(label=np.where((before == 1) & (after != 1), "loss", "other"))
    with_rules = rsclass.assess("strata.tif", "labelled.csv", classes=RULES)
    assert_array_equal(with_rules.matrix, rsclass.assess("strata.tif", "labelled.csv").matrix)


@pytest.mark.parametrize("rules", [None, "no change=stable *; change=*"])
def test_change_of_two_scenes_from_labels_at_both_dates(rules):
    before = stripes("before.tif")
    after = np.where(np.arange(20)[:, None] < 3, 1, before)
    random = np.random.default_rng(0)
    for name, ids in [("first.tif", before), ("last.tif", after)]:
        write_raster(name, (ids * 50 + random.normal(size=(3, 20, 20))).astype(np.float32))
    rsclass.change("first.tif", "last.tif").write("change.tif")
    places = drawn("change.tif")
    label(before=before[places], after=after[places])
    expected = np.histogram2d(read("change.tif")[places], (before != after)[places].astype(int), 2)[0]
    assert_array_equal(rsclass.assess("change.tif", "labelled.csv", classes=rules).matrix, expected)


def test_a_point_on_nodata_needs_no_label(cli):
    stripes("old.tif")
    drawn("old.tif")
    rsclass.recode("old.tif", "nodata=water").write("land.tif")
    words = ["--reference", "points.csv", "--labels-from", "old.tif", "--classes", "nodata=water"]
    report = cli.json("assess", "land.tif", *words)
    assert report["estimates"]["publishable"]
    assert [area_of(report, name)["value"] for name in ("forest", "grass", "urban")] == pytest.approx([9, 9, 9])
