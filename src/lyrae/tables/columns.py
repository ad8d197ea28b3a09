"""Finding a column, and taking its values as plain numbers or text."""

from __future__ import annotations

import re
from functools import lru_cache
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from lyrae.errors import InputError

if TYPE_CHECKING:
    from astropy.table import Table

SPREADSHEET_ERRORS = ("#N/A", "#VALUE!", "#REF!", "#DIV/0!", "#NAME?", "#NUM!")
BLANKS = (
    *("", "-", "--", "---", "\N{EN DASH}", "\N{EM DASH}", "nan", "NaN", "NAN", "na", "NA", "n/a", "N/A"),
    *("null", "NULL", "None", "INDEF", *SPREADSHEET_ERRORS),
)


_UNITS = {
    **{
        name: name
        for name in ("d", "h", "min", "s", "mag", "mmag", "deg", "mas", "K", "Jy", "mJy", "uJy", "nJy")
    },
    **{"day": "d", "days": "d", "hours": "h", "degrees": "deg", "dex": "", "Msun": "solMass", "km/s": "km/s"},
}
_UNIT_IN_NAME = re.compile(rf"(?i)(?<=\S)\s*[(\[]({'|'.join(_UNITS)})[)\]]$")


@lru_cache(maxsize=4096)
def plain_name(name: str) -> str:
    """A column name without its case, spaces, dashes, underscores and a unit in brackets."""
    return re.sub(r"[\s_-]", "", _UNIT_IN_NAME.sub("", name)).casefold()


def unit_of(table: Table, name: str) -> Any:
    """A column's own unit, or else the one that ends its name, as in "Period (days)", or else None."""
    unit, stated = getattr(table[name], "unit", None), _UNIT_IN_NAME.search(name)
    if unit is not None or stated is None:
        return unit
    from astropy.units import Unit

    return Unit(_UNITS.get(stated[1], _UNITS.get(stated[1].lower(), stated[1])), parse_strict="silent")


def find_column(table: Table, *names: str) -> str | None:
    """The table's own spelling of the first of `names` that it has, or None.

    Case, spaces, dashes, underscores and a unit in brackets do not matter, unless they alone tell two
    columns apart.
    """
    columns = table.colnames
    for name in names:
        if name in columns:
            return name
        matches = [column for column in columns if plain_name(column) == plain_name(name)]
        # In CDS tables e_BV is the error of B-V, and not the reddening.
        matches = [column for column in matches if name.startswith("e_") or not re.match(r"e_[A-Z]", column)]
        if len(matches) > 1:
            raise InputError(f"columns {' and '.join(map(repr, matches))} could each be {name!r}: rename one")
        if matches:
            return matches[0]
    return None


def require_column(table: Table, name: str) -> str:
    """As `find_column`, with an error that lists the columns if there is none."""
    found = find_column(table, name)
    if found is None:
        raise InputError(f"there is no column {name!r}; the columns are {list_columns(table)}")
    return found


def list_columns(table: Table) -> str:
    """The first column names, for a message."""
    names = table.colnames
    return ", ".join(name[:40] for name in names[:30]) + (", ..." if len(names) > 30 else "")


def numeric_column(
    table: Table, name: str, *, unit: Any = None, unreadable: Literal["raise", "blank"] = "raise"
) -> np.ndarray:
    """A column as a new array of native float64, with NaN in blank and masked rows.

    Parameters
    ----------
    unit : str or astropy unit, optional
        Convert to this unit if the column has one of its own.
    unreadable : "raise" or "blank"
        What text that is not a number gives: an InputError that names the row, or NaN.
    """
    name = require_column(table, name)
    values, bad = to_numbers(table[name])
    if unreadable == "raise" and bad.any():
        raise not_a_number(table, name, bad)
    return values if unit is None else convert(values, unit_of(table, name), unit, f"column {name!r}")


def text_runs(table: Table, name: str) -> tuple[np.ndarray, np.ndarray]:
    """Where a column's cells change, and its text there."""
    values, masked = _unmask(table[require_column(table, name)])
    starts = np.flatnonzero(np.append(True, (values[1:] != values[:-1]) | (masked[1:] != masked[:-1])))
    return starts, _as_text(values[starts], masked[starts])


def text_column(table: Table, name: str) -> np.ndarray:
    """A column as stripped text, with "" in blank and masked rows."""
    return _as_text(*_unmask(table[require_column(table, name)]))


def _as_text(values: np.ndarray, masked: np.ndarray) -> np.ndarray:
    if values.dtype.kind in "fO":
        masked = masked | (values != values) | np.equal(values, None)  # type: ignore[call-overload]
    if values.dtype.kind == "S":
        values = np.strings.decode(values, "utf-8", "replace")
    return np.where(masked, "", np.strings.strip(values.astype(str)))


def to_numbers(column: Any) -> tuple[np.ndarray, np.ndarray]:
    """Values as float64 with NaN for blanks, and which of them held text that is not a number."""
    values, masked = _unmask(column)
    if values.dtype.kind in "fiub":
        numbers, bad = values.astype(np.float64), np.zeros(values.shape, bool)
    else:
        import pandas as pd

        text = np.strings.strip(values.astype(str))
        numbers = np.array(pd.to_numeric(text.ravel(), errors="coerce"), np.float64).reshape(text.shape)
        bad = np.isnan(numbers) & ~masked & ~np.isin(text, BLANKS)
    numbers[masked] = np.nan
    return numbers, bad


def not_a_number(table: Table, name: str, bad: np.ndarray) -> InputError:
    """The error for the first unreadable cell of a column."""
    row = int(np.nonzero(bad)[0][0])
    cell = str(table[name][row])[:40]
    hint = ": write numbers with one kind of decimal mark and no thousands separators"
    return InputError(
        f"column {name!r}, data row {row + 1}: {cell!r} is not a number"
        + (hint if re.fullmatch(r"[-+]?\d[\d,. ]*", cell) else "")
    )


def convert(values: Any, have: Any, want: Any, what: str) -> Any:
    """Values in the unit `want`. Without a unit that astropy knows, they are taken to be in it."""
    if have is None:
        return values
    from astropy import units

    if isinstance(have, units.UnrecognizedUnit) or have == units.dimensionless_unscaled:
        return values
    try:
        return have.to(want, values)
    except units.UnitsError:
        raise InputError(f"{what} is in {have}, which cannot be converted to {want}") from None


def _unmask(column: Any) -> tuple[np.ndarray, np.ndarray]:
    """np.asarray alone would expose whatever lies under a mask."""
    values = np.asarray(getattr(column, "unmasked", column))
    masked = column.mask if hasattr(column, "filled") else False
    return values, np.broadcast_to(masked, values.shape)
