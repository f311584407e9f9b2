"""Chapter 2's functions in sight, on models that the chapter does not use."""

import numpy as np
import pytest
from scipy import stats

import advsnr
from tests.book.chapters import define

CHAPTER = define(2, "snr_and_adv_snr", "spread_mean", "least_risks", "robust_rule")


def test_the_two_ratios_are_the_solvers():
    model = advsnr.GaussianModel([1.0, -0.2, -3.0, 0.0], cov=1.0)
    best = advsnr.solve(model, advsnr.LpBall(0.5))
    assert CHAPTER["snr_and_adv_snr"](model.mean, 0.5) == pytest.approx((model.snr, best.adv_snr))


@pytest.mark.parametrize("k", [1, 7, 16, 30])
def test_spreading_a_mean_keeps_its_snr_and_costs_it_the_root_of_k(k):
    ratios = CHAPTER["snr_and_adv_snr"](CHAPTER["spread_mean"](2, k, 30), 0.5)
    assert ratios == pytest.approx((4, 2 * max(2 - 0.5 * np.sqrt(k), 0)))


@pytest.mark.parametrize("k", [0, 2.5, 31])
def test_a_mean_is_spread_only_over_features_that_exist(k):
    with pytest.raises(AssertionError, match="k must be"):
        CHAPTER["spread_mean"](2, k, 30)


@pytest.mark.parametrize("eps", [2, 3])
def test_an_erased_mean_leaves_no_rule_made_of_rounding_errors(eps):
    model = advsnr.GaussianModel([2.0, 1.0], [[1.0, 0.1], [0.1, 0.25]])
    _, weights, adv_snr = CHAPTER["robust_rule"](model, eps)
    assert not weights.any()
    assert adv_snr == 0


def test_the_least_risks_are_those_of_one_axis_and_of_all():
    risks = CHAPTER["least_risks"](2, 9, 0.5)
    assert risks == pytest.approx(stats.norm.sf([1.5, 0.5]))


@pytest.mark.parametrize("share", [0, 0.1, 0.6, 1.5])
@pytest.mark.parametrize("unit", [1e-3, 1, 1e3])
def test_the_robust_rule_is_the_solvers(unit, share):
    rng = np.random.default_rng(0)
    for d in (1, 3, 25):
        root = unit * rng.normal(size=(d, d + 2))
        model = advsnr.GaussianModel(unit * rng.normal(size=d), root @ root.T)
        eps = share * np.abs(model.mean).max()
        best = advsnr.solve(model, advsnr.LpBall(eps))
        shift, weights, adv_snr = CHAPTER["robust_rule"](model, eps)
        assert shift / unit == pytest.approx(best.shift / unit, abs=1e-6)
        assert weights * unit == pytest.approx(best.weights * unit, abs=1e-6)
        assert adv_snr == pytest.approx(best.adv_snr, abs=1e-6)
