"""Model curves as Fourier series, the form in which they meet the data.

A series is (mean, cos, sin, cos 2, sin 2, ...) on the last axis, as `waves` has it.
"""

from functools import cache, lru_cache

import numpy as np

from lyrae.curve import PROJECTION_FACTOR
from lyrae.emulator.model import Emulator
from lyrae.observed.series.parameters import waves
from lyrae.star import MODES

ORDER = 16
TERMS = 2 * ORDER + 1
VELOCITY = "velocity"
# Radial velocities are carried in this many km/s, which gives them the amplitudes of magnitudes.
VELOCITY_UNIT = 60.0


@cache
def even_waves(phases: int) -> np.ndarray:
    """`waves` at even phases from 0: a series times this is its curve."""
    return waves(np.arange(phases) / phases, ORDER)


@lru_cache(64)
def _series_layer(emulator: Emulator, mode: int, names: tuple[str, ...]) -> np.ndarray:
    """The emulator's last layer for `names`, with the step from splines to series folded in."""
    harmonic, nodes = (np.arange(TERMS) + 1) // 2, emulator.nodes
    # A cubic B-spline is a box convolved with itself three times.
    transform = even_waves(nodes).T * np.where(harmonic, 2, 1) / nodes * np.sinc(harmonic / nodes) ** 4
    scales = [-1 / (PROJECTION_FACTOR * VELOCITY_UNIT) if name == VELOCITY else 1 for name in names]
    heads = [emulator.head(MODES[mode], name)[:, :nodes] @ transform for name in names]
    return (np.hstack(heads) * np.repeat(scales, TERMS)).astype(np.float32)


def delayed(series: np.ndarray, phase: np.ndarray | float) -> np.ndarray:
    """The series of curves that come `phase` cycles later. `phase` broadcasts over the leading axes."""
    turn = np.exp(2j * np.pi * np.asarray(phase))[..., None]
    turns = np.cumprod(np.broadcast_to(turn, (*turn.shape[:-1], ORDER)), axis=-1)
    result = series.copy()
    result[..., 1:].view(complex)[...] *= turns
    return result


def slope(series: np.ndarray) -> np.ndarray:
    """The derivative of `delayed` by its phase."""
    result = series.copy()
    result[..., 0] = 0
    result[..., 1:].view(complex)[...] *= 2j * np.pi * np.arange(1, ORDER + 1)
    return result


def model_series(
    emulator: Emulator, features: np.ndarray, mode: int, names: tuple[str, ...], phase: np.ndarray | float = 0
) -> np.ndarray:
    """The series of screened stars, (stars, names, TERMS), with V's first harmonic brightest at `phase`.

    The data fix that phase whatever the curve's shape, so it hardly correlates with the other parameters.
    """
    wanted = tuple(dict.fromkeys((emulator.reference_band, *names)))
    layer = _series_layer(emulator, mode, wanted)
    series = emulator.hidden(features, mode)[:, : len(layer) - 1] @ layer[:-1] + layer[-1]
    series = series.reshape(len(features), len(wanted), TERMS).astype(float)
    brightest = np.arctan2(-series[:, 0, 2], -series[:, 0, 1]) / (2 * np.pi)
    return delayed(series[:, [wanted.index(name) for name in names]], (phase - brightest)[:, None])
