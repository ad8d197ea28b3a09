"""Figures of model light curves."""

from typing import Any

import numpy as np
from matplotlib.figure import Figure

from lyrae.curve import Curve
from lyrae.plots.canvas import band_colour, new_figure
from lyrae.star import MODE_NAMES, MODES

MOST_DRAWN = 30
MODE_COLOURS = {"F": "#d55e00", "1O": "#0072b2"}
_PANELS = {
    "radial_velocity": "radial velocity (km/s)",
    "radius": r"radius ($R_\odot$)",
    "temperature": r"$T_{\rm eff}$ (K)",
}


def star_title(star: dict[str, Any], period: float, mode: str) -> str:
    return (
        rf"{star['mass']:.3f} $M_\odot$, log $L$ = {star['logl']:.3f}, {star['teff']:.0f} K, "
        f"$Z$ = {star['z']:.2g}"
        f"\n{MODE_NAMES[mode]}, $P$ = {period:.4f} d"
    )


def _two_cycles(phase: np.ndarray, *series: np.ndarray) -> tuple[np.ndarray, ...]:
    order = np.argsort(phase % 1)
    return np.append(phase[order] % 1, phase[order] % 1 + 1), *(
        np.tile(values[order], 2) for values in series
    )


def plot_curve(curve: Curve) -> Figure:
    """Each band over two cycles, and a panel for each physical quantity. Of many stars, the first few."""
    panels = [name for name in _PANELS if getattr(curve, name) is not None]
    figure = new_figure(7.5, 4.6 + 1.5 * len(panels))
    light, *others = figure.subplots(
        1 + len(panels), sharex=True, squeeze=False, height_ratios=[3] + [1.1] * len(panels)
    )[:, 0]
    shape = np.shape(curve.status)
    drawn = [index for index in np.ndindex(shape) if np.asarray(curve.status)[index] == "ok"][:MOST_DRAWN]
    style: dict[str, Any] = {"lw": 0.8, "alpha": 0.7} if shape else {"lw": 1.8}
    if not curve.covers_cycle:
        style = {"ls": "none", "marker": ".", "ms": 4}
    for index in drawn:
        phase = curve.phase[index] if curve.phase.ndim > 1 else curve.phase
        for band, mag in curve.mag.items():
            label = band if index == drawn[0] else None
            light.plot(*_two_cycles(phase, mag[index]), color=band_colour(band), label=label, **style)
            if curve.mag_low and curve.mag_high:
                limits = _two_cycles(phase, curve.mag_low[band][index], curve.mag_high[band][index])
                light.fill_between(*limits, color=band_colour(band), alpha=0.2, lw=0)
        for axes, name in zip(others, panels, strict=True):
            axes.plot(*_two_cycles(phase, getattr(curve, name)[index]), color="#333333", **style)
            axes.set_ylabel(_PANELS[name], fontsize=9)
    light.set(ylabel="absolute magnitude", xlim=(0, 2))
    light.invert_yaxis()
    if drawn:
        light.legend(loc="upper left", bbox_to_anchor=(1, 1), frameon=False, ncols=1 + len(curve.mag) // 17)
    many = f"{len(drawn)} of {np.size(curve.status)} stars"
    light.set_title(many if shape else star_title(curve.star, curve.period, curve.mode), fontsize=11)
    figure.axes[-1].set_xlabel("phase from maximum light")
    return figure


def plot_bailey(table: Any) -> Figure:
    """Amplitude against period, in the first band of a table of results."""
    column = next(name for name in table.colnames if name.startswith("amplitude_"))
    figure = new_figure(7, 4.6)
    axes = figure.subplots()
    for mode in MODES:
        rows = table[(table["mode"] == mode) & (table["status"] == "ok")]
        size = 16 if len(table) < 500 else 2
        axes.scatter(
            rows["period"],
            rows[column],
            size,
            MODE_COLOURS[mode],
            lw=0,
            label=MODE_NAMES[mode],
            rasterized=True,
        )
    axes.set(xlabel="period (d)", ylabel=f"{column.removeprefix('amplitude_')} amplitude (mag)")
    figure.legend(frameon=False, loc="outside upper center", ncols=2, markerscale=(16 / size) ** 0.5)
    return figure
