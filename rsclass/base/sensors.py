"""The one table of sensors: each band's number and role, and how a sensor's files are named."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from rsclass.base.errors import unknown
from rsclass.base.frozen import frozen

DEFAULT_ROLES = ("blue", "green", "red", "nir", "swir1", "swir2")
OTHER_RESOLUTION = ("pan", "thermal", "thermal2")

SENTINEL_2 = "Sentinel-2"
SENTINEL_2_BANDS = ("1", "2", "3", "4", "5", "6", "7", "8", "8A", "9", "10", "11", "12")


@frozen(kw_only=True)
class Sensor:
    """`stacks` are the band numbers of the usual stacks, no two of one length. `in_names` finds it in a file's name."""

    roles: Mapping[str, str]
    stacks: tuple[str, ...]
    in_names: str
    aliases: tuple[str, ...] = ()


_TM = {"1": "blue", "2": "green", "3": "red", "4": "nir", "5": "swir1", "6": "thermal", "7": "swir2", "8": "pan"}
_OLI = {
    "1": "coastal",
    "2": "blue",
    "3": "green",
    "4": "red",
    "5": "nir",
    "6": "swir1",
    "7": "swir2",
    "8": "pan",
    "9": "cirrus",
    "10": "thermal",
    "11": "thermal2",
}
_MSI = {"2": "blue", "3": "green", "4": "red", "11": "swir1", "12": "swir2"}
_TM_STACKS = ("1 2 3 4 5 7", "1 2 3 4 5 6 7")
_OLI_STACKS = ("2 3 4 5 6 7", "1 2 3 4 5 6 7", "1 2 3 4 5 6 7 9 10 11", "1 2 3 4 5 6 7 8 9 10 11")
_MSI_STACKS = ("2 3 4 5 6 7 8 8A 11 12", "1 2 3 4 5 6 7 8 8A 9 11 12", " ".join(SENTINEL_2_BANDS))

SENSORS = {
    "HLS L30": Sensor(roles=_OLI, stacks=_OLI_STACKS, in_names=r"HLS[._]?L30", aliases=("L30",)),
    "HLS S30": Sensor(
        roles={**_MSI, "8A": "nir"},  # it is 8A that HLS adjusts to match Landsat
        stacks=("2 3 4 8A 11 12", *_MSI_STACKS),
        in_names=r"HLS[._]?S30",
        aliases=("S30",),
    ),
    "MSS": Sensor(roles={"1": "green", "2": "red", "3": "nir", "4": "nir2"}, stacks=("1 2 3 4",), in_names=r"LM0?[45]"),
    "MSS 1-3": Sensor(
        roles={"4": "green", "5": "red", "6": "nir", "7": "nir2"}, stacks=("4 5 6 7",), in_names=r"LM0?[123]"
    ),
    "TM": Sensor(roles=_TM, stacks=_TM_STACKS, in_names=r"LT0?[45]|L[45]\d{6,7}_", aliases=("Landsat 4", "Landsat 5")),
    "ETM+": Sensor(
        roles={**_TM, "62": "thermal2"}, stacks=_TM_STACKS, in_names=r"LE0?7|L7\d{6,7}_", aliases=("Landsat 7",)
    ),
    "OLI": Sensor(roles=_OLI, stacks=_OLI_STACKS, in_names=r"L[CO]0?[89]", aliases=("Landsat 8", "Landsat 9")),
    SENTINEL_2: Sensor(
        roles={**_MSI, "8": "nir"},
        stacks=("2 3 4 8", "2 3 4 8 11 12", *_MSI_STACKS),
        in_names=r"S2[A-D]?_|MSIL[12]|sen(tinel)?[-_ ]?2(?!\d)|T\d\d[A-Z]{3}_",
        aliases=("S2", "MSI"),
    ),
}

KNOWN_ROLES = frozenset(role for sensor in SENSORS.values() for role in sensor.roles.values())


class Waveband(NamedTuple):
    """Wavelengths in micrometres."""

    shortest: float
    usual: float
    longest: float


WAVEBANDS = {
    "coastal": Waveband(0.40, 0.44, 0.45),
    "blue": Waveband(0.45, 0.485, 0.52),
    "green": Waveband(0.52, 0.56, 0.60),
    "red": Waveband(0.62, 0.66, 0.69),
    "nir": Waveband(0.76, 0.84, 0.90),
    "cirrus": Waveband(1.35, 1.375, 1.40),
    "swir1": Waveband(1.55, 1.63, 1.75),
    "swir2": Waveband(2.08, 2.20, 2.35),
    "thermal": Waveband(10.0, 10.9, 12.6),
}


def role_of(number: str | None, sensor: str | None) -> str | None:
    return SENSORS[sensor].roles.get(number or "") if sensor in SENSORS else None


def sensor_in(file_name: str) -> str | None:
    """The sensor that a word of this name stands for, as "LC08" does in "LC08_L2SP_021047_SR_B4.TIF"."""
    for name, sensor in SENSORS.items():
        if re.search(rf"(?<![a-z0-9])(?:{sensor.in_names})", file_name, re.IGNORECASE):
            return name
    return None


def _letters_and_digits(text: str) -> str:
    return re.sub(r"[\W_]", "", text).casefold()


def find_sensor(word: str) -> str:
    """The sensor that a user names."""
    for name, sensor in SENSORS.items():
        if _letters_and_digits(word) in map(_letters_and_digits, (name, *sensor.aliases)):
            return name
    raise unknown("sensor", word, SENSORS)
