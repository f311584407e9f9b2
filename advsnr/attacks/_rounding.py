"""What is allowed for rounding, and when it is too much.

A classifier is affine only up to rounding, which its steps can magnify without limit. So the
rounding is measured and taken off every margin. It is then judged by what it decides: a result
that it could make too low by more than a point is refused. The measurement is a sample, not a
bound: a rare jump that no probe meets is allowed for only if predict shows it at an attacked point.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import sparse

from advsnr._tables import Rows, Table, Writer
from advsnr._validation import ROUNDING, Array, Mask
from advsnr.attacks._inputs import Inputs
from advsnr.attacks._margins import radii
from advsnr.attacks._model import AffineModel, refuse

_POINT = 0.01  # the share of the rows that rounding may decide
_TIE = 1e-9  # A margin below this share of its row's size is a tie, which predict decides.
_LOOSE = 1e-5  # relative; a model that computes in float32 passes
_FLOAT32 = float(np.finfo(np.float32).eps)
_PROBED_COLUMNS = 64  # few enough that sparse rows stay sparse
_LONGEST_PROBE = 1e9  # in multiples of the ball, when the whole curve is wanted


@dataclass(frozen=True, eq=False)
class Rounding:
    """The margins of the user's rows, and how far to trust them."""

    writer: Writer  # of the attacked points
    margins: Array  # of each row over each other class, as `writer` writes it
    own_margins: Array  # the same, in the types of X
    safe_margins: Array  # the lower of the two, less the allowance for rounding
    errors: Array  # a column: how far each row's margins may be off, either way
    sizes: Array  # a column: the sum of the absolute values of a score's terms
    depends_on_type: bool  # whether `own_margins` differ by more than any rounding explains

    def ties(self, drops: Array) -> Array:
        """How near to 0 a margin must come, after these drops, to be a tie."""
        return _TIE * (self.sizes + drops)

    def is_clear(self, rows: Rows, margins: Array, changes: Array) -> Mask:
        """Whether rounding cannot explain a disagreement between predict and these margins."""
        # The factor is generous, so that a predict is never blamed for rounding.
        tolerance = 100 * self.errors[rows] + _TIE * self.sizes[rows] + _LOOSE * np.abs(changes)
        return np.asarray((margins > tolerance).all(axis=1) | (margins < -tolerance).any(axis=1))


def agree(first: Array, second: Array | float, sizes: Array) -> Mask:
    """Whether two sums, whose terms have these sizes, are equal but for rounding."""
    return np.abs(first - second) <= _LOOSE * sizes


def measure_rounding(
    model: AffineModel, inputs: Inputs, drops: Array, whole_curve: bool
) -> Rounding:
    """The margins, with allowances that hold in the ball or, for the whole curve, in any multiple.

    Attacked points are float64, but a certificate must also hold in the types of X. A float32
    column that cannot move, such as a timestamp in a scaler or a cell on the edge of a bin, can
    score quite differently in the two. The attacked points then stay in float32.
    """
    reach = _LONGEST_PROBE if whole_curve else 1.0
    single = inputs.float32_writer
    if single is None:
        return _measure(model, inputs, [inputs.writer], reach)
    in_both = _measure(model, inputs, [inputs.writer, single], reach)
    if not in_both.depends_on_type and _cost(in_both, drops, whole_curve) <= _POINT:
        return in_both
    in_single = _measure(model, inputs, [single], reach)
    return in_single if _cost(in_single, drops, whole_curve) <= _POINT else in_both


def _measure(model: AffineModel, inputs: Inputs, writers: list[Writer], reach: float) -> Rounding:
    """The rounding of points from any of these writers. The first writes the attacked points."""
    table = inputs.table
    writer = writers[0]
    rows = np.arange(len(inputs.classes))
    leads, sizes = model.leads(writer, rows, table.values, inputs.classes)
    weights = np.abs(model.weights).max(axis=0)
    cells = _absolute(table.values)
    terms = sizes + cells @ weights
    overflows = np.flatnonzero(~np.isfinite(terms))
    if len(overflows):
        cause = f"the score of row {overflows[0]} overflows or is NaN"
        refuse(cause, "Mend its huge or missing cells.")
    own_leads = leads
    if not table.is_float64:
        own_leads, _ = model.leads(Writer.unchanged(table), rows, table.values, inputs.classes)
    margins = model.margins(leads, inputs.classes)

    # Rounding enters in three places. First, in the cells that move, as they are written.
    mixture = np.random.default_rng(0).standard_normal(len(model.weights))
    move = inputs.adversary.support_points(mixture @ model.weights)
    precision = _FLOAT32 if writer.keeps_float32 else ROUNDING
    in_cells = precision * (cells @ (weights * (move != 0)))
    # Second, in the steps, where it can only be measured.
    probe = _probing_move(move, weights, margins, reach)
    in_steps = np.max([_noise(model, inputs, each, probe, terms) for each in writers], axis=0)
    # Third, in the last sum. A model that was fitted in float32 adds in float32, if X lets it.
    in_sum = (4 + np.sqrt(len(weights))) * ROUNDING * sizes
    if not table.is_float64 and model.branches[0].coef.dtype == np.float32:
        in_sum += _FLOAT32 * sizes

    allowance = (in_cells + in_steps + in_sum + model.threshold_error)[:, None]
    return Rounding(
        writer=writer,
        margins=margins,
        own_margins=model.margins(own_leads, inputs.classes),
        safe_margins=model.margins(np.minimum(leads, own_leads) - allowance, inputs.classes),
        errors=allowance + np.abs(leads - own_leads).max(axis=1, keepdims=True),
        sizes=sizes[:, None],
        depends_on_type=not agree(leads, own_leads, terms[:, None]).all(),
    )


def _probing_move(move: Array, weights: Array, margins: Array, reach: float) -> Array:
    """`move` in its weightiest columns, as long as `reach` or as a typical margin allows."""
    effects = weights * np.abs(move)
    effects[np.argsort(-effects)[_PROBED_COLUMNS:]] = 0
    if not effects.any():
        return np.zeros_like(move)
    multiple = min(reach, float(np.median(np.abs(margins)) / effects.sum()))
    return np.where(effects > 0, multiple * move, 0)


def _noise(model: AffineModel, inputs: Inputs, writer: Writer, move: Array, terms: Array) -> Array:
    """How far each row's leads may stray from the affine model, as its cells move."""
    columns = np.flatnonzero(move)
    if not len(columns):
        return np.zeros_like(terms)
    table = inputs.table
    # 512 probes, or fewer in a wide table.
    rows = table.spread_rows(int(np.clip(2**18 // len(move), 32, 512)))
    classes = inputs.classes[rows]
    shares = np.random.default_rng(0).uniform(-1, 1, (len(rows), len(columns)))
    cells = table.dense(rows, columns)
    probes = cells + shares * move[columns]
    if writer.keeps_float32:
        probes = np.where(table.is_float32[columns], probes.astype(np.float32), probes)
    before, _ = model.leads(writer, rows, table.values[rows], classes)
    after, _ = model.leads(writer, rows, table.with_cells(rows, columns, probes), classes)
    probed = replace(model, weights=model.weights[:, columns])
    expected = probed.changes(np.nan_to_num(probes - cells), classes)
    strays = np.abs(after - before - expected).max(axis=1)

    # A few probes say little about their own row. So every row is allowed a little more than the
    # largest stray of any, in proportion to its terms, so that one huge row spoils no other.
    scales = terms + np.median(terms) + np.abs(move) @ np.abs(model.weights).max(axis=0)
    return np.asarray(1.25 * np.max(strays / scales[rows]) * scales)


def _absolute(values: Any) -> Any:
    """The absolute values of a table's cells, with 0 for a missing one."""
    cells = abs(values)
    np.nan_to_num(cells.data if sparse.issparse(cells) else cells, copy=False)
    return cells


def _cost(rounding: Rounding, drops: Array, whole_curve: bool) -> float:
    """The share of the rows that would withstand the attack in some type, but are not certified."""
    safe, _ = radii(rounding.safe_margins, drops)
    best, _ = radii(np.maximum(rounding.margins, rounding.own_margins), drops)
    if whole_curve:
        return _gap_between_curves(safe, best)
    return float(np.mean((safe <= 1) & (best > 1)))


def judge_accuracy(model: AffineModel, table: Table, undecided: Mask) -> None:
    """Refuse if too many rows can be neither certified nor turned."""
    _judge(model, table, float(undecided.mean()))


def judge_radii(model: AffineModel, table: Table, safe: Array, unrounded: Array) -> None:
    """Refuse if the allowance lowers the curve of accuracy against budget by too much."""
    _judge(model, table, _gap_between_curves(safe, unrounded))


def _judge(model: AffineModel, table: Table, share: float) -> None:
    if share <= _POINT:
        return
    step = type(model.branches[0].estimators[-1]).__name__
    remedies = []
    if model.projections:
        projection = repr(model.projections[-1])
        step = f"{projection} and {step}"
        remedies.append(
            f"If {projection} keeps directions in which the rows do not vary, as one-hot columns "
            'have, lower its n_components or encode with drop="first".'
        )
    if table.is_float32.any() or model.branches[0].coef.dtype == np.float32:
        remedies.append("Convert X from float32 to float64, and fit again.")
    remedies.append("Centre any column of X that lies far from 0 for its spread, and fit again.")
    refuse(f"rounding in {step} decides the result for {share:.1%} of the rows", " ".join(remedies))


def _gap_between_curves(shorter: Array, longer: Array) -> float:
    """The most by which the accuracies differ that two sets of radii give, at any budget."""
    finite = longer[np.isfinite(longer) & (longer > 0)]
    # The curves are staircases, so that any shift parts them by a step. Forgive a slight one.
    shift = _POINT * np.median(finite) if len(finite) else 0
    budgets = np.sort(shorter) + shift
    turned_sooner = np.searchsorted(budgets, budgets, side="right")
    turned_later = np.searchsorted(np.sort(longer), budgets, side="right")
    return float(np.max(turned_sooner - turned_later) / len(budgets))
