"""What every ROI reader returns."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, field, replace
from itertools import compress
from typing import Literal, NamedTuple, TypeAlias

import numpy as np
import rasterio
import shapely
from rasterio.crs import CRS
from rasterio.errors import CRSError

from rsclass.base.errors import InputError
from rsclass.base.frozen import frozen
from rsclass.base.sources import CrsSource
from rsclass.rois.field_names import key

BurnRule: TypeAlias = Literal["centre", "envi classic", "envi 5", "pixels"]
"""Which pixels a polygon takes: those whose centre it holds, or those that ENVI gives it. "pixels" is for lists of
pixel centres."""


class FeatureClass(NamedTuple):
    """A feature's class, as far as its file says."""

    id: int | None = None
    name: str | None = None
    color: str | None = None


class ImageSize(NamedTuple):
    width: int
    height: int

    def __str__(self) -> str:
        return f"{self.width} × {self.height}"


@frozen(eq=False)
class Features:
    """One vector layer's shapes, each with its class or None."""

    source: str
    geometries: np.ndarray
    classes: Sequence[FeatureClass | None]
    _: KW_ONLY
    crs: CRS | None = None
    rule: BurnRule = "centre"
    in_pixels: bool = False
    """Whether the coordinates are columns and rows, on an image of `image_size` if that is known."""
    image_size: ImageSize | None = None
    otherwise: Features | None = None
    """The same shapes in other coordinates, for a scene on which these do not fit."""
    designs: list[str | None] | None = None
    """The field in which `sample` records its design, if the file has it."""
    id_field: str | None = None
    name_field: str | None = None
    layer_name: str | None = None
    place_columns: tuple[str, ...] = ()
    """The headings of a table's columns that gave the coordinates."""
    fields: Mapping[str, Sequence[object]] = field(default_factory=dict)
    """The attributes, which only the shapes of an area keep."""
    has_raw_text: bool = False
    """Whether the text in `fields` is bytes of an undeclared encoding, which Latin-1 has kept as they are."""

    @property
    def class_fields(self) -> list[str]:
        return [name for name in (self.name_field, self.id_field) if name]

    def is_placed_by(self, columns: Sequence[str]) -> bool:
        return list(map(key, self.place_columns)) == list(map(key, columns))

    @property
    def has_class(self) -> np.ndarray:
        return np.array([entry is not None for entry in self.classes], bool)

    @property
    def has_coordinates(self) -> bool:
        return shapely.count_coordinates(self.geometries) > 0

    @property
    def recorded_designs(self) -> list[str | None]:
        """Each feature's design, or None."""
        return self.designs or [None] * len(self.geometries)

    def subset(self, chosen: np.ndarray) -> Features:
        return replace(
            self,
            geometries=self.geometries[chosen],
            classes=list(compress(self.classes, chosen)),
            otherwise=self.otherwise and self.otherwise.subset(chosen),
            designs=self.designs and list(compress(self.designs, chosen)),
            fields={name: list(compress(values, chosen)) for name, values in self.fields.items()},
        )


def parse_crs(given: CrsSource, source: object) -> CRS:
    """Read an EPSG code, WKT or the like. A message calls the place where it was found `source`."""
    text = str(given)
    try:
        with rasterio.Env():
            crs = CRS.from_user_input(int(text) if text.strip().isdigit() else given)
            crs.to_wkt()  # a damaged definition may parse, and fail only here
    except (CRSError, ValueError, OverflowError) as error:
        raise InputError(f"{source}: '{text[:60]}' is not a CRS. Give one such as EPSG:32633.") from error
    return crs


def geometry_array(shapes: Sequence[shapely.Geometry | None]) -> np.ndarray:
    array = np.empty(len(shapes), object)
    array[:] = shapes
    return array
