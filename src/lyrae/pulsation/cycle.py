"""Integration over one pulsation cycle: the map whose fixed point is the limit cycle."""

from dataclasses import dataclass

import numpy as np

from lyrae.pulsation.envelope import Envelope, SolverError, at_photosphere
from lyrae.pulsation.kernel import compiled, vectorised
from lyrae.pulsation.mesh import LN_T, RADIUS, SIZE, VELOCITY, ZONES, Mesh
from lyrae.pulsation.step import accept, begin_step, load_state, solve_step

# Newton's method stops at a correction this small, leaving an error of about its square.
TOLERANCE = 5e-4
LARGEST_PREDICTION = 0.02
MOST_HALVINGS = 7

# Columns of a track, in cgs units. Radius and velocity are the photosphere's.
TIME, LUMINOSITY, PHOTOSPHERE, SURFACE_VELOCITY = range(4)


@dataclass(frozen=True)
class Cycle:
    """The state after one cycle, and what was seen at each of its steps."""

    end: np.ndarray
    track: np.ndarray

    @property
    def period(self) -> float:
        return float(self.track[-1, TIME])


@vectorised
def _predict(mesh: Mesh, recalled: np.ndarray, surprise: np.ndarray, share: float) -> None:
    """Guess that this step repeats the last cycle's, plus the amount by which the previous step differed."""
    for k in range(1, ZONES + 1):
        capped = min(max(surprise[0, k], -LARGEST_PREDICTION), LARGEST_PREDICTION)
        mesh.ln_t[k] = mesh.state[LN_T, k] + share * (recalled[0, k] + capped)
    for k in range(1, ZONES + 1):
        mesh.u[k] = mesh.state[VELOCITY, k] + share * (recalled[1, k] + surprise[1, k])


@vectorised
def _remember(mesh: Mesh, start: np.ndarray, recalled: np.ndarray, surprise: np.ndarray) -> None:
    for k in range(1, ZONES + 1):
        change = mesh.ln_t[k] - start[LN_T, k]
        surprise[0, k], recalled[0, k] = change - recalled[0, k], change
    for k in range(1, ZONES + 1):
        change = mesh.u[k] - start[VELOCITY, k]
        surprise[1, k], recalled[1, k] = change - recalled[1, k], change


@vectorised
def _mode_velocity(mesh: Mesh, projection: np.ndarray) -> float:
    total = 0.0
    for k in range(1, ZONES + 1):
        total += projection[k] * mesh.u[k]
    return total


@compiled
def _advance_carefully(mesh: Mesh, table: np.ndarray, dt: float, halvings: int, nothing: np.ndarray) -> bool:
    """Cross `dt` without a prediction, in steps that are halved until they converge."""
    left = dt
    while left > 1e-9 * dt:
        begin_step(mesh, min(dt / 2**halvings, left))
        _predict(mesh, nothing, nothing, 0.0)
        if solve_step(mesh, table, TOLERANCE):
            accept(mesh)
            left -= mesh.dt
        elif halvings == MOST_HALVINGS:
            return False
        else:
            halvings += 1
    return True


@compiled
def _integrate(
    mesh: Mesh, table: np.ndarray, dt: float, projection: np.ndarray, memory: np.ndarray, track: np.ndarray
) -> int:
    """Step until the mode's velocity next turns inward. Return the rows filled, or 0 on failure."""
    surprise = np.zeros((2, SIZE))
    time, velocity = 0.0, _mode_velocity(mesh, projection)
    has_contracted = landed = False
    for step in range(len(track)):
        track[step, TIME] = time
        track[step, LUMINOSITY] = mesh.old_luminosity[ZONES]
        track[step, PHOTOSPHERE] = at_photosphere(mesh, mesh.state[RADIUS])
        track[step, SURFACE_VELOCITY] = at_photosphere(mesh, mesh.state[VELOCITY])
        if landed:
            return step + 1

        length, recalled = dt, memory[step]
        begin_step(mesh, dt)
        _predict(mesh, recalled, surprise, 1.0)
        if solve_step(mesh, table, TOLERANCE):
            _remember(mesh, mesh.state, recalled, surprise)
            reached = _mode_velocity(mesh, projection)
            landed = has_contracted and velocity > 0.0 >= reached
            if landed:
                length = dt * velocity / (velocity - reached)
                if not _advance_carefully(mesh, table, length, 0, surprise):
                    return 0
            else:
                accept(mesh)
        else:
            start = mesh.state.copy()
            if not _advance_carefully(mesh, table, dt, 1, surprise):
                return 0
            _remember(mesh, start, recalled, surprise)
        time, previous, velocity = time + length, velocity, _mode_velocity(mesh, projection)
        landed = landed or (has_contracted and previous > 0.0 >= velocity)
        has_contracted = has_contracted or (velocity < 0.0 and step > len(track) // 8)
    return 0


class CycleMap:
    """Maps a state to the state one cycle later, cutting cycles where a mode's displacement is largest."""

    def __init__(
        self, envelope: Envelope, period: float, displacements: np.ndarray, mode: int, steps: int
    ) -> None:
        self.envelope, self.displacements, self.mode = envelope, displacements, mode
        self.frequency = 2 * np.pi / period
        self.cycles = 0
        self._dt = period / steps
        weights = envelope.mesh["interface_mass"] * displacements[mode]
        # Picks out the mode's share of a motion, as the motion that it gives the surface.
        self._projection = weights / (weights @ displacements[mode])
        self._memory = np.zeros((2 * steps, 2, SIZE))

    def kicked(self, speed: float) -> np.ndarray:
        """The star at rest, set moving in the mode with `speed` cm/s at the surface."""
        state = self.envelope.rest.copy()
        state[VELOCITY] = speed * self.displacements[self.mode]
        return state

    def amplitude(self, change: np.ndarray) -> float:
        """The mode's share of a displacement, as the surface speed that it would swing up to."""
        return float(self._projection @ change[RADIUS]) * self.frequency

    def __call__(self, state: np.ndarray) -> Cycle:
        mesh, table = self.envelope.mesh, self.envelope.table
        self.cycles += 1
        track = np.empty((len(self._memory), 4))
        load_state(mesh, table, state)
        rows = _integrate(mesh, table, self._dt, self._projection, self._memory, track)
        if rows == 0 or not np.isfinite(track[:rows]).all():
            self._memory[:] = 0.0
            raise SolverError("the time step did not converge")
        return Cycle(mesh["state"].copy(), track[:rows])
