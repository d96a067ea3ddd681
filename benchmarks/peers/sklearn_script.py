"""The main peer: rasterio windows and scikit-learn in threads, as a careful analyst would write it.

Usage: sklearn_script.py METHOD SCENE ROIS OUTPUT [probabilities|confidence FILE]
METHOD is maxlik, mahalanobis, mindist, kmeans, knn, random-forest, extra-trees, onnx (a random forest under ONNX
Runtime) or floor, which only reads the scene and writes a map of its footprint. ROIS is GeoJSON or a mask.
Confidence is for maxlik.
"""

import contextlib
import json
import os
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

os.environ["OPENBLAS_NUM_THREADS"] = "1"

import numpy as np
import rasterio
from rasterio.features import geometry_window, rasterize
from rasterio.warp import transform_geom
from rasterio.windows import Window


def training_pixels(source, rois):
    if rois.endswith(".tif"):
        with rasterio.open(rois) as mask:
            window = Window(*~source.transform @ (mask.bounds.left, mask.bounds.top), *mask.shape[::-1]).round_offsets()
            labels = mask.read(1)
    else:
        window, labels = burned(source, rois)
    return source.read(window=window)[:, labels > 0].T.astype(np.float32), labels[labels > 0]


def burned(source, rois):
    with open(rois, encoding="utf-8") as file:
        features = json.load(file)["features"]
    shapes = transform_geom("EPSG:4326", source.crs, [feature["geometry"] for feature in features])
    window = geometry_window(source, shapes)
    burn = zip(shapes, (feature["properties"]["class_id"] for feature in features))
    return window, rasterize(burn, (window.height, window.width), transform=source.window_transform(window))


class Onnx:
    """A fitted forest under ONNX Runtime. Each of the script's threads runs it on one core."""

    def __init__(self, forest, X):
        import onnxruntime
        from skl2onnx import to_onnx

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        graph = to_onnx(forest, X[:1], options={"zipmap": False})
        self.session = onnxruntime.InferenceSession(graph.SerializeToString(), options)

    def predict(self, X):
        return self.session.run(["label"], {"X": np.ascontiguousarray(X)})[0]


def supervised(method, X, y):
    if method == "onnx":
        return Onnx(supervised("random-forest", X, y.astype(int)), X)
    if method in ("random-forest", "extra-trees"):
        from sklearn.ensemble import ExtraTreesClassifier, RandomForestClassifier

        kind = RandomForestClassifier if method == "random-forest" else ExtraTreesClassifier
        return kind(random_state=0, n_jobs=-1).fit(X, y).set_params(n_jobs=1)
    if method == "knn":
        from sklearn.neighbors import KNeighborsClassifier

        return KNeighborsClassifier().fit(X, y)
    if method == "mindist":
        from sklearn.neighbors import NearestCentroid

        return NearestCentroid().fit(X, y)
    from sklearn.discriminant_analysis import LinearDiscriminantAnalysis, QuadraticDiscriminantAnalysis

    classes = len(np.unique(y))
    kind = QuadraticDiscriminantAnalysis if method == "maxlik" else LinearDiscriminantAnalysis
    return kind(priors=np.full(classes, 1 / classes)).fit(X, y)


def confidence(model, X, probabilities, winners):
    """The winner's posterior, its margin over the runner-up, and the chi-squared tail beyond the pixel."""
    from scipy.special import chdtrc

    second, first = np.sort(probabilities, axis=1)[:, -2:].T
    squares = np.empty(len(X), np.float32)
    for k, (mean, rotation, scaling) in enumerate(zip(model.means_, model.rotations_, model.scalings_)):
        own = winners == k
        whitened = (X[own] - mean) @ (rotation / np.sqrt(scaling))
        squares[own] = np.einsum("ij,ij->i", whitened, whitened)
    return first, first - second, chdtrc(X.shape[1], squares)


def main(method, scene, rois, output, evidence=None, evidence_file=None):
    local, lock = threading.local(), threading.Lock()

    def read(window):
        if not hasattr(local, "source"):
            local.source = rasterio.open(scene)
        values = local.source.read(window=window)
        return values, values.all(axis=0)

    def draw(window):
        values, valid = read(window)
        picks = np.random.default_rng(window.row_off).integers(valid.size, size=valid.size * 300_000 // pixels)
        return values.reshape(len(values), -1)[:, picks[valid.ravel()[picks]]].T

    def work(window):
        values, valid = read(window)
        labels = valid.astype(np.uint8)
        floats = np.full((beside.count, *valid.shape), np.nan, np.float32) if evidence else None
        for start in range(0, len(valid), 16) if model else ():  # blocks that stay in the cache
            rows = slice(start, start + 16)
            if valid[rows].any():
                X = values[:, rows].reshape(len(values), -1).compress(valid[rows].ravel(), axis=1).T
                X = X.astype(np.float32)
                if not evidence:
                    labels[rows][valid[rows]] = model.predict(X) + (method == "kmeans")
                    continue
                probabilities = model.predict_proba(X)
                winners = probabilities.argmax(axis=1)
                labels[rows][valid[rows]] = model.classes_[winners]
                bands = probabilities.T if evidence == "probabilities" else confidence(model, X, probabilities, winners)
                for plane, band in zip(floats, bands):
                    plane[rows][valid[rows]] = band.astype(np.float32) + 1 - 1  # rounded as rsclass's are
        with lock:
            out.write(labels, 1, window=window)
            if evidence:
                beside.write(floats, window=window)

    with (
        rasterio.Env(GDAL_CACHEMAX=32 << 20),
        rasterio.open(scene) as source,
        ThreadPoolExecutor(os.cpu_count()) as pool,
    ):
        windows = [Window(0, row, source.width, min(256, source.height - row)) for row in range(0, source.height, 256)]
        pixels, model = source.width * source.height, None
        if method == "kmeans":
            from sklearn.cluster import KMeans

            model = KMeans(8, random_state=0).fit(np.vstack(list(pool.map(draw, windows))).astype(np.float32))
        elif method != "floor":
            model = supervised(method, *training_pixels(source, rois))
        layout = {"count": 1, "dtype": "uint8", "tiled": True, "blockxsize": 256, "blockysize": 256}
        profile = source.profile | layout | {"compress": "deflate", "zlevel": 1}
        with rasterio.open(output, "w", **profile) as out, contextlib.ExitStack() as stack:
            if evidence:
                count = len(model.classes_) if evidence == "probabilities" else 3
                floats = {"count": count, "dtype": "float32", "nodata": np.nan, "interleave": "band"}
                beside = stack.enter_context(
                    rasterio.open(evidence_file, "w", **profile | floats, num_threads="all_cpus")
                )
            list(pool.map(work, windows))


if __name__ == "__main__":
    os.environ["OMP_NUM_THREADS"] = "1"
    main(*sys.argv[1:])
