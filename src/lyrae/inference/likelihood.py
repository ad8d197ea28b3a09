"""The likelihood of a light curve, reduced to a few numbers for each band however many points it has.

The points are a model series, plus a Gaussian error of that series, plus noise. All of that is linear,
so the model error, the surveys' zero points and their phase offsets are integrated out exactly.
"""

from typing import NamedTuple

import numpy as np
from scipy.linalg import block_diag, solve_triangular

from lyrae.inference.aligning import Alignment
from lyrae.inference.calibration import Calibration
from lyrae.inference.harmonics import TERMS, delayed, even_waves, slope
from lyrae.observed import LightCurve
from lyrae.star import MODES

_BINS = 2048
# The noise of a point is at least this: harmonics beyond the last, and rounding to a bin.
NOISE_FLOOR = 0.003
# Crowding and detrending rescale space photometry, and velocities depend on the lines that were measured.
_SCALE_ERROR = 0.15
_LEAST_AMPLITUDE = 0.15
_OUTLIER = 4.5
_CLEANING_ROUNDS = 4


class Folded(NamedTuple):
    """The points in phase, with their noise as the scatter about a smooth curve shows it."""

    bins: np.ndarray
    variance: np.ndarray
    used: np.ndarray
    residual: np.ndarray  # about the smooth curve
    smooth: np.ndarray  # (channels, TERMS)


class Likelihood:
    """The Gaussian likelihood of the channels' series, laid end to end."""

    def __init__(
        self, curve: LightCurve, bins: np.ndarray, weight: np.ndarray, covariance: np.ndarray
    ) -> None:
        count = len(curve.channels)
        cell = curve.channel * _BINS + bins
        weights = np.bincount(cell, weight, count * _BINS).reshape(count, _BINS)
        sums = np.bincount(cell, weight * curve.mag, count * _BINS).reshape(count, _BINS)
        roots, targets, self.levels = [], [], np.zeros((count, TERMS))
        self.levels[:, 0] = sums.sum(axis=1) / np.maximum(weights.sum(axis=1), 1e-300)
        for own, total, level in zip(weights, sums, self.levels[:, 0], strict=True):
            filled = np.flatnonzero(own)
            design = even_waves(_BINS)[:, filled]
            strengths, axes = np.linalg.eigh(design * own[filled] @ design.T)
            seen = strengths > 1e-10 * strengths[-1]
            strengths, axes = np.sqrt(strengths[seen]), axes[:, seen]
            roots.append((axes * strengths).T)
            targets.append(design @ (total - level * own)[filled] @ axes / strengths)
        root, target = block_diag(*roots), np.concatenate(targets)
        lower = np.linalg.cholesky(np.eye(len(root)) + root @ covariance @ root.T)
        self.covariance = covariance
        self.design = solve_triangular(lower, root, lower=True, check_finite=False)
        self.target = solve_triangular(lower, target, lower=True) + self.design @ self.levels.ravel()
        # This leaves out what the two modes have in common.
        unexplained = weight @ (curve.mag - self.levels[curve.channel, 0]) ** 2 - target @ target
        self.constant = -np.log(np.diag(lower)).sum() - 0.5 * unexplained

    def whitened(self, series: np.ndarray) -> np.ndarray:
        """Independent residuals of unit variance for models of shape (..., channels, TERMS)."""
        return self.target - series.reshape(*series.shape[:-2], self.design.shape[1]) @ self.design.T

    def model_error(self, series: np.ndarray) -> np.ndarray:
        """The most likely difference between the star and these models."""
        return (self.whitened(series) @ self.design @ self.covariance).reshape(series.shape)

    def uncertainty(self) -> np.ndarray:
        """The covariance of `model_error`."""
        gain = self.design @ self.covariance
        return self.covariance - gain.T @ gain


def phase_bins(curve: LightCurve, period: float, epochs: np.ndarray) -> np.ndarray:
    return np.rint((curve.time - epochs[curve.channel]) / period * _BINS).astype(np.int64) % _BINS


def at_points(curve: LightCurve, bins: np.ndarray, series: np.ndarray) -> np.ndarray:
    """The value at each point of its channel's series."""
    return (series @ even_waves(_BINS))[curve.channel, bins]


def amplitudes(curve: LightCurve, alignment: Alignment, series: np.ndarray) -> np.ndarray:
    """The amplitudes to which shape errors are proportional, scaled from the channel with the most points."""
    fullest = curve.fullest_channel
    in_v = np.linalg.norm(series[fullest, 1:]) / alignment.sizes[fullest]
    return alignment.sizes * max(float(in_v), _LEAST_AMPLITUDE)


def error_covariance(
    curve: LightCurve, alignment: Alignment, series: np.ndarray, calibration: Calibration, phase: float = 0.0
) -> np.ndarray:
    """The model error of a star that looks like `series`, with phase offsets and uncalibrated scales.

    Mimicry has the shape of the models, so it must be delayed by their `phase`, or the errors come out small.
    """
    covariance = calibration.covariance(curve.channels, amplitudes(curve, alignment, series), alignment.mode)
    mimicry = np.tensordot(np.square(calibration.mimicry[MODES[alignment.mode]]), alignment.spread, 1)
    rows_delayed = delayed(mimicry.reshape(-1, TERMS), phase).reshape(mimicry.shape)
    covariance += delayed(rows_delayed.T.reshape(-1, TERMS), phase).reshape(mimicry.shape)
    surveys = np.array([channel.survey for channel in curve.channels])
    for survey in np.unique(surveys):
        effect = slope(alignment.template) * (alignment.phase_errors * (surveys == survey))[:, None]
        covariance += np.outer(effect, effect)
    for index, channel in enumerate(curve.channels):
        if not channel.calibrated:
            effect = np.zeros_like(alignment.template)
            effect[index, 1:] = _SCALE_ERROR * alignment.template[index, 1:]
            covariance += np.outer(effect, effect)
    return covariance


def fold(curve: LightCurve, period: float, alignment: Alignment, calibration: Calibration) -> Folded:
    """Find the outliers and each channel's noise, against a curve that is free to differ from the models."""
    count = len(curve.channels)
    bins = phase_bins(curve, period, alignment.epochs)
    template = alignment.template.copy()
    rough = curve.mag - at_points(curve, bins, template)
    members = [np.flatnonzero(curve.channel == index) for index in range(count)]
    template[:, 0] += [np.median(rough[own]) for own in members]
    residual = curve.mag - at_points(curve, bins, template)
    covariance = 4 * error_covariance(curve, alignment, template, calibration)
    covariance[::TERMS, ::TERMS] = np.eye(count)

    stated = curve.filled_errors() ** 2 + NOISE_FLOOR**2
    variance = stated + np.array([np.median(residual[own] ** 2) for own in members])[curve.channel]
    used = np.abs(residual) < _OUTLIER * np.sqrt(2.2 * variance + 0.1**2)
    for _ in range(_CLEANING_ROUNDS):
        likelihood = Likelihood(curve, bins, used / variance, covariance)
        smooth = template + likelihood.model_error(template)
        residual = curve.mag - at_points(curve, bins, smooth)
        blocks = likelihood.uncertainty().reshape(count, TERMS, count, TERMS)
        for index, own in enumerate(members):
            filled, place = np.unique(bins[own], return_inverse=True)
            design = even_waves(_BINS)[:, filled]
            doubt = np.maximum(np.sum(blocks[index, :, index] @ design * design, axis=0)[place], 0.0)
            # Each point is judged against the curve that the others give.
            kept = np.maximum(1 - used[own] * doubt / variance[own], 1e-6)
            miss, doubt = residual[own] / kept, doubt / kept
            variance[own] = stated[own] + _extra_variance(miss, stated[own] + doubt)
            used[own] = miss**2 < _OUTLIER**2 * (variance[own] + doubt)
    return Folded(bins, variance, used, residual, smooth)


def _extra_variance(miss: np.ndarray, expected: np.ndarray) -> float:
    """The variance to add so that the squared pulls, capped at 9, have the mean that Gaussian ones do."""
    squares, extra = miss**2, 0.0
    if np.minimum(squares / expected, 9).mean() <= 1 or len(miss) < 3:
        return extra
    low, high = -12.0, 2.0
    for _ in range(10):
        middle = (low + high) / 2
        extra = float(np.exp(middle))
        low, high = (
            (middle, high) if np.minimum(squares / (expected + extra), 9).mean() > 1 else (low, middle)
        )
    return extra
