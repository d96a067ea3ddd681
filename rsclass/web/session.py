"""One run of the studio: the scene, and the parts that work on it."""

from __future__ import annotations

from collections.abc import Sequence

from rsclass.base.frozen import frozen
from rsclass.scenes.beside import ImageBeside
from rsclass.scenes.pyramid import Pyramid
from rsclass.scenes.scene import Scene
from rsclass.web.checking import Checking
from rsclass.web.live_model import Fit, LiveModel
from rsclass.web.review import Review
from rsclass.web.saving import Saving
from rsclass.web.training import Training


@frozen(kw_only=True)
class Session:
    scene: Scene
    pyramid: Pyramid
    images: Sequence[ImageBeside]
    training: Training
    live: LiveModel
    review: Review
    saving: Saving
    checking: Checking
    starts_with_check: bool

    def fit(self) -> Fit:
        return self.live.fit_of(self.training.now)

    def close(self) -> None:
        """An edit that is being saved is finished first."""
        self.saving.close()
        self.live.close()
        self.pyramid.close()
        with self.training.lock:
            return
