"""The models as scikit-learn's tools see them.

No check of `check_estimator` is excused. Two things remain, which docs/python.md lists too:

- It warns that the models do not inherit from BaseEstimator, which would make scikit-learn a required dependency.
- For the same reason it leaves out its checks of clustering, so they are called here by name.
"""

import pickle
import subprocess
import sys

import numpy as np
import pandas
import pytest
from helpers import OLINDA, gaussian_classes
from numpy.testing import assert_array_equal
from sklearn.base import clone, is_classifier, is_clusterer
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils import estimator_checks, estimator_html_repr

import rsclass
from rsclass.models import CLUSTERING, METHODS, SUPERVISED

FORESTS = (rsclass.RandomForest, rsclass.ExtraTrees)
MODELS = [
    *(kind() for kind in SUPERVISED.values() if kind not in FORESTS),
    *(kind(n_estimators=5) for kind in FORESTS),  # the checks fit each some seventy times
    rsclass.Scikit(LogisticRegression()),
    rsclass.KMeans(3, n_init=1),
    rsclass.FuzzyKMeans(3, n_init=1, tol=1e-2),
    rsclass.Isodata(3),
]
every_model = pytest.mark.parametrize("model", MODELS, ids=lambda model: model.method)


def test_every_method_is_checked():
    assert {model.method for model in MODELS} == {*METHODS, rsclass.Scikit.method}


@every_model
@pytest.mark.filterwarnings("ignore:Estimator .* does not inherit from")
def test_check_estimator(model):
    results = estimator_checks.check_estimator(model, on_fail=None, on_skip=None)
    failures = {result["check_name"]: result["exception"] for result in results if result["status"] == "failed"}
    assert failures == {}
    assert len(results) > 35


@every_model
def test_names_of_columns(model):
    """check_estimator keeps this check for scikit-learn's own estimators."""
    estimator_checks.check_dataframe_column_names_consistency(type(model).__name__, model)
    X, y = gaussian_classes(0, 2, 3)
    fitted = clone(model).fit(pandas.DataFrame(X, columns=["red", "nir"]), y)
    assert fitted.feature_names_in_.tolist() == ["red", "nir"]
    assert not hasattr(fitted.fit(X, y), "feature_names_in_")


@pytest.mark.parametrize("method", CLUSTERING)
def test_checks_of_clustering(method):
    model = CLUSTERING[method]()
    assert is_clusterer(model)
    estimator_checks.check_clustering(method, model)
    estimator_checks.check_non_transformer_estimators_n_iter(method, model)


@every_model
def test_in_a_pipeline_a_search_and_cross_validation(model):
    X, y = gaussian_classes(0, 3, 3, spread=8)
    pipeline = make_pipeline(StandardScaler(), clone(model))
    setting = f"{type(model).__name__.lower()}__reduce"
    search = GridSearchCV(pipeline, {setting: [None, "pca:3"]}, cv=2, error_score="raise").fit(X, y)
    alone = clone(model).set_params(reduce=search.best_params_[setting])
    scaled = StandardScaler().fit_transform(X)
    assert_array_equal(search.predict(X), alone.fit(scaled, y).predict(scaled))
    assert type(model).__name__ in estimator_html_repr(search)

    scores = cross_val_score(model, X, y, cv=2, error_score="raise")
    assert scores.min() > 0.9 if is_classifier(model) else scores.max() < 0


def test_a_search_reaches_the_settings_of_a_wrapped_estimator():
    model = rsclass.Scikit(LogisticRegression())
    X, y = gaussian_classes(0, 3, 3, spread=8)
    kept = np.arange(len(y)) % (2 * y - 1) == 0  # classes of unequal size, which a timid model cannot tell apart
    search = GridSearchCV(model, {"estimator__C": [1e-12, 10]}, cv=2).fit(X[kept], y[kept])
    assert search.best_estimator_.estimator.C == 10
    assert model.clone().set_params(estimator__C=3).estimator.C == 3
    assert model.estimator.C == 1
    with pytest.raises(rsclass.InputError, match="no settings of its own"):
        model.set_params(seed__C=1)


def test_reports_give_only_the_models_own_settings(samples):
    model = rsclass.Scikit(make_pipeline(StandardScaler(), LogisticRegression())).fit(samples)
    class_map = rsclass.classify(OLINDA, model, window=(0, 0, 20, 20))
    for report in (rsclass.summarize(class_map), rsclass.cross_validate(samples, model, folds=2)):
        assert report["run"]["settings"].keys() == {"estimator", "seed", "reduce"}


def test_an_unfitted_model_raises_an_error_of_both_packages():
    with pytest.raises(NotFittedError) as caught:
        rsclass.KMeans().predict([[1]])
    assert isinstance(pickle.loads(pickle.dumps(caught.value)), rsclass.InputError)


def test_models_do_not_import_scikit_learn():
    script = """
import sys, rsclass
model = rsclass.Mahalanobis()
try:
    model.predict([[1]])
except rsclass.InputError as error:
    print(error)
print(model.fit([[1], [2], [8], [9]], [[1], [1], [2], [2]]).predict([[7]]), "sklearn" in sys.modules)
"""
    printed = subprocess.run([sys.executable, "-c", script], check=True, capture_output=True, text=True).stdout
    assert "not fitted" in printed
    assert "[2] False" in printed
