"""Where each class lies in a map, in a few words."""

from __future__ import annotations

import numpy as np

from rsclass.base.grid import Grid
from rsclass.maps.base import ClassMap

_SIDE = 600
_THIRDS = 3
_MOST = 0.7
"""A class lies in a part of the map that holds this share of it."""
_LEAST_CONCENTRATION = 1.3
"""That part must also hold so many times as much as it would of a class that is spread evenly."""

_FIRST = slice(0, 1)
_MIDDLE = slice(1, 2)
_LAST = slice(2, 3)
_FIRST_TWO = slice(0, 2)
_LAST_TWO = slice(1, 3)
_ALL = slice(0, 3)
# The rows and columns of ninths that each wording covers, from the smallest parts to the largest.
_PARTS = [
    {
        "{up}-{left}": (_FIRST, _FIRST),
        "{up}-{right}": (_FIRST, _LAST),
        "{down}-{left}": (_LAST, _FIRST),
        "{down}-{right}": (_LAST, _LAST),
        "centre": (_MIDDLE, _MIDDLE),
    },
    {
        "{up}": (_FIRST, _ALL),
        "{down}": (_LAST, _ALL),
        "{left}": (_ALL, _FIRST),
        "{right}": (_ALL, _LAST),
        "middle belt": (_MIDDLE, _ALL),
    },
    {
        "towards {up}-{left}": (_FIRST_TWO, _FIRST_TWO),
        "towards {up}-{right}": (_FIRST_TWO, _LAST_TWO),
        "towards {down}-{left}": (_LAST_TWO, _FIRST_TWO),
        "towards {down}-{right}": (_LAST_TWO, _LAST_TWO),
    },
    {
        "towards {up}": (_FIRST_TWO, _ALL),
        "towards {down}": (_LAST_TWO, _ALL),
        "towards {left}": (_ALL, _FIRST_TWO),
        "towards {right}": (_ALL, _LAST_TWO),
    },
]


def _directions(grid: Grid) -> dict[str, str]:
    if not grid.crs or grid.is_rotated or grid.transform.a < 0:
        return {"up": "top", "down": "bottom", "left": "left", "right": "right"}
    up, down = ("north", "south") if grid.transform.e < 0 else ("south", "north")
    return {"up": up, "down": down, "left": "west", "right": "east"}


def _by_ninth(class_map: ClassMap) -> np.ndarray:
    """`(classes, 3, 3)` pixels of an overview."""
    legend = class_map.legend
    positions = legend.positions(class_map.to_numpy(class_map.grid.step_for(_SIDE)))
    counts = [
        [np.bincount(ninth.ravel(), minlength=len(legend.codes)) for ninth in np.array_split(belt, _THIRDS, axis=1)]
        for belt in np.array_split(positions, _THIRDS)
    ]
    return np.moveaxis(np.array(counts), -1, 0)[: len(legend)]


def _wording(counts: np.ndarray, even_shares: np.ndarray) -> str:
    if not counts.any():
        return "too rare to place"
    shares = counts / counts.sum()
    for parts in _PARTS:
        held = {
            wording: shares[part].sum()
            for wording, part in parts.items()
            if shares[part].sum() >= max(_MOST, _LEAST_CONCENTRATION * even_shares[part].sum())
        }
        if held:
            return max(held, key=held.__getitem__)
    return "throughout"


def whereabouts(class_map: ClassMap) -> list[str]:
    """For each class, the smallest part of the map that holds most of it, such as "north-east"."""
    counts = _by_ninth(class_map)
    even_shares = counts.sum(axis=0) / max(1, counts.sum())
    directions = _directions(class_map.grid)
    return [_wording(of_class, even_shares).format(**directions) for of_class in counts]
