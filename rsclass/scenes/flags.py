"""What the values of each kind of QA band mean, and the names by which the kinds are known."""

from __future__ import annotations

import re

import numpy as np

from rsclass.base.bands import band_number
from rsclass.base.frozen import frozen


@frozen
class Criterion:
    """A value passes if it is one of `codes`, or has all the bits of any one of `patterns`."""

    patterns: tuple[int, ...] = ()
    codes: tuple[int, ...] = ()

    def passed(self, values: np.ndarray) -> np.ndarray:
        single_bits = sum(pattern for pattern in self.patterns if pattern.bit_count() == 1)
        passed = (values & single_bits) != 0 if single_bits else np.zeros(values.shape, bool)
        for pattern in self.patterns:
            if pattern.bit_count() > 1:
                passed |= (values & pattern) == pattern
        for code in self.codes:
            passed |= values == code
        return passed


def _bits(*numbers: int) -> Criterion:
    return Criterion(patterns=tuple(1 << number for number in numbers))


@frozen(kw_only=True)
class Flags:
    """`cloud` covers cirrus and shadow too. Where 0 is no value of the kind, clipping has put it there."""

    name: str
    cloud: Criterion
    fill: Criterion = Criterion()
    has_zero: bool = True

    def cloudy(self, values: np.ndarray) -> np.ndarray:
        return self.cloud.passed(values)


class _EitherBqa(Flags):
    """Collection 1 uses 13 bits. Before it, the two highest bits held cloud confidence, which was never 0 on data."""

    def cloudy(self, values: np.ndarray) -> np.ndarray:
        is_early = values >= 1 << 14
        if not is_early.any():
            return super().cloudy(values)
        return np.where(is_early, _EARLY_OLI_CLOUD.passed(values), super().cloudy(values))


_EARLY_OLI_CLOUD = Criterion((3 << 12, 3 << 14))

QA_PIXEL = Flags(name="collection 2", cloud=_bits(1, 2, 3, 4), fill=_bits(0), has_zero=False)
BQA = _EitherBqa(
    name="collection 1 or earlier", cloud=Criterion((1 << 4, 3 << 7, 3 << 11)), fill=_bits(0), has_zero=False
)
PIXEL_QA = Flags(name="collection 1, level 2", cloud=Criterion((1 << 3, 1 << 5, 3 << 8)), fill=_bits(0), has_zero=False)
CFMASK = Flags(name="Fmask classes", cloud=Criterion(codes=(2, 4)), fill=Criterion(codes=(255,)))
HLS_FMASK = Flags(name="HLS", cloud=_bits(1, 2, 3), fill=Criterion(codes=(255,)))
SCL = Flags(name="scene classification", cloud=Criterion(codes=(3, 8, 9, 10)), fill=Criterion(codes=(0, 1)))
QA60 = Flags(name="Level 1C", cloud=_bits(10, 11))
CLOUD_MASK = Flags(name="Level 1C", cloud=Criterion(codes=(1,)))

_KINDS = {
    r"\w*qa_pixel": QA_PIXEL,
    r"\w*pixel_?qa": PIXEL_QA,
    "cfmask(?!_conf)": CFMASK,
    r"L[CEOT]0?\d.*fmask": CFMASK,
    "(?-i:Fmask)|HLS.*fmask": HLS_FMASK,
    "scl": SCL,
    "qa60": QA60,
    r"\w*bqa": BQA,
}
"""The better kind comes first, as a product may have two."""
_STATISTIC = r"_(median|mean|min|max|sum|count|p\d+)\b"


def flags_of(name: str) -> Flags | None:
    """The kind of QA band that a band or a file of this name is. A composite's median of one is none."""
    if band_number(name):
        return None
    for pattern, flags in _KINDS.items():
        if re.search(rf"(?<![a-z0-9])(?:{pattern})(?![a-z0-9]|{_STATISTIC})", name, re.IGNORECASE):
            return flags
    return None


def rank(flags: Flags) -> int:
    return list(_KINDS.values()).index(flags)
