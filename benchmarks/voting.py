"""Forests and nearest neighbours beside scikit-learn and ONNX Runtime, from ROIs to a written map."""

import sys
from pathlib import Path
from typing import NamedTuple

import numpy as np
import rasterio
from make_scene import FULL, TRAINING, make_scene
from programs import HERE, RSCLASS, timed
from rasterio.windows import Window
from scipy.ndimage import uniform_filter

import rsclass

MASK_SIDE = 512


class Job(NamedTuple):
    name: str
    method: str
    scene: Path
    rois: Path
    with_probabilities: bool = False
    with_onnx: bool = False


def scattered_labels(scene, count, wrong_share, path):
    """Pixels near the middle, labelled by their 3 × 3 mean, so that classes overlap and trees grow large."""
    model = rsclass.MaximumLikelihood().fit(rsclass.read_samples(scene, TRAINING))
    with rasterio.open(scene) as source:
        window = Window((source.width - MASK_SIDE) // 2, (source.height - MASK_SIDE) // 2, MASK_SIDE, MASK_SIDE)
        means = uniform_filter(source.read(window=window).astype(float), (1, 3, 3))
        place = {"crs": source.crs, "transform": source.window_transform(window)}
    random = np.random.default_rng(0)
    chosen = random.choice(MASK_SIDE**2, count, replace=False)
    labels = np.zeros(MASK_SIDE**2, np.uint8)
    labels[chosen] = model.predict(means.reshape(len(means), -1).T[chosen])
    wrong = chosen[: round(count * wrong_share)]
    labels[wrong] = random.choice(model.classes_, len(wrong))
    with rasterio.open(path, "w", "GTiff", MASK_SIDE, MASK_SIDE, 1, dtype="uint8", nodata=0, **place) as out:
        out.write(labels.reshape(MASK_SIDE, MASK_SIDE), 1)
    return path


def jobs(data, size):
    scene = make_scene(data / ("full.tif" if size == FULL else "voting.tif"), size)
    floats = make_scene(data / f"floats13_{size[0]}.tif", size, bands=13, dtype="float32")
    few = scattered_labels(scene, 5500, 0, data / "scattered.few.tif")
    many = scattered_labels(scene, 56_000, 0.1, data / "scattered.many.tif")
    return [
        Job("Random forest, the sample's ROIs", "random-forest", scene, TRAINING, with_onnx=True),
        Job("Random forest, 5,500 scattered pixels", "random-forest", scene, few, with_onnx=True),
        Job("Extra trees, the sample's ROIs", "extra-trees", scene, TRAINING),
        Job("Random forest, 56,000 pixels, a tenth at random", "random-forest", scene, many),
        Job("Random forest, 5,500 pixels of 13 float bands", "random-forest", floats, few),
        Job("Random forest, 5,500 pixels, `--probabilities`", "random-forest", scene, few, with_probabilities=True),
        Job("`knn`, the sample's ROIs", "knn", scene, TRAINING),
        Job("`knn`, 5,500 scattered pixels", "knn", scene, few),
    ]


def _nodes_a_tree(job):
    if job.method == "knn":
        return ""
    kind = rsclass.RandomForest if job.method == "random-forest" else rsclass.ExtraTrees
    forest = kind(n_estimators=10).fit_quietly(rsclass.read_samples(job.scene, job.rois)).predictor_
    return f"{(len(forest.features) + len(forest.leaf_shares)) / len(forest.roots):,.0f}"


def _unequal_pixels(first, second):
    with rasterio.open(first) as a, rasterio.open(second) as b:
        return int(np.count_nonzero(a.read(1) != b.read(1)))


def table(data, size=FULL):
    mine, theirs, beside = (data / name for name in ("ours.tif", "theirs.tif", "probabilities.tif"))
    script = [sys.executable, HERE / "peers/sklearn_script.py"]
    for job in jobs(data, size):
        command = [*RSCLASS, "classify", job.scene, "--rois", job.rois, "-m", job.method, "-o", mine, "--overwrite"]
        inputs = [job.scene, job.rois, theirs]
        if job.with_probabilities:
            command += ["--probabilities", beside]
            inputs += ["probabilities", beside]
        base = timed(command, 2, patience=25)
        peer = timed([*script, job.method, *inputs], 1)
        unequal = _unequal_pixels(mine, theirs)
        if unequal and job.method != "knn":  # scikit-learn lets no tied neighbour vote
            raise AssertionError(f"{job.name}: {unequal:,} pixels differ from scikit-learn's")
        onnx = timed([*script, "onnx", *inputs], 1) if job.with_onnx else None
        yield {
            "Job": job.name,
            "Nodes a tree": _nodes_a_tree(job),
            "Seconds": f"{base.seconds:.1f}",
            "Peak MB": f"{base.megabytes:.0f}",
            "Faster than scikit-learn by": f"{peer.seconds / base.seconds:.1f}×",
            "Than ONNX Runtime by": f"{onnx.seconds / base.seconds:.1f}×" if onnx else "",
            "Pixels unlike scikit-learn's": f"{unequal:,}",
        }
    beside.unlink(missing_ok=True)
