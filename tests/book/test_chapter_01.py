"""Chapter 1's functions in sight, on models and labels that the chapter does not use."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import advsnr
from tests.book.chapters import define

CHAPTER = define(1, "draw_points", "fisher_weights", "attack", "robust_margin")
MODEL = advsnr.GaussianModel([1.0, -0.5, 0.2], [[2.0, 0.6, 0.0], [0.6, 1.0, -0.3], [0, -0.3, 0.5]])
WEIGHTS = np.array([0.7, -1.2, 0.0])


def test_fishers_weights_are_the_best_with_no_adversary():
    best = advsnr.solve(MODEL, advsnr.LpBall(0))
    assert CHAPTER["fisher_weights"](MODEL) == pytest.approx(best.weights)


@pytest.mark.parametrize("w", [WEIGHTS, -WEIGHTS, np.zeros(3)])
def test_the_margin_gives_the_packages_risk(w):
    risk = stats.norm.sf(CHAPTER["robust_margin"](MODEL, w, 0.2))
    assert risk == pytest.approx(advsnr.robust_risk(MODEL, advsnr.LpBall(0.2), w))


@pytest.mark.parametrize("table", [np.array, pd.DataFrame])
def test_attacked_points_are_misread_as_often_as_the_formula_says(table):
    X, y = CHAPTER["draw_points"](MODEL, 100_000, np.random.default_rng(0))
    attacked = CHAPTER["attack"](table(X), y, WEIGHTS, 0.2)
    risk = advsnr.robust_risk(MODEL, advsnr.LpBall(0.2), WEIGHTS)
    standard_error = np.sqrt(risk * (1 - risk) / len(y))
    assert np.mean(y * (attacked @ WEIGHTS) <= 0) == pytest.approx(risk, abs=5 * standard_error)


@pytest.mark.parametrize("labels", [[0, 1], ["no", "yes"], [False, True]])
def test_the_attack_refuses_other_labels(labels):
    with pytest.raises(AssertionError, match="labels must be"):
        CHAPTER["attack"](np.ones((2, 3)), np.array(labels), WEIGHTS, 0.2)
