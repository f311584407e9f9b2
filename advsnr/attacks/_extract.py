"""Step 1: extract an affine model from a fitted classifier, by what is known of scikit-learn."""

from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.calibration import CalibratedClassifierCV
from sklearn.feature_selection import RFE
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import FixedThresholdClassifier, TunedThresholdClassifierCV
from sklearn.multiclass import OneVsRestClassifier
from sklearn.naive_bayes import ComplementNB, MultinomialNB
from sklearn.pipeline import Pipeline
from sklearn.svm import SVC, NuSVC

from advsnr._validation import Array
from advsnr.attacks import _jacobian
from advsnr.attacks._inputs import Inputs
from advsnr.attacks._model import FAR, AffineModel, Branch, refuse
from advsnr.attacks._rounding import agree
from advsnr.attacks._threshold import with_threshold
from advsnr.estimator import RobustLDA

_THRESHOLDS = (FixedThresholdClassifier, TunedThresholdClassifierCV)


def extract(branches: list[Branch], inputs: Inputs) -> AffineModel:
    """The finished affine model, for the columns of the user's table."""
    estimators = [estimator for branch in branches for estimator in branch.estimators]
    count = len(inputs.classifier.classes_)
    duels = count > 2 and len(branches) == 1 and isinstance(estimators[-1], RobustLDA)
    if count == 2:
        score_count = 1
    elif duels:
        score_count = count * (count - 1) // 2
    else:
        score_count = count
    if sum(len(branch.coef) for branch in branches) != score_count:
        refuse(f"its coef_ has not the shape of a linear model for {count} classes")
    calibrated = any(isinstance(each, CalibratedClassifierCV) for each in estimators)
    has_scores = all(hasattr(each.estimators[-1], "decision_function") for each in branches)
    if count > 2 and (calibrated or (len(branches) > 1 and not has_scores)):
        refuse(
            "it compares probabilities, each a different curve of its class's score",
            "Pass the linear model inside it, or keep two classes.",
        )
    has_threshold = calibrated or any(isinstance(each, _THRESHOLDS) for each in estimators)
    steps = [step for branch in branches for step in _jacobian.nested_steps(branch.steps)]
    unknown_method = _unknown_method(estimators, has_threshold)
    model = AffineModel(
        branches=branches,
        class_count=count,
        weights=np.vstack([_weights(branch, inputs) for branch in branches]),
        duels=duels,
        unknown_method=unknown_method,
        needs_own_table=bool(unknown_method) or any(map(_jacobian.needs_own_table, steps)),
        projections=[step for step in steps if _jacobian.is_projection(step)],
    )
    row = _small_row(model, inputs)
    _check_weights(model, inputs, row)
    if count == 2 and (has_threshold or unknown_method):
        return with_threshold(model, inputs, row, calibrated)
    return model


def branches_of(model: Any) -> list[Branch]:
    """Take off the wrappers, down to the linear models."""
    steps, inner = _unwrapped(model)
    if not inner:
        return [Branch([], [model], *_coefficients(model))]
    return [
        Branch(steps + branch.steps, [model, *branch.estimators], branch.coef, branch.intercept)
        for part in inner
        for branch in branches_of(part)
    ]


def fitted_names(branch: Branch) -> Any:
    first = branch.steps[0] if branch.steps else branch.estimators[-1]
    return getattr(first, "feature_names_in_", None)


def _unknown_method(estimators: list[Any], has_threshold: bool) -> str | None:
    methods = ["predict", "decision_function"] + (["predict_proba"] if has_threshold else [])
    unknown = [
        f"{type(estimator).__name__}.{method}"
        for estimator, method in product(estimators, methods)
        if _jacobian.is_overridden(estimator, method)
    ]
    return unknown[-1] if unknown else None


def _weights(branch: Branch, inputs: Inputs) -> Array:
    table = inputs.table
    width = table.values.shape[1]
    names = fitted_names(branch)
    jacobian = sparse.eye_array(width, format="csc")
    if names is not None and table.names and all(isinstance(name, str) for name in table.names):
        # A ColumnTransformer finds its columns by name. One that it drops may be absent from X,
        # and then has the position -1, which selects the added column of zeros.
        positions = pd.Index(table.names).get_indexer(names)
        jacobian = sparse.eye_array(width, width + 1, format="csc")[:, positions]
    feature_count = branch.coef.shape[1]
    jacobian = _jacobian.jacobian_after(branch.steps, jacobian, inputs.adversary, feature_count)
    return np.asarray(jacobian @ branch.coef.T).T


def _small_row(model: AffineModel, inputs: Inputs) -> int:
    """A row to make test points from, in which no huge cell drowns the others."""
    rows = np.unique(inputs.table.spread_rows(32))
    _, sizes = model.scores(inputs.writer, rows, inputs.table.values[rows])
    return int(rows[np.argsort(sizes)[0]])


def _check_weights(model: AffineModel, inputs: Inputs, row: int) -> None:
    """Along one long move of the adversary's, the scores must change as the weights say."""
    direction = np.random.default_rng(0).standard_normal(model.weights.shape[1:])
    move = inputs.adversary.support_points(direction)
    if not move.any():
        return
    move = FAR * (move / np.abs(move).max())
    rows = np.full(2, row)
    points = np.where(move != 0, [-move, move], inputs.table.dense(rows))
    (before, after), sizes = model.scores(inputs.writer, rows, points)
    terms = sizes.sum() + np.abs(model.weights) @ np.abs(move)
    if not agree(after - before, 2 * model.weights @ move, terms).all():
        refuse("its scores do not change with X as its steps and coef_ say")


def _unwrapped(model: Any) -> tuple[list[Any], list[Any]]:
    """The steps that a wrapper applies, and the classifiers that it then asks."""
    if isinstance(model, Pipeline):
        *steps, last = _jacobian.active_steps(model)
        return steps, [last]
    if isinstance(model, FrozenEstimator):
        return [], [model.estimator]
    if isinstance(model, RFE):
        return [model], [model.estimator_]
    if isinstance(model, _THRESHOLDS):
        return [], [model.estimator_ if hasattr(model, "estimator_") else model.estimator]
    if isinstance(model, OneVsRestClassifier):
        return [], model.estimators_
    if isinstance(model, CalibratedClassifierCV):
        if len(model.calibrated_classifiers_) > 1:
            refuse("it averages several calibrated classifiers", "Fit it with ensemble=False.")
        return [], [model.calibrated_classifiers_[0].estimator]
    return [], [model.best_estimator_] if hasattr(model, "best_estimator_") else []


def _coefficients(model: Any) -> tuple[Array, Array]:
    """A row of weights and an intercept for each score. Two classes have one score."""
    name = type(model).__name__
    if type(model) in (MultinomialNB, ComplementNB):
        coef = model.feature_log_prob_
        priors = model.class_log_prior_ if type(model) is MultinomialNB else np.zeros(len(coef))
        return (np.diff(coef, axis=0), np.diff(priors)) if len(coef) == 2 else (coef, priors)
    if not all(hasattr(model, part) for part in ("coef_", "intercept_", "decision_function")):
        refuse(f"this {name} lacks the coef_, intercept_ or decision_function of a linear model")
    if isinstance(model, SVC | NuSVC) and len(model.classes_) > 2:
        refuse(
            f"this {name} is one against one, and does not pick the largest of its scores",
            "Use LinearSVC, or wrap it in OneVsRestClassifier.",
        )
    coef = model.coef_.toarray() if sparse.issparse(model.coef_) else np.asarray(model.coef_)
    coef = coef.reshape(1, -1) if len(getattr(model, "classes_", ())) <= 2 else coef
    intercept = np.ravel(model.intercept_).astype(np.float64)
    is_foreign = not _jacobian.is_known(type(model)) or "decision_function" in vars(model)
    if is_foreign and not _has_affine_scores(model, coef, intercept):
        refuse(f"the decision_function of {name} is not X @ coef_ + intercept_")
    return coef, intercept


def _has_affine_scores(model: Any, coef: Array, intercept: Array) -> bool:
    """Whether another library means by coef_ what scikit-learn does, at points of every size."""
    if coef.ndim != 2 or coef.shape[1] != getattr(model, "n_features_in_", coef.shape[1]):
        return False
    if isinstance(model, RobustLDA) and len(coef) > 1:
        return True  # Its decision_function counts duels. Its predict is tested later.
    sizes = np.geomspace(1e-12, 1e12, 25)[:, None]
    points = sizes * np.random.default_rng(0).standard_normal((len(sizes), coef.shape[1]))
    scores = np.c_[model.decision_function(_jacobian.with_fitted_names(points, model))]
    terms = np.abs(points) @ np.abs(coef.T) + np.abs(intercept)
    expected = points @ coef.T + intercept
    return scores.shape == expected.shape and bool(agree(scores, expected, terms).all())
