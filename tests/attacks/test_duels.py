import itertools

import numpy as np
import pytest
from scipy import sparse
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from advsnr import LpBall
from advsnr.attacks import attack, certified_accuracy, robust_accuracy, robust_radius
from advsnr.estimator import RobustLDA
from tests.attacks.cases import BALL, EPS, X3, accuracy_at_every_corner, y3


def classes_of(count):
    rng = np.random.default_rng(1)
    labels = np.arange(300) % count
    return rng.standard_normal((300, 4)) + 2 * rng.standard_normal((count, 4))[labels], labels


def wins_every_duel_at_every_corner(duels, points, labels, low, high):
    wins = np.ones(len(labels), dtype=bool)
    for corner in itertools.product(*[{-eps, eps} for eps in EPS]):
        scores = np.clip(points + corner, low, high) @ duels.coef_.T + duels.intercept_
        pairs = itertools.combinations(duels.classes_, 2)
        for (first, second), score in zip(pairs, scores.T, strict=True):
            wins &= labels != np.where(score > 0, first, second)
    return wins


@pytest.mark.parametrize("count", [3, 5])
@pytest.mark.parametrize("clip", [None, (-2.5, 2.5)])
def test_a_point_is_certified_if_it_wins_each_duel_under_any_attack(count, clip):
    points, labels = classes_of(count)
    low, high = clip or (-np.inf, np.inf)
    points = np.clip(points, low, high)
    duels = RobustLDA().fit(points, labels)
    wins = wins_every_duel_at_every_corner(duels, points, labels, low, high)
    assert certified_accuracy(duels, points, labels, BALL, clip=clip) == wins.mean()
    corners = accuracy_at_every_corner(duels, points, EPS, low, high, labels)
    assert wins.mean() <= corners < duels.score(points, labels)
    if clip is None:
        np.testing.assert_array_equal(robust_radius(duels, points, labels, BALL) > 1, wins)


def test_duels_inside_wrappers():
    search = GridSearchCV(RobustLDA(), {"eps": [0.1]}, cv=2)
    scaler, _ = fitted = make_pipeline(StandardScaler(), search).fit(X3, y3)
    np.testing.assert_allclose(
        robust_radius(fitted, X3, y3, BALL),
        robust_radius(
            search.best_estimator_, scaler.transform(X3), y3, LpBall(EPS / scaler.scale_)
        ),
    )
    for function in (attack, robust_accuracy):
        with pytest.raises(ValueError, match=r"duels.*certified_accuracy"):
            function(fitted, X3, y3, BALL)


def test_a_tied_duel_goes_to_the_earlier_class_and_a_won_vote_is_no_certificate():
    duels = RobustLDA().fit(X3[:, :1] + 9 * y3[:, None], y3)
    duels.coef_ = np.ones((3, 1))
    duels.intercept_ = np.array([1.0, 0, -1])
    for point, label, survives in [(-1.5, 0, 1), (-0.5, 1, 0), (0.5, 1, 1), (1.5, 2, 0)]:
        assert certified_accuracy(duels, [[point]], [label], LpBall(0.5)) == survives
    duels.intercept_ = np.array([1.0, -1, 1])  # each class beats one other
    [winner] = duels.predict([[0.0]])
    assert robust_radius(duels, [[0.0]], [winner], LpBall(0.1)) == 0


@pytest.mark.parametrize("count", [2, 3])
def test_our_own_classifiers_can_be_audited_on_a_sparse_table(count):
    points, labels = classes_of(count)
    fitted = RobustLDA().fit(points, labels)
    expected = certified_accuracy(fitted, points, labels, BALL)
    assert certified_accuracy(fitted, sparse.csr_array(points), labels, BALL) == expected
