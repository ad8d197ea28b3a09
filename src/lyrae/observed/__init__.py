"""Observed light curves: reading them, finding their periods and measuring their shapes."""

from lyrae.observed.lightcurve import Channel, LightCurve
from lyrae.observed.periods.search import Candidate, PeriodResult, find_period
from lyrae.observed.readers.options import ReadOptions
from lyrae.observed.readers.stars import Stars, read, read_stars
from lyrae.observed.series.measure import fourier
from lyrae.observed.series.metallicity import photometric_feh
from lyrae.observed.series.parameters import measure_curves
from lyrae.observed.series.results import BandFit, FourierResult

__all__ = [
    "BandFit",
    "Candidate",
    "Channel",
    "FourierResult",
    "LightCurve",
    "PeriodResult",
    "ReadOptions",
    "Stars",
    "find_period",
    "fourier",
    "measure_curves",
    "photometric_feh",
    "read",
    "read_stars",
]
