"""Training an emulator on a grid."""

from typing import Any

import numpy as np

from lyrae import __version__
from lyrae.emulator.model import Emulator, layers_of
from lyrae.emulator.screen import ERROR, PER_MODE
from lyrae.errors import InputError
from lyrae.grid.storage import Grid
from lyrae.star import BEST_CONVECTION, MODES, Outcome
from lyrae.training import curves, guard
from lyrae.training.learn import last_hidden, linear_head
from lyrae.training.score import curve_errors, screen_models
from lyrae.training.targets import reference_band, stars_of

FEWEST_MODELS = 20
# Barely unstable orbits continue the stable ones smoothly, and so steady the fit at the edge of a mode.
LARGEST_MULTIPLIER = 1.002


def default_steps(grid: Grid) -> int:
    """Enough for the errors on unseen models to stop falling."""
    return int(np.clip(2 * np.sum(grid["outcome"] == Outcome.LIMIT_CYCLE), 2000, 30_000))


def teachers(grid: Grid, mode: str) -> Grid:
    """The models whose curves a mode's network learns."""
    usable = (grid["outcome"] == Outcome.LIMIT_CYCLE) | (grid["multiplier"] < LARGEST_MULTIPLIER)
    for values in grid.series([reference_band(grid.available)]).values():
        usable &= np.isfinite(values).all(axis=1)
    return grid.select(usable & (grid["mode"] == mode))


def guard_only(
    grid: Grid, validation: Grid, *, steps: int, seed: int, start: Emulator | None = None
) -> Emulator:
    """An emulator with a guard and no curves yet. Modes with too few models are left out."""
    stable = {
        mode: int(np.sum((grid["mode"] == mode) & (grid["outcome"] == Outcome.LIMIT_CYCLE))) for mode in MODES
    }
    modes = [mode for mode in MODES if stable[mode] >= FEWEST_MODELS]
    if not modes:
        raise InputError(
            f"training needs {FEWEST_MODELS} limit cycles in one mode, and has {max(stable.values())}"
        )
    known = np.where(np.isin(grid["mode"], modes), grid["period"], np.nan)
    grid = Grid(grid.columns | {"period": known}, grid.curves, grid.sources)

    ranges = guard.parameter_ranges(grid)
    scaling = guard.feature_scaling(stars_of(grid))
    if start:
        scaling = np.where(start.arrays["scaling"][1] > 0, start.arrays["scaling"], scaling)
    laws = guard.period_laws(grid, scaling)
    earlier = layers_of(start.arrays, "guard") if start else None
    *hidden, head = guard.learn_guard(grid, scaling, laws, steps=steps, seed=seed, start=earlier)
    arrays = {"scaling": scaling, "period_laws": laws, "guard.head": head}
    arrays |= {f"guard.layer{index}": layer for index, layer in enumerate(hidden)}
    metadata = {
        "lyrae": __version__,
        "grids": list(grid.sources),
        "validation": list(validation.sources),
        "limit_cycles": {mode: stable[mode] for mode in modes},
        "ranges": ranges,
        "defaults": {name: float(np.clip(best, *ranges[name])) for name, best in BEST_CONVECTION.items()},
        "modes": [],
        "series": list(grid.available),
        "reference_band": reference_band(grid.available),
        "nodes": curves.NODES,
        "activation": "ramp",
    }
    return Emulator(metadata, arrays)


def calibrate(emulator: Emulator, grid: Grid, validation: Grid) -> Emulator:
    """Teach an emulator its own error.

    The training models show where it is large or small. Only unseen models can show its size.
    """
    head = emulator.arrays["guard.head"].copy()
    layers = [*layers_of(emulator.arrays, "guard"), head]
    ratios: dict[str, Any] = {}
    period_errors = {}
    for mode in emulator.metadata["modes"]:
        seen, unseen = (
            part.select((part["mode"] == mode) & (part["outcome"] == Outcome.LIMIT_CYCLE))
            for part in (grid, validation)
        )
        if len(unseen) < 2:
            raise InputError(f"the validation models hold too few {mode} limit cycles to measure errors")
        hidden, unseen_hidden = (
            np.asarray(last_hidden(layers, guard.scaled_features(stars_of(part), emulator.arrays["scaling"])))
            for part in (seen, unseen)
        )
        band = emulator.reference_band
        pattern = linear_head(
            hidden, 0.5 * np.log(curve_errors(emulator, seen, [band]).mse[band])[:, None], 1e-3
        )
        mse = curve_errors(emulator, unseen, emulator.series).mse
        expected = np.exp(unseen_hidden @ pattern[:-1, 0] + pattern[-1, 0])
        # The stated error is exceeded by one star in three, like a standard deviation.
        scales = {name: float(np.quantile(np.sqrt(mse[name]) / expected, 0.683)) for name in emulator.series}
        pattern[-1] += np.log(scales[band])
        head[:, MODES.index(mode) * PER_MODE + ERROR] = pattern[:, 0]
        ratios[mode] = {name: scale / scales[band] for name, scale in scales.items()}
        misses = screen_models(emulator, unseen).period / unseen["period"] - 1
        period_errors[mode] = float(np.sqrt(np.mean(misses**2)))
    metadata = emulator.metadata | {"error_ratios": ratios, "period_errors": period_errors}
    return Emulator(metadata, emulator.arrays | {"guard.head": head})


def train(
    grid: Grid, validation: Grid, *, steps: int | None = None, seed: int = 0, start: Emulator | None = None
) -> Emulator:
    """Train an emulator, from scratch or from `start`. The validation models only calibrate its errors."""
    if start and start.metadata["settings"]["recipe"] != "default":
        raise InputError("only an emulator of the default recipe can be trained further")
    steps = steps or default_steps(grid)
    guarded = guard_only(grid, validation, steps=max(steps // 3, 1), seed=seed, start=start)
    arrays, modes = dict(guarded.arrays), list(guarded.metadata["limit_cycles"])
    for mode in modes:
        models = teachers(grid, mode)
        arrays |= curves.learn_curves(
            mode,
            screen_models(guarded, models).features,
            curves.aligned_splines(models),
            steps=steps if mode == modes[0] else max(steps // 2, 1),
            seed=seed,
            start=layers_of(start.arrays, mode) if start else None,
        )
    settings = {"recipe": "default", "steps": steps, "seed": seed, "from": start.name if start else None}
    return calibrate(
        Emulator(guarded.metadata | {"modes": modes, "settings": settings}, arrays), grid, validation
    )
