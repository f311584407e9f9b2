import mpmath
import numpy as np
import pytest

from advsnr import GaussianModel, LpBall, excess_risk, log_excess_risk, robust_risk, solve
from tests.problems import EXPONENTS, reference_model


@pytest.mark.parametrize("p", EXPONENTS)
@pytest.mark.parametrize("eps", [0, 0.3, 5])
def test_excess_is_risk_minus_least_risk(p, eps):
    model = reference_model()
    ball = LpBall(eps, p=p)
    for w in [model.mean, -model.mean, np.zeros(20), np.eye(20)[0]]:
        difference = robust_risk(model, ball, w) - solve(model, ball).risk
        assert excess_risk(model, ball, w) == pytest.approx(difference, rel=1e-7, abs=1e-15)


@pytest.mark.parametrize("p", EXPONENTS)
def test_the_optimum_has_no_excess_at_any_scale(p):
    model = reference_model()
    ball = LpBall(0.3, p=p)
    assert 0 <= excess_risk(model, ball, 7 * solve(model, ball).weights) < 1e-16


@pytest.mark.parametrize(("p", "q"), [(1, None), (1.5, 3), (2, 2), (3, 1.5), (np.inf, 1)])
@pytest.mark.parametrize("size", [2, 50])
@pytest.mark.parametrize("error", [1e-1, 1e-4, 1e-7, 1e-10])
def test_small_excesses_match_high_precision(p, q, size, error):
    w = [1 + error, 1.0]
    with mpmath.workdps(60):

        def risk(w):
            w = mpmath.matrix(w)
            reach = (w[0] ** q + w[1] ** q) ** (1 / mpmath.mpf(q)) if q else max(w)
            margin = size * (w[0] + w[1]) - reach / 2
            return mpmath.ncdf(-margin / mpmath.norm(w))

        exact = float(mpmath.log(risk(w) - risk([1, 1])))
    computed = log_excess_risk(GaussianModel([size, size], 1), LpBall(0.5, p=p), w)
    assert computed == pytest.approx(exact, abs=1e-4)


def test_log_excess_is_finite_at_a_huge_margin():
    computed = log_excess_risk(GaussianModel([1e9, 0], 1), LpBall(0), [1, 1e-8])
    assert computed == pytest.approx(-5e17)


@pytest.mark.parametrize("p", [1, 2, np.inf])
@pytest.mark.parametrize("eps", [0, 0.3, 5])
@pytest.mark.parametrize("intercept", [-0.2, 3.0, 1e300])
def test_the_intercept_counts_as_it_does_in_the_risk(p, eps, intercept):
    model = reference_model()
    ball = LpBall(eps, p=p)
    for w in [model.mean, -model.mean, np.zeros(20), 1e-20 * np.eye(20)[0]]:
        difference = robust_risk(model, ball, w, intercept=intercept) - solve(model, ball).risk
        computed = excess_risk(model, ball, w, intercept=[intercept])
        assert computed == pytest.approx(difference, rel=1e-7, abs=1e-15)


@pytest.mark.parametrize("size", [0.5001, 2, 50])
@pytest.mark.parametrize("slope", [1, -1])
@pytest.mark.parametrize("intercept", [1e-100, 1e-9, 1e-3, 0.3, 1, -60])
def test_the_cost_of_an_intercept_matches_high_precision(size, slope, intercept):
    with mpmath.workdps(250):
        best = mpmath.mpf(size) - 0.5
        margin = slope * mpmath.mpf(size) - 0.5
        b = mpmath.mpf(intercept)
        risk = (mpmath.ncdf(b - margin) + mpmath.ncdf(-b - margin)) / 2
        exact = float(mpmath.log(risk - mpmath.ncdf(-best)))
    model = GaussianModel([size], 1)
    ball = LpBall(0.5)
    computed = log_excess_risk(model, ball, [4 * slope], intercept=4 * intercept)
    assert computed == pytest.approx(exact, abs=1e-9)
