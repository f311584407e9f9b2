from itertools import combinations

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import load_digits, load_wine
from sklearn.model_selection import train_test_split

from advsnr.estimator import RobustLDA
from tests.estimator.samples import peak_memory

PIXELS, DIGIT = load_digits(return_X_y=True)
PIXELS = PIXELS / 16


def certified(rule, points, labels, eps):
    """The share of points whose class wins all of its duels under each one's worst ℓ∞ attack."""
    scores = points @ rule.coef_.T + rule.intercept_
    reach = eps * np.abs(rule.coef_).sum(axis=1)
    first, second = np.array(list(combinations(rule.classes_, 2))).T
    lost = (labels[:, None] == first) & (scores + reach > 0)
    lost |= (labels[:, None] == second) & (scores - reach <= 0)
    return 1 - lost.any(axis=1).mean()


@pytest.mark.parametrize("priors", [None, np.array([0.2, 0.5, 0.3])])
@pytest.mark.parametrize("p", [1, 2, np.inf])
def test_each_duel_is_the_rule_of_its_two_classes(p, priors):
    points, labels = load_wine(return_X_y=True)
    settings = {"eps": 0.2 * points.std(axis=0), "p": p}
    rule = RobustLDA(priors=priors, **settings).fit(points, labels)
    snrs = []
    for row, (i, j) in enumerate(combinations(range(3), 2)):
        rows = np.isin(labels, [i, j])
        own = None if priors is None else priors[[i, j]] / priors[[i, j]].sum()
        alone = RobustLDA(priors=own, **settings).fit(points[rows], labels[rows])
        assert_allclose(rule.coef_[row], alone.coef_[0], rtol=1e-6)
        assert_allclose(rule.intercept_[row], alone.intercept_[0], rtol=1e-6)
        assert_allclose(rule.pairwise_adv_snr_[[i, j], [j, i]], alone.adv_snr_)
        snrs.append((alone.snr_, alone.adv_snr_))
    assert_allclose((rule.snr_, rule.adv_snr_), np.min(snrs, axis=0))
    assert (rule.model_, rule.optimum_) == (None, None)


def test_the_class_with_most_wins_is_predicted_and_scores_break_ties():
    rule = RobustLDA().fit(PIXELS, DIGIT)
    points = np.random.default_rng(0).random((500, 64))
    scores = points @ rule.coef_.T + rule.intercept_
    first, second = np.array(list(combinations(range(10), 2))).T
    wins = np.eye(10)[np.where(scores > 0, second, first)].sum(axis=1)
    leaders = wins == wins.max(axis=1, keepdims=True)
    assert leaders.sum(axis=1).max() > 1
    leads = scores @ (np.eye(10)[second] - np.eye(10)[first])
    assert_array_equal(rule.predict(points), np.where(leaders, leads, -np.inf).argmax(axis=1))
    assert_array_equal(rule.decision_function(points).round(), wins)


def test_predicting_many_classes_never_holds_the_scores_of_all_duels():
    rng = np.random.default_rng(0)
    labels = np.arange(2000) % 40
    points = rng.standard_normal((2000, 40)) + 8 * np.eye(40)[labels]  # as large as n × K
    rule = RobustLDA(shrinkage=1).fit(points, labels)
    assert peak_memory(rule.predict, points) < 7
    assert rule.score(points, labels) == 1


def test_the_predicted_risk_is_right_where_no_point_can_lose_two_duels():
    rng = np.random.default_rng(0)
    labels = rng.choice(3, 100_000, p=[0.2, 0.5, 0.3])
    points = rng.standard_normal((len(labels), 1)) + np.array([[0], [3], [60]])[labels]
    rule = RobustLDA(eps=0.4).fit(points, labels)
    assert rule.predicted_risk_ == pytest.approx(1 - certified(rule, points, labels, 0.4), abs=3e-3)


@pytest.mark.parametrize(("eps", "least"), [(0.05, 0.89), (0.1, 0.76)])
def test_certified_accuracy_on_ten_digits(eps, least):
    accuracies = []
    for seed in range(20):
        train, test, known, labels = train_test_split(
            PIXELS, DIGIT, test_size=0.3, stratify=DIGIT, random_state=seed
        )
        accuracies.append(certified(RobustLDA(eps=eps).fit(train, known), test, labels, eps))
    assert np.mean(accuracies) >= least
