"""The `rsclass` program, and how an annotated function becomes one of its commands."""

import dataclasses
import inspect
import typing
from collections.abc import Callable
from typing import Any

import rich_click as click

import rsclass
from rsclass.cli.console import session
from rsclass.cli.options import Group, ReportGroup, RunGroup

_REQUIRED = inspect.Parameter.empty
_PANELS: list[Any] = []


@click.group(
    context_settings={"help_option_names": ["--help", "-h"]},
    epilog="Example: rsclass classify LT05.tar --rois rois.gpkg -o map.tif --report report.html",
)
@click.version_option(rsclass.__version__, message="rsclass %(version)s")
@click.rich_config(
    {
        "max_width": 120,
        "options_table_column_types": ["opt_long_metavar", "opt_short", "help"],
        "command_groups": {"rsclass": _PANELS},
    }
)
def program() -> None:
    """Classify land cover in satellite scenes, and measure how well."""


def _parameter(name: str, annotation: Any, default: Any) -> Any:
    """A click parameter from `Annotated[type, description]`."""
    kind, described = typing.get_args(annotation)
    settings: dict[str, Any] = dict(described, required=default is _REQUIRED)
    if type(None) in typing.get_args(kind):
        kind = typing.get_args(kind)[0]
    many = typing.get_origin(kind) is list
    if "names" not in settings:
        return click.RichArgument([name], nargs=-1 if many else 1, **settings)
    if "min" in settings:
        kind = click.IntRange(settings.pop("min"), settings.pop("max", None))
    settings |= {"multiple": True} if many else {"is_flag": True} if kind is bool else {"type": kind}
    settings |= {} if default in (_REQUIRED, None) else {"default": default}
    return click.RichOption([*(settings.pop("names") or [f"--{name.replace('_', '-')}"]), name], **settings)


def command(panel: str, example: str, reports: bool = True, name: str | None = None) -> Callable[[Any], Any]:
    """Register a function whose first parameter is the `Console`, spreading its groups into options."""

    def register(function: Callable[..., None]) -> Callable[..., None]:
        own = list(inspect.signature(function).parameters.values())[1:]
        groups: dict[str, Any] = {p.name: p.annotation for p in own if Group in getattr(p.annotation, "__mro__", ())}
        parameters = [(p.name, p.annotation, p.default) for p in own if p.name not in groups]
        groups |= ({"_reports": ReportGroup} if reports else {}) | {"_run": RunGroup}
        parameters += [(f.name, f.type, f.default) for group in groups.values() for f in dataclasses.fields(group)]

        def run(**given: Any) -> None:
            values = {key: list(value) or None if isinstance(value, tuple) else value for key, value in given.items()}
            built = {
                key: group(**{field.name: values.pop(field.name) for field in dataclasses.fields(group)})
                for key, group in groups.items()
            }
            with session(built.pop("_run"), built.pop("_reports", ReportGroup())) as console:
                function(console, **values, **built)

        made = click.RichCommand(
            name=name or function.__name__,
            callback=run,
            params=[_parameter(*parameter) for parameter in parameters],
            help=function.__doc__,
            epilog=f"Example: rsclass {example}",
            no_args_is_help=True,
        )
        program.add_command(made)
        if not _PANELS or _PANELS[-1]["name"] != panel:
            _PANELS.append({"name": panel, "commands": []})
        _PANELS[-1]["commands"].append(made.name)
        return function

    return register
