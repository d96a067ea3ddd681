"""Small generated inputs, and the formulas in plain SciPy."""

import json
import sys
from pathlib import Path

import numpy as np
import pyogrio.raw
import rasterio
import shapely
from affine import Affine
from scipy.spatial.distance import cdist
from scipy.stats import multivariate_normal

ROOT = Path(__file__).parents[1]
OLINDA, LT05 = ROOT / "scenes/olinda.tif", ROOT / "scenes/LT05"
TRAINING, VALIDATION = (ROOT / f"training_rois/olinda_{name}.geojson" for name in ("training", "validation"))
MASK = ROOT / "training_rois/olinda_training_mask.tif"
PUBLISHED = json.loads((ROOT / "tests/data/published.json").read_text())
PROGRAM = [sys.executable, "-m", "rsclass"]
CRS, TRANSFORM = "EPSG:32633", Affine(30, 0, 500_000, 0, -30, 5_000_000)
NAMES = ["bare", "forest", "water"]


def published(name):
    return PUBLISHED[name]["inputs"], PUBLISHED[name]["expected"]


def floats(values):
    """An array in which None is NaN."""
    return np.array(values, float)


def planted(seed=0, shape=(48, 60), noise=6.0):
    random = np.random.default_rng(seed)
    truth = np.broadcast_to(np.arange(shape[1]) * 3 // shape[1] + 1, shape).astype(np.uint8)
    means = np.array([[110, 100, 120, 90, 160, 130], [60, 45, 35, 100, 70, 35], [80, 70, 55, 25, 22, 20]])
    values = means[truth - 1].transpose(2, 0, 1) + random.normal(0, noise, (6, *shape))
    return values.round().clip(1, 254).astype(np.uint8), truth


def write_raster(path, values, descriptions=None, **profile):
    values = values.reshape(-1, *values.shape[-2:])
    profile = {"driver": "GTiff", "crs": CRS, "transform": TRANSFORM, "photometric": "minisblack"} | profile
    if profile["driver"] != "GTiff" or profile["photometric"] is None:
        del profile["photometric"]
    count, height, width = values.shape
    with rasterio.open(path, "w", width=width, height=height, count=count, dtype=values.dtype, **profile) as out:
        out.write(values)
        if descriptions:
            out.descriptions = descriptions
    return Path(path)


def read(path):
    with rasterio.open(path) as source:
        return source.read(1) if source.count == 1 else source.read()


def on_ground(shape, transform=TRANSFORM):
    return shapely.affinity.affine_transform(shape, transform.to_shapely())


def box(col, row, width, height, transform=TRANSFORM):
    return on_ground(shapely.box(col, row, col + width, row + height), transform)


def point(col, row, transform=TRANSFORM):
    return shapely.Point(transform @ (col + 0.5, row + 0.5))


def write_shapes(path, shapes, crs=CRS, layer=None, encoding=None, **fields):
    values = [
        np.array(column, object if any(isinstance(v, str) for v in column) else None) for column in fields.values()
    ]
    kind = shapes[0].geom_type if len({shape.geom_type for shape in shapes}) == 1 else "Unknown"
    pyogrio.raw.write(
        str(path),
        shapely.to_wkb(shapes),
        values,
        list(fields),
        layer=layer,
        crs=crs,
        geometry_type=kind,
        encoding=encoding,
    )
    return Path(path)


def stripe_boxes(transform=TRANSFORM):
    """Two boxes of 80 pixels in each stripe of `planted`."""
    return [box(20 * k + 4, row, 10, 8, transform) for k in range(3) for row in (4, 30)]


def stripe_rois(path="rois.gpkg", **fields):
    return write_shapes(path, stripe_boxes(), **fields or {"class": np.repeat(NAMES, 2).tolist()})


def oracle_costs(method, X, y, pixels, priors=None):
    """`(pixels, classes)` costs; the least wins."""
    groups, pixels = [X[y == label].astype(float) for label in np.unique(y)], pixels.astype(float)
    means = [group.mean(axis=0) for group in groups]
    if method == "mindist":
        return cdist(pixels, means)
    covariances = [np.atleast_2d(np.cov(group.T)) for group in groups]
    if method == "mahalanobis":
        pooled = sum((len(g) - 1) * c for g, c in zip(groups, covariances)) / (len(X) - len(groups))
        return cdist(pixels, means, "mahalanobis", VI=np.linalg.inv(pooled)) ** 2
    densities = np.column_stack([multivariate_normal(m, c).logpdf(pixels) for m, c in zip(means, covariances)])
    return -2 * (densities + np.log(1 if priors is None else priors))


def gaussian_classes(seed, bands, classes, size=80, spread=3.0):
    random = np.random.default_rng(seed)
    shapes = np.eye(bands) + random.normal(0, 0.3 / bands**0.5, (classes, bands, bands))
    centres = random.normal(0, spread, (classes, 1, bands))
    X = random.normal(size=(classes, size, bands)) @ shapes + centres
    return X.reshape(-1, bands), np.repeat(np.arange(1, classes + 1), size)


def pairs_as_rasters(matrix, ids=None):
    """Write map.tif and reference.tif, whose error matrix is `matrix`."""
    matrix = np.array(matrix)
    ids = np.array(range(1, len(matrix) + 1) if ids is None else ids, np.uint8)
    rows, columns = np.divmod(np.repeat(np.arange(matrix.size), matrix.ravel()), len(matrix))
    return write_raster("map.tif", ids[rows][None]), write_raster("reference.tif", ids[columns][None])
