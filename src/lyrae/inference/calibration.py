"""What field stars say of the models: how wrong their curves are, and their zero point.

scripts/calibrate.py writes the file, and docs/fitting.md explains it.
"""

import json
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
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
# The models' error in a band that the field stars lack. Static atmospheres do worst below the Balmer jump.
CHECKED_BANDS, UNCHECKED_ERROR = ("B", "V", "I"), 0.02
ULTRAVIOLET, ULTRAVIOLET_ERROR = 0.39, 0.08
# Unchecked optical bands may also be too blue or too red together, as if by 0.02 mag of E(B-V).
UNCHECKED_TILT = 0.08
FREE_LEVEL = 3.0


@dataclass(frozen=True)
class Calibration:
    """Errors of the models, in magnitudes.

    Attributes
    ----------
    shape : for each mode, the standard deviation of the sine and the cosine term of each harmonic, as a
        share of the star's amplitude (the root sum of squares of those terms).
    mimicry : for each mode, how far a star's shape is that of a different model, as shares of the two
        parts of `shape_spread`. No fit's residuals can show this part of the error.
    coherence : shape errors of two bands correlate as exp(-|ln of their wavelength ratio| / coherence).
    band_error : of the mean magnitude in each of CHECKED_BANDS, independently.
    grey_error : of one star's mean magnitude in all bands together.
    zero_point, zero_point_err : for each mode, what is added to the models' absolute magnitudes.
    band_offsets : what is added to some bands besides, as part of the zero point.
    feh_error : the error, in dex, that the shapes of many stars share when they measure [Fe/H].
    """

    emulator: str
    shape: dict[str, list[float]]
    mimicry: dict[str, list[float]]
    coherence: float
    band_error: float
    grey_error: float
    zero_point: dict[str, float]
    zero_point_err: dict[str, float]
    band_offsets: dict[str, float]
    feh_error: float

    def colour_covariance(self, channels: Sequence[Channel]) -> np.ndarray:
        """Of the errors in the channels' mean magnitudes that come from the band and from the survey."""
        bands = np.array([channel.band for channel in channels])
        checked, wavelength = np.isin(bands, CHECKED_BANDS), _wavelengths(channels)
        own = np.select(
            [checked, wavelength < ULTRAVIOLET], [self.band_error, ULTRAVIOLET_ERROR], UNCHECKED_ERROR
        )
        tilt = UNCHECKED_TILT * (WAVELENGTHS["V"] / wavelength - 1) * (~checked & (wavelength < 1))
        return (
            (bands[:, None] == bands) * own**2 + np.outer(tilt, tilt) + SURVEY_ERROR**2 * np.eye(len(bands))
        )

    def covariance(self, channels: Sequence[Channel], amplitudes: np.ndarray, mode: int) -> np.ndarray:
        """Of the error in the channels' series, laid end to end, apart from mimicry."""
        wavelength = _wavelengths(channels)
        moving = np.array([channel.band == VELOCITY for channel in channels])
        apart = np.abs(np.log(wavelength[:, None] / wavelength))
        alike = np.exp(-apart / self.coherence) * (moving[:, None] == moving)
        alike = (1 - SURVEY_SHARE) * alike + SURVEY_SHARE * np.eye(len(channels))
        alike += 2 * (apart == 0) * (wavelength < ULTRAVIOLET)
        spectrum = np.append(0.0, np.repeat(self.shape[MODES[mode]], 2)) ** 2

        calibrated = np.array([channel.calibrated for channel in channels])
        levels = self.colour_covariance(channels) + self.grey_error**2 + self.zero_point_err[MODES[mode]] ** 2
        levels = levels * np.outer(calibrated, calibrated) + np.diag(~calibrated) * FREE_LEVEL**2
        covariance = np.kron(alike * np.outer(amplitudes, amplitudes), np.diag(spectrum))
        covariance[:: len(spectrum), :: len(spectrum)] = levels
        return covariance

    def offsets(self, bands: Sequence[str], mode: int) -> np.ndarray:
        """What is added to the models' magnitudes in each band."""
        return self.zero_point[MODES[mode]] + np.array([self.band_offsets.get(band, 0.0) for band in bands])

    def without_zero_point(self) -> "Calibration":
        """An offset that is known and not corrected counts as an error."""
        errors = {mode: math.hypot(self.zero_point[mode], self.zero_point_err[mode]) for mode in MODES}
        return replace(self, zero_point=dict.fromkeys(MODES, 0.0), zero_point_err=errors, band_offsets={})


def _wavelengths(channels: Sequence[Channel]) -> np.ndarray:
    """Velocities have none, and any will do."""
    return np.array([WAVELENGTHS.get(channel.band, 1.0) for channel in channels])


@cache
def load_calibration() -> Calibration:
    """The calibration of the shipped emulator."""
    return Calibration(**json.loads(SHIPPED.read_text()))
