"""The studio's drawings and files. GDAL, plain JSON and `read_samples` say what was saved."""

import contextlib
import csv
import json
import os
import random
import shutil
import sqlite3
import subprocess
import sys
import tempfile
import threading
from functools import partial
from pathlib import Path

import envi_files
import geopandas
import numpy as np
import pyogrio
import pytest
import shapely
from affine import Affine
from helpers import CRS, NAMES, TRANSFORM, box, planted, point, stripe_boxes, stripe_rois, write_raster, write_shapes
from rasterio.features import rasterize
from test_real import scene_for

import rsclass
from rsclass.base import limits
from rsclass.base.errors import InputError, OutputError
from rsclass.base.grid import Grid
from rsclass.editing.drawing import Drawing
from rsclass.editing.points_file import CANNOT_TELL, PointsFile
from rsclass.editing.roi_file import ChangedOutsideError, RoiFile
from rsclass.rois.options import RoiOptions

both_formats = pytest.mark.parametrize("name", ["rois.gpkg", "rois.geojson"])
all_point_formats = pytest.mark.parametrize("name", ["points.gpkg", "points.geojson", "points.csv"])
posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX limits and signals")
SQUARE = shapely.box(2, 16, 8, 22)
SIX = np.repeat(NAMES, 2).tolist()


@pytest.fixture
def scene():
    return rsclass.open_scene(write_raster("scene.tif", planted()[0]))


def opened(scene, given, **options):
    return RoiFile.open(given and str(given), Path("default.gpkg"), scene.grid, scene.runner, RoiOptions(**options))


def three_classes():
    drawing = Drawing()
    for k, name in enumerate(["water", "=1+1 <b>'é\"", "林地"]):
        drawing = drawing.with_class(name)
        drawing = drawing.with_roi(
            k + 1, shapely.Polygon([(20 * k + 2.2, 3.1), (20 * k + 15.3, 5.2), (20 * k + 7, 14)])
        )
    return drawing


def with_square(drawing, name="new"):
    drawing = drawing.with_class(name)
    return drawing.with_roi(drawing.classes[-1].id, SQUARE)


def read_back(scene, file):
    return rsclass.read_samples(scene, file.source, **file.reading)


def as_picture(samples, scene):
    picture = np.zeros(scene.grid.shape, int)
    picture[samples.rows, samples.cols] = samples.y + 1
    return picture


def assert_saved(scene, file, drawing):
    """`classify` finds the drawing in the file, and so does a new start."""
    samples = read_back(scene, file)
    used = {roi.class_id for roi in drawing.rois}
    assert list(samples.legend) == [entry for entry in drawing.legend if entry.id in used]
    burned = rasterize([(roi.shape, roi.class_id + 1) for roi in drawing.rois], scene.grid.shape, dtype="int32")
    assert np.array_equal(as_picture(samples, scene), burned)
    resumed = opened(scene, file.source).drawing
    assert resumed.classes == drawing.classes
    assert [roi.class_id for roi in resumed.rois] == [roi.class_id for roi in drawing.rois]


def saved(scene, file, drawing):
    file.save(drawing, {})
    assert_saved(scene, file, drawing)
    return drawing


def sql(path, query):
    with contextlib.closing(sqlite3.connect(path)) as database, database:
        for name in ("ST_IsEmpty", "ST_MinX", "ST_MaxX", "ST_MinY", "ST_MaxY"):  # only their names are needed
            database.create_function(name, 1, lambda blob: 0)
        return database.execute(query).fetchall()


def folder_content():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


# Drawings


def test_edits_leave_the_earlier_drawing_alone():
    first = three_classes()
    merged = first.with_classes_merged(2, 1).with_roi_changed(3, shape=SQUARE).with_class_changed(3, color="#ABCDEF")
    assert [(roi.key, roi.class_id) for roi in merged.rois] == [(1, 1), (2, 1), (3, 3)]
    assert merged.legend.colors == ["#2b6cb0", "#abcdef"]
    assert [roi.key for roi in merged.without_class(1).with_roi(3, SQUARE).without_rois([3]).rois] == [4]
    assert first == three_classes()


@pytest.mark.parametrize("name", ["", " \n", "x" * 101, " WATER ", "n/a", "null", "None", "1", "0.125", "3.0"])
def test_a_name_that_a_file_would_not_give_back_is_refused(name):
    with pytest.raises(InputError):
        three_classes().with_class(name)
    with pytest.raises(InputError):
        three_classes().with_class_changed(2, name=name)


@pytest.mark.parametrize(
    "edit",
    [
        lambda drawing: drawing.with_class_changed(1, color="red"),
        lambda drawing: drawing.with_class("x", "url(1,2,3)"),
        lambda drawing: drawing.with_classes_merged(1, 1),
        lambda drawing: drawing.with_classes_merged(1, 9),
        lambda drawing: drawing.without_rois([9]),
        lambda drawing: drawing.with_roi(9, SQUARE),
        lambda drawing: drawing.with_roi(1, shapely.Polygon()),
        lambda drawing: drawing.with_roi(1, shapely.Polygon([(0, 0), (1, 1), (2, 2)])),
        lambda drawing: drawing.with_roi(1, shapely.Point(np.inf, 1)),
        lambda drawing: drawing.with_roi(1, shapely.Point(1e12, 1)),
        lambda drawing: drawing.with_roi(1, shapely.box(0, 0, 6000, 6000)),
        lambda drawing: drawing.with_roi(1, shapely.multipoints(np.ones((limits.ROI_VERTICES + 1, 2)))),
    ],
)
def test_bad_edits_are_refused(edit):
    with pytest.raises(InputError):
        edit(three_classes())


def test_a_self_crossing_shape_keeps_both_halves():
    shape = three_classes().with_roi(1, shapely.Polygon([(0, 0), (4, 4), (4, 0), (0, 4)])).rois[-1].shape
    assert shape.is_valid and shape.area == 8


# New files


@both_formats
def test_a_new_file_is_ordinary_and_resumes(scene, name, cli):
    file = opened(scene, name)
    assert not os.path.exists(name) and not file.changed_outside
    drawing = three_classes().with_class("not drawn yet", "#123456")
    settings = {"method": "mixture", "clusters": {"3": 1}}
    file.save(drawing, settings)
    assert_saved(scene, file, drawing)
    assert (file.source, file.class_field, file.roi_crs, file.changed_outside) == (name, None, None, False)
    assert opened(scene, name).settings == settings
    frame = geopandas.read_file(name)
    assert frame["class_name"].tolist() == drawing.legend.names[:3]
    assert len(pyogrio.list_layers(name)) == 1
    cli("classify", "scene.tif", "--rois", name, "-o", "map.tif")
    assert rsclass.open_map("map.tif").legend.colors == drawing.legend.colors[:3]
    cli("assess", write_raster("truth.tif", planted()[1]), "--reference", name)


@both_formats
def test_classes_and_settings_resume_without_any_roi(scene, name):
    drawing = Drawing().with_class("water").with_class("311")
    opened(scene, name).save(drawing, {"k": 5})
    file = opened(scene, name)
    assert (file.drawing.classes, file.settings) == (drawing.classes, {"k": 5})
    drawing = saved(scene, file, file.drawing.with_roi(311, SQUARE))
    file.save(drawing.without_class(311), {})
    assert opened(scene, name).drawing.legend.names == ["water"]


def test_the_default_file_resumes(scene):
    opened(scene, None).save(three_classes(), {})
    assert len(opened(scene, None).drawing.rois) == 3


@both_formats
@pytest.mark.parametrize(
    "profile",
    [
        {"transform": TRANSFORM @ Affine.rotation(30)},
        {"transform": TRANSFORM @ Affine.rotation(30), "crs": None},
        {"transform": Affine(0.001, 0, 179.98, 0, -0.001, -16), "crs": "EPSG:4326"},
        {"transform": Affine(0.1, 0, 3, 0, -0.1, 9), "crs": 'LOCAL_CS["site",UNIT["metre",1]]'},
        {"transform": Affine.identity(), "crs": None},
    ],
)
def test_any_grid_works(name, profile):
    scene = rsclass.open_scene(write_raster("scene.tif", planted()[0], **profile))
    saved(scene, opened(scene, name), three_classes())
    file = opened(scene, name)
    saved(scene, file, file.drawing.with_roi(1, shapely.box(55, -4, 70, 2)).with_roi(2, SQUARE))


@both_formats
def test_outlines_through_pixel_centres_keep_their_pixels(name):
    transform = Affine(28.5, 0, 288776.25, 0, -28.5, 9120760.75) @ Affine.rotation(7)
    scene = rsclass.open_scene(write_raster("scene.tif", planted(shape=(120, 120))[0], transform=transform))
    generator = np.random.default_rng(0)
    drawing = Drawing().with_class("a").with_class("b")
    for cell in range(100):
        corners = generator.integers(1, 22, (5, 2)) / 2 + 12 * np.array(divmod(cell, 10))
        hull = shapely.multipoints(corners).convex_hull
        drawing = drawing.with_roi(cell % 2 + 1, hull if cell % 10 else shapely.LineString(corners))
    file = opened(scene, name)
    file.save(drawing, {})
    shapes, ids = zip(*((roi.shape, roi.class_id) for roi in drawing.rois))
    write_shapes("exact.gpkg", list(shapes), class_id=list(ids))
    exact = rsclass.read_samples(scene, "exact.gpkg", roi_crs="pixel")
    assert np.array_equal(as_picture(read_back(scene, file), scene), as_picture(exact, scene))


@both_formats
@pytest.mark.parametrize("fields", [{"landcover": SIX}, {"code": [1, 1, 2, 2, 5, 5]}])
def test_random_edits_undos_and_restarts(scene, name, fields):
    write_shapes(name, stripe_boxes(), **fields)
    choose = random.Random(name + str(fields)).choice
    places = [shapely.box(col, row, col + 2.7, row + 2.2) for col in range(0, 57, 3) for row in (15, 20, 25)]
    file = opened(scene, name)
    history = [file.drawing]
    for step in range(30):
        drawing = history[-1]
        id, other = choose(drawing.classes).id, choose(drawing.classes).id
        key = choose(drawing.rois).key
        edits = [
            partial(drawing.with_class, choose(["z", "a", "4"]) + "1" * step),
            partial(drawing.with_class_changed, id, name=f"{choose('az')} {step}"),
            partial(drawing.with_class_changed, id, color=f"#0000{step:02}"),
            partial(drawing.with_classes_merged, id, other),
            partial(drawing.with_roi, id, places.pop()),
            partial(drawing.with_roi_changed, key, class_id=id),
            partial(drawing.without_rois, [key]),
            partial(choose, history),
        ]
        with contextlib.suppress(InputError):
            drawing = choose(edits)()
        if drawing.rois:
            history.append(saved(scene, file, drawing))
        if step % 10 == 9:
            file = opened(scene, name)
            history = [file.drawing]


# The user's own files


def project(path="project.gpkg"):
    shapes = [*stripe_boxes(), box(1, 40, 3, 3), box(900, 900, 5, 5)]
    fields = {"landcover": [*SIX, None, "water"], "remark": list("abcdefgh"), "depth": np.arange(8) / 7}
    frame = geopandas.GeoDataFrame(fields | {"fid": np.arange(8) * 3 + 5}, geometry=shapes, crs=CRS).to_crs(3857)
    frame["seen"] = np.datetime64("2020-01-02T03:04:05")
    pyogrio.write_dataframe(frame, path, layer="training", layer_metadata={"by": "me"})
    write_shapes(path, [point(1, 1)], layer="wells", depth=[3])
    sql(path, "CREATE TABLE layer_styles (id INTEGER PRIMARY KEY, styleQML TEXT)")
    sql(path, "INSERT INTO layer_styles VALUES (1, '<qgis/>')")
    return f"{path}:training"


def test_all_else_in_a_geopackage_survives(scene):
    source = project()
    rows = "SELECT fid, geom, landcover, remark, depth, seen FROM training"
    others = ["wells", "layer_styles", "gpkg_spatial_ref_sys", "gpkg_geometry_columns"]
    before = [sql("project.gpkg", f"SELECT * FROM {table}") for table in others]
    rows_before = sql("project.gpkg", rows)
    file = opened(scene, source)
    first = file.drawing
    assert (len(first.rois), file.source, len(file.notes)) == (7, source, 2)
    edited = first.without_rois([8]).with_roi_changed(11, shape=shapely.box(24, 4, 30, 9))
    edited = saved(scene, file, with_square(edited.with_class_changed(3, name="lake"), "alpine"))
    after = {row[0]: row for row in sql("project.gpkg", rows)}
    assert [after[fid] for fid in (5, 14, 23)] == [rows_before[k] for k in (0, 3, 6)]
    assert after[11][2:] == rows_before[2][2:]
    assert after[26] == (*rows_before[7][:2], "lake", *rows_before[7][3:])
    assert (8 not in after, after[27][2]) == (True, "alpine")
    around_new = tuple(geopandas.GeoSeries([box(2, 16, 6, 6)], crs=CRS).to_crs(3857).total_bounds)
    assert pyogrio.read_dataframe("project.gpkg", "training", bbox=around_new)["landcover"].tolist() == ["alpine"]

    saved(scene, file, first)
    assert sql("project.gpkg", rows) == rows_before
    assert [sql("project.gpkg", f"SELECT * FROM {table}") for table in others] == before
    info = pyogrio.read_info("project.gpkg", "training")
    assert (info["features"], info["layer_metadata"]["by"]) == (8, "me")
    assert sql("project.gpkg", "SELECT id FROM rtree_training_geom ORDER BY id") == [row[:1] for row in rows_before]


def test_all_else_in_geojson_survives(scene):
    features = [
        {"type": "Feature", "id": id, "own": [1], "properties": {"class": name, "deep": {"a": [id, None]}}}
        | {"geometry": json.loads(shapely.to_geojson(shapely.force_3d(shape, 7)))}
        for id, name, shape in zip([9, 3, 7, 1, 20, 4], SIX, stripe_boxes())
    ]
    features.append({"type": "Feature", "id": 5, "properties": {"class": "water"}, "geometry": None})
    features.append({"type": "Feature", "id": 6, "properties": None, "geometry": features[0]["geometry"]})
    crs = {"type": "name", "properties": {"name": CRS}}
    document = {"type": "FeatureCollection", "name": "mine", "crs": crs, "features": features, "licence": "CC0"}
    Path("rois.geojson").write_text(json.dumps(document))
    file = opened(scene, "rois.geojson")
    first = file.drawing
    saved(scene, file, first.with_roi(1, SQUARE).without_rois([2]))
    assert [one["id"] for one in json.loads(Path("rois.geojson").read_text())["features"]] == [9, 7, 1, 20, 4, 5, 6, 21]
    saved(scene, file, first)
    after = json.loads(Path("rois.geojson").read_text())
    del after["rsclass_studio"]
    assert after == document


@both_formats
@pytest.mark.parametrize(
    ("fields", "class_field"),
    [
        ({"Klasse": SIX}, None),
        ({"code": [0, 0, 10, 10, 30, 30]}, None),
        ({"lc": [1.0, 1, 2, 2, 3, 3], "year": [1, 2, 1, 2, 1, 2]}, "lc"),
        ({"y2000": SIX[::-1], "y2020": SIX}, "y2020"),
        ({"class": SIX, "label": SIX}, None),
        ({"class": list("abcdef"), "id": [1, 2, 3, 4, 5, 6]}, None),
        ({"class": SIX, "color": ["red", "pale", "red", "red", "dark", "red"]}, None),
        ({"class": SIX, "fill": ["#555555"] * 6}, None),
        ({"CLASS_NAME": SIX, "CLASS_ID": list("001122"), "CLASS_CLRS": np.repeat(envi_files.COLORS, 2).tolist()}, None),
        (
            {"Classname": SIX, "Classvalue": [5, 5, 6, 6, 7, 7]}
            | {c: [1, 1, 2, 2, 3, 3] for c in ("RED", "GREEN", "BLUE")},
            None,
        ),
    ],
)
def test_the_users_own_field_is_written(scene, name, fields, class_field):
    write_shapes(name, stripe_boxes(), **fields)
    file = opened(scene, name, class_field=class_field)
    assert file.drawing.legend.classes == rsclass.read_samples(scene, name, class_field=class_field).legend.classes
    ids = file.drawing.legend.ids
    keys = [roi.key for roi in file.drawing.rois]
    drawing = saved(scene, file, file.drawing.with_roi_changed(keys[0], class_id=ids[1]))
    own = class_field or next(iter(fields))
    frame = geopandas.read_file(name)
    assert frame[own][0] == fields[own][1 if "id" in fields else 2]
    for other in fields.keys() & {"year", "y2000", "label", "id", "color", "fill"}:
        assert frame[other].tolist() == fields[other]
    drawing = saved(scene, file, drawing.with_class_changed(ids[2], name="a first", color="#010203"))
    saved(scene, file, with_square(drawing.without_class(ids[0]), "Added"))


@pytest.mark.parametrize(("field", "kind"), [("landcover", object), ("class_id", int)])
def test_an_empty_layer_from_qgis_keeps_its_field(scene, field, kind):
    frame = geopandas.GeoDataFrame({field: np.empty(0, kind)}, geometry=[], crs=4326)
    pyogrio.write_dataframe(frame, "rois.gpkg", geometry_type="Polygon")
    drawing = saved(scene, opened(scene, "rois.gpkg"), three_classes())
    assert geopandas.read_file("rois.gpkg")[field].tolist() == (
        drawing.legend.ids if kind is int else drawing.legend.names
    )


def test_a_new_layer_joins_the_others(scene):
    project()
    before = sql("project.gpkg", "SELECT * FROM training")
    file = opened(scene, "project.gpkg:trainnig")
    assert "Did you mean 'training'?" in file.notes[0]
    saved(scene, file, three_classes())
    assert sql("project.gpkg", "SELECT * FROM training") == before


@both_formats
def test_a_class_off_the_scene_is_kept_and_shifts_no_id(scene, name):
    write_shapes(name, [*stripe_boxes(), box(900, 900, 5, 5)], landcover=[*SIX, "alpine"])
    file = opened(scene, name)
    file.save(file.drawing, {})
    assert file.exclude_class == ["alpine"]
    assert read_back(scene, file).legend.classes == file.drawing.legend.classes[1:]
    assert geopandas.read_file(name)["landcover"][6] == "alpine"


def test_a_layer_of_points_takes_polygons(scene):
    write_shapes("rois.gpkg", [point(30, 30), point(50, 30)], label=["a", "b"])
    file = opened(scene, "rois.gpkg")
    saved(scene, file, with_square(file.drawing))
    assert pyogrio.read_info("rois.gpkg")["geometry_type"] == "Unknown"
    assert sql("rois.gpkg", "SELECT type FROM pragma_table_info('rois') WHERE name = 'geom'") == [("GEOMETRY",)]
    assert sql("rois.gpkg", "PRAGMA integrity_check") == [("ok",)]
    saved(scene, file, file.drawing.with_class_changed(1, name="z"))


@pytest.mark.parametrize("name", ["(1) a.gpkg", "gpkg_a.gpkg", "we!rd; #1 %20.gpkg", "林.GeoJSON"])
def test_any_name_serves_for_a_new_file(scene, name):
    saved(scene, opened(scene, name), three_classes())


@pytest.mark.filterwarnings("ignore:'crs' was not provided")
@pytest.mark.parametrize("roi_crs", ["EPSG:3857", "pixel", None])
def test_a_file_without_a_crs_keeps_its_coordinates(scene, roi_crs):
    shapes = stripe_boxes(Affine.identity())
    if roi_crs != "pixel":
        shapes = list(geopandas.GeoSeries(stripe_boxes(), crs=CRS).to_crs(roi_crs or 4326))
    write_shapes("rois.gpkg", shapes, crs=None, code=[1, 1, 2, 2, 3, 9])
    file = opened(scene, "rois.gpkg", roi_crs=roi_crs, roi_nodata=9)
    saved(scene, file, file.drawing.with_roi(1, SQUARE))
    assert (opened(scene, "rois.gpkg").roi_crs, len(file.drawing.rois)) == (roi_crs, 6)


# Importing


def assert_imported(scene, source, **options):
    before = folder_content()
    file = opened(scene, source, **options)
    original = rsclass.read_samples(scene, source, **options)
    copied = read_back(scene, file)
    assert file.source.endswith("_studio.gpkg") and before.items() < folder_content().items()
    assert copied.legend == original.legend
    assert np.array_equal(as_picture(copied, scene), as_picture(original, scene))
    assert len(set(zip(copied.roi, original.roi))) == len(set(copied.roi)) == len(set(original.roi))
    return file


@pytest.mark.parametrize(
    ("name", "write"),
    [
        ("a.xml", lambda path: path.write_bytes(envi_files.xml_rois())),
        ("a.xml", lambda path: path.write_bytes(envi_files.xml_rois(pixels=True))),
        ("a.roi", lambda path: path.write_bytes(envi_files.binary_rois())),
        ("a.txt", lambda path: path.write_bytes(envi_files.ascii_rois())),
        ("a.shp", stripe_rois),
        ("a.csv", lambda path: path.write_text("x,y,class\n500100,4999900,a\n501000,4999000,b\n")),
        ("a.tif", lambda path: write_raster(path, planted()[1] * (np.random.default_rng(0).random((48, 60)) < 0.5))),
        ("a.gpkg", lambda path: [write_shapes(path, [shape], layer=n) for n, shape in zip(NAMES, stripe_boxes())]),
    ],
)
def test_other_formats_are_copied_and_the_copy_resumes(scene, name, write):
    write(Path(name))
    file = assert_imported(scene, name)
    assert file.source == "a_studio.gpkg"
    drawing = file.drawing.with_class("later")
    file.save(drawing, {})
    assert opened(scene, name).drawing.classes == drawing.classes


@pytest.mark.parametrize(
    ("folder", "image", "name"),
    [
        ("envi_roi_classic", "AST_20070501.hdr", "train.roi"),
        ("envi_roi_classic", "AST_20070501.hdr", "train.txt"),
        ("envi_roi_classic", "AST_20070501.hdr", "train.shp"),
        ("envi_roi_xml_polygons", "武汉.HDR", "ROI.xml"),
        ("envi_roi_xml_pixels", "LasVegasMay2010.hdr", "LasVegasMay2010_rois.xml"),
        ("etm_chiapas", "LE70220491999322EDC01_stack.gtif", "training_data.zip"),
        ("etm_chiapas", "LE70220491999322EDC01_stack.gtif", "training_data.gtif"),
        ("etm_gewata", "gewata_b123457.tif", "trainingPoly.csv"),
        ("qgis_scp", "klasifikasi_raster.tif", "training.scp"),
    ],
)
def test_real_rois_are_imported_with_their_pixels(real, folder, image, name):
    image = real / folder / image
    scene = rsclass.open_scene(scene_for(image) if image.suffix.lower() == ".hdr" else image)
    for part in (real / folder).glob(f"{Path(name).stem}.*"):
        shutil.copyfile(part, part.name)
    assert_imported(scene, name)


def test_two_files_of_one_name_get_a_copy_each(scene):
    Path("a.xml").write_bytes(envi_files.xml_rois())
    stripe_rois("a.shp")
    sources = [opened(scene, name).source for name in ("a.xml", "a.shp", "a.xml", "a.shp")]
    assert sources == ["a_studio.gpkg", "a_shp_studio.gpkg"] * 2


@pytest.mark.parametrize("content", [b"", b"\x00" * 200, b'{"features": [1]}', b"[" * 100_000])
@both_formats
def test_a_damaged_file_is_refused_and_left_alone(scene, name, content):
    Path(name).write_bytes(content)
    with pytest.raises(InputError, match=name):
        opened(scene, name)
    assert Path(name).read_bytes() == content


# Losing nothing


@both_formats
def test_an_outside_edit_is_never_overwritten(scene, name):
    file = opened(scene, name)
    file.save(three_classes().with_roi(1, SQUARE), {})
    if name.endswith(".gpkg"):
        sql(name, "UPDATE rois SET class_name = '林地' WHERE fid = 4")
    else:
        head, _, tail = Path(name).read_bytes().rpartition(b"water")
        Path(name).write_bytes(head + "林地".encode() + tail)
    before = folder_content()
    assert file.changed_outside
    with pytest.raises(ChangedOutsideError):
        file.save(Drawing(), {})
    assert folder_content() == before
    file.reload()
    assert ([roi.class_id for roi in file.drawing.rois], file.changed_outside) == ([1, 2, 3, 3], False)
    saved(scene, file, file.drawing)


@both_formats
def test_a_file_that_is_moved_away_keeps_the_drawing(scene, name):
    file = opened(scene, name)
    file.save(three_classes(), {})
    os.rename(name, "away")
    assert file.changed_outside
    with pytest.raises(ChangedOutsideError):
        file.save(Drawing(), {})
    with pytest.raises(OutputError, match="Put it back"):
        file.reload()
    os.rename("away", name)
    saved(scene, file, with_square(file.drawing))


@both_formats
def test_two_studios_lose_no_save(scene, name):
    files = [opened(scene, name) for _ in range(2)]

    def add_classes(file, prefix):
        for number in range(15):
            while True:
                try:
                    file.save(file.drawing.with_class(f"{prefix}{number}"), {})
                    break
                except ChangedOutsideError:
                    with contextlib.suppress(InputError):
                        file.reload()

    threads = [threading.Thread(target=add_classes, args=pair, daemon=True) for pair in zip(files, "ab")]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join(30)
    assert len(opened(scene, name).drawing.classes) == 30


def test_a_geopackage_that_qgis_holds_open(scene):
    source = project()
    with contextlib.closing(sqlite3.connect("project.gpkg", isolation_level=None)) as qgis:
        file = opened(scene, source)
        qgis.execute("PRAGMA journal_mode = WAL")
        qgis.execute("UPDATE layer_styles SET styleQML = 'new'")
        assert not file.changed_outside
        drawing = with_square(file.drawing)
        file.save(drawing, {})
        assert qgis.execute("SELECT count(*) FROM training").fetchone() == (9,)
        qgis.execute("BEGIN IMMEDIATE")
        with pytest.raises(OutputError, match="locked"):
            file.save(Drawing(), {})
        qgis.execute("DELETE FROM training WHERE fid = 5")
        qgis.execute("COMMIT")
        assert file.changed_outside
    file.reload()
    assert len(file.drawing.rois) == len(drawing.rois) - 1
    assert sql("project.gpkg", "SELECT styleQML FROM layer_styles") == [("new",)]


@contextlib.contextmanager
def disk_full_at(size):
    import resource

    earlier = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, earlier[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, earlier)


@posix_only
@both_formats
@pytest.mark.parametrize("is_new", [True, False])
@pytest.mark.parametrize("room", [0, 5000, 70_000, 150_000])
def test_a_full_disk_changes_nothing(scene, name, is_new, room):
    if not is_new:
        stripe_rois(name)
    file = opened(scene, name)
    first = file.drawing
    drawing = first.with_class("a large one")
    drawing = drawing.with_roi(drawing.classes[-1].id, shapely.Point(5, 20).buffer(4, quad_segs=3000))
    before = folder_content()
    with pytest.raises(OutputError, match=name), disk_full_at(room):
        file.save(drawing, {})
    assert (file.drawing, file.changed_outside) == (first, False)
    assert folder_content() == before
    saved(scene, file, drawing)


@contextlib.contextmanager
def read_only(folder):
    """Root may write anywhere, so it stands in for another user meanwhile."""
    is_root = os.geteuid() == 0
    os.chmod(folder, 0o555)
    if is_root:
        os.setresuid(65534, 65534, 0)
    try:
        yield
    finally:
        if is_root:
            os.setresuid(0, 0, 0)
        os.chmod(folder, 0o755)


@pytest.mark.skipif(sys.platform != "linux", reason="changes the user")
@both_formats
def test_a_read_only_folder_changes_nothing(scene, name):
    with tempfile.TemporaryDirectory() as folder:
        path = stripe_rois(Path(folder, name))
        path.chmod(0o666)
        before = path.read_bytes()
        file = opened(scene, path)
        drawing = with_square(file.drawing)
        opened(scene, name).save(three_classes(), {})  # imports all that saving needs
        with pytest.raises(OutputError, match=name), read_only(folder):
            file.save(drawing, {})
        assert (path.read_bytes(), os.listdir(folder)) == (before, [name])
        saved(scene, file, drawing)


KILLED = """
import os, signal, sys, time
from pathlib import Path
import rsclass
from rsclass.editing.roi_file import RoiFile
from rsclass.rois.options import RoiOptions
scene = rsclass.open_scene("scene.tif")
name = sys.argv[1]
for delay in range(10):
    file = RoiFile.open(name, Path(), scene.grid, scene.runner, RoiOptions())
    child = os.fork()
    while not child:
        number = file.settings["number"] + 1
        file.save(file.drawing.with_class_changed(1, name=f"save {number}"), {"number": number})
    time.sleep(0.01 + delay / 650)
    os.kill(child, signal.SIGKILL)
    os.waitpid(child, 0)
    (read,) = rsclass.read_samples(scene, name).legend.names
    file.reload()
    print(read, file.settings["number"], len(file.drawing.rois), sep=",")
"""


@posix_only
@both_formats
def test_a_kill_leaves_a_whole_save(scene, name):
    drawing = Drawing().with_class("save 0")
    for col in range(50):
        drawing = drawing.with_roi(1, shapely.Point(col, 9))
    opened(scene, name).save(drawing, {"number": 0})
    run = subprocess.run([sys.executable, "-c", KILLED, name], capture_output=True, text=True, check=True)
    states = list(csv.reader(run.stdout.splitlines()))
    assert all((read, count) == (f"save {number}", "50") for read, number, count in states)
    assert len(states) == 10


def test_a_save_that_was_cut_short_is_rolled_back_for_classify(scene):
    stripe_rois("whole.gpkg")
    with contextlib.closing(sqlite3.connect("whole.gpkg", isolation_level=None)) as database:
        database.executescript(
            "PRAGMA cache_size = 1; BEGIN; DELETE FROM whole; CREATE TABLE t AS SELECT zeroblob(999999)"
        )
        for suffix in ("", "-journal"):
            shutil.copy(f"whole.gpkg{suffix}", f"cut.gpkg{suffix}")
    assert len(rsclass.read_samples(scene, "cut.gpkg")) == 480


# Points


def mapped(scene):
    return rsclass.classify(scene, rsclass.MaximumLikelihood().fit(rsclass.read_samples(scene, "training.gpkg")))


@pytest.fixture
def class_map(scene):
    stripe_rois("training.gpkg")
    mapped(scene).write("map.tif")
    return rsclass.open_map("map.tif")


@all_point_formats
def test_labelled_points_are_assessed(class_map, name):
    drawn = rsclass.sample(class_map, 30)
    drawn.write(name)
    before = geopandas.read_file(name)
    file = PointsFile.open(name, class_map)
    assert np.allclose(file.places(class_map.grid), [drawn.cols + 0.5, drawn.rows + 0.5], atol=1e-3)
    finer = Grid(120, 96, TRANSFORM @ Affine.scale(0.5), class_map.grid.crs)
    assert np.allclose(file.places(finer), [2 * drawn.cols + 1, 2 * drawn.rows + 1], atol=1e-3)
    assert file.labels == [None] * 30
    labels = [NAMES[col // 20] for col in drawn.cols]
    labels[:3] = CANNOT_TELL, None, '=cloud, "thin"'
    for position, label in enumerate(labels):
        file.set_labels({position: "water"})
        file.set_labels({position: label})
    assert PointsFile.open(name, class_map).labels == file.labels == labels
    after = geopandas.read_file(name)
    assert after.drop(columns="label").equals(before.drop(columns="label"))
    assert after["label"][2] == ("'" if name.endswith(".csv") else "") + labels[2]
    reference = rsclass.read_reference(class_map, name)
    assert (reference.roi_count, len(reference.unlabelled)) == (28, 2)
    assert rsclass.assess(class_map, file.source)["accuracy"]["overall"] > 0.9


@all_point_formats
def test_points_are_not_saved_over_another_studios(class_map, name):
    rsclass.sample(class_map, 6).write(name)
    first, second = (PointsFile.open(name, class_map) for _ in range(2))
    first.set_labels({0: "water"})
    assert (first.changed_outside, second.changed_outside) == (False, True)
    with pytest.raises(ChangedOutsideError):
        second.set_labels({1: "bare"})
    assert second.labels == [None] * 6
    second.reload()
    second.set_labels({1: "bare"})
    assert second.labels[:3] == ["water", "bare", None]


def test_a_spreadsheets_csv_keeps_its_form(class_map):
    lines = ["Plots\r", "x;y;remark;label\r", '500100,5;4999900;"two\nlines";2\r', ";;;\r", "501000;4999000,25;007"]
    Path("plots.csv").write_bytes("".join(lines).encode())
    file = PointsFile.open("plots.csv", class_map)
    assert file.labels == ["forest", None]
    for label in ("water", "bare"):
        file.set_labels({0: label})
        file.set_labels({1: label})
    assert Path("plots.csv").read_bytes().decode() == "".join(lines).replace(";2\r", ";1\r") + ";1"


def test_arcgis_points_get_ids(class_map):
    shapes = [point(col, 20) for col in (5, 25, 45)]
    write_shapes("points.gpkg", shapes, Classified=[1, 2, 3], GrndTruth=[-1, -1, -1])
    file = PointsFile.open("points.gpkg", class_map)
    assert file.labels == [None] * 3
    file.set_labels({0: "bare"})
    file.set_labels({1: CANNOT_TELL})
    with pytest.raises(InputError, match="holds ids"):
        file.set_labels({2: "cloud"})
    assert sql("points.gpkg", "SELECT Classified, GrndTruth FROM points") == [(1, 1), (2, -99), (3, -1)]
    assert PointsFile.open("points.gpkg", class_map).labels == ["bare", CANNOT_TELL, None]
    assert rsclass.read_reference(class_map, file.source, class_field=file.class_field).roi_count == 1


def test_a_change_maps_points_are_labelled_by_transition(class_map):
    later = write_raster("later.tif", np.roll(planted()[0], 5, axis=2))
    changed = rsclass.change(class_map, mapped(later))
    drawn = rsclass.sample(changed, 24)
    drawn.write("points.gpkg")
    file = PointsFile.open("points.gpkg", changed)
    names = dict(zip(changed.legend.ids, changed.legend.names))
    for position, code in enumerate(changed.read(changed.grid.window)[drawn.rows, drawn.cols]):
        file.set_labels({position: names[code]})
    assert rsclass.assess(changed, file.source)["accuracy"]["overall"] == 1


def test_polygons_are_no_points(class_map):
    with pytest.raises(InputError, match="one point"):
        PointsFile.open("training.gpkg", class_map)
