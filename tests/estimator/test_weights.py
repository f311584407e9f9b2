import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.datasets import load_wine

from advsnr import GaussianModel
from advsnr.estimator import RobustLDA
from tests.estimator.samples import X, y

TABLES = {
    "tall": (X, y),
    "three classes": load_wine(return_X_y=True),
    # Wide with weights, and tall once its rows are repeated.
    "wide": GaussianModel(np.linspace(0, 3, 40), 0.7 * np.eye(40) + 0.3).sample(36, rng=0),
}


@pytest.mark.filterwarnings("ignore:Much of the fitted AdvSNR")
@pytest.mark.parametrize("equal_priors", [False, True])
@pytest.mark.parametrize(("points", "labels"), TABLES.values(), ids=TABLES)
def test_whole_weights_equal_repeated_rows(points, labels, equal_priors):
    weights = np.random.default_rng(0).integers(4, size=len(labels))
    count = len(set(labels))
    settings = {"eps": 0.05, "priors": np.full(count, 1 / count) if equal_priors else None}
    weighted = RobustLDA(**settings).fit(points, labels, sample_weight=weights)
    repeated = RobustLDA(**settings).fit(points.repeat(weights, axis=0), labels.repeat(weights))
    for name in ("coef_", "intercept_", "pairwise_adv_snr_", "snr_", "predicted_risk_"):
        assert_allclose(getattr(weighted, name), getattr(repeated, name), rtol=1e-7)


def test_rows_of_no_weight_leave_no_trace():
    padded = np.column_stack([X, np.full(len(y), 0.1)])
    points = np.vstack([np.full(5, 1e30), padded])
    labels = np.r_[7, y]
    rule = RobustLDA().fit(points, labels, sample_weight=labels != 7)
    assert rule.classes_.tolist() == [-1, 1]
    assert_allclose(rule.coef_, RobustLDA().fit(padded, y).coef_)


def test_shares_that_add_up_to_one_count_as_the_rows_they_are():
    rule = RobustLDA().fit(X, y, sample_weight=np.full(len(y), 1 / len(y)))
    assert_allclose(rule.coef_, RobustLDA().fit(X, y).coef_)


@pytest.mark.parametrize(
    ("weights", "message"),
    [
        (np.ones(3), "sample_weight has shape"),
        (y, "sample_weight is -1"),
        (y * np.nan, "sample_weight contains NaN"),
        (0 * y, "zero in every row"),
        (y > 0, "only one class in the rows with a positive sample_weight"),
    ],
)
def test_bad_weights(weights, message):
    with pytest.raises(ValueError, match=message):
        RobustLDA().fit(X, y, sample_weight=weights)
