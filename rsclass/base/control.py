"""Control points and rational polynomials, which place an image that has no transform."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import field, replace
from typing import TYPE_CHECKING

from rsclass.base.frozen import frozen

if TYPE_CHECKING:
    from rasterio.crs import CRS


@frozen
class ControlPoint:
    """A place in the image, in fractional pixels, and on the ground."""

    row: float
    col: float
    x: float
    y: float
    z: float | None = None
    id: str | None = None


@frozen
class Control:
    """`points` are in `crs`. `polynomials` holds the RPCs as GDAL's metadata spells them."""

    points: tuple[ControlPoint, ...] = ()
    crs: CRS | None = None
    polynomials: Mapping[str, str] = field(default_factory=dict)

    def cut_at(self, col: int, row: int) -> Control:
        """The same control for the part of the image that starts at this pixel."""
        points = tuple(replace(point, col=point.col - col, row=point.row - row) for point in self.points)
        polynomials = dict(self.polynomials)
        for key, shift in (("SAMP_OFF", col), ("LINE_OFF", row)):
            if key in polynomials:
                offset = float(polynomials[key].split()[0])  # a unit may follow the number
                polynomials[key] = repr(offset - shift)
        return Control(points, self.crs, polynomials)
