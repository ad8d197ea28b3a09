"""Observed light curves: against time, folded, with a periodogram or with their Fourier series."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from matplotlib.ticker import FormatStrFormatter, LogLocator, NullFormatter

from lyrae.errors import InputError
from lyrae.plots.canvas import band_colour, new_figure

if TYPE_CHECKING:
    from lyrae.observed import FourierResult, LightCurve, PeriodResult

_MOST_POINTS = 20_000
_PHASE_SHOWN = (-0.25, 1.25)


def plot_points(curve: LightCurve, period: float | None = None) -> Figure:
    """The points against time, or folded on a period in days."""
    figure = new_figure(7.5, 4.5)
    axes = figure.subplots()
    _draw_curve(axes, curve, period)
    _title(axes, curve.id + (f", P = {period:.7g} d" if period else ""))
    return figure


def plot_period(result: PeriodResult) -> Figure:
    """The periodogram with the period and its aliases marked, above the folded points."""
    figure = new_figure(7.5, 7)
    upper, lower = figure.subplots(2, height_ratios=(2, 3))
    upper.plot(*_envelope(*result.periodogram), color="0.35", linewidth=0.6)
    found = np.isfinite(result.period)
    if found:
        upper.axvline(result.period, color="#d55e00", linewidth=4, alpha=0.4, zorder=0, label="period")
    for number, alias in enumerate(result.aliases[:3]):
        label = None if number else "aliases"
        upper.axvline(alias.period, color="#0072b2", linestyle=":", linewidth=1.2, zorder=0, label=label)
    if found or result.aliases:
        upper.legend(loc="upper left", bbox_to_anchor=(1, 1), frameon=False)
    upper.set(xscale="log", xlim=result.searched, ylim=(0, None), xlabel="Period (d)", ylabel="Power")
    if result.searched[1] < 100 * result.searched[0]:
        upper.xaxis.set_major_locator(LogLocator(subs=(1, 2, 3, 4, 5, 6, 8)))
        upper.xaxis.set_major_formatter(FormatStrFormatter("%g"))
        upper.xaxis.set_minor_formatter(NullFormatter())
    _title(upper, str(result).partition("\n")[0].replace("+-", "\N{PLUS-MINUS SIGN}"))
    _draw_curve(lower, result.curve, result.period if found else None)
    return figure


def plot_fourier(result: FourierResult) -> Figure:
    """Each band's points and series, above the residuals. Phase 0 is maximum light in the fullest band."""
    observed = [(fit, fit.points) for fit in result.values() if fit.points is not None]
    if not observed:
        raise InputError("model curves have no points to fold: use their own plot()")
    figure = new_figure(7.5, 6.5)
    upper, lower = figure.subplots(2, sharex=True, height_ratios=(3, 1))
    period = result.period if np.isfinite(result.period) else None
    epoch = max(observed, key=lambda pair: (pair[0].order > 0, len(pair[1])))[0].epoch
    epoch = epoch if np.isfinite(epoch) else 0.0
    outliers = []
    for fit, points in observed:
        label = fit.band if fit.status == "ok" else f"{fit.band} ({fit.status})"
        place = points.time if period is None else (points.time - epoch) / period
        if fit.series is None:
            _draw_points(upper, place, points.mag, points.magerr, fit.band, label, period is not None)
            continue
        used, residual = fit.series.used, fit.series.residual
        mag = fit(points.time) + residual  # without the surveys' offsets
        _draw_points(upper, place[used], mag[used], points.magerr[used], fit.band, label, True)
        _draw_points(lower, place[used], residual[used], None, fit.band, None, True)
        phase = np.linspace(*_PHASE_SHOWN, 600)
        colour = "black" if len(observed) == 1 else 0.65 * np.array(to_rgb(band_colour(fit.band)))
        upper.plot(phase, fit(epoch + phase * fit.period), color=colour, linewidth=1.1, zorder=3)
        shown, index = _repeat(place[~used])
        outliers.append((shown, mag[~used][index]))
    lower.axhline(0, color="black", linewidth=0.8)
    _finish(upper, period is not None)
    # Setting the limits first keeps the outliers from stretching them.
    upper.set(ylim=upper.get_ylim(), xlabel="")
    for shown, mag in outliers:
        upper.plot(shown, mag, "x", color="0.4", markersize=4)
    lower.set(xlabel="Phase" if period else "Time (d)", ylabel="Residual (mag)")
    lower.invert_yaxis()
    _title(upper, f"{result.id}" + (f", P = {period:.7g} d" if period else ""))
    return figure


def _draw_curve(axes: Axes, curve: LightCurve, period: float | None) -> None:
    place = curve.time
    if period is not None:
        fullest = curve.select(max(curve.bands, key=lambda band: np.count_nonzero(curve.in_band(band))))
        brightest = fullest.time[np.argsort(fullest.mag)[: 1 + len(fullest) // 15]]
        near_maximum = np.angle(np.exp(2j * np.pi * brightest / period).sum()) / (2 * np.pi)
        place = curve.time / period - near_maximum
    for band in curve.bands:
        here = curve.in_band(band)
        _draw_points(axes, place[here], curve.mag[here], curve.magerr[here], band, band, period is not None)
    _finish(axes, period is not None)
    if period is None and curve.dated:
        axes.set_xlabel("HJD (d)")


def _draw_points(
    axes: Axes,
    place: np.ndarray,
    mag: np.ndarray,
    error: np.ndarray | None,
    band: str,
    label: str | None,
    folded: bool,
) -> None:
    """Draw at times, or at phases if `folded`. A dense curve is thinned and loses its error bars."""
    place, index = _repeat(place) if folded else (place, np.arange(len(place)))
    step = 1 + len(index) // _MOST_POINTS
    place, index = place[::step], index[::step]
    dense, colour = len(index) > 2000, band_colour(band)
    axes.plot(
        place,
        mag[index],
        ".",
        color=colour,
        markersize=2 if dense else 4.5,
        alpha=0.7,
        label=label,
        rasterized=dense,
    )
    if error is not None and not dense:
        axes.vlines(place, (mag - error)[index], (mag + error)[index], color=colour, linewidth=0.6, alpha=0.3)


def _repeat(cycles: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Phases across the shown range, in which some points come twice, and the point that each one is."""
    phase = (cycles - _PHASE_SHOWN[0]) % 1 + _PHASE_SHOWN[0]
    again = np.flatnonzero(phase + 1 < _PHASE_SHOWN[1])
    return np.append(phase, phase[again] + 1), np.append(np.arange(len(phase)), again)


def _envelope(period: np.ndarray, power: np.ndarray, most: int = 4000) -> tuple[np.ndarray, np.ndarray]:
    """Fewer points to draw, with every peak kept."""
    if len(power) <= 2 * most:
        return period, power
    starts = np.unique(np.searchsorted(period, np.geomspace(period[0], period[-1], most, endpoint=False)))
    extremes = np.column_stack([np.minimum.reduceat(power, starts), np.maximum.reduceat(power, starts)])
    return np.repeat(period[starts], 2), extremes.ravel()


def _finish(axes: Axes, folded: bool) -> None:
    axes.set(xlabel="Phase" if folded else "Time (d)", ylabel="Magnitude")
    axes.ticklabel_format(useOffset=False, style="plain")
    if folded:
        axes.set_xlim(_PHASE_SHOWN)
    axes.invert_yaxis()
    legend = axes.legend(loc="upper left", bbox_to_anchor=(1, 1), frameon=False, markerscale=2)
    for text in legend.get_texts():
        text.set_parse_math(False)


def _title(axes: Axes, text: str) -> None:
    # A star's name is the user's text, and a dollar sign in it must not start a formula.
    axes.set_title(text, parse_math=False, fontsize=11)
