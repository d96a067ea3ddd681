"""Merging, renaming, recolouring and dropping a map's classes."""

from __future__ import annotations

from typing import Unpack

from rsclass.base.errors import announce
from rsclass.base.signatures import takes_options_of
from rsclass.base.sources import MapSource
from rsclass.base.transitions import DateClasses
from rsclass.io.class_rules import RulesSource, read_rules
from rsclass.maps import MapOptions, open_map
from rsclass.maps.recoded import RecodedMap
from rsclass.maps.recoding import recoding_of


@takes_options_of(open_map)
def recode(class_map: MapSource, classes: RulesSource, **reading: Unpack[MapOptions]) -> RecodedMap:
    """A lazy map whose classes are merged, renamed, recoloured or dropped. A class that no rule names is kept.

    Parameters
    ----------
    class_map
        A `ClassMap`, or anything that `open_map` takes.
    classes
        Rules such as "forest=1,2,5; water=3", the same as `{"forest": [1, 2, 5], "water": 3}`, or a CSV file with the
        columns `from` and `to`, and optionally `id` and `colour`. An old class is an id, a range such as 1-5, a name,
        a pattern such as "forest to *", or "*" for all the others. A new class is a name, with an id or a colour if
        you wish, as in "10:forest #1b6b34". The new class "nodata" drops the old ones.
    **reading
        The options of `open_map`.

    Examples
    --------
    >>> merged = rsclass.recode("training_rois/olinda_training_mask.tif", "green=forest,grass; other=*")
    >>> merged.legend.ids, merged.legend.names
    ([1, 2], ['green', 'other'])
    """
    rules = read_rules(classes, reading.get("encoding"))
    source = open_map(class_map, **reading)
    dates = DateClasses.in_recipe(source.provenance.recipe, source.name)
    recoding = recoding_of(source.legend, rules, source.name, dates)
    announce(recoding.notes)
    return RecodedMap(source, recoding, rules.files)
