"""The worst move within an ℓp ball that also keeps each point in a box."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from advsnr._tables import Table, by_name
from advsnr._validation import Array
from advsnr.balls._interface import Adversary
from advsnr.balls._lp import LpAdversary, dual_exponent, require_lp

# Below this p the general formula loses its precision, and the ℓ₁ move is more accurate.
_NEARLY_ONE = 1 + 1e-8


@dataclass(frozen=True, eq=False)
class Box:
    low: Array
    high: Array
    ball: LpAdversary

    def furthest(self, points: Array, direction: Array) -> Array:
        """Each point moved as far along `direction` as both the ball and the box allow."""
        used = np.flatnonzero(self.ball.eps * direction)
        starts = points[:, used]
        eps = self.ball.eps[used]
        signs = np.sign(direction[used])
        bounds = np.where(signs > 0, self.high[used], self.low[used])
        room = np.abs(bounds - starts) / eps  # in budgets, and NaN for a missing cell
        caps = np.minimum(np.nan_to_num(room), 1)
        shares = _shares(eps * np.abs(direction[used]), caps, self.ball.p) if len(used) else caps
        moved = points.copy()
        moved[:, used] = np.where(shares >= room, bounds, shifted(starts, signs * eps * shares))
        return np.clip(moved, self.low, self.high, out=moved)


def shifted(points: Array, moves: Array) -> Array:
    moved = points + moves
    # A sum that rounds away from its point would overspend the budget.
    return np.nextafter(moved, points, out=moved, where=np.abs(moved - points) > np.abs(moves))


def read_box(clip: Any, table: Table, adversary: Adversary) -> Box:
    ball = require_lp(
        adversary, "clip cannot be exact; leave clip out, which gives a lower bound on the accuracy"
    )
    count, width = table.values.shape
    bounds = [by_name(bound, table.names, "clip") for bound in clip] if np.iterable(clip) else []
    remedy = f"pass (low, high), each a number or {width} numbers, with ±np.inf for no bound."
    try:
        low, high = (np.broadcast_to(np.asarray(bound, np.float64), width) for bound in bounds)
    except (TypeError, ValueError) as error:
        raise ValueError(f"clip is not a pair of bounds; {remedy}") from error
    if not (low <= high).all():
        raise ValueError(f"clip has a bound missing, or a low one above its high one; {remedy}")
    for rows, points in table.batches(np.arange(count)):
        outside = np.argwhere((points < low) | (points > high))
        if len(outside):
            row, column = outside[0]
            raise ValueError(
                f"X lies outside clip: {table.cell(rows[row], column)} is {points[row, column]}, "
                f"not between {low[column]} and {high[column]}; widen the box, or clip X first."
            )
    return Box(low, high, ball)


def _shares(gains: Array, caps: Array, p: float) -> Array:
    """For each row of `caps`, the u from 0 to it with ‖u‖ₚ ≤ 1 that maximises ``gains @ u``."""
    if p == np.inf:
        return caps
    shares = _fill_in_order(gains, caps) if p < _NEARLY_ONE else _fill_to_level(gains, caps, p)
    spent = np.sum(shares**p, axis=1, keepdims=True) ** (1 / p)
    # Rounding may have overspent the budget.
    return np.where(shares < caps, shares / np.maximum(spent, 1), caps)


def _fill_in_order(gains: Array, caps: Array) -> Array:
    order = np.argsort(-gains, kind="stable")
    shares = np.empty_like(caps)
    shares[:, order] = np.clip(1 - _sums_before(caps[:, order]), 0, caps[:, order])
    return shares


def _fill_to_level(gains: Array, caps: Array, p: float) -> Array:
    """uᵖ = min(capᵖ, level · gain^q), at the level that spends the budget (water-filling).

    Features meet their caps in a known order. If the first k have, the level is the budget that
    they leave, divided by the others' sum of gain^q. A wrong k gives a lower level, so the largest
    is the right one. The work is done in logarithms, because q is huge when p is near 1.
    """
    log_powers = dual_exponent(p) * np.log(gains / gains.max())
    with np.errstate(divide="ignore"):
        order = np.argsort(np.log(caps) - log_powers / p, axis=1)
        left = np.maximum(1 - _sums_before(np.take_along_axis(caps, order, axis=1) ** p), 0)
        others = np.logaddexp.accumulate(log_powers[order[:, ::-1]], axis=1)[:, ::-1]
        log_level = np.max(np.log(left) - others, axis=1, keepdims=True)
    return np.asarray(np.minimum(caps, np.exp(np.minimum(log_level + log_powers, 0) / p)))


def _sums_before(terms: Array) -> Array:
    return np.pad(np.cumsum(terms[:, :-1], axis=1), [(0, 0), (1, 0)])
