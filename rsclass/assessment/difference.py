"""Which test of two maps fits the reference, and its result as the data of a report."""

from __future__ import annotations

import math
from dataclasses import replace

from rsclass.accuracy.mcnemar import UNTESTED, durkalski, mcnemar, weighted
from rsclass.assessment.estimation import Estimation
from rsclass.assessment.tally import Groups, Tally
from rsclass.maps import ClassMap
from rsclass.report.results import Data


def difference_data(maps: list[ClassMap], tally: Tally, estimations: list[Estimation]) -> Data:
    """`estimations` has one for each map if the reference is a probability sample, and is empty otherwise."""
    first, second = maps
    counts = {
        "maps": [first.name, second.name] if first.name != second.name else ["the first map", "the second map"],
        "both_right": tally.both_right,
        "only_first": tally.only_first,
        "only_second": tally.only_second,
        "both_wrong": tally.tested - tally.both_right - tally.only_first - tally.only_second,
    }
    design = estimations[0].design if estimations else None
    at_random = design is not None and not design.in_polygons
    if design and at_random and design.name == "stratified":
        return counts | _by_area(*estimations)
    groups = Groups.join(tally.groups)
    if not at_random and groups.pixels.max() > 1:
        return counts | _by_group(groups)
    return counts | _by_unit(tally)


def _by_unit(tally: Tally) -> Data:
    difference = (tally.only_first - tally.only_second) / tally.tested
    significance = mcnemar(tally.only_first, tally.only_second)
    return {"test": "exact", "clustered": False, "difference": difference, **significance}


def _by_group(groups: Groups) -> Data:
    differences = groups.gains / groups.pixels
    return {
        "test": "clustered",
        "clustered": True,
        "groups": len(differences),
        "difference": differences.mean(),
        **durkalski(differences),
    }


def _by_area(first: Estimation, second: Estimation) -> Data:
    test = {"test": "area-weighted", "clustered": False}
    used = first.used & second.used
    on_both = first.units.inside & second.units.inside
    if first.strata_with(0, used) or not on_both[used].any():
        return {**test, "difference": math.nan, "difference_se": math.nan, **UNTESTED}
    # Like McNemar's own test, this takes no finite-population correction.
    sample = replace(first.sample_of(used, on_both), pixels=None)
    difference = sample.difference(second.right[used])
    return {**test, "difference": difference.value, "difference_se": difference.se, **weighted(difference)}
