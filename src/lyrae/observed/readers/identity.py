"""Which rows of a table belong to which star."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

import numpy as np

from lyrae.errors import InputError
from lyrae.observed.readers.measurements import Faults, choose
from lyrae.observed.readers.options import ReadOptions
from lyrae.observed.readers.surveys import Survey
from lyrae.tables import find_column
from lyrae.tables.columns import plain_name, text_runs

if TYPE_CHECKING:
    from astropy.table import Table

NO_ID = "(no id)"
_ROUNDED = re.compile(r"\d([.,]\d+)?[eE]\+\d\d")


def labels(table: Table, column: str | None) -> tuple[np.ndarray, list[str]]:
    """A column's distinct texts in order of appearance, and each row's index among them."""
    if column is None:
        return np.zeros(len(table), np.intp), [""]
    import pandas as pd

    # Rows come in runs, and only the first of each run needs to be looked up.
    starts, text = text_runs(table, column)
    code, distinct = pd.factorize(text.astype(object))
    return np.repeat(code, np.diff(starts, append=len(table))), list(distinct)


def rows_of_stars(
    table: Table,
    survey: Survey,
    options: ReadOptions,
    known: dict[str, np.ndarray],
    channel: np.ndarray,
    faults: Faults,
) -> dict[str, np.ndarray | slice]:
    """The rows of each star, by id."""
    column = choose(table, options.id_column, *survey.id) or find_column(table, "row")
    if column is None or (column == "row" and table["row"][-1] == 1):
        return {str(table.meta.get("OBJECT", "")): slice(None)}
    star, ids = labels(table, column)
    # Floats and spreadsheets round long ids, and so give one id to different stars.
    if rounded := next(filter(_ROUNDED.fullmatch, ids), None):
        raise InputError(
            f"the ids in column {column!r} were rounded to floats ({rounded}): keep them as text"
        )
    if survey.name == "aavso":
        # Observers type a name in any case.
        first: dict[str, int] = {}
        star = np.array([first.setdefault(plain_name(name), i) for i, name in enumerate(ids)])[star]
    if len(ids) == len(table) > 5 and not options.id_column:
        raise InputError(
            f"column {column!r} differs in every row, so it does not name stars: rename it, "
            "or name the right one with id_column"
        )
    if "" in ids and len(ids) == 2:
        faults.append(("no id", star == ids.index("")))
        return {max(ids): slice(None)}
    if (
        len(ids) > 1
        and survey.same_star_arcsec
        and plain_name(column) in ("oid", "objectid", "masterid", "id")
    ):
        star = _join_neighbours(star, channel, known, survey.same_star_arcsec)
    order = np.argsort(star, kind="stable")
    groups = np.split(order, np.flatnonzero(np.diff(star[order])) + 1)
    return {ids[star[rows[0]]] or (NO_ID if len(ids) > 1 else ""): rows for rows in groups}


def _join_neighbours(
    star: np.ndarray, channel: np.ndarray, known: dict[str, np.ndarray], arcsec: float
) -> np.ndarray:
    """Give one index to the ids that a survey has for a star in its several filters and fields."""
    from scipy.sparse import coo_array, csgraph
    from scipy.spatial import KDTree

    _, first_rows = np.unique(star, return_index=True)
    if "ra" not in known or "dec" not in known:
        one_in_each_band = len(set(channel[first_rows])) == len(first_rows) == len(np.unique(channel))
        return np.zeros_like(star) if one_in_each_band else star
    place = np.nan_to_num(direction(known["ra"], known["dec"]))
    centres = np.stack([np.bincount(star, axis) for axis in place.T], axis=1)
    length = np.linalg.norm(centres, axis=1)
    placed = np.flatnonzero(length > 0)
    tree = KDTree(centres[placed] / length[placed, None])
    pairs = placed[tree.query_pairs(np.radians(arcsec / 3600), output_type="ndarray")]
    links = coo_array((np.ones(len(pairs)), tuple(pairs.T)), shape=(len(centres),) * 2)
    _, group = csgraph.connected_components(links, directed=False)
    return np.unique(group, return_index=True)[1][group][star]


def direction(ra: np.ndarray, dec: np.ndarray) -> np.ndarray:
    """Unit vectors from positions in degrees."""
    import erfa

    with np.errstate(invalid="ignore"):
        return erfa.s2c(np.radians(ra), np.radians(dec))
