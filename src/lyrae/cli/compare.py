"""`lyrae compare`: a row for each star and band."""

import argparse
import warnings
from collections import Counter
from pathlib import Path

from lyrae.cli.distance import add_output_arguments, check_output_beside
from lyrae.cli.observed import files_in
from lyrae.cli.predict import add_model_argument
from lyrae.inference.catalogues import MAP_RADIUS
from lyrae.inference.comparison import DRAWS, compare
from lyrae.observed import read_stars
from lyrae.observed.lightcurve import describe_counts
from lyrae.request import STRUCTURE
from lyrae.tables import write_table


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("parameters", metavar="PARAMETERS", help="a table of id, mass, logl and teff, and perhaps feh or z")
    add(
        "files",
        nargs="+",
        metavar="OBSERVATIONS",
        help="an OGLE catalogue, or light curves or folders of them",
    )
    add_output_arguments(parser, "amplitudes and Fourier terms against period")
    add("--band", help="the band of light curves that do not name their own")
    add("--reddening", metavar="FILE", help="a map with the columns ra, dec, and ebv or evi")
    add("--map-radius", type=float, default=MAP_RADIUS, metavar="ARCMIN", help="default: %(default)s")
    add("--from-period", choices=STRUCTURE, help="replace this parameter by the one that gives the period")
    add(
        "--draws",
        type=int,
        default=DRAWS,
        metavar="N",
        help="Monte Carlo draws a star (default: %(default)s)",
    )
    add("--seed", type=int, default=0)
    add_model_argument(parser)


def run(args: argparse.Namespace) -> None:
    files = [file for given in args.files for file in files_in(Path(given))]
    check_output_beside(args.output, args.parameters, args.reddening, *map(str, files))
    names = ("reddening", "map_radius", "from_period", "draws", "seed", "model")
    observations = read_stars(files, band=args.band, progress=True) if args.band else files
    table = compare(args.parameters, observations, **{name: getattr(args, name) for name in names})
    write_table(table, args.output)
    if doubtful := Counter(str(status) for status in table["status"] if status != "ok"):
        warnings.warn(f"of {len(table)} rows, these are not ok: {describe_counts(doubtful)}", stacklevel=2)
    if args.plot:
        from lyrae.plots.canvas import save
        from lyrae.plots.populations import plot_comparison

        save(plot_comparison(table), args.plot)
