import tracemalloc
from functools import partial

import numpy as np
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.decomposition import PCA, TruncatedSVD
from sklearn.feature_selection import SelectKBest, VarianceThreshold
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import (
    FixedThresholdClassifier,
)
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import (
    MaxAbsScaler,
    StandardScaler,
)
from sklearn.svm import LinearSVC

from advsnr import GaussianModel, LpBall, RobustLDA
from advsnr.attacks import attack, certified_accuracy, robust_accuracy, robust_radius
from tests.attacks.cases import then_logistic


def sparse_problem(n, d, classes=2):
    """Twenty words a row, of which the first tells the class."""
    rng = np.random.default_rng(0)
    labels = np.arange(n) % classes
    words = np.c_[labels, rng.integers(0, d, (n, 19))].astype(np.int32)
    rows = np.repeat(np.arange(n, dtype=np.int32), 20)
    return sparse.csr_array((rng.uniform(size=20 * n), (rows, words.ravel())), (n, d)), labels


@pytest.mark.parametrize("ball", [LpBall(0.035), LpBall(0.2, p=2)])
@pytest.mark.parametrize(
    ("classifier", "classes"),
    [
        (LogisticRegression(), 2),
        (MultinomialNB(), 2),
        (LinearSVC(), 3),
        (then_logistic(MaxAbsScaler(), SelectKBest(k=30), TruncatedSVD(9, random_state=0)), 3),
        (FixedThresholdClassifier(LogisticRegression(), threshold=0.6), 2),
    ],
    ids=lambda c: type(c).__name__,
)
def test_sparse_gives_what_dense_gives(classifier, classes, ball):
    points, labels = sparse_problem(90, 60, classes)
    fitted = clone(classifier).fit(points, labels)
    dense = points.toarray()
    for clip in (None, (0, np.inf)):
        accuracy = partial(robust_accuracy, fitted, y=labels, ball=ball, clip=clip)
        assert (
            0
            < accuracy(sparse.coo_matrix(points))
            == accuracy(dense)
            < fitted.score(points, labels)
        )
    np.testing.assert_allclose(
        robust_radius(fitted, points, labels, ball), robust_radius(fitted, dense, labels, ball)
    )


def peak_bytes(function, *arguments):
    tracemalloc.start()
    try:
        function(*arguments)
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("function", [robust_accuracy, robust_radius])
def test_sparse_is_never_made_dense(function):
    n = 2000
    d = 50_000
    points, labels = sparse_problem(n, d)
    pipeline = make_pipeline(MaxAbsScaler(), VarianceThreshold(), MultinomialNB())
    fitted = FixedThresholdClassifier(pipeline, threshold=0.6).fit(points, labels)
    assert peak_bytes(function, fitted, points, labels, LpBall(0.01)) < 8 * n * d / 50


def test_the_scores_of_all_duels_are_never_held_at_once():
    n = 8000
    count = 40
    rng = np.random.default_rng(0)
    labels = np.arange(n) % count
    points = rng.standard_normal((n, 2)) + 9 * np.c_[labels % 8, labels // 8]
    fitted = RobustLDA(shrinkage=None).fit(points, labels)
    all_scores = 8 * n * len(fitted.coef_)
    for function in (certified_accuracy, robust_radius):
        assert peak_bytes(function, fitted, points, labels, LpBall(0.1)) < all_scores / 2


def test_scalers_and_selectors_are_not_probed_column_by_column(monkeypatch):
    wide, labels = GaussianModel(np.full(5000, 0.1), cov=1.0).sample(20, rng=0)
    fitted = then_logistic(StandardScaler(), SelectKBest(k=4000)).fit(wide, labels)
    transform = StandardScaler.transform
    rows = []
    monkeypatch.setattr(
        StandardScaler, "transform", lambda self, X: rows.append(len(X)) or transform(self, X)
    )
    robust_accuracy(fitted, wide, labels, LpBall(0.1))
    assert 0 < sum(rows) < wide.shape[1] / 10


def test_a_projection_with_many_features():
    wide, labels = GaussianModel(np.full(600, 0.1), cov=1.0).sample(80, rng=0)
    projection, linear = fitted = then_logistic(PCA(5, whiten=True)).fit(wide, labels)
    weights = linear.coef_[0] / np.sqrt(projection.explained_variance_) @ projection.components_
    moves = attack(fitted, np.zeros((1, 600)), [-1], LpBall(1, p=2))
    np.testing.assert_allclose(moves[0], weights / np.linalg.norm(weights), atol=1e-12)
