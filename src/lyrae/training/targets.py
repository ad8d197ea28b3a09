"""A grid's curves as a network should learn them: aligned, and as spline coefficients."""

from collections.abc import Sequence

import numpy as np
from scipy import fft


def reference_band(names: Sequence[str]) -> str:
    """The band whose maximum is phase 0."""
    return "V" if "V" in names else names[0]


def rise_phase(rising: np.ndarray) -> np.ndarray:
    """The phase at which a series rises, as a circular mean weighted by the square of its slope.

    It moves smoothly with the parameters, whereas maximum light jumps between two humps. It also holds the
    steepest part of the curve still, which is the hardest to interpolate.
    """
    slope = np.maximum(np.roll(rising, -1, axis=-1) - np.roll(rising, 1, axis=-1), 0)
    return -np.angle(fft.rfft(slope**2)[..., 1]) / (2 * np.pi)


def spline_coefficients(curves: np.ndarray, origin: np.ndarray, nodes: int) -> np.ndarray:
    """Periodic cubic B-splines through evenly sampled curves, with node 0 at the phase `origin` of each."""
    harmonics = np.arange(min(nodes, curves.shape[-1]) // 2)
    spectrum = fft.rfft(curves, norm="forward")[..., harmonics] * np.exp(
        2j * np.pi * origin[..., None] * harmonics
    )
    return fft.irfft(spectrum * 3 / (2 + np.cos(2 * np.pi * harmonics / nodes)), nodes, norm="forward")


def spline_values(coefficients: np.ndarray) -> np.ndarray:
    """The values of periodic cubic B-splines at their nodes."""
    return (np.roll(coefficients, 1, axis=-1) + 4 * coefficients + np.roll(coefficients, -1, axis=-1)) / 6
