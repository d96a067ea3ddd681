"""What every ROI reader returns."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

import numpy as np
import rasterio
from rasterio.crs import CRS
from rasterio.errors import CRSError

from rsclass.base.errors import InputError
from rsclass.base.legend import Legend


class FeatureClass(NamedTuple):
    """A feature's class, as far as its file says."""

    id: int | None = None
    name: str | None = None
    color: str | None = None


@dataclass(frozen=True)
class RoiOptions:
    class_field: str | None = None
    encoding: str | None = None
    roi_crs: Any = None
    labelled: bool = True
    """False for an area of interest, whose shapes need no class."""
    field_optional: bool = False
    """Whether a file that lacks `class_field` may use its own evident field."""
    several: bool = False
    """Whether other files or layers come with this one, so that its name may be its class."""
    nodata: float | str | None = None
    """The value that means "no label", or "none" if every value is a class."""
    map_legend: Legend | None = None
    """The classes of the map that these ROIs are the reference for."""

    def __post_init__(self) -> None:
        if isinstance(self.nodata, str) and not self.keeps_every_value:
            try:
                float(self.nodata)
            except ValueError:
                raise InputError(f"`roi_nodata=` takes a number or none, not '{self.nodata}'.") from None

    @property
    def is_reference(self) -> bool:
        return self.map_legend is not None

    @property
    def keeps_every_value(self) -> bool:
        return str(self.nodata).strip().lower() == "none" and self.nodata is not None


@dataclass
class Features:
    """One layer's shapes, each with its label or None.

    `rule` says which pixels a polygon takes; "pixels" marks lists of pixel centres. With `in_pixels`, the
    coordinates are columns and rows, on an image of `image_size` if that is known. `otherwise` gives the same
    shapes in other coordinates, for a scene on which these do not fit. `designs` is the field that `sample` writes.
    """

    source: str
    geometries: np.ndarray
    labels: list[FeatureClass | None]
    crs: CRS | None = None
    rule: Literal["centre", "envi classic", "envi 5", "pixels"] = "centre"
    in_pixels: bool = False
    image_size: tuple[int, int] | None = None
    otherwise: Features | None = None
    designs: list[str | None] | None = None
    id_field: str | None = None
    name_field: str | None = None
    notes: list[str] = field(default_factory=list)

    @property
    def class_fields(self) -> list[str]:
        return [name for name in (self.name_field, self.id_field) if name]


def parse_crs(text: Any, source: object) -> CRS:
    try:
        with rasterio.Env():
            crs = CRS.from_user_input(int(text) if str(text).strip().isdigit() else text)
            crs.to_wkt()  # a damaged definition may parse, and fail only here
            return crs
    except (CRSError, ValueError, OverflowError) as error:
        raise InputError(f"{source}: '{str(text)[:60]}' is not a CRS. Give one such as EPSG:32633.") from error


def as_objects(items: list[Any]) -> np.ndarray:
    array = np.empty(len(items), object)
    array[:] = items
    return array
