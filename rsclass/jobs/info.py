"""Describing a scene."""

from __future__ import annotations

from typing import Unpack

from rsclass.base.signatures import takes_options_of
from rsclass.base.sources import SceneSource
from rsclass.report import Report
from rsclass.report.scene import SceneDescription
from rsclass.scenes.opening import SceneOptions, open_scene


@takes_options_of(open_scene)
def info(scene: SceneSource, **reading: Unpack[SceneOptions]) -> Report:
    """Describe a scene under the key "scene": its grid, bands, units and cloud share.

    Parameters
    ----------
    scene
        A `Scene`, or anything that `open_scene` takes.
    **reading
        The options of `open_scene`.

    Examples
    --------
    >>> rsclass.info("scenes/LT05")["scene"]["satellite"]
    'Landsat 5'
    """
    opened = open_scene(scene, **reading)
    return Report(title=opened.name, results=[SceneDescription.of(opened)], files=opened.files)
