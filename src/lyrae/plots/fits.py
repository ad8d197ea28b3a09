"""Figures of one fitted star."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from scipy.ndimage import gaussian_filter

from lyrae.inference.harmonics import VELOCITY
from lyrae.inference.result import unit_of
from lyrae.inference.summary import REPORTED
from lyrae.plots.canvas import band_colour, new_figure

if TYPE_CHECKING:
    from lyrae.inference.result import FitResult

LABELS = {
    "mass": r"M / M$_\odot$",
    "logl": r"log L / L$_\odot$",
    "teff": r"T$_\mathrm{eff}$ (K)",
    "feh": "[Fe/H]",
    "eddy_viscosity": "eddy viscosity",
    "radiative_cooling": "radiative cooling",
    "ebv": "E(B-V)",
    "distance_modulus": "distance modulus",
}
_MOST_POINTS = 3000


def plot_fit(result: FitResult) -> Figure:
    """A panel for each band, over two cycles from maximum light, with the residuals from the model below."""
    curve, period = result.curve, result.period
    columns = min(len(curve.bands), 3 if len(curve.bands) != 4 else 2)
    rows = -(-len(curve.bands) // columns)
    figure = new_figure(max(4.6 * columns, 7), 0.6 + 4 * rows)
    grid = figure.add_gridspec(2 * rows, columns, height_ratios=[3, 1] * rows)
    phases = np.linspace(0, 2, 600)
    first = curve.channels[0]
    peak = phases[result(result.epochs[0] + period * phases, first.band, survey=first.survey).argmin()]
    for place, band in enumerate(curve.bands):
        top = figure.add_subplot(grid[2 * (place // columns), place % columns])
        bottom = figure.add_subplot(grid[2 * (place // columns) + 1, place % columns], sharex=top)
        members = [index for index, channel in enumerate(curve.channels) if channel.band == band]
        main = max(members, key=np.bincount(curve.channel).__getitem__)
        for index, marker in zip(members, "os^vD" * len(members), strict=False):
            own = np.flatnonzero((curve.channel == index) & result.used)
            own = own[:: 1 + len(own) // _MOST_POINTS]
            phase = ((curve.time[own] - result.epochs[index]) / period - peak) % 1
            seen = curve.mag[own] * unit_of(band)
            residual = seen - result(
                curve.time[own], band, survey=curve.channels[index].survey, physical=True
            )
            # Each survey is drawn on the zero point of the fullest.
            seen = seen + (result.model_series[main, 0] - result.model_series[index, 0]) * unit_of(band)
            style: dict[str, Any] = {"color": band_colour(band), "alpha": 0.55, "mew": 0}
            style["ms"] = 2.5 if len(own) > 100 else 4
            top.plot(np.append(phase, phase + 1), np.tile(seen, 2), marker, **style)
            bottom.plot(np.append(phase, phase + 1), np.tile(residual, 2), marker, **style)
        times = result.epochs[main] + period * (phases + peak)
        model = result(times, band, physical=True)
        top.plot(phases, model, "k", lw=1.3, label="model")
        bottom.plot(phases, result(times, band) - model, "k--", lw=0.9, label="fitted model error")
        bottom.axhline(0, color="k", lw=0.6)
        top.set(xlim=(0, 2), ylabel="radial velocity (km/s)" if band == VELOCITY else f"{band} (mag)")
        top.set_title(f"rms {result.row[f'rms_{band}']:.3f}", loc="right", fontsize="small")
        top.tick_params(labelbottom=False)
        bottom.set(xlabel="phase", ylabel="residual")
        if band != VELOCITY:
            top.invert_yaxis()
            bottom.invert_yaxis()
    handles = [line for axes in figure.axes[:2] for line in axes.get_legend_handles_labels()[0]]
    figure.legend(handles=handles, loc="outside lower center", ncols=2, frameon=False, fontsize="small")
    figure.suptitle(_heading(result), parse_math=False)
    return figure


def _heading(result: FitResult) -> str:
    text = f"{result.id[:60]}: {result.status}, mode {result.mode}, P = {result.period:.6f} d\n"
    text += f"M = {result.mass:.2f}, log L = {result.logl:.2f}, Teff = {result.teff:.0f} K"
    if np.isfinite(result.distance_modulus):
        text += f", modulus {result.distance_modulus:.2f} ± {result.distance_modulus_err:.2f}"
    return text


def plot_corner(result: FitResult) -> Figure:
    """Histograms, and contours that hold 68% and 95% of the samples. What the prior sets is grey."""
    names = [name for name in REPORTED if name in result.samples]
    figure = new_figure(1.4 * len(names) + 0.5, 1.4 * len(names) + 0.5)
    # The layout engine takes seconds over so many panels.
    figure.set_layout_engine("none")
    grid = figure.add_gridspec(
        len(names), len(names), left=0.08, right=0.98, bottom=0.08, top=0.95, wspace=0.07, hspace=0.07
    )
    limits = {}
    for name in names:
        low, high = np.quantile(result.samples[name], (0.01, 0.97 if name == "ebv" else 0.99))
        limits[name] = (low - 0.15 * (high - low) - 1e-6, high + 0.15 * (high - low) + 1e-6)
    for row, vertical in enumerate(names):
        for column, across in enumerate(names[: row + 1]):
            axes = figure.add_subplot(grid[row, column], xlim=limits[across])
            if row == column:
                by_prior = across in result.set_by_prior.split()
                axes.hist(
                    result.samples[across], 20, range=limits[across], color="0.65" if by_prior else "#0072b2"
                )
                digits = 0 if across == "teff" else 3
                title = f"{result.row[across]:.{digits}f} ± {result.row[f'{across}_err']:.{digits}f}"
                axes.set_title(title + "\nset by the prior" * by_prior, fontsize=8)
                axes.set_yticks([])
            else:
                box = (limits[across], limits[vertical])
                counts, *_ = np.histogram2d(result.samples[across], result.samples[vertical], 24, box)
                density = gaussian_filter(counts.T, 1.2)
                ranked = np.sort(density.ravel())
                levels = ranked[np.searchsorted(np.cumsum(ranked), np.array([0.05, 0.32]) * ranked.sum())]
                levels = np.array([levels[0], levels[1] + 1e-9, ranked[-1] + 1])
                axes.contourf(density, levels, extent=(*box[0], *box[1]), colors=("#b3d5e8", "#0072b2"))
                axes.yaxis.set_major_locator(MaxNLocator(3, prune="both"))
            axes.xaxis.set_major_locator(MaxNLocator(3, prune="both"))
            axes.tick_params(labelsize=7, labelbottom=row == len(names) - 1, labelleft=column == 0 < row)
            axes.set_xlabel(LABELS[across] * (row == len(names) - 1), fontsize=9)
            axes.set_ylabel(LABELS[vertical] * (column == 0 < row), fontsize=9)
    figure.text(0.98, 0.97, _heading(result), ha="right", va="top", parse_math=False)
    return figure
