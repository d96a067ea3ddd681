"""Arrays that dask computes stay in their own graph, and rsclass works inside other people's dask programs."""

import pickle
import subprocess
import sys
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import rioxarray
from distributed import Client, LocalCluster
from helpers import MASK, OLINDA, TRAINING, VALIDATION, read
from numpy.testing import assert_array_equal

import rsclass
from rsclass.base.landmarks import KnownSpectra
from rsclass.tiling import cluster as cluster_runs

CHUNKS = 9


class Watched:
    """A raster as a dask-backed DataArray that counts how often each chunk is computed."""

    def __init__(self, path):
        self.computed = Counter()
        self._lock = threading.Lock()
        array = rioxarray.open_rasterio(path).load().chunk(y=120, x=120)
        self.array = array.copy(data=array.data.map_blocks(self._note, meta=array.data._meta, name=str(id(self))))

    def _note(self, block, block_id=None):
        with self._lock:
            self.computed[block_id] += 1
        return block

    def most_times(self):
        """How often any one chunk was computed since the last call."""
        most = max(self.computed.values(), default=0)
        self.computed.clear()
        return most


@pytest.mark.parametrize("tile_size", [None, 32, 176])
def test_each_chunk_is_computed_once_for_each_pass(model, olinda_map, tile_size):
    scene = Watched(OLINDA)
    class_map = rsclass.classify(scene.array, model, tile_size=tile_size)
    assert scene.most_times() == 0
    class_map.write("map.tif")
    assert len(scene.computed) == CHUNKS
    assert scene.most_times() == 1
    assert_array_equal(read("map.tif"), olinda_map.to_numpy())


JOBS = {
    "training": lambda array, model: rsclass.read_samples(array, TRAINING, tile_size=32),
    "context": lambda array, model: rsclass.classify(array, model, context=True, tile_size=32).to_numpy(),
    "lazy map": lambda array, model: rsclass.classify(array, model, tile_size=32).to_xarray().compute(),
    "lazy scene": lambda array, model: rsclass.open_scene(array, tile_size=32).to_xarray().compute(),
    "clustering": lambda array, model: rsclass.cluster(array, rsclass.KMeans(3), tile_size=32),
    "stack": lambda array, model: rsclass.stack(array, "stack.tif", tile_size=32),
    "majority": lambda array, model: rsclass.filter_map(rsclass.classify(array, model), majority=3).to_numpy(),
}


@pytest.mark.parametrize("job", JOBS)
def test_a_job_of_one_pass_computes_no_chunk_twice(model, job):
    scene = Watched(OLINDA)
    JOBS[job](scene.array, model)
    assert scene.most_times() == 1


def test_a_lazy_map_computes_only_the_chunks_that_are_asked_for(model, olinda_map):
    scene = Watched(OLINDA)
    corner = rsclass.classify(scene.array, model, tile_size=32, same_units=True).to_xarray()[:20, :20]
    assert_array_equal(corner, olinda_map.to_numpy()[:20, :20])
    assert len(scene.computed) == 4  # its own, and the other corners, which tell a collar of 255 from cloud


def test_a_lazy_mask_is_computed_once_a_pass():
    mask = Watched(MASK)
    found = rsclass.read_samples(OLINDA, mask.array, tile_size=32)
    assert_array_equal(found.X, rsclass.read_samples(OLINDA, MASK).X)
    assert mask.most_times() <= 2  # once to learn its classes, and once to place them


def test_a_lazy_scene_in_other_units_is_refused_when_it_is_computed(model, tmp_path):
    class_map = rsclass.classify(Watched(OLINDA).array * 40.0, model)
    with pytest.raises(rsclass.InputError, match="same_units"):
        class_map.write("map.tif")
    assert not list(tmp_path.glob("*map*"))
    with pytest.raises(rsclass.InputError, match="same_units"):
        class_map.to_numpy()
    with pytest.raises(rsclass.InputError, match="same_units"):
        class_map.to_xarray().compute()


def test_pickling_a_model_computes_nothing_and_keeps_its_scene_known():
    scene = Watched(OLINDA)
    samples = rsclass.read_samples(scene.array, TRAINING)
    model = rsclass.MaximumLikelihood().fit(samples)
    scene.most_times()
    copy = pickle.loads(pickle.dumps(model))
    assert scene.most_times() == 0
    assert_array_equal(copy.origin_.checksums, KnownSpectra.of(samples.X.T).checksums)


@pytest.fixture(scope="module")
def cluster():
    options = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None, "silence_logs": 50}
    with LocalCluster(n_workers=2, **options) as running:
        yield running


def test_an_array_that_is_persisted_on_a_cluster(cluster, olinda_map):
    expected = olinda_map.to_numpy()
    accuracy = rsclass.assess(olinda_map, VALIDATION)
    with Client(cluster):
        array = rioxarray.open_rasterio(OLINDA).load().chunk(y=120, x=120).persist()
        model = rsclass.MaximumLikelihood().fit(rsclass.read_samples(array, TRAINING))
        class_map = rsclass.classify(array, model, tile_size=64)
        assert_array_equal(class_map.to_numpy(), expected)
        assert_array_equal(class_map.to_xarray(), expected)
        assert_array_equal(class_map.write("map.tif").to_numpy(), expected)
        assert_array_equal(rsclass.assess(class_map, VALIDATION).matrix, accuracy.matrix)
        assert_array_equal(rsclass.open_scene(array).read((3, 4, 5, 6)).values, read(OLINDA)[:, 4:10, 3:8])
        rsclass.sample(class_map, 50)
        rsclass.vectorize(class_map, "map.gpkg")
        rsclass.preview(array, rois=TRAINING).write("preview.png")
        rsclass.summarize(rsclass.cluster(array, rsclass.KMeans(3))).write("report.html")


def test_the_check_of_a_mostly_empty_scene_waits_for_no_other_task(model, olinda_map):
    array = rioxarray.open_rasterio(OLINDA).load()
    west = array.where(array.x < array.x[120]).chunk(y=128, x=128)
    options = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None, "silence_logs": 50}
    with ThreadPoolExecutor(1) as pool, LocalCluster(n_workers=1, **options) as lone:
        class_map = rsclass.classify(west, model, scheduler=lone.scheduler_address)
        found = pool.submit(class_map.to_numpy).result(timeout=90)
    assert_array_equal(found[:, :120], olinda_map.to_numpy()[:, :120])


def test_a_check_that_has_passed_is_kept_with_its_notice(model, caplog):
    rsclass.save_model(model, "model.json")
    bright = (rioxarray.open_rasterio(OLINDA).load()[:, :2, :2] * 0 + 250).astype("u1")
    class_map = rsclass.classify(bright.chunk(), "model.json")
    written = class_map.write("map.tif")
    class_map.to_numpy()
    assert caplog.text.count("unlike every class") == 1
    assert "unlike every class" in written.notes[0]


MAPPING_OVER_SCENES = """
import sys, distributed, rioxarray, rsclass
scene, rois = sys.argv[1:]
model = rsclass.MaximumLikelihood().fit(rsclass.read_samples(scene, rois))
with distributed.Client(processes=False, n_workers=1, threads_per_worker=1, dashboard_address=None) as client:
    futures = client.map(lambda size: int(rsclass.classify(scene, model, tile_size=size).counts[0]), [64, 128])
    array = rioxarray.open_rasterio(scene, chunks=128)
    client.submit(lambda: rsclass.classify(array.where(array.x < array.x[120]), model).counts).result()
    print(*client.gather(futures))
"""


def test_tasks_of_a_threaded_client_can_classify(olinda_map):
    """In a process of its own, so that a hang is a failure."""
    command = [sys.executable, "-c", MAPPING_OVER_SCENES, OLINDA, TRAINING]
    printed = subprocess.run(command, capture_output=True, text=True, timeout=60, check=True).stdout
    assert printed.split() == [str(olinda_map.counts[0])] * 2


def test_a_cluster_without_rsclass(cli, cluster):
    def hide():
        sys.modules["hidden rsclass"] = sys.modules.get("rsclass")
        sys.modules["rsclass"] = None

    def show():
        del sys.modules["rsclass"]
        if module := sys.modules.pop("hidden rsclass"):
            sys.modules["rsclass"] = module

    with Client(cluster, set_as_default=False) as client:
        worker = next(iter(client.scheduler_info()["workers"]))
        client.run(hide, workers=[worker])
        try:
            words = ["classify", OLINDA, "--rois", TRAINING, "-o", "map.tif", "--scheduler", cluster.scheduler_address]
            assert f"rsclass is not installed on {worker}" in cli.fails(*words)
        finally:
            client.run(show, workers=[worker])


def test_asking_for_workers_keeps_the_work_off_an_active_client(cluster, model, olinda_map, monkeypatch):
    expected = olinda_map.to_numpy()
    monkeypatch.setattr(cluster_runs, "run_on_cluster", None)
    with Client(cluster):
        assert np.array_equal(rsclass.classify(OLINDA, model, workers=1).to_numpy(), expected)
