import numpy as np
import pandas as pd
import pytest

from advsnr import book

HINT = "Try again."


def soft_threshold(mean, eps):
    return np.sign(mean) * np.maximum(np.abs(mean) - eps, 0)


def hard_threshold(mean, eps):
    return mean * (np.abs(mean) > eps)


def in_place(mean, eps):
    mean -= np.clip(mean, -eps, eps)
    return mean


FUNCTION_KEY = {
    "expected": soft_threshold,
    "inputs": lambda rng: (rng.normal(size=4), rng.uniform()),
    "mistakes": {"Shrink the rest too.": hard_threshold},
}


@pytest.fixture
def grade(capsys):
    def grade(answer, **key):
        assert book.grade(answer, hint=HINT, **key) is None
        return capsys.readouterr().out.removesuffix("\n")

    return grade


@pytest.mark.parametrize(
    ("answer", "expected", "verdict"),
    [
        (..., 900, "not answered yet"),
        (None, 900, "not answered yet"),
        ((1, ...), (1, 2), "not answered yet"),
        (900.0, 900, "right"),
        (np.array([900]), 900, "right"),
        (pd.Series([1, 2]), [1, 2], "right"),
        (np.array([1, 2]), (1, 2), "right"),
        ((1, np.eye(2)), (1, np.eye(2)), "right"),
        ([1e-17, 1], [0, 1], "right"),
        (np.inf, np.inf, "right"),
        (901, 900, f"not yet. {HINT}"),
        (0, 1e-15, f"not yet. {HINT}"),
        ([4, 1e6], [3, 1e6], f"not yet. {HINT}"),
        (np.nan, 900, "not yet. Your answer holds NaN."),
        ([900, 900], 900, "not yet. Give one number, not the shape (2,)."),
        (1, [1, 1], "not yet. Give the shape (2,), not the shape ()."),
        (1, (1, 1), "not yet. Give 2 values."),
        ("many", 900, "not yet. Give real numbers."),
        (900j, 900, "not yet. Give real numbers."),
        (len, 900, "not yet. Give real numbers."),
        ([], 900, "not yet. Give real numbers."),
    ],
)
def test_a_value_is_graded(grade, answer, expected, verdict):
    assert grade(answer, expected=expected) == verdict


def test_the_tolerances_are_the_lecturers(grade):
    assert grade(104, expected=100, rtol=0.05) == "right"
    assert grade(104, expected=100, atol=5) == "right"
    assert grade(106, expected=100, rtol=0.05) == f"not yet. {HINT}"


@pytest.mark.parametrize(
    ("answer", "verdict"),
    [
        (..., "not answered yet"),
        (lambda mean, eps: ..., "not answered yet"),
        (in_place, "right"),
        (hard_threshold, "not yet. Shrink the rest too."),
        (lambda mean, eps: np.maximum(mean - eps, 0), f"not yet. {HINT}"),
        (lambda mean, eps: soft_threshold(mean, min(eps, 0.8)), f"not yet. {HINT}"),
        (lambda mean, eps: 1 / 0, "not yet. Your function raised ZeroDivisionError"),
        (lambda mean: mean, "not yet. Your function raised TypeError"),
        (np.zeros(4), "not yet. Pass the function itself"),
    ],
)
def test_a_function_is_graded_on_random_inputs(grade, answer, verdict):
    assert grade(answer, **FUNCTION_KEY).startswith(verdict)


def test_a_function_that_changes_its_arguments_gains_nothing(grade):
    def erase(mean, eps):
        mean[:] = 0
        return mean

    assert grade(erase, **FUNCTION_KEY | {"expected": lambda mean, eps: mean}).startswith("not yet")


@pytest.mark.parametrize(
    ("key", "cause"),
    [
        ({"expected": soft_threshold}, "pass inputs"),
        ({"expected": abs, "inputs": lambda rng: rng.normal(size=1)}, "a tuple"),
        ({"expected": np.nan}, "NaN"),
        ({"expected": "secret"}, "numbers"),
        ({"expected": 1, "rtol": "loose"}, "rtol"),
    ],
)
def test_a_faulty_exercise_says_so_before_it_is_answered(grade, key, cause):
    verdict = grade(..., **key)
    assert verdict.startswith("cannot be graded")
    assert cause in verdict
    assert "secret" not in verdict
