"""A finished figure, to write or to draw more on."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from rsclass.base import limits
from rsclass.base.errors import announce, listing, require
from rsclass.base.frozen import frozen
from rsclass.base.sources import PathLike
from rsclass.io.outputs import check_outputs, require_suffix, write_file

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

SUFFIXES = (".pdf", ".svg", ".png")
PRINT_DPI = 300

_LEAST_DPI = 30


@frozen(eq=False)
class Plot:
    """What `plot` returns. It shows itself in a notebook.

    Attributes
    ----------
    figure
        The matplotlib figure.
    axes
        Those of each map, in its own coordinates, and then the scene's; or those of each chart.
    files
        The inputs, which `write` never replaces.

    Examples
    --------
    >>> drawn = rsclass.plot("training_rois/olinda_training_mask.tif")
    >>> dots = drawn.ax.plot(294000, 9116000, "k*")
    >>> drawn.write("marked.svg")
    """

    figure: Figure
    axes: Sequence[Axes]
    files: Sequence[str] = ()

    @property
    def ax(self) -> Axes:
        """The first of `axes`."""
        return self.axes[0]

    def _repr_png_(self) -> bytes:
        from rsclass.plots.figures import as_png

        return as_png(self.figure)

    def write(self, path: PathLike, *, dpi: int = PRINT_DPI, overwrite: bool = False) -> None:
        """Write a PDF or SVG file, in which text stays text, or a PNG file with `dpi` dots to the inch."""
        from rsclass.plots.figures import rendered
        from rsclass.plots.fonts import missing_characters

        suffix = require_suffix(path, SUFFIXES, "a figure")
        check_outputs([path], overwrite, self.files)
        require(dpi >= _LEAST_DPI, f"`dpi=` must be {_LEAST_DPI} or more.")
        width, height = self.figure.get_size_inches() * dpi
        require(
            suffix != ".png" or width * height <= limits.FIGURE_PIXELS,
            f"The figure would have {width:,.0f} × {height:,.0f} pixels, more than the limit of "
            f"{limits.FIGURE_PIXELS:,} in all. Lower `dpi=` or `width=`.",
        )
        if suffix != ".svg" and (missing := missing_characters(self.figure)):
            announce([f"No installed font has {listing(missing)}. Install one that does, or write an SVG file."])
        write_file(path, rendered(self.figure, suffix.removeprefix("."), dpi), overwrite, self.files)
