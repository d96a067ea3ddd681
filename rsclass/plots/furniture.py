"""What surrounds a map: its graticule, and below it a scale bar and a north arrow, which so hide none of it."""

import math
from dataclasses import dataclass, field

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.offsetbox import AnchoredOffsetbox, AuxTransformBox, DrawingArea, HPacker, OffsetBox, TextArea
from matplotlib.patches import Polygon, Rectangle
from matplotlib.text import Text
from matplotlib.ticker import FixedFormatter, FixedLocator, MaxNLocator
from matplotlib.transforms import Affine2D, ScaledTranslation, blended_transform_factory

from rsclass.plots.figures import INK
from rsclass.plots.frame import Frame
from rsclass.plots.graticule import graticule

LABEL_INCHES = 0.2
"""The room for the graticule's labels."""
FOOT_INCHES = 0.36
"""The room for the scale bar and the north arrow."""

_POINTS = 7
_CORNER_INCHES = 0.15
"""A label any nearer to a corner would jut out."""
_BAR_INCHES = 0.055
_BAR_SHARE = 0.42
_NOTICED_SCALE_ERROR = 0.02
_ARROW_POINTS = 24
_NARROW_INCHES = 2.6
"""Under a narrower map, the arrow follows the scale bar, as it might touch that in its own corner."""


def _round_length(longest: float) -> tuple[float, int]:
    """The greatest length that is 1, 2 or 5 times a power of ten, and the number of round parts that it has."""
    power = 10.0 ** math.floor(math.log10(longest))
    digit = max((digit for digit in (2, 5) if digit * power <= longest), default=1)
    return digit * power, 4 if digit == 2 else 5


def _scale_bar(ax: Axes, frame: Frame, metres_a_unit: float) -> OffsetBox:
    """Its length is in the axes' own units, so it stays true however the figure is resized."""
    metres, parts = _round_length(_BAR_SHARE * abs(frame.width) * metres_a_unit)
    length = metres / metres_a_unit
    assert ax.figure
    bar = AuxTransformBox(blended_transform_factory(ax.transData, ax.figure.dpi_scale_trans))
    for part in range(parts):
        fill = "white" if part % 2 else INK
        bar.add_artist(Rectangle((part * length / parts, 0), length / parts, _BAR_INCHES, fc=fill, ec=INK, lw=0.5))
    bar.set_gid("scale-bar")
    label = f"{metres / 1000:,g} km" if metres >= 1000 else f"{metres:g} m"
    if frame.scale_error > _NOTICED_SCALE_ERROR:
        label += " at the centre"
    text = TextArea(label, textprops={"fontsize": _POINTS + 1, "color": INK})
    return HPacker(children=[bar, text], align="center", pad=0, sep=4)


def _north_arrow(clockwise: float) -> OffsetBox:
    area = DrawingArea(_ARROW_POINTS, _ARROW_POINTS)
    turned = Affine2D().rotate_deg(-clockwise).translate(_ARROW_POINTS / 2, _ARROW_POINTS / 2)
    for side, fill in ((-1, INK), (1, "white")):
        corners = turned.transform([(0, 4), (0, -8), (4 * side, -12)])
        area.add_artist(Polygon(corners, fc=fill, ec=INK, lw=0.5))
    x, y = turned.transform((0, 8.5))
    area.add_artist(Text(x, y, "N", ha="center", va="center", fontsize=_POINTS + 1, color=INK))
    area.set_gid("north-arrow")
    return area


@dataclass
class Furniture:
    """Which parts are wanted. They are drawn afresh whenever the axes' limits change."""

    graticule: bool = True
    scale_bar: bool = True
    north_arrow: bool = True
    _drawn: list[Artist] = field(default_factory=list, init=False)

    def add_to(self, ax: Axes, frame: Frame) -> None:
        self._draw(ax, frame)
        for event in ("xlim_changed", "ylim_changed"):
            ax.callbacks.connect(event, lambda _: self._draw(ax, Frame.shown_by(ax, frame.crs)))

    def _draw(self, ax: Axes, frame: Frame) -> None:
        while self._drawn:
            self._drawn.pop().remove()
        if not self.graticule:
            ax.set(xticks=[], yticks=[])
        elif frame.is_on_globe:
            self._draw_graticule(ax, frame)
        else:
            self._label_coordinates(ax, frame)
        ax.tick_params(labelsize=_POINTS, length=2.5, width=0.6, pad=2, colors=INK)
        ax.tick_params(axis="y", labelrotation=90)
        for label in ax.get_yticklabels():
            label.set_verticalalignment("center")
        metres_a_unit = frame.metres_a_unit if self.scale_bar else None
        north = frame.north if self.north_arrow else None
        bar = _scale_bar(ax, frame, metres_a_unit) if metres_a_unit else None
        arrow = None if north is None else _north_arrow(north)
        if bar and arrow and _inches_wide(ax, frame) < _NARROW_INCHES:
            self._put_below(ax, HPacker(children=[bar, arrow], align="center", pad=0, sep=2), "left")
            return
        for box, side in ((bar, "left"), (arrow, "right")):
            if box:
                self._put_below(ax, box, side)

    def _draw_graticule(self, ax: Axes, frame: Frame) -> None:
        found = graticule(frame, _inches_wide(ax, frame))
        lines = LineCollection(found.lines, colors=INK, linewidths=0.35, alpha=0.45, gid="graticule", zorder=0.5)
        self._drawn.append(ax.add_collection(lines, autolim=False))
        for axis, ticks in ((ax.xaxis, found.bottom), (ax.yaxis, found.left)):
            axis.set_major_locator(FixedLocator(ticks.places))
            axis.set_major_formatter(FixedFormatter(ticks.labels))

    def _label_coordinates(self, ax: Axes, frame: Frame) -> None:
        inches = _inches_wide(ax, frame)
        for axis, length in ((ax.xaxis, inches), (ax.yaxis, inches * frame.shape)):
            low, high = sorted(axis.get_view_interval())
            clear = _CORNER_INCHES / length * (high - low)
            ticks = MaxNLocator(max(3, int(length) + 1), steps=[1, 2, 5, 10]).tick_values(low, high)
            axis.set_major_locator(FixedLocator([tick for tick in ticks if low + clear <= tick <= high - clear]))
            axis.set_major_formatter("{x:.10g}")

    def _put_below(self, ax: Axes, box: OffsetBox, side: str) -> None:
        assert ax.figure
        drop = FOOT_INCHES / 2 + (LABEL_INCHES if self.graticule else 0.03)
        below = ax.transAxes + ScaledTranslation(0, -drop, ax.figure.dpi_scale_trans)
        corner = (0, 0) if side == "left" else (1, 0)
        anchored = AnchoredOffsetbox(
            f"center {side}", child=box, pad=0, borderpad=0, frameon=False, bbox_to_anchor=corner, bbox_transform=below
        )
        anchored.set_clip_on(False)
        self._drawn.append(ax.add_artist(anchored))


def _inches_wide(ax: Axes, frame: Frame) -> float:
    assert ax.figure
    room = ax.get_position(original=True).transformed(ax.figure.transSubfigure)
    return float(min(room.width, room.height / frame.shape) / ax.figure.dpi)
