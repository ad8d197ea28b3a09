"""The domain guard: whether a star has a light curve, in which mode, and with what period and error."""

import math
from collections.abc import Sequence

import numpy as np

from lyrae.emulator.network import TILE_OUTPUTS, dense, hidden_layers, kernel, subroutine
from lyrae.star import ANY_MODE, MODES, Star

PARAMETERS = len(Star._fields)
# The networks see the parameters and three logarithms. Those for curves also see two results of the guard.
FEATURES = (*Star._fields, "ln_mass", "ln_teff", "ln_z", "driving", "ln_period")
LN_MASS, LN_TEFF, LN_Z, DRIVING, LN_PERIOD = range(PARAMETERS, len(FEATURES))
# The opacity tables are interpolated in ln(Z + this).
Z_FLOOR = 1e-4

# The guard network's outputs: these four for each mode in turn, then one more.
STABLE, GROWTH, PERIOD, ERROR = range(4)
PER_MODE = 4
SAMPLED = 2 * PER_MODE
# The growth rate is learned as asinh(growth / this), which is most exact at the edges of the strip.
GROWTH_SCALE = 0.004

OK, STATIC, ONLY_OVERTONE, ONLY_FUNDAMENTAL, NO_STEADY_CYCLE, UNSAMPLED, OUT_OF_RANGE = range(7)
BLOCK = 64


def reasons(ranges: Sequence[Sequence[float]], modes: Sequence[str]) -> list[str]:
    """The text of each status code."""
    no_cycle = (
        "pulsates in the first overtone only",
        "pulsates in the fundamental mode only",
        "has no steady single-mode cycle",
    )
    # An emulator cannot say what a star does in a mode that it never learned.
    unknown = f"has no model: this emulator has only the mode {' '.join(modes)}"
    return [
        "ok",
        "does not pulsate",
        *(no_cycle if len(modes) == len(MODES) else [unknown] * len(no_cycle)),
        "lies outside the grid",
        *(
            f"{name} is not within {low:g} to {high:g}"
            for name, (low, high) in zip(Star._fields, ranges, strict=True)
        ),
    ]


@kernel
def raw_features(stars: np.ndarray) -> np.ndarray:
    """The features of stars, shape (stars, PARAMETERS), before scaling and without the guard's two."""
    features = np.zeros((len(stars), len(FEATURES)))
    for row in range(len(stars)):
        for index in range(PARAMETERS):
            features[row, index] = stars[row, index]
        features[row, LN_MASS] = math.log(stars[row, 0])
        features[row, LN_TEFF] = math.log(stars[row, 2])
        features[row, LN_Z] = math.log(stars[row, 3] + Z_FLOOR)
    return features


@subroutine
def _verdict(outputs: np.ndarray, wanted: int) -> tuple[int, int]:
    """The status and the mode. Where both modes have a stable cycle, the fundamental is the default."""
    overtone_grows = outputs[PER_MODE + GROWTH] > 0
    excited = overtone_grows or outputs[GROWTH] > 0
    fundamental, overtone = excited and outputs[STABLE] > 0, overtone_grows and outputs[PER_MODE + STABLE] > 0
    mode = int(overtone and not fundamental) if wanted == ANY_MODE else wanted
    if not outputs[SAMPLED] > 0:
        return UNSAMPLED, mode
    if overtone if mode == 1 else fundamental:
        return OK, mode
    if fundamental or overtone:
        return (ONLY_OVERTONE if overtone else ONLY_FUNDAMENTAL), mode
    return (NO_STEADY_CYCLE if excited else STATIC), mode


@kernel
def screen(
    stars: np.ndarray,
    wanted: np.ndarray,
    ranges: np.ndarray,
    scaling: np.ndarray,
    period_laws: np.ndarray,
    weights: np.ndarray,
    widths: np.ndarray,
    head: np.ndarray,
    status: np.ndarray,
    modes: np.ndarray,
    periods: np.ndarray,
    errors: np.ndarray,
) -> np.ndarray:
    """Fill the last four arrays for each star, and return its scaled features.

    `wanted` holds a mode for each, or one. The period is a power law, with the network adding what it misses.
    """
    count = len(stars)
    features = raw_features(stars)
    for row in range(count):
        for index in range(DRIVING):
            features[row, index] = (features[row, index] - scaling[0, index]) * scaling[1, index]
    for first in range(0, count, BLOCK):
        rows = np.arange(first, min(first + BLOCK, count))
        outputs = dense(hidden_layers(features, rows, weights, widths, False), head, TILE_OUTPUTS)
        for star in range(len(rows)):
            row = first + star
            status[row], mode = _verdict(outputs[star], wanted[row % len(wanted)])
            for index in range(PARAMETERS - 1, -1, -1):
                if not ranges[index, 0] <= stars[row, index] <= ranges[index, 1]:
                    status[row] = OUT_OF_RANGE + index
            start = mode * PER_MODE
            ln_period = outputs[star, start + PERIOD] + period_laws[mode, DRIVING]
            for index in range(DRIVING):
                ln_period += period_laws[mode, index] * features[row, index]
            modes[row], periods[row], errors[row] = (
                mode,
                math.exp(ln_period),
                math.exp(outputs[star, start + ERROR]),
            )
            # Near the red edge the amplitude follows the square root of the growth rate.
            features[row, DRIVING] = math.sqrt(max(outputs[star, start + GROWTH], 0.0) + 1e-3)
            features[row, LN_PERIOD] = ln_period
    return features
