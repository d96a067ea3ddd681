"""How ROIs are to be read: the user's options, and what the ROIs are for."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

from rsclass.base.errors import InputError
from rsclass.base.legend import Legend
from rsclass.base.sources import CrsSource


@dataclass(frozen=True, kw_only=True)
class RoiOptions:
    """`class_field`, `roi_nodata`, `encoding` and `roi_crs` are the user's, as `read_samples` describes them."""

    class_field: str | None = None
    roi_nodata: float | str | None = None
    encoding: str | None = None
    roi_crs: CrsSource | None = None
    target: Literal["scene", "map"] = "scene"
    """What messages call the grid that the ROIs are placed on."""
    map_legend: Legend | None = None
    """The classes of the map that these ROIs are the reference for."""
    labelled: bool = True
    """False for an area of interest, whose shapes need no class."""
    field_optional: bool = False
    """Whether a file that lacks `class_field` may use its own evident field."""
    several: bool = False
    """Whether other files or layers come with this one, so that its name may be its class."""

    def __post_init__(self) -> None:
        if isinstance(self.roi_nodata, str) and not self.keeps_every_value:
            try:
                float(self.roi_nodata)
            except ValueError:
                raise InputError(f"`roi_nodata=` takes a number or 'none', not '{self.roi_nodata}'.") from None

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
