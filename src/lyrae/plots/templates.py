"""The figure of a template library."""

from string import ascii_uppercase
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from lyrae.curve import Curve
from lyrae.plots.canvas import band_colour, new_figure
from lyrae.plots.curves import MODE_COLOURS, star_title
from lyrae.star import MODE_NAMES, MODES

_LABELS = {
    "mass": r"mass ($M_\odot$)",
    "logl": r"log $L/L_\odot$",
    "teff": r"$T_{\rm eff}$ (K)",
    "feh": "[Fe/H]",
    "period": "period (d)",
}


def plot_library(library: Any, examples: Curve) -> Figure:
    """Where the templates lie, some of their curves, and histograms (the paper's Figures 12-14)."""
    figure = new_figure(13, 10.5)
    top, middle, bottom = np.ravel(figure.subfigures(3, height_ratios=(1.7, 2, 1), squeeze=False))
    diagram, bailey = top.subplots(1, 2)
    band = next(iter(examples.mag))
    static = library[library["status"] != "ok"]
    style = {"lw": 0, "rasterized": True}
    diagram.scatter(static["teff"], static["logl"], 30, "#d9d9d9", label="no light curve", **style)
    groups = {mode: library[library["mode"] == mode] for mode in MODES}
    for size, (mode, rows) in zip((12, 4), groups.items(), strict=True):
        diagram.scatter(rows["teff"], rows["logl"], size, MODE_COLOURS[mode], label=MODE_NAMES[mode], **style)
        bailey.scatter(rows["period"], rows[f"amplitude_{band}"], 2, MODE_COLOURS[mode], **style)
    diagram.set(xlabel=_LABELS["teff"], ylabel=_LABELS["logl"])
    diagram.invert_xaxis()
    diagram.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=3, frameon=False)
    bailey.set(xlabel=_LABELS["period"], ylabel=f"{band} amplitude (mag)")

    for index, axes in enumerate(middle.subplots(2, 3, sharex=True).flat):
        if index >= len(examples.status):
            axes.set_visible(False)
            continue
        star, letter = {name: values[index] for name, values in examples.star.items()}, ascii_uppercase[index]
        diagram.text(star["teff"], star["logl"], letter, weight="bold", ha="center", va="center", size=13)
        for name, mag in examples.mag.items():
            axes.plot(
                np.append(examples.phase, examples.phase + 1),
                np.tile(mag[index], 2),
                color=band_colour(name),
                label=name,
            )
        axes.set_title(
            f"{letter}: {star_title(star, examples.period[index], examples.mode[index])}", fontsize=9
        )
        axes.set(xlabel="phase" if index > 2 else "", ylabel="absolute magnitude" if index % 3 == 0 else "")
        axes.invert_yaxis()
        if index == 0:
            axes.legend(frameon=False, fontsize=8)

    for axes, (name, label) in zip(bottom.subplots(1, len(_LABELS)), _LABELS.items(), strict=True):
        axes.hist(
            [rows[name] for rows in groups.values()], 40, stacked=True, color=list(MODE_COLOURS.values())
        )
        axes.set(xlabel=label, ylabel="templates" if name == "mass" else "")
    return figure
