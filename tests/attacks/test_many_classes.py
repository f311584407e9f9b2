import numpy as np
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.feature_selection import SelectKBest
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.multiclass import OneVsOneClassifier, OneVsRestClassifier
from sklearn.naive_bayes import ComplementNB, MultinomialNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import (
    MinMaxScaler,
    StandardScaler,
)
from sklearn.svm import SVC, LinearSVC

from advsnr import LpBall
from advsnr.attacks import attack, certified_accuracy, robust_accuracy, robust_radius
from advsnr.estimator import RobustLDA
from tests.attacks.cases import BALL, THREE, X3, accuracy_at_every_corner, then_logistic, y3


@pytest.mark.parametrize(
    "classifier",
    [
        LogisticRegression(),
        LinearSVC(),
        RidgeClassifier(),
        LinearDiscriminantAnalysis(),
        then_logistic(StandardScaler(), PCA(3)),
        OneVsRestClassifier(SVC(kernel="linear")),
        OneVsRestClassifier(make_pipeline(SelectKBest(k=3), RobustLDA())),
        make_pipeline(MinMaxScaler(), MultinomialNB()),
        make_pipeline(MinMaxScaler(), ComplementNB()),
    ],
    ids=lambda c: type(c).__name__,
)
def test_the_largest_of_three_scores_is_attacked_exactly(classifier):
    fitted = clone(classifier).fit(X3, y3)
    accuracy = robust_accuracy(fitted, X3, y3, BALL)
    assert accuracy == accuracy_at_every_corner(fitted, X3, labels=y3) < fitted.score(X3, y3)
    assert accuracy == fitted.score(attack(fitted, X3, y3, BALL), y3)
    assert accuracy == certified_accuracy(fitted, X3, y3, BALL)
    assert accuracy == np.mean(robust_radius(fitted, X3, y3, BALL) > 1)


def test_a_box_with_three_classes():
    boxed = np.clip(X3, -1, 1)
    expected = accuracy_at_every_corner(THREE, boxed, 0.7, -1, 1, y3)
    assert robust_accuracy(THREE, boxed, y3, LpBall(0.7), clip=(-1, 1)) == expected


def test_a_box_can_change_which_target_is_worst():
    fitted = LogisticRegression().fit(np.eye(3, 2), [0, 1, 2])
    fitted.coef_ = np.array([[0.0, 0], [9, 0], [0, 2]])
    fitted.intercept_ = np.array([1.0, 0, 0])
    arguments = fitted, [[0, 0]], [0], LpBall(1)
    assert attack(*arguments).tolist() == [[1, 0]]
    assert attack(*arguments, clip=(0, [0.1, 1])).tolist() == [[0, 1]]


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_ties_go_to_the_earlier_class(form):
    fitted = LogisticRegression().fit([[-2.0], [0.0], [2.0]], [0, 1, 2])
    fitted.coef_ = np.array([[-1.0], [0], [1]])
    fitted.intercept_ = np.array([-1.0, 0, -1])
    for point, label, survives in [(-1.5, 0, 1), (-0.5, 1, 0), (0.5, 1, 1), (1.5, 2, 0)]:
        assert robust_accuracy(fitted, form([[point]]), [label], LpBall(0.5)) == survives


@pytest.mark.parametrize("function", [attack, robust_accuracy, certified_accuracy, robust_radius])
@pytest.mark.parametrize(
    "classifier",
    [
        SVC(kernel="linear"),
        OneVsOneClassifier(LogisticRegression()),
        CalibratedClassifierCV(LogisticRegression(), ensemble=False),
        OneVsRestClassifier(CalibratedClassifierCV(LogisticRegression(), ensemble=False)),
    ],
    ids=lambda c: type(c).__name__,
)
def test_other_ways_to_choose_a_class_are_refused(classifier, function):
    with pytest.raises(ValueError, match="cannot be attacked exactly"):
        function(clone(classifier).fit(X3, y3), X3, y3, BALL)


def test_several_labels_a_row_are_refused():
    fitted = RidgeClassifier().fit(X3, np.eye(3, dtype=int)[y3])
    with pytest.raises(ValueError, match="one label a row"):
        robust_accuracy(fitted, X3, y3, BALL)
