"""One check that a model fits a scene, whatever its method."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import rasterio
from helpers import LT05, OLINDA, TRANSFORM, box, planted, read, stripe_rois, write_raster, write_shapes
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import chi2

import rsclass
from rsclass.models import METHODS
from rsclass.models.envelope import TAIL, Envelope, _critical_square
from rsclass.models.reduction import Reduction


@pytest.fixture
def scene(stripes):
    return write_raster("scene.tif", stripes[0])


@pytest.mark.parametrize("method", METHODS)
def test_other_units_and_band_orders_are_refused(cli, scene, stripes, method):
    rsclass.save_model(METHODS[method]().fit(rsclass.read_samples(scene, stripe_rois())), "model.json")
    values = stripes[0]
    for other in (values.astype("u2") * 2, values[::-1], values / np.float32(255)):
        command = ["classify", write_raster("other.tif", other), "--model", "model.json", "-o", "map.tif"]
        message = cli.fails(*command, "--overwrite")
        assert "100% of other.tif is unlike every class" in message
        assert "other units or another band order" in message
        cli(*command, "--same-units", "--overwrite")
    next_day = write_raster("next.tif", planted(seed=1)[0].astype("f4"))
    assert rsclass.classify(next_day, "model.json").counts[:-2].sum() == 48 * 60


@pytest.fixture
def mostly_unknown(stripes):
    """A scene whose lower three quarters are a cover that has no class, with a model of its top."""
    values = stripes[0].copy()
    values[:, 12:] = np.random.default_rng(0).integers(200, 250, (6, 36, 60))
    scene = write_raster("scene.tif", values)
    rois = write_shapes("rois.gpkg", [box(20 * k + 2, 1, 15, 10) for k in range(3)], code=[1, 2, 3])
    samples = rsclass.read_samples(scene, rois)
    rsclass.save_model(rsclass.MaximumLikelihood().fit(samples), "model.json")
    return values, samples


def test_the_training_scene_and_its_parts_are_never_refused(mostly_unknown):
    values, samples = mostly_unknown
    live = rsclass.MaximumLikelihood().fit(samples)
    from_arrays = rsclass.MaximumLikelihood().fit(samples.X, samples.y)
    assert rsclass.classify("scene.tif", from_arrays, window=(0, 20, 9, 9)).counts[:3].sum() == 81

    @given(st.integers(0, 50), st.integers(0, 38), st.integers(1, 10))
    @settings(max_examples=15)
    def run(col, row, side):
        part = values[:, row : row + side, col : col + side].astype("f4")
        cut = write_raster("cut.tif", part, transform=TRANSFORM @ rasterio.Affine.translation(col, row))
        for model in (live, "model.json"):
            assert rsclass.classify(cut, model).counts[:3].sum() == side**2
            assert rsclass.classify("scene.tif", model, window=(col, row, side, side)).counts[:3].sum() == side**2

    run()


def test_another_image_of_the_same_place_is_judged(mostly_unknown):
    with pytest.raises(rsclass.InputError, match=r"7\d% of later.tif is unlike"):
        rsclass.classify(write_raster("later.tif", mostly_unknown[0] + 1), "model.json")


def test_in_a_batch_it_is_one_failure(cli, model):
    rsclass.save_model(model, "model.json")
    write_raster("doubled.tif", read(OLINDA).astype("u2") * 2)
    shutil.copy(OLINDA, "same.tif")
    done = cli("classify", "doubled.tif", "same.tif", "--model", "model.json", "-o", "maps/", "--json", status=1)
    assert [scene["status"] for scene in json.loads(done.stdout)["scenes"]] == ["failed", "written"]


@pytest.mark.parametrize("bands", [1, 2, 6, 10])
def test_the_envelope_holds_a_gaussian_but_for_its_tail(bands):
    assert _critical_square(bands) == pytest.approx(chi2.isf(TAIL, bands), rel=0.04)
    random = np.random.default_rng(bands)
    mixing = random.normal(size=(bands, bands)) + 2 * np.eye(bands)
    training, fresh = mixing @ random.normal(size=(2, bands, 100_000))
    envelope = Envelope.around(training, np.zeros(100_000, int), Reduction())
    assert envelope.unlike(fresh).mean() == pytest.approx(TAIL, abs=0.0005)


def test_a_cloudy_product_without_its_qa_band_is_refused(cli):
    folder = shutil.copytree(LT05, "product", ignore=shutil.ignore_patterns("*QA*"))
    mtl = next(Path(folder).glob("*MTL.txt"))
    lines = [line for line in mtl.read_text().splitlines() if "CLOUD_COVER " not in line]
    mtl.write_text("\n".join([*lines[:2], "CLOUD_COVER = 35.00", *lines[2:]]))
    assert "35% cloud, by its metadata, but lacks the QA band" in cli.fails("cluster", folder, "-o", "map.tif")
    cli("cluster", folder, "-o", "map.tif", "--keep-clouds")


@pytest.mark.parametrize("method", ["maxlik", "kmeans"])
def test_a_reduction_hides_no_misfit(samples, method):
    model = METHODS[method](reduce="pca:1").fit(samples)
    for other in (read(OLINDA)[::-1], read(OLINDA).astype("u2") * 2):
        with pytest.raises(rsclass.InputError, match="unlike every class"):
            rsclass.classify(write_raster("other.tif", other), model)


def test_a_scene_that_is_valid_only_near_the_plots_is_known_without_listing_its_pixels(mostly_unknown):
    values = mostly_unknown[0].copy()
    values[:, 3:40] = 0
    rois = write_shapes("top.gpkg", [box(20 * k + 2, 0, 15, 3) for k in range(3)], code=[1, 2, 3])
    samples = rsclass.read_samples(write_raster("sparse.tif", values), rois)
    rsclass.save_model(rsclass.MaximumLikelihood().fit(samples), "sparse.json")
    assert not len(rsclass.load_model("sparse.json").origin_.rows)
    assert not any("unlike" in note for note in rsclass.classify("sparse.tif", "sparse.json").notes)
    with pytest.raises(rsclass.InputError, match="unlike every class"):
        rsclass.classify(write_raster("later.tif", values + (values > 0)), "sparse.json")
