"""How well models fit the V and I curves of the field RRab of Monson et al. (2017).

Each star keeps its period and [Fe/H]. Its mass may be that of a horizontal-branch star, and its zero points
and phase are free. The residual is the rms over both bands of the data's means in 64 phase bins.
Stars alternate, in alphabetical order, between a half that chooses the physics and a half that reports it.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from common import DATA

from lyrae.horizontal_branch import zero_age_mass
from lyrae.star import composition

BINS, SHIFTS = 64, 256
BANDS = ("V", "I")
# About the zero-age mass: stars that evolve through the strip from the blue are lighter.
MASS_OFFSETS = (-0.08, -0.04, 0.0, 0.03)
# E(V-I) / E(B-V), from equations 10 and 11 of Kumar et al. (2023).
REDDENING = 3.32 - 1.94


@dataclass
class FieldStar:
    name: str
    period: float
    feh: float
    ebv: float
    binned: np.ndarray  # (bands, BINS), NaN where empty

    @property
    def masses(self):
        return zero_age_mass(composition(feh=self.feh)[0]) + np.array(MASS_OFFSETS)


def load_halves():
    folder = DATA / "observations" / "field_monson2017"
    points = pd.read_csv(folder / "field.csv", header=0, names=["star", "time", "mag", "error", "band"])
    reddening = pd.read_csv(folder / "field_parallax.csv", index_col="Star")["E(B - V)"]
    stars = []
    for _, (name, period, kind, feh) in (
        pd.read_csv(folder / "field_pulsation.csv").sort_values("Star").iterrows()
    ):
        if kind == "RRab":
            own = points[points.star == name]
            means = own.groupby(["band", (own.time / period % 1 * BINS).astype(int)]).mag.mean()
            binned = np.array([means[band].reindex(range(BINS)) for band in BANDS])
            stars.append(FieldStar(name, period, feh, reddening[name], binned))
    return {"choosing": stars[::2], "reporting": stars[1::2]}


def residuals(star, curves):
    """The least rms over phase shifts for `curves`, (bands, models, SHIFTS), and the miss in V - I."""
    width = SHIFTS // BINS
    curves = sum(np.roll(curves, -step, axis=-1) for step in range(width)).astype(float) / width
    filled, data = np.zeros((2, len(BANDS), 1, SHIFTS))
    filled[:, 0, ::width], data[:, 0, ::width] = np.isfinite(star.binned), np.nan_to_num(star.binned)

    def sliding(fixed, moving):
        return np.fft.irfft(np.fft.rfft(fixed).conj() * np.fft.rfft(moving))

    counts = filled.sum(axis=-1, keepdims=True)
    offsets = (data.sum(axis=-1, keepdims=True) - sliding(filled, curves)) / counts
    squares = (data**2).sum(axis=-1, keepdims=True) - 2 * sliding(data, curves) + sliding(filled, curves**2)
    rms = np.sqrt((squares - counts * offsets**2).sum(axis=0) / counts.sum())
    best = np.arange(curves.shape[1]), np.nan_to_num(rms).argmin(axis=1)
    return np.nan_to_num(rms[best], nan=np.inf), (offsets[0] - offsets[1])[best] - REDDENING * star.ebv
