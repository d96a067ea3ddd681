"""How right the maps are, on held-out regions of real labelled scenes, with default settings for all.

Olinda is bundled and Indian Pines comes with tensorly. RSCLASS_REAL_DATA adds the scenes listed below.
"""

import logging
import os
import shutil
import subprocess
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import rasterio
from make_scene import SAMPLE, TRAINING, VALIDATION
from programs import grass

import rsclass
from rsclass.assessment.held_out import Folds
from rsclass.rois.options import RoiOptions
from rsclass.samples.gathering import gather
from rsclass.samples.reading import read_labels
from rsclass.samples.thinning import PixelLimit

REAL = {
    "Amazon": ("tm_amazon_1988", "tm_amazon_1988/trainPolygons.shp", None),
    "Chiapas": ("etm_chiapas/LE70220491999322EDC01_stack.gtif", "etm_chiapas/training_data.shp", None),
    "Gewata": ("etm_gewata/gewata_b123457.tif", "etm_gewata/trainingPoly.csv", None),
    "Gewata map": ("etm_gewata/gewata_b123457.tif", "etm_gewata/lulcGewata.tif", (500, 300, 500, 500)),
    "Aberystwyth": ("sentinel2_aber/sen2_20210527_aber_subset.tif", "sentinel2_aber/cls_poly_smpls.gpkg", None),
}
BASE = "Maximum likelihood"


def _write(path, values, profile=None):
    place = profile or {"crs": "EPSG:32616", "transform": rasterio.Affine(20, 0, 500_000, 0, -20, 4_480_000)}
    count, height, width = values.shape
    with rasterio.open(path, "w", "GTiff", width, height, count, dtype=values.dtype, nodata=0, **place) as out:
        out.write(values)
    return path


def _scenes(data):
    yield "Olinda", SAMPLE, [TRAINING, VALIDATION], None
    if root := os.environ.get("RSCLASS_REAL_DATA"):
        yield from ((name, Path(root, scene), Path(root, rois), window) for name, (scene, rois, window) in REAL.items())
    if tensorly := find_spec("tensorly"):
        folder = Path(tensorly.origin).parent / "datasets/data"
        scene = _write(data / "pines.tif", np.load(folder / "Indian_pines_corrected.npy").transpose(2, 0, 1))
        yield (
            "Indian Pines",
            scene,
            _write(data / "pines_truth.tif", np.load(folder / "Indian_pines_gt.npy")[None]),
            None,
        )


def _smap(training, data):
    """GRASS's map, or None where it makes none in two minutes."""
    grid, stack, output = training.scene.grid, data / "stack.tif", data / "smap.tif"
    rsclass.stack(training.scene, stack, overwrite=True)
    mask = np.zeros((1, *grid.shape), np.uint8)
    mask[0, training.rows, training.cols] = training.y
    mask = _write(data / "fold.tif", mask, {"crs": grid.crs, "transform": grid.transform})
    try:
        subprocess.run(["timeout", "120", *grass("context", stack, mask, output)], check=True, capture_output=True)
    except subprocess.SubprocessError:
        return None
    with rasterio.open(output) as result:
        return result.read(1)


def _ours(model, majority=None, **options):
    def make(training, data):
        class_map = rsclass.classify(training.scene, model.fit(training), **options)
        return (rsclass.filter_map(class_map, majority=majority) if majority else class_map).to_numpy()

    return make


def _score(make, samples, folds, data):
    predicted = np.zeros(len(samples), int)
    for fold in np.unique(folds):
        held = folds == fold
        if (labels := make(samples.subset(~held), data)) is None:
            return None
        predicted[held] = labels[samples.rows[held], samples.cols[held]]
    right = predicted == samples.y
    return right.mean(), (np.bincount(samples.index, right) / samples.counts).mean()


def table(data):
    logging.getLogger("rsclass").setLevel(logging.ERROR)
    methods = {
        BASE: _ours(rsclass.MaximumLikelihood()),
        "Mixture": _ours(rsclass.GaussianMixture()),
        "Mixture, context": _ours(rsclass.GaussianMixture(), context=True),
        "Random forest, 5 × 5 majority": _ours(rsclass.RandomForest(), majority=5),
        **({"GRASS `i.smap`": _smap} if shutil.which("grass") else {}),
    }
    results = []
    for name, source, rois, window in _scenes(data):
        scene = rsclass.open_scene(source, window=window)
        samples = gather(scene, read_labels(rois, scene.grid, scene.runner, RoiOptions()), PixelLimit.of("all", 1))
        samples = samples.subset(np.ones(len(samples), bool))  # without classes that lie off the scene
        folds = Folds.of(samples).of_pixel
        if window:  # a wall-to-wall map has no separate regions, so hold out blocks of 100 pixels
            folds = (2 * (samples.rows // 100) + samples.cols // 100) % 5
        results.append({method: _score(make, samples, folds, data) for method, make in methods.items()})
        yield {"Scene": name} | {
            m: f"{100 * s[0]:.1f} / {100 * s[1]:.1f}" if s else "no map" for m, s in results[-1].items()
        }
    for title, chosen in (
        ("all scenes", results),
        ("scenes that every method maps", [r for r in results if all(r.values())]),
    ):
        means = {m: np.mean([r[m] for r in chosen], axis=0) for m in methods if all(r[m] for r in chosen)}
        yield {"Scene": f"Mean of {title}"} | {
            m: "{:.1f} / {:.1f}".format(*100 * means[m]) if m in means else "" for m in methods
        }
        errors = {m: (1 - mean[0]) / (1 - means[BASE][0]) - 1 for m, mean in means.items()}
        yield {"Scene": "Its errors, against maximum likelihood"} | {
            m: f"{errors[m]:+.0%}" if m in errors else "" for m in methods
        }
        if all(all(r.values()) for r in results):
            break
