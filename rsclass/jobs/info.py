"""Describing a scene."""

from __future__ import annotations

from typing import Any, Unpack

from rsclass.report import Report
from rsclass.report.results import scene_data
from rsclass.scenes.opening import SceneOptions, open_scene


def info(scene: Any, **options: Unpack[SceneOptions]) -> Report:
    """Describe a scene: its grid, bands, units and cloud share. The options are those of `open_scene`."""
    opened = open_scene(scene, **options)
    return Report(
        opened.name, {"scene": scene_data(opened) | {"cloud_share": opened.cloud_share()}}, files=opened.files
    )
