import dataclasses
import tracemalloc

import cvxpy as cp
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from advsnr import GaussianModel, LpBall, solve
from tests.problems import COVARIANCES, EXPONENTS, Ellipsoid, Opaque, covariance, dual, norm


def assert_certified(mean, cov, eps, p, ball=None):
    """Recompute both bounds from the weights and the shift, without the package."""
    eps = np.broadcast_to(eps, len(mean))
    model = GaussianModel(mean, cov)
    best = solve(model, ball or LpBall(eps, p=p))
    w = best.weights
    z = best.shift
    assert_array_equal(z[eps == 0], 0)
    assert norm(z / np.where(eps > 0, eps, 1), p) <= 1 + 1e-12
    lower = 2 * (w @ mean - norm(eps * w, dual(p))) / np.sqrt(w @ cov @ w) if w.any() else 0
    upper = 2 * np.linalg.norm(np.linalg.solve(np.linalg.cholesky(cov), mean - z))
    allowed = 1e-9 * best.adv_snr + 1e-12 * model.snr
    assert_allclose(best.adv_snr_bounds, (lower, upper), rtol=0, atol=allowed / 2)
    assert best.adv_snr_bounds[0] <= best.adv_snr <= best.adv_snr_bounds[1]
    assert best.adv_snr_bounds[1] - best.adv_snr_bounds[0] <= allowed
    assert best.converged
    return best


@pytest.mark.parametrize("kind", COVARIANCES)
@pytest.mark.parametrize("p", EXPONENTS)
def test_a_planted_solution_is_recovered(kind, p):
    rng = np.random.default_rng(1)
    cov = covariance(kind, 30, rng)
    w = rng.standard_normal(30)
    eps = rng.uniform(0.5, 2, 30)
    eps[:3] = 0
    z = LpBall(eps, p=p).support_point(w)
    if p == np.inf:
        w[20:] = 0
        z[20:] = z[20:] * rng.uniform(-0.9, 0.9, 10)
    if p == 1:
        w[20:] = np.sign(w[20:]) * np.abs(eps * w).max() / eps[20:]
        z = np.append(np.zeros(20), np.sign(w[20:]) * eps[20:] / 10)
    best = assert_certified(cov @ w + z, cov, eps, p)
    assert best.adv_snr == pytest.approx(2 * np.sqrt(w @ cov @ w), rel=1e-9)
    assert_allclose(best.weights, w, atol=1e-6)
    assert_allclose(best.shift, z, atol=1e-7)


@pytest.mark.parametrize("p", [1, 1.5, 2, 3, np.inf])
def test_cvxpy_agrees(p):
    rng = np.random.default_rng(2)
    mean = rng.standard_normal(15)
    cov = covariance("ar", 15, rng)
    eps = norm(mean, p) / 3
    z = cp.Variable(15)
    distance = cp.norm(np.linalg.inv(np.linalg.cholesky(cov)) @ (mean - z))
    problem = cp.Problem(cp.Minimize(2 * distance), [cp.pnorm(z, p, approx=False) <= eps])
    expected = problem.solve(solver=cp.CLARABEL)
    assert solve(GaussianModel(mean, cov), LpBall(eps, p=p)).adv_snr == pytest.approx(
        expected, 1e-6
    )


@st.composite
def problems(draw):
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    d = draw(st.sampled_from([1, 2, 3, 8, 40]))
    p = draw(st.sampled_from([*EXPONENTS, 1.05, 10, 1 + 1e-7, 1e7]))
    mean = rng.standard_normal(d)
    eps = np.ones(d)
    if draw(st.booleans()):
        mean[1:] *= rng.random(d - 1) < 0.3
    if draw(st.booleans()):
        eps = 10 ** rng.uniform(-2, 2, d)
    eps *= norm(mean / eps, p) * draw(st.sampled_from([1e-8, 0.1, 0.5, 0.9, 1 - 1e-6, 1, 2]))
    if draw(st.booleans()):
        eps *= rng.random(d) < 0.7
    return mean, covariance(draw(st.sampled_from(COVARIANCES)), d, rng), eps, p


seeded = settings(derandomize=True, deadline=None, max_examples=250, database=None)


@seeded
@given(problems())
def test_the_bounds_bracket_and_advsnr_falls_as_the_budget_grows(problem):
    mean, cov, eps, p = problem
    small, large = (assert_certified(mean, cov, eps * factor, p) for factor in (1, 1.3))
    assert large.adv_snr <= small.adv_snr * (1 + 1e-9) + 1e-12 * GaussianModel(mean, cov).snr


@seeded
@given(problems(), st.integers(0, 2**32))
def test_units_do_not_matter(problem, seed):
    mean, cov, eps, p = problem
    units = 10.0 ** np.random.default_rng(seed).choice([-5, 0, 5], len(mean))
    model = GaussianModel(mean, cov)
    converted = assert_certified(mean * units, cov * np.outer(units, units), eps * units, p)
    expected = solve(model, LpBall(eps, p=p)).adv_snr
    assert converted.adv_snr == pytest.approx(expected, rel=2e-9, abs=2e-12 * model.snr)


@pytest.mark.parametrize("kind", ["ar", "graded", "two-level"])
@pytest.mark.parametrize("p", [1, 2, np.inf])
def test_large_problems_are_certified(kind, p):
    rng = np.random.default_rng(3)
    mean = rng.standard_normal(500)
    assert assert_certified(mean, covariance(kind, 500, rng), norm(mean, p) / 4, p).adv_snr > 0


@pytest.mark.parametrize("kind", COVARIANCES)
@pytest.mark.parametrize("p", [1, 1.5, 2, 3, np.inf])
@pytest.mark.parametrize("share", [0.4, 0.95, 1.5])
def test_a_set_known_only_by_its_support_points(kind, p, share):
    rng = np.random.default_rng(5)
    mean = rng.standard_normal(20)
    cov = covariance(kind, 20, rng)
    eps = share * norm(mean, p)
    best = assert_certified(mean, cov, eps, p, Opaque(LpBall(eps, p=p)))
    assert (best.adv_snr == 0) == (share > 1)


def test_an_ellipsoid_is_the_euclidean_ball_in_other_coordinates():
    rng = np.random.default_rng(6)
    mean = rng.standard_normal(60)
    cov = covariance("graded", 60, rng)
    root = np.linalg.cholesky(covariance("ar", 60, rng))
    ball = Ellipsoid(4 * root)
    mapped = solve(GaussianModel(root @ mean, root @ cov @ root.T), ball)
    assert mapped.adv_snr == pytest.approx(solve(GaussianModel(mean, cov), LpBall(4, p=2)).adv_snr)


@pytest.mark.parametrize("p", [*EXPONENTS, 1 + 1e-15, 1e300])
class TestEdges:
    mean = np.array([1.0, -0.5, 0.2])
    cov = covariance("ar", 3, None)

    @pytest.mark.parametrize("eps", [0, 1e-300])
    def test_no_budget_gives_fishers_rule(self, p, eps):
        best = assert_certified(self.mean, self.cov, eps, p)
        assert_allclose(best.weights, np.linalg.solve(self.cov, self.mean))

    @pytest.mark.parametrize("share", [1, 2, 1e300])
    def test_a_mean_on_or_inside_the_set_gives_a_coin_toss(self, p, share):
        best = assert_certified(self.mean, self.cov, share * norm(self.mean, p), p)
        assert (best.adv_snr, best.risk) == (0, 0.5)
        assert_array_equal(best.weights, 0)

    def test_no_signal(self, p):
        for ball in (LpBall(0.1, p=p), Opaque(LpBall(0.1, p=p))):
            assert solve(GaussianModel([0, 0, 0], self.cov), ball).adv_snr_bounds == (0, 0)

    def test_one_feature(self, p):
        assert solve(GaussianModel([-3], 4), LpBall(1, p=p)).adv_snr == pytest.approx(2)

    def test_half_the_budget_that_erases_everything(self, p):
        assert assert_certified(self.mean, self.cov, norm(self.mean, p) / 2, p).adv_snr > 0


def test_log_risk_survives_underflow():
    best = solve(GaussianModel([101], 1), LpBall(1))
    assert best.risk == 0
    assert best.log_risk == pytest.approx(-5005.524208694205)


@pytest.mark.parametrize("p", [1, 2, 3, np.inf])
def test_a_million_independent_features_need_no_matrix(p):
    rng = np.random.default_rng(7)
    mean = rng.standard_normal(10**6)
    variances = rng.uniform(0.5, 2, 10**6)
    tracemalloc.start()
    best = solve(GaussianModel(mean, variances), LpBall(norm(mean, p) / 3, p=p))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert best.adv_snr_bounds[0] == pytest.approx(best.adv_snr_bounds[1], rel=1e-9)
    assert peak < 50 * mean.nbytes


def test_a_missed_gap_warns_and_the_bounds_stay_true(monkeypatch):
    model = GaussianModel([1, 0.4], [[1, 0.5], [0.5, 1]])
    truth = solve(model, LpBall(0.4)).adv_snr

    def stuck(*_):
        while True:
            yield "stuck", np.ones(2), np.array([0.1, 0.0])

    monkeypatch.setattr("advsnr.solver.candidates", stuck)
    with pytest.warns(RuntimeWarning, match=r"gap \d.* tolerance \d"):
        best = solve(model, LpBall(0.4))
    assert best.adv_snr_bounds[0] < truth < best.adv_snr_bounds[1]
    assert (best.method, best.converged) == ("stuck", False)


def test_the_answer_is_frozen():
    best = solve(GaussianModel([1, 2], 1), LpBall(0.1))
    with pytest.raises(dataclasses.FrozenInstanceError):
        best.adv_snr = 0
    assert not best.weights.flags.writeable
    assert not best.shift.flags.writeable


@pytest.mark.parametrize("tol", [-1, np.nan])
def test_a_bad_tolerance_is_refused(tol):
    with pytest.raises(ValueError, match="tol"):
        solve(GaussianModel([1], 1), LpBall(0.1), tol=tol)


def test_a_round_set_with_too_many_features_for_a_dense_hessian():
    rng = np.random.default_rng(8)
    model = GaussianModel(rng.standard_normal(3000), rng.uniform(0.1, 2, 3000))
    ball = LpBall(0.9 * norm(model.mean, 2), p=2)
    assert solve(model, Opaque(ball)).adv_snr == pytest.approx(solve(model, ball).adv_snr)
