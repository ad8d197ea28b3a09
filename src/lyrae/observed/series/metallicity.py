"""Photometric [Fe/H] of RRab stars, from the period and the sine series."""

from collections.abc import Mapping
from typing import Any

import numpy as np

FEH_SCALE = "Jurcsik 1995"

# Constant, and the factors of the period (d), phi31 and A2 (mag).
_RELATIONS = {
    "V": (-5.038, -5.394, 1.345, 0.0),  # Jurcsik and Kovacs 1996
    "I": (-6.125, -4.795, 1.181, 7.876),  # Smolec 2005, the three-parameter relation
}
_RELATION_SCATTER = 0.2  # dex; benchmarks/fourier.py measures it against spectra
_LARGEST_PHASE_ERROR = 0.5
_PLAUSIBLE = (-3.5, 1.0)


def looks_like_rrab(period: Any, r21: Any) -> Any:
    """First overtones reach 0.5 d, but stay near a sinusoid."""
    return (period > 0.35) & (period < 1.0) & (r21 > np.where(period < 0.55, 0.3, 0.15))


def photometric_feh(band: str, period: Any, parameters: Mapping[str, Any]) -> tuple[Any, Any]:
    """[Fe/H] on the scale of Jurcsik (1995), and its error with the relation's scatter included.

    `parameters` holds `A1`, `R21` and the sine series' `phi31`, and may hold `R21_err` and `phi31_err`.
    The result is NaN in bands other than V and I, for stars that are not clearly RRab, and where phi31
    is too uncertain. Arrays broadcast.
    """
    constant, per_day, per_radian, per_mag = _RELATIONS.get(band, (np.nan,) * 4)
    a1, r21, phi31 = (parameters.get(name, np.nan) for name in ("A1", "R21", "phi31"))
    r21_err, phi31_err = (parameters.get(name, 0.0) for name in ("R21_err", "phi31_err"))
    unwrapped = np.pi + (phi31 - np.pi) % (2 * np.pi)
    feh = constant + per_day * period + per_radian * unwrapped + per_mag * a1 * r21
    valid = (
        looks_like_rrab(period, r21)
        & (phi31_err < _LARGEST_PHASE_ERROR)
        & (feh > _PLAUSIBLE[0])
        & (feh < _PLAUSIBLE[1])
    )
    error = np.sqrt((per_radian * phi31_err) ** 2 + (per_mag * a1 * r21_err) ** 2 + _RELATION_SCATTER**2)
    return np.where(valid, feh, np.nan)[()], np.where(valid, error, np.nan)[()]
