"""Figures fit to print: maps, signatures and scatter plots."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack, cast

from rsclass.base import limits
from rsclass.base.errors import InputError, announce, listing, require
from rsclass.base.signatures import takes_options_of
from rsclass.base.sources import (
    ClassChoice,
    ColumnNames,
    MapSource,
    PathLike,
    RoiSources,
    SceneSource,
    ShapeSource,
    as_list,
)
from rsclass.io.arrays import is_xarray
from rsclass.io.outputs import check_outputs, require_suffix
from rsclass.jobs.read_samples import read_samples
from rsclass.maps import ClassMap, open_map
from rsclass.maps.clipped import cropped_to
from rsclass.maps.opening import MapOptions
from rsclass.report.figure import PRINT_DPI, SUFFIXES, Plot
from rsclass.rois.boundaries import Boundaries
from rsclass.rois.options import RoiOptions
from rsclass.samples.samples import Samples
from rsclass.scenes.false_color import composite
from rsclass.scenes.opening import SceneOptions, open_scene
from rsclass.scenes.scene import Scene
from rsclass.tiling.runner import RunOptions

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_CM_AN_INCH = 2.54
_LEAST_CM = 6
_MOST_CM = 120
_FOR_MAPS_TOO = {*MapOptions.__annotations__, "clip", "roi_crs"}


def _refuse(reason: str, **options: object) -> None:
    """Refuse the first of these options that was given."""
    for name, value in options.items():
        require(value is None or value is False, f"`{name}=` {reason}")


def _listed(source: Any) -> list[MapSource]:
    require(not isinstance(source, Scene), "To draw a scene, add `signatures=True` or `scatter=`, or use `preview()`.")
    sources = as_list(source)
    require(
        0 < len(sources) <= limits.FIGURE_MAPS,
        f"A figure takes from 1 to {limits.FIGURE_MAPS} maps, not {len(sources):,}.",
    )
    return sources


def _default_headings(sources: Sequence[MapSource], maps: Sequence[ClassMap]) -> list[str]:
    """The maps' names without suffixes; or their paths, or else their numbers, if that is what tells them apart."""
    stems = [Path(class_map.name).stem for class_map in maps]
    paths = [os.fspath(source) if isinstance(source, str | os.PathLike) else "" for source in sources]
    for names in (stems, paths):
        if all(names) and len(set(names)) == len(names):
            return names
    return [f"Map {number}" for number in range(1, len(maps) + 1)]


def _headings(given: str | Sequence[str], count: int) -> list[str]:
    headings = [given] if isinstance(given, str) else [str(heading) for heading in given]
    require(len(headings) == count, f"Give one `heading=` for each map: {count}, not {len(headings)}.")
    return headings


@takes_options_of(open_scene)
def plot(
    source: MapSource | Sequence[MapSource] | Mapping[str, MapSource] | SceneSource | Samples,
    output: PathLike | None = None,
    *,
    title: str = "",
    heading: str | Sequence[str] | None = None,
    areas: bool = False,
    scene: SceneSource | None = None,
    rgb: str | Sequence[str | int] | None = None,
    boundaries: ShapeSource | None = None,
    boundary_field: str | None = None,
    graticule: bool = True,
    scale_bar: bool = True,
    north_arrow: bool = True,
    ax: Axes | None = None,
    signatures: bool = False,
    scatter: str | Sequence[str | int] | None = None,
    rois: RoiSources | Samples | None = None,
    class_field: str | None = None,
    coordinates: ColumnNames | None = None,
    exclude_class: ClassChoice | None = None,
    roi_nodata: float | str | None = None,
    encoding: str | None = None,
    max_roi_pixels: int | str | None = None,
    width: float = 17,
    dpi: int = PRINT_DPI,
    overwrite: bool = False,
    **reading: Unpack[SceneOptions],
) -> Plot:
    """Draw maps with a legend, scale bar, north arrow and graticule; or a scene's signatures or scatter plot.

    Each map's axes are in its own coordinates, so shapes in its CRS can be drawn over it.

    Parameters
    ----------
    source
        A map, a list of maps, or a dictionary of maps by heading. Their classes are matched by name. With
        `signatures` or `scatter`, it is a scene or `Samples`.
    output
        A .pdf, .svg or .png file to write at once. The result can be written later too.
    title
        The text above the figure.
    heading
        The text above each map. By default, several maps have their files' names.
    areas
        Give each class's area in the legend.
    scene
        A scene to show beside the maps. The options of `open_scene` are for it, but `nodata` is for the maps,
        and `clip` for both.
    rgb
        Its bands that are shown as red, green and blue, as in `preview`.
    boundaries
        A vector file or GeoDataFrame, in any CRS, whose shapes are outlined.
    boundary_field
        The field that labels them.
    graticule, scale_bar, north_arrow
        Whether to draw each of these.
    ax
        matplotlib axes to draw one map on, in place of a new figure.
    signatures
        Draw each class's mean and standard deviation in each band and added layer.
    scatter
        Two bands or added layers to plot against each other, as in "red,nir".
    rois
        The classes of those charts. Without them, a scatter plot shows pixels from all over the scene.
    class_field, coordinates, exclude_class, roi_nodata, encoding, max_roi_pixels
        How the ROIs are read, as in `read_samples`.
    width
        The figure's width in centimetres. Its height follows from what it shows.
    dpi
        The dots to an inch of a PNG `output`.
    overwrite
        Replace an `output` that exists. An input is never replaced.
    **reading
        The options of `open_scene`.

    Returns
    -------
    Plot
        With `.write(path)`, and matplotlib's `.figure` and `.ax`.

    Examples
    --------
    >>> drawn = rsclass.plot("training_rois/olinda_training_mask.tif", "mask.pdf", title="Olinda", areas=True)
    >>> [round(x) for x in drawn.ax.get_xlim()]
    [288776, 298723]
    >>> rois = "training_rois/olinda_training.geojson"
    >>> rsclass.plot("scenes/olinda.tif", rois=rois, scatter="red,nir").write("scatter.svg")
    """
    require(_LEAST_CM <= width <= _MOST_CM, f"`width=` takes from {_LEAST_CM} to {_MOST_CM} centimetres.")
    inches = width / _CM_AN_INCH
    title = str(title or "")
    if output is not None:
        require_suffix(output, SUFFIXES, "a figure")
        check_outputs([output], overwrite)
    if rois is None:
        RoiOptions(
            class_field=class_field,
            coordinates=coordinates,
            exclude_class=exclude_class,
            roi_nodata=roi_nodata,
            max_roi_pixels=max_roi_pixels,
        ).refuse_without_files("there is no `rois=`")

    if signatures or scatter is not None:
        from rsclass.report.chart_figure import chart_figure

        reason = "is for maps, and does not go with `signatures=True` or `scatter=`."
        _refuse(reason, heading=heading, areas=areas, scene=scene, rgb=rgb, ax=ax)
        _refuse(reason, boundaries=boundaries, boundary_field=boundary_field)
        require(graticule and scale_bar and north_arrow, "A chart has no graticule, scale bar or arrow to leave out.")
        if isinstance(source, Samples):
            _refuse("is not needed, as these samples have their classes.", rois=rois)
            source, rois = source.scene, source
        opened = open_scene(source, **reading)  # type: ignore[arg-type]
        samples = None
        if rois is not None:
            samples = read_samples(
                opened,
                rois,
                class_field=class_field,
                coordinates=coordinates,
                exclude_class=exclude_class,
                roi_nodata=roi_nodata,
                encoding=encoding,
                max_roi_pixels=max_roi_pixels,
                roi_crs=reading.get("roi_crs"),
            )
        drawn = chart_figure(opened, samples, signatures=signatures, scatter=scatter, title=title, inches=inches)
    else:
        from rsclass.plots.furniture import Furniture
        from rsclass.report.map_figure import MapFigure

        require(
            rois is None and not isinstance(source, Samples),
            "To draw the pixels of ROIs, add `signatures=True` or `scatter=`. To outline shapes, use `boundaries=`.",
        )
        if boundaries is None:
            _refuse("labels shapes, but there is no `boundaries=`.", boundary_field=boundary_field)
        if scene is None:
            of_scene = {name: value for name, value in reading.items() if name not in _FOR_MAPS_TOO}
            _refuse("says how a scene is read, but there is no `scene=`.", rgb=rgb, **of_scene)
        if isinstance(source, Mapping) and not is_xarray(source):
            _refuse("is not needed, as the dictionary's keys are the headings.", heading=heading)
            heading, source = list(map(str, source)), list(source.values())
        sources = _listed(source)
        is_alone = len(sources) == 1 and scene is None
        require(ax is None or is_alone, "Given axes take one map, and no scene. Leave them out to draw several.")
        maps = _open_maps(sources, encoding, reading)
        reading["nodata"] = None  # which was for the maps
        if heading is None:
            heading = ["" if is_alone else "Map"] if len(maps) == 1 else _default_headings(sources, maps)
        drawn = MapFigure(
            maps=maps,
            headings=_headings(heading, len(maps)),
            scene=None if scene is None else composite(open_scene(scene, **reading), rgb),
            boundaries=(
                None if boundaries is None else Boundaries(boundaries, boundary_field, encoding, reading.get("roi_crs"))
            ),
            title=title,
            areas=areas,
            furniture=Furniture(graticule=graticule, scale_bar=scale_bar, north_arrow=north_arrow),
            inches=inches,
        ).draw(ax)
    if output is not None:
        drawn.write(output, dpi=dpi, overwrite=overwrite)
    return drawn


def _open_maps(sources: Sequence[MapSource], encoding: str | None, reading: SceneOptions) -> list[ClassMap]:
    running = cast(RunOptions, {name: reading.get(name) for name in RunOptions.__annotations__})
    try:
        maps = [open_map(source, nodata=reading.get("nodata"), encoding=encoding, **running) for source in sources]
    except InputError as error:
        if "a map or mask has one" not in str(error):
            raise
        raise InputError(f"{error} For a scene, add `signatures=True` or `scatter=`, or use `preview()`.") from error
    if len({class_map.legend.named for class_map in maps}) > 1:
        unnamed = listing(class_map.name for class_map in maps if not class_map.legend.named)
        announce([f"{unnamed} has no class names, so it shares no colour with the others. Name them with `recode()`."])
    return [cropped_to(class_map, reading.get("clip"), reading.get("roi_crs")) for class_map in maps]
