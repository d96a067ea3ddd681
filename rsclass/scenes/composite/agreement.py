"""Giving all scenes of a composite the same bands, and refusing units that differ."""

from __future__ import annotations

import datetime
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from rsclass.base.bands import BandId
from rsclass.base.errors import InputError, announce, counted, listing, require
from rsclass.base.sensors import SENTINEL_2
from rsclass.base.units import DIGITAL_NUMBERS, SCALED, STORED, SURFACE, TOA
from rsclass.base.window import Window
from rsclass.scenes.added.adding import with_added
from rsclass.scenes.clouds import masks_clouds
from rsclass.scenes.composite.inputs import Input, blamed_on
from rsclass.scenes.opening import open_scene
from rsclass.scenes.products.product import Basis
from rsclass.scenes.reflectance import UNKNOWN_OFFSET
from rsclass.scenes.stored_band import StoredBand

_UNDECLARED = {STORED, SCALED}
_REFLECTANCE = {TOA, SURFACE}
_FIRST_DAY_WITH_OFFSET = datetime.date(2022, 1, 25)
_PATCH_MARGIN = 16
_PATCH_PLACES = (1 / 2, 1 / 4, 3 / 4)
_MOST_RATIO = 500
"""Cloud can be a hundred times as bright as water, while scaling makes values thousands of times as large."""
_MOST_RATIO_ACROSS_TYPES = 20
_CONVERT = "If need be, convert one with `scale=` and `offset=` in `stack()`. Then add `same_units=True`."


def _counterpart(wanted: BandId, first: Input, other: Input) -> StoredBand:
    """Numbers without a role mean the same only in one sensor. Lone bands match, unless their roles differ."""
    lone, *further = other.scene.product.bands
    if not further and len(first.scene.product.bands) == 1 and not (wanted.role and lone.id.role):
        return lone
    sensors = {first.scene.product.sensor, other.scene.product.sensor} - {None}
    for band in other.scene.product.bands:
        is_comparable = (wanted.role and band.id.role) or len(sensors) < 2 or not wanted.name[0].isdigit()
        if is_comparable and wanted.same_as(band.id):
            return band
    raise InputError(
        f"{other.name} lacks band {wanted}, which {first.name} has. It has {listing(other.scene.product.band_ids)}. "
        "Choose bands that all scenes have with `bands=`, or leave it out."
    )


def _with_bands_of(first: Input, other: Input) -> Input:
    if other.scene.bands == first.scene.bands and other.scene.product.band_ids == first.scene.product.band_ids:
        return replace(other, scene=replace(other.scene, bands_were_named=first.scene.bands_were_named))
    wanted = [layer.id for layer in first.scene.band_layers]
    counts = [len(one.scene.product.bands) for one in (first, other)]
    require(
        not any(id.by_position for id in wanted) or len(set(counts)) == 1,
        f"{first.name} has {counted(counts[0], 'band')} without names, and {other.name} has {counts[1]}, so they "
        "cannot be matched. Name them with `band_names=` in `stack()`, or leave one out.",
    )
    bands = [_counterpart(id, first, other) for id in wanted]
    scene = with_added(other.scene.regridded(bands), [addition.request for addition in other.scene.additions])
    return replace(other, scene=replace(scene, bands_were_named=True))


def with_same_bands(inputs: Sequence[Input], bands: str | Sequence[str | int] | None) -> list[Input]:
    """Choose `bands` in the first scene, and their counterparts in the others."""
    first, *others = inputs
    with blamed_on(first.name):
        first = replace(first, scene=open_scene(first.scene, bands=bands))
    matched = [first, *(_with_bands_of(first, other) for other in others)]
    for one in matched:
        with blamed_on(one.name):
            one.scene.require_complete()
    if bands is None:
        announce(_left_out_notes(inputs, matched))
    return matched


def _left_out_notes(inputs: Sequence[Input], matched: Sequence[Input]) -> Iterator[str]:
    pairs = zip(inputs, matched)
    left_out = [id for before, after in pairs for id in before.scene.bands if id not in after.scene.bands]
    if left_out:
        yield f"Band {listing(dict.fromkeys(left_out))} is left out, as {inputs[0].name} does not use it."


def _remedy(first: Input, other: Input, units: set[str]) -> str:
    if units == _REFLECTANCE:
        return "Use products of one level."
    if not units & _UNDECLARED:
        return "Add `reflectance=True`." if TOA in units else "Use products of one level."
    undeclared = first if first.scene.product.units in _UNDECLARED else other
    convert = f"If need be, convert {undeclared.name} alone, with `scale=` and `offset=` in `stack()`."
    is_sentinel = STORED in units and undeclared.scene.product.sensor == SENTINEL_2
    there = f" There: {UNKNOWN_OFFSET}" if is_sentinel else ""
    return f"{convert}{there} Then add `same_units=True` here."


def _require_same_kind(first: Input, other: Input) -> None:
    """What the user says to mend one scene would override what another declares."""
    own, theirs = first.scene.choices, other.scene.choices
    overrides = any(value is not None for value in (own.given.scale, own.given.offset, own.given.band_names))
    require(
        not overrides or own.given != theirs.given or own.kind == theirs.kind,
        f"`scale=`, `offset=` and `band_names=` hold for every scene, but {first.name} and {other.name} declare "
        "different bands, units or types. Give them to `stack()` for the scene that needs them.",
    )


def _require_declared_alike(first: Input, other: Input, same_units: bool) -> None:
    """A scale that the user gives is taken to lead to reflectance, as it is by `reflectance`."""
    is_scaled_by_user = first.scene.product.scaling_basis is other.scene.product.scaling_basis is Basis.GIVEN
    for own, theirs in zip(first.scene.band_layers, other.scene.band_layers):
        units = {own.units, theirs.units}
        is_vouched = (same_units and units & _UNDECLARED) or (is_scaled_by_user and units - _REFLECTANCE == {SCALED})
        if len(units) > 1 and not is_vouched:
            raise InputError(
                f"The units differ: the values of {first.name} are {own.units}, and those of {other.name} "
                f"{theirs.units}. {_remedy(first, other, units)}"
            )
    sensors = first.scene.product.sensor, other.scene.product.sensor
    require(
        len(set(sensors)) == 1 or {first.scene.product.units, other.scene.product.units} != {DIGITAL_NUMBERS},
        f"The units differ: {first.name} and {other.name} are in DN of {listing(sensors)}. Add `reflectance=True`.",
    )


def _magnitude(one: Input) -> float:
    """The largest value of a usual pixel, in the first patch that has any; or 0. Nothing is asked of dask."""
    scene = one.scene
    grid = scene.grid
    if scene.lazy_inputs(grid.window):
        return 0
    for place in _PATCH_PLACES:
        centre = Window(int(place * grid.width), int(place * grid.height), 0, 0)
        with blamed_on(one.name):
            values, valid = scene.read(centre.grown(_PATCH_MARGIN))
        if valid.any():
            return float(np.percentile(np.abs(values[:, valid], dtype=float).max(axis=0), 90))
    return 0


def _require_similar_values(inputs: Sequence[Input]) -> None:
    """A single band, such as a height, can have values of any size."""
    if len(inputs[0].scene.layers) == 1 and len({one.scene.dtype.kind == "f" for one in inputs}) == 1:
        return
    magnitudes = {one: magnitude for one in inputs if (magnitude := _magnitude(one))}
    if not magnitudes:
        return
    least = min(magnitudes, key=magnitudes.__getitem__)
    most = max(magnitudes, key=magnitudes.__getitem__)
    most_ratio = _MOST_RATIO if least.scene.dtype == most.scene.dtype else _MOST_RATIO_ACROSS_TYPES
    require(
        magnitudes[most] <= most_ratio * magnitudes[least],
        f"The units seem to differ: {least.name} has values near {magnitudes[least]:.4g}, and {most.name} near "
        f"{magnitudes[most]:.5g}. {_CONVERT}",
    )


def _require_one_baseline(inputs: Sequence[Input]) -> None:
    """ESA's stored values rose by 1000 on one day, and only some catalogues have taken that off again."""
    stored = [one for one in inputs if one.scene.product.sensor == SENTINEL_2 and one.scene.product.units == STORED]
    sides = {one.date >= _FIRST_DAY_WITH_OFFSET for one in stored if one.date}
    require(
        len(sides) < 2,
        f"These Sentinel-2 scenes declare no offset, and lie on both sides of {_FIRST_DAY_WITH_OFFSET}, from when ESA "
        "adds 1000 to its values. If that has been taken off, as Earth Engine's harmonised collections and Earth "
        "Search do, add `same_units=True`. Otherwise convert each with its `scale=` and `offset=` in `stack()`.",
    )


def require_same_units(inputs: Sequence[Input], *, same_units: bool) -> None:
    """`same_units` vouches for scenes that declare none."""
    declared = [one for one in inputs if one.scene.product.units not in _UNDECLARED]
    standard = (declared or inputs)[0]
    for other in inputs:
        _require_same_kind(standard, other)
        _require_declared_alike(standard, other, same_units)
    if len(inputs) > 1 and len(declared) < len(inputs) and not same_units:
        _require_similar_values(inputs)
        _require_one_baseline(inputs)


def value_notes(inputs: Sequence[Input]) -> Iterator[str]:
    """What may spoil a composite of scenes that agree."""
    if len(inputs) == 1:
        yield "There is only one scene, so nothing is combined. A file's bands are never taken as dates."
    unmasked = [one.name for one in inputs if not masks_clouds(one.scene)]
    if len(unmasked) == len(inputs):
        yield "No cloud mask is used, so every pixel with data counts as clear."
    elif unmasked:
        yield f"No cloud mask is used for {listing(unmasked, 4)}, where every pixel with data counts as clear."
    if inputs[0].scene.product.units == DIGITAL_NUMBERS and len({one.date for one in inputs}) > 1:
        yield "DN vary with the sun's height. If the products have their MTL files, add `reflectance=True`."
