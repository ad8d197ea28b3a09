"""One star's pulsation, from its parameters to an honest outcome for each mode."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.interpolate import PchipInterpolator

from lyrae import constants as c
from lyrae.pulsation import cycle as tracks
from lyrae.pulsation.cycle import Cycle, CycleMap
from lyrae.pulsation.envelope import Envelope, SolverError, build_envelope, effective_temperature
from lyrae.pulsation.limit_cycle import ModeDiesError, UnsettledError, find_orbit
from lyrae.pulsation.linear import STEPS_PER_PERIOD, Linearisation, adiabatic_modes, relax
from lyrae.pulsation.microphysics import build_table
from lyrae.star import MODES, Outcome, Star

STEPS = 300
PHASES = 256
KICKS = {"F": 28 * c.KM, "1O": 18 * c.KM}
TEFF_TOLERANCE = 0.3


@dataclass(frozen=True)
class ModeResult:
    """What became of one mode.

    An orbit that was found has a period in days, a Floquet multiplier, and `series`, shape (3, PHASES): the
    luminosity and photospheric radius in solar units and the outward velocity in km/s, from largest radius on.
    """

    outcome: Outcome
    cycles: int = 0
    period: float = math.nan
    multiplier: float = math.nan
    series: np.ndarray | None = None


def resample(cycle: Cycle) -> np.ndarray:
    """A cycle's luminosity, radius and velocity at even phases, in the units of `ModeResult.series`."""
    values = cycle.track[:, [tracks.LUMINOSITY, tracks.PHOTOSPHERE, tracks.SURFACE_VELOCITY]]
    phase, rows = np.unique(cycle.track[:, tracks.TIME] / cycle.period, return_index=True)
    even = PchipInterpolator(phase, values[rows])(np.arange(PHASES) / PHASES)
    return (even / (c.SOLAR_LUMINOSITY, c.SOLAR_RADIUS, c.KM)).T


def _envelope_at_rest(star: Star) -> Envelope:
    table = build_table(star.x, star.z)
    if star.turbulent_pressure == star.turbulent_flux == 0:
        return build_envelope(star, table)
    # Relaxing with these terms changes the radius, by up to several per cent, so the shooting aims off.
    aims, misses = [star.teff], []
    for _ in range(10):
        envelope = build_envelope(star._replace(teff=aims[-1]), table)
        envelope.mesh["turbulent_pressure"] = 2 / 3 * star.turbulent_pressure
        envelope.mesh["turbulent_flux"] = star.mixing_length * star.turbulent_flux
        relax(envelope, adiabatic_modes(envelope, 1)[0][0] / STEPS_PER_PERIOD)
        misses.append(effective_temperature(envelope) - star.teff)
        if abs(misses[-1]) < TEFF_TOLERANCE:
            return envelope
        slope = (misses[-1] - misses[-2]) / (aims[-1] - aims[-2]) if len(aims) > 1 else 1.0
        aims.append(aims[-1] - misses[-1] / min(max(slope, 0.3), 3.0))
    raise SolverError("no static envelope has this temperature")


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
        return CycleMap(self.envelope, self.linear_modes[mode].period, self._displacements, MODES.index(mode), steps)

    def may_pulsate(self, mode: str) -> bool:
        """Whether a limit cycle is worth looking for.

        Just past its linear blue edge, the fundamental can still keep itself going at a large amplitude.
        """
        return self.linear_modes[mode].growth > 0 or self.linear_modes["1O"].growth > 0

    def settle(self, mode: str, steps: int = STEPS, kick: float | None = None) -> ModeResult:
        """Find the limit cycle of `mode` and test its stability. `kick` is in cm/s."""
        if not self.may_pulsate(mode):
            return ModeResult(Outcome.STATIC)
        advance = self.cycle_map(mode, steps)
        try:
            cycle, multiplier = find_orbit(advance, self._linear, kick or KICKS[mode])
        except ModeDiesError:
            # Only a linear growth rate can say that a mode is not excited.
            excited = self.linear_modes[mode].growth > 0
            return ModeResult(Outcome.UNSETTLED if excited else Outcome.STATIC, advance.cycles)
        except UnsettledError:
            return ModeResult(Outcome.UNSETTLED, advance.cycles)
        except (SolverError, np.linalg.LinAlgError):
            return ModeResult(Outcome.FAILED, advance.cycles)
        if abs(cycle.period / self.linear_modes[mode].period - 1) > 0.08:
            return ModeResult(Outcome.UNSETTLED, advance.cycles)  # The orbit is another mode's.
        outcome = Outcome.LIMIT_CYCLE if multiplier < 1 else Outcome.UNSTABLE
        return ModeResult(outcome, advance.cycles, cycle.period / c.DAY, multiplier, resample(cycle))
