"""An option is applied or refused, never ignored."""

from pathlib import Path

import numpy as np
import pytest
from helpers import OLINDA, TRAINING, box, write_raster, write_shapes
from numpy.testing import assert_array_equal

import rsclass


@pytest.mark.parametrize(
    "call",
    [
        lambda class_map: rsclass.filter_map(class_map, majority=3, wrokers=1),
        lambda class_map: rsclass.open_map(class_map, wrokers=1),
        lambda class_map: rsclass.vectorize(class_map, "p.gpkg", wrokers=1),
        lambda class_map: rsclass.sample(class_map, wrokers=1),
        lambda class_map: rsclass.assess(class_map, TRAINING, wrokers=1),
        lambda class_map: rsclass.cluster(class_map.scene, wrokers=1),
        lambda class_map: rsclass.compare(class_map.scene, rsclass.read_samples(OLINDA, TRAINING), wrokers=1),
    ],
)
def test_a_mistyped_keyword(olinda_map, call):
    with pytest.raises(TypeError, match="wrokers"):
        call(olinda_map)


def test_run_options_reach_a_map_that_is_already_open(olinda_map):
    totals = set()
    filtered = rsclass.filter_map(olinda_map, majority=3, tile_size=176, progress=lambda *step: totals.add(step[2]))
    filtered.to_numpy()
    assert totals == {4}


def test_samples_of_other_bands_are_read_again(samples):
    from_samples = rsclass.cluster(OLINDA, bands="4,5,7", rois=samples)
    from_file = rsclass.cluster(OLINDA, bands="4,5,7", rois=TRAINING)
    assert from_samples.legend == from_file.legend
    half = samples.subset(np.arange(len(samples)) % 2 == 0)
    assert_array_equal(rsclass.read_samples(OLINDA, half, bands="4,5,7").X, half.X[:, 3:])
    with pytest.raises(rsclass.InputError, match="another grid"):
        rsclass.compare(OLINDA, samples, window=(0, 0, 200, 200))
    with pytest.raises(rsclass.InputError, match="already have their classes"):
        rsclass.read_samples(OLINDA, samples, class_field="class")


def test_compare_applies_its_settings_to_model_objects(samples):
    def overall(*methods, **settings):
        return rsclass.compare(OLINDA, samples, methods, **settings)["methods"][0]["overall"]

    assert overall(rsclass.Mahalanobis(), reduce="pca:1") == overall("mahalanobis", reduce="pca:1")
    assert overall(rsclass.Mahalanobis(), reduce="pca:1") < overall(rsclass.Mahalanobis())
    assert overall(rsclass.KMeans(), n_clusters=2) == overall("kmeans", n_clusters=2)
    with pytest.raises(rsclass.InputError, match="reduction of its own"):
        overall(rsclass.Mahalanobis(reduce="pca:2"), reduce="pca:1")
    with pytest.raises(rsclass.InputError, match="for clustering methods"):
        overall("maxlik", n_clusters=4)


def test_settings_that_a_start_overrides(cli):
    Path("centres.csv").write_text("1,1,1,1,1,1\n99,99,99,99,99,99\n")
    command = ["cluster", OLINDA, "-o", "map.tif"]
    for count in (5, 8):
        assert "2 starting centres, but --clusters asks" in cli.fails(*command, "--init", "centres.csv", "-k", count)
    assert "--starts goes with" in cli.fails(*command, "--init", "envi", "--starts", 5)
    assert "none are given" in cli(*command, "--class-field", "class", status=2).stderr


def test_check_asks_for_more_rois_where_one_is_unlike_every_class():
    random = np.random.default_rng(0)
    values = random.normal(100, 30, (3, 40, 60))  # a broad class, which takes whatever no other claims
    values[:, :, :30] = random.normal(20, 0.5, (3, 40, 30))
    values[:, 30:, :30] += 8
    boxes = [box(col, row, 20, 8) for col in (2, 35) for row in (1, 11, 31)]
    rois = write_shapes("rois.gpkg", boxes, label=["water"] * 3 + ["urban"] * 3)
    (finding,) = rsclass.check(write_raster("scene.tif", values), rois)["findings"]
    assert finding["text"].startswith("polygon 3 (water) is unlike every class")
    assert "More water ROIs" in finding["text"]
