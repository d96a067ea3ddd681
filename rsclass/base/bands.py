"""A band's identity, and the number and role that a piece of text names."""

from __future__ import annotations

import re
from dataclasses import field

from rsclass.base.frozen import frozen
from rsclass.base.sensors import KNOWN_ROLES, SENSORS, role_of

PERCENTILE_BAND = re.compile(r"(?P<band>.+) p\d{1,3}(\.\d+)?")
"""The name of a composite's band, such as "red p90"."""

_ROLE_ALIASES = {
    "nir08": "nir",
    "nir1": "nir",
    "nearinfrared": "nir",
    "swir16": "swir1",
    "swir22": "swir2",
    "lwir": "thermal",
    "lwir11": "thermal",
    "tir": "thermal",
    "temperature": "thermal",
}
_GAP_WITHIN_A_ROLE = re.compile(r"(?<=swir)[ _-](?=\d)|(?<=near)[ _-](?=infra)")
_NUMBER_IN_TEXT = re.compile(
    r"(?<![a-z0-9])(?:band|b|e?tm)[ _]?0?(?P<number>\d{1,3}a?)(?:_vcid_(?P<gain>[12]))?(?![a-z0-9])"
)
_AUXILIARY = re.compile(
    r"(?<![a-z0-9])(qa(10|20|60)?|bqa|(pixel|radsat|lineage|sraerosol|srcloud)qa|c?fmask|scl|msk|aot|wvp|tci_[rgb]"
    r"|(?<=\d_)(tci|pvi)"
    r"|[sv][az]a|(solar|sensor)_(azimuth|zenith)|s[eo][az]4|atmos_opacity|sr_aerosol"
    r"|st_(atran|cdist|drad|emis|emsd|trad|urad))(?![a-z0-9])",
    re.IGNORECASE,
)

EACH_DATE = "each date: "
"""It starts the formula of a composite's layer, which was computed before the dates were reduced."""


@frozen
class BandId:
    """A band's identity. `name` is its sensor number, its description, or else its place in the file.

    `text` is the description or file name that it was read from. It is empty where the identity is assumed.
    An added layer has the `formula` that computes it, or the name of the `raster` that it is from.
    """

    name: str
    role: str | None = None
    by_position: bool = False
    text: str = field(default="", compare=False, repr=False)
    formula: str | None = field(default=None, repr=False)
    raster: str | None = field(default=None, repr=False)

    @property
    def is_added(self) -> bool:
        return self.formula is not None or self.raster is not None

    def __str__(self) -> str:
        if self.role and self.role != self.name:
            return f"{self.name} ({self.role})"
        return self.name

    @classmethod
    def numbered(cls, number: str, sensor: str | None) -> BandId:
        return cls(number, role_of(number, sensor))

    @property
    def description(self) -> str:
        """Text for a file's band description, from which this identity is recovered."""
        if self.by_position:
            return f"position {self.name}"
        if re.fullmatch(r"\d+A?", self.name):
            return f"B{self.name} {self.role or ''}".strip()
        return self.name

    def same_as(self, other: BandId) -> bool:
        if self.role and other.role:
            return self.role == other.role
        return (
            self.name.casefold() in (other.name.casefold(), other.text.casefold())
            and self.by_position == other.by_position
        )


def is_auxiliary(text: str) -> bool:
    """Whether a band of this name is about the image rather than the ground, as QA and angle bands are."""
    return bool(_AUXILIARY.search(text))


def role_in(text: str) -> str | None:
    """The one role that "SWIR 1" or "B4 near infrared" names. "Red edge" is not red."""
    joined = _GAP_WITHIN_A_ROLE.sub("", text.lower())
    words = {_ROLE_ALIASES.get(word, word) for word in re.findall(r"[a-z]+\d*", joined)}
    roles = words & KNOWN_ROLES
    if len(roles) != 1 or "edge" in words:
        return None
    return roles.pop()


def band_number(text: str) -> str | None:
    """The sensor number in "4", "B4", "SR_B04", "band 4 reflectance" or "Layer (Band 1:LT05_B4.TIF)".

    The low and the high gain of ETM+'s thermal band are "6" and "62".
    """
    if re.fullmatch(r"\d{1,3}", text.strip()):
        return text.strip()
    mentions = list(_NUMBER_IN_TEXT.finditer(text.lower()))
    if not mentions:
        return None
    last = mentions[-1]
    if last["gain"] == "2":
        return "62"
    return "6" if last["number"] == "61" else last["number"].upper()


def spectral_order(band: BandId) -> int:
    """A sort key: the band's number, or else the place of its role."""
    if band.name.isdigit():
        return int(band.name)
    roles = list(SENSORS["OLI"].roles.values())
    return roles.index(band.role) if band.role in roles else len(roles)
