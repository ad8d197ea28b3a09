"""Figures of training and validation."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np
from matplotlib.figure import Figure

from lyrae.plots.canvas import band_colour, new_figure
from lyrae.plots.curves import star_title

if TYPE_CHECKING:
    from lyrae.training.validate import Validation

_RANKS = {"median": 0.5, "90th percentile": 0.9, "worst": 1.0}


def plot_validation(result: "Validation") -> Figure:
    """Solver and emulator for three models, with residuals (the paper's Figures 5 and 6)."""
    errors, bands = result.errors, list(result.errors.mse)[:3]
    order = np.argsort(errors.mse[bands[0]])
    figure = new_figure(13, 0.8 + 3.4 * len(bands))
    columns = figure.subplots(2 * len(bands), len(_RANKS), sharex=True, height_ratios=(3, 1) * len(bands)).T
    for panels, (rank, share) in zip(columns, _RANKS.items(), strict=True):
        row = order[round(share * (len(order) - 1))]
        model = dict(result.models[row])
        panels[0].set_title(f"{rank}\n{star_title(model, model['period'], model['mode'])}", fontsize=10)
        start = errors.true[bands[0]][row].argmin()
        for band, curve, residual in zip(bands, panels[::2], panels[1::2], strict=True):
            true, predicted = (
                np.tile(np.roll(side[band][row], -start), 2) for side in (errors.true, errors.predicted)
            )
            phase = np.linspace(0, 2, len(true), endpoint=False)
            curve.plot(phase, true, color="#bbbbbb", lw=4, label="solver")
            curve.plot(phase, predicted, color=band_colour(band), lw=1.2, label="emulator")
            curve.invert_yaxis()
            curve.set_ylabel(f"$M_{{{band}}}$ (mag)")
            curve.legend(
                title=f"$R^2$ = {errors.r2[band][row]:.5f}", fontsize=8, title_fontsize=8, loc="upper right"
            )
            residual.plot(phase, predicted - true, color="black", lw=0.8)
            residual.axhspan(
                -model[f"error_{band}"], model[f"error_{band}"], color=band_colour(band), alpha=0.2, lw=0
            )
            residual.set_ylabel("residual")
        panels[-1].set(xlabel="phase (shaded: the stated error)", xlim=(0, 2))
    return figure


def plot_learning(histories: Mapping[str, np.ndarray]) -> Figure:
    """Training loss against epoch (the paper's Figures 3 and 4)."""
    figure = new_figure(9, 4.8)
    axes = figure.subplots()
    for label, losses in histories.items():
        axes.loglog(np.arange(1, len(losses) + 1), losses, lw=0.8, label=label)
    axes.set(xlabel="epoch", ylabel="training MSE (mag$^2$)")
    axes.legend(frameon=False, loc="upper left", bbox_to_anchor=(1, 1), fontsize=9)
    return figure
