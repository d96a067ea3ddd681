"""Which band is which, by a file's descriptions, wavelengths and name. The rules are in docs/scenes.md."""

import re
from collections.abc import Sequence
from dataclasses import replace

from rsclass.base.bands import PERCENTILE_BAND, BandId, band_number, is_auxiliary, role_in
from rsclass.base.sensors import DEFAULT_ROLES, SENSORS, SENTINEL_2, WAVEBANDS, role_of, sensor_in

_SENSOR_NUMBERS = {*map(str, range(1, 13)), "8A", "62"}
_REFLECTIVE_IN_TM_AND_OLI = {"2", "3", "4", "5", "7"}
_SIX_IS_THERMAL = re.compile(r"ST_B6|BT_?B(AND)?6|VCID|TEMPERATURE|THERMAL|\bSZA\b")
"""Earth Engine's angle bands come only with a whole image, and one of OLI would have more bands."""
_WAVELENGTH_TEXT = re.compile(r"\(?[\d.]+ ?(nanometers|micrometers|nm|um)\)?$", re.IGNORECASE)
_MOST_MULTISPECTRAL = 20


def _guess_sensor(numbers: Sequence[str | None], texts: Sequence[str], dtype: str) -> str | None:
    """Tell the sensor from the band numbers present, where only one fits."""
    present = {number for number in numbers if number}
    text = " ".join(texts).upper()
    if not present <= _SENSOR_NUMBERS:
        return None
    if present & {"8A", "12"} or (present >= {"8", "11"} and "10" not in present):
        return SENTINEL_2
    if present and re.search(r"\b(SCL|QA60)\b", text):
        return SENTINEL_2
    if re.search(r"SR_?B(AND)?6", text):
        return "OLI"
    if not present >= _REFLECTIVE_IN_TM_AND_OLI:
        return None
    if "6" in present and (present & {"10", "11"} or not present & {"1", "8"}):
        return "OLI"
    if "1" not in present or present & {"9", "10", "11"}:
        return None
    six_is_not_swir = "6" not in present or dtype == "uint8" or _SIX_IS_THERMAL.search(text)
    return "TM" if six_is_not_swir else None


def tell_sensor(numbers: Sequence[str | None], texts: Sequence[str], dtype: str, file_name: str) -> str | None:
    """The sensor that the file's name gives, unless the band numbers rule it out; or else the one that they fit."""
    named = sensor_in(file_name)
    guessed = _guess_sensor(numbers, texts, dtype)
    is_sentinel = named in (SENTINEL_2, "HLS S30")
    is_landsat = guessed == "TM" or any(text.upper().startswith("SR_B") for text in texts)
    is_ruled_out = is_landsat if is_sentinel else guessed == SENTINEL_2
    return guessed if named is None or is_ruled_out else named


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


def _percentiles_named(texts: Sequence[str]) -> list[BandId] | None:
    """The bands of a composite of percentiles. "red p90" is not the red band."""
    return _whole_descriptions(texts) if any(map(PERCENTILE_BAND.fullmatch, texts)) else None


def _are_distinct(values: Sequence[str]) -> bool:
    return len(set(values)) == len(values)


def _without_second_nir(texts: Sequence[str], roles: Sequence[str | None]) -> list[str | None]:
    """STAC's `nir08` is Landsat's only near infrared, but Sentinel-2's second."""
    has_two = roles.count("nir") == 2
    return [None if has_two and "nir08" in text.lower() else role for text, role in zip(texts, roles)]


def with_any_nir(bands: Sequence[BandId]) -> list[BandId]:
    """Band 8A stands in for a band 8 that is not there."""
    if any(band.role == "nir" for band in bands):
        return list(bands)
    return [replace(band, role="nir") if band.name == "8A" else band for band in bands]


def _numbers_and_roles(texts: Sequence[str], dtype: str, sensor: str | None, file_name: str) -> list[BandId] | None:
    """None if two bands would be the same."""
    spectral = ["" if is_auxiliary(text) else text for text in texts]
    numbers = [band_number(text) for text in spectral]
    roles = _without_second_nir(texts, [role_in(text) for text in spectral])
    if sensor is None and not all(roles):
        sensor = tell_sensor(numbers, texts, dtype, file_name)
        if any(role and number and role_of(number, sensor) != role for number, role in zip(numbers, roles)):
            sensor = None
    bands = []
    for place, (text, number, role) in enumerate(zip(texts, numbers, roles), 1):
        name = number or role or text or str(place)
        bands.append(BandId(name, role or role_of(number, sensor)))
    names = [band.name for band in bands]
    reflective_roles = [band.role for band in bands if band.role and band.role != "thermal"]
    return with_any_nir(bands) if _are_distinct(names) and _are_distinct(reflective_roles) else None


def _whole_descriptions(texts: Sequence[str]) -> list[BandId] | None:
    """For a file with several dates of the same bands."""
    return [BandId(text) for text in texts] if all(texts) and _are_distinct(texts) else None


def _by_count(count: int, dtype: str) -> list[BandId]:
    if count == 6:
        return [BandId.numbered(number, "TM") for number in "123457"]
    if count == 7 and dtype == "uint8":
        return [BandId.numbered(number, "TM") for number in "1234567"]
    return [BandId(str(place), by_position=True) for place in range(1, count + 1)]


def _by_texts(texts: Sequence[str], dtype: str, sensor: str | None, file_name: str) -> list[BandId]:
    if _only_count(texts):
        return _by_count(len(texts), dtype)
    return (
        _positions_named(texts)
        or _percentiles_named(texts)
        or _numbers_and_roles(texts, dtype, sensor, file_name)
        or _whole_descriptions(texts)
        or _by_count(len(texts), dtype)
    )


def _roles_of_wavelengths(wavelengths: Sequence[float]) -> list[str | None]:
    """Each role goes to the band in its range that is nearest to its usual wavelength."""
    roles: list[str | None] = [None] * len(wavelengths)
    for role, waveband in WAVEBANDS.items():
        distances = {
            position: abs(wavelength - waveband.usual)
            for position, wavelength in enumerate(wavelengths)
            if waveband.shortest <= wavelength < waveband.longest
        }
        if distances:
            roles[min(distances, key=distances.__getitem__)] = role
    return roles


def _by_wavelengths(texts: Sequence[str], wavelengths: Sequence[float], dtype: str) -> list[BandId]:
    """A hyperspectral image gets no roles, as six of its bands would then be used in place of them all."""
    roles = _roles_of_wavelengths(wavelengths) if len(texts) <= _MOST_MULTISPECTRAL else [None] * len(texts)
    bare = [_WAVELENGTH_TEXT.sub("", text).strip() for text in texts]
    names = [band.name for band in _by_texts(bare, dtype, None, "")]
    if _only_count(bare) and tuple(roles) != DEFAULT_ROLES:
        names = [str(place) for place in range(1, len(texts) + 1)]
    return [BandId(name, role) for name, role in zip(names, roles)]


def _whole_image(texts: Sequence[str], sensor: str | None) -> list[BandId] | None:
    """B1 to Bn might only count, unless those are a usual stack of the sensor that the file is named after."""
    numbers = [str(place) for place in range(1, len(texts) + 1)]
    if sensor and list(texts) == [f"B{number}" for number in numbers] and " ".join(numbers) in SENSORS[sensor].stacks:
        return [BandId.numbered(number, sensor) for number in numbers]
    return None


def identify_named(names: Sequence[str], dtype: str, sensor: str | None) -> list[BandId]:
    """Identities for names that a user gave, which are believed even if they only count."""
    bands = _numbers_and_roles(names, dtype, sensor, "") or [BandId(name) for name in names]
    return [replace(band, text=name) for band, name in zip(bands, names)]


def identify(
    descriptions: Sequence[str | None],
    dtype: str,
    sensor: str | None = None,
    wavelengths: Sequence[float | None] | None = None,
    file_name: str = "",
) -> list[BandId]:
    """An identity for each of a file's bands. `wavelengths`, in micrometres, count if every band has its own."""
    texts = [(text or "").strip() for text in descriptions]
    known = [wavelength for wavelength in wavelengths or () if wavelength]
    if len(set(known)) == len(texts):
        bands = _by_wavelengths(texts, known, dtype)
        texts = [text or f"{wavelength:g} um" for text, wavelength in zip(texts, known)]
    elif whole := _whole_image(texts, sensor_in(file_name)):
        bands = whole
    else:
        bands = _by_texts(texts, dtype, sensor, file_name)
        if _only_count(texts):
            return bands
    return [replace(band, text=text) for band, text in zip(bands, texts)]
