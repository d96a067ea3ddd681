"""The median of scenes on one grid, on two threads: `bottleneck_median.py OUTPUT SCENE...`.

Each thread keeps its files open and reads whole blocks. Blocks with no data are not reduced.
"""

import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import bottleneck
import numpy as np
import rasterio

output, *paths = sys.argv[1:]
own = threading.local()
writing = threading.Lock()


def reduce_block(window):
    if not hasattr(own, "files"):
        own.files = [rasterio.open(path) for path in paths]
    stored = np.stack([file.read(window=window) for file in own.files])
    is_missing = (stored == 0).any(axis=1, keepdims=True)
    if is_missing.all():
        median = np.full(stored.shape[1:], np.nan, "f4")
    else:
        median = bottleneck.nanmedian(np.where(is_missing, np.float32("nan"), stored), axis=0)
    with writing:
        out.write(median, window=window)


with rasterio.open(paths[0]) as first:
    profile = first.profile | {"dtype": "float32", "nodata": np.nan, "interleave": "band"}
with (
    rasterio.Env(GDAL_CACHEMAX=64 * 2**20),
    rasterio.open(output, "w", **profile, zlevel=1, num_threads=2) as out,
    ThreadPoolExecutor(2) as pool,
):
    list(pool.map(reduce_block, [window for _, window in out.block_windows(1)]))
