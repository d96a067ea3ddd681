"""One file that rasterio opens, as a product."""

from collections.abc import Sequence

import numpy as np
from rasterio.enums import ColorInterp
from rasterio.io import DatasetReader

from rsclass.base.window import Shape
from rsclass.io.alpha import alpha_band
from rsclass.io.raster import check_readable, files_behind, grid_of, has_own_mask, is_address, open_dataset, shown_name
from rsclass.io.raster_source import RasterFile
from rsclass.io.sources import Channel
from rsclass.scenes.band_names import identify
from rsclass.scenes.products.product import SCENE_TAG, Product, SceneTag, require_few_bands
from rsclass.scenes.products.scale_tags import declared_scaling, units_after
from rsclass.scenes.stored_band import StoredBand

_RGB = (ColorInterp.red, ColorInterp.green, ColorInterp.blue)


def _descriptions(dataset: DatasetReader) -> Sequence[str | None]:
    try:
        return list(dataset.descriptions)
    except UnicodeError:
        return [None] * dataset.count


def _files(dataset: DatasetReader, path: str) -> tuple[str, ...]:
    if is_address(path):
        return (path,)
    return tuple(dict.fromkeys([*dataset.files, *files_behind(path)]))


def describe_image(path: str) -> Product:
    name = shown_name(path)
    with open_dataset(path) as dataset:
        check_readable(dataset)
        require_few_bands(dataset.count, name)
        alpha = alpha_band(dataset, _descriptions(dataset)[-1])
        count = dataset.count - 1 if alpha else dataset.count
        is_masked = bool(alpha) or has_own_mask(dataset)
        is_own_copy = SCENE_TAG in dataset.tags()
        tag = SceneTag.parse(dataset.tags().get(SCENE_TAG))
        ids = identify(_descriptions(dataset)[:count], dataset.dtypes[0], tag.sensor)
        grid = grid_of(dataset)
        source = RasterFile(path, dataset.driver, alpha)
        blocks = Shape(*dataset.block_shapes[0])
        scalings = list(map(declared_scaling, dataset.scales, dataset.offsets))[:count]
        units = units_after(scalings, tag.units)
        facts = zip(dataset.indexes, ids, dataset.dtypes, dataset.nodatavals)
        bands = tuple(
            StoredBand(
                id=id,
                grid=grid,
                channel=Channel(source, index, np.dtype(dtype)),
                stored_blocks=blocks,
                units=units,
                scaling=scalings[index - 1],
                nodata=() if nodata is None else (nodata,),
                has_source_mask=is_masked,
                may_guess_fill=nodata is None or not is_own_copy,
            )
            for index, id, dtype, nodata in facts
        )
        is_photo = dataset.colorinterp[:3] == _RGB
        rgb_bands = tuple(ids[:3]) if is_photo else ()
        files = _files(dataset, path)
    return Product(name=name, grid=grid, bands=bands, files=files, sensor=tag.sensor, units=units, rgb_bands=rgb_bands)
