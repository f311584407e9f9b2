"""The adversary: the set B of perturbations that it may add to a point.

A `Ball` is what a user passes. `as_adversary` checks it against the features and returns an
`Adversary`, which is what the rest of the package works with.
"""

from __future__ import annotations

from collections.abc import Mapping
from types import MethodType
from typing import Any, Protocol, runtime_checkable

import numpy as np
from numpy.typing import ArrayLike, NDArray

from advsnr._validation import (
    Array,
    Names,
    check_same_order,
    feature_names,
    feature_vector,
    finite_array,
    named_values,
    read_only,
)
from advsnr.balls._custom import CustomAdversary
from advsnr.balls._interface import Adversary
from advsnr.balls._lp import LpAdversary


@runtime_checkable
class Ball(Protocol):
    """Any closed, bounded, convex set that is symmetric about 0, given by one method.

    Examples
    --------
    An adversary that may move any two features, each by at most 1:

    >>> import numpy as np
    >>> import advsnr
    >>> class AnyTwo:
    ...     def support_point(self, w):
    ...         largest = np.argsort(-np.abs(w))[:2]
    ...         z = np.zeros(len(w))
    ...         z[largest] = np.sign(w[largest])
    ...         return z
    ...
    >>> model = advsnr.GaussianModel([2.0, 2.0, 2.0, 2.0], cov=1.0)
    >>> round(advsnr.solve(model, AnyTwo()).adv_snr, 6)
    6.0
    """

    def support_point(self, w: Array, /) -> Array:
        """The z in the set that maximises ``w @ z``, for a non-zero `w` of shape (d,)."""
        ...


class LpBall:
    """The perturbations z whose ℓp norm, after dividing by ε, is at most 1.

    Parameters
    ----------
    eps : float, array of shape (d,), dict or Series
        The budget ε, or one per feature. A feature with budget 0 cannot be moved. `RobustLDA`
        and the attacks match a dict, a pandas Series or a table of one row to the columns of X
        by name.
    p : float
        Any exponent from 1 to ``np.inf``.

    Notes
    -----
    A subclass that overrides `support_point` is treated as a set of your own: see `Ball`.

    Examples
    --------
    >>> import advsnr
    >>> advsnr.LpBall(0.1).support_point([2.0, -3.0])
    array([ 0.1, -0.1])
    >>> advsnr.LpBall(1.0, p=2).support_point([3.0, 4.0])
    array([0.6, 0.8])
    """

    def __init__(self, eps: ArrayLike | Mapping[Any, float], *, p: float = np.inf) -> None:
        budgets, self._feature_names = named_values(eps)
        self._eps = finite_array(budgets, "eps")
        if self._eps.ndim > 1:
            raise ValueError(f"eps has shape {self._eps.shape}; pass a number or one per feature.")
        if self._eps.min() < 0:
            raise ValueError(f"eps is negative ({self._eps.min():g}); pass budgets of 0 or more.")
        if not isinstance(p, int | float | np.integer | np.floating) or not p >= 1:
            raise ValueError(
                f"p is {p!r}; pass a float from 1 to np.inf (a smaller p gives no convex ball)."
            )
        self._p = float(p)

    @property
    def eps(self) -> float | Array:
        """The budget, as a float or an array of shape (d,)."""
        return read_only(self._eps) if self._eps.ndim else float(self._eps)

    @property
    def p(self) -> float:
        """The exponent of the norm."""
        return self._p

    def support_point(self, w: ArrayLike) -> Array:
        """The z in the ball that maximises ``w @ z``.

        Parameters
        ----------
        w : array of shape (d,) or (k, d)
            A direction, or one in each row.

        Returns
        -------
        array of the same shape
        """
        direction = np.atleast_1d(finite_array(w, "w"))
        if direction.ndim == 1:
            check_same_order("w", feature_names(w), self._feature_names)
        return _lp_adversary(self, direction.shape[-1]).support_points(direction)

    def __repr__(self) -> str:
        return f"LpBall({self.eps!r}, p={self._p})"


def as_adversary(
    ball: Ball, variances: Array, names: Names = None, order: NDArray[np.intp] | None = None
) -> Adversary:
    """Check a user's ball against features with these (positive) variances and names.

    If the budgets have names, `order` gives the index of each feature's budget. Without `order`,
    they must already be in the order of `names`.
    """
    if isinstance(ball, type) or not callable(getattr(ball, "support_point", None)):
        raise ValueError(
            f"ball is {ball!r}, which is no adversary; pass advsnr.LpBall(eps) or an object "
            "with a support_point method."
        )
    own_names = budget_names(ball)
    if order is None:
        check_same_order("eps", own_names, names)
        width = len(variances)
        order = np.arange(len(variances))
    else:
        width = len(own_names or order)
        names = own_names
    # A subclass or an instance that replaces support_point is no longer an ℓp ball.
    if isinstance(ball, LpBall) and ball.support_point == MethodType(LpBall.support_point, ball):
        return _lp_adversary(ball, width).on_columns(order)
    adversary = CustomAdversary(ball.support_point, width, order, names)
    adversary.check(variances)
    return adversary


def budget_names(ball: Ball) -> Names:
    """The features that the budgets of an `LpBall` were given for, if they had names."""
    return ball._feature_names if isinstance(ball, LpBall) else None  # noqa: SLF001


def _lp_adversary(ball: LpBall, dim: int) -> LpAdversary:
    eps = np.asarray(ball.eps, dtype=np.float64)
    return LpAdversary(feature_vector(eps, "eps", dim) if eps.ndim else np.full(dim, eps), ball.p)
