"""What added layers cost and gain. Run it as `python benchmarks/layers.py time FOLDER`, or with `gain SERIES`.

`time` makes a full scene and a raster of heights in that folder. `gain` reads eo-learn's example patch of Slovenia as
GeoTIFFs: `S2_L1C_<date>.tif` for each date, `ndvi_68_dates.tif`, `dem.tif` and `land_cover.tif`.
"""

import argparse
import logging
from pathlib import Path

import numpy as np
import rasterio
from affine import Affine
from make_scene import DEFLATE, TRAINING, make_scene
from programs import RSCLASS, timed
from rasterio.warp import transform_bounds

import rsclass

ARC_SECOND = 1 / 3600
METHODS = {
    "`maxlik`": rsclass.MaximumLikelihood(),
    "with `--priors sample`": rsclass.MaximumLikelihood(priors="sample"),
    "`knn`": rsclass.NearestNeighbors(),
    "`random-forest`": rsclass.RandomForest(),
}
BLOCK_SIDE = 20
SPLITS = 10
RAREST_CLASS = 1
"""Cultivated land has 11 pixels, in one block."""


def make_heights(scene, path):
    """Rolling ground in longitude and latitude, a little wider than the scene."""
    with rasterio.open(scene) as source:
        west, south, east, north = transform_bounds(source.crs, "EPSG:4326", *source.bounds)
    rows, cols = np.ogrid[: int((north - south) / ARC_SECOND) + 40, : int((east - west) / ARC_SECOND) + 40]
    heights = (500 + 200 * np.sin(cols / 37, dtype="f4") * np.cos(rows / 53, dtype="f4") + cols % 7).astype("i2")
    grid = Affine(ARC_SECOND, 0, west, 0, -ARC_SECOND, north) @ Affine.translation(-20, -20)
    shape = {"height": rows.size, "width": cols.size, "count": 1, "dtype": "int16"}
    with rasterio.open(path, "w", driver="GTiff", crs="EPSG:4326", transform=grid, **shape, **DEFLATE) as out:
        out.write(heights, 1)
    return path


def times(folder):
    scene = make_scene(folder / "full.tif")
    heights = make_heights(scene, folder / "dem.tif")
    classify = [*RSCLASS, "classify", scene, "--rois", TRAINING, "-o", folder / "map.tif", "--overwrite"]
    jobs = {
        "Nothing": [],
        "Two indices": ["--add", "ndvi,mndwi"],
        "Texture": ["--add", "texture"],
        "Heights in another CRS, and their slope": ["--add", heights, "--add", "slope"],
    }
    timings = {name: timed([*classify, *options], repeats=6, patience=30) for name, options in jobs.items()}
    print("| Added | Seconds | Of the first row's time | Peak MB |\n|---|---|---|---|")
    for name, (seconds, megabytes) in timings.items():
        print(f"| {name} | {seconds:.2f} | {seconds / timings['Nothing'].seconds:.2f} | {megabytes:.0f} |")


def accuracies(samples, method):
    """For each split of the blocks into halves, the accuracy on one half of a model that learned the other."""
    blocks = samples.rows // BLOCK_SIDE * 100 + samples.cols // BLOCK_SIDE
    numbers = np.unique(blocks)
    scores = []
    for seed in range(SPLITS):
        trains = np.isin(blocks, np.random.default_rng(seed).permutation(numbers)[: len(numbers) // 2])
        model = method.clone().fit(samples.subset(trains))
        scores.append(100 * model.score(samples.subset(~trains)))
    return np.array(scores)


def gains(series):
    logging.getLogger("rsclass").setLevel(logging.ERROR)
    dates = [series / "S2_L1C_2015-08-30.tif", series / "S2_L1C_2015-09-09.tif"]
    terrain = [series / "dem.tif", "slope"]
    trials = {
        "NDVI, NDMI and MNDWI": ["ndvi", "ndmi", "mndwi"],
        "Texture": ["texture"],
        "Heights and slope": terrain,
        "30 August": dates[:1],
        "30 August and 9 September": dates,
        "Both dates, texture, heights and slope": [*dates, "texture", *terrain],
        "NDVI of 68 dates, cloudy ones too": [series / "ndvi_68_dates.tif"],
    }

    def scores(add):
        scene = rsclass.open_scene(series / "S2_L1C_2015-07-11.tif", add=add)
        samples = rsclass.read_samples(scene, series / "land_cover.tif", exclude_class=RAREST_CLASS)
        return [accuracies(samples, method) for method in METHODS.values()]

    alone = scores([])
    print("| Added to 11 July |", " | ".join(METHODS), "|\n|---|---|---|---|---|")
    print("| Nothing |", " | ".join(f"{own.mean():.1f}%" for own in alone), "|")
    for name, add in trials.items():
        changes = [own - first for own, first in zip(scores(add), alone)]
        print(f"| {name} |", " | ".join(f"{own.mean():+z.1f} ({(own > 0).sum()})" for own in changes), "|", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("job", choices=["time", "gain"])
    parser.add_argument("folder", type=Path)
    arguments = parser.parse_args()
    {"time": times, "gain": gains}[arguments.job](arguments.folder)
