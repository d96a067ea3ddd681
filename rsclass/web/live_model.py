"""The model of the work as it stands, fitted once for all the requests that need it."""

from __future__ import annotations

import contextlib
import functools
import threading
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

import numpy as np

from rsclass.base.errors import RsclassError
from rsclass.base.frozen import frozen
from rsclass.models import Clusterer, Model
from rsclass.models.decision import Decision
from rsclass.samples.clustering import fit_to_scene
from rsclass.samples.live import LiveSamples
from rsclass.samples.samples import Samples
from rsclass.scenes.scene import Scene
from rsclass.web.work import Method, Work

_STABLE_PIXELS_A_BAND = 10
_CLUSTERINGS_KEPT = 4


class OutdatedError(RsclassError):
    """A later edit has made this result needless."""


@frozen(eq=False, kw_only=True)
class Fit:
    """`samples` has only the classes with pixels, and its `roi` is a position among the work's ROIs.

    Where there is no `model`, the `hint` says what is needed.
    """

    work: Work
    samples: Samples | None = None
    model: Model | None = None
    hint: str = ""

    @property
    def decision(self) -> Decision:
        return Decision(context=self.work.method.context)

    def to_json(self) -> dict[str, Any]:
        samples = self.samples
        counts = dict(zip(samples.legend.ids, samples.counts.tolist())) if samples else {}
        clusters = []
        if isinstance(self.model, Clusterer):
            shares = self.model.sizes_ / self.model.sizes_.sum()
            clusters = [
                {"id": entry.id, "color": entry.color, "share": share, "mean": centre}
                for entry, share, centre in zip(self.model.legend_, shares, self.model.cluster_centers_)
            ]
        return {
            "hint": self.hint,
            "pixels": {str(id): count for id, count in counts.items()},
            "enoughPixels": _STABLE_PIXELS_A_BAND * len(samples.scene.layers) if samples else 0,
            "clusters": clusters,
            "notes": list(samples.notes) if samples else [],
        }


class LiveModel:
    """Fits run one at a time, and one that has not begun is dropped when a later one is asked for."""

    def __init__(self, scene: Scene) -> None:
        self.scene = scene
        self.samples = LiveSamples(scene)
        self._fitter = ThreadPoolExecutor(1, thread_name_prefix="studio-fit")
        self._lock = threading.Lock()
        self._latest: tuple[Work, Future[Fit]] | None = None
        self._clusterer = functools.lru_cache(_CLUSTERINGS_KEPT)(self._fit_clusterer)

    def _fit_clusterer(self, method: Method) -> Clusterer:
        model = method.unfitted()
        assert isinstance(model, Clusterer)
        return fit_to_scene(model, self.scene)

    def cluster_sizes(self, method: Method) -> tuple[int, ...]:
        """They tell one clustering from another, such as that of other bands or of another window."""
        return tuple(round(size) for size in self._clusterer(method.without_context).sizes_.tolist())

    def _samples_of(self, work: Work) -> Samples | None:
        if not work.drawing.rois:
            return None
        gathered = self.samples.of(work.drawing.classes, work.drawing.rois)
        if gathered.counts.all():
            return gathered
        return gathered.subset(np.ones(len(gathered), bool)) if len(gathered) else None

    def _fit(self, work: Work) -> Fit:
        if self._latest and self._latest[0] is not work:
            raise OutdatedError("A later edit is being mapped.")
        samples = None
        try:
            if work.method.is_clustering:
                return Fit(work=work, model=self._clusterer(work.method.without_context))
            samples = self._samples_of(work)
            if samples is None or len(samples.legend) < 2:
                return Fit(work=work, samples=samples, hint="The map appears once two classes have pixels.")
            return Fit(work=work, samples=samples, model=work.method.unfitted().fit_quietly(samples))
        except RsclassError as error:
            return Fit(work=work, samples=samples, hint=str(error))

    def begin(self, work: Work) -> Future[Fit]:
        with self._lock:
            if self._latest is None or not self._latest[0].maps_like(work):
                self._latest = None
                self._latest = (work, self._fitter.submit(self._fit, work))
            return self._latest[1]

    def foresee(self, work: Work) -> None:
        """Start on a quick fit while its edit is being saved. A slow one waits, as the user may have paused the map."""
        if work.method.name in ("maxlik", "mindist", "mahalanobis", "mixture"):
            with contextlib.suppress(RuntimeError):  # the studio is closing
                self.begin(work)

    def is_latest(self, fit: Fit) -> bool:
        """It is not once another fit is asked for, which may be before that edit is saved."""
        with self._lock:
            return self._latest is not None and self._latest[0] is fit.work

    def fit_of(self, work: Work) -> Fit:
        return self.begin(work).result()

    def close(self) -> None:
        self._fitter.shutdown(wait=False, cancel_futures=True)
