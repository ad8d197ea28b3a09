"""Adaptive importance sampling, which suits an emulator that is fastest on thousands of stars at once.

A Student's t proposal for the stellar parameters is moved toward the posterior in tempered steps. Given
those, the likelihood of reddening and distance is Gaussian, so they are drawn from it directly. The
final draws are independent, and their weights give the effective sample size and the evidence.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import gammaln, log_ndtr, logsumexp, ndtri_exp

from lyrae.inference.aligning import Alignment
from lyrae.inference.posterior import Posterior
from lyrae.inference.priors import PLACE, Normal, half_width

_BATCH = 1024
_FREEDOM = 8.0
# Each step keeps this many effective draws, from which the next proposal is estimated.
_STEP_SAMPLES = 80
_MOST_STEPS = 25
_ATTEMPTS, _DRAWS_PER_SAMPLE, _WIDENING = 3, 25, 1.2
_BEATEN = 15.0


class Draws(NamedTuple):
    """Weighted draws, of stars that pulsate."""

    parameters: np.ndarray  # (draws, posterior.names)
    log_weight: np.ndarray
    stellar_log_weight: np.ndarray  # the part of the weight that does not involve the light curve
    chi2: np.ndarray  # of the light curve, at 10 pc with no dust
    pull: np.ndarray  # (draws, channels): the slope of -chi2 / 2 there by each channel's magnitude
    tried: int


class Proposal:
    """A Student's t in the posterior's `shape_names`, the last of which is the phase."""

    def __init__(self, points: np.ndarray, weight: np.ndarray) -> None:
        self.centre = np.average(points, axis=0, weights=weight)
        self.covariance = np.cov(points.T, aweights=weight, ddof=0)

    def draw(self, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        """A batch of points, and their log density."""
        size = len(self.centre)
        root = np.linalg.cholesky(self.covariance + np.diag(1e-6 * np.diag(self.covariance) + 1e-14))
        unit = rng.standard_normal((_BATCH, size)) / np.sqrt(rng.chisquare(_FREEDOM, (_BATCH, 1)) / _FREEDOM)
        power = (_FREEDOM + size) / 2
        constant = gammaln(power) - gammaln(_FREEDOM / 2) - size / 2 * np.log(_FREEDOM * np.pi)
        density = constant - np.log(np.diag(root)).sum() - power * np.log1p((unit**2).sum(axis=1) / _FREEDOM)
        return self.centre + unit @ root.T, density


def normalised(log_weight: np.ndarray) -> np.ndarray:
    weight = np.exp(log_weight - log_weight.max())
    return weight / weight.sum()


def effective_size(log_weight: np.ndarray) -> float:
    """Kish's effective sample size."""
    return float(1 / np.sum(normalised(log_weight) ** 2)) if len(log_weight) else 0.0


def log_evidence(draws: Draws) -> float:
    return float(logsumexp(draws.log_weight) - np.log(draws.tried))


def scout(posterior: Posterior, alignment: Alignment) -> Proposal | None:
    """A rough proposal, or None if no model can be found."""
    # Its phase goes into the likelihood, which must not depend on the sampler's seed.
    rng = np.random.default_rng(0)
    start = np.column_stack([alignment.models[name] for name in posterior.shape_names[:-1]])
    start = start[rng.integers(len(start), size=_BATCH)]
    # The jitter keeps a handful of models from spanning too few dimensions, and loosens the period.
    start += 0.2 * start.std(axis=0) * rng.standard_normal(start.shape)
    start = np.column_stack([start, alignment.phase_spread * rng.standard_normal(_BATCH)])
    adapted = _adapt(posterior, Proposal(start, np.ones(_BATCH)), rng, rough=True)
    return adapted[0] if adapted else None


def _adapt(
    posterior: Posterior, proposal: Proposal, rng: np.random.Generator, rough: bool = False
) -> tuple[Proposal, Draws] | None:
    """Move a proposal to the posterior. The draws are those that it was last estimated from."""
    arrived: list[Draws] = []
    for _ in range(_MOST_STEPS):
        draws = _draw(posterior, proposal, rng)
        if len(draws.log_weight) < 2 * posterior.ndim:
            return None
        power = _tempering(draws.log_weight)
        arrived = [*arrived, draws] if power > 0.6 else []
        # Once the steps are nearly whole, several are pooled for a steadier estimate.
        pooled = _joined(arrived or [draws])
        weight = normalised(power * pooled.log_weight)
        proposal = Proposal(pooled.parameters[:, : len(proposal.centre)], weight)
        if len(arrived) >= (1 if rough else 2 if power == 1 else 4):
            break
    return proposal, pooled


def sample(
    posterior: Posterior, start: Proposal, samples: int, rng: np.random.Generator, rival: float = -np.inf
) -> Draws | None:
    """Draws worth `samples` independent ones, if that can be done.

    None if no model can be found, or if the log evidence is far below `rival`.
    """
    adapted = _adapt(posterior, start, rng)
    if adapted is None or log_evidence(adapted[1]) < rival - _BEATEN:
        return None

    proposal = adapted[0]
    for attempt in range(_ATTEMPTS):
        draws = _collect(posterior, proposal, samples, _DRAWS_PER_SAMPLE * 3**attempt, rng)
        if not 2 * posterior.ndim < len(draws.log_weight):
            return None
        if effective_size(draws.log_weight) >= samples:
            break
        # A few heavy weights mark a tail that the proposal missed. Start afresh with one that covers it.
        weight = normalised(_tempering(draws.log_weight) * draws.log_weight)
        proposal = Proposal(draws.parameters[:, : len(start.centre)], weight)
        proposal.covariance *= _WIDENING
    return draws


def _tempering(log_weight: np.ndarray) -> float:
    """The power of the weights that leaves enough effective draws to estimate a proposal from."""
    power = 1.0
    while effective_size(power * log_weight) < min(_STEP_SAMPLES, len(log_weight) / 3):
        power *= 0.8
    return power


def _collect(
    posterior: Posterior, proposal: Proposal, samples: int, most_each: int, rng: np.random.Generator
) -> Draws:
    """Draw until there are `samples` effective ones, or `most_each` draws for each of those."""
    batches: list[Draws] = []
    log_weight = np.empty(0)
    while effective_size(log_weight) < samples and len(batches) * _BATCH < samples * most_each:
        batches += [_draw(posterior, proposal, rng) for _ in range(1 + len(batches) // 4)]
        log_weight = np.concatenate([batch.log_weight for batch in batches])
    return _joined(batches)


def _joined(batches: list[Draws]) -> Draws:
    *arrays, tried = zip(*batches, strict=True)
    return Draws._make([*map(np.concatenate, arrays), sum(tried)])


def _draw(posterior: Posterior, proposal: Proposal, rng: np.random.Generator) -> Draws:
    points, density = proposal.draw(rng)
    with np.errstate(all="ignore"):
        rows, series, of_period = posterior.models(dict(zip(posterior.shape_names, points.T, strict=True)))
        points, whitened = points[rows], posterior.likelihood.whitened(series)
        values = dict(zip(posterior.shape_names, points.T, strict=True))
        stellar = of_period + posterior.priors.logpdf(values) - density[rows]
        place, place_weight = _draw_place(posterior, whitened, rng)
        total = stellar + place_weight + posterior.place_terms(whitened, place)
    # A draw with a forbidden reddening keeps a negligible weight: other priors on reddening still need it.
    total = np.where(np.isfinite(total), total, np.max(total, initial=-1e30, where=np.isfinite(total)) - 1e6)
    chi2 = np.einsum("ij,ij->i", whitened, whitened)
    pull = whitened @ posterior.likelihood.design[:, :: series.shape[2]]
    kept = np.isfinite(stellar)
    return Draws(np.hstack([points, place])[kept], total[kept], stellar[kept], chi2[kept], pull[kept], _BATCH)


def _draw_place(
    posterior: Posterior, whitened: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Reddening and distance modulus for each star, and the log of their prior over their proposal."""
    count = len(whitened)
    if not posterior.calibrated.any():
        return np.empty((count, 0)), np.zeros(count)
    dust_prior, distance_prior = (posterior.priors.free[name] for name in PLACE)
    distance, leak, colour = posterior.place_design[1], posterior.leak, posterior.colour
    # Reddening comes from the colours or from its prior, mostly from whichever is the narrower.
    ebv = dust_prior.ppf(rng.random(count))
    density = dust_prior.logpdf(ebv)
    odds = colour @ colour * half_width(dust_prior) ** 2
    if odds > 0.05:
        share, scatter = odds / (1 + odds), Normal(0.0, (colour @ colour) ** -0.5)
        likely = whitened @ colour * scatter.sigma**2
        # That Gaussian is cut at zero, which matters when a star is bluer than its model.
        positive = log_ndtr(likely / scatter.sigma)
        cut = likely - scatter.sigma * ndtri_exp(positive + np.log(rng.random(count)))
        ebv = np.where(rng.random(count) < share, cut, ebv)
        from_colours = np.log(share) + scatter.logpdf(ebv - likely) - positive
        density = np.logaddexp(from_colours, np.log1p(-share) + dust_prior.logpdf(ebv))
    scatter = Normal(0.0, (distance @ distance) ** -0.5)
    step = scatter.ppf(rng.random(count))
    modulus = whitened @ distance * scatter.sigma**2 - leak * ebv + step
    weight = dust_prior.logpdf(ebv) + distance_prior.logpdf(modulus) - density - scatter.logpdf(step)
    return np.column_stack([ebv, modulus]), weight
