"""Declaring a command's parameters by annotation, as `Annotated[int, Option(...)]`."""

from __future__ import annotations

import inspect
import typing
from collections.abc import Callable
from dataclasses import KW_ONLY
from functools import partial
from types import NoneType, UnionType

import rich_click as click

from rsclass.base.frozen import frozen


@frozen
class Option:
    """An option's help. Its type and default come from the parameter, and so does its flag unless `flags` are given."""

    panel: str
    help: str
    _: KW_ONLY
    flags: tuple[str, ...] = ()
    metavar: str | None = None
    min: int | None = None
    max: int | None = None
    values: int | None = None
    """How many words a list takes after one flag. Otherwise the flag is repeated."""


@frozen
class Argument:
    metavar: str
    help: str


def default_flag(name: str) -> str:
    return "--" + name.replace("_", "-")


@frozen
class Parameter:
    """One parameter of a command's function, or one field of a group of options."""

    name: str
    declared: Option | Argument
    value_type: type
    repeats: bool
    required: bool
    default: object

    @classmethod
    def of(cls, parameter: inspect.Parameter) -> Parameter:
        value_type, declared = typing.get_args(parameter.annotation)
        if isinstance(value_type, UnionType):
            (value_type,) = set(typing.get_args(value_type)) - {NoneType}
        required = parameter.default is parameter.empty
        return cls(
            name=parameter.name,
            declared=declared,
            value_type=value_type,
            repeats=typing.get_origin(value_type) is list,
            required=required,
            default=None if required else parameter.default,
        )

    @property
    def flags(self) -> tuple[str, ...]:
        """An option's spellings, with the one for messages first."""
        if isinstance(self.declared, Argument):
            return ()
        return self.declared.flags or (default_flag(self.name),)

    def for_click(self) -> click.Parameter:
        if isinstance(self.declared, Option):
            return self._click_option(self.declared)
        return click.RichArgument(
            [self.name],
            nargs=-1 if self.repeats else 1,
            required=self.required,
            metavar=self.declared.metavar,
            help=self.declared.help,
            panel="Input",
        )

    def _click_option(self, option: Option) -> click.Parameter:
        make = partial(
            click.RichOption,
            [*self.flags, self.name],
            required=self.required,
            metavar=option.metavar,
            help=option.help,
            panel=option.panel,
        )
        if option.values:
            return make(nargs=option.values)
        if self.repeats:
            return make(multiple=True)
        if self.value_type is bool:
            return make(is_flag=True, default=self.default)
        value_type = self.value_type if option.min is None else click.IntRange(option.min, option.max)
        if self.required:  # click takes even a default of None for a value
            return make(type=value_type)
        return make(type=value_type, default=self.default)

    def from_click(self, value: object) -> object:
        """The value as the annotation has it: a repeatable parameter is a list, or None if it was not given."""
        if isinstance(value, tuple):
            return list(value) or None
        return value


def parameters_of(owner: Callable[..., object]) -> list[Parameter]:
    """The parameters of a function, or the fields of a group, that are declared as options or arguments."""
    parameters = inspect.signature(owner).parameters.values()
    return [Parameter.of(entry) for entry in parameters if typing.get_origin(entry.annotation) is typing.Annotated]
