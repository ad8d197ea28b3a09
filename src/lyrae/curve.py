"""A model light curve, or an array of them."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from lyrae.errors import InputError
from lyrae.star import MODE_NAMES, Star, feh_of

if TYPE_CHECKING:
    from astropy.table import Table
    from matplotlib.figure import Figure

# A limb-darkened disc shows the pulsation speed divided by this.
PROJECTION_FACTOR = 1.35
# The series of a model's cycle that `physical=True` adds.
PHYSICAL = ("velocity", "radius", "teff")
FEWEST_PHASES_FOR_MEANS = 50
_UNITS = {"radial_velocity": "km/s", "radius": "solRad", "temperature": "K", "time": "d", "period": "d"}


@dataclass(repr=False)
class Curve:
    """What `predict` and `simulate` return. For an array of stars, every field has their shape in front.

    Attributes
    ----------
    period : days. If one was given it is that one, and `model_period` is the model's own.
    phase : cycles since maximum light in V.
    mag : absolute magnitudes for each band, with the phases on the last axis.
    status : "ok", or why the star has no curve. Its numbers are then NaN.
    mode : "F" or "1O".
    source : the emulator or solver that made the result.
    error : the emulator's rms error over the cycle for each band. Two stars in three are within it.
    mag_low, mag_high : the 16th and 84th percentiles of `mag`, if the inputs had errors.
    radial_velocity, radius, temperature : km/s (receding is positive), solar radii and K, if asked for.
    diagnostics : the solver's linear periods, growth rates, Floquet multiplier and cycle count.
    """

    period: Any
    phase: np.ndarray
    mag: dict[str, np.ndarray]
    status: Any
    mode: Any
    model_period: Any
    parameters: np.ndarray
    source: str
    covers_cycle: bool
    error: dict[str, Any] = field(default_factory=dict)
    alpha_fe: Any = None
    time: np.ndarray | None = None
    mag_low: dict[str, np.ndarray] | None = None
    mag_high: dict[str, np.ndarray] | None = None
    radial_velocity: np.ndarray | None = None
    radius: np.ndarray | None = None
    temperature: np.ndarray | None = None
    diagnostics: dict[str, Any] = field(default_factory=dict)

    def __repr__(self) -> str:
        if np.ndim(self.status):
            counts = f"{np.sum(self.status == 'ok'):,} of {np.size(self.status):,} stars have a light curve"
            return f"{counts} in {', '.join(self.mag)}, at {self.phase.shape[-1]:,} phases ({self.source})"
        summary = self.summary()
        lines = [
            f"limit cycle in the {MODE_NAMES[self.mode]}, period {self.model_period:.5f} d ({self.source})"
        ]
        for values in filter(None, (self.star, self.diagnostics)):
            lines.append(", ".join(f"{name} {value:.5g}" for name, value in values.items()))
        for band in self.mag:
            if figures := [name for name in ("mean", "amplitude", "error") if f"{name}_{band}" in summary]:
                lines.append(
                    f"{band}: " + ", ".join(f"{name} {summary[f'{name}_{band}']:.3f}" for name in figures)
                )
        return "\n  ".join(lines)

    def set_physical(self, velocity: np.ndarray, radius: np.ndarray, teff: np.ndarray) -> None:
        self.radial_velocity, self.radius, self.temperature = -velocity / PROJECTION_FACTOR, radius, teff

    @property
    def star(self) -> dict[str, Any]:
        """The parameters, composition and convection that were used."""
        values = dict(zip(Star._fields, np.moveaxis(self.parameters, -1, 0), strict=True))
        with np.errstate(all="ignore"):
            derived = {
                "x": 1 - values["y"] - values["z"],
                "feh": feh_of(values["z"], values["y"], self.alpha_fe),
            }
        return {name: value if np.ndim(value) else float(value) for name, value in (values | derived).items()}

    def _whole_cycle(self, band: str) -> np.ndarray:
        if not self.covers_cycle or self.phase.shape[-1] < FEWEST_PHASES_FOR_MEANS:
            raise InputError(f"means and amplitudes need {FEWEST_PHASES_FOR_MEANS} or more even phases")
        if band not in self.mag:
            raise InputError(f"the curve has {', '.join(self.mag)}, and not {band!r}: ask for it in `bands`")
        return self.mag[band]

    def mean(self, band: str) -> Any:
        """The intensity-mean absolute magnitude."""
        return -2.5 * np.log10(np.mean(np.exp(-0.4 * float(np.log(10)) * self._whole_cycle(band)), axis=-1))

    def amplitude(self, band: str) -> Any:
        """The range from minimum to maximum light."""
        return np.ptp(self._whole_cycle(band), axis=-1)

    def columns(self) -> dict[str, np.ndarray]:
        """Everything that varies with phase."""
        columns = {"time": self.time, "phase": self.phase, **self.mag}
        if self.mag_low and self.mag_high:
            for band in self.mag:
                columns |= {f"{band}_low": self.mag_low[band], f"{band}_high": self.mag_high[band]}
        columns |= {name: getattr(self, name) for name in ("radial_velocity", "radius", "temperature")}
        return {name: values for name, values in columns.items() if values is not None}

    def summary(self) -> dict[str, Any]:
        """Everything that does not: one value for each star."""
        summary = self.star | {
            name: getattr(self, name) for name in ("mode", "period", "model_period", "status")
        }
        for band in self.mag:
            if self.covers_cycle and self.phase.shape[-1] >= FEWEST_PHASES_FOR_MEANS:
                summary |= {f"mean_{band}": self.mean(band), f"amplitude_{band}": self.amplitude(band)}
            if band in self.error:
                summary[f"error_{band}"] = self.error[band]
        return summary | self.diagnostics

    def tabulate(self, columns: dict[str, np.ndarray]) -> Table:
        """A table that shares these arrays, with their units and a record of what made them."""
        from astropy.table import Table

        from lyrae import __version__

        units = _UNITS | dict.fromkeys(self.mag, "mag")
        return Table(
            columns | {name: columns[name].astype(str) for name in ("status", "mode") if name in columns},
            meta={"source": self.source, "lyrae": __version__},
            units={name: units[name] for name in columns if name in units},
            copy=False,
        )

    def to_table(self) -> Table:
        """One star: a row for each phase, with the summary in `meta`. Many: a row for each star."""
        if self.parameters.ndim == 1:
            table = self.tabulate(self.columns()).copy()
            table.meta |= {name: np.asarray(value).item() for name, value in self.summary().items()}
            return table
        columns = {name: np.ravel(values) for name, values in self.summary().items()}
        for name, values in self.columns().items():
            whole = np.broadcast_to(values, (*self.parameters.shape[:-1], values.shape[-1]))
            columns[name] = whole.reshape(-1, values.shape[-1])
        return self.tabulate(columns).copy()

    def plot(self) -> Figure:
        """Draw the curves over two cycles."""
        from lyrae.plots.curves import plot_curve

        return plot_curve(self)
