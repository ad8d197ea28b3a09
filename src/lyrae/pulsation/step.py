"""One implicit time step: Newton's method on the banded system."""

import math

import numpy as np

from lyrae.constants import KM
from lyrae.pulsation import microphysics as gas
from lyrae.pulsation.dual import Dual, load
from lyrae.pulsation.equations import FOUR_PI, evaluate, move
from lyrae.pulsation.kernel import compiled, inlined, vectorised
from lyrae.pulsation.mesh import LN_T, RADIUS, SIZE, TURBULENCE, VELOCITY, ZONES, Mesh

# Corrections are measured in ln T, and in velocity on this scale.
VELOCITY_SCALE = 10 * KM
LARGEST_CORRECTION = 0.08
MOST_ITERATIONS = 25


@vectorised
def _diffuse_turbulence(mesh: Mesh) -> None:
    """Let the turbulent flux move w^2 between interfaces, implicitly and conserving its total."""
    conductance, ratio, energy = mesh.eliminated[0], mesh.eliminated[1], mesh.eliminated[2]
    for k in range(1, ZONES + 1):
        inner, outer = mesh.old_w[k - 1], mesh.old_w[k]
        w3_per_w2 = (inner * inner + inner * outer + outer * outer) / (inner + outer + 1e-30)
        open_zone = mesh.may_convect[k - 1] * mesh.may_convect[k]
        conductance[k] = mesh.diffusivity[k] * w3_per_w2 * mesh.per_zone_mass[k] * open_zone
    conductance[ZONES + 1] = ratio[0] = energy[0] = 0.0
    for k in range(1, ZONES + 1):
        mass = mesh.interface_mass[k]
        pivot = 1.0 / (mass + conductance[k + 1] + conductance[k] * (1.0 - ratio[k - 1]))
        ratio[k] = conductance[k + 1] * pivot
        energy[k] = (mass * mesh.old_w[k] ** 2 + conductance[k] * energy[k - 1]) * pivot
    for k in range(ZONES - 1, 0, -1):
        energy[k] += ratio[k] * energy[k + 1]
    for k in range(1, ZONES + 1):
        mesh.old_w[k] = math.sqrt(energy[k])


@vectorised
def begin_step(mesh: Mesh, dt: float) -> None:
    """Compute the coefficients that stay at their old values during a step, which keeps the band narrow."""
    mesh.dt = dt
    viscosity = 16.0 / 3.0 * math.pi * mesh.eddy_viscosity
    diffusivity = 2.0 / 3.0 * FOUR_PI**2 * mesh.turbulent_flux * dt
    mesh.per_old_radius[0] = 1.0 / mesh.state[RADIUS, 0]
    for k in range(1, ZONES + 1):
        inner, outer = mesh.state[RADIUS, k - 1], mesh.state[RADIUS, k]
        r2 = 0.5 * (inner * inner + outer * outer)
        pressure_volume = mesh.old_pressure[k] * mesh.old_volume[k]
        mixing = r2**3 * pressure_volume / (mesh.gm[k] * mesh.old_volume[k] ** 2)  # r^4 H_p / V^2
        mesh.viscosity[k] = viscosity * r2 * mixing
        mesh.diffusivity[k] = diffusivity * mixing
        mesh.per_old_radius[k] = 1.0 / outer
        mesh.per_sound_speed[k] = 1.0 / math.sqrt(pressure_volume)
        mesh.old_w[k] = mesh.state[TURBULENCE, k]
    if mesh.turbulent_flux > 0.0:
        _diffuse_turbulence(mesh)
    for k in range(1, ZONES + 1):
        inner, outer = mesh.old_w[k - 1], mesh.old_w[k]
        mesh.old_zone_w[k] = 0.5 * (inner + outer)
        mesh.old_zone_turbulence[k] = 0.5 * (inner * inner + outer * outer)


@vectorised
def _solve_band(mesh: Mesh) -> None:
    """Eliminate outward and substitute inward, two unknowns at a time and without pivoting.

    After elimination, zone k's corrections are affine in those of zone k + 1:
    (ln T, u)[k] = (t_rest, u_rest) - [[t_by_t, t_by_u], [u_by_t, u_by_u]] (ln T, u)[k + 1].
    """
    row, kept = mesh.energy_row, mesh.eliminated
    t_rest = t_by_t = t_by_u = u_rest = u_by_t = u_by_u = 0.0
    deeper_rest = deeper_by_t = deeper_by_u = 0.0
    for k in range(1, ZONES + 1):
        on_t_below = row[2, k] - row[1, k] * deeper_by_t
        on_u_below = row[3, k] - row[1, k] * deeper_by_u
        heat = -row[0, k] - row[1, k] * deeper_rest - on_t_below * t_rest - on_u_below * u_rest
        heat_on_t = row[4, k] - on_t_below * t_by_t - on_u_below * u_by_t
        heat_on_u = row[5, k] - on_t_below * t_by_u - on_u_below * u_by_u
        momentum = load(mesh.momentum, k)
        push = -momentum.value - momentum.by_u_below * u_rest
        push_on_t = momentum.by_t_below - momentum.by_u_below * u_by_t
        push_on_u = momentum.by_u - momentum.by_u_below * u_by_u

        deeper_rest, deeper_by_t, deeper_by_u = u_rest, u_by_t, u_by_u
        inverse = 1.0 / (heat_on_t * push_on_u - heat_on_u * push_on_t)
        t_rest = (push_on_u * heat - heat_on_u * push) * inverse
        t_by_t = (push_on_u * row[6, k] - heat_on_u * momentum.by_t_above) * inverse
        t_by_u = (push_on_u * row[7, k] - heat_on_u * momentum.by_u_above) * inverse
        u_rest = (heat_on_t * push - push_on_t * heat) * inverse
        u_by_t = (heat_on_t * momentum.by_t_above - push_on_t * row[6, k]) * inverse
        u_by_u = (heat_on_t * momentum.by_u_above - push_on_t * row[7, k]) * inverse
        mesh.ln_t_change[k], kept[0, k], kept[1, k] = t_rest, t_by_t, t_by_u
        mesh.u_change[k], kept[2, k], kept[3, k] = u_rest, u_by_t, u_by_u

    t_above = u_above = 0.0
    for k in range(ZONES, 0, -1):
        t_above, u_above = (
            mesh.ln_t_change[k] - kept[0, k] * t_above - kept[1, k] * u_above,
            mesh.u_change[k] - kept[2, k] * t_above - kept[3, k] * u_above,
        )
        mesh.ln_t_change[k], mesh.u_change[k] = t_above, u_above


@vectorised
def _correct(mesh: Mesh) -> float:
    """Apply Newton's correction, scaled down if it is large, and return its size."""
    size = 0.0
    for k in range(1, ZONES + 1):
        size += mesh.ln_t_change[k] ** 4 + (mesh.u_change[k] / VELOCITY_SCALE) ** 4
    # A fourth-power norm is nearly the maximum, and unlike it passes on a NaN.
    size = math.sqrt(math.sqrt(size))
    share = LARGEST_CORRECTION / max(size, LARGEST_CORRECTION)
    for k in range(1, ZONES + 1):
        mesh.ln_t[k] += share * mesh.ln_t_change[k]
        mesh.u[k] += share * mesh.u_change[k]
    return size


@inlined
def _corrected(mesh: Mesh, k: int, x: Dual) -> float:
    by_t = x.by_t_below * mesh.ln_t_change[k] + x.by_t_above * mesh.ln_t_change[k + 1]
    by_u = (
        x.by_u_below * mesh.u_change[k - 1] + x.by_u * mesh.u_change[k] + x.by_u_above * mesh.u_change[k + 1]
    )
    return x.value + by_t + by_u


@inlined
def _corrected_gas(mesh: Mesh, k: int, quantity: int) -> float:
    expansion = mesh.volume[k] * mesh.per_volume[k] - 1.0
    change = mesh.gas_by_t[quantity, k] * mesh.ln_t_change[k] + mesh.gas_by_v[quantity, k] * expansion
    return mesh.gas[quantity, k] * (1.0 + change)


@vectorised
def accept(mesh: Mesh) -> None:
    """Make the solution the start of the next step.

    The last correction is small, so it is applied through the derivatives, which saves an evaluation.
    """
    move(mesh)
    for k in range(1, ZONES + 1):
        mesh.old_volume[k] = mesh.volume[k]
        mesh.old_pressure[k] = _corrected_gas(mesh, k, gas.PRESSURE)
        mesh.old_energy[k] = _corrected_gas(mesh, k, gas.ENERGY)
        mesh.old_luminosity[k] = _corrected(mesh, k, load(mesh.luminosity, k))
        mesh.state[TURBULENCE, k] = max(_corrected(mesh, k, load(mesh.w, k)), 0.0)
        mesh.state[RADIUS, k] = mesh.radius[k]
        mesh.state[VELOCITY, k] = mesh.u[k]
        mesh.state[LN_T, k] = mesh.ln_t[k]


@compiled
def load_state(mesh: Mesh, table: np.ndarray, state: np.ndarray) -> None:
    """Start from radii, velocities, ln T and turbulent speeds, shape (4, SIZE)."""
    for k in range(SIZE):
        for row in range(4):
            mesh.state[row, k] = state[row, k]
        mesh.u[k], mesh.ln_t[k] = state[VELOCITY, k], state[LN_T, k]
        mesh.old_w[k] = max(state[TURBULENCE, k], 0.0)
        mesh.ln_t_change[k] = mesh.u_change[k] = 0.0
    # A step of no length fills in the pressures, energies and luminosities.
    mesh.dt = 1e-30
    move(mesh)
    for k in range(1, ZONES + 1):
        mesh.old_volume[k] = mesh.volume[k]
        mesh.viscosity[k] = mesh.per_old_radius[k] = 0.0
    evaluate(mesh, table)
    accept(mesh)


@compiled
def solve_step(mesh: Mesh, table: np.ndarray, tolerance: float) -> bool:
    """Iterate from the guess in `mesh.ln_t` and `mesh.u`, and tell whether it converged."""
    for _ in range(MOST_ITERATIONS):
        evaluate(mesh, table)
        _solve_band(mesh)
        size = _correct(mesh)
        if not size < 1e6:
            return False
        if size < tolerance:
            return _zones_are_in_order(mesh)
    return False


@vectorised
def _zones_are_in_order(mesh: Mesh) -> bool:
    crossed = 0
    for k in range(1, ZONES + 1):
        crossed += mesh.volume[k] <= 0.0
    return crossed == 0
