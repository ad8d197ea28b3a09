"""Turning the arguments of `predict` and `simulate` into plain arrays, once."""

import math
import warnings
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np

from lyrae.errors import InputError
from lyrae.star import ANY_MODE, BEST_CONVECTION, CONVECTION, MODES, composition, default_convective_flux

MOST_PHASES = 10_000_000
# 8 GB in single precision.
MOST_VALUES = 2_000_000_000
# The solver's periods are within this of MESA-RSP's and of Marconi et al.'s (docs/accuracy.md).
PERIOD_ACCURACY = 0.01

STRUCTURE = ("mass", "logl", "teff")
COMPOSITION = ("z", "feh", "x", "y", "alpha_fe")
NUMBERS = (*STRUCTURE, *COMPOSITION, *CONVECTION, "period")
ERRORS = tuple(f"{name}_err" for name in (*STRUCTURE, "z", "feh", "x", "period"))
UNITS = {"mass": "solMass", "teff": "K", "period": "d", "times": "d", "epoch": "d"}
_PLAIN = (float, int, np.float64)
_MODE_CODES = {None: ANY_MODE, "": ANY_MODE, "F": 0, "FU": 0, "RRAB": 0, "1O": 1, "FO": 1, "RRC": 1}
_ONE_MODE = {code: np.array([code], np.int8) for code in (ANY_MODE, 0, 1)}

# The pulsation relation about a typical star: d ln P by ln M, by log L and by ln Teff.
_TYPICAL = (0.65, 1.7, 6600.0)
_PERIOD_SLOPES = (-0.6, 0.85 * math.log(10), -3.44)


class Request(NamedTuple):
    """Stars as rows of Star's fields. `missing` is the column that `period` must fix, if any."""

    stars: np.ndarray
    shape: tuple[int, ...]
    modes: np.ndarray  # int8 codes, one for all or one each
    period: np.ndarray | None
    missing: int | None
    alpha_fe: Any


def as_numbers(name: str, value: Any) -> np.ndarray:
    """A float64 array in lyrae's units, with NaN where the value is masked."""
    try:
        if hasattr(value, "jd") and name in ("times", "epoch"):
            value = value.jd
        elif getattr(value, "unit", None) is not None and name in UNITS:
            value = value.to(UNITS[name]).value
        mask = np.asarray(value.mask) if np.ndim(getattr(value, "mask", False)) else np.ma.is_masked(value)
        return np.where(mask, np.nan, np.asarray(value, float))
    except (TypeError, ValueError):
        unit = f", in {UNITS[name]}" if name in UNITS else ""
        raise InputError(
            f"{name} must be a number or an array of numbers{unit}, not {str(value)[:40]!r}"
        ) from None


def mode_code(mode: Any) -> int:
    code = _MODE_CODES.get(mode if mode is None else str(mode).strip().upper())
    if code is None:
        raise InputError(f"unknown mode {str(mode)[:40]!r}: use {' or '.join(map(repr, MODES))}")
    return code


def gather(given: Mapping[str, Any], mode: Any, defaults: Mapping[str, float]) -> Request:
    """Check and broadcast the arguments named in NUMBERS. One that is None was not given."""
    values = {name: value for name, value in given.items() if value is not None}
    absent = [name for name in STRUCTURE if name not in values]
    if len(absent) > ("period" in values):
        raise InputError(
            f"missing {' and '.join(absent)}: give mass, logl and teff, or two of them and period"
        )
    missing = STRUCTURE.index(absent[0]) if absent else None
    if missing is not None:
        values[absent[0]] = _TYPICAL[missing]

    if all(type(value) in _PLAIN for value in values.values()) and (mode is None or type(mode) is str):
        shape: tuple[int, ...] = ()
        modes = _ONE_MODE[mode_code(mode)]
    else:
        values = {name: as_numbers(name, value) for name, value in values.items()}
        shapes = {name: np.shape(value) for name, value in (values | {"mode": mode}).items()}
        try:
            shape = np.broadcast_shapes(*shapes.values())
        except ValueError:
            listed = ", ".join(f"{name} {shape}" for name, shape in shapes.items() if shape)
            raise InputError(f"the arrays do not broadcast together: {listed}") from None
        labels = np.asarray(mode, object)
        modes = np.empty(labels.shape, np.int8)
        for label in set(labels.ravel().tolist()):
            modes[labels == label] = mode_code(label)
        modes = np.broadcast_to(modes, shape).flatten() if modes.ndim else modes.reshape(1)

    if "mixing_length" in values and "convective_flux" not in values and defaults == BEST_CONVECTION:
        values["convective_flux"] = default_convective_flux(values["mixing_length"])
    get = values.get
    z, y = composition(z=get("z"), feh=get("feh"), x=get("x"), y=get("y"), alpha_fe=get("alpha_fe"))
    row = [
        values["mass"],
        values["logl"],
        values["teff"],
        z,
        y,
        *[get(name, defaults[name]) for name in CONVECTION],
    ]
    if shape:
        stars = np.empty((*shape, len(row)))
        for column, value in enumerate(row):
            stars[..., column] = value
        stars = stars.reshape(-1, len(row))
    else:
        stars = np.array([row], float)
    period = np.broadcast_to(values["period"], shape).astype(float).ravel() if "period" in values else None
    if period is not None and not shape and not 0 < period[0] < math.inf:
        raise InputError(f"period must be a positive number of days, got {period[0]:g}")
    return Request(stars, shape, modes, period, missing, get("alpha_fe"))


def check_phases(phases: Any, times: Any, values_per_phase: int) -> int | np.ndarray:
    """A count of even phases, or the array of phases or times that was asked for."""
    if times is None and isinstance(phases, int | np.integer):
        checked: int | np.ndarray = int(phases)
        count = int(phases)
    else:
        name = "phases" if times is None else "times"
        checked = as_numbers(name, phases if times is None else times)
        if checked.ndim > 1 or (checked.ndim == 0 and times is None) or not np.isfinite(checked).all():
            raise InputError(
                f"{name} must be {'a whole number or ' * (times is None)}a list of finite numbers"
            )
        checked, count = checked.ravel(), checked.size
    if not 1 <= count <= MOST_PHASES:
        raise InputError(f"ask for 1 to {MOST_PHASES:,} phases, not {count:,}")
    check_size(count * values_per_phase)
    return checked


def check_size(values: int) -> None:
    if values > MOST_VALUES:
        raise InputError(f"the curves would hold over {MOST_VALUES:,} values: ask for fewer stars or phases")


def phases_at(times: np.ndarray, epoch: Any, periods: np.ndarray) -> np.ndarray:
    """Phases, (stars, times), with maximum light at `epoch`: one for all stars, or one each."""
    epochs = as_numbers("epoch", epoch).reshape(-1, 1)
    if len(epochs) not in (1, len(periods)) or not np.isfinite(epochs).all():
        raise InputError("epoch must be one finite time, or one for each star")
    return np.nan_to_num((times - epochs) / periods[:, None] % 1)


def match_period(
    stars: np.ndarray,
    missing: int,
    period: np.ndarray,
    period_of: Callable[[np.ndarray], np.ndarray],
    tolerance: float,
) -> np.ndarray:
    """The stars with their column `missing` set so that `period_of` them is `period`.

    Periods are so nearly power laws that fixed slopes gain more than a digit at each step.
    """
    stars = stars.copy()
    with np.errstate(all="ignore"):
        for _ in range(30):
            miss = np.log(period / period_of(stars))
            step = np.clip(miss, -1, 1) / _PERIOD_SLOPES[missing]
            stars[:, missing] = stars[:, missing] + step if missing == 1 else stars[:, missing] * np.exp(step)
            if not np.any(np.abs(miss) > tolerance):
                break
    return stars


def warn_of_disagreement(
    given: np.ndarray, model: np.ndarray, relative_error: float | np.ndarray = 0.0
) -> None:
    """Warn where a given period is more than two standard errors from the model's own."""
    off = np.abs(given / model - 1) > 2 * np.hypot(PERIOD_ACCURACY, relative_error)
    if off.any():
        first = int(off.argmax())
        whose = f"{off.sum()} stars have periods that disagree with their models; for the first, " * (
            len(off) > 1
        )
        warnings.warn(
            f"{whose}the given period is {given[first]:.5f} d, but these parameters give "
            f"{model[first]:.5f} d. Leave out one of mass, logl and teff to make them agree",
            stacklevel=3,
        )


def describe(star: np.ndarray) -> str:
    return "the star with mass {:.4g}, logl {:.4g}, teff {:.0f} and z {:.3g}".format(*star)
