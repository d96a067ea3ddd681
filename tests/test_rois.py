"""ROIs in every format, and the faults that they come with."""

import shutil
import zipfile
from pathlib import Path

import geopandas
import numpy as np
import pytest
import rasterio
import shapely
from affine import Affine
from envi_files import ascii_rois, binary_rois, xml_rois
from helpers import (
    CRS,
    MASK,
    NAMES,
    OLINDA,
    TRAINING,
    TRANSFORM,
    box,
    on_ground,
    point,
    read,
    stripe_boxes,
    stripe_rois,
    write_raster,
    write_shapes,
)
from numpy.testing import assert_array_equal

import rsclass

CLASSES = np.repeat(NAMES, 2).tolist()


@pytest.fixture
def scene(stripes):
    return write_raster("scene.tif", stripes[0])


def painted(samples):
    """Each labelled pixel's class name."""
    return {
        (r, c): samples.legend.names[k] for r, c, k in zip(samples.rows.tolist(), samples.cols.tolist(), samples.index)
    }


EXPECTED = {
    (r + top, 20 * k + 4 + c): name
    for k, name in enumerate(NAMES)
    for top in (4, 30)
    for r in range(8)
    for c in range(10)
}


def test_bundled_polygons_and_mask_agree(samples):
    from_mask = rsclass.read_samples(OLINDA, MASK)
    assert from_mask.legend == samples.legend
    assert painted(from_mask) == painted(samples)
    assert_array_equal(samples.y, read(MASK)[read(MASK) > 0])
    assert_array_equal(samples.X, read(OLINDA)[:, read(MASK) > 0].T)
    assert painted(rsclass.read_samples(OLINDA, geopandas.read_file(TRAINING))) == painted(samples)


@pytest.mark.parametrize("name", ["r.shp", "r.gpkg", "r.geojson", "r.kml", "r.fgb", "r.gml", "r.sqlite", "r.zip"])
@pytest.mark.parametrize("crs", [CRS, "EPSG:4326", "EPSG:3857"])
def test_vector_formats_in_any_crs(scene, name, crs):
    frame = geopandas.GeoDataFrame(
        {"Name" if name == "r.kml" else "class": CLASSES}, geometry=stripe_boxes(), crs=CRS
    ).to_crs(crs)
    if name == "r.zip":
        Path("inner").mkdir()
        frame.to_file("inner/r.shp")
        shutil.make_archive("r", "zip", ".", "inner")
    else:
        frame.to_file(name)
    assert painted(rsclass.read_samples(scene, name)) == EXPECTED


def test_one_layer_or_file_a_class(scene):
    for k, name in enumerate(NAMES):
        shapes = stripe_boxes()[2 * k : 2 * k + 2]
        write_shapes("layers.gpkg", shapes, layer=name)
        write_shapes(f"{name}.shp", shapes, id=[1, 2])
        write_raster(f"{name}.tif", rasterio.features.rasterize(shapes, (48, 60), transform=TRANSFORM, dtype="uint8"))
        write_shapes(f"envi{k}.shp", shapes, CLASS_NAME=[name] * 2, CLASS_ID=["1"] * 2)
    for rois in (
        "layers.gpkg",
        [f"{n}.shp" for n in NAMES],
        [f"{n}.tif" for n in NAMES],
        [f"envi{k}.shp" for k in range(3)],
        ["bare.shp", "envi1.shp", "water.shp"],
    ):
        assert painted(rsclass.read_samples(scene, rois)) == EXPECTED


IDS, REDS = [43, 43, 0, 0, 311, 311], [255, 255, 9, 9, 0, 0]


@pytest.mark.parametrize(
    "fields",
    [
        {"CLASS_NAME": CLASSES, "CLASS_ID": list(map(str, IDS)), "CLASS_CLRS": [f"{r},1,2" for r in REDS]},
        {"Classname": CLASSES, "Classvalue": IDS, "RED": REDS, "GREEN": [1] * 6, "BLUE": [2] * 6, "Count": range(6)},
        {
            "MC_ID": IDS,
            "MC_name": CLASSES,
            "C_ID": range(6),
            "C_name": list("abcdef"),
            "color": [f"#{r:02X}0102" for r in REDS],
        },
        {
            "id": np.array(IDS, float),
            "Class": ["bare", " ＢＡＲＥ\xa0", *CLASSES[2:]],
            "Colour": [f"{r} 1 2" for r in REDS],
        },
    ],
)
def test_ids_names_and_colours_reach_the_map(cli, scene, stripes, fields):
    cli("train", scene, "--rois", stripe_rois("r.shp", **fields), "-o", "model.json")
    report = cli.json("classify", scene, "--model", "model.json", "-o", "map.tif")
    assert [(c["id"], c["name"], c["color"]) for c in report["map"]["classes"]] == [
        (0, "forest", "#090102"),
        (43, "bare", "#ff0102"),
        (311, "water", "#000102"),
    ]
    with rasterio.open("map.tif") as dataset:
        assert_array_equal(dataset.read(1), np.array([9, 43, 0, 311])[stripes[1]])
        assert dataset.nodata not in IDS
        assert dataset.colormap(1)[311] == (0, 1, 2, 255)


@pytest.mark.parametrize("ids", [[255, 254, 1], [-1, 0, 7], [100_000, 2, 3]])
def test_ids_that_take_the_usual_codes(scene, stripes, ids):
    samples = rsclass.read_samples(scene, stripe_rois(code=np.repeat(ids, 2)))
    rsclass.classify(scene, rsclass.Mahalanobis().fit(samples), max_distance=4).write("map.tif")
    stored, values = rsclass.open_map("map.tif"), read("map.tif")
    rejected = values == stored.legend.unclassified
    assert 0 < rejected.sum() == stored.counts[-2] < 200
    assert_array_equal(values[~rejected], np.array([0, *ids])[stripes[1]][~rejected])


def test_unclear_and_mistyped_fields(cli, scene):
    rois = stripe_rois(y1990=CLASSES, y2020=list("aabbbc"))
    command = ["train", scene, "--rois", rois, "-o", "m.json"]
    assert "--class-field: y1990 (such as bare), y2020" in cli.fails(*command)
    assert "Did you mean 'y1990'" in cli.fails(*command, "--class-field", "yr1990")
    assert painted(rsclass.read_samples(scene, rois, class_field="Y1990")) == EXPECTED
    assert painted(rsclass.read_samples(scene, stripe_rois("b.gpkg", id=range(6), anything=CLASSES))) == EXPECTED
    assert "--class-field" in cli.fails("train", scene, "--rois", stripe_rois("c.gpkg", id=range(6)), "-o", "m.json")


def test_the_reference_may_have_another_field_than_the_rois(cli, scene):
    rois, reference = (
        stripe_rois(y1990=CLASSES, y2020=list("aabbbc")),
        write_shapes("p.gpkg", [point(1, 1)], label=["bare"]),
    )
    assert (
        cli.json("classify", scene, "--rois", rois, "--class-field", "y1990", "--reference", reference, "-o", "m.tif")[
            "accuracy"
        ]["n"]
        == 1
    )
    assert "no field 'y1990'" in cli.fails("assess", "m.tif", "--reference", reference, "--class-field", "y1990")


def test_one_id_with_two_names(cli, scene):
    rois = stripe_rois(Classname=CLASSES, Classvalue=[10, 10, 30, 30, 30, 30])
    message = cli.fails("train", scene, "--rois", rois, "-o", "m.json")
    assert "30 to two classes, 'forest' and 'water'" in message
    assert "--class-field Classname" in message
    assert painted(rsclass.read_samples(scene, rois, class_field="Classname")) == EXPECTED


@pytest.mark.parametrize(("encoding", "name"), [("gbk", "林地"), ("cp1252", "Forêt"), ("utf-8", "林地")])
def test_shapefile_that_declares_no_encoding(cli, scene, encoding, name):
    rois = write_shapes("r.shp", stripe_boxes(), encoding=encoding, label=[name] * 3 + ["x"] * 3)
    Path("r.cpg").unlink()
    if encoding != "utf-8":
        assert "--encoding" in cli.fails("train", scene, "--rois", rois, "-o", "m.json")
    assert name in rsclass.read_samples(scene, rois, encoding=None if encoding == "utf-8" else encoding).legend.names


def test_missing_crs(cli, scene, caplog):
    for name in ("none.shp", "utm.geojson"):
        assert painted(rsclass.read_samples(scene, write_shapes(name, stripe_boxes(), None, label=CLASSES))) == EXPECTED
        assert f"{name} has no usable CRS" in caplog.text
    degrees = list(geopandas.GeoSeries(stripe_boxes(), crs=CRS).to_crs(4326))
    rois = write_shapes("degrees.shp", degrees, None, label=CLASSES)
    assert painted(rsclass.read_samples(scene, rois)) == EXPECTED
    assert "degrees.shp has no CRS, and is taken to be in longitude and latitude" in caplog.text
    mercator = list(geopandas.GeoSeries(stripe_boxes(), crs=CRS).to_crs(3857))
    rois = write_shapes("mercator.shp", mercator, None, label=CLASSES)
    message = cli.fails("train", scene, "--rois", rois, "-o", "m.json")
    assert all(part in message for part in ("x 1669", "x 500000 to 501800", "--roi-crs"))
    assert painted(rsclass.read_samples(scene, rois, roi_crs="EPSG:3857")) == EXPECTED


def test_awkward_shapes(scene):
    shapes = {
        "first": box(0, 0, 10, 10),
        "second": box(5, 0, 10, 10),
        "tiny": box(20.1, 20.1, 0.2, 0.2),
        "point": point(30, 30),
        "bow tie": on_ground(shapely.Polygon([(40, 0), (50, 10.5), (50, 0), (40, 10.5)])),
        "edge": box(55, 45, 99, 99),
        "corner": shapely.Point(TRANSFORM @ (7, 20)),
    }
    extra = [box(0, 0, 3, 3), point(-5, 3), box(30, 40, 2, 2)]
    samples = rsclass.read_samples(
        scene, write_shapes("r.gpkg", [*shapes.values(), *extra], label=[*shapes, "first", "point", None])
    )
    counts = dict(zip(samples.legend.names, samples.counts))
    assert counts.pop("bow tie") == pytest.approx(52, abs=4)
    assert counts == {"first": 50, "second": 50, "tiny": 1, "point": 1, "edge": 15, "corner": 1}
    assert (painted(samples)[20, 20], painted(samples)[20, 7]) == ("tiny", "corner")
    for text in (
        "50 pixels where ROIs of two classes overlap",
        "1 ROI off the scene: point 9 (point)",
        "1 feature with no class",
    ):
        assert any(text in note for note in samples.notes)


def test_a_class_with_no_valid_pixel(cli, stripes):
    stripes[0][:, :, 40:] = 0
    scene = write_raster("s.tif", stripes[0])
    assert "Class 'water' of rois.gpkg has no valid pixel: its ROIs lie on nodata" in cli.fails(
        "classify", scene, "--rois", stripe_rois(), "-o", "m.tif"
    )
    assert "lie off the scene" in cli.fails(
        "classify", scene, "--rois", "rois.gpkg", "--window", "0,0,40,48", "-o", "m.tif"
    )
    assert "Nothing in rois.gpkg lies on the scene" in cli.fails(
        "classify", OLINDA, "--rois", "rois.gpkg", "-o", "m.tif"
    )


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("x,y,class", "{x},{y},{name}"),
        ("\ufeffField trip;;\r\n;;\r\nLabel;X;Y", "{name};{x_comma};{y_comma}\r\n;;"),
        ("Class\tLATITUDE\tLongitude (deg)", "{name}\t{lat}\t{lon}"),
        ("sep=;\nlon;lat;class;", "{lon_comma};{lat_comma}; {name} ;"),
        ("Easting, Northing, Land cover", '"{x:,.1f}", "{y:,.1f}", "{name}"'),
        ("WKT,OBJECTID,Class", '"POINT ({x} {y})",{col},{name}'),
        ("row,col,class", "{row},{col},{name}"),
    ],
)
def test_csv_as_spreadsheets_save_it(scene, header, row):
    places, lines = {(5, 4): "bare", (6, 25): "forest", (40, 50): "water"}, [header]
    for (r, c), name in places.items():
        x, y = TRANSFORM @ (c + 0.5, r + 0.5)
        (lon,), (lat,) = rasterio.warp.transform(CRS, "EPSG:4326", [x], [y])
        numbers = {"x": x, "y": y, "lon": lon, "lat": lat}
        lines.append(
            row.format(
                name=name,
                row=r,
                col=c,
                **numbers,
                **{f"{k}_comma": str(v).replace(".", ",") for k, v in numbers.items()},
            )
        )
    Path("r.csv").write_bytes("\n".join(lines).encode())
    assert painted(rsclass.read_samples(scene, "r.csv")) == places


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a,b,class\n1,2,x", "no header"),
        ("x,y,class\n500100,n/a,x", "Line 2 of r.csv: 'n/a' is not a number"),
        ('x,y,class\n"500,100",4999900,x', "may be a decimal one"),
        ("x;y;class\n500.100;4999900,5;x", "may be a decimal one"),
        ('wkt,class\n"POINT (inf 4999900)",x', "not numbers"),
        ("x,y,class\n500100,5,4999900,5,x", "more cells than the header"),
        ('wkt,class\n\n"POLYGON ((1 2",x', "Line 3 of r.csv has no readable WKT"),
    ],
)
def test_ambiguous_csv(cli, scene, text, cause):
    Path("r.csv").write_text(text)
    assert cause in cli.fails("check", scene, "--rois", "r.csv")


def test_masks(cli, scene, stripes, caplog):
    truth = stripes[1]
    finer = write_raster("finer.tif", truth.repeat(2, 0).repeat(2, 1), transform=TRANSFORM @ Affine.scale(0.5))
    larger = write_raster(
        "larger.tif",
        np.pad(truth.astype("i2"), 5, constant_values=-999),
        transform=TRANSFORM @ Affine.translation(-5, -5),
    )
    for mask in (write_raster("float.tif", truth.astype("f4")), larger, finer):
        assert "resampled" not in caplog.text
        assert_array_equal(rsclass.read_samples(scene, mask).y, truth.ravel())
    assert "finer.tif lies on another grid, and is resampled by nearest neighbour" in caplog.text
    assert (
        "class 3, which lies only outside" in rsclass.read_samples(scene, "float.tif", window=(0, 0, 30, 48)).notes[0]
    )
    assert "fractions such as 1.5" in cli.fails("check", scene, "--rois", write_raster("blurred.tif", truth + 0.5))
    assert "elevation model" in cli.fails(
        "check", scene, "--rois", write_raster("dem.tif", np.arange(2880, dtype="i2").reshape(48, 60))
    )
    assert "has 6 bands" in cli.fails("check", scene, "--rois", scene)


@pytest.mark.parametrize(("zero", "ids"), [("Unclassified", [1, 2]), ("rock", [0, 1, 2])])
def test_envi_classification_header(scene, stripes, zero, ids):
    write_raster("mask.dat", stripes[1] - 1, driver="ENVI")
    with open("mask.hdr", "a", encoding="utf-8") as header:
        header.write(
            f"classes = 3\nclass lookup = {{0,0,0, 0,99,0,\n 0,0,200}}\nclass names = {{\n {zero}, 林地,\n lake}}\n"
        )
    legend = rsclass.read_samples(scene, "mask.hdr").legend
    assert (legend.ids, legend.names[-2:], legend.colors[-2:]) == (ids, ["林地", "lake"], ["#006300", "#0000c8"])


def test_scp_file(scene):
    fields = {"MC_ID": [1, 1, 2, 2, 3, 3], "MC_name": [f"merged_{name}" for name in CLASSES], "C_ID": range(6)}
    listed = [[str(n), name, f"#00000{n}"] for n, name in enumerate(NAMES, 1)]
    with zipfile.ZipFile("t.scp", "w") as bundle:
        bundle.write(stripe_rois(**fields), "some/where/t.gpkg")
        bundle.writestr("some/where/t.slf", f'<signaturelist MCID_LIST="{listed}"/>')
    samples = rsclass.read_samples(scene, "t.scp")
    assert (painted(samples), samples.legend.colors[2]) == (EXPECTED, "#000003")


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("r.txt", ascii_rois()),
        ("b.txt", ascii_rois(interleaved=True)),
        ("r.roi", binary_rois()),
        ("p.roi", binary_rois(points=True)),
        ("r.xml", xml_rois()),
        ("p.xml", xml_rois(pixels=True)),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_envi_rois(scene, name, content):
    Path(name).write_bytes(content)
    samples = rsclass.read_samples(scene, name)
    assert painted(samples) == EXPECTED
    assert (samples.legend.colors, len(set(samples.roi))) == (["#ff0000", "#00ff00", "#0000ff"], 6)
    assert painted(rsclass.read_samples(scene, name, window=(2, 3, 55, 40))) == {
        (r - 3, c - 2): v for (r, c), v in EXPECTED.items()
    }


def test_envi_rois_on_another_image(cli, scene, stripes):
    Path("r.txt").write_bytes(ascii_rois())
    Path("r.roi").write_bytes(binary_rois())
    for values in (stripes[0][:, :45], stripes[0]):
        other = write_raster("other.tif", values, transform=TRANSFORM @ Affine.translation(-3, -1))
        assert painted(rsclass.read_samples(other, "r.txt")) == {(r + 1, c + 3): v for (r, c), v in EXPECTED.items()}
    assert "drawn on an image of 60 × 48" in cli.fails("check", OLINDA, "--rois", "r.roi")


def test_unseen_envi_varieties_are_refused(cli, scene):
    Path("r.xml").write_bytes(xml_rois().replace(b"Polygon>", b"Ellipse>"))
    assert "Export to Shapefile" in cli.fails("check", scene, "--rois", "r.xml")
    Path("r.roi").write_bytes(b"Iout" + bytes(60))
    assert "ImageJ" in cli.fails("check", scene, "--rois", "r.roi")
    Path("e.xml").write_text('<!DOCTYPE r [<!ENTITY a "aaaa">]><RegionsOfInterest>&a;</RegionsOfInterest>')
    assert "entities" in cli.fails("check", scene, "--rois", "e.xml")
