"""Other codes' models as a grid: MESA-RSP history files, and tables of parameters with light curves."""

import os
import re
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from astropy.table import Table
from scipy.interpolate import PchipInterpolator

from lyrae.constants import DAY
from lyrae.errors import InputError
from lyrae.grid.storage import BOLOMETRIC, PHASES, claim_folder, part_path, write_part
from lyrae.photometry.bands import BANDS
from lyrae.request import NUMBERS, mode_code
from lyrae.star import CONVECTION, MODES, Outcome, Star, composition, out_of_range
from lyrae.star_table import read_stars, without_repeats
from lyrae.tables import find_column, numeric_column, read_table, text_column

Row = dict[str, Any]

FEWEST_POINTS = 20
# A settled run's last two cycles agree to this share of their ranges in luminosity and radius.
SETTLED = 0.02
LARGEST_HISTORY = 4_000_000_000
# Wide enough for Cepheids too.
PLAUSIBLE = {"mass": (0.1, 20), "logl": (0, 5), "teff": (3500, 10_000), "z": (1e-9, 0.1), "y": (0.1, 0.6)}


def _even(phase: np.ndarray, values: np.ndarray) -> np.ndarray:
    """One cycle's samples at the grid's even phases."""
    phase, rows = np.unique(phase % 1, return_index=True)
    if len(phase) < FEWEST_POINTS or np.diff(phase, append=phase[0] + 1).max() > 0.1:
        raise InputError(f"a cycle needs {FEWEST_POINTS} points or more, and no gap over a tenth of it")
    if not np.isfinite(values).all() or not np.isfinite(phase).all():
        raise InputError("the cycle has blank values")
    wrapped = np.concatenate([phase - 1, phase, phase + 1])
    return PchipInterpolator(wrapped, np.tile(values[rows], 3))(np.arange(PHASES) / PHASES)


def read_history(path: Path) -> Row:
    """The last full cycle of an RSP `history.data`, and whether it had settled."""
    import pandas as pd

    if path.stat().st_size > LARGEST_HISTORY:
        raise InputError(f"{path} is over {LARGEST_HISTORY // 10**9} GB, the limit")
    try:
        history = pd.read_csv(path, sep=r"\s+", skiprows=5, dtype=float)
    except ValueError:
        raise InputError(f"{path} is not a MESA history file") from None

    def column(*choices: tuple[str, Any]) -> np.ndarray:
        for name, convert in choices:
            if name in history:
                return np.asarray(convert(history[name].to_numpy()))
        raise InputError(f"{path} has no column {' or '.join(name for name, _ in choices)}")

    def power(values: np.ndarray) -> np.ndarray:
        return 10**values

    time = column(
        ("star_age_day", np.array), ("star_age_sec", lambda t: t / DAY), ("star_age", lambda t: t * 365.25)
    )
    series = {
        "luminosity": column(("luminosity", np.array), ("photosphere_L", np.array), ("log_L", power)),
        "radius": column(("photosphere_r", np.array), ("radius", np.array), ("log_R", power)),
        "velocity": column(("v_surf_km_s", np.array), ("v_surf", lambda v: v / 1e5)),
    }
    period = column(("rsp_period_in_days", np.array))[-1] if len(time) else 0.0
    # A restart repeats some times, and the later rows are the ones that count.
    kept = np.append(time[:-1] < np.minimum.accumulate(time[::-1])[::-1][1:], True)
    if not period > 0 or not time[-1] - time[0] >= 2 * period:
        raise InputError(f"{path} holds fewer than two cycles")
    ages = (time[-1] - time) / period
    last, before = (
        {name: _even(-ages[rows], values[rows]) for name, values in series.items()}
        for rows in (kept & (ages < 1), kept & (ages >= 1) & (ages < 2))
    )
    # A slow growth shows only over many cycles, so the run's last quarter must be steady too.
    quarter = max(ages[0] / 4, 1)
    earlier_swing = np.ptp(series["radius"][kept & (ages >= quarter) & (ages < quarter + 1)])
    changes = [np.std(last[name] - before[name]) / np.ptp(last[name]) for name in ("luminosity", "radius")]
    settled = max(*changes, abs(earlier_swing / np.ptp(last["radius"]) - 1)) < SETTLED and ages[0] >= 20
    return {"period": period, **last} if settled else {"outcome": str(Outcome.UNSETTLED)}


def _band_curves(table: Table) -> dict[str, np.ndarray]:
    """Light curves held in the table itself: an array a cell, or columns V_0, V_1, ... at even phases."""
    curves = {
        band: numeric_column(table, band)
        for band in BANDS
        if band in table.colnames and table[band].ndim == 2
    }
    for band in BANDS:
        numbered = {
            int(m[1]): name for name in table.colnames if (m := re.fullmatch(rf"{band}_?(\d+)", name))
        }
        if len(numbered) >= FEWEST_POINTS:
            if len(numbered) != max(numbered) - min(numbered) + 1:
                raise InputError(f"the numbered columns of {band} have a gap")
            curves[band] = np.column_stack([numeric_column(table, numbered[key]) for key in sorted(numbered)])
    return curves


def _read_curve_file(path: Path) -> Row:
    """A table with `phase` and a column for each band, or else an RSP history."""
    if path.suffix == ".data":
        return read_history(path)
    table = read_table(path)
    try:
        phase = numeric_column(table, "phase")
        return {band: _even(phase, numeric_column(table, band)) for band in BANDS if band in table.colnames}
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def _star_row(values: Mapping[str, float], label: str) -> Row:
    given = without_repeats({name: value for name, value in values.items() if not np.isnan(value)})
    if missing := [name for name in ("mass", "logl", "teff") if name not in given]:
        raise InputError(f"{missing[0]} is missing")
    z, y = composition(**{name: given.get(name) for name in ("z", "feh", "x", "y", "alpha_fe")})
    star = Star(given["mass"], given["logl"], given["teff"], z, float(y))._replace(
        **{name: given[name] for name in CONVECTION if name in given}
    )
    # One mistyped star would stretch the ranges of every emulator that is trained on the grid.
    for name, value in star._asdict().items():
        low, high = PLAUSIBLE.get(name, (0, 100))
        if not low <= value <= high:
            raise InputError(out_of_range(name, value, low, high, "a pulsating model's"))
    return {**star._asdict(), "mode": MODES[max(mode_code(label), 0)], "period": given.get("period")}


def _read_models(path: Path) -> list[Row]:
    table = read_table(path)
    if not len(table):
        raise InputError(f"{path} has no rows")
    columns, faults = read_stars(table)
    if "period" not in columns and find_column(table, "logP"):
        columns["period"] = 10 ** numeric_column(table, "logP")
    files, modes = (
        text_column(table, name) if find_column(table, name) else [""] * len(table)
        for name in ("file", "mode")
    )
    inline = _band_curves(table)
    rows = []
    for index in range(len(table)):
        try:
            if faults[index]:
                raise InputError(faults[index])
            row = _star_row({name: columns[name][index] for name in NUMBERS if name in columns}, modes[index])
            row |= {"star": index, "outcome": str(Outcome.LIMIT_CYCLE)}
            row |= {
                band: _even(np.arange(len(c[index])) / len(c[index]), c[index]) for band, c in inline.items()
            }
            if files[index]:
                row |= _read_curve_file(path.parent / files[index])
            if row["outcome"] == Outcome.LIMIT_CYCLE and not row.keys() & {*BOLOMETRIC, *BANDS}:
                raise InputError("it has no light curve: give a `file`, or columns such as V (case matters)")
            if row["outcome"] == Outcome.LIMIT_CYCLE and not (row["period"] or 0) > 0:
                raise InputError("it needs a positive period or logP")
        except (InputError, OSError) as error:
            raise InputError(f"{path}, data row {index + 1}: {error}") from None
        rows.append(row)
    return rows


def _common_curves(rows: Sequence[Row]) -> list[str]:
    cycles = [row for row in rows if row["outcome"] == Outcome.LIMIT_CYCLE]
    names = (
        [name for name in (*BOLOMETRIC, *BANDS) if all(name in row for row in cycles)]
        if cycles
        else BOLOMETRIC
    )
    if not names:
        raise InputError("no band is common to all the models")
    return list(names)


def import_models(table: str | os.PathLike[str], folder: Path) -> None:
    """Make a grid from a table with a row for each model. docs/grids.md gives the forms it may take."""
    rows = _read_models(Path(table))
    curves = _common_curves(rows)
    if unsettled := sum(row["outcome"] == Outcome.UNSETTLED for row in rows):
        warnings.warn(f"{unsettled} of {len(rows)} runs had not settled, and give no curve", stacklevel=2)
    if any(folder.glob("part-*.parquet")):
        raise InputError(f"{folder} already holds a grid: choose another folder")
    claim_folder(folder, {"imported": Path(table).name}, len(rows))
    write_part(part_path(folder, 0), rows, curves)
