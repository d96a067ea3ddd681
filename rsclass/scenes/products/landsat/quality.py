"""Landsat's QA bands."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

from rsclass.base.errors import require
from rsclass.scenes.products.image import describe_image
from rsclass.scenes.products.product import Product
from rsclass.scenes.validity import QualityBand

_QUALITY_NAME = re.compile(r"(QA_PIXEL|BQA|PIXEL_QA)$", re.I)
_FILL_BIT = 1


@dataclass(frozen=True)
class _Layout:
    """The bit patterns of cloud with its fringe, cirrus and shadow."""

    name: str
    cloud: tuple[int, ...]


_COLLECTION_2 = _Layout("collection 2", (1 << 1, 1 << 2, 1 << 3, 1 << 4))
_COLLECTION_1 = _Layout("collection 1", (1 << 4, 3 << 7, 3 << 11))
_COLLECTION_1_LEVEL_2 = _Layout("collection 1, level 2", (1 << 3, 1 << 5, 3 << 8))
_EARLY_OLI = _Layout("OLI before collections", (3 << 12, 3 << 14))


def is_quality_file(name: str) -> bool:
    return bool(_QUALITY_NAME.search(Path(name).stem))


def best_quality_file(names: Iterable[str]) -> str | None:
    """A Level-2 order may come with its input's BQA beside its own band."""
    return min(filter(is_quality_file, names), key=lambda name: "BQA" in name.upper(), default=None)


def _layout(name: str, sensor: str | None, collection: int) -> _Layout:
    stem = Path(name).stem.upper()
    if stem.endswith("PIXEL_QA"):
        return _COLLECTION_1_LEVEL_2
    if stem.endswith("QA_PIXEL") or collection not in (0, 1):
        return _COLLECTION_2
    if collection == 0 and sensor == "OLI":  # the other sensors then had no QA band
        return _EARLY_OLI
    return _COLLECTION_1


def with_quality(product: Product, name: str, path: str, collection: int) -> Product:
    """The product with its bands masked by this QA file. `collection` is 0 for a product from before those."""
    image = describe_image(path)
    channel = image.bands[0].channel
    require(
        product.grid.coincides_with(image.grid),
        f"{name} lies on another grid than the bands. Cut it alike, or remove it.",
    )
    require(
        channel.dtype.kind in "ui",
        f"{name} is not of an integer type, so its bits cannot be read. Use the original, or remove it.",
    )
    layout = _layout(name, product.sensor, collection)
    quality = QualityBand(channel, fill=(_FILL_BIT,), cloud=layout.cloud)
    masked = product.with_bands_changed(lambda band: replace(band, quality=quality))
    return replace(masked, files=product.files + image.files, quality_name=f"{name} ({layout.name})")
