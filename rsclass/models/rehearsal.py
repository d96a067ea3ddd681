"""Compiling the loops of the everyday methods together, so that a new user waits once."""

import numpy as np

from rsclass import models
from rsclass.kernels import native
from rsclass.kernels.evidence import as_float32
from rsclass.models.decision import Decision

_PIXELS = 256
_MOST_BANDS = 32
"""More bands would only take longer to fit: they use the same loops."""


def compile_ahead(dtype: np.dtype, bands: int) -> None:
    """On a machine's first run, use each method on a few made-up pixels of this kind. Later runs do nothing."""
    if not native.begin_first_run():
        return
    bands = min(bands, _MOST_BANDS)
    values = np.random.default_rng(0).integers(1, 100, (bands, 1, _PIXELS)).astype(dtype)
    X = values.reshape(bands, _PIXELS).T
    y = np.arange(_PIXELS) % 2 + 1
    valid = np.ones((1, _PIXELS), bool)
    supervised = [models.MaximumLikelihood(), models.MinimumDistance(), models.Mahalanobis(), models.GaussianMixture()]
    for model in (*supervised, models.KMeans(2), models.FuzzyKMeans(2), models.Isodata(2)):
        model.fit_quietly(X, y)
        Decision().decide(model, values, valid)
        Decision().decide(model, values, valid, probabilities=True)
    as_float32(np.zeros(valid.shape), valid, np.empty(valid.shape, np.float32), rounded=True)
