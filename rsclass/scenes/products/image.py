"""One file that rasterio opens, as a product."""

import numpy as np
from rasterio.enums import ColorInterp
from rasterio.io import DatasetReader

from rsclass.base.window import Shape
from rsclass.io.alpha import alpha_band
from rsclass.io.decoded_blocks import decoded_once
from rsclass.io.raster import check_readable, files_behind, grid_of, has_own_mask, is_address, open_dataset, shown_name
from rsclass.io.raster_source import RasterFile
from rsclass.io.sources import Channel
from rsclass.scenes.products.band_tags import descriptions_of, tagged_bands
from rsclass.scenes.products.product import SCENE_TAG, Product, SceneTag, require_few_bands
from rsclass.scenes.products.scale_tags import declared_scaling, units_after
from rsclass.scenes.products.variables import image_variables, join_variables
from rsclass.scenes.stored_band import StoredBand

_RGB = (ColorInterp.red, ColorInterp.green, ColorInterp.blue)


def _files(dataset: DatasetReader, path: str) -> tuple[str, ...]:
    if is_address(path):
        return (path,)
    return tuple(dict.fromkeys([*dataset.files, *files_behind(path)]))


def _describe_bands(dataset: DatasetReader, path: str) -> Product:
    name = shown_name(path)
    check_readable(dataset)
    require_few_bands(dataset.count, name)
    alpha = alpha_band(dataset, descriptions_of(dataset)[-1])
    count = dataset.count - 1 if alpha else dataset.count
    is_masked = bool(alpha) or has_own_mask(dataset)
    tag_text = dataset.tags().get(SCENE_TAG)
    tag = SceneTag.parse(tag_text)
    tagged = tagged_bands(dataset, count, tag.sensor)
    grid = grid_of(dataset)
    blocks = Shape(*dataset.block_shapes[0])
    source = decoded_once(RasterFile(path, dataset.driver, alpha), grid.window, blocks)
    scalings = list(map(declared_scaling, dataset.scales, dataset.offsets))[:count]
    units = units_after(scalings, tag.units)
    facts = zip(dataset.indexes, tagged, dataset.dtypes, dataset.nodatavals, scalings)
    bands = tuple(
        StoredBand(
            id=band.id,
            grid=grid,
            channel=Channel(source, index, np.dtype(dtype)),
            stored_blocks=blocks,
            units=units,
            scaling=scaling,
            nodata=() if nodata is None else (nodata,),
            has_source_mask=is_masked,
            is_bad=band.is_bad,
            may_guess_fill=nodata is None or tag_text is None,  # rsclass's own copies declare all their fill
        )
        for index, band, dtype, nodata, scaling in facts
    )
    is_photo = dataset.colorinterp[:3] == _RGB
    rgb_bands = tuple(band.id for band in bands[:3]) if is_photo else ()
    files = _files(dataset, path)
    return Product(
        name=name,
        grid=grid,
        bands=bands,
        files=files,
        sensor=tag.sensor,
        units=units,
        rgb_bands=rgb_bands,
        layer_tags=tag.layers,
    )


def describe_image(path: str) -> Product:
    with open_dataset(path) as dataset:
        if dataset.count or dataset.driver != "netCDF":
            return _describe_bands(dataset, path)
        parts = [part for key, part in dataset.tags(ns="SUBDATASETS").items() if key.endswith("_NAME")]
    variables = {name: describe_image(part) for name, part in image_variables(parts).items()}
    return join_variables(path, shown_name(path), variables)
