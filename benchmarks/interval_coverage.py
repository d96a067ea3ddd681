"""How often the 95% intervals hold the truth, in seeded samples from populations whose every pixel is known.

RSCLASS_REAL_DATA adds populations made of the Plum Island land-use maps.
"""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
import rasterio
from scipy import ndimage

from rsclass.accuracy.estimates import StratifiedSample

SAMPLES = 2000
SEED = 0
NORMAL_Z = 1.96
ROUNDING = 1e-12
KINDS = ("Overall", "User's", "Producer's", "Area")


@dataclass(frozen=True)
class Population:
    """Groups of like pixels, one entry a group, and the number of units to draw from each stratum."""

    strata: np.ndarray
    mapped: np.ndarray
    reference: np.ndarray
    pixels: np.ndarray
    cell_areas: np.ndarray
    allocation: np.ndarray
    own_strata: bool

    @property
    def classes(self):
        return max(self.mapped.max(), self.reference.max()) + 1

    def truth(self):
        """Every figure, in the order of `estimates`."""
        areas = self.pixels * self.cell_areas
        inside = self.mapped >= 0
        matrix = np.zeros((self.classes, self.classes))
        np.add.at(matrix, (self.mapped[inside], self.reference[inside]), areas[inside])
        right = matrix.diagonal()
        with np.errstate(invalid="ignore"):
            users = right / matrix.sum(axis=1)
            producers = right / matrix.sum(axis=0)
        return np.concatenate([[right.sum() / matrix.sum()], users, producers, matrix.sum(axis=0) / areas.sum()])

    def draw(self, rng):
        """A sample without replacement, described as `assess` describes it."""
        drawn = np.zeros(len(self.pixels), int)
        for stratum, units in enumerate(self.allocation):
            groups = self.strata == stratum
            drawn[groups] = rng.multivariate_hypergeometric(self.pixels[groups], units)
        chosen = np.repeat(np.arange(len(drawn)), drawn)
        areas = self.pixels * self.cell_areas
        inside = self.mapped >= 0
        return StratifiedSample(
            strata=self.strata[chosen],
            mapped=self.mapped[chosen],
            reference=self.reference[chosen],
            sizes=np.bincount(self.strata, areas),
            pixels=None if self.own_strata else np.bincount(self.strata, self.pixels),
            cell_areas=self.cell_areas[chosen] if np.ptp(self.cell_areas) else None,
            stratum_classes=np.arange(len(self.allocation)) if self.own_strata else None,
            mapped_sizes=np.bincount(self.mapped[inside], areas[inside], self.classes + 1),
        )


def from_counts(counts, allocation, own_strata=False, outside=False, cell_areas=(1.0,)):
    """`counts` has the axes stratum, map class, reference class and, with several `cell_areas`, pixel size.

    With `outside`, the first map class stands for pixels off the map.
    """
    counts = np.rint(counts).astype(int).reshape(*counts.shape[:3], len(cell_areas))
    strata, mapped, reference, pixel_size = np.nonzero(counts)
    return Population(
        strata=strata,
        mapped=mapped - 1 if outside else mapped,
        reference=reference,
        pixels=counts[counts > 0],
        cell_areas=np.array(cell_areas)[pixel_size],
        allocation=np.array(allocation),
        own_strata=own_strata,
    )


def by_map_class(matrix, allocation):
    counts = np.eye(len(matrix))[:, :, None] * matrix
    return from_counts(counts, allocation, own_strata=True)


def error_matrix(shares, accuracies, pixels=1e7):
    """Each map class's errors fall on the other classes by the square root of their shares."""
    shares = np.array(shares) / np.sum(shares)
    accuracies = np.array(accuracies)
    errors = np.sqrt(shares) * (1 - np.eye(len(shares)))
    errors *= ((1 - accuracies) / errors.sum(axis=1))[:, None]
    return pixels * shares[:, None] * (np.diag(accuracies) + errors)


def at_least(floor, total, sizes):
    """`floor` units in each stratum, and the rest in proportion to size."""
    spare = total - floor * len(sizes)
    return floor + np.rint(spare * sizes / sizes.sum()).astype(int)


def many_classes(classes, floor, total, rng):
    """Areas that fall off with rank. A class is mostly confused with a few others."""
    shares = 1 / np.arange(1, classes + 1)
    accuracies = rng.uniform(0.6, 0.98, classes)
    errors = rng.gamma(0.2, size=(classes, classes)) * shares * (1 - np.eye(classes))
    errors *= ((1 - accuracies) / errors.sum(axis=1))[:, None]
    matrix = 1e7 * shares[:, None] * (np.diag(accuracies) + errors)
    return by_map_class(matrix, at_least(floor, total, shares))


def remapped(matrix, mended, spoiled):
    """Counts for a second map, which mends this part of the first one's errors and spoils this part of the rest."""
    classes = len(matrix)
    shares = matrix.sum(axis=1) / matrix.sum()
    counts = np.zeros((classes, classes, classes))
    for stratum, truth in np.ndindex(matrix.shape):
        pixels = matrix[stratum, truth]
        if stratum == truth:
            counts[stratum, :, truth] += pixels * spoiled * shares
            counts[stratum, stratum, truth] += pixels * (1 - spoiled)
        else:
            counts[stratum, truth, truth] += pixels * mended
            counts[stratum, stratum, truth] += pixels * (1 - mended)
    return counts


def made_up():
    rng = np.random.default_rng(SEED)
    olofsson_counts = np.array([[66, 0, 5, 4], [0, 55, 8, 12], [1, 0, 153, 11], [2, 1, 9, 313]])
    olofsson_pixels = np.array([200_000, 150_000, 3_200_000, 6_450_000])
    olofsson = olofsson_counts * (olofsson_pixels / olofsson_counts.sum(axis=1))[:, None]
    five = error_matrix([45, 30, 15, 8, 2], [0.92, 0.85, 0.8, 0.995, 0.7])
    loss = 1e7 * np.array([[0.008, 0.0015, 0.0005], [0.0012, 0.57, 0.0188], [0.0004, 0.02, 0.3796]])
    five_allocation = [170, 120, 90, 60, 60]

    yield "Olofsson et al. 2014", by_map_class(olofsson, [75, 75, 165, 325])
    yield "The same, fewer units", by_map_class(olofsson, [50, 50, 65, 135])
    yield "Five classes, one 99.5% right", by_map_class(five, [60] * 5)
    yield "1% forest loss", by_map_class(loss, [100, 240, 160])
    yield "A stratum with one unit", by_map_class(five, [120, 90, 60, 50, 1])
    yield "20 classes", many_classes(20, 50, 1500, rng)
    yield "40 classes", many_classes(40, 30, 2000, rng)
    yield "Simple random", from_counts(five[None], [500])
    yield "Strata from before a filter", from_counts(remapped(five, 0.4, 0.01), five_allocation)
    yield "Strata from another map", from_counts(remapped(five, 0.7, 0.15), five_allocation)

    recoded = np.zeros((2, 4, 4))
    recoded[0, :2] = olofsson[:2]
    recoded[1, 2:] = olofsson[2:]
    yield "Two strata: change, no change", from_counts(recoded, [150, 450])

    clouded = remapped(five, 0.4, 0.01)
    cloud = clouded.sum(axis=1, keepdims=True) * np.array([0.3, 0.1, 0.02, 0.1, 0.2])
    clouded = np.concatenate([cloud, clouded], axis=1)
    yield "Part of the strata off the map", from_counts(clouded, five_allocation, outside=True)

    bands = [error_matrix([45, 30, 15, 8, 2], 1 - scale * np.array([4, 8, 10, 0.5, 15]) / 100) for scale in (0.5, 1, 2)]
    uneven = np.eye(5)[:, :, None, None] * np.stack(bands, axis=-1)
    yield "Pixel areas of 1 to 4", from_counts(uneven, five_allocation, own_strata=True, cell_areas=(1.0, 2.0, 4.0))

    small = remapped(error_matrix([50, 30, 14, 6], [0.9, 0.85, 0.98, 0.75], pixels=1000), 0.4, 0.02)
    yield "Half of 1,000 pixels", from_counts(small, [200, 150, 100, 55])


def from_maps(strata, mapped, reference, floor, total):
    """A population of pixels. Each argument holds one number a pixel, from 0."""
    _, strata = np.unique(strata, return_inverse=True)
    classes = max(mapped.max(), reference.max()) + 1
    counts = np.zeros((strata.max() + 1, classes, classes))
    np.add.at(counts, (strata, mapped, reference), 1)
    allocation = at_least(floor, total, counts.sum(axis=(1, 2)))
    return from_counts(counts, allocation, own_strata=np.array_equal(strata, mapped))


def plum_island(folder):
    """An earlier map stands for a classification, and the map of 1999 for the truth."""
    maps = {}
    for year in (1985, 1991, 1999):
        with rasterio.open(folder / f"land_use_{year}.tif") as source:
            maps[year] = source.read(1).astype(int) - 1
    valid = maps[1985] >= 0
    votes = [ndimage.correlate((maps[1991] == k).astype(int), np.ones((3, 3), int)) for k in range(3)]
    filtered = np.argmax(votes, axis=0)[valid]
    first = maps[1985][valid]
    second = maps[1991][valid]
    truth = maps[1999][valid]
    yield "Plum Island, 1985", from_maps(first, first, truth, 50, 500)
    yield "Plum Island, simple random", from_maps(np.zeros_like(first), first, truth, 0, 500)
    yield "Plum Island, 1991 on the strata of 1985", from_maps(first, second, truth, 50, 500)
    yield "Plum Island, 1991 after a filter", from_maps(second, filtered, truth, 50, 500)

    mapped_change = 3 * first + second
    true_change = 3 * first + truth
    recoded = np.where(first == second, first, 3)
    yield "Plum Island, 9 from-to classes on 4 strata", from_maps(recoded, mapped_change, true_change, 100, 800)


class Coverage(NamedTuple):
    """One entry a figure, in the order of `estimates`. A sample in which a figure is undefined is left out of it."""

    covered: np.ndarray
    normal_covered: np.ndarray
    width_ratios: np.ndarray  # (samples, figures); infinite where the normal interval has no width


def estimates(sample, classes):
    methods = (sample.users, sample.producers, sample.share)
    return [sample.overall, *(method(k) for method in methods for k in range(classes))]


def simulate(population, samples=SAMPLES, seed=SEED):
    rng = np.random.default_rng(seed)
    results = np.array([estimates(population.draw(rng), population.classes) for _ in range(samples)])
    value, se, low, high = np.moveaxis(results, -1, 0)
    truth = population.truth()
    defined = np.isfinite(value).sum(axis=0)
    covered = (low - ROUNDING <= truth) & (truth <= high + ROUNDING)
    normal_covered = np.abs(value - truth) <= NORMAL_Z * se + ROUNDING
    with np.errstate(divide="ignore", invalid="ignore"):
        return Coverage(
            covered=covered.sum(axis=0) / defined,
            normal_covered=normal_covered.sum(axis=0) / np.isfinite(se).sum(axis=0),
            width_ratios=(high - low) / (2 * NORMAL_Z * se),
        )


def _span(coverages):
    ends = dict.fromkeys(f"{100 * end:.1f}" for end in (np.nanmin(coverages), np.nanmax(coverages)))
    return "–".join(ends)


def row(name, population, samples=SAMPLES, seed=SEED):
    coverage = simulate(population, samples, seed)
    by_kind = np.split(coverage.covered, 1 + population.classes * np.arange(3))
    has_se = np.isfinite(coverage.normal_covered).any()
    return {
        "Population": name,
        "Units": f"{population.allocation.sum():,}",
        **{kind: _span(covered) for kind, covered in zip(KINDS, by_kind)},
        "Worst": f"{100 * np.nanmin(coverage.covered):.1f}",
        "Worst of ± 1.96 se": f"{100 * np.nanmin(coverage.normal_covered):.1f}" if has_se else "no se",
        "Median width": f"{np.nanmedian(coverage.width_ratios):.2f}" if has_se else "no se",
    }


def table(data):
    for name, population in made_up():
        yield row(name, population)
    if root := os.environ.get("RSCLASS_REAL_DATA"):
        for name, population in plum_island(Path(root, "change_maps_plum_island")):
            yield row(name, population)
