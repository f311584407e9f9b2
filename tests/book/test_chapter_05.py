"""The functions that chapter 5 shows, on other numbers than the chapter's."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from advsnr import LpBall, minimax
from tests.book.chapters import define
from tests.problems import reference_model


@pytest.mark.parametrize(("r", "d", "n"), [(3, 2, 1), (1, 7, 4), (5, 3, 10**9)])
@pytest.mark.parametrize(
    ("name", "bound"),
    [("mean_cosines", minimax.standard_excess), ("ridge_cosines", minimax.sharp_lower_bound)],
)
def test_the_drawn_angles_give_the_bounds(name, bound, r, d, n):
    chapter = define(5, "Q", "excess_at", "mean_cosines", "ridge_cosines")
    excess = chapter["excess_at"](r, chapter[name](r, d, n, 50_000, np.random.default_rng(0)))
    assert excess.mean() == pytest.approx(bound(snr=r, d=d, n=n), abs=5 * stats.sem(excess))


@pytest.mark.parametrize("p", [1, 3, np.inf])
def test_the_lift_is_that_of_the_package(p):
    chapter = define(5, "lift", "rescale")
    model = chapter["rescale"](reference_model(), 3)
    ball = LpBall(0.7, p=p)
    assert model.snr == pytest.approx(reference_model().snr)
    assert_allclose(chapter["lift"](model, ball).mean, minimax.lift(model, ball).mean)
