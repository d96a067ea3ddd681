"""The names of added layers, and finding the layer that a name in a formula means."""

from __future__ import annotations

import re
from dataclasses import replace

from rsclass.base.bands import BandId, band_number, role_in
from rsclass.base.errors import require
from rsclass.base.sensors import KNOWN_ROLES
from rsclass.scenes.added.addition import Addition
from rsclass.scenes.added.warp import Warped
from rsclass.scenes.layer import Layer
from rsclass.scenes.rescaled import layers_on
from rsclass.scenes.scene import Scene

_NUMBERED = re.compile(r"b(and)?_?\d{1,3}a?", re.IGNORECASE)
_LONGEST_NAME = 100


def as_name(text: str) -> str:
    """Text as one word that an expression can hold."""
    word = re.sub(r"\W+", "_", text).strip("_")[:_LONGEST_NAME]
    return word if word.isidentifier() else f"layer_{word}".rstrip("_")


def checked_name(name: str) -> str:
    require(
        name.isidentifier() and len(name) <= _LONGEST_NAME,
        f"'{name}' cannot name a layer. Start with a letter, and use only letters, digits and _, as in wet_season.",
    )
    require(
        name.lower() not in KNOWN_ROLES and not _NUMBERED.fullmatch(name),
        f"'{name}' is the name of a band. Give the added layer another.",
    )
    return name


def word_for(band: BandId) -> str:
    """What a formula calls a band: its role, which holds across sensors, or else its number or name."""
    if band.role:
        return band.role
    if re.fullmatch(r"\d+A?", band.name):
        return f"b{band.name.lower()}"
    return as_name(band.name)


def _answers_to(band: BandId, word: str) -> bool:
    if _NUMBERED.fullmatch(word):
        return band.name == band_number(word)
    if word.casefold() in (word_for(band).casefold(), as_name(band.name).casefold()):
        return True
    return word.isalnum() and band.role is not None and band.role == role_in(word)


def _unchosen_band_of_raster(addition: Addition, word: str) -> Layer | None:
    """The band that a word such as nir_august names, though it is not among the raster's layers."""
    own_word = word.casefold().removesuffix(f"_{addition.name.casefold()}")
    if addition.warp is None or own_word == word.casefold():
        return None
    other = addition.warp.other
    band = find_layer(other, own_word)
    if band is None:
        return None
    warp = replace(addition.warp, other=replace(other, layers=(band,)))
    return Warped.of(warp, 0, BandId(f"{word_for(band.id)}_{addition.name}", raster=addition.name))


def find_layer(scene: Scene, word: str) -> Layer | None:
    """One of the scene's layers, or a band or added layer that was not chosen."""
    for layer in (*scene.layers, *scene.added_layers):
        if _answers_to(layer.id, word):
            return layer
    for band in scene.product.bands:
        if _answers_to(band.id, word):
            companions = [own for own in scene.stored_bands if own.id != band.id]  # fill is told by all bands at once
            return layers_on(scene.product.grid, [band, *companions])[0]
    return next(filter(None, (_unchosen_band_of_raster(addition, word) for addition in scene.additions)), None)


def words_of(scene: Scene) -> list[str]:
    """All that a formula can name."""
    return list(dict.fromkeys(word_for(band) for band in (*scene.product.band_ids, *scene.bands)))
