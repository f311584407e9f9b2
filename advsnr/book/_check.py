"""Check a claim: compare two routes to one number, show the comparison, and raise if it fails."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from advsnr._validation import Array, bounded_array, finite_array, real_array
from advsnr.book._card import card_html, card_text, evidence_text
from advsnr.book._claims import CLAIMS
from advsnr.book._display import publish
from advsnr.book._operands import common_axes, common_shape, row_labels

# A normal error exceeds 5 standard errors with probability 5.7e-7. That leaves room for hundreds of
# comparisons, some skewed, before a correct book fails under one seed in a thousand.
STANDARD_ERRORS = 5.0

# The build reads each check from the metadata of its output, so a check writes no file.
METADATA_KEY = "advsnr_check"

_EVIDENCE = ("exact", "simulated", "illustrated")
_RELATIONS = {"expected": "=", "at_least": "≥", "at_most": "≤"}
_MOST_ROWS = 4
_FUNCTION = re.compile(r"\w+\(\)")


def check(
    claim: str,
    what: str,
    *,
    computed: ArrayLike,
    expected: ArrayLike | None = None,
    at_least: ArrayLike | None = None,
    at_most: ArrayLike | None = None,
    se: ArrayLike | None = None,
    atol: ArrayLike = 0.0,
    rtol: float = 0.0,
    controls: Mapping[str, ArrayLike] | None = None,
    evidence: Literal["exact", "simulated", "illustrated"] | None = None,
    labels: Sequence[str] | None = None,
) -> None:
    """Show how a computed value compares with a claim, and raise if they disagree.

    Parameters
    ----------
    claim : str
        The id of a claim in the ledger.
    what : str
        What is compared with what, in plain text. Name any function of the reader's that is
        tested, with empty brackets, as in ``fixed_point()``. A failure then points to it.
    computed : float or array
        What the experiment gave. Every element must pass.
    expected, at_least, at_most : float or array
        What the claim says: a value, or a bound on one side. Give exactly one of them.
    se : float or array
        The Monte Carlo standard error of the difference.
    atol, rtol : float or array
        Allowances for any other error. The tolerance is ``5 * se + atol + rtol * abs(expected)``.
    controls : dict, optional
        Negative controls: for each name, what a wrong theory would give in place of `computed`.
        The output says whether the check rejects it. One that is not rejected marks the check as
        weak, and does not raise, so that a chapter still runs with few test points.
    evidence : {"exact", "simulated", "illustrated"}, optional
        By default "simulated" if `se` is given, and otherwise "exact".
    labels : list of str, optional
        What each comparison is, such as "n = 100", in flattened order. By default, the labels of
        any pandas argument.

    Raises
    ------
    AssertionError
        If any element is beyond the tolerance, or is not finite.
    ValueError
        If values are masked or complex, if pandas labels disagree, or if an argument does not
        broadcast to the shape of the larger side.

    Examples
    --------
    >>> import advsnr
    >>> from advsnr import book
    >>> snr = advsnr.GaussianModel([3.0, 4.0], cov=1.0).snr
    >>> book.check("advsnr-below-snr", "The SNR against 2‖μ‖", computed=snr, expected=10.0)
    claim advsnr-below-snr: holds (exact). The SNR against 2‖μ‖
      expected 10, computed 10, tolerance 0
    """
    if claim not in CLAIMS:
        raise ValueError(f"claim {claim!r} is not in the ledger; use one of {', '.join(CLAIMS)}.")
    if evidence not in (None, *_EVIDENCE):
        raise ValueError(f"evidence is {evidence!r}; use one of {', '.join(_EVIDENCE)}.")
    sides = {"expected": expected, "at_least": at_least, "at_most": at_most}
    claimed = {name: value for name, value in sides.items() if value is not None}
    if len(claimed) != 1:
        raise ValueError("give exactly one of expected, at_least and at_most.")
    [side] = claimed
    allowances = {"se": 0.0 if se is None else se, "atol": atol, "rtol": rtol}
    wrong = {f"the control {name!r}": value for name, value in (controls or {}).items()}
    operands = {"computed": computed, **claimed, **allowances, **wrong}
    arrays = {name: real_array(value, name) for name, value in operands.items()}
    for name in (side, *wrong):
        finite_array(arrays[name], name)
    for name in allowances:
        bounded_array(arrays[name], name, 0)
    shape = common_shape(arrays, ("computed", side))
    names = row_labels(labels, common_axes(operands), shape)

    flat = {name: np.broadcast_to(array, shape).ravel() for name, array in arrays.items()}
    values = flat["computed"]
    target = flat[side]
    relation = _RELATIONS[side]
    tolerance = STANDARD_ERRORS * flat["se"] + flat["atol"] + flat["rtol"] * np.abs(target)

    def overshoot(trial: Array) -> Array:
        difference = trial - target
        miss = {"=": np.abs(difference), "≥": -difference, "≤": difference}[relation]
        return np.where(np.isfinite(trial), miss - tolerance, np.inf)

    misses = overshoot(values)
    tightest = int(np.argmax(misses / np.where(tolerance > 0, tolerance, 1)))
    record: dict[str, Any] = {
        "id": claim,
        "verdict": CLAIMS[claim].verdict if misses.max() <= 0 else "FAILED",
        **asdict(CLAIMS[claim]),
        "what": what,
        "evidence": evidence or ("exact" if se is None else "simulated"),
        "relation": relation,
        "comparisons": values.size,
        "rows": [
            {
                "label": names[i],
                "expected": float(target[i]),
                "computed": float(values[i]),
                "tolerance": float(tolerance[i]),
            }
            for i in (range(values.size) if values.size <= _MOST_ROWS else [tightest])
        ],
        "controls": [
            {"name": name, "rejected": bool(overshoot(flat[operand]).max() > 0)}
            for name, operand in zip(controls or {}, wrong, strict=True)
        ],
    }
    if record["verdict"] == "FAILED":
        raise AssertionError(_failure(record))
    bundle = {"text/html": card_html(record), "text/plain": card_text(record)}
    publish(bundle, {METADATA_KEY: record})


def _failure(record: dict[str, Any]) -> str:
    functions = " and ".join(dict.fromkeys(_FUNCTION.findall(record["what"])))
    if not functions:
        return card_text(record)
    headline = (
        f"claim {record['id']} could not be checked, because {functions} gave another result than "
        "it should. An edit to that code is the likely cause. Undo it, and run both cells again."
    )
    return "\n  ".join([headline, record["what"], evidence_text(record)])
