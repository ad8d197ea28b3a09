"""Reading any supported file or object as an astropy Table. A file's content decides its format."""

from __future__ import annotations

import gzip
import io
import os
import re
import unicodedata
import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from lyrae.errors import InputError

if TYPE_CHECKING:
    import pandas as pd
    from astropy.table import Table

MAX_BYTES = 2**31
MAX_ROWS = 50_000_000
_PRIMARY_CARDS = ("TELESCOP", "MISSION", "OBJECT", "RA_OBJ", "DEC_OBJ", "KEPMAG", "TESSMAG")


def read_table(source: Any) -> Table:
    """Read a table from a path, an astropy Table, a DataFrame, a dict of columns or a structured array.

    Files may be delimited text (also as spreadsheets save it), ECSV, IPAC, MRT, VOTable, FITS or
    Parquet, gzipped or not. Column names keep their case; text with no header gets `col1`, `col2`, ...
    The caller's object is left unchanged, though the result may share its arrays.
    """
    from astropy.table import Table

    if isinstance(source, str | os.PathLike):
        return _read_file(Path(source))
    if isinstance(source, Table):
        return Table(source, copy=False)
    if hasattr(source, "iloc") and hasattr(source, "columns"):
        labelled = source.index.name is not None or source.index.nlevels > 1 or source.index.dtype.kind == "M"
        return from_frame(source.reset_index() if labelled and source.index.name not in source else source)
    if isinstance(source, Mapping) or getattr(getattr(source, "dtype", None), "names", None):
        try:
            return Table(_with_scalars_repeated(source) if isinstance(source, Mapping) else source)
        except (ValueError, TypeError) as error:
            raise InputError(f"these columns do not make a table: {error}") from None
    raise InputError(
        f"expected a path, a table, a DataFrame or a dict of columns, not {type(source).__name__}"
    )


def _with_scalars_repeated(columns: Mapping[str, Any]) -> dict[str, Any]:
    rows = max((len(values) for values in columns.values() if not np.isscalar(values)), default=1)
    return {name: [values] * rows if np.isscalar(values) else values for name, values in columns.items()}


def _read_file(path: Path) -> Table:
    if not path.is_file():
        raise InputError(f"{path}: {'not a file' if path.exists() else 'no such file'}")
    try:
        return _parse(_contents(path))
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    except Exception as error:
        # Each parser has its own family of errors for a damaged file.
        raise InputError(f"{path}: cannot be read: {str(error).strip()[:300]}") from error


def _contents(path: Path) -> bytes:
    if path.stat().st_size <= MAX_BYTES:
        if path.suffix.lower() != ".gz":
            return path.read_bytes()
        with gzip.open(path) as stream:
            if len(data := stream.read(MAX_BYTES + 1)) <= MAX_BYTES:
                return data
    raise InputError(f"larger than the limit of {MAX_BYTES / 2**30:g} GiB: split it by star")


def _parse(data: bytes) -> Table:
    head = data[:4096].removeprefix(b"\xef\xbb\xbf").lstrip()
    if head.startswith(b"PAR1"):
        return _read_parquet(data)
    if head.startswith(b"SIMPLE  ="):
        return _read_fits(data)
    if head.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        raise InputError("this is a spreadsheet or a zip archive: save the table as CSV, or unpack it")
    if b"<VOTABLE" in head:
        if re.search(rb"<(\w+:)?STREAM[^>]*href|<!ENTITY", data):
            raise InputError("this VOTable points to data held elsewhere: save it with its data inside")
        return _read_with_astropy(io.BytesIO(data), "votable", table_id=0, use_names_over_ids=True)
    if head.lower().startswith((b"<!doctype html", b"<html")):
        raise InputError("this is a web page, not a table: download the data again")
    for mark, kind in (
        (rb"# %ECSV", "ecsv"),
        (rb"(?s)(\\.*\n)?\|\s*\w", "ipac"),
        (rb"(?s).*Byte-by-byte", "cds"),
    ):
        if re.match(mark, head):
            return _read_with_astropy(data.decode("utf-8-sig", "replace").splitlines(), f"ascii.{kind}")
    from lyrae.tables.text import read_text

    frame, units, meta = read_text(data)
    table = from_frame(frame)
    table.meta.update(meta)
    for name, unit in units.items():
        table[name].unit = unit
    return table


def _read_with_astropy(source: Any, kind: str, **options: Any) -> Table:
    from astropy.table import Table
    from astropy.utils.exceptions import AstropyWarning

    with warnings.catch_warnings():
        # Archives write units and keywords that the standards do not know.
        warnings.simplefilter("ignore", AstropyWarning)
        return Table.read(source, format=kind, **options)


def _read_fits(data: bytes) -> Table:
    from astropy.io import fits

    with fits.open(io.BytesIO(data), character_as_bytes=False) as parts:
        tables = [part for part in parts if isinstance(part, fits.BinTableHDU | fits.TableHDU)]
        if not tables:
            raise InputError("this FITS file holds no table")
        _check_rows(tables[0].header["NAXIS2"])
        table = _read_with_astropy(tables[0], "fits")
        for key in _PRIMARY_CARDS:
            if parts[0].header.get(key) is not None:
                table.meta.setdefault(key, parts[0].header[key])
    return table


def _read_parquet(data: bytes) -> Table:
    import pandas as pd
    import pyarrow as pa
    from pyarrow import parquet

    file = parquet.ParquetFile(pa.BufferReader(data))
    _check_rows(file.metadata.num_rows)
    if b"table_meta_yaml" in (file.schema_arrow.metadata or {}):
        return _read_with_astropy(io.BytesIO(data), "parquet")
    # Nullable integers, since one blank would otherwise turn 19-digit ids into floats.
    exact = {pa.int64(): pd.Int64Dtype(), pa.uint64(): pd.UInt64Dtype()}
    return from_frame(file.read().flatten().to_pandas(types_mapper=exact.get, ignore_metadata=True))


def _check_rows(rows: int) -> None:
    if rows > MAX_ROWS:
        raise InputError(f"{rows:,} rows are more than the limit of {MAX_ROWS:,}: split the table by star")


def from_frame(frame: pd.DataFrame) -> Table:
    """A DataFrame as a Table of numbers, times, stripped text and, for nested cells, objects."""
    from astropy.table import Table

    _check_rows(len(frame))
    names = [str(name).strip() for name in frame.columns]
    if len(set(names)) < len(names):
        raise InputError(f"two columns are named {max(names, key=names.count)!r}: rename one")
    return Table([_from_series(series) for _, series in frame.items()], names=names, copy=False)


def _from_series(series: pd.Series) -> Any:
    kind = series.dtype.kind
    if kind == "f":
        return series.to_numpy(f"f{series.dtype.itemsize}", na_value=np.nan, copy=True)
    blank = series.isna().to_numpy()
    if kind in "iub":
        values = series.to_numpy(getattr(series.dtype, "numpy_dtype", series.dtype), na_value=0, copy=True)
        return np.ma.array(values, mask=blank) if blank.any() else values
    if kind == "M":
        from astropy.time import Time

        dates = series.to_numpy("datetime64[ns]", na_value=np.datetime64("2000"))
        return Time(np.ma.array(dates, mask=blank))
    if not blank.all() and hasattr(cell := series.iloc[blank.argmin()], "__len__") and not np.isscalar(cell):
        return series.to_numpy(object)
    codes, distinct = series.factorize()
    # A blank has code -1, and so takes the last entry.
    words = [*map(_clean_text, distinct.tolist()), ""]
    if 4 * max(map(len, words)) * len(codes) > 4 * MAX_BYTES:
        raise InputError(f"column {series.name!r} holds a very long cell: look for an unclosed quote")
    return np.array(words)[codes]


def _clean_text(cell: Any) -> str:
    text = cell.decode(errors="replace") if isinstance(cell, bytes) else str(cell)
    text = unicodedata.normalize("NFC", text).strip()
    # Take off the apostrophe that keeps spreadsheets from running a cell.
    return text[1:] if text.startswith(("'=", "'+", "'-", "'@", "'#")) else text
