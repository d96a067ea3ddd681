"""The median of scenes through odc-stac, xarray and dask, on two threads: `odc_median.py OUTPUT SCENE...`."""

import datetime
import sys
import threading
from pathlib import Path

import dask
import numpy as np
import odc.stac
import pystac
import rasterio
import rioxarray  # noqa: F401 (it adds .rio)
from rasterio.warp import transform_bounds

EXTENSIONS = [f"https://stac-extensions.github.io/{name}/v1.1.0/schema.json" for name in ("projection", "raster", "eo")]


def item_of(path):
    with rasterio.open(path) as file:
        west, south, east, north = box = transform_bounds(file.crs, "EPSG:4326", *file.bounds)
        fields = {
            "proj:epsg": file.crs.to_epsg(),
            "proj:shape": file.shape,
            "proj:transform": file.transform[:6],
            "raster:bands": [{"nodata": 0, "data_type": dtype} for dtype in file.dtypes],
            "eo:bands": [{"name": name} for name in file.descriptions],
        }
    ring = [(west, south), (east, south), (east, north), (west, north), (west, south)]
    day = datetime.datetime.fromisoformat(Path(path).stem[-10:])
    item = pystac.Item(path, {"type": "Polygon", "coordinates": [ring]}, box, day, {}, stac_extensions=EXTENSIONS)
    item.add_asset("image", pystac.Asset(path, media_type=pystac.MediaType.COG, roles=["data"], extra_fields=fields))
    return item


output, *paths = sys.argv[1:]
dask.config.set(scheduler="threads", num_workers=2)
with rasterio.open(paths[0]) as first:
    grid = odc.geo.geobox.GeoBox(first.shape, first.transform, first.crs)
    bands = first.descriptions
series = odc.stac.load(map(item_of, paths), bands, geobox=grid, chunks={"x": 1024, "y": 1024}, groupby="solar_day")
median = series.astype("float32").where(series != 0).median("time").to_dataarray("band")
median.rio.write_nodata(np.nan).rio.to_raster(
    output, tiled=True, compress="deflate", zlevel=1, interleave="band", lock=threading.Lock()
)
