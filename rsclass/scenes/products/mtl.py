"""Landsat MTL metadata, as text, XML or JSON, from before 2012 to Collection 2."""

from __future__ import annotations

import datetime
import json
import math
import re
from dataclasses import dataclass
from pathlib import Path

from rsclass.base import limits
from rsclass.base.errors import InputError, require
from rsclass.io.files import read_bytes
from rsclass.io.markup import parse_xml

# Solar irradiance in W/(m² µm), for files without reflectance coefficients.
# TM and ETM+: Chander, Markham and Helder (2009). MSS: USGS.
_TM_BANDS = ("1", "2", "3", "4", "5", "7")
_ESUN = {
    ("TM", 4): dict(zip(_TM_BANDS, (1983, 1795, 1539, 1028, 219.8, 83.49))),
    ("TM", 5): dict(zip(_TM_BANDS, (1983, 1796, 1536, 1031, 220.0, 83.44))),
    ("ETM+", 7): dict(zip(_TM_BANDS, (1997, 1812, 1533, 1039, 230.8, 84.90))),
    **{("MSS 1-3", n): dict(zip("4567", (1848, 1588, 1235, 856.6))) for n in (1, 2, 3)},
    **{("MSS", n): dict(zip("1234", (1848, 1588, 1235, 856.6))) for n in (4, 5)},
}
Groups = dict[str, dict[str, str]]


def sensor_name(instrument: str, satellite: int) -> str | None:
    """The key of `bands.ROLES` for a SENSOR_ID, or for the second letter of a product's name."""
    if instrument.startswith("M"):
        return "MSS 1-3" if satellite <= 3 else "MSS"
    if satellite >= 8:
        return "OLI" if instrument[:1] in ("O", "C") else None
    return {"T": "TM", "E": "ETM+"}.get(instrument[:1])


def _parse_text(text: str) -> Groups:
    groups: Groups = {}
    current = ""
    for line in text.splitlines():
        key, equals, value = (part.strip(' \t"\0') for part in line.partition("="))
        if key.upper() == "GROUP":
            current = value.upper()
        elif equals:
            groups.setdefault(current, {})[key.upper()] = value
    return groups


def _parse(data: bytes, name: str) -> Groups:
    text = data.decode("utf-8-sig", "replace").strip("\0 \t\r\n")
    if text.startswith("<"):
        root = parse_xml(text, name)
        require(
            "espa" not in root.tag,
            f"{name} is an ESPA order's metadata, not an MTL file. Give the product's folder instead.",
        )
        return {group.tag: {item.tag: (item.text or "").strip() for item in group} for group in root}
    if not text.startswith("{"):
        return _parse_text(text)
    try:
        (body,) = json.loads(text).values()
        return {group: {key: str(value) for key, value in items.items()} for group, items in body.items()}
    except (ValueError, AttributeError, RecursionError) as error:
        raise InputError(f"{name} is not a Landsat MTL file, or it is damaged. Download it again.") from error


@dataclass(frozen=True)
class Metadata:
    """`values` holds only the keys of the product's own level: Level-2 files repeat them for Level 1."""

    name: str
    values: dict[str, str]
    satellite: int
    sensor: str
    level: int

    @classmethod
    def read(cls, path: str | Path) -> Metadata:
        name = Path(path).name
        groups = _parse(read_bytes(path, limits.METADATA_BYTES), name)
        level = 2 if groups.get("PRODUCT_CONTENTS", {}).get("PROCESSING_LEVEL", "").upper().startswith("L2") else 1
        values: dict[str, str] = {}
        for group, items in groups.items():
            if level == 1 or not group.startswith("LEVEL1_"):
                values = items | values
        craft = re.search(r"\d$", values.get("SPACECRAFT_ID", ""))
        sensor = craft and sensor_name(values.get("SENSOR_ID", "").upper(), int(craft[0]))
        if not craft or not sensor:
            raise InputError(
                f"{name} is not a Landsat MTL file: it names no spacecraft with an MSS, TM, ETM+ or OLI sensor."
            )
        return cls(name, values, int(craft[0]), sensor, level)

    @property
    def band_files(self) -> dict[str, str]:
        """File names by band number. ETM+'s two thermal bands are 6 and 62."""
        files = {}
        for key, value in self.values.items():
            if match := re.fullmatch(r"FILE_NAME_BAND_(?:ST_B)?(\d+)(?:_VCID_([12]))?|BAND(\d+)_FILE_NAME", key):
                number = match[3] or match[1] + (match[2] or "")
                files["6" if number == "61" else number] = value
        return files

    @property
    def quality_file(self) -> str | None:
        return self.values.get("FILE_NAME_QUALITY_L1_PIXEL") or self.values.get("FILE_NAME_BAND_QUALITY")

    @property
    def collection(self) -> int:
        return int(self._number("COLLECTION_NUMBER") or 0)

    @property
    def date(self) -> str:
        return self.values.get("DATE_ACQUIRED") or self.values.get("ACQUISITION_DATE", "")

    @property
    def cloud_percent(self) -> float:
        """0 or less where it was not assessed."""
        return self._number("CLOUD_COVER") or 0.0

    def _number(self, *keys: str) -> float | None:
        for key in keys:
            if key in self.values:
                try:
                    if math.isfinite(value := float(self.values[key])):
                        return value
                except ValueError:
                    pass
                raise InputError(
                    f"{self.name} is damaged: {key} is '{self.values[key][:40]}', not a number. Download it again."
                )
        return None

    def _pair(self, quantity: str, band: str) -> tuple[float, float] | None:
        gain, offset = (self._number(f"{quantity}_{part}_BAND_{band}") for part in ("MULT", "ADD"))
        return None if gain is None or offset is None else (gain, offset)

    def level2_scaling(self, band: str) -> tuple[float, float]:
        """Gain and offset to surface reflectance or, for a thermal band, to kelvin."""
        pair = self._pair("REFLECTANCE", band) or self._pair("TEMPERATURE", f"ST_B{band}")
        if pair is None:
            raise InputError(f"{self.name} gives no Level-2 scale for band {band}. Download it again.")
        return pair

    def _radiance(self, band: str) -> tuple[float, float] | None:
        """From the range where it is given: older files round their gains to three decimals."""
        names = {
            "RADIANCE_MAXIMUM": "LMAX",
            "RADIANCE_MINIMUM": "LMIN",
            "QUANTIZE_CAL_MAX": "QCALMAX",
            "QUANTIZE_CAL_MIN": "QCALMIN",
        }
        high, low, top, bottom = (self._number(f"{new}_BAND_{band}", f"{old}_BAND{band}") for new, old in names.items())
        if high is None or low is None or top is None or bottom is None or top == bottom:
            return self._pair("RADIANCE", band)
        gain = (high - low) / (top - bottom)
        return gain, low - gain * bottom

    def _sun_distance(self) -> float | None:
        try:
            day = datetime.date.fromisoformat(self.date).timetuple().tm_yday
        except ValueError:
            return self._number("EARTH_SUN_DISTANCE")
        return self._number("EARTH_SUN_DISTANCE") or 1 - 0.01672 * math.cos(math.radians(0.9856 * (day - 4)))

    def toa_scaling(self, band: str) -> tuple[float, float] | None:
        """Gain and offset from DN to top-of-atmosphere reflectance, if the file has what that takes."""
        sun = math.sin(math.radians(self._number("SUN_ELEVATION") or 0))
        if sun <= 0:
            return None
        if pair := self._pair("REFLECTANCE", band):
            return pair[0] / sun, pair[1] / sun
        pair, distance = self._radiance(band), self._sun_distance()
        irradiance = _ESUN.get((self.sensor, self.satellite), {}).get(band)
        if not (pair and distance and irradiance):
            return None
        factor = math.pi * distance * distance / (irradiance * sun)
        return pair[0] * factor, pair[1] * factor
