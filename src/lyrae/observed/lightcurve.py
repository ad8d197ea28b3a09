"""One star's observations, as every analysis takes them."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from lyrae.errors import InputError
from lyrae.tables.columns import convert

if TYPE_CHECKING:
    from astropy.table import Table
    from matplotlib.figure import Figure

UNKNOWN_BAND = "unknown"


class Channel(NamedTuple):
    """One band of one survey: the points that share a zero point."""

    band: str
    survey: str = ""
    calibrated: bool = True
    """False where only the shape means anything, as for Kepler's flux or differential magnitudes."""


@dataclass(frozen=True, eq=False, repr=False)
class LightCurve:
    """The usable points of one star, in time order. `lyrae.read` makes one.

    Attributes
    ----------
    time, mag, magerr : float64 arrays
        Days, and magnitudes. `magerr` is NaN where the source gives no error.
    channel, channels
        Point i belongs to `channels[channel[i]]`.
    dated : bool
        Whether `time` is a full Julian date (HJD in UTC). If not, it is as the source gave it.
    known : dict
        What the source says of the star: `period` (d), `feh`, `ebv`, `parallax` (mas), `teff` (K),
        each perhaps with `_err`, and `ra`, `dec` (degrees). Only those that it gives are present.
    dropped : dict
        The number of points left out, by reason.
    notes : tuple of str
        What was assumed in reading, and what the user should know of the data.
    problem : str
        Why the star could not be read, in a run over many. It then has no points.
    """

    id: str
    time: np.ndarray = field(default_factory=lambda: np.empty(0))
    mag: np.ndarray = field(default_factory=lambda: np.empty(0))
    magerr: np.ndarray = field(default_factory=lambda: np.empty(0))
    channel: np.ndarray = field(default_factory=lambda: np.empty(0, np.intp))
    channels: tuple[Channel, ...] = ()
    dated: bool = False
    known: dict[str, float] = field(default_factory=dict)
    dropped: dict[str, int] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    problem: str = ""

    def __len__(self) -> int:
        return len(self.time)

    def __repr__(self) -> str:
        parts = [f"{np.count_nonzero(self.in_band(band))} in {band}" for band in self.bands]
        dropped = f"; dropped {describe_counts(self.dropped)}" if self.dropped else ""
        return f"<LightCurve {self.id}: {self.problem or ', '.join(parts) + dropped}>"

    @property
    def bands(self) -> tuple[str, ...]:
        """The distinct bands."""
        return tuple(dict.fromkeys(channel.band for channel in self.channels))

    @property
    def band(self) -> np.ndarray:
        """The band of each point."""
        return np.array([channel.band for channel in self.channels], str)[self.channel]

    @property
    def survey(self) -> np.ndarray:
        """The survey of each point, or "" where the source does not say."""
        return np.array([channel.survey for channel in self.channels], str)[self.channel]

    @property
    def calibrated(self) -> np.ndarray:
        """Whether each point's magnitude is on its band's standard zero point."""
        return np.array([channel.calibrated for channel in self.channels], bool)[self.channel]

    @property
    def fullest_channel(self) -> int:
        """The index of the channel with the most points."""
        return int(np.bincount(self.channel).argmax())

    def in_band(self, band: str) -> np.ndarray:
        """Which points are in this band."""
        return np.array([channel.band == band for channel in self.channels], bool)[self.channel]

    def select(self, which: str | np.ndarray) -> LightCurve:
        """The points of one band, or those of a boolean mask."""
        if isinstance(which, str):
            if which not in self.bands:
                raise InputError(f"{self.id} has no band {which!r}: it has {', '.join(self.bands)}")
            which = self.in_band(which)
        used, channel = np.unique(self.channel[which], return_inverse=True)
        points = {name: getattr(self, name)[which] for name in ("time", "mag", "magerr")}
        return replace(self, channel=channel, channels=tuple(self.channels[i] for i in used), **points)

    def filled_errors(self) -> np.ndarray:
        """Errors with no NaN, for a fit that adds a scatter of its own to each channel.

        A point with no error is taken to be among its channel's worst. A channel with none at all
        gets a negligible error, so that the fitted scatter weights its points equally.
        """
        missing = np.isnan(self.magerr)
        if not missing.any():
            return self.magerr
        errors = self.magerr.copy()
        for index in np.unique(self.channel[missing]):
            given = errors[(self.channel == index) & ~missing]
            errors[(self.channel == index) & missing] = np.percentile(given, 90) if len(given) else 1e-5
        return errors

    def remarks(self) -> list[str]:
        """What was dropped and what was assumed, for a result's notes."""
        return [f"dropped {describe_counts(self.dropped)}"] * bool(self.dropped) + list(self.notes)

    def failed_status(self, error: InputError) -> str:
        """A short status for an error in analysing this star. Messages about the data start with theirs."""
        return "unreadable" if self.problem else str(error).partition(":")[0]

    def to_table(self) -> Table:
        """The points, with the columns `time`, `mag`, `magerr`, `band`, `survey` and `calibrated`."""
        from astropy.table import Table

        names = ("time", "mag", "magerr", "band", "survey", "calibrated")
        return Table({name: getattr(self, name) for name in names})

    def plot(self, period: Any = None) -> Figure:
        """Draw the points against time, or folded on a period."""
        from lyrae.plots.observed import plot_points

        return plot_points(self, None if period is None else in_days(period, "period"))


def describe_counts(counts: dict[str, int]) -> str:
    """Counts by reason, as text."""
    return ", ".join(f"{count} ({reason})" for reason, count in counts.items())


def in_days(value: Any, name: str) -> float:
    """A positive length of time, given in days or as a Quantity."""
    try:
        number = float(getattr(value, "value", value))
    except (TypeError, ValueError):
        raise InputError(f"{name} must be one number of days, got {value!r}") from None
    days = float(convert(number, getattr(value, "unit", None), "d", name))
    if not 1e-6 < days < 1e6:
        raise InputError(f"{name} must be a positive number of days, from 1e-6 to 1e6, got {value}")
    return days
