"""Class maps: lazy ones, and those in files or arrays."""

from rsclass.maps.base import ClassMap
from rsclass.maps.stored import StoredMap, open_map

__all__ = ["ClassMap", "StoredMap", "open_map"]
