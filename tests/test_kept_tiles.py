"""Clustering decodes a slow scene once, and gives the same map whether or not its tiles can be kept."""

import gc
import pickle
import tempfile

import numpy as np
import pytest
from helpers import OLINDA
from numpy.testing import assert_array_equal

import rsclass
from rsclass.io.raster_source import FileHandle
from rsclass.scenes import kept_tiles

READING = {"tile_size": 112, "nodata": 60}


def clusters(**options):
    return rsclass.cluster(OLINDA, rsclass.KMeans(3, n_init=1), sample=5000, **READING, **options)


@pytest.fixture
def expected(monkeypatch):
    """The map without keeping. Afterwards, every tile counts as slow."""
    monkeypatch.setattr(kept_tiles, "SLOW_SECONDS_A_BYTE", np.inf)
    codes = clusters().to_numpy()
    assert 0 < np.mean(codes == 0) < 1
    monkeypatch.setattr(kept_tiles, "SLOW_SECONDS_A_BYTE", 0)
    return codes


def reads_for(class_map, expected, monkeypatch):
    reads = []
    read = FileHandle.read
    monkeypatch.setattr(FileHandle, "read", lambda *arguments: reads.append(read(*arguments)))
    assert_array_equal(class_map.to_numpy(), expected)
    return len(reads)


def test_the_map_reads_nothing_again(expected, monkeypatch):
    class_map = clusters()
    assert reads_for(class_map, expected, monkeypatch) == 0
    assert_array_equal(class_map.read((5, 100, 200, 30)), expected[100:130, 5:205])


def test_tiles_without_room_are_read_again(expected, monkeypatch):
    monkeypatch.setattr(kept_tiles, "MOST_BYTES", 200_000)
    assert reads_for(clusters(), expected, monkeypatch) > 0


def test_a_copy_reads_the_scene(expected, monkeypatch):
    assert reads_for(pickle.loads(pickle.dumps(clusters())), expected, monkeypatch) > 0


def test_a_missing_temporary_folder_is_done_without(expected, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", "absent")
    assert reads_for(clusters(), expected, monkeypatch) > 0


def test_the_file_goes_with_the_map(expected):
    class_map = clusters()
    file = class_map._kept._file
    written = class_map.write("map.tif")
    del class_map
    gc.collect()
    assert file.closed
    assert_array_equal(written.to_numpy(), expected)
