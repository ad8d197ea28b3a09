"""Delimited text as surveys, spreadsheets and people write it. We find the layout; pandas parses."""

import csv
import io
import re
from collections import Counter
from dataclasses import dataclass
from itertools import islice
from typing import Any

import pandas as pd
from astropy import units

from lyrae.errors import InputError
from lyrae.tables.columns import BLANKS, SPREADSHEET_ERRORS

MAX_COLUMNS = 5000
_SAMPLE_ROWS = 40
_SPACE = " "

_NUMBER = re.compile(r"[<>]?[-+]?(\d[\d.,:]*|[.,]\d+)([eE][-+]?\d+)?")
_POINT_DECIMAL = re.compile(r"[-+]?\d*\.\d+([eE][-+]?\d+)?")
# 6,600 could be either, so it is no evidence of a decimal comma.
_COMMA_DECIMAL = re.compile(r"[-+]?(?![1-9]\d{0,2},\d{3}$)\d+,\d+([eE][-+]?\d+)?")
_LABEL_NAME = re.compile(r"(?i)(.*[ _]|master|object|o|dia(object|source))?(id|name|star|object|source)")
_LABEL_CELL = re.compile(r"\d{16,}")
_UNIT_CELL = re.compile(r"[(\[].*[)\]]|d|days?|h|hours?|s|mags?|deg|mas|K|dex|[mun]?Jy|km/s|[ML](sun|_sun)")
_COMMENT = rf"[ \t]*(?!{'|'.join(map(re.escape, SPREADSHEET_ERRORS))})(#|```|sep=.$)"
_COMMENT_LINE = re.compile(f"(?m)^{_COMMENT}.*".encode())


@dataclass
class _Layout:
    separator: str
    decimal: str
    names: list[str]
    header: str  # "row", "comment" or "none"
    skip: int  # lines before the data
    widest: int
    labels: list[int]  # columns that stay text, though they may look like numbers
    units: dict[str, Any]


def read_text(data: bytes) -> tuple[pd.DataFrame, dict[str, Any], dict[str, Any]]:
    """The rows, the units of those columns that state one, and `comments` and `header` for the metadata."""
    data = data.removeprefix(b"\xef\xbb\xbf")
    if b"\r" in data:
        data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    if not data.isascii():
        data = data.replace("\N{MINUS SIGN}".encode(), b"-").replace("\N{NO-BREAK SPACE}".encode(), b" ")
    if b"\0" in data:
        raise InputError("this is not a table in UTF-8 text (it holds NUL bytes): save it as CSV UTF-8")
    comments, lines = _sample(data)
    layout = _find_layout(comments, lines)
    frames = [_parse(block, names, skip, layout) for block, names, skip in _blocks(data, layout)]
    frame = frames[0] if len(frames) == 1 else pd.concat(frames, ignore_index=True)
    return frame, layout.units, {"comments": [text for _, text in comments], "header": layout.header}


def _sample(data: bytes) -> tuple[list[tuple[int, str]], list[tuple[int, str]]]:
    """The first comments and the first other lines that hold anything, with their line numbers."""
    comments, lines = [], []
    for number, raw in enumerate(islice(io.BytesIO(data), 100_000)):
        if len(raw) > 100 * MAX_COLUMNS:
            raise InputError(
                f"line {number + 1} is longer than the limit of {100 * MAX_COLUMNS:,} characters"
            )
        line = raw.decode(errors="replace").rstrip("\n")
        if _COMMENT_LINE.match(raw):
            comments.append((number, line.strip().lstrip("#").strip()))
        elif line.strip(' \t,;|"'):
            lines.append((number, line))
            if len(lines) == _SAMPLE_ROWS:
                break
    if not lines:
        raise InputError("the file holds no data")
    return comments, lines


def _split(line: str, separator: str) -> list[str]:
    if separator == _SPACE:
        line = line.partition("#")[0].replace("\t", _SPACE).strip()
    if '"' in line:
        return [cell.strip() for cell in next(csv.reader([line], delimiter=separator, skipinitialspace=True))]
    return line.split() if separator == _SPACE else [cell.strip() for cell in line.split(separator)]


def _find_separator(lines: list[str]) -> str:
    """The first mark that splits most lines, unless it is only punctuation in a column of remarks."""
    body = lines[len(lines) // 2 :]
    splitting = [
        mark
        for mark in ";\t|!,"
        if 2 * sum(mark in line and len(_split(line, mark)) > 1 for line in body) > len(body)
    ]
    if splitting == [","] and sum(bool(_COMMA_DECIMAL.fullmatch(word)) for word in body[-1].split()) > 1:
        return _SPACE
    for mark in [*splitting, _SPACE]:
        if any(
            _NUMBER.fullmatch(cell) for line in body for cell in _split(line, mark) if cell.count(",") < 2
        ):
            return mark
    return splitting[0] if splitting else _SPACE


def _find_layout(comments: list[tuple[int, str]], lines: list[tuple[int, str]]) -> _Layout:
    separator = _find_separator([line for _, line in lines])
    rows = [_split(line, separator) for _, line in lines]
    width = Counter(map(len, rows[len(rows) // 2 :])).most_common(1)[0][0]
    if max(map(len, rows)) > MAX_COLUMNS:
        raise InputError(f"there are more columns than the limit of {MAX_COLUMNS:,}")

    counts = [sum(map(bool, map(_NUMBER.fullmatch, row))) for row in rows]
    usual = max(1, sorted(counts[len(counts) // 2 :])[len(counts) // 4])
    first = next((i for i, count in enumerate(counts) if 2 * count > usual), len(rows))
    # The header is the fullest row above the numbers. Titles and export details fill fewer cells.
    fullness = {
        i: len({cell for cell in row if cell not in BLANKS and not _NUMBER.fullmatch(cell)}) - counts[i]
        for i, row in enumerate(rows[: first if first < len(rows) else 1])
        if (separator != _SPACE or len(row) == width) and not (i and _is_units(row))
    }
    top = max(reversed(fullness), key=fullness.__getitem__, default=None)
    unit_row: list[str] = []
    if top is not None and fullness[top] >= min(2, width):
        header, names, first = "row", rows[top], top + 1
        if first < len(rows) and _is_units(rows[first]):
            unit_row, first = rows[first], first + 1
    else:
        first = first if first < len(rows) else 0
        above = [text for number, text in comments if number < lines[first][0]]
        names = _commented_names(above, separator, rows[first])
        header = "comment" if names else "none"
        names = names or [""] * max(width, len(rows[first]))
        # Only words can be a title: a first row with gaps is still data.
        while first and _NUMBER.fullmatch(rows[first - 1][0]):
            first -= 1

    body = rows[first:]
    cells = [cell for row in body for cell in row]
    commas = any("," in cell and _COMMA_DECIMAL.fullmatch(cell) for cell in cells)
    return _Layout(
        separator=separator,
        decimal="," if commas and not any(map(_POINT_DECIMAL.fullmatch, cells)) else ".",
        names=names,
        header=header,
        skip=lines[first][0] if body else lines[-1][0] + 1,
        widest=max(map(len, [names, *body])),
        labels=[
            i
            for i, name in enumerate(names)
            if _LABEL_NAME.fullmatch(name)
            or any(_LABEL_CELL.fullmatch(row[i]) for row in body[:3] if row[i:])
        ],
        units={
            name: units.Unit(re.sub(r"^(day|hour|mag)s$", r"\1", cell.strip("()[]")), parse_strict="silent")
            for name, cell in zip(names, unit_row, strict=False)
            if name and cell not in BLANKS
        },
    )


def _is_units(row: list[str]) -> bool:
    filled = [cell for cell in row if cell not in BLANKS]
    return 2 * sum(bool(_UNIT_CELL.fullmatch(cell)) for cell in filled) > len(filled) and not any(
        map(_NUMBER.fullmatch, filled)
    )


def _commented_names(comments: list[str], separator: str, row: list[str]) -> list[str]:
    """The last comment that has one word for each value of the first row, if there is one."""
    widths = {len(row), len(row) - (row[-1] == "")}
    for comment in reversed(comments[-3:]):
        for names in (_split(comment, separator), comment.split()):
            if len(names) in widths and not _is_units(names) and not any(map(_NUMBER.fullmatch, names)):
                return names
    return []


def _blocks(data: bytes, layout: _Layout) -> list[tuple[bytes, list[str], int]]:
    """Cut the file wherever a commented header comes again in another order, as in ASAS-3."""
    blocks, start, names, skip = [], 0, layout.names, layout.skip
    if layout.header == "comment":
        for comment in _COMMENT_LINE.finditer(data):
            words = _split(comment[0].decode(errors="replace").strip().lstrip("#"), layout.separator)
            if (
                words != names
                and sorted(words) == sorted(names)
                and data.count(b"\n", 0, comment.start()) > skip
            ):
                blocks.append((data[start : comment.start()], names, skip))
                start, names, skip = comment.start(), words, 0
    return [*blocks, (data[start:], names, skip)]


def _parse(data: bytes, names: list[str], skip: int, layout: _Layout) -> pd.DataFrame:
    spaced = layout.separator == _SPACE
    # Lines are emptied and not removed, so that messages give the file's own line numbers.
    data = b"\n" * skip + memoryview(data)[sum(map(len, islice(io.BytesIO(data), skip))) :]
    if b"#" in data or b"```" in data:
        data = _COMMENT_LINE.sub(b"", data)
    try:
        frame = pd.read_csv(
            io.BytesIO(data),
            sep=r"\s+" if spaced else layout.separator,
            comment="#" if spaced else None,
            decimal=layout.decimal,
            names=range(layout.widest),
            dtype=dict.fromkeys(layout.labels, str) or None,
            na_values=BLANKS,
            keep_default_na=False,
            skipinitialspace=True,
            low_memory=False,
            encoding_errors="replace",
        )
    except pd.errors.ParserError as error:
        raise InputError(str(error).rpartition("error: ")[2].strip()) from None
    if layout.decimal == ",":
        # One stray word leaves a whole column as text. Its other cells are still numbers.
        for column in frame.select_dtypes(["object", "string"]).columns.difference(layout.labels):
            frame[column] = frame[column].replace(
                r"^([-+]?\d+),(\d+([eE][-+]?\d+)?)\s*$", r"\1.\2", regex=True
            )
    blank = frame.isna().to_numpy()
    if not blank[:, len(names) :].all():
        row = blank[:, len(names) :].all(axis=1).argmin() + 1
        raise InputError(
            f"data row {row} has more values than the table's {len(names)} columns: "
            "look for a separator inside a name or a number"
        )
    if spaced and blank[:, len(names) - 1].any():
        _refuse_short_lines(data, len(names))
    if not blank.any() and layout.widest == len(names):
        frame.columns = [name or f"col{i + 1}" for i, name in enumerate(names)]
        return frame
    kept = [i for i, name in enumerate(names) if name or not blank[:, i].all()]
    frame = frame.iloc[~blank.all(axis=1) | spaced, kept]
    return frame.set_axis([names[i] or f"col{i + 1}" for i in kept], axis=1)


def _refuse_short_lines(data: bytes, width: int) -> None:
    """Between spaces, a value left out shifts the rest into the wrong columns."""
    for number, line in enumerate(io.BytesIO(data), 1):
        if 0 < (count := len(_split(line.decode(errors="replace"), _SPACE))) < width:
            raise InputError(f"line {number} has {count} values, not {width}: write nan where one is missing")
