"""The exact worst-case attack on a fitted classifier whose scores are affine.

The data pass once through three steps. `_extract` finds the affine model, `_margins` works out what
the adversary can do to it, and `_verify` holds that against the classifier's own predict. What is
allowed for rounding is in `_rounding`. A certificate never says more than predict would on the
user's own table.
"""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse

from advsnr._validation import Array
from advsnr.attacks._extract import branches_of, extract, fitted_names
from advsnr.attacks._inputs import read_inputs
from advsnr.attacks._margins import attacked, margin_drops
from advsnr.attacks._model import refuse
from advsnr.attacks._rounding import measure_rounding
from advsnr.attacks._verify import Case, verify_attack, verify_radii, verify_rows
from advsnr.balls import Ball, LpBall

__all__ = ["attack", "certified_accuracy", "robust_accuracy", "robust_radius"]


def attack(
    classifier: Any, X: Any, y: Any, ball: Ball, *, clip: tuple[Any, Any] | None = None
) -> Any:
    """Move each point as far towards a wrong class as the adversary can.

    Parameters
    ----------
    classifier : fitted classifier
        One that thresholds an affine score, or picks the largest of K: logistic regression, LDA,
        ``LinearSVC``, multinomial naive Bayes, `RobustLDA` for two classes, or any other whose
        ``decision_function`` is ``X @ coef_.T + intercept_``. It may sit inside a grid search or
        ``OneVsRestClassifier``. For two classes it may have a tuned threshold, or be calibrated
        with ``ensemble=False``. It may end a pipeline of scikit-learn's scalers, linear projections
        (such as PCA), feature selectors, ``SimpleImputer`` and imbalanced-learn's samplers. In a
        ``ColumnTransformer``, any step is allowed on columns that cannot move.
    X : array or data frame of shape (n, d)
        The points, as `classifier` takes them. A missing cell stays missing, and a column of text
        needs a budget of 0.
    y : array of shape (n,)
        Their true labels. A row whose label `classifier` does not know counts as wrong.
    ball : Ball
        The adversary, in the units of `X`. Budgets with names are matched to the columns by name.
    clip : (low, high), optional
        Keep the points in this box, for an `LpBall` with any p. Each bound is a number or one per
        feature, in order or by name, and may be infinite.

    Returns
    -------
    array or data frame of shape (n, d)
        The attacked points, on which the accuracy of ``classifier.predict`` is `robust_accuracy`,
        but for any rows that rounding leaves undecided.

        They keep X's kind of table, with its names, if X is from pandas or has text, or if
        `classifier` picks columns by name, has a step that is not affine (an encoder) or has a
        ``predict`` from another library. Otherwise they are an array. An array X takes the names
        that `classifier` saw in training, and to keep those it becomes a DataFrame.

        The new numbers are float64. But if X is float32, and that change of type would itself
        decide more than 1% of the rows or alter what a step does, X keeps its kind and its type. In
        a data frame, a column that cannot move keeps its type, but integers with a weight become
        floats.

    Raises
    ------
    ValueError
        If the attack might not be the worst one: for a kernel, a tree, a network, a vote among
        pairs of classes, a scaler that clips, or a step whose form cannot be known, such as a
        ``FunctionTransformer``. Also if rounding alone leaves more than 1% of the rows undecided,
        as when LDA follows a PCA that keeps every direction of one-hot columns, or for float32
        far from 0.

    Warns
    -----
    UserWarning
        If ``predict`` is neither scikit-learn's nor ours. It is then tested along the attack, and
        refused if it bends, but no test can prove that it never does. Also if a label is unknown.

    Examples
    --------
    >>> import advsnr
    >>> from sklearn.linear_model import LogisticRegression
    >>> X, y = [[0.0, 1.0], [1.0, 0.0]], [0, 1]
    >>> classifier = LogisticRegression().fit(X, y)
    >>> advsnr.attack(classifier, X, y, advsnr.LpBall([0.25, 0.0]))
    array([[0.25, 1.  ],
           [0.75, 0.  ]])
    """
    if sparse.issparse(X):
        raise ValueError(
            "X is sparse, but attacked points are dense; pass X.toarray(), or use robust_accuracy "
            "or robust_radius, which take a sparse X."
        )
    case = _without_duels(_case(classifier, X, y, ball, clip))
    _, targets = verify_attack(case)
    table = case.inputs.table
    writer = case.rounding.writer
    values = table.values.copy()
    known_rows = np.flatnonzero(case.inputs.known)
    for rows, points, moved in attacked(case.model, case.inputs, known_rows, targets):
        values[rows] = writer.rounded(points, moved)

    has_weight = np.any(case.model.weights, axis=0)
    writer = replace(writer, columns=writer.columns | (has_weight & table.is_non_float_number))
    if case.model.needs_own_table:
        return writer.write(np.arange(len(values)), values)
    return writer.write_plainly(values)


def robust_accuracy(
    classifier: Any, X: Any, y: Any, ball: Ball, *, clip: tuple[Any, Any] | None = None
) -> float:
    """The share of the points that `classifier` gets right whatever the adversary does.

    This is exact: it is the accuracy on the points that `attack` returns. A point that is wrong to
    begin with counts as an error, and so does one that rounding could turn. If that could make the
    result too low by more than 0.01, it is refused.

    Parameters
    ----------
    classifier, X, y, ball, clip
        As for `attack`, but `X` may be sparse, and stays so. With `clip`, its rows are filled in a
        few at a time, which takes little memory but the time of a dense table.

    Returns
    -------
    float

    Examples
    --------
    >>> import advsnr
    >>> from sklearn.linear_model import LogisticRegression
    >>> X, y = [[-3.0], [-1.0], [1.0], [3.0]], ["no", "no", "yes", "yes"]
    >>> classifier = LogisticRegression().fit(X, y)
    >>> advsnr.robust_accuracy(classifier, X, y, advsnr.LpBall(2.0))
    0.5
    >>> # With the ball fixed, it is a scikit-learn scorer.
    >>> from functools import partial
    >>> from sklearn.model_selection import cross_val_score
    >>> scorer = partial(advsnr.robust_accuracy, ball=advsnr.LpBall(0.5))
    >>> cross_val_score(classifier, X * 2, y * 2, scoring=scorer, cv=2)
    array([1., 1.])
    """
    survives, _ = verify_attack(_without_duels(_case(classifier, X, y, ball, clip)))
    return float(survives.mean())


def certified_accuracy(
    classifier: Any, X: Any, y: Any, ball: Ball, *, clip: tuple[Any, Any] | None = None
) -> float:
    """The share of the points that are proved to be right whatever the adversary does.

    With more than two classes, `RobustLDA` predicts the class that wins most duels. A point is
    certified if its own class wins each of its duels under that duel's worst attack. This is a
    lower bound on the robust accuracy, since a class may lose a duel and still win the vote. For
    every other classifier it equals `robust_accuracy`.

    Parameters
    ----------
    classifier, X, y, ball, clip
        As for `robust_accuracy`, but `classifier` may be a `RobustLDA` for any number of classes.

    Returns
    -------
    float

    Examples
    --------
    >>> import advsnr
    >>> X, y = [[0.0], [1.0], [4.0], [5.0], [10.0], [11.0]], list("aabbcc")
    >>> classifier = advsnr.RobustLDA(eps=0.1).fit(X, y)
    >>> round(advsnr.certified_accuracy(classifier, X, y, advsnr.LpBall(1.75)), 3)
    0.667
    """
    survives, _ = verify_attack(_case(classifier, X, y, ball, clip))
    return float(survives.mean())


def robust_radius(classifier: Any, X: Any, y: Any, ball: Ball) -> Array:
    """The multiple of `ball` that each point is proved to withstand.

    A point is right under any smaller multiple and, but for an allowance for rounding, wrong under
    any larger. So the share of the radii above t is the robust accuracy against t times the ball,
    with ties counted as errors, and one call gives the whole curve. If the allowance would lower
    that curve anywhere by more than about 0.01, the call is refused.

    For the duels of a `RobustLDA` with more than two classes, the radius is only a lower bound, and
    the curve is that of `certified_accuracy`.

    Parameters
    ----------
    classifier, X, y, ball
        As for `certified_accuracy`.

    Returns
    -------
    array of shape (n,)
        0 for a point that is already wrong, and infinite for one that no multiple can turn.

    Examples
    --------
    >>> import advsnr
    >>> from sklearn.linear_model import LogisticRegression
    >>> classifier = LogisticRegression().fit([[-1.0], [1.0]], ["no", "yes"])
    >>> X, y = [[-3.0], [1.0], [2.0]], ["no", "yes", "no"]
    >>> advsnr.robust_radius(classifier, X, y, advsnr.LpBall(0.5))
    array([6., 2., 0.])
    """
    return verify_radii(_case(classifier, X, y, ball, whole_curve=True))


def weights_and_intercept(classifier: Any, X: Any, y: Any) -> tuple[Array, float]:
    """The affine score of a classifier of two classes, checked against its predictions on X."""
    case = _case(classifier, X, y, LpBall(1.0))
    verify_rows(case)
    model = case.model
    origin = np.zeros_like(model.weights)
    if np.isinf(model.threshold):  # It is never crossed, so the rule is constant.
        return origin[0], 0.0
    scores, _ = model.scores(case.inputs.writer, np.arange(1), origin)
    return model.sign * model.weights[0], model.sign * (scores.item() - model.threshold)


def _case(
    classifier: Any, X: Any, y: Any, ball: Ball, clip: Any = None, whole_curve: bool = False
) -> Case:
    """Everything that is to be verified, for the ball or for all its multiples."""
    if not hasattr(classifier, "classes_"):
        raise ValueError(
            f"classifier, a {type(classifier).__name__}, has no classes_; "
            "pass a classifier, and call its fit method first."
        )
    if len(classifier.classes_) < 2:
        raise ValueError("classifier knows only one class; fit it to rows of two or more.")
    branches = branches_of(classifier)
    inputs = read_inputs(classifier, fitted_names(branches[0]), X, y, ball, clip)
    model = extract(branches, inputs)
    drops = margin_drops(model, inputs)
    return Case(inputs, model, drops, measure_rounding(model, inputs, drops, whole_curve))


def _without_duels(case: Case) -> Case:
    if case.model.duels:
        refuse(
            "RobustLDA decides among more than two classes by a vote of duels",
            "Use advsnr.certified_accuracy or advsnr.robust_radius, which give lower bounds.",
        )
    return case
