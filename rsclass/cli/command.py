"""How an annotated function becomes a command."""

import inspect
from collections.abc import Callable, Mapping
from typing import TypeVar

import rich_click as click

from rsclass.cli.console import session
from rsclass.cli.groups import Group, ReportGroup, RunGroup
from rsclass.cli.parameters import parameters_of

SomeGroup = TypeVar("SomeGroup", bound=Group)


def _groups_of(function: Callable[..., None]) -> dict[str, type[Group]]:
    return {
        name: annotation
        for name, annotation in inspect.get_annotations(function).items()
        if isinstance(annotation, type) and issubclass(annotation, Group)
    }


def _arguments(owner: Callable[..., object], parsed: Mapping[str, object]) -> dict[str, object]:
    return {parameter.name: parameter.from_click(parsed[parameter.name]) for parameter in parameters_of(owner)}


def _filled(group: Callable[..., SomeGroup], parsed: Mapping[str, object]) -> SomeGroup:
    return group(**_arguments(group, parsed))


def command(
    example: str, *, name: str | None = None, has_report: bool = True
) -> Callable[[Callable[..., None]], click.RichCommand]:
    """Make a command of a function whose first parameter is the `Console`.

    Each other parameter is an option, an argument, or a `Group` that is spread into options. Every command also gets
    the options of `RunGroup`, and with `has_report` those of `ReportGroup`; the console holds their values.
    """

    def make(function: Callable[..., None]) -> click.RichCommand:
        groups = _groups_of(function)
        shared: list[type[Group]] = [ReportGroup, RunGroup] if has_report else [RunGroup]
        owners: list[Callable[..., object]] = [function, *groups.values(), *shared]

        def run(**parsed: object) -> None:
            reports = _filled(ReportGroup, parsed) if has_report else ReportGroup()
            grouped = {name: _filled(group, parsed) for name, group in groups.items()}
            with session(_filled(RunGroup, parsed), reports) as console:
                function(console, **_arguments(function, parsed), **grouped)

        return click.RichCommand(
            name=name or function.__name__,
            callback=run,
            params=[parameter.for_click() for owner in owners for parameter in parameters_of(owner)],
            help=function.__doc__,
            epilog=f"Example: rsclass {example}",
            no_args_is_help=True,
        )

    return make
