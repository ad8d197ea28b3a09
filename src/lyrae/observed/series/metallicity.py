"""Photometric [Fe/H] of RRab stars, from the period and the sine series' phi31."""

from typing import Any

import numpy as np

FEH_SCALE = "Jurcsik 1995"

# Constant, factor of the period (d), factor of phi31.
_RELATIONS = {
    "V": (-5.038, -5.394, 1.345),  # Jurcsik and Kovacs 1996
    "I": (-3.142, -4.902, 0.824),  # Smolec 2005
}
_RELATION_SCATTER = 0.2  # dex; benchmarks/fourier.py measures it against spectra
_LARGEST_PHASE_ERROR = 0.5
_PLAUSIBLE = (-3.5, 1.0)


def photometric_feh(band: str, period: Any, r21: Any, phi31: Any, phi31_err: Any = 0.0) -> tuple[Any, Any]:
    """[Fe/H] on the scale of Jurcsik (1995), and its error with the relation's scatter included.

    Both are NaN in bands other than V and I, for stars that are not clearly RRab, and where phi31 is
    too uncertain. Arrays broadcast.
    """
    constant, per_day, per_radian = _RELATIONS.get(band, (np.nan,) * 3)
    feh = constant + per_day * period + per_radian * (np.pi + (phi31 - np.pi) % (2 * np.pi))
    # First overtones reach 0.5 d, but stay near a sinusoid.
    fundamental = (period > 0.35) & (period < 1.0) & (r21 > np.where(period < 0.55, 0.3, 0.15))
    valid = fundamental & (phi31_err < _LARGEST_PHASE_ERROR) & (feh > _PLAUSIBLE[0]) & (feh < _PLAUSIBLE[1])
    error = np.hypot(per_radian * phi31_err, _RELATION_SCATTER)
    return np.where(valid, feh, np.nan)[()], np.where(valid, error, np.nan)[()]
