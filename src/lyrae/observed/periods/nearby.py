"""Periods as people give them: rounded, or measured in another decade."""

import numpy as np

from lyrae.errors import InputError
from lyrae.observed.lightcurve import LightCurve
from lyrae.observed.periods.search import PeriodResult, find_period

# A period that puts the first and last points this far out of phase, in cycles, is as good as any.
_HARMLESS_SLIP = 0.01


def nearby_period(curve: LightCurve, period: float, leeway: float = 0.0) -> PeriodResult | None:
    """A clearly different period that the data prefer, within the rounding of `period` or `leeway` days."""
    decimals = len(f"{period:.10f}".rstrip("0").partition(".")[2])
    reach = min(max(10.0 ** -max(decimals, 2), leeway), 0.1 * period)
    if np.ptp(curve.time) * reach / period**2 < _HARMLESS_SLIP:
        return None
    try:
        search = find_period(curve, period - reach, period + reach)
    except InputError:
        return None
    differs = 3 * search.period_err < abs(search.period - period) < reach
    return search if differs and search.score > 0 else None
