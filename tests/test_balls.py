import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from advsnr import (
    Ball,
    GaussianModel,
    LpBall,
    excess_risk,
    minimax,
    rates,
    robust_risk,
    simulate_excess,
    solve,
)
from tests.problems import EXPONENTS, Doubled, Lopsided, dual, norm


@pytest.mark.parametrize("p", [*EXPONENTS, 1 + 1e-12, 1e12])
@pytest.mark.parametrize("scale", [1e-200, 1, 1e200])
def test_support_point_attains_the_dual_norm_inside_the_ball(p, scale):
    rng = np.random.default_rng(0)
    w = scale * rng.standard_normal(7)
    eps = np.append(0, rng.uniform(0.1, 2, 6))
    z = LpBall(eps, p=p).support_point(w)
    assert z[0] == 0
    assert norm(z[1:] / eps[1:], p) <= 1 + 1e-14
    assert w @ z == pytest.approx(norm(eps * w, dual(p)), rel=1e-13, abs=0)


@pytest.mark.parametrize("p", EXPONENTS)
def test_zero_weights_need_no_perturbation(p):
    assert_array_equal(LpBall(1, p=p).support_point(np.zeros(3)), 0)


def test_an_lp_ball_is_a_ball_and_defaults_to_the_cube():
    assert isinstance(LpBall(0.1), Ball)
    assert (LpBall(0.1).eps, LpBall(0.1).p) == (0.1, np.inf)


@pytest.mark.parametrize(
    ("eps", "p", "cause"),
    [
        (-0.1, 2, "eps is negative"),
        ([0.1, np.nan], 2, "eps contains NaN"),
        (np.inf, 2, "eps contains NaN or infinity"),
        ([], 2, "eps is empty"),
        (None, 2, "it is None"),
        ([[0.1]], 2, "eps has shape"),
        (0.1, 0.5, "p is 0.5"),
        (0.1, np.nan, "p is nan"),
        (0.1, "inf", "p is 'inf'"),
    ],
)
def test_bad_input_names_its_cause(eps, p, cause):
    with pytest.raises(ValueError, match=cause):
        LpBall(eps, p=p)


class Gives:
    def __init__(self, function):
        self.support_point = function


@pytest.mark.parametrize(
    ("ball", "cause"),
    [
        (LpBall([0.1, 0.2, 0.3]), "eps has shape"),
        (LpBall([0.1]), "eps has shape"),
        (0.1, "no adversary"),
        (LpBall, "no adversary"),
        (Lopsided(), "not symmetric"),
        (Gives(lambda w: np.sign(w) + np.array([0, 0.1])), "not symmetric"),
        (Gives(lambda w: -np.sign(w)), "does not maximise"),
        (Gives(lambda w: w[:1]), "support_point has shape"),
        (Gives(lambda w: w * np.nan), "support_point contains NaN"),
    ],
)
def test_a_bad_adversary_is_refused(ball, cause):
    model = GaussianModel([1, 2], 1)
    with pytest.raises(ValueError, match=cause):
        solve(model, ball)
    with pytest.raises(ValueError, match=cause):
        robust_risk(model, ball, [1, 1])


def test_asymmetry_cannot_hide_in_a_feature_with_small_units():
    model = GaussianModel([1e5, 1e-5], [1e10, 1e-10])
    with pytest.raises(ValueError, match="not symmetric"):
        solve(model, Gives(lambda w: np.where(w > 0, [1e4, 2e-6], [-1e4, -1e-6])))


@pytest.mark.parametrize(
    "mistake",
    [
        lambda w: w / np.abs(w).max(),
        lambda w: w / np.abs(w).sum(),
        lambda w: np.clip(w, -0.5, 0.5),
        lambda w: np.resize([0.1, 1], len(w)) * w / np.linalg.norm(w),
    ],
)
@pytest.mark.parametrize("d", [3, 50, 1000])
def test_a_point_that_is_not_the_furthest_is_refused_in_any_dimension(mistake, d):
    with pytest.raises(ValueError, match="does not maximise"):
        solve(GaussianModel(np.ones(d), 1), Gives(mistake))


def patched(eps):
    ball = LpBall(eps)
    ball.support_point = LpBall(2 * eps).support_point
    return ball


@pytest.mark.parametrize("ball", [Doubled(0.5), patched(0.5)])
@pytest.mark.parametrize("cov", [1, [[1, 0.2], [0.2, 1]]])
def test_the_method_defines_the_set_whatever_the_class(ball, cov):
    def results(ball):
        model = GaussianModel([2, 2], cov)
        runs = [
            simulate_excess(model, ball, learner, 50, repeats=4)["risk"]
            for learner in ("plug-in", "plug-in-known-cov")
        ]
        risks = [f(model, ball, [1, 0.3]) for f in (robust_risk, excess_risk)]
        return np.r_[solve(model, ball).adv_snr, risks, minimax.lift(model, ball).mean, *runs]

    assert_allclose(results(ball), results(LpBall(1.0)), rtol=1e-6)
    assert solve(GaussianModel([2, 2], 1), ball).adv_snr == pytest.approx(2 * np.sqrt(2))
    with pytest.raises(ValueError, match="curvature is unknown"):
        rates.effective_dimension(GaussianModel([2, 2], cov), ball)


def test_a_subclass_that_keeps_the_method_keeps_the_fast_path():
    class Tagged(LpBall):
        pass

    assert solve(GaussianModel([2, 2], 1), Tagged(0.5)).method == "closed-form"


@pytest.mark.parametrize(
    "named", [dict, pd.Series, *(lambda d, t=t: t([d]) for t in (pd.DataFrame, pl.DataFrame))]
)
def test_budgets_may_have_names(named):
    model = GaussianModel(pd.Series({"a": 2.0, "b": 1.0}), 1)
    assert solve(model, LpBall(named({"a": 1.0, "b": 1.0}))).adv_snr == pytest.approx(2)
    with pytest.raises(ValueError, match="eps is labelled"):
        solve(model, LpBall(named({"b": 1.0, "a": 0.5})))


def test_labels_in_another_order_are_refused_at_every_door():
    mean = pd.Series({"a": 2.0, "b": 0.5})
    model = GaussianModel(mean, 1)
    swapped = mean[::-1]
    lifted = minimax.lift(model, LpBall(0.1))
    for call in [
        lambda: solve(lifted, LpBall(swapped)),
        lambda: solve(model, Doubled(swapped)),
        lambda: solve(model, Gives(lambda w: swapped * np.sign(w))),
        lambda: LpBall(mean).support_point(swapped),
        lambda: excess_risk(model, LpBall(0.1), swapped.to_frame().T),
        lambda: simulate_excess(model, LpBall(0.1), lambda stats: swapped, 10, repeats=1),
        lambda: GaussianModel(mean, pd.DataFrame(np.diag([1, 2]), columns=swapped.index)),
    ]:
        with pytest.raises(ValueError, match="is labelled with other features"):
            call()
    runs = simulate_excess(model, LpBall(0), lambda stats: mean, 10, repeats=1)
    assert runs["excess"].item() < 1e-20
