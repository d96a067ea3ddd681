"""ENVI's ASCII export of ROIs: a header for each ROI in comments, then one list of pixels."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import shapely

from rsclass.base.colors import parse_color
from rsclass.base.crs import LONLAT
from rsclass.base.errors import InputError, require
from rsclass.io.files import read_text
from rsclass.rois.features import FeatureClass, Features, ImageSize, geometry_array, parse_crs
from rsclass.rois.options import RoiOptions

_COMMENT = re.compile(r"^[ \t]*;([^\n:]*)$", re.M)
_HEADING = re.compile(r"id|[xy]|map_[xy]|lat|lon|b\d+")
_HEAD_BYTES = 2**16
_LARGEST_NUMBER = 1e12


def is_envi_ascii(path: Path) -> bool:
    with path.open("rb") as file:
        head = file.read(_HEAD_BYTES)
    return b"roi name:" in head.replace(b"\0", b"").lower()


def _settings(text: str, name: str) -> list[str]:
    """The value of each comment such as "; ROI name: water"."""
    return [value.strip() for value in re.findall(rf"^[ \t]*;[ \t]*{name}:(.*)", text, re.M | re.I)]


def _headings(text: str, path: Path) -> list[str]:
    """The names of the columns before the bands."""
    comments = (re.sub(r"map ([xy])", r"map_\1", comment.lower()).split() for comment in _COMMENT.findall(text))
    candidates = [words for words in comments if {"x", "y"} <= set(words)]
    require(candidates, f"{path} has no X and Y columns. Export it again with 'ROI Location' ticked.")
    # A remark may mention X and Y too, but among other words.
    names = min(candidates, key=lambda words: sum(not _HEADING.fullmatch(word) for word in words))
    return [name for name in names if not re.fullmatch(r"b\d+", name)]


def _columns(text: str, path: Path) -> dict[str, np.ndarray]:
    names = _headings(text, path)
    lines = [line for line in map(str.strip, text.splitlines()) if line and not line.startswith(";")]
    misfit = f"{path} has rows that do not fit its columns ({' '.join(names)[:80]}). Export it again."
    try:
        table = np.array([line.split()[: len(names)] for line in lines], float).reshape(len(lines), len(names))
    except ValueError as error:
        raise InputError(misfit) from error
    require((abs(table) < _LARGEST_NUMBER).all(), misfit)
    return {name: table[:, names.index(name)] for name in names}


def _classes(text: str) -> list[FeatureClass]:
    names = _settings(text, "ROI name")
    colors = _settings(text, "ROI rgb value")
    if len(colors) != len(names):
        colors = [""] * len(names)
    return [FeatureClass(None, name or "ROI", parse_color(color)) for name, color in zip(names, colors)]


def _pixel_counts(text: str, roi_count: int, listed: int, path: Path) -> list[int]:
    written = _settings(text, "ROI npts")
    counts = [int(count) for count in written if re.fullmatch(r"[0-9]{1,12}", count)]
    require(
        len(counts) == len(written) == roi_count and sum(counts) == listed > 0,
        f"{path} lists {listed:,} pixels, which its ROI headers do not add up to. It is truncated or edited; "
        "export it again.",
    )
    return counts


def _image_size(text: str) -> ImageSize | None:
    written = _settings(text, "File Dimension")
    found = re.fullmatch(r"([0-9]{1,9}) *x *([0-9]{1,9})", written[0], re.I) if written else None
    return ImageSize(*map(int, found.groups())) if found else None


def _map_centres(pixels: np.ndarray, columns: dict[str, np.ndarray], x: str, y: str) -> np.ndarray | None:
    """Move the upper-left corners in two columns to pixel centres, by the pixel steps that the list itself shows."""
    if x not in columns or y not in columns:
        return None
    corners = np.column_stack([columns[x], columns[y]])
    steps, _, rank, _ = np.linalg.lstsq(pixels - pixels[0], corners - corners[0], rcond=None)
    return corners + steps.sum(axis=0) / 2 if rank == 2 else None


def read_envi_ascii(path: Path, options: RoiOptions) -> Iterator[Features]:
    text = "\n".join(read_text(path, options.encoding).splitlines())
    columns = _columns(text, path)
    pixels = np.column_stack([columns["x"], columns["y"]]) - 1
    classes = _classes(text)
    ends = np.cumsum(_pixel_counts(text, len(classes), len(pixels), path))

    def features_at(points: np.ndarray) -> Features:
        shapes = [shapely.multipoints(part) if len(part) else None for part in np.split(points, ends[:-1])]
        return Features(path.name, geometry_array(shapes), classes, rule="pixels")

    otherwise = None
    in_degrees = _map_centres(pixels, columns, "lon", "lat")
    if in_degrees is not None:
        otherwise = replace(features_at(in_degrees), crs=parse_crs(LONLAT, path))
    on_the_map = _map_centres(pixels, columns, "map_x", "map_y")
    if on_the_map is not None:
        otherwise = replace(features_at(on_the_map), otherwise=otherwise)
    yield replace(features_at(pixels + 0.5), in_pixels=True, image_size=_image_size(text), otherwise=otherwise)
