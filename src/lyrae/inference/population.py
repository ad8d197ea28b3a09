"""`lyrae.distance`: the distance of a galaxy or a cluster, from those of its stars."""

from __future__ import annotations

import math
import os
import warnings
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, fields
from typing import TYPE_CHECKING, Any

import numpy as np

from lyrae.errors import InputError
from lyrae.inference.cluster import FEWEST_FOR_SCATTER, Cluster
from lyrae.inference.priors import measurements, unmatched_errors
from lyrae.inference.result import FitResult
from lyrae.tables import find_column, numeric_column, read_table, text_column

if TYPE_CHECKING:
    from astropy.table import Table
    from matplotlib.figure import Figure

CLIP = 5.0
# The Blazhko effect distorts the shape but leaves the mean magnitudes, which matter most here.
USABLE = ("ok", "modulated")
_NORMAL_MAD = 1.4826


@dataclass(frozen=True, eq=False)
class Distance:
    """A population's distance modulus, in magnitudes.

    Attributes
    ----------
    stars, clipped, unusable : how many stars were averaged, were outliers, and had no trustworthy modulus.
    scatter, robust_scatter : the stars' standard deviation, and that from their median absolute deviation.
    stat_err : the error of the mean, which more stars would shrink.
    sys_err : the error that all the stars share, which they would not.
    ebv, feh : a cluster's shared values. Their errors include the systematic part.
    moduli, kept : each usable star's modulus, and whether it survived the clipping.
    """

    stars: int
    distance_modulus: float
    scatter: float
    stat_err: float
    sys_err: float
    robust_scatter: float
    clipped: int
    unusable: int
    moduli: np.ndarray = field(repr=False)
    kept: np.ndarray = field(repr=False)
    ebv: float = math.nan
    ebv_err: float = math.nan
    feh: float = math.nan
    feh_err: float = math.nan

    def __str__(self) -> str:
        errors = f"+- {self.stat_err:.3f} (statistical) +- {self.sys_err:.3f} (systematic)"
        lines = [f"Distance modulus {self.distance_modulus:.3f} {errors}, or {self.distance_kpc:.4g} kpc"]
        left_out = f"{self.clipped} clipped, {self.unusable} unusable"
        lines.append(f"{self.stars} stars, scatter {self.scatter:.3f}; {left_out}")
        if math.isfinite(self.ebv):
            lines.append(
                f"ebv {self.ebv:.3f} +- {self.ebv_err:.3f}, feh {self.feh:.2f} +- {self.feh_err:.2f}"
            )
        return "\n  ".join(lines)

    @property
    def distance_kpc(self) -> float:
        return 10 ** (self.distance_modulus / 5 - 2)

    def to_table(self) -> Table:
        """The result as a table of one row."""
        from astropy.table import Table

        row = {item.name: getattr(self, item.name) for item in fields(self) if item.repr}
        return Table([row | {"distance_kpc": self.distance_kpc}])

    def plot(self) -> Figure:
        """Draw the histogram of the stars' moduli."""
        from lyrae.plots.populations import plot_distance

        return plot_distance(self)


def distance(
    fits: Any,
    *,
    cluster: bool = False,
    ebv: Any = None,
    ebv_err: Any = None,
    feh: Any = None,
    feh_err: Any = None,
    clip: float = CLIP,
) -> Distance:
    """The weighted mean distance modulus of many stars, without those more than `clip` sigma from the rest.

    Parameters
    ----------
    fits : results of `fit`, or a table or file that `fit`, `fit_many` or `compare` made.
    cluster : whether the stars also share their reddening and [Fe/H], which are then solved for.
    ebv, feh : measurements for the whole cluster. They imply `cluster`, and replace those given to `fit`.
    """
    if not 1 < clip <= math.inf:
        raise InputError(f"clip must be more than 1 sigma, got {clip}")
    given = {"ebv": ebv, "ebv_err": ebv_err, "feh": feh, "feh_err": feh_err}
    measured = measurements(given, {})
    for name in unmatched_errors(given, measured):
        raise InputError(f"{name}_err needs {name} itself")
    table, total = _usable_rows(_as_table(fits))
    moduli, errors, common = (_column(table, f"distance_modulus{end}") for end in ("", "_err", "_sys"))
    errors = np.where(errors > 0, errors, np.median(errors[errors > 0]) if np.any(errors > 0) else np.nan)
    own = np.sqrt(np.maximum(errors**2 - np.nan_to_num(common) ** 2, 0.0))
    if cluster or measured:
        members = Cluster(table, measured)
        moduli, own = members.moduli(_clipped(moduli, own, clip))
        kept = _clipped(moduli, own, clip)
        moduli, solved = members.moduli(kept)[0], members.solve(kept)
    else:
        kept = _clipped(moduli, own, clip)
        solved = _average(moduli[kept], errors[kept], own[kept], common[kept])
        _warn_of_priors(table, solved["sys_err"])
    scatter, robust = (
        (np.std(moduli[kept], ddof=1), _robust(moduli[kept])) if kept.sum() > 1 else (np.nan,) * 2
    )
    if robust > max(3 * np.median(own), 0.3):
        warnings.warn("the stars scatter far more than their errors: are they at one distance?", stacklevel=2)
    counts = {"stars": int(kept.sum()), "clipped": int((~kept).sum()), "unusable": total - len(table)}
    return Distance(
        **counts, **solved, scatter=float(scatter), robust_scatter=float(robust), moduli=moduli, kept=kept
    )


def _as_table(fits: Any) -> Table:
    if isinstance(fits, FitResult):
        fits = [fits]
    if isinstance(fits, str | os.PathLike | Mapping) or hasattr(fits, "columns") or hasattr(fits, "dtype"):
        return read_table(fits)
    rows = [each.row for each in fits if isinstance(each, FitResult)] if isinstance(fits, Iterable) else []
    if not rows:
        raise InputError("give results of lyrae.fit, or a table of them")
    names = [name for name in rows[0] if not name.startswith("rms_")]
    # Fits from Python often have no ids of their own, and each is a star.
    return read_table({name: np.array([row[name] for row in rows]) for name in names if name != "id"})


def _column(table: Table, name: str) -> np.ndarray:
    return numeric_column(table, name) if find_column(table, name) else np.full(len(table), np.nan)


def _usable_rows(table: Table) -> tuple[Table, int]:
    """A row for each star with a modulus that can be trusted, and the number of stars in all."""
    import pandas as pd

    moduli = numeric_column(table, "distance_modulus")
    usable = np.abs(moduli) < 50
    if find_column(table, "status"):
        usable &= np.isin(np.strings.lower(text_column(table, "status")), USABLE)
    rows, total = np.flatnonzero(usable), len(table)
    if find_column(table, "id"):
        # `compare` writes a star's modulus on each of its bands' rows, and tables get pasted together.
        stars = pd.DataFrame({"id": text_column(table, "id"), "modulus": moduli})
        kept = stars[usable].drop_duplicates()
        repeats = kept["id"][kept["id"].duplicated()]
        rows, total = kept.index.to_numpy(), stars["id"].nunique() + len(repeats)
        if repeats.any():
            name = repeats[repeats != ""].iloc[0]
            warnings.warn(
                f"ids such as {name!r} repeat with other moduli, and count as other stars", stacklevel=3
            )
    if not len(rows):
        raise InputError(
            f"none of the {total} stars has a distance modulus and the status {' or '.join(USABLE)}"
        )
    if len(rows) < total:
        left_out = f"{total - len(rows)} of {total} stars"
        warnings.warn(f"{left_out} are left out, for their status or for lack of a modulus", stacklevel=3)
    return table[rows], total


def _robust(values: np.ndarray) -> float:
    return _NORMAL_MAD * float(np.median(np.abs(values - np.median(values))))


def _clipped(moduli: np.ndarray, errors: np.ndarray, clip: float) -> np.ndarray:
    """Which stars to keep. Sigma is robust, and at least their error, since a few can agree by chance."""
    kept, least = np.ones(len(moduli), bool), np.nan_to_num(np.median(errors))
    while kept.sum() > 2:
        sigma = max(_robust(moduli[kept]), least) or np.std(moduli[kept])
        near = kept & ~(np.abs(moduli - np.median(moduli[kept])) > clip * sigma + 1e-12)
        if near.sum() == kept.sum():
            break
        kept = near
    return kept


def _average(moduli: np.ndarray, errors: np.ndarray, own: np.ndarray, common: np.ndarray) -> dict[str, Any]:
    weight = np.nan_to_num(errors**-2.0, nan=1.0)
    weight /= weight.sum()
    mean, count = weight @ moduli, len(moduli)
    seen = np.linalg.norm(weight * (moduli - mean)) * np.sqrt(count / (count - 1)) if count > 1 else np.nan
    statistical = seen if count >= FEWEST_FOR_SCATTER else np.fmax(seen, np.linalg.norm(weight * own))
    return {
        "distance_modulus": float(mean),
        "stat_err": float(statistical),
        "sys_err": float(weight @ common),
    }


def _warn_of_priors(table: Table, systematic: float) -> None:
    if math.isnan(systematic):
        warnings.warn(
            "the table has no distance_modulus_sys, so the systematic error is unknown", stacklevel=3
        )
    if find_column(table, "set_by_prior"):
        blind = np.strings.find(text_column(table, "set_by_prior"), "distance_modulus") >= 0
        if blind.mean() > 0.5:
            warnings.warn(
                "these bands cannot measure reddening, so its prior sets the distance: give ebv", stacklevel=3
            )
