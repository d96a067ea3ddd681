"""Which band is which: sensor numbers, roles, and what a file's descriptions say."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from rsclass.base.errors import InputError, require, unknown

DEFAULT_ROLES = ("blue", "green", "red", "nir", "swir1", "swir2")
OTHER_RESOLUTION = ("pan", "thermal", "thermal2")
_TM = {"1": "blue", "2": "green", "3": "red", "4": "nir", "5": "swir1", "6": "thermal", "7": "swir2", "8": "pan"}
ROLES: dict[str, dict[str, str]] = {
    "MSS": {"1": "green", "2": "red", "3": "nir", "4": "nir2"},
    "MSS 1-3": {"4": "green", "5": "red", "6": "nir", "7": "nir2"},
    "TM": _TM,
    "ETM+": {**_TM, "62": "thermal2"},
    "OLI": dict(zip(map(str, range(1, 12)), ("coastal", *DEFAULT_ROLES, "pan", "cirrus", "thermal", "thermal2"))),
    "Sentinel-2": dict(zip(("2", "3", "4", "8", "11", "12"), DEFAULT_ROLES)),
}
_ALIASES = {
    "nir08": "nir", "nir1": "nir", "nearinfrared": "nir", "swir16": "swir1", "swir22": "swir2",
    "lwir": "thermal", "lwir11": "thermal", "tir": "thermal", "temperature": "thermal",
}  # fmt: skip
_KNOWN_ROLES = {role for roles in ROLES.values() for role in roles.values()}

DIGITAL_NUMBERS = "DN"
TOA = "top-of-atmosphere reflectance"
SURFACE = "surface reflectance"
KELVIN = "kelvin"
STORED = "as stored"


@dataclass(frozen=True)
class BandId:
    """A band's identity. `name` is its sensor number, its description, or else its place in the file."""

    name: str
    role: str | None = None
    by_position: bool = False

    def __str__(self) -> str:
        return f"{self.name} ({self.role})" if self.role and self.role != self.name else self.name

    @property
    def description(self) -> str:
        """Text for a file's band description, from which `identify` recovers this identity."""
        if self.by_position:
            return f"position {self.name}"
        return f"B{self.name} {self.role or ''}".strip() if re.fullmatch(r"\d+A?", self.name) else self.name

    def same_as(self, other: "BandId") -> bool:
        if self.role and other.role:
            return self.role == other.role
        return (self.name.casefold(), self.by_position) == (other.name.casefold(), other.by_position)


def numbered(number: str, sensor: str | None) -> BandId:
    return BandId(number, ROLES.get(sensor or "", {}).get(number))


def _role(text: str) -> str | None:
    text = re.sub(r"(?<=swir)[ _-](?=\d)|(?<=near)[ _-](?=infra)", "", text.lower())
    words = [_ALIASES.get(word, word) for word in re.findall(r"[a-z]+\d*", text)]
    roles = {word for word in words if word in _KNOWN_ROLES}
    return roles.pop() if len(roles) == 1 and "edge" not in words else None


def band_number(text: str) -> str | None:
    """The sensor number in "B4", "SR_B04", "band 4 reflectance" or "Layer (Band 1:LT05_B4.TIF)"."""
    found = re.findall(r"(?<![a-z0-9])(?:band|b|e?tm)[ _]?0?(\d{1,3}a?)(_vcid_[12])?(?![a-z0-9])", text.lower())
    if not found:
        return text.strip() if re.fullmatch(r"\s*\d{1,3}\s*", text) else None
    number, gain = found[-1]
    return "62" if gain.endswith("2") else "6" if number == "61" else number.upper()


def guess_sensor(numbers: Sequence[str | None], texts: Sequence[str], dtype: str) -> str | None:
    """Tell the sensor from the band numbers present, where only one fits."""
    present, text = set(filter(None, numbers)), " ".join(texts).upper()
    reflective = {"2", "3", "4", "5", "7"} <= present
    if not present <= {*map(str, range(1, 13)), "8A", "62"}:
        return None
    if present & {"8A", "12"}:
        return "Sentinel-2"
    if "SR_B6" in text or (reflective and "6" in present and (present & {"10", "11"} or "1" not in present)):
        return "OLI"
    six_is_thermal = "6" not in present or dtype == "uint8" or re.search("ST_B6|VCID|TEMPERATURE|THERMAL", text)
    return "TM" if reflective and "1" in present and six_is_thermal and not present & {"9", "10", "11"} else None


def identify(descriptions: Sequence[str | None], dtype: str, sensor: str | None = None) -> list[BandId]:
    """Name a file's bands, by the rules in docs/scenes.md."""
    texts = [(text or "").strip() for text in descriptions]
    counting = all(re.fullmatch(rf"((band|layer|b)?[ _.]?0*{n})?", t, re.I) for n, t in enumerate(texts, 1))
    if not counting:
        positions = [re.fullmatch(r"position (\d+)", text) for text in texts]
        if all(positions):
            return [BandId(match[1], by_position=True) for match in positions if match]
        numbers = [band_number(text) for text in texts]
        roles = [_role(text) for text in texts]
        if not all(roles):
            sensor = sensor or guess_sensor(numbers, texts, dtype)
        ids = [
            BandId(number or role or text or str(n), role or numbered(number or "", sensor).role)
            for n, (text, number, role) in enumerate(zip(texts, numbers, roles), 1)
        ]
        known = [band.role for band in ids if band.role and band.role != "thermal"]
        if len({band.name for band in ids}) == len(ids) and len(set(known)) == len(known):
            return ids
        if len(set(texts)) == len(texts) and all(texts):  # several dates of the same bands
            return [BandId(text) for text in texts]
    if len(texts) == 6:
        return [numbered(number, "TM") for number in "123457"]
    if len(texts) == 7 and dtype == "uint8":
        return [numbered(number, "TM") for number in "1234567"]
    return [BandId(str(n), by_position=True) for n in range(1, len(texts) + 1)]


def default_choice(bands: Sequence[BandId]) -> list[int]:
    """TM 1,2,3,4,5,7 or their equivalents where all are there; otherwise all but thermal and panchromatic."""
    roles = [band.role for band in bands]
    if set(DEFAULT_ROLES) <= set(roles):
        return [roles.index(role) for role in DEFAULT_ROLES]
    return [i for i, role in enumerate(roles) if role not in OTHER_RESOLUTION] or list(range(len(bands)))


def choose(bands: Sequence[BandId], wanted: str | Sequence[str | int], source: str, repeats: bool = False) -> list[int]:
    """Find bands given as numbers, ranges such as 1-5, roles or descriptions."""
    names = [band.name.casefold() for band in bands]
    words: list[str] = []
    for item in re.split(r"[,;]", wanted) if isinstance(wanted, str) else map(str, wanted):
        for word in [item.strip()] if item.strip().casefold() in names else item.split():
            span = re.fullmatch(r"(\d{1,4})-(\d{1,4})", word)
            words += map(str, range(int(span[1]), int(span[2]) + 1)) if span and word not in names else [word]
    require(words, "Name at least one band, as in 1,2,3,4,5,7.")
    tm_roles = {} if any(name.isdigit() for name in names) else _TM  # bands that have only roles
    chosen = []
    for word in words:
        number = band_number(word) or word
        role = _role(word) or tm_roles.get(number)
        matches = [
            i
            for i, band in enumerate(bands)
            if names[i] in (word.casefold(), number.casefold()) or (role and band.role == role)
        ]
        if not matches:
            choices = dict.fromkeys([band.name for band in bands] + [band.role for band in bands if band.role])
            raise unknown("band", word, choices, source)
        if matches[0] in chosen and not repeats:
            raise InputError(f"Band {word} is named twice. Name each band once.")
        chosen.append(matches[0])
    return chosen


def spectral_order(band: BandId) -> float:
    """A sort key: the band's number, or else the place of its role."""
    roles = list(ROLES["OLI"].values())
    return int(band.name) if band.name.isdigit() else roles.index(band.role) if band.role in roles else len(roles)
