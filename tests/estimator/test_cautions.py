import numpy as np
import pytest
from scipy.stats import norm
from sklearn.datasets import load_breast_cancer, load_digits
from sklearn.model_selection import train_test_split

from advsnr import FitWarning, GaussianModel, LpBall, robust_risk
from advsnr.attacks import robust_accuracy
from advsnr.balls import as_adversary
from advsnr.estimator import RobustLDA
from advsnr.estimator._duel import fit_duel
from advsnr.estimator._moments import ClassMoments
from tests.estimator.samples import X, y
from tests.problems import reference_model


@pytest.mark.parametrize(
    ("priors", "label", "risk"), [(None, 1, np.mean(y < 0)), ([0.9, 0.1], -1, 0.1)]
)
def test_too_large_a_budget_gives_the_majority_class(priors, label, risk):
    with pytest.warns(FitWarning, match=f"AdvSNR is 0.*majority class, {label}.*Lower eps"):
        fitted = RobustLDA(eps=5, priors=priors).fit(X, y)
    assert (fitted.predict(X) == label).all()
    assert fitted.adv_snr_ == 0 < fitted.snr_
    assert fitted.predicted_risk_ == pytest.approx(risk)
    assert robust_accuracy(fitted, X, y, LpBall(5)) == np.mean(y == label)


def test_a_table_of_constants_gives_the_majority_class():
    with pytest.warns(FitWarning, match="same mean in every column"):
        fitted = RobustLDA().fit(np.full_like(X, 0.1), y)
    assert (fitted.predict(X) == 1).all()
    assert (fitted.model_, fitted.optimum_) == (None, None)


@pytest.mark.parametrize("labels", [[0, 1], [0, 1, 1]])
@pytest.mark.filterwarnings("ignore:Much of the fitted AdvSNR")
def test_too_few_rows_for_a_variance_get_a_warning(labels):
    with pytest.warns(FitWarning, match="variances cannot be estimated.*Add rows"):
        RobustLDA().fit(X[: len(labels)] + 9 * np.c_[labels], labels)


def noise(n, d, seed):
    return np.random.default_rng(seed).standard_normal((n, d)), np.arange(n) % 2


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    ("d", "settings", "message"),
    [
        (2000, {"eps": 0.1}, "noise in the class means.*Add rows.*adv_snr_interval"),
        (2000, {"eps": 1.0, "p": 2}, "noise in the class means"),
        (2000, {"eps": 20.0, "p": 1}, "noise in the class means"),
        (90, {"eps": 0, "shrinkage": None}, "noise in the correlations.*larger shrinkage"),
    ],
)
def test_pure_noise_gets_a_warning(d, settings, message, seed):
    with pytest.warns(FitWarning, match=message):
        assert RobustLDA(**settings).fit(*noise(100, d, seed)).adv_snr_ > 2


@pytest.mark.parametrize(
    ("n", "settings"),
    [
        (100, {"eps": 0.1}),
        (800, {"eps": 1.2, "p": 2}),
        (200, {"eps": 3.0, "p": 1}),
        (400, {"eps": 0, "shrinkage": None}),
        (150, {"eps": 0, "shrinkage": 0.3}),
    ],
)
def test_the_estimated_noise_is_about_what_new_data_take_away(n, settings):
    model = GaussianModel(np.r_[np.full(10, 0.45), np.zeros(190)], cov=1.0)
    ball = LpBall(settings["eps"], p=settings.get("p", np.inf))
    adversary = as_adversary(ball, model.variances)
    estimated = []
    lost = []
    for seed in range(8):
        points, labels = model.sample(n, rng=seed)
        pair = [ClassMoments(points[labels == k], np.ones(np.sum(labels == k))) for k in (-1, 1)]
        duel, _, best = fit_duel(pair, np.ones(2), adversary, settings.get("shrinkage", 1) or 0)
        estimated.append(duel.noise_in_means + duel.noise_in_correlations)
        lost.append(1 - norm.isf(robust_risk(model, ball, best.weights)) / (best.adv_snr / 2))
    assert np.mean(estimated) == pytest.approx(np.mean(lost), rel=0.3)


def test_a_warning_names_the_classes_whose_duel_earned_it():
    points = np.vstack([X, X[y > 0] + 0.01])
    labels = np.r_[np.where(y > 0, "b", "a"), ["c"] * np.sum(y > 0)]
    with pytest.warns(FitWarning, match=r"AdvSNR is 0 between the classes \('b', 'c'\), so"):
        RobustLDA().fit(points, labels)
    with pytest.warns(FitWarning, match=r"between the classes \('b', 'c'\) may be noise"):
        RobustLDA(eps=0).fit(points, labels)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("seed", range(3))
def test_sound_fits_are_silent(seed):
    pixels, digit = load_digits(return_X_y=True)
    cells, benign = load_breast_cancer(return_X_y=True)
    for points, labels, eps in [
        (pixels / 16, digit, 0.1),
        (pixels[np.isin(digit, [3, 8])] / 16, digit[np.isin(digit, [3, 8])], 0.2),
        (cells, benign, 0.6 * cells.std(axis=0)),
        (*reference_model().sample(100, rng=seed), 0.3),
    ]:
        points, _, labels, _ = train_test_split(points, labels, test_size=0.3, random_state=seed)
        for budget in (0, eps):
            assert RobustLDA(eps=budget).fit(points, labels).adv_snr_ > 0
