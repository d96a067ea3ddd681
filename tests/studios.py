"""Studios to test: starting them, asking them as their page does, and reading what they save."""

import contextlib
import errno
import json
import os
import shlex
import subprocess
import time
from pathlib import Path

import geopandas
import httpx
import numpy as np
import pytest
import shapely
from helpers import NAMES, PROGRAM, TRANSFORM, on_ground, planted, stripe_rois, write_raster

import rsclass

PATIENCE = 60
"""Seconds after which something that is awaited counts as never coming."""
WHOLE_SCENE = {"level": 0, "col": 0, "row": 0, "width": 60, "height": 48}


def until(condition):
    deadline = time.monotonic() + PATIENCE
    while not (result := condition()):
        assert time.monotonic() < deadline, "It never happened."
        time.sleep(0.01)
    return result


def stripe_scene(noise=6.0):
    return write_raster("scene.tif", planted(noise=noise)[0])


def stripe_map():
    """Write scene.tif, and map.tif, on which a band across the forest is called water."""
    stripe_scene()
    values = planted()[0]
    values[:, 14:24, 20:40] = values[:, 14:24, 40:]
    model = rsclass.MaximumLikelihood().fit(rsclass.read_samples("scene.tif", stripe_rois("training.geojson")))
    rsclass.classify(write_raster("flooded.tif", values), model, same_units=True).write("map.tif")
    return "map.tif"


def true_name(col):
    return NAMES[int(col) // 20]


def polygon(*corners):
    return {"kind": "polygon", "parts": [[corners]]}


def square(col, row, side=6):
    return polygon((col, row), (col + side, row), (col + side, row + side), (col, row + side))


def saved(path, field=None):
    """Each feature's class and its shape in columns and rows, as GDAL reads them."""
    frame = geopandas.read_file(path)
    shapes = shapely.set_precision([on_ground(shape, ~TRANSFORM) for shape in frame.geometry], 1e-3)
    field = field or ("class" if "class" in frame else "class_name")
    names = [name if isinstance(name, str) and name else None for name in frame[field]] if len(frame) else []
    return list(zip(names, shapely.normalize(shapes)))


def saved_names(path, field=None):
    return [name for name, _ in saved(path, field)]


def files_here():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def run_shown(cli, command):
    program, *words = shlex.split(command)
    assert program == "rsclass"
    return cli(*words)


@contextlib.contextmanager
def full_disk():
    """No text file can be saved."""

    def refuse(_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(os, "fsync", refuse)
        yield


class Tab:
    """Asks what the page would ask. Like the page, it knows the revision that it saw last."""

    def __init__(self, url):
        self.url = url
        self.http = httpx.Client(base_url=url, timeout=PATIENCE, trust_env=False, verify=False)
        self.revisions = {}

    def _data(self, name, response, status):
        assert response.status_code == status, response.text
        data = response.json()
        if isinstance(data, dict) and "revision" in data:
            self.revisions[name.partition("/")[0]] = data["revision"]
        return data

    def get(self, name, /, status=200, **query):
        return self._data(name, self.http.get(f"api/{name}", params=query), status)

    def post(self, name, /, status=200, **fields):
        return self._data(name, self.http.post(f"api/{name}", json=fields), status)

    def edit(self, edit, /, of="work", **fields):
        if of not in self.revisions:
            self.get(of)
        return self.post(of, edit=edit, revision=self.revisions[of], **fields)

    def work(self):
        """All that an edit can change."""
        work = self.get("work")
        return {key: work[key] for key in ("classes", "rois", "method", "clusterClasses")}

    def set_method(self, name, context=False, clusters=3):
        return self.edit("set method", name=name, context=context, clusters=clusters)

    def live_map(self, **view):
        """Class ids, with 0 where there is no class."""
        view = WHOLE_SCENE | view
        response = self.http.get("api/map", params=view)
        assert response.status_code == 200, response.text
        positions = np.frombuffer(response.content, "<u2").reshape(view["height"], view["width"])
        ids = json.loads(response.headers["x-ids"])
        return np.array([*ids, 0, 0])[positions]

    def end_of_saving(self):
        until(lambda: self.get("saving")["status"] != "running")
        return self.get("saving")

    def save(self, **fields):
        self.post("saving", **fields)
        return self.end_of_saving()


@contextlib.contextmanager
def serving(*arguments, **options):
    """A tab on a studio in this process."""
    with rsclass.studio(*arguments, **{"browser": False, "wait": False} | options) as running:
        tab = Tab(running.url)
        with contextlib.closing(tab.http):
            yield tab


@contextlib.contextmanager
def serving_apart(*words):
    """A tab on a studio that the command started, and its process."""
    command = [*PROGRAM, "studio", *words, "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as process:
        try:
            tab = Tab(process.stdout.readline().strip())
            with contextlib.closing(tab.http):
                yield tab, process
        finally:
            process.kill()
