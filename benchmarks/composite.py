"""Time the median of full-size scenes, file to file. Run it as `python benchmarks/composite.py FOLDER [JOB...]`.

Twelve scenes are made in that folder the first time, which takes 8 GB. The 120 are links to them, under other dates.
"""

import argparse
import datetime
import shutil
import sys
from pathlib import Path

import numpy as np
import rasterio
from make_scene import DEFLATE, make_scene
from programs import HERE, RSCLASS, timed
from rasterio.windows import Window

ROLES = ("blue", "green", "red", "nir", "swir1", "swir2")
CLOUD_SIDE = 97
PEERS = {"bottleneck": "rasterio and bottleneck, two threads", "odc": "odc-stac and xarray"}
JOBS = [*PEERS, "shifted", "many"]


def make_date(base, path, seed):
    """The base scene with its own brightness and noise, and a fifth of it lost to cloud."""
    random = np.random.default_rng(seed)
    gain = np.float32(random.uniform(0.18, 0.22))
    draft = path.with_suffix(".part")
    with rasterio.open(base) as source, rasterio.open(draft, "w", **source.profile | DEFLATE, zlevel=1) as out:
        out.descriptions = ROLES
        is_clear = random.random((source.height // CLOUD_SIDE + 1, source.width // CLOUD_SIDE + 1)) > 0.2
        for top in range(0, source.height, 256):
            window = Window(0, top, source.width, min(256, source.height - top))
            stored = source.read(window=window)
            values = (stored * gain).astype("u2") + random.integers(1, 40, stored.shape, "u2")
            clear = is_clear[np.arange(top, top + window.height) // CLOUD_SIDE][
                :, np.arange(source.width) // CLOUD_SIDE
            ]
            out.write(values * (clear & (stored[0] > 0)), window=window)
    draft.replace(path)


def scenes(folder, count):
    base = make_scene(folder / "base.tif", dtype="uint16")
    days = (datetime.date(2020, 1, 1) + datetime.timedelta(8 * number) for number in range(count))
    paths = [folder / f"scene_{day}.tif" for day in days]
    for number, path in enumerate(paths):
        if path.exists():
            continue
        if number < 12:
            make_date(base, path, number)
        else:
            path.hardlink_to(paths[number % 12])
    return paths


def shifted(paths):
    """Copies that lie whole pixels apart, as the dates of a Landsat path do, so that their blocks do not line up."""
    copies = [path.with_name(f"shifted_{path.name}") for path in paths]
    for number, (path, copy) in enumerate(zip(paths, copies)):
        if not copy.exists():
            draft = shutil.copyfile(path, copy.with_suffix(".part"))
            with rasterio.open(draft, "r+") as file:
                file.transform = file.transform @ rasterio.Affine.translation(-7 * number, 5 * number)
            draft.replace(copy)
    return copies


def require_equal(first, second):
    with rasterio.open(first) as ours, rasterio.open(second) as theirs:
        for top in range(0, ours.height - 256, 1024):
            window = Window(0, top, ours.width, 256)
            np.testing.assert_array_equal(ours.read(window=window), theirs.read(window=window))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("jobs", nargs="*", default=JOBS, help=f"any of {', '.join(JOBS)}; by default all")
    parser.add_argument("--peer-python", default=sys.executable, help="a Python that has the peers")
    arguments = parser.parse_args()
    folder = arguments.folder
    twelve = scenes(folder, 12)
    median = [*RSCLASS, "composite", "-o", folder / "median.tif", "--overwrite"]
    timed([*median, *twelve, "--window", "3500,3500,64,64"], repeats=1)  # compiles the loop
    ours = timed([*median, *twelve])

    def show(job, timing):
        print(
            f"| {job} | {timing.seconds:.1f} | {timing.megabytes:.0f} | {timing.seconds / ours.seconds:.2f} |",
            flush=True,
        )

    print("| Job | Seconds | Peak MB | Of the first row's time |\n|---|---|---|---|")
    show("rsclass, 12 scenes", ours)
    for peer in (job for job in arguments.jobs if job in PEERS):
        script = HERE / f"peers/{peer}_median.py"
        show(PEERS[peer], timed([arguments.peer_python, script, folder / "peer.tif", *twelve]))
        require_equal(folder / "median.tif", folder / "peer.tif")
    if "shifted" in arguments.jobs:
        show("rsclass, 12 scenes whose blocks do not line up", timed([*median, *shifted(twelve)]))
    if "many" in arguments.jobs:
        show("rsclass, 120 scenes", timed([*median, *scenes(folder, 120)]))


if __name__ == "__main__":
    main()
