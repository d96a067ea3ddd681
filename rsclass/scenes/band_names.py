"""Which band is which, by what a file's descriptions say. The rules are in docs/scenes.md."""

import re
from collections.abc import Sequence

from rsclass.base.bands import BandId, band_number, role_in
from rsclass.base.sensors import role_of

_SENSOR_NUMBERS = {*map(str, range(1, 13)), "8A", "62"}
_REFLECTIVE_IN_TM_AND_OLI = {"2", "3", "4", "5", "7"}
_THERMAL_WORDS = re.compile("ST_B6|VCID|TEMPERATURE|THERMAL")


def guess_sensor(numbers: Sequence[str | None], texts: Sequence[str], dtype: str) -> str | None:
    """Tell the sensor from the band numbers present, where only one fits."""
    present = {number for number in numbers if number}
    text = " ".join(texts).upper()
    if not present <= _SENSOR_NUMBERS:
        return None
    if present & {"8A", "12"}:
        return "Sentinel-2"
    if "SR_B6" in text:
        return "OLI"
    if not present >= _REFLECTIVE_IN_TM_AND_OLI:
        return None
    if "6" in present and (present & {"10", "11"} or "1" not in present):
        return "OLI"
    if "1" not in present or present & {"9", "10", "11"}:
        return None
    six_is_not_swir = "6" not in present or dtype == "uint8" or _THERMAL_WORDS.search(text)
    return "TM" if six_is_not_swir else None


def _only_count(texts: Sequence[str]) -> bool:
    """Whether the descriptions are empty, or say no more than "Band 1", "Band 2" and so on."""
    return all(
        re.fullmatch(rf"((band|layer|b)?[ _.]?0*{place})?", text, re.IGNORECASE) for place, text in enumerate(texts, 1)
    )


def _positions_named(texts: Sequence[str]) -> list[BandId] | None:
    """The bands of a copy that rsclass made of a file without descriptions."""
    if not all(re.fullmatch(r"position \d+", text) for text in texts):
        return None
    return [BandId(text.removeprefix("position "), by_position=True) for text in texts]


def _are_distinct(values: Sequence[str]) -> bool:
    return len(set(values)) == len(values)


def _numbers_and_roles(texts: Sequence[str], dtype: str, sensor: str | None) -> list[BandId] | None:
    """None if two bands would be the same."""
    numbers = [band_number(text) for text in texts]
    roles = [role_in(text) for text in texts]
    if sensor is None and not all(roles):
        sensor = guess_sensor(numbers, texts, dtype)
    bands = []
    for place, (text, number, role) in enumerate(zip(texts, numbers, roles), 1):
        name = number or role or text or str(place)
        bands.append(BandId(name, role or role_of(number, sensor)))
    names = [band.name for band in bands]
    reflective_roles = [band.role for band in bands if band.role and band.role != "thermal"]
    return bands if _are_distinct(names) and _are_distinct(reflective_roles) else None


def _whole_descriptions(texts: Sequence[str]) -> list[BandId] | None:
    """For a file with several dates of the same bands."""
    return [BandId(text) for text in texts] if all(texts) and _are_distinct(texts) else None


def _by_count(count: int, dtype: str) -> list[BandId]:
    if count == 6:
        return [BandId.numbered(number, "TM") for number in "123457"]
    if count == 7 and dtype == "uint8":
        return [BandId.numbered(number, "TM") for number in "1234567"]
    return [BandId(str(place), by_position=True) for place in range(1, count + 1)]


def identify(descriptions: Sequence[str | None], dtype: str, sensor: str | None = None) -> list[BandId]:
    """An identity for each of a file's bands."""
    texts = [(text or "").strip() for text in descriptions]
    if _only_count(texts):
        return _by_count(len(texts), dtype)
    return (
        _positions_named(texts)
        or _numbers_and_roles(texts, dtype, sensor)
        or _whole_descriptions(texts)
        or _by_count(len(texts), dtype)
    )
