"""Step 2: how far the adversary can lower each margin, and the points at which it does.

A target is the class that an attack aims at, given by its position among a row's K − 1 others.
"""

from collections.abc import Iterator

import numpy as np

from advsnr._tables import Rows
from advsnr._validation import Array
from advsnr.attacks._box import shifted
from advsnr.attacks._inputs import Inputs
from advsnr.attacks._model import AffineModel, Classes


def margin_drops(model: AffineModel, inputs: Inputs) -> Array:
    """A margin with gradient w drops by h(w), or by less if a cell is missing or meets the box."""
    table = inputs.table
    is_limited = np.full(len(inputs.classes), inputs.box is not None)
    missing_rows, missing_columns = table.find(np.isnan)
    has_weight = np.any(model.weights, axis=0)
    is_limited[missing_rows[has_weight[missing_columns]]] = True
    drops = np.empty((len(inputs.classes), model.class_count - 1))
    for own in np.unique(inputs.classes):
        gradients = model.gradients(own)
        members = inputs.classes == own
        drops[members] = inputs.adversary.support(-gradients)
        for rows, points in table.batches(np.flatnonzero(members & is_limited)):
            for target, gradient in enumerate(gradients):
                moves = _furthest(inputs, points, -gradient) - points
                drops[rows, target] = -np.nan_to_num(moves) @ gradient
    return drops


def radii(margins: Array, drops: Array) -> tuple[Array, Classes]:
    """The multiple of the adversary's set at which a row's first margin is 0, and its target."""
    by_target = np.full_like(margins, np.inf)
    np.divide(np.maximum(margins, 0), drops, out=by_target, where=drops > 0)
    return by_target.min(axis=1), by_target.argmin(axis=1)


def attacked(
    model: AffineModel, inputs: Inputs, rows: Rows, targets: Classes
) -> Iterator[tuple[Rows, Array, Array]]:
    """Batches of these rows: their positions, their points, and the points after the attack.

    Each is moved as far as it can be towards its entry in `targets`.
    """
    for batch, points in inputs.table.batches(rows):
        classes = inputs.classes[batch]
        moved = np.empty_like(points)
        for own in np.unique(classes):
            gradients = model.gradients(own)
            for target in np.unique(targets[batch][classes == own]):
                group = (classes == own) & (targets[batch] == target)
                moved[group] = _furthest(inputs, points[group], -gradients[target])
        yield batch, points, moved


def _furthest(inputs: Inputs, points: Array, direction: Array) -> Array:
    if inputs.box is not None:
        return inputs.box.furthest(points, direction)
    moved = shifted(points, inputs.adversary.support_points(direction))
    # A missing cell stays missing, so the budget is spent on the others.
    missing = np.isnan(points) & (direction != 0)
    incomplete = missing.any(axis=1)
    if incomplete.any():
        moves = inputs.adversary.support_points(direction * ~missing[incomplete])
        moved[incomplete] = shifted(points[incomplete], moves)
    return moved
