"""The description of an input that every reader returns."""

from __future__ import annotations

import json
from collections.abc import Callable, Mapping
from dataclasses import field, replace
from enum import StrEnum
from typing import NamedTuple

from rsclass.base import limits
from rsclass.base.bands import BandId
from rsclass.base.errors import InputError, require
from rsclass.base.frozen import frozen
from rsclass.base.grid import Grid
from rsclass.base.rescale import covers_same_ground
from rsclass.base.units import STORED
from rsclass.io.archive import Keeper
from rsclass.scenes.quality import QualityBand
from rsclass.scenes.stored_band import StoredBand

SCENE_TAG = "RSCLASS_SCENE"

_CLOUDY_PERCENT = 1


def _text_or_none(value: object) -> str | None:
    return None if value is None else str(value)


class LayerTag(NamedTuple):
    """What a copy remembers of a layer that was added, or whose units are not the scene's."""

    description: str
    units: str
    formula: str | None = None
    raster: str | None = None

    @property
    def is_added(self) -> bool:
        return self.formula is not None or self.raster is not None

    @classmethod
    def from_json(cls, data: Mapping[str, object]) -> LayerTag:
        formula = _text_or_none(data["formula"])
        return cls(str(data["description"]), str(data["units"]), formula, _text_or_none(data["raster"]))


@frozen
class SceneTag:
    """What a copy that rsclass made of a scene remembers of it."""

    sensor: str | None = None
    units: str = STORED
    layers: tuple[LayerTag, ...] = ()

    def to_text(self) -> str:
        data: dict[str, object] = {"sensor": self.sensor, "units": self.units}
        if self.layers:
            data["layers"] = [layer._asdict() for layer in self.layers]
        return json.dumps(data)

    @classmethod
    def parse(cls, text: str | None) -> SceneTag:
        """A missing or damaged tag says nothing."""
        try:
            data = json.loads(text or "")
            layers = tuple(map(LayerTag.from_json, data["layers"])) if "layers" in data else ()
            return cls(_text_or_none(data["sensor"]), str(data["units"]), layers)
        except (TypeError, ValueError, KeyError):
            return cls()


class Basis(StrEnum):
    """Who says that a fact about a scene is so: its files, the user, or rsclass by a convention."""

    DECLARED = "declared"
    GIVEN = "given"
    ASSUMED = "assumed"


@frozen
class Acquisition:
    """What a product's metadata says of its origin."""

    satellite: str
    date: str
    level: int
    collection: int | None


@frozen
class MissingQuality:
    """A QA band that the metadata lists but that is not there, and how cloudy the metadata says the scene is."""

    file: str
    cloud_percent: float


class Kind(NamedTuple):
    """What a file declares of its bands. What a user says of one file holds for another of the same kind."""

    bands: tuple[BandId, ...]
    units: str
    dtype: str


@frozen(kw_only=True)
class Product:
    """All that an input offers.

    `units` are those of its reflective bands. `absent` has the usual bands whose files are missing. `keeper` holds
    the folder into which an archive was unpacked. Its bands may lie on other grids than `grid`. A basis is None
    where the bands themselves show it.
    """

    name: str
    grid: Grid
    bands: tuple[StoredBand, ...]
    files: tuple[str, ...] = ()
    sensor: str | None = None
    units: str = STORED
    acquisition: Acquisition | None = None
    missing_quality: MissingQuality | None = None
    absent: tuple[BandId, ...] = ()
    rgb_bands: tuple[BandId, ...] = ()
    """Those that the file tags as red, green and blue. GDAL so tags any three bytes, so they are no roles."""
    layer_tags: tuple[LayerTag, ...] = ()
    bands_basis: Basis | None = None
    scaling_basis: Basis | None = None
    quality_basis: Basis = Basis.DECLARED
    keeper: Keeper = field(default_factory=Keeper, compare=False)

    @property
    def band_ids(self) -> list[BandId]:
        return [band.id for band in self.bands]

    @property
    def kind(self) -> Kind:
        return Kind(tuple(self.band_ids), self.units, self.bands[0].channel.dtype.name)

    def with_bands_changed(self, change: Callable[[StoredBand], StoredBand]) -> Product:
        return replace(self, bands=tuple(map(change, self.bands)))

    @property
    def quality(self) -> QualityBand | None:
        return self.bands[0].quality

    def with_quality(self, quality: QualityBand) -> Product:
        require(
            covers_same_ground(self.grid, quality.own_grid),
            f"{quality.name} lies on another grid than the bands. Cut it alike, or remove it.",
        )
        if self.grid.coincides_with(quality.own_grid):
            quality = replace(quality, own_grid=self.grid)
        return self.with_bands_changed(lambda band: band.with_quality(quality))

    def require_cloud_mask(self) -> None:
        """Refuse to map cloud as land cover because the QA band of a cloudy product is missing."""
        missing = self.missing_quality
        if missing and missing.cloud_percent >= _CLOUDY_PERCENT:
            raise InputError(
                f"{self.name} is {missing.cloud_percent:g}% cloud, by its metadata, but lacks the QA band that masks "
                f"it. Fetch {missing.file}, or add `keep_clouds=True`."
            )


def require_few_bands(count: int, name: str) -> None:
    require(count <= limits.BANDS, f"{name} has {count:,} bands, more than the limit of {limits.BANDS:,}.")
