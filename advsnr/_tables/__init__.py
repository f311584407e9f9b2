"""A user's table becomes floats and names here, once, and can be written back in its own form."""

from advsnr._tables._labels import read_labels
from advsnr._tables._names import by_name, listed
from advsnr._tables._table import Rows, Table, read_numbers, read_table
from advsnr._tables._writing import Writer

__all__ = [
    "Rows",
    "Table",
    "Writer",
    "by_name",
    "listed",
    "read_labels",
    "read_numbers",
    "read_table",
]
