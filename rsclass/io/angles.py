"""Longitudes and latitudes that are written with degrees, minutes and seconds, or with a hemisphere."""

import re
from typing import NamedTuple

_NUMBER = r"[0-9]{1,3}(?:[.,][0-9]+)?"
_SMALL_NUMBER = r"[0-9]{1,2}(?:[.,][0-9]+)?"
_ANGLE = re.compile(
    rf"(?P<before>[-+\u2212NSEW])? ?(?P<degrees>{_NUMBER})"
    rf"(?:(?: ?[°º˚度d:] ?| )(?:(?P<minutes>{_SMALL_NUMBER})"
    rf"(?:(?: ?['′’分m:] ?| )(?:(?P<seconds>{_SMALL_NUMBER})(?: ?(?:[\"″”秒]|''|′′|’’)|s)?)?)?)?)?"
    r" ?(?P<after>[NSEW])?"
)
_NEGATIVE = ("-", "\u2212", "S", "W")


class Angle(NamedTuple):
    degrees: float
    hemisphere: str | None


def parse_angle(cell: str) -> Angle | None:
    """Read 15°0′3.5″E, S 8 30.5, -15:00:03 or 15.5W. None if the text is no angle, or contradicts itself."""
    found = _ANGLE.fullmatch(" ".join(cell.split()))
    if not found or (found["before"] and found["after"]):
        return None
    parts = [float(part.replace(",", ".")) for part in found.group("degrees", "minutes", "seconds") if part]
    if any(part > 60 for part in parts[1:]) or not all(part.is_integer() for part in parts[:-1]):
        return None
    size = sum(part / 60**place for place, part in enumerate(parts))
    sign = found["before"] or found["after"] or "+"
    return Angle(-size if sign in _NEGATIVE else size, sign if sign.isalpha() else None)
