"""Chapter 9's functions that take labelled data, on labels that the chapter does not use."""

import numpy as np
import pandas as pd
import pytest

import advsnr
from tests.book.chapters import define

NAMES = define(9, "train", "least_budget")
MODEL = advsnr.GaussianModel([-0.9, 0.7, 0.1], cov=[1.0, 2.0, 0.5])
X, SIGNS = MODEL.sample(3000, rng=0)
LABELS = {
    "0 and 1": (SIGNS > 0).astype(int),
    "text": pd.Series(np.where(SIGNS > 0, "yes", "no")),
    "boolean": (SIGNS > 0).tolist(),
}


@pytest.mark.parametrize("kind", LABELS)
def test_training_nears_twice_the_best_weights(kind):
    ball = advsnr.LpBall(0.3)
    weights = NAMES["train"](X, LABELS[kind], ball)
    assert weights == pytest.approx(NAMES["train"](X, SIGNS, ball))
    assert weights == pytest.approx(2 * advsnr.solve(MODEL, ball).weights, abs=0.15)


@pytest.mark.parametrize("kind", LABELS)
def test_the_least_budget_is_where_training_gives_up(kind):
    y = LABELS[kind]
    eps = NAMES["least_budget"](X, y)
    assert NAMES["train"](X, y, advsnr.LpBall(0.99 * eps)).any()
    with pytest.warns(advsnr.FitWarning):
        assert not NAMES["train"](X, y, advsnr.LpBall(1.01 * eps)).any()
