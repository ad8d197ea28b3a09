"""Figures of many stars: Figures 7 to 10 of Kumar et al. (2023)."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
from matplotlib.figure import Figure

from lyrae.inference.catalogues import MEASURED
from lyrae.inference.comparison import differences, wrapped
from lyrae.plots.canvas import new_figure

if TYPE_CHECKING:
    from astropy.table import Table

    from lyrae.inference.population import Distance

_SIDES = (("obs", "observed", "#0072b2"), ("model", "model", "#d55e00"))


def plot_distance(result: Distance) -> Figure:
    """The histogram of the moduli that were kept, with their mean and its whole error."""
    figure = new_figure(6.5, 4.2)
    axes = figure.add_subplot(xlabel="distance modulus (mag)", ylabel="stars")
    axes.hist(result.moduli[result.kept], int(np.clip(np.sqrt(2 * result.stars), 5, 60)), color="#8fbcd9")
    mean, error = result.distance_modulus, np.hypot(result.stat_err, np.nan_to_num(result.sys_err))
    axes.axvline(mean, color="k")
    axes.axvspan(mean - error, mean + error, color="k", alpha=0.12, lw=0)
    axes.set_title(
        f"{mean:.3f} ± {result.stat_err:.3f} (statistical) ± {result.sys_err:.3f} (systematic)\n"
        f"{result.stars} stars, scatter {result.scatter:.3f}; {result.clipped} clipped"
    )
    return figure


def plot_comparison(table: Table) -> Figure:
    """Amplitudes and Fourier terms against period, with their histograms: a row each, and a column a band."""
    table = table[table["status"] == "ok"]
    bands = list(dict.fromkeys(table["band"]))
    observed = [name for name in MEASURED[1:] if np.isfinite(table[f"{name}_obs"]).any()] or ["amplitude"]
    figure = new_figure(5.2 * max(len(bands), 1), 0.8 + 1.9 * len(observed))
    grid = figure.add_gridspec(
        len(observed), 2 * max(len(bands), 1), width_ratios=[5, 1] * max(len(bands), 1)
    )
    for column, band in enumerate(bands):
        rows = table[table["band"] == band]
        size = float(np.clip(2000 / len(rows), 1, 20))
        for row, name in enumerate(observed):
            axes = figure.add_subplot(grid[row, 2 * column], ylabel=f"{name} in {band}")
            side = figure.add_subplot(grid[row, 2 * column + 1], sharey=axes)
            values = np.array([rows[f"{name}_{key}"] for key, _, _ in _SIDES])
            if name.startswith("phi"):
                centre = np.angle(np.nansum(np.exp(1j * values))) % (2 * np.pi)
                values = centre + wrapped(values - centre)
            for shown, (_, label, colour) in zip(values, _SIDES, strict=True):
                if not np.isfinite(shown).any():
                    continue
                axes.scatter(
                    np.log10(rows["period"]),
                    shown,
                    size,
                    colour,
                    lw=0,
                    alpha=0.6,
                    label=label,
                    rasterized=True,
                )
                side.hist(
                    shown[np.isfinite(shown)], 40, orientation="horizontal", histtype="step", color=colour
                )
            side.set_axis_off()
            if len(change := differences(rows, name)):
                axes.set_title(f"median of model - star: {np.median(change):+.3f}", loc="right", fontsize=8)
            axes.set_xlabel("log P (d)" * (row == len(observed) - 1))
            if row == column == 0:
                axes.legend(markerscale=(20 / size) ** 0.5, fontsize=8)
    return figure
