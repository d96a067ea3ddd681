"""TIFFs in one strip, or in a few high ones, against GDAL's reading of them."""

import errno
import gc
import os
import pickle
import tempfile
import zlib
from pathlib import Path

import numpy as np
import pytest
import rasterio
from guards import guarded
from helpers import write_raster
from numpy.testing import assert_array_equal

import rsclass
from rsclass.io import deflate, long_strips
from rsclass.kernels import native
from rsclass.kernels.lzw import lzw_decoded

HEIGHT, WIDTH = 90, 70


@pytest.fixture(autouse=True)
def small_is_long(monkeypatch, tmp_path):
    monkeypatch.setattr(long_strips, "_FEWEST_ROWS", 32)
    monkeypatch.setattr(long_strips, "_FEWEST_BYTES", 0)
    monkeypatch.setattr(long_strips, "_PIECE_BYTES", 3000)
    (tmp_path / "temporary").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "temporary"))


@pytest.fixture
def decoded(monkeypatch):
    """The number of each strip, whenever its decoding starts."""
    strips = []
    pieces_of = long_strips._Layout.pieces_of
    monkeypatch.setattr(
        long_strips._Layout, "pieces_of", lambda layout, strip: strips.append(strip) or pieces_of(layout, strip)
    )
    return strips


def image(dtype="uint8", seed=0):
    values = np.random.default_rng(seed).uniform(1, 120, (3, HEIGHT, WIDTH))
    values[:, 20:50] = 7
    return (values * {1: 1, 2: 250}.get(np.dtype(dtype).itemsize, -1e5)).astype(dtype)


def in_strips(values, rows=HEIGHT, **layout):
    return write_raster("scene.tif", values, blockysize=rows, **layout)


def stored(path):
    with rasterio.open(path) as dataset:
        offset, size = (int(dataset.get_tag_item(f"BLOCK_{key}_0_0", "TIFF", 1)) for key in ("OFFSET", "SIZE"))
    return slice(offset, offset + size)


@pytest.mark.parametrize("interleave", ["pixel", "band"])
@pytest.mark.parametrize("compress", ["deflate", "lzw", "none"])
@pytest.mark.parametrize(
    ("dtype", "layout"),
    [
        ("uint8", {}),
        ("uint8", {"predictor": 2, "rows": 40}),
        ("uint16", {"endianness": "big", "bigtiff": "yes"}),
        ("int16", {"predictor": 2, "endianness": "big"}),
        ("int32", {"predictor": 2}),
        ("float32", {"predictor": 2}),
        ("float32", {"predictor": 3, "rows": 40}),
        ("float64", {"predictor": 3, "endianness": "big"}),
    ],
)
def test_every_view_is_what_gdal_reads(dtype, layout, compress, interleave, monkeypatch):
    path = in_strips(image(dtype), compress=compress, interleave=interleave, **layout)
    with rasterio.open(path) as dataset:
        values = dataset.read()
    monkeypatch.delattr("rsclass.io.raster_source.FileHandle._fill")
    scene = rsclass.open_scene(path, bands=[3, 1])
    assert_array_equal(scene.read((5, 33, 41, 20)).values, values[[2, 0], 33:53, 5:46])
    assert_array_equal(scene.read((1, 2, 69, 88), step=7).values, values[[2, 0], 2::7, 1::7])
    assert_array_equal(pickle.loads(pickle.dumps(scene)).read().values, values[[2, 0]])


@pytest.mark.parametrize("layout", [{"compress": "zstd"}, {"compress": "lzw", "nbits": 7}, {"tiled": True, "rows": 96}])
def test_other_files_are_left_to_gdal(layout, decoded):
    assert_array_equal(rsclass.open_scene(in_strips(image(), **layout)).read().values, image())
    assert not decoded


def test_without_isal(monkeypatch, decoded):
    monkeypatch.setattr(deflate, "zlib", zlib)
    assert_array_equal(rsclass.open_scene(in_strips(image(), compress="deflate")).read().values, image())
    assert decoded == [0]


def test_each_strip_is_decoded_once_and_then_removed(decoded):
    path = in_strips(image(), compress="deflate", interleave="band")
    first = rsclass.open_scene(path)
    first.read((0, 40, 5, 5))
    rsclass.stack(path, "copy.tif", tile_size=16, workers=2)
    assert_array_equal(rsclass.open_scene("copy.tif").read().values, image())
    assert sorted(decoded) == [0, 1, 2]
    assert os.listdir("temporary")
    del first
    gc.collect()
    assert not os.listdir("temporary")


def test_a_file_that_is_replaced_is_read_afresh():
    scene = rsclass.open_scene(in_strips(image(), compress="lzw"))
    scene.read()
    in_strips(image(seed=1), compress="lzw")
    assert_array_equal(scene.read().values, image(seed=1))


@pytest.mark.parametrize("compress", ["deflate", "lzw", "none"])
def test_a_truncated_strip(compress):
    path = Path(in_strips(image(), compress=compress))
    path.write_bytes(path.read_bytes()[: stored(path).stop - 500])
    with pytest.raises(rsclass.InputError, match="truncated"):
        rsclass.open_scene(path).read()


def test_a_wrong_checksum():
    path = Path(in_strips(image(), compress="deflate"))
    content = bytearray(path.read_bytes())
    content[stored(path).stop - 1] ^= 1
    path.write_bytes(content)
    with pytest.raises(rsclass.InputError, match="truncated or damaged"):
        rsclass.open_scene(path).read()


def test_reading_goes_on_once_there_is_room_again(monkeypatch):
    def full(path, mode):
        if mode == "r+b":
            raise OSError(errno.ENOSPC, "No space left on device")
        return open(path, mode)

    scene = rsclass.open_scene(in_strips(image(), compress="deflate"))
    with monkeypatch.context() as patch:
        patch.setattr(long_strips, "open", full, raising=False)
        with pytest.raises(rsclass.InputError, match=r"No space left.*TMPDIR"):
            scene.read()
    assert_array_equal(scene.read().values, image())


@pytest.mark.parametrize("levels", [1, 2, 256])
def test_lzw_stays_within_its_arrays_even_if_damaged(levels, monkeypatch):
    random = np.random.default_rng(levels)
    values = random.integers(levels, size=(1, 300, 400), dtype=np.uint8)
    path = Path(in_strips(values, rows=300, compress="lzw"))
    content = path.read_bytes()[stored(path)]
    monkeypatch.setattr(native, "call", guarded(native.call))

    def decode(data):
        pieces = (data[start : start + 50_000] for start in range(0, len(data), 50_000))
        return b"".join(map(bytes, lzw_decoded(pieces, 100_000)))

    assert decode(content) == values.tobytes()
    half = len(content) // 2
    assert values.tobytes().startswith(decode(content[:half]))
    assert decode(content[:half] + random.bytes(half)).startswith(decode(content[:half]))
