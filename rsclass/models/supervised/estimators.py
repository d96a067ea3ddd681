"""From a fitted scikit-learn estimator to a predictor: plain arrays where its kind allows, or else itself."""

from __future__ import annotations

from dataclasses import dataclass
from types import ModuleType
from typing import Any, TypeAlias

import numpy as np

from rsclass.base.errors import import_extra
from rsclass.models.supervised.predictors import Forest, Planes, Predictor, SupportVectors, shares_of_scores

Estimator: TypeAlias = Any
"""Whatever follows scikit-learn's interface. That package is optional, so its classes cannot be named here."""

_TRIAL_PIXELS = 200


def sklearn_module(name: str) -> ModuleType:
    return import_extra(f"sklearn.{name}", "sklearn", "This method")


def sklearn_version() -> str:
    return str(import_extra("sklearn", "sklearn", "This method").__version__)


@dataclass(frozen=True, eq=False)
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
        if hasattr(self.estimator, "predict_proba"):
            return self.estimator.predict_proba(X.astype(float))
        if hasattr(self.estimator, "decision_function"):
            return shares_of_scores(self.estimator.decision_function(X.astype(float)).reshape(len(X), -1).T)
        return np.eye(len(self.estimator.classes_))[self.winners(X)]


def _blends(X: np.ndarray) -> np.ndarray:
    random = np.random.default_rng(0)
    parents = X[random.integers(len(X), size=(_TRIAL_PIXELS, 3))]
    return np.einsum("pk,pkb->pb", random.dirichlet(np.ones(3), _TRIAL_PIXELS), parents)


def _forest(trees: list[Estimator]) -> Forest:
    """Number the branches of all trees through, and their leaves too."""
    roots, children, features, thresholds, leaf_shares = [], [], [], [], []
    branch_count = leaf_count = 0
    for tree in (estimator.tree_ for estimator in trees):
        is_leaf = tree.children_left < 0
        is_branch = ~is_leaf
        node = np.where(is_leaf, -leaf_count - np.cumsum(is_leaf), branch_count + np.cumsum(is_branch) - 1)
        roots.append(node[0])
        children.append(node[np.column_stack([tree.children_left, tree.children_right])[is_branch]])
        features.append(tree.feature[is_branch])
        thresholds.append(tree.threshold[is_branch])
        leaf_shares.append(tree.value[is_leaf, 0])
        branch_count += is_branch.sum()
        leaf_count += is_leaf.sum()
    return Forest(
        roots=np.array(roots, np.int32),
        children=np.concatenate(children).astype(np.int32),
        features=np.concatenate(features).astype(np.int32),
        thresholds=np.concatenate(thresholds),
        leaf_shares=np.concatenate(leaf_shares),
    )


def _kind(estimator: Estimator) -> str | None:
    """The name of one of scikit-learn's own classes. A user's subclass may predict in its own way."""
    kind = type(estimator)
    return kind.__name__ if kind.__module__.startswith("sklearn.") else None


def _after_scaler(scaler: Estimator, last: Estimator) -> Predictor | None:
    if _kind(scaler) != "StandardScaler" or not (scaler.with_mean and scaler.with_std):
        return None
    if _kind(last) == "Perceptron":
        return Planes(scaler.mean_, scaler.scale_, last.coef_, last.intercept_)
    plain_votes = _kind(last) == "SVC" and not (hasattr(last, "predict_proba") or last.break_ties)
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


def as_predictor(estimator: Estimator, X: np.ndarray | None = None) -> Predictor:
    """The predictor of an estimator that was fitted on the `(pixels, features)` array `X`, if that is known."""
    while _kind(estimator) and hasattr(estimator, "best_estimator_"):  # a search predicts by its winner alone
        estimator = estimator.best_estimator_
    kind = _kind(estimator)
    if kind in ("RandomForestClassifier", "ExtraTreesClassifier"):
        return _forest(estimator.estimators_)
    if kind in ("DecisionTreeClassifier", "ExtraTreeClassifier"):
        return _forest([estimator])
    if kind == "Pipeline" and len(estimator) == 2 and (arrays := _after_scaler(*estimator.named_steps.values())):
        return arrays
    return FittedEstimator(estimator, None if X is None else _blends(X))
