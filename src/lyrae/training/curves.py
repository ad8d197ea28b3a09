"""Learning one mode's curves: a network for their common shape, and a linear head for each series."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from lyrae.grid.storage import Grid
from lyrae.training.learn import Layers, jnp, last_hidden, learn, linear_head, new_layers
from lyrae.training.targets import reference_band, rise_phase, spline_coefficients

# Deep and narrow networks interpolate better than wide ones, and are quicker.
WIDTHS = {"F": (64,) * 6 + (128, 192), "1O": (64,) * 5 + (128,)}
NODES = 128
COMPONENTS = 128
# The series are so alike that each can be a mix of this many heads, which keeps the file small.
SHARED_HEADS = 14
# What counts as much as one magnitude.
UNITS = {"teff": 3000.0, "radius": 3.0, "velocity": 150.0}
# The series that shape the hidden layers, and their weights. The rest follow from them.
LEADING = {"V": 1.0, "I": 1.0, "U": 0.4, "Ks": 1.0, "velocity": 0.5, "radius": 0.5}
# Models that miss by more than about this rms, in magnitudes, pull less. Most have unresolved shocks.
OUTLIER = 0.01
OUTPUT_GAIN = 3.0
RATE, RIDGE = 2e-2, 1e-6
# The weight decay over a whole run. Small grids, which get fewer steps, need more in each.
TOTAL_DECAY = 600


def aligned_splines(grid: Grid, names: Sequence[str]) -> dict[str, np.ndarray]:
    """Series of models that have cycles, as spline coefficients from the rising branch on."""
    # The velocity has one clear rise. The light can have two, when the bump before minimum is strong.
    band = reference_band(grid.available)
    origin = rise_phase(grid.curves["velocity"] if "velocity" in grid.curves else -grid.series([band])[band])
    series = grid.series(names)
    return {name: spline_coefficients(series.pop(name), origin, NODES).astype(np.float32) for name in names}


def _loss(outputs: Any, targets: Any) -> Any:
    squared = jnp.sum((outputs - targets) ** 2, axis=1) / OUTPUT_GAIN**2
    return jnp.mean(jnp.sqrt(OUTLIER**2 + squared))


def learn_curves(
    mode: str,
    features: np.ndarray,
    splines: dict[str, np.ndarray],
    *,
    steps: int,
    seed: int,
    start: Layers | None = None,
) -> dict[str, np.ndarray]:
    """The arrays that an emulator holds for `mode`. `start` gives hidden layers to go on from."""
    weights = {name: weight for name, weight in LEADING.items() if name in splines} or dict.fromkeys(
        splines, 1.0
    )
    leading = np.hstack([splines[name] * (weight / UNITS.get(name, 1)) for name, weight in weights.items()])
    leading = (leading - leading.mean(axis=0)) / np.sqrt(NODES * sum(w**2 for w in weights.values()))
    axes = np.linalg.eigh(leading.T.astype(float) @ leading)[1][:, -COMPONENTS:]
    targets = OUTPUT_GAIN * leading @ axes

    layers = new_layers([features.shape[1], *WIDTHS[mode], targets.shape[1]], seed)
    layers[-1] *= 0
    if start:
        layers = [*start, linear_head(np.asarray(last_hidden([*start, None], features)), targets, 1e-4)]
        layers = [layer.astype(np.float32) for layer in layers]
    layers = learn(
        layers,
        features,
        targets,
        _loss,
        steps=steps,
        seed=seed,
        label=f"{mode} curves",
        rate=RATE,
        decay=TOTAL_DECAY / max(steps, 2000),
    )

    hidden = np.asarray(last_hidden(layers, features))
    squared = np.sum((hidden @ layers[-1][:-1] + layers[-1][-1] - targets) ** 2, axis=1) / OUTPUT_GAIN**2
    trust = 1 / np.sqrt(OUTLIER**2 + squared)
    units = np.array([UNITS.get(name, 1.0) for name in splines])
    stacked = np.stack(list(splines.values()), axis=-1) / units.astype(np.float32)
    flat = stacked.reshape(-1, len(splines))[:: max(len(stacked) // 2000, 1) | 1].astype(float)
    mix = np.linalg.eigh(flat.T @ flat)[1][:, -SHARED_HEADS:]
    heads = [linear_head(hidden, stacked @ column, RIDGE, trust) for column in mix.T]
    arrays = {f"{mode}.layer{index}": layer for index, layer in enumerate(layers[:-1])}
    return arrays | {f"{mode}.mix": mix * units[:, None], f"{mode}.heads": np.array(heads, np.float32)}
