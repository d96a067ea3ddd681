"""Time a full Sentinel-2 tile against decoding its files once. Run it as `python benchmarks/sentinel2.py FOLDER`.

The tile is made in that folder the first time: the Olinda sample mirrored outward, with noise, and a fifth cloud.
"""

import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import rasterio

ROOT = Path(__file__).parents[1]
sys.path.append(str(ROOT / "tests"))

import sentinel_files as layout  # noqa: E402

SIDE = 10_980


def mirrored(values, side):
    return np.pad(values, [(0, side - size) for size in values.shape], "symmetric")


def make_tile(folder):
    random = np.random.default_rng(0)
    with rasterio.open(ROOT / "scenes/olinda.tif") as file:
        sample = file.read().astype("u2") * 20
    bands = {}
    for name, values in zip(layout.USUAL, sample):
        side = SIDE * 10 // layout.METRES[name]
        fine = mirrored(values, SIDE)[:: SIDE // side, :: SIDE // side]
        bands[name] = fine + random.integers(1, 40, fine.shape, "u2")
    is_cloud = np.kron(random.random((90, 90)) < 0.2, np.ones((61, 61), bool))
    is_cloud[:200, :200] = False
    layout.write_safe(bands, classes=np.where(is_cloud, 9, layout.VEGETATION).astype("u1"), folder=folder)
    with rasterio.open(ROOT / "training_rois/olinda_training_mask.tif") as file:
        profile = file.profile | {"crs": layout.CRS, "transform": layout.transform(10)}
        with rasterio.open(folder / "rois.tif", "w", **profile) as rois:
            rois.write(file.read())


def decode_row(job):
    path, windows = job
    with rasterio.Env(GDAL_NUM_THREADS=1), rasterio.open(path) as file:
        for window in windows:
            file.read(window=window)


def seconds_to_decode(product):
    names = [f"{name}_{layout.METRES[name]}m" for name in layout.USUAL] + ["SCL_20m"]
    jobs = []
    for path in (next(product.rglob(f"*{name}.jp2")) for name in names):
        with rasterio.open(path) as file:
            windows = [window for _, window in file.block_windows(1)]
        tops = sorted({window.row_off for window in windows})
        jobs += [(path, [window for window in windows if window.row_off == top]) for top in tops]
    start = time.perf_counter()
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(decode_row, jobs))
    return time.perf_counter() - start


def run(*words):
    """The seconds and peak megabytes of a command."""
    start = time.perf_counter()
    process = subprocess.Popen([sys.executable, "-m", "rsclass", *map(str, words)], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"rsclass {words[0]} failed.")
    return time.perf_counter() - start, usage.ru_maxrss // 1024


def main(folder):
    if not (folder / "rois.tif").exists():
        make_tile(folder)
        return print("The tile is made. Run this again to time it.")
    (product,) = folder.glob("*.SAFE")
    classify = ["classify", product, "--rois", folder / "rois.tif", "-o", folder / "map.tif", "--overwrite"]
    run(*classify, "--window", "0,0,512,512")  # compiles the loops
    timings = {"`classify`": run(*classify), "`classify --resolution 20`": run(*classify, "--resolution", 20)}
    floor = seconds_to_decode(product)
    print("| Job | Seconds | Peak MB | Of the decoding time |\n|---|---|---|---|")
    print(f"| Decoding the six bands and SCL, on two threads | {floor:.1f} | | 1.00 |")
    for job, (seconds, megabytes) in timings.items():
        print(f"| {job} | {seconds:.1f} | {megabytes} | {seconds / floor:.2f} |")
    return None


if __name__ == "__main__":
    main(Path(sys.argv[1]))
