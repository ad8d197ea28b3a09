"""`lyrae.fit`: stellar parameters and distance from one star's light curves."""

import math
import os
from collections.abc import Iterable, Mapping
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from scipy.special import softmax

from lyrae.emulator.model import Emulator, load_emulator
from lyrae.errors import DomainError, InputError
from lyrae.inference import diagnostics, summary
from lyrae.inference.aligning import Alignment, align
from lyrae.inference.calibration import Calibration, load_calibration
from lyrae.inference.harmonics import VELOCITY, VELOCITY_UNIT
from lyrae.inference.likelihood import (
    Folded,
    Likelihood,
    amplitudes,
    at_points,
    error_covariance,
    fold,
    phase_bins,
)
from lyrae.inference.posterior import Posterior
from lyrae.inference.preparing import choose_period, usable_points, with_velocities
from lyrae.inference.priors import Priors, log_mode_prior, measurements, unmatched_errors
from lyrae.inference.result import FitResult, blank_row
from lyrae.inference.sampler import Draws, effective_size, log_evidence, normalised, sample, scout
from lyrae.observed import LightCurve
from lyrae.observed.periods.nearby import nearby_period
from lyrae.observed.periods.search import MAX_PERIOD, MIN_PERIOD
from lyrae.observed.readers.stars import as_light_curve
from lyrae.parallel import one_blas_thread
from lyrae.request import mode_code
from lyrae.star import ANY_MODE, MODE_NAMES, MODES

SAMPLES, MOST_SAMPLES = 400, 100_000
# A mode whose first look is this much worse than the other's, in log-likelihood, is not sampled.
_HOPELESS = 30.0
# A period near the given one takes its place if it lowers the chi-square by this much.
_BETTER_PERIOD = 25.0
# Periods change, so one from another decade may be off by this share however many digits it has.
_PERIOD_SLACK = 1e-3
_SURE_MODE = 0.95


class _Solution(NamedTuple):
    alignment: Alignment
    posterior: Posterior
    draws: Draws


@one_blas_thread()
def fit(
    data: Any,
    period: Any = None,
    *,
    period_err: Any = None,
    feh: Any = None,
    feh_err: Any = None,
    ebv: Any = None,
    ebv_err: Any = None,
    parallax: Any = None,
    parallax_err: Any = None,
    teff: Any = None,
    teff_err: Any = None,
    velocities: Any = None,
    bands: str | Iterable[str] | None = None,
    mode: str | None = None,
    priors: Mapping[str, Any] | None = None,
    zero_point: bool = True,
    samples: int = SAMPLES,
    seed: int = 0,
    min_period: Any = MIN_PERIOD,
    max_period: Any = MAX_PERIOD,
    model: str | os.PathLike[str] | Emulator | None = None,
    calibration: Calibration | None = None,
    **reading: Any,
) -> FitResult:
    """Fit pulsation models to one star.

    Parameters
    ----------
    data : LightCurve, or anything that `read` takes
    period : days. By default the source's `period` column, or else the result of a search.
    feh, ebv, parallax, teff : measurements, which replace the source's columns of those names. [Fe/H] is on
        the spectroscopic scale, the parallax is in mas with its zero point corrected, and Teff is the mean.
    velocities : a table of radial velocities, with the columns time, rv and rv_err (km/s).
    bands : use only these.
    mode : "F" or "1O". By default the data choose.
    priors : distributions by name, which replace the defaults; see docs/fitting.md.
    zero_point : whether to correct the models' magnitudes by the zero point from Gaia parallaxes.
    samples : the effective number of independent samples.
    model, calibration : another emulator, and other model errors.
    **reading : options of `read`, such as `band`.

    Raises
    ------
    InputError
        If there is nothing to fit. A fit that is in doubt is returned, with a `status` that says why.
    """
    given = {"feh": feh, "feh_err": feh_err, "ebv": ebv, "ebv_err": ebv_err, "teff": teff}
    given |= {"teff_err": teff_err, "parallax": parallax, "parallax_err": parallax_err}
    check_sampling(samples, seed)
    emulator = load_emulator(model)
    curve = usable_points(as_light_curve(data, **reading), emulator, bands)
    beliefs = Priors(emulator, measurements(given, curve.known), priors)
    notes = curve.remarks()
    if calibration is None and model is not None and emulator.name != load_emulator().name:
        zero_point = False
        notes.append("the model errors are those of the shipped emulator, and its zero point is not applied")
    notes += [
        f"{name}_err was ignored, as no {name} is known" for name in unmatched_errors(given, beliefs.measured)
    ]
    if mode is None and len(modelled := emulator.metadata["modes"]) == 1:
        notes.append(f"the emulator has only the {MODE_NAMES[modelled[0]]}, so the mode is assumed")
    calibration = calibration or load_calibration()
    if not zero_point:
        calibration = calibration.without_zero_point()

    searched = period is None and "period" not in curve.known
    days, days_err, search = choose_period(curve, period, period_err, (min_period, max_period))
    nearby = None if searched else nearby_period(curve, days, np.fmax(_PERIOD_SLACK * days, 4 * days_err))
    if velocities is not None:
        curve = with_velocities(curve, velocities)
    modes = range(len(MODES)) if mode_code(mode) == ANY_MODE else [mode_code(mode)]
    rng = np.random.default_rng(seed)
    alignments, folded = _first_look(curve, days, beliefs, modes, calibration)
    if nearby:
        other = _first_look(curve, nearby.period, beliefs, modes, calibration)
        pulls = [np.minimum(each.residual**2 / other[1].variance, 25).sum() for each in (folded, other[1])]
        if pulls[0] - pulls[1] > _BETTER_PERIOD:
            notes.append(f"the period was refined from {days:.10g} d")
            days, days_err, (alignments, folded) = nearby.period, nearby.period_err, other
            search = nearby.status, nearby.message
            if nearby.status == "ambiguous":
                search = "ambiguous period", f"the given period folds badly, and {nearby.message}"
    if constant := diagnostics.require_variability(curve, folded):
        raise InputError(": ".join(constant))

    solutions: list[_Solution] = []
    for alignment in alignments:
        posterior_at = partial(_posterior, curve, days, alignment, folded, beliefs, calibration)
        if not (start := scout(posterior_at(phase=0.0), alignment)):
            continue
        posterior = posterior_at(phase=start.centre[-1])
        rival = log_evidence(solutions[0].draws) if solutions else -math.inf
        if draws := sample(posterior, start, samples, rng, rival):
            solutions.append(_Solution(alignment, posterior, draws))
    if not solutions:
        raise DomainError(_no_model(days, modes))
    chances = softmax(
        [log_evidence(each.draws) + log_mode_prior(each.posterior.mode, days) for each in solutions]
    )
    best = solutions[chances.argmax()]
    if best.alignment.mode != alignments[0].mode:
        folded = fold(curve, days, best.alignment, calibration)
    row = blank_row(curve.id, curve.bands) | {"period": days, "period_err": days_err}
    row |= {"mode_probability": float(chances.max()), "emulator": emulator.name}
    return _result(row, curve, folded, best, calibration, search, notes, samples, rng)


def check_sampling(samples: Any, seed: Any) -> None:
    if not (isinstance(samples, int | np.integer) and 50 <= samples <= MOST_SAMPLES):
        raise InputError(f"samples must be a whole number from 50 to {MOST_SAMPLES:,}, got {samples!r}")
    if not (isinstance(seed, int | np.integer) and seed >= 0):
        raise InputError(f"the seed must be a whole number that is not negative, got {seed!r}")


def _no_model(period: float, modes: Iterable[int]) -> str:
    kinds = " or the ".join(MODE_NAMES[MODES[mode]] for mode in modes)
    return f"no model: no RR Lyrae model within the priors pulsates at {period:.5g} d in the {kinds}"


def _first_look(
    curve: LightCurve,
    period: float,
    priors: Priors,
    modes: Iterable[int],
    calibration: Calibration,
) -> tuple[list[Alignment], Folded]:
    """The modes worth sampling, best first, and the points as the best one folds them."""
    present = [mode for mode in modes if MODES[mode] in priors.emulator.metadata["modes"]]
    found = filter(None, [align(curve, period, priors, mode) for mode in present])
    alignments = sorted(found, key=lambda alignment: alignment.misfit)
    if not alignments:
        raise DomainError(_no_model(period, modes))
    alignments = [each for each in alignments if each.misfit < alignments[0].misfit + _HOPELESS]
    return alignments, fold(curve, period, alignments[0], calibration)


def _posterior(
    curve: LightCurve,
    period: float,
    alignment: Alignment,
    folded: Folded,
    priors: Priors,
    calibration: Calibration,
    phase: float,
) -> Posterior:
    """The posterior in one mode, with the model error of a star whose phase is near `phase`."""
    bins = phase_bins(curve, period, alignment.epochs)
    covariance = error_covariance(curve, alignment, folded.smooth, calibration, phase)
    likelihood = Likelihood(curve, bins, folded.used / folded.variance, covariance)
    scales = amplitudes(curve, alignment, folded.smooth)
    offsets = calibration.offsets([channel.band for channel in curve.channels], alignment.mode)
    return Posterior(likelihood, curve.channels, period, alignment.mode, priors, offsets, scales)


def _result(
    row: dict[str, Any],
    curve: LightCurve,
    folded: Folded,
    solution: _Solution,
    calibration: Calibration,
    search: tuple[str, str],
    notes: list[str],
    wanted: int,
    rng: np.random.Generator,
) -> FitResult:
    alignment, posterior, draws = solution
    weight, effective = normalised(draws.log_weight), effective_size(draws.log_weight)
    for name, values in zip(posterior.names, draws.parameters.T, strict=True):
        if name in summary.REPORTED:
            low, row[name], high = summary.quantiles(values, weight).tolist()
            row[f"{name}_err"] = (high - low) / 2
    row |= {name: value for name, value in posterior.priors.fixed.items() if name in summary.REPORTED}
    chosen = draws.parameters[rng.choice(len(weight), 2 * wanted, p=weight)]
    samples = dict(zip(posterior.names, chosen.T, strict=True))

    likelihood = posterior.likelihood
    series = posterior.apparent(samples)
    whitened = likelihood.whitened(series)
    chi2 = np.sum(whitened**2, axis=1)
    errors = likelihood.model_error(series)
    closest = np.sum((errors[..., 1:] / posterior.amplitudes[:, None]) ** 2, axis=(1, 2)).argmin()
    model, corrected = series[closest].copy(), series[closest] + errors[closest]
    model[:, 0] = corrected[:, 0]
    residual = curve.mag - at_points(curve, folded.bins, model)
    for band in curve.bands:
        own = residual[curve.in_band(band) & folded.used] * (VELOCITY_UNIT if band == VELOCITY else 1)
        row[f"rms_{band}"] = float(np.sqrt(np.mean(own**2))) if len(own) else math.nan

    prior_set = summary.set_by_prior(posterior, alignment, {n: row[f"{n}_err"] for n in summary.REPORTED})
    if posterior.calibrated.any():
        row |= summary.distance_errors(posterior, draws, calibration, row)
        row |= summary.shared_likelihood(posterior, draws)
        row["colour_err"] = summary.colour_error(posterior, calibration)
        row["zero_point"] = calibration.zero_point[MODES[posterior.mode]]
        row["zero_point_err"] = calibration.zero_point_err[MODES[posterior.mode]]
        if {"ebv", "distance_modulus"} <= set(prior_set):
            notes.append("these bands cannot measure reddening, so its prior sets the distance: give ebv")
    else:
        notes.append("the data have no zero point, so they give neither reddening nor distance")
    for name in posterior.priors.measured.keys() & {"ebv", "feh"}:
        given = posterior.priors.measured[name]
        row[f"given_{name}"], row[f"given_{name}_err"] = given.mean, given.sigma

    findings = [
        search if search[0] != "ok" else None,
        diagnostics.other_signals(curve, folded, row["period"], alignment),
        diagnostics.misfit(curve, folded, model, corrected, float(chi2.min()), len(likelihood.target)),
        diagnostics.unusual(curve, corrected, row["period"], alignment),
        diagnostics.lopsided_overtone(curve, corrected, row["period"], alignment),
        diagnostics.stray_velocities(curve, folded, alignment),
        diagnostics.wrong_colour(posterior, whitened),
        diagnostics.conflict(posterior.priors.measured, samples),
        ("not converged", f"there are only {effective:.0f} effective samples")
        if effective < wanted / 2
        else None,
        ("ambiguous mode", "the other mode fits too") if row["mode_probability"] < _SURE_MODE else None,
    ]
    # Modulation alone leaves a distance usable, so it must not hide a graver doubt.
    doubts = sorted(filter(None, findings), key=lambda doubt: doubt[0] == "modulated")
    row |= {
        "status": doubts[0][0] if doubts else "ok",
        "mode": MODES[posterior.mode],
        "set_by_prior": " ".join(prior_set),
        "chi2": float(chi2.min()),
        "terms": len(likelihood.target),
        "points": len(curve),
        "outliers": int(np.count_nonzero(~folded.used)),
        "effective_samples": round(effective),
        "notes": "; ".join([*(message for _, message in doubts), *notes]),
    }
    return FitResult(
        row,
        samples,
        posterior.priors.describe(),
        curve,
        folded.used,
        alignment.epochs,
        model,
        corrected,
        posterior,
    )
