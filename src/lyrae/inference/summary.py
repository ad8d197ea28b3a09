"""From weighted draws to the numbers of a fit's row."""

from collections.abc import Mapping

import numpy as np

from lyrae.inference.aligning import Alignment
from lyrae.inference.calibration import Calibration
from lyrae.inference.harmonics import TERMS
from lyrae.inference.posterior import Posterior
from lyrae.inference.priors import gaussian_like, half_width
from lyrae.inference.sampler import Draws, normalised
from lyrae.request import STRUCTURE
from lyrae.star import MODES

REPORTED = ("mass", "logl", "teff", "feh", "eddy_viscosity", "radiative_cooling", "ebv", "distance_modulus")
# What the stars of a cluster share, and the columns that hold one star's likelihood of them.
SHARED = ("distance_modulus", "ebv", "feh")
PAIRS = tuple(zip(*np.triu_indices(len(SHARED)), strict=True))
INFORMATION = (*(f"information_{i}" for i in range(len(SHARED))), *(f"precision_{i}{j}" for i, j in PAIRS))
# A posterior that is this wide, beside its prior, has learnt little from the light curve.
_UNCHANGED = 0.8
# The error that spectroscopic scales of [Fe/H] have in common, and the share of a dust map's that is common.
FEH_SCALE_ERROR, _MAP_SHARE = 0.1, 0.7
# How far the ratio of extinction to reddening varies between sight lines, as a share of itself.
_LAW_ERROR = 0.07


def quantiles(values: np.ndarray, weight: np.ndarray) -> np.ndarray:
    """The 16th, 50th and 84th percentiles."""
    return np.quantile(values, (0.1587, 0.5, 0.8413), weights=weight, method="inverted_cdf")


def set_by_prior(posterior: Posterior, alignment: Alignment, errors: Mapping[str, float]) -> tuple[str, ...]:
    """The quantities whose errors the light curve has hardly narrowed."""
    priors = posterior.priors
    names = []
    for name in REPORTED:
        if name in posterior.names:
            # For the stellar parameters, the prior is that of the stars which pulsate with this period.
            width = np.std(alignment.models[name]) if name in STRUCTURE else half_width(priors.free[name])
            if errors[name] > _UNCHANGED * width or (name == "ebv" and not _sees_dust(posterior)):
                names.append(name)
    if "ebv" in names and not priors.measured.keys() & {"ebv", "parallax"} and "ebv" not in priors.chosen:
        names.append("distance_modulus")
    return tuple(dict.fromkeys(names))


def _sees_dust(posterior: Posterior) -> bool:
    ratios = posterior.dimming[0, posterior.calibrated]
    return bool(np.ptp(ratios) > 0.1) or "parallax" in posterior.priors.measured


def distance_errors(
    posterior: Posterior, draws: Draws, calibration: Calibration, row: Mapping[str, float]
) -> dict[str, float]:
    """The modulus' error with the extinction law's added, and the part that stars fitted alike share.

    A posterior mean answers a small change of the data or the prior by its covariance with the score.
    """
    weight, priors = normalised(draws.log_weight), posterior.priors
    values = dict(zip(posterior.names, draws.parameters.T, strict=True))
    spread = weight * (values["distance_modulus"] - weight @ values["distance_modulus"])
    levels = posterior.likelihood.design[:, ::TERMS]
    pull = draws.pull - draws.parameters[:, -2:] @ posterior.place_design @ levels
    response = spread @ pull * posterior.calibrated
    variance = (response.sum() * calibration.zero_point_err[MODES[posterior.mode]]) ** 2
    variance += response @ calibration.colour_covariance(posterior.channels) @ response

    for name in ("ebv", "feh"):
        scatter = np.sqrt(weight @ (values[name] - weight @ values[name]) ** 2)
        width, covariance = half_width(priors.free[name]), spread @ values[name]
        if name == "feh" and name in priors.measured:
            variance += (covariance / width**2 * min(FEH_SCALE_ERROR, width)) ** 2
        elif name == "feh":
            variance += (covariance / scatter**2 * min(calibration.feh_error, scatter)) ** 2
        elif name in priors.measured:
            variance += (covariance / width * _MAP_SHARE) ** 2
        elif not _sees_dust(posterior):
            variance += (covariance / scatter) ** 2
    law = _LAW_ERROR * row["ebv"] * posterior.dimming[0, posterior.calibrated].mean()
    # Where a parallax or a prior gives the distance, the photometry and its law count for less.
    added, whole = law * min(abs(response.sum()), 1.0), row["distance_modulus_err"]
    return {
        "distance_modulus_err": float(np.hypot(whole, added)),
        "distance_modulus_sys": float(np.hypot(min(np.sqrt(variance), whole), added)),
        "extinction_err": float(law),
    }


def colour_error(posterior: Posterior, calibration: Calibration) -> float:
    """The error in E(B-V) that the bands' and surveys' zero points cause. It is large for a single band."""
    dimming = posterior.dimming[:, posterior.calibrated]
    channels = [channel for channel in posterior.channels if channel.calibrated]
    precision = dimming @ np.linalg.solve(calibration.colour_covariance(channels), dimming.T)
    return float(np.linalg.inv(precision + np.diag([1.0, 0.0]))[0, 0] ** 0.5)


def shared_likelihood(posterior: Posterior, draws: Draws) -> dict[str, float]:
    """A Gaussian likelihood of SHARED, with their priors and the parallax taken out, in information form.

    Reddening may be negative here. Else the stars of a cluster with little dust would all err one way.
    """
    metal_prior = posterior.priors.free["feh"]
    dust, metals = gaussian_like(posterior.priors.free["ebv"]), gaussian_like(metal_prior)
    feh = draws.parameters[:, posterior.names.index("feh")]
    design, dimming = posterior.place_design[::-1], posterior.dimming[::-1]
    covariance = np.linalg.inv(design @ design.T + np.diag([0, dust.sigma**-2]))
    drive = draws.pull @ dimming.T + [0, dust.mean / dust.sigma**2]
    place = drive @ covariance
    log_weight = draws.stellar_log_weight + 0.5 * (np.sum(place * drive, axis=1) - draws.chi2)
    weight = normalised(log_weight + metals.logpdf(feh) - metal_prior.logpdf(feh))
    points = np.column_stack([place, feh])
    total = np.cov(points.T, aweights=weight, ddof=0) + np.diag([0, 0, 1e-12])
    total[:2, :2] += covariance
    precision = np.linalg.inv(total)
    taken = np.array([0, dust.sigma**-2, metals.sigma**-2])
    information = precision @ (weight @ points) - taken * [0, dust.mean, metals.mean]
    precision -= np.diag(taken)
    return dict(zip(INFORMATION, [*information.tolist(), *(float(precision[i]) for i in PAIRS)], strict=True))
