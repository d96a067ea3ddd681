"""Frozen dataclasses that are quick to define.

`dataclass(frozen=True)` compiles six methods for every class at every start, which took a sixth of a small job's time.
Here nothing is compiled: all classes share the code of those methods.
"""

import reprlib
from collections.abc import Callable
from dataclasses import MISSING, FrozenInstanceError, dataclass, field, fields
from functools import cache
from itertools import dropwhile
from types import FunctionType
from typing import Any, TypeVar, dataclass_transform, overload

Class = TypeVar("Class", bound=type)


class _FromFactory:
    """The default of an argument whose field has a `default_factory`."""

    def __repr__(self) -> str:
        return "<factory>"


_FROM_FACTORY = _FromFactory()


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


def _fill(self: Any, arguments: dict[str, object]) -> None:
    values = self.__dict__
    for name, entry in self.__dataclass_fields__.items():
        if name in arguments and arguments[name] is not _FROM_FACTORY:
            values[name] = arguments[name]
        elif entry.default_factory is not MISSING:
            values[name] = entry.default_factory()
    if hasattr(self, "__post_init__"):
        self.__post_init__()


def _any_init(self: object) -> None:
    """Its code names no other argument, so it can be given any."""
    _fill(self, locals())


def _init_of(kind: type) -> FunctionType:
    """`_any_init`, with the fields as its parameters."""
    taken = sorted((entry for entry in fields(kind) if entry.init), key=lambda entry: bool(entry.kw_only))
    positional = [entry.name for entry in taken if not entry.kw_only]
    defaults = {entry.name: entry.default for entry in taken if entry.default is not MISSING}
    defaults |= {entry.name: _FROM_FACTORY for entry in taken if entry.default_factory is not MISSING}
    code = _any_init.__code__.replace(
        co_name="__init__",
        co_qualname=f"{kind.__qualname__}.__init__",
        co_varnames=("self", *(entry.name for entry in taken)),
        co_nlocals=1 + len(taken),
        co_argcount=1 + len(positional),
        co_kwonlyargcount=len(taken) - len(positional),
    )
    init = FunctionType(code, globals())
    init.__doc__ = None
    init.__defaults__ = tuple(defaults[name] for name in dropwhile(lambda name: name not in defaults, positional))
    init.__kwdefaults__ = {name: value for name, value in defaults.items() if name not in positional}
    init.__annotations__ = {entry.name: entry.type for entry in taken}
    return init


def _never_set(self: object, name: str, value: object) -> None:
    raise FrozenInstanceError(f"cannot assign to field {name!r}")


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
    methods: dict[str, object] = {"__setattr__": _never_set, "__delattr__": _never_delete}
    if repr:
        methods["__repr__"] = _repr
    if eq:
        methods |= {"__eq__": _equals, "__hash__": _hash}

    def define(kind: type) -> type:
        for name, method in methods.items():
            if vars(kind).get(name) is None:
                setattr(kind, name, method)
        kind.__doc__ = kind.__doc__ or kind.__name__  # or else `dataclass` takes its time to make one up
        dataclass(kind, init=False, repr=False, eq=False, kw_only=kw_only)
        if init:
            kind.__init__ = _init_of(kind)  # type: ignore[misc]
        return kind

    return define if kind is None else define(kind)
