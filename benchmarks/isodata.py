"""Whether ISODATA converges, keeps to its range and matches k-means' error on real scenes.

Each scene is clustered at four values of k, with default thresholds and with ENVI's usual ones. A cell gives the
final number of clusters, and their squared error as a multiple of that of k-means with as many, both on the pixels
that were fitted. Olinda is bundled. RSCLASS_REAL_DATA adds the scenes listed below.
"""

import logging
import os
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from make_scene import SAMPLE
from sklearn.cluster import KMeans
from sklearn.metrics import pairwise_distances_argmin_min

import rsclass
from rsclass.scenes.pixels import draw_pixels

COUNTS = (8, 16, 25, 40)
THRESHOLDS = {"Default": {}, "ENVI": {"max_std": 1, "min_distance": 5, "min_size": 1}}
SCENES = (
    "change_costa_rica/*.tif",
    "change_taizhou/*TM",
    "etm_chiapas/*_stack.gtif",
    "etm_gewata/gewata_b123457.tif",
    "hls/*.B01.tif",
    "landsat_bundles/*.tar",
    "sentinel2_aber/*.tif",
    "series_croatia/*",
    "series_mato_grosso/*.tif",
    "series_new_york/*",
    "series_slovenia/S2_*.tif",
    "series_slovenia/dem.tif",
    "series_slovenia/ndvi_68_dates.tif",
    "tm_amazon_1988",
    "tm_collection2_level2",
    "tm_envi_isodata/before.img",
    "tm_montana_2006",
)
"""Each match is a scene."""
BAND_FILES = ("s2_l2a_cogs/B0[2348].tif", "s2_l2a_offset/*_10m.jp2.TIF", "s2_l2a_offset/*_20m.jp2.TIF")
"""The matches of each are the bands of one scene."""
CLOUDED = "landsat_bundles/*.tar.gz"
"""Each match is a scene with no clear pixel, so its clouds are kept."""
TRIAL_PIXELS = 20_000


@dataclass(frozen=True)
class Outcome:
    clusters: int
    iterations: int
    error_ratio: float
    converged: bool
    in_range: bool
    accounted: bool

    def __str__(self):
        checks = {"not converged": self.converged, "out of range": self.in_range, "miscounted": self.accounted}
        faults = [fault for fault, passed in checks.items() if not passed]
        return ", ".join([f"{self.clusters}: {self.error_ratio:.3f}", *faults])


def _scenes():
    yield "Olinda", rsclass.open_scene(SAMPLE)
    if not os.environ.get("RSCLASS_REAL_DATA"):
        return
    root = Path(os.environ["RSCLASS_REAL_DATA"])
    for pattern in SCENES:
        for path in sorted(root.glob(pattern)):
            yield path.relative_to(root).as_posix(), rsclass.open_scene(path)
    for pattern in BAND_FILES:
        yield pattern, rsclass.open_scene(sorted(root.glob(pattern)))
    for path in sorted(root.glob(CLOUDED)):
        yield path.relative_to(root).as_posix(), rsclass.open_scene(path, keep_clouds=True)


def _squared_error(pixels, centres):
    _, distances = pairwise_distances_argmin_min(pixels, centres)
    return (distances**2).sum()


def _kmeans_error(pixels, clusters):
    """The lower error of two: rsclass's k-means, and scikit-learn's from the best of ten starts on trial pixels."""
    trial = np.random.default_rng(0).permutation(pixels)[:TRIAL_PIXELS]
    start = KMeans(clusters, n_init=10, random_state=0).fit(trial).cluster_centers_
    theirs = KMeans(clusters, init=start).fit(pixels)
    ours = rsclass.KMeans(clusters).fit_quietly(pixels)
    return min(_squared_error(pixels, model.cluster_centers_) for model in (theirs, ours))


def _outcomes(scene):
    """The outcome of each run on a scene, by column title."""
    pixels = draw_pixels(scene).X.astype(float)
    kmeans_errors = {}
    outcomes = {}
    for title, thresholds in THRESHOLDS.items():
        for k in COUNTS:
            model = rsclass.cluster(scene, rsclass.Isodata(k, **thresholds)).model
            clusters = len(model.cluster_centers_)
            if clusters not in kmeans_errors:
                kmeans_errors[clusters] = _kmeans_error(pixels, clusters)
            gains = model.changes_["split"] + model.changes_["refilled"]
            losses = model.changes_["merged"] + model.changes_["discarded"]
            outcomes[f"{title}, k = {k}"] = Outcome(
                clusters=clusters,
                iterations=model.n_iter_,
                error_ratio=_squared_error(pixels, model.cluster_centers_) / kmeans_errors[clusters],
                converged=model.converged_,
                in_range=k / 2 <= clusters <= 2 * k,
                accounted=k + gains - losses == clusters,
            )
    return outcomes


def _share(flags):
    return f"{sum(flags)} of {len(flags)}"


SUMMARIES = {
    "Converged": lambda runs: _share([run.converged for run in runs]),
    "From k/2 to 2k clusters": lambda runs: _share([run.in_range for run in runs]),
    "Gains and losses add up": lambda runs: _share([run.accounted for run in runs]),
    "Error within 5%": lambda runs: _share([run.error_ratio <= 1.05 for run in runs]),
    "Mean error": lambda runs: f"{sum(run.error_ratio for run in runs) / len(runs):.3f}",
    "Worst error": lambda runs: f"{max(run.error_ratio for run in runs):.3f}",
    "Most iterations": lambda runs: str(max(run.iterations for run in runs)),
}


def table(data):
    logging.getLogger("rsclass").setLevel(logging.ERROR)
    columns = {}
    for name, scene in _scenes():
        outcomes = _outcomes(scene)
        for title, outcome in outcomes.items():
            columns.setdefault(title, []).append(outcome)
        yield {"Scene": name} | {title: str(outcome) for title, outcome in outcomes.items()}
    for name, summarise in SUMMARIES.items():
        yield {"Scene": name} | {title: summarise(runs) for title, runs in columns.items()}
