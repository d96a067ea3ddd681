"""Which field, and which values of a mask, are the class. A reference is never the map's own column."""

import geopandas
import numpy as np
import pytest
from helpers import NAMES, planted, point, stripe_rois, write_raster, write_shapes
from hypothesis import given
from hypothesis import strategies as st

import rsclass
from rsclass.base.legend import LandClass, Legend
from rsclass.rois.fields import AttributeTable, find_classes
from rsclass.rois.options import RoiOptions

COLUMNS = np.arange(0, 60, 2)
MAPPED = COLUMNS // 20 + 1
TRUE = np.where(np.arange(30) % 5 == 0, MAPPED % 3 + 1, MAPPED)
"""The map is right at 80% of the 30 points."""


def names(ids):
    return [NAMES[id - 1] for id in ids]


@pytest.fixture
def named_map(stripes):
    scene = write_raster("scene.tif", stripes[0])
    model = rsclass.MinimumDistance().fit(rsclass.read_samples(scene, stripe_rois()))
    rsclass.classify(scene, model).write("map.tif")
    return "map.tif"


def points(**fields):
    return write_shapes("points.gpkg", [point(col, 20) for col in COLUMNS], **fields)


@pytest.mark.parametrize(
    ("mapped", "true"),
    [
        ({"gridcode": MAPPED}, {"ground_truth": TRUE}),
        ({"class": MAPPED}, {"ref_class": TRUE}),
        ({"class": names(MAPPED)}, {"ref_class": names(TRUE)}),
        ({"class": names(MAPPED)}, {"class_id": TRUE}),
        ({"class": names(MAPPED)}, {"visited": TRUE}),
        ({"class": MAPPED}, {"anna": names(TRUE)}),
        ({"value": MAPPED}, {"interpreted": TRUE}),
        ({"Label": names(MAPPED)}, {"second_look": [name.upper() for name in names(TRUE)]}),
    ],
    ids=lambda fields: next(iter(fields)),
)
def test_fields_that_disagree_are_listed_and_the_advice_works(cli, named_map, mapped, true):
    reference = points(**mapped, **true)
    message = cli.fails("assess", named_map, "--reference", reference)
    assert all(f"{field} (such as" in message for field in [*mapped, *true])
    (field,) = true
    accuracy = cli.json("assess", named_map, "--reference", reference, "--class-field", field)["accuracy"]
    assert accuracy["overall"] == pytest.approx(0.8)
    assert accuracy["class_fields"] == [field]


@pytest.mark.parametrize(
    "beside",
    [
        {"Classified": MAPPED},
        {"RASTERVALU": MAPPED},
        {"confidence": np.arange(30) % 3 + 1, "id": np.arange(30), "plot": np.arange(30) + 1},
        {"observer": ["a", "b"] * 15, "month": np.arange(30) % 4 + 1},
    ],
    ids=lambda fields: next(iter(fields)),
)
def test_fields_that_cannot_be_the_reference_raise_no_question(named_map, beside):
    assert rsclass.assess(named_map, points(**beside, GrndTruth=TRUE)).overall == pytest.approx(0.8)


def test_the_maps_own_column_is_no_reference_even_alone(cli, named_map):
    assert "--class-field: Classified" in cli.fails("assess", named_map, "--reference", points(Classified=MAPPED))


def test_an_unfilled_truth_field_does_not_leave_the_map_to_score_itself(cli, named_map):
    unstarted = points(Classified=MAPPED, GrndTruth=np.full(30, -1))
    assert "'GrndTruth' of points.gpkg is empty" in cli.fails("assess", named_map, "--reference", unstarted)
    half_done = write_shapes(
        "half.gpkg",
        [point(col, 20) for col in COLUMNS],
        gridcode=MAPPED,
        label=[name if n % 2 else None for n, name in enumerate(names(MAPPED))],
    )
    assert "they disagree" in cli.fails("assess", named_map, "--reference", half_done)


def test_minus_one_is_unlabelled_unless_the_user_says_otherwise(cli, named_map):
    reference = points(Classified=MAPPED, GrndTruth=np.where(np.arange(30) < 10, -1, TRUE))
    accuracy = cli.json("assess", named_map, "--reference", reference)["accuracy"]
    assert (accuracy["n"], accuracy["excluded"]["unlabelled"]) == (20, 10)
    assert accuracy["overall"] == pytest.approx(0.8)
    assert cli.json("assess", named_map, "--reference", reference, "--roi-nodata", "none")["accuracy"]["n"] == 30
    assert rsclass.read_samples("scene.tif", reference, class_field="GrndTruth").legend.ids == [1, 2, 3]


def test_a_typographic_minus_is_a_minus():
    found = find_classes(AttributeTable("points", "points", {"GrndTruth": ["\u22121", "2,0"]}, 2), RoiOptions())
    assert [label and label.id for label in found.classes] == [None, 2]


def test_another_value_can_mark_no_label(cli, named_map):
    reference = points(truth=np.where(np.arange(30) < 10, 99, TRUE))
    assert cli.json("assess", named_map, "--reference", reference, "--roi-nodata", 99)["accuracy"]["n"] == 20
    assert "a number or 'none'" in cli.fails("assess", named_map, "--reference", reference, "--roi-nodata", "x")


@given(
    seed=st.integers(0, 10**6),
    mapped_field=st.sampled_from(["class", "label", "gridcode", "value", "Classified", "class_id", "lc"]),
    true_field=st.sampled_from(["truth", "ref_class", "check", "class_2", "GrndTruth", "field", "reference"]),
    as_names=st.tuples(st.booleans(), st.booleans()),
)
def test_the_mapped_column_is_never_taken_in_silence(seed, mapped_field, true_field, as_names):
    random = np.random.default_rng(seed)
    mapped = np.repeat([1, 2, 3], 30)
    true = mapped.copy()
    wrong = random.choice(90, random.integers(1, 20), replace=False)
    true[wrong] = true[wrong] % 3 + 1
    columns = {
        mapped_field: names(mapped) if as_names[0] else mapped.tolist(),
        true_field: names(true) if as_names[1] else true.tolist(),
    }
    options = RoiOptions(map_legend=Legend.of(LandClass(n, name) for n, name in enumerate(NAMES, 1)))
    try:
        found = find_classes(AttributeTable("points", "points", columns, 90), options)
    except rsclass.InputError as error:
        assert mapped_field in str(error)
        assert true_field in str(error)
    else:
        assert {found.id_field, found.name_field} == {true_field, None}


def test_training_fields_that_disagree(cli, stripes):
    scene = write_raster("scene.tif", stripes[0])
    now = np.repeat(NAMES, 2).tolist()
    rois = stripe_rois(**{"class": now, "class_2020": ["bare", "forest", *now[2:]]})
    assert "class (such as bare), class_2020" in cli.fails("train", scene, "--rois", rois, "-o", "m.json")
    report = cli("train", scene, "--rois", rois, "--class-field", "class_2020", "-o", "m.json").stdout
    assert "(field class_2020)" in report


def test_a_named_training_field_keeps_only_a_partner_that_agrees(stripes):
    scene = write_raster("scene.tif", stripes[0])
    frame = geopandas.read_file(stripe_rois(class_id=[7, 7, 8, 8, 9, 9], class_name=np.repeat(NAMES, 2).tolist()))
    assert rsclass.read_samples(scene, frame, class_field="class_id").legend.names == NAMES
    frame.loc[1, "class_name"] = "water"
    assert rsclass.read_samples(scene, frame, class_field="class_id").legend.names == ["7", "8", "9"]


def test_zero_is_a_class_of_a_mask_that_declares_another_nodata(stripes):
    values, truth = stripes
    reference = write_raster("reference.tif", truth - 1, nodata=255)
    assert rsclass.read_samples(write_raster("scene.tif", values), reference).legend.ids == [0, 1, 2]
    mapped = truth - 1
    mapped[:24, :20] = 1
    for class_map in (write_raster("tagged.tif", mapped, nodata=255), write_raster("plain.tif", mapped)):
        for labels in (reference, write_raster("untagged.tif", truth - 1)):
            assert rsclass.assess(class_map, labels).overall == pytest.approx(5 / 6)


def test_zero_between_patches_under_another_nodata_tag_is_a_question(cli, stripes):
    values, truth = stripes
    scene = write_raster("scene.tif", values)
    mask = write_raster("mask.tif", np.where(np.arange(48)[:, None] < 6, truth, 0), nodata=255)
    assert "--roi-nodata 0 if those pixels have no label, or --roi-nodata 255" in cli.fails(
        "check", scene, "--rois", mask
    )
    assert rsclass.read_samples(scene, mask, roi_nodata=0).legend.ids == [1, 2, 3]
    assert rsclass.read_samples(scene, mask, roi_nodata=255).legend.ids == [0, 1, 2, 3]


def test_a_reference_zero_that_the_map_lacks_is_a_question(cli):
    truth = planted()[1]
    class_map = write_raster("map.tif", truth)
    reference = write_raster("reference.tif", np.where(np.arange(48)[:, None] < 36, truth, 0), nodata=255)
    assert "--roi-nodata 0" in cli.fails("assess", class_map, "--reference", reference)
    assert rsclass.assess(class_map, reference, roi_nodata=0).overall == 1
    assert rsclass.assess(class_map, reference, roi_nodata=255).overall == 0.75


def test_an_untagged_zero_is_unlabelled_in_training_and_says_so_where_it_is_a_minority(stripes):
    values, truth = stripes
    scene = write_raster("scene.tif", values)
    mask = write_raster("mask.tif", truth - 1)
    samples = rsclass.read_samples(scene, mask)
    assert samples.legend.ids == [1, 2]
    assert "roi_nodata='none'" in samples.notes[0]
    assert rsclass.read_samples(scene, mask, roi_nodata="none").legend.ids == [0, 1, 2]


def test_another_unlabelled_value_leaves_the_background_unlabelled(stripes):
    values, truth = stripes
    mask = np.where(np.arange(48)[:, None] < 6, truth, 0)
    mask[0] = 255
    samples = rsclass.read_samples(write_raster("scene.tif", values), write_raster("mask.tif", mask), roi_nodata=255)
    assert samples.legend.ids == [1, 2, 3]


def test_ids_and_names_that_go_together_in_training(cli, stripes):
    scene = write_raster("scene.tif", stripes[0])
    classes = np.repeat(NAMES, 2).tolist()
    partly = stripe_rois("partly.gpkg", label=classes, class_id=["0", None, "20", None, "30", None])
    assert rsclass.read_samples(scene, partly, class_field="label").legend.ids == [0, 20, 30]
    whole = stripe_rois("whole.gpkg", label=classes, class_id=[0, 0, 20, 20, 30, 30])
    assert rsclass.read_samples(scene, whole, roi_nodata=0).legend.names == NAMES[1:]
    percent = stripe_rois("percent.gpkg", label=classes, cover=[10, 15, 80, 90, 0, 5])
    assert "label (such as bare), cover" in cli.fails("check", scene, "--rois", percent)
