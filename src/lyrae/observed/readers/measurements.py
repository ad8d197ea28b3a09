"""Taking times, magnitudes and errors from a table's columns."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from lyrae.errors import InputError
from lyrae.observed.readers import clocks
from lyrae.observed.readers.options import ReadOptions
from lyrae.observed.readers.surveys import LIMIT, PLAIN, Survey
from lyrae.tables import find_column, numeric_column, text_column
from lyrae.tables.columns import convert, list_columns, not_a_number, require_column, to_numbers, unit_of

if TYPE_CHECKING:
    from astropy.table import Table

MAG_PER_RELATIVE_FLUX = 2.5 / np.log(10)
_AB_ZERO_JY = 8.9
_MOST_UNREADABLE = 0.05  # more than this is a wrong format, and not a few bad rows
_FLUX_ERRORS = ("{}_err", "{}_error", "e_{}", "{}_unc", "d{}")

Faults = list[tuple[str, np.ndarray]]
"""Reasons to drop rows, each with the rows that it applies to. A row is counted under its first."""


class Times(NamedTuple):
    days: np.ndarray
    dated: bool
    on_earth: bool


class Magnitudes(NamedTuple):
    mag: np.ndarray
    error: np.ndarray
    calibrated: bool


def choose(table: Table, given: str | None, *usual: str) -> str | None:
    """The column that the user named, or else the first of the usual ones."""
    return require_column(table, given) if given else find_column(table, *usual)


def time_column(table: Table, survey: Survey, options: ReadOptions) -> str | None:
    """The best column of times that holds any."""
    if options.time_column:
        return require_column(table, options.time_column)
    stated = [name for name in table.colnames if clocks.clock_in_name(name)]
    for name in (*stated, *survey.time, *clocks.NAMED_CLOCKS):
        found = find_column(table, name)
        if found and (hasattr(table[found], "jd1") or not _is_empty(table, found)):
            return found
    return find_column(table, *clocks.NAMED_CLOCKS)


def _is_empty(table: Table, name: str) -> bool:
    return table[name].dtype.kind == "f" and bool(np.isnan(to_numbers(table[name])[0]).all())


def read_times(table: Table, survey: Survey, options: ReadOptions, faults: Faults, notes: list[str]) -> Times:
    """Days, as Julian dates in UTC where the zero can be known."""
    name = time_column(table, survey, options)
    if name is None:
        raise InputError(f"no column of times among {list_columns(table)}: name it with time_column")
    column = table[name]
    own = next((clock for key, clock in survey.time.items() if find_column(table, key) == name), None)
    clock = own or clocks.clock_of(name)
    if hasattr(column, "jd1"):
        days = to_numbers(column.jd)[0]
        clock = clocks.Clock(scale=column.scale or "utc", on_earth=clock.on_earth, julian=False)
    elif column.dtype.kind == "M" or (column.dtype.kind in "US" and _is_iso_date(text_column(table, name))):
        days, clock = _from_iso_dates(table, name), clocks.JD
    else:
        days = convert(_numbers(table, name, faults), unit_of(table, name), "d", f"column {name!r}")
        _check_precision(column, days, name, notes)
    days[np.isinf(days)] = np.nan
    faults.append(("no time", np.isnan(days)))
    if faults[-1][1].all():
        return Times(days, False, False)

    if "BJDREFI" in table.meta:
        clock = clocks.Clock(table.meta["BJDREFI"] + table.meta.get("BJDREFF", 0.0), "tdb")
    elif options.time_offset is not None and clock.zero is None:
        clock = clock._replace(zero=options.time_offset)
    finite = days[np.isfinite(days)]
    zero = clocks.zero_point(clock, np.partition(finite, len(finite) // 2)[len(finite) // 2])
    if zero is None:
        return Times(days, False, False)
    # A zero among Julian dates stands for a missing time.
    stray = (
        (days + zero < clocks.EARLIEST)
        | (days + zero > clocks.LATEST)
        | ((days <= 0) & (zero == clocks.MJD_ZERO))
    )
    if stray.sum() > max(1, _MOST_UNREADABLE * len(days)):
        raise InputError(
            f"column {name!r} mixes clocks: it runs from {finite.min():.10g} to {finite.max():.10g}"
        )
    faults.append(("impossible time", stray))
    return Times(clocks.to_utc(days + zero, clock.scale), True, clock.on_earth)


def _is_iso_date(text: np.ndarray) -> bool:
    return bool(np.mean(np.strings.find(text, "-") == 4) > 0.5)


def _from_iso_dates(table: Table, name: str) -> np.ndarray:
    import pandas as pd

    text = text_column(table, name)
    dates = pd.to_datetime(text, format="ISO8601", errors="coerce", utc=True)
    if (bad := dates.isna() & (text != "") & (text != "NaT")).any():
        raise InputError(f"column {name!r}: {str(text[bad][0])!r} is not a date like 2024-03-09T21:30:00")
    if np.strings.str_len(text).max() <= len("2024-03-09"):
        raise InputError(f"column {name!r} holds dates with no time of day")
    return np.array(dates.to_julian_date(), np.float64)


def _check_precision(column: np.ndarray, days: np.ndarray, name: str, notes: list[str]) -> None:
    if column.dtype.kind == "f" and column.dtype.itemsize < 8:
        minutes = 1440 * np.finfo(column.dtype).eps * np.abs(days[np.isfinite(days)]).max(initial=0) / 2
        if minutes > 10:
            raise InputError(
                f"column {name!r} is single precision, which rounds these times by hours: use float64"
            )
        if minutes > 1:
            notes.append("the times are single precision, which rounds them by minutes")


def _numbers(table: Table, name: str, faults: Faults, marked: bool = False) -> np.ndarray:
    """A column's numbers. A few unreadable cells drop their rows; many are an error."""
    if table[name].ndim != 1 or not hasattr(table[name], "dtype"):
        raise InputError(f"column {name!r} does not hold one number in each row")
    values, bad = to_numbers(table[name])
    if marked and bad.any():
        text = text_column(table, name)
        limit = np.strings.startswith(text, "<") | np.strings.startswith(text, ">")
        doubtful = np.strings.endswith(text, ":")
        faults += [(LIMIT, limit), ("flagged", doubtful)]
        bad &= ~limit & ~doubtful
    if bad.sum() > max(1, _MOST_UNREADABLE * len(bad)):
        raise not_a_number(table, name, bad)
    faults.append(("not a number", bad))
    return values


def read_magnitudes(table: Table, survey: Survey, options: ReadOptions, faults: Faults) -> Magnitudes:
    """Magnitudes and their errors, from fluxes if need be. An error is NaN where none is given."""
    flux_name = choose(table, options.flux_column, *survey.flux)
    mag_name = None if options.flux_column else choose(table, options.mag_column, *survey.mag)
    if mag_name is None and flux_name is None:
        raise InputError(
            f"no column of magnitudes or fluxes among {list_columns(table)}: "
            "name it with mag_column or flux_column"
        )
    usual_errors = [pattern.format(flux_name) for pattern in _FLUX_ERRORS] if flux_name else []
    if mag_name is None:
        assert flux_name is not None
        error_name = choose(table, options.error_column, *usual_errors, "error", "err", "sigma")
        return _from_flux(table, flux_name, error_name, survey, faults)

    mag = _numbers(table, mag_name, faults, marked=True)
    if unit_of(table, mag_name) == "mmag":
        mag /= 1000
    # Surveys write 99.99, -99.99, 100 and the like where there is no measurement.
    missing = ~((mag > -9.9) & (mag < 40))
    if len(np.unique(mag[missing & np.isfinite(mag)])) > max(10, len(mag) / 2):
        raise InputError(
            f"column {mag_name!r} does not hold magnitudes: if it is flux, name it with flux_column"
        )
    faults.append(("no magnitude", missing))
    own_errors = [pattern.format(mag_name) for pattern in _FLUX_ERRORS]
    if error_name := choose(table, options.error_column, *own_errors, *survey.magerr, *PLAIN.magerr):
        error = convert(
            _numbers(table, error_name, faults), unit_of(table, error_name), "mag", repr(error_name)
        )
    elif flux_name and (error_name := find_column(table, *usual_errors)):
        error = _from_flux(table, flux_name, error_name, survey, []).error
    else:
        error = np.full(len(mag), np.nan)
    return Magnitudes(mag, error, True)


def _from_flux(table: Table, name: str, error_name: str | None, survey: Survey, faults: Faults) -> Magnitudes:
    flux = _numbers(table, name, faults)
    unit = unit_of(table, name)
    error = np.full(len(flux), np.nan)
    if error_name:
        error = _numbers(table, error_name, faults)
        if unit is not None:
            error = convert(error, unit_of(table, error_name), unit, f"column {error_name!r}")
    usable = np.isfinite(flux) & (flux > 0)
    if np.count_nonzero(flux <= 0) > 0.3 * np.count_nonzero(np.isfinite(flux)):
        raise InputError(f"much of column {name!r} is negative: a difference flux cannot give magnitudes")
    faults += [("no flux", ~np.isfinite(flux)), ("flux not positive", ~usable)]
    flux = np.where(usable, flux, np.nan)
    mag = -2.5 * np.log10(flux)
    zero = survey.flux_zero
    if unit is not None and unit.is_equivalent("Jy"):
        zero = _AB_ZERO_JY - 2.5 * np.log10(unit.to("Jy"))
    elif survey.only_band and usable.any():
        # Each quarter or sector has its own aperture, so only the catalogue's level can join them.
        level = table.meta.get("KEPMAG", table.meta.get("TESSMAG"))
        mag += 2.5 * np.log10(np.nanmean(flux)) + (level if isinstance(level, float) else 0.0)
    return Magnitudes(mag + (zero or 0.0), MAG_PER_RELATIVE_FLUX * error / flux, zero is not None)


def name_bare_values(table: Table, options: ReadOptions) -> None:
    """Call a headerless file's second column `mag` or `flux`, without ever guessing against the numbers."""
    values = np.sort(numeric_column(table, "value", unreadable="blank"))
    values = values[np.isfinite(values) & ~np.isin(np.round(np.abs(values), 1), (100, 1000, 9999))]
    if options.flux is None and len(values):
        low, middle, high = values[[len(values) // 20, len(values) // 2, -1 - len(values) // 20]]
        if not 5 < middle < 28 or (high - low > 2.2 and "band" not in table.colnames):
            raise InputError(
                f"no header says what the second column is, and {low:.4g} to {high:.4g} does not look "
                "like an RR Lyrae star's magnitudes: say flux=True (--flux) or flux=False (--no-flux)"
            )
    table.rename_column("value", "flux" if options.flux else "mag")
    if "error" in table.colnames and not options.flux:
        errors = numeric_column(table, "error", unreadable="blank")
        if np.count_nonzero((errors > 1) & (errors < 90)) > len(errors) / 2:
            raise InputError(
                "no header names the columns, and the third is too large to be errors: add a header"
            )
