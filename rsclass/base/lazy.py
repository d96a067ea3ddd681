"""A table of classes or functions that imports each only when it is looked up."""

import pkgutil
from collections import UserDict
from typing import Any, TypeVar

Value = TypeVar("Value")


class LazyTable(UserDict[str, Value]):
    """It is made from a "module:name" for each key."""

    data: dict[str, Any]

    def __init__(self, places: dict[str, str]) -> None:
        self.data = places

    def __getitem__(self, key: str) -> Value:
        found: Value = pkgutil.resolve_name(self.data[key])
        return found
