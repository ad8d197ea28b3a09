"""Choosing the points and the period that a fit uses."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from lyrae.emulator.model import Emulator
from lyrae.errors import InputError
from lyrae.inference.harmonics import VELOCITY, VELOCITY_UNIT
from lyrae.observed import Channel, LightCurve, find_period, read
from lyrae.observed.lightcurve import UNKNOWN_BAND, in_days
from lyrae.observed.periods.search import MIN_POINTS
from lyrae.photometry.bands import band_names
from lyrae.tables import find_column, numeric_column, read_table
from lyrae.tables.columns import list_columns

MOST_CHANNELS = 40
_VELOCITY_COLUMNS = ("rv", "radial_velocity", "velocity", "vrad")


def usable_points(curve: LightCurve, emulator: Emulator, bands: str | Iterable[str] | None) -> LightCurve:
    """The points in bands that the models have. Visual estimates and the like are left out, with a note."""
    if bands is not None:
        wanted = band_names(bands, emulator.bands)
        if not set(wanted) & set(curve.bands):
            hint = "; `bands` selects, and `band` names the band of a file" * (UNKNOWN_BAND in curve.bands)
            raise InputError(f"no such band: the star has only {', '.join(curve.bands)}{hint}")
    else:
        wanted = tuple(c.band for c in curve.channels if c.calibrated or c.band in emulator.bands)
        if UNKNOWN_BAND in (wanted or curve.bands):
            raise InputError(
                "unknown band: the data do not name theirs, so give it, as in --band V or band='V'"
            )
        try:
            band_names(wanted or curve.bands, emulator.bands)
        except InputError as error:
            cause = str(error).replace("unknown band", "there are no models in", 1)
            raise InputError(f"unknown band: {cause}") from None
        if others := [band for band in curve.bands if band not in wanted]:
            curve = replace(curve, notes=(*curve.notes, f"there are no models in {', '.join(others)}"))
    curve = curve.select(np.array([channel.band in wanted for channel in curve.channels])[curve.channel])
    if len(curve) < MIN_POINTS:
        raise InputError(f"too few points: there are {len(curve)}, and {MIN_POINTS} are needed")
    if len(curve.channels) > MOST_CHANNELS:
        raise InputError(f"too many bands: bands times surveys may be {MOST_CHANNELS} at most")
    if not any(np.ptp(curve.mag[curve.channel == index]) for index in range(len(curve.channels))):
        raise InputError("no variability: the magnitudes do not change")
    return curve


def choose_period(
    curve: LightCurve, period: Any, period_err: Any, limits: tuple[Any, Any]
) -> tuple[float, float, tuple[str, str]]:
    """The period, its error, and the status and message of the search if there was one."""
    if period is None and "period" not in curve.known:
        search = find_period(curve, *limits)
        if np.isnan(search.period):
            raise InputError(f"{search.status}: {search.message}")
        status, message = search.status, search.message
        if status == "ambiguous":
            status, message = "ambiguous period", f"{message}; give the period if it is known"
        return search.period, search.period_err, (status, message)
    if period is None:
        period, period_err = curve.known["period"], period_err or curve.known.get("period_err")
    days = in_days(period, "period")
    if np.ptp(curve.time) < days / 2:
        raise InputError(f"short span: the points cover only {np.ptp(curve.time) / days:.0%} of one cycle")
    if period_err is None or period_err == 0:
        return days, np.nan, ("ok", "")
    unit = getattr(period_err, "unit", None)
    try:
        error = float(period_err if unit is None else period_err.to_value("d"))
    except (TypeError, ValueError):
        error = np.nan
    if not 0 < error < days:
        raise InputError(f"bad period_err: it must be positive and less than the period, got {period_err}")
    return days, error, ("ok", "")


def with_velocities(curve: LightCurve, source: Any) -> LightCurve:
    """The light curve with a table of radial velocities as one more channel."""
    table = read_table(source)
    if (name := find_column(table, *_VELOCITY_COLUMNS)) is None:
        raise InputError(f"the velocities need columns time, rv and rv_err; they have {list_columns(table)}")
    error = find_column(
        table, *(f"{name}_err" for name in _VELOCITY_COLUMNS), "e_rv", "rv_error", "err", "error"
    )
    speeds = numeric_column(table, name, unit="km/s")
    speeds[np.isinf(speeds)] = np.nan
    if np.isnan(speeds).all() or np.nanmax(np.abs(speeds)) > 2000:
        raise InputError(f"column {name!r} must hold radial velocities in km/s")
    # Passed off as magnitudes, the velocities get the reader's clocks and its checks.
    disguise = 15.0 - np.nanmedian(speeds) / VELOCITY_UNIT
    columns = {key: table[key] for key in table.colnames if key not in (name, error)}
    columns |= {"mag": speeds / VELOCITY_UNIT + disguise, "band": np.full(len(table), "V")}
    if error:
        columns["magerr"] = numeric_column(table, error, unit="km/s") / VELOCITY_UNIT
    moving = read(columns, **{key: curve.known[key] for key in ("ra", "dec") if key in curve.known})
    if moving.dated != curve.dated:
        raise InputError("the velocities and the light curve must both have Julian dates, or neither")
    added = {
        "time": moving.time,
        "mag": moving.mag - disguise,
        "magerr": moving.magerr,
        "channel": np.full(len(moving), len(curve.channels)),
    }
    order = np.argsort(np.append(curve.time, moving.time), kind="stable")
    joined: dict[str, Any] = {key: np.append(getattr(curve, key), new)[order] for key, new in added.items()}
    if moving.dropped:
        joined["notes"] = (*curve.notes, f"velocities dropped: {sum(moving.dropped.values())}")
    return replace(curve, channels=(*curve.channels, Channel(VELOCITY, "spectra", False)), **joined)
