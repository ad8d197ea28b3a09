"""The static envelope, shot inward with the equations of the time step so that it rests on its own mesh."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.optimize import brentq

from lyrae import constants as c
from lyrae.pulsation import microphysics as gas
from lyrae.pulsation.equations import FOUR_PI, evaluate_interface, read_scalars
from lyrae.pulsation.kernel import compiled, vectorised
from lyrae.pulsation.lookup import exponentiate, interpolate, locate
from lyrae.pulsation.mesh import ANCHOR, LN_T, RADIUS, SIZE, TURBULENCE, ZONES, Mesh, new_mesh
from lyrae.pulsation.step import load_state
from lyrae.star import Star

LN_ANCHOR_T = math.log(11_000.0)
LN_BASE_T = math.log(2e6)
QUIET_BASE_ZONES = 5
TOO_HOT = 20.0
# Below the anchor, zone masses grow slowly at first. The front sinks there near minimum light, and coarse
# zones would put ripples in the light curve.
_DEPTHS = np.maximum(ANCHOR - np.arange(SIZE), 0)
_GROWTH_POWERS = _DEPTHS + 32 * np.expm1(-_DEPTHS / 40)


class SolverError(ArithmeticError):
    """The numerical method broke down for this star."""


@dataclass
class Envelope:
    """A star's mesh, its microphysics table and its state of rest, shape (4, SIZE)."""

    mesh: Mesh
    table: np.ndarray
    rest: np.ndarray


@vectorised
def _fill_zone(mesh: Mesh, table: np.ndarray, k: int, ln_t: float, ln_pressure: float) -> bool:
    """Find the volume of zone k at this temperature and pressure, unless radiation alone exceeds it."""
    temperature = math.exp(ln_t)
    gas_pressure = math.exp(ln_pressure) - c.RADIATION * temperature**4 / 3.0
    if gas_pressure < 1e-3 * math.exp(ln_pressure):
        return False
    mesh.ln_t[k] = ln_t
    mesh.volume[k] = c.BOLTZMANN * temperature / (c.ATOMIC_MASS * gas_pressure)
    for _ in range(30):
        locate(mesh, k)
        interpolate(mesh, table, k)
        change = (ln_pressure - mesh.ln_gas[gas.PRESSURE, k]) / mesh.gas_by_v[gas.PRESSURE, k]
        if abs(change) < 1e-12:
            exponentiate(mesh, k)
            return True
        mesh.volume[k] *= math.exp(min(max(change, -1.0), 1.0))
    return False


@vectorised
def _excess_luminosity(mesh: Mesh, table: np.ndarray, k: int, ln_t: float, ln_pressure: float) -> float:
    if not _fill_zone(mesh, table, k, ln_t, ln_pressure):
        return 1e3
    evaluate_interface(mesh, read_scalars(mesh), k)
    return math.asinh(mesh.luminosity[0, k] / mesh.core_luminosity - 1.0)


@compiled
def _balance_zone(mesh: Mesh, table: np.ndarray, k: int, ln_pressure: float) -> bool:
    """Find the lowest temperature of zone k at which the star's luminosity leaves it (Illinois method)."""
    low = high = mesh.ln_t[k + 1]
    low_excess = high_excess = math.asinh(-1.0)
    while high_excess < 0.0:
        low, low_excess, high = high, high_excess, high + 0.02
        high_excess = _excess_luminosity(mesh, table, k, high, ln_pressure)
    for _ in range(100):
        trial = high - high_excess * (high - low) / (high_excess - low_excess)
        excess = _excess_luminosity(mesh, table, k, trial, ln_pressure)
        if abs(excess) < 1e-10 or abs(high - low) < 1e-14:
            return abs(excess) < 1e-3
        if excess * high_excess < 0.0:
            low, low_excess = high, high_excess
        else:
            low_excess *= 0.5
        high, high_excess = trial, excess
    return False


@compiled
def _shoot(
    mesh: Mesh, table: np.ndarray, mass: float, radius: float, outer_mass: float, growth: float, last: int
) -> float:
    """Integrate from the surface down to zone `last`, and return its ln T, or TOO_HOT if it gets lost."""
    mesh.dt = 1e30  # With no inertia, w takes its steady value.
    ln_t = 0.25 * math.log(mesh.core_luminosity / (2.0 * FOUR_PI * c.STEFAN_BOLTZMANN * radius**2))
    pressure = mesh.outside_pressure = c.RADIATION * math.exp(4.0 * ln_t) / 3.0
    for k in range(ZONES, last - 1, -1):
        mesh.zone_mass[k] = outer_mass * growth ** _GROWTH_POWERS[k]
        mesh.interface_mass[k] = 0.5 * (mesh.zone_mass[k] + mesh.zone_mass[k + 1])
        mesh.per_interface_mass[k] = 1.0 / mesh.interface_mass[k]
        mesh.radius[k], mesh.gm[k] = radius, c.GRAVITY * mass
        pressure += mesh.gm[k] * mesh.interface_mass[k] / (FOUR_PI * radius**4)
        if k == ZONES:
            filled = _fill_zone(mesh, table, k, ln_t, math.log(pressure))
        else:
            filled = _balance_zone(mesh, table, k, math.log(pressure))
        radius_cubed = radius**3 - 3.0 * mesh.volume[k] * mesh.zone_mass[k] / FOUR_PI
        mass -= mesh.zone_mass[k]
        if not filled or radius_cubed <= 0.0 or mass <= 0.0 or mesh.ln_t[k] > LN_BASE_T + 0.5:
            return TOO_HOT
        radius = radius_cubed ** (1.0 / 3.0)
    mesh.radius[last - 1] = radius
    return mesh.ln_t[last]


@compiled
def at_photosphere(mesh: Mesh, values: np.ndarray) -> float:
    """Interpolate a quantity of the interfaces to optical depth 2/3."""
    depth_left = 2.0 / 3.0
    for k in range(ZONES, 0, -1):
        depth = mesh.zone_mass[k] / (mesh.gas[gas.TRANSPARENCY, k] * FOUR_PI * mesh.radius[k] ** 2)
        if depth > depth_left:
            return values[k] + (values[k - 1] - values[k]) * depth_left / depth
        depth_left -= depth
    return math.nan


def photospheric_radius(envelope: Envelope) -> float:
    """The radius at optical depth 2/3 of the envelope at rest."""
    load_state(envelope.mesh, envelope.table, envelope.rest)
    return at_photosphere(envelope.mesh, envelope.mesh["radius"])


def _set_convection(mesh: Mesh, star: Star) -> None:
    """RSP's multipliers times Kuhfuss's base values, with the mixing length folded in."""
    alpha = star.mixing_length
    mesh["source"] = alpha * math.sqrt(2 / 3) / 2
    mesh["flux"] = alpha * star.convective_flux * math.sqrt(2 / 3) / 2
    mesh["dissipation"] = 8 / 3 * math.sqrt(2 / 3) / alpha
    mesh["cooling"] = 4 * c.STEFAN_BOLTZMANN * (2 * math.sqrt(3) * star.radiative_cooling / alpha) ** 2
    mesh["eddy_viscosity"] = alpha * star.eddy_viscosity
    mesh["may_convect"][QUIET_BASE_ZONES + 1 : ZONES] = 1.0


def build_envelope(star: Star) -> Envelope:
    """The envelope in equilibrium without turbulent pressure and flux, which `linear.relax` adds."""
    mesh, table = new_mesh(), gas.build_table(star.x, star.z)
    _set_convection(mesh, star)
    mass, luminosity = star.mass * c.SOLAR_MASS, 10**star.logl * c.SOLAR_LUMINOSITY
    mesh["core_luminosity"] = mesh["old_luminosity"][0] = mesh["luminosity"][0, 0] = luminosity
    photosphere = math.sqrt(luminosity / (FOUR_PI * c.STEFAN_BOLTZMANN * star.teff**4))

    def anchor_miss(ln_mass: float, radius: float) -> float:
        return _shoot(mesh, table, mass, radius, math.exp(ln_mass), 1.0, ANCHOR) - LN_ANCHOR_T

    def base_miss(growth: float) -> float:
        return _shoot(mesh, table, mass, radius, math.exp(ln_outer_mass), growth, 1) - LN_BASE_T

    ln_area = math.log(FOUR_PI * photosphere**2)
    radius = shifted = 1.008 * photosphere
    try:
        # Teff belongs to optical depth 2/3. Holding it at the last zone would make periods 1.6% short.
        for _ in range(3):
            radius = shifted
            ln_outer_mass = brentq(anchor_miss, ln_area - 5, ln_area + 4, args=(radius,), xtol=1e-7)
            anchor_miss(ln_outer_mass, radius)
            shifted = radius * photosphere / at_photosphere(mesh, mesh["radius"])
        miss = base_miss(brentq(base_miss, 1.03, 1.4, xtol=1e-8))
    except ValueError:
        miss = math.nan
    if not abs(miss) < 0.05:
        raise SolverError("no static envelope was found")

    mesh["per_zone_mass"][1 : ZONES + 1] = 1 / mesh["zone_mass"][1 : ZONES + 1]
    rest = np.zeros((4, SIZE))
    rest[RADIUS], rest[LN_T], rest[TURBULENCE] = mesh["radius"], mesh["ln_t"], mesh["w"][0]
    return Envelope(mesh, table, rest)
