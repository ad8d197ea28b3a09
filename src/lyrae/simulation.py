"""`lyrae.simulate`: light curves from the hydrodynamic solver."""

from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

import numpy as np

from lyrae.constants import DAY
from lyrae.curve import PHYSICAL, Curve
from lyrae.errors import DomainError
from lyrae.parallel import core_count, one_blas_thread
from lyrae.photometry.bands import band_names
from lyrae.photometry.bolometric import effective_temperature, magnitudes
from lyrae.progress import progress
from lyrae.pulsation.envelope import SolverError
from lyrae.pulsation.model import SOLVER_VERSION, Model, ModeResult, resample
from lyrae.request import (
    NUMBERS,
    check_phases,
    describe,
    gather,
    match_period,
    phases_at,
    warn_of_disagreement,
)
from lyrae.star import ANY_MODE, BEST_CONVECTION, MODE_NAMES, MODES, Outcome, Star, check_for_solver, feh_of

# The cycle is sampled this finely, and then interpolated linearly.
SAMPLES = 4096
_DIAGNOSTICS = (
    "linear_period_F",
    "linear_period_1O",
    "growth_F",
    "growth_1O",
    "floquet_multiplier",
    "cycles",
)


class _Solved(NamedTuple):
    star: Star
    model: Model
    mode: str
    result: ModeResult


class _NoCycleError(DomainError):
    """The solver's outcome for a star that has no stable limit cycle."""

    def __init__(self, star: Star, status: str, detail: str) -> None:
        super().__init__(f"{describe(np.array(star))} {status}: {detail}")
        self.status = status


def _model(star: Star) -> Model:
    for name, value in star._asdict().items():
        check_for_solver(name, value)
    try:
        return Model(star)
    except SolverError as error:
        raise _NoCycleError(star, "failed", str(error)) from None


def _solve(star: Star, wanted: list[str]) -> _Solved:
    """The first of the wanted modes that has a stable limit cycle."""
    model = _model(star)
    results = {}
    for mode in dict.fromkeys([*wanted, *MODES]):
        results[mode] = model.settle(mode)
        if results[mode].outcome == Outcome.LIMIT_CYCLE and mode in wanted:
            return _Solved(star, model, mode, results[mode])
        # Another mode's cycle would be no answer for a star whose own could not be found.
        if (
            results[mode].outcome in (Outcome.FAILED, Outcome.UNSETTLED)
            and model.linear_modes[mode].growth > 0
        ):
            break
    outcomes = {result.outcome for result in results.values()}
    stable = [mode for mode, result in results.items() if result.outcome == Outcome.LIMIT_CYCLE]
    if stable:
        status = f"pulsates in the {MODE_NAMES[stable[0]]} only"
    elif outcomes == {Outcome.STATIC}:
        status = "does not pulsate"
    else:
        status = "failed" if Outcome.FAILED in outcomes else "is unsettled"
    detail = "; ".join(
        f"{MODE_NAMES[mode]}: {result.outcome}, linear growth {model.linear_modes[mode].growth:+.4f} a period"
        for mode, result in results.items()
    )
    raise _NoCycleError(star, status, detail)


def _solve_for_period(star: Star, mode: str, missing: int, period: float) -> _Solved:
    """Match the linear period, which is cheap, and correct once for the limit cycle's small departure."""

    def linear_period(stars: np.ndarray) -> np.ndarray:
        return np.array([_model(Star(*stars[0])).linear_modes[mode].period / DAY])

    aim = period
    for _ in range(2):
        star = Star(*match_period(np.array([star]), missing, np.array([aim]), linear_period, 1e-4)[0])
        solved = _solve(star, [mode])
        aim *= period / solved.result.period
    return solved


def _solve_row(star: Star, mode_code: int, period: float | None, missing: int | None) -> _Solved:
    wanted = list(MODES) if mode_code == ANY_MODE else [MODES[mode_code]]
    if period is None:
        return _solve(star, wanted)
    if missing is None:
        linear = _model(star).linear_modes
        return _solve(star, sorted(wanted, key=lambda mode: abs(np.log(linear[mode].period / DAY / period))))
    refusals = []
    for mode in wanted:
        try:
            return _solve_for_period(star, mode, missing, period)
        except DomainError as error:
            refusals.append(error)
    raise refusals[0]


def _series(solved: _Solved, bands: tuple[str, ...], phase: np.ndarray) -> list[np.ndarray]:
    """The bands and then the PHYSICAL series, at phases from maximum light in V."""
    star = solved.star
    luminosity, radius, velocity = resample(solved.result, SAMPLES)
    found = magnitudes(
        tuple(dict.fromkeys(["V", *bands])), luminosity, radius, star.mass, feh_of(star.z, star.y)
    )
    if not np.isfinite(found["V"]).all():
        raise _NoCycleError(
            star, "has no magnitudes", "its photosphere leaves the table of bolometric corrections"
        )
    found |= {"velocity": velocity, "radius": radius, "teff": effective_temperature(luminosity, radius)}
    sampled = (np.arange(SAMPLES) - found["V"].argmin()) / SAMPLES
    return [np.interp(phase, sampled, found[name], period=1) for name in (*bands, *PHYSICAL)]


@one_blas_thread()
def simulate(
    *,
    mode: Any = None,
    bands: str | Iterable[str] = ("V", "I"),
    phases: Any = 1000,
    times: Any = None,
    epoch: Any = 0.0,
    physical: bool = False,
    **star: Any,
) -> Curve:
    """The stable limit cycle of a star, from the solver. The arguments and the result are `predict`'s.

    Any convection settings may be given. There are no input errors and no `model`.

    Raises
    ------
    DomainError
        If a single star does not pulsate, is unsettled or failed. The message gives each mode's outcome.
    """
    if unknown := [name for name in star if name not in NUMBERS]:
        raise TypeError(f"simulate() got an unexpected keyword argument {unknown[0]!r}")
    request = gather(star, mode, BEST_CONVECTION)
    bands, count, shape = band_names(bands), len(request.stars), request.shape
    asked = check_phases(phases, times, count * len(bands))
    phase = np.arange(asked) / asked if isinstance(asked, int) else asked
    phase_rows = np.tile(phase, (count, 1))
    epochs = np.broadcast_to(np.asarray(epoch, object), shape).ravel() if np.ndim(epoch) else [epoch] * count

    series = np.full((len(bands) + len(PHYSICAL), count, len(phase)), np.nan)
    numbers = np.full((1 + len(_DIAGNOSTICS), count), np.nan)
    status, modes, stars = np.full(count, "ok", object), np.full(count, "", object), request.stars.copy()

    def fill(row: int) -> None:
        period = None if request.period is None else float(request.period[row])
        try:
            solved = _solve_row(
                Star(*stars[row]), request.modes[row % len(request.modes)], period, request.missing
            )
            if times is not None:
                phase_rows[row] = phases_at(phase, epochs[row], np.array([period or solved.result.period]))
            series[:, row] = _series(solved, bands, phase_rows[row])
        except DomainError as error:
            if not shape:
                raise DomainError(str(error)) from None
            status[row] = getattr(error, "status", str(error))
            return
        linear, result = solved.model.linear_modes.values(), solved.result
        stars[row], modes[row] = solved.star, solved.mode
        periods, growths = [each.period / DAY for each in linear], [each.growth for each in linear]
        numbers[:, row] = result.period, *periods, *growths, result.multiplier, result.cycles

    if count == 1:
        fill(0)
    else:
        # The solver's kernels release Python's lock.
        with ThreadPoolExecutor(core_count()) as pool:
            list(progress(pool.map(fill, range(count)), "solving", total=count))

    def shaped(values: np.ndarray) -> Any:
        return values.reshape(shape + values.shape[1:])[()]

    if request.period is not None and request.missing is None:
        warn_of_disagreement(request.period, numbers[0])
    curve = Curve(
        period=shaped(numbers[0] if request.period is None else request.period),
        phase=phase if times is None else shaped(phase_rows),
        mag={band: shaped(values) for band, values in zip(bands, series, strict=False)},
        status=shaped(status),
        mode=shaped(modes),
        model_period=shaped(numbers[0]),
        parameters=shaped(stars),
        source=f"solver {SOLVER_VERSION}",
        covers_cycle=isinstance(asked, int),
        alpha_fe=request.alpha_fe,
        time=None if times is None else phase,
        diagnostics={name: shaped(values) for name, values in zip(_DIAGNOSTICS, numbers[1:], strict=True)},
    )
    if physical:
        curve.set_physical(*map(shaped, series[len(bands) :]))
    return curve
