"""`lyrae grid`"""

import argparse
from dataclasses import asdict
from pathlib import Path

from lyrae.cli.options import add_seed_argument, add_worker_arguments
from lyrae.cli.paths import add_plot_argument
from lyrae.cli.star import HELP, option
from lyrae.errors import InputError
from lyrae.star import MODES, Outcome, Star, composition

DEFAULT_STARS = 400
_AXES = (*Star._fields, "feh")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "folder", type=Path, metavar="FOLDER", help="where the grid is kept; run again to resume or extend it"
    )
    source = parser.add_mutually_exclusive_group()
    source.add_argument(
        "-n", "--stars", type=int, metavar="N", help=f"stars of a design (default {DEFAULT_STARS})"
    )
    source.add_argument("--table", metavar="FILE", help="compute the stars of this table instead")
    source.add_argument(
        "--import", dest="models", metavar="FILE", help="import another code's models instead"
    )
    source.add_argument("--report", action="store_true", help="only describe the grid that is there")
    design = parser.add_argument_group(
        "the design: give LOW HIGH to vary a parameter, or one value to fix it"
    )
    for name in _AXES:
        design.add_argument(
            option(name), type=float, nargs="+", metavar="X", help=HELP[name].partition(" (")[0]
        )
    design.add_argument(
        "--horizontal-branch",
        type=float,
        default=0.6,
        metavar="SHARE",
        help="share drawn near real stars (default 0.6)",
    )
    add_seed_argument(parser, "another seed gives an independent design")
    add_worker_arguments(parser)
    add_plot_argument(parser, "the grid and its instability strip")


def _compute(args: argparse.Namespace) -> None:
    from lyrae.grid.design import Design, listed_stars
    from lyrae.grid.run import run_grid

    if args.table:
        stars, origin = listed_stars(args.table)
    else:
        ranges = {name: ends for name in _AXES if (ends := getattr(args, name))}
        if extra := [name for name, ends in ranges.items() if len(ends) > 2]:
            raise InputError(f"{option(extra[0])} takes one value or two")
        if "feh" in ranges:
            if "z" in ranges:
                raise InputError("give the metal content as either --z or --feh, not both")
            ranges["z"] = [float(f"{composition(feh=end)[0]:.6g}") for end in ranges.pop("feh")]
        design = Design(
            {name: (ends[0], ends[-1]) for name, ends in ranges.items()}, args.horizontal_branch, args.seed
        )
        stars, origin = (
            design.stars(DEFAULT_STARS if args.stars is None else args.stars),
            {"design": asdict(design)},
        )
    run_grid(args.folder, stars, origin, workers=args.workers, dask=args.dask)


def run(args: argparse.Namespace) -> None:
    import numpy as np

    from lyrae.grid.storage import load_grid

    if args.models:
        from lyrae.grid.importing import import_models

        import_models(args.models, args.folder)
    elif not args.report:
        _compute(args)

    grid = load_grid(args.folder)
    print("mode,outcome,models,median_cycles,median_seconds")
    for mode in MODES:
        for outcome in Outcome:
            if (rows := (grid["mode"] == mode) & (grid["outcome"] == outcome)).any():
                cycles, seconds = (
                    np.median(np.nan_to_num(grid[name][rows])) for name in ("cycles", "seconds")
                )
                print(f"{mode},{outcome},{rows.sum()},{cycles:.0f},{seconds:.2f}")
    if args.plot:
        from lyrae.plots.canvas import save
        from lyrae.plots.grid import plot_strip

        save(plot_strip(grid), args.plot)
