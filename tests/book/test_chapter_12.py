"""Chapter 12's functions in sight, on a table and labels that the chapter does not use."""

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_wine

import advsnr
from tests.book.chapters import define

CHAPTER = define(12, "balanced_error", "real_errors", "real_floor")
WINES, KIND = load_wine(return_X_y=True)
X = WINES[:, :4] / WINES[:, :4].std(axis=0)
SECOND = KIND == 1
BALL = advsnr.LpBall(0.2)

labels = pytest.mark.parametrize(
    "y",
    [SECOND, SECOND.astype(int), 2 * SECOND - 1, np.where(SECOND, "second", "other")],
    ids=["boolean", "0/1", "±1", "text"],
)


def learner(ball=BALL):
    return advsnr.RobustLDA(ball=ball, priors=[0.5, 0.5])


@labels
@pytest.mark.parametrize("ball", [BALL, advsnr.LpBall([0.4, 0, 0.3, 0.1], p=2)])
def test_balanced_error_is_the_mean_error_of_the_classes_under_attack(y, ball):
    rule = learner(ball).fit(X, y)
    wrong = rule.predict(advsnr.attack(rule, X, y, ball)) != y
    expected = (wrong[SECOND].mean() + wrong[~SECOND].mean()) / 2
    assert CHAPTER["balanced_error"](rule, ball, X, y) == pytest.approx(expected)


@labels
@pytest.mark.parametrize(
    ("name", "options"), [("real_errors", {"n": 30, "runs": 3}), ("real_floor", {"folds": 3})]
)
def test_the_form_of_the_table_and_of_its_labels_changes_nothing(y, name, options):
    backwards = np.arange(len(X))[::-1]
    table = pd.DataFrame(X, index=backwards, columns=list("abcd"))
    result = CHAPTER[name](learner(), BALL, table, pd.Series(y, index=backwards), **options)
    assert result == pytest.approx(CHAPTER[name](learner(), BALL, X, SECOND, **options))
    assert np.mean(result) == pytest.approx(learner().fit(X, y).predicted_risk_, abs=0.06)


@pytest.mark.parametrize(
    ("name", "options"), [("balanced_error", {}), ("real_errors", {"n": 30}), ("real_floor", {})]
)
def test_budgets_in_another_order_and_unknown_labels_are_refused(name, options):
    table = pd.DataFrame(X, columns=list("abcd"))
    rule = learner().fit(table, SECOND)
    backwards = advsnr.LpBall({"d": 0.4, "c": 0, "b": 0, "a": 0})
    with pytest.raises(ValueError, match="another order"):
        CHAPTER[name](rule, backwards, table, SECOND, **options)
    with pytest.raises(AssertionError, match="two labels"):
        CHAPTER["balanced_error"](rule, BALL, table, np.where(SECOND, "a", "b"))


def test_the_readers_rule_is_not_fitted_again():
    rule = learner().fit(X, SECOND)
    weights = rule.coef_.copy()
    CHAPTER["real_errors"](rule, BALL, X, SECOND, n=30, runs=2)
    CHAPTER["real_floor"](rule, BALL, X, SECOND, folds=2)
    assert np.array_equal(rule.coef_, weights)
