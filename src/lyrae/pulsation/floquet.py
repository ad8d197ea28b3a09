"""The slow Floquet modes of a cycle, measured with slightly disturbed cycles (Arnoldi's method)."""

import math

import numpy as np

from lyrae.pulsation.cycle import Cycle, CycleMap
from lyrae.pulsation.mesh import LN_T, RADIUS, SIZE, VELOCITY

PROBES = 11
PROBE_SIZE = 1e-3
# Multipliers this close to +1, other than the amplitude's, belong to deep thermal modes, which always decay.
THERMAL_GAP = 0.1
# Lengths weigh each zone by its energy, in which radial modes are orthogonal. These floors keep the light
# outer layers in view: a share of the mode's mass, and the squared speed that a unit of ln T stands for.
WEIGHT_FLOOR, LN_T_WEIGHT = 1e-4, 9e6


class SlowModes:
    """How small changes to the state `start` grow or decay over its `cycle`."""

    def __init__(self, advance: CycleMap, start: np.ndarray, cycle: Cycle) -> None:
        mass = advance.envelope.mesh["interface_mass"]
        weight = mass / (mass @ advance.displacements[advance.mode] ** 2) + WEIGHT_FLOOR * (mass > 0)
        self._metric = np.zeros((4, SIZE))
        self._metric[RADIUS], self._metric[VELOCITY] = weight * advance.frequency**2, weight
        self._metric[LN_T] = LN_T_WEIGHT * (mass > 0)

        swing = start - advance.envelope.rest
        size = PROBE_SIZE * self._length(swing)
        basis: list[np.ndarray] = []
        images = [self._seed(advance, swing)]
        for _ in range(PROBES):
            direction = images[-1]
            for earlier in basis:
                direction = direction - np.vdot(earlier, self._metric * direction) * earlier
            basis.append(direction / self._length(direction))
            images.append((advance(start + size * basis[-1]).end - cycle.end) / size)
        self._basis, self._images = np.array(basis), np.array(images[1:])
        self._multipliers, self._shapes = np.linalg.eig(np.array([self._project(i) for i in self._images]).T)

        # Of the parts into which the swing splits, the largest is the mode that changes the amplitude.
        amplitudes = np.array([advance.amplitude(direction) for direction in basis]) @ self._shapes
        self._main = int(np.argmax((amplitudes * self._shares(swing)).real))
        self._shapes[:, self._main] /= amplitudes[self._main]

    def _length(self, change: np.ndarray) -> float:
        return math.sqrt(np.vdot(change, self._metric * change))

    def _seed(self, advance: CycleMap, swing: np.ndarray) -> np.ndarray:
        """A disturbance with a share of every slow mode."""
        seed = swing / self._length(swing)
        for mode, displacement in enumerate(advance.displacements):
            push = np.zeros((4, SIZE))
            push[VELOCITY] = displacement
            if mode != advance.mode:
                seed += push / self._length(push) * (1.0 if mode < 2 else 0.2)
        return seed

    def _project(self, change: np.ndarray) -> np.ndarray:
        return np.tensordot(self._basis, self._metric * change, 2)

    def _shares(self, change: np.ndarray) -> np.ndarray:
        return np.linalg.solve(self._shapes, self._project(change))

    @property
    def amplitude_multiplier(self) -> float:
        return float(self._multipliers[self._main].real)

    @property
    def largest_other_multiplier(self) -> float:
        """Above 1, another mode grows on top of this cycle, and the star leaves it."""
        others = np.delete(self._multipliers, self._main)
        return float(np.abs(others[np.abs(others - 1) > THERMAL_GAP]).max(initial=0.0))

    def amplitude_gain(self, drift: np.ndarray) -> float:
        """The part of a cycle's change of state that is a lasting change of amplitude."""
        return float(self._shares(drift)[self._main].real)

    def jump(self, drift: np.ndarray, amplitude_change: float) -> np.ndarray:
        """The change to a cycle's end state that resets the amplitude and removes the other modes."""
        gaps = 1 - self._multipliers
        shares = self._shares(drift) / np.where(np.abs(gaps) < THERMAL_GAP, 1.0, gaps)
        shares[self._main] = amplitude_change
        return np.tensordot((self._shapes @ shares).real, self._images, 1)
