"""The points of a sample that need no label, because no map has data there."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from rsclass.assessment.design import still_unlabelled
from rsclass.assessment.points import OUTSIDE, Points, SampleOnMap
from rsclass.assessment.sample_records import Place, Record, RecordedSample
from rsclass.maps import ClassMap
from rsclass.rois.features import parse_crs


def _on_nodata(class_map: ClassMap, places: list[Place], crs_text: str | None) -> np.ndarray:
    crs = parse_crs(crs_text, "the sample") if crs_text else None
    xs = np.array([place.x for place in places])
    ys = np.array([place.y for place in places])
    found = class_map.grid.pixels_at(xs, ys, crs)
    on_nodata = np.zeros(len(places), bool)
    for tile in class_map.tiles():
        here = found.inside & tile.holds(found.rows, found.cols)
        if here.any():
            codes = class_map.read_at(tile, tile.positions_of(found.rows[here], found.cols[here]))
            on_nodata[here] = codes == class_map.legend.nodata
    return on_nodata


def unmapped_records(sample: RecordedSample, maps: list[ClassMap]) -> list[Record]:
    """Those without a label whose recorded place is nodata on every map."""
    records = {record.place: record for record in still_unlabelled(sample) if record.place}
    places = sorted(records, key=lambda place: place.number)
    if not places:
        return []
    unmapped = np.all([_on_nodata(class_map, places, sample.draw.crs) for class_map in maps], axis=0)
    return [records[place] for place, is_unmapped in zip(places, unmapped) if is_unmapped]


def with_unmapped(view: SampleOnMap, count: int, first_roi: int) -> SampleOnMap:
    """With more points that are off the map. No estimate reads their reference class."""
    nowhere = np.full(count, OUTSIDE)
    added = Points(
        rois=first_roi + np.arange(count),
        rows=nowhere,
        cols=nowhere,
        reference=np.zeros(count, int),
        mapped=nowhere,
        trained=np.zeros(count, bool),
    )
    return replace(view, points=Points.join([view.points, added]))
