"""The numbers that describe a curve's shape. Observed fits and model curves both get them here."""

from functools import cache
from typing import Any, Literal

import numpy as np

from lyrae.errors import InputError

Convention = Literal["sine", "cosine"]

MAX_ORDER = 30
_FLUX_PER_MAG = -0.4 * np.log(10)


def check_form(order: Any, convention: str) -> None:
    """Refuse an order or a convention that cannot be used."""
    if convention not in ("sine", "cosine"):
        raise InputError(f"convention must be 'sine' or 'cosine', got {convention!r}")
    if order is not None and not (isinstance(order, int | np.integer) and 1 <= order <= MAX_ORDER):
        raise InputError(f"order must be a whole number from 1 to {MAX_ORDER}, got {order!r}")


def waves(phase: np.ndarray, order: int) -> np.ndarray:
    """1, cos, sin, cos 2, ... at each phase (in cycles), with shape (2 order + 1, phases)."""
    rows = np.ones((2 * order + 1, len(phase)))
    first = wave = np.exp(2j * np.pi * (phase % 1))
    for k in range(1, order + 1):
        rows[2 * k - 1], rows[2 * k] = wave.real, wave.imag
        wave = wave * first
    return rows


def describe(coefficients: np.ndarray, curves: np.ndarray, convention: Convention) -> dict[str, np.ndarray]:
    """The parameters of many curves, given their coefficients and their values at even phases from 0.

    The series is m = A0 + sum of Ak sin(2 pi k phase + phi_k), or the same with cos. Rk1 = Ak / A1, and
    phik1 = phi_k - k phi_1 in [0, 2 pi). `rise_time` runs from minimum to maximum light, in cycles.
    """
    terms = coefficients[:, 1::2] - 1j * coefficients[:, 2::2]
    size, angle = np.abs(terms), np.angle(terms) + (np.pi / 2 if convention == "sine" else 0)
    brightest, at_maximum = _extreme(curves, curves.argmin(axis=1))
    faintest, at_minimum = _extreme(curves, curves.argmax(axis=1))
    flux = curves - coefficients[:, :1]
    np.exp(np.multiply(flux, _FLUX_PER_MAG, out=flux), out=flux)
    parameters = {
        "mean": coefficients[:, 0] - 2.5 * np.log10(flux.mean(axis=1)),
        "magnitude_mean": coefficients[:, 0],
        "amplitude": faintest - brightest,
        "phase_of_maximum": at_maximum % 1,
        "rise_time": (at_maximum - at_minimum) % 1,
        "A1": size[:, 0],
    }
    with np.errstate(invalid="ignore", divide="ignore"):
        for k in range(2, terms.shape[1] + 1):
            parameters[f"R{k}1"] = size[:, k - 1] / size[:, 0]
            parameters[f"phi{k}1"] = (angle[:, k - 1] - k * angle[:, 0]) % (2 * np.pi)
    return parameters


def _extreme(curves: np.ndarray, index: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The value and phase of the parabola through each curve's sample `index` and its neighbours."""
    phases = curves.shape[1]
    before, here, after = curves[np.arange(len(curves)), (index + np.array([[-1], [0], [1]])) % phases]
    bend = before - 2 * here + after
    shift = 0.5 * (before - after) / np.where(bend == 0, 1, bend)
    return here - 0.25 * (before - after) * shift, (index + shift) / phases


def measure_curves(
    mag: Any, order: int | None = None, convention: Convention = "sine"
) -> dict[str, np.ndarray]:
    """Fourier parameters of evenly sampled curves, thousands at a time.

    Parameters
    ----------
    mag : array, shape (phases,) or (stars, phases)
        Magnitudes at phases 0, 1/n, ..., (n - 1)/n. A curve that holds NaN gets NaN.
    order : int, optional
        With an order, the means, amplitude and rise time are those of the series cut there, as an
        observed fit of that order gives them. Without, they are the curve's own, and the ratios
        and phases run to the fifth harmonic.

    Returns
    -------
    dict of arrays of shape (stars,), or () for one curve
        `mean` (the intensity mean), `magnitude_mean`, `amplitude`, `phase_of_maximum`, `rise_time`,
        `A1`, `R21`, `phi21`, `R31`, `phi31`, ...
    """
    check_form(order, convention)
    given = np.ma.filled(np.ma.asarray(mag, np.float64), np.nan)
    harmonics = order or 5
    if given.ndim == 0 or given.shape[-1] <= 2 * harmonics:
        raise InputError(f"{harmonics} harmonics need curves of more than {2 * harmonics} phases")
    phases = given.shape[-1]
    curves = given.reshape(-1, phases)
    projection = waves(np.arange(phases) / phases, harmonics).T * (2 / phases)
    projection[:, 0] /= 2
    fine = fine_waves(harmonics)
    blocks = []
    # Blocks that fit the processor's cache are faster, and bound the memory.
    step = max(1, 100_000 // phases)
    with np.errstate(invalid="ignore"):
        for start in range(0, max(len(curves), 1), step):
            block = curves[start : start + step]
            coefficients = block @ projection
            blocks.append(describe(coefficients, coefficients @ fine if order else block, convention))
    return {
        key: np.concatenate([block[key] for block in blocks]).reshape(given.shape[:-1]) for key in blocks[0]
    }


@cache
def fine_waves(order: int) -> np.ndarray:
    """`waves` at enough even phases to find the extremes of a series of this order."""
    phases = max(128, 24 * order)
    return waves(np.arange(phases) / phases, order)
