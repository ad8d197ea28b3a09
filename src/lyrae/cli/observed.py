"""What the commands that take observed light curves share: their options, and the loop over stars."""

import argparse
import math
import warnings
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, TypeVar

from lyrae.errors import InputError
from lyrae.observed import LightCurve, Stars, read_stars
from lyrae.observed.lightcurve import describe_counts
from lyrae.observed.periods.search import MAX_PERIOD, MIN_PERIOD
from lyrae.observed.readers.options import OPTION_NAMES
from lyrae.tables import check_output, write_table

Result = TypeVar("Result")
_MOST_WARNINGS = 20


def add_input_arguments(parser: argparse.ArgumentParser) -> None:
    """The files, the options of `lyrae.read`, the range of the period search, `-o` and `--plot`."""
    parser.add_argument("files", nargs="+", metavar="FILE", help="light curves, or folders of them")
    parser.add_argument(
        "-o", "--output", metavar="FILE", help=".csv, .ecsv, .parquet or .fits (default: print CSV)"
    )
    parser.add_argument("--plot", metavar="FILE", help="draw one star's result, as .png, .pdf or .svg")
    parser.add_argument(
        "--min-period", type=float, default=MIN_PERIOD, metavar="DAYS", help="default: %(default)s"
    )
    parser.add_argument(
        "--max-period", type=float, default=MAX_PERIOD, metavar="DAYS", help="default: %(default)s"
    )
    group = parser.add_argument_group("reading")
    group.add_argument("--one-star", action="store_true", help="join all the files as one star")
    group.add_argument("--id", help="take only the star with this id")
    group.add_argument("--band", help="the band of files that do not name their own")
    group.add_argument("--survey", help="the survey of files that are not recognised, such as sdss or ps1")
    group.add_argument(
        "--flux", action=argparse.BooleanOptionalAction, help="whether a file with no header holds flux"
    )
    group.add_argument(
        "--time-offset", type=float, metavar="JD", help="the Julian date of time 0, if not stated"
    )
    for role in ("time", "mag", "flux", "error", "band", "id"):
        group.add_argument(
            f"--{role}-column", metavar="NAME", help=f"the {role} column, if it has an unusual name"
        )
    group.add_argument(
        "--ra", type=float, metavar="DEG", help="with --dec, moves times taken on Earth to the Sun"
    )
    group.add_argument("--dec", type=float, metavar="DEG")
    group.add_argument("--visits", metavar="FILE", help="Rubin's Visit table, for a ForcedSource table")


def open_stars(args: argparse.Namespace) -> Stars:
    """The stars that the arguments name, once the outputs are known to be writable."""
    check_output(args.output)
    files = [file for given in args.files for file in files_in(Path(given))]
    if args.output and Path(args.output).exists() and any(map(Path(args.output).samefile, files)):
        raise InputError(f"{args.output} is one of the inputs: choose another output")
    options = {name: getattr(args, name) for name in OPTION_NAMES}
    stars = read_stars(files, one_star=args.one_star, id=args.id, progress=True, **options)
    if len(stars) > 1 and args.plot:
        raise InputError(
            f"--plot draws one star, and there are {len(stars)}: choose with --id, or use --one-star"
        )
    if len(stars) > 1 and args.ra is not None:
        raise InputError(f"--ra and --dec place one star, and there are {len(stars)}: use ra and dec columns")
    return stars


def files_in(path: Path) -> list[Path]:
    if not path.exists():
        raise InputError(f"{path}: no such file")
    if not path.is_dir():
        return [path]
    return sorted(file for file in path.rglob("[!.]*") if file.is_file())


def analyse_each(
    stars: Stars, analyse: Callable[[LightCurve], Result]
) -> Iterator[tuple[LightCurve, Result | InputError]]:
    """Each star with its result or its error, showing progress and then a summary of what was assumed.

    If no star at all has a result, the first error is raised.
    """
    from tqdm import tqdm

    notes: Counter[str] = Counter()
    dropped: Counter[str] = Counter()
    failures: list[str] = []
    for curve in tqdm(stars, "stars", unit="star", delay=2, disable=len(stars) == 1):
        notes.update(curve.notes)
        dropped.update(curve.dropped)
        try:
            yield curve, analyse(curve)
        except InputError as error:
            failures.append(str(error) if curve.problem else f"{curve.id}: {error}")
            yield curve, error
    if dropped:
        warnings.warn(f"points dropped: {describe_counts(dropped)}", stacklevel=2)
    for note, count in notes.most_common(_MOST_WARNINGS):
        warnings.warn(note + (f" ({count} of {len(stars)} stars)" if len(stars) > 1 else ""), stacklevel=2)
    if len(failures) == len(stars):
        raise InputError(failures[0])
    if failures:
        warnings.warn(f"{len(failures)} of {len(stars)} stars failed, first {failures[0]}", stacklevel=2)


def failed_status(curve: LightCurve, error: InputError) -> str:
    """A short status for a star that raised an error. Messages about the data start with theirs."""
    return "unreadable" if curve.problem else str(error).partition(":")[0]


class Rows:
    """Result rows, kept by column."""

    def __init__(self) -> None:
        self._columns: dict[str, list[Any]] = {}

    def add(self, row: dict[str, Any], curve: LightCurve, message: str) -> None:
        """Add a row, with what the user should know of it in a last column, `notes`."""
        notes = [message, f"dropped {describe_counts(curve.dropped)}" if curve.dropped else "", *curve.notes]
        for key, value in (row | {"notes": "; ".join(filter(None, notes))}).items():
            # All the NaNs share one object.
            self._columns.setdefault(key, []).append(value if value == value else math.nan)

    def write(self, path: str | None) -> None:
        """Write the table, and warn of the rows that are not "ok"."""
        from astropy.table import Table

        write_table(Table(self._columns), path)
        statuses, notes = self._columns["status"], self._columns["notes"]
        doubtful = Counter(status for status in statuses if status != "ok")
        if doubtful and len(statuses) == 1:
            warnings.warn(f"{statuses[0]}: {notes[0].partition('; dropped')[0]}", stacklevel=2)
        elif doubtful:
            warnings.warn(
                f"of {len(statuses)} rows, these are not ok: {describe_counts(doubtful)}", stacklevel=2
            )


def draw(result: Any, path: str | None) -> None:
    """Save a result's plot, if one was asked for."""
    if path:
        from lyrae.plots.canvas import save

        save(result.plot(), path)
