"""An emulator's report card on models that it has not seen."""

import warnings
from typing import NamedTuple

import numpy as np
from astropy.table import Table

from lyrae.emulator.model import Emulator
from lyrae.emulator.screen import OK, OUT_OF_RANGE
from lyrae.errors import InputError
from lyrae.grid.storage import Grid
from lyrae.star import MODES, Outcome, Star
from lyrae.training.score import CurveErrors, curve_errors, screen_models

SMALL_SHIFT = 0.005


class Validation(NamedTuple):
    """The statistics, a row for each mode and band; a row for each model; the guard's record; the curves."""

    summary: Table
    models: Table
    guard: Table
    errors: CurveErrors


def _guard_record(emulator: Emulator, grid: Grid) -> Table:
    """The share of right verdicts, for each mode asked for by name and for a star as a whole."""
    # For each row: the guard gives a curve, the solver found one, and the solver found any pulsation.
    facts = np.array(
        [
            screen_models(emulator, grid).status == OK,
            grid["outcome"] == Outcome.LIMIT_CYCLE,
            grid["outcome"] != Outcome.STATIC,
        ]
    )
    cases = {f"mode {mode}": facts[:, grid["mode"] == mode] for mode in MODES}
    owner = grid.distinct_stars()[1]
    cases["any mode"] = np.array([np.bincount(owner, fact) > 0 for fact in facts])
    rows = []
    for asked, (allowed, stable, moves) in cases.items():
        groups = {"limit cycle": stable, "does not pulsate": ~moves, "no steady cycle": moves & ~stable}
        for truth, group in groups.items():
            if group.any():
                rows.append((asked, truth, int(group.sum()), float(np.mean((allowed == stable)[group]))))
    return Table(rows=rows, names=("asked", "truth", "stars", "right"))


def validate(emulator: Emulator, grid: Grid, bands: tuple[str, ...]) -> Validation:
    """Compare with every limit cycle of `grid` in the emulator's modes, whatever the guard says of it."""
    if {source["sha256"] for source in grid.sources} & {
        source["sha256"] for source in emulator.metadata["grids"]
    }:
        warnings.warn("the emulator was trained on this grid, so these are training errors", stacklevel=2)
    cycles = grid.select(
        (grid["outcome"] == Outcome.LIMIT_CYCLE) & np.isin(grid["mode"], emulator.metadata["modes"])
    )
    if not len(cycles):
        raise InputError("the grid has no limit cycle in the emulator's modes")
    screened, errors = screen_models(emulator, cycles), curve_errors(emulator, cycles, bands)
    if (outside := screened.status[screened.status >= OUT_OF_RANGE]).size:
        cause = emulator.reasons[np.bincount(outside).argmax()]
        warnings.warn(
            f"{len(outside)} of {len(cycles)} models are beyond the emulator's ranges: {cause}", stacklevel=2
        )
    models = Table({name: cycles[name] for name in (*Star._fields, "period")})
    models["mode"] = cycles["mode"].astype(str)
    models["period_miss"], models["shift"] = screened.period / cycles["period"] - 1, errors.shift
    ratios = emulator.metadata["error_ratios"]
    for band in bands:
        models[f"mse_{band}"] = errors.mse[band]
        models[f"error_{band}"] = screened.error * [ratios[mode][band] for mode in cycles["mode"]]

    rows = []
    for mode in ("all", *MODES):
        if (chosen := (cycles["mode"] == mode) | (mode == "all")).any():
            for band in bands:
                mse, stated = errors.mse[band][chosen], models[f"error_{band}"][chosen]
                rows.append(
                    {
                        "mode": mode,
                        "band": band,
                        "models": int(chosen.sum()),
                        "mse": mse.mean(),
                        "mae": errors.mae[band][chosen].mean(),
                        "r2": errors.r2[band][chosen].mean(),
                        "median_mse": np.median(mse),
                        "worst_mse": mse.max(),
                        "within_error": np.mean(np.sqrt(mse) < stated),
                        "within_twice": np.mean(np.sqrt(mse) < 2 * stated),
                        "small_shift": np.mean(np.abs(errors.shift[chosen]) < SMALL_SHIFT),
                        "period_rms": np.sqrt(np.mean(models["period_miss"][chosen] ** 2)),
                    }
                )
    return Validation(Table(rows), models, _guard_record(emulator, grid), errors)
