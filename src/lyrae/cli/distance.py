"""`lyrae distance`: one row for a whole population."""

import argparse
from pathlib import Path

from lyrae.cli.fit import add_known_arguments, known_values
from lyrae.cli.observed import draw
from lyrae.errors import InputError
from lyrae.inference.population import CLIP, distance
from lyrae.tables import check_output, write_table


def add_output_arguments(parser: argparse.ArgumentParser, drawing: str) -> None:
    parser.add_argument("-o", "--output", metavar="FILE", help="a table in any format (default: print CSV)")
    parser.add_argument("--plot", metavar="FILE", help=f"draw {drawing}")


def check_output_beside(output: str | None, *inputs: str | None) -> None:
    check_output(output)
    if output and Path(output).resolve() in {Path(path).resolve() for path in inputs if path}:
        raise InputError(f"{output} is one of the inputs: choose another output")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="the table that `lyrae fit` or `lyrae compare` wrote")
    add_output_arguments(parser, "the histogram of the stars' moduli")
    parser.add_argument(
        "--cluster", action="store_true", help="the stars share their reddening and [Fe/H] too"
    )
    parser.add_argument("--clip", type=float, default=CLIP, metavar="SIGMA", help="default: %(default)s")
    add_known_arguments(parser, "what is known of the whole cluster; these imply --cluster", "ebv", "feh")


def run(args: argparse.Namespace) -> None:
    check_output_beside(args.output, args.file)
    result = distance(args.file, cluster=args.cluster, clip=args.clip, **known_values(args))
    write_table(result.to_table(), args.output)
    draw(result, args.plot)
