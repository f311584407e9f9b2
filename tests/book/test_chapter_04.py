"""Chapter 4's functions in sight, on data that the chapter does not use."""

import numpy as np
import pytest

import advsnr
from tests.book.chapters import define

MODEL = advsnr.GaussianModel(
    [-1.0, 2.0, 0.3], [[2.0, -0.5, 0.0], [-0.5, 1.0, 0.2], [0.0, 0.2, 3.0]]
)
BALL = advsnr.LpBall(0.4)


@pytest.fixture(scope="module")
def chapter():
    return define(4, "norm", "estimate", "plug_in", "triangle")


def test_the_plug_in_rule_nears_the_best_one(chapter):
    weights = chapter["plug_in"](*MODEL.sample(50_000, rng=0), BALL)
    assert weights == pytest.approx(advsnr.solve(MODEL, BALL).weights, abs=0.05)


@pytest.mark.parametrize("classes", [[0, 1], ["no", "yes"], [False, True]])
def test_other_labels_are_refused(chapter, classes):
    X, y = MODEL.sample(50, rng=0)
    labels = np.where(y > 0, classes[1], classes[0])
    with pytest.raises(AssertionError, match="y must be ±1"):
        chapter["plug_in"](X, labels, BALL)
    with pytest.raises(AssertionError, match="y must be ±1"):
        chapter["triangle"](MODEL, BALL, X, labels)


def test_zero_weights_lose_the_whole_margin(chapter):
    X, y = MODEL.sample(50, rng=0)
    _, lost = chapter["triangle"](MODEL, BALL, X / 100, y)
    assert lost == 1
