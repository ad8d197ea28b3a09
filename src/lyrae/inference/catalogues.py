"""The observed side of a comparison: OGLE's catalogues, light curves, reddening maps and [Fe/H]."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from lyrae.errors import InputError
from lyrae.observed import LightCurve, fourier
from lyrae.observed.readers.identity import direction
from lyrae.photometry.bands import BANDS
from lyrae.photometry.extinction import V_I_PER_B_V
from lyrae.tables import find_column, numeric_column, read_table, text_column
from lyrae.tables.columns import list_columns

if TYPE_CHECKING:
    from astropy.table import Table

ORDER = 5
RATIOS = tuple(f"{name}{k}1" for k in range(2, ORDER + 1) for name in ("R", "phi"))
MEASURED = ("mean", "amplitude", *RATIOS)
MAP_RADIUS = 5.0  # arcmin
PHOTOMETRIC_FEH_ERROR = 0.25
_OGLE_ID = re.compile(r"(?i)(?:ogle-)?(lmc|smc|blg|gd)-?(?:rrlyr-)?0*(\d+)")
_RRAB_DAT = ("ID", "I", "V", "P_1", "dP_1", "T0_1", "A_1", "R21_1", "phi21_1", "R31_1", "phi31_1")
_MISSING = -99.0


@dataclass
class Observed:
    """Arrays with an entry for each star. `values[band, name]` holds MEASURED, in the sine convention."""

    ids: np.ndarray
    known: dict[str, np.ndarray]  # period, and perhaps ra, dec, feh and ebv
    values: dict[tuple[str, str], np.ndarray]
    status: dict[str, np.ndarray] = field(default_factory=dict)

    @property
    def bands(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(band for band, _ in self.values))


def star_key(name: str) -> str:
    """What two tables' names for one star have in common: OGLE-SMC-RRLYR-0001 is smc0001."""
    match = _OGLE_ID.fullmatch(name)
    return f"{match[1].upper()}-{match[2]}" if match else name


def ids_of(table: Table) -> np.ndarray:
    if (column := find_column(table, "id", "star", "name", "ogle_id")) is None:
        raise InputError(f"the table needs an id column; its columns are {list_columns(table)}")
    return text_column(table, column)


def optional_column(table: Table, *names: str, unit: str | None = None) -> np.ndarray:
    """The first of these columns that the table has, with NaN for -99.99, or else all NaN."""
    if (column := find_column(table, *names)) is None:
        return np.full(len(table), np.nan)
    values = numeric_column(table, column, unit=unit)
    return np.where(values <= _MISSING, np.nan, values)


def _from_sexagesimal(table: Table, column: str, unit: str) -> np.ndarray:
    from astropy.coordinates import Angle

    text, degrees = text_column(table, column), np.full(len(table), np.nan)
    try:
        degrees[text != ""] = Angle(text[text != ""].tolist(), unit).deg
    except ValueError as error:
        raise InputError(f"column {column!r} must hold angles such as 05:23:34.5: {error}") from None
    return degrees


def place_and_dust(table: Table) -> dict[str, np.ndarray]:
    """A table's ra, dec, ebv and ebv_err. Reddening may be given as E(V-I)."""
    found = {}
    for name, *others in (("ra",), ("dec", "decl")):
        column = find_column(table, name, *others)
        if column and table[column].dtype.kind in "US" and ":" in "".join(text_column(table, column)[:5]):
            found[name] = _from_sexagesimal(table, column, "hourangle" if name == "ra" else "deg")
        else:
            found[name] = optional_column(table, name, *others, unit="deg")
    # In journals' tables e_VI is the error of a colour, and no reddening.
    table = table[[name for name in table.colnames if not name.startswith("e_")]]
    for ending in ("", "_err"):
        direct = optional_column(table, f"ebv{ending}", f"E(B-V){ending}")
        converted = optional_column(table, f"evi{ending}", f"E(V-I){ending}") / V_I_PER_B_V
        found[f"ebv{ending}"] = np.where(np.isnan(direct), converted, direct)
    return found


def as_catalogue(table: Table) -> Observed | None:
    """OGLE's RRab.dat or web export (cosine series), or the table of Dekany et al. 2021 (sine). Else None."""
    if table.meta.get("header") == "none" and len(table.colnames) == len(_RRAB_DAT):
        table = table.copy(copy_data=False)
        table.rename_columns(table.colnames, _RRAB_DAT)
    cosine = find_column(table, "P_1") is not None
    if not cosine and find_column(table, "totamp") is None:
        return None
    values = {("I", "mean"): optional_column(table, "I", "Imean_ogle")}
    values["I", "amplitude"] = optional_column(table, "A_1" if cosine else "totamp")
    for k in (2, 3):
        if cosine:
            ratio, phase = (optional_column(table, f"{name}{k}1_1") for name in ("R", "phi"))
        else:
            first = optional_column(table, "A1")
            ratio = optional_column(table, f"A{k}") / np.where(first > 0, first, np.nan)
            phase = optional_column(table, f"phi{k}1")
        values["I", f"R{k}1"] = np.where(np.isnan(phase), np.nan, ratio)
        values["I", f"phi{k}1"] = (phase - cosine * (k - 1) * np.pi / 2) % (2 * np.pi)
    values["V", "mean"] = optional_column(table, "V", "Vmean_ogle")
    known = place_and_dust(table) | {"period": optional_column(table, "P_1", "period", unit="d")}
    return Observed(ids_of(table), known | {"feh": optional_column(table, "feh", "[Fe/H]")}, values)


def measure_stars(curves: Iterable[LightCurve], periods: dict[str, float]) -> Observed:
    """Fifth-order series of the light curves whose `star_key` is in `periods`. NaN means: search."""
    ids: list[str] = []
    known: dict[str, list[float]] = defaultdict(list)
    cells: dict[tuple[str, str], dict[int, Any]] = defaultdict(dict)
    for curve in curves:
        if (period := periods.get(star_key(curve.id))) is None:
            continue
        try:
            series = fourier(curve, period if period > 0 else None, ORDER)
        except InputError:
            series = None
        for band, fit in (series or {}).items():
            if band in BANDS:
                cells[band, "status"][len(ids)] = fit.status
                for name in (*MEASURED, *(f"{name}_err" for name in MEASURED)):
                    if fit.calibrated or not name.startswith("mean"):
                        cells[band, name][len(ids)] = getattr(fit, name)
        ids.append(curve.id)
        known["period"].append(series.period if series else np.nan)
        for name in ("ra", "dec", "feh", "ebv", "ebv_err"):
            known[name].append(curve.known.get(name, np.nan))
    if ids and not cells:
        raise InputError("no light curve could be measured in a band that the models have: is --band needed?")
    rows = range(len(ids))
    return Observed(
        np.array(ids),
        {name: np.array(values) for name, values in known.items()},
        {
            key: np.array([own.get(i, np.nan) for i in rows])
            for key, own in cells.items()
            if key[1] != "status"
        },
        {
            key[0]: np.array([own.get(i, "not observed") for i in rows])
            for key, own in cells.items()
            if key[1] == "status"
        },
    )


def feh_from_shape(period: np.ndarray, phi31_i: np.ndarray, phi31_v: np.ndarray) -> np.ndarray:
    """[Fe/H] of RRab stars as in the paper's source, Skowron et al. (2016), from sine phases.

    The phase goes from I to V to the Kepler band, for the relation of Nemec et al. (2013).
    """
    in_i, in_v = (np.pi + (phase - np.pi) % (2 * np.pi) for phase in (phi31_i, phi31_v))
    phase = np.where(np.isnan(in_i), in_v, 0.122 * in_i**2 - 0.750 * in_i + 5.331) + 0.174
    return -8.65 - 40.12 * period + 5.96 * phase + 6.27 * phase * period - 0.72 * phase**2


def reddening_from_map(source: Any, ra: np.ndarray, dec: np.ndarray, radius: float) -> list[np.ndarray]:
    """E(B-V) and its error in the nearest cell within `radius` arcmin, or NaN.

    With no header, the columns are RA, Dec, E(V-I) and its error, as in the map of Haschke et al. (2011).
    """
    from scipy.spatial import KDTree

    table = read_table(source)
    if not find_column(table, "ra") and table.meta.get("header") in ("none", "comment"):
        names = ("ra", "dec", "evi", "evi_err")[: len(table.colnames)]
        table = table[table.colnames[: len(names)]]
        table.rename_columns(table.colnames, names)
    cells = place_and_dust(table)
    usable = np.isfinite(cells["ra"] + cells["dec"] + cells["ebv"])
    if not usable.any():
        raise InputError(f"the map needs columns ra, dec, and ebv or evi; it has {list_columns(table)}")
    if np.isnan(ra + dec).all():
        raise InputError("a reddening map needs the stars' positions, in columns ra and dec")
    tree = KDTree(direction(cells["ra"], cells["dec"])[usable])
    nearest = tree.query(
        np.nan_to_num(direction(ra, dec), nan=9), distance_upper_bound=np.radians(radius / 60)
    )[1]
    return [np.append(cells[name][usable], np.nan)[nearest] for name in ("ebv", "ebv_err")]
