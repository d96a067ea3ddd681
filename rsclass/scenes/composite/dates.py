"""The day on which a scene was taken."""

from __future__ import annotations

import contextlib
import datetime
import os
import re
from collections.abc import Iterator, Sequence

import numpy as np

from rsclass.base.errors import InputError, counted, require
from rsclass.io.arrays import is_xarray
from rsclass.io.raster import open_dataset
from rsclass.io.raster_source import RasterFile
from rsclass.scenes.nodata import means_none
from rsclass.scenes.products.product import Product

Dates = str | Sequence[str | datetime.date | None]

_CALENDAR_DAY = re.compile(
    r"(?<!\d)(?P<year>19[7-9]\d|20\d\d)(?P<gap>[-_.]?)(?P<month>\d\d)(?P=gap)(?P<day>\d\d)(\d{6})?(?!\d)"
)
_DAY_OF_YEAR = re.compile(r"(L[CEMOT]\d{7}|\.T\d\d[A-Z]{3}\.|\.A|doy)(?P<ordinal>(19|20)\d{5})(?!\d)")
"""As in Landsat's older ids, and the names of HLS, MODIS and AppEEARS."""
_TAGS = ("acquisitiondatetime", "acquisitiondate", "acquisitiontime", "dateacquired", "sensingtime", "productstarttime")
"""TIFF's own DateTime is not among them: it tells when the file was written."""
_TAG_DOMAINS = (None, "IMAGERY", "ENVI")


def date_in(text: str) -> datetime.date | None:
    """The first date in a name, as a product's later ones are those of its processing."""
    if found := _DAY_OF_YEAR.search(text):
        with contextlib.suppress(ValueError):
            return datetime.datetime.strptime(found["ordinal"], "%Y%j").date()
    for found in _CALENDAR_DAY.finditer(text):
        with contextlib.suppress(ValueError):
            return datetime.date(int(found["year"]), int(found["month"]), int(found["day"]))
    return None


def _tagged_times(path: str) -> list[str]:
    with open_dataset(path) as dataset, contextlib.suppress(UnicodeError):
        tags = [tag for domain in _TAG_DOMAINS for tag in dataset.tags(ns=domain).items()]
        return [value for key, value in tags if re.sub(r"[\W_]", "", key.lower()) in _TAGS]
    return []


def _texts_with_dates(product: Product) -> Iterator[str]:
    """The most trustworthy first."""
    if product.acquisition:
        yield product.acquisition.date
    source = product.bands[0].channel.source
    if isinstance(source, RasterFile):
        yield from _tagged_times(source.path)
    yield product.name
    yield from (os.path.basename(file.partition("?")[0]) for file in product.files[:1])


def date_of(product: Product) -> datetime.date | None:
    return next(filter(None, map(date_in, _texts_with_dates(product))), None)


def _given_date(item: object) -> datetime.date | None:
    if item is None or means_none(item):
        return None
    try:
        return datetime.datetime.fromisoformat(str(item).strip()).date()
    except ValueError:
        raise InputError(f"`dates=` takes dates such as 2023-08-15, or none; not '{item}'.") from None


def given_dates(dates: Dates, scenes: int) -> list[datetime.date | None]:
    if means_none(dates):
        return [None] * scenes
    items = (
        re.findall(r"[^,;\s]+", dates)
        if isinstance(dates, str)
        else list(np.asarray(dates) if is_xarray(dates) else dates)
    )
    require(
        len(items) == scenes,
        f"`dates=` has {counted(len(items), 'date')} for {counted(scenes, 'scene')}. Give one for each, in order.",
    )
    return list(map(_given_date, items))
