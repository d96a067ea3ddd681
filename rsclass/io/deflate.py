"""`zlib`, from ISA-L where that is installed. It is two or three times as quick, but not built for every processor."""

import importlib
from types import ModuleType

try:
    zlib: ModuleType = importlib.import_module("isal.isal_zlib")
except ImportError:
    zlib = importlib.import_module("zlib")
