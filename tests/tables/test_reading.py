import datetime
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import sparse

from advsnr import LpBall
from advsnr._tables import by_name, read_labels, read_numbers, read_table

every_library = pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame, pa.table])


@every_library
def test_every_kind_of_number_becomes_a_float(frame):
    columns = {"a": [1, 2], "b": [0.5, 1.5], "c": [True, False], "d": ["3", "4e1"]}
    table = read_numbers(frame(columns | {"e": [Decimal("0.25"), Decimal("0.75")]}))
    np.testing.assert_array_equal(table.values, [[1, 0.5, 1, 3, 0.25], [2, 1.5, 0, 40, 0.75]])
    assert table.values.dtype == np.float64
    assert table.names == list("abcde")


@every_library
@pytest.mark.parametrize(
    ("cells", "message"),
    [
        ([1, None], "NaN or infinity, first in row 1 of column 'b'"),
        ([True, None], "NaN or infinity, first in row 1 of column 'b'"),
        (["1", None], "NaN or infinity, first in row 1 of column 'b'"),
        ([1.0, np.inf], "NaN or infinity, first in row 1 of column 'b'"),
        (["1", "?"], r"'\?', which is not a number, in row 1 of column 'b'"),
        ([datetime.date(2020, 1, 1)] * 2, "not a number, in row 0 of column 'b'"),
    ],
)
def test_a_bad_cell_is_named(frame, cells, message):
    with pytest.raises(ValueError, match=message):
        read_numbers(frame({"a": [1.0, 2.0], "b": cells}))


@pytest.mark.parametrize(
    ("X", "message"),
    [
        (pd.DataFrame({"a": [1, None]}, [7, 9]).convert_dtypes(), "row 9 of column 'a'"),
        (pd.DataFrame({"a": [True, None]}).convert_dtypes(), "NaN.*row 1 of column 'a'"),
        (pd.DataFrame({"a": [1, 2j]}), "2j, which is not a number"),
        (pd.DataFrame({"a": pd.to_datetime(["2020-01-01"])}), "not a number"),
        (pd.DataFrame(index=[0]), "no columns"),
        (pl.LazyFrame({"a": [1.0]}), r"lazy.*X\.collect\(\)"),
        (pd.DataFrame({"a": []}), "no rows"),
        (np.array([[1, 2], [pd.NA, 4]]), "NaN or infinity, first in row 1 of column 0"),
        (np.array([[1, 2], [3, np.inf]], object), "NaN or infinity, first in row 1 of column 1"),
        ([["1", "2"], ["3", "Inf"]], "'Inf', which is not a number, in row 1 of column 1"),
        ([[1, 2], [3, "x"]], "'x', which is not a number, in row 1 of column 1"),
        (np.ma.masked_equal([[1, 2], [3, 4]], 3), "row 1 of column 0"),
        (sparse.eye_array(2), "sparse.*toarray"),
    ],
)
def test_other_bad_tables(X, message):
    with pytest.raises(ValueError, match=message):
        read_numbers(X)


def test_a_bad_cell_of_a_sparse_matrix_is_named():
    table = read_table(sparse.coo_matrix([[0, 1, 0], [0, 0, np.nan]]))
    table.check_finite(may_be_missing=True)
    with pytest.raises(ValueError, match="row 1 of column 2"):
        table.check_finite()


def test_pandas_may_repeat_a_name():
    table = read_numbers(pd.DataFrame([[1, 2]], columns=["a", "a"]))
    np.testing.assert_array_equal(table.adversary(LpBall([3, 4])).eps, [3, 4])
    with pytest.raises(ValueError, match="'a' occurs twice"):
        table.adversary(LpBall({"a": 1}))


@every_library
@pytest.mark.parametrize(
    "named", [dict, pd.Series, lambda row: pl.DataFrame([row]), lambda r: pa.Table.from_pylist([r])]
)
def test_values_are_matched_by_name(frame, named):
    table = read_numbers(frame({"a": [1], "b": [2]}))
    budgets = named({"c": 9, "b": 4, "a": 3})
    np.testing.assert_array_equal(table.adversary(LpBall(budgets)).eps, [3, 4])
    np.testing.assert_array_equal(by_name(budgets, table.names, "clip"), [3, 4])
    with pytest.raises(ValueError, match="clip has no value for 'z', only for 'c', 'b', 'a'"):
        by_name(budgets, ["a", "z"], "clip")
    with pytest.raises(ValueError, match="no column names"):
        by_name(budgets, None, "clip")


@pytest.mark.parametrize("column", [list, pd.Series, pl.Series, pa.array])
def test_labels(column):
    assert read_labels(column(["ill", "None"]), 2).tolist() == ["ill", "None"]
    with pytest.raises(ValueError, match=r"missing label, first in row 1.*keep_default_na"):
        read_labels(column(["ill", None]), 2)
    with pytest.raises(ValueError, match="X has 3 rows"):
        read_labels(column([0, 1]), 3)


def test_nan_among_strings_is_a_missing_label():
    with pytest.raises(ValueError, match="missing label"):
        read_labels(["ill", np.nan], 2)
