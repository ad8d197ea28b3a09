"""The equation of state and the opacity of one composition, as a bicubic B-spline table.

The axes are ln T and ln R, with R = rho / (T / 1e6 K)**3. Newton's method needs continuous derivatives,
which splines give.
"""

import math

import numpy as np
import rm_tables
from scipy.interpolate import RectBivariateSpline
from scipy.ndimage import spline_filter1d

from lyrae import constants as c
from lyrae.pulsation.kernel import compiled

LN10 = math.log(10.0)
LOG_T = np.linspace(3.3, 6.6, 661)
LOG_R = np.linspace(-8.0, 1.0, 37)
T_NODES, R_NODES = LOG_T.size, LOG_R.size
LN_T_START, LN_T_STEP = float(LN10 * LOG_T[0]), float(LN10 * (LOG_T[1] - LOG_T[0]))
LN_R_START, LN_R_STEP = float(LN10 * LOG_R[0]), float(LN10 * (LOG_R[1] - LOG_R[0]))
LN_MEGAKELVIN = 6 * LN10

# The table holds the logarithms of P, E, 1 / kappa, c_p and (dlnV/dlnT)_P.
PRESSURE, ENERGY, TRANSPARENCY, HEAT_CAPACITY, EXPANSION = range(5)
QUANTITIES = 5
# Padded to one SIMD register, so that a single pass interpolates them all.
NODE_WIDTH = 8

# Hydrogen, helium, oxygen for the bulk of the metals, and an electron donor for Mg, Si and Fe.
_STAGES = np.array([1, 2, 8, 1])
_POTENTIALS_EV = np.array(
    [13.598, 24.587, 54.418, 13.618, 35.121, 54.936, 77.414, 113.90, 138.12, 739.33, 871.41, 7.9]
)
# Twice the ratio of statistical weights, ion over parent.
_WEIGHT_RATIOS = np.array([1.0, 4.0, 1.0, 8 / 9, 4.5, 4 / 3, 1 / 3, 4.0, 1.0, 4.0, 1.0, 2.0])
_DONORS_PER_METAL_AMU = 0.0045


@compiled
def _saha(nuclei_per_gram: np.ndarray, temperatures: np.ndarray, densities: np.ndarray) -> np.ndarray:
    """P and E of a partly ionised ideal gas with radiation, shape (2, temperatures, densities)."""
    result = np.empty((2, *densities.shape))
    for row, temperature in enumerate(temperatures):
        thermal = c.BOLTZMANN * temperature
        quantum_density = (2 * math.pi * c.ELECTRON_MASS * thermal / c.PLANCK**2) ** 1.5
        saha = _WEIGHT_RATIOS * quantum_density * np.exp(-_POTENTIALS_EV * c.ELECTRON_VOLT / thermal)
        saha = np.maximum(saha, 1e-30)
        radiation = c.RADIATION * temperature**4
        electrons = nuclei_per_gram[0]
        for column, density in enumerate(densities[row]):
            for _ in range(100):
                freed = charge_variance = binding = 0.0
                per_electron = 1.0 / (electrons * density)
                first = 0
                for element, stages in enumerate(_STAGES):
                    share, total, charge, charge_squared, potential, spent = 1.0, 1.0, 0.0, 0.0, 0.0, 0.0
                    for stage in range(1, stages + 1):
                        share *= saha[first + stage - 1] * per_electron
                        if share < 1e-60:
                            break
                        potential += _POTENTIALS_EV[first + stage - 1]
                        total += share
                        charge += stage * share
                        charge_squared += stage * stage * share
                        spent += potential * share
                    first += stages
                    weight = nuclei_per_gram[element] / total
                    freed += weight * charge
                    charge_variance += weight * (charge_squared - charge * charge / total)
                    binding += weight * spent
                if abs(freed - electrons) < 1e-10 * electrons:
                    break
                electrons *= (freed / electrons) ** (freed / (freed + charge_variance))
            gas = (nuclei_per_gram.sum() + electrons) * thermal
            result[0, row, column] = gas * density + radiation / 3
            result[1, row, column] = 1.5 * gas + binding * c.ELECTRON_VOLT + radiation / density
    return result


def _spline_coefficients(values: np.ndarray, axis: int) -> np.ndarray:
    """B-spline coefficients along an axis, with one more at each end. Odd padding keeps the end slopes."""
    margin = 10
    padding = [(margin, margin) if other == axis else (0, 0) for other in range(values.ndim)]
    padded = np.pad(values, padding, mode="reflect", reflect_type="odd")
    return spline_filter1d(padded, axis=axis).take(range(margin - 1, padded.shape[axis] - margin + 1), axis)


def _slope(values: np.ndarray, axis: int, step: float) -> np.ndarray:
    gradient = np.gradient(_spline_coefficients(values, axis), step, axis=axis)
    return gradient.take(range(1, values.shape[axis] + 1), axis)


def _ln_opacity(x: float, z: float) -> np.ndarray:
    """OPAL, with Ferguson et al. (2005) below 10,000 K, splined through the published nodes."""
    log_t = np.concatenate([np.linspace(3.3, 6.0, 55), np.linspace(6.1, 6.6, 6)])
    log_r = np.linspace(-8.0, 1.0, 19)
    temperature = 10 ** log_t[:, None]
    opacity = rm_tables.opacity(X=x, Z=z, cold="ferguson")(temperature, 10**log_r * (temperature / 1e6) ** 3)
    return RectBivariateSpline(log_t, log_r, np.log(opacity))(LOG_T, LOG_R)


def build_table(x: float, z: float) -> np.ndarray:
    """The flattened spline coefficients for hydrogen and metal mass fractions `x` and `z`."""
    nuclei = np.array([x / 1.00794, (1 - x - z) / 4.002602, z / 17.0, z * _DONORS_PER_METAL_AMU])
    temperature = 10 ** LOG_T[:, None]
    density = 10**LOG_R * (temperature / 1e6) ** 3
    pressure, energy = gas = _saha(nuclei / c.ATOMIC_MASS, temperature[:, 0], density)

    ln_gas = np.log(gas)
    by_density = _slope(ln_gas, 2, LN_R_STEP)
    by_temperature = _slope(ln_gas, 1, LN_T_STEP) - 3 * by_density
    expansion = by_temperature[0] / by_density[0]
    heat_capacity = (
        energy * by_temperature[1] + pressure / density * by_temperature[0] * expansion
    ) / temperature

    values = np.stack([*ln_gas, -_ln_opacity(x, z), np.log(heat_capacity), np.log(expansion)], axis=-1)
    table = np.zeros((T_NODES + 2, R_NODES + 2, NODE_WIDTH))
    table[..., :QUANTITIES] = _spline_coefficients(_spline_coefficients(values, 1), 0)
    return table.ravel()
