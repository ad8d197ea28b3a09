"""A first look at a star: which models have its period, and at what phase each survey saw them."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from lyrae.emulator.model import Emulator
from lyrae.emulator.screen import OK
from lyrae.inference.harmonics import TERMS, even_waves, model_series
from lyrae.inference.priors import Priors
from lyrae.observed import LightCurve
from lyrae.request import match_period

_DRAWS, _TRIED, _FEWEST = 512, 32, 6
_BINS = 64
# How far a model drawn at random is from a real star, in magnitudes.
_ROUGHNESS = 0.06
# Surveys differ in phase by a little, and by more for each day between them, since periods drift.
_OFFSET, _DRIFT, _LARGEST_OFFSET = 0.01, 0.05 / 3652, 0.25


class Alignment(NamedTuple):
    """Models of one mode that have the star's period, and the one most like it."""

    mode: int
    models: dict[str, np.ndarray]
    template: np.ndarray  # (channels, TERMS)
    sizes: np.ndarray  # each channel's typical amplitude over that in V
    epochs: np.ndarray  # for each channel, a time of phase 0
    phase_errors: np.ndarray  # for each channel, how far its survey may be from the reference survey
    lags: np.ndarray  # for each channel, how far it is, in cycles
    phase_spread: float
    misfit: float
    spread: np.ndarray  # see `shape_spread`


def models_with_period(priors: Priors, mode: int, period: float) -> tuple[dict[str, np.ndarray], np.ndarray]:
    """Draws from the prior, with the luminosity that gives the period, that pulsate; and their features."""
    emulator, wanted = priors.emulator, np.array([mode], np.int8)
    # The draws are always the same, so that the posterior does not depend on the sampler's seed.
    rng = np.random.default_rng(0)
    values = priors.ppf({name: rng.random(_DRAWS) for name in priors.stellar})
    stars = match_period(
        priors.stars(values), 1, np.array(period), lambda rows: emulator.period_anywhere(rows, wanted), 0.01
    )
    values["logl"] = stars[:, 1]
    screened = emulator.screen(stars, wanted)
    kept = screened.status == OK
    return {name: column[kept] for name, column in values.items()}, screened.features[kept]


@lru_cache(maxsize=256)
def _usual_models(emulator: Emulator, mode: int, period: float) -> tuple[dict[str, np.ndarray], np.ndarray]:
    return models_with_period(Priors(emulator, {}), mode, period)


@lru_cache(maxsize=16)
def shape_spread(emulator: Emulator, mode: int, period: float, bands: tuple[str, ...]) -> np.ndarray:
    """Two parts of the covariance of the shapes of the models with a period, under the default priors.

    The first goes with temperature, and the second with everything else.
    """
    models, features = _usual_models(emulator, mode, period)
    series = model_series(emulator, features, mode, bands)
    series[..., 0] = 0
    rows = series.reshape(len(series), len(bands) * TERMS)
    if len(rows) < _FEWEST:
        return np.zeros((2, rows.shape[1], rows.shape[1]))
    powers = np.vander((models["teff"] - models["teff"].mean()) / 100, 4 if len(rows) > 30 else 2)
    thermal = powers @ np.linalg.lstsq(powers, rows)[0]
    return np.array([np.cov(thermal.T), np.cov((rows - thermal).T)])


def align(curve: LightCurve, period: float, priors: Priors, mode: int) -> Alignment | None:
    """Slide some models over the folded points. None if no model of this mode has the period."""
    models, features = models_with_period(priors, mode, period)
    if len(features) < _FEWEST:
        return None
    names = (priors.emulator.reference_band, *(channel.band for channel in curve.channels))
    series = model_series(priors.emulator, features[:_TRIED], mode, names)
    amplitudes = np.linalg.norm(series[..., 1:], axis=2).mean(axis=0)
    series, sizes = series[:, 1:], amplitudes[1:] / amplitudes[0]

    surveys, survey_of = np.unique([channel.survey for channel in curve.channels], return_inverse=True)
    survey = survey_of[curve.channel]
    # Each survey is folded about its own middle, so that a slightly different period leaves its phase alone.
    middles = np.array([np.median(curve.time[survey == index]) for index in range(len(surveys))])
    main = np.bincount(survey, curve.band != "velocity").argmax()
    origins = middles[main] + period * np.rint((middles - middles[main]) / period)
    bins = np.rint((curve.time - origins[survey]) / period * _BINS).astype(int) % _BINS
    errors = curve.filled_errors()
    misfits = np.zeros((len(surveys), len(series), _BINS))
    for index, size in enumerate(sizes):
        own = curve.channel == index
        curves = series[:, index] @ even_waves(_BINS)
        misfits[survey_of[index]] += _sliding_misfit(bins[own], curve.mag[own], errors[own], curves, size)

    allowed = np.minimum(np.hypot(_OFFSET, _DRIFT * (middles - middles[main])), _LARGEST_OFFSET)
    gap = ((np.arange(_BINS)[:, None] - np.arange(_BINS)) / _BINS + 0.5) % 1 - 0.5
    others = {
        index: misfits[index][:, None, :] + 2 * np.log1p((gap / allowed[index]) ** 2 / 3)
        for index in range(len(surveys))
        if index != main
    }
    total = misfits[main] + sum(cost.min(axis=2) for cost in others.values())
    best, shift = np.unravel_index(total.argmin(), total.shape)
    shifts = np.array(
        [others[i][best, shift].argmin() if i in others else shift for i in range(len(surveys))]
    )
    chance = np.exp(total.min() - total).sum(axis=0)
    spread = float(np.hypot(np.sqrt(chance @ gap[shift] ** 2 / chance.sum()), 1 / _BINS))
    allowed = np.where(np.arange(len(surveys)) == main, 0.0, np.clip(allowed, 1 / _BINS, 0.04))
    epochs = origins + period * shifts / _BINS
    shapes = shape_spread(priors.emulator, mode, round(period, 2), names[1:])
    placed = epochs[survey_of], allowed[survey_of], gap[shifts, shift][survey_of], spread
    return Alignment(mode, models, series[best], sizes, *placed, float(total.min()), shapes)


def _sliding_misfit(
    bins: np.ndarray, mag: np.ndarray, errors: np.ndarray, curves: np.ndarray, size: float
) -> np.ndarray:
    """Minus the log-likelihood, with long tails, of one channel for each curve and delay: (curves, _BINS)."""
    order = np.lexsort((mag, bins))
    filled, first, counts = np.unique(bins[order], return_index=True, return_counts=True)
    medians = mag[order][first + counts // 2]
    variance = np.median(errors) ** 2 / counts + (size * _ROUGHNESS) ** 2
    centre = np.median(medians)
    # No RR Lyrae star strays this far, and a wild point would drag the mean along.
    medians = np.clip(medians - centre, -1.5, 1.0)
    residual = (medians - curves[:, (filled - np.arange(_BINS)[:, None]) % _BINS]).astype(np.float32)
    residual -= residual.mean(axis=2, keepdims=True)
    return 2.5 * np.log1p(residual**2 / (4 * variance).astype(np.float32)).sum(axis=2)
