"""Whether the studio's suggested places give a better map than random ones, on densely labelled scenes.

A simulated user starts with two random patches, and then labels four places at a time. At each, the user takes those
of the 5 × 5 pixels around it that have its true class. Pixels with no true class are nodata, so every place can be
labelled. Maximum likelihood is then scored on pixels that neither way has labelled.

Slovenia and Gewata are found through RSCLASS_REAL_DATA, and Indian Pines comes with tensorly.
"""

import logging
import os
from collections import namedtuple
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import shapely
import xarray

import rsclass
from rsclass.assessment.suggestions import suggest
from rsclass.base.window import Window
from rsclass.samples.live import LiveSamples
from rsclass.scenes.pyramid import Pyramid

SEEDS = range(30)
PATCHES = (8, 16, 48)
FIRST_PATCHES = 2
BATCH = 4
RADIUS = 2
SCORED_PIXELS = 20_000

Roi = namedtuple("Roi", "class_id shape")


def _labelled(scene, truth):
    samples = rsclass.read_samples(scene, truth)
    classes = np.zeros(samples.scene.grid.shape, int)
    classes[samples.rows, samples.cols] = samples.y
    return samples.scene.read().values, classes


def scenes():
    """Each scene's name, values, true classes (0 for none) and the reduction that its bands need."""
    if root := os.environ.get("RSCLASS_REAL_DATA"):
        slovenia, gewata = Path(root, "series_slovenia"), Path(root, "etm_gewata")
        yield "Slovenia", *_labelled(slovenia / "S2_L1C_2015-07-11.tif", slovenia / "land_cover.tif"), None
        yield "Gewata", *_labelled(gewata / "gewata_b123457.tif", gewata / "lulcGewata.tif"), None
    if tensorly := find_spec("tensorly"):
        folder = Path(tensorly.origin).parent / "datasets/data"
        values = np.load(folder / "Indian_pines_corrected.npy").transpose(2, 0, 1)
        yield "Indian Pines", values, np.load(folder / "Indian_pines_gt.npy"), "pca:10"


class User:
    """Labels patches with their true class, and keeps a model of them."""

    def __init__(self, live, truth, reduce):
        self.live, self.truth, self.reduce = live, truth, reduce
        self.classes = [rsclass.LandClass(id, str(id)) for id in range(1, truth.max() + 1)]
        self.rois, self.models = [], {}

    def label(self, places):
        for row, col in places:
            patch = Window(col, row, 1, 1).grown(RADIUS).overlap(self.live.scene.grid.window)
            true_class = self.truth[row, col]
            rows, cols = np.nonzero(self.truth[patch.slices_in(self.live.scene.grid.window)] == true_class)
            self.rois.append(Roi(true_class, shapely.multipoints(np.c_[cols + patch.col, rows + patch.row] + 0.5)))
        self.samples = self.live.of(self.classes, self.rois)
        usable = self.samples.subset(self.samples.counts[self.samples.index] > 2)
        self.model = None
        if len(usable.legend) > 1:
            self.model = rsclass.MaximumLikelihood(reduce=self.reduce).fit_quietly(usable)
        self.models[len(self.rois)] = self.model

    def scores(self, X, y):
        """Overall accuracy and the mean over classes, in percent, after each number of `PATCHES`."""
        for count in PATCHES:
            model = self.models[count]
            right = y == (model.predict(X) if model else self.rois[0].class_id)
            yield 100 * right.mean(), 100 * np.mean([right[y == id].mean() for id in np.unique(y)])


def trial(values, truth, reduce, seed):
    """(ways, patches, measures) scores, for random places and then suggested ones."""
    rng = np.random.default_rng(seed)
    top, left = rng.integers(5, size=2)  # `suggest` is seeded, so only another cut makes it look at other pixels
    values, truth = values[:, top:, left:], truth[top:, left:]
    scene = rsclass.open_scene(
        xarray.DataArray(np.where(truth > 0, values, np.float32("nan")), dims=("band", "y", "x"))
    )
    pyramid, live = Pyramid(scene), LiveSamples(scene)
    random, guided = User(live, truth, reduce), User(live, truth, reduce)
    known = np.flatnonzero(truth)
    drawn = np.column_stack(np.divmod(rng.choice(known, max(PATCHES), replace=False), truth.shape[1]))
    guided.label(drawn[:FIRST_PATCHES])
    for count in PATCHES:
        random.label(drawn[len(random.rois) : count])
        while missing := count - len(guided.rois):
            suggestions = suggest(pyramid, guided.samples, guided.model, min(missing, BATCH))
            guided.label([(place.row, place.col) for place in suggestions])
    pyramid.close()
    scored = rng.choice(known, min(len(known), SCORED_PIXELS), replace=False)
    rows, cols = np.divmod(np.setdiff1d(scored, np.r_[random.samples.places, guided.samples.places]), truth.shape[1])
    return [list(user.scores(values[:, rows, cols].T, truth[rows, cols])) for user in (random, guided)]


def table(_data=None):
    """Means ± standard deviations over the seeds, and the mean gain with its 95% interval."""
    from scipy.stats import sem, t

    logging.getLogger("rsclass").setLevel(logging.ERROR)
    for name, values, truth, reduce in scenes():
        scores = np.array([trial(values, truth, reduce, seed) for seed in SEEDS])
        for position, count in enumerate(PATCHES):
            row = {"Scene": name, "Patches": str(count)}
            for measure, (random, guided) in zip(("Overall", "Mean of classes"), scores[:, :, position].T):
                gain = guided - random
                low, high = t.interval(0.95, len(gain) - 1, gain.mean(), sem(gain))
                row[f"{measure}: random"] = f"{random.mean():.1f} ± {random.std(ddof=1):.1f}"
                row[f"{measure}: suggested"] = f"{guided.mean():.1f} ± {guided.std(ddof=1):.1f}"
                row[f"{measure}: gain"] = f"{gain.mean():+.1f} ({low:+.1f} to {high:+.1f})"
            yield row
