"""`compare` and `cross_validate` fit a clustering method as `cluster` does."""

from pathlib import Path

import numpy as np
import pytest
from helpers import OLINDA, TRAINING, box, write_raster, write_shapes
from numpy.testing import assert_array_equal

import rsclass


def assert_measured_as_clustered(samples, model):
    expected = rsclass.cross_validate(samples, rsclass.cluster(samples.scene, model).model)
    assert_array_equal(rsclass.cross_validate(samples, model).matrix, expected.matrix)
    [compared] = rsclass.compare(samples.scene, samples, [model])["methods"]
    assert compared["overall"] == expected.overall
    assert not model.fitted


@pytest.fixture
def ramp_samples():
    """A scene too large to be drawn whole, whose spread depends on a few bright pixels."""
    values = np.tile(np.arange(1, 1001, dtype="f4"), (1000, 1))
    values[500, ::250] = 1e5
    boxes = [box(col, row, 500, 1) for col in (0, 500) for row in (10, 20)]
    rois = write_shapes("rois.gpkg", boxes, **{"class": ["dark", "dark", "bright", "bright"]})
    return rsclass.read_samples(write_raster("ramp.tif", values), rois)


def test_the_start_of_envi_is_from_the_whole_scene(ramp_samples):
    assert_measured_as_clustered(ramp_samples, rsclass.KMeans(n_clusters=3, init="envi", max_iter=0))


def test_a_model_draws_its_pixels_by_its_own_seed(ramp_samples):
    assert_measured_as_clustered(ramp_samples, rsclass.KMeans(n_clusters=3, max_iter=0, seed=5))


@pytest.fixture
def centres(samples):
    means = [samples.X[samples.y == id].mean(axis=0) for id in samples.legend.ids]
    np.savetxt("centres.csv", means, delimiter=",")
    return Path("centres.csv")


def test_a_file_of_centres(samples, centres):
    assert_measured_as_clustered(samples, rsclass.KMeans(init=centres, max_iter=0))


def test_another_number_of_clusters_than_centres_is_refused(centres):
    with pytest.raises(rsclass.InputError, match="5 starting centres, but `n_clusters=` asks for 8"):
        rsclass.compare(OLINDA, TRAINING, [rsclass.KMeans(init=centres)], n_clusters=8)


def test_a_report_never_replaces_the_centres_or_the_losses(samples, centres):
    model = rsclass.KMeans(init=centres, max_iter=0)
    np.savetxt("loss.csv", 1 - np.eye(5), delimiter=",")
    reports = [
        (rsclass.cross_validate(samples, model), centres),
        (rsclass.compare(OLINDA, samples, [model]), centres),
        (rsclass.cross_validate(samples, loss="loss.csv"), "loss.csv"),
    ]
    for report, path in reports:
        with pytest.raises(rsclass.RsclassError, match="input"):
            report.write(path, overwrite=True)
