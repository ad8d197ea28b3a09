"""Writing a table in the format that its path's ending names."""

from __future__ import annotations

import csv
import os
import re
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any, TextIO

import numpy as np

from lyrae.errors import InputError
from lyrae.files import replacing

if TYPE_CHECKING:
    from astropy.table import Table

Destination = str | os.PathLike[str] | None

_FORMATS = {".csv": "csv", ".ecsv": "ascii.ecsv", ".parquet": "parquet", ".fits": "fits"}
# A spreadsheet runs such a cell as a formula, unless it is a plain number; "#" would start a comment.
_NOT_TEXT = re.compile(r"(?![-+]?[\d.]+$)\s*[-=+@#]|[\t\r]")
_ROWS_AT_ONCE = 20_000


def check_output(path: Destination) -> None:
    """Refuse a path that `write_table` could not write, before any long work. None is standard output."""
    if path is None:
        return
    if Path(path).suffix.lower() not in _FORMATS:
        raise InputError(f"cannot write {path}: use one of the endings {', '.join(_FORMATS)}")
    if Path(path).is_dir():
        raise InputError(f"cannot write {path}: it is a folder")
    if not Path(path).parent.is_dir():
        raise InputError(f"cannot write {path}: the folder {Path(path).parent} does not exist")
    if not os.access(Path(path).parent, os.W_OK):
        raise InputError(f"cannot write {path}: its folder is read-only")


def holds_arrays(path: Destination) -> bool:
    """Whether this destination's cells can hold arrays. CSV and standard output cannot."""
    return path is not None and Path(path).suffix.lower() != ".csv"


def write_table(table: Table, path: Destination = None) -> None:
    """Write .csv, .ecsv, .parquet or .fits, all or nothing. With no path, print CSV.

    For CSV a dict of columns will do, which saves importing astropy.
    """
    check_output(path)
    if path is None:
        write_csv(table, sys.stdout)
        return
    kind = _FORMATS[Path(path).suffix.lower()]
    with replacing(path) as scratch:
        if kind == "fits":
            _for_fits(table).write(scratch, format=kind)
        elif kind == "parquet":
            table.write(scratch, format=kind)
        else:
            with scratch.open("w", encoding="utf-8", newline="") as stream:
                if kind == "csv":
                    write_csv(table, stream)
                else:
                    table.write(stream, format=kind)


def write_csv(table: Table, stream: TextIO) -> None:
    """Write CSV in which NaN and masked cells are empty, and text cannot run as a formula."""
    names = list(table.keys())
    for name in names:
        if table[name].ndim > 1:
            raise InputError(f"CSV cannot hold the arrays in column {name!r}: use .ecsv, .parquet or .fits")
    writer = csv.writer(stream, lineterminator="\n")
    writer.writerow(map(_as_text, names))
    for start in range(0, len(table[names[0]]) if names else 0, _ROWS_AT_ONCE):
        columns = [_cells(table[name][start : start + _ROWS_AT_ONCE]) for name in names]
        writer.writerows(zip(*columns, strict=True))


def _cells(column: Any) -> list[Any]:
    values = np.ma.asarray(getattr(column, "value", column))
    if values.dtype.kind == "f":
        values = np.ma.masked_where(np.isnan(values.data), values)
        # As a Python float, a float32 0.1 would print 17 digits.
        return (values if values.itemsize == 8 else values.astype(str)).tolist()
    if values.dtype.kind in "iub":
        return values.tolist()
    cells = (cell.decode(errors="replace") if isinstance(cell, bytes) else cell for cell in values.tolist())
    return [None if cell is None else _as_text(str(cell)) for cell in cells]


def _as_text(cell: str) -> str:
    return "'" + cell if _NOT_TEXT.match(cell) else cell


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
