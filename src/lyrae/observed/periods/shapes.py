"""The second stage: how well each candidate frequency folds the points into an RR Lyrae shape.

A sinusoid cannot tell a period from its aliases in sparse data. A slow fall and a steep rise often can.
"""

import numpy as np

from lyrae.compiling import entry, inner
from lyrae.observed.periods.sample import Sample

# Rounded sine-series shapes that span the sequence in Table 6 of Kumar et al. (2023), then an RRc and
# a sinusoid: phi21, the step to each later phase, and R21, R31, ...
_SERIES = (
    (2.25, 2.58, (0.47, 0.35, 0.23, 0.16, 0.10, 0.06, 0.04)),
    (2.50, 2.78, (0.50, 0.35, 0.23, 0.14, 0.08, 0.04, 0.02)),
    (2.80, 3.02, (0.47, 0.32, 0.17, 0.09, 0.04, 0.02, 0.01)),
    (3.00, 3.35, (0.37, 0.19, 0.07, 0.03, 0.01, 0.00, 0.00)),
    (3.10, 3.00, (0.17, 0.07, 0.04, 0.02, 0.01, 0.00, 0.00)),
    (0.00, 0.00, (0.00, 0.00, 0.00, 0.00, 0.00, 0.00, 0.00)),
)
FIRST_SYMMETRIC = 4  # the shapes from here on could also be half of a contact binary's curve
# Where each shape is usual: the centre (d) and width (in ln P) of a bump above a floor. The floor
# keeps the preference mild, so that it breaks ties and the data overrule it.
_USUAL_PERIODS = np.array([(0.52, 0.2), (0.56, 0.2), (0.61, 0.2), (0.66, 0.2), (0.31, 0.2), (0.34, 0.25)])
_PRIOR_FLOOR = 0.03
_PRIOR_OUTSIDE = 0.003

# Shape s is the real part of the sum over k of SHAPES[s, k - 1] exp(i k angle).
SHAPES = np.array(
    [
        -1j * np.array([1, *ratios]) * np.exp(1j * np.array([0, *(phi21 + step * np.arange(len(ratios)))]))
        for phi21, step, ratios in _SERIES
    ]
)

# The columns of a match. Its score is a rough log posterior.
SCORE, FREQUENCY, SHAPE, ANGLE = range(4)

_ORDER = 5
_SHIFTS = 48
_TURN = 4096
_COSINE = np.cos(2 * np.pi * (np.arange(_TURN) + 0.5) / _TURN).astype(np.float32)
_SINE = np.sin(2 * np.pi * (np.arange(_TURN) + 0.5) / _TURN).astype(np.float32)


def _tabulate(power: int) -> np.ndarray:
    """Coefficients of 1, cos, sin, cos 2, ... (rows) in a power of each shifted shape (columns)."""
    angle = 2 * np.pi * (np.arange(_SHIFTS)[:, None] / _SHIFTS + np.arange(32) / 32)
    waves = np.exp(1j * angle[..., None] * np.arange(1, _ORDER + 1))
    curves = np.einsum("sk,jak->sja", SHAPES[:, :_ORDER], waves).real.reshape(-1, 32)
    terms = np.fft.rfft(curves**power)[:, : power * _ORDER + 1].T / 16
    pairs = np.stack([terms[1:].real, -terms[1:].imag], axis=1).reshape(-1, len(curves))
    return np.vstack([terms[0].real / 2, pairs]).astype(np.float32)


_CURVE, _SQUARE = _tabulate(1), _tabulate(2)


@entry()
def log_prior(shape: int, frequency: float, lowest: float, highest: float) -> float:
    """The log of the relative prior density of a shape at a frequency."""
    if not lowest <= frequency <= highest:
        return np.log(_PRIOR_OUTSIDE)
    distance = np.log(frequency * _USUAL_PERIODS[shape, 0]) / _USUAL_PERIODS[shape, 1]
    return np.log(_PRIOR_FLOOR + np.exp(-0.5 * distance**2))


@entry()
def match_shapes(sample: Sample, frequencies: np.ndarray, lowest: float, highest: float) -> np.ndarray:
    """For each frequency, the match of the best shape."""
    waves = np.empty((6, len(sample.time)), np.float32)
    weight, value, total = waves[4], waves[5], 0.0
    for i in range(len(value)):
        weight[i], value[i] = sample.weight[i], sample.value[i]
        total += sample.weight[i] * sample.value[i] ** 2
    sums = np.empty((3, 4 * _ORDER + 1), np.float32)
    trials = np.empty((3, len(SHAPES) * _SHIFTS), np.float32)
    matches = np.empty((len(frequencies), 4))
    for row, frequency in enumerate(frequencies):
        _explain(sample.time, sample.edges, weight, value, frequency, waves, sums, trials)
        explained = trials[0]
        for shape in range(len(SHAPES)):
            best = shape * _SHIFTS
            for trial in range(best + 1, best + _SHIFTS):
                if explained[trial] > explained[best]:
                    best = trial
            score = -0.5 * sample.visits * np.log(max(1 - explained[best] / total, 1e-3))
            score += log_prior(shape, frequency, lowest, highest)
            if shape == 0 or score > matches[row, SCORE]:
                matches[row, SCORE], matches[row, FREQUENCY], matches[row, SHAPE] = score, frequency, shape
                matches[row, ANGLE] = 2 * np.pi * (best % _SHIFTS) / _SHIFTS
    return matches


@inner(fastmath=True, _nrt=False)
def _explain(
    time: np.ndarray,
    edges: np.ndarray,
    weight: np.ndarray,
    value: np.ndarray,
    frequency: float,
    waves: np.ndarray,
    sums: np.ndarray,
    trials: np.ndarray,
) -> None:
    """Fill `trials[0]` with the sum of squares that each shifted shape explains beyond the means."""
    for i in range(len(time)):
        step = np.uint64(np.int64(np.floor(frequency * _TURN * time[i])) & (_TURN - 1))
        waves[0, i], waves[1, i] = _COSINE[step], _SINE[step]
    with_value, with_weight, in_channel = sums[0], sums[1], sums[2]
    overlap, norm, mean = trials[0], trials[1], trials[2]
    sums[:] = 0
    norm[:] = 0
    for c in range(len(edges) - 1):
        _harmonic_sums(waves, weight, value, edges[c], edges[c + 1], in_channel, with_value)
        for term in range(len(in_channel)):
            with_weight[term] += in_channel[term]
        _combine(_CURVE, in_channel, mean)
        inverse = np.float32(1) / in_channel[0]
        for trial in range(len(norm)):
            norm[trial] -= mean[trial] * mean[trial] * inverse
    _combine(_CURVE, with_value, overlap)
    _combine(_SQUARE, with_weight, mean)
    # Without this, a fold that leaves most phases empty could be fitted with a huge amplitude.
    ridge = np.float32(0.005) * with_weight[0]
    for trial in range(len(norm)):
        upright = max(overlap[trial], np.float32(0))
        overlap[trial] = upright * upright / (norm[trial] + mean[trial] + ridge)


@inner(fastmath=True, _nrt=False, forceinline=True)
def _harmonic_sums(
    waves: np.ndarray,
    weight: np.ndarray,
    value: np.ndarray,
    first: int,
    last: int,
    with_weight: np.ndarray,
    with_value: np.ndarray,
) -> None:
    """Set the sums of weight times 1, cos, sin, cos 2, ..., and add to those of weight times value."""
    cosine, sine = waves[0, first:last], waves[1, first:last]
    real, imaginary, values = waves[2, first:last], waves[3, first:last], value[first:last]
    total = np.float32(0)
    for i, start in enumerate(weight[first:last]):
        real[i], imaginary[i] = start, 0
        total += start
    with_weight[0] = total
    for k in range(1, 2 * _ORDER + 1):
        cos_sum = sin_sum = value_cos_sum = value_sin_sum = np.float32(0)
        for i in range(len(real)):
            cos_k = real[i] * cosine[i] - imaginary[i] * sine[i]
            sin_k = real[i] * sine[i] + imaginary[i] * cosine[i]
            real[i], imaginary[i] = cos_k, sin_k
            cos_sum += cos_k
            sin_sum += sin_k
            value_cos_sum += cos_k * values[i]
            value_sin_sum += sin_k * values[i]
        with_weight[2 * k - 1], with_weight[2 * k] = cos_sum, sin_sum
        with_value[2 * k - 1] += value_cos_sum
        with_value[2 * k] += value_sin_sum


@inner(fastmath=True, _nrt=False, forceinline=True)
def _combine(table: np.ndarray, sums: np.ndarray, result: np.ndarray) -> None:
    for trial in range(table.shape[1]):
        result[trial] = 0
    for term in range(table.shape[0]):
        factor = sums[term]
        for trial in range(table.shape[1]):
            result[trial] += factor * table[term, trial]
