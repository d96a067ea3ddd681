"""Showing users' names as they are written, in whichever installed font has their characters."""

import contextlib
import functools
import re
import warnings
from collections.abc import Iterator
from typing import NamedTuple

from matplotlib import font_manager
from matplotlib.artist import Artist
from matplotlib.text import Text

from rsclass.base.errors import printable

_USUAL_FAMILY = "DejaVu Sans"


class _Font(NamedTuple):
    family: str
    path: str

    @property
    def is_registered(self) -> bool:
        """Whether matplotlib can find it by family. Its list misses fonts that were installed after its first run."""
        return any(entry.name == self.family for entry in font_manager.fontManager.ttflist)


def _usual_font() -> _Font:
    return _Font(_USUAL_FAMILY, font_manager.findfont(_USUAL_FAMILY))


@functools.cache
def _installed_paths() -> list[str]:
    """Sans-serif fonts come first, and among those the ones that are not bold."""
    paths = font_manager.findSystemFonts()
    return sorted(paths, key=lambda path: ("sans" not in path.lower(), "bold" in path.lower(), path))


def _has(path: str, character: str) -> bool:
    try:
        face = font_manager.get_font(path)
    except (OSError, RuntimeError):
        return False
    return face.scalable and face.get_char_index(ord(character)) != 0


@functools.cache
def _font_with(character: str) -> _Font:
    usual = _usual_font()
    if _has(usual.path, character):
        return usual
    for path in _installed_paths():
        if _has(path, character):
            return _Font(font_manager.get_font(path).family_name, path)
    return usual


def _choose_fonts(text: Text) -> None:
    characters = text.get_text()
    if characters.isascii():
        return
    rare = sorted(character for character in set(characters) if not character.isascii())
    fonts = list(dict.fromkeys([_usual_font(), *map(_font_with, rare)]))
    if all(font.is_registered for font in fonts):
        text.set_fontfamily([*(font.family for font in fonts), "sans-serif"])  # the last is for an SVG's viewer
        return
    # Registering a font would change matplotlib for the whole process. A text can name a file instead, but only one.
    fullest = max(fonts, key=lambda font: sum(_has(font.path, character) for character in characters))
    properties = text.get_fontproperties().copy()
    properties.set_file(fullest.path)
    text.set_fontproperties(properties)


def drawable(text: str) -> str:
    """Users' text without control characters but line breaks, and without what no font or XML file can hold."""
    return re.sub(r"[\ud800-\udfff\ufffe\uffff]", "\ufffd", "\n".join(map(printable, text.splitlines())))


def _texts(artist: Artist) -> list[Text]:
    return [part for part in artist.findobj() if isinstance(part, Text)]


def keep_as_text(artist: Artist) -> None:
    """Give every text fonts that have its characters, and keep "$" from starting a formula."""
    for text in _texts(artist):
        text.set_parse_math(False)
        text.set_usetex(False)
        _choose_fonts(text)


def missing_characters(artist: Artist) -> list[str]:
    """Those that no installed font has."""
    characters = {character for text in _texts(artist) for character in text.get_text() if character.isprintable()}
    return sorted(character for character in characters if not _has(_font_with(character).path, character))


@contextlib.contextmanager
def without_glyph_warnings() -> Iterator[None]:
    """matplotlib warns of each missing character each time that it measures or draws one."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        yield
