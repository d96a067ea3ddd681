"""Public functions that pass their other options on to another, and still show them to `help()`."""

import functools
import inspect
import re
from collections.abc import Callable
from typing import ParamSpec, TypeVar

from rsclass.base.errors import suggestion

Parameters = ParamSpec("Parameters")
Result = TypeVar("Result")


def _documented_options(function: Callable[..., object]) -> dict[str, str]:
    """The entries of a docstring's "Parameters" section, by the first name in each."""
    text = inspect.getdoc(function) or ""
    section = re.search(r"^Parameters\n-+\n(.*?)(?=\n\n\w[\w ]*\n-+\n|\Z)", text, re.M | re.S)
    entries = re.split(r"\n(?=\S)", section[1]) if section else []
    return {re.split(r"\W", entry)[0]: entry for entry in entries}


def _with_entries(function: Callable[..., object], entries: list[str]) -> str:
    """The function's docstring, with `entries` in place of the one for its `**` parameter."""
    return re.sub(r"^\*\*\w+.*(\n .*)*", lambda _: "\n".join(entries), inspect.getdoc(function) or "", flags=re.M)


def takes_options_of(
    target: Callable[..., object],
) -> Callable[[Callable[Parameters, Result]], Callable[Parameters, Result]]:
    """Decorate a function whose `**` parameter goes, whole, to `target`.

    Its signature and docstring then list the keyword options of `target`, and it refuses any other keyword before it
    starts work. Editors and type checkers learn the same options from the `Unpack` annotation of that parameter.
    """

    def decorate(function: Callable[Parameters, Result]) -> Callable[Parameters, Result]:
        signature = inspect.signature(function)
        own = [parameter for parameter in signature.parameters.values() if parameter.kind != parameter.VAR_KEYWORD]
        passed_on = [
            parameter
            for parameter in inspect.signature(target).parameters.values()
            if parameter.kind == parameter.KEYWORD_ONLY and parameter.name not in signature.parameters
        ]
        whole = signature.replace(parameters=own + passed_on)

        @functools.wraps(function)
        def checked(*arguments: Parameters.args, **options: Parameters.kwargs) -> Result:
            for name in options:
                if name not in whole.parameters:
                    raise TypeError(
                        f"{function.__name__}() has no option '{name}'.{suggestion(name, whole.parameters)}"
                    )
            return function(*arguments, **options)

        entries = _documented_options(target)
        checked.__doc__ = _with_entries(function, [entries[p.name] for p in passed_on if p.name in entries])
        checked.__signature__ = whole  # type: ignore[attr-defined]
        return checked

    return decorate
