"""Measuring users' text, and breaking it into lines."""

import textwrap
from typing import NamedTuple

from matplotlib.artist import Artist
from matplotlib.figure import Figure
from matplotlib.text import Text

from rsclass.plots.fonts import drawable, keep_as_text, without_glyph_warnings


class Size(NamedTuple):
    """In inches."""

    width: float
    height: float


def size_of(artist: Artist, figure: Figure) -> Size:
    keep_as_text(artist)
    with without_glyph_warnings():
        box = artist.get_window_extent()
    return Size(box.width / figure.dpi, box.height / figure.dpi)


def text_size(text: str, points: float, figure: Figure) -> Size:
    artist = Text(text=text, fontsize=points)
    artist.set_figure(figure)
    return size_of(artist, figure)


def wrapped(text: str, points: float, inches: float, figure: Figure, most_lines: int = 12) -> str:
    """The text in lines no wider than `inches`, at a font size of `points`."""
    lines = text = drawable(text)
    characters = len(text)
    while characters > 2 and (width := text_size(lines, points, figure).width) > inches:
        characters = max(2, min(characters - 1, int(characters * inches / width)))
        lines = "\n".join(
            textwrap.fill(line, characters, max_lines=most_lines, placeholder="…") for line in text.splitlines()
        )
    return lines
