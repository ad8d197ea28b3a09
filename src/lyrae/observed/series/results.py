"""What `fourier` returns."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from lyrae.errors import InputError
from lyrae.observed.lightcurve import LightCurve
from lyrae.observed.series.metallicity import FEH_SCALE
from lyrae.observed.series.parameters import MAX_ORDER, Convention, waves
from lyrae.observed.series.regression import Series

if TYPE_CHECKING:
    from astropy.table import Table
    from matplotlib.figure import Figure


def parameter_names(order: int | None) -> list[str]:
    """The measured columns of a table, each of which has an `_err` beside it."""
    ratios = [f"{name}{k}1" for k in range(2, max(order or 5, 5) + 1) for name in ("R", "phi")]
    return ["mean", "amplitude", *ratios, "A1", "magnitude_mean", "epoch", "rise_time", "feh"]


@dataclass(frozen=True, eq=False, repr=False)
class BandFit:
    """One band's series. Each of `parameters` is also an attribute: `fit.phi31`, `fit.phi31_err`.

    The parameters are `mean` (the intensity mean), `magnitude_mean`, `amplitude`, `epoch` (a time of
    maximum light), `rise_time` (cycles), `A1`, `R21`, `phi21`, `R31`, ... and `feh`, on the scale
    `feh_scale`. Those that were not measured are NaN. For many model stars, each is an array.

    `status` is "ok", or one of the following, which `message` explains:

    - "gappy": the data leave the curve uncertain somewhere. Heed the errors.
    - "double peak": the curve has a second maximum, as no RR Lyrae star does.
    - "poor fit": the series explains under half of the variation.
    - "too few points", "no coverage", "no variability": there is no series.
    - The period search's status, if the period had to be found and is in doubt.
    """

    band: str
    status: Any
    period: Any
    convention: Convention
    order: int = 0
    parameters: dict[str, Any] = field(default_factory=dict)
    message: str = ""
    points: LightCurve | None = None
    series: Series | None = None
    time_zero: float = 0.0
    offsets: dict[str, float] = field(default_factory=dict)
    """How much fainter each survey is than the one whose zero point `mean` has."""
    calibrated: bool = True

    feh_scale = FEH_SCALE

    def __getattr__(self, name: str) -> Any:
        if name.removesuffix("_err") not in _ALL_NAMES:
            raise AttributeError(f"a Fourier fit has no attribute {name!r}")
        return self.parameters.get(name, np.full(np.shape(self.period), np.nan)[()])

    def __repr__(self) -> str:
        shown = ("mean", "amplitude", "R21", "phi21", "R31", "phi31")
        values = ", ".join(f"{name} {getattr(self, name):.3f}" for name in shown if np.ndim(self.period) == 0)
        status = f"{len(self.period)} stars" if np.ndim(self.period) else self.status
        remark = f"; {self.message}" * bool(self.message)
        return f"<{self.band}: {status}; {self.convention} series of order {self.order}; {values}{remark}>"

    def __call__(self, time: Any) -> np.ndarray:
        """The fitted magnitudes at these times, on the light curve's clock."""
        if self.series is None:
            raise InputError(f"band {self.band} has no fitted series: {self.message or 'it is a model'}")
        phase = (np.asarray(getattr(time, "jd", time), np.float64) - self.time_zero) / self.period
        return (self.series.coefficients @ waves(phase.ravel(), self.order)).reshape(phase.shape)

    def to_row(self, order: int | None = None) -> dict[str, Any]:
        """The fit as a flat dict, with ratios and phases to the fifth harmonic or to `order`."""
        row = {"band": self.band, "status": self.status, "period": self.period}
        for name in parameter_names(order):
            row[name], row[f"{name}_err"] = getattr(self, name), getattr(self, f"{name}_err")
        used = np.zeros(0, bool) if self.series is None else self.series.used
        return row | {
            "feh_scale": self.feh_scale,
            "convention": self.convention,
            "order": self.order,
            "calibrated": self.calibrated,
            "rms": np.nan
            if self.series is None
            else float(np.sqrt(np.mean(self.series.residual[used] ** 2))),
            "points": len(self.points or ()),
            "outliers": int(np.count_nonzero(~used)),
        }


_ALL_NAMES = frozenset(parameter_names(MAX_ORDER))


@dataclass(frozen=True, eq=False, repr=False)
class FourierResult(Mapping[str, BandFit]):
    """The series of each band: `result["V"].phi31`. With one band, `result.phi31` will do."""

    id: Any
    period: Any
    convention: Convention
    bands: dict[str, BandFit]
    requested_order: int | None = None

    def __getitem__(self, band: str) -> BandFit:
        return self.bands[band]

    def __iter__(self) -> Iterator[str]:
        return iter(self.bands)

    def __len__(self) -> int:
        return len(self.bands)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or name == "bands":
            raise AttributeError(name)
        values = [getattr(fit, name) for fit in self.bands.values()]
        if len(values) > 1:
            raise AttributeError(
                f"{name} differs by band: use result[band].{name}, with {', '.join(self.bands)}"
            )
        return values[0]

    def __repr__(self) -> str:
        heading = (
            f"Fourier series of {self.id}, period {self.period:.8g} d"
            if np.ndim(self.period) == 0
            else "Fourier series"
        )
        return "\n  ".join([heading, *map(repr, self.bands.values())])

    def to_rows(self) -> list[dict[str, Any]]:
        """A flat dict for each band: the rows of `lyrae fourier`."""
        return [{"id": self.id} | fit.to_row(self.requested_order) for fit in self.bands.values()]

    def messages(self) -> list[str]:
        """What explains the status of each of `to_rows`."""
        return [fit.message for fit in self.bands.values()]

    def to_table(self) -> Table:
        """A row for each star and band."""
        from astropy.table import Table

        rows, stars = self.to_rows(), np.size(self.period)
        return Table(
            {
                key: np.column_stack([np.broadcast_to(row[key], stars) for row in rows]).ravel()
                for key in rows[0]
            }
        )

    def plot(self) -> Figure:
        """Draw the folded points, the series and the residuals."""
        from lyrae.plots.observed import plot_fourier

        return plot_fourier(self)
