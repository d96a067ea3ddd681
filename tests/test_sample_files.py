"""A sample file survives ordinary handling, is refused once damaged, and owns up to the labels that it lacks."""

import itertools
import re
import shutil
import subprocess

import geopandas
import numpy as np
import pandas
import pytest
from affine import Affine
from helpers import ROOT, point, stripe_rois, write_raster, write_shapes
from hypothesis import given
from hypothesis import strategies as st
from sampling import in_format_1, labelled, uneven_truth, with_errors

import rsclass
from rsclass.accuracy.estimates import StratifiedSample
from rsclass.accuracy.missing import overall_range

TRUTH = uneven_truth()
MAPPED = with_errors(TRUTH, 0.1, seed=1)
FORMATS = {"format 1": in_format_1, "format 2": lambda frame: frame}
every_format = pytest.mark.parametrize("as_format", FORMATS.values(), ids=FORMATS)


@pytest.fixture
def drawn():
    return rsclass.sample(write_raster("map.tif", MAPPED), 150)


@pytest.fixture
def frame(drawn):
    return labelled(drawn, TRUTH)


def weighted_accuracy(drawn, right):
    strata = MAPPED[drawn.rows, drawn.cols]
    return sum(np.mean(k == MAPPED) * right[strata == k].mean() for k in (1, 2, 3))


def are_right(drawn):
    return (MAPPED == TRUTH)[drawn.rows, drawn.cols]


def overall(reference, class_map="map.tif", **options):
    return rsclass.assess(class_map, reference, **options).estimates["overall"]["value"]


def as_table(drawn):
    drawn.write("points.csv")
    return pandas.read_csv("points.csv").assign(label=TRUTH[drawn.rows, drawn.cols])


@every_format
def test_repeated_rows_are_refused(frame, as_format):
    frame = as_format(frame)
    with pytest.raises(rsclass.InputError, match=r"2 points .*: point (4, 9|151, 152)\b"):
        rsclass.assess("map.tif", pandas.concat([frame, frame.iloc[[3, 8]]]))
    with pytest.raises(rsclass.InputError, match="Delete the repeated rows"):
        rsclass.assess(write_raster("part.tif", MAPPED[:100]), pandas.concat([frame, frame]))


@every_format
def test_the_design_column_sorted_alone_is_refused(frame, as_format):
    frame = as_format(frame)
    with pytest.raises(rsclass.InputError, match="sorted alone"):
        rsclass.assess("map.tif", frame.assign(design=sorted(frame["design"])))


@given(st.integers(0, 149), st.sampled_from([(30, 0), (0, -30), (-30, 30), (9e4, 0)]))
def test_a_moved_point_is_named(drawn, frame, row, shift):
    moved = frame.copy()
    moved.loc[row, "geometry"] = frame.translate(*shift)[row]
    with pytest.raises(rsclass.InputError, match=rf"1 point away .*: point {row + 1}\."):
        rsclass.assess("map.tif", moved[::-1])


def test_two_samples_in_one_file_are_refused(frame):
    other = labelled(rsclass.sample("map.tif", 150, seed=1), TRUTH)
    with pytest.raises(rsclass.InputError, match="different samples"):
        rsclass.assess("map.tif", pandas.concat([frame[:75], other[75:]]))


def test_copies_labelled_by_two_people_make_one_whole_sample(drawn, frame):
    halves = [frame.assign(label=frame["label"].where(frame.index % 2 == k)) for k in (0, 1)]
    found = rsclass.assess("map.tif", halves)
    assert "missing_labels" not in found.data
    assert found.estimates["overall"]["value"] == pytest.approx(weighted_accuracy(drawn, are_right(drawn)))


@pytest.mark.parametrize("suffix", ["gpkg", "geojson", "shp"])
def test_reprojected_and_shuffled_points_give_the_same_estimate(drawn, frame, suffix):
    frame.sample(frac=1, random_state=0).to_crs(4326).set_precision(1e-4).to_frame("geometry").join(
        frame[["label", "design"]]
    ).to_file(f"p.{suffix}")
    assert overall(f"p.{suffix}") == pytest.approx(weighted_accuracy(drawn, are_right(drawn)))


EDITS = {
    "rounded": lambda table: table.round({"x": 0, "y": 0}),
    "no x and y": lambda table: table.drop(columns=["x", "y"]),
    "emptied x and y": lambda table: table.assign(x=None, y=None),
    "no crs": lambda table: table.drop(columns="crs").round({"lon": 5, "lat": 5}),
    "sorted": lambda table: table.sort_values("design"),
}


@pytest.mark.parametrize("edit", EDITS.values(), ids=EDITS)
def test_an_edited_table_gives_the_same_estimate(drawn, edit):
    edit(as_table(drawn)).to_csv("edited.csv", index=False)
    assert overall("edited.csv") == pytest.approx(weighted_accuracy(drawn, are_right(drawn)))


@pytest.mark.parametrize(
    "place",
    [
        {"crs": "+proj=laea +lat_0=45 +lon_0=15 +x_0=500000 +y_0=5000000"},
        {"crs": "EPSG:4326", "transform": Affine(1e-5, 0, -120.5, 0, -1e-5, 0.0005)},
        {"crs": None},
        {"crs": None, "transform": Affine.identity()},
    ],
    ids=["no code", "degrees", "no CRS", "not georeferenced"],
)
def test_places_are_checked_in_any_crs(place):
    drawn = rsclass.sample(write_raster("map.tif", MAPPED, **place), 150)
    table = as_table(drawn)
    table.to_csv("whole.csv", index=False)
    assert overall("whole.csv") == pytest.approx(weighted_accuracy(drawn, are_right(drawn)), abs=1e-4)
    table.assign(design=np.roll(table["design"], 1)).to_csv("rolled.csv", index=False)
    with pytest.raises(rsclass.InputError, match="150 points away"):
        overall("rolled.csv")


@pytest.mark.skipif(not shutil.which("gdalwarp"), reason="needs gdalwarp")
@every_format
@pytest.mark.parametrize("words", ["-t_srs EPSG:4326", "-tr 7 7", "-tr 150 150", "-t_srs EPSG:3857 -tr 10 10"])
def test_a_warped_map_takes_the_sample(frame, as_format, words):
    subprocess.run(["gdalwarp", "-q", "-dstnodata", "0", *words.split(), "map.tif", "warped.tif"], check=True)
    found = rsclass.assess("warped.tif", as_format(frame.set_geometry(frame.translate(4, -4)))).estimates
    assert (found["n"], found["estimator"], found["publishable"]) == (150, "Stehman 2014", True)


def test_a_foreign_sample_pasted_twice_is_refused(drawn, frame):
    foreign = frame.drop(columns="design")
    with pytest.raises(rsclass.InputError, match=r"150 points .*: point 151, point 152"):
        overall(pandas.concat([foreign, foreign]), design="stratified")
    assert rsclass.assess("map.tif", pandas.concat([foreign, foreign[:1]]), design="stratified").estimates["n"] == 151


def test_random_points_may_share_the_pixels_of_a_coarse_map():
    cols, rows = np.random.default_rng(0).uniform(-0.5, 9.5, (2, 400))
    points = write_shapes("p.gpkg", list(map(point, cols, rows)), label=np.ones(400, int))
    assert overall(points, write_raster("map.tif", np.ones((10, 10), "u1")), design="random") == 1


@pytest.mark.parametrize("name", ["sample.csv", "sample.geojson"])
def test_stored_samples_of_format_2_open(name):
    stored = ROOT / "tests/data/stored"
    found = rsclass.assess(stored / "0.1.0/map.tif", stored / "0.2.0" / name, training="none").estimates
    table = pandas.read_csv(stored / "0.2.0/sample.csv")
    weights = table["design"].str.extract(r"pixels=(\d+) .* of=(\d+) points=(\d+)").astype(int)
    expected = (weights[0] / weights[1] / weights[2])[table["point"] % 10 > 0].sum()
    assert found["overall"]["value"] == pytest.approx(expected)


@pytest.mark.parametrize("cause", ["unlabelled", "unlabelled in format 1", "deleted", "training"])
def test_missing_labels_come_first_with_their_range(drawn, frame, cause):
    lost = np.arange(150) < 66
    blanked = frame.assign(label=frame["label"].mask(lost))
    references = {"unlabelled": blanked, "unlabelled in format 1": in_format_1(blanked), "deleted": frame[~lost]}
    training = frame[lost] if cause == "training" else None
    found = rsclass.assess("map.tif", references.get(cause, frame), training=training)
    missing = found["missing_labels"]
    assert (missing[cause.split()[0]], missing["missing"], missing["points"]) == (66, 66, 150)
    expected = [weighted_accuracy(drawn, np.where(lost, outcome, are_right(drawn))) for outcome in (False, True)]
    assert missing["overall_range"] == pytest.approx(expected)
    assert found.to_screen().split("\n\n")[1].startswith("What weakens this\n  66 of 150 points (44.0%)")
    assert found["notes"][0].endswith("from {:.2%} to {:.2%}.".format(*expected))
    assert not re.search("Publish|Quote", found.to_text())


def test_missing_labels_open_the_html_page(frame):
    page = rsclass.assess("map.tif", frame[10:]).to_html()
    assert page.index("10 deleted from the file") < page.index("<img")


def test_missing_labels_of_a_foreign_sample_and_of_plain_points(drawn, frame):
    lost = np.arange(150) < 30
    foreign = frame.drop(columns="design").assign(label=frame["label"].mask(lost))
    right = are_right(drawn)
    plain = rsclass.assess("map.tif", foreign)["missing_labels"]["overall_range"]
    assert plain == pytest.approx([np.mean(right & ~lost), np.mean(right | lost)])
    low, high = rsclass.assess("map.tif", foreign, design="stratified")["missing_labels"]["overall_range"]
    assert 0 < low <= weighted_accuracy(drawn, right & ~lost) < weighted_accuracy(drawn, right | lost) <= high < 1


def test_a_deleted_stratum_leaves_its_whole_area_in_doubt(drawn, frame):
    lost = MAPPED[drawn.rows, drawn.cols] == 2
    low, high = rsclass.assess("map.tif", frame[~lost])["missing_labels"]["overall_range"]
    assert [low, high - low] == pytest.approx(
        [weighted_accuracy(drawn, are_right(drawn) & ~lost), np.mean(MAPPED == 2)]
    )


@given(st.integers(0, 999), st.integers(0, 4))
def test_the_range_is_that_of_every_way_to_place_and_label_the_points(seed, unplaced):
    random = np.random.default_rng(seed)
    strata = np.repeat([0, 1, 2], random.integers(1, 6, 3))
    right = random.random(len(strata)) < 0.7
    sizes = random.uniform(1, 50, 3)
    estimates = []
    for added in itertools.product(itertools.product(range(3), [False, True]), repeat=unplaced):
        units = [*zip(strata, right), *added]
        estimates.append(np.average([np.mean([r for s, r in units if s == k]) for k in range(3)], weights=sizes))
    sample = StratifiedSample(strata, strata, np.where(right, strata, 3), sizes)
    assert overall_range(sample, np.zeros(3, int), unplaced) == pytest.approx((min(estimates), max(estimates)))


def test_a_sample_of_part_of_the_map_is_not_fit_to_publish():
    top = labelled(rsclass.sample(write_raster("top.tif", MAPPED[:75]), 150), TRUTH)
    found = rsclass.assess(write_raster("map.tif", MAPPED), top)
    assert not found.estimates["publishable"]
    assert "at most 50% of it" in found["notes"][-1]


def test_added_shapes_count_only_in_the_plain_figures(drawn, frame):
    added = geopandas.read_file(stripe_rois(label=[1] * 6))
    found = rsclass.assess("map.tif", [frame, added])
    assert (found["accuracy"]["n"], found.estimates["n"]) == (630, 150)
