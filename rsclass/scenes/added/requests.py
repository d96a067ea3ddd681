"""Telling what each item of `add` is."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from rsclass.base.errors import InputError, listing, require, suggestion
from rsclass.base.sources import AddSources, SceneSource
from rsclass.io.arrays import is_xarray
from rsclass.io.files import is_remote
from rsclass.scenes.added.addition import FormulaRequest, RasterRequest, Request
from rsclass.scenes.added.formulas import KEYWORDS, keyword_of, name_of
from rsclass.scenes.added.names import as_name, checked_name
from rsclass.scenes.products.describe import describe
from rsclass.scenes.scene import Scene

_FILE_SUFFIX = re.compile(r"[\w)]\.[a-z]\w{1,4}$", re.IGNORECASE)
_PRODUCT_SUFFIX = re.compile(r"(_MTL|\.tar)?\.[a-z]\w{1,4}$", re.IGNORECASE)


class Item(NamedTuple):
    """A formula's text or a raster, with the name that the user gave it."""

    name: str | None
    source: SceneSource
    is_raster: bool


def _is_there(text: str) -> bool:
    return is_remote(text) or os.path.exists(os.path.expanduser(text))


def _is_raster(text: str) -> bool:
    """A keyword wins over a file of its name. A file that is missing is known by its suffix, and is reported as one."""
    if text.lower() in KEYWORDS:
        return False
    return keyword_of(text) is None and (_is_there(text) or bool(_FILE_SUFFIX.search(text)))


def _item(name: str | None, source: SceneSource) -> Item:
    if not isinstance(source, str):
        return Item(name, source, is_raster=True)
    text = source.strip()
    require(text, "`add=` is empty. Give an index such as ndvi, NAME=EXPRESSION, texture, or a raster.")
    return Item(name, text, _is_raster(text))


def _items_in_text(text: str) -> list[Item]:
    words = [word for word in re.split(r"[,;\s]+", text) if word]
    if words and all(map(keyword_of, words)):
        return [_item(None, word) for word in words]
    name, has_name, rest = text.partition("=")
    if has_name and not _is_there(text.strip()):
        return [_item(name.strip(), rest)]
    item = _item(None, text)
    if not item.is_raster and keyword_of(text) is None:
        raise InputError(
            f"`add=` takes {listing(KEYWORDS)}, NAME=EXPRESSION or a raster, but '{text}' is none of those."
            f"{suggestion(text.strip(), KEYWORDS)}"
        )
    return [item]


def items_in(add: AddSources) -> Iterator[Item]:
    """Each thing to add, without opening any."""
    if is_xarray(add):
        yield _item(None, add)
    elif isinstance(add, str):
        yield from _items_in_text(add)
    elif isinstance(add, Mapping):
        yield from (_item(str(name), source) for name, source in add.items())
    elif isinstance(add, Sequence):
        yield from (item for part in add for item in items_in(part))
    else:
        yield _item(None, add)


def _own_name(source: object, opened_name: str) -> str:
    """A file's name without its suffix, or an array's own."""
    if is_xarray(source):
        import xarray

        is_named = isinstance(source, xarray.DataArray) and source.name is not None
        return as_name(str(source.name) if is_named else "array")
    return as_name(_PRODUCT_SUFFIX.sub("", Path(opened_name).name))


def _request(item: Item) -> Request:
    name = None if item.name is None else checked_name(item.name)
    if not item.is_raster:
        return FormulaRequest(str(item.source), name)
    source = item.source if isinstance(item.source, Scene) else describe(item.source)
    return RasterRequest(source, name or _own_name(item.source, source.name), is_named=name is not None)


def requests_in(add: AddSources) -> list[Request]:
    return [_request(item) for item in items_in(add)]


def names_added_layer(bands: str | Sequence[str | int], requests: Sequence[Request]) -> bool:
    """Whether a choice of bands has the name of a layer that is to be added."""
    text = bands if isinstance(bands, str) else " ".join(map(str, bands))
    words = re.findall(r"\w+", text.casefold())
    for request in requests:
        name = (name_of(request) if isinstance(request, FormulaRequest) else request.name).casefold()
        if any(word == name or (isinstance(request, RasterRequest) and word.endswith(f"_{name}")) for word in words):
            return True
    return False
