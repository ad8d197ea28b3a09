"""Where real RR Lyrae stars lie: the zero-age horizontal branch as it crosses the instability strip.

The values are those of Marconi et al. (2015, ApJ 808, 50), as listed in Table 1 of Kumar et al. (2023).
"""

import numpy as np
from numpy.typing import ArrayLike

_LOG_Z = np.log10([0.0001, 0.0003, 0.0006, 0.001, 0.004, 0.008, 0.02])
_MASS = (0.80, 0.72, 0.67, 0.64, 0.59, 0.57, 0.54)
_LOGL = (1.76, 1.72, 1.69, 1.67, 1.61, 1.58, 1.49)


def zero_age_mass(z: ArrayLike) -> np.ndarray:
    """Mass in solar units. It is held at its end values outside Z = 0.0001 to 0.02."""
    return np.interp(np.log10(z), _LOG_Z, _MASS)


def zero_age_logl(z: ArrayLike) -> np.ndarray:
    """log10(L / Lsun). Stars brighten as they evolve, so this is close to a lower envelope."""
    return np.interp(np.log10(z), _LOG_Z, _LOGL)
