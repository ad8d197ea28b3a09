"""The posterior of one star in one mode, for lyrae's sampler and for others."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from lyrae.emulator.screen import OK
from lyrae.errors import InputError
from lyrae.inference.harmonics import TERMS, model_series
from lyrae.inference.likelihood import Likelihood
from lyrae.inference.priors import LARGEST_EBV, PLACE, Priors
from lyrae.observed import Channel
from lyrae.photometry.extinction import extinction_ratio
from lyrae.request import PERIOD_ACCURACY

Values = Mapping[str, np.ndarray]


class Posterior:
    """Functions of a vector of the parameters `names`, or of an array of such rows.

    emcee takes `log_probability`. dynesty takes `log_likelihood`, `prior_transform` and `ndim`. They give
    -inf, never NaN, where there is no model. `phase` is the model's delay in cycles, from -0.5 to 0.5.
    Data with no zero point leave out `ebv` and `distance_modulus`.
    """

    def __init__(
        self,
        likelihood: Likelihood,
        channels: tuple[Channel, ...],
        period: float,
        mode: int,
        priors: Priors,
        offsets: np.ndarray,
        amplitudes: np.ndarray,
    ) -> None:
        self.likelihood, self.period, self.mode, self.priors = likelihood, period, mode, priors
        self.channels = channels
        self.bands = tuple(channel.band for channel in channels)
        self.calibrated = np.array([channel.calibrated for channel in channels])
        self.offsets, self.amplitudes = offsets, amplitudes
        self.shape_names = (*priors.stellar, "phase")
        self.names = self.shape_names + (PLACE if self.calibrated.any() else ())
        self.ndim = len(self.names)
        # What a unit of reddening, and one of distance modulus, add to each channel.
        self.dimming = np.array(
            [[extinction_ratio(c.band) if c.calibrated else 0.0 for c in channels], self.calibrated]
        )
        self.place_design = self.dimming @ likelihood.design[:, ::TERMS].T
        # Most of what dust does, distance does too. Only the rest, the colour, tells them apart.
        dust, distance = self.place_design
        self.leak = dust @ distance / max(distance @ distance, 1e-300)
        self.colour = dust - self.leak * distance

    def models(self, values: Values) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Which stars pulsate, their series at 10 pc with no dust, and their periods' log-likelihood."""
        emulator = self.priors.emulator
        screened = emulator.screen(self.priors.stars(values), np.array([self.mode], np.int8))
        rows = np.flatnonzero((screened.status == OK) & (np.abs(values["phase"]) <= 0.5))
        series = model_series(emulator, screened.features[rows], self.mode, self.bands, values["phase"][rows])
        series[..., 0] = np.where(
            self.calibrated, series[..., 0] + self.offsets, self.likelihood.levels[:, 0]
        )
        return rows, series, -0.5 * (np.log(screened.period[rows] / self.period) / PERIOD_ACCURACY) ** 2

    def apparent(self, values: Values) -> np.ndarray:
        """The series as seen from here, (stars, channels, TERMS), of those stars that pulsate."""
        rows, series, _ = self.models(values)
        if self.calibrated.any():
            series[..., 0] += np.column_stack([values[name][rows] for name in PLACE]) @ self.dimming
        return series

    def place_terms(self, whitened: np.ndarray, place: np.ndarray) -> np.ndarray:
        """The log-likelihood of the light curve and the parallax, from the residuals at 10 pc."""
        if not self.calibrated.any():
            return self.likelihood.constant - 0.5 * np.einsum("ij,ij->i", whitened, whitened)
        residual = whitened - place @ self.place_design
        total = self.likelihood.constant - 0.5 * np.einsum("ij,ij->i", residual, residual)
        if parallax := self.priors.measured.get("parallax"):
            total += parallax.logpdf(10 ** (2 - place[:, 1] / 5))
        return np.where((place[:, 0] >= 0) & (place[:, 0] <= LARGEST_EBV), total, -np.inf)

    def log_likelihood(self, parameters: Any) -> Any:
        """Of the light curve, the period and the parallax, up to a constant."""
        values = self._named(parameters)
        total = np.full(len(values["phase"]), -np.inf)
        with np.errstate(all="ignore"):
            rows, series, of_period = self.models(values)
            place = np.transpose([values[name][rows] for name in PLACE if name in values])
            total[rows] = of_period + self.place_terms(self.likelihood.whitened(series), place)
        return _shaped(total, parameters)

    def log_prior(self, parameters: Any) -> Any:
        with np.errstate(all="ignore"):
            return _shaped(self.priors.logpdf(self._named(parameters)), parameters)

    def log_probability(self, parameters: Any) -> Any:
        return self.log_prior(parameters) + self.log_likelihood(parameters)

    def prior_transform(self, cube: Any) -> np.ndarray:
        """Parameters that follow the prior, from points that are uniform in the unit cube."""
        shares = self._named(cube)
        values = {"phase": shares.pop("phase") - 0.5} | self.priors.ppf(shares)
        return np.column_stack([values[name] for name in self.names]).reshape(np.shape(cube))

    def _named(self, parameters: Any) -> dict[str, np.ndarray]:
        rows = np.asarray(parameters, float)
        if rows.shape[-1:] != (self.ndim,):
            raise InputError(f"expected the {self.ndim} parameters {', '.join(self.names)}")
        return dict(zip(self.names, rows.reshape(-1, self.ndim).T, strict=True))


def _shaped(logs: np.ndarray, parameters: Any) -> Any:
    return np.where(np.isnan(logs), -np.inf, logs).reshape(np.shape(parameters)[:-1])[()]
