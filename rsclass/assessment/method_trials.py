"""Trying several methods on the same held-out folds."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

from rsclass.accuracy.matrix import ErrorMatrix
from rsclass.assessment.held_out import Folds, hold_out
from rsclass.base.errors import InputError, MissingExtraError, listing, require
from rsclass.base.sources import MethodSource
from rsclass.kernels.native import working_seconds
from rsclass.maps import ClassMap
from rsclass.maps.prediction import predict_map
from rsclass.models import METHODS, Clusterer, Model, Supervised, as_model
from rsclass.models.decision import Decision
from rsclass.report.classes import ListedClass
from rsclass.report.methods import MethodRanking, MethodScore
from rsclass.samples.clustering import centres_file, fit_to_pixels, with_centres_read
from rsclass.samples.naming import name_clusters
from rsclass.samples.samples import Samples
from rsclass.scenes.pixels import DrawnPixels, draw_pixels

_FEWEST_CLUSTERS = 8
_CLUSTERS_PER_CLASS = 2


@dataclass(eq=False, kw_only=True)
class MethodTrials:
    """The settings that all methods share, and the scores, notices and files of those that were tried."""

    samples: Samples
    folds: Folds
    n_clusters: int | None
    context: bool
    reduce: str | None
    seed: int
    encoding: str | None
    scores: list[MethodScore] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    models: dict[str, Model] = field(default_factory=dict)
    """By name. A clustering model is fitted to the scene, and the others are not fitted."""
    files: list[str] = field(default_factory=list)
    _drawn_by_seed: dict[int, DrawnPixels] = field(default_factory=dict, init=False)

    @property
    def ranking(self) -> MethodRanking:
        classes = [ListedClass.of(entry) for entry in self.samples.legend]
        return MethodRanking(
            sorted(self.scores, key=lambda score: -score.matrix.overall), classes, self.folds.split_classes
        )

    def map_by(self, name: str) -> ClassMap:
        """The lazy map of a method that has learned from all the ROIs, as `classify` or `cluster` would make it."""
        model = self.models[name]
        if isinstance(model, Clusterer):
            fitted: Model = name_clusters(model, self.samples)
        else:
            fitted = model.clone().fit_quietly(self.samples)
        return predict_map(self.samples.scene, fitted, Decision(context=self.context), same_units=True)

    def try_these(self, methods: Sequence[MethodSource]) -> None:
        """A method that cannot be used is an error."""
        require(
            self.n_clusters is None or any(isinstance(as_model(method), Clusterer) for method in methods),
            "`n_clusters=` is for clustering methods, and none is among those named.",
        )
        require(methods, "Name a method to compare.")
        for method in methods:
            self._try(method)

    def try_all(self) -> None:
        """A method that cannot be used is left out, with a notice."""
        not_installed = []
        for name in METHODS:
            try:
                self._try(name)
            except MissingExtraError:
                not_installed.append(name)
            except InputError as error:
                self.notes.append(f"{name} is left out: {error}")
        if not self.scores:
            raise InputError(self.notes[0])
        if not_installed:
            self.notes.append(
                f"{listing(not_installed)} need the 'sklearn' extra, and are left out. "
                "Install it with: pip install scikit-learn skops"
            )

    def _candidate(self, method: MethodSource) -> Model:
        """The model to try. One that is given as an object keeps the settings that the comparison leaves open."""
        model = as_model(method)
        settings: dict[str, object] = {}
        if isinstance(method, str):
            settings["seed"] = self.seed
            settings["n_clusters"] = max(_FEWEST_CLUSTERS, _CLUSTERS_PER_CLASS * len(self.samples.legend))
        if self.n_clusters is not None:
            settings["n_clusters"] = self.n_clusters
        if self.reduce is not None:
            require(
                model.reduce in (None, self.reduce), f"{method!r} has a reduction of its own. Leave out one of the two."
            )
            settings["reduce"] = self.reduce
        return model.set_params(**{name: value for name, value in settings.items() if name in model.setting_names()})

    def _pixels_for(self, model: Clusterer) -> DrawnPixels:
        if model.seed not in self._drawn_by_seed:
            self._drawn_by_seed[model.seed] = draw_pixels(self.samples.scene, seed=model.seed)
        return self._drawn_by_seed[model.seed]

    def _with_inputs_read(self, model: Clusterer) -> Clusterer:
        if file := centres_file(model):
            self.files.append(file)
        model = with_centres_read(model, self.samples.scene, self.encoding)
        require(
            self.n_clusters in (None, model.n_clusters),
            f"There are {model.n_clusters} starting centres, but `n_clusters=` asks for {self.n_clusters}. "
            "Leave it out.",
        )
        self._pixels_for(model)
        return model

    def _most_trained(self, model: Model) -> int | None:
        """How many pixels a method learns from in each fold, if it is too slow for them all."""
        most = model.most_compared if isinstance(model, Supervised) and not self.samples.limit.chosen else None
        return most if most and most < self.folds.most_trained else None

    def _try(self, method: MethodSource) -> None:
        model = self._candidate(method)
        name = model.method if isinstance(method, str) else repr(method)
        # Imports, reading and compiling are no part of a method's time.
        model.prepare()
        if isinstance(model, Clusterer):
            model = self._with_inputs_read(model)
        most = self._most_trained(model)
        start = working_seconds()
        if isinstance(model, Clusterer):
            fit_to_pixels(model, self._pixels_for(model))
        held_out = hold_out(self.samples, model, Decision(context=self.context), self.folds, most_trained=most)
        seconds = working_seconds() - start
        self.models[name] = model
        if most:
            self.notes.append(
                f"To save time, {name} learns from {most:,} pixels of each fold, drawn at random, and may do better "
                "with more. For a full trial, set `max_roi_pixels='all'` where the ROIs are read."
            )
        matrix = ErrorMatrix(held_out.error_matrix())
        self.scores.append(MethodScore(name=name, matrix=matrix, by_fold=held_out.accuracy_by_fold(), seconds=seconds))
