"""The unit ℓ∞ and ℓ₁ balls, by block principal pivoting (an active-set method).

A face of the ball is a vector of signs: under ℓ∞ those of the weights, and under ℓ₁ those of the
shift. On a given face the optimum is one linear solve. Each pivot then swaps many of the signs that
this solution contradicts, so few solves are needed.
"""

from collections.abc import Iterator

import numpy as np

from advsnr._covariance import Covariance
from advsnr._validation import Array
from advsnr.solver._certificate import Candidate
from advsnr.solver._closed_forms import CLOSED_FORMS
from advsnr.solver._warm_start import warm_start

_MOST_PIVOTS = 100
# Far from the optimum, adding every feature that violates its bound would overshoot. So while many
# features do, those whose violation is slight are left out.
_MANY_VIOLATORS = 0.025  # as a share of the features
_SLIGHT_VIOLATION = 0.2  # as a share of the worst violation


def pivoting(mean: Array, cov: Covariance, p: float) -> Iterator[Candidate]:
    w, z = warm_start(mean, cov, CLOSED_FORMS[p])
    pivot = _linf_pivot if p == np.inf else _l1_pivot
    face = np.sign(w if p == np.inf else z)
    visited = set()
    for _ in range(_MOST_PIVOTS):
        visited.add(face.astype(np.int8).tobytes())
        w, z, face = pivot(face, mean, cov)
        # A face comes up again when no sign was wrong, or when the pivots have begun to cycle.
        if face.astype(np.int8).tobytes() in visited:
            break
    yield Candidate("pivoting", w, z)


def _linf_pivot(signs: Array, mean: Array, cov: Covariance) -> tuple[Array, Array, Array]:
    """w, z and the next face. Here z is ±1 where a sign is given, and w is 0 elsewhere."""
    used = signs != 0
    w = cov.block_solver(used)(mean - signs)
    slack = mean - cov.times(w)
    slack[used] = 0
    return w, signs + slack, _next_face(signs, w, slack, 1.0)


def _l1_pivot(signs: Array, mean: Array, cov: Covariance) -> tuple[Array, Array, Array]:
    """w, z and the next face. Here w is ±level where a sign is given, and z is 0 elsewhere."""
    free = signs == 0
    solve = cov.block_solver(free)
    base = solve(mean)
    slope = signs - solve(cov.times(signs))
    level = 0.0 if free.all() else float((slope @ mean - 1) / (slope @ cov.times(slope)))
    w = base + level * slope
    z = mean - cov.times(w)
    z[free] = 0
    return w, z, _next_face(signs, z, w * free, max(level, 0.0))


def _next_face(signs: Array, signed: Array, bounded: Array, bound: float) -> Array:
    """Drop each sign that `signed` contradicts, and add signs where `bounded` exceeds its bound."""
    size = np.abs(bounded)
    if np.count_nonzero(size > bound) > _MANY_VIOLATORS * len(signs):
        bound += _SLIGHT_VIOLATION * (size.max() - bound)
    return np.where(size > bound, np.sign(bounded), signs * (signs * signed > 0))
