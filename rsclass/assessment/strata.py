"""A map's pixels as the strata of a sample."""

from __future__ import annotations

from collections.abc import Sequence

from rsclass.base.errors import require
from rsclass.base.frozen import frozen
from rsclass.maps import ClassMap
from rsclass.report.classes import ListedClass

DESIGNS = ("stratified", "random")
ANY_CLASS = -1


def require_design(name: str) -> None:
    require(name in DESIGNS, f"`design=` is stratified or random, not '{name}'.")


@frozen(kw_only=True)
class MapStratum:
    """The pixels of the class at `position` in the map's codes, or of `ANY_CLASS`."""

    entry: ListedClass
    position: int
    pixels: int
    hectares: float | None

    @property
    def size(self) -> float:
        """Its hectares, or without a CRS its pixels."""
        return self.pixels if self.hectares is None else self.hectares


def class_strata(class_map: ClassMap) -> list[MapStratum]:
    """A stratum for each class that has pixels, and for Unclassified."""
    pixels = class_map.pixels_by_class
    hectares = class_map.hectares_by_class
    return [
        MapStratum(
            entry=ListedClass.of(entry),
            position=position,
            pixels=int(pixels[position]),
            hectares=None if hectares is None else float(hectares[position]),
        )
        for position, entry in enumerate(class_map.legend.with_unclassified())
        if pixels[position]
    ]


def whole_map(classes: Sequence[MapStratum]) -> MapStratum:
    """The one stratum of a simple random sample."""
    areas = [stratum.hectares for stratum in classes if stratum.hectares is not None]
    return MapStratum(
        entry=ListedClass(0, "whole map"),
        position=ANY_CLASS,
        pixels=sum(stratum.pixels for stratum in classes),
        hectares=sum(areas) if areas else None,
    )
