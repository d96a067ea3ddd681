"""What the studio keeps in an ROI file besides the features, so that it can resume."""

from __future__ import annotations

from dataclasses import asdict, field, replace
from typing import Any

from rsclass.base.colors import parse_color
from rsclass.base.errors import InputError, require
from rsclass.base.frozen import frozen
from rsclass.base.legend import LandClass
from rsclass.rois.options import RoiOptions

_FORMAT = 1


@frozen
class ClassColumns:
    """The fields that are written for a feature's class. `own` is the one that decides, should they disagree."""

    own: str | None = None
    ids: str | None = None
    names: str | None = None
    colors: str | None = None


@frozen
class Record:
    classes: tuple[LandClass, ...] = ()
    columns: ClassColumns = field(default_factory=ClassColumns)
    settings: dict[str, Any] = field(default_factory=dict)
    roi_crs: str | None = None
    roi_nodata: str | None = None
    imported_from: str | None = None

    def with_options(self, options: RoiOptions) -> Record:
        """What the user says now goes before what was said last time."""
        roi_crs = _text(options.roi_crs) or self.roi_crs
        return replace(self, roi_crs=roi_crs, roi_nodata=_text(options.roi_nodata) or self.roi_nodata)

    def to_json(self) -> dict[str, Any]:
        return {
            "format": _FORMAT,
            "classes": [{"id": entry.id, "name": entry.name, "color": entry.color} for entry in self.classes],
            "columns": asdict(self.columns),
            "settings": self.settings,
            "roi_crs": self.roi_crs,
            "roi_nodata": self.roi_nodata,
            "imported_from": self.imported_from,
        }

    @classmethod
    def from_json(cls, data: Any, source: object) -> Record:
        if data is None:
            return cls()
        try:
            require(data["format"] == _FORMAT, "it has another format")
            classes = tuple(
                LandClass(int(entry["id"]), str(entry["name"]), parse_color(entry["color"]) or "")
                for entry in data["classes"]
            )
            require(len({entry.id for entry in classes}) == len(classes), "its classes lack ids of their own")
            return cls(
                classes=classes,
                columns=ClassColumns(**{role: _text(name) for role, name in data["columns"].items()}),
                settings=dict(data["settings"]),
                roi_crs=_text(data["roi_crs"]),
                roi_nodata=_text(data.get("roi_nodata")),
                imported_from=_text(data["imported_from"]),
            )
        except (LookupError, TypeError, ValueError, AttributeError, OverflowError) as error:
            raise InputError(
                f"The studio's record in {source} is damaged, or is from a later rsclass. "
                "Upgrade, or export the features alone to a new file."
            ) from error


def _text(value: object) -> str | None:
    return None if value is None else str(value)
