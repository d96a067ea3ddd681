"""A composite as a product, which opens as any other does."""

from __future__ import annotations

import datetime
import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

from rsclass.base.bands import EACH_DATE, BandId
from rsclass.base.errors import counted, listing, require
from rsclass.base.grid import Grid
from rsclass.scenes.composite.inputs import Input
from rsclass.scenes.composite.placed import ALIGNED, OUTSIDE, Placed
from rsclass.scenes.composite.source import Series
from rsclass.scenes.composite.statistics import Statistic
from rsclass.scenes.products.extra_bands import with_extra_bands
from rsclass.scenes.products.product import Product, require_few_bands
from rsclass.scenes.stored_band import StoredBand


def series_of(inputs: Sequence[Input], grid: Grid, statistic: Statistic) -> Series:
    """Scenes by day, from the earliest. Each one without a date is a day of its own, after those."""
    dated: dict[datetime.date, list[Placed]] = {}
    undated = []
    for one in inputs:
        if one.date:
            dated.setdefault(one.date, []).append(Placed.of(one, grid))
        else:
            undated.append([Placed.of(one, grid)])
    series = Series(grid, [*(dated[date] for date in sorted(dated)), *undated], statistic)
    require(
        not all(placed.reach.is_empty for placed in series.scenes),
        f"No scene overlaps the grid of `like=`: it covers {grid.extent}, and {inputs[0].name} "
        f"{inputs[0].scene.grid.extent}.",
    )
    return series


def placing_notes(series: Series) -> Iterator[str]:
    if outside := [placed.input.name for placed in series.scenes if placed.method == OUTSIDE]:
        yield f"Left out, for lying outside the grid: {listing(outside, 4)}."
    methods = Counter(placed.method for placed in series.scenes if placed.method not in (ALIGNED, OUTSIDE))
    for method, count in methods.items():
        yield f"Resampled, for lying on another grid: {counted(count, 'scene')} ({method})."
    if shared := [day[0].input.date for day in series.days if len(day) > 1]:
        yield (
            f"Scenes of one day count as one observation, from the first that is clear: {listing(shared, 4)}. "
            "If those are not their dates, give `dates=`."
        )


def _shared_id(ids: Sequence[BandId]) -> BandId:
    """A band that sensors number differently goes by its role."""
    first = ids[0]
    if first.role is None or all(id == first for id in ids):
        return first
    return BandId(first.role, first.role, text=first.role)


def _of_each_date(id: BandId) -> BandId:
    return replace(id, formula=EACH_DATE + id.formula.removeprefix(EACH_DATE)) if id.formula else id


def describe_series(series: Series, inputs: Sequence[Input], other_files: Sequence[str]) -> Product:
    scenes = [one.scene for one in inputs]
    first = scenes[0]
    name = f"the {series.statistic.name} of {counted(len(scenes), 'scene')}"
    require_few_bands(len(series.channels), name.capitalize())
    ids = map(_shared_id, zip(*(scene.bands for scene in scenes)))
    if len(series.days) > 1:
        ids = map(_of_each_date, ids)
    meanings = [(id, layer.units) for band, layer in zip(ids, first.layers) for id in series.statistic.ids_of(band)]
    bands = tuple(
        StoredBand(
            id=id,
            grid=series.grid,
            channel=channel,
            stored_blocks=series.blocks,
            units=units,
            nodata=(math.nan,),
            may_guess_fill=False,
        )
        for (id, units), channel in zip(meanings, series.channels)
    )
    is_one_sensor = len({scene.product.sensor for scene in scenes}) == 1
    files = dict.fromkeys([*(file for scene in scenes for file in scene.files), *other_files])
    product = Product(
        name=name,
        grid=series.grid,
        bands=bands,
        files=tuple(files),
        sensor=first.product.sensor if is_one_sensor else None,
        units=first.product.units,
        rgb_bands=first.product.rgb_bands,
    )
    return with_extra_bands(product)


def count_band(series: Series) -> StoredBand:
    """The number of clear observations, in which 0 is a number like any other."""
    name = "clear observations"
    return StoredBand(
        id=BandId(name, text=name),
        grid=series.grid,
        channel=series.counts,
        stored_blocks=series.blocks,
        may_guess_fill=False,
    )
