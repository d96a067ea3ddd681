"""Inputs that are large or awkward: ROIs that cover a scene, noisy classes, arrays, and TIFFs in one strip."""

import json
import sys
import time
import warnings
from functools import partial

import numpy as np
import rasterio
import shapely
from make_scene import DEFLATE, FULL, TRAINING, make_scene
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


def _rewritten(scene, path, **layout):
    if not path.exists():
        with rasterio.open(scene) as source:
            profile = source.profile | {"photometric": "minisblack"} | layout
            with rasterio.open(path.with_suffix(".part"), "w", **profile) as out:
                out.write(source.read())
        path.with_suffix(".part").replace(path)
    return path


def strips(data):
    """`classify` on a full scene in one strip, against the same compression in GDAL's usual strips."""
    scene, expected, out = make_scene(data / "full.tif"), data / "expected.tif", data / "out.tif"
    for compress in ("deflate", "lzw", "none"):
        usual = timed(ours("maxlik", _rewritten(scene, data / f"strips_{compress}.tif", compress=compress), expected))
        for interleave in ("pixel", "band"):
            layout = {"compress": compress, "interleave": interleave, "blockysize": FULL[1]}
            one = _rewritten(scene, data / f"one_{compress}_{interleave}.tif", **layout)
            timing = timed(ours("maxlik", one, out), patience=8)
            yield {
                "One strip": f"{compress}, by {interleave}",
                "Seconds": f"{timing.seconds:.2f}",
                "Peak MB": f"{timing.megabytes:.0f}",
                "Of the time in usual strips": f"{timing.seconds / usual.seconds:.2f}",
                "Agreement": _agreement(out, expected),
            }


def _seconds_to_map(open_source, output):
    times = []
    for _ in range(3):
        source = open_source()
        start = time.perf_counter()
        model = rsclass.MaximumLikelihood().fit(rsclass.read_samples(source, TRAINING))
        rsclass.classify(source, model).write(output, overwrite=True)
        times.append(time.perf_counter() - start)
    return min(times)


def arrays(data):
    """From training to the written map, in this process: importing rioxarray and opening the array are not timed."""
    import rioxarray

    warnings.filterwarnings("ignore", "Supplying chunks")
    cases = {
        "As opened": lambda path: rioxarray.open_rasterio(path),
        "Masked": lambda path: rioxarray.open_rasterio(path, masked=True),
        "`chunks=True`": lambda path: rioxarray.open_rasterio(path, chunks=True),
        "`chunks=1024`, masked": lambda path: rioxarray.open_rasterio(path, chunks=1024, masked=True),
        "Loaded": lambda path: rioxarray.open_rasterio(path).load(),
        "Loaded, masked": lambda path: rioxarray.open_rasterio(path, masked=True).load(),
        "`chunks=1024`, and then computed on": lambda path: rioxarray.open_rasterio(path, chunks=1024).clip(0, 255),
    }
    scenes = {
        "uncompressed": make_scene(data / "full.tif"),
        "deflate": make_scene(data / "full_deflate.tif", **DEFLATE),
    }
    expected, out = data / "expected.tif", data / "out.tif"
    usual = {name: _seconds_to_map(partial(str, path), expected) for name, path in scenes.items()}
    for case, opener in cases.items():
        row = {"DataArray": case}
        for name, path in scenes.items():
            seconds = _seconds_to_map(partial(opener, path), out)
            row[f"Seconds, {name}"] = f"{seconds:.2f}"
            row[f"Of the {name} file's time"] = f"{seconds / usual[name]:.2f}"
        yield row | {"Agreement": _agreement(out, expected)}
