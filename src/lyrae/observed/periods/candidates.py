"""The three stages in turn, each passing fewer candidates to a costlier test."""

import math
from typing import NamedTuple

import numpy as np

from lyrae.observed.periods.refine import Refined, refine
from lyrae.observed.periods.sample import Sample
from lyrae.observed.periods.screen import highest_peaks
from lyrae.observed.periods.shapes import (
    ANGLE,
    FIRST_SYMMETRIC,
    FREQUENCY,
    SCORE,
    SHAPE,
    SHAPES,
    log_prior,
    match_shapes,
)
from lyrae.observed.residuals import correlated_points, explained_share

_PEAK_FLOOR = 0.3  # of the highest power
_CONTENDERS = 12
_FINALISTS = 6
_NUDGES = np.array([0, -0.18, -0.09, 0.09, 0.18])  # in peak widths; harmonics pull a sinusoid's peak aside
_STRETCHES = 10
_NIGHTLY_LUCK = 0.25  # the chance that one visit lands on the curve at a wrong frequency
_STEADY_DAYS = 3650.0
_PRIOR_AREA = 1.3  # per day: the integral of a shape's prior density over frequency
_BINARY_PRIOR = 0.002
_BINARY_ASYMMETRY = 0.1  # the expected size of a binary's odd harmonics, against its main one


class Ranking(NamedTuple):
    """Candidates, best first."""

    frequency: list[float]
    error: list[float]
    log_odds: list[float]  # against no period at all
    doubled: float  # log odds of a binary at twice the best period, against the best
    explained: float  # the best one's share of the variance that the errors do not account for
    lucky: float  # how many frequencies should fit as well by chance, if the nights are few
    steady: bool  # whether the points scatter no more than their errors


def rank(sample: Sample, power: np.ndarray, step: float, lowest: float, highest: float) -> Ranking:
    """Score the best frequencies between `lowest` and `highest`, and any better ones outside."""
    matches = match_shapes(sample, _nominate(sample, power, step, lowest, highest), lowest, highest)
    matches = _best(matches, _CONTENDERS, 12 + 0.25 * sample.visits, lowest, highest)
    width = math.sqrt(len(sample.time) / (12 * sample.time @ sample.time))
    nudged = match_shapes(sample, np.abs(matches[:, [FREQUENCY]] + width * _NUDGES).ravel(), lowest, highest)
    nudged = nudged.reshape(len(matches), len(_NUDGES), -1)
    matches = nudged[np.arange(len(matches)), nudged[..., SCORE].argmax(axis=1)]
    matches = _best(matches, _FINALISTS, 9 + 0.12 * sample.visits, lowest, highest)

    fits, constant = [_refined(sample, match) for match in matches], refine(sample, 0.0, -1, 0.0)
    redundancy = _redundancy(sample, max(fits, key=lambda fit: fit.fit))
    scored = []
    for fit, shape in zip(fits, matches[:, SHAPE].astype(int).tolist(), strict=True):
        prior = log_prior(shape, fit.frequency, lowest, highest) - math.log(len(SHAPES) * _PRIOR_AREA)
        scored.append(
            ((fit.fit - constant.fit) / redundancy + fit.room + math.log(redundancy) + prior, fit, shape)
        )
    scored.sort(key=lambda candidate: -candidate[0])
    _, best, shape = scored[0]
    return Ranking(
        [fit.frequency for _, fit, _ in scored],
        [_frequency_error(sample, fit, redundancy) for _, fit, _ in scored],
        [log_odds for log_odds, _, _ in scored],
        _binary_log_odds(sample, best, redundancy) if shape >= FIRST_SYMMETRIC else -math.inf,
        explained_share(sample.value, best.residual * best.noise, sample.variance, sample.weight),
        _lucky_folds(sample, highest - lowest),
        constant.noise**2 @ (1 / sample.variance) < 2 * len(sample.time),
    )


def polish(sample: Sample, ranking: Ranking) -> None:
    """Refit the best candidate of a thinned sample to the whole one, in place."""
    fit = _refined(sample, match_shapes(sample, np.array(ranking.frequency[:1]), 0.0, np.inf)[0])
    ranking.frequency[0] = fit.frequency
    ranking.error[0] = _frequency_error(sample, fit, _redundancy(sample, fit))


def _refined(sample: Sample, match: np.ndarray) -> Refined:
    return refine(sample, match[FREQUENCY], int(match[SHAPE]), match[ANGLE])


def _nominate(sample: Sample, power: np.ndarray, step: float, lowest: float, highest: float) -> np.ndarray:
    """The highest peaks in the range and a few on each side. Sparse data need the most."""
    most = min(max(100_000 // len(sample.run_start) ** 2, 30), 2000)
    first, last = int(lowest / step), min(int(highest / step) + 2, len(power))
    top = first + int(power[first:last].argmax())
    floor = _PEAK_FLOOR * float(power[top])
    inside = highest_peaks(power, first, last, most, floor)
    below = highest_peaks(power, 0, first, 4, 2 * floor)
    above = highest_peaks(power, last, len(power), 4, 2 * floor)
    return np.concatenate((inside if len(inside) else [max(top, 0.5)], below, above)) * step


def _best(matches: np.ndarray, most: int, margin: float, lowest: float, highest: float) -> np.ndarray:
    """The top rows that are within `margin` of the best, and always the best one in the range."""
    matches = matches[(-matches[:, SCORE]).argsort()]
    keep = matches[:, SCORE] > matches[0, SCORE] - margin
    # The runner-up stays too, so that a clear result still shows by how much it won.
    keep[:2], keep[most:] = True, False
    keep[((matches[:, FREQUENCY] >= lowest) & (matches[:, FREQUENCY] <= highest)).argmax()] = True
    return matches[keep]


def _redundancy(sample: Sample, fit: Refined) -> float:
    """How many points count as one. Different nights are taken to be independent at the least."""
    return min(
        correlated_points(fit.residual[sample.in_time_order]),
        max(4, len(sample.time) / len(sample.run_start)),
    )


def _frequency_error(sample: Sample, fit: Refined, redundancy: float) -> float:
    """The fit's own error, or that from the scatter between stretches of time if the phase wanders."""
    leverage = fit.slope / fit.noise
    leverage *= sample.time - leverage**2 @ sample.time / (leverage @ leverage + 1e-300)
    size, stretches = len(leverage), min(_STRETCHES, len(leverage))
    pulls = (fit.residual.clip(-3.0, 3.0) * leverage)[sample.in_time_order]
    pulls = np.bincount(np.arange(size) * stretches // size, pulls)
    # The outer stretches decide the frequency, and the fit has already taken up half of their pull.
    wander = math.sqrt(2 * pulls @ pulls) / (2 * math.pi * float(leverage @ leverage) + 1e-300)
    return max(fit.error * math.sqrt(redundancy), wander)


def _lucky_folds(sample: Sample, bandwidth: float) -> float:
    """However precise its points, a night has its own zero point, and a few nights fit many periods.

    A longer night pins the phase more closely. Periods drift, so only the best decade's nights count.
    """
    constraint = 0.5 * np.log(np.maximum(sample.run_visits, 1.0)) - math.log(_NIGHTLY_LUCK)
    total = constraint.cumsum()
    best = (
        total - (total - constraint)[sample.run_start.searchsorted(sample.run_start - _STEADY_DAYS)]
    ).max()
    # One night sets the angle. The amplitude and each channel's mean use up some more.
    spare = best - constraint.max() + (1 + len(sample.looseness)) * math.log(_NIGHTLY_LUCK)
    return max(sample.span * bandwidth, 1.0) * math.exp(-max(spare, 0.0))


def _binary_log_odds(sample: Sample, fit: Refined, redundancy: float) -> float:
    """The odds that alternate cycles differ, from the residuals at 1/2 and 3/2 of the frequency."""
    wave = np.exp(1j * np.pi * fit.frequency * sample.time)
    pull = fit.residual.clip(-3.0, 3.0) / (fit.noise * redundancy)
    information = 0.5 * np.sum(fit.noise**-2) / redundancy
    # Differences under about 1% of the amplitude are as likely to be the survey's as the star's.
    error_squared = 1 / information + 0.01**2
    signal = (abs(pull @ wave) ** 2 + abs(pull @ (wave * wave * wave)) ** 2) / information**2
    widened = error_squared + _BINARY_ASYMMETRY**2
    gain = 0.5 * signal * (1 / error_squared - 1 / widened) - 2 * math.log(widened / error_squared)
    return math.log(_BINARY_PRIOR) + gain
