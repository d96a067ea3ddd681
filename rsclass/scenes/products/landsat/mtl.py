"""What a Landsat MTL file says, from before 2012 to Collection 2."""

from __future__ import annotations

import datetime
import math
import re
from pathlib import Path

from rsclass.base import limits
from rsclass.base.errors import InputError, require
from rsclass.base.frozen import frozen
from rsclass.io.files import read_bytes
from rsclass.scenes.products.landsat.mtl_text import parse_groups
from rsclass.scenes.stored_band import Scaling

# Solar irradiance in W/(m² µm), for files without reflectance coefficients.
# TM and ETM+: Chander, Markham and Helder (2009). MSS: USGS.
_TM_BANDS = ("1", "2", "3", "4", "5", "7")
_MSS_IRRADIANCES = (1848, 1588, 1235, 856.6)
_IRRADIANCES = {
    ("TM", 4): dict(zip(_TM_BANDS, (1983, 1795, 1539, 1028, 219.8, 83.49))),
    ("TM", 5): dict(zip(_TM_BANDS, (1983, 1796, 1536, 1031, 220.0, 83.44))),
    ("ETM+", 7): dict(zip(_TM_BANDS, (1997, 1812, 1533, 1039, 230.8, 84.90))),
    **{("MSS 1-3", satellite): dict(zip("4567", _MSS_IRRADIANCES)) for satellite in (1, 2, 3)},
    **{("MSS", satellite): dict(zip("1234", _MSS_IRRADIANCES)) for satellite in (4, 5)},
}
_BAND_FILE_KEY = re.compile(r"FILE_NAME_BAND_(?:ST_B)?(?P<number>\d+)(?:_VCID_(?P<gain>[12]))?")
_EARLY_BAND_FILE_KEY = re.compile(r"BAND(?P<number>\d+)(?P<gain>)_FILE_NAME")
_ECCENTRICITY = 0.01672
_DEGREES_A_DAY = 0.9856
_PERIHELION_DAY = 4


def sensor_name(instrument: str, satellite: int) -> str | None:
    """The key of `SENSORS` for a SENSOR_ID, or for the second letter of a product's name."""
    if instrument.startswith("M"):
        return "MSS 1-3" if satellite <= 3 else "MSS"
    if satellite >= 8:
        return "OLI" if instrument[:1] in ("O", "C") else None
    return {"T": "TM", "E": "ETM+"}.get(instrument[:1])


@frozen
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
        groups = parse_groups(read_bytes(path, limits.METADATA_BYTES), name)
        processing = groups.get("PRODUCT_CONTENTS", {}).get("PROCESSING_LEVEL", "")
        level = 2 if processing.upper().startswith("L2") else 1
        values: dict[str, str] = {}
        for group, items in groups.items():
            if level == 1 or not group.startswith("LEVEL1_"):
                values = items | values
        number = re.search(r"\d$", values.get("SPACECRAFT_ID", ""))
        satellite = int(number[0]) if number else None
        sensor = None if satellite is None else sensor_name(values.get("SENSOR_ID", "").upper(), satellite)
        if satellite is None or sensor is None:
            raise InputError(
                f"{name} is not a Landsat MTL file: it names no spacecraft with an MSS, TM, ETM+ or OLI sensor."
            )
        return cls(name=name, values=values, satellite=satellite, sensor=sensor, level=level)

    @property
    def band_files(self) -> dict[str, str]:
        """File names by band number. ETM+'s two thermal bands are 6 and 62."""
        files = {}
        for key, value in self.values.items():
            if found := _BAND_FILE_KEY.fullmatch(key) or _EARLY_BAND_FILE_KEY.fullmatch(key):
                number = found["number"] + (found["gain"] or "")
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
        """The value of the first of these keys that the file has."""
        key = next((key for key in keys if key in self.values), None)
        if key is None:
            return None
        text = self.values[key]
        try:
            number = float(text)
        except ValueError:
            number = math.nan
        require(
            math.isfinite(number), f"{self.name} is damaged: {key} is '{text[:40]}', not a number. Download it again."
        )
        return number

    def _scaling(self, quantity: str, band: str) -> Scaling | None:
        gain = self._number(f"{quantity}_MULT_BAND_{band}")
        offset = self._number(f"{quantity}_ADD_BAND_{band}")
        return None if gain is None or offset is None else Scaling(gain, offset)

    def level2_scaling(self, band: str) -> Scaling:
        """To surface reflectance or, for a thermal band, to kelvin."""
        scaling = self._scaling("REFLECTANCE", band) or self._scaling("TEMPERATURE", f"ST_B{band}")
        if scaling is None:
            raise InputError(f"{self.name} gives no Level-2 scale for band {band}. Download it again.")
        return scaling

    def _radiance_scaling(self, band: str) -> Scaling | None:
        """From the range where it is given: older files round their gains to three decimals."""
        brightest = self._number(f"RADIANCE_MAXIMUM_BAND_{band}", f"LMAX_BAND{band}")
        darkest = self._number(f"RADIANCE_MINIMUM_BAND_{band}", f"LMIN_BAND{band}")
        highest = self._number(f"QUANTIZE_CAL_MAX_BAND_{band}", f"QCALMAX_BAND{band}")
        lowest = self._number(f"QUANTIZE_CAL_MIN_BAND_{band}", f"QCALMIN_BAND{band}")
        if brightest is None or darkest is None or highest is None or lowest is None or highest == lowest:
            return self._scaling("RADIANCE", band)
        gain = (brightest - darkest) / (highest - lowest)
        return Scaling(gain, darkest - gain * lowest)

    def _sun_distance(self) -> float | None:
        """In astronomical units: as given, or else from the date."""
        if given := self._number("EARTH_SUN_DISTANCE"):
            return given
        try:
            day = datetime.date.fromisoformat(self.date).timetuple().tm_yday
        except ValueError:
            return None
        return 1 - _ECCENTRICITY * math.cos(math.radians(_DEGREES_A_DAY * (day - _PERIHELION_DAY)))

    def toa_scaling(self, band: str) -> Scaling | None:
        """From DN to top-of-atmosphere reflectance, if the file has what that takes."""
        sun = math.sin(math.radians(self._number("SUN_ELEVATION") or 0))
        if sun <= 0:
            return None
        if reflectance := self._scaling("REFLECTANCE", band):
            return Scaling(reflectance.gain / sun, reflectance.offset / sun)
        radiance = self._radiance_scaling(band)
        distance = self._sun_distance()
        irradiance = _IRRADIANCES.get((self.sensor, self.satellite), {}).get(band)
        if not (radiance and distance and irradiance):
            return None
        factor = math.pi * distance * distance / (irradiance * sun)
        return Scaling(radiance.gain * factor, radiance.offset * factor)
