"""The affine model: what extraction finds in a classifier, and the later steps work with."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NoReturn

import numpy as np
from numpy.typing import NDArray
from sklearn.utils import gen_batches

from advsnr._tables import Rows, Writer, read_table
from advsnr._validation import Array

Classes = NDArray[np.intp]  # positions in the classifier's classes_
FAR = 2.0**100  # Beside a step this long, the offsets of the data are negligible.
_BATCH = 2**19  # scores that are held at once: 4 MB


@dataclass(frozen=True, eq=False)
class Branch:
    """X passes through `steps`, and its scores are then ``features @ coef.T + intercept``."""

    steps: list[Any]
    estimators: list[Any]  # the wrappers, outermost first, and then the linear model
    coef: Array
    intercept: Array


@dataclass(frozen=True, eq=False)
class AffineModel:
    """Two classes share one score. More have one each or, in duels, one for each pair.

    A row's *lead* over another class is how far its scores favour its own. Its *margin* is the
    lead beyond the threshold. The row is right if all its K − 1 margins are positive.
    """

    branches: list[Branch]  # one, or one for each class of a one-against-the-rest classifier
    class_count: int
    weights: Array  # the gradient of each score, valid for the columns of X that can move
    duels: bool
    unknown_method: str | None  # a method that decides predictions, from an unknown library
    needs_own_table: bool  # whether it may depend on the names or the types of X's columns
    projections: list[Any]  # the steps that mix columns, and so can magnify rounding
    # Of two classes, the second is predicted where sign * (score - threshold) is positive.
    sign: float = 1.0
    threshold: float = 0.0
    threshold_error: float = 0.0

    def scores(self, writer: Writer, rows: Rows, points: Any) -> tuple[Array, Array]:
        """The scores of these rows with `points` for their numbers, and each row's size.

        The size is the sum of the absolute values of a score's terms.
        """
        scores = []
        sizes = np.zeros(len(rows))
        for branch in self.branches:
            transformed = writer.write(rows, points)
            for step in branch.steps:
                transformed = step.transform(transformed)
            features = read_table(transformed).values
            scores.append(features @ branch.coef.T + branch.intercept)
            terms = abs(features) @ np.abs(branch.coef).max(axis=0)
            sizes = np.maximum(sizes, terms + np.abs(branch.intercept).max())
        return np.hstack(scores), sizes

    def leads(
        self, writer: Writer, rows: Rows, points: Any, classes: Classes
    ) -> tuple[Array, Array]:
        """As `scores`, but each row's K − 1 leads in place of its scores."""
        leads = np.empty((len(rows), self.class_count - 1))
        sizes = np.empty(len(rows))
        for part in self._batches(len(rows)):
            scores, sizes[part] = self.scores(writer, rows[part], points[part])
            leads[part] = self._leads(scores, classes[part])
        return leads, sizes

    def margins(self, leads: Array, classes: Classes) -> Array:
        thresholds = np.where(classes == 1, self.threshold, -self.threshold)
        return leads - self.sign * thresholds[:, None]

    def changes(self, moves: Any, classes: Classes) -> Array:
        """What these moves add to each row's leads, and so to its margins."""
        parts = self._batches(len(classes))
        return np.vstack([self._leads(moves[p] @ self.weights.T, classes[p]) for p in parts])

    def gradients(self, own: int) -> Array:
        """The gradient of the margin over each class other than `own`."""
        return self._leads(self.weights.T, np.array([own])).T

    def _batches(self, count: int) -> Iterator[slice]:
        """Duels give a row about K²/2 scores, which is too many to hold for all rows at once."""
        yield from gen_batches(count, max(1, _BATCH // len(self.weights)))

    def _leads(self, scores: Array, classes: Classes) -> Array:
        count = self.class_count
        own = classes[:, None]
        if count == 2:
            return self.sign * np.where(own == 1, scores, -scores)
        others = np.arange(count - 1) + (np.arange(count - 1) >= own)
        if not self.duels:
            return np.take_along_axis(scores, own, 1) - np.take_along_axis(scores, others, 1)
        # Duels are in the order (0, 1), (0, 2), …, (1, 2), …, and positive for the later class.
        first = np.minimum(own, others)
        second = np.maximum(own, others)
        duels = first * count - first * (first + 1) // 2 + second - first - 1
        return np.where(own > others, 1, -1) * np.take_along_axis(scores, duels, 1)


def refuse(cause: str, remedy: str | None = None) -> NoReturn:
    remedy = remedy or (
        "Pass a classifier whose scores are affine (RobustLDA, logistic regression, a linear SVM), "
        "alone or after scalers that do not clip, projections and feature selectors. Any other "
        "step needs a budget of 0 on its columns, or can be applied to X beforehand, and the "
        "budget is then in the units of its output."
    )
    raise ValueError(f"classifier cannot be attacked exactly: {cause}. {remedy}")


def refuse_predict() -> NoReturn:
    refuse(
        "its predict does not follow its affine scores",
        "Pass one that predicts the class with the largest score or, of two classes, "
        "classes_[1] wherever decision_function is above a threshold.",
    )
