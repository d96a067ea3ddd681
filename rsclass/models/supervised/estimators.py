"""From a fitted scikit-learn estimator to a predictor: plain arrays where its kind allows, or else itself."""

from __future__ import annotations

from contextlib import AbstractContextManager, nullcontext
from types import ModuleType
from typing import Any, TypeAlias

import numpy as np

from rsclass.base.errors import import_extra
from rsclass.base.frozen import frozen
from rsclass.models.supervised.predictors import Forest, Planes, Predictor, SupportVectors, shares_of_scores

Estimator: TypeAlias = Any
"""Whatever follows scikit-learn's interface. That package is optional, so its classes cannot be named here."""

_TRIAL_PIXELS = 200


def sklearn_module(name: str) -> ModuleType:
    return import_extra(f"sklearn.{name}", "sklearn", "This method")


def sklearn_version() -> str:
    return str(import_extra("sklearn", "sklearn", "This method").__version__)


def offers(estimator: Estimator, name: str) -> bool:
    """Whether an estimator has a method or a learned value. That depends on its settings, and not on its class."""
    return hasattr(estimator, name)


def openmp_threads(most: int | None) -> AbstractContextManager[object]:
    """Hold scikit-learn's compiled loops, which would use every core, to this many. None changes nothing."""
    if most is None:
        return nullcontext()
    return import_extra("threadpoolctl", "sklearn", "This method").threadpool_limits(most, user_api="openmp")


@frozen(eq=False)
class FittedEstimator(Predictor):
    """An estimator that predicts by itself.

    `trial_pixels` are blends of training pixels. A model file stores their classes, to prove on loading that the
    installed scikit-learn still gives the same ones.
    """

    estimator: Estimator
    trial_pixels: np.ndarray | None = None

    def winners(self, X: np.ndarray) -> np.ndarray:
        return np.searchsorted(self.estimator.classes_, self.estimator.predict(X.astype(float)))

    def shares(self, X: np.ndarray) -> np.ndarray:
        if offers(self.estimator, "predict_proba"):
            return self.estimator.predict_proba(X.astype(float))
        if offers(self.estimator, "decision_function"):
            scores = self.estimator.decision_function(X.astype(float))
            return shares_of_scores(scores.reshape(len(X), -1).T)
        return np.eye(len(self.estimator.classes_))[self.winners(X)]


def _blends(X: np.ndarray) -> np.ndarray:
    random = np.random.default_rng(0)
    parents = X[random.integers(len(X), size=(_TRIAL_PIXELS, 3))]
    return np.einsum("pk,pkb->pb", random.dirichlet(np.ones(3), _TRIAL_PIXELS), parents)


def _tree(estimator: Estimator, first_branch: int, first_leaf: int) -> Forest:
    """One tree, whose branches and leaves are numbered on from those given."""
    tree = estimator.tree_
    is_leaf = tree.children_left < 0
    is_branch = ~is_leaf
    leaf_numbers = first_leaf + np.cumsum(is_leaf) - 1
    branch_numbers = first_branch + np.cumsum(is_branch) - 1
    nodes = np.where(is_leaf, -1 - leaf_numbers, branch_numbers).astype(np.int32)
    children = np.column_stack([tree.children_left, tree.children_right])
    return Forest(
        roots=nodes[:1].copy(),
        children=nodes[children[is_branch]],
        features=tree.feature[is_branch].astype(np.int32),
        thresholds=tree.threshold[is_branch],
        leaf_shares=tree.value[is_leaf].squeeze(axis=1),
    )


def _forest(estimators: list[Estimator]) -> Forest:
    trees = []
    branch_count = 0
    leaf_count = 0
    for estimator in estimators:
        tree = _tree(estimator, branch_count, leaf_count)
        trees.append(tree)
        branch_count += len(tree.features)
        leaf_count += len(tree.leaf_shares)
    return Forest(
        roots=np.concatenate([tree.roots for tree in trees]),
        children=np.concatenate([tree.children for tree in trees]),
        features=np.concatenate([tree.features for tree in trees]),
        thresholds=np.concatenate([tree.thresholds for tree in trees]),
        leaf_shares=np.concatenate([tree.leaf_shares for tree in trees]),
    )


def _kind(estimator: Estimator) -> str | None:
    """The name of one of scikit-learn's own classes. A user's subclass may predict in its own way."""
    kind = type(estimator)
    return kind.__name__ if kind.__module__.startswith("sklearn.") else None


def _pipeline_as_arrays(pipeline: Estimator) -> Predictor | None:
    """The arrays of a standard scaler that is followed by a perceptron or an RBF machine."""
    if len(pipeline) != 2:
        return None
    scaler, last = pipeline.named_steps.values()
    if _kind(scaler) != "StandardScaler" or not (scaler.with_mean and scaler.with_std):
        return None
    if _kind(last) == "Perceptron":
        return Planes(mean=scaler.mean_, scale=scaler.scale_, weights=last.coef_, intercepts=last.intercept_)
    plain_votes = _kind(last) == "SVC" and not (offers(last, "predict_proba") or last.break_ties)
    if plain_votes and last.kernel == "rbf":
        sign = -1 if len(last.classes_) == 2 else 1  # scikit-learn turns a single machine round
        return SupportVectors(
            mean=scaler.mean_,
            scale=scaler.scale_,
            vectors=last.support_vectors_,
            sizes=last.n_support_,
            weights=sign * last.dual_coef_,
            intercepts=sign * last.intercept_,
            gamma=float(last._gamma),
        )
    return None


def _best_of_search(estimator: Estimator) -> Estimator:
    """A search predicts by its winner alone."""
    while _kind(estimator) and offers(estimator, "best_estimator_"):
        estimator = estimator.best_estimator_
    return estimator


def importances_of(estimator: Estimator) -> np.ndarray | None:
    """Each feature's share of a fitted estimator's importances. None unless it has some, as trees do."""
    importances = np.asarray(getattr(_best_of_search(estimator), "feature_importances_", ()), float)
    total = importances.sum()
    return importances / total if total > 0 else None


def as_predictor(estimator: Estimator, X: np.ndarray | None = None) -> Predictor:
    """The predictor of an estimator that was fitted on the `(pixels, features)` array `X`, if that is known."""
    estimator = _best_of_search(estimator)
    kind = _kind(estimator)
    if kind in ("RandomForestClassifier", "ExtraTreesClassifier"):
        return _forest(estimator.estimators_)
    if kind in ("DecisionTreeClassifier", "ExtraTreeClassifier"):
        return _forest([estimator])
    arrays = _pipeline_as_arrays(estimator) if kind == "Pipeline" else None
    if arrays is not None:
        return arrays
    trial_pixels = None if X is None else _blends(X)
    return FittedEstimator(estimator, trial_pixels)
