"""The third stage: the exact frequency of a candidate, its error and its evidence.

Each channel is a common shape plus a Fourier series of its own, which a Gaussian prior keeps small.
The noise is the stated error plus a fitted scatter, with Student tails, so outliers have little say.
The evidence is Laplace's approximation about the Gauss-Newton solution.
"""

from typing import NamedTuple

import numpy as np

from lyrae.compiling import entry, inner
from lyrae.observed.periods.sample import SHAPE_MISMATCH, Sample
from lyrae.observed.periods.shapes import SHAPES

_TAILS = 6.0  # degrees of freedom
_STEPS = 5
_SHARED = 3  # amplitude, angle and frequency
_AMPLITUDE, _AMPLITUDE_SPREAD = 0.9, 0.6  # the prior, in the sample's units
_MEAN_SPREAD = 2.0
_POOLED_POINTS = 8  # the scatter of all channels counts as this many points in each
_LEAST_SCATTER = 1e-4

_BLOCK = 512  # points whose rows stay in the cache

_loops = inner(fastmath=True, _nrt=False)


class Refined(NamedTuple):
    frequency: float
    error: float
    fit: float  # the log evidence, but for the next term
    room: float  # the log of the range of frequency (per day) times the share of angles that fit
    residual: np.ndarray  # in units of each point's noise
    noise: np.ndarray
    slope: np.ndarray  # of the model by angle, at each point


def refine(sample: Sample, frequency: float, shape: int, angle: float) -> Refined:
    """Fit the points from a rough match. A negative `shape` fits a constant instead."""
    size = len(sample.time)
    at_points = np.zeros(size), np.empty(size), np.empty(size)
    return Refined(*_refine(sample, frequency, shape, angle, *at_points), *at_points)


@entry(fastmath=True)
def _refine(
    sample: Sample,
    frequency: float,
    shape: int,
    angle: float,
    residual: np.ndarray,
    noise: np.ndarray,
    slope: np.ndarray,
) -> tuple[float, float, float, float]:
    size, channels = len(sample.time), len(sample.edges) - 1
    order = 0 if shape < 0 else 6 if size < 150 * channels else 8 if size < 1000 * channels else 14
    own = 2 * order + 1
    template = np.zeros(own)
    for k in range(1, min(order, SHAPES.shape[1]) + 1):
        template[2 * k - 1], template[2 * k] = SHAPES[shape, k - 1].real, -SHAPES[shape, k - 1].imag

    # Rows: the channel's own terms, the shared ones, then the data.
    design = np.empty((own + _SHARED + 1, size))
    factors = np.empty((channels, len(design), len(design)))
    solution = np.zeros((channels, own + _SHARED))
    solution[:, own] = _AMPLITUDE
    scatter = np.full(channels, 0.5 if shape < 0 else SHAPE_MISMATCH**2)
    weight = np.empty(size)
    shared = np.empty((_SHARED + 1, _SHARED + 1))
    fit = 0.0
    for _ in range(_STEPS):
        _fill_waves(design, sample, frequency, angle, order)
        shared[:] = 0
        # Steps in angle, and in angle over the span, are held to about a radian.
        shared[0, 0], shared[1, 1], shared[2, 2] = _AMPLITUDE_SPREAD**-2, 1.0, 1.0
        shared[_SHARED, 0] = _AMPLITUDE * _AMPLITUDE_SPREAD**-2
        for c in range(channels):
            first, last = sample.edges[c], sample.edges[c + 1]
            for i in range(np.uint64(first), np.uint64(last)):
                noise[i] = sample.variance[i] + scatter[c]
                weight[i] = (_TAILS + 1) / (_TAILS * noise[i] + residual[i] ** 2)
            _fill_shared(design, sample, template, solution[c], first, last)
            _normal_equations(design, weight, first, last, factors[c])
            for term in range(own):
                factors[c, term, term] += _spread(term, sample.looseness[c]) ** -2
            _eliminate(factors[c], own)
            for row in range(_SHARED + 1):
                for column in range(row + 1):
                    shared[row, column] += factors[c, own + row, own + column]
        _eliminate(shared, _SHARED)
        _substitute(shared, solution[0, own:], _SHARED)

        fit = -np.log(shared[0, 0] * _AMPLITUDE_SPREAD)
        fit -= 0.5 * ((solution[0, own] - _AMPLITUDE) / _AMPLITUDE_SPREAD) ** 2
        used = float(_SHARED if order else 0)
        for c in range(channels):
            for term in range(own, own + _SHARED):
                solution[c, term] = solution[0, term]
            _substitute(factors[c], solution[c], own)
            _fill_residual(design, solution[c], sample.edges[c], sample.edges[c + 1], residual)
            for term in range(own):
                spread = _spread(term, sample.looseness[c])
                narrowing = factors[c, term, term] * spread
                fit -= np.log(narrowing) + 0.5 * (solution[c, term] / spread) ** 2
                used += 1 - narrowing**-2
        angle += solution[0, own + 1]
        frequency += solution[0, own + 2] / (2 * np.pi * sample.span)
        _update_scatter(sample, residual, noise, size / max(size - used, 0.25 * size), scatter)

    for i in range(size):
        noise[i], slope[i] = np.sqrt(noise[i]), design[own + 1, i]
        residual[i] /= noise[i]
        fit -= np.log(noise[i]) + 0.5 * (_TAILS + 1) * np.log(1 + residual[i] ** 2 / _TAILS)
    # Student's weights overstate the information by this factor (Lange, Little and Taylor 1989).
    error = np.sqrt((_TAILS + 3) / (_TAILS + 1)) / (shared[2, 2] * 2 * np.pi * sample.span)
    return abs(frequency), error, fit, np.log(error / shared[1, 1])


@_loops
def _spread(term: int, looseness: float) -> float:
    """The prior's width for one of a channel's own terms: 1, cos, sin, cos 2, ..."""
    return _MEAN_SPREAD if term == 0 else looseness * 0.5 / (5 + ((term + 1) // 2) ** 2 / 3)


@_loops
def _fill_waves(design: np.ndarray, sample: Sample, frequency: float, angle: float, order: int) -> None:
    for i, time in enumerate(sample.time):
        design[0, i], design[-1, i] = 1.0, sample.value[i]
        if order:
            turns = frequency * time
            here = 2 * np.pi * (turns - np.rint(turns)) + angle
            design[1, i], design[2, i] = np.cos(here), np.sin(here)
    cosine, sine = design[1], design[2]
    for k in range(2, order + 1):
        cos_before, sin_before, cos_k, sin_k = (
            design[2 * k - 3],
            design[2 * k - 2],
            design[2 * k - 1],
            design[2 * k],
        )
        for i in range(len(cosine)):
            cos_k[i] = cos_before[i] * cosine[i] - sin_before[i] * sine[i]
            sin_k[i] = sin_before[i] * cosine[i] + cos_before[i] * sine[i]


@_loops
def _fill_shared(
    design: np.ndarray, sample: Sample, template: np.ndarray, solution: np.ndarray, first: int, last: int
) -> None:
    """The model's derivatives by amplitude, angle and frequency."""
    own = len(template)
    curve, slope, drift = design[own, first:last], design[own + 1, first:last], design[own + 2, first:last]
    curve[:] = 0
    slope[:] = 0
    for k in range(1, own // 2 + 1):
        cosine, sine = design[2 * k - 1, first:last], design[2 * k, first:last]
        cos_shape, sin_shape = template[2 * k - 1], template[2 * k]
        cos_slope = k * (solution[own] * sin_shape + solution[2 * k])
        sin_slope = -k * (solution[own] * cos_shape + solution[2 * k - 1])
        for i in range(len(curve)):
            curve[i] += cos_shape * cosine[i] + sin_shape * sine[i]
            slope[i] += cos_slope * cosine[i] + sin_slope * sine[i]
    for i, time in enumerate(sample.time[first:last]):
        drift[i] = slope[i] * time / sample.span


@_loops
def _normal_equations(
    design: np.ndarray, weight: np.ndarray, first: int, last: int, gram: np.ndarray
) -> None:
    """The lower triangle of the weighted products of the rows."""
    gram[:] = 0
    for start in range(first, last, _BLOCK):
        # Unsigned indices need no wrapping, which lets the loop use vector instructions.
        points = range(np.uint64(start), np.uint64(min(start + _BLOCK, last)))
        for row in range(len(design)):
            for column in range(row + 1):
                total = 0.0
                for i in points:
                    total += weight[i] * design[row, i] * design[column, i]
                gram[row, column] += total


@_loops
def _eliminate(gram: np.ndarray, count: int) -> None:
    """Cholesky's factor in the first `count` columns, and the Schur complement in the rest."""
    for pivot in range(count):
        gram[pivot, pivot] = np.sqrt(max(gram[pivot, pivot], 1e-12))
        inverse = 1 / gram[pivot, pivot]
        for row in range(pivot + 1, len(gram)):
            gram[row, pivot] *= inverse
            for column in range(pivot + 1, row + 1):
                gram[row, column] -= gram[row, pivot] * gram[column, pivot]


@_loops
def _substitute(factor: np.ndarray, solution: np.ndarray, count: int) -> None:
    """Solve for the first `count` unknowns, given the rest. The factor's last row is the data's."""
    for term in range(count - 1, -1, -1):
        total = factor[-1, term]
        for later in range(term + 1, len(solution)):
            total -= factor[later, term] * solution[later]
        solution[term] = total / factor[term, term]


@_loops
def _fill_residual(
    design: np.ndarray, solution: np.ndarray, first: int, last: int, residual: np.ndarray
) -> None:
    for i in range(np.uint64(first), np.uint64(last)):
        residual[i] = design[-1, i]
    for term, factor in enumerate(solution):
        for i in range(np.uint64(first), np.uint64(last)):
            residual[i] -= factor * design[term, i]


@_loops
def _update_scatter(
    sample: Sample, residual: np.ndarray, noise: np.ndarray, inflation: float, scatter: np.ndarray
) -> None:
    """One scoring step for the variance that each channel has beyond its stated errors."""
    pooled = 0.0
    for c in range(len(scatter)):
        excess = total = 0.0
        for i in range(np.uint64(sample.edges[c]), np.uint64(sample.edges[c + 1])):
            square = inflation * residual[i] ** 2
            limited = square * (_TAILS + 1) / (_TAILS + square / noise[i])
            excess += (limited - sample.variance[i]) / noise[i] ** 2
            total += 1 / noise[i] ** 2
        scatter[c] = max(excess / total, _LEAST_SCATTER**2)
        pooled += scatter[c] * (sample.edges[c + 1] - sample.edges[c]) / len(residual)
    for c in range(len(scatter)):
        count = sample.edges[c + 1] - sample.edges[c]
        scatter[c] = (count * scatter[c] + _POOLED_POINTS * pooled) / (count + _POOLED_POINTS)
