"""Chapter 6's functions, on models that the chapter does not use."""

import numpy as np
import pytest

import advsnr
from advsnr import rates
from tests.book.chapters import define


@pytest.fixture(scope="module")
def chapter():
    return define(6, "slowdowns", "spread_model")


@pytest.mark.parametrize("eps", [1e-3, 0.1, 0.5])
def test_with_no_zero_weight_the_slowdowns_are_one_model_s_price(chapter, eps):
    model = advsnr.GaussianModel([1.0, -2.0], [[1.0, 0.3], [0.3, 2.0]])
    ball = advsnr.LpBall(eps)
    prices = [
        rates.excess_constant(model, ball, learner=learner)
        / rates.excess_constant(model, advsnr.LpBall(0), learner=learner)
        for learner in ("plug-in-known-cov", "plug-in")
    ]
    assert chapter["slowdowns"](model, ball) == pytest.approx(prices)
    assert min(prices) > 1


def test_only_strong_correlation_hurts_a_mean_of_middling_width(chapter):
    models = [chapter["spread_model"](8, 6, 64, rho) for rho in (0, 0.5, 0.9)]
    none, mild, strong = (advsnr.solve(m, advsnr.LpBall(0.3)).adv_snr / 6 for m in models)
    assert np.round([none, mild], 2).tolist() == [0.72, 0.78]
    assert strong < none


def test_the_first_exercise_accepts_the_exact_answer():
    """For a large Δ, the risk over the least risk is E exp(χ²/2n) = (1 − 1/n)^(−(k − 1)/2)."""
    key = define(6, "floor_key")["floor_key"]
    exact = 1 / (1 - 1.01 ** (-2 / 19))
    assert exact == pytest.approx(key["expected"], rel=key["rtol"])
