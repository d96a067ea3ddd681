"""Describing a scene."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from typing import Unpack

from rsclass.base.errors import counted
from rsclass.base.signatures import takes_options_of
from rsclass.base.sources import SceneSource
from rsclass.maps import ClassMap
from rsclass.maps.recognition import as_class_map
from rsclass.report import Report, pictures
from rsclass.report.map_areas import MapAreas
from rsclass.report.method_names import method_name
from rsclass.report.run import Run
from rsclass.report.scene import SceneDescription
from rsclass.scenes.opening import SceneOptions, open_scene


@takes_options_of(open_scene)
def info(scene: SceneSource | ClassMap, **reading: Unpack[SceneOptions]) -> Report:
    """Describe a scene under the key "scene": its grid, bands, units and cloud share.

    A class map also gets its classes and their areas, under the key "map".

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
    source = scene.to_xarray() if isinstance(scene, ClassMap) else scene
    opened = open_scene(source, **reading)
    description = SceneDescription.of(opened)
    class_map = as_class_map(source, opened, None)
    if class_map is None:
        return Report(title=opened.name, results=[description], files=opened.files)
    recipe = class_map.provenance.recipe
    made = f" It was made by {method_name(recipe['method'])}." if "method" in recipe else ""
    return Report(
        title=opened.name,
        done=f"{opened.name} is a map, with {counted(len(class_map.legend), 'class')}.{made}",
        results=[MapAreas.of(class_map), replace(description, is_map=True)],
        run=Run(settings=recipe or None, notes=class_map.notes or None),
        painters=[partial(pictures.of_map, class_map, None, None)],
        files=opened.files,
    )
