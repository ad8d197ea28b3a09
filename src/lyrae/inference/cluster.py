"""One distance, reddening and [Fe/H] for all the stars of a cluster, from each fit's Gaussian likelihood."""

from __future__ import annotations

import math
import warnings
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from lyrae.errors import InputError
from lyrae.inference.calibration import SURVEY_ERROR, load_calibration
from lyrae.inference.priors import DUST, METALS, Normal, gaussian_like
from lyrae.inference.summary import INFORMATION, PAIRS, SHARED
from lyrae.tables import find_column, numeric_column

if TYPE_CHECKING:
    from astropy.table import Table

# Fewer stars than this say too little of their own scatter to give the error of their mean.
FEWEST_FOR_SCATTER = 10


class Cluster:
    """The likelihoods of SHARED: exp(information . x - x . precision . x / 2) for each star."""

    def __init__(self, table: Table, measured: Mapping[str, Normal]) -> None:
        if not all(find_column(table, name) for name in INFORMATION):
            raise InputError("a shared reddening and [Fe/H] need all the columns that `lyrae fit` writes")
        columns = np.column_stack([numeric_column(table, name) for name in INFORMATION])
        self.information, self.precision = columns[:, :3], np.empty((len(table), 3, 3))
        for (row, column), values in zip(PAIRS, columns[:, 3:].T, strict=True):
            self.precision[:, row, column] = self.precision[:, column, row] = values
        if not (np.isfinite(columns).all() and np.all(self.precision[:, 0, 0] > 0)):
            raise InputError(
                "the information and precision columns are damaged: use them as `lyrae fit` wrote them"
            )
        self.priors = {"ebv": gaussian_like(DUST), "feh": METALS}
        self.measured = dict(measured)
        for name in self.priors.keys() - measured.keys():
            values, errors = (numeric_column(table, f"given_{name}{end}") for end in ("", "_err"))
            if np.isfinite(values).any():
                # It is one measurement, however many stars were given it.
                self.measured[name] = Normal(float(np.nanmedian(values)), float(np.nanmedian(errors)))
        self.priors |= self.measured
        grey = [np.median(numeric_column(table, name)) for name in ("zero_point_err", "extinction_err")]
        self.grey_error = math.hypot(*grey, SURVEY_ERROR)
        self.colour_error = float(np.median(numeric_column(table, "colour_err")))

    def _posterior(self, kept: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The mean and covariance of SHARED, and how the mean answers the stars' summed information."""
        precision, information = self.precision[kept].sum(axis=0), self.information[kept].sum(axis=0)
        slopes = -precision[0, 1:] / precision[0, 0]
        # Each error that the stars share moves their answer along a direction that they cannot see.
        common = np.array([[1.0, 0, 0], [slopes[0], 1, 0], [slopes[1], 0, 1]])
        common *= np.array([[self.grey_error], [self.colour_error], [load_calibration().feh_error]])
        if precision[2, 2] < slopes[1] ** 2 * precision[0, 0]:
            # Sampling noise made the knowledge of [Fe/H] negative, so there is none.
            precision[2, 2] = slopes[1] ** 2 * precision[0, 0]
            information[2] = precision[2] @ np.linalg.lstsq(precision[:2], information[:2])[0]
        damping = np.linalg.inv(np.eye(3) + precision @ common.T @ common)
        centres = np.array([0.0, *(self.priors[name].mean for name in SHARED[1:])])
        weights = np.array([0.0, *(self.priors[name].sigma ** -2 for name in SHARED[1:])])
        covariance = np.linalg.inv(damping @ precision + np.diag(weights))
        mean = covariance @ (damping @ information + weights * centres)
        if mean[1] < 0:
            mean -= covariance[1] / covariance[1, 1] * mean[1]
        return mean, covariance, covariance @ damping

    def moduli(self, kept: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each star's modulus and its error, at the reddening and [Fe/H] of the stars `kept`."""
        shared, own = self._posterior(kept)[0][1:], self.precision[:, 0, 0]
        return (self.information[:, 0] - self.precision[:, 0, 1:] @ shared) / own, own**-0.5

    def solve(self, kept: np.ndarray) -> dict[str, Any]:
        """The fields of a `Distance`."""
        mean, covariance, gain = self._posterior(kept)
        count = int(kept.sum())
        expected = max(gain[0] @ self.precision[kept].sum(axis=0) @ gain[0], 0.0)
        influence = (self.information[kept] - self.precision[kept] @ mean) @ gain[0]
        seen = count * influence.var(ddof=1) if count > 1 else 0.0
        if self.colour_error > self.priors["ebv"].sigma and "ebv" not in self.measured:
            warnings.warn(
                "these bands cannot measure reddening, so its prior sets the distance: give ebv", stacklevel=3
            )
        errors = np.sqrt(np.diag(covariance))
        return dict(zip(SHARED, mean.tolist(), strict=True)) | {
            "stat_err": float(np.sqrt(seen if count >= FEWEST_FOR_SCATTER else max(seen, expected))),
            "sys_err": float(np.sqrt(max(covariance[0, 0] - expected, self.grey_error**2))),
            "ebv_err": float(errors[1]),
            "feh_err": float(errors[2]),
        }
