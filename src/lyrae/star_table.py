"""Predicting for a table of stars, with every row accounted for."""

import difflib
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
from astropy.table import Table

from lyrae.curve import Curve
from lyrae.errors import InputError
from lyrae.progress import progress
from lyrae.request import ERRORS, NUMBERS, UNITS, check_size, mode_code
from lyrae.star import CONVECTION
from lyrae.tables import find_column, read_table, text_column
from lyrae.tables.columns import convert, list_columns, plain_name, to_numbers, unit_of

_OTHER_NAMES = {
    "mass": ("M",),
    "logl": ("log L/Lsun",),
    "feh": ("[Fe/H]", "Fe/H"),
    "period": ("P",),
    "y": ("helium",),
    "eddy_viscosity": ("alfam", "RSP_alfam"),
    "radiative_cooling": ("gammar", "RSP_gammar"),
    "mixing_length": ("alfa", "RSP_alfa"),
    "turbulent_pressure": ("alfap", "RSP_alfap"),
    "turbulent_flux": ("alfat", "RSP_alfat"),
    "convective_flux": ("alfac", "RSP_alfac"),
    **{f"{name}_err": (f"e_{name}",) for name in ("logl", "teff", "z", "feh")},
    "mass_err": ("e_mass", "e_M"),
}
# Curves are computed this many values at a time, so that a summary needs little memory.
VALUES_PER_CHUNK = 2_000_000


def read_stars(table: Table, names: tuple[str, ...] = NUMBERS) -> tuple[dict[str, np.ndarray], np.ndarray]:
    """The columns among `names` that a table has, with NaN for blanks, and each row's fault or ""."""
    found = {name: find_column(table, name, *_OTHER_NAMES.get(name, ())) for name in names}
    _refuse_misspellings(table, found)
    columns, faults = {}, np.full(len(table), "", object)
    for name, column in found.items():
        if column is not None:
            if table[column].ndim > 1:
                raise InputError(f"column {column!r} holds arrays, and should hold one number a star")
            values, unreadable = to_numbers(table[column])
            unit = unit_of(table, column) if name in UNITS else None
            columns[name] = convert(values, unit, UNITS.get(name), f"column {column!r}")
            faults[np.flatnonzero(unreadable)[faults[unreadable] == ""]] = f"{name} is not a number"
    return columns, faults


def _refuse_misspellings(table: Table, found: dict[str, str | None]) -> None:
    """A misspelt convection setting would silently get its default."""
    others = {plain_name(column): column for column in table.colnames if column not in found.values()}
    for name in (name for name in CONVECTION if found.get(name, "") is None):
        for near in difflib.get_close_matches(plain_name(name), others, cutoff=0.9):
            raise InputError(f"is column {others[near]!r} meant to be {name!r}? If not, give it another name")


def _groups(columns: dict[str, np.ndarray], usable: np.ndarray) -> list[np.ndarray]:
    """Rows that have the same cells filled, and so can be computed in one call."""
    pattern = sum(np.isnan(values) * 2**place for place, values in enumerate(columns.values())) + 0 * usable
    return [np.flatnonzero(usable & (pattern == value)) for value in np.unique(pattern[usable])]


def without_repeats(given: dict[str, Any]) -> dict[str, Any]:
    """Tables often list all of X, Y and Z, or Z beside [Fe/H]. The mass fractions decide."""
    if "z" in given:
        given = {name: value for name, value in given.items() if name not in ("feh", "feh_err")}
        if "x" in given and "y" in given:
            consistent = np.abs(given["x"] + given["y"] + given["z"] - 1) < 0.002
            given["y"] = np.where(consistent, given["y"], np.nan)
            given = {name: value for name, value in given.items() if name not in ("x", "x_err")}
    return given


def predict_table(
    source: Any, compute: Callable[..., Curve], *, curves: bool, errors: bool = False, **options: Any
) -> Table:
    """A table's own columns, then what `compute` (`predict` or `simulate`) gives for each row.

    Stellar parameters among `options` serve rows that lack their own. `curves` keeps the curves as arrays,
    and `errors` adds their bands from columns such as `teff_err`.
    """
    table = read_table(source)
    columns, faults = read_stars(table, NUMBERS + ERRORS if curves and errors else NUMBERS)
    options = {name: value for name, value in options.items() if value is not None}
    if not columns or not len(table):
        raise InputError(
            f"the table needs rows with mass, logl, teff, and z or feh; its columns are {list_columns(table)}"
        )
    for name in columns.keys() & options.keys():
        if not np.isnan(columns[name]).any():
            warnings.warn(f"the option {name} is not used, since every row has its own", stacklevel=2)
        columns[name][np.isnan(columns[name])] = options.pop(name)
    modes = np.full(len(table), options.pop("mode", ""), object)
    if mode_column := find_column(table, "mode"):
        written = text_column(table, mode_column)
        modes[written != ""] = written[written != ""]
    for label in set(modes):
        try:
            mode_code(label)
        except InputError as error:
            faults[modes == label] = str(error)

    size = max(VALUES_PER_CHUNK // max(options.get("phases", 1000), 1), 1)
    chunks = [
        rows[at : at + size] for rows in _groups(columns, faults == "") for at in range(0, len(rows), size)
    ]
    results: dict[str, np.ndarray] = {}
    with progress(None, "computing", total=len(table), disable=len(chunks) < 2) as bar:
        for rows in chunks:
            given = {name: values[rows] for name, values in columns.items() if not np.isnan(values[rows[0]])}
            try:
                curve = compute(**options, **without_repeats(given), mode=modes[rows])
            except InputError as error:
                faults[rows] = str(error)
                continue
            _keep(results, curve.summary() | (curve.columns() if curves else {}), rows, len(table))
            bar.update(len(rows))
    if not results:
        raise InputError(f"no row of the table can be used: {faults[0]}")
    results["status"][faults != ""] = faults[faults != ""]
    return _beside(table, curve.tabulate(results), columns)


def _keep(results: dict[str, np.ndarray], found: dict[str, np.ndarray], rows: np.ndarray, count: int) -> None:
    """Put some rows' values into the columns of all `count` rows."""
    if "phase" in found:
        check_size(count * sum(values.shape[1] for values in found.values() if values.ndim > 1))
    for name, values in found.items():
        if name == "phase":
            results[name] = np.broadcast_to(values, (count, len(values)))
            continue
        if name not in results:
            results[name] = np.full(
                (count, *values.shape[1:]), "" if values.dtype == object else np.nan, values.dtype
            )
        results[name][rows] = values


def make_way(table: Table, name: str) -> None:
    """Keep the user's column of this name, in any case, as `input_...`, which may itself be taken."""
    for own in [own for own in table.colnames if own.casefold() == name.casefold()]:
        make_way(table, f"input_{own}")
        table.rename_column(own, f"input_{own}")


def _beside(table: Table, results: Table, columns: dict[str, np.ndarray]) -> Table:
    """The input's columns, untouched, and then the results that they do not already hold."""
    joined = Table(table, meta=results.meta, copy=False)
    for name in results.colnames:
        spelled = [own for own in table.colnames if own.casefold() == name.casefold()]
        complete = spelled and name in columns and not np.isnan(columns[name]).any()
        # The output promises a column `period`, spelled just so.
        if not complete or (name == "period" and name not in spelled):
            make_way(joined, name)
            joined.add_column(results[name], copy=False)
    return joined
