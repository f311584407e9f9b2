import io
import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.linalg import helmert
from scipy.stats import ortho_group
from sklearn.covariance import ledoit_wolf_shrinkage

from advsnr import GaussianModel, LpBall, solve
from advsnr.estimator import AdversarialLogistic, RobustLDA
from tests.estimator.samples import NORMS, peak_memory

pytestmark = pytest.mark.filterwarnings("ignore::advsnr.FitWarning")


def wide_table(n, d):
    """A few strong factors, signal in a tenth of the columns, and mixed units."""
    rng = np.random.default_rng(0)
    labels = np.arange(n) % 3 > 0
    points = rng.standard_normal((n, 3)) @ rng.standard_normal((3, d)) + rng.standard_normal((n, d))
    points[labels, : d // 10] += 4
    return points * 10 ** rng.uniform(-1, 1, d), labels


@pytest.mark.parametrize("p", NORMS)
@pytest.mark.parametrize("shrinkage", ["auto", 0.01])
def test_it_is_the_rule_of_the_dense_covariance(shrinkage, p):
    points, labels = wide_table(30, 120)
    eps = 0.3 * points.std(axis=0) * (np.arange(120) % 7 > 0)
    low = points[~labels].mean(axis=0)
    high = points[labels].mean(axis=0)
    residuals = points - np.where(labels[:, None], high, low)
    cov = residuals.T @ residuals / 30
    share = ledoit_wolf_shrinkage(residuals / residuals.std(0)) if shrinkage == "auto" else 0.01
    model = GaussianModel((high - low) / 2, (1 - share) * cov + share * np.diag(cov.diagonal()))
    best = solve(model, LpBall(eps, p=p))

    padded = np.insert(points, 5, 0.1, axis=1)
    rule = RobustLDA(eps=np.insert(eps, 5, 1), p=p, shrinkage=shrinkage).fit(padded, labels)
    assert rule.adv_snr_ == pytest.approx(best.adv_snr, rel=1e-8)
    assert_allclose(rule.coef_[0], np.insert(2 * best.weights, 5, 0), rtol=1e-4, atol=1e-6)
    assert_allclose(pickle.loads(pickle.dumps(rule)).model_.cov, model.cov, atol=1e-9)


def pickled_arrays(rule):
    """Every array of floats in a pickle, wherever it is held."""
    arrays = []

    class Collector(pickle.Pickler):
        def persistent_id(self, item):
            if isinstance(item, np.ndarray) and item.dtype == float:
                arrays.append(item)

    Collector(io.BytesIO()).dump(rule)
    return arrays


def test_tables_with_the_same_moments_give_the_same_pickled_numbers():
    points, labels = wide_table(30, 120)
    other = points.copy()
    for label in (False, True):
        rows = points[labels == label]
        contrasts = helmert(len(rows))
        rotation = ortho_group.rvs(len(contrasts), random_state=0)
        other[labels == label] = rows.mean(axis=0) + contrasts.T @ rotation @ contrasts @ rows
    first, second = (RobustLDA(shrinkage=0.3).fit(table, labels) for table in (points, other))
    for ours, theirs in zip(pickled_arrays(first), pickled_arrays(second), strict=True):
        assert_allclose(ours, theirs, atol=1e-8)


@pytest.mark.parametrize(
    ("rule", "classes"), [(RobustLDA(), 2), (RobustLDA(p=2), 3), (AdversarialLogistic(), 2)]
)
def test_no_pickled_vector_resembles_a_training_row(rule, classes):
    rng = np.random.default_rng(0)
    # Rows of unequal lengths are nearly the principal components of their own covariance.
    points = rng.standard_normal((30, 2000)) * np.linspace(1, 2, 30)[:, None]
    labels = np.arange(30) % classes
    means = np.array([points[labels == label].mean(axis=0) for label in labels])
    arrays = pickled_arrays(rule.fit(points, labels))
    stored = np.vstack([array for array in arrays if array.shape[-1] == 2000])
    assert np.abs(np.corrcoef(points - means, stored)[:30, 30:]).max() < 0.8


@pytest.mark.parametrize(
    "settings", [{"p": 1}, {"p": 2}, {"p": 3}, {"p": np.inf}, {"shrinkage": 1}], ids=str
)
def test_no_square_matrix_is_built(settings):
    points, labels = wide_table(20, 10_001)
    rule = RobustLDA(**settings)
    assert peak_memory(rule.fit, points, labels) < 10
    assert rule.score(points, labels) == 1


def test_a_few_budgets_of_0_keep_a_fit_within_five_times_the_table():
    points, labels = wide_table(100, 20_000)
    eps = 0.3 * points.std(axis=0) * (np.arange(20_000) > 3)
    assert peak_memory(RobustLDA(eps=eps).fit, points, labels) < 5
