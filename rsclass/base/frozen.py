"""Frozen dataclasses that are quick to define.

`dataclass(frozen=True)` compiles six methods for every class at every start, which took a sixth of a small job's time.
Here it compiles `__init__` alone, and all classes share the other five.
"""

import reprlib
from collections.abc import Callable
from dataclasses import FrozenInstanceError, dataclass, field, fields
from functools import cache
from typing import Any, TypeVar, dataclass_transform, overload

Class = TypeVar("Class", bound=type)


@cache
def _compared_names(kind: type) -> list[str]:
    return [entry.name for entry in fields(kind) if entry.compare]


def _compared(self: Any) -> tuple[object, ...]:
    return tuple([getattr(self, name) for name in _compared_names(self.__class__)])


def _equals(self: object, other: object) -> bool:
    return _compared(self) == _compared(other) if type(other) is type(self) else NotImplemented


def _hash(self: object) -> int:
    return hash(_compared(self))


@reprlib.recursive_repr()
def _repr(self: Any) -> str:
    shown = (f"{entry.name}={getattr(self, entry.name)!r}" for entry in fields(self) if entry.repr)
    return f"{type(self).__qualname__}({', '.join(shown)})"


def _set_once(self: Any, name: str, value: object) -> None:
    """`__init__` gives each field its value, and nothing else can be set."""
    if name in self.__dict__ or name not in self.__dataclass_fields__:
        raise FrozenInstanceError(f"cannot assign to field {name!r}")
    self.__dict__[name] = value


def _never_delete(self: object, name: str) -> None:
    raise FrozenInstanceError(f"cannot delete field {name!r}")


@overload
def frozen(kind: Class, /) -> Class: ...
@overload
def frozen(*, init: bool = ..., repr: bool = ..., eq: bool = ..., kw_only: bool = ...) -> Callable[[Class], Class]: ...
@dataclass_transform(frozen_default=True, field_specifiers=(field,))
def frozen(
    kind: type | None = None, /, *, init: bool = True, repr: bool = True, eq: bool = True, kw_only: bool = False
) -> object:
    """Use it as `dataclass(frozen=True)`, with the same options. A class keeps any method that it defines itself."""
    methods: dict[str, object] = {"__setattr__": _set_once, "__delattr__": _never_delete}
    if repr:
        methods["__repr__"] = _repr
    if eq:
        methods |= {"__eq__": _equals, "__hash__": _hash}

    def define(kind: type) -> type:
        for name, method in methods.items():
            if vars(kind).get(name) is None:
                setattr(kind, name, method)
        return dataclass(kind, init=init, repr=False, eq=False, kw_only=kw_only)

    return define if kind is None else define(kind)
