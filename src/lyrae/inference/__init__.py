"""From observed light curves to stellar parameters and distances."""

from lyrae.inference.calibration import Calibration, load_calibration
from lyrae.inference.comparison import compare
from lyrae.inference.fitting import fit
from lyrae.inference.many import fit_many
from lyrae.inference.population import Distance, distance
from lyrae.inference.posterior import Posterior
from lyrae.inference.priors import Normal
from lyrae.inference.result import FitResult, load_fit

__all__ = [
    "Calibration",
    "Distance",
    "FitResult",
    "Normal",
    "Posterior",
    "compare",
    "distance",
    "fit",
    "fit_many",
    "load_calibration",
    "load_fit",
]
