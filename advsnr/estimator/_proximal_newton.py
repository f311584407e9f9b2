"""Minimise the attacked logistic loss by the proximal Newton method.

Each step replaces the loss by a quadratic, but keeps h(w) exact. What is left is to minimise
½wᵀΣw − μᵀw + h(w) for some μ and Σ, which is the problem that `solve` solves.
"""

import warnings
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit, logit

from advsnr._covariance import Dense, LowRank, least_correlation_eigenvalue
from advsnr._validation import ROUNDING, Array
from advsnr.balls._interface import Adversary
from advsnr.estimator._shear import NEARLY_COLLINEAR, Shear, separating_shear
from advsnr.model import Problem
from advsnr.solver import solve_problem

TOLERANCE = 1e-10  # on the share of the loss that a step could still remove
_MOST_STEPS = 500  # Ten or twenty are usual. An outlier adds two or three for each of its digits.
_STEP_TOLERANCE = 1e-13  # for the solver, whose error must not show in the outer gap
_DAMPING = 1e-12  # This share of its diagonal keeps the Hessian of collinear columns invertible.
_WIDE_DAMPING = 1e-2  # A wide table's Hessian is singular, and gets this share times the last gap.
_LEAST_CURVATURE = 1e-30  # of a column in its typical units, so that none underflows to 0
_NOISE = 1e-14  # the relative rounding error of the loss
_CELL_ERROR = 8 * ROUNDING  # of a cell of X, with what a QR factorisation adds to it
_MOST_SPOILT = 0.01  # the share of the loss that may be due to the rounding of the scores
_SUFFICIENT_DECREASE = 0.1  # Armijo's rule: a step must give this share of what it promises.
_STEP_SIZES = 0.5 ** np.arange(50)


@dataclass(frozen=True, eq=False)
class AttackedLoss:
    """Σᵢ log(1 + exp(−marginᵢ)) + wᵀPw/2. No column of `points` is all zero.

    The penalty P is the diagonal `ridge` plus RᵀR, for the `ridge_rows` R that a shear leaves.
    """

    points: Array
    signs: Array
    adversary: Adversary
    ridge: Array
    ridge_rows: Array
    has_intercept: bool

    def margins(self, w: Array, b: float) -> Array:
        shift = self.adversary.support(w) if w.any() else 0.0
        return np.asarray(self.signs * (self.points @ w + b) - shift)

    def has_no_minimum(self, w: Array, b: float) -> bool:
        """Whether this rule proves it: with no penalty, its multiples do ever better."""
        return not self.penalty_gradient(w).any() and bool(self.margins(w, b).min() > 0)

    def penalty_gradient(self, w: Array) -> Array:
        return self.ridge * w + (self.ridge_rows @ w) @ self.ridge_rows

    def sheared(self, shear: Shear) -> "AttackedLoss":
        """The same loss, as a function of the weights on the sheared columns."""
        # A pivot's original weight depends on several new ones, so its penalty becomes a row.
        count = len(shear.pivots)
        pivot_rows = np.zeros((count, len(self.ridge)))
        pivot_rows[np.arange(count), shear.pivots] = np.sqrt(self.ridge[shear.pivots])
        ridge = self.ridge.copy()
        ridge[shear.pivots] = 0
        return replace(
            self,
            points=shear.of_points(self.points),
            adversary=shear.of_adversary(self.adversary),
            ridge=ridge,
            ridge_rows=shear.of_points(np.vstack([self.ridge_rows, pivot_rows])),
        )

    def __call__(self, w: Array, b: float) -> float:
        return float(np.logaddexp(0, -self.margins(w, b)).sum() + w @ self.penalty_gradient(w) / 2)


def minimise(loss: AttackedLoss, centre: Array) -> tuple[Array, float, float]:
    """The weights, the intercept, and the share of the loss that a step could still remove.

    `centre` has been subtracted from the points, which still carry its rounding error.
    """
    w = np.zeros(loss.points.shape[1])
    b = float(logit(np.mean(loss.signs > 0))) if loss.has_intercept else 0.0
    if w.size == 0:
        return w, b, 0.0
    return _minimise_from(loss, _CELL_ERROR * np.abs(centre), w, b)


def _minimise_from(
    loss: AttackedLoss, errors: Array, w: Array, b: float
) -> tuple[Array, float, float]:
    """Descend, and go on in sheared columns if the Hessian's damping has hidden a direction.

    `errors` is the rounding error that earlier subtractions have left in each column's cells.
    """
    w, b, gap = _descend(loss, w, b)
    if loss.has_no_minimum(w, b):
        return w, b, gap
    # Weighing the rows as the Hessian does gives no say to an outlier on its own side.
    margins = loss.margins(w, b)
    curvatures = expit(margins) * expit(-margins)
    sizes = np.sqrt(curvatures @ loss.points**2 / curvatures.sum())
    errors = errors + _CELL_ERROR * sizes
    shear = _hidden_shear(loss, curvatures, errors)
    if shear is None:
        return w, b, gap

    sheared = loss.sheared(shear)
    centre = column_medians(sheared.points) * loss.has_intercept
    sheared = replace(sheared, points=sheared.points - centre)
    start = shear.from_original(w)
    start_offset = b + float(centre @ start)
    v, offset, gap = _minimise_from(sheared, shear.of_errors(errors), start, start_offset)
    least = sheared(v, offset)
    if least >= sheared(start, start_offset) * (1 - TOLERANCE):
        return w, b, gap  # There was nothing to gain, and the first answer's zeros are exact.

    # In the original columns a score is a difference of huge terms, which rounding may spoil.
    rules = [(w, b), (shear.to_original(v), offset - float(centre @ v))]
    w, b = min(rules, key=lambda rule: loss(*rule))
    spoilt = 1 - least / loss(w, b)
    return w, b, spoilt if spoilt > _MOST_SPOILT else gap


def _hidden_shear(loss: AttackedLoss, curvatures: Array, errors: Array) -> Shear | None:
    centre = curvatures @ loss.points / curvatures.sum() if loss.has_intercept else 0.0
    rows = loss.points - centre
    rows *= np.sqrt(curvatures)[:, None]
    # The penalty alone sets a column apart from the others, unless it is negligible there.
    examined = NEARLY_COLLINEAR**2 * np.einsum("ij,ij->j", rows, rows) > loss.ridge
    if np.count_nonzero(examined) < 2:
        return None
    return separating_shear(rows, errors * np.sqrt(curvatures.sum()), examined)


def _descend(loss: AttackedLoss, w: Array, b: float) -> tuple[Array, float, float]:
    value = loss(w, b)
    spreads = _typical_spreads(loss.points)
    is_wide = len(loss.points) < len(w)
    gap = 1.0
    for _ in range(_MOST_STEPS):
        damping = _DAMPING + (_WIDE_DAMPING * min(gap, 1) if is_wide else 0)
        w_step, b_step, promised, possible = _newton_step(loss, w, b, spreads, damping)
        gap = max(promised, possible) / value
        if gap <= TOLERANCE:
            # One more whole step doubles the digits, and makes the zeros exact.
            if loss(w + w_step, b + b_step) <= value * (1 + TOLERANCE):
                return w + w_step, b + b_step, gap
            break
        if loss.has_no_minimum(w, b):
            break
        for size in _STEP_SIZES:
            trial_w = w + size * w_step
            trial_b = b + size * b_step
            trial_value = loss(trial_w, trial_b)
            if trial_value < value * (1 + _NOISE) - _SUFFICIENT_DECREASE * size * promised:
                break
        else:
            break
        if np.allclose(loss.margins(trial_w, trial_b), loss.margins(w, b), rtol=1e-13, atol=1e-13):
            break
        w = trial_w
        b = trial_b
        value = trial_value
    return w, b, gap


def column_medians(points: Array) -> Array:
    """Each is a cell of its column, so subtracting it makes a constant column exactly 0."""
    return np.asarray(np.quantile(points, 0.5, axis=0, method="lower"))


def _typical_spreads(points: Array) -> Array:
    """Each column's median distance from its median, among the cells that differ from it."""
    distances = np.abs(points - column_medians(points))
    distances.sort(axis=0)
    counts = np.count_nonzero(distances, axis=0)
    # The zeros sort first, so the median of the rest is found by counting back from the end.
    medians = distances[-1 - counts // 2, np.arange(len(counts))]
    return np.asarray(np.where(counts > 0, medians, np.abs(points[0])))


def _newton_step(
    loss: AttackedLoss, w: Array, b: float, spreads: Array, damping: float
) -> tuple[Array, float, float, float]:
    """The step in w and in b, and two estimates of how far the loss can still fall.

    The first is what the quadratic model promises. An outlier can make that tiny far from the
    minimum, by giving its column a huge curvature that vanishes a few steps later. So the second
    takes each column's curvature from its typical spread.
    """
    margins = loss.margins(w, b)
    slopes = expit(-margins)
    # Dividing the model by the total slope gives h(w) the coefficient 1.
    total = slopes.sum()
    curvatures = slopes * expit(margins) / total
    signed_slopes = loss.signs * slopes / total
    ridge = loss.ridge / total
    rows = loss.points - np.outer(loss.signs, loss.adversary.support_points(w))
    gradient = loss.penalty_gradient(w) / total - signed_slopes @ loss.points

    # The best intercept for each w is known, and putting it in centres the attacked points.
    b_step = 0.0
    centre = np.zeros(len(w))
    if loss.has_intercept:
        b_step = signed_slopes.sum() / curvatures.sum()
        centre = curvatures @ rows / curvatures.sum()
        gradient += signed_slopes.sum() * centre
    rows -= centre
    rows *= np.sqrt(curvatures)[:, None]
    if loss.ridge_rows.any():
        rows = np.vstack([rows, loss.ridge_rows / np.sqrt(total)])
    diagonal = ridge + damping * curvatures @ loss.points**2 + _LEAST_CURVATURE * spreads**2
    is_wide = len(rows) < len(w)
    hessian = LowRank(diagonal, rows) if is_wide else Dense(rows.T @ rows).plus_diagonal(diagonal)

    problem = Problem(hessian.times(w) - gradient, hessian, loss.adversary)
    # To ask for more accuracy than the Hessian's condition allows would only waste time.
    tol = max(_STEP_TOLERANCE, ROUNDING / max(least_correlation_eigenvalue(hessian), _DAMPING))
    # If the solver stalls, the gap below shows it, and `fit` gives its own warning.
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
        best = solve_problem(problem, tol, with_rounding=False)
    # The model's duality gap. It is 0 just when the shift is a subgradient of h at w that cancels
    # the gradient, so it proves that w is optimal without trusting the solver.
    residual = gradient + best.shift
    gap = hessian.inverse_norm(residual) ** 2 / 2 + signed_slopes.sum() * b_step / 2
    gap += loss.adversary.support(w) - best.shift @ w
    typical_gap = np.mean(residual**2 / (spreads**2 + ridge)) / 2
    w_step = best.weights - w
    return w_step, float(b_step - centre @ w_step), float(total * gap), float(total * typical_gap)
