"""The tags in which a map that rsclass made keeps its legend, its recipe and the id of its training record."""

import json

from rsclass.base.errors import InputError, require
from rsclass.base.legend import Legend

MAP_FORMAT = 2
LEGEND_TAG = "RSCLASS_LEGEND"
RECIPE_TAG = "RSCLASS_RECIPE"
RECORD_TAG = "RSCLASS_TRAINING_ID"
FORMAT_1_RECORD_TAG = "RSCLASS_TRAINING"
DOMAIN = "rsclass"
"""A GeoTIFF's metadata domain for the tags that other programs need not show."""


def legend_tag(legend: Legend) -> str:
    return json.dumps({"format_version": MAP_FORMAT, **legend.to_json()})


def legend_from_tag(tag: str | None, source: str) -> Legend | None:
    if tag is None:
        return None
    try:
        data = json.loads(tag)
        version = data["format_version"]
        legend = Legend.from_json(data) if version <= MAP_FORMAT else None
    except (ValueError, LookupError, TypeError, AttributeError, OverflowError) as error:
        raise InputError(f"The legend inside {source} is damaged. Make the map again.") from error
    require(legend is not None, f"{source} is a map of format {version}, from a later rsclass. Upgrade rsclass.")
    return legend
