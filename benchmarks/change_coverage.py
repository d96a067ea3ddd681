"""How often the 95% interval for forest loss holds the truth, with and without a buffer stratum.

The truth is the Plum Island land-use maps of 1985 and 1999, found through RSCLASS_REAL_DATA. The maps that are sampled
are those maps, spoiled in three ways.
"""

import logging
import os
from dataclasses import replace
from pathlib import Path

import numpy as np
from interval_coverage import NORMAL_Z, SAMPLES, SEED, from_counts

import rsclass
from rsclass.accuracy.allocation import allocate

POINTS = 500
LEGEND = "1:forest=1; 2:built=2; 3:other=3"
RULES = "1:loss=forest to *; 2:stable forest=stable forest; 3:other=*"
CLASSES = 3
STABLE_FOREST = 1
WRONG_SHARE = 0.02


def land_use(year):
    folder = Path(os.environ["RSCLASS_REAL_DATA"]) / "change_maps_plum_island"
    return rsclass.recode(folder / f"land_use_{year}.tif", LEGEND)


def with_random_errors(class_map, rng):
    array = class_map.to_xarray().compute()
    is_wrong = (array.values != class_map.legend.nodata) & (rng.random(array.shape) < WRONG_SHARE)
    array.values[is_wrong] = (array.values[is_wrong] + rng.integers(0, 2, is_wrong.sum())) % CLASSES + 1
    return array


def strata_of(before, after):
    return rsclass.recode(rsclass.change(before, after), RULES)


def loss_estimates(strata, truth, rng):
    """The share of forest loss by each of many samples, drawn and estimated as `sample` and `assess` do."""
    codes = strata.to_numpy()
    inside = codes != strata.legend.nodata
    of_pixel = strata.legend.positions(codes[inside])
    stratum_classes = np.array([*range(CLASSES), STABLE_FOREST])[: len(strata.legend)]
    counts = np.zeros((len(strata.legend), CLASSES, CLASSES))
    np.add.at(counts, (of_pixel, stratum_classes[of_pixel], truth[inside] - 1), 1)
    population = from_counts(counts, allocate(POINTS, np.bincount(of_pixel)), own_strata=True)
    return [replace(population.draw(rng), stratum_classes=stratum_classes).share(0) for _ in range(SAMPLES)]


def main():
    logging.disable(logging.WARNING)
    rng = np.random.default_rng(SEED)
    dates = [land_use(1985), land_use(1999)]
    true_strata = strata_of(*dates)
    truth = true_strata.to_numpy()
    hectares = true_strata.hectares_by_class.sum()
    true_loss = true_strata.areas()["loss"]
    spoiled = {
        "Smoothed by a 3 × 3 majority": [rsclass.filter_map(date, majority=3) for date in dates],
        "The later one is of 1991": [dates[0], land_use(1991)],
        f"{WRONG_SHARE:.0%} wrong at random": [with_random_errors(date, rng) for date in dates],
    }
    print(f"True loss: {true_loss:,.0f} ha. {SAMPLES:,} samples of {POINTS} points.\n")
    print("| Maps | Mapped, ha | Buffer | Mean estimate, ha | Coverage | Median width, ha | Coverage of ± 1.96 SE |")
    print("|---|---|---|---|---|---|---|")
    for name, maps in spoiled.items():
        plain = strata_of(*maps)
        buffered = rsclass.filter_map(plain, buffer="loss", buffer_in="stable forest")
        for buffer, strata in {"none": plain, "1 pixel": buffered}.items():
            value, se, low, high = hectares * np.array(loss_estimates(strata, truth, rng)).T
            coverage = np.mean((low <= true_loss) & (true_loss <= high))
            normal_coverage = np.mean(abs(value - true_loss) <= NORMAL_Z * se)
            print(
                f"| {name} | {plain.areas()['loss']:,.0f} | {buffer} | {value.mean():,.0f} | {coverage:.1%} "
                f"| {np.median(high - low):,.0f} | {normal_coverage:.1%} |"
            )


if __name__ == "__main__":
    main()
