"""What all plots share: the figure, and the files made from it. Nothing here touches pyplot."""

import io
import threading
from typing import Any

import matplotlib
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

from rsclass.plots.fonts import drawable, keep_as_text, without_glyph_warnings

INK = "#222222"
SCREEN_DPI = 120

_LONGEST_NAME = 32
_REAL_TEXT: Any = {
    "svg.fonttype": "none",
    "svg.hashsalt": "rsclass",
    "svg.image_inline": True,
    "pdf.fonttype": 42,
    "pdf.use14corefonts": False,
    "text.hinting": "no_hinting",  # which keeps text the same width in every format
    "savefig.bbox": "standard",
}
"""matplotlib takes these only from its global settings, so they are in force just while a file is made."""
_SETTINGS_LOCK = threading.Lock()
_FORMAT_OPTIONS: dict[str, dict[str, Any]] = {
    "png": {"pil_kwargs": {"compress_level": 3}},
    "pdf": {"metadata": {"CreationDate": None}},
    "svg": {"metadata": {"Date": None}},
}


def short(name: str) -> str:
    """A user's name for something, fit for a tick or a small heading."""
    if len(name) > _LONGEST_NAME:
        name = name[: _LONGEST_NAME - 1] + "…"
    return drawable(name)


def new_figure(width: float, height: float, *, lays_itself_out: bool = True) -> Figure:
    """A figure of this size in inches."""
    figure = Figure((width, height), dpi=SCREEN_DPI)
    figure.set_layout_engine("constrained" if lays_itself_out else "none")
    FigureCanvasAgg(figure)
    return figure


def rendered(figure: Figure, format: str, dpi: float) -> bytes:
    """A "png", "pdf" or "svg" file. The same figure always gives the same bytes."""
    keep_as_text(figure)
    content = io.BytesIO()
    with _SETTINGS_LOCK, matplotlib.rc_context(_REAL_TEXT), without_glyph_warnings():
        figure.savefig(content, format=format, dpi=dpi, **_FORMAT_OPTIONS[format])
    return content.getvalue()


def as_png(figure: Figure) -> bytes:
    """For a screen."""
    return rendered(figure, "png", SCREEN_DPI)
