"""Finding a limit cycle, and testing its stability, without waiting for the star to settle.

One cycle of integration damps everything but a few slow modes. Newton steps remove them: the amplitude and
the neighbouring radial modes through `floquet`, and the deep thermal modes through the linearised star.
"""

import math
from typing import NamedTuple

import numpy as np

from lyrae.pulsation.cycle import LUMINOSITY, TIME, Cycle, CycleMap
from lyrae.pulsation.envelope import SolverError
from lyrae.pulsation.floquet import SlowModes
from lyrae.pulsation.linear import Linearisation
from lyrae.pulsation.mesh import LN_T, RADIUS, VELOCITY, ZONES
from lyrae.pulsation.step import load_state

# A cycle has settled when the amplitude's remaining change, the rms change of magnitude from one cycle to the
# next, and the mismatch of the mean luminosity are all below these.
AMPLITUDE_TOLERANCE, REPEAT_TOLERANCE, LUMINOSITY_TOLERANCE = 5e-4, 5e-4, 3e-4
LARGEST_RESCALING = 1.35
# Newton's method gets this many cycles. Stars that need more are left to settle nearly by themselves.
NEWTON_CYCLES, MOST_CYCLES = 100, 400
BLOCK = 16
STEADY_GROWTH = 1e-5
# Strong shocks put kinks in the fundamental's cycle map, which can fake multipliers above this.
TRUSTED_MULTIPLIER = 1.02
# Layers that take more than this many cycles to cool are relaxed by a jump.
SLOW_COOLING = 2.0


class Orbit(NamedTuple):
    """A periodic orbit, and the largest factor by which another mode grows on it in one cycle."""

    cycle: Cycle
    multiplier: float


class ModeDiesError(Exception):
    """The amplitude falls toward zero."""


class PeriodDoublingError(Exception):
    """The star repeats only every second cycle."""


class UnsettledError(Exception):
    """No periodic orbit was reached."""


class _AmplitudeSearch:
    """Solves growth = 0 in the square of the amplitude.

    Unlike the change per cycle, the growth rate has no root at the star at rest. Each step follows its sign,
    so the search never ends on an amplitude that the star would drift away from.
    """

    def __init__(self, multiplier: float) -> None:
        self._multiplier = multiplier
        self._last: tuple[float, float] | None = None
        self._slope = 0.0

    def rescaling(self, amplitude: float, growth: float) -> float:
        if self._last is None:
            self._slope = (self._multiplier - 1 - growth) / (2 * amplitude**2)
        elif abs(amplitude / self._last[0] - 1) > 0.03:  # Over less, transients would swamp the secant.
            self._slope = (growth - self._last[1]) / (amplitude**2 - self._last[0] ** 2)
        self._last = amplitude, growth
        squared = 1 - growth / (min(self._slope, -1e-30) * amplitude**2)
        return math.sqrt(min(max(squared, LARGEST_RESCALING**-2), LARGEST_RESCALING**2))


def _thermal_jump(advance: CycleMap, linear: Linearisation, start: np.ndarray, cycle: Cycle) -> np.ndarray:
    """Where the deep layers are heading. Left alone they would take thousands of cycles."""
    mesh = advance.envelope.mesh
    ends = []
    for state in start, cycle.end:
        load_state(mesh, advance.envelope.table, state)
        ends.append(np.array([mesh["old_energy"], mesh["old_volume"], mesh["old_pressure"]]))
    _, volume, pressure = (ends[0] + ends[1]) / 2
    energy_gain, expansion, _ = ends[1] - ends[0]
    heat_above = np.cumsum((mesh["zone_mass"] * pressure * volume)[::-1])[::-1]
    cooling_cycles = heat_above / (mesh["core_luminosity"] * cycle.period)
    deep = cooling_cycles**2 / (cooling_cycles**2 + SLOW_COOLING**2)
    heating = deep * (energy_gain + pressure * expansion) / cycle.period
    response = linear.response_to_heating(heating, duration=1e5 * cycle.period)
    jump = np.zeros_like(start)
    jump[LN_T] = deep * response[LN_T]
    jump[RADIUS] = np.cumsum(deep * np.diff(response[RADIUS], prepend=0.0))
    return jump


def _displaced(state: np.ndarray, jump: np.ndarray) -> np.ndarray:
    """Add a jump, but limit it at the ionisation front, where a linear guess is far too large."""
    moved = state + jump
    moved[LN_T] = state[LN_T] + np.clip(jump[LN_T], -0.05, 0.05)
    thickness = np.diff(state[RADIUS, : ZONES + 1])
    swelling = np.clip(np.diff(jump[RADIUS, : ZONES + 1]), -0.2 * thickness, 0.25 * thickness)
    moved[RADIUS, 1 : ZONES + 1] = state[RADIUS, 0] + np.cumsum(thickness + swelling)
    return moved


def _change(first: Cycle, second: Cycle) -> float:
    """The rms difference of two cycles' bolometric magnitudes."""
    time, luminosity = second.track[:, TIME], second.track[:, LUMINOSITY]
    change = 2.5 * np.log10(np.interp(time, first.track[:, TIME], first.track[:, LUMINOSITY]) / luminosity)
    return float(np.sqrt(np.mean(change**2)))


def _is_balanced(advance: CycleMap, cycle: Cycle) -> bool:
    radiated = np.trapezoid(cycle.track[:, LUMINOSITY], cycle.track[:, TIME])
    return bool(
        abs(radiated / (cycle.period * advance.envelope.mesh["core_luminosity"]) - 1) < LUMINOSITY_TOLERANCE
    )


def _start(advance: CycleMap, kick: float) -> np.ndarray:
    """Kick the star. The mean of successive states cancels most of the other modes that this excites."""
    state = advance(advance.kicked(kick)).end
    for _ in range(2):
        state = np.mean([state := advance(state).end for _ in range(3 + advance.mode)], axis=0)
    return advance(state).end


def _approach(
    advance: CycleMap, linear: Linearisation, state: np.ndarray, smallest: float
) -> Orbit | np.ndarray:
    """Take Newton steps while one set of slow modes serves. Return the orbit, or the state reached."""
    rest = advance.envelope.rest
    cycle = advance(state)
    modes = SlowModes(advance, state, cycle)
    search = _AmplitudeSearch(modes.amplitude_multiplier)
    probed_at = amplitude = advance.amplitude(state - rest)
    for _ in range(8):
        if amplitude < smallest:
            raise ModeDiesError
        drift = cycle.end - state
        step = search.rescaling(amplitude, modes.amplitude_gain(drift) / amplitude) - 1
        jump = modes.jump(drift, step * amplitude)
        if abs(step) < 0.1:
            jump += _thermal_jump(advance, linear, state, cycle)
        before = advance(_displaced(cycle.end, jump))
        if abs(step) > 0.02:
            before = advance(before.end)
        state, cycle = before.end, advance(before.end)
        amplitude = advance.amplitude(state - rest)

        # The multipliers hold only near the amplitude at which they were measured.
        moved = abs(amplitude / probed_at - 1)
        if moved > 0.4 or moved > 0.01 > abs(step):
            break
        if (
            abs(step) < AMPLITUDE_TOLERANCE
            and _change(before, cycle) < REPEAT_TOLERANCE
            and _is_balanced(advance, cycle)
        ):
            return Orbit(cycle, modes.largest_other_multiplier)
    return state


def _run(advance: CycleMap, state: np.ndarray, count: int) -> list[Cycle]:
    """Integrate plainly, and notice if the cycles alternate without that dying away."""
    cycles = [advance(state)]
    while len(cycles) < count:
        cycles.append(advance(cycles[-1].end))
    alternation = _change(cycles[-2], cycles[-1])
    if alternation > max(
        REPEAT_TOLERANCE, 4 * _change(cycles[-3], cycles[-1]), 0.95 * _change(cycles[-10], cycles[-9])
    ):
        raise PeriodDoublingError
    return cycles


def _disturbance_growth(advance: CycleMap, orbit: np.ndarray) -> float:
    """The multiplier of the other of the two lowest modes, from a plain run with a push in that mode.

    The push is large and only its own mode is followed, so kinks in the cycle map do not matter.
    """
    displacement = advance.displacements[1 - advance.mode]
    weights = advance.envelope.mesh["interface_mass"] * displacement
    pushed = orbit.copy()
    pushed[VELOCITY] += 0.02 * advance.amplitude(orbit - advance.envelope.rest) * displacement
    speeds = np.array(
        [weights @ (cycle.end - orbit)[VELOCITY] for cycle in _run(advance, pushed, 2 * BLOCK)[3:]]
    )
    # A damped oscillation obeys v[n + 2] = a v[n + 1] - |multiplier|^2 v[n] + constant.
    terms = np.column_stack([speeds[1:-1], speeds[:-2], np.full(len(speeds) - 2, np.abs(speeds).max())])
    return math.sqrt(abs(np.linalg.lstsq(terms, speeds[2:])[0][1]))


def _wait(advance: CycleMap, linear: Linearisation, state: np.ndarray, smallest: float) -> Orbit:
    """Integrate plainly, helping only the deep layers and the amplitude's slow drift between blocks."""
    rest, half = advance.envelope.rest, BLOCK // 2
    earlier, jumped = None, state
    while advance.cycles < MOST_CYCLES:
        try:
            cycles = _run(advance, jumped, BLOCK)
        except SolverError:
            cycles = _run(advance, state, BLOCK)
        state, drift = cycles[-1].end, cycles[-1].end - cycles[-1 - half].end
        amplitude = advance.amplitude(state - rest)
        if amplitude < smallest:
            raise ModeDiesError
        growth = advance.amplitude(drift) / (amplitude * half)
        if _change(cycles[-2], cycles[-1]) > REPEAT_TOLERANCE:
            earlier, jumped = None, state
            continue
        if abs(growth) < STEADY_GROWTH and _is_balanced(advance, cycles[-1]):
            return Orbit(cycles[-1], _disturbance_growth(advance, state))
        jump = _thermal_jump(advance, linear, cycles[-2].end, cycles[-1])
        if earlier is not None and growth * earlier[1] > 0:
            # Aitken's extrapolation, in units of the drift.
            slope = min((growth - earlier[1]) / (amplitude - earlier[0]), -1e-30)
            jump += drift * min(-1 / (slope * amplitude * half), 8, 0.1 / abs(half * growth))
        earlier, jumped = (amplitude, growth), _displaced(state, jump)
    raise UnsettledError


def find_orbit(advance: CycleMap, linear: Linearisation, kick: float, smallest: float) -> Orbit:
    """The periodic orbit of the map's mode, starting with `kick` cm/s at the surface.

    The mode counts as dying once its amplitude is under `smallest` cm/s.
    """
    state = _start(advance, kick)
    deadline = NEWTON_CYCLES
    while advance.cycles < deadline:
        try:
            reached = _approach(advance, linear, state, smallest)
        except SolverError:
            break
        if isinstance(reached, Orbit):
            if reached.multiplier < TRUSTED_MULTIPLIER or advance.mode > 0:
                return reached
            return _wait(advance, linear, reached.cycle.end, smallest)
        change = advance.amplitude(reached - state) / advance.amplitude(state - advance.envelope.rest)
        state = reached
        # A mode that is dying, or growing from a faint kick, is making progress and gets more time.
        if abs(change) > 0.3:
            deadline = min(max(deadline, advance.cycles + NEWTON_CYCLES // 2), MOST_CYCLES)
    # Failed Newton steps leave disturbances that take hundreds of cycles to fade, so start afresh.
    return _wait(advance, linear, _start(advance, 1.25 * kick), smallest)
