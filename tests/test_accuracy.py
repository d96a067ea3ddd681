"""Assessment, cross-validation, sampling and estimates."""

import csv
import re
from dataclasses import replace
from pathlib import Path

import geopandas
import numpy as np
import pyproj
import pytest
import rasterio
from affine import Affine
from helpers import (
    MASK,
    OLINDA,
    TRAINING,
    TRANSFORM,
    VALIDATION,
    box,
    oracle_costs,
    pairs_as_rasters,
    planted,
    point,
    read,
    stripe_boxes,
    stripe_rois,
    write_raster,
    write_shapes,
)
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sampling import labelled
from scipy import ndimage
from sklearn import metrics

import rsclass
from rsclass.accuracy.allocation import RULES, allocate
from rsclass.assessment.held_out import Folds


@given(st.integers(0, 999), st.integers(2, 7))
def test_figures_equal_scikit_learn(seed, classes):
    random = np.random.default_rng(seed)
    truth = random.integers(1, classes + 1, (20, 30)).astype("u1")
    mapped = np.where(random.random(truth.shape) < 0.4, random.integers(1, classes + 2, truth.shape), truth).astype(
        "u1"
    )
    found = rsclass.assess(write_raster("m.tif", mapped), write_raster("r.tif", truth), tile_size=16)
    y, p = truth.ravel(), mapped.ravel()
    assert_array_equal(found.matrix, metrics.confusion_matrix(y, p).T)
    assert found.kappa == pytest.approx(metrics.cohen_kappa_score(y, p))
    ours = [
        [np.nan if c[key] is None else c[key] for c in found["accuracy"]["classes"]]
        for key in ("users", "producers", "f1")
    ]
    assert_allclose(ours, metrics.precision_recall_fscore_support(y, p, average=None, zero_division=np.nan)[:3])


def test_a_class_that_the_reference_lacks_counts_as_error():
    assert rsclass.assess(*pairs_as_rasters([[50, 0], [50, 0]])).overall == 0.5


def test_names_match_before_ids_and_survive_without_the_sidecar(olinda_map):
    expected = rsclass.assess(olinda_map, VALIDATION)
    olinda_map.write("map.tif")
    Path("map.tif.aux.xml").unlink()
    frame = geopandas.read_file(VALIDATION)
    frame["class"], frame["class_id"] = " " + frame["class"].str.upper(), 9 - frame["class_id"]
    assert_array_equal(rsclass.assess("map.tif", frame).matrix, expected.matrix)


def test_unclassified_nodata_and_repeated_points(stripes):
    values, scene = stripes[0], write_raster("a.tif", stripes[0])
    model = rsclass.MaximumLikelihood().fit(rsclass.read_samples(scene, stripe_rois()))
    values[:, 20, 1], values[:, 20, 2] = 0, 250
    made = rsclass.classify(write_raster("b.tif", values), model, reject_alpha=1e-9)
    places = [point(col, 20) for col in (1, 2, 3, 3, 3, -9)] + [point(5, 5)]
    found = rsclass.assess(made, write_shapes("p.gpkg", places, label=["bare"] * 4 + ["water"] + ["bare"] * 2))[
        "accuracy"
    ]
    assert (found["n"], found["overall"], found["unclassified"]) == (4, 0.5, 1)
    assert found["excluded"] == {"nodata": 1, "training": 1, "overlap": 0, "off_map": 1, "unlabelled": 0}
    assert found["classes"][-1]["name"] == "Unclassified"


def test_training_pixels_are_never_tested(cli):
    cli("train", OLINDA, "--rois", TRAINING, "-o", "model.json")
    cli("classify", OLINDA, "--model", "model.json", "-o", "map.tif", "--cog", "--window", "0,0,349,350")
    Path("map.tif.aux.xml").unlink()
    found = cli.json("assess", "map.tif", "--reference", TRAINING, "--reference", VALIDATION)["accuracy"]
    assert found["excluded"]["training"] == np.count_nonzero(read(MASK)[:350])
    assert found["matrix"] == cli.json("assess", "map.tif", "--reference", VALIDATION)["accuracy"]["matrix"]
    assert "all trained the model" in cli.fails("assess", "map.tif", "--reference", MASK)


def test_the_same_places_on_another_date_are_tested_only_on_request(stripes):
    model = rsclass.Mahalanobis().fit(rsclass.read_samples(write_raster("a.tif", stripes[0]), stripe_rois()))
    later = rsclass.classify(write_raster("b.tif", planted(seed=1)[0]), model)
    with pytest.raises(rsclass.InputError, match="training='none'"):
        rsclass.assess(later, "rois.gpkg")
    labels = rsclass.read_reference(later, "rois.gpkg", training="none")
    found = rsclass.assess(later, labels, training="none")["accuracy"]
    assert (found["n"], found["training_record"], found["training_left_out"]) == (480, "ignored", False)


def test_zero_in_a_foreign_map(stripes):
    class_map = write_raster("map.tif", stripes[1] - 1)
    assert rsclass.assess(class_map, stripe_rois(label=[0, 0, 1, 1, 2, 2]))["accuracy"]["correct"] == 480
    without_zero = stripe_rois("b.gpkg", label=[1, 1, 1, 1, 2, 2])
    as_class = rsclass.assess(class_map, without_zero)
    assert (as_class["accuracy"]["n"], as_class["accuracy"]["correct"]) == (480, 320)
    assert "nodata=0" in as_class["notes"][-1]
    as_fill = rsclass.assess(class_map, without_zero, nodata=0)["accuracy"]
    assert (as_fill["excluded"]["nodata"], as_fill["overall"]) == (160, 1)


def test_a_map_of_zeros_and_ones_is_sampled_assessed_and_filtered_whole():
    random = np.random.default_rng(0)
    truth = np.zeros((100, 100), "u1")
    truth[:, 85:] = 1
    mapped = np.where(random.random(truth.shape) < 0.09, 1 - truth, truth)
    class_map = write_raster("map.tif", mapped)
    drawn = rsclass.sample(class_map, 2000)
    assert {s["id"]: s["pixels"] for s in drawn["sample"]["strata"]} == dict(enumerate(np.bincount(mapped.ravel())))
    low, high = rsclass.assess(class_map, labelled(drawn, truth)).estimates["overall"]["interval"]
    assert low < np.mean(mapped == truth) < high < low + 0.03
    majority = ndimage.uniform_filter(mapped.astype(float), 3) > 0.5
    assert_array_equal(rsclass.filter_map(class_map, majority=3).to_numpy()[1:-1, 1:-1], majority[1:-1, 1:-1])


def test_cross_validation_holds_out_whole_rois(samples):
    folds, predicted = Folds.of(samples).of_pixel, np.zeros(len(samples), int)
    assert all(len(set(folds[samples.roi == roi])) == 1 for roi in set(samples.roi))
    for fold in range(5):
        held = folds == fold
        predicted[held] = oracle_costs("maxlik", samples.X[~held], samples.y[~held], samples.X[held]).argmin(axis=1) + 1
    assert_array_equal(rsclass.cross_validate(samples).matrix, metrics.confusion_matrix(predicted, samples.y))
    assert (
        rsclass.cross_validate(samples, rsclass.NearestNeighbors(n_neighbors=1)).overall < 0.99
    )  # 1 on its own pixels


def test_cross_validation_refits_the_reduction_and_applies_the_rule(samples):
    folds, right = Folds.of(samples).of_pixel, 0
    for fold in range(5):
        model, held = rsclass.Mahalanobis(reduce="pca:2").fit(samples.subset(folds != fold)), folds == fold
        labels = rsclass.classify(OLINDA, model, context=True, min_posterior=0.7).to_numpy()
        right += np.sum(labels[samples.rows[held], samples.cols[held]] == samples.y[held])
    assert rsclass.cross_validate(samples, model, context=True, min_posterior=0.7)["accuracy"]["correct"] == right


def test_a_single_roi_is_split_into_blocks(cli, stripes):
    rois = write_shapes("r.gpkg", [*stripe_boxes()[:3], point(50, 9)], label=["bare", "bare", "forest", "water"])
    result = cli("classify", write_raster("s.tif", stripes[0]), "--rois", rois, "-o", "m.tif")
    assert "cross-validation" in result.stdout
    assert "split into spatial blocks, which flatters them: forest." in result.stdout
    assert "water has one pixel" in result.stderr


def test_mcnemar_of_two_maps(cli):
    truth, first, second = np.ones((3, 1, 100), "u1")
    first[0, :30], second[0, 25:40] = 2, 2
    report = cli.json(
        "assess",
        write_raster("a.tif", first),
        write_raster("b.tif", second),
        "--reference",
        write_raster("r.tif", truth),
    )
    assert [report["mcnemar"][key] for key in ("both_right", "only_first", "only_second", "both_wrong")] == [
        60,
        10,
        25,
        5,
    ]
    assert (report["accuracy"]["overall"], report["second"]["accuracy"]["overall"]) == (0.7, 0.85)
    assert "b.tif is right more often" in cli("assess", "a.tif", "b.tif", "--reference", "r.tif").stdout


@pytest.mark.parametrize(
    ("crs", "transform"),
    [
        ("EPSG:4326", Affine(0.5, 0, 170, 0, -0.5, 70)),
        ("EPSG:3857", Affine(900, 0, 0, 0, -900, 8e6)),
        ("EPSG:2263", Affine(100, 0, 1e6, 0, -100, 2e5)),
        ("EPSG:3413", Affine(500, 0, -9e3, 0, -500, 9e3)),
    ],
)
def test_areas_are_true_in_any_crs(crs, transform):
    values = np.repeat(np.array([1, 2], "u1"), 800).reshape(40, 40)
    class_map = write_raster("map.tif", values, crs=crs, transform=transform)
    halves = (
        geopandas.GeoSeries([box(0, row, 40, 20, transform) for row in (0, 20)], crs=crs)
        .segmentize(transform.a / 4)
        .to_crs(4326)
    )
    expected = [abs(pyproj.Geod(ellps="WGS84").geometry_area_perimeter(half)[0]) / 1e4 for half in halves]
    assert_allclose(rsclass.open_map(class_map).areas()[:2], expected, 1e-4)
    rsclass.vectorize(class_map, "v.gpkg")
    assert_allclose(geopandas.read_file("v.gpkg").sort_values("class")["area_ha"], expected, 1e-4)
    found = rsclass.assess(class_map, labelled(rsclass.sample(class_map, 20), values)).estimates
    assert_allclose([c["area_ha"]["value"] for c in found["classes"]], expected, 1e-4)


@given(st.lists(st.integers(1, 5000), min_size=1, max_size=9), st.sampled_from(RULES), st.floats(0, 1))
def test_allocation(pixels, rule, part):
    pixels = np.array(pixels)
    least = np.minimum(pixels, 2)
    n = round(least.sum() + part * (pixels - least).sum())
    counts = allocate(n, pixels, rule)
    assert counts.sum() == n
    assert np.all((least <= counts) & (counts <= pixels))


def test_allocation_rules():
    pixels = np.array([9000, 900, 100])
    assert [allocate(300, pixels, rule).tolist() for rule in RULES] == [[200, 50, 50], [270, 27, 3], [100, 100, 100]]


@pytest.mark.parametrize(
    ("words", "named"),
    [
        ("--expected-accuracy 0.9", "--expected-accuracy"),
        ("--design random --allocation equal", "--allocation"),
        ("--design random --min-per-class 20", "--min-per-class"),
        ("--allocation proportional --min-per-class 20", "--min-per-class"),
    ],
)
def test_sample_refuses_an_option_with_no_effect(cli, stripes, words, named):
    assert named in cli.fails("sample", write_raster("map.tif", stripes[1]), "-o", "p.csv", *words.split())


@pytest.mark.parametrize("option", [{"class_field": "a"}, {"roi_crs": 4326}, {"roi_nodata": 0}, {"encoding": "gbk"}])
def test_a_reference_that_is_already_read_takes_no_reading_option(stripes, option):
    class_map = rsclass.open_map(write_raster("map.tif", stripes[1]))
    labels = rsclass.read_reference(class_map, stripe_rois(label=[1, 1, 2, 2, 3, 3]))
    for function in (rsclass.assess, rsclass.read_reference):
        with pytest.raises(rsclass.InputError, match=f"already read. Give `{next(iter(option))}"):
            function(class_map, labels, **option)


def test_a_reference_read_for_another_grid_and_unknown_keywords_are_refused(stripes):
    class_map = rsclass.open_map(write_raster("map.tif", stripes[1]))
    rois = stripe_rois(label=[1, 1, 2, 2, 3, 3])
    shifted = write_raster("shifted.tif", stripes[1], transform=TRANSFORM @ Affine.translation(9, 0))
    with pytest.raises(rsclass.InputError, match="another grid"):
        rsclass.assess(shifted, rsclass.read_reference(class_map, rois))
    for function, argument in ((rsclass.assess, rois), (rsclass.read_reference, rois), (rsclass.sample, 30)):
        with pytest.raises(TypeError, match="wrokers"):
            function(class_map, argument, wrokers=1)


def test_every_form_of_a_report_names_the_class_fields(stripes):
    found = rsclass.assess(write_raster("map.tif", stripes[1]), stripe_rois(ground_truth=[1, 1, 2, 2, 3, 3]))
    assert found["accuracy"]["class_fields"] == ["ground_truth"]
    for form in (str(found), found.to_csv(), found._repr_html_()):
        assert "ground_truth" in form


def test_a_stratum_without_errors_has_mid_p_limits(stripes):
    class_map = write_raster("map.tif", stripes[1])
    found = rsclass.assess(class_map, labelled(rsclass.sample(class_map, 150), stripes[1]))
    assert found.estimates["classes"][0]["users"]["interval"] == pytest.approx([0.05 ** (1 / 50), 1])
    assert re.search(r"User's accuracy +1 +100.00% +0.00% +94.18% +100.00%", str(found))
    assert "Publish these figures" in str(found)


def test_unclassified_has_no_interval(stripes):
    model = rsclass.MaximumLikelihood().fit(stripes[0].reshape(6, -1).T, stripes[1].ravel())
    class_map = rsclass.classify(write_raster("s.tif", stripes[0]), model, reject_alpha=0.2)
    found = rsclass.assess(class_map, labelled(rsclass.sample(class_map, 200), stripes[1])).estimates
    assert found["classes"][-1]["name"] == "Unclassified"
    assert found["classes"][-1]["area_ha"]["interval"] == [None, None]
    assert found["overall"]["interval"][1] <= 1 - class_map.counts[-2] / stripes[1].size + 1e-12


def test_drawn_polygons_are_never_called_fit_to_publish(stripes):
    class_map = write_raster("map.tif", stripes[1])
    found = rsclass.assess(class_map, stripe_rois(label=[1, 1, 2, 2, 3, 3]), design="stratified")
    assert (found.estimates["n"], "Publish" in str(found)) == (480, False)


@pytest.mark.parametrize("design", ["stratified", "random"])
def test_sample_is_seeded_shuffled_and_independent_of_tiling(olinda_map, design):
    path, values = olinda_map.write("map.tif").files[0], olinda_map.to_numpy()
    a, b, c = (
        rsclass.sample(path, 400, design=design, **options)
        for options in ({}, {"tile_size": 48, "workers": 3}, {"seed": 1})
    )
    assert_array_equal([a.rows, a.cols], [b.rows, b.cols])
    assert len(set(zip(a.rows, a.cols))) == 400 > np.sum(a.rows == c.rows) * 10
    assert np.count_nonzero(np.diff(values[a.rows, a.cols])) > 200
    if design == "stratified":
        assert np.bincount(values[a.rows, a.cols])[1:].tolist() == [s["points"] for s in a["sample"]["strata"]]


@pytest.mark.parametrize("design", ["stratified", "random"])
def test_intervals_cover_the_truth(olinda_map, design):
    mapped, random = olinda_map.to_numpy()[:120], np.random.default_rng(0)
    truth = np.where(
        random.random(mapped.shape) < np.array([0, 0.05, 0.15, 0.4, 0.2, 0.3])[mapped],
        random.integers(1, 6, mapped.shape),
        mapped,
    )
    class_map, covered = rsclass.open_map(write_raster("map.tif", mapped)), []
    for seed in range(200):
        found = rsclass.assess(
            class_map, labelled(rsclass.sample(class_map, 500, design=design, seed=seed), truth)
        ).estimates
        pairs = [
            (found["overall"], np.mean(truth == mapped)),
            *((c["area_ha"], 0.09 * np.sum(truth == c["id"])) for c in found["classes"]),
        ]
        covered.append([figure["interval"][0] <= value <= figure["interval"][1] for figure, value in pairs])
    assert_allclose(np.mean(covered, axis=0), 0.95, atol=0.045)
    assert np.mean(covered) == pytest.approx(0.95, abs=0.02)


@pytest.mark.parametrize("suffix", [".gpkg", ".geojson", ".csv"])
def test_the_design_survives_editing(cli, samples, suffix):
    mapped = rsclass.classify(OLINDA, rsclass.MaximumLikelihood().fit(samples.X, samples.y))
    mapped.with_provenance(replace(mapped.provenance, legend=samples.legend)).write("map.tif")
    truth, drawn = (
        rsclass.classify(OLINDA, rsclass.Mahalanobis().fit(samples)).to_numpy(),
        rsclass.sample("map.tif", 100),
    )
    cli("sample", "map.tif", "--n", 100, "-o", f"points{suffix}")
    assert "is empty" in cli.fails("assess", "map.tif", "--reference", f"points{suffix}")
    ids = truth[drawn.rows, drawn.cols]
    typed = [None] * 4 + [samples.legend.names[id - 1].title() if n % 3 else str(id) for n, id in enumerate(ids[4:])]
    if suffix == ".csv":
        with open("points.csv", encoding="utf-8-sig") as file:
            header, *rows = csv.reader(file)
        rows = sorted(
            [row[0], label or "", *(cell.replace(".", ",") for cell in row[2:])] for row, label in zip(rows, typed)
        )
        Path("edited.csv").write_text("\n".join(map(";".join, [header, *rows])))
    else:
        geopandas.read_file(f"points{suffix}").assign(label=typed)[::-1].to_crs(3857).to_file(f"edited{suffix}")
    report = cli.json("assess", "map.tif", "--reference", f"edited{suffix}")
    expected = rsclass.assess(
        "map.tif", labelled(drawn, truth)[4:].drop(columns="design"), design="stratified"
    ).estimates
    assert (report["accuracy"]["excluded"]["unlabelled"], report["estimates"]["n"]) == (4, 96)
    assert report["estimates"]["overall"]["value"] == pytest.approx(expected["overall"]["value"])
    assert_allclose(
        [c["area_ha"]["se"] for c in report["estimates"]["classes"]], [c["area_ha"]["se"] for c in expected["classes"]]
    )


def test_a_stratum_without_labels_gives_no_estimates(stripes):
    class_map = write_raster("map.tif", stripes[1])
    frame = labelled(rsclass.sample(class_map, 30), stripes[1])
    for edited in (frame[frame["label"] != 2], frame.assign(label=frame["label"].where(frame["label"] != 2))):
        found = rsclass.assess(class_map, edited)
        assert found.estimates is None
        assert "no labelled point lies in stratum" in found["notes"][-1]


def test_estimates_for_part_of_the_sampled_area(stripes):
    frame = labelled(rsclass.sample(write_raster("map.tif", stripes[1]), 2880), stripes[1])
    found = rsclass.assess(write_raster("top.tif", stripes[1][:12]), frame).estimates
    assert_allclose([c["area_ha"]["value"] for c in found["classes"]], 12 * 20 * 0.09)


def test_check_ranks_a_relabelled_polygon_first(cli):
    frame = geopandas.read_file(TRAINING).drop(columns=["class_id", "color"])
    assert sum(f["kind"] == "mislabelled" for f in rsclass.check(OLINDA, frame)["findings"]) <= 3
    number = frame.index[frame["class"] == "water"][0]
    frame.loc[number, "class"] = "forest"
    frame.to_file("r.gpkg")
    assert (
        f"1. polygon {number + 1} (forest) looks like water: 100% of its pixels."
        in cli("check", OLINDA, "--rois", "r.gpkg").stdout
    )


def test_check_names_lost_rois(stripes):
    rois = write_shapes("r.gpkg", [*stripe_boxes(), box(4, 4, 2, 2), box(99, 99, 2, 2)], label=[1, 1, 2, 2, 3, 3, 2, 4])
    found = {f["kind"]: f["text"] for f in rsclass.check(write_raster("s.tif", stripes[0]), rois)["findings"]}
    assert found.keys() == {"empty class", "off scene", "overlap"}
    assert "polygon 8 (4)" in found["off scene"]
    assert "polygon 1 (1) with 4 pixels, polygon 7 (2) with 4 pixels" in found["overlap"]


def test_compare_uses_the_folds_of_classify(cli, samples):
    found = {row["method"]: row for row in cli.json("compare", OLINDA, "--rois", TRAINING)["methods"]}
    assert found.keys() == rsclass.models.METHODS.keys()
    for method in ("maxlik", "knn", rsclass.KMeans(10)):
        assert found[getattr(method, "method", method)]["overall"] == rsclass.cross_validate(samples, method).overall
    assert found["maxlik"]["spread"] == pytest.approx(np.std(found["maxlik"]["folds"], ddof=1))


def test_many_points_and_polygons_are_read():
    random = np.random.default_rng(0)
    values = random.integers(1, 4, (1500, 1500)).astype("u1")
    class_map, (rows, cols) = write_raster("m.tif", values), random.integers(0, 1500, (2, 100_000))
    with rasterio.open(class_map) as source:
        shapes = geopandas.points_from_xy(*source.xy(rows, cols))
    found = rsclass.assess(
        class_map, geopandas.GeoDataFrame({"label": values[rows, cols]}, geometry=shapes, crs=source.crs)
    )
    assert (found["accuracy"]["n"], found.overall) == (100_000, 1)
    boxes = [box(15 * (n % 100), 15 * (n // 100), 3, 3) for n in range(10_000)]
    assert len(rsclass.read_samples(class_map, write_shapes("r.gpkg", boxes, label=np.arange(10_000) % 2))) == 90_000
