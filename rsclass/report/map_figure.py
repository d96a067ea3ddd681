"""Maps, with any scene and boundaries, as a figure to print. Importing this imports matplotlib."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

from matplotlib.axes import Axes

from rsclass.base.errors import announce, counted, require
from rsclass.base.frozen import frozen
from rsclass.base.grid import Grid
from rsclass.maps import ClassMap
from rsclass.maps.drawing import draw_maps
from rsclass.plots import overlays
from rsclass.plots.fonts import drawable, keep_as_text
from rsclass.plots.furniture import Furniture
from rsclass.plots.maps import Panel, draw_on, map_page
from rsclass.report.figure import Plot
from rsclass.report.preview import Preview
from rsclass.rois.boundaries import Boundaries
from rsclass.scenes.scene import Scene

_MOST_PIXELS = 4000
"""The longest side of a map's thumbnail, however large the page."""
_PIXELS_AN_INCH = 300


def _scene_panel(scene: Scene, grid: Grid, side: int) -> Panel:
    """The part of a scene of three layers that a map covers. In the map's CRS, it is framed as the map is."""
    if not (scene.grid.georeferenced and grid.georeferenced):
        return Preview(scene, scene.grid.step_for(side)).panel()
    window = scene.grid.reach(grid)
    require(
        not window.is_empty,
        f"{scene.name} does not overlap the map: it covers {scene.grid.extent}, and the map {grid.extent}.",
    )
    part = scene.part(window)
    panel = Preview(part, part.grid.step_for(side)).panel()
    return replace(panel, framed_as=grid) if scene.grid.crs == grid.crs else panel


def _add_boundaries(ax: Axes, grid: Grid, boundaries: Boundaries) -> int:
    """Returns the number of names that had no room."""
    placed = boundaries.on(grid)
    overlays.add_shapes(ax, grid, placed.shapes)
    labels = [overlays.Label(name.text, name.col, name.row, above=name.above) for name in placed.names]
    return overlays.add_labels(ax, grid, labels)


@frozen(kw_only=True)
class MapFigure:
    """What is to be drawn. `scene` has three layers, and `inches` is the page's width."""

    maps: Sequence[ClassMap]
    headings: Sequence[str]
    scene: Scene | None
    boundaries: Boundaries | None
    title: str
    areas: bool
    furniture: Furniture
    inches: float

    @property
    def _files(self) -> list[str]:
        return [file for source in (*self.maps, self.scene, self.boundaries) if source for file in source.files]

    def _notices(self) -> Iterator[str]:
        for class_map in self.maps:
            if not class_map.grid.crs and (self.furniture.scale_bar or self.furniture.north_arrow):
                yield f"{class_map.name} has no CRS, so it gets no scale bar, north arrow or graticule."

    def draw(self, ax: Axes | None) -> Plot:
        """On a page of its own, or one map on the given axes."""
        announce(self._notices())
        count = len(self.maps) + bool(self.scene)
        side = int(min(self.inches * _PIXELS_AN_INCH, _MOST_PIXELS) / count**0.5)
        drawing = draw_maps(self.maps, self.headings, side=side, areas=self.areas)
        panels = drawing.panels
        if self.scene:
            panels = [*panels, _scene_panel(self.scene, self.maps[0].grid, side)]
        if ax is None:
            figure, axes, _ = map_page(
                panels,
                drawing.entries,
                self.furniture,
                width=self.inches,
                title=self.title,
                legend_title=drawing.legend_title,
            )
        else:
            draw_on(ax, panels[0], drawing.entries, self.furniture)
            keep_as_text(ax.set_title(drawable(self.title or self.headings[0] or ax.get_title())))
            assert ax.figure
            figure, axes = ax.figure.figure, [ax]
        if self.boundaries:
            grids = [panel.framed_as or panel.grid for panel in panels]
            left_out = max(_add_boundaries(one, grid, self.boundaries) for one, grid in zip(axes, grids))
            if left_out:
                announce([f"There is no room for {counted(left_out, 'name')} of boundaries. Try a larger `width=`."])
        return Plot(figure, axes, self._files)
