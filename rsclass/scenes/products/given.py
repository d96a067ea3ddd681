"""What the user says about a scene whose files do not."""

from __future__ import annotations

import math
import re
from collections.abc import Sequence
from dataclasses import replace

from rsclass.base import limits
from rsclass.base.bands import BandId, band_number
from rsclass.base.errors import InputError, listing, require
from rsclass.base.frozen import frozen
from rsclass.base.sensors import SENSORS, find_sensor
from rsclass.base.units import DIGITAL_NUMBERS, SCALED, STORED
from rsclass.scenes.band_choice import choose
from rsclass.scenes.band_names import identify, identify_named, with_any_nir
from rsclass.scenes.flags import Criterion, Flags, flags_of
from rsclass.scenes.products.product import Basis, Product
from rsclass.scenes.quality import QualityBand
from rsclass.scenes.stored_band import UNSCALED, Scaling, StoredBand

_CLOUD_BAND = "the cloud band"
_LARGEST_CODE = 65535
_REFLECTANCE_GAIN = 0.001
_IMPOSSIBLE_REFLECTANCE = 10


def _items(value: str | Sequence[str | int], separators: str) -> list[str]:
    words = re.split(separators, value) if isinstance(value, str) else map(str, value)
    return [word.strip() for word in words if word.strip()]


def _numbers_in_stack(sensor: str, count: int, name: str) -> list[str]:
    stacks = {len(stack.split()): stack.split() for stack in SENSORS[sensor].stacks}
    require(
        count in stacks,
        f"{name} has {count} bands, but the usual stacks of {sensor} have {listing(sorted(stacks))}. "
        "Say which they are with `band_names=`.",
    )
    return stacks[count]


def _cloud_codes(values: str | Sequence[int]) -> Criterion:
    words = _items(values, r"[,;\s]+")
    require(
        words and all(re.fullmatch(r"[0-9]{1,5}", word) and int(word) <= _LARGEST_CODE for word in words),
        f"`cloud_values=` takes whole numbers from 0 to {_LARGEST_CODE}, such as 2,4, not '{values}'.",
    )
    return Criterion(codes=tuple(dict.fromkeys(map(int, words))))


@frozen(kw_only=True)
class Given:
    """The options of `open_scene` that have these names."""

    sensor: str | None = None
    band_names: str | Sequence[str | int] | None = None
    scale: float | None = None
    offset: float | None = None
    cloud_band: str | int | None = None
    cloud_values: str | Sequence[int] | None = None
    cloud_buffer: float | None = None

    def _band_ids(self, product: Product, sensor: str | None) -> list[BandId]:
        count = len(product.bands)
        if self.band_names is not None:
            names = _items(self.band_names, "[,;]")
            require(len(names) == count, f"`band_names=` has {len(names)} names for {product.name}'s {count} bands.")
            require(len({name.casefold() for name in names}) == count, "`band_names=` has the same name twice.")
            return identify_named(names, product.bands[0].channel.dtype.name, sensor)
        assert sensor is not None
        if not any(band.id.text for band in product.bands):
            numbers = _numbers_in_stack(sensor, count, product.name)
            return with_any_nir([BandId.numbered(number, sensor) for number in numbers])
        ids = [
            replace(BandId.numbered(band.id.name, sensor), text=band.id.text) if band_number(band.id.name) else band.id
            for band in product.bands
        ]
        return with_any_nir(ids)

    def _name_around_cloud_band(self, product: Product) -> Product:
        """In a file without descriptions, the cloud band goes by its place, and the others are named without it."""
        places = [str(place) for place in range(1, len(product.bands) + 1)]
        place = str(self.cloud_band).strip()
        require(len(places) > 1 and place in places, f"`cloud_band=` is a place from 1 to {len(places)} in this file.")
        bands = list(product.bands)
        marker = replace(bands.pop(places.index(place)), id=BandId(_CLOUD_BAND))
        ids = identify([None] * len(bands), bands[0].channel.dtype.name)
        others = replace(product, bands=tuple(replace(band, id=id) for band, id in zip(bands, ids)))
        named = replace(self, cloud_band=None).name_bands(others)
        return replace(named, bands=(*named.bands, marker))

    def name_bands(self, product: Product) -> Product:
        is_undescribed = not any(band.id.text for band in product.bands)
        if self.cloud_band is not None and self.band_names is None and is_undescribed and product.quality is None:
            return self._name_around_cloud_band(product)
        if self.sensor is None and self.band_names is None:
            return product
        require(
            product.acquisition is None,
            f"The metadata of {product.name} says what its bands are. Leave out `sensor=` and `band_names=`.",
        )
        sensor = None if self.sensor is None else find_sensor(self.sensor)
        ids = self._band_ids(product, sensor)
        bands = tuple(band if band.id.is_added else replace(band, id=id) for band, id in zip(product.bands, ids))
        return replace(product, bands=bands, sensor=sensor, bands_basis=Basis.GIVEN)

    def _scaled(self, band: StoredBand) -> StoredBand:
        gain = band.scaling.gain if self.scale is None else self.scale
        offset = self.offset
        if offset is None:  # a declared offset belongs with its own scale
            offset = band.scaling.offset if math.isclose(gain, band.scaling.gain) else 0.0
        require(
            gain > _REFLECTANCE_GAIN or abs(offset) < _IMPOSSIBLE_REFLECTANCE,
            f"`offset=` is added after scaling. For an offset of {offset:g} stored units, give {offset * gain:g}.",
        )
        lacks_scale = self.scale is None and gain == 1 and 0 < abs(offset) < 1 and band.channel.dtype.kind != "f"
        require(not lacks_scale, f"An offset of {offset:g} on whole numbers needs `scale=` too, such as 0.0001.")
        return replace(band, scaling=Scaling(gain, offset), to_reflectance=None)

    def scale_bands(self, product: Product) -> Product:
        """Thermal, QA and a user's own bands keep their values."""
        if self.scale is None and self.offset is None:
            return product
        require(self.scale is None or 0 < self.scale < math.inf, "`scale=` must be above 0.")
        require(math.isfinite(self.offset or 0), "`offset=` must be a number.")
        sensed = [band for band in product.bands if not (band.is_auxiliary or band.is_extra)]
        reflective = [band for band in sensed if not band.is_thermal] or product.bands
        scaled = {band.channel: self._scaled(band) for band in reflective}
        units = SCALED if product.units in (STORED, DIGITAL_NUMBERS) else product.units
        if all(band.scaling == UNSCALED for band in scaled.values()):
            units = STORED
        bands = (
            replace(scaled[band.channel], units=units) if band.channel in scaled else band for band in product.bands
        )
        return replace(product, bands=tuple(bands), units=units, scaling_basis=Basis.GIVEN)

    def _named_quality(self, product: Product) -> QualityBand | None:
        own = product.quality
        if self.cloud_band is None or (own and flags_of(str(self.cloud_band)) == own.flags):
            return own
        wanted = _CLOUD_BAND if product.bands[-1].id == BandId(_CLOUD_BAND) else self.cloud_band
        positions = choose(product.band_ids, [wanted], product.name)
        require(len(positions) == 1, "`cloud_band=` takes one band.")
        band = product.bands[positions[0]]
        flags = flags_of(band.id.text)
        if flags is None and self.cloud_values is None:
            raise InputError(
                f"Say which values of band {self.cloud_band} are cloud, as `cloud_values='2,4'` does for Fmask."
            )
        return band.as_quality(flags or Flags(name="", cloud=Criterion()))

    def mask_clouds(self, product: Product) -> Product:
        if self.cloud_band is None and self.cloud_values is None and self.cloud_buffer is None:
            return product
        quality = self._named_quality(product)
        if quality is None:
            raise InputError(f"{product.name} has no QA band that rsclass knows. Name one with `cloud_band=`.")
        if self.cloud_values is not None:
            cloud = _cloud_codes(self.cloud_values)
            flags = Flags(name=f"values {listing(cloud.codes)}", cloud=cloud, fill=quality.flags.fill)
            quality = replace(quality, flags=flags)
        if self.cloud_buffer is not None:
            require(0 <= self.cloud_buffer < math.inf, "`cloud_buffer=` is a distance in metres, from 0 up.")
            quality = replace(quality, buffer=self.cloud_buffer)
            require(
                quality.margin <= limits.CLOUD_BUFFER_PIXELS,
                f"`cloud_buffer=` is in metres, and may span at most {limits.CLOUD_BUFFER_PIXELS} pixels.",
            )
        is_given = self.cloud_band is not None or self.cloud_values is not None
        basis = Basis.GIVEN if is_given else Basis.DECLARED
        return replace(product.with_quality(quality), missing_quality=None, quality_basis=basis)
