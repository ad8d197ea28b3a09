"""What field stars say of the models: how wrong their curves are, and their zero point.

scripts/calibrate.py writes the file, and docs/fitting.md explains it.
"""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from lyrae.inference.harmonics import VELOCITY
from lyrae.observed.lightcurve import Channel
from lyrae.photometry.extinction import WAVELENGTHS
from lyrae.star import MODES

SHIPPED = Path(__file__).parents[1] / "data" / "calibration.json"
# These are assumed, not measured. First, the error of one survey's zero point in one band, in magnitudes.
SURVEY_ERROR = 0.015
# The share of the shape error's variance that two surveys of one band do not have in common.
SURVEY_SHARE = 0.02
# Static atmospheres do worst below the Balmer jump.
ULTRAVIOLET, ULTRAVIOLET_ERROR = 0.39, 0.06
FREE_LEVEL = 3.0


@dataclass(frozen=True)
class Calibration:
    """Errors of the models, in magnitudes.

    Attributes
    ----------
    shape : for each mode, the standard deviation in V of the sine and the cosine term of each harmonic.
    coherence : shape errors of two bands correlate as exp(-|ln of their wavelength ratio| / coherence).
    band_error : of the mean magnitude in each band, independently.
    grey_error : of one star's mean magnitude in all bands together.
    zero_point, zero_point_err : for each mode, what is added to the models' absolute magnitudes.
    feh_error : the error, in dex, that the shapes of many stars share when they measure [Fe/H].
    """

    emulator: str
    shape: dict[str, list[float]]
    coherence: float
    band_error: float
    grey_error: float
    zero_point: dict[str, float]
    zero_point_err: dict[str, float]
    feh_error: float

    def covariance(self, channels: Sequence[Channel], sizes: np.ndarray, mode: int) -> np.ndarray:
        """Of the error in the channels' series, laid end to end. `sizes` are amplitudes relative to V's."""
        wavelength = np.array([WAVELENGTHS.get(channel.band, 1.0) for channel in channels])
        moving = np.array([channel.band == VELOCITY for channel in channels])
        apart = np.abs(np.log(wavelength[:, None] / wavelength))
        alike = np.exp(-apart / self.coherence) * (moving[:, None] == moving)
        alike = ((1 - SURVEY_SHARE) * alike + SURVEY_SHARE * np.eye(len(channels))) * np.outer(sizes, sizes)
        spectrum = np.append(0.0, np.repeat(self.shape[MODES[mode]], 2)) ** 2

        calibrated = np.array([channel.calibrated for channel in channels])
        own = np.where(wavelength < ULTRAVIOLET, ULTRAVIOLET_ERROR, self.band_error)
        common = (apart == 0) * own**2 + self.grey_error**2 + self.zero_point_err[MODES[mode]] ** 2
        levels = common * np.outer(calibrated, calibrated)
        levels += np.diag(np.where(calibrated, SURVEY_ERROR, FREE_LEVEL) ** 2)
        covariance = np.kron(alike, np.diag(spectrum))
        covariance[:: len(spectrum), :: len(spectrum)] = levels
        return covariance


@cache
def load_calibration() -> Calibration:
    """The calibration of the shipped emulator."""
    return Calibration(**json.loads(SHIPPED.read_text()))
