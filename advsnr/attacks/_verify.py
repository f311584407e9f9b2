"""Step 3: hold the margins against the classifier's own predict, and answer or refuse."""

import warnings
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from advsnr._tables import Rows
from advsnr._validation import Array, Mask
from advsnr.attacks._inputs import Inputs, predict
from advsnr.attacks._margins import attacked, radii
from advsnr.attacks._model import AffineModel, Classes, refuse_predict
from advsnr.attacks._rounding import Rounding, judge_accuracy, judge_radii


@dataclass(frozen=True, eq=False)
class Case:
    """What the earlier steps found."""

    inputs: Inputs
    model: AffineModel
    drops: Array  # how far the adversary can lower each margin
    rounding: Rounding


def verify_rows(case: Case) -> Mask:
    """Which rows are right before any attack."""
    rows = np.arange(len(case.drops))
    no_changes = np.zeros_like(case.drops)
    return _are_right(case, rows, case.inputs.predicted, no_changes) & case.inputs.known


def verify_attack(case: Case) -> tuple[Mask, Classes]:
    """Which rows are right under every attack, and the target that is worst for each row."""
    rounding = case.rounding
    correct = verify_rows(case)
    ties = rounding.ties(case.drops)
    # If a row is right, a margin that cannot drop is safe, even if it is a tie.
    is_fixed = correct[:, None] & (case.drops <= 0)
    worst = np.where(is_fixed, np.inf, rounding.margins - case.drops)
    targets = worst.argmin(axis=1)
    certified = (is_fixed | (rounding.safe_margins - case.drops >= -ties)).all(axis=1)
    standing = correct & (worst >= -rounding.errors - ties).all(axis=1)

    # predict is asked about every close call and, in a dense table, about every row's worst attack.
    to_ask = standing[:, None] & ~is_fixed & (worst <= rounding.errors + ties)
    if not sparse.issparse(case.inputs.table.values):
        to_ask[np.arange(len(targets)), targets] = True
    for target in np.flatnonzero(to_ask.any(axis=0)):
        rows = np.flatnonzero(to_ask[:, target])
        aims = np.full_like(targets, target)
        for batch, points, moved in attacked(case.model, case.inputs, rows, aims):
            turned = batch[~_are_right_at(case, batch, points, moved)]
            standing[turned] = False
            targets[turned] = target

    judge_accuracy(case.model, case.inputs.table, undecided=standing & ~certified)
    _test_unknown_predict(case, targets, np.ones(len(targets)))
    return standing & certified, targets


def verify_radii(case: Case) -> Array:
    """The multiple of the adversary's set that each row withstands."""
    correct = verify_rows(case)
    safe, targets = radii(case.rounding.safe_margins, case.drops)
    unrounded, _ = radii(case.rounding.margins, case.drops)
    safe[~correct] = 0
    unrounded[~correct] = 0
    judge_radii(case.model, case.inputs.table, safe, unrounded)
    _test_unknown_predict(case, targets, np.where(np.isinf(safe), 1, safe))
    return safe


def _are_right_at(case: Case, rows: Rows, points: Array, moved: Array) -> Mask:
    """Whether these rows are right once their points have moved."""
    writer = case.rounding.writer
    moved = writer.rounded(points, moved)
    answers = predict(case.inputs.classifier, writer.write(rows, moved))
    moves = moved - points
    moves[np.isnan(moves)] = 0
    return _are_right(case, rows, answers, case.model.changes(moves, case.inputs.classes[rows]))


def _are_right(case: Case, rows: Rows, answers: Classes, changes: Array) -> Mask:
    """Which of predict's answers are right. One that contradicts a clear margin is refused."""
    classes = case.inputs.classes[rows]
    margins = case.rounding.margins[rows] + changes
    right: Mask = answers == classes
    if case.model.duels:
        # The vote is certain only if every duel is won. A tie goes to the earlier class.
        is_earlier = classes[:, None] <= np.arange(margins.shape[1])
        right &= np.where(is_earlier, margins >= 0, margins > 0).all(axis=1)
    contradicts = right != (margins > 0).all(axis=1)
    if (contradicts & case.rounding.is_clear(rows, margins, changes)).any():
        refuse_predict()
    return right


def _test_unknown_predict(case: Case, targets: Classes, reach: Array) -> None:
    """Test an unknown predict within `reach` times each row's move. If it passes, warn."""
    if case.model.unknown_method is None:
        return
    table = case.inputs.table
    count, width = table.values.shape
    # 32 points a row, within limits that keep a small table well tested and a large one quick.
    total = min(int(np.clip(32 * count, 2**12, 2**17)), max(2**25 // width, 32))
    rng = np.random.default_rng(0)
    for rows, points, moved in attacked(case.model, case.inputs, table.spread_rows(total), targets):
        multiples = reach[rows] * rng.uniform(size=len(rows))
        between = points + multiples[:, None] * (moved - points)
        _are_right_at(case, rows, points, between)  # This refuses a predict that bends.
    warnings.warn(
        f"{case.model.unknown_method} is neither scikit-learn's nor advsnr's, so the result was "
        f"only tested, not proved: predict followed the affine scores at {total:,} points along "
        "the attack, but may bend elsewhere. To move a threshold, use scikit-learn's "
        "FixedThresholdClassifier.",
        stacklevel=4,
    )
