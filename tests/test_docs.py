"""The README, the manual and the notebooks run as they stand."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import nbclient
import nbformat
import pytest
from helpers import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
SET_UP = re.compile(r"^(make|python -m (venv|pip)|python benchmarks)", re.M)


def blocks(page):
    found = re.findall(r"^```(sh|python)\n(.*?)^```", page.read_text(encoding="utf-8"), re.M | re.S)
    return [(language, code) for language, code in found if not SET_UP.search(code)]


@pytest.fixture
def with_sample_data():
    for folder in ("scenes", "training_rois"):
        shutil.copytree(ROOT / folder, folder)


@pytest.mark.skipif(os.name != "posix", reason="the examples use a POSIX shell")
@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page)], ids=lambda page: page.name)
def test_examples(with_sample_data, page):
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    steps = blocks(page)
    script = "".join(code for language, code in steps if language == "python")  # a page's Python is one script
    for n, (language, code) in enumerate(steps):
        if language == "python" and any(later == "python" for later, _ in steps[n + 1 :]):
            continue
        Path("example").write_text(code if language == "sh" else script, encoding="utf-8")
        with open("log", "w") as log:
            command = ["bash", "-e"] if language == "sh" else [sys.executable]
            status = subprocess.call([*command, "example"], stdout=log, stderr=log, env=environment, timeout=300)
        assert status == 0, Path("log").read_text()


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CONTRIBUTING.md"], ids=lambda page: page.name)
def test_links(page):
    for target, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        linked = page.parent / target if target else page
        assert linked.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text(encoding="utf-8"), re.M)
            assert anchor in [heading.lower().replace(" ", "-") for heading in headings]


@pytest.mark.parametrize("path", sorted((ROOT / "notebooks").glob("*.ipynb")), ids=lambda path: path.name)
def test_notebooks(with_sample_data, path):
    def pictures():
        return sum("image/png" in out.get("data", ()) for cell in notebook.cells for out in cell.get("outputs", ()))

    notebook = nbformat.read(path, as_version=4)
    stored = pictures()
    Path("notebooks").mkdir()
    nbclient.NotebookClient(notebook, timeout=300, resources={"metadata": {"path": "notebooks"}}).execute()
    assert pictures() == stored > 0
