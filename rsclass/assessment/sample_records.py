"""The field `design` of a sample file: what each point records about itself and its sample."""

from __future__ import annotations

import json
import re
import zlib
from dataclasses import replace
from typing import TypeGuard

import numpy as np

from rsclass.base.errors import InputError, listing, require
from rsclass.base.frozen import frozen
from rsclass.maps import ClassMap
from rsclass.report.sample import SampledStratum
from rsclass.samples.labels import Labels

_SQUARE_METRES_IN_A_HECTARE = 1e4

_STRATUM = (
    r"(?P<design>stratified|random) stratum=(?P<id>-?\d{1,10}) pixels=(?P<pixels>[1-9]\d{0,14}) "
    r"m2=(?P<m2>\d{1,20}|none) of=(?P<of>\d{1,15})"
)
_COORDINATE = r"-?\d{1,15}([.,]\d{1,20})?(e[-+]\d\d)?"
_FORMAT_1 = re.compile(rf"rsclass-1 {_STRATUM}", re.I)
_FORMAT_2 = re.compile(
    rf"rsclass-2 {_STRATUM} points=(?P<points>\d{{1,7}}) n=(?P<n>\d{{1,7}}) sample=(?P<sample>[0-9a-f]{{8}}) "
    rf"point=(?P<point>\d{{1,7}}) x=(?P<x>{_COORDINATE}) y=(?P<y>{_COORDINATE}) crs=(?P<crs>\w+:[\w.]+|none)"
    r"( clipped=(?P<clipped>[0-9a-f]{8}))?",
    re.I,
)


@frozen
class Draw:
    """What all points of a sample share. Format 1 has no `size` or `identity`."""

    design: str
    all_pixels: int
    size: int | None = None
    identity: str | None = None
    crs: str | None = None
    """That of the recorded places."""
    clipped: str | None = None
    """If only a part of a map was sampled, the `map_identity` of the whole."""


@frozen
class RecordedStratum:
    """Format 1 does not say how many `points` were drawn."""

    id: int
    pixels: int
    square_metres: int | None
    points: int | None = None

    @classmethod
    def of(cls, stratum: SampledStratum) -> RecordedStratum:
        square_metres = None if stratum.hectares is None else round(stratum.hectares * _SQUARE_METRES_IN_A_HECTARE)
        return cls(id=stratum.entry.id, pixels=stratum.pixels, square_metres=square_metres, points=stratum.points)

    @property
    def hectares(self) -> float | None:
        return None if self.square_metres is None else self.square_metres / _SQUARE_METRES_IN_A_HECTARE


@frozen
class Place:
    """A point's number, and the centre of its pixel."""

    number: int
    x: float
    y: float


@frozen
class Record:
    """One point's record. Format 1 has no `place`."""

    draw: Draw
    stratum: RecordedStratum
    place: Place | None


def map_identity(class_map: ClassMap) -> str:
    """Eight digits that stand for the pixel count of each class."""
    return f"{zlib.crc32(json.dumps(class_map.pixels_by_code()).encode()):08x}"


def record_text(draw: Draw, stratum: RecordedStratum, place: Place) -> str:
    """A record in format 2. It is one piece of text, so no spreadsheet rounds or reformats it."""
    area = "none" if stratum.square_metres is None else stratum.square_metres
    clipped = f" clipped={draw.clipped}" if draw.clipped else ""
    return (
        f"rsclass-2 {draw.design} stratum={stratum.id} pixels={stratum.pixels} m2={area} of={draw.all_pixels} "
        f"points={stratum.points} n={draw.size} sample={draw.identity} "
        f"point={place.number} x={place.x:.12g} y={place.y:.12g} crs={draw.crs or 'none'}{clipped}"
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
    if found.re is _FORMAT_1:
        return _from_format_1(found)
    return _from_format_2(found)


def _from_format_1(found: re.Match[str]) -> Record:
    """The fields that both formats have."""
    square_metres = int(found["m2"]) if found["m2"].isdigit() else None
    draw = Draw(design=found["design"].lower(), all_pixels=int(found["of"]))
    stratum = RecordedStratum(id=int(found["id"]), pixels=int(found["pixels"]), square_metres=square_metres)
    return Record(draw, stratum, place=None)


def _coordinate(text: str) -> float:
    return float(text.replace(",", "."))


def _from_format_2(found: re.Match[str]) -> Record:
    shared = _from_format_1(found)
    crs = None if found["crs"].lower() == "none" else found["crs"].upper()
    clipped = found["clipped"] and found["clipped"].lower()
    return Record(
        draw=replace(shared.draw, size=int(found["n"]), identity=found["sample"].lower(), crs=crs, clipped=clipped),
        stratum=replace(shared.stratum, points=int(found["points"])),
        place=Place(int(found["point"]), _coordinate(found["x"]), _coordinate(found["y"])),
    )


@frozen
class RecordedSample:
    """The records in a reference. `labelled` has one for each ROI, or None for an ROI that was added to the sample."""

    draw: Draw
    strata: list[RecordedStratum]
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
        numbers = {record.place.number for record in records if record and record.place}
        if numbers:
            return f"point {listing(sorted(numbers))}"
        return f"point {listing(labels.numbers[sorted(rois)])}, counting the file's points from 1"


def recorded_sample(labels: Labels, asked_design: str | None) -> RecordedSample | None:
    """The sample that the reference's points record, if they record one."""
    labelled = [_parse(text, labels.name) for text in labels.designs]
    unlabelled = list(filter(None, (_parse(text, labels.name) for text in labels.unlabelled)))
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
