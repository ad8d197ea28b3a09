"""Linear non-adiabatic analysis, and relaxation to rest, both from the time step's own equations.

A short step ties the states before and after it: before @ dy_old + after @ dy_new = 0. A mode has
dy_new = exp(rate * dt) dy_old. So no physics is written a second time here.
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy.linalg import eigh_tridiagonal, get_lapack_funcs

from lyrae.pulsation import microphysics as gas
from lyrae.pulsation.envelope import Envelope, SolverError, photospheric_radius
from lyrae.pulsation.equations import FOUR_PI, evaluate
from lyrae.pulsation.kernel import compiled
from lyrae.pulsation.mesh import LN_T, RADIUS, SIZE, TURBULENCE, VELOCITY, ZONES, Mesh
from lyrae.pulsation.step import begin_step, load_state

# Short enough that the scheme's own damping is about 1e-4 a period.
STEPS_PER_PERIOD = 5000
# An equation reaches this many zones to each side.
REACH = 3
HALF_BAND = 4 * REACH + 3
INSIDE = np.s_[1 : ZONES + 1]


@dataclass(frozen=True)
class LinearMode:
    """A radial mode of the star at rest. `growth` is the gain in ln(kinetic energy) per period."""

    period: float  # seconds
    growth: float


@compiled
def _mismatch(mesh: Mesh, table: np.ndarray, old: np.ndarray, new: np.ndarray, dt: float) -> np.ndarray:
    """How far a pair of states is from being one time step apart."""
    load_state(mesh, table, old)
    begin_step(mesh, dt)
    for k in range(1, ZONES + 1):
        mesh.u[k], mesh.ln_t[k] = new[VELOCITY, k], new[LN_T, k]
    evaluate(mesh, table)
    result = np.zeros((4, SIZE))
    for k in range(1, ZONES + 1):
        result[RADIUS, k] = new[RADIUS, k] - mesh.radius[k]
        result[VELOCITY, k] = mesh.momentum[0, k]
        result[LN_T, k] = mesh.energy_row[0, k]
        result[TURBULENCE, k] = new[TURBULENCE, k] - mesh.w[0, k]
    return result


@compiled
def _banded_jacobian(
    mesh: Mesh, table: np.ndarray, state: np.ndarray, dt: float, units: np.ndarray, moves_old: float
) -> np.ndarray:
    """The mismatch's derivatives by the new state (and the old with it, if asked), in LAPACK's band form."""
    band = np.zeros((3 * HALF_BAND + 1, 4 * ZONES))
    stride, size = 2 * REACH + 1, 1e-6
    for variable in range(4):
        # Zones a stride apart share no equation, so one difference serves them all.
        for first in range(1, stride + 1):
            nudge = np.zeros((4, SIZE))
            for k in range(first, ZONES + 1, stride):
                nudge[variable, k] = size * units[variable, k]
            up = _mismatch(mesh, table, state + moves_old * nudge, state + nudge, dt)
            down = _mismatch(mesh, table, state - moves_old * nudge, state - nudge, dt)
            for k in range(first, ZONES + 1, stride):
                column = 4 * (k - 1) + variable
                for near in range(max(k - REACH, 1), min(k + REACH, ZONES) + 1):
                    for equation in range(4):
                        slope = (up[equation, near] - down[equation, near]) / (2 * size)
                        row = 4 * (near - 1) + equation
                        band[2 * HALF_BAND + row - column, column] = slope / units[equation + 4, near]
    return band


@compiled
def _multiply(band: np.ndarray, vector: np.ndarray) -> np.ndarray:
    product = np.zeros_like(vector)
    for column in range(vector.size):
        for row in range(max(column - HALF_BAND, 0), min(column + HALF_BAND + 1, vector.size)):
            product[row] += band[2 * HALF_BAND + row - column, column] * vector[column]
    return product


class _Factors:
    def __init__(self, band: np.ndarray) -> None:
        factorise, self._substitute = get_lapack_funcs(("gbtrf", "gbtrs"), (band,))
        self._factors, self._pivots, _ = factorise(band, HALF_BAND, HALF_BAND)

    def solve(self, vector: np.ndarray) -> np.ndarray:
        return self._substitute(self._factors, HALF_BAND, HALF_BAND, vector, self._pivots)[0]


def adiabatic_modes(envelope: Envelope, count: int) -> tuple[np.ndarray, np.ndarray]:
    """The periods in seconds of the lowest adiabatic modes, and their displacements, (count, SIZE)."""
    mesh = envelope.mesh
    load_state(mesh, envelope.table, envelope.rest)
    by_t, by_v = mesh["gas_by_t"][:, INSIDE], mesh["gas_by_v"][:, INSIDE]
    pressure, volume, energy = (mesh[name][INSIDE] for name in ("old_pressure", "old_volume", "old_energy"))
    cooling = (pressure * volume / energy + by_v[gas.ENERGY]) / by_t[gas.ENERGY]
    gamma_1 = by_t[gas.PRESSURE] * cooling - by_v[gas.PRESSURE]
    stiffness = gamma_1 * pressure / (volume * mesh["zone_mass"][INSIDE])
    radius, root_mass = mesh["radius"][INSIDE], np.sqrt(mesh["interface_mass"][INSIDE])
    coupling = FOUR_PI * radius**2 / root_mass
    diagonal = coupling**2 * (stiffness + np.append(stiffness[1:], 0.0)) - 4 * mesh["gm"][INSIDE] / radius**3
    squares, vectors = eigh_tridiagonal(
        diagonal, -coupling[:-1] * coupling[1:] * stiffness[1:], select="i", select_range=(0, count - 1)
    )
    if squares[0] <= 0:
        raise SolverError("the envelope is dynamically unstable")
    displacements = np.zeros((count, SIZE))
    displacements[:, INSIDE] = vectors.T / root_mass
    return 2 * math.pi / np.sqrt(squares), displacements / displacements[:, [ZONES]]


class Linearisation:
    """The equations of a short step, linearised about the envelope's state of rest."""

    def __init__(self, envelope: Envelope, dt: float) -> None:
        mesh, rest = envelope.mesh, envelope.rest
        load_state(mesh, envelope.table, rest)
        thickness = np.abs(np.diff(rest[RADIUS], prepend=0.0))
        sound_speed = np.sqrt(mesh["old_pressure"] * mesh["old_volume"])
        # The sizes of the four variables, then of the four equations.
        self._units = np.ones((8, SIZE))
        self._units[RADIUS] = self._units[4 + RADIUS] = thickness
        self._units[[VELOCITY, 4 + VELOCITY, TURBULENCE, 4 + TURBULENCE]] = sound_speed
        self._units[4 + LN_T] = mesh["old_energy"] + dt * mesh["core_luminosity"] * mesh["per_zone_mass"]
        self._dt = dt
        self._after = _banded_jacobian(mesh, envelope.table, rest, dt, self._units, 0.0)
        self._both = _banded_jacobian(mesh, envelope.table, rest, dt, self._units, 1.0)

    def _flatten(self, values: np.ndarray, first_unit: int = 0) -> np.ndarray:
        return (values[:, INSIDE] / self._units[first_unit : first_unit + 4, INSIDE]).T.ravel()

    def _unflatten(self, vector: np.ndarray) -> np.ndarray:
        change = np.zeros((4, SIZE), vector.dtype)
        change[:, INSIDE] = vector.reshape(ZONES, 4).T * self._units[:4, INSIDE]
        return change

    def mode_near(self, period: float, displacement: np.ndarray) -> LinearMode:
        """The mode that continues an adiabatic one, by inverse iteration."""
        start = np.zeros((4, SIZE), complex)
        start[VELOCITY], start[RADIUS] = displacement, displacement * period / (2j * math.pi)
        vector, gain = self._flatten(start), np.expm1(2j * math.pi * self._dt / period)
        for _ in range(12):
            factors = _Factors(self._both + gain * self._after)
            for _ in range(4):
                vector /= np.linalg.norm(vector)
                previous, vector = vector, factors.solve(_multiply(self._after, vector))
            change = np.vdot(vector, previous) / np.vdot(vector, vector)
            gain -= change
            if abs(change) < 1e-5 * abs(gain):
                rate = np.log1p(gain) / self._dt
                return LinearMode(float(2 * math.pi / rate.imag), float(4 * math.pi * rate.real / rate.imag))
        raise SolverError("the linear analysis did not converge")

    def response(self, mismatch: np.ndarray, duration: float) -> np.ndarray:
        """The change of state that a steady mismatch per step causes in `duration` (backward Euler)."""
        factors = _Factors(self._both + self._dt / duration * self._after)
        return self._unflatten(factors.solve(-self._flatten(mismatch, first_unit=4)))

    def response_to_heating(self, heating: np.ndarray, duration: float) -> np.ndarray:
        """The change of state when each zone gains `heating` erg per gram and second."""
        mismatch = np.zeros((4, SIZE))
        mismatch[LN_T] = -heating * self._dt
        return self.response(mismatch, duration)


def relax(envelope: Envelope, dt: float) -> None:
    """Bring `envelope.rest` to rest again after a change of physics, by ever longer implicit steps.

    The core's radius gives way so that the photosphere, and with it Teff, stays where it is.
    """
    mesh, table, rest = envelope.mesh, envelope.table, envelope.rest
    target = photospheric_radius(envelope)
    wider_core = np.zeros((4, SIZE))
    wider_core[RADIUS, 0] = 1e-7 * rest[RADIUS, 0]
    duration = 30 * dt
    for _ in range(150):
        linear = Linearisation(envelope, dt)
        mismatch = _mismatch(mesh, table, rest, rest, dt)
        change = linear.response(mismatch, duration)
        if duration == math.inf:
            moved = _mismatch(mesh, table, rest + wider_core, rest + wider_core, dt)
            following = wider_core + linear.response(moved - mismatch, duration)
            miss = photospheric_radius(envelope) + change[RADIUS, ZONES] - target
            change -= following * miss / following[RADIUS, ZONES]
        swelling = np.diff(change[RADIUS, : ZONES + 1]) / np.diff(rest[RADIUS, : ZONES + 1])
        stirring = change[TURBULENCE] / (rest[TURBULENCE] + 3e4)
        size = float(np.abs([*change[LN_T], *swelling / 4, *stirring / 20, 1e-30]).max())
        if not size < 1e3:
            break
        change *= min(1.0, 0.04 / size)
        # A linear step overshoots where convection is just setting in or dying out.
        change[TURBULENCE] = np.clip(
            change[TURBULENCE], -0.9 * rest[TURBULENCE], 0.5 * rest[TURBULENCE] + 1e4
        )
        rest += change
        rest[VELOCITY] = 0.0
        if size < 1e-4 and duration == math.inf:
            return
        duration *= min(max(0.05 / size, 0.7), 100.0)
        if duration > 1e9 * dt:  # The envelope has adjusted, and Newton's method does the rest.
            duration = math.inf
    raise SolverError("the envelope did not come to rest")
