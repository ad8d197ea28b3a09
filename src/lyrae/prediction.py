"""`lyrae.predict`: light curves from the emulator."""

import os
from collections.abc import Iterable, Mapping
from functools import lru_cache, partial
from typing import Any

import numpy as np

from lyrae.curve import PHYSICAL, Curve
from lyrae.emulator.model import Emulator, Screened, load_emulator
from lyrae.emulator.screen import OK, OUT_OF_RANGE
from lyrae.errors import DomainError, InputError
from lyrae.photometry.bands import band_names
from lyrae.request import (
    Request,
    as_numbers,
    check_phases,
    describe,
    gather,
    match_period,
    phases_at,
    warn_of_disagreement,
)
from lyrae.star import ANY_MODE, MODES, Star, out_of_range

DRAWS = 256
_MODE_LABELS = np.array([*MODES, ""], dtype=object)


def predict(
    *,
    mass: Any = None,
    logl: Any = None,
    teff: Any = None,
    z: Any = None,
    feh: Any = None,
    x: Any = None,
    y: Any = None,
    alpha_fe: Any = None,
    period: Any = None,
    mode: Any = None,
    eddy_viscosity: Any = None,
    radiative_cooling: Any = None,
    mixing_length: Any = None,
    turbulent_pressure: Any = None,
    turbulent_flux: Any = None,
    convective_flux: Any = None,
    bands: str | Iterable[str] = ("V", "I"),
    phases: Any = 1000,
    times: Any = None,
    epoch: Any = 0.0,
    physical: bool = False,
    mass_err: Any = None,
    logl_err: Any = None,
    teff_err: Any = None,
    z_err: Any = None,
    feh_err: Any = None,
    x_err: Any = None,
    period_err: Any = None,
    model: str | os.PathLike[str] | Emulator | None = None,
) -> Curve:
    """The light curves of one star or of arrays of stars, which broadcast.

    Parameters
    ----------
    mass, logl, teff : solar masses, log10(L / Lsun) and K. With `period` (days), one may be left out.
    z or feh, x or y, alpha_fe : the composition; see `lyrae.star.composition`.
    mode : "F" or "1O". By default the fundamental where its cycle is stable, and else the overtone.
    eddy_viscosity, ..., convective_flux : MESA-RSP's alfam, gammar, alfa, alfap, alfat and alfac.
    phases : a count of even phases, or a list of phases. Phase 0 is maximum light in V.
    times, epoch : times in days to use instead of phases, and a time of maximum light.
    physical : also give the radial velocity, radius and temperature over the cycle.
    mass_err, ..., period_err : Gaussian errors, which give `mag_low` and `mag_high`.
    model : an emulator file from `lyrae train`, or the result of `load_emulator`.

    Raises
    ------
    DomainError
        If a single star has no curve. In an array it gets NaN and a status instead.
    """
    emulator = load_emulator(model)
    given = {
        "mass": mass, "logl": logl, "teff": teff, "z": z, "feh": feh, "x": x, "y": y, "alpha_fe": alpha_fe,
        "period": period, "eddy_viscosity": eddy_viscosity, "radiative_cooling": radiative_cooling,
        "mixing_length": mixing_length, "turbulent_pressure": turbulent_pressure,
        "turbulent_flux": turbulent_flux, "convective_flux": convective_flux,
    }  # fmt: skip
    request = gather(given, mode, emulator.defaults)
    bands = _checked_bands(bands if isinstance(bands, str) else tuple(bands), emulator.bands)
    names = bands + PHYSICAL if physical else bands
    if physical and not set(PHYSICAL) <= set(emulator.series):
        raise InputError(f"the emulator {emulator.name} has magnitudes only")
    asked = check_phases(phases, times, len(request.stars) * len(names))

    stars, screened = _screen(emulator, request)
    if not request.shape and screened.status[0] != OK:
        raise DomainError(_refusal(emulator, request, stars[0], screened.status[0]))
    periods = screened.period if request.period is None else request.period
    if isinstance(asked, int):
        phase, sampling = _even_phases(asked).copy(), asked
    elif times is None:
        phase, sampling = asked, asked[None]  # type: ignore[assignment]
    else:
        sampling = phases_at(asked, epoch, periods)  # type: ignore[assignment]
        phase = np.reshape(sampling, (*request.shape, -1))
    curves = emulator.curves(screened, names, sampling)
    curve = _assemble(emulator, request, stars, screened, bands, phase, curves, isinstance(asked, int))
    curve.time = None if times is None else asked  # type: ignore[assignment]

    errors = {
        "mass": mass_err, "logl": logl_err, "teff": teff_err, "z": z_err, "feh": feh_err, "x": x_err,
        "period": period_err,
    }  # fmt: skip
    errors = {name: error for name, error in errors.items() if error is not None}
    period_spread = _propagate(emulator, curve, given, errors, sampling) if errors else 0.0
    if request.period is not None and request.missing is None:
        warn_of_disagreement(request.period, np.ravel(curve.model_period), period_spread)
    return curve


_checked_bands = lru_cache(64)(band_names)


@lru_cache(4)
def _even_phases(count: int) -> np.ndarray:
    return np.arange(count) / count


def _screen(emulator: Emulator, request: Request) -> tuple[np.ndarray, Screened]:
    """The stars, completed by their periods if need be, and the guard's verdict on them."""
    if request.period is None:
        return request.stars, emulator.screen(request.stars, request.modes)
    trials = []
    for code in range(len(MODES) if np.any(request.modes == ANY_MODE) else 1):
        modes = np.where(request.modes == ANY_MODE, code, request.modes).astype(np.int8)
        stars = request.stars
        if request.missing is not None:
            period_of = partial(emulator.period_anywhere, modes=modes)
            stars = match_period(stars, request.missing, request.period, period_of, 1e-6)
        screened = emulator.screen(stars, modes)
        with np.errstate(all="ignore"):
            miss = np.abs(np.log(screened.period / request.period))
        trials.append((stars, screened, np.where(screened.status == OK, miss, np.inf)))
    # The period chooses the mode: the overtone, if its period is clearly the closer or it alone is stable.
    (stars, fundamental, miss), (other_stars, overtone, other_miss) = trials[0], trials[-1]
    switch = other_miss + 1e-3 < miss
    chosen = [
        np.where(switch, second.T, first.T).T.copy()
        for first, second in zip(fundamental, overtone, strict=True)
    ]
    return np.where(switch[:, None], other_stars, stars), Screened(*chosen)


def _refusal(emulator: Emulator, request: Request, star: np.ndarray, status: int) -> str:
    if status < OUT_OF_RANGE:
        return f"{describe(star)} {emulator.reasons[status]}"
    index = status - OUT_OF_RANGE
    name = Star._fields[index]
    low, high = emulator.ranges[name]
    if low == high:
        return f"the emulator's models all have {name} = {low:g}; `simulate` takes other values"
    reason = out_of_range(name, star[index], low, high, "the emulator's")
    return f"for this period, {reason}" if index == request.missing else reason


def _assemble(
    emulator: Emulator,
    request: Request,
    stars: np.ndarray,
    screened: Screened,
    bands: tuple[str, ...],
    phase: np.ndarray,
    curves: np.ndarray,
    covers_cycle: bool,
) -> Curve:
    shape, ratios = request.shape, emulator.metadata["error_ratios"]
    status: Any
    mode: Any
    if shape:
        ok = screened.status == OK
        status, mode = (
            emulator.reasons[screened.status].reshape(shape),
            np.where(ok, screened.mode, -1).reshape(shape),
        )
        own, size = (
            np.where(ok, values, np.nan).reshape(shape) for values in (screened.period, screened.error)
        )
        error = {
            band: size * np.array([ratios.get(m, {}).get(band, 1) for m in MODES])[mode] for band in bands
        }
        period = own if request.period is None else request.period.reshape(shape)
        mode = _MODE_LABELS[mode]
    else:
        status, mode, own, size = "ok", MODES[screened.mode[0]], screened.period.item(), screened.error.item()
        error = {band: size * ratios[mode][band] for band in bands}
        period = own if request.period is None else request.period.item()
    series = curves.reshape(len(curves), *shape, curves.shape[-1])
    mag = {band: series[index] for index, band in enumerate(bands)}
    parameters = stars.reshape(*shape, stars.shape[-1])
    source = f"emulator {emulator.name}"
    curve = Curve(
        period, phase, mag, status, mode, own, parameters, source, covers_cycle, error, request.alpha_fe
    )
    if len(series) > len(bands):
        curve.set_physical(*series[len(bands) :])
    return curve


def _propagate(
    emulator: Emulator, curve: Curve, given: Mapping[str, Any], errors: Mapping[str, Any], sampling: Any
) -> np.ndarray:
    """Set the curve's band from seeded draws of the inputs. Return the relative spread of the period's miss.

    Draws that do not pulsate in the star's own mode are left out.
    """
    shape = np.shape(curve.status)

    def each_star(name: str, values: Any) -> np.ndarray:
        try:
            return np.broadcast_to(as_numbers(name, values), shape).ravel()
        except ValueError as error:
            raise InputError(f"the error of {name} does not fit the stars: {error}") from None

    centres = {name: each_star(name, value) for name, value in given.items() if value is not None}
    spreads = {name: np.nan_to_num(each_star(name, error)) for name, error in errors.items()}
    for name, spread in spreads.items():
        if name not in centres or np.any(spread < 0):
            raise InputError(f"{name}_err needs {name} itself, and must not be negative")
    # Mirrored draws centre the band.
    noise = np.random.default_rng(0).standard_normal((len(spreads), DRAWS // 2))
    noise = np.hstack([noise, -noise])
    modes, bands = np.ravel(curve.mode), tuple(curve.mag)
    limits = np.full((2, len(bands), len(modes), curve.phase.shape[-1]), np.nan, np.float32)
    period_spread = np.zeros(len(modes))
    for row in np.flatnonzero(np.ravel(curve.status) == "ok"):
        drawn = {name: values[row] for name, values in centres.items()}
        drawn |= {
            name: drawn[name] + spread[row] * n
            for (name, spread), n in zip(spreads.items(), noise, strict=True)
        }
        request = gather(drawn, str(modes[row]), emulator.defaults)
        screened = _screen(emulator, request)[1]
        if (ok := screened.status == OK).sum() >= DRAWS // 10:
            phases = sampling if isinstance(sampling, int) else sampling[[row % len(sampling)]]
            limits[:, :, row] = np.quantile(
                emulator.curves(screened, bands, phases)[:, ok], (0.1587, 0.8413), axis=1
            )
            if request.period is not None:
                period_spread[row] = np.std(screened.period[ok] / request.period[ok])
    low, high = limits.reshape(2, len(bands), *shape, -1)
    curve.mag_low, curve.mag_high = dict(zip(bands, low, strict=True)), dict(zip(bands, high, strict=True))
    return period_spread
