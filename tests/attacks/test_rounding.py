"""Rounding is judged by what it decides: the answer is right to a point, or it is refused."""

import itertools

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.compose import make_column_transformer
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import FixedThresholdClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import Binarizer, OneHotEncoder, StandardScaler

from advsnr import LpBall, attack, certified_accuracy, robust_accuracy, robust_radius
from tests.attacks.cases import X, then_logistic, y

EVERY_FUNCTION = [attack, robust_accuracy, certified_accuracy, robust_radius]

rng = np.random.default_rng(0)
PEOPLE = pd.DataFrame(
    {
        "age": rng.normal(45, 12, 400),
        "income": rng.normal(50_000, 15_000, 400),
        "city": rng.choice(list("abcd"), 400),
        "sex": rng.choice(list("fm"), 400),
    }
)
SCORE = (PEOPLE.age - 45) / 12 + (PEOPLE.income - 50_000) / 15_000 + (PEOPLE.city == "a")
LABELS = (SCORE + rng.normal(size=400) > 0).to_numpy()
ONE_HOT = pd.get_dummies(PEOPLE, dtype=float)
BUDGETS = {"age": 2.0, "income": 2048.0}


def ball_for(table):
    return LpBall({name: BUDGETS.get(name, 0) for name in table.columns})


def search(fitted, table, labels=LABELS, kind=np.float64):
    """The rows that predict gets right all over a grid in the ball, with cells of this type."""
    right = fitted.predict(table) == labels
    for shares in itertools.product([-1, -0.9, 1], repeat=2):
        moves = zip(BUDGETS.items(), shares, strict=True)
        moved = {name: table[name].astype(kind) + share * eps for (name, eps), share in moves}
        right &= fitted.predict(table.assign(**moved)) == labels
    return right


def encoder(**options):
    encoding = OneHotEncoder(**options), ["city", "sex"]
    return make_column_transformer((StandardScaler(), list(BUDGETS)), encoding)


def weighting_the_noise(first_step, table):
    """PCA keeps the directions in which one-hot columns do not vary, and LDA weights them."""
    return make_pipeline(first_step, PCA(), LinearDiscriminantAnalysis()).fit(table, LABELS)


@pytest.mark.parametrize("function", EVERY_FUNCTION)
@pytest.mark.parametrize("table", [ONE_HOT, PEOPLE], ids=["encoded", "text"])
def test_weights_on_rounding_are_refused_with_the_step_and_the_remedy(table, function):
    fitted = weighting_the_noise(encoder() if table is PEOPLE else StandardScaler(), table)
    with pytest.raises(ValueError, match=r'rounding in PCA\(\).*n_components.*drop="first"'):
        function(fitted, table, LABELS, ball_for(table))


def test_weights_on_rounding_are_harmless_if_nothing_moves():
    fitted = weighting_the_noise(StandardScaler(), ONE_HOT)
    assert robust_accuracy(fitted, ONE_HOT, LABELS, LpBall(0)) == fitted.score(ONE_HOT, LABELS)


@pytest.mark.parametrize(
    ("table", "steps"),
    [
        (ONE_HOT, [StandardScaler(), PCA(6), LinearDiscriminantAnalysis()]),
        (PEOPLE, [encoder(drop="first"), PCA(), LinearDiscriminantAnalysis()]),
        (ONE_HOT, [StandardScaler(), PCA(), LogisticRegression()]),
        (PEOPLE, [encoder(), PCA(), LogisticRegression()]),
        (ONE_HOT, [StandardScaler(), PCA(0.99, whiten=True), LinearDiscriminantAnalysis()]),
    ],
    ids=["n_components", "drop first", "logistic", "text and logistic", "whitened"],
)
def test_the_remedies_and_harmless_projections_are_exact(table, steps):
    fitted = make_pipeline(*steps).fit(table, LABELS)
    arguments = fitted, table, LABELS, ball_for(table)
    right = search(fitted, table)
    assert robust_accuracy(*arguments) == right.mean() < fitted.score(table, LABELS)
    np.testing.assert_array_equal(robust_radius(*arguments) > 1, right)


@pytest.mark.parametrize("function", EVERY_FUNCTION)
def test_float32_far_from_0_is_refused(function):
    table = (PEOPLE[list(BUDGETS)] + [1e7, 0]).astype(np.float32)
    fitted = LinearDiscriminantAnalysis().fit(table, LABELS)
    with pytest.raises(ValueError, match=r"rounding in LinearDisc.*float32 to float64.*Centre"):
        function(fitted, table, LABELS, ball_for(table))


@pytest.mark.parametrize(("offset", "kind"), [(1e5, np.float32), (1e7, np.float64)])
def test_a_smaller_offset_or_float64_is_right_to_a_point(offset, kind):
    table = (PEOPLE[list(BUDGETS)] + [offset, 0]).astype(kind)
    fitted = LinearDiscriminantAnalysis().fit(table, LABELS)
    right = search(fitted, table) & search(fitted, table, kind=kind)
    accuracy = robust_accuracy(fitted, table, LABELS, ball_for(table))
    assert right.mean() - 0.01 <= accuracy <= right.mean()


def test_a_margin_within_the_rounding_of_a_float32_sum_is_not_certified():
    fitted = LogisticRegression().fit(X[:, :3], y)
    fitted.coef_ = np.float32([[0.7, -0.7, 1]])
    fitted.intercept_ = np.float32([0])
    # In exact arithmetic, the first two terms cancel and the margin is the last cell.
    rows = np.float32([[1e7, 1e7, 0.3]] + 299 * [[0, 0, 0.3]])
    certified = robust_radius(fitted, rows, np.ones(300, int), LpBall([0, 0, 0.2])) > 1
    assert certified.tolist() == [False] + 299 * [True]


@pytest.mark.parametrize("downcast", [{}, {"age": np.int8, "sex_f": np.uint8}], ids=["all", "some"])
@pytest.mark.parametrize("seconds", [100, 1000, 100_000])
def test_float32_timestamps_that_cannot_move_are_answered(seconds, downcast):
    time = 1.7e9 + seconds * (np.random.default_rng(1).normal(size=400) + LABELS)
    table = ONE_HOT.assign(time=time).astype(np.float32).astype(downcast)
    fitted = then_logistic(StandardScaler()).fit(table, LABELS)
    arguments = fitted, table, LABELS, ball_for(table)
    right = search(fitted, table, kind=np.float32)
    accuracy = robust_accuracy(*arguments)
    assert right.mean() - 0.01 <= accuracy <= right.mean()
    assert fitted.score(attack(*arguments), LABELS) == pytest.approx(accuracy, abs=0.01)
    certified = robust_radius(*arguments) > 1
    assert right[certified].all()
    assert certified.mean() >= right.mean() - 0.01


@pytest.mark.parametrize("kind", [np.array, pd.DataFrame, pl.DataFrame])
def test_one_cell_on_the_edge_of_a_bin_keeps_the_table_in_float32(kind):
    """In float32, 0.1 is not above the threshold 0.1. Recast to float64, it is."""
    labels = np.arange(300) % 2
    cells = np.c_[X[:, 0], labels].astype(np.float32)
    cells[0, 1] = 0.1
    columns = make_column_transformer((Binarizer(threshold=0.1), [1]), remainder="passthrough")
    arguments = then_logistic(columns).fit(kind(cells), labels), kind(cells), labels, LpBall([1, 0])
    assert robust_accuracy(*arguments) == arguments[0].score(attack(*arguments), labels) == 1


def with_threshold(threshold):
    """Float32 rows, whose scores crowd around the threshold."""
    table = PEOPLE[list(BUDGETS)].astype(np.float32)
    pipeline = then_logistic(StandardScaler()).fit(table, LABELS)
    pipeline[-1].intercept_ += np.float32(np.log(threshold / (1 - threshold)))
    return FixedThresholdClassifier(pipeline, threshold=threshold), table


@pytest.mark.parametrize("threshold", [0.999, 0.999999])
def test_a_float32_probability_near_1_is_right_to_a_point(threshold):
    fitted, table = with_threshold(threshold)
    right = search(fitted, table) & search(fitted, table, kind=np.float32)
    accuracy = robust_accuracy(fitted, table, LABELS, ball_for(table))
    assert right.mean() - 0.01 <= accuracy <= right.mean()


def test_a_threshold_that_float32_cannot_resolve_is_blamed_on_float32():
    fitted, table = with_threshold(1 - 1e-8)
    with pytest.raises(ValueError, match=r"rounding in .*float32 to float64"):
        robust_accuracy(fitted, table, LABELS, ball_for(table))
