"""The library's messages in the command line's words: `priors=` becomes --priors."""

import re
import shlex

from rsclass.base.errors import FUNCTION, OPTION

_FLAGS = {"n_clusters": "--clusters", "n_neighbors": "--neighbors", "n_init": "--starts"}
_COMMANDS = {"filter_map": "filter", "save_model": "train"}


def flag(option: str) -> str:
    return _FLAGS.get(option, "--" + option.replace("_", "-"))


def _option(found: re.Match[str]) -> str:
    value = found["value"].strip("\"'")
    return flag(found["name"]) if value in ("", "True") else f"{flag(found['name'])} {shlex.quote(value)}"


def _command(found: re.Match[str]) -> str:
    return f"'{_COMMANDS.get(found['name'], found['name'])}'"


def for_command_line(text: str) -> str:
    return FUNCTION.sub(_command, OPTION.sub(_option, text))
