"""The score at which a classifier of two classes changes its answer, found by bisection."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from advsnr._tables import Rows, Writer
from advsnr._validation import Array
from advsnr.attacks._inputs import Inputs, predict
from advsnr.attacks._model import FAR, AffineModel, Classes, refuse_predict
from advsnr.attacks._rounding import agree


def with_threshold(model: AffineModel, inputs: Inputs, row: int, calibrated: bool) -> AffineModel:
    """The model with its threshold, which is found by varying one cell of this row."""
    [weights] = model.weights
    effects = np.abs(weights * inputs.adversary.support_points(weights))
    if not effects.any():
        return replace(model, threshold_error=np.inf)  # No score can move, so it is not needed.
    column = int(effects.argmax())
    line = _Line(model, inputs.classifier, inputs.writer, row, column)
    cells = _both_ways(1e-18, FAR) / weights[column]  # in order of rising score
    answers = line.answers(cells)
    if (answers == answers[0]).all():
        return replace(model, threshold=-np.inf if answers[0] == 1 else np.inf)

    ends = line.crossing(cells, answers)
    scores, _ = line.scores(ends)
    threshold = float(scores.mean())
    error = float(np.ptp(scores))
    # A calibration that was fitted to a useless score may run against it.
    sign = -1.0 if calibrated and answers[0] == 1 else 1.0
    scores, sizes = line.scores(cells)
    follows = answers == (sign * (scores - threshold) > 0)
    is_close = agree(scores, threshold, sizes) | (np.abs(scores - threshold) <= error)
    if not (follows | is_close).all():
        refuse_predict()

    if inputs.float32_writer is not None:
        # Probabilities near 1 are coarse in float32, so there the answer changes at another score.
        nearby = ends[0] + _both_ways(1e-6, 1e6) / weights[column]
        error += replace(line, writer=inputs.float32_writer).distance(nearby, threshold)
    return replace(model, sign=sign, threshold=threshold, threshold_error=error)


@dataclass(frozen=True, eq=False)
class _Line:
    """The points that differ from one row in one cell."""

    model: AffineModel
    classifier: Any
    writer: Writer
    row: int
    column: int

    def answers(self, cells: Array) -> Classes:
        return predict(self.classifier, self.writer.write(*self._points(cells)))

    def scores(self, cells: Array) -> tuple[Array, Array]:
        scores, sizes = self.model.scores(self.writer, *self._points(cells))
        return scores.ravel(), sizes

    def crossing(self, cells: Array, answers: Classes) -> Array:
        """Two cells, as close as rounding allows, between which the answer first changes."""
        for _ in range(13):  # Each round makes the bracket 32 times narrower.
            change = int(np.argmax(answers != answers[0]))
            cells = np.linspace(cells[change - 1], cells[change], 33)
            answers = np.r_[answers[0], self.answers(cells[1:-1]), answers[change]]
        return cells[[0, -1]]

    def distance(self, cells: Array, score: float) -> float:
        """How far from this score the answer first changes."""
        answers = self.answers(cells)
        if (answers == answers[0]).all():
            return np.inf
        scores, _ = self.scores(self.crossing(cells, answers))
        return float(max(scores.min() - score, score - scores.max(), 0))

    def _points(self, cells: Array) -> tuple[Rows, Any]:
        rows = np.full(len(cells), self.row)
        return rows, self.writer.table.with_cells(rows, np.array([self.column]), cells[:, None])


def _both_ways(shortest: float, longest: float) -> Array:
    steps = np.geomspace(shortest, longest, 21)
    return np.concatenate([-steps[::-1], steps])
