"""Any table as floats and names. Through narwhals, all kinds of data frame take one path."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse
from sklearn.utils import check_array

from advsnr._tables._names import listed, places
from advsnr._validation import LARGEST, Array, Mask, Names
from advsnr.balls import Ball, as_adversary, budget_names
from advsnr.balls._interface import Adversary

Rows = NDArray[np.intp]

_BATCH = 2**21  # numbers in a batch of dense rows: 16 MB
_SHORT_INTEGERS = (nw.Boolean, nw.Int8, nw.Int16, nw.UInt8, nw.UInt16)


@dataclass(frozen=True, eq=False)
class Table:
    """A user's X. `values` may share its memory, so nothing writes to it."""

    values: Any  # float64, dense or CSR, with NaN for a missing cell and in a column of text
    source: Any  # the narwhals frame, array or CSR matrix that `values` was read from
    names: Names = None
    row_names: Any = None  # pandas' index
    header: Any = None  # and its columns
    # The row and the content of the first cell that is no number, for each column that has one.
    text: dict[int, tuple[int, Any]] = field(default_factory=dict)

    @cached_property
    def kinds(self) -> list[Any]:
        """The type of each column of a data frame."""
        return list(self.source.schema.dtypes())

    @property
    def is_float64(self) -> bool:
        if isinstance(self.source, nw.DataFrame):
            return all(kind == nw.Float64 for kind in self.kinds)
        return bool(self.source.dtype == np.float64)

    @cached_property
    def is_float32(self) -> Mask:
        """The columns of float32, and the short integers that arithmetic with them converts."""
        if isinstance(self.source, nw.DataFrame):
            single = np.array([kind == nw.Float32 for kind in self.kinds])
            short = np.array([kind in _SHORT_INTEGERS for kind in self.kinds])
            return np.asarray(single | (short & single.any()))
        return np.full(self.values.shape[1], self.source.dtype == np.float32)

    @property
    def is_non_float_number(self) -> Mask:
        """Which columns of a data frame hold integers, booleans or decimals."""
        if not isinstance(self.source, nw.DataFrame):
            return np.zeros(self.values.shape[1], dtype=bool)
        is_number = [kind.is_numeric() or kind == nw.Boolean for kind in self.kinds]
        is_float = [kind.is_float() for kind in self.kinds]
        return np.asarray(np.array(is_number) & ~np.array(is_float))

    @property
    def has_one_type(self) -> bool:
        """Whether this is a matrix of numbers, in which no column can have a type of its own."""
        return not isinstance(self.source, nw.DataFrame) and self.source.dtype != object

    def with_default_names(self, names: Any) -> "Table":
        if self.names is not None or names is None:
            return self
        if len(names) != self.values.shape[1]:
            raise ValueError(
                f"X has {self.values.shape[1]} features but classifier was fitted to "
                f"{len(names)}; pass the same columns."
            )
        return replace(self, names=list(names))

    def cell(self, row: int, column: int) -> str:
        label = row if self.row_names is None else self.row_names[row]
        return f"row {label} of column {listed([self.names[column] if self.names else column])}"

    def dense(self, rows: Rows, columns: Rows | None = None) -> Array:
        points = self.values[rows] if columns is None else self.values[rows][:, columns]
        return np.asarray(points.toarray() if sparse.issparse(points) else points)

    def with_cells(self, rows: Rows, columns: Rows, cells: Array) -> Any:
        """The values of these rows, with other cells in these columns. Sparse rows stay sparse."""
        is_sparse = sparse.issparse(self.values)
        points = self.values[rows].tolil() if is_sparse else self.values[rows]
        points[:, columns] = cells
        return points.tocsr() if is_sparse else points

    def spread_rows(self, count: int) -> Rows:
        """This many rows, evenly spaced. They repeat if the table has fewer."""
        return np.asarray(np.arange(count) * self.values.shape[0] // count)

    def batches(self, rows: Rows) -> Iterator[tuple[Rows, Array]]:
        """Dense copies of these rows, a few at a time."""
        size = max(1, _BATCH // self.values.shape[1])
        for start in range(0, len(rows), size):
            yield rows[start : start + size], self.dense(rows[start : start + size])

    def find(self, test: Callable[[Array], Mask]) -> tuple[Rows, ...]:
        """The rows and the columns of the stored cells that pass this test."""
        if sparse.issparse(self.values):
            cells = self.values.tocoo()
            return tuple(index[test(cells.data)] for index in cells.coords)
        return np.nonzero(test(self.values))

    def check_no_text(self, among: Mask | None = None, remedy: str = "drop or encode") -> None:
        for column, (row, content) in self.text.items():
            if among is None or among[column]:
                raise ValueError(
                    f"X has {content!r}, which is not a number, in {self.cell(row, column)}; "
                    f"correct it, or {remedy} that column. If the table came from "
                    "pandas.read_csv, check sep, decimal, thousands and na_values."
                )

    def check_finite(self, may_be_missing: bool = False) -> None:
        rows, columns = self.find(np.isinf if may_be_missing else lambda x: ~np.isfinite(x))
        if len(rows):
            raise ValueError(
                f"X contains NaN or infinity, first in {self.cell(rows[0], columns[0])}; drop "
                "those rows or columns, or fill them in, for example with "
                "sklearn.impute.SimpleImputer."
            )

    def adversary(self, ball: Ball) -> Adversary:
        """The checked adversary of this table, with named budgets in the order of its columns."""
        own_names = budget_names(ball)
        order = None if own_names is None else places(own_names, self.names, "eps")
        if sparse.issparse(self.values):
            spread = abs(self.values).max(axis=0).toarray().ravel()
        else:
            spread = np.fmax.reduce(self.values) / 2 - np.fmin.reduce(self.values) / 2
        variances = np.where(spread > 0, spread, 1).clip(1 / LARGEST, LARGEST) ** 2
        return as_adversary(ball, variances, self.names, order if self.names else None)


def read_numbers(X: Any, *, accept_sparse: bool = False) -> Table:
    """A table that must hold a finite number in every cell."""
    if sparse.issparse(X) and not accept_sparse:
        raise ValueError("X is sparse, but a covariance is dense; pass X.toarray().")
    table = read_table(X)
    table.check_no_text()
    table.check_finite()
    return table


def read_table(X: Any) -> Table:
    """An array, a sparse matrix or a data frame, whatever its cells hold."""
    if isinstance(X, pd.DataFrame):
        # Only pandas lets names repeat or be other than strings, which narwhals refuses.
        numbered = X.set_axis(np.arange(X.shape[1]).astype(str), axis=1).reset_index(drop=True)
        table = _read_frame(nw.from_native(numbered))
        return replace(table, names=X.columns.tolist(), row_names=X.index, header=X.columns)
    if isinstance(nw.from_native(X, pass_through=True), nw.LazyFrame):
        raise ValueError("X is a lazy frame, whose rows are not yet read; pass X.collect().")
    if nw.dependencies.is_into_dataframe(X):
        return _read_frame(nw.from_native(X, eager_only=True))
    if np.ma.isMaskedArray(X):
        X = np.ma.filled(X.astype(np.float64), np.nan)
    if isinstance(X, list | tuple) and np.asarray(X).dtype.kind == "U":
        X = np.array(X, dtype=object)  # or the numbers beside the text would become text too
    cells = check_array(X, accept_sparse="csr", dtype=None, ensure_all_finite=False, input_name="X")
    if sparse.issparse(cells):
        matrix = sparse.csr_array(cells, dtype=np.float64, copy=True)
        matrix.sum_duplicates()
        return Table(matrix, sparse.csr_array(cells))
    if cells.dtype.kind not in "OSU":
        return Table(cells.astype(np.float64, copy=False), cells)
    cells = np.where(pd.isna(cells), np.nan, cells.astype(object))
    with suppress(ValueError):  # Text is read column by column, which is slower.
        values = cells.astype(np.float64)
        if np.isfinite(values).all():
            return Table(values, cells)
    return replace(read_table(pd.DataFrame(cells)), names=None, source=cells)


def _read_frame(frame: nw.DataFrame[Any]) -> Table:
    if 0 in frame.shape:
        lacking = "rows" if frame.columns else "columns"
        raise ValueError(f"X has no {lacking}; pass at least one point, with at least one feature.")
    plain = np.array([kind.is_float() or kind.is_integer() for kind in frame.schema.dtypes()])
    if plain.all():
        return Table(np.asarray(frame.to_numpy(), dtype=np.float64), frame, frame.columns)
    values = np.empty(frame.shape)
    text = {}
    if plain.any():
        values[:, plain] = frame[:, np.flatnonzero(plain).tolist()].to_numpy()
    for column in np.flatnonzero(~plain).tolist():
        cells = pd.Series(frame[:, column].to_list(), dtype=object)
        numbers = np.asarray(pd.to_numeric(cells, errors="coerce"), dtype=np.complex128)
        # "Inf" and "12e4567" are text, though they can be parsed.
        is_number = (numbers.imag == 0) & (np.isfinite(numbers) | cells.isin([np.inf, -np.inf]))
        others = np.flatnonzero(~is_number & cells.notna())
        values[:, column] = np.nan if len(others) else numbers.real
        if len(others):
            text[column] = int(others[0]), cells[others[0]]
    return Table(values, frame, frame.columns, text=text)
