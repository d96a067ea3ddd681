"""Wavelengths, bad bands, other kinds of raster, and xarray's ways of holding a file."""

import os
import struct
from pathlib import Path

import numpy as np
import pyogrio.raw
import pytest
import rioxarray
import scipy.io
import xarray
from helpers import NAMES, TRANSFORM, read, stripe_rois, write_raster
from numpy.testing import assert_array_equal

import rsclass
from rsclass.scenes.false_color import composite

ROLES = ["blue", "green", "red", "nir", "swir1", "swir2"]


def envi(values, lines):
    values.tofile("s.dat")
    bands, rows, cols = values.shape
    layout = f"samples = {cols}\nlines = {rows}\nbands = {bands}\ndata type = 1\ninterleave = bsq\nbyte order = 0"
    Path("s.hdr").write_text(f"ENVI\n{layout}\n{lines}\n")
    return "s.dat"


@pytest.mark.parametrize(
    "lines",
    [
        "wavelength units = Nanometers\nwavelength = {2200, 1650, 830, 660, 560, 485}",
        "wavelength = {2.2,1.65,.83,.66,.56,.485}",
    ],
)
def test_roles_come_from_wavelengths_and_numbers_from_places(stripes, lines):
    scene = envi(stripes[0], lines)
    assert_array_equal(rsclass.open_scene(scene, bands=ROLES).read().values, stripes[0][::-1])
    assert_array_equal(rsclass.open_scene(scene, bands="1-5").read().values, stripes[0][:5])


def test_bad_bands_are_left_out_unless_named(stripes):
    scene = envi(stripes[0][:5], "bbl = {1, 0, 1.0,\n 0.0, 1}")
    for source in (scene, rioxarray.open_rasterio(scene)):
        assert_array_equal(rsclass.open_scene(source).read().values, stripes[0][:5:2])
    assert len(rsclass.open_scene(scene, bands="1-5").bands) == 5
    with pytest.raises(rsclass.InputError, match="bad-band list"):
        rsclass.open_scene(envi(stripes[0], "bbl = {1, 0}"))


@pytest.mark.parametrize("descriptions", [None, ["B2", "B3", "B4", "B8", "B11", "B12"], ROLES[::-1]])
def test_an_arrays_bands_are_its_files(stripes, descriptions):
    scene = write_raster("s.tif", stripes[0], descriptions)
    own = rsclass.open_scene(scene, bands="all").bands
    variables = rioxarray.open_rasterio(scene, band_as_variable=True)
    assert rsclass.open_scene(variables, bands="all").bands == own
    for part in (variables[["band_6", "band_2"]], rioxarray.open_rasterio(scene).sel(band=[6, 2])):
        assert rsclass.open_scene(part, bands="all").bands == (own[5], own[1])


def test_a_map_aligns_with_corner_coordinates(stripes):
    coords = {"band": ROLES, "y": TRANSFORM.f - 30 * np.arange(48), "x": TRANSFORM.c + 30 * np.arange(60)}
    array = xarray.DataArray(stripes[0], coords, attrs={"crs": "epsg:32633", "transform": TRANSFORM})
    model = rsclass.MaximumLikelihood().fit(rsclass.read_samples(array, stripe_rois()))
    made, _ = xarray.align(rsclass.classify(array, model).to_xarray(), array, join="exact")
    assert_array_equal(made, stripes[1])
    assert rsclass.open_map(made).grid.transform == TRANSFORM


@pytest.mark.parametrize("has_attributes", [True, False])
def test_netcdf_with_a_variable_for_each_band(stripes, has_attributes):
    values = stripes[0].astype("int16")
    array = rioxarray.open_rasterio(write_raster("s.tif", values)).assign_coords(band=ROLES)
    bands = array.to_dataset("band").rio.write_crs(array.rio.crs).rio.write_coordinate_system()
    if not has_attributes:
        bands = bands.drop_vars("spatial_ref").drop_attrs().drop_encoding()
    bands.to_netcdf("s.nc", engine="scipy")
    scene = rsclass.open_scene("s.nc")
    assert [band.role for band in scene.bands] == ROLES
    assert scene.grid.transform == TRANSFORM
    assert_array_equal(scene.read().values, values)
    assert_array_equal(rsclass.open_scene("NETCDF:s.nc:red").read().values, values[2:3])


@pytest.mark.parametrize(
    ("scene", "mask"), [("first.npy", "mask.npy"), ("last.npy", "both.mat"), ("both.mat", "both.mat")]
)
def test_arrays_in_files(cli, stripes, scene, mask):
    values, truth = stripes
    np.save("first.npy", values)
    np.save("last.npy", np.moveaxis(values, 0, -1))
    np.save("mask.npy", truth)
    scipy.io.savemat("both.mat", {"cube": np.moveaxis(values, 0, -1), "labels": truth, "bands": np.arange(6)})
    cli("classify", scene, "--rois", mask, "-o", "map.tif")
    assert_array_equal(read("map.tif"), truth)


def test_arrays_that_are_unclear_or_damaged(cli):
    np.save("cube.npy", np.ones((9, 10, 11)))
    assert "9 bands or 11" in cli.fails("info", "cube.npy")
    scipy.io.savemat("two.mat", {"a": np.ones((9, 9)), "b": np.ones((9, 9))})
    assert "several images: a, b" in cli.fails("info", "two.mat")
    for name in ("cube.npy", "two.mat"):
        os.truncate(name, 150)
        assert "damaged" in cli.fails("info", name)


@pytest.mark.parametrize("background", [0, 255])
def test_a_mask_painted_in_colours(stripes, background):
    palette = np.array([[background] * 3, [0, 0, 255], [0, 255, 0], [255, 255, 0]], "uint8")
    labels = stripes[1] * (np.arange(48) < 10)[:, None]
    mask = write_raster("mask.png", np.moveaxis(palette[labels], -1, 0), driver="PNG")
    samples = rsclass.read_samples(write_raster("s.tif", stripes[0]), mask)
    assert samples.legend.names == samples.legend.colors == ["#0000ff", "#00ff00", "#ffff00"]
    assert len(samples.X) == 600


def test_a_photo_is_shown_in_true_colour_and_is_no_mask(stripes):
    photo = write_raster("photo.tif", stripes[0][:3], photometric="rgb")
    assert_array_equal(composite(rsclass.open_scene(photo)).read().values, stripes[0][:3])
    with pytest.raises(rsclass.InputError, match="more than 256 colours"):
        rsclass.open_map(photo)


def test_an_erdas_map_without_map_information_is_in_pixels(stripes):
    header = b"HEAD74" + struct.pack("<hh6xii", 0, 1, 60, 48)
    Path("map.gis").write_bytes(header.ljust(128, b"\0") + stripes[1].tobytes())
    assert not rsclass.open_map("map.gis").grid.georeferenced


def test_class_names_in_a_value_table(stripes):
    columns = [np.array([3, 1, 2]), np.array(NAMES, object)]
    pyogrio.raw.write("map.tif.vat.dbf", None, columns, ["Value", "Class_name"], driver="ESRI Shapefile")
    assert rsclass.open_map(write_raster("map.tif", stripes[1])).legend.names == ["forest", "water", "bare"]
    os.truncate("map.tif.vat.dbf", 20)
    with pytest.raises(rsclass.InputError, match=r"map\.tif\.vat\.dbf"):
        rsclass.open_map("map.tif")
