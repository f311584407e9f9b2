"""Chapter 3's functions in sight that none of its checks reaches."""

import numpy as np
import pytest

from advsnr import schmidt
from tests.book.chapters import define

CHAPTER = define(
    3, "clue_size", "best_weights", "fewest_samples", "threshold", "risk_near_threshold"
)


def test_the_clues_have_the_size_that_is_drawn():
    rng = np.random.default_rng(0)
    d = 100_000
    signed_average = rng.normal(size=d) + rng.normal(scale=3, size=(5, d)).mean(axis=0)
    clues = CHAPTER["best_weights"](signed_average, 5, 3, 0)
    assert CHAPTER["clue_size"](5, 3) == pytest.approx(clues.std(), rel=5 / np.sqrt(2 * d))


def test_the_fewest_samples_reach_the_accuracy_and_one_fewer_does_not():
    n = CHAPTER["fewest_samples"](1e8, 2, 0.3, 0.9)
    too_few, enough = schmidt.least_risk(d=1e8, n=[n - 1, n], sigma=200, eps=0.3)
    assert too_few > 0.1 >= enough


@pytest.mark.parametrize("d", [1e280, 10**280], ids=["float", "integer"])
def test_the_risk_steps_down_just_past_the_threshold(d):
    risks = CHAPTER["risk_near_threshold"](d, 3, 0.7, np.array([1, 1.1]))
    assert risks == pytest.approx([0.5, 0], abs=0.01)
