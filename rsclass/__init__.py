"""Land-cover classification of satellite scenes. Each name is imported on first use, to start quickly."""

import importlib
from typing import TYPE_CHECKING, Any

from rsclass._version import __version__ as __version__

if TYPE_CHECKING:
    from rsclass.accuracy.matrix import ErrorMatrix as ErrorMatrix
    from rsclass.classifiers import FuzzyKMeans as FuzzyKMeans
    from rsclass.classifiers import GaussianMixture as GaussianMixture
    from rsclass.classifiers import Isodata as Isodata
    from rsclass.classifiers import KMeans as KMeans
    from rsclass.classifiers import Mahalanobis as Mahalanobis
    from rsclass.classifiers import MaximumLikelihood as MaximumLikelihood
    from rsclass.classifiers import MinimumDistance as MinimumDistance
    from rsclass.classifiers import NearestNeighbors as NearestNeighbors
    from rsclass.classifiers import Perceptron as Perceptron
    from rsclass.classifiers import RandomForest as RandomForest
    from rsclass.classifiers import Scikit as Scikit
    from rsclass.classifiers import SupportVectorMachine as SupportVectorMachine
    from rsclass.errors import InputError as InputError
    from rsclass.errors import MissingExtraError as MissingExtraError
    from rsclass.errors import OutputError as OutputError
    from rsclass.errors import RsclassError as RsclassError
    from rsclass.io.model_files import load_model as load_model
    from rsclass.io.model_files import save_model as save_model
    from rsclass.jobs.assess import assess as assess
    from rsclass.jobs.assess import read_reference as read_reference
    from rsclass.jobs.batch import classify_many as classify_many
    from rsclass.jobs.check import check as check
    from rsclass.jobs.classify import classify as classify
    from rsclass.jobs.cluster import cluster as cluster
    from rsclass.jobs.compare import compare as compare
    from rsclass.jobs.preview import preview as preview
    from rsclass.jobs.results import Assessment as Assessment
    from rsclass.jobs.sample import sample as sample
    from rsclass.jobs.stack import stack as stack
    from rsclass.jobs.summarize import info as info
    from rsclass.jobs.summarize import summarize as summarize
    from rsclass.jobs.validate import cross_validate as cross_validate
    from rsclass.jobs.vectorize import vectorize as vectorize
    from rsclass.legend import LandClass as LandClass
    from rsclass.legend import Legend as Legend
    from rsclass.maps import ClassMap as ClassMap
    from rsclass.maps import open_map as open_map
    from rsclass.maps.filtered import filter_map as filter_map
    from rsclass.opening import open_scene as open_scene
    from rsclass.report import Report as Report
    from rsclass.samples import Samples as Samples
    from rsclass.samples import read_samples as read_samples
    from rsclass.scene import Scene as Scene

_MODULES = {
    "errors": "RsclassError InputError OutputError MissingExtraError",
    "legend": "Legend LandClass",
    "scene": "Scene",
    "opening": "open_scene",
    "samples": "Samples read_samples",
    "classifiers": "MinimumDistance Mahalanobis MaximumLikelihood GaussianMixture NearestNeighbors Scikit "
    "RandomForest SupportVectorMachine Perceptron KMeans FuzzyKMeans Isodata",
    "accuracy.matrix": "ErrorMatrix",
    "io.model_files": "save_model load_model",
    "maps": "ClassMap open_map",
    "maps.filtered": "filter_map",
    "report": "Report",
    "jobs.assess": "assess read_reference",
    "jobs.batch": "classify_many",
    "jobs.check": "check",
    "jobs.classify": "classify",
    "jobs.cluster": "cluster",
    "jobs.compare": "compare",
    "jobs.preview": "preview",
    "jobs.results": "Assessment",
    "jobs.sample": "sample",
    "jobs.stack": "stack",
    "jobs.summarize": "info summarize",
    "jobs.validate": "cross_validate",
    "jobs.vectorize": "vectorize",
}
_HOMES = {name: module for module, names in _MODULES.items() for name in names.split()}

if not TYPE_CHECKING:
    __all__ = sorted(_HOMES)

    def __getattr__(name: str) -> Any:
        if name not in _HOMES:
            raise AttributeError(f"module 'rsclass' has no attribute '{name}'")
        return getattr(importlib.import_module(f"rsclass.{_HOMES[name]}"), name)

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]
