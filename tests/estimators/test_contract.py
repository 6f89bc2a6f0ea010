"""scikit-learn's own checks, less those that can't apply."""

import pytest
from sklearn.utils import estimator_checks as checks

from asdcli import Classifier, Connectivity, StepTransformer
from asdcli._util import methods
from asdcli.classifiers import base
from asdcli.steps.base import Step

SETTINGS = {
    "random_forest": {"trees": 5},
    "xgboost": {"trees": 10},
    "mlp": {"width": 8, "learning_rate": 0.05, "epochs": 30},
    "tabnet": {"epochs": 5},
    "rfe": {"keep": 2},
    "pca": {"components": 2},
}
EXPECTED_FAILURES = {
    "tabnet": {"check_methods_subset_invariance": "asks for 1e-7, which float32 can't give"},
}
# Most checks make up a plain array of any width. These estimators get only those that need none.
TAKE_NO_PLAIN_ARRAY = {
    "harmonize": "needs each subject's site",
    "age": "needs each subject's age",
    "motion": "needs each subject's motion",
    "tolerate": "runs only in a recipe, since it needs the series",
    "tangent": "needs the edges of a positive definite matrix",
    "drop_regions": "needs the edges of a whole matrix",
}
WITHOUT_DATA = [
    checks.check_estimator_cloneable,
    checks.check_estimator_repr,
    checks.check_no_attributes_set_in_init,
    checks.check_parameters_default_constructible,
    checks.check_get_params_invariance,
    checks.check_set_params,
    checks.check_valid_tag_types,
]
CLASSIFIERS = [
    Classifier(name, SETTINGS.get(name))
    for name in methods.names(base.Classifier)
    if not methods.find(base.Classifier, name, name).needs_regions
]
STEPS = [
    StepTransformer(name, SETTINGS.get(name))
    for name in methods.names(Step)
    if name not in TAKE_NO_PLAIN_ARRAY
]


@pytest.mark.parametrize("estimator", CLASSIFIERS + STEPS, ids=lambda each: each.name)
def test_check_estimator(estimator):
    expected = EXPECTED_FAILURES.get(estimator.name)
    results = checks.check_estimator(estimator, expected_failed_checks=expected, on_skip=None)
    assert sum(result["status"] == "passed" for result in results) > 40


@pytest.mark.parametrize("step", STEPS, ids=lambda each: each.name)
def test_feature_names(step):
    checks.check_transformer_get_feature_names_out(step.name, step)
    checks.check_transformer_get_feature_names_out_pandas(step.name, step)
    checks.check_get_feature_names_out_error(step.name, step)


@pytest.mark.parametrize("check", WITHOUT_DATA)
@pytest.mark.parametrize("estimator", [Connectivity(), *map(StepTransformer, TAKE_NO_PLAIN_ARRAY)])
def test_the_checks_that_need_no_data(estimator, check):
    check(type(estimator).__name__, estimator)
