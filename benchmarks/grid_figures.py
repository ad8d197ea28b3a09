"""Draw the training grid over the OGLE-IV LMC RRab stars (Soszynski et al. 2016), into docs/figures."""

import numpy as np
import pandas as pd
from common import DATA, ROOT

from lyrae.grid.storage import load_grid
from lyrae.horizontal_branch import zero_age_logl, zero_age_mass
from lyrae.plots.canvas import new_figure, save
from lyrae.star import feh_of

COLUMNS = "id type ra dec I V V_I period period_err epoch amplitude R21 phi21 R31 phi31"
PANELS = {
    "amplitude": ("I amplitude (mag)", (0, 1.15)),
    "R21": ("$R_{21}$", (0.1, 0.7)),
    "phi21": (r"$\phi_{21}$ (sine, rad)", (1.9, 4.2)),
    "phi31": (r"$\phi_{31}$ (sine, rad)", (4, 8.5)),
}


def main():
    path = DATA / "observations/ogle4_lmc/OGLE_LMC_RRLyr_RRab.txt"
    stars = pd.read_csv(path, sep="\t", comment="#", names=COLUMNS.split(), na_values=-99.99)
    stars["phi21"] -= np.pi / 2
    stars["phi31"] += np.pi

    grid = load_grid(ROOT / "grids/training")
    grid = grid.select((grid["mode"] == "F") & (grid["outcome"] == "limit cycle"))
    curves = grid.series(["I"])["I"]
    sine_terms = 1j * np.fft.rfft(curves)
    angles = np.angle(sine_terms)
    models = {
        "amplitude": np.ptp(curves, axis=1),
        "R21": np.abs(sine_terms[:, 2] / sine_terms[:, 1]),
        "phi21": (angles[:, 2] - 2 * angles[:, 1]) % (2 * np.pi),
        "phi31": (angles[:, 3] - 3 * angles[:, 1] - np.pi) % (2 * np.pi) + np.pi,
    }
    like_lmc = (
        (np.abs(feh_of(grid["z"], grid["y"]) + 1.5) < 0.5)
        & (np.abs(grid["mass"] - zero_age_mass(grid["z"]) + 0.02) < 0.05)
        & (np.abs(grid["logl"] - zero_age_logl(grid["z"]) - 0.04) < 0.07)
    )

    figure = new_figure(10, 7)
    for axes, (name, (label, limits)) in zip(
        figure.subplots(2, 2, sharex=True).flat, PANELS.items(), strict=True
    ):
        dots = {"lw": 0, "rasterized": True}
        axes.scatter(grid["period"], models[name], 2, "#f0c8a0", label="all fundamental models", **dots)
        axes.scatter(stars.period, stars[name], 1, "#333333", alpha=0.25, label="LMC RRab (OGLE-IV)", **dots)
        axes.scatter(
            grid["period"][like_lmc], models[name][like_lmc], 4, "#d55e00", label="LMC-like models", **dots
        )
        axes.set(xlim=(0.35, 0.95), ylim=limits, ylabel=label, xlabel="period (d)" if "phi" in name else "")
    figure.legend(
        *axes.get_legend_handles_labels(), loc="outside upper center", ncols=3, frameon=False, markerscale=4
    )
    save(figure, ROOT / "docs/figures/grid_lmc.png")


if __name__ == "__main__":
    main()
