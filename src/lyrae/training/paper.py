"""The network and training recipe of Kumar et al. (2023), section 4, on any grid."""

import warnings
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from scipy.linalg import block_diag

from lyrae.emulator.model import Emulator
from lyrae.emulator.screen import DRIVING, FEATURES, LN_PERIOD
from lyrae.errors import InputError
from lyrae.grid.storage import Grid
from lyrae.progress import progress
from lyrae.star import CONVECTION, Outcome, Star
from lyrae.training.errors import calibrate
from lyrae.training.learn import Layers, forward, jax, jnp, new_layers, optax
from lyrae.training.score import peak_phase
from lyrae.training.targets import reference_band, spline_coefficients, spline_values
from lyrae.training.train import default_steps, guard_only

OUTPUTS = 1000
BATCH = 32
FIRST_EPOCHS, ALL_EPOCHS = 1000, 11_000
RATE_DIVISOR = 5
STEPS_PER_CALL = 2000


class Architecture(NamedTuple):
    """The defaults are the best row of the paper's Table 3."""

    widths: tuple[int, ...] = (64, 128, 128)
    activation: str = "relu"
    rate: float = 1.7941e-3


def stepped_rates(rate: float, epochs: int) -> np.ndarray:
    """Constant for 1000 epochs. The count then restarts, and the rate is divided at each power of ten."""
    since_restart = np.maximum(np.arange(epochs) - FIRST_EPOCHS, 1)
    return rate / RATE_DIVISOR ** np.floor(np.log10(since_restart))


def examples(grid: Grid, bands: Sequence[str]) -> tuple[np.ndarray, dict[str, np.ndarray]]:
    """The fundamental-mode models' six inputs, and their curves at 1000 phases from maximum light."""
    models = grid.select((grid["mode"] == "F") & (grid["outcome"] == Outcome.LIMIT_CYCLE))
    if len(models) < 2:
        raise InputError(
            "the paper's recipe needs fundamental-mode limit cycles for training and for validation"
        )
    x = 1 - models["y"] - models["z"]
    inputs = np.column_stack(
        [models["mass"], models["logl"], models["teff"], x, models["z"], np.log10(models["period"])]
    )
    reference = reference_band(grid.available)
    series = models.series([reference, *bands])
    origin = peak_phase(-np.fft.rfft(series[reference]))
    return inputs, {band: spline_values(spline_coefficients(series[band], origin, OUTPUTS)) for band in bands}


def standardiser(inputs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each input's mean and inverse standard deviation."""
    varies = np.ptp(inputs, axis=0) > 0
    return inputs.mean(axis=0), varies / np.where(varies, inputs.std(axis=0), 1)


@cache
def _epoch_runner(activation: str) -> Callable[..., Any]:
    """Many epochs of Adam in one compiled call. Its epsilon is Keras's."""
    adam = optax.scale_by_adam(eps=1e-7)

    def loss(weights: Any, inputs: Any, targets: Any, present: Any) -> Any:
        return (
            present @ jnp.mean((forward(weights, inputs, activation) - targets) ** 2, axis=1) / present.sum()
        )

    @jax.jit
    def run(state: Any, batches: Any, rates: Any, inputs: Any, targets: Any) -> Any:
        def step(state: Any, batch: Any) -> Any:
            (layers, moments), (rows, rate) = state, batch
            # The last batch of an epoch is padded with -1.
            value, gradients = jax.value_and_grad(loss)(
                layers, inputs[rows], targets[rows], 1.0 * (rows >= 0)
            )
            moves, moments = adam.update(gradients, moments)
            return ([w - rate * move for w, move in zip(layers, moves, strict=True)], moments), value

        return jax.lax.scan(step, state, (batches, rates))

    return run


def fit_network(
    inputs: np.ndarray,
    targets: np.ndarray,
    architecture: Architecture,
    epochs: int,
    seed: int,
    label: str | None = None,
) -> tuple[Layers, np.ndarray]:
    """Train on standardised inputs. Returns the layers and each epoch's mean loss. A label shows progress."""
    layers = new_layers([inputs.shape[1], *architecture.widths, targets.shape[1]], seed)
    state = layers, optax.scale_by_adam().init(layers)
    data = jnp.asarray(inputs, jnp.float32), jnp.asarray(targets, jnp.float32)
    per_epoch = -(-len(inputs) // BATCH)
    # Calls of one size share one compilation.
    together = max(size for size in range(1, max(STEPS_PER_CALL // per_epoch, 1) + 1) if epochs % size == 0)
    random, losses = np.random.default_rng(seed), []
    calls = stepped_rates(architecture.rate, epochs).reshape(-1, together)
    for rates in progress(calls, label or "", "epoch", unit_scale=together, disable=label is None):
        order = np.full((together, per_epoch * BATCH), -1, np.int32)
        order[:, : len(inputs)] = random.permuted(np.tile(np.arange(len(inputs)), (together, 1)), axis=1)
        run = _epoch_runner(architecture.activation)
        state, values = run(state, order.reshape(-1, BATCH), np.repeat(rates, per_epoch), *data)
        losses.append(np.reshape(values, (together, per_epoch)).mean(axis=1))
    return [np.asarray(layer) for layer in state[0]], np.concatenate(losses)


def _input_layer(scaling: np.ndarray, mean: np.ndarray, gain: np.ndarray) -> np.ndarray:
    """The linear map from an emulator's features, and a 1, to the six standardised inputs and a 1."""
    one = np.eye(len(FEATURES) + 1)[-1]
    spread = np.divide(1, scaling[1], out=np.zeros(DRIVING), where=scaling[1] > 0)
    raw = {name: np.eye(len(one))[i] * spread[i] + scaling[0, i] * one for i, name in enumerate(Star._fields)}
    log_period = np.eye(len(one))[LN_PERIOD] / np.log(10)
    six = np.column_stack(
        [raw["mass"], raw["logl"], raw["teff"], one - raw["y"] - raw["z"], raw["z"], log_period]
    )
    return np.column_stack([(six - np.outer(one, mean)) * gain, one])


def _side_by_side(networks: Sequence[Layers], input_layer: np.ndarray) -> dict[str, np.ndarray]:
    """Independent networks as one with block-diagonal layers, which is the form an emulator holds."""
    first, *middle, last = zip(*networks, strict=True)
    layers = [input_layer @ np.hstack(first)]
    layers += [
        np.vstack([block_diag(*(w[:-1] for w in each)), np.hstack([w[-1] for w in each])]) for each in middle
    ]
    heads = np.vstack([block_diag(*(w[:-1] for w in last)), np.hstack([w[-1] for w in last])])
    heads = spline_coefficients(np.array(np.hsplit(heads, len(networks)), float), np.zeros(1), OUTPUTS)
    arrays = {f"F.layer{index}": layer.astype(np.float32) for index, layer in enumerate(layers)}
    return arrays | {"F.heads": heads.astype(np.float32), "F.mix": np.eye(len(networks))}


def paper_bands(grid: Grid) -> list[str]:
    return [band for band in "VI" if band in grid.available] or [reference_band(grid.available)]


def train_paper(
    grid: Grid, validation: Grid, *, epochs: int | None = None, seed: int = 0
) -> tuple[Emulator, dict[str, np.ndarray]]:
    """An emulator whose V and I curves come from the paper's networks, and their learning curves.

    The paper has no guard and no period of its own, so those come from the default recipe.
    """
    epochs, bands = epochs or ALL_EPOCHS, paper_bands(grid)
    grid = grid.select(grid["mode"] == "F")
    if varied := [name for name in CONVECTION if len(set(grid[name])) > 1]:
        warnings.warn(
            f"the paper's networks ignore {' and '.join(varied)}, which this grid varies", stacklevel=2
        )
    guarded = guard_only(grid, validation, steps=default_steps(grid) // 3, seed=seed)
    inputs, targets = examples(grid, bands)
    mean, gain = standardiser(inputs)
    fits = {
        band: fit_network((inputs - mean) * gain, targets[band], Architecture(), epochs, seed, band)
        for band in bands
    }
    arrays = _side_by_side(
        [layers for layers, _ in fits.values()], _input_layer(guarded.arrays["scaling"], mean, gain)
    )
    metadata = guarded.metadata | {"modes": ["F"], "series": bands, "nodes": OUTPUTS, "activation": "relu"}
    metadata["settings"] = {"recipe": "paper", "epochs": epochs, "seed": seed}
    emulator = calibrate(Emulator(metadata, guarded.arrays | arrays), validation)
    return emulator, {band: losses for band, (_, losses) in fits.items()}
