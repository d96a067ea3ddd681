"""The examples in docstrings run, from a folder that has the sample data."""

import doctest
import importlib
import shutil

import pytest
from helpers import ROOT

import rsclass

SOURCES = [path for path in sorted((ROOT / "rsclass").rglob("*.py")) if ">>> " in path.read_text(encoding="utf-8")]
MODULES = [".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__") for path in SOURCES]


@pytest.mark.parametrize("name", MODULES)
def test_examples(name):
    for folder in ("scenes", "training_rois"):
        shutil.copytree(ROOT / folder, folder)
    flags = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
    results = doctest.testmod(importlib.import_module(name), extraglobs={"rsclass": rsclass}, optionflags=flags)
    assert results.attempted
    assert not results.failed
