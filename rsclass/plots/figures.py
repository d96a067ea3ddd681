"""What all plots share: fonts for users' names, legends, and the PNG."""

import contextlib
import functools
import io
import warnings
from collections.abc import Iterable, Sequence
from typing import Any

from matplotlib import font_manager
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.text import Text

from rsclass.base.errors import printable
from rsclass.base.legend import LandClass

_USUAL_FONT = "DejaVu Sans"


@functools.cache
def _installed_fonts() -> list[str]:
    """Read afresh, as matplotlib's own list misses fonts installed after its first run."""
    return sorted(
        font_manager.findSystemFonts(), key=lambda path: ("sans" not in path.lower(), "bold" in path.lower(), path)
    )


@functools.cache
def _family_with(character: str) -> str:
    for path in [font_manager.findfont(_USUAL_FONT), *_installed_fonts()]:
        with contextlib.suppress(OSError, RuntimeError):
            font = font_manager.get_font(path)
            if font.get_char_index(ord(character)) and font.scalable:
                if not any(entry.name == font.family_name for entry in font_manager.fontManager.ttflist):
                    font_manager.fontManager.addfont(path)
                return str(font.family_name)
    return _USUAL_FONT


def keep_as_text(artist: Any) -> None:
    """Give every text a font that has its characters, and keep "$" from starting a formula."""
    for text in artist.findobj(Text):
        text.set_parse_math(False)
        if rare := sorted(c for c in set(text.get_text()) if not c.isascii()):
            text.set_fontfamily(list(dict.fromkeys([_USUAL_FONT, *map(_family_with, rare)])))


def short(name: str) -> str:
    return printable(name if len(name) <= 32 else name[:31] + "…")


def new_figure(width: float, height: float) -> Figure:
    return Figure((width, height), dpi=110, layout="constrained")


def add_legend(ax: Any, classes: Iterable[LandClass]) -> None:
    entries: Sequence[LandClass] = list(classes)
    names = [entry.name for entry in entries]
    labels = [short(e.name) + (f" ({e.id})" if names.count(e.name) > 1 else "") for e in entries]
    patches = [Patch(facecolor=entry.color, edgecolor="#555", linewidth=0.5) for entry in entries]
    legend = ax.legend(
        patches, [" "] * len(labels), loc="upper left", bbox_to_anchor=(1.01, 1), frameon=False, borderaxespad=0,
        ncols=1 + (len(labels) - 1) // 26, fontsize=9 if len(labels) < 16 else 7.5,
    )  # fmt: skip
    for text, label in zip(legend.get_texts(), labels):  # set afterwards, or a leading "_" would hide a class
        text.set_text(label)
    keep_as_text(legend)


def as_png(figure: Figure) -> bytes:
    keep_as_text(figure)
    out = io.BytesIO()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure.savefig(out, format="png", pil_kwargs={"compress_level": 3})
    return out.getvalue()
