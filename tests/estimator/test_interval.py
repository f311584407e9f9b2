import numpy as np
import pandas as pd
import pytest
from scipy import optimize, stats

from advsnr import GaussianModel, LpBall, solve
from advsnr.estimator import adv_snr_interval
from tests.estimator.samples import EPS, MODEL, NAMES, TABLE, X, y
from tests.problems import Doubled, Ellipsoid

BALL = LpBall(0.3)


def draw(model, sizes, rng):
    points, signs = model.sample(sum(sizes), rng=rng)
    labels = np.repeat([-1, 1], sizes)
    return (labels * signs)[:, None] * points + 5, labels


CASES = {
    "one feature": (GaussianModel([1.0], 1.0), BALL, (10, 10)),
    "tiny": (GaussianModel([3.0], 1.0), BALL, (2, 3)),
    "unequal": (MODEL, LpBall(0.5, p=2), (6, 200)),
    "wide": (GaussianModel(np.full(60, 0.6), 1.0), BALL, (10, 10)),
    "no signal": (GaussianModel(np.zeros(5), 1.0), LpBall(0), (20, 20)),
    "erased": (MODEL, LpBall(2.0), (20, 20)),
    "own set": (GaussianModel([1.0, 0.5], 1.0), Ellipsoid(0.3 * np.tri(2)), (20, 20)),
    "strong": (GaussianModel([100.0], 1.0), BALL, (20, 20)),
    "huge": (GaussianModel([1e9], 1.0), BALL, (20, 20)),
}


@pytest.mark.parametrize(("model", "ball", "sizes"), CASES.values(), ids=CASES)
def test_each_end_errs_no_more_than_it_may(model, ball, sizes):
    truth = solve(model, ball).adv_snr
    rng = np.random.default_rng(0)
    repeats = 100
    ends = np.array(
        [adv_snr_interval(*draw(model, sizes, rng), ball, level=0.6) for _ in range(repeats)]
    )
    allowed = stats.binom.isf(1e-3, repeats, 0.2)
    assert np.sum(ends[:, 0] > truth) <= allowed
    assert np.sum(ends[:, 1] < truth) <= allowed


@pytest.mark.parametrize(("size", "accuracy"), [(1.0, 1e-7), (30.0, 1e-7), (1e7, 1e-2)])
def test_with_one_feature_the_ends_are_those_of_the_exact_pivots(size, accuracy):
    points, labels = draw(GaussianModel([size], 1.0), (40, 60), rng=0)
    random = np.random.default_rng(0)
    low, high = (random.permutation(points[labels == k, 0])[:n] for k, n in [(-1, 20), (1, 30)])
    t = stats.ttest_ind(high - 0.3, low + 0.3).statistic
    if size < 1e3:
        tails = [lambda at: stats.nct.sf(t, 48, at), lambda at: stats.ncf.cdf(t**2, 1, 48, at**2)]
        ends = [optimize.brentq(lambda at, f=f: f(at) - 0.025, t / 4, 2 * t) for f in tails]
    else:
        ends = t * np.sqrt(stats.chi2.ppf([0.025, 0.975], 48) / 48)
    expected = np.sqrt(1 / 20 + 1 / 30) * np.array(ends)
    assert adv_snr_interval(points, labels, BALL) == pytest.approx(expected, rel=accuracy)


def test_it_closes_in_on_the_truth():
    lower, upper = adv_snr_interval(*MODEL.sample(100_000, rng=0), BALL, level=0.999)
    assert lower < solve(MODEL, BALL).adv_snr < upper < lower + 0.15


def test_what_the_rows_cannot_bound_is_left_open():
    for labels in ([0, 1], [0, 0, 1, 1], [0] * 9 + [1]):
        assert adv_snr_interval(X[: len(labels)], labels, BALL) == (0, np.inf)
    for points, labels in [
        (X[:, [0, 1, 0]], y),
        (np.column_stack([X, y]), y),
        GaussianModel(np.ones(500), 1.0).sample(40, rng=0),
    ]:
        lower, upper = adv_snr_interval(points, labels, BALL)
        assert 0 < lower < upper == np.inf


def test_constant_columns_names_and_subclasses():
    expected = pytest.approx(adv_snr_interval(X, y, LpBall(EPS)), rel=1e-4)
    budgets = pd.Series([9.0, *EPS], ["constant", *NAMES])
    assert adv_snr_interval(TABLE.assign(constant=0.1), y, LpBall(budgets)) == expected
    assert adv_snr_interval(X, y, Doubled(EPS / 2)) == expected
    assert adv_snr_interval(np.ones_like(X), y, BALL) == (0, 0)


@pytest.mark.parametrize(
    ("labels", "settings", "message"),
    [
        *[(y, {"level": bad}, "level") for bad in (0, 1, 95, np.nan)],
        (y, {"rng": -1}, "rng is -1"),
        (np.arange(len(y)) % 3, {}, "3 classes.*keep the rows of two"),
    ],
)
def test_bad_input(labels, settings, message):
    with pytest.raises(ValueError, match=message):
        adv_snr_interval(X, labels, BALL, **settings)
