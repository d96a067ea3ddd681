"""A text file is either ENVI's export or a table of shapes."""

from collections.abc import Iterator
from pathlib import Path

from rsclass.rois.features import Features
from rsclass.rois.options import RoiOptions
from rsclass.rois.readers.envi_ascii import is_envi_ascii, read_envi_ascii
from rsclass.rois.readers.spreadsheet import read_spreadsheet


def read_text_file(path: Path, options: RoiOptions) -> Iterator[Features]:
    if is_envi_ascii(path):
        return read_envi_ascii(path, options)
    return read_spreadsheet(path, options)
