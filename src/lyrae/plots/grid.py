"""Figures of a grid."""

import numpy as np
from matplotlib.figure import Figure

from lyrae.grid.storage import Grid
from lyrae.plots.canvas import new_figure
from lyrae.plots.curves import MODE_COLOURS
from lyrae.star import MODES, Outcome


def plot_strip(grid: Grid) -> Figure:
    """The stars by outcome, in the HR diagram and in mass against metallicity (the paper's Figure 2)."""

    def has(rows: np.ndarray) -> np.ndarray:
        return np.isin(grid["star"], grid["star"][rows])

    fundamental, overtone = (
        has((grid["mode"] == mode) & (grid["outcome"] == Outcome.LIMIT_CYCLE)) for mode in MODES
    )
    excited = has(grid["outcome"] != Outcome.STATIC)
    kinds = {
        "does not pulsate": (~excited, "#cfcfcf"),
        "fundamental": (fundamental & ~overtone, MODE_COLOURS["F"]),
        "either mode": (fundamental & overtone, "#7b3294"),
        "first overtone": (overtone & ~fundamental, MODE_COLOURS["1O"]),
        "no steady cycle": (excited & ~fundamental & ~overtone, "black"),
    }
    first_rows = np.isin(np.arange(len(grid)), np.unique(grid["star"], return_index=True)[1])
    figure = new_figure(11, 4.8)
    diagram, masses = figure.subplots(1, 2, width_ratios=(3, 2))
    size = float(np.clip(40_000 / first_rows.sum(), 1.5, 20))
    for label, (rows, colour) in kinds.items():
        rows = rows & first_rows
        style = {"s": size, "c": colour, "lw": 0, "rasterized": True}
        diagram.scatter(grid["teff"][rows], grid["logl"][rows], label=f"{label} ({rows.sum():,})", **style)
        masses.scatter(grid["z"][rows], grid["mass"][rows], **style)
    diagram.set(xlabel=r"$T_{\rm eff}$ (K)", ylabel=r"log $L/L_\odot$")
    diagram.invert_xaxis()
    masses.set(xlabel="$Z$", ylabel=r"mass ($M_\odot$)", xscale="log")
    figure.legend(
        loc="outside upper center", ncols=5, frameon=False, markerscale=(30 / size) ** 0.5, handletextpad=0
    )
    return figure
