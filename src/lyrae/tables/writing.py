"""Writing a table in the format that its path's ending names."""

from __future__ import annotations

import re
import sys
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any, TextIO

import numpy as np

from lyrae.errors import InputError
from lyrae.files import FilePath, check_writable, replacing

if TYPE_CHECKING:
    from astropy.table import Table

ENDINGS = (".csv", ".ecsv", ".parquet", ".fits")
# A spreadsheet runs such a cell as a formula, unless it is a plain number; "#" would start a comment.
_NOT_TEXT = re.compile(r"(?![-+]?[\d.]+$)\s*[-=+@#]|[\t\r]")
_NEEDS_QUOTES = re.compile(r'[,"\r\n]')
_CSV_ROWS, _PARQUET_VALUES = 20_000, 5_000_000  # at a time


def holds_arrays(path: FilePath | None) -> bool:
    """Whether this destination's cells can hold arrays. CSV and standard output cannot."""
    return path is not None and Path(path).suffix.lower() != ".csv"


def write_table(table: Table, path: FilePath | None = None) -> None:
    """Write .csv, .ecsv, .parquet or .fits, all or nothing. With no path, print CSV."""
    write_chunks([table], path)


def write_chunks(chunks: Iterable[Table], path: FilePath | None) -> None:
    """Write several tables as one. CSV and Parquet hold only one of them at a time.

    Their columns must have the same types, and that includes the width of text.
    """
    if path is None:
        write_csv(chunks, sys.stdout)
        return
    check_writable(path, ENDINGS)
    ending = Path(path).suffix.lower()
    with replacing(path) as scratch:
        if ending == ".parquet":
            _write_parquet(chunks, scratch)
        elif ending == ".fits":
            _for_fits(_stacked(chunks)).write(scratch, format="fits")
        else:
            with scratch.open("w", encoding="utf-8", newline="") as stream:
                if ending == ".csv":
                    write_csv(chunks, stream)
                else:
                    _stacked(chunks).write(stream, format="ascii.ecsv")


def _stacked(chunks: Iterable[Table]) -> Table:
    from astropy.table import vstack

    return vstack(list(chunks))


def _blocks(table: Table, rows: int) -> Iterator[Table]:
    return (table[start : start + rows] for start in range(0, max(len(table), 1), rows))


def write_csv(chunks: Iterable[Table], stream: TextIO) -> None:
    """Write CSV in which NaN and masked cells are empty, and text cannot run as a formula."""
    from pyarrow import compute

    for number, block in enumerate(block for table in chunks for block in _blocks(table, _CSV_ROWS)):
        cells = [_cells(name, column) for name, column in block.columns.items()]
        # Arrow's own CSV writer would put quotes round every word.
        lines = compute.binary_join_element_wise(*cells, ",", null_handling="replace").to_pylist()
        header = [] if number else [",".join(map(_as_text, block.colnames))]
        stream.write("\n".join([*header, *lines, ""]))


def _cells(name: str, column: Any) -> Any:
    import pyarrow as pa
    from pyarrow import compute

    if column.ndim > 1:
        raise InputError(f"CSV cannot hold the arrays in column {name!r}: use .ecsv, .parquet or .fits")
    values = np.ma.asarray(getattr(column, "value", column))
    if values.dtype.kind in "fiu":
        return _to_arrow(values.data, np.ma.getmaskarray(values) | np.isnan(values.data)).cast("string")
    if values.dtype.kind != "U":
        cells = [
            cell.decode(errors="replace") if isinstance(cell, bytes) else cell for cell in values.tolist()
        ]
        values = np.ma.array(["" if cell is None else str(cell) for cell in cells], str)
    text = pa.array(values.filled(""), "string")
    special = compute.match_substring_regex(text, f"^[^A-Za-z0-9]|{_NEEDS_QUOTES.pattern}")
    mended = pa.array(map(_as_text, text.filter(special).to_pylist()), "string")
    return compute.replace_with_mask(text, special, mended)


def _as_text(cell: str) -> str:
    cell = "'" + cell if _NOT_TEXT.match(cell) else cell
    return '"' + cell.replace('"', '""') + '"' if _NEEDS_QUOTES.search(cell) else cell


def _to_arrow(values: np.ndarray, blank: np.ndarray | None = None) -> Any:
    import pyarrow as pa

    # Columns from FITS files are big-endian.
    flat = pa.array(values.astype(values.dtype.newbyteorder("="), copy=False).ravel(), mask=blank)
    return flat if values.ndim == 1 else pa.FixedSizeListArray.from_arrays(flat, np.prod(values.shape[1:]))


def _write_parquet(chunks: Iterable[Table], path: Path) -> None:
    """Parquet as astropy reads it. Its own writer takes one table, and handles array cells one by one."""
    import pyarrow as pa
    from astropy.table import meta, represent_mixins_as_columns
    from astropy.utils.data_info import serialize_context_as
    from pyarrow import parquet

    def to_arrow(block: Table) -> pa.Table:
        return pa.table({name: _to_arrow(np.asarray(column)) for name, column in block.columns.items()})

    with serialize_context_as("parquet"):
        tables = map(represent_mixins_as_columns, chunks)
        first = next(tables)
        sizes = {name: int(np.prod(column.shape[1:])) for name, column in first.columns.items()}
        rows = max(_PARQUET_VALUES // sum(sizes.values()), 1)
        # Curves never repeat a value, so a dictionary of them only costs time.
        repeating = [*(name for name, size in sizes.items() if size == 1), "phase.list.element"]
        described = {"table_meta_yaml": "\n".join(meta.get_yaml_from_table(first))}
        for name, column in first.columns.items():
            if column.dtype.kind in "US":
                described[f"table::len::{name}"] = str(
                    column.itemsize // np.dtype((column.dtype.type, 1)).itemsize
                )
        schema = to_arrow(first[:rows]).schema.with_metadata(described)
        with parquet.ParquetWriter(
            path, schema, use_dictionary=repeating, write_statistics=repeating
        ) as writer:
            for table in chain([first], tables):
                for block in _blocks(table, rows):
                    writer.write_table(to_arrow(block))


def _for_fits(table: Table) -> Table:
    """FITS holds ASCII only, so other characters become backslash escapes."""
    table = table.copy(copy_data=False)
    for name in table.colnames:
        if getattr(table[name], "dtype", np.dtype(float)).kind == "U":
            table[name] = np.strings.encode(np.ma.filled(table[name], ""), "ascii", "backslashreplace")
        if not name.isascii():
            table.rename_column(name, name.encode("ascii", "backslashreplace").decode())
    # Lower-case and long keys are legal as HIERARCH cards, which keep their spelling.
    table.meta = {
        key if key == "comments" or len(key) <= 8 else f"HIERARCH {key}": value
        for key, value in table.meta.items()
    }
    return table
