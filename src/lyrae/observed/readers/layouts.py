"""Turning wide, nested and headerless tables into one row for each point, with named columns."""

from __future__ import annotations

import re
from collections import Counter
from typing import TYPE_CHECKING, Any

import numpy as np

from lyrae.errors import InputError
from lyrae.observed.readers.options import ReadOptions
from lyrae.tables import find_column, numeric_column, read_table, text_column
from lyrae.tables.columns import require_column, to_numbers

if TYPE_CHECKING:
    from astropy.table import Table

_AAVSO_UPLOAD = ("name", "date", "mag", "merr", "filt", "trans", "mtype")


def unnest(table: Table) -> Table:
    """Expand a table that holds each star's points as arrays in one row, as HATS and Gaia's RAW do."""
    nested: dict[str, list[np.ndarray]] = {}
    for name, column in table.columns.items():
        if column.ndim == 2 or (getattr(column, "dtype", None) == "O" and any(map(np.ndim, column[:100]))):
            nested |= _nested_fields(name, column)
    if not nested or find_column(table, "time") not in (None, *nested):
        return table
    lengths = {name: tuple(map(len, cells)) for name, cells in nested.items()}
    usual = Counter(lengths.values()).most_common(1)[0][0]
    flat = table[[name for name in table.colnames if table[name].ndim == 1 and table[name].dtype != "O"]]
    points = flat[np.repeat(np.arange(len(table)), usual)] if flat.colnames else type(table)()
    for name, cells in nested.items():
        # A band with no data at all may have an empty cell.
        if all(length in (0, wanted) for length, wanted in zip(lengths[name], usual, strict=True)):
            kind = next((cell.dtype for cell in cells if len(cell)), float)
            padded = [
                cell if len(cell) else np.ma.masked_all(n, kind) for cell, n in zip(cells, usual, strict=True)
            ]
            points[name.rpartition(".")[2]] = np.ma.concatenate(padded)
    points["row"] = np.repeat(np.arange(1, len(table) + 1), usual)
    return points


def _nested_fields(name: str, column: Any) -> dict[str, list[np.ndarray]]:
    """The arrays of a nested column, by field. A cell may be an array, a DataFrame or a list of dicts."""
    cells: list[Any] = [cell if np.ndim(cell) else () for cell in column]
    first: Any = next((cell for cell in cells if len(cell)), ())
    if hasattr(first, "columns"):
        return {key: [np.asarray(cell[key] if len(cell) else ()) for cell in cells] for key in first.columns}
    if len(first) and isinstance(first[0], dict):
        return {key: [np.array([point[key] for point in cell]) for cell in cells] for key in first[0]}
    return {name: [np.ma.asarray(cell) for cell in cells]}


def _stack_bands(table: Table, bands: dict[str, dict[str, str]], shared: list[str]) -> Table:
    """One row per band from one row per visit. `bands` maps each band's new column names to the old."""
    from astropy.table import Table

    stacked = Table({"band": np.repeat(list(bands), len(table))})
    for new in next(iter(bands.values())):
        parts = [names[new] for names in bands.values()]
        read = text_column if "reject" in new else numeric_column
        blank = np.full(len(table), "" if "reject" in new else np.nan)
        stacked[new] = np.concatenate(
            [read(table, old) if find_column(table, old) else blank for old in parts]
        )
    for name in shared:
        stacked[name] = table[name][np.tile(np.arange(len(table)), len(bands))]
    return stacked


def gaia_bands(table: Table, options: ReadOptions) -> Table:
    """Gaia's wide layout as its long one."""
    if not find_column(table, "g_transit_time"):
        return table
    bands = {
        band: {
            "time": "g_transit_time" if band == "G" else f"{band}_obs_time",
            **{name: f"{prefix}_{name}" for name in ("mag", "flux", "flux_error")},
            "rejected_by_variability": f"variability_flag_{band}_reject",
        }
        for band, prefix in (("G", "g_transit"), ("BP", "bp"), ("RP", "rp"))
    }
    shared = [name for name in table.colnames if not re.match(r"(?i)(g|bp|rp|variability|photometry)_", name)]
    return _stack_bands(table, bands, shared)


def asas3_aperture(table: Table, options: ReadOptions) -> Table:
    """Choose the aperture that suits the star's brightness, and take its position from the header."""
    middle = numeric_column(table, "MAG_2")
    measured = middle[middle < 29]
    aperture = int(np.clip(round(12 - np.median(measured)), 0, 4)) if len(measured) else 2
    table["mag"], table["magerr"] = (
        table[require_column(table, f"{kind}_{aperture}")] for kind in ("MAG", "MER")
    )
    header = "\n".join(table.meta.get("comments", ()))
    for name, degrees in (("ra", 15), ("dec", 1)):
        if stated := re.search(rf"(?m)^c{name}=\s*(-?\d+\.\d+)", header):
            table[name] = degrees * float(stated[1])
    return table


def asassn_filters(table: Table, options: ReadOptions) -> Table:
    """Older files name only the camera. Cameras ba to bh observed in V, and the later ones in g."""
    if not find_column(table, "filter", "phot_filter", "band") and find_column(table, "camera"):
        table["filter"] = np.where(
            np.isin(text_column(table, "camera"), [f"b{x}" for x in "abcdefgh"]), "V", "g"
        )
    return table


def rubin_times(table: Table, options: ReadOptions) -> Table:
    """Take the total flux, and join the times of the visits if the table has none."""
    if (
        find_column(table, "diaSourceId")
        and not find_column(table, "scienceFlux")
        and not options.flux_column
    ):
        raise InputError("psfFlux in DiaSource is a difference flux: include scienceFlux and scienceFluxErr")
    if options.time_column or find_column(table, "midpointMjdTai", "expMidptMJD"):
        return table
    if options.visits is None:
        raise InputError("this Rubin table has no times: give the Visit table as visits (--visits)")
    visits = read_table(options.visits)
    times = dict(zip(text_column(visits, "visit"), numeric_column(visits, "expMidptMJD"), strict=True))
    table["expMidptMJD"] = [times.get(visit, np.nan) for visit in text_column(table, "visit")]
    return table


def name_bare_columns(table: Table, options: ReadOptions) -> tuple[Table, str]:
    """Name the columns of a file with no header. Also gives the layout: "sdss", "aavso" or "bare"."""
    names = table.colnames
    header = "\n".join(table.meta.get("comments", ())).upper()
    if re.search(r"TYPE\s*=\s*EXTENDED", header) and len(names) >= len(_AAVSO_UPLOAD):
        table.rename_columns(names[: len(_AAVSO_UPLOAD)], _AAVSO_UPLOAD)
        table.rename_column("date", "hjd" if re.search(r"DATE\s*=\s*HJD", header) else "jd")
        return table, "aavso"
    numeric = [table[name].dtype.kind in "fi" or to_numbers(table[name])[1].mean() < 0.5 for name in names]
    if len(names) == 17 and all(numeric) and np.median(numeric_column(table, names[2])) > 50_000:
        table.rename_columns(names[:2], ["ra", "dec"])
        bands = {
            band: dict(zip(("mjd", "mag", "magerr"), names[2 + 3 * i :], strict=False))
            for i, band in enumerate("ugriz")
        }
        return _stack_bands(table, bands, ["ra", "dec"]), "sdss"
    if numeric == [True, False, True, True]:
        table.rename_columns(names, ["time", "band", "value", "error"])
    elif numeric == [True, True, True, False]:
        table.rename_columns(names, ["time", "value", "error", "band"])
    elif 2 <= len(names) <= 6 and all(numeric):
        table.rename_columns(names[:3], ["time", "value", "error"][: len(names)])
    else:
        raise InputError(
            f"no header names these {len(names)} columns: add one, such as time,mag,magerr,band, "
            "or give time_column and mag_column (--time-column col1 --mag-column col2)"
        )
    return table, "bare"
