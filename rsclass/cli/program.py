"""The `rsclass` program: its commands, in the order of its help."""

import rich_click as click

import rsclass
from rsclass.cli.commands.areas import areas
from rsclass.cli.commands.change import change
from rsclass.cli.commands.classify import classify
from rsclass.cli.commands.cluster import cluster
from rsclass.cli.commands.composite import composite
from rsclass.cli.commands.finish import filter_map, recode, vectorize
from rsclass.cli.commands.look import check, info, preview, stack
from rsclass.cli.commands.measure import assess, sample
from rsclass.cli.commands.plot import plot
from rsclass.cli.commands.studio import studio
from rsclass.cli.commands.train import compare, train

_PANELS = {
    "Work in a browser": [studio],
    "Look at a scene and its ROIs": [info, preview, stack, composite, check],
    "Make a map": [train, classify, cluster, compare, change],
    "Measure a map": [areas, sample, assess],
    "Finish a map": [recode, filter_map, vectorize, plot],
}
_HELP_LAYOUT = {
    "max_width": 120,
    "options_table_column_types": ["opt_long_metavar", "opt_short", "help"],
    "command_groups": {
        "rsclass": [
            {"name": title, "commands": [command.name for command in commands]} for title, commands in _PANELS.items()
        ]
    },
}


@click.group(
    commands=[command for commands in _PANELS.values() for command in commands],
    context_settings={"help_option_names": ["--help", "-h"], "rich_help_config": _HELP_LAYOUT},
    epilog="Example: rsclass classify LT05.tar --rois rois.gpkg -o map.tif --report report.html",
)
@click.version_option(rsclass.__version__, message="rsclass %(version)s")
def program() -> None:
    """Classify land cover in satellite scenes, and measure how well."""
