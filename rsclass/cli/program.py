"""The `rsclass` program: its commands, in the order of its help."""

import rich_click as click

import rsclass
from rsclass.base.lazy import LazyTable

_PANELS = {
    "Work in a browser": {"studio": "studio:studio"},
    "Look at a scene and its ROIs": {
        "info": "look:info",
        "preview": "look:preview",
        "stack": "look:stack",
        "composite": "composite:composite",
        "check": "look:check",
    },
    "Make a map": {
        "train": "train:train",
        "classify": "classify:classify",
        "cluster": "cluster:cluster",
        "compare": "train:compare",
        "change": "change:change",
    },
    "Measure a map": {"areas": "areas:areas", "sample": "measure:sample", "assess": "measure:assess"},
    "Finish a map": {
        "recode": "finish:recode",
        "filter": "finish:filter_map",
        "vectorize": "finish:vectorize",
        "plot": "plot:plot",
    },
}
"""Each command's module in `commands/`, and its function."""
_HELP_LAYOUT = {
    "max_width": 120,
    "options_table_column_types": ["opt_long_metavar", "opt_short", "help"],
    "command_groups": {"rsclass": [{"name": title, "commands": list(names)} for title, names in _PANELS.items()]},
}


@click.group(
    context_settings={"help_option_names": ["--help", "-h"], "rich_help_config": _HELP_LAYOUT},
    epilog="Example: rsclass classify LT05.tar --rois rois.gpkg -o map.tif --report report.html",
)
@click.version_option(rsclass.__version__, message="rsclass %(version)s")
def program() -> None:
    """Classify land cover in satellite scenes, and measure how well."""


# Given to `click.group`, they would all be looked up at once.
program.commands = LazyTable(
    {name: f"rsclass.cli.commands.{place}" for places in _PANELS.values() for name, place in places.items()}
)
