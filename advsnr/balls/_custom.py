"""A user's own ball, which is known only through its support points."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from advsnr._validation import Array, Mask, Names, feature_vector
from advsnr.balls._interface import Adversary

_TOLERANCE = 1e-7  # loose enough for support points that were computed in single precision


@dataclass(frozen=True, eq=False)
class CustomAdversary(Adversary):
    """`support_point` works on `width` features, of which the rule reads `columns`."""

    support_point: Callable[[Array], Array]
    width: int
    columns: NDArray[np.intp]
    names: Names = None

    @property
    def movable(self) -> Mask:
        count = len(self.columns)
        return np.array([self.support(np.eye(1, count, j)[0]) > 0 for j in range(count)])

    def support_points(self, directions: Array) -> Array:
        if directions.ndim > 1:
            return np.array([self.support_points(w) for w in directions])
        if not directions.any():
            return np.zeros_like(directions)
        whole = np.zeros(self.width)
        whole[self.columns] = directions
        point = self.support_point(whole)
        name = "the result of ball.support_point"
        return feature_vector(point, name, self.width, self.names)[self.columns]

    def on_columns(self, columns: NDArray[np.intp]) -> "CustomAdversary":
        return CustomAdversary(self.support_point, self.width, self.columns[columns], self.names)

    def check(self, variances: Array) -> None:
        """Try a few directions, and refuse a ball that is asymmetric or gives wrong points."""
        # Dividing by the standard deviations tests every feature, whatever its units.
        random = np.random.default_rng(0).standard_normal((6, len(variances))) / np.sqrt(variances)
        # In high dimension only a nearby direction can show that a point is not the furthest.
        nearby = random[0] + np.array([[1e-2], [-1e-2], [1e-3], [-1e-3]]) * random[[1, 1, 2, 2]]
        directions = np.vstack([random, nearby, np.abs(random[0])])
        directions = np.vstack([directions, -directions])
        scores = directions @ self.support_points(directions).T
        forwards, backwards = np.split(scores.diagonal(), 2)
        slack = _TOLERANCE * np.abs(scores).max()
        if np.abs(forwards - backwards).max() > slack:
            raise ValueError(
                "ball is not symmetric: it reaches further along some w than along -w; "
                "use a set that contains -z whenever it contains z."
            )
        if (scores.max(axis=1) > scores.diagonal() + slack).any():
            raise ValueError(
                "ball.support_point(w) does not maximise w @ z: a point it gave for another w does "
                "better; return the point of the set that is furthest along w."
            )
