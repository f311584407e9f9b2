import sys
import tracemalloc
import warnings
from concurrent.futures import ThreadPoolExecutor
from threading import Event

import joblib
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal
from sklearn.base import clone
from sklearn.linear_model import (
    LinearRegression,
    LogisticRegression,
    RidgeClassifierCV,
    SGDClassifier,
)
from sklearn.model_selection import FixedThresholdClassifier, GridSearchCV, KFold, ShuffleSplit
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier

from advsnr import GaussianModel, LpBall, RobustLDA, robust_risk, simulate_excess

MODEL, BALL = GaussianModel([1.0, -0.5, 0.3], [1.0, 2.0, 0.5]), LpBall(0.2)


def samples(n, repeats):
    """The samples that the default seed gives every learner."""
    seen = []
    simulate_excess(MODEL, BALL, lambda s: seen.append((s.X, s.y)) or s.mean, n, repeats=repeats)
    return seen


@pytest.mark.filterwarnings("ignore::advsnr.FitWarning")
@pytest.mark.parametrize(
    ("learner", "threshold"),
    [
        (RobustLDA(eps=0.2), 0),
        (make_pipeline(StandardScaler(), LogisticRegression()), 0),
        (FixedThresholdClassifier(LogisticRegression(), threshold=0.8), np.log(4)),
    ],
)
def test_a_classifier_is_scored_with_its_intercept(learner, threshold):
    expected, without_intercept = [], []
    for X, y in samples(20, 6):
        score = clone(learner).fit(X, y).decision_function
        weights, intercept = score(np.eye(3)) - score(np.zeros((1, 3))), score(np.zeros((1, 3)))
        expected.append(robust_risk(MODEL, BALL, weights, intercept=intercept - threshold))
        without_intercept.append(robust_risk(MODEL, BALL, weights))
    risks = simulate_excess(MODEL, BALL, learner, 20, repeats=6)["risk"]
    assert_allclose(risks, expected, rtol=1e-9)
    assert not np.allclose(risks, without_intercept, rtol=1e-2)
    assert not hasattr(learner, "n_features_in_")


def test_tiny_samples_raise_no_warning_and_one_class_gives_a_constant_rule():
    one_class = [len(set(y)) == 1 for _, y in samples([2, 3], 40)]
    runs = simulate_excess(MODEL, BALL, RobustLDA(eps=0.2), [2, 3], repeats=40)
    assert 0 < sum(one_class) < 80
    assert_allclose(runs["risk"][one_class], 0.5)
    assert set(runs["learner"]) == {"RobustLDA"}


def test_a_threshold_that_is_never_crossed_gives_a_constant_rule():
    learner = FixedThresholdClassifier(LogisticRegression(), threshold=0.0)
    assert_allclose(simulate_excess(MODEL, BALL, learner, 20, repeats=2)["risk"], 0.5)


def test_the_seed_alone_decides_the_numbers_of_a_random_classifier():
    learner = make_pipeline(StandardScaler(), SGDClassifier())
    runs = [simulate_excess(MODEL, BALL, learner, 30, repeats=8, n_jobs=j) for j in (1, 2)]
    assert_frame_equal(*runs, check_exact=True)


@pytest.mark.parametrize(
    "learner",
    [
        GridSearchCV(RobustLDA(), {"eps": [0, 0.1, 0.2]}, cv=KFold(2, shuffle=True)),
        make_pipeline(StandardScaler(), RidgeClassifierCV(cv=ShuffleSplit(2))),
        GridSearchCV(make_pipeline(RobustLDA()), [{"robustlda": [SGDClassifier()]}], cv=2),
    ],
    ids=["splitter", "splitter in a step", "classifier in a grid"],
)
def test_no_part_of_a_classifier_draws_from_the_global_random_state(learner):
    before = joblib.hash([learner, np.random.get_state()])  # noqa: NPY002
    simulate_excess(MODEL, BALL, learner, 40, repeats=1)
    assert joblib.hash([learner, np.random.get_state()]) == before  # noqa: NPY002


def test_a_classifiers_own_seed_is_kept():
    learners = [SGDClassifier(random_state=seed) for seed in (None, 0, 1)]
    unseeded, zero, one = (simulate_excess(MODEL, BALL, each, 30, repeats=1) for each in learners)
    assert unseeded.equals(zero)
    assert not unseeded.equals(one)


@pytest.mark.parametrize("backend", ["loky", "threading"])
def test_workers_show_no_caution_and_leave_the_filters_alone(backend):
    before = list(warnings.filters)
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)  # so that threads interleave
    try:
        with joblib.parallel_config(backend=backend):
            simulate_excess(MODEL, BALL, RobustLDA(eps=9), 10, repeats=30, n_jobs=2)
    finally:
        sys.setswitchinterval(interval)
    assert warnings.filters == before


def test_simulations_that_overlap_in_threads_leave_the_filters_alone():
    """The first to start is the first to end, which nested catch_warnings cannot undo."""
    started = [Event(), Event()]
    may_end = [Event(), Event()]

    class Waiting(RobustLDA):
        def fit(self, X, y):
            started[self.eps].set()
            assert may_end[self.eps].wait(60)
            return super().fit(X, y)

    before = list(warnings.filters)
    with ThreadPoolExecutor(2) as pool:
        runs = []
        for k in (0, 1):
            runs.append(pool.submit(simulate_excess, MODEL, BALL, Waiting(eps=k), 20, repeats=1))
            assert started[k].wait(60)
        for k in (0, 1):
            may_end[k].set()
            runs[k].result()
    assert warnings.filters == before


@pytest.mark.filterwarnings("ignore::advsnr.FitWarning")
def test_a_wide_fitted_model_needs_no_square_matrix():
    X, y = GaussianModel(np.r_[np.full(5, 4.0), np.zeros(4995)], 1).sample(20)
    X += np.random.default_rng(1).standard_normal((20, 1))
    rule = RobustLDA(eps=1.0).fit(X, y)
    assert rule.model_.snr != pytest.approx(
        GaussianModel(rule.model_.mean, rule.model_.variances).snr
    )
    tracemalloc.start()
    simulate_excess(rule.model_, LpBall(1.0), rule, 20, repeats=1)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 20 * X.nbytes  # One square matrix is 250 times X.


@pytest.mark.filterwarnings("ignore::advsnr.FitWarning")
def test_a_seed_gives_the_same_samples_however_the_covariance_is_stored():
    rng = np.random.default_rng(0)
    X = rng.standard_normal((20, 3)) @ rng.standard_normal((3, 300)) + rng.random((20, 300))
    compact = RobustLDA(shrinkage=0.01).fit(X, np.arange(20) % 2).model_
    seen = []
    for model in (compact, GaussianModel(compact.mean, compact.cov)):
        simulate_excess(model, BALL, lambda s: seen.append(s.cov) or s.mean, 10, repeats=2)
    assert_allclose(seen[:2], seen[2:], atol=1e-9)


def test_the_classifier_sees_the_names_of_the_models_features():
    named = GaussianModel(pd.Series(MODEL.mean, list("abc")), MODEL.variances)
    by_name = simulate_excess(named, BALL, RobustLDA(eps={"c": 0, "b": 1, "a": 0.2}), 50, repeats=3)
    in_order = simulate_excess(MODEL, BALL, RobustLDA(eps=[0.2, 1, 0]), 50, repeats=3)
    assert_frame_equal(by_name, in_order)


@pytest.mark.parametrize(
    ("learner", "n", "cause"),
    [
        (DecisionTreeClassifier(), 20, "DecisionTreeClassifier lacks the coef_"),
        (LinearRegression(), 20, r"learner, LinearRegression\(\), predicts no classes"),
        (RobustLDA, 20, r"learner is the class RobustLDA; .* RobustLDA\(\)"),
        (RobustLDA(), [20, 10**9], "n = 1e.09 .*above the limit.*lower n"),
    ],
)
def test_what_cannot_be_scored_exactly_is_refused(learner, n, cause):
    with pytest.raises(ValueError, match=cause):
        simulate_excess(MODEL, BALL, learner, n, repeats=2)
