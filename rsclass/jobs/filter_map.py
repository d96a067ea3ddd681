"""Removing speckle from a map."""

from typing import Any

from rsclass.base import limits
from rsclass.base.errors import require
from rsclass.maps.base import ClassMap
from rsclass.maps.filtered import _Majority, _Sieve
from rsclass.maps.stored import open_map


def filter_map(
    class_map: Any, *, majority: int | None = None, sieve: int | None = None, connectivity: int = 4, **options: Any
) -> ClassMap:
    """A lazy map with a `majority` × `majority` filter, then regions under `sieve` pixels removed.

    `connectivity` 8 joins pixels that touch at a corner. The other options are those of `open_map`.
    """
    require(majority is not None or sieve is not None, "Choose a filter: `majority=3`, `sieve=10`, or both.")
    require(connectivity in (4, 8), "`connectivity=` is 4 or 8.")
    require(connectivity == 4 or sieve is not None, "`connectivity=` goes with `sieve=`.")
    require(
        majority is None or majority in range(3, limits.MAJORITY_WINDOW + 1, 2),
        f"`majority=` takes an odd size from 3 to {limits.MAJORITY_WINDOW}.",
    )
    require(sieve is None or sieve >= 1, "`sieve=` takes the pixels of the smallest region to keep, such as 10.")
    result = open_map(class_map, **options)
    if majority is not None:
        result = _Majority(result, majority, {"majority": majority})
    if sieve is not None:
        result = _Sieve(result, sieve, {"sieve": sieve, "connectivity": connectivity})
        result.diagonal = connectivity == 8
    return result
