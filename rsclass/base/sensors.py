"""Each sensor's band numbers, and the role that each band plays."""

DEFAULT_ROLES = ("blue", "green", "red", "nir", "swir1", "swir2")
OTHER_RESOLUTION = ("pan", "thermal", "thermal2")

_TM = {"1": "blue", "2": "green", "3": "red", "4": "nir", "5": "swir1", "6": "thermal", "7": "swir2", "8": "pan"}

ROLES: dict[str, dict[str, str]] = {
    "MSS": {"1": "green", "2": "red", "3": "nir", "4": "nir2"},
    "MSS 1-3": {"4": "green", "5": "red", "6": "nir", "7": "nir2"},
    "TM": _TM,
    "ETM+": {**_TM, "62": "thermal2"},
    "OLI": {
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
    },
    "Sentinel-2": {"2": "blue", "3": "green", "4": "red", "8": "nir", "11": "swir1", "12": "swir2"},
}

KNOWN_ROLES = frozenset(role for roles in ROLES.values() for role in roles.values())


def role_of(number: str | None, sensor: str | None) -> str | None:
    return ROLES.get(sensor or "", {}).get(number or "")
