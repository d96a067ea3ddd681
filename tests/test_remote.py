"""A real dask cluster and a real web server, both on this machine's loopback address."""

import os
import re
import shutil
import socket
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import dask
import numpy as np
import pytest
import rasterio.shutil
from distributed import Client, LocalCluster
from helpers import OLINDA, TRAINING, VALIDATION, read, write_raster
from numpy.testing import assert_array_equal

import rsclass
from rsclass.models import CLUSTERING, METHODS
from rsclass.tiling import cluster as cluster_runs


def start_cluster(workers):
    return LocalCluster(
        n_workers=workers, threads_per_worker=1, host="127.0.0.1", dashboard_address=None, silence_logs=50
    )


@pytest.fixture(scope="module")
def cluster():
    with start_cluster(2) as running:
        yield running


def test_every_method_gives_the_same_map_on_a_cluster(cli, cluster):
    for method in METHODS:
        words = (
            ["cluster", "-k", 4, "--sample", "all"] if method in CLUSTERING else ["classify", "--reference", VALIDATION]
        )
        words += [OLINDA, "--rois", TRAINING, "-m", method, "--overwrite", *["--context"] * (method == "mixture")]
        local = cli.json(*words, "-o", "local.tif")
        remote = cli.json(*words, "-o", "remote.tif", "--scheduler", cluster.scheduler_address, "--tile-size", 128)
        assert_array_equal(read("remote.tif"), read("local.tif"))
        assert remote["accuracy"] == local["accuracy"]


def test_other_jobs_on_a_cluster(cli, cluster, olinda_map):
    olinda_map.write("map.tif")
    for *words, suffix in (
        ["filter", "map.tif", "--majority", 3, "--sieve", 9, "tif"],
        ["sample", "map.tif", "csv"],
        ["preview", OLINDA, "--rois", TRAINING, "png"],
        ["vectorize", "map.tif", "geojson"],
    ):
        Path("remote").mkdir(exist_ok=True)
        cli(*words, "-o", f"out.{suffix}")
        cli(*words, "-o", f"remote/out.{suffix}", "--scheduler", cluster.scheduler_address)
        content = read if suffix == "tif" else Path.read_bytes
        assert np.array_equal(content(Path(f"out.{suffix}")), content(Path(f"remote/out.{suffix}")))


def test_an_active_client_is_used_and_only_labels_travel(cluster, model, olinda_map):
    from distributed import get_task_stream

    expected = olinda_map.to_numpy()
    with Client(cluster) as client, get_task_stream(client) as stream:
        assert_array_equal(rsclass.classify(OLINDA, model, tile_size=176).to_numpy(), expected)
    tiles = [task for task in stream.data if "tile-" in str(task["key"])]
    assert len(tiles) == 4
    assert sum(task["nbytes"] for task in tiles) == expected.nbytes


def test_a_killed_worker_changes_nothing(model, olinda_map):
    quick = dask.config.set({"distributed.comm.timeouts.connect": "3s"})  # for calls to the dead worker
    with quick, start_cluster(2) as own, Client(own, set_as_default=False) as client:
        victim = next(iter(client.run(os.getpid).values()))

        def progress(label, done, total):
            if done == 20:
                os.kill(victim, 9)

        rsclass.classify(OLINDA, model, tile_size=32, scheduler=own.scheduler_address, progress=progress).write(
            "map.tif"
        )
        assert victim not in client.run(os.getpid).values()
    assert_array_equal(read("map.tif"), olinda_map.to_numpy())


def test_a_worker_that_cannot_see_the_scene(cluster, model):
    class_map = rsclass.classify(shutil.copy(OLINDA, "scene.tif"), model, scheduler=cluster.scheduler_address)
    os.remove("scene.tif")
    with pytest.raises(rsclass.InputError, match=r"worker failed: Cannot open scene\.tif.*same paths"):
        class_map.write("map.tif")
    assert not os.listdir()


def test_a_scheduler_that_does_not_answer_or_has_no_worker(cli, monkeypatch):
    monkeypatch.setattr(cluster_runs, "PATIENCE", 1)
    words = ["classify", OLINDA, "--rois", TRAINING, "-o", "map.tif", "--scheduler"]
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        assert "No dask scheduler answers" in cli.fails(*words, f"tcp://127.0.0.1:{closed.getsockname()[1]}")
    with start_cluster(0) as empty:
        assert "no worker" in cli.fails(*words, empty.scheduler_address)


class Ranges(BaseHTTPRequestHandler):
    """Serves one file by range, and from `server.breaks_at` on fails in the way of `server.fault`."""

    def do_HEAD(self):
        self.send_response(200 if "scene.tif" in self.path else 404)
        self.send_header("Content-Length", str(len(self.server.data)))
        self.end_headers()

    def do_GET(self):
        if "scene.tif" not in self.path:
            return self.send_error(404)
        first, last = map(int, re.findall(r"\d+", self.headers["Range"]))
        body, broken = self.server.data[first : last + 1], last > self.server.breaks_at
        if broken and self.server.fault != "cut":
            return self.send_error(self.server.fault)
        self.send_response(206)
        self.send_header("Content-Range", f"bytes {first}-{first + len(body) - 1}/{len(self.server.data)}")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.server.sent += len(body)
        return self.wfile.write(body[: len(body) // 2] if broken else body)

    def log_message(self, *_):
        pass


@pytest.fixture
def server(model, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    rsclass.save_model(model, "model.json")
    rasterio.shutil.copy(
        write_raster("plain.tif", np.tile(read(OLINDA), (1, 4, 4))),
        "scene.tif",
        driver="COG",
        blocksize=256,
        overviews="none",
    )
    with ThreadingHTTPServer(("127.0.0.1", 0), Ranges) as serving:
        serving.data, serving.sent, serving.breaks_at = Path("scene.tif").read_bytes(), 0, np.inf
        serving.url = f"http://127.0.0.1:{serving.server_port}/{Path.cwd().name}/scene.tif?token=SECRET"
        threading.Thread(target=serving.serve_forever).start()
        yield serving
        serving.shutdown()


def test_a_cog_is_read_by_window(cli, server, model, monkeypatch):
    words = [
        "classify",
        server.url,
        "--model",
        "model.json",
        "--window",
        "300,300,200,200",
        "-o",
        "map.tif",
        "--report",
        "r.json",
    ]
    monkeypatch.setattr("sys.argv", ["rsclass", *words])
    result = cli(*words)
    assert_array_equal(read("map.tif"), rsclass.classify("scene.tif", model, window=(300, 300, 200, 200)).to_numpy())
    assert 0 < server.sent < len(server.data) / 8
    assert "SECRET" not in result.output + Path("r.json").read_text() + Path("map.tif").read_text("latin-1")


@pytest.mark.parametrize("fault", [403, 500, "cut"])
def test_a_failed_read_is_an_error_and_no_hole(cli, server, fault):
    server.breaks_at, server.fault = len(server.data) * 0.9, fault
    message = cli.fails("classify", server.url, "--model", "model.json", "-o", "map.tif")
    assert "Cannot read rows" in message
    assert "SECRET" not in message
