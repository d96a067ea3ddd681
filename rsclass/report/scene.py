"""A scene's grid, bands and values."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from typing import NamedTuple

from rsclass.base.crs import crs_name
from rsclass.base.frozen import frozen
from rsclass.base.grid import Grid
from rsclass.report.result import Json, Result
from rsclass.report.tables import Section, facts, percent, words
from rsclass.scenes.facts import Fact, facts_of
from rsclass.scenes.products.product import Acquisition
from rsclass.scenes.scene import Scene


class PixelSize(NamedTuple):
    width: float
    height: float


@frozen(kw_only=True)
class SceneDescription(Result):
    name: str
    grid: Grid
    sensor: str | None
    acquisition: Acquisition | None
    quality_band: str | None
    facts: Sequence[Fact]
    bands: Sequence[str]
    other_bands: Sequence[str]
    dtype: str
    units: str
    nodata: Sequence[float]
    zeros_are_fill: bool
    cloud_share: float | None
    is_map: bool = False
    """A map has no use for what is said of bands."""

    @classmethod
    def of(cls, scene: Scene) -> SceneDescription:
        """Describe a scene. This reads its QA band, if it has one."""
        product = scene.product
        return cls(
            name=scene.name,
            grid=scene.grid,
            sensor=product.sensor,
            acquisition=product.acquisition,
            quality_band=product.quality.title if product.quality else None,
            facts=facts_of(scene),
            bands=[str(band) for band in scene.bands],
            other_bands=[str(band.id) for band in product.bands if band.id not in scene.bands],
            dtype=scene.dtype.name,
            units=product.units,
            nodata=[value for band in scene.stored_bands for value in band.nodata],
            zeros_are_fill=any(band.may_guess_fill for band in scene.stored_bands),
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

    @property
    def _product_json(self) -> Json:
        """What a product adds. An image has none of these keys."""
        known = asdict(self.acquisition) if self.acquisition else {}
        if self.quality_band:
            known["quality"] = self.quality_band
        return known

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
            **self._product_json,
            "bands": self.bands,
            "other_bands": self.other_bands,
            "dtype": self.dtype,
            "units": self.units,
            "nodata": self._nodata_text,
            "cloud_share": self.cloud_share,
            "facts": {fact.key: {"value": fact.value, "basis": fact.basis.value} for fact in self.facts},
        }
        return {"scene": scene}

    def sections(self) -> Iterator[Section]:
        acquisition = self.acquisition
        collection = acquisition and acquisition.collection
        rows = facts(
            {
                "Name": self.name,
                "Size": f"{self.grid.width} × {self.grid.height} pixels",
                "Pixel size": f"{self.pixel_size.width:.6g} × {self.pixel_size.height:.6g}",
                "Extent": self.grid.extent,
                "Satellite": acquisition.satellite if acquisition else None,
                "Sensor": self.sensor,
                "Date": acquisition.date if acquisition else None,
                "Level": str(acquisition.level) if acquisition else None,
                "Collection": str(collection) if collection else None,
                "Bands used": None if self.is_map else ", ".join(self.bands),
                "Other bands": ", ".join(self.other_bands) or None,
                "Values": f"{self.dtype}, {self.units}",
                "Nodata": self._nodata_text,
                "Cloud, cirrus and shadow": None if self.cloud_share is None else percent(self.cloud_share),
            }
        )
        yield Section(key="scene", title="File" if self.is_map else "Scene", rows=rows)
        if self.is_map:
            return
        known = [[words(fact.label), words(fact.value), words(fact.basis.value)] for fact in self.facts]
        yield Section(key="facts", title="How it is read", columns=["Fact", "Value", "Basis"], rows=known)
