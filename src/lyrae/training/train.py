"""Training an emulator on a grid."""

import warnings

import numpy as np

from lyrae import __version__
from lyrae.emulator.model import Emulator, layers_of
from lyrae.errors import InputError
from lyrae.grid.storage import Grid
from lyrae.star import BEST_CONVECTION, MODE_NAMES, MODES, Outcome
from lyrae.training import curves, guard
from lyrae.training.errors import calibrate, held_out_errors
from lyrae.training.score import screen_models
from lyrae.training.targets import reference_band

FEWEST_MODELS = 20
# Barely unstable orbits continue the stable ones smoothly, and so steady the fit at the edge of a mode.
LARGEST_MULTIPLIER = 1.002


def default_steps(grid: Grid) -> int:
    """Two steps for each limit cycle, within limits."""
    return int(np.clip(2 * np.sum(grid["outcome"] == Outcome.LIMIT_CYCLE), 2000, 30_000))


def teaching_rows(grid: Grid, mode: str) -> np.ndarray:
    """The models whose curves a mode's network learns."""
    usable = (grid["outcome"] == Outcome.LIMIT_CYCLE) | (grid["multiplier"] < LARGEST_MULTIPLIER)
    usable &= grid["mode"] == mode
    band = reference_band(grid.available)
    usable[usable] = np.isfinite(grid.select(usable).series([band])[band]).all(axis=1)
    return usable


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
    for mode in (mode for mode in MODES if 0 < stable[mode] < FEWEST_MODELS):
        cause = f"it has {stable[mode]} limit cycles to train on, and needs {FEWEST_MODELS}"
        warnings.warn(f"the emulator will lack the {MODE_NAMES[mode]}: {cause}", stacklevel=2)
    known = np.where(np.isin(grid["mode"], modes), grid["period"], np.nan)
    misses = np.full(len(grid), np.nan)
    for mode in modes:
        rows = teaching_rows(grid, mode)
        misses[rows] = held_out_errors(grid.select(rows), mode, steps=max(steps // 3, 1), seed=seed)
    grid = Grid(grid.columns | {"period": known, "miss": misses}, grid.curves, grid.sources)

    ranges = guard.parameter_ranges(grid)
    scaling = guard.feature_scaling(grid.stars)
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
        models = grid.select(teaching_rows(grid, mode))
        arrays |= curves.learn_curves(
            mode,
            screen_models(guarded, models).features,
            curves.aligned_splines(models, models.available),
            steps=steps if mode == modes[0] else max(steps // 2, 1),
            seed=seed,
            start=layers_of(start.arrays, mode) if start else None,
        )
    settings = {"recipe": "default", "steps": steps, "seed": seed, "from": start.name if start else None}
    return calibrate(Emulator(guarded.metadata | {"modes": modes, "settings": settings}, arrays), validation)
