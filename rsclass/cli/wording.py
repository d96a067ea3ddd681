"""The library's messages in the command line's words: `priors=` becomes --priors."""

import re
import shlex

from rsclass.base.errors import FUNCTION, OPTION
from rsclass.cli.groups import ClusteringGroup, SupervisedGroup
from rsclass.cli.parameters import default_flag, parameters_of

# The models' settings are named as in scikit-learn, so their flags may differ: `n_clusters=` is --clusters.
_SETTING_FLAGS = {
    parameter.name: parameter.flags[0]
    for parameter in (*parameters_of(SupervisedGroup), *parameters_of(ClusteringGroup))
}
_COMMANDS = {"filter_map": "filter", "save_model": "train"}


def flag(option: str) -> str:
    """The flag for an option's Python name."""
    return _SETTING_FLAGS.get(option) or default_flag(option)


def _option(found: re.Match[str]) -> str:
    value = found["value"].strip("\"'")
    if value in ("", "True"):
        return flag(found["name"])
    return f"{flag(found['name'])} {shlex.quote(value)}"


def _command(found: re.Match[str]) -> str:
    function = found["name"]
    return f"'{_COMMANDS.get(function, function)}'"


def for_command_line(text: str) -> str:
    return FUNCTION.sub(_command, OPTION.sub(_option, text))
