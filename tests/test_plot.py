"""Figures are checked by their geometry and their text."""

import io
import re
from dataclasses import replace
from itertools import combinations
from pathlib import Path
from xml.etree import ElementTree

import geopandas
import numpy as np
import pyproj
import pytest
from affine import Affine
from helpers import CRS, MASK, OLINDA, TRAINING, TRANSFORM, box, read, write_raster, write_shapes
from matplotlib.text import Text
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

import rsclass
from rsclass.base.colors import rgb
from rsclass.maps.drawing import draw_maps
from rsclass.plots import figures, report_maps

GEOD = pyproj.Geod(ellps="WGS84")
GRIDS = {
    "utm": ("EPSG:32633", Affine(30, 0, 800_000, 0, -30, 7_800_000)),
    "rotated": (CRS, TRANSFORM @ Affine.rotation(35)),
    "south up": (CRS, TRANSFORM @ Affine.scale(1, -1)),
    "degrees": ("EPSG:4326", Affine(0.001, 0, 20, 0, -0.001, 62)),
    "across 180": ("EPSG:4326", Affine(0.01, 0, 179.7, 0, -0.01, -17)),
    "mercator": ("EPSG:3857", Affine(100, 0, 1e6, 0, -100, 9e6)),
    "feet": ("EPSG:2263", Affine(100, 0, 1e6, 0, -100, 2e5)),
    "polar": ("EPSG:3031", Affine(500, 0, 1.5e6, 0, -500, -9e5)),
}
AWKWARD = ["$x_1$ <b>&amp;", "_hidden", r"\alpha 50%", "Forêt Лес"]


def striped(names, path="map.tif", shape=(40, 80), colors=None, **profile):
    """Upright stripes of classes 1, 2 and so on."""
    height, width = shape
    codes = np.tile(np.arange(width) * len(names) // width + 1, (height, 1)).astype("uint8")
    plain = rsclass.open_map(write_raster(path, codes, **profile))
    classes = map(rsclass.LandClass, range(1, len(names) + 1), names, colors or [""] * len(names))
    return plain.with_provenance(replace(plain.provenance, legend=rsclass.Legend.of(classes)))


def on_paper(drawn):
    """The figure's pixels, which also settles where everything lies."""
    return np.array(Image.open(io.BytesIO(figures.as_png(drawn.figure))))[..., :3]


def color_at(drawn, ax, x, y):
    pixels = on_paper(drawn)
    across, up = ax.transData.transform((x, y))
    return tuple(pixels[int(len(pixels) - up), int(across)])


def parts(drawn, gid):
    return drawn.figure.findobj(lambda artist: artist.get_gid() == gid)


def texts(artist):
    return [text.get_text() for text in artist.findobj(Text) if text.get_text()]


def legend_of(drawn):
    (legend,) = drawn.figure.legends
    return [text.get_text() for text in legend.get_texts()]


def lonlat(ax, crs, dots):
    return pyproj.Transformer.from_crs(crs, 4326, always_xy=True).transform(*ax.transData.inverted().transform(dots))


def degrees(label):
    found = re.fullmatch(r"(\d+)°(?:(\d\d)′)?(?:([\d.]+)″)?([NSEW]?)", label)
    angle = sum(float(part or 0) / 60**power for power, part in enumerate(found.groups()[:3]))
    return -angle if found[4] in ("S", "W") else angle


def assert_true_scale(drawn, crs):
    on_paper(drawn)
    (bar,) = parts(drawn, "scale-bar")
    dots = sum(piece.get_window_extent().width for piece in bar.get_children())
    (label,) = (found for text in texts(drawn.ax) if (found := re.match(r"([\d,.]+) (k?)m", text)))
    metres = float(label[1].replace(",", "")) * (1000 if label[2] else 1)
    centre = drawn.ax.bbox.get_points().mean(axis=0)
    for half in np.eye(2) * dots / 2:
        *_, on_the_ground = GEOD.inv(*lonlat(drawn.ax, crs, centre - half), *lonlat(drawn.ax, crs, centre + half))
        assert on_the_ground == pytest.approx(metres, rel=0.007)


@pytest.mark.parametrize("name", GRIDS)
def test_scale_north_graticule_and_classes_are_true(name):
    crs, transform = GRIDS[name]
    class_map = striped(["forest", "water"], crs=crs, transform=transform)
    drawn = rsclass.plot(class_map)
    ax = drawn.ax
    assert_true_scale(drawn, crs)

    (arrow,) = parts(drawn, "north-arrow")
    tip, tail, *_ = arrow.get_children()[0].get_xy()
    centre = ax.bbox.get_points().mean(axis=0)
    azimuth, *_ = GEOD.inv(*lonlat(ax, crs, centre), *lonlat(ax, crs, centre + (tip - tail) / 10))
    assert azimuth == pytest.approx(0, abs=0.1)

    left, bottom = ax.get_xlim()[0], ax.get_ylim()[0]
    ticks = [(label, (x, bottom)) for x, label in zip(ax.get_xticks(), ax.get_xticklabels())]
    ticks += [(label, (left, y)) for y, label in zip(ax.get_yticks(), ax.get_yticklabels())]
    assert len(ticks) >= 4
    for label, place in ticks:
        lon, lat = lonlat(ax, crs, ax.transData.transform(place))
        angle = lat if label.get_text()[-1] in "NS" else lon
        assert (angle - degrees(label.get_text()) + 180) % 360 == pytest.approx(180, abs=1e-4)

    for col, color in zip((17.3, 61.7), class_map.legend.colors):
        assert color_at(drawn, ax, *(transform @ (col, 13.3))) == rgb(color)


def test_the_scale_bar_follows_a_zoom():
    drawn = rsclass.plot(striped(["a", "b"]))
    drawn.ax.set(xlim=(500_000, 500_300), ylim=(4_999_700, 5_000_000))
    assert_true_scale(drawn, CRS)
    assert "100 m" in texts(drawn.ax)


def test_a_scale_that_varies_says_so_and_a_pole_has_no_north():
    wide = rsclass.plot(striped(["a"], crs="EPSG:3857", transform=Affine(5e4, 0, 0, 0, -5e4, 9e6)))
    assert any(text.endswith("km at the centre") for text in texts(wide.ax))
    polar = rsclass.plot(striped(["a"], "pole.tif", crs="EPSG:3031", transform=Affine(1e4, 0, -3e5, 0, -1e4, 1e5)))
    assert parts(polar, "scale-bar") and not parts(polar, "north-arrow")


def test_a_map_without_a_crs(caplog):
    class_map = striped(["a", "b"], crs=None, transform=None)
    drawn = rsclass.plot(class_map, areas=True)
    assert drawn.ax.get_ylim() == (40, 0)
    assert not parts(drawn, "scale-bar") + parts(drawn, "north-arrow") + parts(drawn, "graticule")
    assert legend_of(drawn) == ["a: 1,600 pixels", "b: 1,600 pixels"]
    assert "no scale bar" in caplog.text


@pytest.mark.parametrize("own_axes", [False, True])
def test_a_geopandas_overlay_lands(own_axes):
    class_map = striped(["forest", "water"])
    if own_axes:
        ax = class_map.plot(figures.new_figure(5, 4).subplots())
        drawn = rsclass.Plot(ax.figure, [ax])
    else:
        drawn = rsclass.plot(class_map, graticule=False)
    geopandas.GeoSeries([box(30, 0, 10, 40)], crs=CRS).plot(ax=drawn.ax, color="#ff00ff")
    seen = [color_at(drawn, drawn.ax, *(TRANSFORM @ (col, 13.3))) for col in (29, 31, 39, 41)]
    forest, water = map(rgb, class_map.legend.colors)
    assert seen == [forest, (255, 0, 255), (255, 0, 255), water]


def test_boundaries_in_another_crs_are_outlined_and_named():
    shapes = [box(2, 2, 30, 30), box(50, 10, 90, 20), box(500, 0, 5, 5)]
    zones = geopandas.GeoDataFrame({"name": ["$west$", "east", "far"]}, geometry=shapes, crs=CRS).to_crs(4326)
    ax = rsclass.plot(striped(["a"]), boundaries=zones, boundary_field="name").ax
    lines = ax.collections[-1]
    first = (lines.get_transform() - ax.transData).transform(lines.get_segments()[0])
    assert_allclose([*first.min(axis=0), *first.max(axis=0)], shapes[0].bounds, atol=0.01)
    places = {text.get_text(): text.xy for text in ax.texts}
    assert places.keys() == {"$west$", "east"}
    assert_allclose(places["east"], TRANSFORM @ (65, 20), atol=0.01)


def test_names_stay_text_in_every_format(cli):
    striped(AWKWARD).write("named.tif")
    zones = write_shapes("zones.gpkg", [box(2, 2, 30, 30)], name=["$\\bad{$"])
    title = "<script>$5 & $6</script>"
    for suffix in ("svg", "pdf", "png"):
        labelled = ["--boundaries", zones, "--boundary-field", "name"]
        cli("plot", "named.tif", "-o", f"f.{suffix}", "--title", title, "--heading", "$_$", *labelled)
    written = {element.text for element in ElementTree.parse("f.svg").iterfind(".//{*}text")}
    assert {*AWKWARD, title, "$_$", "$\\bad{$"} <= written
    pdf = Path("f.pdf").read_bytes()
    assert b"/ToUnicode" in pdf and b"/FontFile2" in pdf and b"/Type3" not in pdf
    assert Image.open("f.png").width == pytest.approx(17 / 2.54 * 300, abs=1)


@pytest.mark.parametrize(
    ("count", "name", "shape"),
    [
        (2, "c", (80, 80)),
        (40, "Cluster", (80, 80)),
        (40, "Broad-leaved evergreen forest on seasonally flooded alluvial plains", (60, 80)),
        (5, "c", (20, 600)),
        (5, "c", (600, 40)),
    ],
)
def test_everything_is_on_the_page_and_nothing_overlaps(count, name, shape):
    names = [f"{name} {number}" for number in range(count)]
    drawn = rsclass.plot(striped(names, shape=shape), title="A long title " * 12)
    on_paper(drawn)
    figure = drawn.figure
    assert [label.replace("\n", " ") for label in legend_of(drawn)] == names
    whole = (drawn.ax, *figure.legends, *figure.texts, *drawn.ax.artists)
    boxes = [part.get_window_extent() for part in whole]
    assert all(figure.bbox.contains(*corner) for one in boxes for corner in one.get_points())
    assert not any(first.overlaps(second) for first, second in combinations(boxes, 2))
    assert max(drawn.ax.bbox.size) > 0.6 * figure.bbox.width


def test_several_maps_share_a_legend_by_name():
    first = striped(["Forest", "crops"], "a.tif", colors=["#008000", "#ffff00"])
    second = striped(
        ["town", "forest ", "forest", "lake"], "b.tif", colors=["#008000", "#111111", "#222222", "#0000ff"]
    )
    drawn = rsclass.plot({"1990": first, "2020": second}, areas=True)
    assert legend_of(drawn) == ["Forest: 144 / 144 ha", "crops: 144 / 0 ha", "town: 0 / 72 ha", "lake: 0 / 72 ha"]
    assert [ax.get_title() for ax in drawn.axes] == ["1990", "2020"]
    town, forest, other_forest, lake = map(tuple, drawn.axes[1].images[0].get_array()[0, ::20, :3])
    assert (forest, other_forest, lake) == ((0, 128, 0), (0, 128, 0), (0, 0, 255))
    assert town not in (forest, lake, (255, 255, 0))
    assert len(parts(drawn, "scale-bar")) == 1
    elsewhere = striped(["forest"], "c.tif", transform=TRANSFORM @ Affine.scale(10))
    assert len(parts(rsclass.plot([first, elsewhere]), "scale-bar")) == 2


def test_the_scene_is_framed_as_the_map_and_its_gaps_are_not_white(stripes):
    values, _ = stripes
    values[:, 10:30, 10:30] = 0
    scene = write_raster("scene.tif", values, nodata=0)
    part = striped(["a"], shape=(30, 40), transform=TRANSFORM @ Affine.translation(5, 5))
    drawn = rsclass.plot(part, scene=scene)
    map_ax, scene_ax = drawn.axes
    assert scene_ax.axis() == map_ax.axis()
    assert max(color_at(drawn, scene_ax, *(TRANSFORM @ (20, 20)))) < 160
    assert legend_of(drawn) == ["a", "No data or masked"]


def test_a_large_map_is_thinned_but_its_areas_are_not():
    drawn = rsclass.plot(striped(["a", "b"], shape=(100, 9000)), areas=True)
    assert max(drawn.ax.images[0].get_array().shape) <= 2008
    assert legend_of(drawn) == ["a: 40,500 ha", "b: 40,500 ha"]


def test_signatures_and_scatter_show_the_samples(samples):
    drawn = rsclass.plot(OLINDA, rois=TRAINING, add=["ndvi"], signatures=True, scatter="red,ndvi")
    signatures, scatter = drawn.axes
    for line, id in zip(signatures.lines, samples.legend.ids, strict=True):
        assert_allclose(line.get_ydata(), samples.X[samples.y == id].mean(axis=0), rtol=1e-6)
    red, nir = samples.X[samples.y == 5][:, 2:4].T.astype(float)
    assert_allclose(scatter.collections[-1].get_offsets(), np.column_stack([red, (nir - red) / (nir + red)]), atol=1e-6)
    assert (scatter.get_xlabel(), scatter.get_ylabel()) == ("Band 3 (red)", "ndvi")
    assert legend_of(drawn) == samples.legend.names
    assert rsclass.plot(samples, scatter=[7, 1]).ax.get_xlabel() == "Band 7 (swir2)"
    assert len(rsclass.plot(OLINDA, scatter="red,nir").ax.collections[0].get_offsets()) > 10_000


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ([MASK, "--rois", TRAINING], "add --signatures or --scatter"),
        ([OLINDA], "--signatures or --scatter"),
        ([OLINDA, "--signatures"], "Give --rois"),
        ([OLINDA, "--scatter", "red"], "two bands"),
        ([OLINDA, "--scatter", "red,nir", "--areas"], "--areas is for maps"),
        ([MASK, "--rgb", "321"], "there is no --scene"),
        ([MASK, "--window", "0,0,9,9"], "there is no --scene"),
        ([MASK, "--boundary-field", "name"], "there is no --boundaries"),
        ([MASK, "--boundaries", TRAINING, "--boundary-field", "nom"], "has no field 'nom'"),
        ([MASK, "--boundaries", MASK], "not a raster"),
        ([MASK, MASK, "--heading", "one"], "for each map"),
        ([MASK, "--width", "nan"], "from 6 to 120"),
        ([MASK, "--dpi", 9000], "Lower --dpi"),
        ([MASK] * 37, "from 1 to 36"),
    ],
)
def test_refusals(cli, words, message):
    assert message in cli.fails("plot", *words, "-o", "f.png")


def test_things_that_lie_elsewhere_are_refused(cli):
    striped(["a"])
    assert "does not overlap" in cli.fails("plot", "map.tif", "--scene", OLINDA, "-o", "f.pdf")
    assert "Nothing in" in cli.fails("plot", "map.tif", "--boundaries", TRAINING, "-o", "f.pdf")


@pytest.mark.parametrize("rois", [None, TRAINING])
def test_forty_clusters_have_distinct_colours_that_are_not_white(rois):
    clusters = rsclass.cluster(OLINDA, rsclass.KMeans(n_clusters=40, n_init=1), sample=3000, rois=rois)
    colors = np.array([rgb(color) for color in [*clusters.legend.colors, "#ffffff"]])
    assert min(np.linalg.norm(first - second) for first, second in combinations(colors, 2)) > (20 if rois else 40)


def test_clusters_take_their_class_colour_beside_other_methods(olinda_map):
    clusters = rsclass.cluster(OLINDA, rsclass.KMeans(n_clusters=25, n_init=1), sample=3000, rois=TRAINING)
    drawing = draw_maps([clusters, olinda_map], ["kmeans", "maxlik"], side=400, as_assessed=True)
    color_of = {entry.id: entry.color for entry in olinda_map.legend} | {None: "#000000"}
    expected = np.array([rgb(color_of[entry.parent]) for entry in clusters.legend])
    assert_array_equal(drawing.panels[0].colors[..., :3], expected[clusters.to_numpy() - 1])


@pytest.fixture
def report_figures(monkeypatch):
    """The figures of the maps that reports draw during a test."""
    drawn = []
    monkeypatch.setattr(report_maps, "as_png", lambda figure: drawn.append(figure) or b"")
    return drawn


def test_check_numbers_rois_as_its_findings_do(report_figures):
    rois = geopandas.read_file(TRAINING)[["class", "geometry"]].to_crs(31985)
    rois.loc[17, "class"] = "water"
    report = rsclass.check(OLINDA, rois)
    report.to_html()
    numbers = {text.get_text(): text for text in report_figures[0].axes[0].texts}
    flagged = {f"polygon {number}" for number, text in numbers.items() if text.get_fontweight() == "bold"}
    assert "polygon 18" in flagged
    assert flagged == {finding["roi"] for finding in report["findings"] if finding["roi"]}
    for number, text in numbers.items():
        assert rois.geometry[int(number) - 1].distance(geopandas.points_from_xy(*zip(text.xy))[0]) < 30


def test_every_error_is_placed_however_large_the_tiles(report_figures):
    reference = striped(["a", "b"], shape=(360, 360))
    codes = reference.to_numpy()
    codes[100, 7] = codes[301, 50] = 2
    assessment = rsclass.assess(write_raster("wrong.tif", codes), "map.tif")
    assessment.to_html()
    assert_allclose(report_figures[-1].axes[0].collections[-1].get_offsets(), [(7, 100), (50, 301)], atol=1.6)


def test_a_preview_of_a_map_has_its_colours(cli):
    class_map = striped(["a", "b"], colors=["#ff0000", "#204060"])
    class_map.write("named.tif")
    cli("preview", "named.tif", "-o", "p.png")
    cli("preview", "named.tif", "-o", "p.tif", "--window", "30,0,20,5")
    assert np.array(Image.open("p.png"))[0, ::40].tolist() == [[255, 0, 0, 255], [32, 64, 96, 255]]
    assert read("p.tif")[:, 0, ::10].T.tolist() == [[255, 1, 1], [32, 64, 96]]
    assert_array_equal(rsclass.preview(class_map).to_numpy(), Image.open("p.png"))
    with pytest.raises(rsclass.OutputError, match="one of the inputs"):
        rsclass.preview(rsclass.open_map("named.tif")).write("named.tif", overwrite=True)
    assert "taken as classes" in cli("preview", "map.tif", "-o", "bare.png").stderr
    assert np.ptp(rsclass.preview("map.tif", rgb="1,1,1").to_numpy()[..., :3], axis=-1).max() == 0


@pytest.mark.parametrize(("title", "lines"), [(2020, ["2020"]), ("one\ntwo\x07\udcff", ["one", "two \ufffd"])])
def test_odd_titles(title, lines):
    rsclass.plot(MASK, "f.svg", title=title)
    assert set(lines) <= {element.text for element in ElementTree.parse("f.svg").iterfind(".//{*}text")}
