"""Turn what a caller passes into float64, or say what is wrong with it."""

import sys
from collections.abc import Iterable, Mapping
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array: TypeAlias = NDArray[np.float64]
Mask: TypeAlias = NDArray[np.bool_]
Names: TypeAlias = list[Any] | None  # None where features have only positions
Seed: TypeAlias = "int | np.random.Generator"

ROUNDING = float(np.finfo(np.float64).eps)
MOST_NUMBERS = 2 * 10**9  # in any one array that the package makes: 16 GB
LARGEST = 1e100  # Its square, and the square of its reciprocal, leave room to spare in float64.


def real_array(value: ArrayLike, name: str, copy: bool = True) -> Array:
    """`value` in float64. It must be real and not empty, and may hold NaN or infinity."""
    try:
        _check_real(value)
        array = np.array(value, dtype=np.float64, order="C", copy=copy or None)
    except (TypeError, ValueError, OverflowError) as error:
        raise ValueError(
            f"{name} is not numeric ({error}); pass real numbers, in rows of equal length."
        ) from error
    if array.size == 0:
        raise ValueError(f"{name} is empty; pass at least one value.")
    return array


def _check_real(value: Any) -> None:
    """NumPy's conversion would silently drop a mask or an imaginary part, and turn None to NaN."""
    if value is None:
        raise TypeError("it is None")
    if np.ma.isMaskedArray(value) and np.ma.is_masked(value):
        raise TypeError("it has masked entries")
    if isinstance(value, list | tuple):
        items: Iterable[Any] = value
    else:
        array = np.asarray(value)
        if array.dtype.kind == "c":
            raise TypeError("it is complex")
        items = array.flat if array.dtype == object and array.ndim else []
    for item in items:
        if not isinstance(item, float | int | None):
            _check_real(item)


def finite_array(value: ArrayLike, name: str, copy: bool = True) -> Array:
    array = real_array(value, name, copy)
    if not np.isfinite(array).all():
        raise ValueError(f"{name} contains NaN or infinity; remove or replace those values.")
    return array


def check_range(values: Array, name: str, *, is_deviation: bool = False) -> None:
    """The one range that the package works in. Only standard deviations have a lower limit."""
    sizes = np.abs(values)
    if sizes.max(initial=0) > LARGEST:
        raise ValueError(f"{name} is {sizes.max():g}, above the limit of {LARGEST:g}; rescale it.")
    if is_deviation and sizes.min(initial=1) < 1 / LARGEST:
        raise ValueError(
            f"{name} is {sizes.min():g}, below the limit of {1 / LARGEST:g}; rescale it."
        )


def finite_number(value: ArrayLike, name: str) -> float:
    """Takes an array of one number too, such as a classifier's intercept_."""
    array = finite_array(value, name)
    if array.size > 1:
        raise ValueError(f"{name} has shape {array.shape}; pass a single number.")
    return float(array.item())


def feature_vector(value: ArrayLike, name: str, dim: int, names: Names = None) -> Array:
    """One value a feature, in the order of `names`. Takes a single row too, such as a coef_."""
    check_same_order(name, feature_names(value), names)
    vector = np.atleast_1d(finite_array(value, name))
    if vector.shape not in [(dim,), (1, dim)]:
        raise ValueError(
            f"{name} has shape {vector.shape} but there are {dim} features; "
            "pass one value per feature."
        )
    return vector.reshape(dim)


def positive_count(value: float, name: str) -> int:
    number = finite_number(value, name)
    # A grid from np.geomspace misses whole numbers by rounding.
    if round(number) < 1 or abs(number - round(number)) > 1e-12 * number:
        raise ValueError(f"{name} is {number:.13g}; pass a whole number of at least 1.")
    return round(number)


def bounded_array(value: ArrayLike, name: str, least: float, strictly: bool = False) -> Array:
    array = finite_array(value, name)
    if array.min() < least or (strictly and array.min() == least):
        allowed = f"above {least:g}" if strictly else f"of at least {least:g}"
        raise ValueError(f"{name} is {array.min():g}; pass a value {allowed}.")
    return array


def broadcast(arrays: dict[str, Array]) -> tuple[Array, ...]:
    try:
        return np.broadcast_arrays(*arrays.values())
    except ValueError as error:
        shapes = ", ".join(f"{name} {array.shape}" for name, array in arrays.items())
        raise ValueError(f"the shapes do not broadcast: {shapes}; make them match.") from error


def scalar_or_array(result: Array) -> float | Array:
    return result if result.ndim else float(result)


def check_size(count: int, what: str, remedy: str) -> None:
    if count > MOST_NUMBERS:
        raise ValueError(
            f"{what} would hold {count:.3g} numbers, above the limit of {MOST_NUMBERS:.0e} "
            f"({8e-9 * MOST_NUMBERS:.0f} GB); {remedy}."
        )


def check_matrix_size(dim: int, remedy: str) -> None:
    check_size(dim**2, f"a covariance matrix of {dim:,} features", remedy)


def named_values(value: Any) -> tuple[Any, Names]:
    """The values and the names of a dict, a pandas Series or a table of one row."""
    if isinstance(value, Mapping):
        return list(value.values()), list(value)
    if _is_pandas(value, "Series"):
        return value, list(value.index)
    if hasattr(value, "columns") and len(value) == 1:
        # A pyarrow table keeps its data in `columns`, and its names in `column_names`.
        names = getattr(value, "column_names", value.columns)
        return np.asarray(value)[0], list(names)
    return value, None


def feature_names(value: Any) -> Names:
    """The labels of a vector or of a pandas matrix, unless they only count positions."""
    if isinstance(value, np.ndarray):
        return None
    if _is_pandas(value, "Series"):
        axes = [value.index]
    elif _is_pandas(value, "DataFrame"):
        axes = [value.index, value.columns] if len(value) > 1 else [value.columns]
    else:
        return named_values(value)[1]
    return next((list(axis) for axis in axes if not _is_pandas(axis, "RangeIndex")), None)


def _is_pandas(value: Any, kind: str) -> bool:
    """pandas is slow to import. If it is not imported yet, `value` cannot be one of its types."""
    return isinstance(value, getattr(sys.modules.get("pandas"), kind, ()))


def check_same_order(name: str, names: Names, others: Names) -> None:
    """Arrays are matched by position, so refuse labels that disagree with that."""
    if names is not None and others is not None and names != others:
        raise ValueError(
            f"{name} is labelled with other features than the model, or in another order; "
            "reindex it to match the mean, or pass a plain array."
        )


def generator(rng: Seed) -> "np.random.Generator":
    try:
        return np.random.default_rng(rng)
    except (TypeError, ValueError) as error:
        raise ValueError(
            f"rng is {rng!r}; pass a non-negative integer or a numpy.random.Generator."
        ) from error


def read_only(array: Array) -> Array:
    array.flags.writeable = False
    return array
