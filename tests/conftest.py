import json
import os
from pathlib import Path

import pytest
from click.testing import CliRunner
from helpers import OLINDA, TRAINING, planted
from hypothesis import HealthCheck, settings

import rsclass
from rsclass.cli.program import program
from rsclass.io.raster_source import FileHandle

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, max_examples=40, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def real():
    if not os.environ.get("RSCLASS_REAL_DATA"):
        pytest.skip("RSCLASS_REAL_DATA is not set")
    return Path(os.environ["RSCLASS_REAL_DATA"])


@pytest.fixture(scope="session")
def samples():
    return rsclass.read_samples(OLINDA, TRAINING)


@pytest.fixture(scope="session")
def model(samples):
    return rsclass.MaximumLikelihood().fit(samples)


@pytest.fixture(scope="session")
def olinda_map(model):
    return rsclass.classify(OLINDA, model)


@pytest.fixture
def stripes():
    """Six-band values in three upright stripes, and the true class of each pixel."""
    return planted()


class Cli:
    """Runs the program in this process. Any exception that is not an exit fails the test."""

    def __call__(self, *words, status=0):
        result = CliRunner().invoke(program, [str(word) for word in words], catch_exceptions=False, prog_name="rsclass")
        assert result.exit_code == status, result.stderr
        return result

    def json(self, *words):
        return json.loads(self(*words, "--json").stdout)

    def fails(self, *words):
        """The error message, after checking that the run changed no file here."""
        before = {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}
        result = self(*words, status=1)
        assert {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()} == before
        assert not result.stdout
        return result.stderr.splitlines()[-1]


@pytest.fixture
def cli():
    return Cli()


@pytest.fixture
def views_read(monkeypatch):
    """The views that are read from raster files during a test."""
    views = []
    read = FileHandle.read

    def noting_read(handle, indexes, view, out):
        views.append(view)
        read(handle, indexes, view, out)

    monkeypatch.setattr(FileHandle, "read", noting_read)
    return views
