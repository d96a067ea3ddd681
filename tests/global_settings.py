"""A script that uses rsclass as a caller would, and prints the process's settings before and after as JSON."""

import csv
import gc
import importlib
import json
import logging
import os
import pkgutil
import signal
import sys
import warnings

# Some of these change settings themselves when they are imported.
THIRD_PARTY = """
    affine dask.array dask.threaded distributed jinja2 llvmlite.binding matplotlib.figure numba numpy PIL.Image
    platformdirs pyogrio.raw rasterio.features rasterio.warp rich_click scipy.cluster.hierarchy scipy.optimize
    scipy.sparse.csgraph scipy.special scipy.stats shapely sklearn.base xarray
""".split()


def loggers_that_are_set():
    """A logger that was only created changes nothing."""
    named = [logger for logger in logging.root.manager.loggerDict.values() if isinstance(logger, logging.Logger)]
    return {
        logger.name: repr((logger.level, logger.handlers, logger.filters, logger.propagate))
        for logger in [logging.root, *named]
        if logger.level or logger.handlers or logger.filters or not logger.propagate
    }


def settings():
    import dask
    import matplotlib
    import numpy as np

    return {
        "warning filters": [repr(entry) for entry in warnings.filters],
        "csv field limit": csv.field_size_limit(),
        "loggers": loggers_that_are_set(),
        "numpy errors": np.geterr(),
        "numpy printing": repr(np.get_printoptions()),
        "dask": repr(dask.config.config),
        "matplotlib": {name: repr(value) for name, value in dict.items(matplotlib.rcParams)},  # resolves no backend
        "environment": dict(os.environ),
        "garbage collection": gc.get_threshold(),
        "interrupt handler": repr(signal.getsignal(signal.SIGINT)),
    }


def import_every_module():
    import rsclass

    for module in pkgutil.walk_packages(rsclass.__path__, "rsclass."):
        if module.name != "rsclass.__main__":
            importlib.import_module(module.name)


def classify_and_report(scene, rois):
    import rsclass

    samples = rsclass.read_samples(scene, rois)
    model = rsclass.MaximumLikelihood().fit(samples)
    class_map = rsclass.classify(scene, model).write("map.tif")
    rsclass.summarize(class_map, rsclass.cross_validate(samples, model), samples).write("report.html")


if __name__ == "__main__":
    for name in THIRD_PARTY:
        importlib.import_module(name)
    stages = {"before": settings()}
    import_every_module()
    stages["imported"] = settings()
    classify_and_report(*sys.argv[1:])
    stages["used"] = settings()
    print(json.dumps(stages))
