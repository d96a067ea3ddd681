"""How quickly the studio answers on a full scene. Run it as `python benchmarks/studio.py FOLDER`.

It makes the scenes in that folder, and drives Chromium with the mouse and keyboard. It needs Linux and Playwright.
"""

import argparse
import compileall
import contextlib
import json
import re
import shutil
import signal
import subprocess
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyogrio.raw
import rasterio
import shapely
from make_scene import DEFLATE, FULL, SAMPLE, TRAINING, make_scene
from playwright.sync_api import sync_playwright
from programs import RSCLASS
from rasterio.warp import transform
from shapely.affinity import affine_transform

import rsclass
from rsclass.samples.growing import grow_region
from rsclass.scenes.pyramid import Pyramid

WINDOW = {"width": 1920, "height": 1080}
FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
STARTS = 3
EDITS = 5
POINTS = 25
EDIT_PAUSE = 0.6
POINT_PAUSE = 0.3
CORNERS = np.array([(-6, -6), (6, -6), (6, 6), (-6, 6)])
"""Of a drawn square, in the screen's pixels."""
DRAG_SCALES = {"1:7": 1 / 7, "1:3": 1 / 3, "1:1": 1}
TOUR_STEP = (1400, 1000)
TOLERANCE = 0.5
"""What the page starts with."""
COPIES_EACH_WAY = 6
"""From the middle, which keeps the ROIs inside the footprint."""

# A mark counts at the start of the next frame, as its own has been painted by then.
_RECORDER = """
window.seen = { frames: [] };
addEventListener("keydown", (event) => { seen.key = performance.timeOrigin + event.timeStamp; }, true);
new PerformanceObserver((marks) => requestAnimationFrame(() => {
  for (const { name, detail } of marks.getEntries()) {
    seen[name] = { time: performance.timeOrigin + performance.now(), detail };
  }
})).observe({ type: "mark" });
"""
_RECORD_FRAMES = """() => {
  const frames = (seen.frames = []);
  const record = () => { frames.push(performance.now()); if (seen.frames === frames) requestAnimationFrame(record); };
  requestAnimationFrame(record);
}"""


class Case(NamedTuple):
    title: str
    file: str
    layout: dict
    rois: int


CASES = {
    "plain": Case("50 ROIs", "full.tif", {}, rois=50),
    "deflate": Case("50 ROIs, deflate", "full_deflate.tif", DEFLATE, rois=50),
    "many": Case("1,000 ROIs", "full.tif", {}, rois=1000),
}


class Roi(NamedTuple):
    """Its shape is in the full scene's columns and rows."""

    name: str
    shape: shapely.Geometry


def sample_rois():
    """The training polygons, in the sample's columns and rows."""
    meta, _, shapes, (names,) = pyogrio.raw.read(TRAINING, columns=["class"])
    with rasterio.open(SAMPLE) as sample:

        def to_pixels(places):
            return np.transpose(~sample.transform @ np.array(transform(meta["crs"], sample.crs, *places.T)))

        return names, shapely.transform(shapely.from_wkb(shapes), to_pixels)


def scattered_rois():
    """Without end, each training polygon in turn on some mirrored copy of the sample, where its class holds too."""
    names, shapes = sample_rois()
    with rasterio.open(SAMPLE) as sample:
        size = np.array([sample.width, sample.height])
    origin = (FULL - size) // 2
    random = np.random.default_rng(0)
    while True:
        for position in random.permutation(len(names)):
            copy = random.integers(-COPIES_EACH_WAY, COPIES_EACH_WAY + 1, 2)
            is_mirrored = copy % 2
            across, down = 1 - 2 * is_mirrored
            shift = origin + (copy + is_mirrored) * size
            yield Roi(names[position], affine_transform(shapes[position], [across, 0, 0, down, *shift]))


def grown(rois, scene):
    """The regions that a click in the middle of each would give."""
    with contextlib.closing(Pyramid(rsclass.open_scene(scene))) as pyramid:
        seeds = sorted(rois, key=lambda roi: roi.shape.centroid.y)  # each part of the scene is then read once
        return [
            Roi(name, grow_region(pyramid, int(shape.centroid.x), int(shape.centroid.y), TOLERANCE))
            for name, shape in seeds
        ]


def write_rois(rois, scene, path):
    with rasterio.open(scene) as source:
        shapes = [affine_transform(roi.shape, source.transform.to_shapely()) for roi in rois]
        crs = source.crs.to_wkt()
    names = np.array([roi.name for roi in rois], object)
    pyogrio.raw.write(str(path), shapely.to_wkb(shapes), [names], ["class"], crs=crs, geometry_type="Polygon")


class User:
    """Works in one run of the studio. Times are in milliseconds."""

    def __init__(self, page, server, started):
        self.page = page
        self.server = server
        page.add_init_script(_RECORDER)
        page.goto(server.stdout.readline().strip())
        self.first_picture = self.wait_for("seen['picture shown']?.time") - 1000 * started

    def wait_for(self, expression):
        return self.page.wait_for_function(f"() => {expression}", polling=50).json_value()

    def wait_for_map(self, after=-1):
        """When the map of the present work was shown, which must be later than the version `after`."""
        is_new = f"seen['map shown']?.detail === studio.state.work.mapVersion && studio.state.work.mapVersion > {after}"
        return self.wait_for(f"{is_new} && seen['map shown'].time")

    def press_for_map(self, key):
        """The time from a key that makes an edit to the new map."""
        version = self.page.evaluate("studio.state.work.mapVersion")
        self.page.keyboard.press(key)
        return self.wait_for_map(after=version) - self.page.evaluate("seen.key")

    def choose(self, method, context):
        self.page.select_option("#method", method)
        self.wait_for(f"studio.state.work.method.name === '{method}'")
        self.page.set_checked("#context", context)
        self.wait_for(f"studio.state.work.method.context === {json.dumps(context)}")
        self.page.evaluate("document.activeElement.blur()")
        self.wait_for_map()

    def look_at(self, place, scale=1):
        """The scale is in the screen's pixels to one of the scene's."""
        self.page.evaluate("([place, scale]) => studio.camera.moveTo(place, scale)", [list(place), scale])

    def edit(self, roi, is_close):
        """Draw a square on that ROI's ground. It gives the time from Enter to the new map."""
        page = self.page
        centre = [roi.shape.centroid.x, roi.shape.centroid.y]
        if is_close:
            self.look_at(centre)
        else:
            page.keyboard.press("f")
        names = page.evaluate("studio.state.work.classes.map((entry) => entry.name)")
        page.keyboard.press(str(names.index(roi.name) + 1))
        page.keyboard.press("d")
        time.sleep(EDIT_PAUSE)
        for x, y in (page.evaluate("place => studio.toWindow(place)", centre) + CORNERS).tolist():
            page.mouse.click(x, y)
        return self.press_for_map("Enter")

    def drag(self, scale):
        """The time between frames, while the mouse drags the view in a circle around the scene's middle."""
        page = self.page
        self.look_at([side / 2 for side in FULL], scale)
        time.sleep(EDIT_PAUSE)
        angles = np.linspace(0, 2 * np.pi, 60)
        start, *spots = np.transpose([900 + 350 * np.cos(angles), 550 + 350 * np.sin(angles)]).tolist()
        page.mouse.move(*start)
        page.mouse.down()
        page.evaluate(_RECORD_FRAMES)
        for spot in spots:
            page.mouse.move(*spot)
        frames = page.evaluate("() => { const { frames } = seen; seen.frames = []; return frames; }")
        page.mouse.up()
        return np.diff(frames)

    def tour(self):
        """Look at every part of the scene closely, and undo and redo an edit there."""
        for row in range(TOUR_STEP[1] // 2, FULL[1], TOUR_STEP[1]):
            for col in range(TOUR_STEP[0] // 2, FULL[0], TOUR_STEP[0]):
                self.look_at((col, row))
                for key in ("Control+z", "Control+y"):
                    self.press_for_map(key)

    def save_and_sample(self):
        for button in ("#open-save", "#save-start", "#save-check", "#draw-sample"):
            self.page.click(button)
        self.wait_for("seen['point shown']")

    def answer(self):
        """The time from a key to every view of the next point."""
        time.sleep(POINT_PAUSE)
        self.page.evaluate("delete seen['point shown']")
        self.page.keyboard.press("1")
        return self.wait_for("seen['point shown']?.time") - self.page.evaluate("seen.key")

    def peak_megabytes(self):
        status = Path(f"/proc/{self.server.pid}/status").read_text(encoding="utf-8")
        return int(re.search(r"VmHWM:\s*(\d+)", status)[1]) * 1024 / 1e6


@contextlib.contextmanager
def started(browser, scene, rois):
    """The browser is open already, but has nothing in its cache."""
    with tempfile.TemporaryDirectory() as folder, browser.new_page(viewport=WINDOW) as page:
        write_rois(rois, scene, Path(folder, f"{scene.stem}_rois.gpkg"))
        page.set_default_timeout(60_000)
        time.sleep(1)  # until the new tab is at rest
        command = [*RSCLASS, "studio", scene, "--no-browser"]
        start = time.time()
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, cwd=folder) as server:
            try:
                yield User(page, server, start)
            finally:
                server.send_signal(signal.SIGINT)


def summary(milliseconds):
    return f"{np.median(milliseconds):,.0f} ({max(milliseconds):,.0f})"


def measured(browser, folder, case):
    """Each row's title and figure."""
    scene = make_scene(folder / case.file, **case.layout)
    places = scattered_rois()
    rois = grown([next(places) for _ in range(case.rois)], scene)
    shapes = [roi.shape for roi in rois]
    yield "Pixels in the ROIs", f"{shapely.area(shapes).sum():,.0f}"
    yield "Vertices of the ROIs", f"{shapely.get_num_coordinates(shapes).sum():,}"
    first_pictures = []
    for _ in range(STARTS - 1):
        with started(browser, scene, rois) as user:
            first_pictures.append(user.first_picture)
    with started(browser, scene, rois) as user:
        yield "The command to the first picture", summary([*first_pictures, user.first_picture])
        user.wait_for_map()
        for view, is_close in {"1:1": True, "whole scene": False}.items():
            for title, method in {"mixture and context": "mixture", "maximum likelihood": "maxlik"}.items():
                user.choose(method, context=method == "mixture")
                edits = [user.edit(next(places), is_close) for _ in range(EDITS)]
                yield f"An edit to its map: {title}, {view}", summary(edits)
        for view, scale in DRAG_SCALES.items():
            yield f"A frame while dragging, at {view}", summary(user.drag(scale))
        user.tour()
        user.save_and_sample()
        yield "A key to the next sample point", summary([user.answer() for _ in range(POINTS)])
        yield "The server's peak memory, in MB", f"{user.peak_megabytes():.0f}"


def main(folder, names):
    compileall.compile_dir(Path(rsclass.__file__).parent, quiet=1)  # as an installed package is
    cases = [CASES[name] for name in names]
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=FLAGS)
        columns = [dict(measured(browser, folder, case)) for case in cases]
    print(f"| Milliseconds: median (worst) | {' | '.join(case.title for case in cases)} |")
    print("|---" * (len(cases) + 1) + "|")
    for title in columns[0]:
        print(f"| {title} | {' | '.join(column[title] for column in columns)} |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--case", choices=CASES, action="append", help="by default all")
    arguments = parser.parse_args()
    main(arguments.folder.absolute(), arguments.case or CASES)
