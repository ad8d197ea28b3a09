"""From a bolometric cycle to magnitudes, through static model atmospheres (MIST; Choi et al. 2016)."""

from collections.abc import Sequence
from functools import cache
from importlib.resources import files

import numpy as np
from numpy.typing import ArrayLike
from scipy.interpolate import NdBSpline, make_interp_spline

from lyrae.constants import SOLAR_LOGG, SOLAR_MBOL, SOLAR_TEFF

# The atmospheres' corrections have all but stopped changing with [Fe/H] here.
LOWEST_FEH = -4.0


@cache
def _spline(bands: tuple[str, ...]) -> NdBSpline:
    with (
        files("lyrae").joinpath("data/bolometric_corrections.npz").open("rb") as file,
        np.load(file) as table,
    ):
        coefficients = np.stack([table[band] for band in bands], axis=-1).astype(float)
        knots, degrees = [], (1, 3, 1)
        for axis, (name, degree) in enumerate(zip(("feh", "teff", "logg"), degrees, strict=True)):
            spline = make_interp_spline(table[name], coefficients, k=degree, axis=axis)
            coefficients = np.moveaxis(spline.c, 0, axis)
            knots.append(spline.t)
    return NdBSpline(tuple(knots), np.ascontiguousarray(coefficients), degrees, extrapolate=False)


def bolometric_corrections(
    bands: Sequence[str], feh: ArrayLike, teff: ArrayLike, logg: ArrayLike
) -> np.ndarray:
    """Mbol minus the magnitude, with the bands on the first axis. NaN outside the table."""
    points = np.stack(np.broadcast_arrays(np.maximum(feh, LOWEST_FEH), teff, logg), axis=-1)
    return np.moveaxis(_spline(tuple(bands))(points), -1, 0)


def effective_temperature(luminosity: np.ndarray, radius: np.ndarray) -> np.ndarray:
    """Teff in kelvin, from luminosity and radius in solar units."""
    return SOLAR_TEFF * np.sqrt(np.sqrt(luminosity) / radius)


def magnitudes(
    bands: Sequence[str], luminosity: np.ndarray, radius: np.ndarray, mass: ArrayLike, feh: ArrayLike
) -> dict[str, np.ndarray]:
    """Absolute magnitudes of a photosphere given in solar units. The arguments broadcast."""
    logg = SOLAR_LOGG + np.log10(mass / radius**2)
    corrections = bolometric_corrections(bands, feh, effective_temperature(luminosity, radius), logg)
    return dict(zip(bands, SOLAR_MBOL - 2.5 * np.log10(luminosity) - corrections, strict=True))
