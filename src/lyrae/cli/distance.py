"""`lyrae distance`: one row for a whole population."""

import argparse
import sys

from lyrae.cli.fit import add_known_arguments, known_values
from lyrae.cli.observed import draw
from lyrae.cli.paths import Input, add_output_argument, add_plot_argument
from lyrae.inference.population import CLIP, distance
from lyrae.tables import write_table


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "file", type=Input, metavar="FILE", help="the table that `lyrae fit` or `lyrae compare` wrote"
    )
    add_output_argument(parser)
    add_plot_argument(parser, "the histogram of the stars' moduli")
    parser.add_argument(
        "--cluster", action="store_true", help="the stars share their reddening and [Fe/H] too"
    )
    parser.add_argument(
        "--clip",
        type=float,
        default=CLIP,
        metavar="SIGMA",
        help="leave out stars this far from the median (default %(default)s)",
    )
    add_known_arguments(parser, "what is known of the whole cluster; these imply --cluster", "ebv", "feh")


def run(args: argparse.Namespace) -> None:
    result = distance(args.file, cluster=args.cluster, clip=args.clip, **known_values(args))
    write_table(result.to_table(), args.output)
    print(result, file=sys.stderr)
    draw(result, args.plot)
