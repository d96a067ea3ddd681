"""The description of an input's bands that every scene reader returns, and the reader of plain images."""

from __future__ import annotations

import json
from dataclasses import dataclass, field
from typing import Any

from rsclass.base import limits
from rsclass.base.bands import STORED, BandId, identify
from rsclass.base.errors import require
from rsclass.base.grid import Grid
from rsclass.io.archive import Keeper
from rsclass.io.raster import RasterFile, Source, check_readable, files_behind, grid_of, open_dataset, shown_name

SCENE_TAG = "RSCLASS_SCENE"


@dataclass(frozen=True)
class Band:
    """Where a band is stored. `gain` and `offset` convert it; `toa` would convert it to reflectance."""

    id: BandId
    source: Source
    index: int
    dtype: str
    nodata: tuple[float, ...] = ()
    masked: bool = False
    gain: float = 1.0
    offset: float = 0.0
    toa: tuple[float, float] | None = None


@dataclass(frozen=True)
class Quality:
    """A QA band. A pixel is fill, or cloud, when it has all the bits of any one pattern."""

    source: Source
    fill: tuple[int, ...]
    cloud: tuple[int, ...]


@dataclass(frozen=True)
class MissingQuality:
    """A QA band that the metadata lists but that is not there, and how cloudy the metadata says the scene is."""

    file: str
    cloud_percent: float


@dataclass(frozen=True)
class Product:
    """All that an input offers. `absent` has the usual bands whose files are missing."""

    name: str
    grid: Grid
    bands: tuple[Band, ...]
    blocks: tuple[int, int]
    files: tuple[str, ...] = ()
    sensor: str | None = None
    units: str = STORED
    quality: Quality | None = None
    missing_quality: MissingQuality | None = None
    absent: tuple[BandId, ...] = ()
    details: dict[str, Any] = field(default_factory=dict, compare=False)
    keeper: Keeper = field(default_factory=Keeper, compare=False)


def require_few_bands(count: int, name: str) -> None:
    require(count <= limits.BANDS, f"{name} has {count:,} bands, more than the limit of {limits.BANDS:,}.")


def recorded(tag: Any) -> dict[str, Any]:
    """The sensor and units that `stack` and `to_xarray` note with a scene."""
    try:
        data = json.loads(tag)
        sensor = data["sensor"]
        return {"sensor": None if sensor is None else str(sensor), "units": str(data["units"])}
    except (TypeError, ValueError, KeyError):
        return {}


def describe_image(path: str) -> Product:
    """Describe one file that rasterio opens."""
    name = shown_name(path)
    with open_dataset(path) as dataset:
        check_readable(dataset)
        require_few_bands(dataset.count, name)
        # GDAL tags the last of any four 8-bit bands as alpha, so only other counts have a true one.
        alpha = dataset.count not in (1, 4) and dataset.colorinterp[-1].name == "alpha"
        count, known = dataset.count - alpha, recorded(dataset.tags().get(SCENE_TAG))
        try:
            descriptions = dataset.descriptions[:count]
        except UnicodeError:
            descriptions = (None,) * count
        flags = [{flag.name for flag in band} for band in dataset.mask_flag_enums]
        bands = tuple(
            Band(
                id,
                RasterFile(path, dataset.driver),
                n,
                dtype,
                () if nodata is None else (nodata,),
                alpha or mask <= {"per_dataset"},
            )
            for n, (id, dtype, nodata, mask) in enumerate(
                zip(
                    identify(descriptions, dataset.dtypes[0], known.get("sensor")),
                    dataset.dtypes,
                    dataset.nodatavals,
                    flags,
                ),
                1,
            )
        )
        files = (path,) if "://" in path else tuple(dict.fromkeys([*dataset.files, *files_behind(path)]))
        return Product(name, grid_of(dataset), bands, dataset.block_shapes[0], files, **known)
