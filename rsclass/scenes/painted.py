"""Finding the classes of a mask that is painted in colours."""

from collections import Counter
from dataclasses import replace
from functools import partial

import numpy as np

from rsclass.base import limits
from rsclass.base.errors import announce, require
from rsclass.base.window import Window
from rsclass.io.painted import Painted, packed
from rsclass.io.sources import Channel
from rsclass.scenes.products.product import Product
from rsclass.scenes.scene import Scene
from rsclass.tiling.runner import Runner

_BLACK = 0x000000
_WHITE = 0xFFFFFF
_GREY_STEP = 0x010101
_COUNTING_BYTES = 24


def is_picture(product: Product) -> bool:
    return len(product.bands) == len(product.rgb_bands) == 3 and product.bands[0].channel.dtype == np.uint8


def _require_few(count: int, name: str) -> None:
    require(
        count <= limits.CLASSES,
        f"{name} has 3 bands and more than {limits.CLASSES} colours, but a map or mask has one band, or a colour for "
        "each class. Check the order of the files, or save the mask as a PNG, without smoothing.",
    )


def _count_tile(picture: Scene, tile: Window) -> dict[int, int]:
    values, valid = picture.read(tile)
    colors, counts = np.unique(packed(values)[valid], return_counts=True)
    _require_few(len(colors), picture.name)
    return dict(zip(colors.tolist(), counts.tolist()))


def _count_colors(product: Product, runner: Runner) -> Counter[int]:
    bands = [replace(band, nodata=()) for band in product.bands]  # a nodata of 0 would take pure red with it
    picture = replace(Scene.of(product, bands), runner=runner)
    found: Counter[int] = Counter()
    for part in picture.collect(partial(_count_tile, picture), picture.tiles(_COUNTING_BYTES), "Reading colours"):
        found.update(part)
    _require_few(len(found), product.name)
    return found


def as_class_ids(product: Product, runner: Runner) -> Product:
    """A picture as one band. Greys are ids as they stand. The background is black, or white where that is commonest."""
    found = _count_colors(product, runner)
    band = product.bands[0]
    if all(color % _GREY_STEP == 0 for color in found):
        return replace(product, bands=(band,))
    is_on_white = found[_WHITE] == max(found.values())
    background = _WHITE if is_on_white else _BLACK
    if found[background]:
        announce(
            [f"In {product.name}, each colour is a class, and {'white' if is_on_white else 'black'} is unlabelled."]
        )
    source = Painted(band.channel.source, tuple(sorted(found.keys() - {background})))
    return replace(product, bands=(replace(band, channel=Channel(source, 1, np.dtype(np.uint16)), nodata=()),))
