"""Land-cover classification of satellite scenes. Each name is imported on first use, to start quickly."""

import importlib
from typing import TYPE_CHECKING, Any

from rsclass._version import __version__ as __version__

if TYPE_CHECKING:
    from rsclass.accuracy.matrix import ErrorMatrix as ErrorMatrix
    from rsclass.base.errors import InputError as InputError
    from rsclass.base.errors import MissingExtraError as MissingExtraError
    from rsclass.base.errors import OutputError as OutputError
    from rsclass.base.errors import RsclassError as RsclassError
    from rsclass.base.legend import LandClass as LandClass
    from rsclass.base.legend import Legend as Legend
    from rsclass.io.model_files import load_model as load_model
    from rsclass.io.model_files import save_model as save_model
    from rsclass.jobs.assess import assess as assess
    from rsclass.jobs.check import check as check
    from rsclass.jobs.classify import classify as classify
    from rsclass.jobs.classify_many import classify_many as classify_many
    from rsclass.jobs.cluster import cluster as cluster
    from rsclass.jobs.compare import compare as compare
    from rsclass.jobs.cross_validate import cross_validate as cross_validate
    from rsclass.jobs.filter_map import filter_map as filter_map
    from rsclass.jobs.info import info as info
    from rsclass.jobs.preview import preview as preview
    from rsclass.jobs.read_reference import read_reference as read_reference
    from rsclass.jobs.read_samples import read_samples as read_samples
    from rsclass.jobs.sample import sample as sample
    from rsclass.jobs.stack import stack as stack
    from rsclass.jobs.summarize import summarize as summarize
    from rsclass.jobs.vectorize import vectorize as vectorize
    from rsclass.maps import ClassMap as ClassMap
    from rsclass.maps import open_map as open_map
    from rsclass.models import FuzzyKMeans as FuzzyKMeans
    from rsclass.models import GaussianMixture as GaussianMixture
    from rsclass.models import Isodata as Isodata
    from rsclass.models import KMeans as KMeans
    from rsclass.models import Mahalanobis as Mahalanobis
    from rsclass.models import MaximumLikelihood as MaximumLikelihood
    from rsclass.models import MinimumDistance as MinimumDistance
    from rsclass.models import NearestNeighbors as NearestNeighbors
    from rsclass.models import Perceptron as Perceptron
    from rsclass.models import RandomForest as RandomForest
    from rsclass.models import Scikit as Scikit
    from rsclass.models import SupportVectorMachine as SupportVectorMachine
    from rsclass.report import Report as Report
    from rsclass.report.assessment import Assessment as Assessment
    from rsclass.samples.samples import Samples as Samples
    from rsclass.scenes.opening import open_scene as open_scene
    from rsclass.scenes.scene import Scene as Scene

_MODULES = {
    "base.errors": "RsclassError InputError OutputError MissingExtraError",
    "base.legend": "Legend LandClass",
    "scenes.scene": "Scene",
    "scenes.opening": "open_scene",
    "samples.samples": "Samples",
    "jobs.read_samples": "read_samples",
    "models": "MinimumDistance Mahalanobis MaximumLikelihood GaussianMixture NearestNeighbors Scikit "
    "RandomForest SupportVectorMachine Perceptron KMeans FuzzyKMeans Isodata",
    "accuracy.matrix": "ErrorMatrix",
    "io.model_files": "save_model load_model",
    "maps": "ClassMap open_map",
    "jobs.filter_map": "filter_map",
    "report": "Report",
    "jobs.assess": "assess",
    "jobs.read_reference": "read_reference",
    "jobs.classify_many": "classify_many",
    "jobs.check": "check",
    "jobs.classify": "classify",
    "jobs.cluster": "cluster",
    "jobs.compare": "compare",
    "jobs.preview": "preview",
    "report.assessment": "Assessment",
    "jobs.sample": "sample",
    "jobs.stack": "stack",
    "jobs.info": "info",
    "jobs.summarize": "summarize",
    "jobs.cross_validate": "cross_validate",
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
