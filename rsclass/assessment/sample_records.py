"""The field `design` of a sample file: what each point records about itself and its sample."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import TypeGuard

import numpy as np

from rsclass.base.errors import InputError, listing, require
from rsclass.samples.labels import Labels

DESIGNS = ("stratified", "random")

_STRATUM = (
    r"(?P<design>stratified|random) stratum=(?P<id>-?\d{1,10}) pixels=(?P<pixels>[1-9]\d{0,14}) "
    r"m2=(?P<m2>\d{1,20}|none) of=(?P<of>\d{1,15})"
)
_COORDINATE = r"-?\d{1,15}([.,]\d{1,20})?(e[-+]\d\d)?"
_FORMAT_1 = re.compile(rf"rsclass-1 {_STRATUM}", re.I)
_FORMAT_2 = re.compile(
    rf"rsclass-2 {_STRATUM} points=(?P<points>\d{{1,7}}) n=(?P<n>\d{{1,7}}) sample=(?P<sample>[0-9a-f]{{8}}) "
    rf"point=(?P<point>\d{{1,7}}) x=(?P<x>{_COORDINATE}) y=(?P<y>{_COORDINATE}) crs=(?P<crs>\w+:[\w.]+|none)",
    re.I,
)


@dataclass(frozen=True)
class Draw:
    """What all points of a sample share. Format 1 has no `size` or `identity`."""

    design: str
    all_pixels: int
    size: int | None
    identity: str | None
    crs: str | None
    """That of the recorded places."""


@dataclass(frozen=True)
class Stratum:
    """Format 1 does not say how many `points` were drawn."""

    id: int
    pixels: int
    square_metres: int | None
    points: int | None


@dataclass(frozen=True)
class Place:
    """A point's number, and the centre of its pixel."""

    number: int
    x: float
    y: float


@dataclass(frozen=True)
class Record:
    """One point's record. Format 1 has no `place`."""

    draw: Draw
    stratum: Stratum
    place: Place | None


def record_text(draw: Draw, stratum: Stratum, place: Place) -> str:
    """A record in format 2. It is one piece of text, so no spreadsheet rounds or reformats it."""
    area = "none" if stratum.square_metres is None else stratum.square_metres
    return (
        f"rsclass-2 {draw.design} stratum={stratum.id} pixels={stratum.pixels} m2={area} of={draw.all_pixels} "
        f"points={stratum.points} n={draw.size} sample={draw.identity} "
        f"point={place.number} x={place.x:.12g} y={place.y:.12g} crs={draw.crs or 'none'}"
    )


def is_record(text: str | None) -> TypeGuard[str]:
    return text is not None and text.lower().startswith("rsclass")


def _parse(text: str | None, source: str) -> Record | None:
    if not is_record(text):
        return None
    found = _FORMAT_2.fullmatch(text) or _FORMAT_1.fullmatch(text)
    if not found:
        raise InputError(
            f"The field 'design' of {source} was edited or cut short, or is from a later rsclass: '{text[:200]}'. "
            "Restore it, or upgrade."
        )
    design = found["design"].lower()
    area = int(found["m2"]) if found["m2"].isdigit() else None
    if found.re is _FORMAT_1:
        draw = Draw(design, int(found["of"]), size=None, identity=None, crs=None)
        return Record(draw, Stratum(int(found["id"]), int(found["pixels"]), area, points=None), place=None)
    crs = None if found["crs"].lower() == "none" else found["crs"].upper()
    return Record(
        Draw(design, int(found["of"]), int(found["n"]), found["sample"].lower(), crs),
        Stratum(int(found["id"]), int(found["pixels"]), area, int(found["points"])),
        Place(int(found["point"]), float(found["x"].replace(",", ".")), float(found["y"].replace(",", "."))),
    )


@dataclass(frozen=True)
class RecordedSample:
    """The records in a reference. `labelled` has one for each ROI, or None for an ROI that was added to the sample."""

    draw: Draw
    strata: list[Stratum]
    labelled: list[Record | None]
    unlabelled: list[Record]

    @property
    def is_recorded(self) -> np.ndarray:
        return np.array([record is not None for record in self.labelled])

    @property
    def points(self) -> list[Record]:
        """The records of the labelled points, in the order of their ROIs."""
        return list(filter(None, self.labelled))

    @property
    def lost_pixels(self) -> int:
        """The pixels of the strata whose points were all deleted."""
        return self.draw.all_pixels - sum(stratum.pixels for stratum in self.strata)

    def name_points(self, rois: list[int], labels: Labels) -> str:
        """Name points by their recorded numbers, or in format 1 by their places in the file."""
        records = [self.labelled[roi] for roi in rois]
        if numbers := {record.place.number for record in records if record and record.place}:
            return f"point {listing(sorted(numbers))}"
        return f"point {listing(labels.numbers[sorted(rois)])}, counting the file's points from 1"


def recorded_sample(labels: Labels, asked_design: str | None) -> RecordedSample | None:
    """The sample that the reference's points record, if they record one."""
    labelled = [_parse(text, labels.name) for text in labels.designs]
    unlabelled = [record for text in labels.unlabelled if (record := _parse(text, labels.name))]
    records = [*filter(None, labelled), *unlabelled]
    if not records:
        return None
    strata = sorted({record.stratum for record in records}, key=lambda stratum: stratum.id)
    sample = RecordedSample(records[0].draw, strata, labelled, unlabelled)
    one_draw = all(record.draw == sample.draw for record in records)
    distinct_strata = len({stratum.id for stratum in strata}) == len(strata)
    require(
        one_draw and distinct_strata and sample.lost_pixels >= 0,
        f"{labels.name} mixes points of different samples, or its field 'design' was edited. "
        "Assess one sample at a time.",
    )
    require(
        asked_design in (None, sample.draw.design),
        f"{labels.name} records a {sample.draw.design} design, not a {asked_design} one. Leave out `design=`.",
    )
    return sample
