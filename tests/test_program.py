"""The program and the package as a whole: start-up, help, streams, compiled code, extras."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from helpers import OLINDA, PROGRAM, TRAINING

import rsclass
from rsclass.cli.program import program
from rsclass.models import CLUSTERING, SUPERVISED

CLASSIFY = ["classify", str(OLINDA), "--rois", str(TRAINING), "-o", "map.tif", "--overwrite"]


def run(*words, python=(), **environment):
    done = subprocess.run(
        [sys.executable, *python, "-m", "rsclass", *words], capture_output=True, text=True, env=os.environ | environment
    )
    assert done.returncode == 0, done.stderr
    return done


def imported(*words):
    return {line.split("|")[-1].strip() for line in run(*words, python=["-X", "importtime"]).stderr.splitlines()}


def test_help_loads_no_numerical_library():
    for words in (["--help"], ["classify", "--help"]):
        assert not imported(*words) & {"numpy", "rasterio", "dask", "numba", "scipy", "matplotlib", "xarray"}


def test_a_plain_run_loads_only_what_it_needs():
    run(*CLASSIFY)
    modules = imported(*CLASSIFY)
    assert not modules & {"dask", "numba", "scipy", "matplotlib", "xarray", "pandas.core", "sklearn"}
    assert not modules & {"rsclass.models.clustering.kmeans", "rsclass.models.supervised.scikit"}
    in_tiles = imported(*CLASSIFY, "--tile-size", "256")
    assert "dask.threaded" in in_tiles
    assert "jinja2.environment" not in in_tiles


def test_what_is_hidden_from_dask_still_makes_a_report():
    run(*CLASSIFY, "--tile-size", "256", "--report", "report.html")
    assert "Overall accuracy" in Path("report.html").read_text(encoding="utf-8")


def test_each_command_and_method_is_listed_under_its_name():
    assert all(kind.method == name for family in (SUPERVISED, CLUSTERING) for name, kind in family.items())
    assert all(command.name == name for name, command in program.commands.items())


def test_every_public_name_resolves():
    assert all(getattr(rsclass, name).__name__ == name for name in rsclass.__all__)


@pytest.mark.parametrize("name", program.commands)
def test_help_has_groups_and_an_example(cli, name):
    text = " ".join(cli(name, "--help").stdout.split())
    assert f"Example: rsclass {name} " in text
    assert all(group in text for group in ("Output", "Running"))
    assert all(method in text for method in {"classify": SUPERVISED, "cluster": CLUSTERING}.get(name, ()))


@pytest.mark.parametrize(
    "words",
    [
        ["classify", OLINDA, "-o", "m.tif"],
        [*CLASSIFY, "--metric", "angle"],
        [*CLASSIFY, "--workers", 0],
        [*CLASSIFY, "--modle", "m"],
        ["cluster", OLINDA, "-o", "m.tif", "--reference", TRAINING],
    ],
)
def test_misuse_exits_with_2(cli, words):
    assert cli(*words, status=2).stderr
    assert not os.listdir()


def test_results_go_to_stdout_and_notices_to_stderr(cli):
    loud, quiet = cli(*CLASSIFY), cli(*CLASSIFY, "--quiet")
    assert loud.stderr.splitlines()[0] == "Bands used: 1 (blue), 2 (green), 3 (red), 4 (nir), 5 (swir1), 7 (swir2)"
    assert (quiet.stdout, quiet.stderr) == (loud.stdout, "")
    assert "\x1b" not in loud.stderr + loud.stdout


@pytest.mark.skipif(os.name != "posix", reason="needs a pseudo-terminal")
def test_a_terminal_gets_a_progress_bar():
    import pty

    ours, theirs = pty.openpty()
    process = subprocess.Popen(
        [*PROGRAM, *CLASSIFY, "--tile-size", "256"],
        stdout=subprocess.DEVNULL,
        stderr=theirs,
        env=os.environ | {"TERM": "xterm"},
    )
    shown = b""
    while b"Wrote" not in shown and b"rror" not in shown:
        shown += os.read(ours, 4096)
    assert process.wait() == 0
    assert b"Mapping" in shown


def test_loops_compile_once_and_need_no_writable_folder():
    cache = {"RSCLASS_CACHE_DIR": str(Path("cache").absolute())}
    first, second = run(*CLASSIFY, **cache), run(*CLASSIFY, **cache)
    assert ("Compiling" in first.stderr, "Compiling" in second.stderr) == (True, False)
    compiled = set(Path("cache").rglob("*.o"))
    later = [["cluster", OLINDA, "-m", method, "-o", "map.tif", "--overwrite"] for method in CLUSTERING]
    later += [[*CLASSIFY, "-m", method] for method in ("mindist", "mahalanobis", "mixture")]
    assert [run(*words, **cache).returncode for words in later] == [0] * 6
    assert set(Path("cache").rglob("*.o")) == compiled
    for file in Path("cache").rglob("*.o"):
        file.write_bytes(file.read_bytes()[:999])
    assert run(*CLASSIFY, **cache).stdout == first.stdout
    assert run(*CLASSIFY, RSCLASS_CACHE_DIR=str(Path("map.tif/cache").absolute())).stdout == first.stdout


def test_a_missing_extra_says_what_to_install(cli, monkeypatch):
    for name in ["distributed", "sklearn", *(name for name in sys.modules if name.startswith("sklearn."))]:
        monkeypatch.setitem(sys.modules, name, None)
    assert "pip install scikit-learn" in cli.fails(*CLASSIFY, "-m", "svm")
    assert "pip install distributed" in cli.fails(*CLASSIFY, "--scheduler", "tcp://127.0.0.1:1")
    assert len(cli.json("compare", OLINDA, "--rois", TRAINING)["methods"]) == len(SUPERVISED) + len(CLUSTERING) - 4
