"""Fitting a small dense network with JAX."""

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from lyrae.errors import needs_extra
from lyrae.progress import progress

with needs_extra("train"):
    import jax
    import jax.numpy as jnp
    import optax

# Each is (inputs + 1, outputs), with the bias in the last row.
Layers = list[Any]
Loss = Callable[[Any, Any], Any]

ACTIVATIONS = {
    "ramp": lambda x: 0.5 * x * (1 + x * jax.lax.rsqrt(1 + x * x)),
    "relu": jax.nn.relu,
    "tanh": jnp.tanh,
}
# Steps between refreshing the preconditioner's axes.
STEPS_PER_ROUND = 40


def new_layers(widths: Sequence[int], seed: int) -> Layers:
    """Glorot-uniform weights and zero biases."""
    random = np.random.default_rng(seed)
    return [
        np.vstack([random.uniform(-1, 1, shape) * np.sqrt(6 / sum(shape)), np.zeros(shape[1])]).astype(
            np.float32
        )
        for shape in pairwise(widths)
    ]


def last_hidden(layers: Layers, inputs: Any, activation: str = "ramp") -> Any:
    for layer in layers[:-1]:
        inputs = ACTIVATIONS[activation](inputs @ layer[:-1] + layer[-1])
    return inputs


def forward(layers: Layers, inputs: Any, activation: str = "ramp") -> Any:
    return last_hidden(layers, inputs, activation) @ layers[-1][:-1] + layers[-1][-1]


class _Moments(NamedTuple):
    """One layer's running means for SOAP (Vyas et al. 2024), which is Adam in the gradient's principal axes.

    On smooth functions it reaches errors several times smaller than Adam's in the same time.
    """

    gradient: Any
    square: Any
    left: Any
    right: Any


def _soap_step(moments: _Moments, axes: tuple[Any, Any], gradient: Any, step: Any) -> tuple[_Moments, Any]:
    first, second = 0.95, 0.99
    rotated = axes[0].T @ gradient @ axes[1]
    moments = _Moments(
        first * moments.gradient + (1 - first) * rotated,
        second * moments.square + (1 - second) * rotated**2,
        second * moments.left + (1 - second) * gradient @ gradient.T,
        second * moments.right + (1 - second) * gradient.T @ gradient,
    )
    scaled = moments.gradient / (jnp.sqrt(moments.square / (1 - second ** (step + 1))) + 1e-12)
    return moments, axes[0] @ scaled @ axes[1].T / (1 - first ** (step + 1))


def _refresh_axes(moments: _Moments, axes: tuple[Any, Any]) -> tuple[_Moments, tuple[Any, Any]]:
    left, right = (
        jnp.linalg.eigh(side / (jnp.trace(side) + 1e-30))[1] for side in (moments.left, moments.right)
    )
    turn_left, turn_right = left.T @ axes[0], axes[1].T @ right
    gradient, square = (
        turn_left @ moments.gradient @ turn_right,
        turn_left**2 @ moments.square @ turn_right**2,
    )
    return moments._replace(gradient=gradient, square=square), (left, right)


def learn(
    layers: Layers,
    inputs: np.ndarray,
    targets: np.ndarray,
    loss: Loss,
    *,
    steps: int,
    seed: int,
    label: str,
    rate: float = 3e-3,
    decay: float = 1e-2,
    batch: int = 512,
) -> Layers:
    """Lower `loss(outputs, targets)` over random batches, with a learning rate that falls to zero."""
    rounds = -(-steps // STEPS_PER_ROUND)
    total = rounds * STEPS_PER_ROUND
    schedule = optax.warmup_cosine_decay_schedule(0.0, rate, total // 20, total)

    @jax.jit
    def run_round(state: Any, axes: Any, batches: Any, data: Any) -> Any:
        def take_step(state: Any, rows: Any) -> Any:
            layers, moments, step = state
            gradients = jax.grad(lambda trial: loss(forward(trial, data[0][rows]), data[1][rows]))(layers)
            moments, moves = zip(
                *map(_soap_step, moments, axes, gradients, [step] * len(layers)), strict=True
            )
            layers = [w - schedule(step) * (move + decay * w) for w, move in zip(layers, moves, strict=True)]
            return (layers, moments, step + 1), None

        layers, moments, step = jax.lax.scan(take_step, state, batches)[0]
        moments, axes = zip(*map(_refresh_axes, moments, axes), strict=True)
        return (layers, moments, step), axes

    axes = tuple((jnp.eye(len(layer)), jnp.eye(layer.shape[1])) for layer in layers)
    moments = tuple(
        _Moments(0 * w, 0 * w, 0 * left, 0 * right) for w, (left, right) in zip(layers, axes, strict=True)
    )
    state = list(layers), moments, jnp.int32(0)
    data = jnp.asarray(inputs, jnp.float32), jnp.asarray(targets, jnp.float32)
    random = np.random.default_rng(seed)
    for _ in progress(range(rounds), label, "step", unit_scale=STEPS_PER_ROUND, delay=0):
        batches = random.integers(
            len(inputs), size=(STEPS_PER_ROUND, min(batch, len(inputs))), dtype=np.int32
        )
        state, axes = jax.block_until_ready(run_round(state, axes, batches, data))
    return [np.asarray(layer) for layer in state[0]]


def linear_head(
    hidden: np.ndarray, targets: np.ndarray, ridge: float, weights: np.ndarray | None = None
) -> np.ndarray:
    """The last layer that fits `targets` best, by ridge regression."""
    weights = np.ones(len(hidden)) if weights is None else weights
    centre, level = np.average(hidden, 0, weights), np.average(targets, 0, weights)
    centred = (hidden - centre).astype(float)
    gram = (centred.T * weights) @ centred
    gram += (ridge * np.trace(gram) / len(gram) + 1e-30) * np.eye(len(gram))
    slopes = np.linalg.solve(gram, (centred.T * weights) @ (targets - level))
    return np.vstack([slopes, level - centre @ slopes])
