"""Chapter 10's count of each class's errors, on a table that the chapter does not use."""

import numpy as np
import pandas as pd
import pytest

import advsnr
from tests.book.chapters import define

count_errors = define(10, "count_errors")["count_errors"]
X, SIGNS = advsnr.GaussianModel([1.0, -0.6], cov=1.0).sample(600, rng=0)


@pytest.mark.parametrize("container", [np.array, list, pd.Series])
@pytest.mark.parametrize("labels", [(0, 1), ("no", "yes"), (False, True)])
def test_each_label_gets_its_own_error(labels, container):
    y = container(np.where(SIGNS > 0, labels[1], labels[0]).tolist())
    rule = advsnr.RobustLDA(eps=0.3, priors=[0.2, 0.8]).fit(X, y)
    wrong = SIGNS * rule.decision_function(X) < 0.3 * np.abs(rule.coef_).sum()
    expected = {labels[0]: wrong[SIGNS < 0].mean(), labels[1]: wrong[SIGNS > 0].mean()}
    assert expected[labels[0]] > 2 * expected[labels[1]]
    assert count_errors(rule, X, y, advsnr.LpBall(0.3)) == pytest.approx(expected)
