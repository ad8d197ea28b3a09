"""Tables in and out. Light curves and tables of stellar parameters are read by the same rules."""

from lyrae.tables.columns import find_column, numeric_column, text_column
from lyrae.tables.reading import read_table
from lyrae.tables.writing import holds_arrays, write_chunks, write_table

__all__ = [
    "find_column",
    "holds_arrays",
    "numeric_column",
    "read_table",
    "text_column",
    "write_chunks",
    "write_table",
]
