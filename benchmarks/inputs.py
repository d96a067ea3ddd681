"""Inputs that are large or awkward: ROIs that cover a scene, noisy classes, arrays, and TIFFs in one strip."""

import json
import sys

import numpy as np
import rasterio
import shapely
from make_scene import make_scene
from programs import RSCLASS, ours, timed

import rsclass


def _codes(path):
    with rasterio.open(path) as source:
        return source.read(1)


def _agreement(path, other):
    codes = _codes(path)
    return f"{(codes == _codes(other))[codes != 0].mean():.2%}"


def _squares(scene, path):
    """Sixteen polygons of three classes, which cover the scene."""
    with rasterio.open(scene) as source:
        left, bottom, right, top = source.bounds
        crs = {"type": "name", "properties": {"name": str(source.crs)}}
    xs, ys = np.linspace(left, right, 5), np.linspace(bottom, top, 5)
    features = [
        {
            "type": "Feature",
            "properties": {"class": "abc"[(col + row) % 3]},
            "geometry": shapely.geometry.mapping(shapely.box(xs[col], ys[row], xs[col + 1], ys[row + 1])),
        }
        for col, row in np.ndindex(4, 4)
    ]
    path.write_text(json.dumps({"type": "FeatureCollection", "crs": crs, "features": features}))
    return path


def training(data):
    """The mask is the scene's own speckled map. Agreement is with a model that learned from every pixel."""
    scene = make_scene(data / "full.tif")
    mask, exact, out, model = (data / name for name in ("wall.tif", "wall.exact.tif", "out.tif", "out.json"))
    if not exact.exists():
        timed(ours("maxlik", scene, mask), 1)
        every = rsclass.read_samples(scene, mask, max_roi_pixels="all")
        rsclass.classify(scene, rsclass.MaximumLikelihood().fit(every)).write(exact, overwrite=True)
        del every
    train = [*RSCLASS, "train", scene, "-o", model, "--overwrite", "--rois"]
    in_python = f"import rsclass as r; r.MaximumLikelihood().fit(r.read_samples({str(scene)!r}, {str(mask)!r}))"
    cases = {
        "`classify`, a wall-to-wall mask": [*RSCLASS, "classify", scene, "--rois", mask, "-o", out, "--overwrite"],
        "`train`": [*train, mask],
        "`read_samples` and `fit`": [sys.executable, "-c", in_python],
        "`train`, polygons that cover the scene": [*train, _squares(scene, data / "squares.geojson")],
        **{f"`train -m {method}`": [*train, mask, "-m", method] for method in ("mixture", "knn", "random-forest")},
    }
    for name, command in cases.items():
        timing = timed(command, 2)
        yield {
            "Job": name,
            "Seconds": f"{timing.seconds:.1f}",
            "Peak MB": f"{timing.megabytes:.0f}",
            "Agreement": _agreement(out, exact) if out in command else "",
        }


def _noisy_classes(data, class_count, band_count):
    """100,000 pixels in 250 fields, of classes that overlap so much that about a third of them cannot be told."""
    scene, mask = (data / f"noisy{class_count}x{band_count}{ending}.tif" for ending in ("", ".mask"))
    random = np.random.default_rng(0)
    fields = np.zeros((10, 21, 25, 21), np.uint8)
    fields[:, :20, :, :20] = random.integers(1, class_count + 1, (10, 1, 25, 1))
    classes = fields.reshape(1, 210, 525)
    means = random.normal(120, 20 / band_count**0.5, (band_count, class_count + 1))
    values = random.normal(means[:, classes[0]], 10).clip(1, 255).astype(np.uint8)
    place = {"crs": "EPSG:32725", "transform": rasterio.Affine(30, 0, 300_000, 0, -30, 9_100_000)}
    for path, array in ((scene, values), (mask, classes)):
        with rasterio.open(path, "w", "GTiff", 525, 210, len(array), dtype="uint8", nodata=0, **place) as out:
            out.write(array)
    return scene, mask


def comparing(data):
    for class_count, band_count in ((5, 6), (2, 4), (12, 10)):
        scene, mask = _noisy_classes(data, class_count, band_count)
        report = data / "compared.json"
        timing = timed([*RSCLASS, "compare", scene, "--rois", mask, "--report", report, "--overwrite"], 1)
        methods = {entry["method"]: entry for entry in json.loads(report.read_text(encoding="utf-8"))["methods"]}
        slowest = max(methods.values(), key=lambda entry: entry["seconds"])
        yield {
            "`compare` on 100,000 noisy pixels": f"{class_count} classes, {band_count} bands",
            "Seconds": f"{timing.seconds:.1f}",
            "Peak MB": f"{timing.megabytes:.0f}",
            "Slowest method": f"{slowest['method']}, {slowest['seconds']:.1f} s",
            **{f"Accuracy of {name}": f"{methods[name]['overall']:.1%}" for name in ("maxlik", "svm", "random-forest")},
        }
