"""What changed between two dates."""

from __future__ import annotations

import math
from abc import abstractmethod
from collections.abc import Sequence
from functools import partial
from numbers import Real
from typing import Unpack, cast

from rsclass.base.errors import InputError, announce, listing, require
from rsclass.base.signatures import takes_options_of
from rsclass.base.sources import MapSource, SceneSource
from rsclass.maps import ClassMap, open_map
from rsclass.maps.change.classes import shared_classes
from rsclass.maps.change.images import ImageChange, detect
from rsclass.maps.change.overlay import Overlay
from rsclass.maps.change.transitions import TransitionMap
from rsclass.maps.clipped import cropped_to
from rsclass.report import Report, pictures
from rsclass.report.change import ChangedArea, ChangeTest, Transitions
from rsclass.report.result import Result
from rsclass.report.run import Run
from rsclass.scenes.nodata import means_none
from rsclass.scenes.opening import SceneOptions, open_scene
from rsclass.scenes.products.describe import describe
from rsclass.scenes.scene import Scene
from rsclass.tiling.runner import RunOptions

_OF_THE_EARLIER_SCENE = ("window", "clip", "mask", "resolution")
"""Options that shape the grid, which the later scene is brought onto."""


class Change(ClassMap):
    """A lazy map of change, as `change` returns it. It is a `ClassMap` that also has a report.

    Examples
    --------
    >>> same = rsclass.change("scenes/olinda.tif", "scenes/olinda.tif")
    >>> same.legend.names, same.counts["change"]
    (['no change', 'change'], 0)
    """

    @abstractmethod
    def report(self) -> Report:
        """The areas that changed, and from two maps the transition table. After `write`, it reads no pixel again.

        Examples
        --------
        >>> mask = "training_rois/olinda_training_mask.tif"
        >>> rsclass.change(mask, mask).report()["change"]["pixels"][0]
        [658, 0, 0, 0, 0]
        """

    def _report_of(self, results: Sequence[Result], done: str) -> Report:
        settings = {name: value for name, value in self.provenance.recipe["change"].items() if "class" not in name}
        return Report(
            title=self.name[0].upper() + self.name[1:],
            done=done,
            results=results,
            run=Run(settings=settings, notes=list(self.notes)),
            painters=[partial(pictures.of_map, self, None, None)],
            files=self.files,
        )


class _OfMaps(TransitionMap, Change):
    def report(self) -> Report:
        overlay = self.overlay
        results: list[Result] = [Transitions.of(self)]
        done = f"Compared the maps {overlay.before.name} and {overlay.after.name}, pixel by pixel"
        if overlay.images:
            results.append(ChangeTest(overlay.images.detection))
            done += ", keeping only the change that their scenes show too"
        return self._report_of(results, done + ".")


class _OfScenes(ImageChange, Change):
    def report(self) -> Report:
        detection = self.detection
        done = f"Compared the scenes {detection.before.name} and {detection.after.name} by IR-MAD."
        return self._report_of([ChangedArea.of(self), ChangeTest(detection)], done)


def _is_map(source: object, *, bands_given: bool) -> bool:
    if isinstance(source, ClassMap | Scene):
        return isinstance(source, ClassMap)
    return not bands_given and len(describe(source).bands) == 1


def _open_scenes(scenes: Sequence[SceneSource], reading: SceneOptions) -> tuple[Scene, Scene]:
    before, after = scenes
    of_both = {name: value for name, value in reading.items() if name not in _OF_THE_EARLIER_SCENE}
    return open_scene(before, **reading), open_scene(after, **cast(SceneOptions, of_both))


def _open_map(source: MapSource, reading: SceneOptions, encoding: str | None, *, has_scenes: bool) -> ClassMap:
    """With scenes, a value of `nodata` is the maps' too; but "none" is about a scene's collar alone."""
    nodata = reading.get("nodata")
    if has_scenes and (means_none(nodata) or isinstance(source, ClassMap)):
        nodata = None
    running = {name: reading.get(name) for name in RunOptions.__annotations__}
    try:
        whole = open_map(source, nodata=nodata, encoding=encoding, **cast(RunOptions, running))
    except InputError as error:
        if "class ids" not in str(error):
            raise
        raise InputError(f"{error} To compare two images of one band, add `bands='all'`.") from error
    return cropped_to(whole, reading.get("clip"), reading.get("roi_crs"))


def _refuse_scene_options(reading: SceneOptions, threshold: float | None) -> None:
    given = {**reading, "threshold": threshold}
    of_maps = ("nodata", "clip", "roi_crs", *RunOptions.__annotations__)
    idle = [
        f"`{name}=`"
        for name, value in given.items()
        if name not in of_maps and value is not None and value is not False
    ]
    require(not idle, f"{listing(idle)} is for scenes, and these are maps. Add `scenes=`, or leave it out.")


@takes_options_of(open_scene)
def change(
    before: MapSource | SceneSource,
    after: MapSource | SceneSource,
    *,
    scenes: Sequence[SceneSource] | None = None,
    threshold: float | None = None,
    match: str | None = None,
    encoding: str | None = None,
    seed: int = 0,
    **reading: Unpack[SceneOptions],
) -> Change:
    """A lazy map of the change between two maps or two scenes, on the earlier one's grid.

    Two maps give classes such as "forest to urban" and "stable forest". Two scenes give 1, no change, and 2, change.

    Parameters
    ----------
    before, after
        Two maps, or two scenes. A file of one band is a map, unless `bands` is given without `scenes`.
    scenes
        The two maps' scenes, earlier one first. A pixel then changes class only where the scenes changed.
    threshold
        How far a pixel of the scenes must move to count as changed, as a multiple of the median pixel's distance.
        By default it is found from the data, and is usually from 2 to 10.
    match
        "name" or "id", to say how the maps' classes pair. By default, by name if both maps have names.
    encoding
        The encoding of the maps' class names, if they declare none.
    seed
        The seed for drawing the scenes' pixels that the test for change is fitted on.
    **reading
        The options of `open_scene`, for both scenes. `nodata` and `clip` are for the maps too.

    Examples
    --------
    >>> samples = rsclass.read_samples("scenes/olinda.tif", "training_rois/olinda_training.geojson")
    >>> first = rsclass.classify("scenes/olinda.tif", rsclass.MaximumLikelihood().fit(samples))
    >>> second = rsclass.filter_map(first, majority=5)
    >>> changed = rsclass.change(first, second)
    >>> changed.counts["forest to grass"] > 0
    True
    >>> rsclass.change(first, second, scenes=["scenes/olinda.tif", "scenes/olinda.tif"]).counts["forest to grass"]
    0
    """
    require(
        threshold is None or (isinstance(threshold, Real) and 0 < threshold < math.inf),
        "`threshold=` is a number above 0, such as 3.",
    )
    require(seed >= 0, "`seed=` cannot be negative.")
    require(
        scenes is None or (isinstance(scenes, list | tuple) and len(scenes) == 2),
        "`scenes=` takes two scenes, the earlier one first.",
    )
    bands_given = scenes is None and reading.get("bands") is not None
    are_maps = [_is_map(source, bands_given=bands_given) for source in (before, after)]
    require(
        all(are_maps) or not any(are_maps),
        f"The {'earlier' if are_maps[0] else 'later'} input is a map of one band, and the other a scene. Give two maps "
        "or two scenes; the scenes of two maps go in `scenes=`.",
    )
    made: Change
    if all(are_maps):
        if scenes is None:
            _refuse_scene_options(reading, threshold)
        earlier, later = (
            _open_map(cast(MapSource, source), reading, encoding, has_scenes=bool(scenes)) for source in (before, after)
        )
        shared = shared_classes(earlier, later, match)
        images = None
        if scenes:
            detection = detect(*_open_scenes(scenes, reading), threshold=threshold, seed=seed, maps=[earlier, later])
            images = ImageChange(detection, seed)
        made = _OfMaps(Overlay(before=earlier, after=later, shared=shared, images=images))
    else:
        for name, value in {"scenes": scenes, "match": match, "encoding": encoding}.items():
            require(value is None, f"`{name}=` goes with two maps, and these are scenes. Leave it out.")
        opened = _open_scenes(cast(list[SceneSource], [before, after]), reading)
        made = _OfScenes(detect(*opened, threshold=threshold, seed=seed), seed)
    announce(made.notes)
    return made
