"""Pairing a map's classes with a reference's: no guess in silence, and advice that works."""

import numpy as np
import pytest
from helpers import NAMES, planted, stripe_rois, write_raster
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from sampling import labelled
from sklearn.metrics.cluster import contingency_matrix

import rsclass
from rsclass.base.spelling import one_edit_apart

IDS = [1, 1, 2, 2, 3, 3]


def twice(*names):
    return np.repeat(names, 2).tolist()


@pytest.fixture
def named_map(stripes):
    """A right map of bare, forest and water, with no training pixel left out."""
    scene = write_raster("scene.tif", stripes[0])
    model = rsclass.MaximumLikelihood().fit(rsclass.read_samples(scene, stripe_rois("training.gpkg")))
    rsclass.classify(scene, model).write("map.tif")
    return ["assess", "map.tif", "--training", "none", "--reference"]


@pytest.mark.parametrize("ids", [{"class_id": IDS}, {}], ids=["with ids", "names only"])
def test_the_advice_for_other_names_works(cli, named_map, ids):
    reference = stripe_rois(label=twice("Boden", "Wald", "Wasser"), **ids)
    assert "--match id" in cli.fails(*named_map, reference)
    report = cli.json(*named_map, reference, "--match", "id")
    assert report["accuracy"]["overall"] == 1
    assert "Boden = bare, Wald = forest, Wasser = water" in report["notes"][-1]


def test_a_named_field_of_ids_matches_by_id(cli, named_map):
    reference = stripe_rois(label=twice("Boden", "Wald", "Wasser"), class_id=IDS)
    assert "--class-field" in cli.fails(*named_map, reference)
    found = cli.json(*named_map, reference, "--class-field", "class_id")["accuracy"]
    assert (found["overall"], found["class_fields"]) == (1, ["class_id"])


def test_match_chooses_where_names_and_ids_disagree(cli, named_map):
    reference = stripe_rois(label=twice(*NAMES), class_id=[1, 1, 3, 3, 2, 2])
    found = [cli.json(*named_map, reference, "--match", by)["accuracy"]["correct"] for by in ("name", "id")]
    assert found == [480, 160]
    assert "name or id" in cli.fails(*named_map, reference, "--match", "colour")
    assert "reference has none" in cli.fails(*named_map, stripe_rois("ids.gpkg", label=IDS), "--match", "name")


def test_an_unnamed_map_is_not_paired_with_sorted_names(cli, stripes):
    words = ["assess", write_raster("map.tif", stripes[1]), "--reference", stripe_rois()]
    assert "--match id if the map's ids mean 1 = bare, 2 = forest, 3 = water" in cli.fails(*words)
    assert "map has none" in cli.fails(*words, "--match", "name")
    assert cli.json(*words, "--match", "id")["accuracy"]["overall"] == 1
    fewer = stripe_rois("fewer.gpkg", label=twice("bare", "forest", "forest"))
    assert "--match id" in cli.fails("assess", "map.tif", "--reference", fewer)


def test_ids_with_nothing_in_common_are_refused(cli, stripes):
    words = ["assess", write_raster("map.tif", stripes[1] * 10), "--reference", stripe_rois(label=IDS)]
    assert "share no id" in cli.fails(*words)
    assert cli.json(*words, "--match", "id")["accuracy"]["overall"] == 0


@pytest.mark.parametrize("slip", ["forrest", "Forests", "forst", "froest", "forext"])
def test_a_misspelt_class_is_refused(cli, named_map, slip):
    reference = stripe_rois(label=twice("bare", slip, "water"), class_id=IDS)
    assert f"'{slip}' where the map has 'forest'" in cli.fails(*named_map, reference)
    found = [cli.json(*named_map, reference, "--match", by)["accuracy"]["correct"] for by in ("name", "id")]
    assert found == [320, 480]


def test_a_near_name_beside_the_exact_one_is_another_class(cli, named_map):
    reference = stripe_rois(label=["bare", "bare", "forest", "forests", "water", "water"])
    assert cli.json(*named_map, reference)["accuracy"]["correct"] == 400


def test_one_mistyped_label_of_a_sample_is_refused(cli, stripes, named_map):
    frame = labelled(rsclass.sample("map.tif", 30), np.array(NAMES, object)[stripes[1] - 1])
    frame.loc[0, "label"] += "."
    frame.to_file("points.gpkg")
    assert f"'{frame['label'][0]}' where the map has" in cli.fails(*named_map, "points.gpkg")
    assert cli.json(*named_map, "points.gpkg", "--match", "name")["accuracy"]["correct"] == 29


@given(st.text("ab", min_size=3, max_size=5), st.text("ab", min_size=3, max_size=5))
def test_one_edit_is_found_as_by_trying_every_edit(word, other):
    cuts = [(word[:i], word[i:]) for i in range(len(word) + 1)]
    edits = {head + letter + tail[skip:] for head, tail in cuts for letter in ("", "a", "b") for skip in (0, 1)}
    edits |= {head + tail[:2][::-1] + tail[2:] for head, tail in cuts}
    assert one_edit_apart(word, other) == (other in edits - {word})


def test_numbered_classes_are_no_slips():
    assert not one_edit_apart("crop 1", "crop 2")


def test_own_clusters_get_a_cross_table(cli, stripes):
    scene = write_raster("scene.tif", stripes[0])
    clusters = rsclass.cluster(scene, rsclass.KMeans(3)).write("c.tif")
    reference = write_raster("truth.tif", stripes[1])
    found = rsclass.assess("c.tif", reference)
    assert_array_equal(
        found["cross_table"]["counts"], contingency_matrix(clusters.to_numpy().ravel(), stripes[1].ravel())
    )
    assert "accuracy" not in found.data
    with pytest.raises(rsclass.InputError, match="no accuracy"):
        _ = found.overall
    assert "Cross-table" in found.to_html()
    assert rsclass.assess("c.tif", reference, match="id").overall == np.mean(clusters.to_numpy() == stripes[1])
    assert "Leave out --design" in cli.fails("assess", "c.tif", "--reference", reference, "--design", "random")
    assert rsclass.summarize(clusters, rsclass.assess(clusters, stripe_rois()))["cross_table"]["n"] == 480


def test_foreign_clusters_get_a_cross_table():
    truth = planted()[1]
    clusters = (7 - 2 * truth + np.arange(48)[:, None] % 2).astype("u1")
    class_map = write_raster("clusters.tif", clusters)
    reference = write_raster("truth.tif", truth)
    found = rsclass.assess(class_map, reference)
    assert_array_equal(found["cross_table"]["counts"], contingency_matrix(clusters.ravel(), truth.ravel()))
    assert rsclass.assess(class_map, stripe_rois())["cross_table"]["n"] == 480
    assert rsclass.assess(class_map, reference, match="id").overall == np.mean(clusters == truth)
    both = rsclass.assess(reference, reference, second=class_map)
    assert (both.overall, "cross_table" in both["second"], "mcnemar" in both.data) == (1, True, False)


def test_a_poor_map_is_not_taken_for_clusters():
    truth = planted()[1]
    noise = np.random.default_rng(0).integers(1, 6, truth.shape).astype("u1")
    assert rsclass.assess(write_raster("m.tif", noise), write_raster("r.tif", truth)).overall == np.mean(noise == truth)
