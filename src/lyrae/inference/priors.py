"""What is believed of a star before its light curve is seen. docs/fitting.md gives the reasons."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np
from scipy.special import ndtri

from lyrae.emulator.model import Emulator
from lyrae.errors import InputError
from lyrae.horizontal_branch import zero_age_logl, zero_age_mass
from lyrae.star import CONVECTION, PRIMORDIAL_HELIUM, Star, composition, feh_of, out_of_range
from lyrae.tables.columns import convert

STELLAR = ("mass", "logl", "teff", "feh", "y", *CONVECTION)
PLACE = ("ebv", "distance_modulus")
LARGEST_EBV = 10.0
LONGEST_OVERTONE = 0.5  # days
# A prior on "<name>_offset" is one on the distance from the zero-age horizontal branch at the star's Z.
_BRANCH = {"mass": zero_age_mass, "logl": zero_age_logl}
# For each measurement: its unit, the range of believable values, and its error if none is given.
MEASURABLE = {
    "feh": (None, -4.0, 1.0, 0.15),
    "ebv": (None, -0.1, LARGEST_EBV, 0.02),
    "parallax": ("mas", -10.0, 100.0, 0.03),
    "teff": ("K", 5000.0, 8500.0, 150.0),
}


@dataclass(frozen=True)
class Normal:
    """A Gaussian prior. Anything with `logpdf` and `ppf` is a prior, such as a frozen SciPy distribution."""

    mean: float
    sigma: float

    def __post_init__(self) -> None:
        if not (math.isfinite(self.mean) and 0 < self.sigma < math.inf):
            raise InputError(f"a prior needs a finite mean and a positive width, got {self}")

    def logpdf(self, value: Any) -> Any:
        return -0.5 * ((value - self.mean) / self.sigma) ** 2 - math.log(self.sigma * math.sqrt(2 * math.pi))

    def ppf(self, share: Any) -> Any:
        return self.mean + self.sigma * ndtri(share)


@dataclass(frozen=True)
class Uniform:
    low: float
    high: float

    def logpdf(self, value: Any) -> Any:
        return np.where((value >= self.low) & (value <= self.high), -math.log(self.high - self.low), -np.inf)

    def ppf(self, share: Any) -> Any:
        return self.low + (self.high - self.low) * np.asarray(share)


@dataclass(frozen=True)
class HalfCauchy:
    """Positive, with half of its weight under `scale` and a long tail."""

    scale: float

    def logpdf(self, value: Any) -> Any:
        return np.where(value >= 0, -np.log(np.pi / 2 * (self.scale + value**2 / self.scale)), -np.inf)

    def ppf(self, share: Any) -> Any:
        return self.scale * np.tan(np.pi / 2 * np.asarray(share))


METALS, DUST = Normal(-1.5, 0.5), HalfCauchy(0.1)


def log_mode_prior(mode: int, period: float) -> float:
    """The modes are equally likely, except that overtones with the periods of RRab stars are very rare."""
    return math.log(1e-3) if mode and period > LONGEST_OVERTONE else 0.0


def half_width(prior: Any) -> float:
    """Half of the central 68% interval."""
    return float(prior.ppf(0.8413) - prior.ppf(0.1587)) / 2


def gaussian_like(prior: Any) -> Normal:
    """The Gaussian with the same median and width."""
    return Normal(float(prior.ppf(0.5)), half_width(prior))


def measurements(given: Mapping[str, Any], known: Mapping[str, float]) -> dict[str, Normal]:
    """What has been measured of a star, from the arguments or else from its light curve's columns."""
    found = {}
    for name, (unit, low, high, usual_error) in MEASURABLE.items():
        value, error = (_number(given.get(key), key, unit) for key in (name, f"{name}_err"))
        if value is None:
            value, error = known.get(name), known.get(f"{name}_err") if error is None else error
        if value is None:
            continue
        if not low <= value <= high:
            raise InputError(f"bad {name}: {value:g} is not within {low:g} to {high:g} {unit or ''}".strip())
        if error is None:
            error = math.hypot(usual_error, 0.1 * value * (name == "ebv"))
        if not 0 <= error < math.inf:
            raise InputError(f"bad {name}_err: it must be zero or a positive number, got {error:g}")
        # An error of zero means "as good as exact".
        found[name] = Normal(value, max(error, usual_error / 30))
    return found


def unmatched_errors(given: Mapping[str, Any], measured: Mapping[str, Normal]) -> list[str]:
    """The quantities that were given an error and have no value."""
    return [name for name in MEASURABLE if given.get(f"{name}_err") is not None and name not in measured]


def _number(value: Any, name: str, unit: str | None) -> float | None:
    if value is None:
        return None
    try:
        number = float(getattr(value, "value", value))
    except (TypeError, ValueError):
        raise InputError(f"{name} must be one number, got {str(value)[:40]!r}") from None
    return float(convert(number, getattr(value, "unit", None), unit, name)) if unit else number


class Priors:
    """The priors of one fit: the defaults, replaced by what was measured and then by `chosen`."""

    def __init__(
        self, emulator: Emulator, measured: Mapping[str, Normal], chosen: Mapping[str, Any] | None = None
    ) -> None:
        self.emulator, self.measured = emulator, dict(measured)
        self.chosen = dict(chosen or {})
        rules: dict[str, Any] = {
            "mass_offset": Normal(-0.02, 0.03),
            "logl_offset": Normal(0.02, 0.08),
            "teff": Uniform(*emulator.ranges["teff"]),
            "feh": METALS,
            "ebv": DUST,
            "distance_modulus": Uniform(0.0, 35.0),
            **emulator.defaults,
        }
        for name in CONVECTION:
            low, high = emulator.ranges[name]
            if high > low:
                rules[name] = Normal(emulator.defaults[name], (high - low) / 5)
        rules |= {name: prior for name, prior in measured.items() if name != "parallax"}
        for name, prior in self.chosen.items():
            rules.pop(f"{name}_offset", None)
            rules[name] = self._checked(name, prior)
        self.on_branch = tuple(name for name in _BRANCH if f"{name}_offset" in rules)
        rules = {name.removesuffix("_offset"): rule for name, rule in rules.items()}
        self.fixed = {name: float(rule) for name, rule in rules.items() if isinstance(rule, Real)}
        self.free = {name: rules[name] for name in (*STELLAR, *PLACE) if name in rules.keys() - self.fixed}
        for name in self.fixed.keys() & self.chosen.keys():
            low, high = emulator.ranges[name]
            if not low <= self.fixed[name] <= high:
                raise InputError(out_of_range(name, self.fixed[name], low, high, "the emulator's"))
        low, high = feh_of(np.array(emulator.ranges["z"]), PRIMORDIAL_HELIUM)
        if self.free["feh"].ppf(0.97) < low or self.free["feh"].ppf(0.03) > high:
            raise InputError(f"bad feh: the models cover only {low:.1f} to {high:.1f}")
        self.stellar = tuple(name for name in STELLAR if name in self.free)

    def _checked(self, name: str, prior: Any) -> Any:
        names = (*STELLAR, *PLACE, *(f"{name}_offset" for name in _BRANCH))
        if name not in names:
            raise InputError(f"there is no prior {name!r}; choose from {', '.join(names)}")
        if f"{name}_offset" in self.chosen:
            raise InputError(f"give a prior on {name} or on {name}_offset, not both")
        if isinstance(prior, Real) and name not in ("y", *CONVECTION):
            raise InputError(f"only y and the convection can be fixed: give {name} a narrow Normal instead")
        if not isinstance(prior, Real) and not (hasattr(prior, "logpdf") and hasattr(prior, "ppf")):
            raise InputError(f"the prior on {name} must be a distribution, such as scipy.stats.norm(0, 1)")
        return prior

    def stars(self, values: Mapping[str, np.ndarray]) -> np.ndarray:
        """The emulator's rows for these values of the free parameters."""
        columns: dict[str, Any] = {**self.fixed, **values}
        columns["z"], columns["y"] = composition(feh=columns["feh"], y=columns.get("y"))
        stars = np.empty((len(columns["z"]), len(Star._fields)))
        for index, name in enumerate(Star._fields):
            stars[:, index] = columns[name]
        return stars

    def logpdf(self, values: Mapping[str, np.ndarray]) -> np.ndarray:
        """The log density of the parameters that `values` holds, among them all the stellar ones."""
        origins = self._origins(values)
        names = [name for name in self.free if name in values]
        return np.sum([self.free[name].logpdf(values[name] - origins.get(name, 0.0)) for name in names], 0)

    def ppf(self, shares: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
        """Parameters from points of the unit cube."""
        values = {name: self.free[name].ppf(share) for name, share in shares.items()}
        return values | {name: values[name] + origin for name, origin in self._origins(values).items()}

    def _origins(self, values: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
        z = composition(feh=values["feh"])[0]
        return {name: _BRANCH[name](z) for name in self.on_branch}

    def describe(self) -> dict[str, str]:
        """Each prior as text."""
        text = {name: repr(value) for name, value in self.fixed.items()}
        for name, prior in self.free.items():
            scipy_name = getattr(getattr(prior, "dist", None), "name", None)
            key = name + "_offset" * (name in self.on_branch)
            text[key] = f"{scipy_name}{prior.args}{prior.kwds or ''}" if scipy_name else repr(prior)
        return text | {name: repr(self.measured[name]) for name in self.measured.keys() & {"parallax"}}
