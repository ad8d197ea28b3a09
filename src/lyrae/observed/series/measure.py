"""`fourier`: the series of each band of an observed star, or of model curves."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from lyrae.errors import InputError
from lyrae.observed.lightcurve import in_days
from lyrae.observed.periods.nearby import nearby_period
from lyrae.observed.periods.search import MAX_PERIOD, MIN_PERIOD, find_period
from lyrae.observed.readers.stars import as_light_curve
from lyrae.observed.residuals import LEAST_EXPLAINED, explained_share
from lyrae.observed.series.metallicity import photometric_feh
from lyrae.observed.series.parameters import Convention, check_form, describe, fine_waves, measure_curves
from lyrae.observed.series.regression import GAPPY, Series, fit_series, highest_order, widest_gap
from lyrae.observed.series.results import BandFit, FourierResult
from lyrae.parallel import one_blas_thread

MIN_POINTS = 7
_UNCOVERED = 0.5  # of a cycle
_SECOND_PEAK = 0.25  # of the amplitude; the bump before an RRab's minimum is well under this
_SIGNIFICANT = 3.0  # log odds


@one_blas_thread()
def fourier(
    data: Any,
    period: Any = None,
    order: int | None = None,
    *,
    convention: Convention = "sine",
    min_period: Any = MIN_PERIOD,
    max_period: Any = MAX_PERIOD,
    **reading: Any,
) -> FourierResult:
    """Fit m = A0 + sum of Ak sin(2 pi k t / P + phi_k) to each band.

    Parameters
    ----------
    data : LightCurve, anything that `read` takes, or model curves
        Model curves are an object with `phase` (even, over one cycle), `period` and `mag`, a dict
        from band to an array of shape (phases,) or (stars, phases).
    period : float (days) or Quantity, optional
        By default the source's `period` column, or else the result of `find_period`, which
        searches from `min_period` to `max_period`. One with too few digits to fold the data is refined.
    order : int, optional
        The number of harmonics; Kumar et al. (2023) use 5. By default the data choose it.
    convention : "sine" or "cosine"
        OGLE's catalogues use cosine. phik1(cosine) = phik1(sine) + (k - 1) pi / 2.
    **reading : options of `read`, such as `band`.
    """
    check_form(order, convention)
    if isinstance(getattr(data, "mag", None), Mapping):
        return _measure_models(data, period, order, convention)
    curve = as_light_curve(data, **reading)
    period = curve.known.get("period") if period is None else period
    days = np.nan if period is None else in_days(period, "period")
    search = find_period(curve, min_period, max_period) if period is None else nearby_period(curve, days)
    refined = f"the period was refined from {days:.10g} d" if search and period is not None else ""
    days = search.period if search else days
    fits = {}
    for band in curve.bands:
        fit = BandFit(band, "ok", days, convention, points=curve.select(band))
        if np.isfinite(days):
            fit = _fit_band(fit, order)
        if search is not None and search.status != "ok" and (fit.series is not None or np.isnan(days)):
            fit = replace(_without_feh(fit), status=search.status, message=search.message)
        fits[band] = replace(fit, message="; ".join(filter(None, [fit.message, refined])))
    return FourierResult(curve.id, days, convention, fits, order)


def _fit_band(fit: BandFit, order: int | None) -> BandFit:
    points = fit.points
    assert points is not None
    # The reference zero point is that of the fullest calibrated survey.
    counts = np.bincount(points.channel)
    ranked = sorted(range(len(counts)), key=lambda c: (not points.channels[c].calibrated, -counts[c]))
    comparable = np.array([points.channels[c].calibrated for c in ranked])
    fit = replace(fit, calibrated=bool(comparable[0]))
    if len(points) < MIN_POINTS or highest_order(len(points)) < (order or 1):
        needed = max(MIN_POINTS, 2 * (order or 1) + 3)
        return replace(
            fit, status="too few points", message=f"there are {len(points)}, and {needed} are needed"
        )
    time_zero = float(points.time[len(points) // 2])
    phase = (points.time - time_zero) / fit.period % 1
    if (gap := widest_gap(phase)) > _UNCOVERED:
        return replace(fit, status="no coverage", message=f"{gap:.0%} of the cycle has no points")

    survey, errors = np.argsort(ranked)[points.channel], points.filled_errors()
    series = fit_series(phase, points.mag, errors, survey, comparable, order)
    if series.significance < _SIGNIFICANT:
        return replace(fit, status="no variability", message="the points show no signal at this period")
    harmonics = len(series.coefficients) // 2
    parameters = _with_errors(series, fit.convention)
    parameters["epoch"] = time_zero + fit.period * ((parameters.pop("phase_of_maximum") + 0.5) % 1 - 0.5)
    parameters["epoch_err"] = fit.period * parameters.pop("phase_of_maximum_err")
    offsets = {
        points.channels[c].survey: float(offset) for c, offset in zip(ranked, series.offsets, strict=True)
    }
    fit = replace(
        fit, order=harmonics, parameters=parameters, series=series, time_zero=time_zero, offsets=offsets
    )

    mag, variance = (points.mag - series.offsets[survey])[series.used], errors[series.used] ** 2
    explained = explained_share(mag, series.residual[series.used], variance, 1 / (variance + mag.var()))
    if explained < LEAST_EXPLAINED:
        message = f"the series explains only {explained:.0%} of the variation: check the period"
        return replace(fit, status="poor fit", message=message)
    if _second_peak(series.coefficients @ fine_waves(harmonics)) > _SECOND_PEAK * fit.amplitude:
        message = "the curve has a second maximum: look for a bad point in a gap, or a doubled period"
        return replace(fit, status="double peak", message=message)
    gap = widest_gap(phase[series.used])
    if gap > GAPPY or (gap > GAPPY / 2 and fit.amplitude_err > 0.15 * fit.amplitude):
        return replace(fit, status="gappy", message=f"{gap:.0%} of the cycle has no points")
    return _with_feh(fit) if fit.calibrated else fit  # a band that is not standard has its own phi31


def _second_peak(curve: np.ndarray) -> float:
    """The most that the star brightens again on either way from maximum to minimum light."""
    curve = np.roll(curve, -curve.argmin())
    ways = curve[: curve.argmax() + 1], curve[: curve.argmax() - 1 : -1]
    return max(np.max(np.maximum.accumulate(way) - way) for way in ways)


def _with_errors(series: Series, convention: Convention) -> dict[str, float]:
    """The parameters, with errors from moving the likely series one sigma each way along each of its axes."""
    fitted = np.zeros(len(series.likely))
    fitted[: len(series.coefficients)] = series.coefficients
    trials = np.vstack([fitted, series.likely, series.likely + series.root, series.likely - series.root])
    described = describe(
        trials[:, : len(series.coefficients)], trials @ fine_waves(len(fitted) // 2), convention
    )
    values = np.array(list(described.values()))
    change = np.delete(values - values[:, 1:2], 1, axis=1)
    turn = np.array(
        [2 * np.pi if name[:3] == "phi" else name in ("phase_of_maximum", "rise_time") for name in described]
    )
    cyclic = turn > 0
    change[cyclic] -= turn[cyclic, None] * np.rint(change[cyclic] / turn[cyclic, None])
    errors = np.sqrt(change[:, 0] ** 2 + np.sum(change[:, 1:] ** 2, axis=1) / 2)
    names = [*described, *(f"{name}_err" for name in described)]
    return dict(zip(names, [*values[:, 0].tolist(), *errors.tolist()], strict=True))


def _with_feh(fit: BandFit) -> BandFit:
    sine_phi31 = fit.phi31 - (np.pi if fit.convention == "cosine" else 0)
    feh, error = photometric_feh(fit.band, fit.period, fit.parameters | {"phi31": sine_phi31})
    return replace(fit, parameters=fit.parameters | {"feh": feh, "feh_err": error})


def _without_feh(fit: BandFit) -> BandFit:
    return replace(fit, parameters={key: value for key, value in fit.parameters.items() if key[:3] != "feh"})


def _measure_models(models: Any, period: Any, order: int | None, convention: Convention) -> FourierResult:
    phase = np.asarray(models.phase, np.float64)
    phases = len(phase) - (phase.ndim == 1 and len(phase) > 1 and bool(np.isclose(np.ptp(phase), 1)))
    if phase.ndim != 1 or not np.allclose(np.diff(phase), 1 / phases):
        raise InputError("model curves must be sampled at even phases over one whole cycle")
    days: Any = models.period if period is None else in_days(period, "period")
    fits = {}
    for band, mag in models.mag.items():
        parameters = {
            name: values[()] for name, values in measure_curves(mag[..., :phases], order, convention).items()
        }
        days = np.broadcast_to(days, np.shape(parameters["mean"]))[()]
        parameters["epoch"] = days * ((parameters.pop("phase_of_maximum") + phase[0] + 0.5) % 1 - 0.5)
        status = np.where(np.isnan(parameters["mean"]), getattr(models, "status", "no curve"), "ok")[()]
        fits[band] = _with_feh(BandFit(band, status, days, convention, order or 5, parameters))
    return FourierResult(np.arange(len(days)) if np.ndim(days) else "model", days, convention, fits, order)
