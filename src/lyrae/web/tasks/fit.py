"""One star's files in, and its period, parameters and distance out."""

import warnings
from pathlib import Path
from typing import Any

import numpy as np
from astropy.coordinates import Distance
from astropy.table import Table

import lyrae
from lyrae.errors import InputError
from lyrae.inference import FitResult
from lyrae.observed import LightCurve
from lyrae.plots.canvas import band_colour, save
from lyrae.tables import write_table
from lyrae.web.views import plain, rounded
from lyrae.web.worker import Workspace

POINTS_DRAWN = 2000  # for each band and survey
PERIODOGRAM_BINS = 1500
MODEL_PHASES = 300


def run(
    space: Workspace,
    paths: list[Path],
    reading: dict[str, Any],
    known: dict[str, Any],
    search: dict[str, float],
    table_ending: str,
    figure_ending: str,
) -> dict[str, Any]:
    space.report("reading", 0.0)
    # The fit's own notes repeat these warnings.
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        curve = lyrae.read(paths, **reading)
    if len(curve) > space.limits.points:
        raise InputError(
            f"the star has {len(curve):,} points, and the limit is {space.limits.points:,}: use `lyrae fit`"
        )
    space.report("finding the period and fitting (the first fit after installing also compiles)", 0.2)
    fit = lyrae.fit(curve, **known, **search, model=space.emulator)
    space.report("drawing", 0.7)
    notes = [fit.notes, f"{len(paths)} files were joined as one star" if len(paths) > 1 else ""]
    row = fit.to_row() | {"notes": "; ".join(filter(None, notes))}
    table = fit.to_table()
    table["notes"] = [row["notes"]]
    write_table(table, space.folder / f"fit.{table_ending}")
    write_table(Table(fit.samples), space.folder / f"samples.{table_ending}")
    save(fit.plot(), space.folder / f"figure.{figure_ending}")
    return {
        "row": {name: plain(value) for name, value in row.items()},
        "distance_kpc": _distance(fit),
        "search": _search(fit.curve, search),
        "folded": _folded(fit),
    }


def _distance(fit: FitResult) -> dict[str, float] | None:
    """The distances at the modulus and one error either side of it."""
    if not np.isfinite(fit.distance_modulus):
        return None
    moduli = fit.distance_modulus + fit.distance_modulus_err * np.array([-1, 0, 1])
    return dict(zip(("low", "value", "high"), Distance(distmod=moduli).kpc.tolist(), strict=True))


def _search(curve: LightCurve, limits: dict[str, float]) -> dict[str, Any]:
    """The search's verdict and its periodogram. A fit at a given period stands even where there is none."""
    try:
        found = lyrae.find_period(curve, **limits)
    except InputError as error:
        return {"status": "no search", "message": str(error), "period": None, "periods": [], "power": []}
    periods, power = found.periodogram
    # The highest point of each bin keeps every peak that a screen can show.
    bins = np.array_split(np.arange(len(power)), PERIODOGRAM_BINS)
    kept = [members[power[members].argmax()] for members in bins if len(members)]
    verdict = {name: plain(getattr(found, name)) for name in ("status", "message", "period")}
    return verdict | {"periods": rounded(periods[kept], 8), "power": rounded(power[kept])}


def _folded(fit: FitResult) -> list[dict[str, Any]]:
    """For each band and survey, the points and the best model against phase from maximum light."""
    curve, grid = fit.curve, np.arange(MODEL_PHASES) / MODEL_PHASES

    def model(index: int, times: np.ndarray, physical: bool = True) -> np.ndarray:
        return fit(times, curve.channels[index].band, survey=curve.channels[index].survey, physical=physical)

    peak = grid[model(0, fit.epochs[0] + fit.period * grid).argmin()]
    views = []
    for index, channel in enumerate(curve.channels):
        maximum = fit.epochs[index] + fit.period * peak
        own = np.flatnonzero(curve.channel == index)
        drawn = own[:: 1 + (len(own) - 1) // POINTS_DRAWN]
        views.append(
            channel._asdict()
            | {
                "colour": band_colour(channel.band),
                "points": len(own),
                "phase": rounded((curve.time[drawn] - maximum) / fit.period % 1),
                "mag": rounded(curve.mag[drawn]),
                "residual": rounded(curve.mag[drawn] - model(index, curve.time[drawn])),
                "used": fit.used[drawn].tolist(),
                "model_phase": rounded(grid),
                "model_mag": rounded(model(index, maximum + fit.period * grid)),
                "corrected_mag": rounded(model(index, maximum + fit.period * grid, physical=False)),
            }
        )
    return views
