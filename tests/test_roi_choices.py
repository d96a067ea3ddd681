"""Choosing layers, coordinate columns and classes, and ROI files as other programs write them."""

import csv
import json
import shlex
import shutil
import zipfile
from pathlib import Path

import numpy as np
import pyogrio.raw
import pytest
import shapely
from affine import Affine
from envi_files import ascii_rois
from helpers import CRS, NAMES, box, point, stripe_boxes, write_raster, write_shapes

import rsclass
from rsclass.base import limits
from rsclass.base.crs import reproject
from rsclass.base.errors import suggestion
from rsclass.io.angles import parse_angle

CLASSES = np.repeat(NAMES, 2).tolist()
EVERY_BOX = dict.fromkeys(NAMES, 160)
POINTS = [point(20 * k + col, 20) for k in range(3) for col in (5, 9)]
EVERY_POINT = dict.fromkeys(NAMES, 2)


@pytest.fixture
def scene(stripes):
    return write_raster("scene.tif", stripes[0])


@pytest.fixture
def project():
    write_shapes("project.gpkg", stripe_boxes(), layer="training", landcover=CLASSES)
    write_shapes("project.gpkg", POINTS, layer="validation", landcover=CLASSES)
    write_shapes("project.gpkg", [box(0, 0, 60, 40)], layer="study area", id=[1])


def counts(scene, rois, **options):
    samples = rsclass.read_samples(scene, rois, **options)
    return dict(zip(samples.legend.names, np.bincount(samples.index).tolist()))


def in_degrees(shapes):
    return shapely.transform(shapes, lambda xy: np.column_stack(reproject(*xy.T, CRS, "EPSG:4326")))


def write_table(name, header, cells_of):
    places = shapely.get_coordinates(in_degrees(POINTS)).tolist()
    with open(name, "w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([[*header, "class"], *([*cells_of(*xy), c] for xy, c in zip(places, CLASSES))])
    return name


def test_a_projects_layers_are_listed_and_the_advice_works(scene, project, cli):
    message = cli.fails("check", scene, "--rois", "project.gpkg")
    assert "several layers: training, validation, study area" in message
    advised = shlex.split(message.split("as in ")[1])[0]
    assert counts(scene, advised) == counts(scene, "project.gpkg|layername=training") == EVERY_BOX
    assert counts(scene, "project.gpkg:training,Validation") == dict.fromkeys(NAMES, 162)
    assert "no layer 'trainig'. Did you mean 'training'" in cli.fails("check", scene, "--rois", "project.gpkg:trainig")
    with pytest.raises(rsclass.InputError, match="several layers"):
        rsclass.open_scene(scene, clip="project.gpkg")


def test_one_command_reads_three_layers_of_one_file(scene, project, cli):
    layers = ["--rois", "project.gpkg:training", "--reference", "project.gpkg:validation"]
    cli("classify", scene, *layers, "--clip", "project.gpkg:study area", "-o", "map.tif")
    assert rsclass.open_map("map.tif").to_numpy().shape == (40, 60)
    assessment = rsclass.assess("map.tif", "project.gpkg:validation", training="project.gpkg:training")
    assert np.trace(assessment.matrix) == 6
    with pytest.raises(rsclass.InputError, match="several layers"):
        rsclass.assess("map.tif", "project.gpkg:validation", training="project.gpkg")


def test_layers_that_are_classes_beside_a_reference(scene, cli):
    for k, name in enumerate(NAMES):
        write_shapes("p.gpkg", stripe_boxes()[2 * k : 2 * k + 2], layer=name, class_id=[1, 1])
    assert counts(scene, "p.gpkg", class_field="layer") == EVERY_BOX
    write_shapes("p.gpkg", POINTS, layer="test", landcover=CLASSES)
    layers = ["--rois", "p.gpkg:bare,forest,water", "--reference", "p.gpkg:test", "--class-field", "layer"]
    assert cli.json("classify", scene, *layers, "-o", "map.tif")["accuracy"]["overall"] == 1


def test_a_study_area_among_layers_that_are_classes(scene):
    for k, name in enumerate(NAMES):
        write_shapes("p.gpkg", stripe_boxes()[2 * k : 2 * k + 2], layer=name)
    write_shapes("p.gpkg", [box(0, 0, 60, 40)], layer="outline")
    with pytest.raises(rsclass.InputError, match="several layers: bare, forest, water, outline"):
        counts(scene, "p.gpkg")
    assert counts(scene, "p.gpkg", class_field="layer", exclude_class="outline") == EVERY_BOX


def test_a_zip_of_training_and_validation(scene):
    Path("in").mkdir()
    write_shapes("in/training.shp", stripe_boxes(), label=CLASSES)
    write_shapes("in/validation.shp", POINTS, label=CLASSES)
    shutil.make_archive("both", "zip", "in")
    with pytest.raises(rsclass.InputError, match="several layers"):
        counts(scene, "both.zip")
    assert counts(scene, "both.zip:training") == EVERY_BOX


@pytest.mark.parametrize("name", ["final!rois.geojson", "a;b.gpkg", "new!/r;2.shp"])
def test_marks_in_a_path(scene, name):
    suffix = Path(name).suffix
    Path(name).parent.mkdir(exist_ok=True)
    write_shapes(f"plain{suffix}", stripe_boxes(), label=CLASSES)
    write_shapes("rois.geojson", stripe_boxes()[:1], label=["decoy"])
    for part in list(Path().glob("plain.*")):
        part.rename(Path(name).with_suffix(part.suffix))
    assert counts(scene, name) == EVERY_BOX


@pytest.mark.parametrize("name", ["new!/a;b.gpkg", "new!/a!b.geojson"])
def test_marks_in_an_outputs_path(scene, stripes, name):
    Path("new!").mkdir()
    rsclass.vectorize(write_raster("map.tif", stripes[1]), name)
    assert list(Path("new!").iterdir()) == [Path(name)]
    assert list(counts(scene, name).values()) == [960] * 3


@pytest.mark.parametrize("west", [179.7, -180.3])
def test_a_scene_across_180_degrees(stripes, west):
    scene = write_raster("s.tif", stripes[0], crs="EPSG:4326", transform=Affine(0.01, 0, west, 0, -0.01, -16))
    sides = [(179.75, 179.8), (179.95, -179.95), (-179.9, -179.85)]
    shapes = [shapely.box(left, -16.2, right, -16.1) for left, right in sides]
    rois = write_shapes("r.gpkg", shapes, crs="EPSG:4326", label=NAMES)
    assert counts(scene, rois) == {"bare": 50, "forest": 100, "water": 50}
    world = write_shapes("world.gpkg", [shapely.box(-180, -90, 180, 90)], crs="EPSG:4326")
    assert rsclass.open_scene(scene, mask=world).read().valid.sum() >= 48 * 30


@pytest.mark.parametrize("name", ["NA", "None"])
def test_a_class_named_like_an_empty_cell(scene, name):
    names = [name, name, *CLASSES[2:]]
    expected = {name: 160, "forest": 160, "water": 160}
    assert counts(scene, write_shapes("a.gpkg", stripe_boxes(), label=names)) == expected
    assert counts(scene, write_shapes("b.gpkg", stripe_boxes(), label=names, class_id=[1, 1, 2, 2, 3, 3])) == expected
    assert counts(scene, write_shapes("c.gpkg", stripe_boxes(), label=[name, *"12233"])) == {
        "1": 80,
        "2": 160,
        "3": 160,
    }
    reference = write_shapes("points.gpkg", POINTS, label=names)
    for rois, tested in (("a.gpkg", 6), (write_shapes("d.gpkg", stripe_boxes(), label=CLASSES), 4)):
        class_map = rsclass.classify(scene, rsclass.MaximumLikelihood().fit(rsclass.read_samples(scene, rois)))
        assert np.sum(rsclass.assess(class_map, reference).matrix) == tested


def test_curves_and_lines(scene):
    centre = point(10, 10)
    left, right = (f"{centre.x + step} {centre.y}" for step in (-135, 135))
    line = shapely.LineString([point(25, 5), point(34, 5)])
    Path("r.csv").write_text(f"wkt;class\nCURVEPOLYGON(CIRCULARSTRING({left},{right},{left}));disc\n{line.wkt};road\n")
    rows, cols = np.mgrid[-5:6, -5:6]
    assert counts(scene, "r.csv") == {"disc": (np.hypot(rows, cols) < 4.5).sum(), "road": 10}
    assert any("holds 1 line" in note for note in rsclass.read_samples(scene, "r.csv").notes)
    with pytest.raises(rsclass.InputError, match="only lines"):
        rsclass.open_scene(scene, clip=write_shapes("line.gpkg", [line]))


def write_kml(folders, names):
    members = dict.fromkeys(folders, "")
    for folder, name, shape in zip(folders, names, in_degrees(stripe_boxes())):
        ring = " ".join(f"{x},{y}" for x, y in shape.exterior.coords)
        outline = f"<outerBoundaryIs><LinearRing><coordinates>{ring}</coordinates></LinearRing></outerBoundaryIs>"
        members[folder] += f"<Placemark><name>{name}</name><Polygon>{outline}</Polygon></Placemark>"
    body = "".join(f"<Folder><name>{folder}</name>{text}</Folder>" for folder, text in members.items())
    Path("r.kml").write_text(f'<kml xmlns="http://www.opengis.net/kml/2.2"><Document>{body}</Document></kml>', "utf-8")
    return "r.kml"


@pytest.mark.parametrize(
    ("folders", "names"),
    [
        (CLASSES, ["Polygone sans titre"] * 6),
        (CLASSES, [f"未命名多边形 {n}" for n in range(6)]),
        (CLASSES, [f"{name} {n}" for n, name in enumerate(CLASSES)]),
        (["My Places"] * 6, CLASSES),
    ],
)
def test_kml_folders(scene, folders, names):
    assert counts(scene, write_kml(folders, names)) == EVERY_BOX


def test_kml_folders_that_are_not_classes(scene):
    with pytest.raises(rsclass.InputError, match="several layers: training, validation"):
        counts(scene, write_kml(["training", "validation"] * 3, CLASSES))
    assert counts(scene, "r.kml:training") == dict.fromkeys(NAMES, 80)


def dms(degrees, hemisphere):
    minutes, seconds = divmod(degrees * 3600, 60)
    return f"{minutes // 60:.0f}°{minutes % 60:.0f}′{seconds:.2f}″{hemisphere}"


@pytest.mark.parametrize(
    ("header", "cells_of"),
    [
        (["system:index", ".geo"], lambda x, y: [x, json.dumps({"type": "Point", "coordinates": [x, y]})]),
        (["location_x", "location_y"], lambda x, y: [x, y]),
        (["center_lon", "center_lat"], lambda x, y: [x, y]),
        (["decimalLatitude", "decimalLongitude"], lambda x, y: [y, x]),
        (["YCOORD", "XCOORD", "GEOMETRY"], lambda x, y: [y, x, "points"]),
        (["lon", "lat"], lambda x, y: [dms(x, "E"), dms(y, "N")]),
        (["x", "y"], lambda x, y: [dms(x, ""), dms(y, "")]),
    ],
)
def test_point_tables(scene, header, cells_of):
    samples = rsclass.read_samples(scene, write_table("r.csv", header, cells_of))
    assert samples.cols.tolist() == [5, 9, 25, 29, 45, 49]
    assert set(samples.rows) == {20}


@pytest.mark.parametrize(
    ("text", "degrees"),
    [
        *((text, -8.51) for text in ("8°30′36″S", "8° 30' 36\" W", "S 8 30.6", "-8:30:36", "8,51°S", "-8d30m36s")),
        ("-0°30'", -0.5),
        *((text, None) for text in ("8°61'", "8.5°30'", "-8°30'N", "500 100", "north")),
    ],
)
def test_angles(text, degrees):
    angle = parse_angle(text)
    assert (angle and round(angle.degrees, 9)) == degrees


def write_sheet(path, name, **columns):
    values = [np.array(column, object if isinstance(column[0], str) else None) for column in columns.values()]
    pyogrio.raw.write(path, None, values, list(columns), layer=name, append=Path(path).exists())


@pytest.mark.parametrize("name", ["r.xlsx", "r.ods"])
def test_workbooks(scene, name, monkeypatch):
    x, y = shapely.get_coordinates(in_degrees(POINTS)).T
    write_sheet(name, "notes", text=["Visited in May"])
    write_sheet(name, "plots", lon=x, lat=y, label=CLASSES)
    assert counts(scene, name) == EVERY_POINT
    write_sheet(name, "more", lon=x[::2], lat=y[::2], label=NAMES)
    with pytest.raises(rsclass.InputError, match="several layers: plots, more"):
        counts(scene, name)
    assert counts(scene, f"{name}:more") == dict.fromkeys(NAMES, 1)
    with zipfile.ZipFile(name) as whole, zipfile.ZipFile(f"cut_{name}", "w") as cut:
        for member in whole.namelist():
            cut.writestr(member, whole.read(member)[:150])
    Path(f"text_{name}").write_text("lon,lat")
    for damaged in (f"cut_{name}", f"text_{name}"):
        with pytest.raises(rsclass.InputError, match=damaged):
            counts(scene, damaged)
    monkeypatch.setattr(limits, "TEXT_BYTES", 100)
    with pytest.raises(rsclass.InputError, match="more than the limit"):
        counts(scene, name)


def test_named_coordinates(scene, project, cli):
    table = write_table("r.csv", ["Breite", "Länge"], lambda x, y: [y, x])
    assert "Name others with --coordinates" in cli.fails("check", scene, "--rois", table)
    assert counts(scene, table, coordinates=("Länge", "Breite")) == EVERY_POINT
    command = ["classify", scene, "--rois", "project.gpkg:training", "-o", "map.tif", "--coordinates", "länge,breite"]
    assert "not a table with the columns" in cli.fails(*command)
    assert cli.json(*command, "--reference", table)["accuracy"]["overall"] == 1
    write_table("two.csv", ["plot_lon", "plot_lat", "car_lon", "car_lat"], lambda x, y: [x, y, 0, 0])
    assert "--coordinates plot_lon,plot_lat or" in cli.fails("check", scene, "--rois", "two.csv")
    assert counts(scene, "two.csv", coordinates="plot_lon,plot_lat") == EVERY_POINT


def test_swapped_latitude_and_longitude(scene, cli):
    table = write_table("r.csv", ["lat", "lon"], lambda x, y: [x, y])
    message = cli.fails("check", scene, "--rois", table)
    assert "latitude and longitude swapped" in message
    assert "--coordinates lat,lon" in message
    assert counts(scene, table, coordinates="lat,lon") == EVERY_POINT
    write_table("r.csv", ["lat", "lon"], lambda x, y: [dms(x, "E"), dms(y, "N")])
    assert "latitude and longitude swapped" in cli.fails("check", scene, "--rois", table)


@pytest.mark.parametrize("part", ["r.shx", "r.dbf"])
def test_a_shapefile_that_lacks_a_part(scene, cli, part):
    write_shapes("r.shp", stripe_boxes(), label=CLASSES)
    Path(part).unlink()
    assert f"r.shp lacks {part}" in cli.fails("check", scene, "--rois", "r.shp")


def test_remarks_in_an_envi_export(scene):
    Path("r.txt").write_bytes(b"; X=1, Y=1 is the first pixel\n; X and Y count from 1\n" + ascii_rois())
    assert counts(scene, "r.txt") == EVERY_BOX


def test_leaving_out_a_class(scene, stripes):
    shapes = [*stripe_boxes(), box(0, 0, 60, 48)]
    rois = write_shapes("r.gpkg", shapes, label=[*CLASSES, "unsure"], class_id=[1, 1, 2, 2, 3, 3, 9])
    assert counts(scene, rois, exclude_class="Unsure") == EVERY_BOX
    assert counts(scene, rois, exclude_class=[9, "bare"]) == {"forest": 160, "water": 160}
    mask = write_raster("mask.tif", stripes[1])
    assert counts(scene, mask, exclude_class=2) == {"1": 960, "3": 960}
    assert np.sum(rsclass.assess(mask, mask, exclude_class=1).matrix) == 1920
    with pytest.raises(rsclass.InputError, match=r"no class 'forrest'\. Did you mean 'forest'"):
        counts(scene, rois, exclude_class="forrest")
    with pytest.raises(rsclass.InputError, match="leaves no class"):
        counts(scene, mask, exclude_class=[1, 2, 3])


def test_a_class_that_only_the_rois_or_only_the_reference_has(scene, cli):
    write_shapes("r.gpkg", [*stripe_boxes(), box(90, 0, 5, 5)], label=[*CLASSES, "far grass"])
    write_shapes("v.gpkg", [*POINTS, point(1, 1)], label=[*CLASSES, "unsure"])
    command = ["classify", scene, "--rois", "r.gpkg", "--reference", "v.gpkg", "-o", "map.tif"]
    assert "--exclude-class 'far grass'" in cli.fails(*command)
    command += ["--exclude-class", "far grass", "--exclude-class", "unsure"]
    assert "no class 'snow'" in cli.fails(*command, "--exclude-class", "snow")
    assert cli.json(*command)["accuracy"]["overall"] == 1


@pytest.mark.parametrize(
    ("typed", "known"),
    [
        ("non-forest", "forest"),
        ("unburned", "burned"),
        ("abiotic", "biotic"),
        ("12", "2"),
        ("-1", "1"),
        ("B8A", "B8"),
        ("swir", "nir"),
        ("sand", "land"),
        ("forest I", "forest II"),
        ("map2021.tif", "map2020.tif"),
    ],
)
def test_no_suggestion_changes_the_meaning(typed, known):
    assert not suggestion(typed, [known])
