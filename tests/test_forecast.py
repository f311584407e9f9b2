import tracemalloc
from copy import deepcopy

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal
from scipy import stats
from sklearn.base import clone
from sklearn.datasets import load_iris, load_wine
from sklearn.pipeline import make_pipeline

import advsnr
from advsnr import FitWarning, GaussianModel, LpBall, RobustLDA, forecast_excess, rows_needed
from tests.problems import Opaque

weak_fit = pytest.mark.filterwarnings("ignore::advsnr.FitWarning")


def exact_table(mean, counts):
    """Rows whose class means are exactly ±mean, with a covariance of exactly I in each class."""
    rng = np.random.default_rng(0)
    parts = []
    for sign, count in zip([-1, 1], counts, strict=True):
        noise = rng.standard_normal((count, len(mean)))
        frame, _ = np.linalg.qr(noise - noise.mean(axis=0))
        parts.append(sign * np.asarray(mean) + np.sqrt(count) * frame)
    return np.vstack(parts), np.repeat([-1, 1], counts)


MEAN = [1.0, 0.7, 0.5, 0.2]
X, Y = exact_table(MEAN, [150, 50])
BUDGETS = [0.3, 0.0, 0.2, 0.1]


def forecast(rule, X=X, y=Y, n=40, **options):
    return forecast_excess(rule, X, y, n, **{"repeats": 3} | options)


@pytest.mark.parametrize(("minority", "excess"), [(500, 0.0034), (200, 0.0050), (50, 0.018)])
def test_a_small_class_raises_the_excess(minority, excess):
    pilot = exact_table(np.full(30, 0.3), [1000 - minority, minority])
    runs = forecast_excess(RobustLDA(eps=0.1, priors=[0.5, 0.5]), *pilot, 1000, repeats=50)
    assert runs["excess"].mean() == pytest.approx(excess, rel=0.15)


@weak_fit
@pytest.mark.parametrize(
    "options",
    [{}, {"priors": [0.3, 0.7]}, {"shrinkage": None}, {"shrinkage": 0.4}, {"p": 2}, {"p": 1}],
    ids=str,
)
def test_each_run_is_a_real_fit_with_its_exact_risk(options, monkeypatch):
    classes = []
    moments = advsnr.forecast.ClassMoments
    monkeypatch.setattr(
        "advsnr.forecast.ClassMoments", lambda *a: classes.append(a[0].copy()) or moments(*a)
    )
    rule = RobustLDA(eps=0.2, **options)
    runs = forecast(rule, X + 7, n=21)
    assert [len(rows) for rows in classes] == [16, 5] * 3

    dual_norm = {np.inf: 1, 2: 2, 1: np.inf}[rule.p]
    for risk, low, high in zip(runs["risk"], classes[::2], classes[1::2], strict=True):
        fit = clone(rule).fit(np.vstack([low, high]), np.repeat([0, 1], [16, 5]))
        [w], [b] = fit.coef_, fit.intercept_
        margin = w @ MEAN - 0.2 * np.linalg.norm(w, dual_norm)
        errors = stats.norm.sf(np.array([margin - b, margin + b]) / np.linalg.norm(w))
        assert risk == pytest.approx(errors @ options.get("priors", [0.75, 0.25]))
    assert_allclose(runs["risk"] - runs["excess"], clone(rule).fit(X, Y).predicted_risk_)


def test_the_table_is_that_of_simulate_excess():
    runs = forecast(RobustLDA(), n=[20, 1e3])
    like = advsnr.simulate_excess(GaussianModel(MEAN, 1), LpBall(0), "lda", [20, 1e3], repeats=3)
    assert runs.dtypes.equals(like.dtypes)
    assert_frame_equal(runs[["n", "repeat"]], like[["n", "repeat"]])
    assert_allclose(np.log(runs["excess"]), runs["log_excess"])


def test_the_seed_alone_decides_the_numbers():
    rule = RobustLDA()
    assert_frame_equal(forecast(rule, rng=1), forecast(rule, rng=1, n_jobs=2), check_exact=True)
    assert not forecast(rule, rng=1).equals(forecast(rule, rng=2))


def test_neither_the_rule_nor_the_table_is_changed():
    fitted = RobustLDA(eps=0.2).fit(-X[:, :2], Y)
    coef = fitted.coef_.copy()
    unfitted = RobustLDA(eps=0.2)
    before = deepcopy(vars(unfitted))
    table = X.copy()
    assert_frame_equal(forecast(fitted, table), forecast(unfitted, table))
    assert rows_needed(fitted, table, Y) == rows_needed(unfitted, table, Y)
    assert np.array_equal(fitted.coef_, coef)
    assert vars(unfitted) == before
    assert np.array_equal(table, X)


WIDER = np.insert(X, 1, 0.1, axis=1)  # with a constant column
COLUMNS = dict(zip("akbcd", WIDER.T, strict=True))
WIDER_BUDGETS = np.insert(BUDGETS, 1, 5.0)
BY_NAME = dict(reversed(list(zip("akbcd", WIDER_BUDGETS, strict=True))))
TEXT = np.where(Y > 0, "sick", "healthy")


@pytest.mark.parametrize(
    ("options", "table", "labels"),
    [
        ({"eps": WIDER_BUDGETS}, WIDER, Y > 0),
        ({"eps": BUDGETS, "priors": {"sick": 0.4, "healthy": 0.6}}, X.tolist(), TEXT.tolist()),
        ({"eps": BY_NAME}, pl.DataFrame(COLUMNS), pl.Series(TEXT)),
        ({"eps": pd.Series(BY_NAME)}, pd.DataFrame(COLUMNS), pd.Series(TEXT, dtype="category")),
        ({"ball": LpBall(BY_NAME)}, pd.DataFrame(COLUMNS), (Y + 1) // 2),
        ({"ball": Opaque(LpBall(WIDER_BUDGETS))}, WIDER, Y),
    ],
    ids=["constant column", "priors by name", "polars", "pandas", "named ball", "own ball"],
)
def test_any_form_of_a_table_gives_the_plain_answer(options, table, labels):
    rule = RobustLDA(**{"priors": [0.6, 0.4]} | options)
    plain = RobustLDA(eps=BUDGETS, priors=[0.6, 0.4])
    assert_frame_equal(forecast(rule, table, labels), forecast(plain), rtol=1e-5)


def test_a_class_with_no_row_gives_a_constant_rule():
    assert_allclose(forecast(RobustLDA(), n=1)["risk"], 0.25)
    assert_allclose(forecast(RobustLDA(), y=-Y, n=1)["risk"], 0.25)


@weak_fit
def test_a_wide_table_takes_memory_of_the_order_of_its_own():
    rng = np.random.default_rng(0)
    y = np.resize([-1, 1], 40)
    wide = rng.standard_normal((40, 20_000)) + rng.standard_normal((40, 1))
    wide[:, :20] += 3 * y[:, None]
    tracemalloc.start()
    runs = forecast(RobustLDA(eps=1.0), wide, y, repeats=1)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert runs["excess"].item() < 0.01
    assert peak < 8 * wide.nbytes


def test_rows_needed_reaches_the_target_far_below_the_pilots_size():
    y = np.resize([-1, 1], 1000)
    table = np.random.default_rng(0).standard_normal((1000, 100))
    table[:, 0] += 2 * y
    rule = RobustLDA(eps=0.3)
    rows = rows_needed(rule, table, y)
    assert isinstance(rows, int)
    assert rows == pytest.approx(35, rel=0.2)
    assert forecast(rule, table, y, rows, repeats=100)["excess"].mean() == pytest.approx(0.02, 0.25)


def test_rows_needed_reaches_the_target_far_above_the_pilots_size():
    rule = RobustLDA(eps=0.1)
    rows = rows_needed(rule, X, Y, target=4e-4)
    assert rows > 4 * len(X)
    assert forecast(rule, n=rows, repeats=200)["excess"].mean() == pytest.approx(4e-4, rel=0.3)


def test_the_seed_hardly_changes_rows_needed():
    flowers, kind = load_iris(return_X_y=True)
    pilot = flowers[kind > 0], kind[kind > 0]
    answers = [rows_needed(RobustLDA(eps=0.3), *pilot, rng=seed) for seed in range(5)]
    assert_allclose(answers, 20, rtol=0.25)


@pytest.mark.parametrize(
    ("counts", "shrinkage", "rows"), [([50, 50], "auto", 4), ([95, 5], "auto", 40), ([9, 9], 0, 8)]
)
def test_a_very_easy_problem_needs_the_fewest_rows_that_can_be_fitted(counts, shrinkage, rows):
    pilot = exact_table(np.full(4, 100.0), counts)
    assert rows_needed(RobustLDA(shrinkage=shrinkage), *pilot) == rows


@weak_fit
def test_a_class_of_one_row_gets_an_answer_with_two():
    assert rows_needed(RobustLDA(priors=[0.5, 0.5]), X[:151], Y[:151], target=0.1) >= 302


def test_a_target_out_of_reach_is_refused_with_the_excess_that_was_reached(monkeypatch):
    monkeypatch.setattr("advsnr.forecast._MOST_NUMBERS", 100)
    with pytest.raises(ValueError, match=r"out of reach.* still 0\.000\d+ at 1,600 rows"):
        rows_needed(RobustLDA(), X, Y, target=1e-9)


@pytest.mark.parametrize("target", [2, 0.5, 0, -0.02])
def test_a_target_in_the_wrong_unit_is_refused(target):
    with pytest.raises(ValueError, match=r"target is .*0\.02 for 2 percentage points"):
        rows_needed(RobustLDA(), X, Y, target=target)


@pytest.mark.parametrize("function", [forecast, rows_needed])
class TestBothForecasts:
    @pytest.mark.parametrize("load", [load_iris, load_wine])
    def test_three_classes_are_refused(self, function, load):
        with pytest.raises(ValueError, match=r"y has 3 classes.* needs two; keep the rows of two"):
            function(RobustLDA(), *load(return_X_y=True))

    @pytest.mark.parametrize(("eps", "table"), [(5, X), (0, np.ones_like(X))])
    def test_a_pilot_with_no_signal_is_refused(self, function, eps, table):
        with pytest.warns(FitWarning), pytest.raises(ValueError, match="no signal that survives"):
            function(RobustLDA(eps=eps), table, Y)

    @pytest.mark.parametrize(
        "rule", [RobustLDA, make_pipeline(RobustLDA()), advsnr.AdversarialLogistic(), "plug-in"]
    )
    def test_another_learner_is_refused(self, function, rule):
        with pytest.raises(ValueError, match="pass an instance of RobustLDA"):
            function(rule, X, Y)

    def test_only_the_pilots_own_fit_gives_a_caution(self, function):
        pilot = GaussianModel(np.full(30, 0.15), 1).sample(30)
        with pytest.warns(FitWarning, match="may be noise") as cautions:
            function(RobustLDA(eps=0), *pilot)
        assert len(cautions) == 1


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"n": 2.5}, "n is 2.5"),
        ({"n": [100, 5]}, "n is 5, but with no shrinkage the rule needs 8 rows"),
        ({"n": 1e12}, "above the limit.*lower n"),
        ({"repeats": 0}, "repeats is 0"),
        ({"rng": -1}, "rng is -1"),
    ],
)
def test_bad_input_names_its_cause(options, cause):
    with pytest.raises(ValueError, match=cause):
        forecast(RobustLDA(shrinkage=None), **options)
