"""A SAFE product, read by its metadata file. Its images are opened one by one, so that a missing one is seen."""

from __future__ import annotations

import posixpath
import re
import zipfile
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np

from rsclass.base.bands import BandId, band_number
from rsclass.base.errors import announce, require
from rsclass.base.grid import Grid
from rsclass.base.rescale import pixel_side
from rsclass.base.sensors import SENTINEL_2, SENTINEL_2_BANDS
from rsclass.io.packed_mask import PackedMask
from rsclass.io.sources import Channel
from rsclass.io.tree import FolderTree, Tree, ZipTree, zip_entries
from rsclass.scenes import flags
from rsclass.scenes.products.band_files import absent_bands, assemble
from rsclass.scenes.products.image import describe_image
from rsclass.scenes.products.product import MissingQuality, Product
from rsclass.scenes.products.sentinel2.cloud_polygons import read_cloud_polygons
from rsclass.scenes.products.sentinel2.metadata import METADATA_NAMES, NODATA, SATURATED, Metadata
from rsclass.scenes.quality import QualityBand
from rsclass.scenes.stored_band import StoredBand

_IMAGE_NAME = re.compile(r"_(?P<band>B\d[\dA]|SCL)(_(?P<metres>\d\d)m)?$")
_CLASSIFICATION = "SCL"
_OPAQUE_AND_CIRRUS = 2
"""The first bands of Level 1C's mask. Its third is snow."""


def find_safe(path: Path) -> Tree | None:
    """The product that this folder, zip or metadata file is, or that is the folder's only content."""
    if path.name in METADATA_NAMES:
        return FolderTree(path.parent)
    if path.is_dir():
        inner = list(path.glob("*.SAFE"))
        roots = [root for root in [path, *inner] if (root / "GRANULE").is_dir() or root.suffix == ".SAFE"]
        require(len(inner) < 2, f"{path} holds {len(inner)} Sentinel-2 products. Name one.")
        return FolderTree(roots[-1]) if roots else None
    if not zipfile.is_zipfile(path):
        return None
    names = [entry.filename for entry in zip_entries(path)]
    folders = {name.partition("GRANULE/")[0] for name in names if "GRANULE/" in name}
    require(len(folders) < 2, f"{path} holds {len(folders)} Sentinel-2 products. Unpack it, and name one.")
    return ZipTree(path, folders.pop()) if folders else None


def _listed_images(metadata: Metadata) -> dict[str, list[str]]:
    """For each band number, and for SCL, its files from the finest to the coarsest."""
    images = defaultdict(list)
    for image in sorted(metadata.images, key=lambda name: name[-3:]):
        if found := _IMAGE_NAME.search(image):
            images[band_number(found["band"]) or _CLASSIFICATION].append(f"{image}.jp2")
    return dict(images)


def calibrated(band: StoredBand, metadata: Metadata) -> StoredBand:
    if band.id.name not in metadata.offsets:
        return band
    band = band.with_nodata(NODATA).with_nodata(SATURATED)
    return replace(band, scaling=metadata.scaling(band.id.name), units=metadata.units)


def _with_coarser_copy(band: StoredBand, tree: Tree, images: list[str]) -> StoredBand:
    """Level 2A repeats most of its 10 m bands at 20 m, which is a quarter of the decoding."""
    has_copy = len(images) > 1 and images[1].endswith("_20m.jp2")
    path = tree.find(images[1]) if has_copy else None
    return replace(band, coarser=describe_image(path).bands[0].storage) if path else band


def _quality_in(path: str, kind: flags.Flags, count: int) -> QualityBand:
    image = describe_image(path)
    channels = tuple(band.channel for band in image.bands[:count])
    return replace(image.bands[0].as_quality(kind), name=image.name, channels=channels)


def _level_1_quality(tree: Tree, granule: str, coarsest: Grid) -> QualityBand | None:
    if raster := tree.find(f"{granule}/QI_DATA/MSK_CLASSI_B00.jp2"):
        return _quality_in(raster, flags.CLOUD_MASK, _OPAQUE_AND_CIRRUS)
    polygons = tree.on_disk(f"{granule}/QI_DATA/MSK_CLOUDS_B00.gml")
    if polygons is None:
        return None
    channel = Channel(PackedMask.of(read_cloud_polygons(polygons, coarsest)), 1, np.dtype(np.uint8))
    name = Path(polygons).name
    return QualityBand(name=name, channels=(channel,), flags=flags.CLOUD_MASK, own_grid=coarsest, grid=coarsest)


def with_clouds(product: Product, tree: Tree, metadata: Metadata) -> Product:
    if metadata.acquisition.level == 2:
        wanted = _listed_images(metadata).get(_CLASSIFICATION, [_CLASSIFICATION])[0]
        path = tree.find(wanted)
        quality = _quality_in(path, flags.SCL, 1) if path else None
    else:
        wanted = "the cloud mask in QI_DATA"
        granule = next(iter(metadata.images), "").partition("/IMG_DATA")[0]
        coarsest = max((band.grid for band in product.bands), key=pixel_side)
        quality = _level_1_quality(tree, granule, coarsest)
    if quality:
        return product.with_quality(quality)
    missing = posixpath.basename(wanted)
    announce([f"{product.name} lacks {missing}, so clouds are not masked."])
    return replace(product, missing_quality=MissingQuality(missing, metadata.cloud_percent))


def describe_safe(name: str, tree: Tree) -> Product:
    paths = [path for path in map(tree.on_disk, METADATA_NAMES) if path]
    require(
        paths,
        f"{name} has neither {' nor '.join(METADATA_NAMES)}. Download it again; a product with several tiles, from "
        "before December 2016, is offered in today's format too.",
    )
    metadata = Metadata.read(paths[0])
    images = _listed_images(metadata)
    found = {band: path for band in SENTINEL_2_BANDS if band in images and (path := tree.find(images[band][0]))}
    require(found, f"{name} holds none of the band files that {metadata.name} lists. Download the whole product.")
    product = assemble(name, {BandId.numbered(band, SENTINEL_2): path for band, path in found.items()})
    product = product.with_bands_changed(lambda band: _with_coarser_copy(band, tree, images[band.id.name]))
    product = with_clouds(product.with_bands_changed(lambda band: calibrated(band, metadata)), tree, metadata)
    return replace(
        product,
        files=tuple(dict.fromkeys([*product.files, *tree.files])),
        sensor=SENTINEL_2,
        units=metadata.units,
        acquisition=metadata.acquisition,
        absent=absent_bands(SENTINEL_2, found),
        keeper=tree.keeper,
    )
