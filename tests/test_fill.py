"""Masks, alpha bands and collars."""

import multiprocessing
import re
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import numpy as np
import pytest
import rasterio
import rioxarray
from helpers import write_raster
from numpy.testing import assert_array_equal

import rsclass

INSIDE = np.broadcast_to(np.arange(60) >= 7, (48, 60))


def valid_in(source, **options):
    return rsclass.open_scene(source, **options).read().valid


def add_mask(path, internal):
    with rasterio.Env(GDAL_TIFF_INTERNAL_MASK=internal), rasterio.open(path, "r+") as dataset:
        dataset.write_mask(INSIDE.copy())
    return path


@pytest.mark.parametrize("internal", [True, False])
def test_four_bytes_with_a_mask(stripes, internal):
    values, valid = rsclass.open_scene(
        add_mask(write_raster("s.tif", stripes[0][:4], photometric=None), internal)
    ).read()
    assert_array_equal(values, stripes[0][:4])
    assert_array_equal(valid, INSIDE)


@pytest.mark.parametrize("layout", [{"photometric": None}, {"photometric": None, "nodata": 0}, {"driver": "PNG"}])
def test_an_rgba_photo(stripes, layout):
    photo = np.stack([*stripes[0][:3], INSIDE * np.uint8(255)])
    values, valid = rsclass.open_scene(write_raster("photo.img", photo, **layout)).read()
    assert_array_equal(values, photo[:3])
    assert_array_equal(valid, INSIDE)


def test_a_photo_that_is_nearly_all_transparent():
    photo = np.full((4, 400, 400), 9, "uint8")
    photo[3] = 0
    photo[3, 300:310, 90:100] = 255
    assert valid_in(write_raster("photo.tif", photo, photometric=None)).sum() == 100


class Folder(BaseHTTPRequestHandler):
    """Serves the current folder's files by range, and lists none."""

    def do_GET(self):
        file = Path(Path(self.path).name)
        if not file.is_file():
            return self.send_error(404)
        data = file.read_bytes()
        first, last = map(int, re.findall(r"\d+", self.headers["Range"] or f"0-{len(data)}"))
        body = data[first : last + 1]
        self.send_response(206 if self.headers["Range"] else 200)
        self.send_header("Content-Range", f"bytes {first}-{first + len(body) - 1}/{len(data)}")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        return self.wfile.write(body if self.command == "GET" else b"")

    def do_HEAD(self):
        self.do_GET()

    def log_message(self, *_):
        pass


@pytest.fixture
def address(monkeypatch):
    """The server has its own process, as rasterio holds the GIL while GDAL looks for a mask."""
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with ThreadingHTTPServer(("127.0.0.1", 0), Folder) as server:
        serving = multiprocessing.get_context("fork").Process(target=server.serve_forever)
        serving.start()
        yield f"http://127.0.0.1:{server.server_port}/{Path.cwd().name}"
        serving.terminate()
        serving.join()


def test_a_mask_file_over_http(stripes, address):
    add_mask(write_raster("s.tif", stripes[0]), internal=False)
    assert_array_equal(valid_in(f"{address}/s.tif"), INSIDE)


def test_nodata_in_a_sidecar_over_http(stripes, address):
    write_raster("s.tif", np.where(INSIDE, stripes[0], np.uint16(777)))
    bands = "".join(f'<PAMRasterBand band="{n}"><NoDataValue>777</NoDataValue></PAMRasterBand>' for n in range(1, 7))
    Path("s.tif.aux.xml").write_text(f"<PAMDataset>{bands}</PAMDataset>")
    assert_array_equal(valid_in(f"{address}/s.tif"), INSIDE)


@pytest.mark.parametrize("nodata", [None, 1])
@pytest.mark.parametrize("fill", [np.uint16(0), np.uint8(255), np.uint16(65535), np.int16(-999), np.float32(-32767)])
def test_a_collar_is_fill(cli, stripes, fill, nodata):
    scene = write_raster("s.tif", np.where(INSIDE, stripes[0].clip(2), fill), nodata=nodata)
    cli("stack", scene, "-o", "copy.tif")
    cli("stack", scene, "-o", "whole.tif", "--nodata", "none")
    for source in (scene, "copy.tif", rioxarray.open_rasterio(scene, chunks=16)):
        assert_array_equal(valid_in(source), INSIDE)
        assert_array_equal(valid_in(source, window=(5, 5, 9, 9)), INSIDE[5:14, 5:14])
    assert valid_in(scene, nodata="none").all()
    assert valid_in("whole.tif").all()


def test_saturated_cloud_is_data_even_in_a_corner(stripes):
    values = stripes[0]
    values[:, :9, :9] = values[:, 20:30, 20:30] = 255
    assert valid_in(write_raster("s.tif", values)).all()


@pytest.mark.parametrize("value", [0, -999])
def test_a_single_bands_values_stay_unless_they_form_a_collar(cli, stripes, value):
    ndvi = stripes[0][0].astype("int16")
    ndvi[20:30, 20:30] = value
    assert valid_in(write_raster("ndvi.tif", ndvi)).all()
    collared = write_raster("collared.tif", np.where(INSIDE, stripes[0][0], np.int16(value)))
    cli("stack", collared, "-o", "copy.tif", "--window", "0,0,60,9")
    assert_array_equal(valid_in(collared), INSIDE)
    assert_array_equal(valid_in("copy.tif"), INSIDE[:9])


@pytest.mark.parametrize(("first_id", "ids"), [(1, [1, 2, 3]), (0, [0, 1, 2])])
def test_a_masks_background_of_255(stripes, first_id, ids):
    labels = np.full((48, 60), 255, "uint8")
    labels[:10] = stripes[1][:10] - 1 + first_id
    scene, mask = write_raster("s.tif", stripes[0]), write_raster("mask.tif", labels)
    assert rsclass.read_samples(scene, mask).legend.ids == ids
    assert 255 in rsclass.read_samples(scene, mask, roi_nodata=0).legend.ids


def test_255_is_a_class_on_a_background_of_0(stripes):
    labels = np.zeros((48, 60), "uint8")
    labels[:10] = np.array([0, 1, 2, 255])[stripes[1][:10]]
    samples = rsclass.read_samples(write_raster("s.tif", stripes[0]), write_raster("mask.tif", labels))
    assert samples.legend.ids == [1, 2, 255]
