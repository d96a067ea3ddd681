"""Labelled samples of generated maps."""

import geopandas
import numpy as np


def labelled(drawn, truth):
    """The points of `rsclass.sample`, each with its class in `truth`."""
    shapes = geopandas.points_from_xy(*drawn.grid.to_map(drawn.cols + 0.5, drawn.rows + 0.5))
    return geopandas.GeoDataFrame(
        {"label": truth[drawn.rows, drawn.cols], "design": drawn.records}, geometry=shapes, crs=drawn.grid.crs
    )


def in_format_1(frame):
    """The same points with the records of format 1, which end before `points=`."""
    records = frame["design"].str.replace("rsclass-2", "rsclass-1").str.replace(r" points=.*", "", regex=True)
    return frame.assign(design=records)


def uneven_truth():
    """Three stripes with 80%, 15% and 5% of the pixels."""
    return np.tile(np.repeat(np.array([1, 2, 3], "u1"), [160, 30, 10]), (150, 1))


def with_errors(truth, share, seed):
    """A map of classes 1 to 3 that is wrong at about this share of the pixels."""
    random = np.random.default_rng(seed)
    other = (truth - 1 + random.integers(1, 3, truth.shape)) % 3 + 1
    return np.where(random.random(truth.shape) < share, other, truth).astype("u1")
