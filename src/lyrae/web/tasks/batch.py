"""A table of stars in, and files of their parameters and curves out."""

from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np
from astropy.table import Table

import lyrae
from lyrae.curve import Curve
from lyrae.errors import InputError
from lyrae.star_table import make_way, predict_table
from lyrae.tables import find_column, holds_arrays, read_table, write_table
from lyrae.web.views import plain
from lyrae.web.worker import Workspace

ROWS_SHOWN = 100
POINTS_DRAWN = 5000
_SHOWN = ("status", "mass", "logl", "teff", "z", "feh", "mode", "period", "model_period")


def run(space: Workspace, path: Path, bands: tuple[str, ...], phases: int, ending: str) -> dict[str, Any]:
    space.report("reading the table", None)
    stars = read_table(path)
    _check_size(space, len(stars), len(bands) * phases)
    results = _predict(space, stars, "predicting", curves=False, bands=bands)
    results = _joined(results, {"emulator": space.emulator.name})
    name = find_column(results, "id", "name", "star", "object", "source_id")
    space.report("writing the parameters", None)
    write_table(results, space.folder / f"parameters.{ending}")
    if phases:
        # The parameters keep the library's fine sampling, however few phases the curves are given.
        traced = _predict(space, stars, "tracing the curves", curves=True, bands=bands, phases=phases)
        arrays = {column: traced[column] for column in traced.colnames if _is_curve(traced, column, stars)}
        space.report("writing the curves", None)
        target = space.folder / f"curves.{ending}"
        write_table(
            _joined(results, arrays) if holds_arrays(target) else _long(results, arrays, name), target
        )
    return _summary(results, name, bands)


def _check_size(space: Workspace, rows: int, values_per_star: int) -> None:
    if rows > space.limits.rows:
        raise InputError(
            f"the table has {rows:,} rows, and the limit is {space.limits.rows:,}: "
            "split it, or use `lyrae predict --table`"
        )
    if rows * values_per_star > space.limits.curve_values:
        raise InputError(
            f"the curves would hold {rows * values_per_star:,} values, and the limit is "
            f"{space.limits.curve_values:,}: ask for fewer bands or phases, or 0 phases for no curves"
        )


def _predict(space: Workspace, stars: Table, stage: str, **options: Any) -> Table:
    done = 0

    def counting(**arguments: Any) -> Curve:
        nonlocal done
        space.report(stage, done / len(stars))
        done += len(arguments["mode"])
        return lyrae.predict(**arguments)

    return predict_table(stars, counting, model=space.emulator, **options)


def _is_curve(traced: Table, column: str, stars: Table) -> bool:
    """Whether a column holds arrays that we made. The input may have arrays of its own."""
    own = column in stars.colnames and f"input_{column}" not in traced.colnames
    return traced[column].ndim > 1 and not own and not column.startswith("input_")


def _joined(results: Table, added: dict[str, Any]) -> Table:
    """More columns beside the results. The user's own of the same names are kept, as `input_...`."""
    table = results.copy(copy_data=False)
    for column, values in added.items():
        make_way(table, column)
        table[column] = values
    return table


def _long(results: Table, arrays: dict[str, Any], name: str | None) -> Table:
    """A line for each star and phase, since CSV has no arrays. A star with no curve has one line."""
    kept = np.repeat(np.asarray(results["status"] == "ok")[:, None], arrays["phase"].shape[1], axis=1)
    kept[:, 0] = True
    rows = np.nonzero(kept)[0]
    # As objects, the texts are shared and not copied for every phase.
    labels = {
        label: np.ma.asarray(results[label]).astype(object)[rows] for label in (name, "status") if label
    }
    values = {column: np.asarray(array)[kept] for column, array in arrays.items()}
    return Table({"row": rows + 1} | labels | values, copy=False)


def _summary(results: Table, name: str | None, bands: tuple[str, ...]) -> dict[str, Any]:
    """What the page shows: the counts, the first good and bad rows, and a period-amplitude diagram."""
    status = np.asarray(results["status"])
    good, bad = np.flatnonzero(status == "ok"), np.flatnonzero(status != "ok")
    measures = [f"{measure}_{band}" for band in bands for measure in ("mean", "amplitude")]
    shown = [find_column(results, column) if column not in results.colnames else column for column in _SHOWN]
    columns = [column for column in (name, *shown, *measures) if column]

    def listed(rows: np.ndarray) -> list[list[Any]]:
        return [[int(row) + 1, *(_cell(results, c, row, name) for c in columns)] for row in rows[:ROWS_SHOWN]]

    drawn = good[:: len(good) // POINTS_DRAWN + 1]
    diagram = {"period": "model_period", "amplitude": f"amplitude_{bands[0]}", "mode": "mode"}
    return {
        "rows": len(results),
        "statuses": dict(Counter(status.tolist()).most_common()),
        "columns": ["row", *columns],
        "first_ok": listed(good),
        "first_refused": listed(bad),
        "diagram": {key: results[column][drawn].tolist() for key, column in diagram.items()}
        | {"band": bands[0]},
    }


def _cell(results: Table, column: str, row: int, name: str | None) -> Any:
    value = plain(results[column][row])
    # JavaScript would round a 19-digit id.
    return str(value) if column == name and value is not None else value
