"""Which method finishes which kind of problem, so that no fallback hides a dead fast path."""

import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose

from advsnr import GaussianModel, LpBall, rates, simulate_excess, solve
from advsnr.model import from_parts
from advsnr.solver._bfgs import bfgs
from advsnr.solver._methods import choose_methods
from tests.problems import Opaque, covariance, low_rank, norm

FAST_PATHS = {1: "pivoting", 1.5: "newton", 2: "lanczos", 3: "newton", np.inf: "pivoting"}


def problem(kind, d, p, share=0.25):
    rng = np.random.default_rng(4)
    mean = rng.standard_normal(d)
    return GaussianModel(mean, covariance(kind, d, rng)), LpBall(share * norm(mean, p), p=p)


@pytest.mark.parametrize("p", FAST_PATHS)
def test_independent_features(p):
    best = solve(*problem("diagonal", 50, p))
    assert best.method == ("closed-form" if p in (1, 2, np.inf) else "newton")


@pytest.mark.parametrize("p", FAST_PATHS)
@pytest.mark.parametrize("kind", ["wishart", "ar", "graded"])
@pytest.mark.parametrize("d", [10, 200])
def test_correlated_features(kind, d, p):
    best = solve(*problem(kind, d, p))
    assert (best.method, best.converged) == (FAST_PATHS[p], True)


@pytest.mark.parametrize("share", [0, 2])
def test_no_budget_and_no_signal_need_no_search(share):
    assert solve(*problem("ar", 10, 3, share)).method == "closed-form"


@pytest.mark.parametrize("p", [1, np.inf])
def test_newtons_method_takes_over_when_pivoting_gives_up(p, monkeypatch):
    expected = solve(*problem("graded", 40, p)).adv_snr
    monkeypatch.setattr("advsnr.solver._methods.pivoting", lambda *_: iter([]))
    best = solve(*problem("graded", 40, p))
    assert (best.method, best.converged) == ("newton", True)
    assert best.adv_snr == pytest.approx(expected, rel=1e-9)


@pytest.mark.parametrize("p", FAST_PATHS)
@pytest.mark.parametrize("kind", ["diagonal", "wishart", "graded"])
def test_the_first_method_finishes_alone(kind, p, monkeypatch):
    monkeypatch.setattr("advsnr.solver.choose_methods", lambda task: choose_methods(task)[:1])
    assert solve(*problem(kind, 40, p)).converged


@pytest.mark.parametrize("p", FAST_PATHS)
def test_wolfes_method_takes_over_when_the_others_cannot_factorise(p, monkeypatch):
    def fail(*_):
        raise np.linalg.LinAlgError

    expected = solve(*problem("ar", 10, p)).adv_snr
    for name in ("pivoting", "lanczos", "newton"):
        monkeypatch.setattr(f"advsnr.solver._methods.{name}", fail)
    best = solve(*problem("ar", 10, p))
    assert best.method in ("wolfe", "bfgs")
    assert best.adv_snr == pytest.approx(expected, rel=2e-9)


def nearly_singular_problem(seed):
    """Σ has condition 1e13, the budgets span eight decades, and μ is barely outside an ℓ₃ ball."""
    rng = np.random.default_rng(seed)
    root = np.linalg.qr(rng.standard_normal((3, 3)))[0] * np.logspace(-6.5, 0, 3)
    mean = rng.standard_normal(3)
    eps = 10 ** rng.uniform(-4, 4, 3)
    return GaussianModel(mean, root @ root.T), LpBall(0.999 * norm(mean / eps, 3) * eps, p=3)


@pytest.mark.filterwarnings("ignore:AdvSNR lies in")
def test_wolfes_method_finishes_real_problems_that_newtons_cannot(monkeypatch):
    # About one in ten defeats Newton's method. Which ones do depends on the machine's rounding.
    problems = map(nearly_singular_problem, range(200))
    hard = next(each for each in problems if solve(*each).method == "wolfe")
    assert solve(*hard).converged
    monkeypatch.setattr("advsnr.solver._methods.wolfe", lambda _: iter([]))
    assert not solve(*hard).converged


def test_a_users_set_with_corners_ends_in_wolfes_method():
    model, ball = problem("ar", 20, 1)
    assert solve(model, Opaque(ball)).method == "wolfe"


def test_a_users_round_set_is_solved_by_bfgs_alone(monkeypatch):
    model, ball = problem("graded", 30, 2, share=0.99)
    expected = solve(model, ball).adv_snr
    monkeypatch.setattr("advsnr.solver._methods.wolfe", bfgs)
    best = solve(model, Opaque(ball), tol=1e-6)
    assert (best.method, best.adv_snr) == ("bfgs", pytest.approx(expected))


def wide_model(n, d, shrinkage=0.3):
    rng = np.random.default_rng(5)
    cov = low_rank(n, d, rng, shrinkage)
    return from_parts(np.sqrt(cov.variances) * rng.standard_normal(d), cov, None)


@pytest.mark.parametrize("p", FAST_PATHS)
@pytest.mark.parametrize("shrinkage", [0.3, 1e-3])
@pytest.mark.parametrize("fixed", [0, 7])
def test_a_low_rank_covariance_gives_what_its_matrix_gives(p, shrinkage, fixed):
    model = wide_model(15, 120, shrinkage)
    dense = GaussianModel(model.mean, model.cov)
    deviations = np.sqrt(model.variances)
    eps = deviations * norm(model.mean / deviations, p) / 4 * (np.arange(120) >= fixed)
    best = solve(model, LpBall(eps, p=p))
    expected = solve(dense, LpBall(eps, p=p))
    assert (best.method, best.converged) == (FAST_PATHS[p], True)
    assert_allclose(best.weights * deviations, expected.weights * deviations, atol=1e-6 / shrinkage)
    assert rates.effective_dimension(model, LpBall(eps, p=p)) == pytest.approx(
        rates.effective_dimension(dense, LpBall(eps, p=p))
    )


def test_a_low_rank_covariance_takes_a_users_set_and_every_learner():
    model = wide_model(4, 10)
    ball = LpBall(0.05)
    assert solve(model, Opaque(ball)).adv_snr == pytest.approx(solve(model, ball).adv_snr)
    for learner in ("plug-in", "plug-in-known-cov"):
        runs = simulate_excess(model, ball, learner, 10**8, repeats=200)["excess"]
        expected = rates.predicted_excess(model, ball, 10**8, learner=learner)
        assert runs.mean() == pytest.approx(expected, abs=5 * runs.sem())


@pytest.mark.parametrize("p", FAST_PATHS)
def test_a_low_rank_covariance_needs_no_matrix(p):
    model = wide_model(30, 20_000)
    deviations = np.sqrt(model.variances)
    tracemalloc.start()
    best = solve(model, LpBall(deviations * norm(model.mean / deviations, p) / 4, p=p))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (best.method, best.converged) == (FAST_PATHS[p], True)
    assert peak < 5 * 30 * model.mean.nbytes
