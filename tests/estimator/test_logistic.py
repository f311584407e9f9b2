import warnings

import cvxpy as cp
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.datasets import load_breast_cancer, load_diabetes
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.utils.estimator_checks import parametrize_with_checks

from advsnr import FitWarning, GaussianModel, LpBall, solve
from advsnr.estimator import AdversarialLogistic, _proximal_newton
from tests.estimator.samples import EPS, MODEL, NAMES, NORMS, TABLE, X, peak_memory, y
from tests.problems import EXPONENTS, dual, norm


def loss(rule, points, labels, w=None, b=None):
    if w is None:
        w = rule.coef_[0]
        b = rule.intercept_[0]
    margins = labels * (points @ w + b) - norm(rule.eps * w, dual(rule.p))
    return np.logaddexp(0, -margins).sum() + w @ w / (2 * rule.C)


def by_cvxpy(rule, points, labels, unmixing=None):
    """With `unmixing`, the rule is for the table ``points @ inv(unmixing)``."""
    v = cp.Variable(points.shape[1])
    b = cp.Variable()
    w = v if unmixing is None else unmixing @ v
    scores = points @ v + b * rule.fit_intercept
    losses = cp.logistic(
        cp.norm(cp.multiply(rule.eps, w), dual(rule.p)) - cp.multiply(labels, scores)
    )
    penalty = cp.sum_squares(w) / (2 * rule.C) if np.inf > rule.C else 0
    cp.Problem(cp.Minimize(cp.sum(losses) + penalty)).solve("CLARABEL")
    return w.value, b.value * rule.fit_intercept


@pytest.mark.filterwarnings("ignore:Every weight is 0")  # Some checks fit pure noise.
@parametrize_with_checks([AdversarialLogistic()])
def test_scikit_learn_contract(estimator, check):
    check(estimator)


# The comparison itself shows whether CVXPY was accurate enough.
@pytest.mark.filterwarnings("ignore:Solution may be inaccurate")
@pytest.mark.parametrize("p", [1, 1.5, 2, 3, np.inf])
@pytest.mark.parametrize(
    "settings",
    [
        {"eps": 0.6, "C": np.inf},
        {"eps": 2 * EPS, "C": 0.05},
        {"eps": 0.3, "fit_intercept": False},
    ],
)
def test_it_agrees_with_cvxpy(settings, p):
    points = X[:120]
    labels = y[:120]
    rule = AdversarialLogistic(p=p, **settings).fit(points, labels)
    w, b = by_cvxpy(rule, points, labels)
    assert loss(rule, points, labels) <= loss(rule, points, labels, w, b) * (1 + 1e-10)
    assert_allclose(rule.decision_function(points), points @ w + b, atol=5e-3)


@pytest.mark.parametrize("fit_intercept", [True, False])
@pytest.mark.parametrize("C", [0.01, 1.0, 1e12])
def test_without_an_adversary_it_is_logistic_regression(C, fit_intercept):
    # C multiplies the loss, as a weight on every row does. scikit-learn plans to rename its own C.
    theirs = LogisticRegression(solver="newton-cholesky", tol=1e-12, fit_intercept=fit_intercept)
    theirs.fit(X, y, sample_weight=np.full(len(y), C))
    ours = AdversarialLogistic(eps=0, C=C, fit_intercept=fit_intercept).fit(X, y)
    assert_allclose(ours.decision_function(X), theirs.decision_function(X), atol=1e-7)


def test_a_large_sample_recovers_the_best_rule_with_its_zeros():
    rule = AdversarialLogistic(eps=0.6, C=np.inf).fit(*MODEL.sample(50_000, rng=0))
    best = 2 * solve(MODEL, LpBall(0.6)).weights
    assert_allclose(rule.coef_[0], best, atol=0.06)
    assert (rule.coef_[0] == 0).tolist() == (best == 0).tolist() != [False] * 4


@pytest.mark.parametrize("p", EXPONENTS)
def test_the_weights_vanish_just_when_the_class_means_can_meet(p):
    reach = norm((X[y > 0].mean(axis=0) - X[y < 0].mean(axis=0)) / 2, p)
    assert AdversarialLogistic(eps=0.999 * reach, p=p).fit(X, y).coef_.any()
    with pytest.warns(FitWarning, match="Every weight is 0.* always predicts 1: .*Lower eps"):
        rule = AdversarialLogistic(eps=1.001 * reach, p=p).fit(X, y)
    assert not rule.coef_.any()
    assert rule.intercept_[0] == pytest.approx(np.log(np.sum(y > 0) / np.sum(y < 0)))


@pytest.mark.parametrize("p", NORMS)
def test_without_a_penalty_units_and_offsets_change_nothing(p):
    units = np.array([1e-6, 1e6, 1, 1e-3])
    moved = (X + 1e6) * units
    rule = AdversarialLogistic(eps=EPS * units, p=p, C=np.inf).fit(moved, y)
    plain = AdversarialLogistic(eps=EPS, p=p, C=np.inf).fit(X, y)
    assert_allclose(rule.decision_function(moved), plain.decision_function(X), atol=1e-5)


@pytest.mark.parametrize("p", EXPONENTS)
def test_no_nearby_rule_does_better_on_badly_scaled_real_data(p):
    points, benign = load_breast_cancer(return_X_y=True)
    labels = 2 * benign - 1
    deviations = points.std(axis=0)
    rule = AdversarialLogistic(eps=0.3 * deviations, p=p).fit(points, labels)
    least = loss(rule, points, labels)
    for step in 1e-4 * np.vstack([np.eye(30), -np.eye(30)]) / deviations:
        b = rule.intercept_[0] - step @ points.mean(axis=0)
        assert loss(rule, points, labels, rule.coef_[0] + step, b) >= least * (1 - 1e-10)


@pytest.mark.parametrize("p", [1, 2, 3, np.inf])
@pytest.mark.parametrize("size", [1e11, 1e17, 1e99])
@pytest.mark.parametrize("cells", [0, slice(None)], ids=["one cell", "a whole row"])
def test_an_outlier_on_its_own_side_counts_for_nothing(cells, size, p):
    points, labels = GaussianModel([2, 0.5, 0.5], cov=1.0).sample(200, rng=0)
    without = AdversarialLogistic(p=p).fit(points[1:], labels[1:])
    points[0, cells] = size * labels[0]
    assert_allclose(AdversarialLogistic(p=p).fit(points, labels).coef_, without.coef_, atol=1e-6)


@pytest.mark.parametrize("size", [1e11, 1e99])
def test_an_outlier_on_the_wrong_side_takes_away_its_column(size):
    points, labels = GaussianModel([2, 0.5, 0.5], cov=1.0).sample(200, rng=0)
    without = AdversarialLogistic().fit(points[1:, 1:], labels[1:])
    points[0, 0] = -size * labels[0]
    rule = AdversarialLogistic().fit(points, labels)
    assert_allclose(rule.coef_[0], np.append(0, without.coef_), atol=1e-6)


@pytest.mark.parametrize("size", [1e11, 1e17, 1e38])
def test_a_whole_row_on_the_wrong_side_ends_at_the_minimum_or_in_a_warning(size):
    points, labels = GaussianModel([2, 0.5, 0.5], cov=1.0).sample(200, rng=0)
    points[0] = -1e7 * labels[0]
    least = loss(AdversarialLogistic().fit(points, labels), points, labels)
    points[0] = -size * labels[0]
    with warnings.catch_warnings(record=True, action="always") as caught:
        rule = AdversarialLogistic().fit(points, labels)
    warned = [issubclass(warning.category, ConvergenceWarning) for warning in caught] == [True]
    assert warned or loss(rule, points, labels) == pytest.approx(least, rel=1e-4)


@pytest.mark.parametrize("p", NORMS)
@pytest.mark.parametrize("unit", [1e-90, 1e90])
@pytest.mark.parametrize("rows", [3, len(y)], ids=["wide", "tall"])
def test_a_change_of_unit_is_a_change_of_penalty(rows, unit, p):
    points = X[:rows]
    labels = np.append([-1, 1], y[2:rows])
    rule = AdversarialLogistic(eps=0.1 * unit, p=p, C=unit**-2).fit(points * unit, labels)
    plain = AdversarialLogistic(eps=0.1, p=p).fit(points, labels)
    assert_allclose(rule.coef_ * unit, plain.coef_, atol=1e-6)


@pytest.mark.filterwarnings("ignore:Solution may be inaccurate")
@pytest.mark.parametrize("p", [1, 2, 3, np.inf])
@pytest.mark.parametrize(("share", "C"), [(0, 100), (0.1, 1), (0.1, 1e4), (0.7, 1e4)])
def test_it_agrees_with_cvxpy_on_a_wide_table(share, C, p):
    points, labels = GaussianModel(np.full(60, 0.2), cov=1.0).sample(20, rng=0)
    rule = AdversarialLogistic(eps=share * norm(labels @ points / 20, p), p=p, C=C)
    least = loss(rule, points, labels, *by_cvxpy(rule, points, labels))
    assert loss(rule.fit(points, labels), points, labels) <= least * (1 + 1e-9)


def test_a_wide_table_takes_memory_of_its_own_order():
    points, labels = GaussianModel(np.full(5000, 0.02), cov=1.0).sample(50, rng=0)
    assert peak_memory(AdversarialLogistic().fit, points, labels) < 6


def test_constant_and_repeated_columns_change_nothing():
    padded = np.column_stack([np.full(len(y), 0.1), X, X[:, 0]])
    rule = AdversarialLogistic(C=np.inf).fit(padded, y)
    plain = AdversarialLogistic(C=np.inf).fit(X, y)
    assert rule.coef_[0, 0] == 0
    assert_allclose(rule.decision_function(padded), plain.decision_function(X), atol=1e-6)
    with pytest.warns(FitWarning, match="Every weight is 0.*no column"):
        rule = AdversarialLogistic(p=2).fit(padded[:, :1], y)
    assert rule.score(padded[:, :1], y) == np.mean(y > 0)


def test_the_default_budget_erases_the_diabetes_table_and_a_warning_says_so():
    points, progression = load_diabetes(return_X_y=True)
    with pytest.warns(FitWarning, match="always predicts 'mild'.*units of X") as caught:
        AdversarialLogistic().fit(points, np.where(progression > 150, "severe", "mild"))
    assert caught[0].filename == __file__


def collinear_mixing(kind, dim, size):
    """Turns ordinary columns into nearly collinear ones, by giving them a huge common term."""
    mixing = np.eye(dim)
    mixing[0, : dim if kind == "all" else 2] = size
    if kind == "nested":
        mixing[0, 2] = size
        mixing[2, 1:3] = np.sqrt(size)
    return mixing


@pytest.mark.filterwarnings("ignore:Solution may be inaccurate")
@pytest.mark.parametrize(
    ("kind", "shape", "size", "settings"),
    [
        *[("pair", (200, 4), 1e13, {"p": p}) for p in (1, 2, 3, np.inf)],
        ("pair", (200, 4), 1e6, {}),
        ("pair", (200, 4), 1e13, {"eps": 0, "C": np.inf}),
        ("pair", (200, 4), 1e13, {"fit_intercept": False}),
        ("all", (200, 4), 1e13, {}),
        ("nested", (200, 4), 1e13, {}),
        ("pair", (15, 20), 1e13, {}),
        ("all", (15, 20), 1e13, {"p": 2}),
    ],
)
def test_the_signal_in_a_small_difference_of_huge_columns_is_found(kind, shape, size, settings):
    count, dim = shape
    plain, labels = GaussianModel(np.eye(dim)[1], cov=1.0).sample(count, rng=0)
    mixing = collinear_mixing(kind, dim, size)
    rule = AdversarialLogistic(**settings).fit(plain @ mixing, labels)
    w, b = by_cvxpy(rule, plain, labels, np.linalg.inv(mixing))
    # A cell of size 1e13 is rounded by 0.001, and so is each term of a score.
    assert_allclose(rule.coef_[0], w, atol=0.01)
    assert rule.intercept_[0] == pytest.approx(b, abs=0.01)


@pytest.mark.parametrize(
    "parts", [X, X + 1e6, np.exp(3 * (X - X.mean(axis=0)))], ids=["plain", "offset", "skewed"]
)
def test_a_total_that_differs_from_its_parts_by_rounding_is_no_signal(parts):
    points = np.column_stack([parts, parts.sum(axis=1)])
    rule = AdversarialLogistic(eps=0, C=np.inf).fit(points, y)
    plain = AdversarialLogistic(eps=0, C=np.inf).fit(parts, y)
    assert_allclose(rule.decision_function(points), plain.decision_function(parts), atol=1e-6)


def test_a_total_in_single_precision_keeps_its_weight_of_exactly_0():
    points = np.column_stack([X, X.sum(axis=1).astype(np.float32)])
    rule = AdversarialLogistic(eps=np.append(EPS, 1), C=np.inf).fit(points, y)
    assert rule.coef_[0, -1] == 0


def test_budgets_are_matched_by_name():
    expected = AdversarialLogistic(eps=EPS).fit(X, y).coef_
    for eps in (pd.Series(EPS, NAMES)[::-1], dict(zip(NAMES[::-1], EPS[::-1], strict=True))):
        assert_allclose(AdversarialLogistic(eps=eps).fit(TABLE, y).coef_, expected, atol=1e-9)


def test_separable_classes_need_a_penalty():
    points = X + 10 * y[:, None]
    with pytest.warns(ConvergenceWarning, match="every row.*lower C"):
        assert AdversarialLogistic(C=np.inf).fit(points, y).score(points, y) == 1
    assert AdversarialLogistic(C=1e6).fit(points, y).score(points, y) == 1


def test_it_warns_if_it_is_stopped_early(monkeypatch):
    monkeypatch.setattr(_proximal_newton, "_MOST_STEPS", 1)
    with pytest.warns(ConvergenceWarning, match="did not converge") as caught:
        AdversarialLogistic().fit(X, y)
    assert caught.pop(FitWarning)


@pytest.mark.parametrize(
    ("settings", "points", "labels", "message"),
    [
        *[({"C": bad}, X, y, "C is.*positive") for bad in (0, -1, np.nan, None, "1", True)],
        ({"fit_intercept": "no"}, X, y, "True or False"),
        ({"eps": -1}, X, y, "eps is negative"),
        ({}, X, np.arange(len(y)) % 3, "3 classes: 0, 1, 2"),
    ],
)
def test_bad_input(settings, points, labels, message):
    with pytest.raises(ValueError, match=message):
        AdversarialLogistic(**settings).fit(points, labels)
