"""`lyrae fit`: a row for each star."""

import argparse
import sys
from pathlib import Path
from typing import Any

from lyrae.cli import observed
from lyrae.cli.options import add_model_argument, add_seed_argument
from lyrae.cli.paths import ArchiveOutput, FigureOutput, Input, TableOutput
from lyrae.errors import InputError
from lyrae.inference.fitting import SAMPLES, fit
from lyrae.inference.many import open_journal
from lyrae.inference.priors import Normal
from lyrae.observed import LightCurve, Stars
from lyrae.tables import write_chunks, write_table

KNOWN = {
    "period": "days (default: a search)",
    "feh": "[Fe/H] from spectra",
    "ebv": "E(B-V)",
    "parallax": "mas, with its zero point corrected",
    "teff": "mean effective temperature, K",
}
_ONE_STAR_ONLY = ("velocities", "corner", "save", "samples_output")


def add_known_arguments(parser: argparse.ArgumentParser, title: str, *names: str) -> None:
    group = parser.add_argument_group(title)
    for name in names:
        group.add_argument(f"--{name}", type=float, metavar="X", help=KNOWN[name])
        group.add_argument(f"--{name}-err", type=float, metavar="X", help=f"the error of --{name}")


def known_values(args: argparse.Namespace) -> dict[str, Any]:
    return {name: value for name, value in vars(args).items() if name.removesuffix("_err") in KNOWN}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    observed.add_input_arguments(parser)
    add_known_arguments(parser, "what is known, in place of the columns of these names", *KNOWN)
    add = parser.add_argument_group("fitting").add_argument
    add("--velocities", type=Input, metavar="FILE", help="radial velocities: time, rv and rv_err in km/s")
    add("--bands", metavar="V,I", help="use only these bands")
    add("--mode", help="F or 1O (default: the data choose)")
    add(
        "--prior",
        action="append",
        default=[],
        metavar="NAME=MEAN,SIGMA",
        help="replace a prior by a Gaussian; NAME=VALUE fixes y or a convection setting",
    )
    add("--no-zero-point", action="store_true", help="leave out the zero point from Gaia parallaxes")
    add("--samples", type=int, default=SAMPLES, metavar="N", help="effective samples (default: %(default)s)")
    add("--corner", type=FigureOutput, metavar="FILE", help="draw one star's posterior")
    add(
        "--samples-output",
        type=TableOutput,
        metavar="FILE",
        help="write one star's posterior samples as a table",
    )
    add(
        "--save",
        type=ArchiveOutput,
        metavar="FILE",
        help="keep one star's whole fit, as .npz, for lyrae.inference.load_fit",
    )
    add_model_argument(parser)
    add_seed_argument(parser, "of the sampler")


def _prior(text: str) -> tuple[str, Any]:
    name, _, numbers = text.partition("=")
    try:
        values = [float(number) for number in numbers.split(",")]
    except ValueError:
        values = []
    if len(values) not in (1, 2):
        raise InputError(f"write a prior as NAME=MEAN,SIGMA or NAME=VALUE, not {text!r}")
    return name.strip().replace("-", "_"), Normal(*values) if len(values) == 2 else values[0]


def run(args: argparse.Namespace) -> None:
    passed = ("velocities", "bands", "mode", "samples", "seed", "min_period", "max_period", "model")
    options = known_values(args) | {name: getattr(args, name) for name in passed}
    options |= {"priors": dict(map(_prior, args.prior)), "zero_point": not args.no_zero_point}
    stars = observed.open_stars(args)
    if len(stars) == 1:
        _fit_one(stars[stars.ids[0]], options, args)
    else:
        _fit_all(stars, options, args)


def _fit_one(curve: LightCurve, options: dict[str, Any], args: argparse.Namespace) -> None:
    result = fit(curve, **options)
    write_table(result.to_table(), args.output)
    print(result, file=sys.stderr)
    if args.save:
        result.save(args.save)
    if args.samples_output:
        from astropy.table import Table

        write_table(Table(result.samples), args.samples_output)
    observed.draw(result, args.plot)
    if args.corner:
        from lyrae.plots.canvas import save

        save(result.corner(), args.corner)


def _fit_all(stars: Stars, options: dict[str, Any], args: argparse.Namespace) -> None:
    for name in _ONE_STAR_ONLY:
        if getattr(args, name):
            flag = name.replace("_", "-")
            raise InputError(f"--{flag} is for one star, and there are {len(stars)}: use --id or --one-star")
    # Hidden, so that it is not taken for a light curve when the output lies among the inputs.
    path = args.output and Path(args.output).with_name(f".{Path(args.output).name}.journal")
    with open_journal(path) as journal:
        journal.fill(stars, options, args.workers, args.dask)
        if journal.fitted:
            write_chunks(journal.tables(), args.output)
    if not journal.fitted:
        raise InputError(journal.first_failure)
    observed.warn_of_statuses(journal.statuses, "stars")
