"""What `fit` returns, and its file. docs/formats.md describes the format."""

from __future__ import annotations

import math
import os
from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from lyrae.archive import ArchiveFormat
from lyrae.errors import InputError
from lyrae.inference.harmonics import ORDER, TERMS, VELOCITY, VELOCITY_UNIT
from lyrae.inference.posterior import Posterior
from lyrae.inference.summary import INFORMATION, REPORTED
from lyrae.observed import Channel, LightCurve
from lyrae.observed.series.parameters import waves
from lyrae.request import as_numbers

if TYPE_CHECKING:
    from astropy.table import Table
    from matplotlib.figure import Figure

FORMAT = ArchiveFormat("lyrae fit", version=1)
UNITS = {"period": "d", "mass": "solMass", "teff": "K", "ebv": "mag", "distance_modulus": "mag"}
_POINTS = ("time", "mag", "magerr", "channel")
_ARRAYS = ("used", "epochs", "model_series", "corrected_series")


def blank_row(name: str, bands: Iterable[str]) -> dict[str, Any]:
    """Every column of a fit's row, empty."""

    def blanks(*names: str) -> dict[str, float]:
        return {f"{name}{ending}": math.nan for name in names for ending in ("", "_err")}

    return {
        "id": name,
        "status": "",
        **blanks("period"),
        "mode": "",
        "mode_probability": math.nan,
        **blanks(*REPORTED),
        "distance_modulus_sys": math.nan,
        "set_by_prior": "",
        **{f"rms_{band}": math.nan for band in bands},
        "chi2": math.nan,
        **dict.fromkeys(("terms", "points", "outliers", "effective_samples"), 0),
        **blanks("zero_point", "given_ebv", "given_feh"),
        **dict.fromkeys(("extinction_err", "colour_err", *INFORMATION), math.nan),
        "emulator": "",
        "notes": "",
    }


@dataclass(frozen=True, eq=False, repr=False)
class FitResult:
    """A fitted star. Each column of `to_table()` is also an attribute: `result.mass`, `result.mass_err`.

    Values are posterior medians, and errors are half of the central 68% interval. `status` is "ok" or the
    first of the doubts that `notes` explains; docs/fitting.md lists them.

    Attributes
    ----------
    samples : equally weighted posterior samples by name, in the likelier mode.
    priors : the priors that were used, as text.
    curve, used : the points, and which of them are not outliers.
    posterior : the log-probability, for other samplers. It is not saved.
    """

    row: dict[str, Any]
    samples: dict[str, np.ndarray]
    priors: dict[str, str]
    curve: LightCurve
    used: np.ndarray
    epochs: np.ndarray
    model_series: np.ndarray
    corrected_series: np.ndarray
    posterior: Posterior | None = None

    def __getattr__(self, name: str) -> Any:
        if name == "row" or name not in self.row:
            raise AttributeError(f"a fit has no attribute {name!r}")
        return self.row[name]

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self.row]

    def __repr__(self) -> str:
        lines = [f"Fit of {self.id}: {self.status}; mode {self.mode}; period {self.period:.7f} d"]
        for name in REPORTED:
            if math.isfinite(self.row[name]):
                digits = 0 if name == "teff" else 3
                value, error = (f"{self.row[key]:.{digits}f}" for key in (name, f"{name}_err"))
                remark = "  (set by the prior)" * (name in self.set_by_prior.split())
                lines.append(f"{name:<18}{value:>7} +- {error}{remark}")
        return "\n  ".join([*lines, *filter(None, self.notes.split("; "))])

    def __call__(
        self, time: Any, band: str | None = None, *, survey: str | None = None, physical: bool = False
    ) -> np.ndarray:
        """Apparent magnitudes, or km/s for the band "velocity", at times on the light curve's clock.

        They are the best model plus the fitted model error, or with `physical` the model alone. The zero
        point and phase are those of `survey`, by default the band's fullest.
        """
        channels = self.curve.channels
        band = self.curve.bands[0] if band is None and len(self.curve.bands) == 1 else band
        matches = [i for i, c in enumerate(channels) if c.band == band and survey in (None, c.survey)]
        if not matches:
            known = ", ".join(f"{channel.band} {channel.survey}".strip() for channel in channels)
            raise InputError(f"name a band, and if need be a survey, that was fitted: {known}")
        index = max(matches, key=np.bincount(self.curve.channel).__getitem__)
        phase = (as_numbers("times", time) - self.epochs[index]) / self.period
        series = (self.model_series if physical else self.corrected_series)[index]
        return (series @ waves(phase.ravel(), ORDER)).reshape(phase.shape) * unit_of(band)

    def to_row(self) -> dict[str, Any]:
        """The result as a flat dict: a row of `lyrae fit`."""
        return dict(self.row)

    def to_table(self) -> Table:
        """The result as a table of one row."""
        from astropy.table import Table

        return with_units(Table([self.row]))

    def plot(self) -> Figure:
        """Draw the folded points, the model and the residuals."""
        from lyrae.plots.fits import plot_fit

        return plot_fit(self)

    def corner(self) -> Figure:
        """Draw the posterior of each pair of parameters."""
        from lyrae.plots.fits import plot_corner

        return plot_corner(self)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the fit, with its samples and points, for `load_fit`."""
        description: dict[str, Any] = {"row": self.row, "priors": self.priors}
        description |= {"channels": self.curve.channels, "dated": bool(self.curve.dated)}
        arrays = {name: getattr(self.curve, name) for name in _POINTS}
        arrays |= {name: getattr(self, name) for name in _ARRAYS}
        arrays |= {f"samples.{name}": values for name, values in self.samples.items()}
        FORMAT.save(path, description, arrays)


def unit_of(band: str | None) -> float:
    """What turns a channel's stored values into magnitudes or km/s."""
    return VELOCITY_UNIT if band == VELOCITY else 1.0


def with_units(table: Table) -> Table:
    for name in table.colnames:
        table[name].unit = UNITS.get(name.removesuffix("_err").removesuffix("_sys"))
    return table


def load_fit(path: str | os.PathLike[str]) -> FitResult:
    """Read a fit that `FitResult.save` or `lyrae fit --save` wrote."""
    with FORMAT.open(path) as (saved, arrays):
        channels = tuple(Channel(*channel) for channel in saved["channels"])
        points: dict[str, Any] = {name: arrays[name] for name in _POINTS}
        curve = LightCurve(saved["row"]["id"], channels=channels, dated=saved["dated"], **points)
        samples = {key.removeprefix("samples."): arrays[key] for key in arrays if key.startswith("samples.")}
        fitted: dict[str, Any] = {name: arrays[name] for name in _ARRAYS}
        result = FitResult(saved["row"], samples, saved["priors"], curve, **fitted)
        if result.corrected_series.shape != (len(channels), TERMS) or len(result.used) != len(curve):
            raise ValueError
        return result
