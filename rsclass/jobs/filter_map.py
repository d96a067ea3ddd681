"""Removing speckle from a map."""

from __future__ import annotations

from typing import Unpack

from rsclass.base import limits
from rsclass.base.errors import announce, require
from rsclass.base.signatures import takes_options_of
from rsclass.base.sources import ClassChoice, MapSource
from rsclass.maps import ClassMap, MapOptions, open_map
from rsclass.maps.buffered import BufferedMap
from rsclass.maps.filtered import MajorityMap, SievedMap
from rsclass.maps.mapping_unit import MappingUnit


@takes_options_of(open_map)
def filter_map(
    class_map: MapSource,
    *,
    majority: int | None = None,
    sieve: int | str | None = None,
    connectivity: int = 4,
    buffer: ClassChoice | None = None,
    buffer_in: ClassChoice | None = None,
    buffer_width: int | None = None,
    **reading: Unpack[MapOptions],
) -> ClassMap:
    """A lazy map with a majority filter, a sieve, a buffer stratum, or several of them in that order.

    Parameters
    ----------
    class_map
        A `ClassMap`, or anything that `open_map` takes.
    majority
        Take the commonest class in a square of this odd side.
    sieve
        Give each region of fewer pixels the class that it shares most border with. It may be an area: "0.5ha".
    connectivity
        4, or 8 to join the sieve's regions at corners too.
    buffer
        A class, or a list of them, by name or id. Pixels near it get classes of their own, such as
        "stable forest (buffer)", for `sample` to take as strata. `assess` counts them as the class that they were.
    buffer_in
        The class or classes that get a buffer. By default, all others.
    buffer_width
        How many pixels the buffer reaches, at corners too. By default, 1.
    **reading
        The options of `open_map`.

    Examples
    --------
    >>> clusters = rsclass.cluster("scenes/olinda.tif", rsclass.KMeans(3))
    >>> smooth = rsclass.filter_map(clusters, majority=3, sieve=10)
    >>> smooth.provenance.recipe["filters"]
    [{'majority': 3}, {'sieve': 10, 'connectivity': 4}]
    """
    require(
        any(step is not None for step in (majority, sieve, buffer)),
        "Choose a filter: `majority=3`, `sieve=10`, or both. For a sample's strata, there is also `buffer=`.",
    )
    require(
        buffer is not None or (buffer_in is None and buffer_width is None),
        "`buffer_in=` and `buffer_width=` go with `buffer=`.",
    )
    require(
        buffer_width is None or buffer_width in range(1, limits.BUFFER_WIDTH + 1),
        f"`buffer_width=` takes a number of pixels from 1 to {limits.BUFFER_WIDTH}.",
    )
    require(connectivity in (4, 8), "`connectivity=` is 4 or 8.")
    require(connectivity == 4 or sieve is not None, "`connectivity=` goes with `sieve=`.")
    require(
        majority is None or majority in range(3, limits.MAJORITY_WINDOW + 1, 2),
        f"`majority=` takes an odd size from 3 to {limits.MAJORITY_WINDOW}.",
    )
    filtered = open_map(class_map, **reading)
    if majority is not None:
        filtered = MajorityMap(filtered, majority)
    if sieve is not None:
        unit = MappingUnit.parse(sieve, filtered.grid, filtered.name)
        announce(unit.notes)
        filtered = SievedMap(filtered, unit, connectivity)
    if buffer is not None:
        filtered = BufferedMap(filtered, buffer, buffer_in, int(buffer_width or 1))
    return filtered
