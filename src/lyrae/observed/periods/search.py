"""`find_period`: checks the input, runs the search and says how far to trust it."""

from __future__ import annotations

import math
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from lyrae.errors import InputError
from lyrae.observed.lightcurve import LightCurve, in_days
from lyrae.observed.readers.stars import as_light_curve
from lyrae.observed.residuals import LEAST_EXPLAINED
from lyrae.parallel import one_blas_thread

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from lyrae.observed.periods.candidates import Ranking

MIN_PERIOD, MAX_PERIOD = 0.2, 1.2
MIN_POINTS = 8
MAX_CYCLES = 5_000_000
CONFIDENT = 0.99


class Candidate(NamedTuple):
    """A period that folds the points well."""

    period: float
    period_err: float
    score: float
    """The natural log of the odds of this period against there being none."""
    probability: float


@dataclass(frozen=True, eq=False)
class PeriodResult:
    """The outcome of a period search. Periods are in days.

    `status` is "ok" or one of the following, which `message` then explains:

    - "ambiguous": `period` is the best, but `probability` is under 0.99. See `aliases`.
    - "edge", "outside range": a better period lies just, or well, outside the searched range.
    - "poor fit": the period explains under half of the variation.
    - "short span": the data cover under two cycles.
    - "no variability", "no period": `period` is NaN.
    """

    curve: LightCurve = field(repr=False)
    status: str
    period: float = math.nan
    period_err: float = math.nan
    score: float = math.nan
    probability: float = math.nan
    aliases: tuple[Candidate, ...] = ()
    message: str = ""
    searched: tuple[float, float] = field(default=(MIN_PERIOD, MAX_PERIOD), repr=False)
    _step: float = field(default=1.0, repr=False)
    _power: np.ndarray = field(default_factory=lambda: np.empty(0), repr=False)

    def __str__(self) -> str:
        # An ambiguous period's error is that of one peak among several, and would mislead.
        error = f" +- {self.period_err:.1g}" * (self.status == "ok")
        period = f"; {self.period:.8g}{error} d" * math.isfinite(self.period)
        return "\n  ".join(filter(None, [f"Period of {self.curve.id}: {self.status}{period}", self.message]))

    @property
    def periodogram(self) -> tuple[np.ndarray, np.ndarray]:
        """Rising periods in the searched range, and the classical power of all bands at each.

        A pure sinusoid has power 1. The highest peak need not be `period`, which heeds the shape too.
        """
        index = np.arange(len(self._power) - 1, 0, -1)
        periods = 1 / (index * self._step)
        inside = (periods >= self.searched[0]) & (periods <= self.searched[1])
        return periods[inside], self._power[index[inside]]

    def to_row(self) -> dict[str, Any]:
        """The result as a flat dict: a row of `lyrae period`."""
        row: dict[str, Any] = {"id": self.curve.id, "status": self.status}
        row |= {name: getattr(self, name) for name in Candidate._fields}
        for number in (1, 2, 3):
            alias = self.aliases[number - 1] if number <= len(self.aliases) else None
            row[f"alias{number}"] = alias.period if alias else math.nan
            row[f"alias{number}_score"] = alias.score if alias else math.nan
        return row | {"points": len(self.curve), "dropped": sum(self.curve.dropped.values())}

    def to_rows(self) -> list[dict[str, Any]]:
        return [self.to_row()]

    def messages(self) -> list[str]:
        return [self.message]

    def plot(self) -> Figure:
        """Draw the periodogram and the folded points."""
        from lyrae.plots.observed import plot_period

        return plot_period(self)


@one_blas_thread()
def find_period(
    data: Any, min_period: Any = MIN_PERIOD, max_period: Any = MAX_PERIOD, **reading: Any
) -> PeriodResult:
    """Find the period of one star from all its bands together.

    Parameters
    ----------
    data : LightCurve, or anything that `read` takes
    min_period, max_period : float (days) or Quantity
    **reading : options of `read`, such as `band`.

    Raises
    ------
    InputError
        If there are too few points, or they span less than one cycle.
    """
    from lyrae.observed.periods import candidates, sample, screen

    shortest, longest = searched = period_range(min_period, max_period)
    curve = as_light_curve(data, **reading)
    _check_coverage(curve, shortest)
    one_of_each = np.empty(len(curve.channels))
    one_of_each[curve.channel] = curve.mag
    if np.array_equal(one_of_each[curve.channel], curve.mag):
        return PeriodResult(
            curve, "no variability", message="the magnitudes do not change", searched=searched
        )

    # The screen always covers the RR Lyrae range and all longer periods, so that a narrow search cannot
    # pass off an alias as the period.
    screened = min(shortest, MIN_PERIOD)
    averaged = sample.average_crowds(curve, screened)
    points, thinned = sample.make_sample(averaged), sample.thin(averaged)
    step, power = screen.periodogram(points, 1 / screened)
    few = points if thinned is averaged else sample.make_sample(thinned)
    ranking = candidates.rank(few, power, step, 1 / longest, 1 / shortest)
    if few is not points:
        candidates.polish(points, ranking)
    return _judge(
        PeriodResult(curve, "ok", searched=searched, _step=step, _power=power), ranking, points.span
    )


def period_range(min_period: Any, max_period: Any) -> tuple[float, float]:
    """The ends of a search in days, checked."""
    shortest, longest = in_days(min_period, "min_period"), in_days(max_period, "max_period")
    if shortest >= longest:
        raise InputError(f"min_period ({shortest:g} d) must be less than max_period ({longest:g} d)")
    return shortest, longest


def _check_coverage(curve: LightCurve, shortest: float) -> None:
    needed = MIN_POINTS + len(curve.channels) - 1
    if len(curve) < needed:
        raise InputError(f"too few points: {len(curve)}, and a period search needs {needed}")
    span = curve.time[-1] - curve.time[0]
    if span < shortest:
        raise _under_one_cycle(span, shortest)
    if span / min(shortest, MIN_PERIOD) > MAX_CYCLES:
        raise InputError(
            f"too many cycles: the times span {span:.6g} d, and the limit is {MAX_CYCLES:,} cycles of the "
            "shortest period. Check that the times are in days, or raise min_period"
        )


def _under_one_cycle(span: float, period: float) -> InputError:
    return InputError(
        f"span under one cycle: the points cover {span:.3g} d, and a cycle takes {period:.3g} d or more"
    )


def _candidates(ranking: Ranking, span: float) -> list[Candidate]:
    """Distinct candidates, best first, whose probabilities leave room for there being no period."""
    found: list[tuple[float, float, float]] = []
    for frequency, error, score in zip(ranking.frequency, ranking.error, ranking.log_odds, strict=True):
        if all(abs(frequency - other) * span > 0.2 for other, _, _ in found):
            found.append((frequency, error, score))
    if ranking.doubled > -math.inf:
        half, error, score = found[0][0] / 2, found[0][1] / 2, found[0][2] + ranking.doubled
        found = [entry for entry in found if abs(entry[0] - half) * span > 0.2] + [(half, error, score)]
    found.sort(key=lambda entry: -entry[2])
    top = max(found[0][2], 0.0)
    total = math.exp(-top) + sum(math.exp(score - top) for _, _, score in found) + ranking.lucky
    return [
        Candidate(1 / frequency, error / frequency**2, score, math.exp(score - top) / total)
        for frequency, error, score in found
    ]


def _judge(blank: PeriodResult, ranking: Ranking, span: float) -> PeriodResult:
    shortest, longest = blank.searched
    found = _candidates(ranking, span)
    best = found[0]
    if ranking.steady and best.score < -math.log(1 - CONFIDENT):
        return replace(blank, status="no variability", message="the points scatter no more than their errors")
    if best.score < 0:
        message = "the points vary, but no period folds them convincingly"
        return replace(blank, status="no period", aliases=tuple(found), message=message)

    inside = [candidate for candidate in found if shortest <= candidate.period <= longest]
    edge = min(max(best.period, shortest), longest)
    on_edge = best.period != edge and abs(1 / best.period - 1 / edge) * span < 1
    chosen = inside[0] if inside and not on_edge else Candidate(edge, math.nan, math.nan, math.nan)
    aliases = tuple(candidate for candidate in found if candidate is not chosen)
    if span < chosen.period:
        raise _under_one_cycle(span, chosen.period)

    status, message = "ok", ""
    if span < 2 * chosen.period:
        status, message = "short span", f"the points cover only {span / chosen.period:.1f} cycles"
    elif ranking.doubled > math.log(1 - CONFIDENT):
        single = 1 / ranking.frequency[0]
        status = "ambiguous"
        message = f"alternate cycles of {single:.6f} d differ, as in a contact binary of {2 * single:.6f} d"
    elif chosen is not best:
        status = "edge" if on_edge else "outside range"
        message = f"{best.period:.6f} d fits better, outside the searched {shortest:g} to {longest:g} d"
    elif ranking.explained < LEAST_EXPLAINED:
        status, message = "poor fit", f"the period explains only {ranking.explained:.0%} of the variation"
    elif best.probability < CONFIDENT:
        status, message = (
            "ambiguous",
            f"{best.period:.6f} d has a probability under {int(100 * best.probability) + 1}%",
        )
        if ranking.lucky > 1 - CONFIDENT:
            message += "; there are too few nights to count the cycles between them"
        elif aliases:
            message += f"; {aliases[0].period:.6f} d has {aliases[0].probability:.0%}"
    return replace(blank, status=status, aliases=aliases, message=message, **chosen._asdict())
