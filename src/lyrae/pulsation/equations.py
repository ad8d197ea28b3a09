"""The discrete equations of radial pulsation with Kuhfuss's turbulent convection.

The physics is that of Kuhfuss (1986), Smolec & Moskalik (2008) and Paxton et al. (2019). docs/physics.md
writes it out. The unknowns are ln T of each zone and the velocity u of each interface. The turbulent speed w
is solved in closed form at each interface.
"""

import math
from typing import NamedTuple

import numpy as np

from lyrae.constants import STEFAN_BOLTZMANN
from lyrae.pulsation import microphysics as gas
from lyrae.pulsation.dual import Dual, chain, chain2, load, positive_part, sqrt, store
from lyrae.pulsation.kernel import inlined, vectorised
from lyrae.pulsation.lookup import exponentiate, interpolate, locate
from lyrae.pulsation.mesh import RADIUS, VELOCITY, ZONES, Mesh

FOUR_PI = 4 * math.pi
# The new time's weight in the luminosity. A half would leave the thin outer zones ringing.
LUMINOSITY_WEIGHT = 2 / 3
SHOCK_VISCOSITY, SHOCK_THRESHOLD = 4.0, 0.1


class Scalars(NamedTuple):
    """The mesh's single numbers. A loop is vectorised only if they are read before it."""

    dt: float
    outside_pressure: float
    source: float
    dissipation: float
    cooling: float
    flux: float
    turbulent_pressure: float


@inlined
def read_scalars(mesh: Mesh) -> Scalars:
    return Scalars(
        mesh.dt,
        mesh.outside_pressure,
        mesh.source,
        mesh.dissipation,
        mesh.cooling,
        mesh.flux,
        mesh.turbulent_pressure,
    )


class Zone(NamedTuple):
    ln_t: Dual
    temperature: Dual
    volume: Dual
    ln_pressure: Dual
    pressure: Dual
    energy: Dual
    ln_conductivity: Dual
    conductivity: Dual  # T^4 / kappa
    adiabatic_gradient: Dual  # P Q / c_p
    enthalpy: Dual  # T c_p / V
    buoyancy: Dual  # T P Q
    leakage: Dual  # T^3 V^2 / (c_p kappa)
    shear: Dual  # d(u / r) / dm
    stress: Dual  # every pressure, averaged over the step


@inlined
def _ln_tabulated(mesh: Mesh, quantity: int, k: int, ln_t: Dual, ln_v: Dual) -> Dual:
    return chain2(
        mesh.ln_gas[quantity, k], mesh.gas_by_t[quantity, k], ln_t, mesh.gas_by_v[quantity, k], ln_v
    )


@inlined
def _tabulated(mesh: Mesh, quantity: int, k: int, ln_t: Dual, ln_v: Dual) -> Dual:
    value = mesh.gas[quantity, k]
    return chain(value, value, _ln_tabulated(mesh, quantity, k, ln_t, ln_v))


@inlined
def _zone(mesh: Mesh, scalars: Scalars, k: int, ln_t: Dual, u_inner: Dual, u_outer: Dual) -> Zone:
    swept = 0.5 * scalars.dt * FOUR_PI * mesh.per_zone_mass[k] * mesh.per_volume[k]
    ln_v = chain2(0.0, -swept * mesh.radius[k - 1] ** 2, u_inner, swept * mesh.radius[k] ** 2, u_outer)
    volume = chain(mesh.volume[k], mesh.volume[k], ln_v)
    density = chain(mesh.per_volume[k], -mesh.per_volume[k], ln_v)
    temperature = chain(mesh.temperature[k], mesh.temperature[k], ln_t)
    t4 = chain(mesh.temperature[k] ** 4, 4.0 * mesh.temperature[k] ** 4, ln_t)

    pressure = _tabulated(mesh, gas.PRESSURE, k, ln_t, ln_v)
    conductivity = t4 * _tabulated(mesh, gas.TRANSPARENCY, k, ln_t, ln_v)
    heat_content = temperature * _tabulated(mesh, gas.HEAT_CAPACITY, k, ln_t, ln_v)
    per_heat_content = 1.0 / heat_content
    buoyancy = pressure * volume * _tabulated(mesh, gas.EXPANSION, k, ln_t, ln_v)

    compression = positive_part((u_inner - u_outer) * mesh.per_sound_speed[k] - SHOCK_THRESHOLD)
    shock = SHOCK_VISCOSITY * mesh.old_pressure[k] * (compression * compression)
    turbulent = (
        0.5 * scalars.turbulent_pressure * mesh.old_zone_turbulence[k] * (density + 1.0 / mesh.old_volume[k])
    )
    return Zone(
        ln_t,
        temperature,
        volume,
        _ln_tabulated(mesh, gas.PRESSURE, k, ln_t, ln_v),
        pressure,
        _tabulated(mesh, gas.ENERGY, k, ln_t, ln_v),
        4.0 * ln_t + _ln_tabulated(mesh, gas.TRANSPARENCY, k, ln_t, ln_v),
        conductivity,
        buoyancy * per_heat_content,
        heat_content * density,
        buoyancy,
        conductivity * (volume * volume) * per_heat_content,
        (u_outer * mesh.per_old_radius[k] - u_inner * mesh.per_old_radius[k - 1]) * mesh.per_zone_mass[k],
        mesh.old_pressure[k]
        + mesh.pressure_weight[k] * (pressure - mesh.old_pressure[k])
        + shock
        + turbulent,
    )


@inlined
def _logarithmic_mean(low: Dual, high: Dual, ln_ratio: Dual) -> Dual:
    """(high - low) / ln(high / low), with a series where that would be 0 / 0."""
    close = abs(ln_ratio.value) < 1e-2
    inverse = 1.0 / (1.0 if close else ln_ratio.value)
    mean = 0.5 * (low.value + high.value)
    value = mean * (1.0 - ln_ratio.value**2 / 12.0) if close else (high.value - low.value) * inverse
    by_high = 0.5 - ln_ratio.value / 6.0 if close else (1.0 - value / high.value) * inverse
    return chain2(value, (value - by_high * high.value) / low.value, low, by_high, high)


@inlined
def _transport(
    mesh: Mesh, scalars: Scalars, k: int, below: Zone, above: Zone, radius: Dual
) -> tuple[Dual, Dual]:
    """The turbulent speed and the luminosity at interface k."""
    area = FOUR_PI * (radius * radius)
    per_mass = mesh.per_interface_mass[k]
    volume = 0.5 * (below.volume + above.volume)
    pressure_volume = 0.5 * (below.pressure * below.volume + above.pressure * above.volume)
    scale_height = area * pressure_volume * (1.0 / (FOUR_PI * mesh.gm[k]))
    per_scale_height = 1.0 / scale_height
    ln_t_step = above.ln_t - below.ln_t
    # With dP in place of dlnP this turns negative when a shock crosses the ionisation front.
    adiabatic_step = (
        0.5 * (below.adiabatic_gradient + above.adiabatic_gradient) * (above.ln_pressure - below.ln_pressure)
    )
    superadiabatic = area * scale_height / volume * per_mass * (adiabatic_step - ln_t_step)

    # 2 (w - old w) / dt = gain - linear_loss w - quadratic_loss w^2
    inertia = 2.0 / scalars.dt
    buoyant = 0.5 * scalars.source * (below.buoyancy + above.buoyancy) * superadiabatic * per_scale_height
    stirred = (0.5 * FOUR_PI) * (
        mesh.viscosity[k] * (below.shear * below.shear) + mesh.viscosity[k + 1] * (above.shear * above.shear)
    )
    gain = positive_part(buoyant + stirred + inertia * mesh.old_w[k]) * mesh.may_convect[k]
    old_volume = 0.5 * (mesh.old_volume[k] + mesh.old_volume[k + 1])
    expansion = positive_part(1.0 + 0.5 * scalars.turbulent_pressure * (volume * (1.0 / old_volume) - 1.0))
    radiated = 0.5 * scalars.cooling * (below.leakage + above.leakage) * (per_scale_height * per_scale_height)
    linear_loss = inertia * expansion + radiated + 1e-30
    quadratic_loss = scalars.dissipation * per_scale_height
    w = 2.0 * gain / (linear_loss + sqrt(linear_loss * linear_loss + 4.0 * gain * quadratic_loss))

    convective = 0.5 * scalars.flux * area * (below.enthalpy + above.enthalpy) * superadiabatic * w
    conductivity = _logarithmic_mean(
        below.conductivity, above.conductivity, above.ln_conductivity - below.ln_conductivity
    )
    radiative = (-16.0 / 3.0 * STEFAN_BOLTZMANN * per_mass) * (area * area) * conductivity * ln_t_step
    t2 = below.temperature * below.temperature
    escaping = 2.0 * STEFAN_BOLTZMANN * area * (t2 * t2)
    return w, mesh.is_surface[k] * escaping + (1.0 - mesh.is_surface[k]) * (radiative + convective)


@inlined
def evaluate_interface(mesh: Mesh, scalars: Scalars, k: int) -> None:
    """Store w, L and the momentum residual of interface k, and the local heating of the zone below it."""
    u_below = Dual(mesh.u[k - 1], 0.0, 0.0, 1.0, 0.0, 0.0)
    u = Dual(mesh.u[k], 0.0, 0.0, 0.0, 1.0, 0.0)
    u_above = Dual(mesh.u[k + 1], 0.0, 0.0, 0.0, 0.0, 1.0)
    below = _zone(mesh, scalars, k, Dual(mesh.ln_t[k], 1.0, 0.0, 0.0, 0.0, 0.0), u_below, u)
    above = _zone(mesh, scalars, k + 1, Dual(mesh.ln_t[k + 1], 0.0, 1.0, 0.0, 0.0, 0.0), u, u_above)
    radius = chain(mesh.radius[k], 0.5 * scalars.dt, u)
    w, luminosity = _transport(mesh, scalars, k, below, above, radius)
    store(mesh.w, k, w)
    store(mesh.luminosity, k, luminosity)

    # These forms of the area and of gravity make the step conserve energy exactly.
    old_radius, old_u = mesh.state[RADIUS, k], mesh.state[VELOCITY, k]
    area = (FOUR_PI / 3.0) * (radius * (radius + old_radius) + old_radius**2)
    gravity = mesh.gm[k] * mesh.per_old_radius[k] / radius
    friction_below = FOUR_PI * mesh.viscosity[k] * mesh.old_zone_w[k] * below.shear
    friction_above = FOUR_PI * mesh.viscosity[k + 1] * mesh.old_zone_w[k + 1] * above.shear
    stress_above = mesh.is_surface[k] * scalars.outside_pressure + (1.0 - mesh.is_surface[k]) * above.stress
    force = area * (below.stress - stress_above) + (friction_above - friction_below) * mesh.per_old_radius[k]
    store(mesh.momentum, k, u - old_u - scalars.dt * (force * mesh.per_interface_mass[k] - gravity))

    old_spin = old_u * mesh.per_old_radius[k] - mesh.state[VELOCITY, k - 1] * mesh.per_old_radius[k - 1]
    dissipated = 0.5 * scalars.dt * friction_below * (below.shear + old_spin * mesh.per_zone_mass[k])
    work = below.stress * (below.volume - mesh.old_volume[k])
    store(mesh.heat, k, below.energy - mesh.old_energy[k] - mesh.old_zone_turbulence[k] + work - dissipated)


@inlined
def _assemble_energy_row(mesh: Mesh, scalars: Scalars, k: int) -> None:
    """Zone k's energy residual, then its derivatives by u and ln T in turn, from u[k - 2] outward."""
    new_weight = LUMINOSITY_WEIGHT * scalars.dt * mesh.per_zone_mass[k]
    old_weight = (1.0 - LUMINOSITY_WEIGHT) * scalars.dt * mesh.per_zone_mass[k]
    w_inner, w_outer = load(mesh.w, k - 1), load(mesh.w, k)
    inner = 0.5 * (w_inner * w_inner) - new_weight * load(mesh.luminosity, k - 1)
    outer = 0.5 * (w_outer * w_outer) + new_weight * load(mesh.luminosity, k) + load(mesh.heat, k)
    row = mesh.energy_row
    row[0, k] = inner.value + outer.value + old_weight * (mesh.old_luminosity[k] - mesh.old_luminosity[k - 1])
    row[1, k] = inner.by_u_below
    row[2, k] = inner.by_t_below
    row[3, k] = inner.by_u + outer.by_u_below
    row[4, k] = inner.by_t_above + outer.by_t_below
    row[5, k] = inner.by_u_above + outer.by_u
    row[6, k] = outer.by_t_above
    row[7, k] = outer.by_u_above


@vectorised
def move(mesh: Mesh) -> None:
    """The radii and volumes that the guessed velocities give."""
    half_step = 0.5 * mesh.dt
    mesh.radius[0] = mesh.state[RADIUS, 0]
    for k in range(1, ZONES + 1):
        mesh.radius[k] = mesh.state[RADIUS, k] + half_step * (mesh.u[k] + mesh.state[VELOCITY, k])
    for k in range(1, ZONES + 1):
        inner, outer = mesh.radius[k - 1], mesh.radius[k]
        mesh.volume[k] = FOUR_PI / 3.0 * (outer**3 - inner**3) * mesh.per_zone_mass[k]


@vectorised
def evaluate(mesh: Mesh, table: np.ndarray) -> None:
    """The residuals and their Jacobian at the guess in `mesh.ln_t` and `mesh.u`."""
    scalars = read_scalars(mesh)
    move(mesh)
    for k in range(1, ZONES + 1):
        locate(mesh, k)
    for k in range(1, ZONES + 1):
        interpolate(mesh, table, k)
    for k in range(1, ZONES + 1):
        exponentiate(mesh, k)
    for k in range(1, ZONES + 1):
        evaluate_interface(mesh, scalars, k)
    for k in range(1, ZONES + 1):
        _assemble_energy_row(mesh, scalars, k)
