"""Class maps: predicted, stored and filtered, with the array maths of the filters."""

from rsclass.maps.base import ClassMap
from rsclass.maps.opening import MapOptions, open_map

__all__ = ["ClassMap", "MapOptions", "open_map"]
