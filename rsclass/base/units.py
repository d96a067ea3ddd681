"""What a band's values measure. Models and copies of scenes store these words."""

DIGITAL_NUMBERS = "DN"
TOA = "top-of-atmosphere reflectance"
SURFACE = "surface reflectance"
KELVIN = "kelvin"
STORED = "as stored"
SCALED = "scaled"
