"""`lyrae templates`"""

import argparse
import math
import sys
from collections.abc import Iterator
from typing import Any

import numpy as np

from lyrae.cli.options import add_model_argument, add_seed_argument
from lyrae.cli.paths import add_output_argument, add_plot_argument
from lyrae.cli.star import BANDS_HELP, HELP, option
from lyrae.curve import FEWEST_PHASES_FOR_MEANS
from lyrae.errors import InputError
from lyrae.progress import progress
from lyrae.star import Star

AXES = (*Star._fields, "feh")
MOST_PLOTTED = 40_000
LONGEST_AXIS = 1_000_000


def _axis(text: str) -> np.ndarray:
    try:
        if ":" not in text:
            return np.array(text.split(","), float)
        start, stop, step = map(float, text.split(":"))
        if step > 0 and 0 <= (stop - start) / step < LONGEST_AXIS:
            return np.round(start + step * np.arange(int((stop - start) / step + 1e-6) + 1), 12)
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"{text!r} is neither a list A,B,C nor a rising range START:STOP:STEP")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    axes = parser.add_argument_group(
        "axes, each A,B,C or START:STOP:STEP (default: Table 9 of Kumar et al. 2023)"
    )
    for name in AXES:
        axes.add_argument(option(name), type=_axis, metavar="AXIS", help=HELP[name].partition(" (")[0])
    population = parser.add_argument_group("or a population")
    population.add_argument(
        "--population", type=int, metavar="N", help="draw N pulsating stars of an old population"
    )
    population.add_argument(
        "--mean-feh", type=float, default=-1.5, metavar="X", help="its mean [Fe/H] (default -1.5)"
    )
    population.add_argument(
        "--feh-spread", type=float, default=0.4, metavar="X", help="the spread of its [Fe/H] (default 0.4)"
    )
    add_seed_argument(parser, "of the population")
    parser.add_argument("--mode", choices=("F", "1O"), help="default: whichever is stable")
    parser.add_argument("--bands", default="V,I", help=BANDS_HELP)
    parser.add_argument("--phases", type=int, default=1000, metavar="N", help="even phases (default 1000)")
    add_model_argument(parser)
    add_output_argument(parser, "write .parquet; .csv has no curves; .fits and .ecsv if small")
    add_plot_argument(parser, "the library and six of its curves")


def _stars(args: argparse.Namespace, emulator: Any, chunk: int) -> tuple[int, Iterator[dict[str, Any]]]:
    from lyrae.templates import PAPER_AXES, old_population, on_axes

    given = {name: getattr(args, name) for name in AXES if getattr(args, name) is not None}
    if args.population is None:
        axes = {
            name: axis for name, axis in PAPER_AXES.items() if not (name == "z" and "feh" in given)
        } | given
        if args.mode:
            axes["mode"] = np.array([args.mode])
        return math.prod(map(len, axes.values())), on_axes(axes, chunk)
    if given:
        raise InputError(f"--population draws its own stars: leave out {option(next(iter(given)))}")
    if not args.feh_spread >= 0:
        raise InputError("--feh-spread must not be negative")
    spread = {"feh": args.mean_feh, "feh_spread": args.feh_spread, "seed": args.seed}
    modes = [args.mode] if args.mode else emulator.metadata["modes"]
    return args.population, old_population(args.population, chunk, emulator, modes=modes, **spread)


def run(args: argparse.Namespace) -> None:
    from astropy.table import Table, vstack

    from lyrae.emulator.model import load_emulator
    from lyrae.photometry.bands import band_names
    from lyrae.prediction import predict
    from lyrae.tables import holds_arrays, write_chunks
    from lyrae.templates import MOST_TEMPLATES, MOST_VALUES_UNSTREAMED, VALUES_PER_CHUNK

    emulator = load_emulator(args.model)
    bands = band_names(args.bands, emulator.bands)
    if args.phases < FEWEST_PHASES_FOR_MEANS:
        raise InputError(f"means and amplitudes need --phases {FEWEST_PHASES_FOR_MEANS} or more")
    values = len(bands) * args.phases
    count, chunks = _stars(args, emulator, min(max(VALUES_PER_CHUNK // values, 1), 20_000))
    if not 1 <= count <= MOST_TEMPLATES:
        raise InputError(f"a library holds 1 to {MOST_TEMPLATES:,} templates, not {count:,}")
    if str(args.output).lower().endswith((".fits", ".ecsv")) and count * values > MOST_VALUES_UNSTREAMED:
        raise InputError(
            f"FITS and ECSV libraries hold up to {MOST_VALUES_UNSTREAMED:,} values: use .parquet"
        )
    sample, pulsating, any_status = [], 0, emulator.reasons.astype(str).dtype

    def tables() -> Iterator[Table]:
        nonlocal pulsating
        random = np.random.default_rng(0)
        with progress(None, "predicting", total=count) as bar:
            for stars in chunks:
                curve = predict(**stars, bands=bands, phases=args.phases, model=emulator)
                summary = curve.summary()
                del summary["model_period"]
                pulsating += int(np.sum(curve.status == "ok"))
                if args.plot:
                    sample.append(
                        curve.tabulate(summary)[random.random(len(curve.status)) < MOST_PLOTTED / count]
                    )
                table = curve.tabulate(summary | (curve.mag if holds_arrays(args.output) else {}))
                table["status"], table["mode"] = (
                    table["status"].astype(any_status),
                    table["mode"].astype("U2"),
                )
                table.meta["phases"] = f"{args.phases} even phases from maximum light"
                yield table
                bar.update(len(table))

    write_chunks(tables(), args.output)
    print(f"{pulsating:,} of {count:,} templates have a light curve", file=sys.stderr)
    if args.plot:
        from lyrae.plots.canvas import save
        from lyrae.plots.templates import plot_library

        library = vstack(sample)
        rows = np.flatnonzero(library["status"] == "ok")
        shown = library[np.random.default_rng(0).choice(rows, min(6, len(rows)), replace=False)]
        stars: Any = {name: np.array(shown[name]) for name in (*Star._fields, "mode")}
        save(plot_library(library, predict(**stars, bands=bands, phases=500, model=emulator)), args.plot)
