"""Which of a product's bands a job uses."""

import re
from collections.abc import Sequence

from rsclass.base.bands import BandId, band_number, role_in
from rsclass.base.errors import require, unknown
from rsclass.base.sensors import DEFAULT_ROLES, OTHER_RESOLUTION, role_of
from rsclass.scenes.stored_band import StoredBand


def default_choice(bands: Sequence[StoredBand]) -> list[StoredBand]:
    """TM 1,2,3,4,5,7 or their equivalents where all are there; otherwise all that show the ground by sunlight.

    A user's own bands follow. A stack with added layers is used whole, as they were chosen together.
    """
    usable = [band for band in bands if not (band.is_bad or band.is_auxiliary)]
    if any(band.id.is_added for band in usable):
        return usable
    by_role = {band.id.role: band for band in reversed(usable)}
    if set(DEFAULT_ROLES) <= by_role.keys():
        return [by_role[role] for role in DEFAULT_ROLES] + [band for band in usable if band.is_extra]
    reflective = [band for band in usable if band.id.role not in OTHER_RESOLUTION]
    return reflective or usable or list(bands)


def _words_in(item: str, names: set[str]) -> list[str]:
    """Split an item at its spaces and spell out its ranges, unless it is a band's name as it stands."""
    if item.strip().casefold() in names:
        return [item.strip()]
    words: list[str] = []
    for word in item.split():
        span = re.fullmatch(r"(?P<first>\d{1,4})-(?P<last>\d{1,4})", word)
        if span and word not in names:
            words += map(str, range(int(span["first"]), int(span["last"]) + 1))
        else:
            words.append(word)
    return words


def _find(bands: Sequence[BandId], word: str, source: str) -> int:
    number = band_number(word) or word
    role = role_in(word)
    if role is None and not any(band.name.isdigit() for band in bands):
        role = role_of(number, "TM")  # bands that have only roles answer to TM's numbers
    spellings = {word.casefold(), number.casefold()}
    for position, band in enumerate(bands):
        if band.name.casefold() == word.casefold():  # nir_august is not nir
            return position
    for position, band in enumerate(bands):
        if band.name.casefold() in spellings or (role and band.role == role):
            return position
    names = [band.name for band in bands]
    roles = [band.role for band in bands if band.role]
    raise unknown("band", word, dict.fromkeys(names + roles), source)


def choose(
    bands: Sequence[BandId], wanted: str | Sequence[str | int], source: str, *, repeats: bool = False
) -> list[int]:
    """The positions of bands given as numbers, ranges such as 1-5, roles or descriptions."""
    names = {band.name.casefold() for band in bands}
    items = re.split(r"[,;]", wanted) if isinstance(wanted, str) else map(str, wanted)
    words = [word for item in items for word in _words_in(item, names)]
    require(words, "Name at least one band, as in 1,2,3,4,5,7.")
    chosen: list[int] = []
    for word in words:
        position = _find(bands, word, source)
        require(repeats or position not in chosen, f"Band {word} is named twice. Name each band once.")
        chosen.append(position)
    return chosen
