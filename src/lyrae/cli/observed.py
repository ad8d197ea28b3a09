"""What the commands that take observed light curves share: their options, and the loop over stars."""

import argparse
import sys
import warnings
from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from itertools import chain, islice
from typing import Any, NamedTuple

from lyrae.cli.options import add_worker_arguments
from lyrae.cli.paths import Input, add_output_argument, add_plot_argument
from lyrae.errors import InputError
from lyrae.observed import LightCurve, Stars, read_stars
from lyrae.observed.lightcurve import describe_counts
from lyrae.observed.periods.search import MAX_PERIOD, MIN_PERIOD
from lyrae.observed.readers.options import OPTION_NAMES
from lyrae.parallel import ordered_map
from lyrae.progress import progress
from lyrae.tables import write_table

_MOST_WARNINGS = 20
_STARS_PER_TASK = 50
# Starting the workers takes as long as analysing this many stars.
_FEW_STARS = 2000


def add_input_arguments(parser: argparse.ArgumentParser) -> None:
    """The files, the options of `lyrae.read`, the range of the period search, the workers and the outputs."""
    parser.add_argument(
        "files", nargs="+", type=Input, metavar="FILE", help="light curves, or folders of them"
    )
    add_output_argument(parser)
    add_plot_argument(parser, "one star's result")
    for name, end, default in ("min", "shortest", MIN_PERIOD), ("max", "longest", MAX_PERIOD):
        meaning = f"the {end} period to search (default {default})"
        parser.add_argument(f"--{name}-period", type=float, default=default, metavar="DAYS", help=meaning)
    add_worker_arguments(parser)
    add = parser.add_argument_group("reading").add_argument
    add("--one-star", action="store_true", help="join all the files as one star")
    add("--id", help="take only the star with this id")
    add("--band", help="the band of files that do not name their own")
    add("--survey", help="the survey of files that are not recognised, such as sdss or ps1")
    add("--flux", action=argparse.BooleanOptionalAction, help="whether a file with no header holds flux")
    add("--time-offset", type=float, metavar="JD", help="the Julian date of time 0, if not stated")
    for role in ("time", "mag", "flux", "error", "band", "id"):
        add(f"--{role}-column", metavar="NAME", help=f"the {role} column, if it has an unusual name")
    add("--ra", type=float, metavar="DEG", help="with --dec, moves times taken on Earth to the Sun")
    add("--dec", type=float, metavar="DEG", help="the declination that goes with --ra")
    add("--visits", type=Input, metavar="FILE", help="Rubin's Visit table, for a ForcedSource table")


def open_stars(args: argparse.Namespace) -> Stars:
    """The stars that the arguments name."""
    options = {name: getattr(args, name) for name in OPTION_NAMES}
    stars = read_stars(args.files, one_star=args.one_star, id=args.id, progress=True, **options)
    if len(stars) > 1 and args.plot:
        raise InputError(
            f"--plot draws one star, and there are {len(stars)}: choose with --id, or use --one-star"
        )
    if len(stars) > 1 and args.ra is not None:
        raise InputError(f"--ra and --dec place one star, and there are {len(stars)}: use ra and dec columns")
    return stars


class _Outcome(NamedTuple):
    rows: list[dict[str, Any]]  # with what the user should know in `notes`
    failure: str  # the error of a star that has no result
    result: Any  # only if asked for, since it holds all the star's points


def _outcomes_of(
    analyse: Callable[[LightCurve], Any],
    blank: Callable[[LightCurve, str, str], Any],
    keep_results: bool,
    curves: list[LightCurve],
) -> list[_Outcome]:
    outcomes = []
    for curve in curves:
        try:
            result, failure = analyse(curve), ""
        except InputError as error:
            result = blank(curve, curve.failed_status(error), str(error))
            failure = curve.problem or f"{curve.id}: {error}"
        rows = result.to_rows()
        for row, message in zip(rows, result.messages(), strict=True):
            row["notes"] = "; ".join(filter(None, [message, *curve.remarks()]))
        outcomes.append(_Outcome(rows, failure, result if keep_results else None))
    return outcomes


def analyse_all(
    args: argparse.Namespace,
    analyse: Callable[[LightCurve], Any],
    blank: Callable[[LightCurve, str, str], Any],
) -> None:
    """Write the rows of every star's result, and sum up what was assumed and what is in doubt.

    A star whose analysis fails gets the rows of `blank(curve, status, message)`.
    """
    from astropy.table import Table, vstack

    stars = open_stars(args)
    notes: Counter[str] = Counter()
    dropped: Counter[str] = Counter()

    def batches() -> Iterator[list[LightCurve]]:
        remaining = iter(stars)
        while batch := list(islice(remaining, _STARS_PER_TASK if len(stars) > _FEW_STARS else 1)):
            for curve in batch:
                notes.update(curve.notes)
                dropped.update(curve.dropped)
            yield batch

    workers = 1 if args.workers is None and len(stars) <= _FEW_STARS else args.workers
    alone = len(stars) == 1
    done = ordered_map(
        partial(_outcomes_of, analyse, blank, alone), batches(), workers=workers, dask=args.dask
    )
    outcomes = iter(progress(chain.from_iterable(done), "measuring", total=len(stars), disable=alone))
    tables, failures = [], []
    # Tables take far less memory than rows.
    while block := list(islice(outcomes, _FEW_STARS)):
        tables.append(Table([row for outcome in block for row in outcome.rows]))
        failures += [outcome.failure for outcome in block if outcome.failure]
        result = block[0].result

    if dropped:
        warnings.warn(f"points dropped: {describe_counts(dropped)}", stacklevel=2)
    for note, count in notes.most_common(_MOST_WARNINGS):
        warnings.warn(note + (f" ({count} of {len(stars)} stars)" if len(stars) > 1 else ""), stacklevel=2)
    if len(failures) == len(stars):
        raise InputError(failures[0])
    if failures:
        warnings.warn(f"{len(failures)} of {len(stars)} stars failed, first {failures[0]}", stacklevel=2)
    table = vstack(tables)
    write_table(table, args.output)
    if alone:
        print(result, file=sys.stderr)
        draw(result, args.plot)
    else:
        warn_of_statuses(Counter(table["status"].tolist()), "rows")


def warn_of_statuses(statuses: Counter[str], unit: str) -> None:
    if doubtful := {status: count for status, count in statuses.items() if status != "ok"}:
        warnings.warn(
            f"of {statuses.total()} {unit}, these are not ok: {describe_counts(doubtful)}", stacklevel=2
        )


def draw(result: Any, path: str | None) -> None:
    """Save a result's plot, if one was asked for."""
    if path:
        from lyrae.plots.canvas import save

        save(result.plot(), path)
