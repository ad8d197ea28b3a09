"""Fitting a Fourier series to one band's points.

This is weighted least squares with three safeguards. A wide Gaussian prior on each harmonic has no say
where there are data, and keeps the curve sane where there are none. A scatter is fitted beside the
stated errors. Outliers are found with a flexible series, so a low order cannot mistake the peak for one.
"""

from typing import NamedTuple

import numpy as np

from lyrae.observed.residuals import correlated_points
from lyrae.observed.series.parameters import waves

GAPPY = 0.2  # of a cycle
_HIGHEST_CHOSEN = 20
_SPARE_HARMONICS = 3
_ORDER_ACROSS_GAPS = 8
_PRIOR_FIRST, _PRIOR_SECOND, _PRIOR_FALL = 1.5, 0.5, 0.75  # in units of the rough semi-amplitude
_ZERO_POINT_SPREAD = 0.1  # mag, between surveys that are both calibrated
_FREE = 30.0  # mag
_TAILS = 4.0
_OUTLIER, _SUSPECT_OUTLIER = 4.5, 3.0  # sigma
_ROBUST_STEPS = 4
_LEAST_SCATTER = 1e-6
# Long curves are summed in this many bins of phase, which moves no magnitude by over 0.0005.
_BINS = 16_384


class Series(NamedTuple):
    """A fitted series."""

    coefficients: np.ndarray
    likely: np.ndarray  # the coefficients, of the same order or higher, on which the errors are centred
    root: np.ndarray  # their covariance is root.T @ root
    offsets: np.ndarray  # of each survey from the reference one
    used: np.ndarray  # False for outliers
    residual: np.ndarray
    significance: float  # the log odds of the series against a constant


class _Design(NamedTuple):
    """The terms at each distinct phase and survey, shape (terms, cells), and each point's cell."""

    terms: np.ndarray
    cell: np.ndarray


class _Solution(NamedTuple):
    terms: np.ndarray
    root: np.ndarray
    projections: np.ndarray  # of the data on the successive orthogonalised terms
    residual: np.ndarray
    freedom: float  # the share of the points that the terms have not used up


def highest_order(points: int) -> int:
    """The highest order that so many points can support."""
    return (points - 3) // 2


def widest_gap(phase: np.ndarray) -> float:
    """The longest stretch of the cycle that has no point."""
    ordered = np.sort(phase)
    return float(np.diff(ordered, append=ordered[0] + 1).max())


def fit_series(
    phase: np.ndarray,
    mag: np.ndarray,
    error: np.ndarray,
    survey: np.ndarray,
    comparable: np.ndarray,
    order: int | None,
) -> Series:
    """Fit points given in time order.

    `survey` numbers each point's zero point, 0 being the reference, and `comparable[s]` says whether
    survey s is known to be near it. With no `order`, the one of highest evidence is taken.
    """
    surveys = len(comparable)
    level = np.array([np.median(mag[survey == s]) for s in range(surveys)])
    level[comparable] = level[0]
    value = mag - level[survey]
    low, high = np.percentile(value, [10, 90])
    scale = max(0.55 * (high - low), 0.2 * np.median(error), 1e-5)

    flexible = max(order or 1, min(max(len(mag) // 4, 8), _HIGHEST_CHOSEN))
    harmonic = np.repeat(np.arange(flexible), 2)
    spread = np.concatenate(
        [
            np.where(comparable[1:], _ZERO_POINT_SPREAD, _FREE),
            [_FREE],
            scale * np.where(harmonic, _PRIOR_SECOND * _PRIOR_FALL ** (harmonic - 1.0), _PRIOR_FIRST),
        ]
    )
    design = _design(phase, survey, surveys, flexible)
    # A point far outside the range of the rest has to be vouched for by its neighbours.
    outside = (value > high + 0.8 * scale).astype(np.int8) - (value < low - 1.5 * scale)
    used, noise, solution = _without_outliers(design, value, error**2, survey, spread, scale, outside)
    evidence = _evidence_by_order(solution, spread, surveys) / _redundancy(solution.residual, noise, used)
    # A chosen order stands for the whole curve, so its errors must allow for the harmonics left out.
    spare = _SPARE_HARMONICS if order is None else 0
    if order is None:
        most = max(1, min(flexible, highest_order(int(used.sum()))))
        # A short series swings wide in a gap. A long one is left to the prior there, and stays near.
        least = min(_ORDER_ACROSS_GAPS if widest_gap(phase[used]) > GAPPY else 3, most)
        order = least + int(np.argmax(evidence[least : most + 1]))
    terms = surveys + 2 * order
    for _ in range(3):
        solution = _solve(design, value, used / noise, spread[:terms])
        noise = _noise(solution.residual**2 / solution.freedom, error**2, noise, survey, used)

    fuller = _solve(design, value, used / noise, spread[: terms + 2 * spare]) if spare else solution
    coefficients, likely = (
        np.append(s.terms[surveys - 1] + level[0], s.terms[surveys:]) for s in (solution, fuller)
    )
    root = fuller.root[:, surveys - 1 :] * np.sqrt(_redundancy(solution.residual, noise, used))
    offsets = np.append(0.0, solution.terms[: surveys - 1]) + level - level[0]
    return Series(coefficients, likely, root, offsets, used, solution.residual, float(evidence[1:].max()))


def _design(phase: np.ndarray, survey: np.ndarray, surveys: int, order: int) -> _Design:
    cell = np.arange(len(phase))
    if len(phase) > 2 * _BINS * surveys:
        cell = survey * _BINS + np.rint(phase * _BINS).astype(np.intp) % _BINS
        phase, survey = np.tile(np.arange(_BINS) / _BINS, surveys), np.repeat(np.arange(surveys), _BINS)
    return _Design(np.vstack([survey == np.arange(1, surveys)[:, None], waves(phase, order)]), cell)


def _without_outliers(
    design: _Design,
    value: np.ndarray,
    variance: np.ndarray,
    survey: np.ndarray,
    spread: np.ndarray,
    scale: float,
    outside: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, _Solution]:
    """Which points to keep, the variance of each, and the flexible fit to them.

    A point is judged by what the others predict for it. One that is alone in its part of the cycle
    is then not fitted away, and not rejected either unless no plausible curve could reach it.
    `outside` is 1 for a point far fainter than the rest, and -1 for one far brighter.
    """
    noise = variance + (0.1 * scale) ** 2
    suspect = outside != 0
    trust = np.where(suspect, 1e-3, 1.0)
    # A gap in phase may hide a narrow maximum, but RR Lyrae stars have no narrow minimum.
    leeway = np.where(suspect, np.where(outside > 0, 0.3, 0.6) * scale, np.inf) ** 2
    for _ in range(_ROBUST_STEPS):
        solution = _solve(design, value, trust / noise, spread)
        surprise = _surprise(design, solution, trust / noise, noise, leeway)
        trust = (_TAILS + 1) / (_TAILS + surprise)
        doubted = suspect & (surprise > _SUSPECT_OUTLIER**2)
        noise = _noise(trust * surprise * noise, variance, noise, survey, ~doubted)
        trust[doubted] = 0
    # Student's scale is below the standard deviation. Many points also reach further by chance.
    used = ~doubted & (surprise < 1.2 * max(_OUTLIER**2, 2 * np.log(len(value)) + 6))
    solution = _solve(design, value, used / noise, spread)
    noise = _noise(solution.residual**2 / solution.freedom, variance, noise, survey, used)
    return used, noise, _solve(design, value, used / noise, spread)


def _solve(design: _Design, value: np.ndarray, weight: np.ndarray, spread: np.ndarray) -> _Solution:
    """Fit the design's first terms, as many as `spread` has priors for."""
    from scipy.linalg import lapack

    rows = design.terms[: len(spread)]
    total, moment = (np.bincount(design.cell, each, rows.shape[1]) for each in (weight, weight * value))
    weighted = rows * np.sqrt(total)
    precision = weighted @ weighted.T
    # Exact data at a few phases would otherwise drown the prior in rounding errors.
    precision.flat[:: len(spread) + 1] = precision.diagonal() * (1 + 1e-12) + spread**-2
    root = lapack.dtrtri(np.linalg.cholesky(precision), lower=1)[0]
    projections = root @ (rows @ moment)
    terms = projections @ root
    fitted = len(spread) - np.sum((root / spread) ** 2)
    freedom = max(1 - fitted / np.count_nonzero(weight), 0.1)
    return _Solution(terms, root, projections, value - (terms @ rows)[design.cell], freedom)


def _surprise(
    design: _Design, solution: _Solution, weight: np.ndarray, noise: np.ndarray, leeway: np.ndarray
) -> np.ndarray:
    """Each point's squared leave-one-out residual, over its noise plus the curve's (up to `leeway`)."""
    whitened = solution.root @ design.terms
    curve_variance = np.einsum("ij,ij->j", whitened, whitened)[design.cell]
    kept = np.maximum(1 - weight * curve_variance, 1e-9)
    return (solution.residual / kept) ** 2 / (noise + np.minimum(curve_variance / kept, leeway))


def _noise(
    squares: np.ndarray, variance: np.ndarray, noise: np.ndarray, survey: np.ndarray, used: np.ndarray
) -> np.ndarray:
    """The stated variances plus, for each survey, the scatter that the squared residuals call for."""
    weight = used / noise**2
    excess = np.bincount(survey, weight * (squares - variance)) / (np.bincount(survey, weight) + 1e-300)
    if len(excess) > 1:
        # A survey of a few points cannot show that it is better than the rest.
        count = np.bincount(survey)
        excess = np.where(count < 10, np.maximum(excess, excess[count.argmax()]), excess)
    return variance + np.maximum(excess, _LEAST_SCATTER**2)[survey]


def _evidence_by_order(solution: _Solution, spread: np.ndarray, surveys: int) -> np.ndarray:
    """The log evidence of orders 0, 1, ... against order 0. Cholesky's factor nests them all."""
    gain = 0.5 * solution.projections**2 + np.log(np.diag(solution.root) / spread)
    return np.append(0.0, np.cumsum(gain[surveys:])[1::2])


def _redundancy(residual: np.ndarray, noise: np.ndarray, used: np.ndarray) -> float:
    return min(correlated_points((residual / np.sqrt(noise))[used]), max(1.0, len(residual) / 20))
