"""From observed light curves to stellar parameters and distances."""

from lyrae.inference.calibration import Calibration, load_calibration
from lyrae.inference.fitting import fit
from lyrae.inference.posterior import Posterior
from lyrae.inference.priors import Normal
from lyrae.inference.result import FitResult, load_fit

__all__ = ["Calibration", "FitResult", "Normal", "Posterior", "fit", "load_calibration", "load_fit"]
