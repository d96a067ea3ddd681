"""A scene's grid, bands and values."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from rsclass.base.grid import Grid, crs_name
from rsclass.report.result import Json, Result
from rsclass.report.tables import Section, facts, percent
from rsclass.scenes.scene import Scene


class PixelSize(NamedTuple):
    width: float
    height: float


@dataclass(frozen=True, kw_only=True)
class SceneDescription(Result):
    """`details` are what a product's metadata adds, such as its satellite and date."""

    name: str
    grid: Grid
    sensor: str | None
    details: Mapping[str, str | int | None]
    bands: Sequence[str]
    other_bands: Sequence[str]
    dtype: str
    units: str
    nodata: Sequence[float]
    zeros_are_fill: bool
    cloud_share: float | None

    @classmethod
    def of(cls, scene: Scene) -> SceneDescription:
        """Describe a scene. This reads its QA band, if it has one."""
        product = scene.product
        return cls(
            name=scene.name,
            grid=scene.grid,
            sensor=product.sensor,
            details=product.details,
            bands=[str(band) for band in scene.bands],
            other_bands=[str(band.id) for position, band in enumerate(product.bands) if position not in scene.chosen],
            dtype=scene.dtype.name,
            units=product.units,
            nodata=[value for band in scene.stored for value in band.nodata],
            zeros_are_fill=scene.guess_fill,
            cloud_share=scene.cloud_share(),
        )

    @property
    def pixel_size(self) -> PixelSize:
        transform = self.grid.transform
        return PixelSize(math.hypot(transform.a, transform.d), math.hypot(transform.b, transform.e))

    @property
    def _nodata_text(self) -> str:
        if self.nodata:
            return ", ".join(sorted({f"{value:g}" for value in self.nodata}))
        if self.zeros_are_fill:
            return "none declared; 0 in every band is fill"
        return "none declared"

    def _detail(self, name: str) -> str | None:
        value = self.details.get(name)
        return None if value is None else str(value)

    def to_json(self) -> Json:
        grid = self.grid
        transform = grid.transform
        scene = {
            "name": self.name,
            "width": grid.width,
            "height": grid.height,
            "crs": crs_name(grid.crs) if grid.crs else None,
            "transform": [transform.a, transform.b, transform.c, transform.d, transform.e, transform.f],
            "pixel_size": self.pixel_size,
            "bounds": grid.bounds,
            "extent": grid.extent,
            "sensor": self.sensor,
            **self.details,
            "bands": self.bands,
            "other_bands": self.other_bands,
            "dtype": self.dtype,
            "units": self.units,
            "nodata": self._nodata_text,
            "cloud_share": self.cloud_share,
        }
        return {"scene": scene}

    def sections(self) -> Iterator[Section]:
        rows = facts(
            {
                "Name": self.name,
                "Size": f"{self.grid.width} × {self.grid.height} pixels",
                "Pixel size": f"{self.pixel_size.width:.6g} × {self.pixel_size.height:.6g}",
                "Extent": self.grid.extent,
                "Satellite": self._detail("satellite"),
                "Sensor": self.sensor,
                "Date": self._detail("date"),
                "Level": self._detail("level"),
                "Collection": self._detail("collection"),
                "Bands used": ", ".join(self.bands),
                "Other bands": ", ".join(self.other_bands) or None,
                "Values": f"{self.dtype}, {self.units}",
                "Nodata": self._nodata_text,
                "QA band": self._detail("quality"),
                "Cloud, cirrus and shadow": None if self.cloud_share is None else percent(self.cloud_share),
            }
        )
        yield Section(key="scene", title="Scene", rows=rows)
