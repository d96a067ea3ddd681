"""What all plots share: the figure, its legend, and the PNG. Nothing here touches pyplot or matplotlib's settings."""

import io
import math
import warnings
from collections.abc import Iterable

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from rsclass.base.errors import printable
from rsclass.base.legend import LandClass
from rsclass.plots.fonts import keep_as_text

_LONGEST_NAME = 32
_LEGEND_ROWS = 26
_MANY_CLASSES = 16


def short(name: str) -> str:
    """A user's name for something, fit for a label."""
    if len(name) > _LONGEST_NAME:
        name = name[: _LONGEST_NAME - 1] + "…"
    return printable(name)


def new_figure(width: float, height: float) -> Figure:
    """A figure of this size in inches."""
    return Figure((width, height), dpi=110, layout="constrained")


def _legend_labels(classes: list[LandClass]) -> list[str]:
    """The names, with the id after any that several classes share."""
    names = [entry.name for entry in classes]
    return [
        f"{short(entry.name)} ({entry.id})" if names.count(entry.name) > 1 else short(entry.name) for entry in classes
    ]


def add_legend(ax: Axes, classes: Iterable[LandClass]) -> None:
    entries = list(classes)
    font_size = 9 if len(entries) < _MANY_CLASSES else 7.5
    legend = ax.legend(
        handles=[Patch(facecolor=entry.color, edgecolor="#555", linewidth=0.5) for entry in entries],
        labels=[" "] * len(entries),
        loc="upper left",
        bbox_to_anchor=(1.01, 1),
        frameon=False,
        borderaxespad=0,
        ncols=math.ceil(len(entries) / _LEGEND_ROWS),
        fontsize=font_size,
    )
    # The labels are set afterwards, or a leading "_" would hide a class.
    for text, label in zip(legend.get_texts(), _legend_labels(entries)):
        text.set_text(label)
    keep_as_text(legend)


def as_png(figure: Figure) -> bytes:
    keep_as_text(figure)
    png = io.BytesIO()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure.savefig(png, format="png", pil_kwargs={"compress_level": 3})
    return png.getvalue()
