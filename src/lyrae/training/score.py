"""How far an emulator is from a grid's models."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import fft

from lyrae.emulator.model import Emulator, Screened
from lyrae.emulator.screen import OK
from lyrae.grid.storage import PHASES, Grid
from lyrae.star import MODES

# Phase shifts are searched on a grid this fine.
SHIFTS = 16 * PHASES
CHUNK = 1000


class CurveErrors(NamedTuple):
    """For each series and model, the paper's three statistics, and the curves that were compared."""

    mse: dict[str, np.ndarray]
    mae: dict[str, np.ndarray]
    r2: dict[str, np.ndarray]
    shift: np.ndarray  # cycles, after both curves were put at maximum light
    true: dict[str, np.ndarray]
    predicted: dict[str, np.ndarray]


def screen_models(emulator: Emulator, grid: Grid) -> Screened:
    """The guard's verdict on each row's star in that row's mode."""
    return emulator.screen(grid.stars, (grid["mode"] == MODES[1]).astype(np.int8))


def peak_phase(spectra: np.ndarray) -> np.ndarray:
    chunks = np.array_split(spectra, len(spectra) // CHUNK + 1)
    return np.concatenate([fft.irfft(chunk, SHIFTS).argmax(axis=1) / SHIFTS for chunk in chunks])


def curve_errors(emulator: Emulator, grid: Grid, names: Sequence[str]) -> CurveErrors:
    """Compare with models that have cycles, after one best phase shift for each star.

    Every model counts, also one that the guard would refuse.
    """
    band = emulator.reference_band
    needed = tuple(dict.fromkeys([band, *names]))
    screened = screen_models(emulator, grid)._replace(status=np.full(len(grid), OK, np.int8))
    true = grid.series(needed)
    spectrum = fft.rfft(true[band])
    lag = peak_phase(spectrum * fft.rfft(emulator.curves(screened, (band,), PHASES)[0].astype(float)).conj())
    curves = emulator.curves(screened, needed, np.arange(PHASES) / PHASES - lag[:, None])
    predicted = dict(zip(needed, curves, strict=True))

    misses = {name: predicted[name] - true[name] for name in names}
    mse = {name: np.mean(miss**2, axis=1) for name, miss in misses.items()}
    mae = {name: np.mean(np.abs(miss), axis=1) for name, miss in misses.items()}
    r2 = {name: 1 - mse[name] / true[name].var(axis=1) for name in names}
    return CurveErrors(mse, mae, r2, (lag - peak_phase(-spectrum) + 0.5) % 1 - 0.5, true, predicted)
