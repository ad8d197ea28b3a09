"""The three stages in turn, each passing fewer candidates to a costlier test."""

from typing import NamedTuple

import numpy as np
from numba import njit

from lyrae.observed.periods.refine import Refined, refine
from lyrae.observed.periods.sample import Sample
from lyrae.observed.periods.screen import highest_peaks
from lyrae.observed.periods.shapes import FIRST_SYMMETRIC, SHAPES, log_prior, match_shapes
from lyrae.observed.residuals import correlated_points, explained_share

_PEAK_FLOOR = 0.3  # of the highest power
_CONTENDERS = 12
_FINALISTS = 6
_NUDGES = np.array([-0.18, -0.09, 0.09, 0.18])  # in peak widths; harmonics pull a sinusoid's peak aside
_STRETCHES = 10
_NIGHTLY_LUCK = 0.25  # the chance that one visit lands on the curve at a wrong frequency
_STEADY_DAYS = 3650.0
_PRIOR_AREA = 1.3  # per day: the integral of a shape's prior density over frequency
_BINARY_PRIOR = 0.002
_BINARY_ASYMMETRY = 0.1  # the expected size of a binary's odd harmonics, against its main one

_correlated_points = njit(cache=True)(correlated_points)
_explained_share = njit(cache=True)(explained_share)


class Ranking(NamedTuple):
    """Candidates, best first."""

    frequency: np.ndarray
    error: np.ndarray
    log_odds: np.ndarray  # against no period at all
    doubled: float  # log odds of a binary at twice the best period, against the best
    explained: float  # the best one's share of the variance that the errors do not account for
    lucky: float  # how many frequencies should fit as well by chance, if the nights are few
    steady: bool  # whether the points scatter no more than their errors


@njit(cache=True, nogil=True)
def rank(sample: Sample, power: np.ndarray, step: float, lowest: float, highest: float) -> Ranking:
    """Score the best frequencies between `lowest` and `highest`, and any better ones outside."""
    matches = match_shapes(sample, _nominate(sample, power, step, lowest, highest), lowest, highest)
    matches = _best(matches, _CONTENDERS, 12 + 0.25 * sample.visits, lowest, highest)
    width = 1 / (np.sqrt(12) * sample.time.std())
    for row in range(len(matches)):
        nudged = match_shapes(sample, np.abs(matches[row, 1] + width * _NUDGES), lowest, highest)
        best = nudged[:, 0].argmax()
        if nudged[best, 0] > matches[row, 0]:
            matches[row] = nudged[best]
    matches = _best(matches, _FINALISTS, 9 + 0.12 * sample.visits, lowest, highest)

    fits = [refine(sample, row[1], int(row[2]), row[3]) for row in matches]
    constant = refine(sample, 0.0, -1, 0.0)
    gain = np.array([fit.fit - constant.fit for fit in fits])
    redundancy = _redundancy(sample, fits[gain.argmax()])
    log_odds = gain / redundancy
    for row, fit in enumerate(fits):
        log_odds[row] += fit.room + np.log(redundancy / (len(SHAPES) * _PRIOR_AREA))
        log_odds[row] += log_prior(int(matches[row, 2]), fit.frequency, lowest, highest)

    order = np.argsort(-log_odds)
    best, symmetric = fits[order[0]], matches[order[0], 2] >= FIRST_SYMMETRIC
    return Ranking(
        np.array([fits[row].frequency for row in order]),
        np.array([_frequency_error(sample, fits[row], redundancy) for row in order]),
        log_odds[order],
        _binary_log_odds(sample, best, redundancy) if symmetric else -np.inf,
        _explained_share(sample.value, best.residual * best.noise, sample.variance, sample.weight),
        _lucky_folds(sample, highest - lowest),
        np.mean(constant.noise**2 / sample.variance) < 2,
    )


def polish(sample: Sample, ranking: Ranking) -> None:
    """Refit the best candidate of a condensed sample to all the points, in place."""
    _, frequency, shape, angle = match_shapes(sample, ranking.frequency[:1], 0.0, np.inf)[0]
    fit = refine(sample, frequency, int(shape), angle)
    ranking.frequency[0] = fit.frequency
    ranking.error[0] = _frequency_error(sample, fit, _redundancy(sample, fit))


@njit(cache=True)
def _nominate(sample: Sample, power: np.ndarray, step: float, lowest: float, highest: float) -> np.ndarray:
    """The highest peaks in the range and a few on each side. Sparse data need the most."""
    most = min(max(100_000 // len(sample.run_start) ** 2, 30), 2000)
    first, last = int(lowest / step), min(int(highest / step) + 2, len(power))
    top = first
    for k in range(first, last):
        if power[k] > power[top]:
            top = k
    floor = _PEAK_FLOOR * power[top]
    inside = highest_peaks(power, first, last, most, floor)
    if not len(inside):
        inside = np.array([max(top, 0.5)])
    below = highest_peaks(power, 0, first, 4, 2 * floor)
    above = highest_peaks(power, last, len(power), 4, 2 * floor)
    return np.concatenate((inside, below, above)) * step


@njit(cache=True)
def _best(matches: np.ndarray, most: int, margin: float, lowest: float, highest: float) -> np.ndarray:
    """The top rows that are within `margin` of the best, and always the best one in the range."""
    order = np.argsort(-matches[:, 0])
    keep = np.zeros(len(order), np.bool_)
    wanting = True
    for place, row in enumerate(order):
        inside = lowest <= matches[row, 1] <= highest
        close = place < most and matches[row, 0] > matches[order[0], 0] - margin
        # The runner-up stays too, so that a clear result still shows by how much it won.
        keep[place] = close or place < 2 or (inside and wanting)
        wanting = wanting and not inside
    return matches[order[keep]]


@njit(cache=True)
def _redundancy(sample: Sample, fit: Refined) -> float:
    """How many points count as one. Different nights are taken to be independent at the least."""
    return min(
        _correlated_points(fit.residual[sample.in_time_order]),
        max(4, len(sample.time) / len(sample.run_start)),
    )


@njit(cache=True)
def _frequency_error(sample: Sample, fit: Refined, redundancy: float) -> float:
    """The fit's own error, or that from the scatter between stretches of time if the phase wanders."""
    size = len(sample.time)
    information, moment, second = 0.0, 0.0, 0.0
    for i in range(size):
        here = (fit.slope[i] / fit.noise[i]) ** 2
        information += here
        moment += here * sample.time[i]
        second += here * sample.time[i] ** 2
    centre = moment / (information + 1e-300)
    pulls = np.zeros(min(_STRETCHES, size))
    for place, i in enumerate(sample.in_time_order):
        limited = min(max(fit.residual[i], -3.0), 3.0)
        pulls[place * len(pulls) // size] += limited * fit.slope[i] / fit.noise[i] * (sample.time[i] - centre)
    # The outer stretches decide the frequency, and the fit has already taken up half of their pull.
    wander = np.sqrt(2 * np.sum(pulls**2)) / (2 * np.pi * (second - moment * centre) + 1e-300)
    return max(fit.error * np.sqrt(redundancy), wander)


@njit(cache=True)
def _lucky_folds(sample: Sample, bandwidth: float) -> float:
    """However precise its points, a night has its own zero point, and a few nights fit many periods.

    A longer night pins the phase more closely. Periods drift, so only the best decade's nights count.
    """
    constraint = np.log(np.sqrt(np.maximum(sample.run_visits, 1.0)) / _NIGHTLY_LUCK)
    best = total = 0.0
    first = 0
    for run, start in enumerate(sample.run_start):
        total += constraint[run]
        while sample.run_start[first] < start - _STEADY_DAYS:
            total -= constraint[first]
            first += 1
        best = max(best, total)
    # One night sets the angle. The amplitude and each channel's mean use up some more.
    spare = best - constraint.max() + (1 + len(sample.looseness)) * np.log(_NIGHTLY_LUCK)
    return max(sample.span * bandwidth, 1.0) * np.exp(-max(spare, 0.0))


@njit(cache=True)
def _binary_log_odds(sample: Sample, fit: Refined, redundancy: float) -> float:
    """The odds that alternate cycles differ, from the residuals at 1/2 and 3/2 of the frequency."""
    half = three_halves = 0j
    information = 0.0
    for i, time in enumerate(sample.time):
        wave = np.exp(1j * np.pi * fit.frequency * time)
        pull = min(max(fit.residual[i], -3.0), 3.0) / (fit.noise[i] * redundancy)
        half += pull * wave
        three_halves += pull * wave * wave * wave
        information += 0.5 / (fit.noise[i] ** 2 * redundancy)
    # Differences under about 1% of the amplitude are as likely to be the survey's as the star's.
    error_squared = 1 / information + 0.01**2
    signal = (abs(half) ** 2 + abs(three_halves) ** 2) / information**2
    widened = error_squared + _BINARY_ASYMMETRY**2
    gain = 0.5 * signal * (1 / error_squared - 1 / widened) - 2 * np.log(widened / error_squared)
    return np.log(_BINARY_PRIOR) + gain
