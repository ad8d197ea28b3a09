"""Model curves as Fourier series, the form in which they meet the data.

A series is (mean, cos, sin, cos 2, sin 2, ...) on the last axis, as `waves` has it.
"""

from functools import cache

import numpy as np

from lyrae.curve import PROJECTION_FACTOR
from lyrae.emulator.model import Emulator
from lyrae.observed.series.parameters import waves

ORDER = 16
TERMS = 2 * ORDER + 1
VELOCITY = "velocity"
# Radial velocities are carried in this many km/s, which gives them the amplitudes of magnitudes.
VELOCITY_UNIT = 60.0


@cache
def even_waves(phases: int) -> np.ndarray:
    """`waves` at even phases from 0: a series times this is its curve."""
    return waves(np.arange(phases) / phases, ORDER)


@cache
def _spline_transform(nodes: int) -> np.ndarray:
    harmonic = (np.arange(TERMS) + 1) // 2
    # A cubic B-spline is a box convolved with itself three times.
    return even_waves(nodes).T * np.where(harmonic, 2, 1) / nodes * np.sinc(harmonic / nodes) ** 4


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
    series = emulator.splines(features, mode, wanted) @ _spline_transform(emulator.nodes)
    brightest = np.arctan2(-series[0, :, 2], -series[0, :, 1]) / (2 * np.pi)
    if VELOCITY in wanted:
        series[wanted.index(VELOCITY)] /= -PROJECTION_FACTOR * VELOCITY_UNIT
    chosen = series[[wanted.index(name) for name in names]]
    return delayed(chosen, phase - brightest).transpose(1, 0, 2)
