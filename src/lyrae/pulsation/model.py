"""One star's pulsation, from its parameters to an honest outcome for each mode."""

import math
from dataclasses import dataclass, field

import numpy as np
from scipy.interpolate import PchipInterpolator

from lyrae import constants as c
from lyrae.pulsation.cycle import LUMINOSITY, PHOTOSPHERE, SURFACE_VELOCITY, TIME, CycleMap
from lyrae.pulsation.envelope import Envelope, SolverError, build_envelope
from lyrae.pulsation.limit_cycle import ModeDiesError, PeriodDoublingError, UnsettledError, find_orbit
from lyrae.pulsation.linear import STEPS_PER_PERIOD, Linearisation, adiabatic_modes, relax
from lyrae.star import MODES, Outcome, Star

# Raise this when the solver's results change, so that a resumed grid never mixes two solvers.
SOLVER_VERSION = 1
STEPS = 300
KICKS = {"F": 28 * c.KM, "1O": 18 * c.KM}


@dataclass(frozen=True)
class ModeResult:
    """What became of one mode, after how many integrated cycles. Only a periodic orbit has a `track`."""

    outcome: Outcome
    cycles: int = 0
    period: float = math.nan  # days
    multiplier: float = math.nan
    track: np.ndarray = field(default_factory=lambda: np.empty((0, 4)))


def resample(result: ModeResult, phases: int) -> np.ndarray:
    """Luminosity and photospheric radius (solar) and outward velocity (km/s) at even phases, (3, phases)."""
    values = result.track[:, [LUMINOSITY, PHOTOSPHERE, SURFACE_VELOCITY]]
    phase, rows = np.unique(result.track[:, TIME] / result.track[-1, TIME], return_index=True)
    even = PchipInterpolator(phase, values[rows])(np.arange(phases) / phases)
    return (even / (c.SOLAR_LUMINOSITY, c.SOLAR_RADIUS, c.KM)).T


def _envelope_at_rest(star: Star) -> Envelope:
    envelope = build_envelope(star)
    if star.turbulent_pressure or star.turbulent_flux:
        envelope.mesh["turbulent_pressure"] = 2 / 3 * star.turbulent_pressure
        envelope.mesh["turbulent_flux"] = star.mixing_length * star.turbulent_flux
        relax(envelope, adiabatic_modes(envelope, 1)[0][0] / STEPS_PER_PERIOD)
    return envelope


class Model:
    """A star at rest and its linear modes. Raises SolverError if they cannot be computed."""

    def __init__(self, star: Star) -> None:
        self.envelope = _envelope_at_rest(star)
        periods, self._displacements = adiabatic_modes(self.envelope, 3)
        self._linear = Linearisation(self.envelope, periods[0] / STEPS_PER_PERIOD)
        self.linear_modes = {
            mode: self._linear.mode_near(periods[order], self._displacements[order])
            for order, mode in enumerate(MODES)
        }

    def cycle_map(self, mode: str, steps: int = STEPS) -> CycleMap:
        """Plain integration, one cycle of `mode` at a time."""
        return CycleMap(
            self.envelope, self.linear_modes[mode].period, self._displacements, MODES.index(mode), steps
        )

    def may_pulsate(self, mode: str) -> bool:
        """Whether a limit cycle is worth looking for.

        Just past its linear blue edge, the fundamental can still keep itself going at a large amplitude.
        """
        return self.linear_modes[mode].growth > 0 or self.linear_modes["1O"].growth > 0

    def settle(self, mode: str, steps: int = STEPS, kick: float | None = None) -> ModeResult:
        """Find the limit cycle of `mode` and test its stability. `kick` is in cm/s."""
        if not self.may_pulsate(mode):
            return ModeResult(Outcome.STATIC)
        advance, excited = self.cycle_map(mode, steps), self.linear_modes[mode].growth > 0
        # A mode that is damped at rest can survive only at a large amplitude.
        smallest = (0.2 if excited else 10) * c.KM
        try:
            cycle, multiplier = find_orbit(advance, self._linear, kick or KICKS[mode], smallest)
        except ModeDiesError:
            # Only a linear growth rate can say that a mode is not excited.
            return ModeResult(Outcome.UNSETTLED if excited else Outcome.STATIC, advance.cycles)
        except PeriodDoublingError:
            return ModeResult(Outcome.UNSTABLE, advance.cycles)
        except UnsettledError:
            return ModeResult(Outcome.UNSETTLED, advance.cycles)
        except (SolverError, np.linalg.LinAlgError):
            return ModeResult(Outcome.FAILED, advance.cycles)
        if abs(cycle.period / self.linear_modes[mode].period - 1) > 0.08:
            return ModeResult(Outcome.UNSETTLED, advance.cycles)  # The orbit is another mode's.
        outcome = Outcome.LIMIT_CYCLE if multiplier < 1 else Outcome.UNSTABLE
        return ModeResult(outcome, advance.cycles, cycle.period / c.DAY, multiplier, cycle.track)
