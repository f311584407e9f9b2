from functools import partial

import numpy as np
import pytest
from imblearn.over_sampling import SMOTE
from imblearn.pipeline import make_pipeline as make_sampling_pipeline
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.cluster import FeatureAgglomeration
from sklearn.compose import ColumnTransformer, make_column_transformer
from sklearn.decomposition import PCA, FactorAnalysis, SparsePCA, TruncatedSVD
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.feature_selection import RFE, SelectKBest
from sklearn.frozen import FrozenEstimator
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.model_selection import (
    FixedThresholdClassifier,
    GridSearchCV,
    TunedThresholdClassifierCV,
    cross_val_score,
)
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import FeatureUnion, make_pipeline, make_union
from sklearn.preprocessing import (
    FunctionTransformer,
    MaxAbsScaler,
    MinMaxScaler,
    Normalizer,
    PolynomialFeatures,
    RobustScaler,
    StandardScaler,
)
from sklearn.svm import SVC, LinearSVC

from advsnr import GaussianModel, LpBall
from advsnr.attacks import attack, certified_accuracy, robust_accuracy, robust_radius
from advsnr.estimator import RobustLDA
from tests.attacks.cases import (
    BALL,
    EPS,
    LOGISTIC,
    Segment,
    X,
    accuracy_at_every_corner,
    then_logistic,
    y,
)
from tests.problems import Doubled

AFFINE = [
    RobustLDA(),
    LogisticRegression(),
    LogisticRegression(fit_intercept=False),
    LinearSVC(),
    SVC(kernel="linear"),
    RidgeClassifier(),
    LinearDiscriminantAnalysis(),
    then_logistic(StandardScaler(), PCA(3, whiten=True)),
    then_logistic(MinMaxScaler(), "passthrough", SelectKBest(k=2)),
    then_logistic(SimpleImputer(), RobustScaler(), FactorAnalysis(1)),
    then_logistic(make_union(TruncatedSVD(1, random_state=0), make_pipeline(StandardScaler()))),
    then_logistic(make_column_transformer((PCA(1), [0, 2]), remainder="passthrough")),
    then_logistic(FrozenEstimator(PCA(2).fit(X))),
    then_logistic(PolynomialFeatures(1), SparsePCA(3, random_state=0), FeatureAgglomeration(2)),
    make_pipeline(StandardScaler(), RobustLDA()).set_output(transform="pandas"),
    GridSearchCV(
        then_logistic(StandardScaler()), {"logisticregression__fit_intercept": [False, True]}
    ),
    make_pipeline(StandardScaler(), GridSearchCV(RobustLDA(), {"shrinkage": [0.1, 0.9]})),
    OneVsRestClassifier(RobustLDA()),
    RFE(LogisticRegression(), n_features_to_select=2),
    FrozenEstimator(LOGISTIC),
    FixedThresholdClassifier(LogisticRegression(), threshold=0.8),
    FixedThresholdClassifier(LinearSVC(), threshold=0.4, pos_label=-1),
    TunedThresholdClassifierCV(then_logistic(StandardScaler()), scoring="f1", thresholds=10),
    then_logistic(StandardScaler(with_std=False), RobustScaler(with_scaling=False), MaxAbsScaler()),
    then_logistic(
        FeatureUnion(
            [("a", PCA(2)), ("b", "drop"), ("c", "passthrough")], transformer_weights={"a": -3}
        )
    ),
    then_logistic(
        ColumnTransformer(
            [("a", PCA(1), slice(0, 2)), ("b", MinMaxScaler(), [True, False, False, True])],
            transformer_weights={"b": -3},
        )
    ),
    then_logistic(make_column_transformer((FunctionTransformer(np.cos), [2]), remainder=PCA(2))),
    make_sampling_pipeline(StandardScaler(), SMOTE(random_state=0), LogisticRegression()),
    *[
        CalibratedClassifierCV(then_logistic(StandardScaler()), method=method, ensemble=False)
        for method in ("sigmoid", "isotonic")
    ],
    FixedThresholdClassifier(CalibratedClassifierCV(LinearSVC(), ensemble=False), threshold=0.9),
]


@pytest.mark.parametrize("classifier", AFFINE, ids=lambda c: type(c).__name__)
def test_attack_is_the_worst_of_all_corners(classifier):
    fitted = clone(classifier).fit(X, y)
    accuracy = robust_accuracy(fitted, X, y, BALL)
    attacked = attack(fitted, X, y, BALL)
    assert accuracy == accuracy_at_every_corner(fitted, X) < np.mean(fitted.predict(X) == y)
    assert accuracy == np.mean(fitted.predict(attacked) == y)
    assert (np.abs(attacked - X) <= EPS).all()
    assert accuracy == certified_accuracy(fitted, X, y, BALL)
    assert accuracy == np.mean(robust_radius(fitted, X, y, BALL) > 1)


@pytest.mark.parametrize(("p", "q"), [(1, np.inf), (1.5, 3), (2, 2), (np.inf, 1)])
def test_any_norm_agrees_with_the_margin_formula(p, q):
    reach = 0.4 * np.linalg.norm(LOGISTIC.coef_[0], q)
    attacked = attack(LOGISTIC, X, y, LpBall(0.4, p=p))
    expected = np.mean(y * LOGISTIC.decision_function(X) > reach)
    assert robust_accuracy(LOGISTIC, X, y, LpBall(0.4, p=p)) == expected
    assert LOGISTIC.score(attacked, y) == expected
    np.testing.assert_allclose(np.linalg.norm(attacked - X, p, axis=1), 0.4)


def test_a_set_of_ones_own():
    right = [LOGISTIC.predict(X + side * Segment.end) == y for side in (-1, 1)]
    assert robust_accuracy(LOGISTIC, X, y, Segment()) == np.all(right, axis=0).mean()


@pytest.mark.parametrize("ball", [BALL, Segment()])
def test_a_single_row_is_attacked_as_it_is_among_others(ball):
    fitted = then_logistic(StandardScaler()).fit(X, y)
    np.testing.assert_array_equal(
        attack(fitted, X[:1], y[:1], ball), attack(fitted, X, y, ball)[:1]
    )


def test_a_column_that_is_constant_in_x_is_still_attacked():
    fitted = then_logistic(StandardScaler()).fit(X, y)
    flat = X * [0, 1, 1, 1]
    assert robust_accuracy(fitted, flat, y, BALL) == accuracy_at_every_corner(fitted, flat)


def test_no_budget_gives_the_clean_accuracy():
    assert robust_accuracy(LOGISTIC, X, y, LpBall(0)) == LOGISTIC.score(X, y) < 1


@pytest.mark.parametrize(
    ("units", "offset"), [(np.array([1e-6, 1e6, 1, 1e-3]), 0), (np.ones(4), 1e8)]
)
def test_units_and_offsets_change_nothing(units, offset):
    pipeline = then_logistic(StandardScaler(), PCA(3))
    moved = X * units + offset
    plain = clone(pipeline).fit(X, y)
    fitted = clone(pipeline).fit(moved, y)
    assert robust_accuracy(fitted, moved, y, LpBall(EPS * units)) == robust_accuracy(
        plain, X, y, BALL
    )
    attacked = attack(fitted, moved, y, LpBall(EPS * units))
    assert (np.abs(attacked - moved) <= EPS * units).all()


def test_direction_through_a_pipeline_is_exact_despite_an_offset():
    scaler, linear = fitted = then_logistic(StandardScaler()).fit(X + 1e8, y)
    weights = linear.coef_[0] / scaler.scale_
    moves = attack(fitted, np.zeros((1, 4)), [-1], LpBall(1, p=2))
    np.testing.assert_allclose(moves[0], weights / np.linalg.norm(weights), rtol=1e-13)


def test_many_features():
    wide, labels = GaussianModel(np.full(600, 0.1), cov=1.0).sample(80, rng=0)
    _, linear = fitted = then_logistic(StandardScaler()).fit(wide, labels)
    moves = attack(fitted, wide, labels, LpBall(0.1)) - wide
    np.testing.assert_allclose(moves, -0.1 * labels[:, None] * np.sign(linear.coef_))


@pytest.mark.parametrize("dtype", [np.float32, np.uint8, bool])
def test_narrow_types_come_back_as_float64(dtype):
    points = np.clip(X + 1, 0, None).astype(np.uint8).astype(dtype)
    fitted = then_logistic(StandardScaler(), PCA(3)).fit(points.astype(np.float32), y)
    attacked = attack(fitted, points, y, BALL)
    assert attacked.dtype == np.float64
    assert attacked.min() < 0
    assert fitted.score(attacked, y) == accuracy_at_every_corner(fitted, points.astype(float))


def test_sparse_coefficients():
    fitted = LogisticRegression().fit(X, y).sparsify()
    assert robust_accuracy(fitted, X, y, BALL) == robust_accuracy(LOGISTIC, X, y, BALL)


def test_inputs_survive_a_step_that_works_in_place():
    fitted = then_logistic(StandardScaler(copy=False)).fit(X * 3, y)
    points = X * 3
    attacked = attack(fitted, points, y, BALL)
    np.testing.assert_array_equal(points, X * 3)
    np.testing.assert_allclose(np.abs(attacked - points), np.tile(EPS, (300, 1)))


@pytest.mark.parametrize("labels", [np.where(y > 0, "ill", "well"), y > 0, y + 7.0])
def test_any_labels(labels):
    fitted = LogisticRegression().fit(X, labels)
    expected = robust_accuracy(LOGISTIC, X, y, BALL)
    assert robust_accuracy(fitted, X.tolist(), labels.tolist(), BALL) == expected


def test_ties_fall_as_predict_lets_them():
    fitted = LogisticRegression().fit([[-1.0], [1.0]], [0, 1])
    fitted.coef_ = np.ones((1, 1))
    fitted.intercept_ = np.zeros(1)
    assert robust_accuracy(fitted, [[-1.0]], [0], LpBall(1)) == 1
    assert robust_accuracy(fitted, [[1.0]], [1], LpBall(1)) == 0
    fitted.coef_ = np.zeros((1, 1))
    assert robust_accuracy(fitted, [[1.0]] * 4, [0, 0, 0, 1], LpBall(1)) == 0.75


def test_scorer():
    scorer = partial(robust_accuracy, ball=BALL)
    train = np.arange(200)
    test = np.arange(200, 300)
    [score] = cross_val_score(LogisticRegression(), X, y, scoring=scorer, cv=[(train, test)])
    assert score == scorer(LogisticRegression().fit(X[train], y[train]), X[test], y[test])


@pytest.mark.parametrize("p", [1, 2, np.inf])
def test_a_subclass_of_the_ball_is_respected(p):
    doubled = Doubled(EPS, p=p)
    twice = LpBall(2 * EPS, p=p)
    for function in (attack, robust_accuracy, robust_radius):
        np.testing.assert_allclose(
            function(LOGISTIC, X, y, doubled), function(LOGISTIC, X, y, twice)
        )


def test_a_calibration_that_runs_against_its_score():
    fitted = CalibratedClassifierCV(FrozenEstimator(LOGISTIC)).fit(X, -y)
    expected = accuracy_at_every_corner(fitted, X, labels=-y)
    assert robust_accuracy(fitted, X, -y, BALL) == expected < fitted.score(X, -y)
    assert np.mean(robust_radius(fitted, X, -y, BALL) > 1) == expected


def test_any_step_is_harmless_where_nothing_can_move():
    fitted = then_logistic(Normalizer()).fit(X, y)
    assert robust_accuracy(fitted, X, y, LpBall(0)) == fitted.score(X, y)
