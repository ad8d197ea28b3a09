"""Putting every survey's times on one clock: the heliocentric Julian date in UTC.

Barycentric times are taken as heliocentric ones. They differ by 5 s at most, 0.0001 of a cycle.
"""

import re
from typing import NamedTuple

import numpy as np

from lyrae.tables.columns import plain_name

MJD_ZERO = 2400000.5
REDUCED_ZERO = 2450000.0
EARLIEST, LATEST = 2400000.0, 2500000.0  # the years 1858 and 2132
_LIGHT_DAYS_PER_AU = 499.004784 / 86400
_TT_MINUS_TAI = 32.184
_TCB_RATE, _TCB_START = 1.550519768e-8, 2443144.5003725  # IAU 2006 Resolution B3


class Clock(NamedTuple):
    """What a column of times means."""

    zero: float | None = None  # the Julian date of time 0; None leaves it to the size of the numbers
    scale: str = "utc"
    on_earth: bool = False  # whether the light's travel time across Earth's orbit is still in them
    julian: bool = True  # False if nothing says that these are Julian dates, whole or shortened


HJD = Clock()
JD = Clock(on_earth=True)
BJD = Clock(scale="tdb")
HMJD = Clock(MJD_ZERO)
MJD = Clock(MJD_ZERO, on_earth=True)
UNSTATED = Clock(julian=False)

# In order of preference.
NAMED_CLOCKS = {
    "bjd_tdb": BJD, "bjd": BJD, "hjd": HJD, "hjd_utc": HJD, "hmjd": HMJD, "mhjd": HMJD,
    "bmjd": Clock(MJD_ZERO, "tdb"), "btjd": Clock(2457000.0, "tdb"), "bkjd": Clock(2454833.0, "tdb"),
    "jd": JD, "jd_utc": JD, "julian date": JD, "mjd": MJD, "obsmjd": MJD, "mjd_obs": MJD,
    "time": UNSTATED, "t": UNSTATED, "date": UNSTATED, "date_obs": UNSTATED,
}  # fmt: skip
_BY_PLAIN_NAME = {plain_name(name): clock for name, clock in NAMED_CLOCKS.items()}


def clock_in_name(name: str) -> Clock | None:
    """The clock of a name that spells it out, such as HJD-2450000 or Time (MJD), or None."""
    plain = plain_name(name)
    stated = re.fullmatch(r"(?:time(?=[(\[]))?[(\[]?([a-z]+)[(\[]?(24\d{5}(?:\.\d*)?)?[)\]]?", plain)
    if stated is None or stated[1] == plain or stated[1] not in _BY_PLAIN_NAME:
        return None
    clock = _BY_PLAIN_NAME[stated[1]]
    return clock._replace(zero=float(stated[2]), julian=True) if stated[2] else clock


def clock_of(name: str) -> Clock:
    """The clock that a column's name implies."""
    return clock_in_name(name) or _BY_PLAIN_NAME.get(plain_name(name), UNSTATED)


def zero_point(clock: Clock, typical: float) -> float | None:
    """The Julian date of time 0, given a typical time, or None if it cannot be known."""
    if EARLIEST < typical < LATEST:
        return 0.0
    if clock.zero is not None:
        return clock.zero if EARLIEST < clock.zero + typical < LATEST else None
    # Shortened barycentric dates are counted from too many different days to guess.
    if clock.julian and clock.scale == "utc" and 0 < typical < 100_000:
        return REDUCED_ZERO if typical < 15_000 else EARLIEST
    return None


def to_utc(date: np.ndarray, scale: str) -> np.ndarray:
    """Julian dates in UTC, from TAI, TT, TDB or TCB. This needs no download, unlike astropy's Time."""
    if scale not in ("tai", "tt", "tdb", "tcb"):
        return date
    import erfa

    leaps = erfa.leap_seconds.get()
    starts = MJD_ZERO + erfa.cal2jd(leaps["year"], leaps["month"], 1)[1]
    seconds = leaps["tai_utc"][np.maximum(np.searchsorted(starts, date) - 1, 0)]
    if scale == "tcb":
        date = date - _TCB_RATE * (date - _TCB_START)
    return date - (seconds + (0 if scale == "tai" else _TT_MINUS_TAI)) / 86400


def to_sun(date: np.ndarray, ra: float, dec: float) -> np.ndarray:
    """When light that reached Earth at these Julian dates reached the Sun. The position is in degrees."""
    import erfa

    earth = erfa.plan94(date, 0.0, 3)["p"]
    return date + _LIGHT_DAYS_PER_AU * earth @ erfa.s2c(np.radians(ra), np.radians(dec))
