"""From a formula's text to its layer. A formula never opens a file, so a model file may hold any.

The layer's identity keeps the formula in one spelling, which leaves nothing to a default.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import NamedTuple

from rsclass.base import limits
from rsclass.base.bands import BandId
from rsclass.base.errors import InputError, listing, require, suggestion
from rsclass.base.units import DEGREES, INDEX, own_units
from rsclass.scenes.added.addition import FormulaRequest
from rsclass.scenes.added.computed import Computed, IndexLayer
from rsclass.scenes.added.expressions import Expression
from rsclass.scenes.added.indices import INDICES, require_reflectance
from rsclass.scenes.added.names import as_name, find_layer, word_for, words_of
from rsclass.scenes.added.neighbourhoods import Slope, Texture
from rsclass.scenes.layer import Layer
from rsclass.scenes.scene import Scene

KEYWORDS = (*INDICES, "texture", "slope")

_USUAL_TEXTURE_SIDE = 5
_SCALE = re.compile(r"(?P<pixels>\d{1,6})(?:x(?P=pixels)|px)?|(?P<metres>\d{1,7}(\.\d+)?) ?m", re.IGNORECASE)
_HEIGHTS = re.compile(r"elev|height|altitude|srtm|(?<![a-z])(nasa|g|cop)?(dem|dtm|dsm)(?![a-z])", re.IGNORECASE)


class Made(NamedTuple):
    layer: Layer
    description: str


def keyword_of(text: str) -> str | None:
    """The keyword that a formula such as "texture:red:7" starts with."""
    first = text.partition(":")[0].strip().lower()
    return first if first in KEYWORDS else None


def _operand(scene: Scene, word: str, formula: str) -> Layer:
    """A band or layer. An index serves too, without being added itself."""
    if layer := find_layer(scene, word):
        return layer
    if word.lower() in INDICES:
        return _index(scene, word.lower(), word.lower(), ()).layer
    known = words_of(scene)
    are_only_numbered = all(band.name.isdigit() and not band.role for band in scene.product.band_ids)
    remedy = " Say which band is which with `sensor=` or `band_names=`." if are_only_numbered else ""
    raise InputError(
        f"{formula} needs '{word}', which is no band or earlier layer of {scene.name}.{suggestion(word, known)} "
        f"It has {listing(known, 30)}.{remedy}"
    )


def _index(scene: Scene, name: str, keyword: str, arguments: Sequence[str]) -> Made:
    """With the name of an added raster as its argument, it is made from that one's bands."""
    require(len(arguments) <= 1, f"Write {keyword}, or {keyword}:NAME for a date that was added under that name.")
    index = INDICES[keyword]
    expression = Expression.parse(index.expression)
    words = {role: "_".join([role, *arguments]) for role in expression.names}
    operands = tuple(_operand(scene, word, keyword.upper()) for word in words.values())
    if index.needs_reflectance:
        require_reflectance(keyword, operands[0], scene.name)
    id = BandId(name, formula=":".join([keyword, *arguments]))
    layer = IndexLayer(id=id, units=INDEX, grid=scene.product.grid, expression=expression, operands=operands)
    return Made(layer, expression.text_with(words))


def _texture_side(scale: str | None, metres_a_pixel: float | None) -> int:
    """The odd number of pixels that is nearest to a scale."""
    found = _SCALE.fullmatch(scale or str(_USUAL_TEXTURE_SIDE))
    require(found, f"The scale of a texture is in pixels or metres, as in texture:7 or texture:210m, not '{scale}'.")
    assert found
    if found["pixels"]:
        side = int(found["pixels"])
        require(side % 2, f"A texture's square has a pixel at its centre, so its side is odd, not {side}.")
    elif metres_a_pixel is None:
        raise InputError(f"A texture of {scale} needs a scene with a CRS. Give its side in pixels, as in texture:5.")
    else:
        side = 2 * int(float(found["metres"]) / metres_a_pixel / 2) + 1
    require(
        3 <= side <= limits.TEXTURE_SIDE,
        f"A texture spans from 3 to {limits.TEXTURE_SIDE} pixels, but {scale} is {side:,} in this scene. Choose "
        "another scale or `resolution=`.",
    )
    return side


def _usual_texture_input(scene: Scene) -> Layer:
    return find_layer(scene, "nir") or _operand(scene, word_for((*scene.bands, *scene.product.band_ids)[0]), "texture")


def _texture(scene: Scene, name: str, arguments: Sequence[str]) -> Made:
    """Its formula has the scale in metres where it can, so that a model finds it again at another resolution."""
    scales = [argument for argument in arguments if argument[:1].isdigit()]
    words = [argument for argument in arguments if argument not in scales]
    require(len(scales) <= 1 and len(words) <= 1, "A texture takes one band and one scale, as in texture:swir1:7.")
    original = _operand(scene, words[0], "texture") if words else _usual_texture_input(scene)
    grid = scene.product.grid
    metres_a_pixel = grid.cell_width()
    scale = scales[0] if scales else None
    side = _texture_side(scale, metres_a_pixel)
    if scale is None or not scale.lower().endswith("m"):
        scale = str(side) if metres_a_pixel is None else f"{float(f'{side * metres_a_pixel:.3g}'):g}m"
    word = word_for(original.id)
    id = BandId(name, formula=f"texture:{word}:{scale.lower()}")
    layer = Texture(id=id, units=own_units(name), grid=grid, original=original, side=side)
    in_metres = "" if metres_a_pixel is None else f" ({side * metres_a_pixel:,.0f} m)"
    return Made(layer, f"the standard deviation of {word} in {side} × {side} pixels{in_metres}")


def _heights(scene: Scene) -> str:
    """The one layer that is named as heights are, or else the one raster of a single band that was added."""
    named = [word for word in words_of(scene) if _HEIGHTS.search(word) and not word.lower().startswith("slope")]
    single = [band.name for band in scene.bands if band.name == band.raster]
    candidates = named or single
    require(candidates, "A slope needs heights. Add them before it, as in `add='dem.tif'`, or write slope:BAND.")
    require(len(candidates) == 1, f"A slope could be that of {listing(candidates)}. Say which, as in slope:NAME.")
    return candidates[0]


def _slope(scene: Scene, name: str, arguments: Sequence[str]) -> Made:
    require(len(arguments) <= 1, "Write slope, or slope:NAME with the name of a layer of heights.")
    grid = scene.product.grid
    require(grid.crs, f"A slope needs the size of a pixel on the ground, but {scene.name} has no CRS.")
    original = _operand(scene, arguments[0] if arguments else _heights(scene), "slope")
    word = word_for(original.id)
    layer = Slope(id=BandId(name, formula=f"slope:{word}"), units=DEGREES, grid=grid, original=original)
    return Made(layer, f"the slope of {word}, in degrees")


def _expression(scene: Scene, name: str, text: str) -> Made:
    typed = Expression.parse(text)
    layers = {word: _operand(scene, word, f"{name}={text}") for word in typed.names}
    expression = Expression.parse(typed.text_with({word: word_for(layer.id) for word, layer in layers.items()}))
    by_word = {word_for(layer.id): layer for layer in layers.values()}
    layer = Computed(
        id=BandId(name, formula=expression.text),
        units=own_units(name),
        grid=scene.product.grid,
        expression=expression,
        operands=tuple(by_word[word] for word in expression.names),
    )
    return Made(layer, expression.text)


def _arguments(formula: str) -> list[str]:
    return [argument.strip() for argument in formula.split(":")[1:]]


def name_of(request: FormulaRequest) -> str:
    return request.name or as_name("_".join([str(keyword_of(request.formula)), *_arguments(request.formula)]))


def make_layer(scene: Scene, request: FormulaRequest) -> Made:
    """The formula's layer, made from the scene's bands and earlier layers."""
    keyword = keyword_of(request.formula)
    if keyword is None:
        assert request.name is not None, "an expression is told by its name"
        return _expression(scene, request.name, request.formula)
    arguments = _arguments(request.formula)
    name = name_of(request)
    if keyword == "texture":
        return _texture(scene, name, arguments)
    if keyword == "slope":
        return _slope(scene, name, arguments)
    return _index(scene, name, keyword, arguments)
