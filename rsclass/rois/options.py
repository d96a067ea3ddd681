"""How ROIs are to be read: the user's options, and what the ROIs are for."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Literal

from rsclass.base.errors import InputError, require
from rsclass.base.frozen import frozen
from rsclass.base.legend import Legend
from rsclass.base.sources import ClassChoice, ColumnNames, CrsSource
from rsclass.rois.field_names import key


@frozen(kw_only=True)
class RoiOptions:
    """The fields up to `roi_crs` are the user's, as `read_samples` describes them."""

    class_field: str | None = None
    coordinates: ColumnNames | None = None
    exclude_class: ClassChoice | None = None
    roi_nodata: float | str | None = None
    encoding: str | None = None
    max_roi_pixels: int | str | None = None
    roi_crs: CrsSource | None = None
    layer: str | None = None
    """What the path of the file that is being read says after a colon."""
    target: Literal["scene", "map"] = "scene"
    """What messages call the grid that the ROIs are placed on."""
    map_legend: Legend | None = None
    """The classes of the map that these ROIs are the reference for."""
    labelled: bool = True
    """False where the shapes need no class."""
    is_area: bool = False
    """Whether the shapes are an area of interest."""
    coordinates_used: bool = False
    """Whether another file has had the columns that `coordinates` names, so that this one need not."""
    field_optional: bool = False
    """Whether a file that lacks `class_field` may use its own evident field."""
    several: bool = False
    """Whether other files or layers come with this one, so that its name may be its class."""

    def __post_init__(self) -> None:
        names = self.coordinate_names
        require(
            self.coordinates is None or (0 < len(set(names)) == len(names) <= 2 and all(names)),
            "`coordinates=` takes the columns of x and y, as in east,north; or one column of WKT or GeoJSON.",
        )
        if isinstance(self.roi_nodata, str) and not self.keeps_every_value:
            try:
                float(self.roi_nodata)
            except ValueError:
                raise InputError(f"`roi_nodata=` takes a number or 'none', not '{self.roi_nodata}'.") from None

    @property
    def coordinate_names(self) -> tuple[str, ...]:
        if self.coordinates is None:
            return ()
        names = self.coordinates.split(",") if isinstance(self.coordinates, str) else self.coordinates
        return tuple(str(name).strip() for name in names)

    @property
    def excluded(self) -> tuple[str, ...]:
        given = self.exclude_class
        if given is None:
            return ()
        if isinstance(given, str) or not isinstance(given, Iterable):
            return (str(given),)
        return tuple(map(str, given))

    @property
    def class_is_layer(self) -> bool:
        return self.class_field is not None and key(self.class_field) == "layer"

    def refuse_without_files(self, why: str) -> None:
        """Refuse the options that serve only while ROIs are read from files."""
        given = {
            "class_field": self.class_field,
            "coordinates": self.coordinates,
            "exclude_class": self.exclude_class,
            "roi_nodata": self.roi_nodata,
            "max_roi_pixels": self.max_roi_pixels,
        }
        for name, value in given.items():
            require(value is None, f"`{name}=` says how ROIs are read, but {why}.")

    @property
    def is_reference(self) -> bool:
        return self.map_legend is not None

    @property
    def keeps_every_value(self) -> bool:
        return isinstance(self.roi_nodata, str) and self.roi_nodata.strip().lower() == "none"

    @property
    def in_pixels(self) -> bool:
        """Whether the user says that coordinates are columns and rows."""
        return isinstance(self.roi_crs, str) and self.roi_crs.lower() in ("pixel", "pixels")
