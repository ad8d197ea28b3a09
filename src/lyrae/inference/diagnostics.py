"""Whether a fit can be believed. Each check returns a status and a message, or None."""

from collections.abc import Mapping

import numpy as np
from scipy.fft import fft, fftfreq, next_fast_len

from lyrae.inference.aligning import Alignment
from lyrae.inference.harmonics import VELOCITY
from lyrae.inference.likelihood import Folded, at_points
from lyrae.inference.posterior import Posterior
from lyrae.inference.priors import LONGEST_OVERTONE, Normal
from lyrae.observed import LightCurve
from lyrae.observed.residuals import LEAST_EXPLAINED, explained_share
from lyrae.observed.series.metallicity import looks_like_rrab

Finding = tuple[str, str] | None

# The first overtone's period over the fundamental's, and how far it varies among double-mode stars.
_PERIOD_RATIO, _RATIO_REACH = 0.74, 0.015
# Blazhko periods are longer than 5 days.
_BLAZHKO_REACH = 0.2
# Another signal counts if it has these shares of the first harmonic's amplitude, and these log odds.
_SECOND_MODE, _MODULATION, _ALTERNATION = 0.2, 0.03, 0.05
_SIGNIFICANT = 7.0
_NEARLY_SINUSOIDAL = 0.3  # R21
# The field stars that set the model error are all missed by less than this share of their amplitudes.
_LARGEST_MISS = 0.22
_SINUSOIDAL, _FAINTEST_WAVE = 0.12, 0.06  # R21, A1 in V
_LARGEST_LAG = 0.3
_CONFLICT = 4.0


def _first_two_amplitudes(curve: LightCurve, series: np.ndarray) -> np.ndarray:
    """Those of the first two harmonics, in the channel with the most points."""
    fullest = series[curve.fullest_channel]
    return np.hypot(fullest[1:5:2], fullest[2:5:2])


def require_variability(curve: LightCurve, folded: Folded) -> Finding:
    """The smooth curve must beat a constant."""
    weight = folded.used / folded.variance
    mean = np.bincount(curve.channel, weight * curve.mag) / (np.bincount(curve.channel, weight) + 1e-300)
    about_mean = curve.mag - mean[curve.channel]
    gain = weight @ (about_mean**2 - folded.residual**2)
    if gain < np.clip(len(curve), 15, 60):
        return "no variability", "the points show no signal at this period; if it was given, try a search"
    return None


def other_signals(curve: LightCurve, folded: Folded, period: float, alignment: Alignment) -> Finding:
    """Look in the residuals for a second mode, for unequal cycles and for modulation."""
    size = alignment.sizes[curve.channel]
    light = curve.band != VELOCITY
    noise = np.sqrt(folded.variance)
    time, weight = curve.time[light], (size**2 / folded.variance)[light]
    residual = (np.clip(folded.residual, -4 * noise, 4 * noise) / size)[light]
    first = np.hypot(folded.smooth[:, 1], folded.smooth[:, 2]) / alignment.sizes
    main, frequency = np.median(first[curve.channel[light]]), 1 / period
    other = frequency * _PERIOD_RATIO ** (1 if alignment.mode else -1)
    searches = [
        (
            "double mode",
            other,
            other * _RATIO_REACH / _PERIOD_RATIO,
            _SECOND_MODE,
            "a second mode is present",
        ),
        (
            "modulated",
            frequency,
            _BLAZHKO_REACH,
            _MODULATION,
            "the curve changes: Blazhko effect or period change",
        ),
    ]
    strongest, second = _first_two_amplitudes(curve, folded.smooth)
    if second < _NEARLY_SINUSOIDAL * strongest:
        searches.append(
            ("unequal cycles", frequency / 2, 0.0, _ALTERNATION, "it may be a binary of twice the period")
        )
    # Points within a fifth of a cycle share their weather and their model error, and count as one.
    independent = len(np.unique(np.floor(5 * time / period))) / len(time)
    found = []
    for status, centre, reach, strong, meaning in searches:
        amplitude, trials = _strongest_wave(time, residual, weight, centre, reach)
        # The stated errors may be too large, so the residuals set the scale of chance.
        power = independent * amplitude**2 * weight.sum() / 4 / max(np.mean(weight * residual**2), 1e-300)
        if amplitude > strong * main and power > np.log(trials) + _SIGNIFICANT:
            found.append((power, status, f"{meaning} (a signal of {amplitude / main:.0%} of the main one)"))
    return max(found)[1:] if found else None


def _strongest_wave(
    time: np.ndarray, residual: np.ndarray, weight: np.ndarray, centre: float, reach: float
) -> tuple[float, float]:
    """The largest amplitude within `reach` of a frequency, and the number of independent frequencies."""
    time = time - time[0]
    slowed = weight * residual * np.exp(-2j * np.pi * centre * time) * 2 / weight.sum()
    if not reach:
        return float(abs(slowed.sum())), 1.0
    # With the central frequency taken out, what is left is slow enough to be binned coarsely.
    step = max(0.1 / reach, time[-1] / 1e6)
    cell = (time / step).astype(int)
    binned = np.bincount(cell, slowed.real) + 1j * np.bincount(cell, slowed.imag)
    length = next_fast_len(4 * len(binned))
    spectrum = np.abs(fft(binned, length))[np.abs(fftfreq(length, step)) <= reach]
    return float(spectrum.max()), max(len(spectrum) / 2, 1.0)


def misfit(
    curve: LightCurve, folded: Folded, model: np.ndarray, corrected: np.ndarray, chi2: float, terms: int
) -> Finding:
    """Compare the best model's misfit with real RR Lyrae stars', some of which are twice the usual."""
    if chi2 > 2 * terms + 5 * np.sqrt(2 * terms):
        return "poor fit", f"no model has this shape and colour (chi-square {chi2:.0f} for {terms} terms)"
    fullest = curve.fullest_channel
    share = np.linalg.norm((corrected - model)[fullest, 1:]) / np.linalg.norm(corrected[fullest, 1:])
    if share > _LARGEST_MISS:
        return "poor fit", f"the nearest model misses the shape by {share:.0%} of its amplitude"
    used = folded.used
    variation = (curve.mag - folded.smooth[curve.channel, 0])[used]
    residual = (curve.mag - at_points(curve, folded.bins, model))[used]
    stated = curve.filled_errors()[used] ** 2
    explained = explained_share(variation, residual, stated, 1 / (stated + variation.var()))
    if explained < (1 + LEAST_EXPLAINED) / 2:
        return "poor fit", f"the model explains only {explained:.0%} of the variation: check the period"
    if used.mean() < 0.8:
        return "poor fit", f"{1 - used.mean():.0%} of the points lie far from the curve"
    return None


def unusual(curve: LightCurve, corrected: np.ndarray, period: float, alignment: Alignment) -> Finding:
    """Models at the edges of the strip look like other kinds of variable, which far outnumber them."""
    first, second = _first_two_amplitudes(curve, corrected) / alignment.sizes[curve.fullest_channel]
    plain = period > LONGEST_OVERTONE if alignment.mode else second < _SINUSOIDAL * first
    if plain or first < _FAINTEST_WAVE:
        return "unusual", "few RR Lyrae stars have this period, amplitude and shape, and many binaries do"
    return None


def lopsided_overtone(
    curve: LightCurve, corrected: np.ndarray, period: float, alignment: Alignment
) -> Finding:
    """Bright overtone models are more lopsided than real RRc, and can pass for a metal-rich RRab."""
    first, second = _first_two_amplitudes(curve, corrected)
    if alignment.mode and looks_like_rrab(period, second / first):
        return (
            "ambiguous mode",
            "an overtone fits best, but stars of this period and shape are RRab: try mode F",
        )
    return None


def stray_velocities(curve: LightCurve, folded: Folded, alignment: Alignment) -> Finding:
    """Velocities of the wrong sign fit tolerably half a cycle away, or pass for noise."""
    moving = curve.band == VELOCITY
    if not moving.any():
        return None
    index = curve.channel[moving][0]
    scatter = np.sqrt(np.median(folded.variance[moving] - curve.filled_errors()[moving] ** 2))
    wave = np.linalg.norm(alignment.template[index, 1:]) / np.sqrt(2)
    if abs(alignment.lags[index]) > _LARGEST_LAG or scatter > wave / 2:
        return "conflict", "the velocities do not follow the light curve: check their times and their sign"
    return None


def wrong_colour(posterior: Posterior, whitened: np.ndarray) -> Finding:
    """A misfit of the mean colours is one term of many, so the whole chi-square can hide it."""
    pull = np.median(whitened @ posterior.colour) / max(np.linalg.norm(posterior.colour), 1e-6)
    if abs(pull) > _CONFLICT - 1:
        return (
            "conflict",
            f"the star is {'redder' if pull > 0 else 'bluer'} than its model and reddening allow",
        )
    return None


def conflict(measured: Mapping[str, Normal], samples: Mapping[str, np.ndarray]) -> Finding:
    """Find a measurement that the fit had to leave far behind."""
    fitted = dict(samples)
    if "distance_modulus" in samples:
        fitted["parallax"] = 10 ** (2 - samples["distance_modulus"] / 5)
    for name, given in measured.items():
        if name in fitted and abs(np.median(fitted[name]) - given.mean) > _CONFLICT * given.sigma:
            return "conflict", f"the fit needs {name} = {np.median(fitted[name]):.4g}, not {given.mean:.4g}"
    return None
