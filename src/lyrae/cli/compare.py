"""`lyrae compare`: a row for each star and band."""

import argparse
from collections import Counter

from lyrae.cli.observed import warn_of_statuses
from lyrae.cli.options import add_model_argument, add_seed_argument
from lyrae.cli.paths import Input, add_output_argument, add_plot_argument
from lyrae.inference.catalogues import MAP_RADIUS
from lyrae.inference.comparison import DRAWS, compare
from lyrae.observed import read_stars
from lyrae.request import STRUCTURE
from lyrae.tables import write_table


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "parameters",
        type=Input,
        metavar="PARAMETERS",
        help="a table of id, mass, logl and teff, and perhaps feh or z",
    )
    add(
        "files",
        nargs="+",
        type=Input,
        metavar="OBSERVATIONS",
        help="an OGLE catalogue, or light curves or folders of them",
    )
    add_output_argument(parser)
    add_plot_argument(parser, "amplitudes and Fourier terms against period")
    add("--band", help="the band of light curves that do not name their own")
    add("--reddening", type=Input, metavar="FILE", help="a map with the columns ra, dec, and ebv or evi")
    add(
        "--map-radius",
        type=float,
        default=MAP_RADIUS,
        metavar="ARCMIN",
        help="how far a cell of the map reaches (default %(default)s)",
    )
    add("--from-period", choices=STRUCTURE, help="replace this parameter by the one that gives the period")
    add(
        "--draws",
        type=int,
        default=DRAWS,
        metavar="N",
        help="Monte Carlo draws a star (default: %(default)s)",
    )
    add_seed_argument(parser, "of the draws")
    add_model_argument(parser)


def run(args: argparse.Namespace) -> None:
    names = ("reddening", "map_radius", "from_period", "draws", "seed", "model")
    observations = read_stars(args.files, band=args.band, progress=True) if args.band else args.files
    table = compare(args.parameters, observations, **{name: getattr(args, name) for name in names})
    write_table(table, args.output)
    warn_of_statuses(Counter(table["status"].tolist()), "rows")
    if args.plot:
        from lyrae.plots.canvas import save
        from lyrae.plots.populations import plot_comparison

        save(plot_comparison(table), args.plot)
