"""Starting the studio."""

from __future__ import annotations

import contextlib
import os
import re
import threading
import webbrowser
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Self, Unpack

from rsclass.base.errors import announce, require
from rsclass.base.signatures import takes_options_of
from rsclass.base.sources import ColumnNames, PathLike, SceneSource, as_list
from rsclass.io.files import existing
from rsclass.io.outputs import check_outputs, require_suffix
from rsclass.scenes.opening import SceneOptions, open_scene
from rsclass.scenes.pyramid import Pyramid
from rsclass.scenes.scene import Scene
from rsclass.web.outputs import Outputs

if TYPE_CHECKING:
    from rsclass.rois.options import RoiOptions
    from rsclass.web.session import Session

_LAST_PORT = 65535


class Studio:
    """A studio that is running, as `studio` returns it. `url` is its address, which holds its token.

    Examples
    --------
    >>> with rsclass.studio("scenes/olinda.tif", browser=False, wait=False) as running:
    ...     running.url.startswith("http://127.0.0.1:")
    True
    """

    def __init__(
        self, session: Session, port: int, allowed_hosts: Sequence[str], wording: Callable[[str], str]
    ) -> None:
        from rsclass.web.app import app_for
        from rsclass.web.guards import Guard
        from rsclass.web.server import HOST, Server, listen

        guard = Guard(app_for(session, wording), allowed_hosts, wording)
        listener = listen(port)
        root = f"http://{HOST}:{listener.getsockname()[1]}"
        self.url = f"{root}/{guard.token}/"
        self._launch_url = f"{root}/{guard.launch_token}"
        self._session = session
        self._server = Server(guard, listener)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def open_browser(self) -> None:
        """Show it in the default browser, by a link that works once."""
        threading.Thread(target=webbrowser.open, args=(self._launch_url,), daemon=True).start()

    def wait(self) -> None:
        """Serve until Ctrl-C, and then stop."""
        with self, contextlib.suppress(KeyboardInterrupt):
            self._server.wait()

    def stop(self) -> None:
        """Stop serving. Every edit is saved already; a map that is being written is given up."""
        self._server.stop()
        self._session.close()


def _stem(scene: Scene) -> str:
    """The scene's name, as the start of a file's."""
    name = re.sub(r"(_MTL|\.tar)?\.[A-Za-z]\w{1,4}$", "", Path(scene.name).name)
    return re.sub(r"[^\w.-]+", "_", name).strip("_.-") or "scene"


def _listed(value: object) -> list:
    return [] if value is None else as_list(value)


def _session(
    scene: Scene,
    pyramid: Pyramid,
    *,
    rois: PathLike | None,
    options: RoiOptions,
    map: PathLike | None,
    points: PathLike | None,
    images: Sequence[SceneSource],
    outputs: Outputs,
    words: Sequence[str] | None,
    overwrite: bool,
) -> Session:
    from rsclass.editing.roi_file import RoiFile
    from rsclass.scenes.beside import ImageBeside
    from rsclass.web.checking import Checking
    from rsclass.web.live_model import LiveModel
    from rsclass.web.review import Review
    from rsclass.web.saving import Saving
    from rsclass.web.session import Session
    from rsclass.web.training import Training

    beside = [ImageBeside(open_scene(image), scene.grid) for image in images]
    given = None if rois is None else os.fspath(rois)
    file = RoiFile.open(given, Path(f"{_stem(scene)}_rois.gpkg"), scene.grid, scene.runner, options)
    announce(file.notes)
    checked = Outputs(Path(outputs.map if map is None else existing(map)))
    named_like_checked = Outputs(outputs.map if map is None else Path(checked.map.name))
    points_path = os.fspath(points or named_like_checked.points)
    inputs = [*scene.files, *(name for image in beside for name in image.files), points_path]
    inputs += [] if map is None else [os.fspath(map)]
    live = LiveModel(scene)
    training = Training(file, live)
    checking = Checking(
        scene.grid,
        map=str(checked.map),
        points=points_path,
        report=named_like_checked.accuracy,
        inputs=inputs,
        overwrite=overwrite,
    )
    if map is not None or points is not None:
        checking.follow_files()
    return Session(
        scene=scene,
        pyramid=pyramid,
        images=beside,
        training=training,
        live=live,
        review=Review(lambda fit: live.is_latest(fit) and fit.work.maps_like(training.now)),
        saving=Saving(scene, training, outputs, scene_words=words, inputs=inputs, overwrite=overwrite),
        checking=checking,
        starts_with_check=map is not None or points is not None,
    )


@takes_options_of(open_scene)
def studio(
    scene: SceneSource,
    rois: PathLike | None = None,
    *,
    map: PathLike | None = None,
    points: PathLike | None = None,
    image: SceneSource | Sequence[SceneSource] | None = None,
    output: PathLike | None = None,
    port: int = 0,
    browser: bool = True,
    allow_host: str | Sequence[str] | None = None,
    wait: bool = True,
    overwrite: bool = False,
    class_field: str | None = None,
    coordinates: ColumnNames | None = None,
    roi_nodata: float | str | None = None,
    encoding: str | None = None,
    wording: Callable[[str], str] = str,
    **reading: Unpack[SceneOptions],
) -> Studio:
    """Serve a page on this machine, on which to draw ROIs, watch the map follow, and label a sample.

    Parameters
    ----------
    scene
        A `Scene`, or anything that `open_scene` takes.
    rois
        A GeoPackage or GeoJSON file to edit or create; by default SCENE_rois.gpkg. Any other format is imported.
    map
        A map to check, in place of the one that the studio saves.
    points
        Its sample, to label or to create; by default MAP_points.gpkg.
    image
        A sharper image or another date to show beside each point, or a list of them.
    output
        The map to save; by default SCENE_map.tif. The model and the report go beside it.
    port
        The port on 127.0.0.1. By default, any that is free.
    browser
        Open the page in the default browser.
    allow_host
        The host name of a proxy that the page is reached through, or a list of them.
    wait
        Print the address, and serve until Ctrl-C. With False, return at once, and serve until `stop()`.
    overwrite
        Replace an earlier map, model and report without asking.
    class_field, coordinates, roi_nodata, encoding
        How the ROIs are read, as in `read_samples`.
    wording
        How the options that messages name are spelled; by default, as in Python.
    **reading
        The options of `open_scene`.

    Examples
    --------
    >>> running = rsclass.studio("scenes/olinda.tif", "my_rois.gpkg", browser=False, wait=False)
    >>> running.stop()
    """
    from rsclass.rois.options import RoiOptions

    require(0 <= port <= _LAST_PORT, f"`port=` is from 1 to {_LAST_PORT}.")
    require(rois is None or isinstance(rois, str | os.PathLike), "The studio saves to a file, so `rois=` is a path.")
    opened = open_scene(scene, **reading)
    opened.require_complete()
    outputs = Outputs(Path(output or f"{_stem(opened)}_map.tif").expanduser())
    require_suffix(outputs.map, (".tif", ".tiff"), "a map")
    if output is not None:
        check_outputs([outputs.map], overwrite=True, inputs=[*opened.files, *_listed(map)])
    if points is not None:
        require_suffix(points, (".gpkg", ".geojson", ".csv"), "a sample")
        require(
            map is not None or outputs.map.exists() or not os.path.exists(points),
            f"Name the map that {points} was drawn from, with `map=`.",
        )
    options = RoiOptions(
        class_field=class_field,
        coordinates=coordinates,
        roi_nodata=roi_nodata,
        encoding=encoding,
        roi_crs=reading.get("roi_crs"),
    )
    quiet = replace(opened, runner=opened.runner.quiet())
    with contextlib.ExitStack() as unless_started:
        pyramid = Pyramid(quiet)  # it reads while the rest is imported
        unless_started.callback(pyramid.close)
        from rsclass.web.command_line import scene_words

        session = _session(
            quiet,
            pyramid,
            rois=rois,
            options=options,
            map=map,
            points=points,
            images=_listed(image),
            outputs=outputs,
            words=scene_words(scene, reading),
            overwrite=overwrite,
        )
        running = Studio(session, port, _listed(allow_host), wording)
        unless_started.pop_all()
    if browser:
        running.open_browser()
    if wait:
        print(running.url, flush=True)
        running.wait()
    return running
