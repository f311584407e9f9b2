"""Tell a reader whether an answer to an exercise is right, without giving the answer away."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from copy import deepcopy
from typing import Any

import numpy as np

from advsnr._validation import finite_number, real_array

_TRIALS = 20
# Relative to the largest expected value, so that 1e-17 passes for an exact zero.
_ROUNDING = 1e-12

Arguments = tuple[Any, ...]


def grade(
    answer: Any,
    *,
    expected: Any,
    inputs: Callable[[np.random.Generator], Arguments] | None = None,
    hint: str = "",
    mistakes: Mapping[str, Any] | None = None,
    rtol: float = 1e-6,
    atol: float = 0.0,
) -> None:
    """Print "not answered yet", "right", or "not yet" with a hint.

    It never raises and never prints the answer. It needs no entry in the ledger, so it serves any
    homework. If the fault is in the exercise itself, it prints "cannot be graded" and the cause.

    Parameters
    ----------
    answer : number, array, tuple of these, or function that returns one
        The reader's answer. ``...`` and None mean that there is none yet.
    expected : the same
        The right answer.
    inputs : callable, optional
        For a function: takes a random generator, and returns a tuple of arguments. The two
        functions are compared on 20 such draws, which are the same every time.
    hint : str
        What to say to a wrong answer.
    mistakes : dict, optional
        Hints for particular wrong answers: each key is a hint, and its value is that answer.
    rtol, atol : float
        Every number must be within ``atol + rtol * abs(expected)``.

    Examples
    --------
    For a homework, put the key in a folded cell or in a module of your own, and end the student's
    cell with the call.

    >>> import numpy as np
    >>> from advsnr import book
    >>> length_key = {
    ...     "expected": np.linalg.norm,
    ...     "inputs": lambda rng: (rng.normal(size=3),),
    ...     "hint": "Think of Pythagoras.",
    ...     "mistakes": {"That is its square.": lambda v: v @ v},
    ... }
    >>> book.grade(lambda v: ..., **length_key)
    not answered yet
    >>> book.grade(lambda v: sum(v**2), **length_key)
    not yet. That is its square.
    >>> book.grade(lambda v: sum(v**2) ** 0.5, **length_key)
    right
    >>> book.grade(3.1, expected=np.pi, rtol=0.01, hint="Give three digits.")
    not yet. Give three digits.
    """
    try:
        key = _Key(expected, inputs, rtol, atol)
        known = {advice: key.results_of(wrong) for advice, wrong in (mistakes or {}).items()}
        print(_verdict(answer, key, known, hint).strip())
    except Exception as error:
        print(f"cannot be graded. The exercise has a fault: {_describe(error)}")


class _Key:
    """The trials of one exercise, and the right result of each."""

    def __init__(
        self,
        expected: Any,
        inputs: Callable[[np.random.Generator], Arguments] | None,
        rtol: float,
        atol: float,
    ) -> None:
        if callable(expected) == (inputs is None):
            raise ValueError("pass inputs if expected is a function, and only then.")
        rng = np.random.default_rng(0)
        self.trials = [inputs(rng) for _ in range(_TRIALS)] if inputs else []
        if not all(isinstance(arguments, tuple) for arguments in self.trials):
            raise ValueError("inputs must return a tuple of arguments, such as (x,).")
        self.rtol = finite_number(rtol, "rtol")
        self.atol = finite_number(atol, "atol")
        self.right = self.results_of(expected)
        if self.difference(self.right, self.right) is not None:
            raise ValueError("expected must consist of numbers, and none may be NaN.")

    def results_of(self, answer: Any) -> tuple[Any, ...]:
        if not self.trials:
            return (answer,)
        # Copies, since a reader's function may change its arguments.
        return tuple(answer(*deepcopy(arguments)) for arguments in self.trials)

    def difference(self, given: Any, right: Any) -> str | None:
        """None if they agree. Otherwise what is wrong with the form, which may be nothing."""
        if isinstance(right, tuple):
            parts = given.tolist() if isinstance(given, np.ndarray) else given
            if not isinstance(parts, tuple | list) or len(parts) != len(right):
                return f"Give {len(right)} values."
            differences = map(self.difference, parts, right)
            return next((found for found in differences if found is not None), None)
        try:
            values = real_array(given, "answer")
            target = real_array(right, "expected")
        except ValueError:
            return "Give real numbers."
        if np.isnan(values).any():
            return "Your answer holds NaN."
        if values.shape != target.shape and not values.size == target.size == 1:
            wanted = f"the shape {target.shape}" if target.ndim else "one number"
            return f"Give {wanted}, not the shape {values.shape}."
        largest = np.abs(target[np.isfinite(target)]).max(initial=0)
        atol = self.atol + _ROUNDING * (largest or 1)
        return None if np.allclose(values, target, self.rtol, atol) else ""


def _verdict(answer: Any, key: _Key, mistakes: dict[str, tuple[Any, ...]], hint: str) -> str:
    if _is_blank(answer):
        return "not answered yet"
    if key.trials and not callable(answer):
        return "not yet. Pass the function itself, with no brackets after its name."
    try:
        results = key.results_of(answer)
    except Exception as error:
        return f"not yet. Your function raised {_describe(error)}"
    if all(map(_is_blank, results)):
        return "not answered yet"
    difference = key.difference(results, key.right)
    if difference is None:
        return "right"
    for advice, wrong in mistakes.items():
        if key.difference(results, wrong) is None:
            return f"not yet. {advice}"
    return f"not yet. {difference or hint}"


def _is_blank(value: Any) -> bool:
    if isinstance(value, tuple | list):
        return any(map(_is_blank, value))
    return value is None or value is Ellipsis


def _describe(error: Exception) -> str:
    return f"{type(error).__name__}: {error}"
