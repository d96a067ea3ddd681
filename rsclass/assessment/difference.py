"""Which test of two maps fits the reference."""

from __future__ import annotations

import math
from dataclasses import replace

from rsclass.accuracy.mcnemar import UNTESTED, Agreement, durkalski, mcnemar, weighted
from rsclass.assessment.estimation import Estimation
from rsclass.assessment.tally import Groups, Tally
from rsclass.maps import ClassMap
from rsclass.report.map_comparison import AreaWeightedTest, DifferenceTest, ExactTest, GroupedTest, MapComparison


def compare_maps(maps: list[ClassMap], tally: Tally, estimations: list[Estimation]) -> MapComparison:
    """`estimations` has one for each map if the reference is a probability sample, and is empty otherwise."""
    first, second = maps
    test = _fitting_test(tally, estimations)
    if first.name == second.name:
        return MapComparison("the first map", "the second map", tally.agreement, test)
    return MapComparison(first.name, second.name, tally.agreement, test)


def _fitting_test(tally: Tally, estimations: list[Estimation]) -> DifferenceTest:
    if estimations:
        first, second = estimations
        drawn_at_random = not first.design.in_polygons
        if drawn_at_random and first.design.name == "stratified":
            return _by_area(first, second)
        if drawn_at_random:
            return _by_point(tally.agreement)
    groups = Groups.join(tally.groups)
    if groups.pixels.max() > 1:
        return _by_group(groups)
    return _by_point(tally.agreement)


def _by_point(agreement: Agreement) -> ExactTest:
    return ExactTest(agreement.difference, mcnemar(agreement.only_first, agreement.only_second))


def _by_group(groups: Groups) -> GroupedTest:
    differences = groups.gains / groups.pixels
    return GroupedTest(float(differences.mean()), durkalski(differences), groups=len(differences))


def _by_area(first: Estimation, second: Estimation) -> AreaWeightedTest:
    used = first.used & second.used
    on_both = first.points.inside & second.points.inside
    if first.strata_with(0, used) or not on_both[used].any():
        return AreaWeightedTest(math.nan, UNTESTED, standard_error=math.nan)
    # Like McNemar's own test, this takes no finite-population correction.
    sample = replace(first.sample_of(used, on_both), pixels=None)
    difference = sample.difference(second.right[used])
    return AreaWeightedTest(difference.value, weighted(difference), standard_error=difference.se)
