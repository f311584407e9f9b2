"""The way back: rows of a table, with new numbers, in the form in which the user gave them."""

from dataclasses import dataclass
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
import pandas as pd
from scipy import sparse

from advsnr._tables._table import Rows, Table
from advsnr._validation import Array, Mask


@dataclass(frozen=True, eq=False)
class Writer:
    """Puts new numbers in some columns of a table. The others keep their cells and their types."""

    table: Table
    columns: Mask  # all or none, if the table has one type
    keeps_float32: bool = False  # Otherwise every new number is a float64.

    @classmethod
    def unchanged(cls, table: Table) -> "Writer":
        return cls(table, np.zeros(table.values.shape[1], dtype=bool))

    def write(self, rows: Rows, values: Any) -> Any:
        """A copy of these rows, of the user's kind. An array with names becomes a DataFrame."""
        table = self.table
        if isinstance(table.source, nw.DataFrame):
            return self._frame(rows, values)
        cells = self._array(rows, values)
        if sparse.issparse(table.source):
            return sparse.csr_array(cells)
        return cells if table.names is None else pd.DataFrame(cells, columns=table.names)

    def write_plainly(self, values: Array) -> Any:
        """All rows as an array, unless they are from pandas or hold more than numbers."""
        table = self.table
        rows = np.arange(len(values))
        if not isinstance(table.source, nw.DataFrame):
            return self._array(rows, values) if table.text or self.keeps_float32 else values
        is_number = [kind.is_numeric() or kind == nw.Boolean for kind in table.kinds]
        if table.row_names is None and (self.columns | is_number).all() and not self.keeps_float32:
            return values
        return self._frame(rows, values)

    def rounded(self, starts: Array, values: Array) -> Array:
        """`values` as they will be written, rounded towards `starts` so that no move grows."""
        if not self.keeps_float32:
            return values
        single = values.astype(np.float32)
        has_grown = np.abs(single - starts) > np.abs(values - starts)
        np.nextafter(single, starts.astype(np.float32), out=single, where=has_grown)
        return np.where(self.table.is_float32, single, values)

    def _array(self, rows: Rows, values: Any) -> Any:
        if not self.columns.any():
            return self.table.source[rows]
        if self.table.has_one_type:
            return values.astype(np.float32 if self.keeps_float32 else np.float64)
        return np.where(self.columns, values.astype(object), self.table.source[rows])

    def _frame(self, rows: Rows, values: Array) -> Any:
        table = self.table
        single = self.columns & table.is_float32 & self.keeps_float32
        kept = np.flatnonzero(~self.columns)
        parts = [table.source[rows, kept.tolist()]] if len(kept) else []
        positions = [kept]
        for chosen, kind in [(self.columns & ~single, np.float64), (single, np.float32)]:
            if chosen.any():
                new = np.flatnonzero(chosen)
                parts.append(_float_frame(values[:, new].astype(kind), table.source, new))
                positions.append(new)
        frame = nw.concat([nw.maybe_reset_index(part) for part in parts], how="horizontal")
        if len(parts) > 1:
            frame = frame[:, np.argsort(np.concatenate(positions)).tolist()]
        if table.row_names is None:
            return frame.to_native()
        return frame.to_native().set_axis(table.header, axis=1).set_axis(table.row_names[rows])


def _float_frame(values: Any, source: nw.DataFrame[Any], columns: Rows) -> nw.DataFrame[Any]:
    all_names = source.columns
    names = [all_names[column] for column in columns]
    frame = nw.from_numpy(values, names, backend=source.implementation)
    if source.implementation.is_pandas():
        return frame
    # Outside pandas, a missing cell is a null and not a NaN.
    missing = [names[column] for column in np.flatnonzero(np.isnan(values).any(axis=0))]
    return frame.with_columns(nw.when(~nw.col(n).is_nan()).then(nw.col(n)) for n in missing)
