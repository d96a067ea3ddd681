"""A legend's entries, and drawing them."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.legend import Legend as DrawnLegend
from matplotlib.patches import Patch

from rsclass.base.legend import LandClass
from rsclass.plots.figures import INK
from rsclass.plots.fonts import drawable, keep_as_text

POINTS = 8
SWATCH_EMS = 2.2
"""The width of a swatch with the gap after it, in font sizes."""
COLUMN_GAP_EMS = 1.6
ROW_GAP_EMS = 0.45

_GAP_AFTER_SWATCH = 0.6
_ROWS_BESIDE_AXES = 26


class Entry(NamedTuple):
    label: str
    color: str
    hatch: str | None = None

    @property
    def style(self) -> dict[str, Any]:
        """The properties of a patch that is filled so."""
        return {"facecolor": self.color, "hatch": self.hatch, "edgecolor": "#555555"}


BLANK = Entry("No data", "#ffffff")
HATCHED = Entry("No data or masked", "#969696", "//////")
"""For where white would pass for cloud, or for a pale class."""


def entries_of(classes: Iterable[LandClass]) -> list[Entry]:
    """The names, with the id after any that several classes share, and after those of named clusters."""
    listed = list(classes)
    uses = Counter(entry.name for entry in listed)
    return [
        Entry(
            entry.name if uses[entry.name] == 1 and entry.parent is None else f"{entry.name} ({entry.id})", entry.color
        )
        for entry in listed
    ]


def draw_legend(owner: Axes | Figure, entries: Sequence[Entry], *, columns: int, title: str = "") -> DrawnLegend:
    """A legend that hangs from its upper left corner, which the caller then anchors."""
    legend = owner.legend(
        handles=[Patch(linewidth=0.5, **entry.style) for entry in entries],
        labels=[" "] * len(entries),
        loc="upper left",
        ncols=columns,
        frameon=False,
        borderpad=0,
        borderaxespad=0,
        fontsize=POINTS,
        labelcolor=INK,
        handlelength=SWATCH_EMS - _GAP_AFTER_SWATCH,
        handleheight=1.1,
        handletextpad=_GAP_AFTER_SWATCH,
        columnspacing=COLUMN_GAP_EMS,
        labelspacing=ROW_GAP_EMS,
        title=title or None,
        title_fontproperties={"size": POINTS, "style": "italic"},
        alignment="left",
    )
    # The labels are set afterwards, or a leading "_" would hide a class.
    for text, entry in zip(legend.get_texts(), entries):
        text.set_text(entry.label)
    keep_as_text(legend)
    return legend


def add_legend(ax: Axes, entries: Sequence[Entry], title: str = "") -> None:
    """To the right of axes that are not on a page of ours."""
    shown = [entry._replace(label=drawable(entry.label)) for entry in entries]
    legend = draw_legend(ax, shown, columns=math.ceil(len(shown) / _ROWS_BESIDE_AXES), title=drawable(title))
    legend.set_bbox_to_anchor((1.03, 1))
