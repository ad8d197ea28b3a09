"""The first stage: the classical periodogram of all bands together, and its highest peaks.

The sums come from one real FFT of the points spread on a grid with a Gaussian (Dutt and Rokhlin 1993).
They only nominate candidates, so 1% is accurate enough, and single precision will do.
"""

import numpy as np
from scipy import fft

from lyrae.compiling import entry
from lyrae.observed.periods.sample import Sample

SAMPLES_PER_PEAK = 3
_CELLS_PER_CYCLE = 2.5  # at the highest frequency
_SPREAD = 1.15  # the Gaussian's sigma, in cells
_REACH = 5  # cells on each side


def periodogram(sample: Sample, highest: float) -> tuple[float, np.ndarray]:
    """The frequency step, and the power at each multiple of it up to `highest`. A sinusoid has power 1."""
    cell = 1 / (_CELLS_PER_CYCLE * highest)
    cells = fft.next_fast_len(int(SAMPLES_PER_PEAK * sample.span / cell) + 64, real=True)
    weighted = sample.weight * sample.value
    norm = _SPREAD * np.sqrt(np.pi * sample.weight.sum() * (weighted @ sample.value))
    grid = np.zeros(cells, np.float32)
    _spread((sample.time - sample.time.min()) / cell + _REACH + 1, weighted / norm, grid)
    sums = fft.rfft(grid, overwrite_x=True)
    return 1 / (cells * cell), _power(sums[: int(cells / _CELLS_PER_CYCLE) + 2].view(np.float32), cells)


@entry(fastmath=True)
def _spread(positions: np.ndarray, values: np.ndarray, grid: np.ndarray) -> None:
    narrowing = np.exp(-1 / _SPREAD**2)
    for i, position in enumerate(positions):
        first = int(position + 0.5) - _REACH
        offset = first - position
        # Successive values of a Gaussian differ by a ratio that itself falls by a fixed ratio.
        height = values[i] * np.exp(-0.5 * (offset / _SPREAD) ** 2)
        ratio = np.exp(-(offset + 0.5) / _SPREAD**2)
        for j in range(first, first + 2 * _REACH + 1):
            grid[j] += height
            height *= ratio
            ratio *= narrowing


@entry(fastmath=True)
def _power(pairs: np.ndarray, cells: int) -> np.ndarray:
    """Squared moduli of (real, imaginary) pairs, divided by the Gaussian's own transform."""
    power = np.empty(len(pairs) // 2, np.float32)
    rate = (2 * np.pi * _SPREAD / cells) ** 2
    correction, ratio, growth = 1.0, np.exp(rate), np.exp(2 * rate)
    for k in range(len(power)):
        power[k] = (pairs[2 * k] ** 2 + pairs[2 * k + 1] ** 2) * correction
        correction *= ratio
        ratio *= growth
    return power


def highest_peaks(power: np.ndarray, first: int, last: int, most: int, floor: float) -> np.ndarray:
    """The positions, between samples, of at most `most` peaks above `floor` in `power[first:last]`."""
    position, height = np.empty(most), np.zeros(most)
    _keep_peaks(power, first, last, floor, position, height)
    return position[height > 0]


@entry()
def _keep_peaks(
    power: np.ndarray, first: int, last: int, floor: float, position: np.ndarray, height: np.ndarray
) -> None:
    lowest = 0
    for k in range(max(first, 1), min(last, len(power) - 1)):
        here = power[k]
        # A peak midway between samples is up to a third higher than they are.
        if here > 0.75 * floor and here > power[k - 1] and here >= power[k + 1]:
            left, right = np.float64(power[k - 1]), np.float64(power[k + 1])
            shift = 0.5 * (right - left) / (2 * here - left - right)
            top = here + 0.25 * (right - left) * shift
            if top > floor:
                position[lowest], height[lowest] = k + shift, top
                lowest, least = 0, height[0]
                for slot in range(len(height)):
                    if height[slot] < least:
                        lowest, least = slot, height[slot]
                floor = max(floor, least)
