"""The parameters of a star, and how its composition follows from [Fe/H]."""

from enum import StrEnum
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from lyrae.errors import DomainError, InputError

MODES = ("F", "1O")
# In place of an index into MODES: whichever is stable.
ANY_MODE = -1
MODE_NAMES = {"F": "fundamental mode", "1O": "first overtone"}

# Asplund et al. (2005), as in equation 12 of Kumar et al. (2023).
SOLAR_Z_OVER_X = 0.0122 / 0.7392
PRIMORDIAL_HELIUM, HELIUM_PER_METAL = 0.245, 1.4


class Outcome(StrEnum):
    """What the solver found for one mode of one star."""

    LIMIT_CYCLE = "limit cycle"
    STATIC = "does not pulsate"
    UNSTABLE = "unstable cycle"  # Another mode grows on it, or its period doubles.
    UNSETTLED = "unsettled"
    FAILED = "failed"


class Star(NamedTuple):
    """What the solver needs to know. The convection settings are MESA-RSP's, and default to its set A."""

    mass: float
    logl: float
    teff: float
    z: float
    y: float
    eddy_viscosity: float = 0.25
    radiative_cooling: float = 0.0
    mixing_length: float = 1.5
    turbulent_pressure: float = 0.0
    turbulent_flux: float = 0.0
    convective_flux: float = 1.0

    @property
    def x(self) -> float:
        return 1 - self.y - self.z


CONVECTION = Star._fields[5:]
# The settings that best match real stars: see docs/physics.md.
BEST_CONVECTION = {
    "eddy_viscosity": 0.54,
    "radiative_cooling": 4.1,
    "mixing_length": 2.7,
    "turbulent_pressure": 0.0,
    "turbulent_flux": 0.0,
    "convective_flux": 0.36,
}


def default_convective_flux(mixing_length: Any) -> np.ndarray:
    """RSP's 1 for mixing lengths up to 2.2, so that its usual settings give its results, then the best value.

    The long best mixing length matches real stars only together with the weak best flux.
    """
    return np.interp(mixing_length, (2.2, 2.6), (1.0, BEST_CONVECTION["convective_flux"]))


def default_alpha_fe(feh: ArrayLike) -> np.ndarray:
    """[alpha/Fe] of Galactic stars: 0.3 below [Fe/H] = -1, falling to 0 at solar."""
    return 0.3 * np.minimum(np.maximum(np.negative(feh), 0.0), 1.0)


def _alpha_boost(alpha_fe: ArrayLike) -> np.ndarray:
    """The factor by which alpha elements raise Z (Salaris et al. 1993)."""
    return 0.638 * np.power(10.0, alpha_fe) + 0.362


_FEH_NODES = np.concatenate([[-12.0], np.linspace(-1, 0, 201), [3.0]])
_METALLICITY_NODES = _FEH_NODES + np.log10(_alpha_boost(default_alpha_fe(_FEH_NODES)))


def feh_of(z: Any, y: Any, alpha_fe: ArrayLike | None = None) -> np.ndarray:
    """[Fe/H] of a composition: the inverse of `composition`."""
    metallicity = np.log10(z / ((1.0 - y - z) * SOLAR_Z_OVER_X))
    if alpha_fe is None:
        return np.interp(metallicity, _METALLICITY_NODES, _FEH_NODES)
    return metallicity - np.log10(_alpha_boost(alpha_fe))


def composition(
    *, z: Any = None, feh: Any = None, x: Any = None, y: Any = None, alpha_fe: Any = None
) -> tuple[Any, Any]:
    """The metal and helium mass fractions (Z, Y), from `z` or `feh` and at most one of `x` and `y`.

    Helium defaults to Y = 0.245 + 1.4 Z. [Fe/H] = log(Z / X) - log(Z / X)_sun when `alpha_fe` is 0.
    """
    if (z is None) == (feh is None):
        raise InputError("give the metal content as either z or feh" + (", not both" * (z is not None)))
    if x is not None and y is not None:
        raise InputError("give either x or y, not both: the three mass fractions add up to 1")
    if z is None:
        boost = _alpha_boost(default_alpha_fe(feh) if alpha_fe is None else alpha_fe)
        ratio = SOLAR_Z_OVER_X * np.power(10.0, np.minimum(feh, 30.0)) * boost
        if x is not None:
            z = ratio * x
        elif y is not None:
            z = ratio * (1 - y) / (1 + ratio)
        else:
            z = ratio * (1 - PRIMORDIAL_HELIUM) / (1 + ratio * (1 + HELIUM_PER_METAL))
    if y is None:
        y = PRIMORDIAL_HELIUM + HELIUM_PER_METAL * z if x is None else 1 - x - z
    return z, y


def out_of_range(name: str, value: float, low: float, high: float, whose: str) -> str:
    """The reason for refusing a parameter, with a hint for the usual slips."""
    if np.isnan(value):
        return f"{name} is missing or not a number"
    reason = f"{name} = {value:.6g} is outside {whose} range, {low:.6g} to {high:.6g}"
    if name == "logl" and 10**low <= value <= 10**high:
        return f"{reason}; logl is log10(L / Lsun), so perhaps you mean {np.log10(value):.3f}"
    if name == "teff" and np.log10(low) - 0.1 <= value <= np.log10(high) + 0.1:
        return f"{reason}; teff is in kelvin, not a logarithm"
    if name == "z" and value < 0:
        return f"{reason}; z is a mass fraction, and [Fe/H] goes in feh"
    return reason


# Where the solver has been seen to work, with a margin. Emulators cover less.
SOLVER_RANGES = {
    "mass": (0.3, 1.2),
    "logl": (1.2, 2.3),
    "teff": (4500.0, 8500.0),
    "z": (1e-6, 0.04),
    "y": (0.15, 0.45),
    "eddy_viscosity": (0.02, 2.0),
    "radiative_cooling": (0.0, 8.0),
    "mixing_length": (0.5, 3.5),
    "turbulent_pressure": (0.0, 1.5),
    "turbulent_flux": (0.0, 0.1),
    "convective_flux": (0.1, 3.0),
}


def check_for_solver(name: str, value: float) -> None:
    low, high = SOLVER_RANGES[name]
    if not low <= value <= high:
        raise DomainError(out_of_range(name, value, low, high, "the solver's"))
