"""What a band's values measure. Models and copies of scenes store these words."""

DIGITAL_NUMBERS = "DN"
TOA = "top-of-atmosphere reflectance"
SURFACE = "surface reflectance"
KELVIN = "kelvin"
STORED = "as stored"
SCALED = "scaled"
INDEX = "index"
DEGREES = "degrees"


def own_units(name: str, kind: str = "units") -> str:
    """For values that cannot be compared with those of any other name."""
    return f"{kind}, of {name}"
